"""Every public name is documented in numpydoc's sections, with an example that runs."""

import doctest
import inspect
import re
import runpy

import pytest
from manual import ROOT

import factorscore as fs

INTERNAL = runpy.run_path(str(ROOT / "docs/make_reference.py"))["INTERNAL"]


def public_objects():
    for name in fs.__all__:
        thing = getattr(fs, name)
        yield name, thing
        if inspect.isclass(thing):
            for method, function in vars(thing).items():
                is_ours = inspect.isfunction(function) and not method.startswith("_")
                if is_ours and method not in INTERNAL:
                    yield f"{name}.{method}", function


PUBLIC = dict(public_objects())


@pytest.mark.parametrize("name", PUBLIC)
def test_the_docstring_has_its_sections(name):
    thing = PUBLIC[name]
    text = inspect.getdoc(thing)
    sections = re.findall(r"^(\w+)\n-+$", text, re.MULTILINE)
    assert "Examples" in sections
    if inspect.isfunction(thing):
        assert "Returns" in sections
        documented = re.findall(r"^(\S.*?) : ", text, re.MULTILINE)
        parameters = set(inspect.signature(thing).parameters) - {"self"}
        assert parameters <= set(re.findall(r"\w+", " ".join(documented)))


@pytest.mark.parametrize("name", PUBLIC)
def test_the_example_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(inspect.getdoc(PUBLIC[name]), {}, name, None, 0)
    outcome = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(example)
    assert outcome.attempted and not outcome.failed


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"seed": -1}, "`seed`"),
        ({"max_iter": 0}, "`max_iter`"),
        ({"model": "nfm"}, "`model`"),
        ({"solver": "sgd"}, "`solver='sgd'`"),
        ({"rounds": [(4, 0)]}, "`k`"),
        ({"rounds": [(2, 1), (4, 1)]}, "`min_occurrences`"),
        ({"require": ["overall_auc>0.5"]}, "`overall"),
    ],
    ids=str,
)
def test_errors_name_pythons_parameters(planted, options, named):
    with pytest.raises(fs.InputError, match=named) as caught:
        fs.score(planted, **options)
    assert "--" not in str(caught.value)
