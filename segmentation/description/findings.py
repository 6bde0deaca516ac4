"""The answers in plain words. Every front end shows these same sentences."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from segmentation.core import headers
from segmentation.core.phrases import count, listing, percent, quoted, score
from segmentation.description import questions
from segmentation.description.outcomes import positives
from segmentation.description.portraits import shown
from segmentation.description.profiles import Profile
from segmentation.description.themes import find_themes
from segmentation.description.vocabulary import concept, spend_or
from segmentation.description.worth import Worth
from segmentation.evaluation import choosing
from segmentation.evaluation.drift import Drift, Shift
from segmentation.evaluation.labels import Score
from segmentation.evaluation.opinions import NOISE, Dbscan, Ward
from segmentation.evaluation.resampling import STABLE, Resampling, band
from segmentation.evaluation.restarts import Ending, Restarts
from segmentation.evaluation.unusual import Unusual
from segmentation.evaluation.verdict import Verdict
from segmentation.features.population import Population
from segmentation.features.preparation import Prepared
from segmentation.features.target import Label
from segmentation.features.variables import Variable

VERDICTS = {
    "distinct": "Distinct groups",
    "mixed": "Some stand apart",
    "overlapping": "Overlapping but real",
    "slices": "Slices, not groups",
}

_WHY_SLICES_ARE_STABLE = (
    "Slices can still be stable and useful: a lopsided cloud is best cut in the same places each time."
)
# A share of the worth this close to the share of the rows is no news.
_EVEN = 0.03


def headline(
    population: Population,
    names: Sequence[str],
    sizes: np.ndarray,
    separation: dict[str, float],
    found: Worth | None,
) -> str:
    """How many segments there are, what sets them apart and what they are worth."""
    rows = count(int(sizes.sum()), population.noun)
    if len(names) == 1:
        return f"All {rows} are in one segment; raise k to divide them."
    ideas = _by_idea(population, separation)
    needed = int(np.searchsorted(np.cumsum(list(ideas.values())), 0.75)) + 1
    how = "mainly by" if needed <= 3 else "most of all by"
    text = (
        f"{rows} fall into {len(names)} segments, set apart {how} {listing(list(ideas)[: min(needed, 3)])}."
    )
    said = worth(found, names, population.noun) if found else None
    return f"{text} {said}" if said else text


def _by_idea(population: Population, separation: dict[str, float]) -> dict[str, float]:
    """The features' shares, largest first, with those of a theme added up."""
    variables = population.variables("feature")
    nouns = {
        name: f'"{noun}"' if _needs_quotes(variables[name]) else spend_or(noun)
        for name, noun in questions.nouns(variables.values()).items()
    }
    nouns |= {
        name: f'the "{words}…" statements' for name, words in questions.openings(variables.values()).items()
    }
    for theme in population.remember("themes", lambda: find_themes(population.prepared(), variables)):
        nouns |= dict.fromkeys(
            theme.columns, "the overall level of the answers" if theme.is_all else theme.noun
        )
    ideas: dict[str, float] = {}
    for name, share in separation.items():
        ideas[nouns[name]] = ideas.get(nouns[name], 0) + share
    return dict(sorted(ideas.items(), key=lambda pair: -pair[1]))


def _needs_quotes(variable: Variable) -> bool:
    """A statement is no noun, and nor are most names of yes/no columns, or a header such as "previous"."""
    if questions.is_worded(variable) or variable.levels == ("no", "yes"):
        return True
    header = headers.read(variable.name)
    is_noun = header.is_amount or concept(header.words, is_time=False) or variable.alias or variable.is_year
    return variable.is_quantity and header.is_understood and header.is_english and not is_noun


def drivers(population: Population, separation: dict[str, float]) -> str:
    ideas = _by_idea(population, separation)
    said = listing(f"{name} ({percent(share)})" for name, share in list(ideas.items())[:3])
    return f"The segments are set apart {'most of all by' if len(ideas) > 3 else 'by'} {said}."


def worth(found: Worth, names: Sequence[str], noun: str) -> str | None:
    """Who brings the most, beside their share of the rows."""
    if len(names) == 1 or not found.is_shared_out:
        return None
    total = found.noun if found.noun.startswith("total") else f"total {found.noun}"
    gain = found.shares - found.row_shares

    def holds(c: int) -> str:
        return (
            f'"{names[c]}" has {percent(found.row_shares[c])} of the {noun}s and {percent(found.shares[c])}'
        )

    if gain.max() < _EVEN:
        said = f"Each segment's share of the {total} is close to its share of the {noun}s."
    else:
        said = f"{holds(gain.argmax())} of the {total}. {holds(gain.argmin())} of the {found.noun}."
    return f"{said} {found.basis}".strip()


