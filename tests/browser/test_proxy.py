"""The manual's nginx set-up, as written."""

import os
import re
import shutil
import socket
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

from segmentation.data import sample_path

MANUAL = (Path(__file__).parents[2] / "docs/sharing.md").read_text("utf-8")
CONFIG = """daemon off; master_process off; pid nginx.pid; events {{}}
http {{
    access_log off; client_body_temp_path body; proxy_temp_path proxy;
    fastcgi_temp_path other; uwsgi_temp_path other; scgi_temp_path other;
    server {{ listen 127.0.0.1:{port} ssl; ssl_certificate cert.pem; ssl_certificate_key key.pem;
{location} }}
}}"""
CERTIFICATE = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=localhost"


@pytest.fixture
def proxied(own_server, tmp_path):
    nginx = shutil.which("nginx", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
    if nginx is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("there is no nginx on PATH")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    location = re.search(r"```nginx\n(.*?)```", MANUAL, re.DOTALL)[1].replace("8050", own_server.port)
    (tmp_path / "nginx.conf").write_text(CONFIG.format(port=port, location=location))
    subprocess.run(CERTIFICATE.split(), cwd=tmp_path, check=True, capture_output=True)
    with subprocess.Popen([nginx, "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]) as proxy:
        url = f"https://127.0.0.1:{port}/segments"
        own_server.kill()
        own_server.start("--public-url", url)
        yield SimpleNamespace(url=url, link=own_server.link)
        proxy.terminate()


def test_the_main_job_under_a_path(new_user, proxied):
    user = new_user(proxied, ignore_https_errors=True)
    [cookie] = user.page.context.cookies()
    assert (cookie["secure"], cookie["httpOnly"], cookie["path"]) == (True, True, "/segments/")
    user.open().upload(sample_path("phones")).visit("segments").type("Name of segment 1", "Mine")
    user.page.reload()
    assert user.settle().names()[0] == "Mine"
    assert "Mine" in set(pd.read_csv(user.visit("export").download("Download rows.csv"))["segment_name"])
    assert all(url.startswith(f"{proxied.url}/") for url in user.requests if url.startswith("http"))
    assert (
        user.page.request.post(f"{proxied.url}/upload", headers={"Origin": "https://other.example"}).status
        == 403
    )
