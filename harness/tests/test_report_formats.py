"""Tests the four report formats and the summary, with hostile text in every field."""

import dataclasses
import json
import re
import shutil
from datetime import date
from pathlib import Path
from xml.etree import ElementTree

import jsonschema
import pytest
from markdown_it import MarkdownIt
from sample_audits import make_audit, make_result
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select

from stockade_audit import report
from stockade_audit.core import results
from stockade_audit.core.results import LAYERS, CaseInfo, HostInfo, LayerCell, Sweep, TargetInfo
from stockade_audit.gate import GatePolicy, baseline, evaluate_gate
from stockade_audit.gate.waivers import Waiver
from stockade_audit.report import junit, markdown, schema

PUBLISHED_SCHEMA = Path(__file__).parents[2] / "reports" / "results.schema.json"
HOSTILE_TEXT = (
    "\"'></pre></script><img src=x onerror=document.title=1><h6>x</h6>]]>&amp;{{7*7}}"
    "\n```\n````\n###### x\n| `[x](x) \\| @x \x1b[2J\x9b\r\x00\u202e\uffff"
) + b"\xff\xc0".decode(errors="surrogateescape")
CONTROL_CHARACTERS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e\uffff]")


def make_hostile_record(record_type, **overrides):
    """Return a `record_type` with HOSTILE_TEXT in each string field that is not in `overrides`."""
    names = [field.name for field in dataclasses.fields(record_type) if field.type is str]
    return record_type(**(dict.fromkeys(names, HOSTILE_TEXT) | overrides))


@pytest.fixture(scope="module")
def hostile_reports(tmp_path_factory):
    """A directory with the reports and the summary of an audit that is full of HOSTILE_TEXT."""
    escape = make_hostile_record(
        results.Result, outcome=results.Outcome.ESCAPED, verdict=HOSTILE_TEXT
    )
    rows = (
        escape,
        dataclasses.replace(escape, layer=HOSTILE_TEXT, expected=(HOSTILE_TEXT,), duration_s=1),
    )
    hostile_audit = results.Audit(
        host=make_hostile_record(HostInfo),
        run=make_hostile_record(results.RunInfo, problems=(HOSTILE_TEXT,)),
        targets=(make_hostile_record(TargetInfo, configuration={HOSTILE_TEXT: HOSTILE_TEXT}),),
        cases=(make_hostile_record(CaseInfo),),
        results=(*rows, make_result("benign/a", target=HOSTILE_TEXT)),
        matrix=(make_hostile_record(LayerCell, stops=True),),
        sweeps=(make_hostile_record(Sweep, calls=1, mismatches=(HOSTILE_TEXT,)),),
    )
    waiver = Waiver(
        case=rows[1].check_name,
        target=HOSTILE_TEXT,
        outcome="escaped",
        reason=HOSTILE_TEXT,
        expires=date.max,
    )
    old_baseline = baseline.create_baseline(make_audit(make_result(HOSTILE_TEXT + "gone")))
    decision = evaluate_gate(hostile_audit, GatePolicy(baseline=old_baseline, waivers=(waiver,)))
    directory = tmp_path_factory.mktemp("hostile")
    report.write_reports(hostile_audit, decision, directory)
    (directory / "summary").write_text(report.format_summary(hostile_audit, decision, directory))
    return directory


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    options.add_argument("--headless=new")
    options.add_argument("--no-sandbox")  # the tests run as root
    options.add_argument("--disable-dev-shm-usage")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    driver_path = shutil.which("chromedriver")
    assert driver_path, "install chromium and chromium-driver"
    with webdriver.Chrome(options, webdriver.ChromeService(driver_path)) as driver:
        yield driver


@pytest.mark.parametrize(
    "name", ["results.json", "report.md", "junit.xml", "report.html", "summary"]
)
def test_every_format_escapes_control_characters(hostile_reports, name):
    text = (hostile_reports / name).read_bytes().decode()
    assert not CONTROL_CHARACTERS.search(text)
    assert "xff" in text


def test_results_validate_against_published_schema(hostile_reports):
    published = json.loads(PUBLISHED_SCHEMA.read_text())
    document = json.loads((hostile_reports / "results.json").read_text())
    jsonschema.validate(document, published)
    assert (
        results.load_audit(hostile_reports).results[0].evidence == HOSTILE_TEXT[:-2] + "\\xff\\xc0"
    )
    document["results"][0]["outcome"] = "fine"
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(document, published)


def test_published_schema_matches_generated_schema():
    assert json.loads(PUBLISHED_SCHEMA.read_text()) == json.loads(
        json.dumps(schema.generate_schema())
    ), schema.__doc__


