"""The real commands under kills, Ctrl+C, crowds, full disks and oversized input."""

import io
import json
import os
import re
import signal
import socket
import subprocess
import sys
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import pytest

from dashboard.workspace import Workspace
from dashboard.workspace.files import STALE_SECONDS
from segmentation.data import sample_path
from segmentation.tables import MAX_BYTES

PHONES = sample_path("phones").read_bytes()

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
linux = pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit, to limit a running process")

# Holds each export once it is written and before it takes its name, so that a kill lands there.
HELD_EXPORTS = """
import threading
from segmentation.export.files import FILES
write = FILES["rows.csv"]
FILES["rows.csv"] = lambda *given: (write(*given), threading.Event().wait())
"""
# Holds a rename once its row is written to the database's file, and before it is committed.
HELD_RENAMES = """
import contextlib, threading
from dashboard.workspace import Workspace
transaction = Workspace._transaction
@contextlib.contextmanager
def held(self, **settings):
    with transaction(self, **settings) as db:
        yield db
        if db.execute("SELECT 1 FROM revisions WHERE decisions LIKE '%Unfinished%'").fetchone():
            db.execute("PRAGMA cache_size = 1")
            db.execute("CREATE TABLE spill AS SELECT zeroblob(1000000)")
            print(flush=True)
            threading.Event().wait()
Workspace._transaction = held
"""
# A test runner in the background passes on an ignored Ctrl+C.
HEARS_CTRL_C = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"


