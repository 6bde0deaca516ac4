"""Cancel holds, however its request and the work interleave."""

from threading import Event

import pytest

from dashboard import tabs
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


@pytest.fixture
def waiting(demo, slow_view):
    """A tab on the slow view, and its use of Cancel."""
    demo.address = f"/a/{demo.key}/k"
    assert demo.post(turn=1, anew=True)["pending"]
    return demo, {"key": {"do": "wiring.cancel"}, "analysis": demo.key}


def last_tree(tab, answer, turn):
    while answer["pending"]:
        answer = tab.post(turn=turn, pending=True)
    return str(answer["tree"])


def test_a_request_that_the_tab_gave_up_neither_takes_the_last_part_nor_draws_again(
    waiting, slow_view, monkeypatch
):
    (tab, cancel), (release, starts), answers = waiting, slow_view, []

    def overtaken(jobs):
        monkeypatch.setattr(tabs, "_wait_for_one", wait)
        answers.append(tab.post(turn=3, pending=True, uses=[cancel]))
        release.set()
        assert all(job.done.wait(60) for job in jobs)

    wait = tabs._wait_for_one
    monkeypatch.setattr(tabs, "_wait_for_one", overtaken)
    tab.post(turn=2, pending=True)
    assert "Cancelled." in last_tree(tab, answers[0], 4)
    assert tab.post(turn=2, pending=True) == {}
    assert len(starts) == 1


def test_cancel_holds_when_its_request_draws_the_page_again(waiting, slow_view):
    tab, cancel = waiting
    answer = tab.post(turn=2, pending=True, anew=True, uses=[cancel])
    slow_view[0].set()
    assert "Cancelled." in last_tree(tab, answer, 3)


def test_a_part_that_starts_after_cancel_stops_too(demo):
    backend, release, inner = Backend(demo.workspace), Event(), []
    page = Page(backend, demo.key)
    outer = page.later(lambda: release.wait(60) and inner.append(page.later(progress.checkpoint)))
    backend.jobs.cancel(demo.key)
    release.set()
    assert outer.job.done.wait(60) and inner[0].job.done.wait(60)
    assert "Cancelled." in str(inner[0].job.result)
