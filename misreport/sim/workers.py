"""Running independent tasks here, or in worker processes that know the user's own classes.

A worker holds one task at a time, so when it dies there is no doubt which task it was running.
"""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import AbstractContextManager, closing, nullcontext
from functools import lru_cache
from itertools import count
from typing import Any, Protocol, TypeVar

from misreport.errors import InputError
from misreport.naming import added_classes
from misreport.own_code import note_source_file, source_file
from misreport.version import __version__

T = TypeVar("T")
Task = tuple[Any, ...]
Numbered = tuple[int, Task]
ATTEMPTS = 3
POLL_SECONDS = 0.5
THREADED_LIBRARIES = ("OMP_NUM", "OPENBLAS_NUM", "MKL_NUM", "BLIS_NUM", "VECLIB_MAXIMUM")

# What is built from a scenario is shared within a process, and is not safe across threads.
_one_at_a_time = threading.Lock()
_parcel_of_this_worker = b""


class WorkerDiedError(ChildProcessError):
    """A task's worker died every time that it was tried."""


class WorkerPool(Protocol):
    """Named workers, which `perform` tasks from one parcel."""

    # How the future of a dead worker's task fails.
    deaths: tuple[type[BaseException], ...]

    def workers(self) -> Sequence[Hashable]:
        """Those that can take tasks now."""

    def submit(self, worker: Any, parcel: bytes, task: Task | None) -> Future[Any]: ...

    def dismiss(self, worker: Any) -> None:
        """Forget a worker that died."""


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
        for number, task in (each for batch in numbered for each in batch):
            with one_thread():
                result = work(*task)
            yield number, result
    else:
        yield from _Dispatcher(pool, _packed(work), numbered).results()


class _Dispatcher:
    def __init__(self, pool: WorkerPool, parcel: bytes, batches: Iterable[deque[Numbered]]) -> None:
        self._pool, self._parcel = pool, parcel
        self._unclaimed = deque(batch for batch in batches if batch)
        self._claimed: dict[Hashable, deque[Numbered]] = defaultdict(deque)
        self._left = sum(map(len, self._unclaimed))
        # A worker starts with no task, so that no task is blamed if it cannot start.
        self._busy: dict[Hashable, tuple[Future[Any], Numbered | None]] = {}
        self._started: set[Hashable] = set()
        self._deaths: Counter[int] = Counter()
        self._false_starts = 0

    def results(self) -> Iterator[tuple[int, Any]]:
        finished: list[tuple[int, Any]] = []
        while self._left:
            present = self._pool.workers()
            for worker in present[: self._left]:
                if worker not in self._busy:
                    self._employ(worker)
            # Only now, so that workers are not idle while the caller writes results down.
            yield from finished
            wait([future for future, _ in self._busy.values()], POLL_SECONDS, FIRST_COMPLETED)
            ended = [w for w, (f, _) in self._busy.items() if f.done() or w not in present]
            finished = [each for worker in ended for each in self._collect(worker, len(present))]
            self._left -= len(finished)
        yield from finished

    def _employ(self, worker: Hashable) -> None:
        job = None
        if worker in self._started and (job := self._next_job(worker)) is None:
            return
        future: Future[Any]
        try:
            future = self._pool.submit(worker, self._parcel, job and job[1])
        except self._pool.deaths as death:
            future = Future()
            future.set_exception(death)
        self._busy[worker] = future, job

    def _next_job(self, worker: Hashable) -> Numbered | None:
        if not self._claimed[worker] and self._unclaimed:
            self._claimed[worker] = self._unclaimed.popleft()
        if self._claimed[worker]:
            return self._claimed[worker].popleft()
        longest = max(self._claimed.values(), key=len)
        return longest.pop() if longest else None

    def _collect(self, worker: Hashable, workers: int) -> list[tuple[int, Any]]:
        future, job = self._busy.pop(worker)
        died = not future.done() or future.cancelled()
        if not died and not isinstance(future.exception(), self._pool.deaths):
            result, self._false_starts = future.result(), 0
            if job is None and result != __version__:
                raise InputError(f"a worker has misreport {result}. Install {__version__} there.")
            self._started.add(worker)
            return [(job[0], result)] if job else []
        future.cancel()
        self._pool.dismiss(worker)
        self._started.discard(worker)
        if job is None:
            self._false_starts += 1
            if self._false_starts > ATTEMPTS * max(1, workers):
                raise ChildProcessError("workers die as they start. Try fewer jobs.")
            return []
        self._deaths[job[0]] += 1
        if self._deaths[job[0]] < ATTEMPTS:
            self._unclaimed.append(deque([job]))
            return []
        why = f"its worker died {ATTEMPTS} times; it may have crashed or run out of memory."
        return [(job[0], WorkerDiedError(why))]


class _LocalPool:
    """One of joblib's executors for each worker, since a death breaks a whole executor."""

    deaths: tuple[type[BaseException], ...] = (BrokenExecutor, BrokenPipeError)

    def __init__(self, jobs: int) -> None:
        self._jobs = jobs
        self._executors: dict[int, Any] = {}

    def workers(self) -> Sequence[int]:
        return range(self._jobs)

    def submit(self, worker: int, parcel: bytes, task: Task | None) -> Future[Any]:
        from joblib.externals.loky import ProcessPoolExecutor

        if worker not in self._executors:
            threads = {f"{library}_THREADS": "1" for library in THREADED_LIBRARIES}
            self._executors[worker] = ProcessPoolExecutor(
                1, initializer=_start_worker, initargs=(os.getpid(), parcel), env=threads
            )
        return self._executors[worker].submit(_perform_locally, task)

    def dismiss(self, worker: int) -> None:
        self._executors.pop(worker).shutdown(kill_workers=True)

    def close(self) -> None:
        for worker in list(self._executors):
            self.dismiss(worker)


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
        return cloudpickle.dumps(({own: source_file(own) for own in added_classes()}, work))
    except Exception as error:
        raise InputError(
            f"one of your own classes cannot be sent to workers ({error}). "
            "Keep open files and locks out of it, or use one job."
        ) from error


@lru_cache(maxsize=1)
def _unpacked(parcel: bytes) -> Callable[..., Any]:
    import cloudpickle

    try:
        classes, work = cloudpickle.loads(parcel)
    except ImportError as error:
        raise InputError(
            f"a worker cannot load your own classes ({error}). "
            "Install their module there, or give its file to --plugin."
        ) from None
    for member, file in classes.items():
        member.register()
        note_source_file(member, file)
    return work


def perform(parcel: bytes, task: Task | None) -> Any:
    """Run a task in a worker. Given none, the worker gets ready and tells its version."""
    with _one_at_a_time:
        work = _unpacked(parcel)
        with one_thread():
            return __version__ if task is None else work(*task)


def _perform_locally(task: Task | None) -> Any:
    return perform(_parcel_of_this_worker, task)


def _start_worker(parent: int, parcel: bytes) -> None:
    global _parcel_of_this_worker
    _parcel_of_this_worker = parcel
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Ctrl-C the parent ends its workers
    if os.name == "posix":
        threading.Thread(target=_exit_when_orphaned, args=(parent,), daemon=True).start()


def _exit_when_orphaned(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(POLL_SECONDS)
    os._exit(1)
