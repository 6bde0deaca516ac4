"""Run by an installed copy's Python: the main job works, and every module and data file came along."""

import re
import subprocess
import sys
from importlib.metadata import files
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener
from zipfile import ZipFile

import pandas as pd

from segmentation.data import SAMPLES, sample_path

scripts, checkout = Path(sys.executable).parent, Path(__file__).parents[1]
for name in SAMPLES:
    assert sample_path(name).is_relative_to(sys.prefix), "this is not the installed copy"
    assert sample_path(name).is_file(), name

places = {"segmentation": "", "dashboard": "", "data": "segmentation/", "assets": "dashboard/"}
sources = subprocess.check_output(["git", "ls-files", *places], cwd=checkout, text=True).splitlines()
missing = {places[file.split("/")[0]] + file for file in sources} - set(map(str, files("segmentation")))
assert not missing, f"not packaged: {sorted(missing)}"


def run(*words):
    subprocess.run([scripts / "segmentation", *words], check=True, stdout=subprocess.DEVNULL)


extras = ["--format", "sav", "--slides", "--typing-tool", "3"]
run("fit", sample_path("survey"), "--k-max", "4", "--restarts", "2", "--out", "out", *extras)
assert "plotly" in Path("out/report.html").read_text(encoding="utf-8")
assert "ppt/slides/slide3.xml" in ZipFile("out/slides.pptx").namelist()
assert "xl/worksheets/sheet2.xml" in ZipFile("out/typing.xlsx").namelist()

run("assign", "out/model.json", "out/rows.sav", "--out", "again.csv")
rows = pd.read_csv("again.csv")
assert rows["segment"].nunique() > 1 and rows["segment2"].equals(rows["segment"])

run("sql", "out/model.json", "--table", "survey", "--out", "query.sql")
assert "SELECT" in Path("query.sql").read_text(encoding="utf-8-sig")

line = [scripts / "segmentation-dashboard", "--no-browser", "--port", "0", "--workspace", "workspace"]
with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as server:
    try:
        link, address = re.search(r"(http://[\d.:]+)\S+", server.stdout.readline()).group(0, 1)
        fetch = build_opener(ProxyHandler({}), HTTPCookieProcessor()).open
        try:
            status = fetch(address).status
        except HTTPError as refusal:
            status = refusal.code
        assert status == 401, "the dashboard answered without its token"
        page = fetch(link)
        assert page.url.endswith("/segments")
        files = re.findall(r'(?:href|src)="(/(?:assets|bootstrap)/[^"]+)"', page.read().decode())
        assert len(files) >= 5
        for file in files:
            assert "html" not in fetch(address + file).headers["Content-Type"], file
    finally:
        server.terminate()
print(f"{Path(sys.prefix).name}: the installed copy works")
