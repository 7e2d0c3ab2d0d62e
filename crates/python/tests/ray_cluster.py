"""A Ray cluster on loopback."""

import contextlib
import shutil
import tempfile
from pathlib import Path

import pytest
import s3_server
from s3_server import HOST


@contextlib.contextmanager
def head(cpus, own_variables):
    """Runs a cluster of one node, and connects to it."""
    # Short, since the paths of sockets go in it.
    folder = tempfile.mkdtemp(prefix="ray")
    variables = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_TMPDIR": folder}
    # Without this file Ray asks the metadata services which cloud it is in, even with usage reporting off.
    (Path.home() / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    with pytest.MonkeyPatch.context() as patch, s3_server.relay(upstream=None) as sink:
        # It also sends its makers one report to say that reporting is off. That goes to a server that drops it.
        sink.answer = lambda request: (200, [], b"")
        patch.setenv("RAY_USAGE_STATS_REPORT_URL", f"http://{HOST}:{sink.server_port}/")
        for name, value in {**variables, **own_variables}.items():
            patch.setenv(name, value)
        # Ray reads its variables as it is imported. The one named for Windows keeps it on loopback on Linux too.
        import ray
        from ray.cluster_utils import Cluster

        cluster = Cluster()
        try:
            cluster.add_node(node_ip_address=HOST, include_dashboard=False, num_cpus=cpus)
            cluster.connect()
            yield cluster
        finally:
            ray.shutdown()
            cluster.shutdown()
            shutil.rmtree(folder, ignore_errors=True)
