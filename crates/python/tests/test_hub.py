"""A stand-in for the Hugging Face Hub, and the cache that is shared with the real `huggingface_hub`."""

import hashlib
import json
import os
import subprocess
import sys
from urllib.parse import unquote, urlsplit

import demo
import pytest
import s3_server

import testsift

COMMIT = "0123456789abcdef0123456789abcdef01234567"
FILES = {f"test/{number}.jsonl": json.dumps(task).encode() for number, task in enumerate(demo.TASKS.values())}


def answer(request):
    path = unquote(urlsplit(request.path).path)
    if "/revision/" in path:
        info = {"id": "shop/tasks", "sha": COMMIT, "siblings": [{"rfilename": name} for name in FILES]}
        return 200, [], json.dumps(info).encode()
    if "/tree/" in path:
        tree = [{"type": "file", "path": name, "size": len(body), "oid": digest(body)} for name, body in FILES.items()]
        return 200, [], json.dumps(tree).encode()
    body = FILES["/".join(path.split("/")[-2:])]
    return 200, [("X-Repo-Commit", COMMIT), ("ETag", f'"{digest(body)}"'), ("Content-Length", str(len(body)))], body


def digest(body):
    return hashlib.sha1(body).hexdigest()


@pytest.fixture
def hub(authority, tmp_path, monkeypatch):
    with s3_server.relay(None, authority.server) as server:
        server.answer = answer
        monkeypatch.delenv("HF_HUB_OFFLINE")
        monkeypatch.setenv("HF_HOME", str(tmp_path / "home"))
        monkeypatch.setenv("HF_ENDPOINT", server.url)
        monkeypatch.setenv("SSL_CERT_FILE", str(authority.file))
        yield server


def real_client(call):
    """What a call of `huggingface_hub` gives. It reads its variables as it is imported, so it gets a process."""
    command = [sys.executable, "-c", f"from huggingface_hub import *; print({call})"]
    variables = {**os.environ, "HF_HUB_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_XET": "1"}
    return subprocess.run(command, env=variables, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def tasks(store):
    return len(testsift.ingest(dataset="shop/tasks", store=store).store.sql("SELECT * FROM tasks"))


def test_a_private_certificate_authority_is_trusted_once_it_is_named(hub, tmp_path, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(testsift.DatasetError, match="set SSL_CERT_FILE"):
        patch.delenv("SSL_CERT_FILE")
        tasks(tmp_path / "store")

    assert tasks(tmp_path / "store") == len(demo.TASKS)


def test_a_cache_that_the_real_client_partly_filled_is_completed(hub, tmp_path):
    real_client("hf_hub_download('shop/tasks', 'test/0.jsonl', repo_type='dataset')")
    hub.requests.clear()

    assert tasks(tmp_path / "store") == len(demo.TASKS)
    assert sum("/resolve/" in path for _, path, _ in hub.requests) == len(FILES) - 1


def test_the_real_clients_own_listing_tells_a_whole_cache_from_a_part(hub, tmp_path, monkeypatch):
    real_client("snapshot_download('shop/tasks', repo_type='dataset', allow_patterns='test/0.*')")
    with monkeypatch.context() as patch, pytest.raises(testsift.DatasetError, match="no whole copy"):
        patch.setenv("HF_HUB_OFFLINE", "1")
        tasks(tmp_path / "store")
    real_client("snapshot_download('shop/tasks', repo_type='dataset')")
    hub.requests.clear()
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")

    assert (tasks(tmp_path / "store"), hub.requests) == (len(demo.TASKS), [])


def test_the_real_client_reads_what_was_downloaded(hub, tmp_path):
    tasks(tmp_path / "store")

    path = real_client("hf_hub_download('shop/tasks', 'test/1.jsonl', repo_type='dataset', local_files_only=True)")

    with open(path, "rb") as file:
        assert file.read() == FILES["test/1.jsonl"]
    assert real_client("[(repo.repo_id, repo.nb_files) for repo in scan_cache_dir().repos]") == str(
        [("shop/tasks", len(FILES))]
    )
