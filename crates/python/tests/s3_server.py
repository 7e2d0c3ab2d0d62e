"""SeaweedFS on loopback, and a relay in front of it with which a test can watch and break requests."""

import contextlib
import http.client
import json
import socket
import ssl
import struct
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import boto3
import botocore.config
import botocore.exceptions

HOST = "127.0.0.1"
KEY, SECRET = "test-key", "test-secret"
IDENTITIES = [
    {
        "name": "owner",
        "credentials": [{"accessKey": KEY, "secretKey": SECRET}],
        "actions": ["Admin", "Read", "List", "Write"],
    },
    {"name": "anonymous", "actions": ["Read:public", "List:public"]},
]


class Seaweed:
    def __init__(self, port):
        self.port = port
        self.client = boto3.client(
            "s3",
            endpoint_url=f"http://{HOST}:{port}",
            aws_access_key_id=KEY,
            aws_secret_access_key=SECRET,
            region_name="us-east-1",
            config=botocore.config.Config(retries={"total_max_attempts": 1}),
        )

    def put(self, bucket, objects):
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda key: self.client.put_object(Bucket=bucket, Key=key, Body=objects[key]), objects))

    def upload(self, folder, bucket, prefix):
        files = (path for path in folder.rglob("*") if path.is_file())
        self.put(bucket, {f"{prefix}/{path.relative_to(folder)}": path.read_bytes() for path in files})

    def keys(self, bucket, prefix):
        pages = self.client.get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=prefix)
        return [item["Key"] for page in pages for item in page.get("Contents", [])]

    def make_bucket(self, name):
        if name not in [bucket["Name"] for bucket in self.client.list_buckets().get("Buckets", [])]:
            self.client.create_bucket(Bucket=name)
        # A write needs the volume server too.
        self.client.put_object(Bucket=name, Key="ready", Body=bytes(4096))


def free_ports(count):
    with contextlib.ExitStack() as stack:
        return [stack.enter_context(socket.create_server((HOST, 0))).getsockname()[1] for _ in range(count)]


@contextlib.contextmanager
def seaweed(folder):
    """Runs a server with the buckets `private` and `public`, of which anyone may read the second."""
    (folder / "s3.json").write_text(json.dumps({"identities": IDENTITIES}))
    names = [f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    command = [
        *("weed", "server", "-s3", f"-dir={folder}", f"-s3.config={folder}/s3.json"),
        *(f"-ip={HOST}", f"-ip.bind={HOST}", "-master.telemetry=false", "-s3.port.iceberg=0"),
        *("-master.volumeSizeLimitMB=64", "-volume.max=64", "-volume.minFreeSpace=0", "-master.peers=none"),
        *(f"-filer.localSocket={folder}/filer.sock", f"-s3.localSocket={folder}/s3.sock"),
        *(f"-{name}={port}" for name, port in ports.items()),
    ]
    log = folder / "weed.log"
    with log.open("w") as out, subprocess.Popen(command, cwd=folder, stdout=out, stderr=out) as process:
        try:
            server, deadline = Seaweed(ports["s3.port"]), time.monotonic() + 180
            while True:
                try:
                    server.make_bucket("private")
                    server.make_bucket("public")
                    break
                except (botocore.exceptions.BotoCoreError, botocore.exceptions.ClientError):
                    assert process.poll() is None and time.monotonic() < deadline, log.read_text()[-4000:]
                    time.sleep(0.5)
            yield server
        finally:
            process.kill()
            # No flag moves these.
            for name, port in ports.items():
                Path(f"/tmp/seaweedfs-{name.partition('.')[0]}-grpc-{port}.sock").unlink(missing_ok=True)


class Request(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def serve(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append((self.command, self.path, "Authorization" in self.headers))
        status, headers, body = self.server.answer(self) or (None, None, None)
        if status is None:
            self.close_connection = True
            return
        self.send_response_only(status)
        for name, value in headers:
            if name.lower() != "transfer-encoding" and (name.lower() != "content-length" or self.command == "HEAD"):
                self.send_header(name, value)
        if self.command != "HEAD":
            self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = serve

    def forward(self):
        """The status, headers and body with which SeaweedFS answers."""
        with contextlib.closing(http.client.HTTPConnection(HOST, self.server.upstream)) as connection:
            connection.request(self.command, self.path, self.body, dict(self.headers))
            response = connection.getresponse()
            return response.status, response.getheaders(), response.read()

    def reset(self):
        """Breaks the connection, where hanging up would close it in good order."""
        self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.rfile.close()
        self.connection.close()

    def handle(self):
        # Tests kill clients.
        with contextlib.suppress(ConnectionError, ssl.SSLError):
            super().handle()


class Relay(ThreadingHTTPServer):
    """Set `answer` to a function of a request that gives a status, headers and a body, or None to hang up."""

    request_queue_size = 128

    def __init__(self, upstream, tls):
        super().__init__((HOST, 0), Request)
        self.upstream, self.url = upstream, f"{'https' if tls else 'http'}://{HOST}:{self.server_port}"
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        self.reset()

    def reset(self):
        self.answer, self.requests = Request.forward, []

    def variables(self):
        return {"AWS_ENDPOINT_URL": self.url, "AWS_ACCESS_KEY_ID": KEY, "AWS_SECRET_ACCESS_KEY": SECRET}


@contextlib.contextmanager
def relay(upstream, tls=None):
    with Relay(upstream, tls) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()
