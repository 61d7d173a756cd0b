"""Bringing data: batches of cases, binary tensors through the Python client, and CSV files.

The daemon is measured from a child process, `data.py JOB ARGUMENT...`, because NumPy and the client
belong to the system's Python. The child prints its answer, and then its milliseconds.
"""
import http.client
import json
import random
import sys
import time
from pathlib import Path
from typing import Any, Callable, Iterator, Sequence

from harness import Measure, Peer, Sample, Workload, peak_memory, process, self_timed
from service import result_of, running

PYTHON = "/usr/bin/python3"
CASES, PROGRAMS, FLOATS, ROWS, COLUMNS = 50, 200, 1_000_000, 100_000, 5
TOTALS = f"fn m: tensor<float>['n, {COLUMNS}] -> sum(m, 0)"


def submission(number: int) -> str:
    return f"fn v: tensor<float>['n] -> sum(softmax(v) * v) + {number}.0"


def inputs() -> list[list[float]]:
    return [[case / 10, 1.0, -2.0] for case in range(CASES)]


# ---- In the child. Each job prepares, and returns the work to be timed.

Work = Callable[[], Sequence[float]]


def grade(address: str, how: str) -> Work:
    import bagl
    client = bagl.Client(address)
    cases = [(vector,) for vector in inputs()]

    def work() -> list[float]:
        programs = [client.function(submission(number)) for number in range(PROGRAMS)]
        if how == "map":
            return [sum(program.map(cases)) for program in programs]
        return [sum(program(*case) for case in cases) for program in programs]
    return work


def echo(address: str, how: str) -> Work:
    import bagl
    import numpy
    source, sent = "fn v: tensor<float>['n] -> v", numpy.random.default_rng(1).normal(size=FLOATS)

    def in_json() -> Any:
        connection = http.client.HTTPConnection(address)
        connection.request("POST", "/run", json.dumps({"source": source, "args": [sent.tolist()]}))
        return numpy.array(result_of(connection.getresponse().read())["value"])

    function = bagl.Client(address).function(source)
    return lambda: [(function(sent) if how == "binary" else in_json()).sum()]


def loadtxt(path: str) -> Work:
    import numpy
    return lambda: list(numpy.loadtxt(path, delimiter=",", skiprows=1).sum(0))


def time_job(name: str, *arguments: str) -> None:
    sys.path.insert(0, str(Path(__file__).parents[1] / "clients" / "python"))
    jobs: dict[str, Callable[..., Work]] = {"grade": grade, "echo": echo, "loadtxt": loadtxt}
    work = jobs[name](*arguments)
    start = time.perf_counter()
    answer = work()
    print(*answer, (time.perf_counter() - start) * 1000)


# ---- In the harness


def table(scratch: Path, rows: int) -> Path:
    path = scratch / f"table-{rows}.csv"
    if not path.exists():
        numbers = random.Random(1)
        lines = (",".join(f"{numbers.uniform(0, 100):.6f}" for _ in range(COLUMNS))
                 for _ in range(ROWS))
        path.write_text(",".join("abcde") + "\n" + ("\n".join(lines) + "\n") * (rows // ROWS))
    return path


def workloads(build: Path, scratch: Path) -> Iterator[Workload]:
    def request(**fields: Any) -> Measure:
        body = json.dumps({"source": submission(0), **fields}).encode()

        def measure() -> Sample:
            with running(build, scratch) as daemon:
                connection = http.client.HTTPConnection(daemon.address)
                costs = []
                for _ in range(301):
                    start = time.perf_counter()
                    connection.request("POST", "/run", body)
                    reply = connection.getresponse().read()
                    costs.append((time.perf_counter() - start) * 1e6)
                connection.close()
            answer = result_of(reply)
            last = answer.get("results", [answer])[-1]
            return Sample(sorted(costs)[len(costs) // 2], [last["value"]])
        return measure

    def job(name: str, how: str, *flags: str) -> Measure:
        def measure() -> Sample:
            with running(build, scratch, "--cache", ":memory:", *flags) as daemon:
                return self_timed(PYTHON, "-B", __file__, name, daemon.address, how)()
        return measure

    def once(measure: Measure) -> Measure:
        """For a peer that takes seconds: its first sample serves for every round."""
        samples: list[Sample] = []

        def repeat() -> Sample:
            samples[:] = samples or [measure()]
            return samples[0]
        return repeat

    def command(rows: int) -> list[Any]:
        return [build / "baglc", "-e", TOTALS, "--arg", f"@{table(scratch, rows)}"]

    def read(rows: int) -> Measure:
        return lambda: process(*command(rows))()

    def read_unchecked(rows: int) -> Measure:
        return lambda: Sample(read(rows)().cost, None)

    def peak(rows: int) -> Measure:
        return lambda: peak_memory(scratch, *command(rows))()

    def numpy_read() -> Sample:
        return self_timed(PYTHON, "-B", __file__, "loadtxt", table(scratch, ROWS))()

    raised = ("--body-mb", "64", "--output-mb", "64")
    yield Workload("batch", f"a batch of {CASES} small cases",
                   request(cases=[[vector] for vector in inputs()]),
                   [Peer("one cached request", request(args=[inputs()[-1]]), 4.0)], "µs")
    yield Workload("grading", f"{PROGRAMS} programs with {CASES} cases each, from Python",
                   job("grade", "map"),
                   [Peer("single requests (one run)", once(job("grade", "single")), 0.1)])
    yield Workload("binary", "a million floats in and out in binary, from NumPy",
                   job("echo", "binary", *raised),
                   [Peer("the same as JSON", job("echo", "json", *raised), 0.1)])
    yield Workload("csv", f"a CSV file of {ROWS:,} rows and {COLUMNS} columns, whole process",
                   read(ROWS), [Peer("`numpy.loadtxt` alone", numpy_read, 1.0)])
    yield Workload("csv-time", "ten times those rows", read(10 * ROWS),
                   [Peer(f"{ROWS:,} rows", read_unchecked(ROWS), 12.0)])
    yield Workload("csv-memory", "ten times those rows: peak memory", peak(10 * ROWS),
                   [Peer(f"{ROWS:,} rows", peak(ROWS), 12.0)], "MB")


if __name__ == "__main__":
    time_job(*sys.argv[1:])