def eventually(find):
    deadline = time.monotonic() + 120
    while not (found := find()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def compact(value):
    return json.dumps(value, separators=(",", ":"), sort_keys=True, ensure_ascii=False)


class Dashboard:
    """A server process, and the requests that a page sends to it."""

    def __init__(self, folder, *options, prelude=""):
        code = f"{HEARS_CTRL_C}\n{prelude}\nfrom dashboard.cli import main; main()"
        self.process = subprocess.Popen(
            [sys.executable, "-c", code, "--no-browser", "--port", "0", "--workspace", folder, *options],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        )
        self.link = urlsplit(re.search(r"http://\S+", self.process.stdout.readline())[0])
        with closing(self.connect()) as connection:
            connection.request("GET", f"/?{self.link.query}")
            self.cookie = {"Cookie": connection.getresponse().headers["Set-Cookie"].split(";")[0]}

    def connect(self):
        return HTTPConnection(self.link.hostname, self.link.port, timeout=120)

    def request(self, path, body=None, headers=None):
        connection = self.connect()
        try:
            connection.request("GET" if body is None else "POST", path, body, self.cookie | (headers or {}))
            response = connection.getresponse()
            return response.status, response.read()
        finally:
            connection.close()

    def upload(self, content, name="table.csv"):
        return json.loads(self.request(f"/upload?name={name}", content)[1])["address"].split("/")[2]

    def ask(self, tab, **question):
        """Gives the answer as text. `tab` is what a browser tab remembers from one to the next."""
        status, answer = self.request("/page", json.dumps(tab | question))
        assert status == 200
        found = json.loads(answer)
        tab |= {name: found[name] for name in ("revision", "downloads") if name in found}
        return compact(found)

    def begin(self, key, view="segments"):
        tab = {"tab": os.urandom(4).hex(), "address": f"/a/{key}/{view}"}
        return tab, self.ask(tab, anew=True)

    def finish(self, tab, answer):
        while '"pending":true' in answer or tab["downloads"]:
            answer = self.ask(tab)
        return answer

    def show(self, key, view="segments"):
        return self.finish(*self.begin(key, view))

    def page(self, key):
        return {"analysis": key, "fit": re.search(r'"data-fit":"(\w+)"', self.show(key, "export"))[1]}

    def act(self, page, **key):
        tab = self.begin(page["analysis"], "export")[0]
        return tab, self.ask(tab, uses=[page | {"key": key}])

    def rename(self, page, name):
        return self.act(page, do="segments.rename", segment=1, value=name)[1]

    def export(self, page, file="rows.csv"):
        return self.act(page, do="export.download", file=file)

    def download(self, page, file="rows.csv"):
        return self.request(re.search(r'"(/download/[^"]+)"', self.finish(*self.export(page, file)))[1])[1]

    def limit_files(self, size):
        import resource

        hard = resource.getrlimit(resource.RLIMIT_FSIZE)[1]
        resource.prlimit(self.process.pid, resource.RLIMIT_FSIZE, (hard if size is None else size, hard))

    def kill(self):
        """Gives everything that was printed after the link."""
        self.process.kill()
        return "".join(self.process.communicate())


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "workspace"


@pytest.fixture
def start(folder):
    started = []

    def start(*options, **settings):
        started.append(Dashboard(folder, *options, **settings))
        return started[-1]

    yield start
    for server in started:
        if server.process.returncode is None:
            assert server.kill() == ""


def noise(rows=20_000, columns=20):
    return pd.DataFrame(np.random.default_rng(0).normal(size=(rows, columns))).add_prefix("x").to_parquet()


def start_long_fit(server, folder):
    key = server.upload(noise(), "noise.parquet")
    Workspace(folder).edit(key, "", lambda old: old.but(chosen=old.chosen.but(restarts=1000, k_max=30)))
    tab = server.begin(key)[0]
    eventually(lambda: '"width"' in server.ask(tab))
    return key


def test_a_kill_amid_an_upload_a_fit_a_rename_and_an_export_loses_nothing(start, folder):
    server = start(prelude=HELD_EXPORTS)
    key = server.upload(PHONES)
    page = server.page(key)
    exporting = server.export(page)[0]
    [unfinished] = eventually(lambda: [p for p in folder.glob("exports/*/*") if p.stat().st_size])
    slow = start_long_fit(server, folder)
    upload = server.connect()
    upload.request(
        "POST", "/upload?name=half.csv", PHONES, server.cookie | {"Content-Length": str(2 * len(PHONES))}
    )
    assert '"problem":' not in server.rename(page, "Мейнстрім")
    assert server.kill() == ""
    upload.close()

    server = start()
    assert {saved.id for saved in Workspace(folder).all()} == {key, slow}
    assert len(list(folder.glob("uploads/*"))) == 2
    assert server.page(key) == page
    assert server.request(f"/download/{key}/{unfinished.name}/rows.csv")[0] == 404
    rows = pd.read_csv(io.BytesIO(server.download(page)))
    assert len(rows) == 1200
    assert set(rows.loc[rows["segment"] == 1, "segment_name"]) == {"Мейнстрім"}

    assert "was interrupted" in server.ask(exporting)
    assert not Workspace(folder).has_fits(slow)
    assert Workspace(folder).get(slow).recipe.restarts == 1000

    half_stored = folder / "uploads" / unfinished.name
    half_stored.write_bytes(PHONES[:1000])
    for path in (unfinished, half_stored):
        os.utime(path, (time.time() - STALE_SECONDS - 60,) * 2)
    Workspace(folder)
    assert list(folder.rglob("*.part")) == []


def test_a_kill_inside_a_rename_keeps_the_name_before_it(start, folder):
    server = start(prelude=HELD_RENAMES)
    key = server.upload(PHONES)
    page = server.page(key)
    server.rename(page, "Acknowledged")
    with ThreadPoolExecutor(1) as pool:
        answer = pool.submit(server.rename, page, "Unfinished")
        server.process.stdout.readline()
        assert b"Unfinished" in (folder / "workspace.sqlite").read_bytes()
        server.kill()
        assert isinstance(answer.exception(), ConnectionError)
    assert [each.name for each in Workspace(folder).get(key).decisions.identities] == ["Acknowledged"]


def test_eight_users_at_once_get_their_own_results(start):
    server = start()

    def work(n):
        segments = np.repeat([1, 2, 3], [90 + n, 60 + n, 30 + n])
        centres = np.array([[100, 100], [200, 300], [300, 100]])[segments - 1]
        table = pd.DataFrame(
            np.random.default_rng(n).normal(centres, 5).round(2), columns=["spend", "visits"]
        )
        page = server.page(server.upload(table.to_csv(index=False)))
        server.rename(page, f"Only {n}")
        rows = pd.read_csv(io.BytesIO(server.download(page)))
        assert rows[["spend", "visits"]].equals(table)
        assert rows["segment"].tolist() == segments.tolist()
        assert rows["segment_name"][0] == f"Only {n}"

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))


