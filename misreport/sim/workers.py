"""Running independent tasks here, or in worker processes that know the user's own classes.

Each worker is an executor that holds one task at a time, so a death is blamed on that task alone.
One shared executor would not do: joblib's ends every worker when one dies, and Dask counts a death
against every task that waits on that worker.
"""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import AbstractContextManager, closing, nullcontext
from functools import lru_cache
from itertools import chain, count
from typing import Any, Protocol, TypeVar

from misreport.base.errors import InputError
from misreport.base.naming import added_classes
from misreport.base.version import __version__

T = TypeVar("T")
Task = tuple[Any, ...]
Batch = deque[tuple[int, Task]]  # tasks, with their numbers
ATTEMPTS = 3
POLL_SECONDS = 0.5

# What is built from a scenario is shared within a process, and is not safe across threads.
_one_at_a_time = threading.Lock()
_payload_of_this_worker = b""


class WorkerDiedError(ChildProcessError):
    """A task's worker died every time that it was tried."""


class WorkerPool(Protocol):
    deaths: tuple[type[BaseException], ...]  # how a dead worker's future, or `submit`, fails

    def workers(self) -> Sequence[Any]:
        """The names of those that can take tasks now."""

    def submit(self, worker: Any, payload: bytes, task: Task | None) -> Future[Any]:
        """Have a worker `perform` a task. With no task, the worker starts afresh."""


def in_order(work: Callable[..., T], tasks: Iterable[Task], jobs: int) -> Iterator[T]:
    """`work(*task)` for each task. A result depends on its task alone, wherever it is run."""
    early: dict[int, T] = {}
    due = 0
    with local_pool(jobs) as pool:
        for number, result in as_finished(work, ([task] for task in tasks), pool):
            if isinstance(result, WorkerDiedError):
                raise result
            early[number] = result
            while due in early:
                yield early.pop(due)
                due += 1


def as_finished(
    work: Callable[..., T], batches: Iterable[Sequence[Task]], pool: WorkerPool | None
) -> Iterator[tuple[int, T | WorkerDiedError]]:
    """Each task's number, counted through the batches, with its result or a WorkerDiedError.

    `work` is sent to a worker once. A batch stays with one worker until others run out of tasks,
    so that what its tasks share is built once. Without a pool, tasks run in this process.
    """
    numbers = count()
    numbered = (deque((next(numbers), task) for task in batch) for batch in batches)
    if pool is None:
        for number, task in chain.from_iterable(numbered):
            with one_thread():
                result = work(*task)
            yield number, result
    else:
        yield from _Dispatcher(pool, _packed(work), deque(numbered)).results()


class _Dispatcher:
    def __init__(self, pool: WorkerPool, payload: bytes, batches: deque[Batch]) -> None:
        self._pool, self._payload, self._unclaimed = pool, payload, batches
        self._claimed: dict[Any, Batch] = {}  # by the workers that have started
        self._running: dict[Any, tuple[Future[Any], int, Task | None]] = {}
        self._deaths: Counter[int] = Counter()
        self._failed_starts = 0

    def results(self) -> Iterator[tuple[int, Any]]:
        left = sum(map(len, self._unclaimed))
        finished: list[tuple[int, Any]] = []
        while left := left - len(finished):
            present = self._pool.workers()
            if self._failed_starts > ATTEMPTS * len(present):
                raise ChildProcessError("workers die as they start. Try fewer jobs.")
            for worker in present[:left]:
                if worker not in self._running and (numbered := self._next_task(worker)):
                    self._running[worker] = self._submit(worker, numbered[1]), *numbered
            yield from finished  # only now, so that workers are busy while the caller writes
            wait([future for future, *_ in self._running.values()], POLL_SECONDS, FIRST_COMPLETED)
            ended = [w for w, (f, *_) in self._running.items() if f.done() or w not in present]
            finished = [each for worker in ended for each in self._collect(worker)]
        yield from finished

    def _next_task(self, worker: Any) -> tuple[int, Task | None] | None:
        if worker not in self._claimed:
            return -1, None  # it starts with no task, so that none is blamed if it cannot start
        while not self._claimed[worker] and self._unclaimed:
            self._claimed[worker] = self._unclaimed.popleft()
        batch = self._claimed[worker] or max(self._claimed.values(), key=len)
        return batch.popleft() if batch else None

    def _submit(self, worker: Any, task: Task | None) -> Future[Any]:
        try:
            return self._pool.submit(worker, self._payload, task)
        except self._pool.deaths as death:
            failed: Future[Any] = Future()
            failed.set_exception(death)
            return failed

    def _collect(self, worker: Any) -> Iterator[tuple[int, Any]]:
        future, number, task = self._running.pop(worker)
        died = future.cancel() or isinstance(future.exception(), self._pool.deaths)
        if task is None and died:
            self._failed_starts += 1
        elif task is None:
            if (theirs := future.result()) != __version__:
                raise InputError(f"a worker has misreport {theirs}. Install {__version__} there.")
            self._claimed[worker], self._failed_starts = deque(), 0
        elif not died:
            self._failed_starts = 0
            yield number, future.result()
        else:
            self._unclaimed.appendleft(self._claimed.pop(worker))
            self._deaths[number] += 1
            if self._deaths[number] < ATTEMPTS:
                self._unclaimed.append(deque([(number, task)]))
            else:
                why = f"its worker died {ATTEMPTS} times; it may have crashed or run out of memory."
                yield number, WorkerDiedError(why)


