"""Photograph the manual's pages in Chromium: python docs/pictures/pages.py [NAME ...]

A tutorial's pictures come from its own commands, which for the bag's need ROS 2.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image

HERE = Path(__file__).resolve().parent
COMMANDS = {
    "simulator": "suspkin simulate --odometry-latency 0.1 --sensor-noise 1 -o run",
    "study": "suspkin study config/studies/track_day.yaml -o study",
}
PICTURES = {  # by the manual's page: each picture's HTML file, and the pixels of it to keep
    "simulator": {"run-report.png": ("run/report.html", 790)},
    "study": {"study.png": ("study/report.html", 830)},
    "tutorial-bag": {
        "identify.png": ("my_car.html", 900),
        "safe-lap.png": ("lap/report.html", 850),
    },
    "tutorial-hardpoints": {
        "analyse.png": ("front.html", 660),
        "optimise.png": ("faster/report.html", 500),
    },
    "tutorial-stack": {"rehearsal.png": ("rehearsal/report.html", 1000)},
}
FLAGS = """--headless --no-first-run --disable-quic --disable-sync --disable-background-networking
    --disable-component-update --disable-gpu --hide-scrollbars --virtual-time-budget=20000"""


def tutorial_commands(name: str) -> str:
    """Give a tutorial's commands, as far as its last picture."""
    text = (HERE.parent / f"{name}.md").read_text().rpartition("](pictures/")[0]
    return "\n".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL))


def photograph(page: Path, picture: Path, height: int) -> None:
    """Save the top of a page in 64 colours, which makes the file a third of its size."""
    flags = FLAGS.split() + ["--no-sandbox"] * (os.geteuid() == 0)
    flags += [f"--user-data-dir={page.parent / 'profile'}", f"--window-size=1250,{height}"]
    command = ["chromium", *flags, f"--screenshot={picture}", page.as_uri()]
    subprocess.run(command, check=True, capture_output=True)
    Image.open(picture).convert("RGB").quantize(64, Image.Quantize.FASTOCTREE).save(picture)


if __name__ == "__main__":
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    for name in sys.argv[1:] or PICTURES:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "config").symlink_to(HERE.parents[1] / "config")
            script = COMMANDS.get(name) or tutorial_commands(name)
            subprocess.run(["bash", "-ec", script], cwd=folder, check=True)
            for picture, (page, height) in PICTURES[name].items():
                photograph(Path(folder, page), HERE / picture, height)