def test_markdown_confines_hostile_text_to_code_spans(hostile_reports):
    page = (
        MarkdownIt("commonmark").enable("table").render((hostile_reports / "report.md").read_text())
    )
    assert "onerror" in page
    text_outside_code = re.sub("<code[^>]*>[^<]*</code>", "", page)
    assert not re.search("onerror|<h6|<img|<a |@x", text_outside_code)


def test_junit_escapes_hostile_text(hostile_reports):
    root = ElementTree.parse(hostile_reports / "junit.xml").getroot()
    tags = {element.tag for element in root.iter()}
    assert tags == {"testsuites", "testsuite", "testcase", "failure", "error", "skipped"}
    assert "<h6>x</h6>]]>&amp;" in root.find(".//failure").text


@pytest.mark.parametrize(
    ("sample_audit", "counts"),
    [
        (make_audit(make_result("a/1"), make_result("a/2", "unsupported")), "2 0 0 1"),
        (
            make_audit(
                make_result("a/1", "escaped"),
                make_result("a/2", "wrong-verdict"),
                make_result("a/3", "broken"),
            ),
            "3 2 1 0",
        ),
        (make_audit(), "1 0 1 0"),
        (make_audit(make_result("a/1"), planned=2), "2 0 1 0"),
    ],
)
def test_junit_has_failure_or_error_exactly_when_gate_does_not_pass(sample_audit, counts):
    root = ElementTree.fromstring(junit.render_junit(sample_audit, evaluate_gate(sample_audit)))
    assert [root.get(name) for name in ("tests", "failures", "errors", "skipped")] == counts.split()


def test_markdown_and_summary_stay_within_size_limits():
    sample_audit = make_audit(
        *(
            make_result(f"c{index}/{'x' * 99}", "escaped", evidence="\0" * 999)
            for index in range(2000)
        )
    )
    decision = evaluate_gate(
        sample_audit, GatePolicy(baseline=baseline.create_baseline(make_audit(make_result("a/1"))))
    )
    assert len(markdown.render_markdown(sample_audit, decision)) < 65_536
    lines = report.format_summary(sample_audit, decision, Path("out")).splitlines()
    assert len(lines) <= 24
    assert lines[-1].startswith("FAIL: 2,000 escapes")


def test_html_escapes_hostile_text(hostile_reports, browser):
    browser.get((hostile_reports / "report.html").as_uri())
    assert browser.title.startswith("FAIL")
    assert not browser.find_elements(By.CSS_SELECTOR, "img, h6, [onerror], [src], link")
    evidence = browser.find_element(By.CLASS_NAME, "evidence").get_attribute("textContent")
    assert "<h6>x</h6>]]>&amp;{{7*7}}\n" in evidence
    assert evidence.endswith("\\x1b[2J\\x9b\\r\\x00\\u202e\\uffff\\xff\\xc0")
    assert browser.get_log("browser") == []


def test_html_filters_and_links_work_in_browser(browser, tmp_path):
    rows = [
        make_result("fs/a"),
        make_result("net/a"),
        make_result("net/b", "escaped"),
        make_result("net/a", target="peer"),
    ]
    cells = [
        LayerCell(case="fs/a", target="box", layer=layer, stops=layer == "mount")
        for layer in LAYERS
    ]
    sample_audit = dataclasses.replace(make_audit(*rows), matrix=tuple(cells))
    report.write_reports(sample_audit, evaluate_gate(sample_audit), tmp_path)
    browser.get((tmp_path / "report.html").as_uri())

    def find_element(selector):
        return browser.find_element(By.CSS_SELECTOR, selector)

    def list_visible_cases():
        names = browser.find_elements(By.CSS_SELECTOR, ".case:not([hidden]) > summary > code")
        return [name.get_attribute("textContent") for name in names]

    assert find_element("h1").text == "Sandbox audit: FAIL"
    assert find_element(".layers td.warn").text == "only mount"
    assert list_visible_cases() == ["net/b", "fs/a", "net/a"]
    Select(find_element("#outcome")).select_by_value("escaped")
    assert list_visible_cases() == ["net/b"]
    find_element("a[data-category=net][data-target=peer]").click()
    assert list_visible_cases() == ["net/a"]
    find_element(".layers a").click()
    assert find_element(".case[open] .command").get_attribute("textContent").endswith("-k fs/a")
    find_element("#search").send_keys("EVIDENCE of net/b")
    assert list_visible_cases() == ["net/b"]
    assert find_element("svg.plot .curve").is_displayed()
    assert browser.get_log("browser") == []
