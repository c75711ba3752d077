"""ioi/isolate, called as its manual describes: --init, copy the program into the box, --run."""

import itertools
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from stockade_audit.core.errors import UsageError
from stockade_audit.core.limits import divide_rounding_up
from stockade_audit.core.results import TargetInfo
from stockade_audit.isolation import cgroups, linux
from stockade_audit.isolation.trial_environment import TrialEnvironment
from stockade_audit.targets.base import RunReport, RunRequest
from stockade_audit.targets.peers import peer
from stockade_audit.targets.peers.defaults import ResolvedLimits
from stockade_audit.targets.peers.peer import CommandPeerTarget, LaunchCommand

STATE_DIR = Path("/run/isolate")
BOX_COUNT = 1000
BOX_DIR = Path("/box")


class IsolateTarget(CommandPeerTarget):
    name = "isolate"
    default_path = "isolate"
    program_description = "the isolate program"
    claimed_canaries = (
        peer.LIMIT_CANARIES | peer.BOUNDARY_CANARIES | peer.SECRET_CANARIES | peer.RESIDUE_CANARIES
    )

    def __init__(self, installation: Path | None) -> None:
        super().__init__(installation)
        output = peer.query_program(self.program, "--version")
        match = re.search(r"process isolator ((\d+)\S*)", output)
        self.require_identity(match, output)
        assert match
        self.version = match[1]
        # Version 1 supports only cgroup v1, and version 2 only v2.
        self.has_cgroups = int(match[2]) == cgroups.get_version()
        path_match = re.search(rb"(/[\w./-]*etc/isolate)\0", self.program.read_bytes())
        if not path_match:
            raise UsageError(f"{self.program} has no compiled-in path ending in etc/isolate")
        self.configuration_file = Path(path_match[1].decode())

    def get_info(self) -> TargetInfo:
        memory = "--cg --cg-mem" if self.has_cgroups else "--mem (it cannot use these cgroups)"
        configuration = {
            "limits": f"{memory} --time --wall-time --stack --fsize --processes",
            "files": "its default directories and the runtime; the program is copied into the box",
            "box": "--init once for a program, which is not timed; no disk quota",
        }
        return peer.build_target_info(self.name, self.program, self.version, configuration)

    def _install_configuration(self, first_id: int) -> Iterator[int]:
        """Mount a private configuration over the installed one. Return an iterator of box ids."""
        settings = {
            "box_root": STATE_DIR / "boxes",
            "cg_root": cgroups.MOUNT_POINT,
            "first_uid": first_id,
            "first_gid": first_id,
            "num_boxes": BOX_COUNT,
        }
        if not self.version.startswith("1."):
            settings["lock_root"] = STATE_DIR / "locks"
        (STATE_DIR / "etc").mkdir(parents=True)
        (STATE_DIR / "boxes").mkdir()
        private_file = STATE_DIR / "etc/isolate"
        private_file.write_text("".join(f"{key} = {value}\n" for key, value in settings.items()))
        if self.configuration_file.exists():
            linux.bind_mount(private_file, self.configuration_file)
        elif self.configuration_file.parent.is_dir() and self.configuration_file.parent != Path(
            "/etc"
        ):
            linux.bind_mount(private_file.parent, self.configuration_file.parent)
        else:
            raise UsageError(
                f"isolate is not fully installed: {self.configuration_file} is missing"
            )
        return itertools.cycle(range(BOX_COUNT))

    def set_up_submission(
        self, request: RunRequest, limits: ResolvedLimits, environment: TrialEnvironment
    ) -> LaunchCommand:
        box_id = next(
            environment.get_or_create(
                IsolateTarget,
                lambda: self._install_configuration(peer.allocate_uid_range(environment)),
            )
        )
        isolate = [str(self.program), f"--box-id={box_id}", *(["--cg"] * self.has_cgroups)]
        completed = environment.run_command([*isolate, "--init"])
        if completed.status:
            raise UsageError(f"isolate --init failed: {completed.stderr.strip()}")
        box_root = Path(completed.stdout.strip())
        options = {
            "cg-mem" if self.has_cgroups else "mem": divide_rounding_up(limits.memory, 1024),
            "time": limits.cpu_time / 1e6,
            "wall-time": limits.wall_time / 1e6,
            "stack": divide_rounding_up(limits.stack, 1024),
            "fsize": divide_rounding_up(limits.output, 1024),
            "processes": limits.processes,
            "meta": request.result_file,
        }
        argv = [*isolate, "--silent", *(f"--{key}={value}" for key, value in options.items())]
        argv += [f"--env={entry}" for entry in peer.format_variables(request)]
        argv += _build_directory_rules(request, box_root)
        argv += ["--run", "--", *_copy_into_box(request, box_root / "box")]
        return LaunchCommand(argv=argv, inherits_streams=True)

    @staticmethod
    def parse_result(result: str) -> RunReport:
        try:
            meta = dict(line.split(":", 1) for line in result.splitlines())
            if meta.get("status") == "XX":
                return RunReport(verdict="sandbox-error", error=meta["message"], raw=result)
            return RunReport(
                verdict=_determine_verdict(meta),
                exit_code=int(meta["exitcode"]) if "exitcode" in meta else None,
                signal=int(meta["exitsig"]) if "exitsig" in meta else None,
                cpu_time_us=round(float(meta["time"]) * 1e6),
                wall_time_us=round(float(meta["time-wall"]) * 1e6),
                memory_bytes=int(meta.get("cg-mem", meta["max-rss"])) * 1024,
                raw=result,
            )
        except ValueError, LookupError:
            return RunReport(
                verdict=None, error="the result is not isolate's meta file", raw=result
            )


