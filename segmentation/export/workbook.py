"""The workbook: a summary to read, then the figures behind it as real numbers."""

import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from segmentation.description.profiles import Profile
from segmentation.evaluation.labels import LabelCheck, Score
from segmentation.evaluation.resampling import band
from segmentation.export import about, reproduce, rows
from segmentation.export.row_sheets import add_rows
from segmentation.export.sheets import QUIET, RULED, WORDS, Book, Sheet, Style, Styled, tint, writing
from segmentation.features.assignment import added_stem
from segmentation.figures import style, tables
from segmentation.result import Segmentation

COUNT: Style = {"num_format": "#,##0"}
SHARE: Style = {"num_format": "0.0%"}
SCORE: Style = {"num_format": "0.00"}
LIFT: Style = {"num_format": '0.0"×"'}
BOLD: Style = {"bold": True}


def write_workbook(result: Segmentation, segment: int | None, path: Path) -> None:
    """`segment` limits the sheet of rows; the other sheets describe all segments."""
    with writing(path) as book:
        summary = Sheet(book, "Summary", [34, 13, 11, 18, 76])
        _segments(book, result)
        _profiles(book, result)
        if check := result.evidence.label_check():
            _label(book, result, check)
        _stability(book, result)
        table = rows.typed(result.assignment(), segment)
        first_added = table.table.column_names.index(added_stem(list(result.analysis.dataset.columns)))
        remarks = add_rows(book, table, style.colours(result.model), first_added)
        if segment:
            remarks.insert(0, f'The rows here are those of segment {segment}, "{result.names[segment - 1]}".')
        _settings(book, result)
        # Filled last, because it tells of anything that the rows did not fit into.
        _summary(summary, result, remarks)


def _amounts(values: Iterable[float]) -> Style:
    """A format that shows about three digits of the largest value, and no decimals of whole numbers."""
    known = [abs(value) for value in values if math.isfinite(value)]
    if not any(value % 1 for value in known):
        return COUNT
    decimals = min(10, max(0, 2 - math.floor(math.log10(max(known)))))
    return {"num_format": ("#,##0." + "0" * decimals).rstrip(".")}


def _names(result: Segmentation) -> list[Styled]:
    pairs = enumerate(zip(result.names, style.colours(result.model), strict=True), 1)
    return [Styled(f"{number}  {name}", WORDS | BOLD | tint(colour, 0.3)) for number, (name, colour) in pairs]


def _summary(sheet: Sheet, result: Segmentation, remarks: list[str]) -> None:
    findings, sizes = result.findings(), result.evidence.sizes.tolist()
    sheet.title(f"Segments of {result.analysis.dataset.name}")
    sheet.paragraph("   ·   ".join(f"{name}: {value}" for name, value in about.headline(result)), QUIET)
    for remark in remarks:
        sheet.paragraph(remark, BOLD | tint(style.PALETTE[1], 0.2))
    sheet.gap()
    sheet.paragraph(findings.pop("segments"), {"font_size": 12})
    sheet.gap()
    sheet.header(["Segment", "Rows", "Share", Styled("Stability", WORDS), Styled("Description", WORDS)])
    overlaps, descriptions = result.evidence.resampling().jaccard, result.descriptions()
    for c, name in enumerate(_names(result)):
        note = result.model.segments[c].note
        text = descriptions[c] + (f"\nNote: {note}" if note else "")
        figures = Styled(sizes[c], COUNT), Styled(sizes[c] / sum(sizes), SHARE)
        sheet.line([name, *figures, Styled(band(overlaps[c]).capitalize(), WORDS), Styled(text, WORDS)])
    for heading, texts in (
        ("Findings", list(findings.values())),
        ("To keep in mind", [notice.text for notice in result.notices()]),
    ):
        if texts:
            sheet.heading(heading)
        for text in texts:
            sheet.paragraph(text, RULED)


