"""A setting is declared once, and reaches every front end."""

import json
import subprocess
import sys

import pytest

import segmentation as sg
from dashboard import jobs
from segmentation.data import sample_path

# Runs the product with two more lines in the recipe's source, and no other change.
WITH_NEW_SETTINGS = """
import importlib.util, json, sys, types

spec = importlib.util.find_spec("segmentation.features.recipe")
source = spec.loader.get_source(spec.name).replace("    read: ReadOptions =", '''\\
    patience: Annotated[int, Setting("Patience", "Passes to wait.", FITTING, limits=(1, 9))] = 3
    go_fast: Annotated[bool, Setting("Haste", "Cut corners.", "Speed")] = False
    read: ReadOptions =''')
sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
exec(source, vars(module))

from plotly.io.json import to_json_plotly
from typer.testing import CliRunner
import segmentation as sg
from dashboard.views import settings
from segmentation.cli import app
from segmentation.export import reproduce

def fit(*options):
    return CliRunner().invoke(app, ["fit", sys.argv[1], "--k-max", "2", *options], env={"COLUMNS": "200"})

fit("--restarts", "1", "--patience", "7", "--go-fast", "--save-recipe", "recipe.json")
recipe = sg.Recipe.load("recipe.json")
settings._dataset = lambda page: None
page = types.SimpleNamespace(saved=types.SimpleNamespace(recipe=recipe), analysis="a", address=str)
print(json.dumps({
    "help": fit("--help").output,
    "error": str(fit("--patience", "10").exception),
    "words": dict(recipe.in_words()),
    "command": reproduce.command(sg.analyze(sys.argv[1], recipe=recipe).at(2)),
    "view": json.dumps(json.loads(to_json_plotly(settings.draw(page)))),
}))
"""


def python(*arguments, folder=None):
    done = subprocess.run(
        [sys.executable, "-c", *arguments], cwd=folder, capture_output=True, encoding="utf-8", check=False
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_one_line_adds_a_setting_everywhere(tmp_path):
    found = json.loads(python(WITH_NEW_SETTINGS, str(sample_path("phones")), folder=tmp_path))
    assert "Passes to wait. Default: 3." in found["help"]
    assert "--no-go-fast" in found["help"]
    assert found["error"] == '"Patience" (--patience) cannot be 10: set it to a whole number from 1 to 9.'
    assert (found["words"]["Patience"], found["words"]["Haste"]) == ("7", "On")
    assert "--patience 7" in found["command"]
    assert "--go-fast" in found["command"].split()
    for shown in ('"Patience"', '"value": "7"', '"Speed"', '"Cut corners"'):
        assert shown in found["view"]


def test_the_options_load_no_slow_library():
    loaded = python("import sys, segmentation.cli; print(*sys.modules)").split()
    assert not {"pandas", "numba", "numpy", "pyarrow", "sklearn"} & set(loaded)


def test_a_recipe_in_words():
    recipe = sg.Recipe(scale=False, init="random", label="fraud", read={"separator": "tab"})
    assert recipe.in_words() == [
        ("Separator", "Tab"),
        ("Scaling", "Off"),
        ("Capping", "On"),
        ("Duplicates once", "Off"),
        ("Restarts", "10"),
        ("Starts", "Random rows"),
        ("Seed", "0"),
        ("Largest k to compare", "10"),
        ("Resampling", "Bootstrap"),
        ("Label", "fraud"),
    ]


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        (
            {"columns": {"a": {"unknown": "0; n/a"}}},
            "\"Values that mean unknown\" (--unknown) cannot be '0; n/a': set it to numbers with a point "
            "and no grouping, and a semicolon between them.",
        ),
        (
            {"columns": {"a": {"weight": float("nan")}}},
            '"Weight" (--weight) cannot be nan: set it to a number from 0.001 to 1,000.',
        ),
        (
            {"columns": {"a": {"cap": "often"}}},
            "\"Cap\" (--cap-column) cannot be 'often': set it to yes or no.",
        ),
        ({"init": "best"}, '"Starts" (--init) cannot be \'best\': set it to "k-means++" or "random".'),
        (
            {"reference_date": "31.12.26"},
            "\"Count days before\" (--reference-date) cannot be '31.12.26': set it to a date such as "
            "2026-12-31.",
        ),
        (
            {"read": {"header_row": "top"}},
            "\"Header row\" (--header-row) cannot be 'top': set it to a whole number.",
        ),
        (
            {"read": {"encoding": "morse"}},
            "'morse' is not a known encoding: set the encoding (--encoding) to a name such as utf-8, utf-16 "
            "or windows-1251.",
        ),
        ({"kmax": 4}, 'The setting "kmax" is not valid: there is no such setting, so check its spelling.'),
    ],
)
def test_a_bad_setting_is_named_with_its_remedy(settings, said):
    with pytest.raises(sg.SegmentationError) as caught:
        sg.Recipe().but(**settings)
    assert str(caught.value) == said
    assert "--" not in jobs.explain(caught.value)


def test_an_edited_recipe_names_its_bad_setting():
    with pytest.raises(sg.SegmentationError, match="from 2 to 100") as caught:
        sg.Recipe.from_json(sg.Recipe().to_json().replace('"k_max": 10', '"k_max": 1'))
    assert "--" not in str(caught.value)
