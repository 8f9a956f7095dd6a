import json
import os
import shutil

import numpy as np
import pytest
import xarray as xr
from selenium import webdriver
from selenium.webdriver.common.by import By

from mdlsweep.report.judging.results import check_claims
from mdlsweep.report.page import write_report
from mdlsweep.report.troubles import troubles
from mdlsweep.statuses import encode_reasons, reasons

MARKUP = "<b>$x$</b><script>document.title = 1</script>"


@pytest.fixture(scope="module")
def troubled(small_tree):
    """A tree with a violation, a failed cell, an unproved one, adopted cells, and markup in its text."""
    risk = small_tree["risk"].to_dataset().sel(d=[5], alpha=[2], estimator=["mdl"]).copy(deep=True)
    risk["bound_sharp"] = risk.bound_sharp / 2
    cell = {"m": 200, "n": 300, "target": "principal", "seed": 1, "replicate": 0}
    risk.status.loc[cell] = 3
    risk["reason"] = encode_reasons(
        xr.where(risk.status == 3, f"ValueError: {MARKUP}", reasons(risk)).variable
    )
    risk.optimality_gap.loc[{**cell, "seed": 2}] = 0.5
    risk.attrs["failures"] = json.dumps([{"cell": cell, "traceback": f"Traceback\nValueError: {MARKUP}"}])
    risk.attrs["adopted"] = json.dumps([{"reason": MARKUP, "cells": 3}])
    config = {"studies": {"mine": {"plugins": MARKUP, "seeds": list(range(1000))}}}
    return xr.DataTree.from_dict({"/": xr.Dataset(attrs={"config": json.dumps(config)}), "mine": risk})


@pytest.fixture(scope="module")
def page(troubled, tmp_path_factory):
    return write_report(troubled, tmp_path_factory.mktemp("results"))


def test_figures_with_something_to_show_are_saved_in_both_formats(page):
    names = {path.name for path in (page.parent / "figures" / "mine").iterdir()}
    assert names == {
        f"{n}.{s}" for n in ("risk_chain", "bound_terms", "risk_against_m") for s in ("png", "pdf")
    }
    pdf = (page.parent / "figures/mine/risk_chain.pdf").read_bytes()
    assert pdf.startswith(b"%PDF") and b"/FontFile2" in pdf and b"/Type3" not in pdf


def test_the_findings_come_from_the_data(page, troubled):
    findings = [row["finding"] for row in json.loads((page.parent / "findings.json").read_text())]
    assert findings[0].startswith("Violated: Sharp bound.")
    point = troubled["mine"].to_dataset().sel(m=400, n=3000, target="principal")
    assert f"Mean risk is {float(point.risk.mean()):.2g} at d = 5, m = 400, n = 3,000" in findings[1]
    assert f"bound is {float(f'{float(point.bound.mean() / point.risk.mean()):.2g}'):g}× that" in findings[1]
    assert findings[2:] == [
        "Of 192 cells: 1 failed, 64 undefined, 1 where the search is not proved optimal.",
        "Unless stated, α = 2, σ = 1, target = principal, estimator = mdl.",
    ]
    assert "on to resolvability" in page.read_text()


def test_a_new_report_removes_only_its_own_stale_figures(page, troubled, tmp_path):
    folder = shutil.copytree(page.parent, tmp_path / "results")
    mine = [folder / "figures/mine/poster.png", tmp_path / "outside.png"]
    for path in mine:
        path.write_text("mine")
    index = folder / "figures/.written.json"
    index.write_text(json.dumps([*json.loads(index.read_text()), "../../outside.png"]))
    cube = troubled["mine"].to_dataset().assign_attrs(kind="unheard_of")
    write_report(xr.DataTree.from_dict({"mine": cube}), folder)
    assert list(folder.glob("figures/*/*")) == mine[:1] and mine[1].exists()
    assert "No claim applies" in (folder / "report.html").read_text()


def test_many_reasons_are_counted_and_not_listed():
    status = xr.DataArray(np.full(1000, 3), {"seed": range(1000)})
    found = troubles(
        xr.Dataset({"status": status, "reason": encode_reasons(status.seed.astype(str).variable)})
    )
    assert len(found) < 10 and sum(trouble.count for trouble in found) == 1000


@pytest.fixture(scope="module")
def browser(page, tmp_path_factory):
    chromium, driver = (
        shutil.which("chromium") or shutil.which("chromium-browser"),
        shutil.which("chromedriver"),
    )
    if not (chromium and driver):
        pytest.skip("the page is not tested in a browser: chromium and chromedriver are not on PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    disabled = ("gpu", "quic", "background-networking", "component-update", "sync")
    profile = f"user-data-dir={tmp_path_factory.mktemp('profile')}"
    for flag in ["headless", "no-first-run", profile, *(f"disable-{feature}" for feature in disabled)]:
        options.add_argument(f"--{flag}")
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    alone = shutil.copy(page, tmp_path_factory.mktemp("elsewhere") / "report.html")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as session:
        session.get(alone.as_uri())
        yield session


@pytest.mark.parametrize("width", [360, 1100, 1400])
def test_the_page_fits_the_screen(browser, width):
    screen = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
    assert browser.execute_script("return document.documentElement.scrollWidth") <= width


def test_the_page_is_whole_on_its_own(browser):
    images = browser.find_elements(By.TAG_NAME, "img")
    assert [image.get_property("naturalWidth") > 1000 for image in images] == [True] * 3
    for link in browser.find_elements(By.TAG_NAME, "a"):
        assert browser.find_elements(By.ID, link.get_dom_attribute("href").removeprefix("#"))
    assert browser.get_log("browser") == []


def test_the_page_shows_the_verdicts_and_the_troubles(browser, troubled):
    table = check_claims(troubled)
    shown = [cell.text for cell in browser.find_elements(By.CSS_SELECTOR, "table .verdict")]
    assert shown == table.verdict[table.checked > 0].tolist()
    text = browser.find_element(By.TAG_NAME, "main").text
    for words in ("Violated at d = 5", "1 failed", "64 undefined", "1 unproved", "adopted", "1,000 in all"):
        assert words in text


def test_markup_stays_text(browser):
    browser.find_element(By.TAG_NAME, "summary").click()
    assert not browser.find_elements(By.CSS_SELECTOR, "b, script")
    assert browser.find_element(By.TAG_NAME, "main").text.count(MARKUP) == 4
