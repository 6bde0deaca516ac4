"""The `segmentation-dashboard` command."""

import ctypes
import hashlib
import ipaddress
import logging
import os
import platform
import socket
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from urllib.parse import quote

import typer
from platformdirs import user_data_path

from segmentation.cli.console import run, say
from segmentation.core.notices import SegmentationError

if TYPE_CHECKING:
    from dashboard.workspace import Workspace
    from segmentation.model import Model

_M_ARENA_MAX = -8

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.command()
def dashboard(
    file: Annotated[
        Path | None, typer.Argument(help="A table to open. Default: the last analysis, or the demo.")
    ] = None,
    model: Annotated[Path | None, typer.Option(help="A model to show FILE with, as it is.")] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8050,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    token: Annotated[
        str | None,
        typer.Option(envvar="SEGMENTATION_TOKEN", help="The access token. Default: the workspace's own."),
    ] = None,
    public_url: Annotated[
        str | None, typer.Option(help="Behind a proxy: the address that people open, with any path.")
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the dashboard in the browser.")] = True,
    workspace: Annotated[Path | None, typer.Option(help="The folder of saved analyses.")] = None,
) -> None:
    """Serve the segmentation dashboard on this machine."""
    if model and not file:
        raise SegmentationError("--model needs a table to show the model on; name a FILE too.")
    listener = _listen(host, port)
    _share_memory_between_threads()
    import waitress

    from dashboard import access
    from dashboard.app import create_app
    from dashboard.workspace import Workspace
    from segmentation.tables import MAX_BYTES

    public = access.PublicAddress.parse(public_url) if public_url else None
    saved = Workspace(workspace or user_data_path("segmentation", appauthor=False))
    problems = saved.problems()
    path = f"/a/{_open(saved, file, model)}/segments" if file else "/"
    bound, port = listener.getsockname()[:2]
    name = "localhost" if ipaddress.ip_address(bound).is_unspecified else f"[{host}]" if ":" in host else host
    # A token that the user chose may be for a proxy in front, which passes on a host name of its own.
    hosts = (
        [*access.LOOPBACK, name.lower()] if ipaddress.ip_address(bound).is_loopback and not token else None
    )
    token = token or access.stored_token(saved.folder)
    home = "".join(public) if public else f"http://{name}:{port}"
    address = f"{home}{path}?token={quote(token)}"
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    site = create_app(saved, token=token, hosts=hosts, public=public).server
    server = waitress.create_server(
        site,
        sockets=[listener],
        threads=32,
        max_request_body_size=MAX_BYTES + 1,
        ident=None,
        url_prefix=public.path if public else "",
    )
    say(f"The dashboard is at {address} (Ctrl+C stops it; your work is saved as you go).")
    for problem in problems:
        say(problem, aside=True)
    with access.opened_in_browser(address) if browser else nullcontext():
        server.run()
    # Every edit is already stored, and Python's own exit would take the threads from under running jobs.
    os._exit(0)


def _share_memory_between_threads() -> None:
    """glibc gives each thread a heap of its own, which doubles what a server of many threads holds on to."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, os.cpu_count() or 2)


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = (error.strerror or str(error)).split(" (")[0].lower()
        raise SegmentationError(
            f"Could not listen on {host}, port {port} ({cause}); "
            "stop the program that uses it, or choose another with --port or --host."
        ) from error


def _open(workspace: "Workspace", file: Path, model_file: Path | None) -> str:
    """The saved analysis of this very file (and model), or a new one."""
    from segmentation.tables.reader import name_of

    name = name_of(file)
    model = _model_for(file, model_file) if model_file else None

    def has_model(key: str) -> bool:
        fit = workspace.find_fit(key, model.recipe, model.fitted_k) if model else None
        return model is None or (fit is not None and fit.model.partition == model.partition)

    try:
        with file.open("rb") as stream:
            identity = hashlib.file_digest(stream, "sha256").hexdigest(), name
            stream.seek(0)
            known = (saved.id for saved in workspace.all() if (saved.file, saved.name) == identity)
            key = next(filter(has_model, known), None) or (
                workspace.create_fitted(stream, name, model) if model else workspace.create(stream, name)
            )
            if not workspace.path(identity[0]).exists():
                workspace.restore_upload(stream, name)
    except OSError as error:
        raise SegmentationError(f"Could not read {file} ({error.strerror}); check the path.") from error
    workspace.touch(key)
    return key


def _model_for(file: Path, model_file: Path) -> "Model":
    """The model, with a recipe that suits this file."""
    import segmentation as sg

    model = sg.Model.load(model_file)
    rows = model.rows_of(file)
    model.preparation.require(rows.columns, rows.name)
    return model.but(recipe=model.recipe.within(rows.columns))


def main() -> None:
    run(app)
