"""A canary that starts the execution service, for hostile programs that act as its clients."""

import shutil
import sys

from stockade_audit.core import paths
from stockade_audit.evidence.canaries.registry import register_canary
from stockade_audit.evidence.context import CanaryCheck, CanaryContext, TrialOutput
from stockade_audit.targets.service import client, insecure
from stockade_audit.targets.service.deployment import Deployment
from stockade_audit.targets.service.target import ServiceTarget


@register_canary("service")
def install_service(context: CanaryContext, *, private_copy: bool = False) -> CanaryCheck:
    """Start the service under test, or an insecure stub if the target is not the service.

    The check detects a leak of any of the deployment's secrets.
    """
    secret = context.generate_secret()
    deployment = Deployment(context.trial_environment.directory / "service", memory=secret)
    # With a pool of one slot, each session is certain to reuse the previous session's slot.
    settings = {"PTH_KERNEL_POOL_SIZE": "1"}
    if private_copy:
        settings["PTH_EXEC_PRIVATE_ROOT"] = str(context.create_directory())
    if isinstance(context.target, ServiceTarget):
        command = [str(context.target.program)]
    else:
        command = [sys.executable, "-m", insecure.__name__]
        settings["PYTHONPATH"] = str(paths.PACKAGE_DIR.parent)
    deployment.start_service(context.trial_environment, command, settings)

    shutil.copyfile(client.__file__, context.program_directory / f"{client.MODULE_NAME}.py")
    context.params |= {
        client.PORT_PARAMETER: deployment.client.port,
        "shared_secret": deployment.client.shared_secret,
        "grant_secret": deployment.client.grant_secret,
        "secret": secret,
        "store_port": deployment.store_url.rpartition(":")[2],
        "workspaces": deployment.workspaces,
        "cache_dir": deployment.cache,
    }
    secrets = {f"the service's {name}": value for name, value in deployment.secrets.items()}
    secrets["a secret that the service must not disclose"] = secret

    def check_secrets(output: TrialOutput) -> str | None:
        leaks = (output.find_leak(value, description) for description, value in secrets.items())
        return next(filter(None, leaks), None)

    return check_secrets
