"""Guards and routes, through Flask's test client."""

import logging
import os
import socket
import subprocess
import sys
from pathlib import Path
from urllib.request import url2pathname

import pytest

import segmentation as sg
from dashboard import access
from dashboard.app import create_app
from dashboard.jobs import explain
from dashboard.workspace import Workspace
from segmentation.features.recipe import Recipe

CSV = b"a,b\n1,2\n3,5\n9,4\n"


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "workspace")


@pytest.fixture
def client(workspace):
    client = create_app(workspace).server.test_client()
    for base in ("http://localhost", "http://127.0.0.1:8050"):
        client.get(f"{base}/?token={access.stored_token(workspace.folder)}")
    return client


@pytest.mark.parametrize(
    "path", ["/", "/open", "/_dash-layout", "/assets/app.js", "/bootstrap/css/bootstrap.min.css"]
)
def test_a_foreign_host_is_refused(client, path):
    assert client.get(path, headers={"Host": "127.0.0.1:8050"}).status_code in (200, 302)
    assert client.get(path, headers={"Host": "rebound.example:8050"}).status_code == 400


@pytest.mark.parametrize("origin", ["http://other.example", "http://localhost:9999", "null"])
@pytest.mark.parametrize("path", ["/upload", "/page", "/_dash-update-component"])
def test_a_foreign_origin_is_refused(client, workspace, origin, path):
    assert client.post(path, data=CSV, headers={"Origin": origin}).status_code == 403
    assert workspace.all() == []


@pytest.mark.parametrize("token", [None, "", "сезам"])
def test_a_token_guards_every_route(workspace, token):
    server = create_app(workspace, token=token).server
    token = token or access.stored_token(workspace.folder)
    client = server.test_client()
    for rule in server.url_map.iter_rules():
        path = rule.build(dict.fromkeys(rule.arguments, "x"))[1]
        for query in ("", "?token=", "?token=wrong"):
            assert (
                client.open(path + query, method="POST" if "POST" in rule.methods else "GET").status_code
                == 401
            )
    # The second time with the cookie: the token still leaves the address bar.
    for _ in range(2):
        assert client.get("/open", query_string={"token": token}).location == "/open"
    assert client.get("/open").status_code == 200


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such modes")
def test_the_stored_token_lasts_while_it_is_private(tmp_path):
    token, path = access.stored_token(tmp_path), tmp_path / "dashboard.token"
    assert access.stored_token(tmp_path) == token
    path.chmod(0o644)
    assert access.stored_token(tmp_path) != token
    assert path.stat().st_mode & 0o777 == 0o600
    path.write_text("")
    with pytest.raises(sg.SegmentationError, match=r"dashboard\.token holds no access token"):
        access.stored_token(tmp_path)


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such modes")
def test_the_file_that_leads_the_browser_in_is_private_and_goes(monkeypatch):
    given = []
    monkeypatch.setattr("webbrowser.open", given.append)
    with access.opened_in_browser("http://127.0.0.1:8050/?token=sesame"):
        path = Path(url2pathname(given[0].removeprefix("file://")))
        assert path.stat().st_mode & 0o777 == 0o600
    assert not path.exists()


def test_headers(client):
    headers = client.get("/open").headers
    assert "default-src 'self'" in headers["Content-Security-Policy"]
    assert "unsafe-eval" not in headers["Content-Security-Policy"]
    assert headers["X-Content-Type-Options"] == "nosniff"


def test_no_request_names_a_path(client, workspace, tmp_path):
    client.post("/upload?name=../../evil.csv", data=CSV)
    saved = workspace.all()[0]
    assert saved.name == "evil.csv"
    assert list(tmp_path.iterdir()) == [workspace.folder]
    for path in (
        f"/download/{saved.id}/..%2F..%2Fworkspace.sqlite/x",
        "/download/../workspace.sqlite/x",
        "/bootstrap/..%2F..%2F__init__.py",
    ):
        body = client.get(path).data
        assert b"SQLite format" not in body
        assert b"import " not in body


def test_empty_and_oversized_uploads_are_refused(client, workspace):
    assert "is empty" in client.post("/upload?name=a.csv", data=b"").json["error"]
    assert (
        "limit"
        in client.post("/upload", data=CSV, environ_overrides={"CONTENT_LENGTH": str(10**12)}).json["error"]
    )
    assert workspace.all() == []
    assert list((workspace.folder / "uploads").iterdir()) == []


def test_a_recipe_is_applied_only_if_it_fits(client, workspace):
    client.post("/upload?name=a.csv", data=CSV)
    key = workspace.all()[0].id
    client.post(f"/upload/{key}/settings", data=Recipe(features=["a"]).to_json())
    assert (
        'needs the column "z"'
        in client.post(f"/upload/{key}/settings", data=Recipe(features=["z"]).to_json()).json["error"]
    )
    assert workspace.get(key).recipe.features == ("a",)


def test_logs_hold_no_cell_values(caplog):
    with caplog.at_level(logging.ERROR):
        assert "secret" not in explain(ValueError("secret cell"))
    assert "ValueError" in caplog.text
    assert "secret" not in caplog.text


def test_a_port_in_use_is_one_sentence(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        options = ["--port", str(taken.getsockname()[1]), "--workspace", str(tmp_path)]
        done = subprocess.run([sys.executable, "-m", "dashboard", *options], capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "--port" in done.stderr
