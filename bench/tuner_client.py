"""Starts `maxent tune`, and makes the requests that its page makes. The benchmark and the tests share it."""

import http.client
import json
import re
import subprocess
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urlencode, urlsplit

Json = dict[str, Any]


class Refusal(Exception):
    """The program answered a request with an error."""


class Tuner:
    def __init__(self, program: Path, job: Path, *words: str, env: Mapping[str, str] | None = None) -> None:
        command = [str(program), "tune", str(job), *(words if env else ("--no-browser", *words))]
        self.process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=env)
        assert self.process.stderr
        self.greeting = "".join(self.process.stderr.readline() for _ in range(3))
        found = re.search(r"http://\S+", self.greeting)
        if not found:
            raise RuntimeError(f"exit {self.process.wait()}: {self.greeting}")
        self.address = found.group()
        parts = urlsplit(self.address)
        self.port, self.prefix = parts.port, parts.path
        self.connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        self.last_use = time.monotonic()

    def __enter__(self) -> "Tuner":
        return self

    def __exit__(self, *_: object) -> None:
        self.connection.close()
        self.process.terminate()
        self.process.communicate()

    def request(self, method: str, name: str, values: Mapping[str, object]) -> bytes:
        if time.monotonic() - self.last_use > 3:  # The program closes idle connections.
            self.connection.close()
        if method == "GET":
            self.connection.request(method, f"{self.prefix}{name}?{urlencode(values)}")
        else:
            form = {"Content-Type": "application/x-www-form-urlencoded"}
            self.connection.request(method, self.prefix + name, urlencode(values).encode(), form)
        response = self.connection.getresponse()
        body = response.read()
        self.last_use = time.monotonic()
        if response.status != 200:
            raise Refusal(f"{response.status} {body.decode()}")
        return body

    def get(self, name: str, **values: object) -> Json:
        return dict(json.loads(self.request("GET", name, values)))

    def post(self, name: str, **values: object) -> Json:
        return dict(json.loads(self.request("POST", name, values)))

    def picture(self, layer: str, **values: object) -> bytes:
        return self.request("GET", "picture", {"layer": layer, "bin": 1, "map": "grey", **values})

    def wait(self, is_ready: Callable[[Json], object], state: Json | None = None, seconds: float = 120) -> Json:
        deadline = time.monotonic() + seconds
        state = state or self.get("state")
        while not is_ready(state):
            if time.monotonic() > deadline:
                raise TimeoutError(state)
            state = self.get("state", after=state["version"])
        return state

    def settle(self) -> Json:
        """Waits until the solver has nothing left to do."""
        return self.wait(lambda state: state["activity"] == "idle")

    def resident_megabytes(self) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split("VmRSS:")[1].split()[0]) / 1024
