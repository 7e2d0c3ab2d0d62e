"""Ingest on a Ray cluster whose head has no CPUs, and whose workers start only when tasks wait."""

import time
from concurrent.futures import ThreadPoolExecutor

import demo
import pytest
import ray_cluster
from s3_server import HOST

import testsift


@pytest.mark.parametrize(("shards", "expected"), [(None, 16), (3, 3)])
def test_enough_tasks_wait_for_an_autoscaler_to_start_several_workers(only_loopback, store, tmp_path, shards, expected):
    with ThreadPoolExecutor(1) as pool, ray_cluster.head(0, {}) as cluster, pytest.MonkeyPatch.context() as patch:
        import ray

        waiting, get = [], ray.get
        patch.setattr(ray, "get", lambda tasks: waiting.extend(tasks) or get(tasks))
        call = pool.submit(testsift.ingest, demo.LOGS, dataset=demo.DATASET, store=tmp_path, ray=True, shards=shards)
        while not waiting and not call.done():
            time.sleep(0.05)
        for _ in range(2):
            cluster.add_node(node_ip_address=HOST)
        done = call.result()

    assert (len(waiting), done.added) == (expected, demo.ATTEMPTS)
    assert demo.contents(done.store) == demo.contents(store)