def _segments(book: Book, result: Segmentation) -> None:
    """The table of segments.csv, under the same names."""
    table = result.segments
    widths = {"segment": 12, "name": 32, "stability_band": 18, "rule": 45, "description": 70, "note": 40}
    years = [name for name, v in result.evidence.study.variables("feature").items() if v.is_year]
    looks = []
    for name, values in table.items():
        if values.dtype.kind not in "iuf":
            looks.append(WORDS)
        elif name in ("stability", "lift"):
            looks.append(LIFT if name == "lift" else SCORE)
        elif name.endswith(("share", "precision", "recall", "coverage")) or " (share " in name:
            looks.append(SHARE)
        else:
            looks.append(_year(values) if name.rpartition(" (")[0] in years else _amounts(values))
    sheet = Sheet(book, "Segments", [widths.get(name, _heading_width(name)) for name in table])
    sheet.header(
        [Styled(n, WORDS if look is WORDS else {}) for n, look in zip(table, looks, strict=True)], frozen=2
    )
    for values, colour in zip(table.to_dict("split")["data"], style.colours(result.model), strict=True):
        lead = [WORDS | BOLD | tint(colour, 0.3)] * 2
        sheet.line(list(map(Styled, values, lead + looks[2:])))


def _heading_width(name: str) -> int:
    """Wide enough for the longest word, and for the whole in three lines."""
    return min(40, max(13, len(name) // 3 + 6, *(len(word) + 5 for word in name.split())))


def _year(values: Iterable[float]) -> Style:
    return {"num_format": "0" if _amounts(values) is COUNT else "0.0"}


def _profiles(book: Book, result: Segmentation) -> None:
    sheet = Sheet(book, "Profiles", [42, *[max(20, 70 // result.k)] * result.k, 15])
    sheet.title("How the segments differ")
    sheet.paragraph(about.GUIDES["profiles"], QUIET)
    dark = {"font_color": "#000000", "align": "right", "indent": 0}
    sheet.header(["Column", *(Styled(n.value, n.style | dark) for n in _names(result)), "All rows"], frozen=1)
    sizes = result.evidence.sizes.tolist()
    sheet.line([Styled("Rows", WORDS), *(Styled(size, COUNT) for size in (*sizes, sum(sizes)))])
    features, others = result.evidence.profiles(descriptors=False), result.evidence.profiles(features=False)
    numbers = [line for line in features + others if not line.is_share]
    for heading, lines, means in (
        ("Features", features, False),
        ("Other columns", others, False),
        ("Means in place of medians", numbers, True),
    ):
        if lines:
            sheet.heading(heading)
        for line, shown in zip(lines, tables.heat_table(result, lines).rows, strict=True):
            _profile(sheet, line, (line.mean if means else line.typical).tolist(), shown[1:])


def _profile(sheet: Sheet, line: Profile, values: list[float], shown: list[tables.Cell]) -> None:
    """The dashboard's heat line, with numbers in place of its text."""
    number = SHARE if line.is_share else _year(values) if line.variable.is_year else _amounts(values)
    cells = [Styled(line.title, WORDS)]
    for value, cell in zip(values, shown, strict=True):
        cells.append(Styled(value, number | {"bold": cell.strong} | _fill(cell.tint)))
    sheet.line(cells)


def _fill(rgba: str | None) -> Style:
    if rgba is None:
        return {}
    *parts, opacity = rgba.removeprefix("rgba(").removesuffix(")").split(",")
    return tint(f"#{bytes(map(int, parts)).hex()}", float(opacity))


def _label(book: Book, result: Segmentation, check: LabelCheck) -> None:
    def figures(score: Score) -> list[Any]:
        counts = [Styled(n, COUNT) for n in (score.flagged, score.caught)]
        if not score.flagged:
            return [*counts, *[None] * 4]
        rates = [Styled(share, SHARE) for share in (score.precision, score.recall)]
        return [*counts, *rates, Styled(score.f1, SCORE), Styled(score.lift, LIFT)]

    label, measures = check.label, ["Rows", "Positives", "Precision", "Recall", "F1", "Lift"]
    sheet = Sheet(book, "Label check", [48, *[14] * 8])
    sheet.title(f"Label check: {label.column} = {label.classes[label.positive]}")
    sheet.paragraph(result.finding("label") or "")
    sheet.gap()
    sheet.header(["Segment", *measures, "Precision, 95% low", "Precision, 95% high"])
    for name, score in zip(_names(result), check.clusters, strict=True):
        interval = [Styled(end if score.flagged else None, SHARE) for end in score.precision_interval]
        sheet.line([name, *figures(score), *interval])
    everyone = figures(check.score(range(result.k)))[:3]
    sheet.line([Styled("All rows with a label", WORDS), *everyone, *[None] * 5], RULED | BOLD)
    sheet.paragraph(about.GUIDES["label"], QUIET)
    if not check.is_mixed or result.k == 1:
        return
    flagged, rule = sorted(check.best_flagged()), result.evidence.column_rule()
    chosen = check.score(flagged)
    methods = {
        f"Flagging segment {' + '.join(str(c + 1) for c in flagged)}": chosen,
        "The best segments, cross-validated": check.cross_validated(),
        "As many rows at random": chosen.at_random(),
        "Flagging nobody": check.score([]),
    }
    if rule:
        methods[f"Best single column: {rule.text}"] = rule.score
        methods["Best single column, cross-validated"] = rule.cross_validated
    sheet.heading("Against the baselines")
    sheet.header(["Method", *measures, "Error rate"])
    for method, score in methods.items():
        sheet.line([Styled(method, WORDS), *figures(score), Styled(score.error, SHARE)])
    sheet.paragraph(about.GUIDES["baselines"], QUIET)


def _stability(book: Book, result: Segmentation) -> None:
    findings, sweep = result.findings(), result.evidence.sweep.candidates()
    sheet = Sheet(book, "Stability", [44, 18, *[16] * 5, 22])
    sheet.title("Stability")
    for topic in ("verdict", "stability", "restarts"):
        sheet.paragraph(findings[topic])
    sheet.gap()
    sheet.header(["Segment", "Reading", "Overlap with refits"], text_columns=2)
    for name, overlap in zip(_names(result), result.evidence.resampling().jaccard.tolist(), strict=True):
        sheet.line([name, Styled(band(overlap).capitalize(), WORDS), Styled(overlap, SCORE)])
    sheet.paragraph(about.GUIDES["stability"], QUIET)
    sheet.heading("How many segments")
    sheet.paragraph(findings["k"])
    shown = tables.sweep_table(result)
    sheet.header([cell.text for cell in shown.header])
    looks = [
        _amounts(row.inertia for row in sweep),
        SHARE,
        {"num_format": "0.000"},
        COUNT,
        SCORE,
        COUNT,
        {"align": "right"},
    ]
    for row, (k, *_, verdict) in zip(sweep, shown.rows, strict=True):
        values = row.inertia, row.drop, row.silhouette, row.calinski_harabasz, row.stability, row.smallest
        # The number stays a number; "(suggested)" is part of its format.
        marked = WORDS | {"num_format": f'0"{k.text.removeprefix(str(row.k))}"'.removesuffix('""')}
        sheet.line(
            [Styled(row.k, marked), *map(Styled, (*values, verdict.text), looks)],
            RULED | {"bold": k.strong} | _fill(k.tint),
        )
    sheet.paragraph(about.GUIDES["k"], QUIET)


def _settings(book: Book, result: Segmentation) -> None:
    sheet = Sheet(book, "Settings", [34, 14, 16, 70])
    sheet.title("Method and settings")
    for name, value in about.settings(result):
        sheet.line([Styled(name, WORDS | QUIET), Styled(value, WORDS)], last_spans=True)
    sheet.heading("Features")
    sheet.header(["Feature", "Weight", "Share in separating", Styled("Preparation", WORDS)])
    prepared = zip(result.evidence.separation().items(), about.features_table(result).rows, strict=True)
    for (name, share), (title, treatment, *_) in prepared:
        weight = result.analysis.recipe.choice(name).weight
        sheet.line([Styled(title.text, WORDS), weight, Styled(share, SHARE), Styled(treatment.text, WORDS)])
    sheet.heading("Columns")
    sheet.header(["Column", "Kind", "Role", "Reason"], text_columns=4)
    for column in result.analysis.columns.itertuples(index=False):
        sheet.line(column, RULED | WORDS)
    sheet.heading("To repeat this from the command line")
    sheet.paragraph(reproduce.command(result), {"font_name": "Courier New"})
