"""Starts real Ray nodes on loopback. Run as a script, this file is the process that keeps them."""

import contextlib
import json
import os
import shutil
import socket
import subprocess
import sys
import urllib.request

import psutil

from steelyard.workers.engines.ray.embedded import loopback_environment, private_folder


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def family(pid):
    """Return a process and all its descendants."""
    with contextlib.suppress(psutil.Error):
        return [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]
    return []


def tell(processes, verb):
    """Call the method named `verb`, such as "kill", on each process that is still there."""
    for process in processes:
        with contextlib.suppress(psutil.Error):
            getattr(process, verb)()


class Cluster:
    """A cluster that starts as a head with no CPUs.

    `env` holds the variables that a client needs, and `node_env` is given to the nodes alone.
    """

    def __init__(self, node_env=None, dashboard=True):
        self.folder, self.nodes = private_folder(), []
        settings = loopback_environment(self.folder)
        self.env = {"RAY_AUTH_TOKEN": settings["RAY_AUTH_TOKEN"], "RAY_USAGE_STATS_ENABLED": "0"}
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("AWS_")}
        with open(self.folder / "keeper.log", "w", encoding="utf-8") as log:
            self._keeper = subprocess.Popen(
                [sys.executable, "-P", __file__],
                env=inherited | settings | {"AWS_EC2_METADATA_DISABLED": "true"} | (node_env or {}),
                cwd=self.folder,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                encoding="utf-8",
            )
        try:
            head = self._add({}, num_cpus=0, include_dashboard=dashboard, dashboard_port=free_port())
        except BaseException:
            self.close()
            raise
        self.address, self.url = head["address"], f"http://{head['url']}"

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.close()

    def add_node(self, cpus=1, env=None):
        """Add a node, and return the process id of its raylet, below which the rest of the node runs."""
        self.nodes.append(self._add(env or {}, num_cpus=cpus)["pid"])
        return self.nodes[-1]

    def kill_node(self, node):
        self.nodes.remove(node)
        tell(family(node), "suspend")
        tell(family(node), "kill")

    def get(self, path):
        """Return the JSON that the head's dashboard serves at `path`."""
        token = {"Authorization": f"Bearer {self.env['RAY_AUTH_TOKEN']}"}
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(urllib.request.Request(self.url + path, headers=token), timeout=60) as response:
            return json.load(response)

    def close(self):
        tell(family(self._keeper.pid), "suspend")  # A suspended process cannot start another.
        tell(family(self._keeper.pid), "kill")
        self._keeper.communicate()
        shutil.rmtree(self.folder, ignore_errors=True)

    def _add(self, env, **options):
        print(json.dumps([env, options]), file=self._keeper.stdin, flush=True)
        answer = self._keeper.stdout.readline()
        assert answer, (self.folder / "keeper.log").read_text("utf-8")
        return json.loads(answer)


def _keep():
    """Add a node for each line of stdin, and end them all when stdin closes."""
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    import ray.cluster_utils

    from steelyard.core.variables import environment

    cluster = ray.cluster_utils.Cluster()
    for line in sys.stdin:
        env, options = json.loads(line)
        with environment(env):
            node = cluster.add_node(
                wait=False,
                node_ip_address="127.0.0.1",
                dashboard_host="127.0.0.1",
                dashboard_agent_listen_port=free_port(),
                resources={"TPU": 0},
                **options,
            )
        cluster._wait_for_node(node, 180)
        pid = node.all_processes["raylet"][0].process.pid
        answer = {"pid": pid, "address": cluster.address, "url": cluster.webui_url}
        print(json.dumps(answer), file=answers, flush=True)
    tell(reversed(family(os.getpid())), "kill")


if __name__ == "__main__":
    _keep()
