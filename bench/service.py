"""The daemon, over loopback: its rate, its latency, large arguments and its memory."""
import contextlib
import http.client
import json
import os
import random
import re
import subprocess
import time
from pathlib import Path
from typing import Any, Iterator

from harness import (ENVIRONMENT, SOURCES, BenchError, Measure, Peer, Sample, Workload, budget,
                     output_of, self_timed)

FLOATS = 1_000_000
LOOP = f"sum(fold(20, ones([{FLOATS}]), fn (_, v) -> tanh(v * v + 1.0) * v - 0.1 * exp(-v)))"


class Daemon:
    def __init__(self, pid: int, address: str):
        self.pid, self.address = pid, address

    def post(self, body: bytes) -> bytes:
        with contextlib.closing(http.client.HTTPConnection(self.address)) as connection:
            connection.request("POST", "/run", body)
            return connection.getresponse().read()


def result_of(reply: bytes) -> dict[str, Any]:
    result = json.loads(reply)
    if not result["ok"]:
        raise BenchError(f"the daemon answered {reply[:300]!r}")
    return result


@contextlib.contextmanager
def running(build: Path, scratch: Path, *flags: str) -> Iterator[Daemon]:
    log = scratch / "bagld.log"
    command = [build / "bagld", "--listen", "127.0.0.1:0", "--cache", scratch / "cache.db", *flags]
    with log.open("w") as out, subprocess.Popen(command, env=ENVIRONMENT, stderr=out) as child:
        try:
            while not (found := re.search(r"listening on http://([\d.]+:\d+)", log.read_text())):
                if child.poll() is not None:
                    raise BenchError(f"bagld did not start: {log.read_text()}")
                time.sleep(0.01)
            yield Daemon(child.pid, found[1])
        finally:
            child.terminate()


def pss_mb(pid: int) -> float:
    """Of a process and all its descendants."""
    process = Path("/proc", str(pid))
    found = re.search(r"^Pss: *(\d+)", (process / "smaps_rollup").read_text(), re.MULTILINE)
    if not found:
        raise BenchError(f"process {pid} has no PSS")
    children = " ".join(file.read_text() for file in process.glob("task/*/children")).split()
    return int(found[1]) / 1024 + sum(pss_mb(int(child)) for child in children)


def workloads(build: Path, scratch: Path) -> Iterator[Workload]:
    def load(connections: int) -> Measure:
        def measure() -> Sample:
            with running(build, scratch) as daemon:
                report = output_of("wrk", "-t1", f"-c{connections}", "-d1s", "-s",
                                   SOURCES / "request.lua", f"http://{daemon.address}/run")
            wrong, between, median = map(float, report.split()[-3:])
            if wrong:
                raise BenchError(f"{wrong:.0f} requests failed")
            return Sample(median if connections == 1 else between, None)
        return measure

    def floats() -> list[float]:
        numbers = random.Random(1)
        return [numbers.gauss(0, 1) for _ in range(FLOATS)]

    def echo() -> Sample:
        body = json.dumps({"source": "fn v: tensor<float>['n] -> v", "args": [floats()]}).encode()
        with running(build, scratch, "--body-mb", "64", "--output-mb", "64") as daemon:
            start = time.perf_counter()
            reply = daemon.post(body)
            elapsed = time.perf_counter() - start
        return Sample(elapsed * 1000, result_of(reply)["value"])

    def python_echo() -> Sample:
        text = json.dumps(floats())
        start = time.perf_counter()
        values = json.loads(text)
        json.dumps(values)
        return Sample((time.perf_counter() - start) * 1000, values)

    def idle() -> Sample:
        with running(build, scratch) as daemon:
            result_of(daemon.post(b"1 + 1"))
            time.sleep(0.2)  # for the worker that takes that one's place
            return Sample(pss_mb(daemon.pid), None)

    def loop() -> Sample:
        with running(build, scratch) as daemon:
            usage = result_of(daemon.post(LOOP.encode()))["usage"]
        return Sample(usage["memory_bytes"] / 2**20, None)

    fork, cores = build / "bench" / "fork", str(len(os.sched_getaffinity(0)))
    yield Workload("rate", "cached `/run`, 16 connections: time per request", load(16),
                   [Peer("a bare fork loop on every core", self_timed(fork, cores), 1.7)], "µs")
    yield Workload("latency", "cached `/run`, one client: the median", load(1),
                   [Peer("one turn of that loop", self_timed(fork, "1"), 2.0)], "µs")
    yield Workload("echo", "a million floats in through `args` and out", echo,
                   [Peer("Python's `loads` and `dumps`", python_echo, 1.5)])
    yield Workload("idle", "an idle daemon and its workers (PSS)", idle,
                   [Peer("the budget", budget(30), 1.0)], "MB")
    yield Workload("loop", "a loop over a tensor of a million floats", loop,
                   [Peer("the tensor", budget(FLOATS * 8 / 2**20), 4.0)], "MB")
