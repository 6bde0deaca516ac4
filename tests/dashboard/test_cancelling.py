"""Cancel holds, however its request and the work interleave."""

from threading import Event

import pytest

from dashboard.backend import Backend
from dashboard.views import VIEWS, Tab
from dashboard.wiring import Page
from segmentation.core import progress


@pytest.fixture
def slow_view(monkeypatch):
    """Choose k, drawn only once `release` is set. `starts` counts the drawings."""
    release, starts = Event(), []

    def draw(page):
        starts.append(page)
        assert release.wait(60)
        progress.checkpoint()
        return "Finished"

    monkeypatch.setitem(VIEWS["k"].parts, "", Tab("Choose k", draw))
    return release, starts


def test_a_request_that_the_tab_gave_up_does_not_start_the_work_again(demo, slow_view):
    release, starts = slow_view
    demo.address = f"/a/{demo.key}/k"
    assert demo.post(turn=1, anew=True)["pending"]
    cancel = {"key": {"do": "wiring.cancel"}, "analysis": demo.key}
    assert demo.post(turn=3, pending=True, uses=[cancel])["pending"]
    release.set()
    while demo.post(turn=2, pending=True)["pending"]:
        pass
    assert "Cancelled." in str(demo.post(turn=4, pending=True)["tree"])
    assert len(starts) == 1


def test_a_part_that_starts_after_cancel_stops_too(demo):
    backend, release, inner = Backend(demo.workspace), Event(), []
    page = Page(backend, demo.key)
    outer = page.later(lambda: release.wait(60) and inner.append(page.later(progress.checkpoint)))
    backend.jobs.cancel(demo.key)
    release.set()
    assert outer.job.done.wait(60) and inner[0].job.done.wait(60)
    assert "Cancelled." in str(inner[0].job.result)
