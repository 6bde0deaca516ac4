"""The access token, in a real browser."""

import re
import subprocess
import sys
from types import SimpleNamespace
from urllib.parse import urlsplit

import numpy as np
import pandas as pd

from dashboard import access


def test_the_printed_link_is_the_only_way_into_an_open_host(new_user, tmp_path):
    sizes = [90, 60, 30]
    centres = np.repeat([[100, 100], [200, 300], [300, 100]], sizes, axis=0)
    table = pd.DataFrame(np.random.default_rng(0).normal(centres, 5).round(2), columns=["spend", "visits"])
    table.to_csv(tmp_path / "table.csv", index=False)
    options = ["--host", "0.0.0.0", "--port", "0", "--no-browser", "--workspace", tmp_path / "workspace"]
    with subprocess.Popen(
        [sys.executable, "-m", "dashboard", tmp_path / "table.csv", *options],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    ) as process:
        try:
            link = urlsplit(re.search(r"http://\S+", process.stdout.readline())[0])
            assert re.fullmatch(r"token=[\w-]{32}", link.query)
            server = SimpleNamespace(url=f"http://127.0.0.1:{link.port}")
            user, stranger = new_user(server, has_token=False), new_user(server, has_token=False).page.request
            assert user.open(f"{link.path}?{link.query}").page.url == server.url + link.path

            with user.upload(tmp_path / "table.csv").visit("export").page.expect_download() as download:
                user.page.get_by_role("button", name="Download rows.csv").click()
            assert pd.read_csv(download.value.path())["segment"].value_counts().tolist() == sizes

            for url in {download.value.url, *(url.split("?")[0] for url in user.settle().requests)}:
                if url.startswith(server.url):
                    assert (stranger.get(url).status, stranger.post(url).status) == (401, 401), url
        finally:
            process.kill()
        assert process.stdout.read() == ""


def test_the_browser_is_let_in_without_the_token_on_its_command_line(new_user, server, monkeypatch):
    user, given = new_user(has_token=False), []
    assert user.page.request.get(server.url).status == 401
    monkeypatch.setattr("webbrowser.open", given.append)
    with access.opened_in_browser(server.link):
        assert given[0].startswith("file:")
        assert server.link.split("=")[1] not in given[0]
        user.page.goto(given[0], wait_until="commit")
        user.page.wait_for_url(f"{server.url}/a/*/segments")
    assert user.settle().text("header")


def test_two_dashboards_share_a_browser_and_a_bookmark_outlasts_a_restart(browser, server, own_server):
    with browser.new_context() as context:
        for running in (server, own_server):
            context.request.get(running.link, max_redirects=0)
        # What a browser still has after it was closed.
        kept = [cookie for cookie in context.cookies() if cookie["expires"] > 0]
    link = own_server.link
    own_server.kill()
    own_server.start()
    assert own_server.link == link != server.link
    with browser.new_context(storage_state={"cookies": kept}) as context:
        assert [context.request.get(f"{each.url}/open").status for each in (server, own_server)] == [200, 200]
