"""Ingest on a Ray cluster of two nodes, each with one CPU."""

import os
import threading

import demo
import psutil
import pytest
import ray_cluster
from s3_server import HOST

import testsift

LOGS, DATASET = "s3://private/demo/logs", "s3://private/demo/tasks.jsonl"


@pytest.fixture(scope="module")
def cluster(only_loopback, relay):
    with ray_cluster.head(1, relay.variables()) as cluster:
        cluster.add_node(node_ip_address=HOST)
        yield cluster


@pytest.fixture(scope="module")
def alone(relay, tmp_path_factory):
    """What one machine makes of the logs in the bucket."""
    with pytest.MonkeyPatch.context() as patch:
        for name, value in relay.variables().items():
            patch.setenv(name, value)
        return demo.contents(testsift.ingest(LOGS, dataset=DATASET, store=tmp_path_factory.mktemp("alone")).store)


def sender(request):
    """The process of the cluster that made a request, or None if the driver did."""
    # Connections to different servers may share a local port, so both ends must match.
    ends = (request.client_address, request.server.server_address)
    for process in psutil.Process().children(recursive=True):
        try:
            if any((connection.laddr, connection.raddr) == ends for connection in process.net_connections("tcp4")):
                return process
        except psutil.Error:
            continue
    return None


def commits_a_segment(request):
    is_commit = request.command == "PUT" and "/commits/" in request.path and not request.path.endswith(".copy.json")
    # The calling process commits the dataset.
    return is_commit and sender(request) is not None


def test_a_shared_folder_equals_a_single_machines_store(cluster, store, tmp_path, monkeypatch):
    # The workers have another working folder.
    monkeypatch.chdir(demo.LOGS.parent)

    done = testsift.ingest("logs", dataset="tasks.jsonl", store=os.path.relpath(tmp_path), ray=True)

    assert (done.added, done.unchanged) == (demo.ATTEMPTS, 0)
    assert demo.contents(done.store) == demo.contents(store)
    assert testsift.ingest("logs", store=tmp_path, ray=True).unchanged == demo.ATTEMPTS


def test_both_nodes_write_to_one_store_in_a_bucket(cluster, alone, s3):
    raylets, both = [], threading.Barrier(2, timeout=180)

    def answer(request):
        if request.command == "PUT" and request.path.endswith(".parts.parquet"):
            raylets.append(sender(request).ppid())
            both.wait()
        return request.forward()

    s3.answer = answer
    done = testsift.ingest(LOGS, dataset=DATASET, store="s3://private/stores/ray", ray=True)

    assert len(set(raylets)) == 2
    assert demo.contents(done.store) == alone


@pytest.mark.parametrize("moment", ["reading", "before-commit", "after-commit"])
def test_killing_a_worker_midway_loses_and_repeats_nothing(cluster, alone, s3, moment):
    killed, lock = [], threading.Lock()

    def answer(request):
        logs_read = sum(path.endswith("test_output.txt") for _, path, _ in s3.requests)
        with lock:
            if killed or not (logs_read >= 10 if moment == "reading" else commits_a_segment(request)):
                worker = None
            else:
                killed.append(worker := sender(request))
        if worker is None:
            return request.forward()
        if moment == "after-commit":
            request.forward()
        worker.kill()
        return None

    s3.answer = answer
    done = testsift.ingest(LOGS, dataset=DATASET, store=f"s3://private/stores/ray-{moment}", ray=True)

    assert len(killed) == 1 and not killed[0].is_running()
    assert done.added + done.unchanged == demo.ATTEMPTS
    assert (done.unchanged > 0) == (moment == "after-commit")
    assert demo.contents(done.store) == alone


def test_a_bad_log_is_reported_once(cluster, tmp_path):
    logs = demo.copy_logs(tmp_path)
    bad = next(logs.rglob("test_output.txt"))
    bad.write_bytes(b"")

    assert list(testsift.ingest(logs, store=tmp_path / "store", ray=True).unreadable) == [str(bad)]


def test_bad_input_is_refused_before_a_store_is_made(cluster, tmp_path):
    with pytest.raises(FileNotFoundError):
        testsift.ingest(tmp_path / "gone", dataset=demo.DATASET, store=tmp_path / "store", ray=True)
    with pytest.raises(ValueError, match="largest node has 1"):
        testsift.ingest(demo.LOGS, store=tmp_path / "store", jobs=2, ray=True)
    with pytest.raises(ValueError, match="shards applies to ray=True"):
        testsift.ingest(demo.LOGS, store=tmp_path / "store", shards=2)

    assert not (tmp_path / "store").exists()


def test_a_store_that_the_nodes_cannot_see_is_an_error(cluster, s3):
    s3.answer = lambda request: (404, [], b"") if sender(request) else request.forward()

    with pytest.raises(testsift.StoreError, match="a Ray node cannot open"):
        testsift.ingest(demo.LOGS, store="s3://private/stores/unseen", ray=True)


def test_losing_a_whole_node_midway_loses_and_repeats_nothing(cluster, alone, s3):
    (node,) = cluster.worker_nodes
    raylet, both = node.all_processes["raylet"][0].process.pid, threading.Barrier(2, timeout=180)

    def answer(request):
        if commits_a_segment(request) and cluster.worker_nodes:
            worker = sender(request)
            both.wait()
            if worker.ppid() == raylet:
                worker.kill()
                cluster.remove_node(node, allow_graceful=False)
                return None
        return request.forward()

    s3.answer = answer
    done = testsift.ingest(LOGS, dataset=DATASET, store="s3://private/stores/ray-node", ray=True)

    assert not cluster.worker_nodes
    assert demo.contents(done.store) == alone
    cluster.add_node(node_ip_address=HOST)