class _LocalPool:
    deaths: tuple[type[BaseException], ...] = (BrokenExecutor, BrokenPipeError)

    def __init__(self, jobs: int) -> None:
        self._jobs = jobs
        self._executors: dict[int, Any] = {}
        self._latest: dict[int, Future[Any]] = {}

    def workers(self) -> Sequence[int]:
        return range(self._jobs)

    def submit(self, worker: int, payload: bytes, task: Task | None) -> Future[Any]:
        from joblib import ParallelBackendBase
        from joblib.externals.loky import ProcessPoolExecutor

        if task is None:  # a broken executor has cleaned up after itself
            threads = dict.fromkeys(ParallelBackendBase.MAX_NUM_THREADS_VARS, "1")
            self._executors[worker] = ProcessPoolExecutor(
                1, initializer=_start_worker, initargs=(os.getpid(), payload), env=threads
            )
        self._latest[worker] = self._executors[worker].submit(_perform_locally, task)
        return self._latest[worker]

    def close(self) -> None:
        # joblib's thread prints a KeyError if it is stopped with a task that it has not yet taken.
        due = time.monotonic() + 2 * POLL_SECONDS
        for future in self._latest.values():
            while not (future.running() or future.done()) and time.monotonic() < due:
                time.sleep(0.001)
        for executor in self._executors.values():
            executor.shutdown(kill_workers=True)


def local_pool(jobs: int) -> AbstractContextManager[WorkerPool | None]:
    """No pool for one job. Processes start when there is work for them."""
    # A daemon, such as a worker of multiprocessing.Pool, may not have processes of its own.
    alone = checked_jobs(jobs) == 1 or multiprocessing.current_process().daemon
    return nullcontext() if alone else closing(_LocalPool(jobs))


def checked_jobs(jobs: int) -> int:
    if type(jobs) is not int or not 1 <= jobs <= 1024:
        raise InputError(f"jobs: must be from 1 to 1,024; got {jobs!r}.")
    return jobs


def one_thread() -> AbstractContextManager[Any]:
    """Threaded BLAS would oversubscribe the cores, and rounds its sums differently."""
    import scipy.linalg  # noqa: F401  (it has a BLAS of its own, which must be loaded to be limited)

    return _thread_pools(len(sys.modules)).limit(limits=1)


@lru_cache(maxsize=1)
def _thread_pools(modules_loaded: int) -> Any:
    """The search is slow, so it is repeated only after an import."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def _packed(work: Callable[..., Any]) -> bytes:
    """Classes from scripts, notebooks and plugin files travel whole; installed ones by name."""
    import cloudpickle

    try:
        return cloudpickle.dumps((added_classes(), work))
    except Exception as error:
        raise InputError(
            f"one of your own classes cannot be sent to workers ({error}). "
            "Keep open files and locks out of it, or use one job."
        ) from error


@lru_cache(maxsize=1)
def _unpacked(payload: bytes) -> Callable[..., Any]:
    import cloudpickle

    try:
        classes, work = cloudpickle.loads(payload)
    except ImportError as error:
        raise InputError(
            f"a worker cannot load your own classes ({error}). "
            "Install their module there, or give its file to --plugin."
        ) from None
    for member in classes:
        member.register()
    return work


def perform(payload: bytes, task: Task | None) -> Any:
    """Run a task in a worker. Given none, the worker gets ready and tells its version."""
    with _one_at_a_time:
        work = _unpacked(payload)
        with one_thread():
            return __version__ if task is None else work(*task)


def _perform_locally(task: Task | None) -> Any:
    return perform(_payload_of_this_worker, task)


def _start_worker(parent: int, payload: bytes) -> None:
    global _payload_of_this_worker
    _payload_of_this_worker = payload
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Ctrl-C the parent ends its workers
    if os.name == "posix":
        threading.Thread(target=_exit_when_orphaned, args=(parent,), daemon=True).start()


def _exit_when_orphaned(parent: int) -> None:
    """joblib's workers would wait for ever for a parent that was killed."""
    while os.getppid() == parent:
        time.sleep(POLL_SECONDS)
    os._exit(1)
