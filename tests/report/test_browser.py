"""The page in a real browser, copied away from its folder. All these tests share one browser."""

import base64
import json
import os
import re
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import xarray as xr
import yaml
from matplotlib import pyplot
from scipy import stats
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import Select, WebDriverWait

from mdlsweep import __version__, check_claims, read_config
from mdlsweep.report.page import write_report
from mdlsweep.sweep.config.studies import parse_config
from mdlsweep.sweep.cubes.load import load
from mdlsweep.workflow import driver
from tests.support import sweep

MARKUP = '=</script><b>$$x$$</b><img src=x onerror="document.title = 1">'
PLUGIN = f"""
def study_mine(size, label, seed):
    if size == 3 and seed == 1:
        raise ValueError({MARKUP!r})
    return {{"y": size + seed**2 + len(label), "steps": [seed, size]}}
"""


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """A sweep whose page has a planted violation, undefined and failed cells, a long axis, and markup."""
    folder = tmp_path_factory.mktemp("browser")
    (folder / "mine.py").write_text(PLUGIN)
    risk = {"d": [2, 3], "m": [4, 200], "n": [30, 300], "alpha": 2, "seeds": 5, "replicates": 2}
    mine = {
        "plugins": str(folder / "mine.py"),
        "size": list(range(1, 31)),
        "label": ["a", MARKUP],
        "seeds": 3,
    }
    tree = sweep({"risk": risk, "mine": mine}, results=folder / "results")
    tree["risk"]["bound_sharp"] = tree["risk"]["bound_sharp"] / 100
    tree["risk"].attrs["adopted"] = json.dumps([{"reason": MARKUP, "cells": 3}])
    write_report(tree, folder / "results")
    return folder / "results", tree


@pytest.fixture(scope="module")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="module")
def session(results, downloads, tmp_path_factory):
    chromium, program = (
        shutil.which("chromium") or shutil.which("chromium-browser"),
        shutil.which("chromedriver"),
    )
    if not (chromium and program):
        pytest.skip("the page is not tested in a browser: chromium and chromedriver are not on PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    disabled = ("gpu", "quic", "background-networking", "component-update", "sync")
    profile = f"user-data-dir={tmp_path_factory.mktemp('profile')}"
    for flag in ["headless", "no-first-run", profile, *(f"disable-{feature}" for feature in disabled)]:
        options.add_argument(f"--{flag}")
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "WARNING"})
    alone = shutil.copy(results[0] / "report.html", tmp_path_factory.mktemp("elsewhere") / "report.html")
    with webdriver.Chrome(options, webdriver.ChromeService(program)) as browser:
        browser.execute_cdp_cmd(
            "Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(downloads)}
        )
        browser.get(alone.as_uri())
        browser.execute_script("document.querySelectorAll('details').forEach(each => each.open = true)")
        yield browser


class Page:
    def __init__(self, browser, downloads):
        self.browser, self.downloads = browser, downloads

    def one(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        return self.browser.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map(each => each.textContent.trim())",
            selector,
        )

    def resize(self, width, height=800):
        screen = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)

    def wait(self, condition):
        return WebDriverWait(self.browser, 30, 0.05).until(lambda _: condition())

    def choose(self, study, variables, x, lines="(variable)", **point):
        self.one(f"#study-{study} a.open").click()
        for name in [*variables, *(self.texts("#chosen")[0].split(", "))]:
            box = self.one(f'#variables [value="{name}"]')
            if box.is_selected() != (name in variables):
                box.click()
        chosen = {"#x": x, "#lines": lines} | {
            f'#slice [name="{name}"]': text for name, text in point.items()
        }
        for selector, text in chosen.items():
            Select(self.one(selector)).select_by_visible_text(text)
        self.wait(lambda: self.one("#plot").get_dom_attribute("aria-busy") == "false")

    def table(self):
        head = self.texts("#points th")
        return pd.DataFrame(np.reshape(self.texts("#points td"), (-1, len(head))), columns=head)

    def download(self, selector, name):
        (self.downloads / name).unlink(missing_ok=True)
        self.one(selector).click()
        self.wait(lambda: (self.downloads / name).exists() and (self.downloads / name).stat().st_size)
        return self.downloads / name


@pytest.fixture
def page(session, downloads):
    (page := Page(session, downloads)).resize(1280)
    yield page
    assert session.get_log("browser") == []


