"""The manual agrees with the code."""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

import suspkin_ros

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_reference_is_up_to_date():
    page = runpy.run_path(str(ROOT / "docs" / "reference.py"))["page"]()
    assert page == (ROOT / "docs" / "reference.md").read_text(), "run `make reference`"


def test_the_python_examples_run_and_cover_every_public_name(monkeypatch):
    monkeypatch.chdir(ROOT)
    page = (ROOT / "docs" / "python.md").read_text()
    examples = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    assert len(examples) == 2
    for example in examples:
        exec(example, {})
    for name in suspkin_ros.__all__:
        assert f"`{getattr(suspkin_ros, name).__name__}" in page


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "domain"), [("bag", 91), ("hardpoints", 92), ("stack", 93), ("map", 94)]
)
def test_a_tutorials_commands_run(name, domain, tmp_path):
    blocks = re.findall(
        r"```sh\n(.*?)```", (ROOT / f"docs/tutorial-{name}.md").read_text(), re.DOTALL
    )
    assert len(blocks) > 1
    if name in ("bag", "stack"):
        pytest.importorskip("rclpy")
    (tmp_path / "config").symlink_to(ROOT / "config")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "ROS_DOMAIN_ID": str(domain)}
    script = ["bash", "-euo", "pipefail", "-c", "\n".join(blocks)]
    subprocess.run(script, cwd=tmp_path, env=environment, check=True, timeout=280)