def verdict(found: Verdict, names: Sequence[str]) -> str:
    k = len(names)
    if k == 1:
        return "One segment is the whole table, so there is nothing to test."
    apart = [name for name, is_apart in zip(names, found.stands_apart, strict=True) if is_apart]
    if found.answer == "slices":
        text = f"These {k} segments are slices, not natural groups: {_plain_cuts(found, names)}."
    elif found.answer == "overlapping":
        text = f"These {k} segments overlap but are real: rows thin out at every border between them."
    elif found.answer == "distinct":
        text = f"These {k} segments are distinct groups, with few rows between any two of them."
    else:
        few = quoted(apart) if len(apart) <= 3 else f"{len(apart)} of the {k} segments"
        rest = "overlap but are real" if found.is_natural else _slices_of(len(found.groups) - len(apart))
        text = f"{few} {'stands' if len(apart) == 1 else 'stand'} apart; the other {k - len(apart)} {rest}."
    if found.stability >= STABLE:
        return text if found.is_natural else f"{text} {_WHY_SLICES_ARE_STABLE}"
    advice = "this is one grouping among several" if found.is_natural else "treat the cuts as arbitrary"
    return (
        f"{text} Resampled rows are often divided otherwise "
        f"(stability {score(found.stability)}), so {advice}."
    )


def _plain_cuts(found: Verdict, names: Sequence[str]) -> str:
    cuts = [border for border in found.borders if not found.is_dip(border)]
    if len(cuts) == len(found.borders):
        return "rows do not clearly thin out between any two of them"
    plainest = max(cuts, key=lambda border: border.valley)
    return f'rows thin out at some borders, but not between "{names[plainest.a]}" and "{names[plainest.b]}"'


def _slices_of(groups: int) -> str:
    return "are slices of one cloud" if groups <= 1 else f"make up {groups} groups, so some are slices"


def choice(sweep: Sequence[choosing.Candidate], found: choosing.Suggestion) -> str:
    # Where some segments stand apart, the verdict calls those real.
    none = f"No k gives {'only ' if any(row.verdict == 'mixed' for row in sweep) else ''}natural groups"
    if found.reason == "natural":
        text = f"{found.k} segments are suggested: the rows fall into that many natural groups."
    elif found.halves:
        text = (
            f"{found.k} segments are suggested, as the stable k nearest the elbow. The rows also fall into "
            "2 natural groups, but there are signs of more."
        )
    elif found.reason == "stable":
        text = f"{none}; {found.k} segments are suggested, as the stable k nearest the elbow."
    else:
        text = (
            f"{none} or stable slices; {found.k} is suggested as the least unstable "
            f"(stability {score(sweep[found.k - 1].stability)})."
        )
    if found.in_doubt:
        edge = score(sweep[found.in_doubt - 1].stability)
        text += (
            f" It is a close call: k = {found.in_doubt} is on the edge of being stable (stability {edge})."
        )
    others = [k for k in found.runners_up if k != found.in_doubt]
    return f"{text} Also worth a look: {listing(others)}." if others else text


def elbow_against_silhouette(sweep: Sequence[choosing.Candidate]) -> str | None:
    """A sentence if the two classic indices disagree."""
    elbow = choosing.elbow([row.inertia for row in sweep])
    best = max(sweep[1:], key=lambda row: row.silhouette or 0).k
    if elbow is None or elbow.low <= best <= elbow.high:
        return None
    span = elbow.k if elbow.low == elbow.high else f"{elbow.low} to {elbow.high}"
    return (
        f"Elbow and silhouette disagree: the elbow is at {span}, the best silhouette at {best}. "
        "That is common among slices, so choose among the stable k by what you can act on."
    )


def stability(found: Resampling, names: Sequence[str]) -> str:
    if len(names) == 1:
        return "One segment holds every row however they are resampled; raise k to test stability."
    weak = [n for n, j in zip(names, found.jaccard, strict=True) if band(j) in ("doubtful", "unreliable")]
    joint = "but" if found.is_stable == bool(weak) else "and"
    if 0 < len(weak) < len(names):
        each = f"{joint} {quoted(weak)} {'is' if len(weak) == 1 else 'are'} not stable"
    else:
        each = f"{joint} {'no' if weak else 'each'} segment is stable"
    return (
        f"The segments {'come back' if found.is_stable else 'change'} when rows are resampled: "
        f"{len(found.aris)} fresh fits agree with them at ARI {score(found.stability)}, {each}."
    )


def restarts(found: Restarts) -> str:
    n = len(found.endings)
    if found.reached_best == n:
        return (
            f"All {n} restarts found these same segments."
            if n > 1
            else "The one restart found these segments."
        )
    ended = f"{count(n, 'restart')} ended in {count(found.solutions, 'distinct solution')}"
    gaps = [ending.gap for ending in found.endings]
    if not found.reached_best:
        return (
            f"{ended}; refining the best of them lowered its inertia by "
            f"{percent(min(gaps) / (1 + min(gaps))).replace('<', 'under ')}."
        )
    return (
        f"{ended}; {found.reached_best} found these segments, and the worst has {percent(max(gaps))} "
        f"more inertia."
    )


