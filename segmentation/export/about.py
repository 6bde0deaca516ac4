"""What the report and the workbook both say about a result, beside its findings."""

from importlib.metadata import version

from segmentation.core import phrases
from segmentation.description.findings import VERDICTS
from segmentation.evaluation.resampling import STABLE
from segmentation.figures.tables import Cell, Table, table
from segmentation.result import Segmentation

# How to read each part, for someone who was not there when it was made.
GUIDES = {
    "rules": "A rule is a short stand-in for its segment. Precision is the share of rows meeting the rule "
    "that are in the segment; coverage is the share of the segment that meets the rule.",
    "profiles": "Medians of numbers and shares of categories, in original units. Orange is above the whole "
    "and blue below; bold marks a difference that is both large and unlikely to be chance.",
    "k": "Inertia is the spread left inside the segments, and always falls as k grows. Silhouette, from −1 "
    "to 1, says how well apart they are. Stability is their agreement with refits on resampled rows (ARI: 1 "
    f"is identical, 0 is chance); {STABLE} or more counts as stable.",
    "stability": "The segments were found again on resampled rows. Overlap, from 0 to 1, is how much of its "
    "membership a segment shares with its closest match in those refits (Jaccard).",
    "label": "The label took no part in finding the segments. Precision is the share of a segment that is "
    "positive; recall is the share of all positives that it holds; lift is its precision over the overall "
    "rate; F1 balances precision and recall.",
    "baselines": "Flagging whole segments, beside simpler ways to pick rows. Cross-validated figures are "
    "measured on labels that took no part in the choice.",
    "moves": "Today's rows, by their segment under the earlier model and under this one.",
}


def headline(result: Segmentation) -> list[tuple[str, str]]:
    """The few facts to read first."""
    segmented, read = int(result.evidence.sizes.sum()), result.evidence.rows_read
    noun = result.analysis.study.noun.capitalize()
    facts = [
        ("Segments", str(result.k)),
        (f"{noun}s segmented", f"{segmented:,}" + (f" of {read:,}" if segmented < read else "")),
    ]
    if result.k > 1:
        facts += [
            ("Verdict", VERDICTS[result.verdict]),
            ("Stability (1 is best)", phrases.score(result.solution.verdict().stability)),
        ]
    return facts


def settings(result: Segmentation) -> list[tuple[str, str]]:
    recipe, check = result.analysis.recipe, result.evidence.label_check()
    found = {
        "Data": result.analysis.dataset.name,
        "Sheet": result.analysis.study.source.layout.sheet,
        **{name: value for t in result.analysis.study.transforms for name, value in t.describe().items()},
        "Label": check and f"{check.label.column}, looking for {check.label.classes[check.label.positive]}",
        "Number of segments": f"{result.k} (suggested: {result.analysis.suggested_k}; compared up to "
        f"{result.evidence.sweep.ks[-1]})",
        "Method": f"k-means, the best of {phrases.count(recipe.restarts, recipe.init + ' start')}",
        "Scaling": "On" if recipe.scale else "Off",
        "Resampling": "Bootstrap" if recipe.resampling == "bootstrap" else "Some rows dropped at random",
        "Random seed": str(recipe.seed),
        "Made with": f"segmentation {version('segmentation')}",
    }
    return [(name, str(value)) for name, value in found.items() if value]


def features_table(result: Segmentation) -> Table:
    """How each feature was prepared, and how much it does to set the segments apart."""
    variables, preparation = result.evidence.study.variables("feature"), result.model.preparation
    rows: list[list[str | Cell]] = []
    for name, share in result.evidence.separation().items():
        feature, weight = variables[name], phrases.number(result.analysis.recipe.choice(name).weight)
        rows.append([feature.title, preparation.describe(feature), weight, phrases.percent(share)])
    return table(
        ["Feature", "Preparation", "Weight", "Share in separating the segments"], rows, text_columns=2
    )
