"""The plain HTTP side: uploads and downloads."""

import re
from importlib.resources import files
from typing import Any

from flask import Flask, Response, abort, redirect, request, send_file, send_from_directory
from werkzeug.exceptions import RequestEntityTooLarge

from dashboard.desk import Desk
from dashboard.workspace.files import is_download
from segmentation.core import phrases
from segmentation.core.notices import SegmentationError
from segmentation.features.recipe import Recipe
from segmentation.model import Model
from segmentation.tables import MAX_BYTES

TOO_LARGE = (
    f"The file is larger than the limit of {MAX_BYTES / 1e9:.1f} GB; split it, or drop unused columns."
)
_SETTINGS_BYTES = 50_000_000
_YEAR = 365 * 86_400


def add_routes(server: Flask, desk: Desk) -> None:
    workspace = desk.workspace
    server.config["MAX_CONTENT_LENGTH"] = MAX_BYTES

    def name() -> str:
        return re.split(r"[/\\]", request.args.get("name", ""))[-1][:200] or "upload"

    @server.before_request
    def home() -> Any:
        if request.path != "/":
            return None
        key = desk.latest()
        desk.warm_up(key)
        return redirect(f"/a/{key}/segments")

    @server.get("/plotly.min.js")
    def plotly() -> Response:
        return send_file(str(files("plotly") / "package_data/plotly.min.js"), max_age=_YEAR)

    @server.get("/bootstrap/<path:file>")
    def bootstrap(file: str) -> Response:
        return send_from_directory(str(files("flask_bootstrap") / "static/bootstrap5"), file, max_age=86_400)

    @server.post("/upload")
    def upload() -> dict[str, str]:
        if name().lower().endswith(".json"):
            raise SegmentationError(
                f"{name()} is not a table; open a CSV, workbook or Parquet file, and apply a saved model or "
                f"recipe to it under Data, Settings."
            )
        return {"address": f"/a/{workspace.create(request.stream, name())}/data"}

    @server.post("/upload/<key>/new-rows")
    def upload_new_rows(key: str) -> dict[str, str]:
        workspace.attach(key, request.stream, name())
        return {"address": f"/a/{key}/export/score"}

    @server.post("/upload/<key>/settings")
    def upload_settings(key: str) -> dict[str, str]:
        text, saved = request.stream.read(_SETTINGS_BYTES), workspace.get(key)
        model = Model.from_json(text, name=name()) if b'"segmentation-model"' in text else None
        recipe = model.recipe if model else Recipe.from_json(text, name=name())
        if model:
            columns = desk.dataset(saved.file, saved.name, saved.recipe.read).columns
            recipe = recipe.for_new_table(columns).but(read=saved.recipe.read)
        # A recipe that names columns this table lacks is refused before it replaces anything.
        table = desk.dataset(saved.file, saved.name, recipe.read)
        if not recipe.transactions and (absent := sorted(set(recipe.features or ()) - table.columns.keys())):
            raise SegmentationError(
                f"{name()} needs the column {phrases.quoted(absent)}, which {saved.name} lacks; apply it to "
                f"the table that it was made for."
            )
        desk.analysis(saved, recipe)
        workspace.change_recipe(key, lambda _: recipe)
        if model:
            workspace.inherit(key, model)
        applied = f"settings, k = {model.k} and names" if model else "settings"
        return {"address": f"/a/{key}/data", "done": f"Applied the {applied} of {name()}."}

    @server.get("/download/<key>/<token>/<file>")
    def download(key: str, token: str, file: str) -> Response:
        if not is_download(token) or not (path := workspace.export_path(key, token)).is_file():
            abort(404)
        response = send_file(
            path, "application/octet-stream", as_attachment=True, download_name=" ".join(file.split())
        )
        response.cache_control.no_store = True
        return response

    @server.errorhandler(SegmentationError)
    def refuse(error: SegmentationError) -> tuple[dict[str, str], int]:
        return {"error": error.worded(options=False)}, 400

    @server.errorhandler(RequestEntityTooLarge)
    def too_large(error: Exception) -> tuple[dict[str, str], int]:
        return {"error": TOO_LARGE}, 413
