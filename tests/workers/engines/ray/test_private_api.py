"""Checks that the installed Ray has each private name that Steelyard uses. No test here starts Ray."""

import inspect

import pytest

from steelyard.workers.engines.ray import private_api


@pytest.fixture(scope="module")
def ray():
    """Import Ray only when these tests run, since it reads its variables as it is imported."""
    import ray

    return ray


def test_the_services_are_replaced_and_put_back(ray):
    def services():
        node = ray._private.node.Node
        starters = [node.start_monitor, node.start_api_server, node.start_log_monitor]
        return {*starters, ray._private.utils.get_dashboard_dependency_error}

    originals = services()
    with private_api.without_services():
        assert not services() & originals
    assert services() == originals


def test_ray_keeps_the_loopback_address_when_the_lan_address_is_forbidden(ray):
    assert "ENABLE_RAY_CLUSTER" in inspect.getsource(ray._private.services.get_node_ip_address)
    with private_api.lan_address(allowed=False):
        assert ray._private.ray_constants.ENABLE_RAY_CLUSTER is False
    for option in private_api.loopback_options():
        assert f'kwargs.pop("{option}"' in inspect.getsource(ray._private.worker)


def test_ray_reads_the_switches_that_are_set(ray):
    worker = inspect.getsource(ray._private.worker)
    assert "if not _worker_logs_enabled" in worker
    assert "not job_config._client_job" in worker
    assert private_api.isolated_job_config()._client_job is True
    assert private_api.is_ray_client() is False


def test_the_token_is_read_again_once_it_is_forgotten(ray, monkeypatch):
    for token in ("a" * 64, "b" * 64):
        monkeypatch.setenv("RAY_AUTH_TOKEN", token)
        private_api.forget_token()
        private_api.require_token()
        assert list(private_api.token_header().values()) == [f"Bearer {token}"]
    private_api.forget_token()


def test_a_raylet_is_started_with_the_options_that_are_read(ray):
    source = inspect.getsource(ray._private.services.start_raylet)
    for option in ("node_id", "node_ip_address", "gcs-address", "session-name"):
        assert f'"--{option}=' in source


def test_the_head_can_be_asked_for_its_nodes_and_its_dashboard(ray):
    from ray.core.generated.gcs_pb2 import GcsNodeInfo

    assert {"get_all_node_info", "internal_kv_get"} <= set(dir(ray._raylet.InnerGcsClient))
    assert inspect.isclass(ray._raylet.GcsClient)
    for name in ("node_id", "state", "resources_total", "ALIVE"):
        assert hasattr(GcsNodeInfo(), name)
    assert ray._private.ray_constants.DASHBOARD_ADDRESS == "dashboard"
    assert ray._private.ray_constants.KV_NAMESPACE_DASHBOARD == b"dashboard"
