"""A browser tab without a browser: it sends what the page's script sends, and reads the tree that it gets."""

import json
import re
import secrets

import pytest

from dashboard import components as ui
from dashboard.app import create_app
from dashboard.workspace import Workspace


def walk(tree, fit=""):
    """Each component's props, with its type and the fit that it was drawn for."""
    if isinstance(tree, list):
        for item in tree:
            yield from walk(item, fit)
    elif isinstance(tree, dict):
        fit = tree["props"].get("data-fit", fit)
        yield tree["props"] | {"type": tree["type"], "fit": fit}
        yield from walk(tree["props"].get("children"), fit)


def text_of(tree):
    if isinstance(tree, list):
        return " ".join(filter(None, map(text_of, tree)))
    return text_of(tree["props"].get("children")) if isinstance(tree, dict) else str(tree or "")


class Tab:
    def __init__(self, folder, client=None):
        self.folder, self.client, self.id = folder, client, secrets.token_hex(4)
        self.address, self.revision, self.tree, self.options = "/open", None, None, {}
        if client is None:
            self.restart()

    def restart(self):
        self.workspace = Workspace(self.folder)
        self.client = create_app(self.workspace, token="test").server.test_client()
        self.client.get("/?token=test")
        return self.ask(anew=True)

    def another(self):
        return Tab(self.folder, self.client).go(self.address)

    @property
    def key(self):
        return self.address.split("/")[2]

    def post(self, **question):
        own = {"tab": self.id, "address": self.address, "revision": self.revision, "options": self.options}
        return self.client.post("/page", json=own | question).json

    def ask(self, **question):
        self.problem, self.files = None, []
        while True:
            answer = self.post(**question)
            self.problem = answer.get("problem", self.problem)
            self.files += answer["files"]
            self.tree, self.revision = answer.get("tree", self.tree), answer.get("revision", self.revision)
            question = {"downloads": answer["downloads"], "anew": "address" in answer}
            self.address = answer.get("address", self.address)
            if not (answer.get("pending") or answer["downloads"] or question["anew"]):
                return self

    def go(self, address):
        self.address = address
        return self.ask(anew=True)

    def visit(self, view):
        return self.go(f"/a/{self.key}/{view}")

    def upload(self, content, name="table.csv", to=""):
        answer = self.client.post(f"/upload{to and f'/{self.key}/{to}'}?name={name}", data=content).json
        self.told = answer.get("done")
        return self.go(answer["address"])

    def nodes(self, **props):
        return [node for node in walk(self.tree) if props.items() <= node.items()]

    def controls(self, action, **arguments):
        """Those that are on the page, each with its `key`."""
        keyed = (
            n | {"key": json.loads(n["data-do"]) if "data-do" in n else n.get("id")} for n in self.nodes()
        )
        wanted = {"do": action, **arguments}.items()
        return [node for node in keyed if isinstance(node["key"], dict) and wanted <= node["key"].items()]

    def values(self, action, **arguments):
        return ["" if c["value"] == ui.NOTHING else c["value"] for c in self.controls(action, **arguments)]

    def use_of(self, action, value=None, **arguments):
        control, *_ = self.controls(action, **arguments)
        key = control["key"] | ({} if value is None else {"value": value})
        return {"key": key, "analysis": self.nodes(type="Main")[0]["data-analysis"], "fit": control["fit"]}

    def use(self, action, value=None, *, may_fail=False, **arguments):
        self.ask(uses=[self.use_of(action, value, **arguments)])
        assert may_fail or self.problem is None
        return self

    def step_to(self, k):
        while self.k != k:
            self.use("frame.step_k", by=1 if k > self.k else -1)
        return self

    def rename(self, segment, name, **options):
        return self.use("segments.rename", name, segment=segment, **options)

    def apply(self, expression, *, of="column", name="", old=""):
        """A derived column or a condition, as typed into its editor."""
        self.options = {"draft of": of, "draft for": old, "draft text": expression, "draft name": name}
        self.visit("data").use("expressions.apply_draft").options = {}
        return self.visit("segments")

    def download(self, file):
        (found,) = self.visit("export").use("export.download", file=file).files
        return self.client.get(found["address"]).data

    def text(self, **props):
        return text_of([node["children"] for node in self.nodes(**props)] if props else self.tree)

    def code(self):
        """The command, the Python and the SQL."""
        return [node["children"] for node in self.visit("export/code").nodes(type="Pre")]

    @property
    def k(self):
        return int(re.search(r"k = (\d+)", self.text(className="stepper repeating"))[1])

    @property
    def names(self):
        return self.values("segments.rename")

    @property
    def roles(self):
        return {control["key"]["column"]: control["value"] for control in self.controls("columns.set_role")}


@pytest.fixture
def tab(tmp_path):
    return Tab(tmp_path / "workspace")


@pytest.fixture
def demo(tab):
    return tab.use("files.open_sample", name="phones")
