"""What a manager reads first: the segments at a glance, and how far to trust them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import PurePath

from segmentation.core import phrases
from segmentation.core.formats import COUNT, SHARE
from segmentation.description import outcomes
from segmentation.description.portraits import Highlight, highlights, in_words, standing_out
from segmentation.description.rules import Rule
from segmentation.evaluation.resampling import band
from segmentation.figures import measures, style
from segmentation.figures.measures import Measure
from segmentation.figures.sections import Block, Output, Remark, section
from segmentation.figures.tables import Cell, Table, segment_cells, table
from segmentation.result import Segmentation

# The notices that should change what a reader does with the segments, in that reader's words.
_CAUTIONS = {
    "label_in_features": "A column that echoes the outcome helped to make the segments, which flatters them.",
    "looks_like_transactions": "These are segments of transactions, not of customers.",
    "dominant_feature": "One column makes nearly all the difference, so the segments are bands of it.",
    "unscaled": "Columns with large numbers counted for more than the others.",
    "tiny_segment": "The figures of the smallest segments rest on a handful of cases.",
    "shapes": "The data has patterns that these segments cut across.",
    "short_period": "The transactions cover too short a time to tell who is loyal and who has lapsed.",
    "scale_use": "The segments differ mainly in how high people answer, whatever the question.",
    "row_weight_undecided": "The data may hold a sampling weight, and these figures do not use it.",
    "other_currency": "The amounts are not all in one currency.",
}
# Those that only help to read the file or to choose k, which is done by now, or that the first page gives.
_SETTLED = {
    "indices_disagree", "k_at_limit", "segment_column_renamed", "renamed_columns", "chosen_sheet",
    "skipped_title", "skipped_subheader", "guessed_encoding", "no_header", "split_column", "row_weight",
    "name_offered", "names_left_behind", "headers_as_written",
}  # fmt: skip


def title(result: Segmentation) -> str:
    """The analyst's, or else the file's name in words."""
    name = PurePath(result.population.source.name)
    stem = name.stem.replace("_", " ") if name.suffix or result.population.source.path else "Segments"
    return " ".join((result.recipe.title or "").split()) or phrases.capitalised(stem)


def basis(result: Segmentation) -> str:
    """Who is counted, and how."""
    segmented, read = int(result.sizes.sum()), result.population.n_rows
    rows = (f"{segmented:,} of " if segmented < read else "") + phrases.count(read, result.population.noun)
    return f"Based on {rows}" + (", weighted" if result.population.weights is not None else "")


@dataclass(frozen=True)
class Portrait:
    """One segment. `figures` are its size, worth and rate, each with the words that go under it."""

    number: int
    name: str
    colour: str
    share: float
    figures: list[tuple[str, str]]
    traits: list[Highlight]
    leading: Measure | None
    description: str
    note: str
    rule: Rule
    stability: str

    @property
    def rule_in_words(self) -> str:
        finds, right = map(phrases.percent, (self.rule.coverage, self.rule.precision))
        return f"It finds {finds} of the segment, and {right} of those it finds belong there."

    @property
    def stability_in_words(self) -> str:
        return f"When the analysis is repeated, this segment is {self.stability}."


def by_segment(result: Segmentation, *shown: Measure, with_whole: bool = False) -> Table:
    rows = [
        [name, *(Cell(measure.values[c], measure.format) for measure in shown)]
        for c, name in enumerate(segment_cells(result.named))
    ]
    if with_whole:
        rows.append([Cell("All"), *(Cell(measure.whole, measure.format) for measure in shown)])
    return table(["Segment", *(measure.title for measure in shown)], rows)


def for_readers(result: Segmentation, blocks: list[Block]) -> list[Block]:
    """With the columns of profile tables called what the first page calls them."""
    variables = result.population.variables("feature", "descriptor", "label").values()

    def worded(found: Table) -> Table:
        def title(cell: Cell) -> Cell:
            is_level = "crosstab" in found.look and not cell.strong
            return cell if is_level else replace(cell, value=in_words(cell.text, variables))

        return replace(found, rows=[[title(first), *others] for first, *others in found.rows])

    return [worded(block) if isinstance(block, Table) and block.is_heat else block for block in blocks]


def largest(result: Segmentation) -> str:
    c, noun = int(result.shares.argmax()), result.population.noun
    return f'"{result.names[c]}" is the largest segment, with {SHARE.spell(result.shares[c])} of the {noun}s.'


def portraits(result: Segmentation) -> Iterator[Portrait]:
    overlaps, rules, descriptions = result.resampling().jaccard, result.rules(), result.descriptions()
    noun, parts, rate = result.population.noun, measures.parts_of_worth(result), measures.rate(result)
    lines = [line for line in result.profiles_of("feature") if line.is_common]
    # Bars start at zero, from which all years are alike.
    drawable = [line for line in lines if not line.variable.is_year]
    variables = result.population.variables("feature").values()
    for c, segment in enumerate(result.named):
        share, size = SHARE.spell(result.shares[c]), phrases.count(int(result.sizes[c]), noun)
        figures = [(share, size + (" before weighting" if result.population.weights is not None else ""))]
        if parts:
            figures.append((SHARE.spell(parts.values[c]), f"of the {parts.column}"))
        if rate:
            outcome = f"{rate.title[0].lower()}{rate.title[1:]}, against {SHARE.spell(rate.whole)} overall"
            figures.append((SHARE.spell(rate.values[c]), outcome))
        yield Portrait(
            number=c + 1,
            name=segment.name,
            colour=style.colour(segment.colour),
            share=result.shares[c],
            figures=figures,
            traits=highlights(c, lines, most=6, cited=result.cited()[c]),
            leading=next(
                (measures.of_line(line, variables) for line in standing_out(c, drawable, most=1)), None
            ),
            description=descriptions[c],
            note=segment.note,
            rule=rules[c],
            stability=band(overlaps[c]),
        )


@section("The segments", outputs=Output.DOCUMENTS)
def glance(result: Segmentation, *, traits: int = 3) -> Iterator[Block]:
    """The last column has a line for each of so many `traits`."""
    is_weighted = result.population.weights is not None
    counted = f"{result.population.noun.capitalize()}s{', unweighted' if is_weighted else ''}"
    columns = [
        ("Weighted share" if is_weighted else "Share", result.shares, SHARE),
        (counted, result.sizes, COUNT),
    ]
    found = measures.parts_of_worth(result), measures.rate(result)
    columns += [(measure.title, measure.values, measure.format) for measure in found if measure]
    rows: list[list[Cell]] = []
    for c, (name, portrait) in enumerate(zip(segment_cells(result.named), portraits(result), strict=True)):
        said = (
            f"{' '.join(t.title.split())}: {t.own}\xa0(all:\xa0{t.whole})" for t in portrait.traits[:traits]
        )
        apart = "\n".join(said) or "Close to the whole in every way"
        rows.append([name, *(Cell(values[c], form) for _, values, form in columns), Cell(apart)])
    yield table(["Segment", *(name for name, _, _ in columns), "What sets it apart"], rows, look="glance")
    has_numbers = any(v.is_measured and not v.order for v in result.population.variables("feature").values())
    typical = "Numbers that set a segment apart are medians, unless marked as means." if has_numbers else ""
    yield Remark(f"{result.population.weighted_by() or ''} {typical}".strip())


@section("How far to trust them", outputs=Output.DOCUMENTS)
def trust(result: Segmentation) -> Iterator[Block]:
    if result.k == 1:
        return
    answers = filter(None, (ask(result) for ask in (_repeatable, _natural, _telling, _cautions)))
    rows = ([Cell(question), Cell(answer, strong=True), Cell(why)] for question, answer, why in answers)
    yield table(["Question", "Answer", "Why"], rows, text_columns=3)


def trust_in_short(result: Segmentation) -> str:
    holds = {"Yes": "hold up", "Mostly": "mostly hold up", "Partly": "partly hold up", "No": "change"}

    kind = {
        "Yes": "natural groups",
        "Partly": "natural groups in part",
        "No": "divisions, not natural groups",
    }
    held, natural = _repeatable(result)[1], _natural(result)[1]
    return f"The segments {holds[held]} when the analysis is repeated; they are {kind[natural]}"


def _some(result: Segmentation, clusters: list[int]) -> str:
    """By number, as the names are just above and may be long."""
    return f"segment{'s' if clusters[1:] else ''} {phrases.listing((c + 1 for c in clusters), most=10)}"


def _repeatable(result: Segmentation) -> tuple[str, str, str]:
    found, question = result.resampling(), "Would we find them again?"
    weak = [c for c, overlap in enumerate(found.jaccard) if band(overlap) in ("doubtful", "unreliable")]
    repeats = f"In {len(found.aris)} repeats of the analysis on resampled data,"
    if found.is_stable and not weak:
        return question, "Yes", f"{repeats} every segment came back with much the same members."
    if not weak:
        return question, "Mostly", f"{repeats} every segment came back, but many members changed sides."
    if len(weak) == result.k:
        return (
            question,
            "No",
            f"{repeats} the segments came out differently. They are one division among many.",
        )
    answer = "No" if len(weak) > result.k / 2 else "Mostly" if found.is_stable else "Partly"
    some = (
        f"{_some(result, weak)} often changed, so do not build a plan on {'them' if weak[1:] else 'it'} alone"
    )
    return question, answer, f"{repeats} {some}. The rest came back."


def _natural(result: Segmentation) -> tuple[str, str, str]:
    found, question = result.evidence.verdict(), "Are they natural groups?"
    borderline = "a case near a border could go either way"
    if found.answer == "distinct":
        return question, "Yes", "There are clear gaps between them, with few borderline cases."
    if found.is_natural:
        return question, "Yes", f"Each has its own core, but some overlap: {borderline}."
    if found.answer == "slices":
        return question, "No", f"They divide a continuous range, as clothing sizes do: {borderline}."
    apart = [c for c, is_apart in enumerate(found.stands_apart) if is_apart]
    some = f"{_some(result, apart).capitalize()} {'stand' if apart[1:] else 'stands'} clearly apart"
    return question, "Partly", f"{some}. Among the others, {borderline}."


def _telling(result: Segmentation) -> tuple[str, str, str] | None:
    check, rate = result.label_check(), measures.rate(result)
    if check is None or rate is None:
        return None
    question = f"Do they differ in “{style.shortened(outcomes.positives(check.label), 60)}”?"
    if not check.is_telling:
        return (
            question,
            "No",
            f"Their rates are close to the overall {SHARE.spell(rate.whole)}, or differ by chance.",
        )
    best = check.clusters[check.best]
    why = (
        f"Segment {check.best + 1} has a rate of {SHARE.spell(best.precision)}, against "
        f"{SHARE.spell(rate.whole)} overall, and holds {SHARE.spell(best.recall)} of the cases."
    )
    return question, "Yes", f"{why} {outcomes.rival(check, result.column_rule())}".strip()


def _cautions(result: Segmentation) -> tuple[str, str, str] | None:
    codes = {notice.code for notice in result.notices()}
    said = [text for code, text in _CAUTIONS.items() if code in codes]
    if (covered := result.sizes.sum() / result.population.n_rows) < 0.95:
        why = "were filtered out or " if result.recipe.where else ""
        lack = "have no usable purchase" if result.recipe.transactions else "lack the values needed"
        said.append(
            f"They cover {SHARE.spell(covered)} of the {result.population.noun}s; the rest {why}{lack}."
        )
    return ("Anything to allow for?", "Yes", " ".join(said)) if said else None


def notes(result: Segmentation) -> list[str]:
    """The notices that bear on the result, without any cell that they quote."""
    return [n.worded(options=False, cells=False) for n in result.notices() if n.code not in _SETTLED]
