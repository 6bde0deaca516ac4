"""How a result was made, and the few facts to read first."""

from collections.abc import Iterator
from importlib.metadata import version

from segmentation.core import phrases
from segmentation.core.formats import SHARE, amounts
from segmentation.description.findings import VERDICTS
from segmentation.description.summary import column_table
from segmentation.figures.sections import Block, Chapter, Output, section
from segmentation.figures.tables import Cell, table
from segmentation.result import Segmentation


def headline(result: Segmentation) -> list[tuple[str, str]]:
    segmented, read = int(result.sizes.sum()), result.population.n_rows
    noun = result.population.noun.capitalize()
    facts = [
        ("Segments", str(result.k)),
        (f"{noun}s segmented", f"{segmented:,}" + (f" of {read:,}" if segmented < read else "")),
    ]
    if result.k > 1:
        stability = phrases.score(result.evidence.verdict().stability)
        facts += [("Verdict", VERDICTS[result.verdict]), ("Stability (1 is best)", stability)]
    return facts


@section(
    "Features",
    "K-means placed the centres so that the prepared rows lie close to them, and each row belongs to its "
    "nearest centre. A row with half or more of its features blank is left out.",
    outputs=Output.FILES,
)
def features(result: Segmentation) -> Iterator[Block]:
    rows = []
    for name, share in result.separation().items():
        feature, weight = result.population.variable(name), result.recipe.choice(name).weight
        words = feature.title, result.model.preparation.describe(feature)
        rows.append([*map(Cell, words), Cell(weight, amounts([weight])), Cell(share, SHARE)])
    yield table(
        ["Feature", "Preparation", "Weight", "Share in separating the segments"], rows, text_columns=2
    )


@section("Settings", outputs=Output.FILES)
def settings(result: Segmentation) -> Iterator[Block]:
    population, recipe, check = result.population, result.recipe, result.label_check()
    found = {
        "Data": population.dataset.name,
        "Sheet": population.source.layout.sheet,
        **{name: value for t in population.transforms for name, value in t.describe().items()},
        "Number of segments": f"{result.k} (suggested: {result.suggested_k})",
        "Method": "k-means",
        **dict(recipe.in_words()),
        "Look for": check and check.label.classes[check.label.positive],
        "Made with": f"segmentation {version('segmentation')}",
    }
    yield table(
        ["Setting", "Value"], ([name, str(value)] for name, value in found.items() if value), text_columns=2
    )


@section("Columns", outputs=Output.WORKBOOK)
def columns(result: Segmentation) -> Iterator[Block]:
    yield table(
        ["Column", "Kind", "Role", "Reason"], column_table(result.population).to_numpy(), text_columns=4
    )


CHAPTER = Chapter("Method and settings", "Settings", (), (features, settings, columns))
