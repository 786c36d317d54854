"""Declare an option as a field of a frozen dataclass, and hand it on from a public function."""

import inspect
import textwrap
from collections.abc import Callable, Mapping
from dataclasses import field, fields
from typing import Any, TypeVar

from dtviz.errors import DtvizError, suggest

Value = TypeVar("Value")
Function = TypeVar("Function", bound=Callable[..., Any])


def option(default: Value, help: str, metavar: str | None = None) -> Value:
    """`help` serves both Python and the shell. `metavar` shows the form of a value in the shell."""
    return field(default=default, metadata={"help": help, "metavar": metavar})


def names_of(*groups: Any) -> list[str]:
    return [each.name for group in groups for each in fields(group)]


def gather(group: Callable[..., Value], arguments: Mapping[str, Any]) -> Value:
    """The options of one group, from among a function's arguments. None stands for the default."""
    return group(**{n: arguments[n] for n in names_of(group) if arguments.get(n) is not None})


def changed(arguments: Mapping[str, Any], *groups: Any) -> dict[str, Any]:
    """Those of a function's arguments that set an option of these groups to another value."""
    return {
        each.name: value
        for group in groups
        for each in fields(group)
        if (value := arguments.get(each.name)) is not None and value is not each.default
    }


def check_names(keywords: Mapping[str, Any], *groups: Any) -> None:
    known = names_of(*groups)
    for name in keywords.keys() - set(known):
        raise DtvizError(f"There is no option {name!r}. {suggest(name, known)}")


def documents(*groups: Any) -> Callable[[Function], Function]:
    """Add the help for these groups of options to a function's docstring.

    Where the function passes them on as `**options`, its signature lists them too, for `help`.
    """
    declared = [each for group in groups for each in fields(group)]
    entries = [f"{each.name}: {each.metadata['help']}" for each in declared]
    wrapper = textwrap.TextWrapper(88, initial_indent=" " * 4, subsequent_indent=" " * 8)
    section = "\n".join(map(wrapper.fill, entries))

    def document(function: Function) -> Function:
        function.__doc__ = f"{inspect.getdoc(function)}\n\nOptions:\n{section}"
        signature = inspect.signature(function)
        *named, last = signature.parameters.values()
        if last.kind is last.VAR_KEYWORD:
            named += [
                inspect.Parameter(f.name, last.KEYWORD_ONLY, default=f.default, annotation=f.type)
                for f in declared
            ]
            function.__signature__ = signature.replace(parameters=named)  # type: ignore[attr-defined]
        return function

    return document
