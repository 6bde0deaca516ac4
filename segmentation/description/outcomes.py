"""What the segments say about the label, in words that fit it: fraud is caught, and churn has a rate."""

import re
from collections.abc import Sequence

from segmentation.core import headers, phrases
from segmentation.core.lexicon import word_set
from segmentation.core.phrases import capitalised, count, percent
from segmentation.evaluation.baseline import ColumnRule
from segmentation.evaluation.labels import LabelCheck, Score
from segmentation.features.target import Label

# Two F1 scores this close do as well as each other.
_SAME_F1 = 0.01
# And so do two rates, or two shares of the cases.
_ALIKE = 0.025
_EMPTY_IN_A_LABEL = word_set("class label target flag is has outcome result status indicator")
# The noun for each kind of positive, and the words that a label has for it.
_WRONGS = {
    "fraud": r"fraud\w*|scam|fake|shill|betrug|шахрайство|мошенничество",
    "spam": "spam",
    "abuse": "abus(e|ive)",
}
_EVENTS = _WRONGS | {
    "churn": r"churn\w*|exited",
    "attrition": "attrition|attrited",
    "response": "response|respond(ed|er)",
    "conversion": "conver(ted|sion)",
    "default": "default(ed|er)?",
    "lapse": "lapsed?",
    "cancellation": "cancel(l?ed|lation)?",
    "renewal": "renew(ed|al)",
    "subscription": "subscribed",
    "purchase": "purchased|bought",
    "click": "clicked",
    "retention": "retained|retention",
    "survival": "survived",
}


def positives(found: Label) -> str:
    """What the label's positive rows are called: "fraud", or "status = closed"."""
    name, header = found.classes[found.positive], headers.read(found.column)
    words = [word for word in header.noun.split() if word.lower() not in _EMPTY_IN_A_LABEL]
    is_yes = len(found.classes) == 2 and name.lower() in ("yes", "y", "true", "1", "1.0", "так", "да")
    if is_yes and words and len(found.column) > 2:
        return " ".join(words)
    return f"{found.column} = {name}"


def _event(found: Label) -> str | None:
    """The noun for the positives, where they are known to have a rate: "churn" for "Churned"."""
    what = positives(found)
    words = phrases.words(found.classes[found.positive] if " = " in what else what)
    if {"no", "not", "non", "never"} & set(words):
        return None
    events = (noun for noun, sign in _EVENTS.items() if any(re.fullmatch(sign, word) for word in words))
    return next(events, None)


def is_to_catch(found: Label) -> bool:
    """Whether the positives are wrongdoing, to be caught one by one, and not a rate to be moved."""
    return _event(found) in _WRONGS


def rate_title(found: Label) -> str:
    """For a column of the positives' share: "Churn rate", or "Share with y = yes"."""
    if event := _event(found):
        return capitalised(f"{event} rate")
    what = positives(found)
    return f"Share with {what}" if " = " in what else f'Share "{what}"'


def label(check: LabelCheck, rule: ColumnRule | None, names: Sequence[str], noun: str = "row") -> str:
    what, base = positives(check.label), percent(check.base_rate)
    if not check.is_mixed:
        which = "Every" if check.positives else "No"
        if check.positives and check.label.unlabelled:
            return (
                f'Every row with a label is "{what}" and the rest are blank; if a blank means no, write '
                f'"no" in those cells.'
            )
        return (
            f'{which} segmented row with a label is "{what}", so there is nothing to compare; choose '
            f"another label or class."
        )
    if not check.is_telling:
        why = "by no more than chance" if check.p_value >= 0.01 else "by too little to matter"
        return f'The segments tell nothing about "{what}": their rates differ from the overall {base} {why}.'
    text = _catching(check, names, noun) if is_to_catch(check.label) else _rates(check, names, noun)
    return f"{text} {rival(check, rule)}".strip()


def rival(check: LabelCheck, rule: ColumnRule | None) -> str:
    """How a rule on one column compares with the best segment, if no choice of segments beats it."""
    if rule is None or not _rivalry(check.score(check.best_flagged()), rule):
        return ""
    own, found = check.clusters[check.best], rule.score
    is_surer = found.precision > own.precision + _ALIKE
    is_wider = found.recall > own.recall + _ALIKE
    if is_to_catch(check.label):
        sure, wide = "raises fewer false alarms", "catches more"
        does = f"catches {percent(found.recall)}, with {percent(1 - found.precision)} false alarms"
    else:
        sure, wide = "reaches a higher rate", "finds more of the cases"
        does = f"has a rate of {percent(found.precision)} and holds {percent(found.recall)} of the cases"
    gains = " and ".join(gain for gain, has in ((wide, is_wider), (sure, is_surer)) if has)
    return f'One column alone {gains or "does as well"}: "{rule.text}" {does}.'


def _catching(check: LabelCheck, names: Sequence[str], noun: str) -> str:
    best, event = check.clusters[check.best], _event(check.label)
    alarms = f"{percent(1 - best.precision)} of the flagged {noun}s would be false alarms"
    return (
        f'Flagging "{names[check.best]}" would catch {percent(best.recall)} of the {event}, '
        f"{'and' if best.precision >= 0.5 else 'but'} {alarms}. Its {event} rate is "
        f"{percent(best.precision)}, {best.lift:.1f} times the overall {percent(check.base_rate)}."
    )


def _rates(check: LabelCheck, names: Sequence[str], noun: str) -> str:
    best, event, what = check.clusters[check.best], _event(check.label), positives(check.label)
    least = min(
        (c for c, found in enumerate(check.clusters) if found.flagged and c != check.best),
        key=lambda c: check.clusters[c].precision_interval[1],
    )
    cases = f"such {noun}s" if event in (None, "retention", "survival") else f"{event}s"
    cases = event if event in ("churn", "attrition") else cases
    subject = (
        f"The {event} rate"
        if event
        else f'The share of {noun}s {"with" if " = " in what else "marked"} "{what}"'
    )
    return (
        f'{subject} is {percent(best.precision)} in "{names[check.best]}", {best.lift:.1f} times the overall '
        f"{percent(check.base_rate)}. That segment holds {percent(best.recall)} of all {cases}. "
        f'In "{names[least]}" the rate is {percent(check.clusters[least].precision)}.'
    )


def _rivalry(own: Score, rule: ColumnRule) -> str | None:
    """How the rule does beside flagging segments, unless it does worse."""
    if rule.score.f1 < own.f1 - _SAME_F1:
        return None
    return "better" if rule.score.f1 > own.f1 + _SAME_F1 else "as well"


def flagging(own: Score, rule: ColumnRule | None) -> str:
    text = (
        f"Flagging {count(int(own.flagged), 'row')} finds {percent(own.recall)} "
        f"of the positives, at {percent(own.precision)} precision"
    )
    if rule is None or not (rivalry := _rivalry(own, rule)):
        return f"{text}: a better F1 than any rule on a single column."
    return f'{text}; the simple rule "{rule.text}" does {rivalry} by F1.'
