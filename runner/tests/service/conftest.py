from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from service_support import MockUpstream, Service


@pytest.fixture(scope="session")
def upstream():
    with MockUpstream() as server:
        yield server
        server.shutdown()


@pytest.fixture
def start_service(bin_dir, tmp_path, upstream):
    """start_service(**settings) starts a service. The services of one test share `tmp_path`."""
    with ExitStack() as stack:

        def start_instance(**settings):
            service = Service(bin_dir / "stockaded", tmp_path, upstream, settings)
            stack.callback(service.stop)
            return service

        yield start_instance


@pytest.fixture(scope="module")
def service(bin_dir, tmp_path_factory, upstream):
    """A service with the default settings, shared by a module's tests."""
    instance = Service(bin_dir / "stockaded", tmp_path_factory.mktemp("service"), upstream, {})
    assert instance.process.poll() is None, instance.read_log()
    yield instance
    instance.stop()


@pytest.fixture
def python_lease(service):
    lease = service.acquire_lease("python")
    yield lease
    service.post_kernel("release", lease=lease)


@pytest.fixture
def bash_lease(service):
    lease = service.acquire_lease("bash")
    yield lease
    service.post_kernel("release", lease=lease)


@pytest.fixture
def run_in_background():
    with ThreadPoolExecutor(80) as executor:
        yield executor.submit
