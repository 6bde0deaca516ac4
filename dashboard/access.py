"""Who may connect: the access token, the guard on every request, and letting the user's browser in."""

import hashlib
import hmac
import html
import os
import re
import secrets
import tempfile
import webbrowser
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Timer
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from flask import Flask, Response, redirect, request

from segmentation.core.documents import atomically, writing
from segmentation.core.notices import SegmentationError

LOOPBACK = ("localhost", "127.0.0.1", "[::1]")
_YEAR = 365 * 86_400
_BROWSER_START_SECONDS = 120


class PublicAddress(NamedTuple):
    """Where browsers reach the dashboard through a proxy. `path` is empty, or like "/segments"."""

    origin: str
    path: str

    @classmethod
    def parse(cls, url: str) -> "PublicAddress":
        found = re.fullmatch(
            r"(?ai)(https?://(?:[\w.-]+|\[[\da-f:]+\])(?::\d+)?)((?:/[\w~-][\w.~-]*)*)/?", url
        )
        if not found:
            raise SegmentationError(
                f'"{url}" is not an address to serve under; write it like https://example.com/segments/.'
            )
        # Browsers leave out the usual port.
        return cls(re.sub(r"^(https:.*):443$|^(http:.*):80$", r"\1\2", found[1].lower()), found[2])

    @property
    def host(self) -> str:
        return re.sub(r":\d+$", "", urlsplit(self.origin).netloc)


def stored_token(workspace: Path) -> str:
    """The workspace's own token. It outlasts a restart, so that links and cookies do."""
    path = workspace / "dashboard.token"
    with writing(path):
        if path.exists():
            token = path.read_text(encoding="ascii", errors="replace").strip()
            if not re.fullmatch(r"[\w-]{32}", token):
                raise SegmentationError(f"{path} holds no access token; move it away, and a new one is made.")
            # A copy of the folder can lose the mode, and then others may have read the token.
            if os.name == "nt" or not path.stat().st_mode & 0o077:
                return token
            path.unlink()
        token = secrets.token_urlsafe(24)
        with atomically(path) as scratch:
            scratch.touch(mode=0o600)
            scratch.write_text(token, encoding="ascii")
    return token


@contextmanager
def opened_in_browser(link: str) -> Iterator[None]:
    """Open a link by way of a private file, because other accounts can read a browser's command line."""
    # Ubuntu's browsers are snaps, which can read neither /tmp nor hidden folders.
    folder = Path.home() if Path("/snap/bin").is_dir() and os.access(Path.home(), os.W_OK) else None
    with writing(folder or Path(tempfile.gettempdir())):
        descriptor, name = tempfile.mkstemp(".html", "segmentation-", folder)
        with os.fdopen(descriptor, "w", encoding="utf-8") as file:
            file.write(
                '<!DOCTYPE html><meta charset="utf-8"><title>Segmentation</title>'
                f'<meta http-equiv="refresh" content="0;url={html.escape(link)}">'
                f'<a href="{html.escape(link)}">Open the dashboard</a>'
            )

    def remove() -> None:
        with suppress(OSError):
            Path(name).unlink()

    timer = Timer(_BROWSER_START_SECONDS, remove)
    timer.daemon = True
    timer.start()
    try:
        webbrowser.open(Path(name).as_uri())
        yield
    finally:
        timer.cancel()
        remove()


def guard(
    server: Flask,
    *,
    token: str,
    hosts: Collection[str] | None,
    public: PublicAddress | None,
    script_hashes: Sequence[str],
) -> None:
    """Answer only to those who hold the token and, unless `hosts` is None, only under those names."""
    policy = (
        f"default-src 'self'; script-src 'self' {' '.join(script_hashes)}; style-src 'self' 'unsafe-inline'; "
        "img-src 'self' data: blob:; font-src 'self' data:; object-src 'none'; base-uri 'self'; "
        "form-action 'self'; frame-ancestors 'none'"
    )
    pass_value = hashlib.sha256(token.encode()).hexdigest()
    reach: dict[str, Any] = {"path": f"{public.path}/", "secure": "https:" in public.origin} if public else {}

    def admit() -> Any:
        origin = request.headers.get("Origin")
        # Flask's TRUSTED_HOSTS cannot match an IPv6 address.
        name = re.sub(r":\d+$", "", request.host)
        if hosts is not None and name.lower() not in (*hosts, public and public.host):
            return "Only this machine's own names are answered.", 400
        if origin not in (None, public and public.origin) and urlsplit(origin).netloc != request.host:
            return "Requests from other sites are refused.", 403
        # A browser shares cookies between a host's ports, so each port needs a name of its own.
        cookie = "segmentation" + request.host.removeprefix(name).replace(":", "-")
        has_cookie = _same(request.cookies.get(cookie), pass_value)
        if _same(request.args.get("token"), token) and (request.method == "GET" or not has_cookie):
            # The token moves to a cookie, and so leaves the address bar.
            response = redirect(f"{request.script_root}/" + request.path.lstrip("/\\"))
            response.set_cookie(cookie, pass_value, max_age=_YEAR, httponly=True, samesite="Lax", **reach)
            return response
        if not has_cookie:
            return "Open the link with the access token that the dashboard printed when it started.", 401
        return None

    server.before_request_funcs.setdefault(None, []).insert(0, admit)

    @server.after_request
    def harden(response: Response) -> Response:
        response.headers["Content-Security-Policy"] = policy
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers["X-Frame-Options"] = "DENY"
        response.headers["Referrer-Policy"] = "same-origin"
        response.headers["Cross-Origin-Resource-Policy"] = "same-origin"
        return response


def _same(given: str | None, secret: str) -> bool:
    return hmac.compare_digest((given or "").encode(), secret.encode())