def test_the_first_screen_names_the_paper_and_answers(page):
    page.browser.execute_script("scrollTo(0, 0)")
    header = page.one("header")
    assert header.rect["y"] + header.rect["height"] < 800
    assert "Takeishi" in header.text and "y = relu(xW)·v + σε" in header.text
    assert page.texts("#answer p")[0].startswith("None of the paper's claims is violated")
    (alarm,) = page.texts("#answer .alarm")
    assert alarm.startswith("1 of mdlsweep's own claims is violated: Sharp bound.")
    page.one("#answer a").click()
    assert "Violated in risk at d = 2, m = 200, n = 30" in page.one(".claim:target").text


def test_each_claim_has_one_entry_with_the_tables_counts_and_a_figure(page, results):
    table = check_claims(results[1]).query("checked > 0")
    assert len(page.texts(".claim figure")) == table.claim.nunique()
    for name in ("Theorem 1", "Theorem 4", "Sharp bound"):
        counts = table[table.claim == name][["held", "violated", "vacuous", "undecided"]]
        assert page.texts(f"#claim_{name.replace(' ', '_')} td.count") == list(
            map(str, counts.values.ravel())
        )
    assert "Not tested in risk: 4 points where the cells are undefined" in page.one("#claim_Theorem_4").text


def test_the_page_is_whole_on_its_own(page, results):
    links = page.browser.execute_script("return [...document.links].map(link => link.getAttribute('href'))")
    ids = page.browser.execute_script("return [...document.querySelectorAll('[id]')].map(each => each.id)")
    assert len(ids) == len(set(ids)) and {link[1:] for link in links if link[0] == "#"} <= set(ids)
    files = {results[0] / link for link in links if link.startswith("figures/")}
    assert files == set(results[0].glob("figures/*/*.pdf"))
    assert page.browser.execute_script(
        "return [...document.images].filter(image => image.naturalWidth > 800).length"
    ) == len(files)
    saved = page.download('a[download="risk-risk_chain.pdf"]', "risk-risk_chain.pdf")
    assert saved.read_bytes() == (results[0] / "figures/risk/risk_chain.pdf").read_bytes()


def test_the_controls_show_and_save_the_cubes_numbers(page, results):
    page.choose("risk", ["risk", "kl"], "d", "n", m="200")
    cube = results[1]["risk"].to_dataset().sel(m=200).mean("replicate").squeeze()
    shown, saved = page.table(), pd.read_csv(page.download("#save-data", "risk.csv"))
    assert len(shown) == 8 and set(saved.m) == {200}
    for row, exact in zip(shown.itertuples(), saved.itertuples(), strict=True):
        draws = cube[row.variable].sel(d=int(row.d), n=int(row.n)).values
        expected = [draws.mean(), *stats.ttest_1samp(draws, 0).confidence_interval(), 5]
        assert list(map(float, [row.mean, row.low, row.high, row.count])) == pytest.approx(expected, rel=1e-5)
        assert [exact.mean, exact.low, exact.high, exact.count] == pytest.approx(expected, rel=1e-12)
    figure = ElementTree.parse(page.download("#save-figure", "risk.svg")).getroot()
    assert {"● —— risk, n = 30", "■ – – kl, n = 300", "input dimension, d"} <= set(figure.itertext())
    assert "m = 200, α = 2" in "".join(figure.itertext())


def test_a_point_is_read_by_hovering_over_it(page, results):
    page.choose("risk", ["risk"], "sigma", d="3", m="200", n="300")  # one point, in the middle of the frame
    page.browser.execute_script("document.getElementById('plot').scrollIntoView({block: 'center'})")
    x, y, height = page.browser.execute_script(
        "const view = Bokeh.index.roots.findLast((root) => root.frame);"
        "const box = view.el.getBoundingClientRect(), frame = view.frame.bbox;"
        "return [box.left + frame.hcenter, box.top + frame.vcenter, frame.height]"
    )
    assert height > 300
    page.browser.execute_cdp_cmd("Input.dispatchMouseEvent", {"type": "mouseMoved", "x": x, "y": y})
    shadows = """
        const text = (node) => [node.shadowRoot, ...node.childNodes].filter(Boolean)
            .filter((each) => each.tagName !== "STYLE").map((each) => each.data ?? text(each)).join("");
        return [...document.querySelectorAll("#plot, body > div")].map(text).join("")"""
    mean = results[1]["risk"]["risk"].sel(d=3, m=200, n=300).mean().item()
    page.wait(lambda: re.search(rf"mean: {mean:.6g}.*count: 5", page.browser.execute_script(shadows)))