def opinions(ward: Ward, dbscan: Dbscan) -> str:
    how = "agrees with" if ward.ari >= 0.8 else "partly agrees with" if ward.ari >= 0.5 else "differs from"
    groups = int(dbscan.groups.max()) + 1
    dense = count(groups, "dense group") if groups > 1 else "one dense cloud" if groups else "no dense group"
    return (
        f"Ward's hierarchy {how} k-means (ARI {score(ward.ari)}); DBSCAN sees {dense}, "
        f"with {percent(float(np.mean(dbscan.groups == NOISE)))} of rows as noise."
    )


def moves(matched: int, k: int, moved: int, rows: int, *, relative: bool) -> str:
    if not matched:
        return "No segment clearly matches an earlier one, so no name was carried over."
    placed = f"{count(moved, 'row')} ({percent(moved / rows)}) differently" if moved else "every row alike"
    return (
        f"On today's rows, {matched} of {count(k, 'segment')} clearly "
        f"{'matches' if matched == 1 else 'match'} one of the earlier model, and the two models place "
        f"{placed}{', once the shift in the whole table is allowed for' if relative else ''}."
    )


def drift(found: Drift, names: Sequence[str]) -> str:
    if found.is_steady:
        return "The new rows look like those that the model was fitted on; there is no need to refit."
    if not found.needs_refit:
        return (
            f"With {count(found.segments.rows, 'new row')} and {found.segments.fitted_rows:,} fitted, there "
            "are too few to tell whether the data has drifted."
        )
    shifted = [name for name, shift in found.features.items() if shift.has_shifted]
    changes = []
    if found.segments.has_shifted:
        changes.append(f"the segments' shares ({_largest_move(found.segments, names)})")
    if shifted:
        changes.append(f"the values of {quoted(sorted(shifted, key=lambda n: -found.features[n].index))}")
    if found.distance.has_shifted:
        changes.append("the distances to the centres")
    return (
        f"The new rows have drifted from the fitted ones in {listing(changes)}; refit if they are "
        f"your new normal."
    )


def _largest_move(shares: Shift, names: Sequence[str]) -> str:
    c = int(np.abs(np.sqrt(shares.now) - np.sqrt(shares.before)).argmax())
    return f'"{names[c]}" went from {percent(shares.before[c])} to {percent(shares.now[c])}'


def data(population: Population, prepared: Prepared) -> str:
    features = [questions.said(variable) for variable in population.variables("feature").values()]
    on = listing(features) if len(features) <= 4 else count(len(features), "feature")
    kept = prepared.index.size
    share = "All" if kept == prepared.n_rows else f"{kept:,} of"
    once = "" if prepared.firsts is None else ", with duplicates counted once"
    return f"{share} {count(prepared.n_rows, population.noun)} are ready to be segmented on {on}{once}."


def comparison(line: Profile, names: Sequence[str], a: int, b: int) -> str:
    """`line` is the one on which they differ most."""
    if a == b:
        return "Choose two different segments to compare."
    title, values = shown(line, pair=(a, b))
    what = f"how often {questions.said(line.variable)} is {line.level or 'yes'}" if line.is_share else title
    return (
        f'"{names[a]}" and "{names[b]}" differ most in {what}: {line.format(values[a])} against '
        f"{line.format(values[b])}."
    )


def starts(by_start: dict[str, Restarts]) -> str:
    def said(init: str, found: Restarts) -> str:
        gap = percent(float(np.mean([ending.gap for ending in found.endings])))
        return (
            f"{init} starts found the best {found.reached_best} of {len(found.endings)} times, ending {gap} "
            f"above it on average"
        )

    return "; ".join(said(init, found) for init, found in by_start.items()) + "."


def restart(number: int, ending: Ending, moved: int, rows: int) -> str:
    if not moved:
        return f"Restart {number} ended with every row where the best has it."
    return (
        f"Restart {number} ended with {percent(ending.gap)} more inertia than the best, and "
        f"{count(moved, 'row')} ({percent(moved / rows)}) in another segment."
    )


def unusual(found: Unusual, held: Score | None, label: Label | None) -> str:
    if not found.rows.size:
        return "No row is far from every centre, and none was capped."
    usual = Counter(found.feature).most_common(1)[0][0]
    text = (
        f"{count(found.rows.size, 'row')} {'is' if found.rows.size == 1 else 'are'} capped or far from "
        f'every centre, most often because of "{usual}"'
    )
    if held is None or label is None or not held.flagged:
        return f"{text}."
    if not held.caught:
        return f'{text}; none of them is "{positives(label)}".'
    return (
        f'{text}; they hold {percent(held.recall)} of all "{positives(label)}" rows, '
        f"at a rate of {percent(held.precision)} against {percent(held.base_rate)} overall."
    )
