"""Choose k: the evidence side by side, the suggestion, and the verdict on the chosen k."""

from functools import partial

from dashboard import chapters
from dashboard import components as ui
from dashboard.components import Node
from dashboard.wiring import Action, Page
from segmentation.figures import choosing
from segmentation.figures.sections import Chart, Section


@Action
def choose_k(page: Page, *, k: int) -> None:
    k = max(2, k)
    page.edit(f"k = {k}", lambda decisions: decisions.but(k=k))


def draw(page: Page) -> Node:
    result = page.result
    k, fitted = result.suggested_k, result.model.fitted_k
    use = ui.button(f"Use k = {k}", choose_k.key(k=int(k)), kind="primary") if k != fitted else None
    own = {section: _curve(page, section) for section in choosing.CURVES}
    own[choosing.splits] = page.later(lambda: _splits(page), around=partial(chapters.frame, choosing.splits))
    curves, *others = chapters.cards(page, choosing.CHAPTER, own)
    return [
        ui.finding(result.finding("k"), use),
        ui.notices(result.notices("shapes", "k", "indices", "samples")),
        curves,
        ui.aside("Click a point to choose that k."),
        *others,
    ]


def _splits(page: Page) -> Node:
    ks = choosing.flow_ks(page.result) if page.saved.decisions.identities else []
    names = {k: page.backend.names_at(page.saved, k) for k in ks}
    return chapters.frame(choosing.splits, *chapters.body(page, choosing.splits, names=names))


def _curve(page: Page, section: Section) -> Node:
    charts = (block for block in section.blocks(page.result) if isinstance(block, Chart))
    graphs = (ui.graph(chart.figure, key=choose_k.key(chart=chart.key)) for chart in charts)
    return chapters.frame(section, *graphs, kind="clickable")
