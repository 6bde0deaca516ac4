"""A real dashboard process, and a browser that fails the test on any console error or outside request."""

import re
import subprocess
import sys
from urllib.parse import urlsplit

import pytest

COUNT_REQUESTS = """{
    const send = window.fetch;
    window.waitingFor = 0;
    window.fetch = (...request) => {
        window.waitingFor++;
        return send(...request).finally(() => { window.waitingFor--; window.calmSince = 0; });
    };
}"""
# Calm is counted in checks as well as in time, since a busy browser runs neither its own work nor the checks.
SETTLED = """() => {
    const busy = window.waitingFor > 0
        || !document.querySelector("main") || !document.getElementById("uploading").hidden
        || document.querySelector(".bar, [data-waiting], [data-dash-is-loading=true], .ag-row-loading")
        || [...document.querySelectorAll(".dash-graph")].some(g => !g.querySelector(".main-svg"))
        || [...document.querySelectorAll(".grid")].some(g => !g.querySelector(".ag-cell")?.textContent);
    const now = performance.now();
    if (busy || !window.calmSince) [window.calmSince, window.calmChecks] = [now, 0];
    if (++window.calmChecks < 5 || now - window.calmSince < 250) return false;
    window.calmSince = 0;
    return true;
}"""


class Server:
    def __init__(self, workspace):
        self.workspace, self.port = workspace, 0
        self.start()

    def start(self, *more):
        options = ["--no-browser", "--port", str(self.port), "--workspace", str(self.workspace), *more]
        self.log = self.workspace.with_suffix(".log")
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "dashboard", *options], stdout=subprocess.PIPE, stderr=log, text=True
            )
        printed = re.search(r"(https?://[\d.]+:(\d+))\S+", self.process.stdout.readline())
        self.link, self.url, self.port = printed.group(0, 1, 2)

    def kill(self):
        self.process.kill()
        self.process.communicate()


class User:
    VIEWS = (
        *("data", "data/settings", "data/open", "k", "segments", "segments/profiles", "segments/compare"),
        *("segments/targets", "segments/movement"),
        *(
            "stability",
            "stability/restarts",
            "stability/opinions",
            "labels",
            "labels/peers",
            "labels/unusual",
        ),
        *("export", "export/code", "export/score"),
    )

    def __init__(self, browser, url, **context):
        self.url, self.faults, self.requests = url, [], []
        self.page = browser.new_context(**{"viewport": {"width": 1280, "height": 900}} | context).new_page()
        self.page.set_default_timeout(90_000)
        self.page.add_init_script(COUNT_REQUESTS)
        self.page.on("console", lambda m: m.type in ("error", "warning") and self.faults.append(m.text))
        self.page.on("pageerror", lambda error: self.faults.append(str(error)))
        self.page.on("request", lambda request: self.requests.append(request.url))

    def settle(self):
        self.page.wait_for_function(SETTLED, polling=50)
        return self

    def open(self, path="/"):
        self.page.goto(self.url + path)
        return self.settle()

    def to_files(self):
        """By the header's link where there is one, since loading the page takes seconds."""
        return (
            self.click("header .dataset")
            if self.page.locator("header .dataset").count()
            else self.open("/open")
        )

    def enter(self, link):
        self.page.request.get(link, max_redirects=0)

    def check(self):
        faults, hosts = self.faults.copy(), {urlsplit(url).netloc for url in self.requests}
        self.faults.clear()
        self.requests.clear()
        assert faults == []
        assert hosts <= {urlsplit(self.url).netloc, ""}

    def upload(self, file):
        with self.to_files().page.expect_file_chooser() as chooser:
            self.page.locator(".drop-zone").click()
        chooser.value.set_files(file)
        self.page.wait_for_url("**/data")
        return self.settle()

    def visit(self, view):
        """By the tabs, as a user does."""
        top = view.split("/")[0]
        if self.page.locator("main").get_attribute("data-view").split("/")[0] != top:
            self.click(f".views a[href$='/{top}']")
        if self.page.locator("main").get_attribute("data-view") != view:
            self.click(f".parts a[href$='/{view}']")
        assert self.page.locator("main").get_attribute("data-view") == view
        return self

    def click(self, selector):
        self.page.locator(selector).first.click()
        return self.settle()

    def press(self, name):
        self.page.get_by_role("button", name=name).first.click()
        return self.settle()

    def choose(self, label, option):
        self.control(label, "select").select_option(label=option)
        return self.settle()

    def type(self, label, text):
        self.control(label, "input, textarea").fill(text)
        self.control(label, "input, textarea").press("Enter")
        return self.settle()

    def control(self, label, tag):
        caption = self.page.locator("> span").get_by_text(label, exact=True)
        return self.page.locator("label.field:visible").filter(has=caption).locator(tag).first

    def download(self, name):
        with self.page.expect_download() as download:
            self.page.get_by_role("button", name=name).first.click()
        return download.value.path()

    def text(self, selector="main"):
        return "\n".join(self.page.locator(selector).all_inner_texts())

    def names(self):
        return [box.input_value() for box in self.page.locator(".segment .name textarea").all()]

    def grid(self, heading):
        """The visible cells of one column, top down."""
        header = self.page.locator(".ag-header-cell").filter(has=self.page.get_by_text(heading, exact=True))
        return self.page.evaluate(
            """id => [...document.querySelectorAll(`.ag-cell[col-id=${id}]`)]
                .sort((a, b) => a.closest(".ag-row").ariaRowIndex - b.closest(".ag-row").ariaRowIndex)
                .map(cell => cell.textContent)""",
            header.first.get_attribute("col-id"),
        )


@pytest.fixture(scope="package")
def browser(launch_browser):
    with launch_browser() as launched:
        yield launched


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    running = Server(tmp_path_factory.mktemp("dashboard") / "workspace")
    yield running
    running.kill()
    assert running.log.read_text() == ""


@pytest.fixture
def own_server(tmp_path):
    running = Server(tmp_path / "workspace")
    yield running
    running.kill()


@pytest.fixture
def new_user(browser, server):
    users = []

    def make(on=server, *, has_token=True, **context):
        users.append(User(browser, on.url, **context))
        if has_token:
            users[-1].enter(on.link)
        return users[-1]

    yield make
    for user in users:
        user.page.context.close()
        user.check()


@pytest.fixture(scope="package")
def tab(browser, server):
    shared = User(browser, server.url)
    shared.enter(server.link)
    return shared


@pytest.fixture
def user(tab):
    """One tab goes from test to test, as from file to file. A test that alters the tab takes a `new_user`."""
    yield tab
    tab.check()


@pytest.fixture
def demo(user):
    return user.to_files().press("Used phones")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.parent.name == "browser":
            item.add_marker(pytest.mark.xdist_group("browser"))
