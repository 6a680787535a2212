"""Fixtures for every test."""

import os
import shutil
import signal
from pathlib import Path

import pytest

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ["ROS_LOCALHOST_ONLY"] = "1"  # Humble reads only this
# A shell's background job ignores Ctrl-C, and so would every process that a test starts.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def data():
    """The folder of public tracks, bags and hardpoints."""
    folder = os.environ.get("SUSPKIN_DATA")
    if not folder:
        pytest.skip("set SUSPKIN_DATA to the folder of public tracks, bags and hardpoints")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def browser():
    """Headless Chromium under Selenium, kept off the network."""
    webdriver = pytest.importorskip("selenium.webdriver")
    chromium, driver = map(shutil.which, ("chromium", "chromedriver"))
    if not (chromium and driver):
        pytest.skip("install chromium and chromium-driver to test the pages")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    flags = """headless window-size=1366,768 no-first-run disable-quic disable-sync disable-gpu
        disable-background-networking disable-component-update disable-dev-shm-usage"""
    for flag in flags.split() + ["no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as session:
        yield session


@pytest.fixture
def open_page(browser):
    """Opens an HTML file and gives the browser. An error in the page's console fails the test."""

    def open_file(file):
        browser.get(Path(file).resolve().as_uri())
        browser.execute_script("return Promise.all(window.drawing ?? []).then(() => null)")
        return browser

    yield open_file
    assert not [entry for entry in browser.get_log("browser") if entry["level"] == "SEVERE"]
