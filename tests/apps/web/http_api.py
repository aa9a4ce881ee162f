"""What the tests of the server share."""

import contextlib
import json
import re
import threading
import urllib.request

from flask import Flask

from gpuaccel.web import create_blueprint
from services import running, wait_for

API = "/api/rqa-pipeline"


def body(m=(1, 2, 1), tau=(1, 2, 1), eps=(0.05, 0.1, 0.05), lmin=(2, 3, 1), **others):
    """By default, the grid of `Study`."""
    ranges = {"m": m, "tau": tau, "eps": eps, "lmin": lmin}
    config = {
        f"{axis}_range": dict(zip(("start", "end", "step"), bounds, strict=False))
        for axis, bounds in ranges.items()
    }
    return {"batch_config": config, **others}


class Api:
    """The blueprint in an app of its own."""

    def __init__(self, study, **options):
        self.app = Flask(__name__)
        self.app.register_blueprint(create_blueprint(study.data, study.out, **options))
        self.client = self.app.test_client()

    def execute(self, status=200, **changes):
        response = self.client.post(f"{API}/batch-execute-gpu", json=body(**changes))
        assert response.status_code == status, response.text
        return response.json

    def start(self, **changes):
        response = self.client.post(f"{API}/jobs", json=body(**changes))
        assert response.status_code == 202
        assert response.location == f"{API}/jobs/{response.json['id']}"
        return response.json["id"]

    def job(self, identifier):
        return self.client.get(f"{API}/jobs/{identifier}").json

    def cancel(self, identifier):
        return self.client.post(f"{API}/jobs/{identifier}/cancel").json

    def events(self, identifier):
        """Each state that the stream tells of."""
        with self.client.get(f"{API}/jobs/{identifier}/events") as response:
            assert response.mimetype == "text/event-stream"
            for chunk in response.iter_encoded():
                if chunk.startswith(b"data: "):
                    yield json.loads(chunk.removeprefix(b"data: "))

    def outcome(self, identifier):
        wait_for(lambda: self.job(identifier)["state"] not in ("queued", "running"))
        return self.job(identifier)


def post(url, fields):
    """The answer of a server that is running."""
    headers = {"Content-Type": "application/json"}
    request = urllib.request.Request(url, json.dumps(fields).encode(), headers)
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
        return json.load(response)


def wait_for_idle_queues():
    wait_for(lambda: all(thread.name != "gpuaccel" for thread in threading.enumerate()))


@contextlib.contextmanager
def serving(command, study, *options):
    """The process and the address of `gpuaccel serve`."""
    log = study.root / "serve.log"
    arguments = ["serve", study.data, "--out", study.out, "--port", "0", *options]
    with running([*command, *arguments], log, "/\n") as process:
        yield process, re.search(r"Serving on (\S+)/", log.read_text())[1]
