"""Notices: what a careful analyst would point out about the data and the fit."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np

from segmentation.core import headers
from segmentation.core.notices import Notice, Option, Quote
from segmentation.core.phrases import count, listing, percent, quoted, score
from segmentation.description import answers, findings
from segmentation.description.traits import LAPSED_DAYS
from segmentation.description.vocabulary import as_written
from segmentation.evaluation import choosing
from segmentation.evaluation.drift import Baseline
from segmentation.evaluation.evidence import Evidence
from segmentation.evaluation.labels import LabelCheck
from segmentation.evaluation.opinions import Dbscan
from segmentation.features import circumstances
from segmentation.features.assignment import added_stem
from segmentation.features.population import Population
from segmentation.features.preparation import Preparation, Prepared
from segmentation.features.transforms import duplicates
from segmentation.features.transforms.rfm.columns import looks_like_transactions
from segmentation.tables import Dataset

NEAR_COPY = 0.9
DICTATES = 0.8
HANDFUL = 10
_SAMPLE_ROWS = 20_000


def of_population(population: Population) -> tuple[Notice, ...]:
    """On how the table was read and prepared."""

    def find() -> tuple[Notice, ...]:
        rows, all_rows = population.prepared(), population.all_rows
        found = (
            *population.questionnaire.unsettled(population.dataset.notices),
            *_of_columns(population),
            *(() if all_rows else duplicates.offer(_repeating(population), population.recipe)),
            *of_rows(rows),
            *_of_features(population),
            *answers.of_answers(population),
            *_of_short_period(population),
        )
        if not all_rows or rows.n_rows == population.n_rows:
            return *population.weight_notices(), *found
        text = (
            f"Centres, sizes, inertia, totals and the segments' label figures are from all "
            f"{population.n_rows:,} rows; everything else is from a sample of {count(rows.n_rows, 'row')}."
        )
        return *population.weight_notices(), Notice("partitioned", text), *in_sample(found)

    return population.remember("notices", find)


def _repeating(population: Population) -> Dataset:
    """The table in which duplicates would be counted once."""
    return population.source if population.recipe.transactions else population.dataset


def in_sample(notices: Iterable[Notice]) -> tuple[Notice, ...]:
    return tuple(Notice(notice.code, "In the sample: ", notice.parts) for notice in notices)


def _of_columns(population: Population) -> list[Notice]:
    notices = []
    if not population.recipe.transactions and looks_like_transactions(population.source):
        text = (
            "These rows look like transactions; to segment the customers instead, "
            "turn them into recency, frequency and monetary value"
        )
        notices.append(Notice("looks_like_transactions", text, Option("rfm"), "."))
    return [*notices, *_of_unknowns(population), *_of_spellings(population), *_of_scores(population)]


def _of_short_period(population: Population) -> list[Notice]:
    if not population.recipe.transactions or "recency" not in (population.recipe.features or ()):
        return []
    recency = population.variable("recency").values
    days = int(np.nanmax(recency) - np.nanmin(recency)) + 1
    text = (
        f"Every customer's last purchase falls within the same {count(days, 'day')}, which is too short to "
        "tell who has lapsed or who is loyal; use a year of transactions if you can."
    )
    return [Notice("short_period", text)] if days < 2 * LAPSED_DAYS else []


def _of_unknowns(population: Population) -> list[Notice]:
    coded = {
        name: variable.unknown
        for name, variable in population.variables("feature").items()
        if variable.unknown and population.recipe.choice(name).unknown is None
    }
    codes = sorted({code for unknown in coded.values() for code in unknown})
    said = listing((f"{code:g}" for code in codes), last="or" if len(set(coded.values())) > 1 else "and")
    verb = "were" if codes[1:] and len(set(coded.values())) == 1 else "was"
    text = f"In {quoted(coded)}, {said} {verb} read as unknown"
    return [Notice("unknown_code", text, Option("unknown"), ".")] if coded else []


def _of_spellings(population: Population) -> list[Notice]:
    pairs = {
        name: pair
        for name, column in population.dataset.columns.items()
        if column.kind == "text" and population.roles[name].name not in ("id", "ignored")
        if (pair := _spelled_twice(population.variable(name).levels))
    }
    if not pairs:
        return []
    (name, pair), *others = pairs.items()
    both = Quote("both {}", pair[:1], instead="two similar spellings"), Quote(" and {}", pair[1:])
    too = f", and there are such pairs in {quoted(dict(others))} too" if others else ""
    text = f", which count as different values{too}: spell them alike if they mean the same."
    return [Notice("two_spellings", f'Column "{name}" has ', both, text)]


def _of_scores(population: Population) -> list[Notice]:
    label, features = population.recipe.label, population.recipe.features or ()
    scores = [name for name in circumstances.scores(population.dataset, label) if name in features]
    text = (
        f'The segments are made with {quoted(scores)}, named after the label "{label}", so they may only '
        "echo it; take that out of the features."
    )
    return [Notice("label_in_features", text)] if scores else []


def _spelled_twice(levels: Sequence[str]) -> tuple[str, str] | None:
    """Two categories that look like one typed in two ways."""
    seen: dict[str, str] = {}
    for text in sorted(levels):
        first = seen.setdefault(unicodedata.normalize("NFKC", text).casefold().rstrip("."), text)
        if first != text:
            return first, text
    return None


def of_rows(prepared: Prepared) -> list[Notice]:
    def where(found: dict[str, np.ndarray], rows: np.ndarray) -> str:
        touched = {name: int(np.isin(found[name], rows).sum()) for name in found}
        names = [name for name in sorted(touched, key=lambda name: -touched[name]) if touched[name]]
        return listing((f'"{name}"' for name in names), most=3 if any(map(headers.is_sentence, names)) else 6)

    sentences = {
        "left out": (
            "rows_left_out",
            prepared.blank,
            "Left out, as half or more of the features are blank: {} ({}).",
        ),
        "filled": ("blanks_filled", prepared.blank, "Blanks were filled with the typical value in {} ({})."),
        "capped": ("values_capped", prepared.capped, "Extreme values were capped in {} ({})."),
    }
    # Those set aside have a notice that gives their own reason.
    aside = np.concatenate([np.empty(0, np.intp), *prepared.aside.values()])
    notices = [
        Notice(code, text.format(count(rows.size, "row"), where(found, rows)))
        for what, (code, found, text) in sentences.items()
        if (rows := np.setdiff1d(prepared.rows(what), aside, assume_unique=True)).size
    ]
    if (rows := np.unique(np.concatenate([np.empty(0, np.intp), *prepared.unseen.values()]))).size:
        verb = "have" if sum(found.size > 0 for found in prepared.unseen.values()) > 1 else "has"
        text = (
            f"{where(prepared.unseen, rows)} {verb} a category that the model never saw in "
            f"{count(rows.size, 'row')}; it counts as average."
        )
        notices.append(Notice("unseen_category", text))
    return notices


def of_later_columns(preparation: Preparation, dataset: Dataset) -> list[Notice]:
    """On a new table's features: each kind of notice once, with the other columns that it holds for."""
    found: dict[str, dict[str, Notice]] = {}
    for encoder in preparation.encoders:
        for notice in encoder.notices(dataset.columns[encoder.column]):
            found.setdefault(notice.code, {})[encoder.column] = notice
    notices = []
    for code, by_column in found.items():
        name, *others = by_column
        too = f" The like holds for {quoted(others)}." if others else ""
        notices.append(Notice(code, by_column[name].parts, too))
    return notices


