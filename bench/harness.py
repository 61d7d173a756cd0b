"""Measures Bagl beside its peers, in turns, and checks that all of them give one answer."""
import math
import os
import re
import statistics
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Optional, Sequence, Union

TOLERANCE = 1e-9
TIMEOUT_SECONDS = 300
SOURCES = Path(__file__).parent / "workloads"

# Every side gets the kernels of OpenBLAS that Bagl uses by default, on one thread.
ENVIRONMENT = {name: value for name, value in os.environ.items()
               if name not in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")}
ENVIRONMENT["OPENBLAS_NUM_THREADS"] = "1"


class BenchError(Exception):
    """A side failed, or the sides disagree."""


@dataclass(frozen=True)
class Sample:
    cost: float  # in the workload's unit; less is better
    answer: Optional[Sequence[float]]  # None where the measure checks its own, or there is none


Measure = Callable[[], Sample]


@dataclass(frozen=True)
class Peer:
    name: str
    measure: Measure
    target: Optional[float] = None  # the most that Bagl's cost should be, over this peer's


@dataclass(frozen=True)
class Workload:
    name: str
    description: str
    bagl: Measure
    peers: Sequence[Peer]
    unit: str = "ms"


def output_of(*command: Union[str, Path]) -> str:
    try:
        done = subprocess.run(command, env=ENVIRONMENT, capture_output=True, text=True,
                              timeout=TIMEOUT_SECONDS)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise BenchError(str(error)) from error
    if done.returncode != 0:
        raise BenchError(f"{command[0]} ended with status {done.returncode}:\n{done.stderr}")
    return done.stdout


def interpreter(build: Path) -> list[str]:
    """The command that runs a program on the interpreter."""
    return [str(build / "baglc"), "--tier", "interpreter"]


def share_kernels(build: Path) -> None:
    """Where Bagl corrects OpenBLAS's choice of kernels, gives the peers the same ones."""
    done = subprocess.run([build / "baglc", "-e", "let m = ones([99, 99]) in max(dot(m, m))"],
                          env={**ENVIRONMENT, "OPENBLAS_VERBOSE": "2"}, capture_output=True,
                          text=True)
    first, *later = re.findall(r"^Core: (\w+)", done.stderr, re.MULTILINE) or [""]
    if later and later[-1] != first:
        ENVIRONMENT["OPENBLAS_CORETYPE"] = later[-1]


def numbers_in(text: str) -> list[float]:
    return [float(n) for n in re.findall(r"-?(?:\d+\.?\d*(?:e[-+]?\d+)?|inf|nan)", text)]


def process(*command: Union[str, Path]) -> Measure:
    """The wall time of a whole process, whose answer is the numbers that it prints."""
    def measure() -> Sample:
        start = time.perf_counter()
        output = output_of(*command)
        return Sample((time.perf_counter() - start) * 1000, numbers_in(output))
    return measure


def self_timed(*command: Union[str, Path]) -> Measure:
    """A process that prints its answer and then its own cost, which leaves out its start-up."""
    def measure() -> Sample:
        *answer, cost = numbers_in(output_of(*command))
        return Sample(cost, answer or None)
    return measure


def peak_memory(scratch: Path, *command: Union[str, Path]) -> Measure:
    """The most megabytes that a process held."""
    def measure() -> Sample:
        # A child of this process would start with this process's peak memory as its own.
        output_of("/usr/bin/time", "-f%M", f"-o{scratch}/peak", *command)
        return Sample(int((scratch / "peak").read_text()) / 1024, None)
    return measure


def checked(measure: Measure, expected: Callable[[], Sequence[float]]) -> Measure:
    """A side whose answer is not its peers', and so is compared with a reference of its own."""
    def measure_and_check() -> Sample:
        sample = measure()
        if not agree(sample.answer or [], expected()):
            raise BenchError(f"Bagl gives {sample.answer!s:.200}, not {expected()!s:.200}")
        return Sample(sample.cost, None)
    return measure_and_check


def budget(cost: float) -> Measure:
    """A fixed figure to compare with."""
    return lambda: Sample(cost, None)


def agree(a: Sequence[float], b: Sequence[float]) -> bool:
    return len(a) == len(b) > 0 and all(math.isclose(x, y, rel_tol=TOLERANCE) for x, y in zip(a, b))


def medians(workload: Workload, rounds: int) -> list[float]:
    """Bagl's median cost, then each peer's. An extra first round warms the caches."""
    sides = [Peer("Bagl", workload.bagl), *workload.peers]
    costs = []
    for _ in range(1 + rounds):
        samples = [side.measure() for side in sides]
        for side, sample in zip(sides[1:], samples[1:]):
            if sample.answer is not None and not agree(samples[0].answer or [], sample.answer):
                raise BenchError(f"Bagl gives {samples[0].answer!s:.200}, "
                                 f"but {side.name} gives {sample.answer!s:.200}")
        costs.append([sample.cost for sample in samples])
    return [statistics.median(column) for column in zip(*costs[1:])]
