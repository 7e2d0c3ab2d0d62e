import os
import ssl
from types import SimpleNamespace

import demo
import psutil
import pytest
import s3_server
import trustme

import testsift


@pytest.fixture(scope="session", autouse=True)
def own_environment(tmp_path_factory):
    """Keeps the user's credentials, proxies, clusters and store away from the tests."""
    prefixes = ("AWS_", "HF_", "HUGGING", "RAY_", "SSL_CERT_", "TESTSIFT_")
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(prefixes) or name.lower().endswith(("_proxy", "_ca_bundle")):
                patch.delenv(name)
        patch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("HF_HUB_OFFLINE", "1")
        yield


@pytest.fixture(scope="session")
def only_loopback():
    others = [name for name, link in psutil.net_if_stats().items() if link.isup and name != "lo"]
    if others:
        pytest.fail(f"servers are started only where there is no network but loopback, not {others}; use check.sh")


@pytest.fixture(scope="session")
def store(tmp_path_factory):
    return testsift.ingest(demo.LOGS, dataset=demo.DATASET, store=tmp_path_factory.mktemp("store")).store


@pytest.fixture(scope="session")
def authority(only_loopback, tmp_path_factory):
    """The `file` of a private certificate authority, and the TLS context of a `server` that it vouches for."""
    issuer, server = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    issuer.issue_cert(s3_server.HOST).configure_cert(server)
    issuer.cert_pem.write_to_path(file := tmp_path_factory.mktemp("authority") / "authority.pem")
    return SimpleNamespace(file=file, server=server)


@pytest.fixture(scope="session")
def seaweed(only_loopback, tmp_path_factory):
    with s3_server.seaweed(tmp_path_factory.mktemp("seaweed")) as server:
        server.upload(demo.LOGS, "private", "demo/logs")
        server.client.upload_file(demo.DATASET, "private", "demo/tasks.jsonl")
        yield server


@pytest.fixture(scope="session")
def relay(seaweed):
    with s3_server.relay(seaweed.port) as server:
        yield server


@pytest.fixture
def s3(relay, monkeypatch):
    """Points the AWS variables at SeaweedFS, through a relay that sees each request."""
    for name, value in relay.variables().items():
        monkeypatch.setenv(name, value)
    relay.reset()
    yield relay
    relay.reset()
