"""Logs and datasets into a store."""

import json
import os
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from dataclasses import replace as replaced_fields
from itertools import chain
from typing import Any, Literal

from testsift import _cluster, _native
from testsift._arguments import Path, Paths, absolute, listed
from testsift._job import Job
from testsift._store import Store, locate

_COLUMNS = ("log", "instance", "patch", "run", "model", "reward")


@dataclass(frozen=True)
class Ingested:
    """What an ingest did."""

    store: Store
    """The store that it wrote to."""
    added: int
    """Attempts that were new."""
    replaced: int
    """Attempts that were read again, because one of their files had been touched."""
    unchanged: int
    """Attempts that were already stored, and were not read."""
    regraded: int
    """Stored attempts that were graded again, under a new dataset, rule or version."""
    unreadable: dict[str, str]
    """The logs, folders and archives that could not be read, each with the reason."""
    passed_over: list[str]
    """Files that were left out: they show no runner, lie beside a harness's folders, or do not fit `layout`."""
    warnings: list[str]
    """Anything else that you should know."""


def ingest(
    paths: Paths = (),
    *,
    store: Path | None = None,
    dataset: Paths = (),
    split: str | None = None,
    replace: bool = False,
    predictions: Paths = (),
    run: str | None = None,
    instance: str | None = None,
    phase: Literal["baseline", "gold", "candidate"] | None = None,
    layout: str | None = None,
    rows: Iterable[Mapping[str, Any]] | None = None,
    columns: Mapping[str, str] | None = None,
    rules: Path | None = None,
    grammar: Paths = (),
    jobs: int | None = None,
    shard: str | None = None,
    max_log_size: int | None = None,
    repair: bool = False,
    ray: bool = False,
    shards: int | None = None,
) -> Ingested:
    """Finds attempts, reads and grades them, and stores the results, as `testsift ingest` does.

    A bad log never raises: it is in `unreadable`. Ctrl-C commits what was read, and the same call goes on from there.

    Args:
        paths: Folders, archives, logs or `s3://` URLs. With none, regrades what is stored.
        store: A folder or an `s3://` URL. By default `TESTSIFT_STORE`, or else `.testsift`.
        dataset: Files, folders, `s3://` URLs, Hugging Face ids, or `verified`, `lite`, `full`, `multilingual` or
            `multimodal`.
        split: The split of a dataset that has several, or `"CONFIG/SPLIT"`. By default `test`.
        replace: Drop the stored datasets that `dataset` does not name.
        predictions: Files of patches, for attempts with no `patch.diff`.
        run: The run's name, in place of the folder's.
        instance: The instance that the logs are of, in place of the folder's.
        phase: Which patch the logs ran, in place of what the patch shows.
        layout: Labels from your own paths, as in `"{instance}/{phase}_{n}.log"`.
        rows: Rollouts in place of `paths`: mappings that each hold an attempt's log, by default under `"log"`.
        columns: The columns of `rows`, or of `paths` that are files of rollouts: `{"log": "test_output"}`. The
            other keys are `instance`, `patch`, `run`, `model` and `reward`.
        rules: Your own failure rules, as a TOML file. The store keeps them.
        grammar: TOML line grammars for other runners. The store keeps them.
        jobs: How many threads work, in each task if on Ray. By default one per core.
        shard: `"K/N"`, to take only the Kth of N shares of the attempts, K from 1.
        max_log_size: The most bytes that a log may have after decompression. By default 512 MiB.
        repair: First check every stored file, rebuild what can be, and set the rest aside.
        ray: Spread the logs over a Ray cluster. Every node must see the same `paths`, `predictions` and `store`.
        shards: How many Ray tasks share the logs. By default as many as fill the cluster, or 16 if it has no CPUs yet.

    Raises:
        FileNotFoundError: A path does not exist.
        LogError: A path holds no log.
        DatasetError: A dataset is missing or malformed, or contradicts another.
        StoreError: The store, or another file, cannot be read or written.
    """
    job = Job(
        store=locate(store),
        paths=_files(paths),
        datasets=listed(dataset),
        split=split,
        replace=replace,
        predictions=_files(predictions),
        run=run,
        instance=instance,
        phase=phase,
        layout=layout,
        columns=dict(columns or {}),
        rules=None if rules is None else os.fspath(rules),
        grammars=listed(grammar),
        jobs=jobs,
        shard=shard,
        max_log_size=max_log_size,
        repair=repair,
    )
    if shards is not None and (shards < 1 or not ray):
        raise ValueError("shards applies to ray=True, and must be at least 1")
    if rows is None:
        return _run(job, ray, shards)
    if job.paths or ray:
        raise ValueError("rows takes the place of paths, and is not spread over Ray; leave out paths and ray")
    with tempfile.TemporaryDirectory(prefix="testsift-") as folder:
        file = os.path.join(folder, "rows.jsonl")
        with open(file, "w", encoding="ascii") as lines:
            lines.writelines(map(_line, rows))
        return _run(replaced_fields(job, paths=[file], columns={"log": "log", **job.columns}))


def _line(row: Mapping[str, Any]) -> str:
    if not hasattr(row, "keys"):
        raise TypeError(
            f"a row is a mapping, not {type(row).__name__}; pass a list of dicts, as to_dict('records') gives"
        )
    return json.dumps(dict(row), default=_plain) + "\n"


def _plain(cell: object) -> object:
    """A cell that JSON lacks: a log in bytes, a number or an array of NumPy's or PyTorch's, or one that is not read."""
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    return cell.tolist() if hasattr(cell, "tolist") else None


def _run(job: Job, ray: bool = False, shards: int | None = None) -> Ingested:
    _check(job)
    if ray and job.shard is not None:
        raise ValueError("ray=True chooses the shards itself; leave out shard")
    parts = _cluster.ingest(job, shards) if ray and job.paths else [_native.ingest(job)]
    added, replaced, unchanged, regraded, unreadable, passed_over, warnings = zip(*parts, strict=True)
    # Every shard makes the same search, and so repeats what the search found.
    return Ingested(
        store=Store(job.store),
        added=sum(added),
        replaced=sum(replaced),
        unchanged=sum(unchanged),
        regraded=sum(regraded),
        unreadable=dict(sorted(chain(*unreadable))),
        passed_over=sorted(set(chain(*passed_over))),
        warnings=list(dict.fromkeys(chain(*warnings))),
    )


def _files(paths: Paths) -> list[str]:
    files = listed(paths)
    if "" in files:
        raise ValueError("a path is an empty string; write '.' for the working folder")
    return [absolute(file) for file in files]


def _check(job: Job) -> None:
    """Refuses what the command refuses: an option that would silently do nothing."""
    for name in ("predictions", "run", "instance", "phase", "shard", "layout", "columns"):
        if getattr(job, name) and not job.paths:
            raise ValueError(f"{name} applies to the logs in paths, and there are none")
    if job.columns and ("log" not in job.columns or not set(job.columns) <= set(_COLUMNS)):
        raise ValueError(f"columns needs the key log, and may have {', '.join(_COLUMNS[1:])}")
    if job.columns and job.layout:
        raise ValueError("layout labels files and columns labels rows; leave one out")
    for name in ("split", "replace"):
        if getattr(job, name) and not job.datasets:
            raise ValueError(f"{name} applies to dataset, and there is none")
    for name in ("run", "instance"):
        if getattr(job, name) == "":
            raise ValueError(f"{name} is an empty string; give a name, or leave it out")
    for name in ("jobs", "max_log_size"):
        if getattr(job, name) is not None and getattr(job, name) < 1:
            raise ValueError(f"{name} must be at least 1")
