"""Logs, datasets and the store in a real S3 server."""

import collections
import io
import json
import tarfile
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.sax.saxutils import escape

import botocore.exceptions
import demo
import pytest
import s3_server

import testsift

LOGS, DATASET = "s3://private/demo/logs", "s3://private/demo/tasks.jsonl"
LOG = demo.log("gold-1", "demo__cart-1")


def answers(store):
    """The tables that the others follow from, but for the columns that tell where a log lies."""
    queries = [f"SELECT * EXCEPT (attempt_id) FROM {name}" for name in ("results", "failures", "checks", "verdicts")]
    queries += ["SELECT * EXCEPT (attempt_id, path) FROM attempts", "SELECT * FROM tasks", "SELECT * FROM expected"]
    return [demo.in_order(store.sql(query)) for query in queries]


def without_credentials(monkeypatch):
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")


def test_the_server_honours_conditional_writes(seaweed):
    def create(body):
        try:
            seaweed.client.put_object(Bucket="private", Key="once", Body=body, IfNoneMatch="*")
        except botocore.exceptions.ClientError as error:
            assert error.response["ResponseMetadata"]["HTTPStatusCode"] in (409, 412)
            return None
        return body

    with ThreadPoolExecutor(8) as pool:
        winners = list(filter(None, pool.map(create, [b"%d" % n for n in range(16)])))

    assert winners == [seaweed.client.get_object(Bucket="private", Key="once")["Body"].read()]


def test_logs_dataset_and_store_in_a_bucket_give_the_local_answers(s3, store):
    done = testsift.ingest(LOGS, dataset=DATASET, store="s3://private/stores/whole")

    assert (done.added, done.unreadable) == (demo.ATTEMPTS, {})
    assert answers(done.store) == answers(store)
    assert all(row["path"].startswith(LOGS + "/") for row in done.store.sql("SELECT path FROM attempts"))


def test_only_a_changed_object_is_fetched_again(s3, seaweed, tmp_path):
    seaweed.upload(demo.LOGS / "gold-1", "private", "changing")
    testsift.ingest("s3://private/changing", store=tmp_path)
    key = f"changing/{LOG.relative_to(demo.LOGS / 'gold-1')}"
    seaweed.put("private", {key: LOG.read_bytes().replace(b"passed", b"failed")})
    s3.reset()

    done = testsift.ingest("s3://private/changing/", store=tmp_path)

    assert (done.replaced, done.unchanged) == (1, 5)
    assert [path for _, path, _ in s3.requests if path.endswith(".txt")] == [f"/private/{key}"]


def test_the_commands_work_on_a_store_in_a_bucket(s3, seaweed, tmp_path, monkeypatch):
    monkeypatch.setenv("TESTSIFT_STORE", "s3://private/stores/command")

    def output(*args):
        done = demo.command(*args)
        assert (done.returncode, "panicked" in done.stderr) == (0, False), done.stderr
        return done.stdout

    output("ingest", LOGS)
    output("ingest", "--dataset", DATASET)
    assert "collection_error" in output("explain", "demo__library-2", "--run", "candidate-a")
    output("report", "--out", tmp_path / "report.html")
    before = set(seaweed.keys("private", "stores/command/inputs"))
    output("remove", "baseline", "--purge")
    assert not before & set(seaweed.keys("private", "stores/command/inputs"))
    output("ingest", "--repair")
    assert output("sql", "SELECT count(*) AS n FROM verdicts", "--format=csv").split() == ["n", "36"]


def test_one_log_is_graded_from_its_url(s3):
    task = demo.TASKS["demo__cart-1"]

    assert testsift.grade(Path(LOGS, LOG.relative_to(demo.LOGS)), task) == testsift.grade(LOG, task)
    with pytest.raises(testsift.LogError, match="gone.txt"):
        testsift.grade(Path(LOGS, "gone.txt"), task)


def test_archives_and_awkward_keys_are_read(s3, seaweed, tmp_path):
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:gz") as tar:
        tar.add(demo.LOGS / "gold-1", "gold-1")
    key = "loose/a b+c%20é#?/ci [1].log"
    seaweed.put("private", {"odd/run.tar.gz": archive.getvalue(), key: LOG.read_bytes()})

    done = testsift.ingest(["s3://private/odd", "s3://private/loose"], store="s3://private/stores/a b+c%20é#?")

    assert (done.added, done.unreadable) == (7, {})
    assert len(done.store.sql("SELECT * FROM attempts WHERE path = $url", url=f"s3://private/{key}")) == 1
    assert testsift.parse(Path(f"s3://private/{key}")) == testsift.parse(LOG)


