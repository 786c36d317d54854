"""Run one module of kernels either as plain Python or compiled by Numba.

Importing Numba takes longer than a small job does uncompiled, so kernels are written as ordinary
functions and are compiled only once the work is worth it.
"""

import os
import sys
import threading
from collections.abc import Callable, Sequence
from functools import cache
from types import FunctionType, ModuleType, SimpleNamespace
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])
Item = TypeVar("Item")
Result = TypeVar("Result")

# About the cost of importing Numba and loading cached machine code.
_STARTUP_SECONDS = 0.4


def inline(function: Function) -> Function:
    """Mark a small kernel to be inlined into its callers when compiled."""
    function.__dict__["inline"] = "always"
    return function


class Kernels:
    """The functions of one module of kernels. They may call each other, but no other module's.

    Numba's cache notices changes to the defining file only, hence one file per set of kernels.
    Kernels that make no arrays of their own run much faster with `allocates=False`, which turns
    off Numba's reference counting. A kernel whose name starts with an underscore can be called only
    by other kernels.
    """

    def __init__(self, module: ModuleType, allocates: bool = True) -> None:
        self._module = module
        self._allocates = allocates
        self._compiled: SimpleNamespace | None = None
        self._interpreted_seconds = 0.0
        self._lock = threading.Lock()

    def pick(self, interpreted_seconds: float) -> Any:
        """The plain module, until the jobs so far would have paid for the compiled one."""
        if self._compiled is not None:
            return self._compiled
        self._interpreted_seconds += interpreted_seconds
        return self._module if self._interpreted_seconds < _STARTUP_SECONDS else self.compiled()

    def compiled(self) -> Any:
        with self._lock:
            if self._compiled is None:
                self._compiled = _compile(self._module, self._allocates)
        return self._compiled


def _compile(module: ModuleType, allocates: bool) -> SimpleNamespace:
    import numba

    # The copies share fresh globals, in which each kernel's name means its compiled form.
    scope = dict(vars(module))
    for name, function in vars(module).items():
        if isinstance(function, FunctionType) and function.__module__ == module.__name__:
            copy = FunctionType(function.__code__, scope, name, function.__defaults__)
            options: dict[str, Any] = {
                "nogil": True,
                "error_model": "numpy",
                "inline": getattr(function, "inline", "never"),
                "_nrt": allocates,
                "no_cfunc_wrapper": True,
                "no_cpython_wrapper": name.startswith("_"),
            }
            try:
                scope[name] = numba.njit(cache=True, **options)(copy)
            except RuntimeError:  # Neither the install nor the home folder is writable.
                scope[name] = numba.njit(**options)(copy)
    _announce_compiling()
    return SimpleNamespace(**scope)


@cache
def _announce_compiling() -> None:
    """Tell a user at a terminal why they wait. Numba does not signal a cached load."""
    from numba.core import event

    class Announcer(event.Listener):
        told = False

        def on_start(self, signal: Any) -> None:
            is_ours = str(signal.data["dispatcher"].py_func.__module__).startswith("dtviz.")
            if is_ours and not self.told and sys.stderr and sys.stderr.isatty():
                self.told = True
                print("Compiling for large tables, once for this install…", file=sys.stderr)

        def on_end(self, signal: Any) -> None:
            pass

    event.register("numba:compile", Announcer())  # type: ignore[no-untyped-call]


def thread_count(threads: int | None = None) -> int:
    """The number asked for, or every core that this process may use."""
    if threads is not None:
        return threads
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_in_threads(
    work: Callable[[Item], Result], items: Sequence[Item], threads: int | None = None
) -> list[Result]:
    """Compiled kernels release the GIL. Unlike Numba's own pools, these threads survive a fork."""
    if len(items) < 2 or thread_count(threads) == 1:
        return [work(item) for item in items]
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(thread_count(threads)) as pool:
        return list(pool.map(work, items))
