"""The workers of an existing Dask cluster, as a pool."""

from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError, Future
from contextlib import closing, contextmanager
from typing import Any

from misreport.base.errors import InputError, missing_extra
from misreport.sim.workers import Task, WorkerPool, perform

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
    with closing(client):
        yield _ClusterPool(client, address, most)


class _ClusterPool:
    def __init__(self, client: Any, address: str, most: int | None) -> None:
        from distributed import KilledWorker

        self.deaths: tuple[type[BaseException], ...] = (KilledWorker, CancelledError, OSError)
        self._client, self._address, self._most = client, address, most
        self._workers: list[str] = []
        self._payloads: dict[str, Any] = {}

    def workers(self) -> Sequence[str]:
        """Workers may come and go. With none at all, this waits a while for one."""
        try:
            while not (present := self._client.nthreads()):
                self._client.wait_for_workers(1, WAIT_FOR_WORKERS_SECONDS)
        except TimeoutError:
            fix = f"Start some with: dask worker {self._address} --nthreads 1"
            raise InputError(f"scheduler: {self._address} has no workers. {fix}") from None
        except Exception as error:  # which error depends on how far Dask got in reconnecting
            fix = "Start it again, and repeat the command."
            raise InputError(f"scheduler: lost {self._address}. {fix}") from error
        # Those in use stay first, so that `most` never drops one in mid-run.
        staying = [worker for worker in self._workers if worker in present]
        self._workers = list(dict.fromkeys([*staying, *present]))[: self._most]
        return self._workers

    def submit(self, worker: str, payload: bytes, task: Task | None) -> Future[Any]:
        try:
            if task is None:
                # Through the scheduler, since the workers may be out of this machine's reach.
                options = {"hash": False, "direct": False, "timeout": CONNECT_SECONDS}
                [self._payloads[worker]] = self._client.scatter([payload], [worker], **options)
            executor = self._client.get_executor(workers=[worker], pure=False)
            return executor.submit(perform, self._payloads[worker], task)
        except Exception as error:  # likewise; if the scheduler is gone, `workers` will say so
            raise ConnectionError(f"cannot reach the worker {worker}") from error