def test_a_listing_of_several_pages_is_read_to_its_end(s3, seaweed, tmp_path):
    keys = [f"many/run/model/demo__cart-{n}/test_output.txt" for n in range(1100)]
    seaweed.put("private", dict.fromkeys(keys, LOG.read_bytes()))

    done = testsift.ingest("s3://private/many", store=tmp_path)

    assert any("continuation-token" in path for _, path, _ in s3.requests)
    stored = done.store.sql("SELECT path FROM attempts WHERE tally = 'agrees'")
    assert sorted(row["path"] for row in stored) == sorted(f"s3://private/{key}" for key in keys)


def test_a_public_bucket_needs_no_credentials(s3, seaweed, tmp_path, monkeypatch):
    seaweed.upload(demo.LOGS / "gold-1", "public", "gold-1")
    testsift.ingest("s3://public/gold-1", store="s3://public/store")
    without_credentials(monkeypatch)
    s3.reset()

    assert testsift.ingest("s3://public/gold-1", store=tmp_path).added == 6
    assert len(testsift.open("s3://public/store").sql("SELECT * FROM verdicts WHERE resolved")) == 6
    assert not any(signed for _, _, signed in s3.requests)


def test_credentials_can_be_left_unused(s3, seaweed, monkeypatch):
    seaweed.put("public", {"one.log": LOG.read_bytes()})
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    monkeypatch.setenv("AWS_SKIP_SIGNATURE", "true")

    assert testsift.parse(Path("s3://public/one.log")) == testsift.parse(LOG)


def test_refused_access_says_which_variables_to_set(s3, tmp_path, monkeypatch):
    def is_refused(advice):
        for call in (lambda: testsift.ingest(LOGS, store=tmp_path / "store"), lambda: testsift.open("s3://private/x")):
            with pytest.raises(testsift.StoreError, match=f"(?s)s3://private/.*{advice}"):
                call()

    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    is_refused("AWS_ACCESS_KEY_ID")
    without_credentials(monkeypatch)
    is_refused("no credentials.*AWS_ACCESS_KEY_ID")
    assert not (tmp_path / "store").exists()


def test_empty_variables_count_as_unset(s3, seaweed, monkeypatch):
    seaweed.put("public", {"one.log": LOG.read_bytes()})
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_ENDPOINT_URL_S3", "AWS_SKIP_SIGNATURE"):
        monkeypatch.setenv(name, "")

    assert testsift.parse(Path("s3://public/one.log")) == testsift.parse(LOG)


@pytest.mark.parametrize("endpoint", ["127.0.0.1:9", "localhost:9", "http://127.0.0.1:9/a b"])
def test_an_endpoint_that_is_no_url_is_named(s3, monkeypatch, endpoint):
    monkeypatch.setenv("AWS_ENDPOINT_URL", endpoint)

    with pytest.raises(testsift.StoreError, match="is no URL"):
        testsift.open("s3://private/store")


def test_a_redirect_points_to_the_region(s3):
    s3.answer = lambda request: (301, [], b"")

    with pytest.raises(testsift.StoreError, match="set AWS_REGION"):
        testsift.open("s3://private/store")


@pytest.mark.parametrize("url", ["s3://private/nothing-here", "s3://no-such-bucket/logs", "s3://", "s3://a b/logs"])
def test_a_wrong_url_is_named(s3, tmp_path, url):
    with pytest.raises(testsift.Error, match=url):
        testsift.ingest(url, store=tmp_path)


def test_a_prefix_that_holds_other_objects_is_not_made_a_store(s3):
    with pytest.raises(testsift.StoreError, match="not a store"):
        testsift.ingest(LOGS, store="s3://private/demo")


@pytest.mark.parametrize("fault", ["slow down", "hang up", "reset", "lose the answer"])
def test_every_kind_of_request_is_retried(s3, store, fault):
    tries, lock, broken = collections.Counter(), threading.Lock(), set()

    def answer(request):
        with lock:
            tries[request.command, request.path] += 1
            is_first = tries[request.command, request.path] == 1
        # Each retry waits, so most of the logs are spared.
        if not is_first or "/logs/" in request.path and "/gold-1/" not in request.path:
            return request.forward()
        broken.add(request.command)
        if fault == "lose the answer":
            request.forward()
        if fault == "reset":
            return request.reset()
        return None if fault == "hang up" else (503, [], b"SlowDown")

    s3.answer = answer
    done = testsift.ingest(LOGS, dataset=DATASET, store=f"s3://private/stores/{fault}")
    s3.reset()

    assert broken >= {"HEAD", "GET", "PUT"}
    assert (done.added, done.unreadable, done.warnings) == (demo.ATTEMPTS, {}, [])
    assert answers(done.store) == answers(store)


