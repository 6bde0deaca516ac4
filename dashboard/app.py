"""Put the app together."""

import mimetypes
from collections.abc import Collection
from importlib.metadata import version
from importlib.resources import files

import dash_bootstrap_components as dbc
from dash import MATCH, ClientsideFunction, Dash, Input, Output, State, dcc, html

from dashboard import access, grid, server
from dashboard.backend import Backend
from dashboard.views import map as map_view
from dashboard.workspace import Workspace
from segmentation.tables import MAX_BYTES

_INDEX = f"""<!DOCTYPE html>
<html lang="en">
<head><base href="BASE/">{{%metas%}}<title>{{%title%}}</title>
<link rel="icon" href="assets/logo.svg">{{%css%}}</head>
<body>
{{%app_entry%}}
<input type="file" id="file" hidden data-limit="{MAX_BYTES}" data-too-large="{server.TOO_LARGE}">
<div id="uploading" role="status" hidden></div>
<footer>{{%config%}}{{%scripts%}}{{%renderer%}}</footer>
</body>
</html>"""


def create_app(
    workspace: Workspace,
    *,
    token: str | None = None,
    hosts: Collection[str] | None = access.LOOPBACK,
    public: access.PublicAddress | None = None,
) -> Dash:
    """The dashboard on a workspace. Every request must carry `token`, by default the workspace's own."""
    token = token or access.stored_token(workspace.folder)
    backend, prefix = Backend(workspace), public.path if public else ""
    # Windows may have these registered as plain text, which the browser is told not to second-guess.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("text/css", ".css")
    app = Dash(
        __name__,
        title="Segmentation",
        update_title="",
        index_string=_INDEX.replace("BASE", prefix, 1),
        requests_pathname_prefix=f"{prefix}/",
        routes_pathname_prefix="/",
        assets_folder=str(files("dashboard.assets")),
        external_stylesheets=[
            "bootstrap/css/bootstrap.min.css",
            "bootstrap/css/font/bootstrap-icons.min.css",
        ],
        # Loaded with the page, while the server is fitting, instead of after it.
        external_scripts=[f"plotly.min.js?v={version('plotly')}"],
        suppress_callback_exceptions=True,
        add_log_handler=False,
    )
    app.layout = lambda: _layout(workspace.problems())
    app.clientside_callback(ClientsideFunction("page", "visit"), Input("url", "pathname"))
    chart = {"do": MATCH, "chart": MATCH}
    app.clientside_callback(
        ClientsideFunction("page", "point"),
        Output(chart, "clickData"),
        Input(chart, "clickData"),
        State(chart, "id"),
        prevent_initial_call=True,
    )
    grid.register(app, backend)
    map_view.register(app)
    server.add_routes(app.server, backend)
    access.guard(app.server, token=token, hosts=hosts, public=public, script_hashes=app.csp_hashes())
    return app


def _layout(problems: list[str]) -> html.Div:
    said = [html.Div(problem) for problem in problems[:5]]
    return html.Div(
        [
            dcc.Location("url", refresh="callback-nav"),
            html.Div(id="root"),
            html.Div(id="tray"),
            dbc.Alert(said, id="message", is_open=bool(said), dismissable=True, color="danger", fade=False),
            dbc.Alert(id="done", is_open=False, duration=6000, color="success", fade=False),
        ]
    )
