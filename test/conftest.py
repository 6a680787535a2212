"""Fixtures for every test."""

import os
from pathlib import Path

import pytest

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ["ROS_LOCALHOST_ONLY"] = "1"  # Humble reads only this


@pytest.fixture(scope="session")
def data():
    """The folder of public tracks, bags and hardpoints."""
    folder = os.environ.get("SUSPKIN_DATA")
    if not folder:
        pytest.skip("set SUSPKIN_DATA to the folder of public tracks, bags and hardpoints")
    return Path(folder).resolve()
