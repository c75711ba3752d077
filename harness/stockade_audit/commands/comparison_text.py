"""Text that the benchmark report and the scorecard have in common."""

from collections.abc import Iterable, Sequence

from stockade_audit.core.results import HostInfo, TargetInfo
from stockade_audit.core.text import format_markdown_code


def format_host(host: HostInfo) -> str:
    return (
        f"{host.cores} cores of {host.cpu}, {host.memory_bytes / 2**30:.0f} GiB, {host.os}, "
        f"Linux {host.kernel} on {host.arch}, cgroup {host.cgroup}"
    )


def format_markdown_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Format cells that are already Markdown. Unlike an audit report's, it is never truncated."""
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


def format_sandbox_table(infos: Iterable[TargetInfo]) -> str:
    """Format each sandbox's version and configuration, without the host-specific runner path."""
    rows = []
    for info in infos:
        identifiers = filter(None, (info.version, info.runner_hash[:12]))
        settings = (
            f"{key}: {value}" for key, value in info.configuration.items() if key != "runner"
        )
        rows.append(
            [
                format_markdown_code(info.name),
                " ".join(map(format_markdown_code, identifiers)),
                "<br>".join(map(format_markdown_code, settings)),
            ]
        )
    return format_markdown_table(["sandbox", "version and SHA-256", "configuration"], rows)
