"""The report, in headless Chromium."""

import os
import shutil

import pytest
from helpers import Project, claims_table
from playwright.sync_api import sync_playwright

HOSTILE = "<img src=x onerror=alert(1)>$a$"


@pytest.fixture(scope="module")
def browser():
    found = next(
        filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
    )
    if not found and not os.environ.get("CI"):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=found, args=["--disable-background-networking"]
        )


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("report"))
    table = (
        claims_table(600)
        .rename(columns={"channel": "渠道"})
        .replace("web", HOSTILE)
        .replace("phone", "电话")
    )
    table[HOSTILE] = table["渠道"].str.len()
    table.to_csv(project.folder / "d.csv", index=False)
    project.write(
        "é #1.yaml", "task: classification\ndata: d.csv\ntarget: 渠道\nmodels: [lightgbm]"
    )
    project.run("é #1.yaml")
    assert "Leak alarm: <img" in project.last.stdout
    return project.results


def visit(browser, path, width=1280):
    page, trouble = browser.new_page(viewport={"width": width, "height": 800}), []
    page.on(
        "request", lambda request: request.url.startswith("file:") or trouble.append(request.url)
    )
    for event in "dialog", "pageerror", "requestfailed":
        page.on(event, lambda what: trouble.append(what))
    page.goto(path.as_uri())
    return page, trouble


@pytest.mark.parametrize("width", [1280, 375])
def test_it_opens_offline_and_fits_the_screen(browser, default_build, width):
    for name in "fraud/report.html", "sales/report.html", "index.html":
        page, trouble = visit(browser, default_build.results / name, width)
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert trouble == []


def test_it_leads_with_the_answer_and_has_its_plots(browser, default_build):
    wanted = {
        "fraud": {"Precision against recall", "ROC curve", "Confusion counts", "Learning curves"},
        "sales": {
            "Forecast against actual",
            "Residuals",
            "Clean against contaminated",
            "Quality against cost",
        },
    }
    for study, titles in wanted.items():
        page, _ = visit(browser, default_build.results / study / "report.html")
        assert "the best baseline" in page.locator("section").first.inner_text()
        assert all(
            page.get_by_role("img", name=title).locator("svg").is_visible() for title in titles
        )


def test_tables_sort_by_value(browser, default_build):
    page, _ = visit(browser, default_build.results / "sales/report.html")
    table = page.locator("table", has_text="valid RMSE")
    for descending in False, True:
        table.get_by_role("button", name="test bias").click()
        values = table.locator("td:nth-child(7)").evaluate_all(
            "cells => cells.map(c => +c.dataset.value)"
        )
        assert len(values) > 10
        assert values == sorted(values, reverse=descending)


def test_users_text_stays_text(browser, results):
    page, trouble = visit(browser, results / "index.html")
    page.get_by_role("link", name="é #1").click()
    assert f"{HOSTILE} alone nearly gives the target" in page.locator("#alarms").inner_text()
    labels = page.get_by_role("img", name="Confusion counts").locator("text").all_text_contents()
    assert {"电话", "café", "actual 渠道"} <= set(labels)
    assert (page.locator("img").count(), trouble) == (0, [])
