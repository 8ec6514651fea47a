"""The workers of an existing Dask cluster, as a pool.

Each task is pinned to one worker. Left to itself, Dask would count a death against every task
queued on that worker, and would run tasks in threads that share one process's models.
"""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager
from typing import Any

from misreport.errors import InputError, missing_extra
from misreport.sim.workers import POLL_SECONDS, Task, WorkerPool, perform

CONNECT_SECONDS = 10.0
WAIT_FOR_WORKERS_SECONDS = 60.0


@contextmanager
def cluster_pool(address: str, most: int | None) -> Iterator[WorkerPool]:
    """Up to `most` of the workers of the scheduler at this address."""
    try:
        from distributed import Client
    except ImportError:
        raise missing_extra("scheduler: a sweep on a cluster", "cluster") from None
    fix = "Give the address that `dask scheduler` prints, as tcp://HOST:PORT."
    if not isinstance(address, str) or not address.strip():
        raise InputError(f"scheduler: {address!r} is no address. {fix}")
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"scheduler: cannot reach {address} ({error}). {fix}") from None
    try:
        yield _ClusterPool(client, address, most)
    finally:
        client.close()


class _ClusterPool:
    def __init__(self, client: Any, address: str, most: int | None) -> None:
        from distributed import KilledWorker

        self.deaths: tuple[type[BaseException], ...] = (KilledWorker, CancelledError, OSError)
        self._client, self._address, self._most = client, address, most
        self._workers: list[str] = []
        self._parcels: dict[str, Any] = {}
        self._next_look = 0.0

    def workers(self) -> Sequence[str]:
        """Workers may come and go. With none at all, this waits a while for one."""
        if time.monotonic() >= self._next_look:
            give_up = time.monotonic() + WAIT_FOR_WORKERS_SECONDS
            while not (present := self._present()):
                if time.monotonic() >= give_up:
                    raise InputError(
                        f"scheduler: {self._address} has no workers. "
                        f"Start some with: dask worker {self._address} --nthreads 1"
                    )
                time.sleep(POLL_SECONDS)
            # Those in use stay first, so that `most` never drops one in mid-run.
            staying = [worker for worker in self._workers if worker in present]
            self._workers = list(dict.fromkeys([*staying, *present]))[: self._most]
            self._next_look = time.monotonic() + POLL_SECONDS
        return self._workers

    def _present(self) -> dict[str, int]:
        try:
            return self._client.nthreads()
        except Exception as error:  # which error depends on how far Dask got in reconnecting
            raise InputError(
                f"scheduler: lost {self._address}. Start it again, and repeat the command."
            ) from error

    def submit(self, worker: str, parcel: bytes, task: Task | None) -> Future[Any]:
        try:
            if worker not in self._parcels:
                # Through the scheduler, since the workers may be out of this machine's reach.
                options = {"hash": False, "direct": False, "timeout": CONNECT_SECONDS}
                [self._parcels[worker]] = self._client.scatter([parcel], [worker], **options)
            executor = self._client.get_executor(workers=[worker], pure=False)
            return executor.submit(perform, self._parcels[worker], task)
        except Exception as error:  # likewise; if the scheduler is gone, `workers` will say so
            raise ConnectionError(f"cannot reach the worker {worker}") from error

    def dismiss(self, worker: str) -> None:
        self._parcels.pop(worker, None)
        self._next_look = 0.0
