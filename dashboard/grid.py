"""The grid of rows. The browser holds one page; the server sorts, filters and searches."""

import json
import zlib
from collections.abc import Callable
from typing import Any, ClassVar

import dash_ag_grid as dag
from dash import MATCH, ClientsideFunction, Dash, Input, Output, State, dcc, html, no_update, set_props

from dashboard import components as ui
from dashboard.backend import Backend
from dashboard.components import Node
from dashboard.jobs import explain
from dashboard.rows import NUMBER_FILTERS, TEXT_FILTERS, GridRows
from dashboard.wiring import Page, qualified_name
from segmentation.core import phrases
from segmentation.figures.row_lists import RowList

ROW_HEIGHT = 30


class Grid:
    """Decorates ``find(page, **options) -> RowList``, and draws those rows; `search` narrows them."""

    known: ClassVar[dict[str, "Grid"]] = {}

    def __init__(self, find: Callable[..., RowList]) -> None:
        self.find, self.name = find, qualified_name(find)
        self.known[self.name] = self

    def rows(self, page: Page, options: dict[str, Any]) -> tuple[str, GridRows]:
        """The rows, with a text that changes when they may have."""
        saved = page.saved
        names = [(each.name, each.written_on) for each in saved.decisions.identities if each.name]
        decided = saved.decisions.without("identities", "flags", "set_aside").to_json()
        version = json.dumps([self.name, saved.id, saved.new_file, decided, names, options], sort_keys=True)
        wanted = {name: value for name, value in options.items() if name != "search"}
        return version, page.backend.grids.get(
            version, lambda: GridRows(self.find(page, **wanted), search=options.get("search", ""))
        )

    def __call__(
        self,
        page: Page,
        *,
        empty: str | None = "No rows.",
        most: int = 12,
        around: Callable[[Node], Node] = lambda node: node,
        **options: Any,
    ) -> Node:
        """Without a text for being `empty`, an empty list is left out, with what is `around` it."""

        def draw() -> Node:
            grid = self._draw(page, empty, most, options)
            return None if grid is None else around(grid)

        return page.later(draw, around=around)

    def _draw(self, page: Page, empty: str | None, most: int, options: dict[str, Any]) -> Node:
        version, rows = self.rows(page, options)
        if not rows.rows.size:
            return ui.aside(empty) if empty else None
        # With other columns it is another grid, to which the old sorting and filters do not apply.
        key = _digest(json.dumps([self.name, rows.table.column_names]))
        grid = dag.AgGrid(
            id={"grid": key},
            rowModelType="infinite",
            columnDefs=[_column(rows, i) for i in range(rows.table.num_columns)],
            dashGridOptions={
                "rowHeight": ROW_HEIGHT,
                "headerHeight": 34,
                "maxBlocksInCache": 10,
                "maxConcurrentDatasourceRequests": 1,
                "cacheBlockSize": 60,
                "rowBuffer": 2,
                "animateRows": False,
                "enableCellTextSelection": True,
            },
            style={"height": 38 + ROW_HEIGHT * min(most, max(3, rows.rows.size))},
        )
        where = page.analysis, page.saved.revision.id
        source = dcc.Store({"grid": key, "part": "source"}, data=[self.name, *where, options])
        caption = html.P(
            phrases.count(rows.rows.size, "row"), {"grid": key, "part": "count"}, className="aside"
        )
        clear = ui.button("Clear filters", {"grid": key, "part": "clear"})
        filters = html.Div([html.Span(id={"grid": key, "part": "filters"}), clear], className="narrowed")
        marks = ui.attributes(data_grid=key, data_rows=_digest(version))
        return html.Div(
            [grid, source, html.Div([caption, filters], className="tools")], className="grid", **marks
        )


def _digest(text: str) -> str:
    return f"{zlib.crc32(text.encode()):08x}"


def _column(rows: GridRows, i: int) -> dict[str, Any]:
    name, is_number = rows.table.column_names[i], rows.is_number(i)
    # Taking rows from a column in many chunks would join them first.
    first = rows.table[i].take(rows.rows[:200]) if rows.table[i].num_chunks == 1 else rows.table[i][:200]
    longest = max((len(str(cell or "")) for cell in first.to_pylist()), default=0)
    width = min(340, max(55 + 7.2 * len(name), 26 + 7.5 * longest))
    return {
        "field": f"c{i}",
        "headerName": name,
        "tooltipField": None if is_number else f"c{i}",
        "minWidth": width,
        "width": width,
        "flex": width if i else None,
        "cellClass": "text-end" if is_number else None,
        "headerClass": "figure-header" if is_number else None,
        "filter": "agNumberColumnFilter" if is_number else "agTextColumnFilter",
        "filterParams": {
            "filterOptions": NUMBER_FILTERS if is_number else TEXT_FILTERS,
            "maxNumConditions": 1,
        },
    }


def register(app: Dash, backend: Backend) -> None:
    app.clientside_callback(
        ClientsideFunction("grid", "clear"),
        Input({"grid": MATCH, "part": "clear"}, "n_clicks"),
        State({"grid": MATCH}, "id"),
        prevent_initial_call=True,
    )

    @app.callback(
        Output({"grid": MATCH}, "getRowsResponse"),
        Output({"grid": MATCH, "part": "count"}, "children"),
        Output({"grid": MATCH, "part": "filters"}, "children"),
        Input({"grid": MATCH}, "getRowsRequest"),
        State({"grid": MATCH, "part": "source"}, "data"),
        prevent_initial_call=True,
    )
    def serve(request: dict[str, Any] | None, source: list[Any]) -> Any:
        if request is None:
            return no_update
        name, analysis, revision, options = source
        try:
            _, rows = Grid.known[name].rows(Page(backend, analysis, revision=revision), options)
            found = rows.page(request)
        except Exception as error:
            set_props("message", {"children": explain(error), "is_open": True})
            return {"rowData": [], "rowCount": 0}, "", None
        count = phrases.count(rows.rows.size, "row")
        if filters := request.get("filterModel"):
            return found, f"{found['rowCount']:,} of {count} pass the column filters", rows.in_words(filters)
        return found, count, None
