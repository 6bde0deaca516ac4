"""The analyst's work on other fits that the present one does not show: names, merges and splits."""

from typing import NamedTuple

from dashboard.backend import Backend, Shown
from dashboard.workspace import Saved
from segmentation.core.notices import Notice
from segmentation.description.succession import names_left_behind
from segmentation.model import Model


class Offer(NamedTuple):
    """The name of an identity, at `position`, that a segment nearly matches."""

    position: int
    name: str
    reason: str


def offers(backend: Backend, saved: Saved, shown: Shown) -> dict[int, Offer]:
    """For unnamed clusters, the names that this fit does not show and that nearly match them."""
    made: dict[int, Offer] = {}
    for position, identity in enumerate(saved.decisions.identities):
        if not identity.name or identity.name in shown.result.names or position in shown.identities.values():
            continue
        for on in identity.written_on:
            if (found := backend.succession(shown.result, shown.fit, on.fit)) is None:
                continue
            for new, old in found.near_matches.items():
                is_free = position not in (offer.position for offer in made.values())
                if old == on.cluster and is_free and not shown.result.named[new].own_name:
                    made[new] = Offer(position, identity.name, found.likeness(new, identity.name))
    return made


def unrepeated(backend: Backend, saved: Saved, shown: Shown) -> list[Notice]:
    """On the earlier model's merges and splits, if this refit could not make them all."""
    notice = backend.replay(saved, backend.workspace.fit(shown.plain))
    return [notice] if notice else []


def edited_before(backend: Backend, saved: Saved, shown: Shown) -> Model | None:
    """The model shown last, if that had merges or splits and this fit has never had any."""
    if not saved.decisions.edited or shown.plain in saved.decisions.edited:
        return None
    before = backend.fit_before(saved, shown.fit)
    return before.model if before and before.model.edits else None


def lost_names(backend: Backend, saved: Saved, shown: Shown) -> list[Notice]:
    """On the last names written that this fit does not show, until something is written on it."""
    identities = saved.decisions.identities
    fits = [on.fit for identity in identities for on in identity.written_on]
    if not fits or shown.fit in fits or (last := backend.stored(fits[-1])) is None:
        return []
    placed = {
        *shown.identities.values(),
        *(offer.position for offer in offers(backend, saved, shown).values()),
    }
    lost = [
        identity.name
        for i, identity in enumerate(identities)
        if identity.name and i not in placed and last.id in dict(identity.written_on)
    ]
    return [names_left_behind(lost, last.model.fitted_k)] if lost else []
