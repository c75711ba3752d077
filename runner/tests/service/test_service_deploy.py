"""Tests of deploy/haproxy.cfg. The systemd unit is tested in the QEMU guest."""

import socket
import subprocess

import debian
import pytest
from service_support import (
    SERVICE_DIR,
    TIMEOUT_S,
    Client,
    encode_grant_header,
    find_free_port,
    make_grant,
    wait_until,
)

DEPLOY_DIR = SERVICE_DIR / "deploy"


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture(scope="module")
def haproxy_root(build_dir):
    """The unpacked haproxy package. Installing it would enable and start its systemd unit."""
    architecture = subprocess.check_output(["dpkg", "--print-architecture"], text=True).strip()
    return debian.unpack_packages(
        build_dir / "debian/haproxy", architecture, ["haproxy"], select="completed"
    )


@pytest.fixture
def cluster(start_service, haproxy_root):
    instances = [start_service(STOCKADE_INSTANCE=number) for number in (1, 2)]
    client = Client(find_free_port())
    addresses = {
        f"STOCKADE_{name}": f"127.0.0.1:{endpoint.port}"
        for name, endpoint in zip(("LISTEN", "01", "02"), (client, *instances), strict=True)
    }
    command = [haproxy_root / "usr/sbin/haproxy", "-db", "-f", DEPLOY_DIR / "haproxy.cfg"]
    libraries = ":".join(
        map(str, [haproxy_root / "usr/lib", *haproxy_root.glob("usr/lib/*-linux-gnu")])
    )
    with (
        subprocess.Popen(command, env=addresses | {"LD_LIBRARY_PATH": libraries}) as proxy,
        client.http,
    ):
        try:
            wait_until(lambda: is_listening(client.port) or proxy.poll() is not None)
            yield client, instances
        finally:
            proxy.kill()


def test_haproxy_routes_each_id_to_its_instance(cluster):
    client, _ = cluster
    leases = [client.acquire_lease("bash") for _ in range(2)]
    assert {lease["id"][:2] for lease in leases} == {"01", "02"}
    for lease in leases:
        client.execute_code(lease, f"own={lease['id']}")
        for padding in (0, 0, 6_000_000):
            response = client.post_kernel(
                "execute", code="echo $own", pad="x" * padding, lease=lease
            )
            assert response.json()["stdout"] == lease["id"]

    headers = {
        "x-sandbox-kernel-lang": "bash",
        "x-sandbox-grant": encode_grant_header(make_grant()),
    }
    session_id = client.post_json("/sessions", headers=headers)["sessionId"]
    debug_session = client.post_json("/kernel/debug/attach", {"code": "int main(void) {}"})
    exec_id = client.start_command("echo live; sleep 60")
    for _ in range(2):
        assert client.get(f"/sessions/{session_id}").status_code == 200
    for _ in range(2):
        assert client.post_json("/kernel/debug/stack", debug_session) == []
    for _ in range(2):
        with client.open_event_stream(exec_id) as stream:
            assert next(stream)[1]["data"] == "live\n"
    client.post_json(f"/exec/{exec_id}/cancel")
    assert client.wait_for_result(exec_id)["exitCode"] == 137


def test_haproxy_skips_stopped_instance(cluster):
    client, (first, _) = cluster
    first.process.terminate()
    assert first.process.wait(TIMEOUT_S) == 0
    assert [client.run_command(["true"])["execId"][:2] for _ in range(3)] == ["02"] * 3
