"""Ingest on Ray.

Writers need no lock, and an ingest skips what is already stored. So a shard is a plain task, and Ray's own retry is
all the recovery that there is.
"""

import dataclasses
from typing import TYPE_CHECKING

from testsift import _native
from testsift._errors import Error, StoreError
from testsift._job import Job

if TYPE_CHECKING:
    from testsift._native import _Ingested

_RETRIES = 5
# For a cluster that has no CPUs yet. Its autoscaler starts workers only for the tasks that wait.
_SHARDS_WITHOUT_WORKERS = 16
# One share of so many that it holds no attempt. Were it to hold one, that would only be stored early.
_NO_SHARE = f"1/{2**64 - 1}"


def ingest(job: Job, count: int | None) -> "list[_Ingested]":
    """Runs a job as `count` shards, or as many as suit the cluster, and returns what each step did."""
    try:
        import ray
    except ImportError as error:
        raise ImportError("ray=True needs Ray; install the package with its extra, testsift[ray]") from error
    if not ray.is_initialized():
        ray.init()
    cores = [int(node["Resources"].get("CPU", 0)) for node in ray.nodes() if node["Alive"]]
    # Every shard lists all the logs, so there are as few as will fill the cluster.
    threads = job.jobs or min(filter(None, cores), default=1)
    if 0 < max(cores) < threads:
        raise ValueError(f"jobs is {threads}, and the largest node has {max(cores)} CPUs; lower it")
    count = count or sum(node // threads for node in cores) or _SHARDS_WITHOUT_WORKERS

    # Whatever can be refused is refused here. Datasets, rules and grammars reach the nodes through the store.
    first = _native.ingest(dataclasses.replace(job, shard=_NO_SHARE))
    logs = dataclasses.replace(job, datasets=[], replace=False, rules=None, grammars=[], repair=False, jobs=threads)
    task = ray.remote(_ingest_shard).options(num_cpus=threads, max_retries=_RETRIES, name="testsift.ingest")
    shards = [task.remote(dataclasses.replace(logs, shard=f"{k}/{count}")) for k in range(1, count + 1)]
    try:
        parts = ray.get(shards)
    except BaseException as error:
        for shard in shards:
            ray.cancel(shard)
        if isinstance(error, ray.exceptions.RayTaskError) and isinstance(error.cause, Error | OSError):
            raise error.cause from None
        raise
    # Shards leave compaction to an ingest that runs alone.
    return [first, *parts, _native.ingest(Job(job.store))]


def _ingest_shard(job: Job) -> "_Ingested":
    try:
        _native.check_store(job.store)
    except StoreError as error:
        # The ingest would make a store of its own on this node, which nobody would ever read.
        raise StoreError(
            f"a Ray node cannot open `{job.store}`; keep the store on a shared file system, or at an s3:// URL "
            f"with the AWS_* variables set on every node. The node says: {error}"
        ) from None
    return _native.ingest(job)
