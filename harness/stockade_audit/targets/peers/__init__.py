"""Adapters for other sandboxes, which the user installs and selects with `--target NAME=PATH`."""

from collections.abc import Callable
from pathlib import Path

from stockade_audit.targets.base import Target
from stockade_audit.targets.peers.hustoj import HustojTarget
from stockade_audit.targets.peers.isolate import IsolateTarget
from stockade_audit.targets.peers.nsjail import NsjailTarget
from stockade_audit.targets.peers.qingdaou import QingdaouTarget

PEERS: dict[str, Callable[[Path | None], Target]] = {
    peer.name: peer for peer in (QingdaouTarget, HustojTarget, IsolateTarget, NsjailTarget)
}
