"""The records of a run: one row a round, and one for each agent in each round."""

from array import array
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from misreport.base import limits
from misreport.base.arrays import Array
from misreport.base.atomic import UNFINISHED, naming_failures
from misreport.base.errors import blame
from misreport.scenarios.groups import Groups
from misreport.scenarios.schema import Scenario
from misreport.sim.folders import ResultFolder
from misreport.sim.model import ReportingModel

BATCH = 2_000_000  # values held before they are written
MOST_VECTOR_VALUES = 10_000_000  # unless the scenario asks for vectors
SCALARS = 12
AGENTS = "agents.parquet"
# About what a round, and an agent's scalars in one, take on disk.
ROUND_BYTES, AGENT_BYTES = 100, 20
# A round's number, and its agents' columns. Arrow takes them in faster many rounds at a time.
Rows = tuple[int, dict[str, Any]]


def check_size(
    scenario: Scenario,
    agents: int,
    folder: ResultFolder | None,
    every: int = 1,
    vector_values: int = 0,
    value_bytes: int = 8,
) -> None:
    """Refuse a run whose records would not fit in its folder, or without one in memory."""
    record = scenario.record
    rows = record.agents * agents * (scenario.rounds // (record.every * every) + 1)
    fewer = "record.vectors = false or " * bool(vector_values)
    less = f"raise record.every, or set {fewer}record.agents = false."
    if folder is None:
        with blame("record"):
            limits.RECORDS.check(rows * (SCALARS + vector_values), f"Write to a folder, {less}")
    else:
        size = rows * (AGENT_BYTES + vector_values * value_bytes) + scenario.rounds * ROUND_BYTES
        folder.check_room(size, f"To record less, {less}" if rows else "Use fewer rounds.")


class RoundLog:
    """A column that starts late, as a policy's share may, is filled in for the earlier rounds."""

    def __init__(self) -> None:
        self._columns: dict[str, tuple[Any, float]] = {}  # each with what stands for a gap in it
        self.count = 0

    def add(self, metrics: dict[str, Any]) -> None:
        if not metrics.keys() <= self._columns.keys():
            for name in (name for name in metrics if name not in self._columns):
                gap = 0.0 if name.startswith("share:") else np.nan
                gaps, is_text = [gap] * self.count, isinstance(metrics[name], str)
                self._columns[name] = gaps if is_text else array("d", gaps), gap
        for name, (column, gap) in self._columns.items():
            column.append(metrics.get(name, gap))
        self.count += 1

    def columns(self) -> dict[str, Array]:
        """An interrupt may have left part of a further round, which is dropped."""
        columns = {name: np.array(held[: self.count]) for name, (held, _) in self._columns.items()}
        return {**columns, "round": np.arange(1, self.count + 1)}


class Selection:
    """The records of the agents with these numbers, or of all, a round at a time."""

    def __init__(self, agents: Array | None) -> None:
        self._agents = agents
        self.of_objects: set[str] = set()  # the columns that could hold a None
        self._among: Array | None = None
        self._rows: Array | slice = slice(None)
        self._latest: dict[str, tuple[Any, pa.Array]] = {}

    def batch(self, model: ReportingModel) -> pa.RecordBatch:
        return _batch(self.rows(model))

    def rows(self, model: ReportingModel, vectors: bool = False) -> Rows:
        numbers: Array = model.reporters.numbers
        if self._agents is not None and self._among is not numbers:
            self._among, self._rows = numbers, np.flatnonzero(np.isin(numbers, self._agents))
        rows = self._rows
        columns = {"agent": self._repeating("agent", numbers[rows])}
        for name, values in model.records(vectors).items():
            if isinstance(values, Groups):
                columns[name] = self._repeating(name, values.of[rows], values.names)
            elif values.dtype == object:
                columns[name] = _column(values[rows])
                self.of_objects.add(name)
            elif name in model.repeating_columns:
                columns[name] = self._repeating(name, values[rows])
            else:
                columns[name] = values[rows].copy()  # the model may change its own afterwards
        return model.round, columns

    def _repeating(self, name: str, values: Array, names: Any = None) -> pa.Array:
        """Rounds share a column while it stays the same, which saves a fifth of a large run's time.

        `names` decode its values.
        """
        content, latest = (values.tobytes(), names), self._latest.get(name)
        if latest is None or latest[0] != content:
            column = _column(values.copy()) if names is None else self._coded(values, names)
            latest = self._latest[name] = content, column
        return latest[1]

    def _coded(self, places: Array, names: Any) -> pa.Array:
        known = pa.array(names, pa.string())
        coded = pa.DictionaryArray.from_arrays(places.astype(np.int32), known, safe=False)
        few = self._agents is not None and len(names) > len(places)
        return coded.dictionary_decode().dictionary_encode() if few else coded


def _batch(rows: Rows) -> pa.RecordBatch:
    number, held = rows
    columns = {"round": np.full(len(held["agent"]), number, np.int32), **held}
    return pa.RecordBatch.from_arrays([*map(_column, columns.values())], [*columns])


def _column(values: Array | pa.Array) -> pa.Array:
    if not isinstance(values, np.ndarray):
        return values
    if values.ndim == 1:
        return pa.array(values)
    return pa.FixedSizeListArray.from_arrays(values.ravel(), values.shape[1])


def _codecs(table: pa.Table) -> dict[str, str]:
    """Real numbers that never repeat are not worth trying to compress."""
    codecs = {}
    for name, column in zip(table.column_names, table.slice(0, 1000).columns, strict=True):
        if pa.types.is_fixed_size_list(column.type):
            codecs[f"{name}.list.element"] = "snappy"
        else:
            varied = pa.types.is_floating(column.type) and len(column.unique()) == 1000
            codecs[name] = "none" if varied else "snappy"
    return codecs


class AgentLog:
    """Streams to `folder`, or stays in memory without one. `agents` keeps only their rows."""

    def __init__(
        self,
        model: ReportingModel,
        folder: ResultFolder | None,
        agents: Array | None = None,
        every: int = 1,
    ) -> None:
        record, count = model.setting.record, len(model.groups.of if agents is None else agents)
        self._folder, self._every = folder, record.every * every
        self._selection = Selection(agents)
        rows = count * (model.setting.rounds // self._every + 1)
        small = 3 * rows * model.width <= MOST_VECTOR_VALUES
        self._vectors = agents is None and (small if record.vectors is None else record.vectors)
        values = 3 * model.width * self._vectors
        self._row_size = SCALARS + values
        check_size(
            model.setting, count, folder, every, values * (model.width > 1), model.value_bytes
        )
        self._rounds: list[Rows] = []
        self._held = 0
        self._tables: list[pa.Table] = []  # without a folder
        self._writer: pq.ParquetWriter | None = None
        self._writer_thread = ThreadPoolExecutor(1)
        self._writing: Future[None] | None = None

    def add(self, model: ReportingModel) -> None:
        """Rounds `every`, twice `every`, … are kept, and the last."""
        if model.round % self._every and model.running:
            return
        self._rounds.append(rows := self._selection.rows(model, self._vectors))
        self._held += len(rows[1]["agent"]) * self._row_size
        if self._held >= BATCH or len(self._rounds) >= 100:
            self._flush()

    def _flush(self) -> None:
        table, self._rounds, self._held = pa.Table.from_batches(map(_batch, self._rounds)), [], 0
        if self._folder is None:
            self._tables.append(table)
            return
        with naming_failures(self._path):
            self._writer = self._writer or self._open(table)
            self._wait()
        table = pa.Table.from_arrays(table.columns, schema=self._writer.schema)
        # Encoding a batch takes as long as playing the next, so the two overlap.
        self._writing = self._writer_thread.submit(self._writer.write_table, table)

    def _open(self, first: pa.Table) -> pq.ParquetWriter:
        """Each column is encoded in the cheapest way that suits its first values."""
        coded = [field.name for field in first.schema if pa.types.is_dictionary(field.type)]
        return pq.ParquetWriter(
            self._unfinished,
            # Saying that no value is missing saves a quarter of the writer's time.
            pa.schema(f.with_nullable(f.name in self._selection.of_objects) for f in first.schema),
            use_dictionary=coded,
            column_encoding={"agent": "DELTA_BINARY_PACKED"},
            compression=_codecs(first),
            write_statistics=["round"],
            write_batch_size=16_384,
        )

    def _wait(self) -> None:
        if self._writing is not None:
            self._writing.result()

    @property
    def _path(self) -> Path:
        assert self._folder is not None
        return self._folder.path / AGENTS

    @property
    def _unfinished(self) -> Path:
        return self._path.with_name(f".{AGENTS}{UNFINISHED}")

    def close(self) -> pa.Table | Path | None:
        """The table, or its file; None if no round was recorded."""
        if self._rounds:
            self._flush()
        if self._folder is None:
            return pa.concat_tables(self._tables) if self._tables else None
        if self._writer is None:
            return None
        with naming_failures(self._path):
            self._wait()
            self._writer_thread.shutdown()
            self._writer.close()
        self._folder.write({AGENTS: None})
        return self._unfinished.replace(self._path)
