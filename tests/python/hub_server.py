"""A stand-in for the Hugging Face Hub on 127.0.0.1, which can be told to misbehave."""

import hashlib
import re
import shutil
import ssl
import sys
import threading
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from conftest import program

WEIGHTS = "model.safetensors"


def hash_of(name, content):
    if name == WEIGHTS:
        return hashlib.sha256(content).hexdigest()
    return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()


def own_certificate(folder):
    """A self-signed certificate's file, and a server's context that presents it."""
    key, certificate = folder / "key.pem", folder / "certificate.pem"
    program(shutil.which("openssl", path=Path(sys.executable).parent) or "openssl")(
        *("req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", key, "-out", certificate),
        *("-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"),
    )
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    return certificate, tls


class Hub(ThreadingHTTPServer):
    """Serves `files` for every model.

    `faults[method, name]` lists what the next requests meet: a status, "cut", "cut unannounced"
    (with no length stated), "corrupt", or "hold" (half of the file, and the rest on `release`).
    """

    def __init__(self, files, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"http{'s' if tls else ''}://127.0.0.1:{self.server_port}"
        self.files = dict(files)
        self.commit = "b" * 40  # None makes it a plain mirror.
        self.storage = None  # The address that requests for weights are redirected to.
        self.overrides = {}
        self.faults = defaultdict(list)
        self.requests = []
        self.tokens = set()
        self.release = threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.release.set()
        self.shutdown()
        self.server_close()

    def downloads(self):
        return [name for method, name in self.requests if method == "GET"]


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, status, headers):
        self.send_response(status)
        for name, value in (headers | self.server.overrides).items():
            if value is not None:
                self.send_header(name, str(value))
        self.end_headers()

    def do_GET(self):
        hub = self.server
        path = self.requestline.split()[1]  # `self.path` has lost any doubled first slash.
        path = re.sub("^http://[^/]*", "", path)  # As a proxy, it gets the whole address.
        name = path.rpartition("/")[2]
        hub.requests.append((self.command, name))
        hub.tokens.add(self.headers["Authorization"])
        faults = hub.faults[self.command, name]
        fault = faults.pop(0) if faults else None
        if "//" in path or name not in hub.files:
            fault = 404
        if isinstance(fault, int):
            return self.reply(fault, {"Content-Length": 0, "Retry-After": 1})

        content = hub.files[name]
        tag = f'"{hash_of(name, content)}"'
        headers = {"X-Repo-Commit": hub.commit}
        if hub.storage and name == WEIGHTS and path.startswith(("/facebook", "/timm")):
            headers |= {"X-Linked-Etag": tag, "X-Linked-Size": len(content), "Content-Length": 0}
            return self.reply(302, headers | {"Location": f"{hub.storage}/stored/{name}"})
        # Like the hub's storage, a plain mirror has a tag that only looks like the file's hash.
        headers["ETag"] = tag if hub.commit else f'"{"e" * 64}"'
        headers["Content-Length"] = None if fault == "cut unannounced" else len(content)
        self.reply(200, headers)
        if self.command == "GET":
            self.send(content, fault)

    do_HEAD = do_GET

    def send(self, content, fault):
        half = len(content) // 2
        try:
            self.wfile.write(content[:half])
            if fault == "hold":
                self.server.release.wait()
            if fault == "corrupt":
                self.wfile.write(content[half:-1] + bytes([content[-1] ^ 1]))
            elif fault not in ("cut", "cut unannounced"):
                self.wfile.write(content[half:])
        except ConnectionError:
            pass  # The client gave up.
