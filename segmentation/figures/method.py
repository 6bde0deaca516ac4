"""How a result was made, and the few facts to read first."""

from collections.abc import Iterator
from importlib.metadata import version

from segmentation.core import phrases
from segmentation.core.formats import SHARE, amounts
from segmentation.description.findings import VERDICTS
from segmentation.description.summary import column_table
from segmentation.features.headings import is_personal, named_as_id
from segmentation.features.people import are_names
from segmentation.features.population import Population
from segmentation.features.transforms import Transform
from segmentation.figures.sections import Block, Chapter, Output, section
from segmentation.figures.tables import Cell, Table, table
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
    "K-means placed the centres so that the prepared rows lie close to them, and each row goes to its "
    "nearest centre, before any merge or split. A row with half or more of its features blank is left out.",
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


@section("How the segments were made", outputs=Output.FILES | Output.SLIDES)
def steps(result: Segmentation) -> Iterator[Block]:
    population, check = result.population, result.label_check()
    segmented, read = int(result.sizes.sum()), phrases.count(population.n_rows, population.noun)
    titles = [population.variable(name).spoken for name in result.separation()]
    fitted, suggested = result.model.fitted_k, result.suggested_k
    yield _lines(
        ["Step", "What was done"],
        {
            "Data": population.dataset.name,
            "Sheet": population.source.layout.sheet,
            **{name: said for t in population.transforms for name, said in _described(population, t)},
            "Segmented": f"All {read}" if segmented == population.n_rows else f"{segmented:,} of {read}",
            "Row weight": population.weighted_by(),
            "Compared on": phrases.capitalised(
                phrases.listing(titles, most=20 if sum(map(len, titles[:20])) < 450 else 4)
            ),
            "Method": f"k-means, which groups together the {population.noun}s that are most alike on these",
            "Number of segments": f"{fitted}, "
            + ("as suggested" if fitted == suggested else f"chosen by the analyst (suggested: {suggested})"),
            "Edited by the analyst": result.model.edits_in_words(),
            "Checked against": check and f"{check.label.column}, which took no part in making the segments",
        },
    )


def _described(population: Population, transform: Transform) -> Iterator[tuple[str, object]]:
    """Its lines, less any expression that may quote a name or an id, as ``patient != 'Ann Lee'`` does."""
    read = transform.columns() if transform.setting in ("where", "derive") else ()
    private = [name for name in read if name in population.source.columns and _is_private(population, name)]
    for name, expression in (population.recipe.derive or {}).items():
        if read and _mentioned(private, expression):
            private.append(name)
    for title, said in transform.describe().items():
        quoting = _mentioned(private, str(said))
        yield title, f"By {phrases.quoted(quoting)}, whose values are not shown" if quoting else said


def _mentioned(names: list[str], expression: str) -> list[str]:
    return [name for name in names if name.casefold() in expression.casefold()]


def _is_private(population: Population, name: str) -> bool:
    """Judged before any filter, which may leave too few of its values to tell."""
    column = population.source.column(name)
    role = population.roles.get(name)
    if (role and role.name == "id") or named_as_id(column) or column.digits_only_code:
        return True
    is_text = column.kind == "text"
    return is_text and (
        is_personal(column) or are_names(column) or len(column.tally[1]) > len(column.text) / 2
    )


@section("Settings", outputs=Output.FILES)
def settings(result: Segmentation) -> Iterator[Block]:
    check = result.label_check()
    yield _lines(
        ["Setting", "Value"],
        {
            # The steps and the heading give these.
            **dict(
                result.recipe.without("where", "derive", "row_weight", "title", "across", "up").in_words()
            ),
            "Look for": check and check.label.classes[check.label.positive],
            "Made with": f"segmentation {version('segmentation')}",
        },
    )


def _lines(header: list[str], found: dict[str, object]) -> Table:
    rows = ([name, str(value)] for name, value in found.items() if value)
    return table(header, rows, text_columns=2, look="lines")


@section("Columns", outputs=Output.WORKBOOK)
def columns(result: Segmentation) -> Iterator[Block]:
    rows = column_table(result.population).replace({"kind": {"yesno": "yes/no"}})
    yield table(["Column", "Kind", "Role", "Reason"], rows.to_numpy(), text_columns=4)


CHAPTER = Chapter("Method and settings", "Settings", (), (steps, features, settings, columns))
