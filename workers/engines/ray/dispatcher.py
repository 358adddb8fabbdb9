"""Decides where each job runs, so that a node which stops answering holds up no other.

Left to itself, Ray queues tasks for such a node, and then schedules none of their kind for minutes. So each
CPU has a *lane*, for a task that is pinned to its node and waits for that node alone. The other tasks are
left to Ray, where they fill the gaps and show the autoscaler the demand. When a lane stays empty, an overdue
job is started in it a second time, and the first answer counts.

Nothing here knows Ray or takes a lock: one thread makes every call.
"""

import statistics
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

J = TypeVar("J")
ANYWHERE = ""  # This stands for the node of a task that is not pinned.
_EMPTY_SECONDS = 1.0  # A lane that is empty for less may only be waiting for the driver.
_OVERDUE_SECONDS = (3.0, 60.0)


@dataclass(eq=False)
class Task(Generic[J]):
    """One try at a job."""

    job: J
    node: str
    since: float
    give_up_at: float = float("inf")
    reference: Any = field(default=None, repr=False)  # This is for the caller's use.


class Dispatcher(Generic[J]):
    """Starts and cancels the tasks of jobs, through the functions that it is given."""

    def __init__(
        self, start: Callable[[Task[J]], None], cancel: Callable[[Task[J]], None], clock: Callable[[], float]
    ) -> None:
        self._start, self._cancel, self._clock = start, cancel, clock
        self.tasks: dict[J, list[Task[J]]] = {}  # by job, oldest first
        self._lanes: Mapping[str, int] = {}  # by node
        self._held = Counter[str]()  # how many tasks each node has
        self._answered: dict[str, float] = {}  # when each trusted node last did so, the latest last
        self._latencies = deque([0.0], 64)

    def set_nodes(self, lanes: Mapping[str, int], failed: Collection[str] = ()) -> None:
        """Learn the number of lanes of each living node, and which nodes have just failed."""
        self._lanes, now = lanes, self._clock()
        self._answered = {node: then for node, then in self._answered.items() if node in lanes}
        for task in (task for tasks in self.tasks.values() for task in tasks):
            if task.node in failed:
                task.give_up_at = now
            elif failed and task.node == ANYWHERE:  # Ray does not say where it runs.
                task.give_up_at = min(task.give_up_at, now + self._patience(max))

    def add(self, job: J) -> None:
        self.tasks[job] = []
        node = self._free_lane(reversed(self._answered))
        if node == ANYWHERE and self._held[ANYWHERE] >= sum(self._lanes.values()):
            node = self._free_lane(self._lanes)
        self._try(job, node)

    def finish(self, task: Task[J], node: str | None) -> bool:
        """Learn that a task has ended on `node`, or was lost if that is None. Return whether its job ends."""
        if task not in self.tasks.get(task.job, ()):
            return False
        self._forget(task)
        self._answered.pop(node or task.node, None)
        if node is None and self.tasks[task.job]:
            return False
        self.drop(task.job)
        if node and node in self._lanes:
            self._answered[node] = self._clock()
        if node:
            self._latencies.append(self._clock() - task.since)
        return True

    def drop(self, job: J) -> None:
        """Cancel what is left of a job. A node that has not finished its task is no longer trusted."""
        for task in self.tasks[job].copy():
            self._forget(task)
            self._answered.pop(task.node, None)
            self._cancel(task)
        del self.tasks[job]

    def review(self, most_tasks: int) -> list[J]:
        """Try overdue jobs again, up to `most_tasks` in all. Return the jobs that failed nodes have lost."""
        now, patience, lost = self._clock(), self._patience(statistics.median), []
        for task in [task for tasks in self.tasks.values() for task in tasks if task.give_up_at <= now]:
            self._cancel(task)
            lost += [task.job] if self.finish(task, None) else []
        idle = [node for node, then in reversed(self._answered.items()) if now - then >= _EMPTY_SECONDS]
        for job, tasks in self.tasks.items():
            nodes = [task.node for task in tasks]
            if now - tasks[-1].since < patience * len(tasks) or self._held.total() >= most_tasks:
                continue
            if len(tasks) == 1 and (node := self._free_lane(each for each in idle if each not in nodes)):
                self._try(job, node)
            elif not (self._held[ANYWHERE] or now - tasks[0].since < 2 * patience):
                self._try(
                    job, ANYWHERE
                )  # Other programs may hold all the CPUs of the nodes that it waits for.
        return lost

    def _patience(self, typical: Callable[[deque[float]], float]) -> float:
        return min(max(2 * typical(self._latencies), _OVERDUE_SECONDS[0]), _OVERDUE_SECONDS[1])

    def _free_lane(self, nodes: Iterable[str]) -> str:
        return next((node for node in nodes if self._held[node] < self._lanes[node]), ANYWHERE)

    def _try(self, job: J, node: str) -> None:
        task = Task(job, node, self._clock())
        self.tasks[job].append(task)
        self._held[node] += 1
        self._start(task)

    def _forget(self, task: Task[J]) -> None:
        self.tasks[task.job].remove(task)
        self._held[task.node] -= 1
