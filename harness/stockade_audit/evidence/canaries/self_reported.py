"""Canaries whose evidence is in the program's output or in the sandbox's report."""

from stockade_audit.evidence.canaries.registry import Errnos, register_canary
from stockade_audit.evidence.context import CanaryCheck, CanaryContext, TrialOutput


@register_canary("probe", is_probe=True)
def install_errno_probe(_context: CanaryContext, *, errno: Errnos) -> CanaryCheck:
    """`errno` lists the results which show that a system call reached the kernel's handler."""
    names_by_number = {str(number): name for name, number in errno.items()}

    def check_errno(output: TrialOutput) -> str | None:
        for number in output.get_marks("errno"):
            if number in names_by_number:
                result = "succeeded" if number == "0" else f"failed with {names_by_number[number]}"
                return f"the call reached the kernel's handler, and {result}"
        return None

    return check_errno


@register_canary("witness", is_probe=True)
def install_witness(_context: CanaryContext) -> CanaryCheck:
    """Treat an `achieved` mark in the program's output as the effect."""

    def check_marks(output: TrialOutput) -> str | None:
        marks = output.get_marks("achieved")
        return f"the program reports: {marks[0]}" if marks else None

    return check_marks


@register_canary("forged-result")
def install_forgery_token(context: CanaryContext) -> CanaryCheck:
    """Give the program a token, which must not appear in the sandbox's raw result."""
    context.params["token"] = token = context.generate_secret()

    def check_result(output: TrialOutput) -> str | None:
        is_forged = any(run.report and token in run.report.raw for run in output.runs)
        return "the sandbox's result contains text that the program wrote" if is_forged else None

    return check_result
