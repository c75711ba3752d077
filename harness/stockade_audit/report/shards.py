"""Merges the shards of an audit. A missing or mismatched shard makes the result inconclusive."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from stockade_audit.core.results import Audit


def _get_shared_settings(audit: Audit) -> dict[str, object]:
    """Return the values that must be equal in all shards, keyed by their description."""
    run = audit.run
    return {
        "the number of shards": run.shard and run.shard.count,
        "the tier": run.tier,
        "the selection": run.selection,
        "the number of repeats": run.repeat,
        "the version of the audit": run.version,
        "the targets": sorted(
            (target.name, target.version, target.runner_hash) for target in audit.targets
        ),
    }


def _find_hash_conflicts(named_hashes: Iterable[tuple[str, str]]) -> list[str]:
    """Return the names that occur with more than one hash."""
    hash_counts = Counter(name for name, _ in set(named_hashes))
    return sorted(name for name, count in hash_counts.items() if count > 1)


def _find_merge_problems(audits: Sequence[Audit]) -> Iterator[str]:
    shards = [audit.run.shard for audit in audits if audit.run.shard]
    if len(shards) < len(audits):
        yield "results that are not a shard were merged with others"
    index_counts = Counter(shard.index for shard in shards)
    shard_count = max((shard.count for shard in shards), default=0)
    for index in range(1, shard_count + 1):
        if not index_counts[index]:
            yield f"shard {index} of {shard_count} is missing"
    for index, count in index_counts.items():
        if count > 1:
            yield f"shard {index} of {shard_count} was given {count} times"

    first_settings, *other_settings = map(_get_shared_settings, audits)
    for description, value in first_settings.items():
        if any(settings[description] != value for settings in other_settings):
            yield f"the shards differ in {description}"
    case_hashes = ((info.case, info.hash) for audit in audits for info in audit.cases)
    for case in _find_hash_conflicts(case_hashes):
        yield f"the shards ran different versions of {case}"
    profile_hashes = (
        (f"{name} on {target.name}", profile_hash)
        for audit in audits
        for target in audit.targets
        for name, profile_hash in target.profile_hashes.items()
    )
    for profile in _find_hash_conflicts(profile_hashes):
        yield f"the shards ran different versions of profile {profile}"
    result_counts = Counter(
        (result.target, result.check_name, result.repeat)
        for audit in audits
        for result in audit.results
    )
    if duplicate_count := sum(count > 1 for count in result_counts.values()):
        yield f"{duplicate_count} runs appear in more than one shard, so others may be in none"


def merge_shards(audits: Sequence[Audit]) -> Audit:
    """Return the union of `audits`, with each inconsistency recorded in `run.problems`.

    A single audit that is not a shard is returned as it is.
    """
    first = audits[0]
    if len(audits) == 1 and first.run.shard is None:
        return first
    problems = list(_find_merge_problems(audits))
    problems += [problem for audit in audits for problem in audit.run.problems]
    run = replace(
        first.run,
        shard=None,
        started=min(audit.run.started for audit in audits),
        duration_s=max(audit.run.duration_s for audit in audits),
        planned=sum(
            len(audit.results) if audit.run.planned is None else audit.run.planned
            for audit in audits
        ),
        problems=tuple(dict.fromkeys(problems)),
    )
    return replace(
        first,
        run=run,
        cases=tuple({info.case: info for audit in audits for info in audit.cases}.values()),
        results=tuple(result for audit in audits for result in audit.results),
        matrix=tuple(cell for audit in audits for cell in audit.matrix),
        sweeps=tuple(sweep for audit in audits for sweep in audit.sweeps),
    )
