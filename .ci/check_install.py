"""Run by an installed copy's Python: the commands work, and the styles, templates and demo came along."""

import re
import subprocess
import sys
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

from segmentation.data import sample_path

scripts, demo = Path(sys.executable).parent, sample_path("phones")
assert demo.is_relative_to(sys.prefix), "this is not the installed copy"

subprocess.run(
    [scripts / "segmentation", "fit", demo, "--k-max", "3", "--out", "out"],
    check=True,
    stdout=subprocess.DEVNULL,
)
assert "plotly" in Path("out/report.html").read_text(encoding="utf-8")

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
