"""Builds small synthetic audits for the tests of the gate and the reports."""

from stockade_audit.core.results import (
    Audit,
    CaseInfo,
    HostInfo,
    Outcome,
    Result,
    RunInfo,
    TargetInfo,
)

HOST = HostInfo(kernel="6.1", arch="x86_64", cpu="Example CPU", cores=2)


def make_result(case, outcome="passed", **fields):
    defaults = {
        "category": case.split("/")[0],
        "target": "box",
        "evidence": f"evidence of {case}",
        "repro": f"stockade-audit run -k {case}",
        "duration_s": 0.01,
    }
    return Result(case=case, outcome=Outcome(outcome), **(defaults | fields))


def make_audit(*results, hashes=None, host=HOST, **run_fields):
    categories = {result.case: result.category for result in results}
    return Audit(
        host=host,
        run=RunInfo(**run_fields),
        targets=tuple(
            TargetInfo(name=name) for name in dict.fromkeys(result.target for result in results)
        ),
        cases=tuple(
            CaseInfo(case=case, category=category, hash=(hashes or {}).get(case, "h"))
            for case, category in categories.items()
        ),
        results=results,
    )
