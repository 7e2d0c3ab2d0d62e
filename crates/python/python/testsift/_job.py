"""One run of the native ingest."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Job:
    """What to ingest. `src/ingest.rs` reads these fields by name."""

    store: str
    paths: list[str] = field(default_factory=list)
    datasets: list[str] = field(default_factory=list)
    split: str | None = None
    replace: bool = False
    predictions: list[str] = field(default_factory=list)
    run: str | None = None
    instance: str | None = None
    phase: str | None = None
    layout: str | None = None
    columns: dict[str, str] = field(default_factory=dict)
    rules: str | None = None
    grammars: list[str] = field(default_factory=list)
    jobs: int | None = None
    shard: str | None = None
    max_log_size: int | None = None
    repair: bool = False
