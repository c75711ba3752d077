"""Renders junit.xml, which has a failure or an error exactly when the gate does not pass."""

from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from stockade_audit.core.results import Audit, Outcome
from stockade_audit.core.text import escape_block, escape_line
from stockade_audit.gate import GateDecision
from stockade_audit.gate.checks import FAILURE_OUTCOMES, CheckResult
from stockade_audit.report import tables
from stockade_audit.report.terminal import format_headline

_TAGS_BY_COUNT_ATTRIBUTE = {
    "tests": "testcase",
    "failures": "failure",
    "errors": "error",
    "skipped": "skipped",
}


def _add_element(parent: Element, tag: str, text: str = "", **attributes: str) -> Element:
    """Append an element to `parent`, with control characters escaped."""
    escaped_attributes = {name: escape_line(value) for name, value in attributes.items()}
    element = ElementTree.SubElement(parent, tag, escaped_attributes)
    element.text = escape_block(text) or None
    return element


def _add_check(suite: Element, check: CheckResult, is_failed: bool) -> None:
    result = check.worst_result
    test_case = _add_element(
        suite,
        "testcase",
        classname=f"{result.target}.{result.category}",
        name=result.check_name,
        time=f"{check.duration_s:.3f}",
    )
    if is_failed:
        text = f"{result.evidence}\n\nrepeat: {result.repro}"
        tag = "failure" if result.outcome in FAILURE_OUTCOMES else "error"
        _add_element(test_case, tag, text, type=result.outcome, message=format_headline(check))
    elif result.outcome is not Outcome.PASSED:
        is_unsupported = result.outcome is Outcome.UNSUPPORTED
        state = result.outcome if is_unsupported else f"waived ({result.outcome})"
        _add_element(test_case, "skipped", message=f"{state}: {result.evidence}")


def _add_gate_suite(root: Element, decision: GateDecision) -> None:
    """Add an error for each reason of `decision` that does not belong to a test case."""
    errors = [("the audit is valid", problem) for problem in decision.audit_problems]
    errors += [
        (f"{change.case} on {change.target} is still covered", change.detail)
        for change in decision.lost_coverage
    ]
    if errors:
        suite = _add_element(root, "testsuite", name="gate")
        for name, message in errors:
            test_case = _add_element(suite, "testcase", classname="gate", name=name)
            _add_element(test_case, "error", message=message)


def _set_count_attributes(element: Element) -> None:
    for attribute, tag in _TAGS_BY_COUNT_ATTRIBUTE.items():
        element.set(attribute, str(sum(1 for _ in element.iter(tag))))


def render_junit(audit: Audit, decision: GateDecision) -> str:
    root = Element("testsuites", name="stockade-audit", time=f"{audit.run.duration_s:.3f}")
    suites = {
        name: _add_element(root, "testsuite", name=name) for name in tables.list_target_names(audit)
    }
    failed_keys = decision.failed_keys
    for key, check in decision.checks.items():
        _add_check(suites[check.worst_result.target], check, key in failed_keys)
    _add_gate_suite(root, decision)
    for element in (root, *root):
        _set_count_attributes(element)
    ElementTree.indent(root)
    body = ElementTree.tostring(root, encoding="unicode")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{body}\n'
