"""The web console in headless Chromium. Set E2E_SCREENSHOTS to a folder to keep a picture of each page."""

import csv
import os
import shutil
from pathlib import Path

import pytest
from harness import PATIENCE_SECONDS, Demo, Firn, eventually

pytestmark = pytest.mark.slow

# With these, Chromium looks up no name and calls no service of its own.
LOOPBACK_ONLY = [
    "--disable-background-networking",
    "--disable-gpu",
    "--disable-quic",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright  # only `make e2e-full` installs it

    chromium = os.environ.get("E2E_CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    assert chromium, "install Chromium, or name it in E2E_CHROMIUM"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=LOOPBACK_ONLY)


@pytest.fixture(scope="module")
def demo():
    with Demo() as server:
        yield server


@pytest.fixture
def tab(browser):
    """A new tab, which fails its test on a script's error or a load that the page's policy blocks."""
    page = browser.new_page(viewport={"width": 1360, "height": 860})
    page.set_default_timeout(PATIENCE_SECONDS * 1000)
    faults = []
    page.on("pageerror", faults.append)
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    yield page
    page.close()
    assert faults == []


@pytest.fixture
def page(tab, demo):
    tab.goto(demo.url)
    log_in(tab, "firn", "")
    tab.wait_for_selector("#tree a")
    return tab


def log_in(page, user, password):
    page.fill("[name=user]", user)
    page.fill("[name=password]", password)
    page.click("text=Log in")


def picture(page, name):
    if folder := os.environ.get("E2E_SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"{name}.png"))


def shows(page, selector, texts):
    eventually(page.locator(selector).all_text_contents, texts)


def mentions(page, selector, text):
    page.locator(selector, has_text=text).first.wait_for()


def run_all(page, script):
    page.fill("#sql", script)
    page.click("#run-all")
    page.wait_for_selector("#run:enabled")


CELLS = ".grid td:not(.rest)"


def test_the_worksheet_runs_the_statement_at_the_cursor(page):
    page.fill("#sql", "SELECT 'not; this';\nSELECT 11 / 3, NULL, DATE '2024-03-05', 9007199254740993;")
    page.press("#sql", "Control+Enter")
    shows(page, CELLS, ["3.666667", "NULL", "2024-03-05", "9007199254740993"])
    page.press("#sql", "Control+Home")
    page.press("#sql", "Control+Enter")
    shows(page, CELLS, ["not; this"])

    run_all(page, "-- The coldest days\nSELECT *, 'alps' AS range\nFROM daily\nORDER BY celsius\nLIMIT 50;")
    mentions(page, "#status", "50 rows")
    page.wait_for_selector(CELLS)
    picture(page, "worksheet")
    page.reload()
    page.wait_for_selector("#tree a")
    assert "coldest" in page.input_value("#sql")


def test_an_error_is_pointed_at(page):
    run_all(page, "SELECT 1;\nSELECT '🏔',\n  '🏔', nothing FROM stations;\nDROP TABLE countries;")
    mentions(page, ".problem", "invalid identifier 'NOTHING'")
    shows(page, "mark", ["nothing"])
    assert page.evaluate("sql.value.slice(sql.selectionStart)").startswith("nothing")
    picture(page, "error")
    run_all(page, "SELECT COUNT(*) FROM countries")
    shows(page, CELLS, ["3"])


def test_a_statement_can_be_cancelled(page):
    page.fill("#sql", "SELECT SYSTEM$WAIT(1, 'HOURS')")
    page.click("#run")
    mentions(page, "#status", "Running for")
    page.click("#cancel")
    mentions(page, "#result .problem", "cancel")


def test_data_stays_text(page):
    markup = "<b>a</b>/#%"
    run_all(page, f"""CREATE TABLE "{markup}" AS SELECT '{markup}' AS "=h", '=1+1' f, -5 n, '' e""")
    run_all(page, f'SELECT * FROM "{markup}"')
    shows(page, CELLS, [markup, "=1+1", "-5", ""])
    with page.expect_download() as download:
        page.click("#download")
    with open(download.value.path(), newline="") as file:
        assert list(csv.reader(file)) == [["'=h", "F", "N", "E"], [markup, "'=1+1", "-5", ""]]
    page.locator("#tree a", has_text=markup).click()
    mentions(page, "#definition", markup)
    page.click("nav >> text=History")
    mentions(page, ".statement", markup)
    assert page.locator("b").count() == 0
    page.click("nav >> text=Worksheet")
    run_all(page, f'DROP TABLE "{markup}"')
    shows(page, "#tree a span", ["COUNTRIES", "DAILY", "READINGS", "STATIONS"])


def test_a_large_result_scrolls_and_downloads_whole(page):
    run_all(page, "SELECT SEQ4() AS n FROM TABLE(GENERATOR(ROWCOUNT => 300000)) ORDER BY 1")
    eventually(page.locator(CELLS).count, 200)
    page.locator(".rows .empty").scroll_into_view_if_needed()
    eventually(page.locator(CELLS).count, 400)
    with page.expect_download() as download:
        page.click("#download")
    assert Path(download.value.path()).read_text().split() == ['"N"', *map(str, range(300000))]


def test_the_history_has_pruning_and_the_emitted_sql(page):
    run_all(page, "SELECT MIN(celsius) FROM readings WHERE taken >= '2025-03-01' AND station = 'Pitztal'")
    page.click("nav >> text=History")
    latest = page.locator("tr.summary").first
    assert "Pitztal" in latest.text_content()
    assert latest.locator(".pruned").text_content() == "5 of 7"
    latest.click()
    mentions(page, ".emitted", "read_parquet")
    assert "'Pitztal'" in page.text_content(".emitted")
    picture(page, "history")
    page.fill("[type=search]", "system$firn")
    mentions(page, ".empty", "No statements")


def test_an_iceberg_table_has_a_page(page):
    page.click("#tree >> text=READINGS")
    shows(page, "#columns td:first-child", ["STATION", "TAKEN", "CELSIUS", "SNOW_CM"])
    shows(page, "#refresh .badge", ["Automatic"])
    mentions(page, "#refresh", "alps.readings in WEATHER")
    months = ["2024-10", "2024-11", "2024-12", "2025-01", "2025-02", "2025-03", "2025-04"]
    shows(page, "#partitions code", [f"month(taken)={month}" for month in months])
    shows(page, "#snapshots strong", ["append"] * 7)
    mentions(page, "#snapshots .current", "+3,600 rows")  # 30 days of five stations
    mentions(page, "#definition", "ICEBERG TABLE")
    widths = page.eval_on_selector_all("#partitions i", "bars => bars.map(bar => bar.offsetWidth)")
    assert 0 < widths[0] < widths[2] < widths[5]
    picture(page, "iceberg")
    page.emulate_media(color_scheme="dark")
    picture(page, "iceberg-dark")

    page.click("text=Preview rows")
    mentions(page, "#status", "100 rows")
    page.click("#tree >> text=DAILY")
    mentions(page, "#definition", "FROM readings")
    picture(page, "view")


def test_a_row_opens_to_show_long_values(page):
    run_all(page, "SELECT REPEAT('long text ', 40), {'a': [1, 2]}, '2024-03-05 10:20'::TIMESTAMP")
    cells = page.locator(".grid td > div")
    cells.first.click()
    text, nested, time = (cell.bounding_box() for cell in cells.all())
    assert text["width"] > 300 and text["height"] > 4 * time["height"] and nested["height"] == 6 * time["height"]
    picture(page, "row")


def test_firn_s_own_tables_say_what_they_are(page):
    run_all(
        page,
        """CREATE SCHEMA own; CREATE ICEBERG TABLE ledger AS SELECT 1 AS n;
        CREATE DYNAMIC TABLE total TARGET_LAG = DOWNSTREAM WAREHOUSE = compute_wh AS SELECT SUM(n) n FROM ledger""",
    )
    page.click("#tree >> text=LEDGER")
    shows(page, "#refresh .badge", ["Always current"])
    page.click("#tree >> text=TOTAL")
    shows(page, "h1 .badge", ["Dynamic table"])
    mentions(page, "#definition", "DOWNSTREAM")


def test_it_shares_the_login(tab):
    with Firn("--strict", lake_port=None) as firn:
        firn.execute("CREATE DATABASE d; CREATE TABLE t AS SELECT 1 n; CREATE USER guide PASSWORD = 'rope and axe'")
        tab.goto(f"http://127.0.0.1:{firn.port}")
        log_in(tab, "guide", "wrong")
        mentions(tab, "#login-problem", "password")
        assert tab.is_hidden("#app")
        picture(tab, "login")

        log_in(tab, "guide", "rope and axe")
        run_all(tab, "SELECT CURRENT_USER() FROM d.public.t")
        shows(tab, CELLS, ["GUIDE"])
        assert "rope" not in tab.evaluate("JSON.stringify([sessionStorage, localStorage])")
        tab.click("nav >> text=History")
        shows(tab, "td.statement", ["SELECT CURRENT_USER() FROM d.public.t"])
        tab.click("tr.summary")
        mentions(tab, ".emitted", "SELECT")

        with tab.expect_navigation():
            tab.click("#logout")
        tab.wait_for_selector("#login")
        assert tab.input_value("#sql") == ""