def of_period(preparation: Preparation, baseline: Baseline, dataset: Dataset) -> list[Notice]:
    """On new transactions that cover far less time than the fitted ones, as the customers' recency shows."""
    encoder = preparation.scales.get("recency")
    if encoder is None:
        return []
    fitted = float(encoder.original(np.array(baseline.features["recency"].edges[-1])))
    now = np.nanmax(dataset.columns["recency"].values, initial=0)
    text = (
        f"No customer here last bought over {count(int(now), 'day')} ago, while a tenth of the fitted ones "
        f"did over {fitted:,.0f} days ago; if this file covers a shorter time, everyone looks rarer and "
        "smaller than they are, so score the transactions of as long a time as was fitted."
    )
    return [Notice("shorter_period", text)] if dataset.n_rows >= 30 and now < fitted / 2 else []


def of_output(dataset: Dataset) -> list[Notice]:
    stem = added_stem(list(dataset.columns))
    text = f'The table already has segment columns, which are kept; the new segments are in "{stem}".'
    return [Notice("segment_column_renamed", text)] if stem != "segment" else []


def _of_features(population: Population) -> list[Notice]:
    preparation, prepared = population.preparation(), population.prepared()
    step = max(1, len(prepared.X) // _SAMPLE_ROWS)
    X, weights = prepared.X[::step], prepared.weights[::step]
    covariances, notices = np.atleast_2d(np.cov(X.T, aweights=weights, bias=True)), []
    variances = np.where(np.ptp(X, axis=0) > 0, covariances.diagonal(), 0)
    if not population.recipe.scale and len(preparation.encoders) > 1 and variances.any():
        shares = preparation.by_feature(variances) / variances.sum()
        text = (
            f'Scaling is off, so "{preparation.encoders[shares.argmax()].column}" makes up '
            f"{percent(shares.max())} "
            "of the distance between rows; turn scaling on to let every feature count."
        )
        notices.append(Notice("unscaled", text))
    single = {
        n: s.start for n, s in preparation.spans.items() if s.stop - s.start == 1 and variances[s.start]
    }
    if len(single) > 1:
        names, at = list(single), list(single.values())
        r = np.triu(covariances[np.ix_(at, at)] / np.sqrt(np.outer(variances[at], variances[at])), 1)
        pairs = sorted(np.argwhere(np.abs(r) >= NEAR_COPY).tolist(), key=lambda pair: -abs(r[*pair]))
        if pairs:
            said = listing(
                (f'"{names[a]}" with "{names[b]}" (r = {score(r[a, b])})' for a, b in pairs), most=3
            )
            text = (
                f"Some features are near copies, so what they measure counts twice: {said}; consider "
                f"keeping one of each pair."
            )
            notices.append(Notice("near_copies", text))
    return notices


def of_segments(separation: dict[str, float], sizes: np.ndarray, names: Sequence[str]) -> list[Notice]:
    notices = []
    leader, share = next(iter(separation.items()))
    if len(separation) > 1 and share >= (DICTATES if len(separation) > 2 else 0.95):
        text = (
            f'"{leader}" alone makes {percent(share)} of the difference between the segments, so they are '
            "little more than bands of it; lower its weight or raise k to let other features speak."
        )
        notices.append(Notice("dominant_feature", text))
    shares = sizes / sizes.sum()
    tiny = np.flatnonzero(((sizes < HANDFUL) & (shares < 0.05)) | ((sizes < 3 * HANDFUL) & (shares < 0.02)))
    if tiny.size:
        said = listing(f'"{names[c]}" ({count(int(sizes[c]), "row")})' for c in tiny.tolist())
        notices.append(
            Notice(
                "tiny_segment", f"Only a handful of rows are in {said}; check them for errors, or lower k."
            )
        )
    return [*notices, *_of_headers(list(separation), names)]


def _of_headers(features: list[str], names: Sequence[str]) -> list[Notice]:
    """Only the analyst knows what "previous" or "Q8_1" measures."""
    said = " ".join(names)
    words = set(re.split(r"[\s,;:]+", said))
    unsaid = [
        name
        for name in features
        if as_written(name) in said or (name in words and name[1:] and not headers.read(name).is_understood)
    ]
    unsaid += dict.fromkeys(re.findall(r"\b[A-Z]\d* items\b", said))
    text = f"The names use {quoted(unsaid)} as written; for plainer ones, say what such columns measure"
    return [Notice("headers_as_written", f"{text} in an alias", Option("alias"), ".")] if unsaid else []


def of_sweep(sweep: Sequence[choosing.Candidate], found: choosing.Suggestion, k_max: int) -> list[Notice]:
    remedy = "raise the largest k", Option("k_max"), f" above {k_max} to see whether more is better."
    return (
        [Notice("k_at_limit", "The suggested k is the last one tried; ", remedy)] if found.k == k_max else []
    )


def of_indices(sweep: Sequence[choosing.Candidate], found: choosing.Suggestion) -> list[Notice]:
    """For whoever is looking at the two curves; it changes no decision made elsewhere."""
    text = None if found.reason == "natural" else findings.elbow_against_silhouette(sweep)
    return [Notice("indices_disagree", text)] if text else []


def of_estimates(evidence: Evidence) -> list[Notice]:
    samples = {"stability": evidence.resampling("bootstrap").sample, "the verdict": evidence.judged()}
    if evidence.k > 1:
        samples["silhouette"] = evidence.silhouette().sample
    said = [f"{what} on {count(s.rows.size, 'row')}" for what, s in samples.items() if not s.is_whole]
    text = (
        f"Estimated on a sample from every segment: {'; '.join(said)}. Sizes, centres and label figures "
        f"use all rows."
    )
    return [Notice("estimated", text)] if said else []


def of_shapes(dbscan: Dbscan) -> list[Notice]:
    text = (
        "The data has shapes, such as rings, curves or stripes, that k-means cannot follow: its segments "
        "cut across groups that DBSCAN keeps whole, so do not take them for natural groups."
    )
    return [Notice("shapes", text)] if dbscan.has_shapes else []


def of_label(check: LabelCheck | None) -> list[Notice]:
    if check is None or not check.label.unlabelled:
        return []
    text = (
        f'Left out of the label figures, having no "{check.label.column}": '
        f"{count(check.label.unlabelled, 'row')}."
    )
    return [Notice("unlabelled_rows", text)]