@linux
def test_writes_that_fail_are_explained_and_lose_nothing(start, folder):
    server = start()
    key = server.upload(PHONES)
    page = server.page(key)
    server.rename(page, "Kept")
    rows = server.download(page)
    before = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}

    server.limit_files(1000)
    status, answer = server.request("/upload?name=more.csv", PHONES + PHONES)
    assert status == 400
    assert "free some space" in json.loads(answer)["error"]
    assert "free some space" in server.rename(page, "Refused")
    for file in ("rows.csv", "rows.parquet", "report.html"):
        drawn = server.finish(*server.export(page, file))
        assert "free some space" in drawn
        assert "/download/" not in drawn
    assert '"Kept"' in server.show(key)
    assert {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()} == before

    server.limit_files(None)
    assert server.download(page) == rows


@linux
@pytest.mark.parametrize("table_format", ["csv", "xlsx", "parquet"])
def test_a_failed_write_keeps_the_earlier_results(run, tmp_path, table_format):
    import resource

    line = f"fit phones.csv --k-max 3 --out results --format {table_format}"
    assert run(f"{line} --k 2")[0] == 0
    before = {path: path.read_bytes() for path in (tmp_path / "results").iterdir()}
    # This limit lets the rows be written, and stops the report.
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(before[tmp_path / "results/report.html"]) // 2, usual[1]))
    try:
        status, _, errors = run(f"{line} --k 3")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert (status, errors.count("\n")) == (2, 1)
    assert "free some space" in errors
    assert {path: path.read_bytes() for path in (tmp_path / "results").iterdir()} == before


def swollen_workbook(megabytes=100):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/workbook.xml", "<workbook/>")
        with archive.open("xl/worksheets/sheet1.xml", "w") as sheet:
            for _ in range(megabytes):
                sheet.write(b" " * 2**20)
    return packed.getvalue()


def test_oversized_input_is_refused_unread(start, folder, run, tmp_path):
    server = start()
    assert server.request("/upload?name=huge.csv", b"", {"Content-Length": str(MAX_BYTES + 1)})[0] == 413
    assert list(folder.glob("uploads/*")) == []

    workbook = swollen_workbook()
    said = "swollen.xlsx unpacks to more than the 64 MB allowed"
    assert said in server.show(server.upload(workbook, "swollen.xlsx"), "data")
    (tmp_path / "swollen.xlsx").write_bytes(workbook)
    status, _, errors = run("fit swollen.xlsx")
    assert status == 2
    assert errors.startswith(said)


@pytest.mark.parametrize("host", ["localhost", "::1"])
def test_other_names_of_the_loopback_are_guarded_alike(start, host):
    try:
        socket.create_server((host, 0), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError:
        pytest.skip(f"this machine cannot listen on {host}")
    server = start("--host", host)
    assert server.link.hostname == host
    assert server.request("/open", headers={"Cookie": ""})[0] == 401
    assert "1,100 of 1,200 rows are ready" in server.show(server.upload(PHONES), "data")
    assert server.request("/open", headers={"Host": "rebound.example"})[0] == 400


@posix
def test_ctrl_c_stops_the_server_quietly_in_mid_fit(start, folder):
    # A slow exit gives a fit that is still running the time to trip over it.
    server = start(prelude="import atexit, time; atexit.register(time.sleep, 5)")
    start_long_fit(server, folder)
    server.process.send_signal(signal.SIGINT)
    assert server.process.communicate(timeout=60) == ("", "")
    assert server.process.returncode == 0


@posix
def test_ctrl_c_stops_a_fit_quietly(tmp_path):
    (tmp_path / "noise.parquet").write_bytes(noise())
    code = f"""{HEARS_CTRL_C}
from segmentation import engine
from segmentation.cli import main
fit = engine.fit
engine.fit = lambda *given, **named: (print(flush=True), fit(*given, **named))[1]
main()"""
    options = ["fit", "noise.parquet", "--restarts", "1000", "--k-max", "30", "--out", "results"]
    with subprocess.Popen(
        [sys.executable, "-c", code, *options], cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        try:
            process.stdout.readline()
            process.send_signal(signal.SIGINT)
            errors = process.communicate(timeout=60)[1]
        finally:
            process.kill()
    assert (process.returncode, errors.strip()) == (130, b"")
    assert not (tmp_path / "results").exists()
