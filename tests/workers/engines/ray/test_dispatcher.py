"""Where jobs go when nodes fall silent. `benchmarks/machines.py` does the same to real nodes."""

import itertools

from steelyard.workers.engines.ray.dispatcher import ANYWHERE, Dispatcher


class Cluster:
    """Nodes with one CPU each, on which a job takes 2 s. Time passes in steps of 1 s.

    As in Ray, no unpinned task is placed while a node is silent.
    """

    def __init__(self, *nodes):
        self.now, self.silent, self.busy = 0, set(), set()
        self.waiting, self.playing, self.done, self.started = [], {}, [], 0
        self.nodes, self._jobs = nodes, itertools.count()
        self.dispatcher = Dispatcher(self._start, self._cancel, lambda: self.now)
        self.dispatcher.set_nodes(dict.fromkeys(nodes, 1))

    def play(self, seconds, *, room=4, most_tasks=100):
        for _ in range(seconds):
            for node, (task, end) in list(self.playing.items()):
                if end <= self.now and node not in self.silent:
                    del self.playing[node]
                    self.done += [task.job] * self.dispatcher.finish(task, node)
            while len(self.dispatcher.tasks) < room:
                self.dispatcher.add(next(self._jobs))
            assert not self.dispatcher.review(most_tasks)
            for node in (n for n in self.nodes if n not in {*self.playing, *self.silent, *self.busy}):
                fitting = [node] if self.silent else [node, ANYWHERE]
                if task := next((task for task in self.waiting if task.node in fitting), None):
                    self.waiting.remove(task)
                    self.playing[node] = task, self.now + 2
            self.now += 1

    def _start(self, task):
        self.started += 1
        self.waiting.append(task)

    def _cancel(self, task):
        self.waiting = [each for each in self.waiting if each is not task]
        self.playing = {node: each for node, each in self.playing.items() if each[0] is not task}


def test_a_healthy_cluster_is_kept_full_and_plays_nothing_twice():
    cluster = Cluster("a", "b")
    cluster.play(101)
    assert len(cluster.done) == 100 and len(cluster.waiting) == 2
    cluster.play(20, room=0)
    assert sorted(cluster.done) == list(range(cluster.started))


def test_a_silent_node_holds_up_neither_the_other_nor_the_end_of_the_run():
    cluster = Cluster("a", "b")
    cluster.play(21)
    cluster.silent, before = {"a"}, len(cluster.done)
    cluster.play(100)
    assert len(cluster.done) - before == 50
    cluster.play(15, room=0)
    assert sorted(cluster.done) == list(range(len(cluster.done))) and not cluster.dispatcher.tasks


def test_a_failed_node_s_job_is_lost_at_once():
    cluster = Cluster("a", "b")
    cluster.play(21)
    (job,) = (job for job, (task,) in cluster.dispatcher.tasks.items() if task.node == "a")
    cluster.dispatcher.set_nodes({"b": 1}, failed={"a"})
    assert cluster.dispatcher.review(0) == [job]


def test_a_job_does_not_wait_for_a_node_that_another_program_has_taken():
    cluster = Cluster("a", "b")
    cluster.play(5, room=1)
    cluster.play(3, room=0)
    cluster.busy, before = {"a"}, len(cluster.done)
    cluster.play(30, room=1)
    assert len(cluster.done) - before >= 8


def test_second_tries_keep_to_the_cap():
    cluster = Cluster("a", "b")
    cluster.play(5, room=1, most_tasks=1)
    cluster.busy = {"a", "b"}
    cluster.play(60, room=1, most_tasks=1)
    assert len(cluster.waiting) == 1