def test_the_python_draws_what_the_page_shows(page, results, monkeypatch, tmp_path):
    page.choose("risk", ["coverage"], "delta", "d", m="200", n="30")
    monkeypatch.chdir(tmp_path)
    pyplot.switch_backend("agg")
    names = {}
    exec(re.sub(r'load\(".*?"', f"load({str(results[0])!r}", page.texts("#python")[0]), names)
    shown = page.table()
    for index, d in enumerate("23"):
        rows = shown[shown.d == d]
        np.testing.assert_allclose(
            names["ax"].lines[index].get_xydata(), rows[["delta", "mean"]].astype(float)
        )
        bars = np.array(names["ax"].collections[index].get_segments())[..., 1]
        np.testing.assert_allclose(bars, rows[["low", "high"]].astype(float), rtol=1e-5)
    assert set(shown["count"]) == {"10"} and (tmp_path / "figure.pdf").exists()
    pyplot.close("all")


def test_a_users_study_is_explored_and_its_text_stays_text(page, results):
    page.choose("mine", ["y"], "size", "label")
    shown = page.table().set_index(["label", "size"])
    assert float(shown["mean"][MARKUP, "30"]) == pytest.approx(30 + 5 / 3 + len(MARKUP), rel=1e-5)
    assert shown.loc["a", "3"][["mean", "count"]].tolist() == ["", "2"]
    assert "At 2 of 60 points some seeds lack the value" in page.one("#notice").text
    assert set(pd.read_csv(page.download("#save-data", "mine.csv")).label) == {"a", f"'{MARKUP}"}
    page.choose("mine", ["steps"], "label", size="7")
    assert MARKUP in set(ElementTree.parse(page.download("#save-figure", "mine.svg")).getroot().itertext())
    assert not page.texts("b, img[src=x]") and page.browser.title.startswith("results")
    assert f"2 failed ValueError: {MARKUP}" in " ".join(page.one("#study-mine").text.split())
    assert MARKUP in yaml.safe_load(page.texts("#config")[0])["studies"]["mine"]["label"]


def test_the_config_that_it_shows_can_be_run(page, results, tmp_path, monkeypatch):
    assert f"mdlsweep {__version__} wrote" in page.one("#provenance").text
    monkeypatch.chdir(tmp_path)
    name = page.one("#command").text.removeprefix("mdlsweep run ")
    (tmp_path / name).write_text(page.one("#config").text)
    config = parse_config(read_config(name))
    driver.run(config, 0, report=False)
    for study, cube in load(config.results, partial=True).children.items():
        xr.testing.assert_equal(cube.to_dataset(), load(results[0], partial=True)[study].to_dataset())


@pytest.mark.parametrize("width", [360, 800, 1400])
def test_the_page_fits_the_screen(page, width):
    page.resize(width)
    page.wait(lambda: page.browser.execute_script("return document.documentElement.scrollWidth") <= width)


def test_it_follows_a_dark_scheme(page):
    def brightness(scheme, name):
        page.browser.execute_cdp_cmd(
            "Emulation.setEmulatedMedia", {"features": [{"name": "prefers-color-scheme", "value": scheme}]}
        )
        return int(re.findall(r"\d+", page.one("body").value_of_css_property(name))[0])

    assert brightness("dark", "background-color") < 40 and brightness("dark", "color") > 200
    assert "invert" in page.one("img").value_of_css_property("filter")
    assert brightness("light", "background-color") == 255


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="pdftotext is not on PATH")
def test_it_prints_on_a4_with_whole_words(page, tmp_path):
    printed = page.browser.execute_cdp_cmd("Page.printToPDF", {"preferCSSPageSize": True})
    (tmp_path / "page.pdf").write_bytes(base64.b64decode(printed["data"]))
    boxes = subprocess.run(
        ["pdftotext", "-bbox", tmp_path / "page.pdf", "-"], capture_output=True, text=True
    ).stdout
    assert 594 < float(re.search(r'<page width="([\d.]+)', boxes)[1]) < 596
    words = re.findall(r'yMin="([\d.]+)" xMax="([\d.]+)" yMax="([\d.]+)">([^<]*)<', boxes)
    assert max(float(right) for _, right, _, _ in words) < 556  # inside the margin
    wanted = {
        word
        for text in page.texts(".claim h3, .claim th")
        for word in re.findall(r"\b[A-Z][a-z]+\b|undecided", text)
    }
    assert wanted <= {word for *_, word in words} and "Theorem" in wanted
    assert min(float(bottom) - float(top) for top, _, bottom, word in words if word in wanted) > 7
