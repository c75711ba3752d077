"""Determines the exit status of an audit from its results, a baseline and waivers.

`decision.evaluate_gate` is the entry point. It merges the repetitions of each check (`checks`),
verifies that the audit is complete (`completeness`), compares it with the `baseline` (`changes`),
and applies the `waivers`. `report` presents the resulting `GateDecision`.
"""

from stockade_audit.gate.decision import GateDecision, GatePolicy, GateStatus, evaluate_gate

__all__ = ["GateDecision", "GatePolicy", "GateStatus", "evaluate_gate"]
