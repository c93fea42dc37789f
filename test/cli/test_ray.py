"""A real Ray cluster of two nodes, on loopback."""

import json
import os
import subprocess
import sys

import pytest

CLUSTER = """
import sys
from ray.cluster_utils import Cluster
node = {"num_cpus": 1, "object_store_memory": 80 << 20, "node_ip_address": "127.0.0.1"}
cluster = Cluster(initialize_head=True, head_node_args={**node, "include_dashboard": False})
cluster.add_node(**node)
print(cluster.address, flush=True)
sys.stdin.read()
cluster.shutdown()
"""


@pytest.fixture(scope="module")
def address():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        # Otherwise Ray takes the address of the network's interface for its own.
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen([sys.executable, "-c", CLUSTER], env=os.environ, **pipes) as cluster:
            yield cluster.stdout.readline().strip()


def test_episodes_on_two_nodes_equal_those_of_one_process(meem_nav, address, tmp_path, room):
    command = "eval", "maps", "--data", room.parent, "--episodes", 2, "--policy", "frontier"
    logs = []
    for name, options in (("here", ()), ("there", ("--ray-address", address))):
        done = meem_nav(*command, "--out", tmp_path / name, "--json", *options)
        assert [row["sr"] for row in json.loads(done.stdout)] == [1, 1], done.stderr
        logs.append(sorted((tmp_path / name / "episodes.jsonl").read_text().splitlines()))
    assert address.startswith("127.0.0.1:") and logs[0] == logs[1]