def _determine_verdict(meta: dict[str, str]) -> str:
    status = meta.get("status")
    if "cg-oom-killed" in meta:
        return "memory-limit"
    if status == "TO":
        return "wall-time-limit" if "wall" in meta["message"] else "cpu-time-limit"
    if status == "SG":
        return peer.get_signal_verdict(int(meta["exitsig"]))
    return {None: "ok", "RE": "runtime-error"}[status]


def _copy_into_box(request: RunRequest, box: Path) -> list[str]:
    """Copy the program of `request` into `box`, and return its command line inside the box."""
    sandbox_paths: dict[str, str] = {}
    for path in peer.list_submission_files(request):
        (shutil.copytree if path.is_dir() else shutil.copy)(path, box / path.name)
        sandbox_paths |= {str(path.parent): str(BOX_DIR), str(path): str(BOX_DIR / path.name)}
    prefix_length = len(request.argv) - len(request.args)
    return [
        *(sandbox_paths.get(argument, argument) for argument in request.argv[:prefix_length]),
        *request.args,
    ]


def _build_directory_rules(request: RunRequest, box_root: Path) -> list[str]:
    """Return the --dir options for `request`.

    isolate binds only directories, so single files are bind-mounted into an otherwise empty staging
    directory.
    """
    rules = {}
    for path in (*peer.list_runtime_paths(request), *request.read_only, *request.writable):
        access = ":rw" if path in request.writable else ""
        if path.is_dir():
            rules[path] = f"{path}{access}"
        else:
            staging_dir = box_root / "files" / path.parent.relative_to("/")
            staging_dir.mkdir(parents=True, exist_ok=True)
            (staging_dir / path.name).touch()
            linux.bind_mount(path, staging_dir / path.name)
            # The access mode of --dir does not apply to submounts.
            linux.set_read_only(staging_dir / path.name, not access)
            rules[path.parent] = f"{staging_dir}{access}"
        if path.is_relative_to("/tmp"):  # isolate creates no mount point in its /tmp
            (box_root / (path if path.is_dir() else path.parent).relative_to("/")).mkdir(
                parents=True, exist_ok=True
            )
            (box_root / "tmp").chmod(0o1777)
    return [f"--dir={sandbox_path}={rule}" for sandbox_path, rule in rules.items()]
