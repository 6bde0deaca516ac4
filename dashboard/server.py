"""The plain HTTP side: pages, uploads and downloads."""

import re
from importlib.resources import files
from typing import Any

from flask import Flask, Response, abort, redirect, request, send_file, send_from_directory
from pydantic import ValidationError
from werkzeug.exceptions import RequestEntityTooLarge

from dashboard.backend import Backend
from dashboard.tabs import TabRequest, Tabs
from dashboard.workspace import Decisions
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


def add_routes(server: Flask, backend: Backend) -> None:
    workspace, tabs = backend.workspace, Tabs(backend)
    server.config["MAX_CONTENT_LENGTH"] = MAX_BYTES

    def name() -> str:
        return re.split(r"[/\\]", request.args.get("name", ""))[-1][:200] or "upload"

    @server.before_request
    def home() -> Any:
        if request.path != "/":
            return None
        key = backend.latest()
        backend.warm_up(key)
        return redirect(f"{request.script_root}/a/{key}/segments")

    @server.post("/page")
    def page() -> Response:
        try:
            question = TabRequest.model_validate_json(request.stream.read(_SETTINGS_BYTES))
        except ValidationError:
            abort(400)
        return Response(tabs.answer(question), mimetype="application/json")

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
                f"{name()} is not a table; open a CSV, workbook, Parquet or SPSS file, and apply a saved "
                "model or recipe to it under Data, Settings."
            )
        return {"address": f"/a/{workspace.create(request.stream, name())}/data"}

    def attach(key: str, view: str, *, is_earlier: bool) -> dict[str, str]:
        """Two views share the second file, so one can replace what the other shows."""
        before = workspace.get(key).decisions
        workspace.attach(key, request.stream, name(), is_earlier=is_earlier)
        answer = {"address": f"/a/{key}/{view}"}
        if before.new_file not in (None, workspace.get(key).new_file):
            answer["done"] = (
                f"{name()} replaces {before.new_name} under Score and Movement; Undo brings that back."
            )
        return answer

    @server.post("/upload/<key>/new-rows")
    def upload_new_rows(key: str) -> dict[str, str]:
        if not name().lower().endswith(".json"):
            return attach(key, "export/score", is_earlier=False)
        model = Model.from_json(request.stream.read(_SETTINGS_BYTES), name=name())
        fit = workspace.import_model(key, model)
        workspace.edit(key, f"scoring with {name()}", lambda decisions: decisions.but(scored_with=fit))
        return {"address": f"/a/{key}/export/score"}

    @server.post("/upload/<key>/earlier-rows")
    def upload_earlier_rows(key: str) -> dict[str, str]:
        return attach(key, "segments/movement", is_earlier=True)

    @server.post("/upload/<key>/settings")
    def upload_settings(key: str) -> dict[str, str]:
        text, saved = request.stream.read(_SETTINGS_BYTES), workspace.get(key)
        model = Model.from_json(text, name=name()) if b'"segmentation-model"' in text else None
        recipe = model.recipe if model else Recipe.from_json(text, name=name())
        if model:
            columns = backend.dataset(saved.file, saved.name, saved.recipe.read).columns
            recipe = recipe.for_new_table(columns).but(read=saved.recipe.read)
        # A recipe that names columns this table lacks is refused before it replaces anything.
        table = backend.dataset(saved.file, saved.name, recipe.read)
        absent = sorted(set(recipe.features or ()) - {*table.columns, *recipe.derive})
        if absent and not recipe.transactions:
            raise SegmentationError(
                f"{name()} needs the column {phrases.quoted(absent)}, which {saved.name} lacks; apply it to "
                f"the table that it was made for."
            )
        # Otherwise CURRENT_DATE, and with it the fit, would change overnight.
        recipe = recipe.but(today=backend.analysis(saved, recipe).recipe.today)
        fit = workspace.import_model(key, model) if model else ""

        def apply(decisions: Decisions) -> Decisions:
            decisions = decisions.but(chosen=recipe, earlier_labels={}, label_scores={})
            if model and (plain := workspace.find_fit(key, recipe, model.fitted_k)):
                # The model's merges and splits take the place of any made here.
                decisions = decisions.but(edited={p: f for p, f in decisions.edited.items() if p != plain.id})
            return (
                decisions.with_words_of(fit, model).but(k=model.fitted_k, compared_with=fit)
                if model
                else decisions
            )

        workspace.edit(key, f"applying {name()}", apply)
        applied = f"settings, k = {model.fitted_k} and names" if model else "settings"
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
