"""Runs the driver's jobs as Ray tasks, and follows the cluster as nodes come and go."""

import asyncio
import math
import pickle
from collections.abc import Callable
from contextlib import nullcontext, suppress
from typing import Any

import joblib
import ray
from ray import exceptions

from ...core.errors import InputError
from ..base import Failure
from ..gpus import Gpus, refuse_or_explain
from . import worker

_POLL_SECONDS = 2.0
_WORKER_LOST = (exceptions.WorkerCrashedError, exceptions.OutOfMemoryError)
# The node went, with the task or with its result; or no node is left for now.
_NODE_LOST = (
    exceptions.NodeDiedError,
    exceptions.ObjectLostError,
    exceptions.TaskUnschedulableError,
)


class Pool:
    def __init__(
        self, tell: Callable[[Any], None], setup: worker.Setup, workers: int | str, device: str
    ) -> None:
        self._tell = tell
        self._setup = setup
        self._workers = workers
        self._nodes = _live_nodes()
        self._noted: set[str] = set()
        n_gpus = self._count_usable_gpus(device)
        self._device = "cuda" if n_gpus else "cpu"
        self._resource = "GPU" if n_gpus else "CPU"
        gpu_share = 0.0
        if n_gpus:
            # More workers than GPUs share them. Ray counts in ten-thousandths.
            gpu_share = 10_000 // math.ceil(self._n_workers() / n_gpus) / 10_000
        # Ray would otherwise retry a job that kills its worker, and start a new process for
        # each job on a GPU.
        remote = ray.remote(num_cpus=1, num_gpus=gpu_share, max_retries=0, max_calls=0)
        self._prepare_task = remote(worker.prepare)
        self._run_task = remote(worker.run)
        self._slots = asyncio.Semaphore(workers) if isinstance(workers, int) else nullcontext()
        self._shared: dict[str, tuple[int, Any]] = {}

    async def serve(self, inbox: asyncio.Queue[tuple[Any, ...]]) -> None:
        """Answers the driver's messages until something goes wrong that no retry can mend."""
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._follow_cluster())
            for _ in range(min(self._n_workers(), self._count(self._resource))):
                tasks.create_task(self._warm_up())
            while True:
                match await inbox.get():
                    case "share", key, path:
                        # This replaces an earlier study's rows, which Ray then frees.
                        self._shared[path.name] = key, ray.put(joblib.load(path))
                    case "run", number, job, key:
                        shared = dict(self._shared.values())[key]
                        tasks.create_task(self._answer(number, job, key, shared))

    def _count_usable_gpus(self, device: str) -> int:
        """Tries the GPUs of one node, and takes the other nodes' to be like them."""
        if device == "cpu":
            return 0
        gpus = Gpus()
        if self._count("GPU") and not self._setup.versions["torch"].endswith("+cpu"):
            task = ray.remote(num_cpus=0, num_gpus=1, max_calls=1)(worker.try_node_gpus)
            gpus = ray.get(task.remote())
        if gpus.fault:  # Ray hands out all of a node's GPUs or none
            gpus = Gpus(fault=gpus.fault)
        if note := refuse_or_explain(gpus, device, "on Ray"):
            self._note(note)
        return self._count("GPU") if gpus.usable else 0

    def _count(self, resource: str) -> int:
        return sum(int(resources.get(resource, 0)) for resources in self._nodes.values())

    def _n_workers(self) -> int:
        if isinstance(self._workers, int):
            return self._workers
        return max(1, self._count(self._resource))

    async def _follow_cluster(self) -> None:
        while True:
            self._tell(("pool", self._n_workers(), self._device))
            if not self._count(self._resource):
                self._note(f"the Ray cluster has no {self._resource} now; waiting for a node")
            await asyncio.sleep(_POLL_SECONDS)
            self._nodes = await asyncio.to_thread(_live_nodes)

    async def _warm_up(self) -> None:
        """Has a worker import PyTorch while the driver reads the data."""
        with suppress(*_WORKER_LOST, *_NODE_LOST):
            self._read(await self._prepare_task.remote(self._setup))

    async def _answer(self, number: int, job: bytes, key: int, shared: Any) -> None:
        result = None
        async with self._slots:
            while result is None:
                result = await self._try(job, key, shared)
        self._tell(("result", number, result))

    async def _try(self, job: bytes, key: int, shared: Any) -> bytes | None:
        """Returns the pickled result, or None if a node was lost, which is not the job's fault."""
        nodes = self._nodes
        try:
            return self._read(await self._run_task.remote(self._setup, job, key, shared))
        except _NODE_LOST:
            await asyncio.sleep(_POLL_SECONDS)
            return None
        except _WORKER_LOST as error:
            # A node that is shutting down loses its workers first.
            await asyncio.sleep(_POLL_SECONDS)
            has_lost_node = nodes.keys() - await asyncio.to_thread(_live_nodes)
            return None if has_lost_node else pickle.dumps(_describe_loss(error))

    def _read(self, reply: worker.Reply) -> bytes:
        if reply.refusal:
            raise InputError(reply.refusal)
        if reply.caveat:
            self._note(reply.caveat)
        return reply.result

    def _note(self, line: str) -> None:
        if line not in self._noted:
            self._noted.add(line)
            self._tell(("note", line))


def _describe_loss(error: Exception) -> Failure:
    if isinstance(error, exceptions.OutOfMemoryError):
        return Failure("Ray killed the worker process for lack of memory", is_lost=True)
    return Failure("the worker process crashed or was killed; Ray does not say how", is_lost=True)


def _live_nodes() -> dict[str, dict[str, float]]:
    return {node["NodeID"]: node["Resources"] for node in ray.nodes() if node["Alive"]}
