# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""One browser for all tests, and one page for each set of arguments."""

import functools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from page import Page
from selenium import webdriver
from selenium.webdriver.chrome.service import Service

REPO = Path(__file__).resolve().parents[2]
SAMPLES = REPO / "traces/samples"


def pytest_addoption(parser):
    parser.addoption("--build", type=Path, default=REPO / "build/check",
                     help="the build folder that holds rdmatrace and plant_text")
    parser.addoption("--picture", type=Path, help="keep the picture of the timeline here")


@pytest.fixture(scope="session")
def build(pytestconfig):
    return pytestconfig.option.build.resolve()


@pytest.fixture(scope="session")
def sample():
    return lambda name: SAMPLES / f"{name}.bin"


@pytest.fixture(scope="session")
def faults():
    """A log with nine findings."""
    return REPO / "logs/samples/faults.dmesg"


@pytest.fixture(scope="session")
def analyze(build):
    def run(*words, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        return subprocess.run([build / "rdmatrace", "analyze", *words], timeout=600, **options)
    return run


@pytest.fixture(scope="session")
def browser():
    programs = [shutil.which(name) for name in ("chromium", "chromedriver")]
    assert all(programs), "chromium and chromedriver are needed: scripts/install-packages test"
    options = webdriver.ChromeOptions()
    options.binary_location = programs[0]
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        for flag in ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
                     "--disable-background-networking", "--disable-component-update",
                     "--disable-sync", "--disable-dev-shm-usage", "--window-size=1280,1000",
                     "--force-device-scale-factor=1", "--host-resolver-rules=MAP * ~NOTFOUND",
                     f"--user-data-dir={profile}"]:
            options.add_argument(flag)
        if os.geteuid() == 0:
            options.add_argument("--no-sandbox")
        # The driver is on this machine, whatever proxy the environment names.
        options.ignore_local_proxy_environment_variables()
        driver = webdriver.Chrome(service=Service(programs[1]), options=options)
        driver.set_script_timeout(300)
        yield driver
        driver.quit()


@pytest.fixture(scope="session")
def make_page(analyze, tmp_path_factory):
    @functools.cache
    def make(*words):
        path = tmp_path_factory.mktemp("page") / "report.html"
        result = analyze(*words, "--json", "--html", path)
        assert result.returncode in (0, 1) and not result.stderr, result.stderr
        return path, result.stdout
    return make


@pytest.fixture
def open_page(browser, make_page):
    """Takes the arguments of `analyze`. A complaint on the browser's console fails the test."""
    def open_(*words, theme="light", edit=None):
        return Page(browser, *make_page(*words), theme, edit)
    yield open_
    assert browser.get_log("browser") == []
