"""The records of a run: one row a round, and one for each agent in each round."""

from array import array
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from misreport import limits
from misreport.arrays import Array
from misreport.atomic import UNFINISHED
from misreport.errors import blame
from misreport.scenarios.groups import Groups
from misreport.sim.models import ReportingModel

BATCH = 500_000  # values held before they are written
MOST_VECTOR_VALUES = 10_000_000  # unless the scenario asks for vectors
SCALARS = 12
PACKED = ("round", "name", "group", "department", "policy", "learner", "bias", "weight", "voters")


class RoundLog:
    """A column that starts late, as a policy's share may, is filled in for the earlier rounds."""

    def __init__(self) -> None:
        self._columns: dict[str, Any] = {}
        self.count = 0

    def add(self, metrics: dict[str, Any]) -> None:
        for name, value in metrics.items():
            if name not in self._columns:
                self._columns[name] = [] if isinstance(value, str) else array("d")
            self._filled(name).append(value)
        self.count += 1

    def _filled(self, name: str) -> Any:
        column = self._columns[name]
        if len(column) < self.count:
            gap = 0.0 if name.startswith("share:") else np.nan
            column.extend([gap] * (self.count - len(column)))
        return column

    def columns(self) -> dict[str, Array]:
        columns = {name: np.array(self._filled(name)[: self.count]) for name in self._columns}
        return {**columns, "round": np.arange(1, self.count + 1)}


class AgentLog:
    """Streams to `path`, or stays in memory without one. `agents` keeps only some agents' rows."""

    def __init__(
        self, model: ReportingModel, path: Path | None, agents: Array | None = None, every: int = 1
    ) -> None:
        record, count = model.setting.record, len(model.groups.of)
        self._path, self._kept, self._every = path, agents, record.every * every
        self._agents = (
            np.arange(count, dtype=np.int32) if agents is None else agents.astype(np.int32)
        )
        rows = len(self._agents) * (model.setting.rounds // self._every + 1)
        small = 3 * rows * model.width <= MOST_VECTOR_VALUES
        self._vectors = agents is None and (small if record.vectors is None else record.vectors)
        self._row_size = SCALARS + 3 * model.width * self._vectors
        with blame("record"):
            fix = "Write to a folder, raise record.every, or set record.agents = false."
            limits.RECORDS.check(0 if path else rows * self._row_size, fix)
        self._batches: list[pa.RecordBatch] = []
        self._held = 0
        self._writer: pq.ParquetWriter | None = None
        self._scribe = ThreadPoolExecutor(1)
        self._writing: Future[None] | None = None
        self._names: dict[str, tuple[Any, pa.Array]] = {}

    def add(self, model: ReportingModel) -> None:
        """Rounds `every`, twice `every`, … are kept, and the last."""
        if model.round % self._every and model.running:
            return
        columns = {
            "round": np.full(len(self._agents), model.round, np.int32),
            "agent": self._agents,
        }
        for name, values in model.records(self._vectors).items():
            columns[name] = self._column(name, values)
        self._batches.append(pa.record_batch(columns))
        self._held += len(self._agents) * self._row_size
        if self._path and (self._held >= BATCH or len(self._batches) >= 100):
            self._flush()

    def _column(self, name: str, values: Array | Groups) -> pa.Array:
        rows = slice(None) if self._kept is None else self._kept
        if isinstance(values, Groups):
            if self._names.get(name, (None,))[0] is not values.names:
                self._names[name] = values.names, pa.array(values.names, pa.string())
            places = values.of[rows].astype(np.int32)
            return pa.DictionaryArray.from_arrays(places, self._names[name][1], safe=False)
        # Arrow would share the model's memory, and a record must not change afterwards.
        copied = np.array(values[rows], order="C")
        if copied.ndim == 1:
            return pa.array(copied)
        return pa.FixedSizeListArray.from_arrays(copied.ravel(), copied.shape[1])

    def _flush(self) -> None:
        assert self._path is not None
        table, self._batches, self._held = pa.Table.from_batches(self._batches), [], 0
        if self._writer is None:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            packed = [name for name in PACKED if name in table.column_names]
            # Dictionaries and statistics cost more than they save on columns of real numbers.
            options = {"use_dictionary": packed, "write_statistics": ["round"]}
            self._writer = pq.ParquetWriter(self._unfinished, table.schema, **options)
        self._wait()
        # Encoding a batch takes as long as playing the next, so the two overlap.
        self._writing = self._scribe.submit(self._writer.write_table, table)

    def _wait(self) -> None:
        if self._writing is not None:
            self._writing.result()

    @property
    def _unfinished(self) -> Path:
        assert self._path is not None
        return self._path.with_name(f".{self._path.name}{UNFINISHED}")

    def close(self) -> pa.Table | Path | None:
        """The table, or its file; None if no round was recorded."""
        if self._path is None:
            return pa.Table.from_batches(self._batches) if self._batches else None
        if self._batches:
            self._flush()
        if self._writer is None:
            return None
        self._wait()
        self._scribe.shutdown()
        self._writer.close()
        return self._unfinished.replace(self._path)
