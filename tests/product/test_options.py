"""An option has one name, default and help text, wherever it is offered."""

import inspect
import pydoc
from dataclasses import fields

import pytest

import dtviz
from dtviz import formats
from dtviz.cli.flags import CODE_FLAGS, PICTURE_FLAGS
from dtviz.options import CodeOptions, FitOptions, PictureOptions, ReadOptions
from dtviz.options.distilling import CompareOptions, DistillOptions
from tests.support import EXAMPLES, need_module

FITTING, READING = (FitOptions, ReadOptions), (ReadOptions,)
GROUPS = {
    **dict.fromkeys([dtviz.fit, dtviz.cross_validate, dtviz.size_curve, dtviz.gains], FITTING),
    **dict.fromkeys([dtviz.Model.gains, dtviz.plots.gains, dtviz.plots.sizes], FITTING),
    **dict.fromkeys([dtviz.Model.predict, dtviz.Model.predict_proba, dtviz.Model.apply], READING),
    **dict.fromkeys([dtviz.Model.score, dtviz.plots.regions], READING),
    **dict.fromkeys([dtviz.Model.save, dtviz.Model.export], (PictureOptions, CodeOptions)),
    dtviz.Model.distill: (DistillOptions, ReadOptions),
    dtviz.compare: (CompareOptions, ReadOptions),
    dtviz.Model.to_graphviz: (PictureOptions,),
}


@pytest.mark.parametrize("function", GROUPS, ids=lambda function: function.__qualname__)
def test_help_shows_every_option_as_it_is_declared(function):
    parameters = inspect.signature(function).parameters
    text = " ".join(pydoc.plaintext.document(function).split())
    for option in (option for group in GROUPS[function] for option in fields(group)):
        parameter = parameters[option.name]
        assert (parameter.annotation, parameter.default) == (option.type, option.default)
        assert f"{option.name}: {option.metadata['help']}" in text.replace("- ", "-")


def test_the_estimators_take_the_options_of_a_fit():
    need_module("sklearn")
    own = {"task", "weights"}  # The class decides one, and its fit takes the other.
    declared = {option.name: option.default or None for option in fields(FitOptions)}
    taken = {name: default or None for name, default in dtviz.TreeClassifier().get_params().items()}
    assert (taken.pop("class_weight"), taken.pop("random_state")) == (None, None)
    assert taken == {name: default for name, default in declared.items() if name not in own}


def test_every_option_of_a_writer_has_a_flag():
    taken = {name for format in formats.writable() for name in formats.writer_options(format)}
    assert taken == {flag.name for flag in [*PICTURE_FLAGS, *CODE_FLAGS]}


def test_a_misspelt_option_is_named():
    with pytest.raises(TypeError, match="max_dept"):
        dtviz.fit(EXAMPLES / "cars10.csv", "class", max_dept=2)
    with pytest.raises(dtviz.DtvizError, match="Did you mean 'max_depth'"):
        dtviz.gains(EXAMPLES / "cars10.csv", "class", max_dept=2)


def test_a_writers_default_is_the_declared_one():
    """Otherwise `save` would drop a value that a user asked for."""
    declared = [x for group in (PictureOptions, CodeOptions) for x in fields(group)]
    for format in formats.writable():
        taken = inspect.signature(formats.writer(format)).parameters
        for option in declared:
            if option.name in taken and option.default is not None:
                assert taken[option.name].default == option.default