CONFLICT = (409, [], b"<Error><Code>ConditionalRequestConflict</Code></Error>")


def test_a_write_that_meets_another_is_sent_again(s3, store):
    met = set()

    def answer(request):
        if request.command != "PUT" or "If-None-Match" not in request.headers or request.path in met:
            return request.forward()
        met.add(request.path)
        return CONFLICT

    s3.answer = answer
    done = testsift.ingest(LOGS, dataset=DATASET, store="s3://private/stores/conflict")
    written = [path for command, path, _ in s3.requests if command == "PUT"]
    s3.reset()

    assert any(path.endswith(".copy.json") for path in met) and all(written.count(path) >= 2 for path in met)
    assert answers(done.store) == answers(store)


def test_a_conflict_that_never_ends_is_an_error(s3):
    s3.answer = lambda request: CONFLICT if request.command == "PUT" else request.forward()

    with pytest.raises(testsift.StoreError, match="ConditionalRequestConflict.*try again later"):
        testsift.ingest(dataset=DATASET, store="s3://private/stores/stuck")


def test_a_key_that_cannot_be_fetched_costs_only_itself(s3, tmp_path):
    # SeaweedFS tidies such keys as they are written. Amazon keeps them.
    odd = ["demo/logs//a&b.log", "demo/logs/x/../c.log", "demo/logs/d\te.log", "demo/logs//", "demo/logs//f.png"]
    entry = "<Contents><Key>{}</Key><Size>9</Size><LastModified>2026-01-01T00:00:00Z</LastModified></Contents>"
    entries = "".join(entry.format(escape(key)) for key in odd)

    def answer(request):
        status, headers, body = request.forward()
        folder = "<CommonPrefixes><Prefix>demo/logs//</Prefix></CommonPrefixes>" * ("delimiter" in request.path)
        if "list-type=2" in request.path:
            body = body.replace(b"<Contents>", f"{entries}{folder}<Contents>".encode(), 1)
        return status, headers, body

    s3.answer = answer
    done = testsift.ingest(LOGS, store=tmp_path / "all")
    one = testsift.ingest(f"{LOGS}/{LOG.relative_to(demo.LOGS)}", store=tmp_path / "one")

    assert (done.added, sorted(done.unreadable)) == (demo.ATTEMPTS, sorted(f"s3://private/{key}" for key in odd[:3]))
    assert all("copy it to a plain key" in reason for reason in done.unreadable.values())
    assert list(one.store.sql("SELECT run, patch_digest IS NOT NULL AS patched FROM attempts")) == [
        {"run": "gold-1", "patched": True}
    ]


def test_a_private_certificate_authority_is_trusted_once_it_is_named(s3, seaweed, authority, monkeypatch):
    url = Path(LOGS, LOG.relative_to(demo.LOGS))
    with s3_server.relay(seaweed.port, authority.server) as secure:
        monkeypatch.setenv("AWS_ENDPOINT_URL", secure.url)
        with pytest.raises(testsift.LogError, match="set AWS_CA_BUNDLE"):
            testsift.parse(url)
        monkeypatch.setenv("AWS_CA_BUNDLE", str(LOG))
        with pytest.raises(testsift.LogError, match="AWS_CA_BUNDLE.*no certificate"):
            testsift.parse(url)
        monkeypatch.setenv("AWS_CA_BUNDLE", str(authority.file))

        assert testsift.parse(url) == testsift.parse(LOG)


def test_writers_that_race_for_the_catalog_both_keep_their_dataset(s3, tmp_path):
    both = threading.Barrier(2, timeout=120)

    def answer(request):
        if request.command == "PUT" and request.path.endswith("/commits/0000000001.json"):
            both.wait()
        return request.forward()

    def ingest(instance):
        (tmp_path / f"{instance}.jsonl").write_text(json.dumps(demo.TASKS[instance]))
        return testsift.ingest(dataset=tmp_path / f"{instance}.jsonl", store="s3://private/stores/race").store

    s3.answer, instances = answer, ["demo__cart-1", "demo__cart-2"]
    with ThreadPoolExecutor(2) as pool:
        store, _ = pool.map(ingest, instances)

    assert sorted(row["instance_id"] for row in store.sql("SELECT instance_id FROM tasks")) == instances
