"""Loops and their derivatives on the interpreter, beside the same work without the loop or `grad`.

Each problem in workloads/ binds `f` and `derivative`. A run here calls one of them a few times, at
a point that moves a little each time, and prints one total. A gradient counts by its product with a
fixed direction, and workloads/references.py works out both totals with NumPy.
"""
import functools
import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator, Sequence

from harness import (SOURCES, Measure, Peer, Sample, Workload, budget, checked, interpreter,
                     numbers_in, output_of, process)

GRADIENT_MEGABYTES = 16
SADDLE = 8.246324826140356e-06

Shape = Sequence[int]


@dataclass(frozen=True)
class Problem:
    description: str
    turns: int
    data: Sequence[Shape]  # of the tensors that stay fixed
    point: Sequence[Shape]  # of those that the derivative is taken along
    call: str = "({data}, {point})"  # how `f` and `derivative` take them
    target: float = 5.0


PROBLEMS = {
    "llsq": Problem("a gradient of nested folds: `llsq`", 5, [], [[128]], "{point}"),
    "ode": Problem("a gradient of Runge-Kutta steps: `ode`", 10, [], [[10000]], "{point}"),
    "gmm": Problem("a gradient of nested builds: `gmm`", 4, [[1000, 20]],
                   [[50], [50, 20], [50, 20], [50, 190]]),
    "lstm": Problem("a gradient of a scan in a fold: `lstm`", 4, [[8, 8], [4096, 8]],
                    [[8, 32], [3, 8]]),
    "nearest": Problem("a Hessian-vector product through `min` over a `build`", 4, [[2000, 16]],
                       [[50, 16]], target=12.0),
}

# Each is one step on a vector v of 100,000 elements: by a loop, and then on the whole tensor.
FORMS = {
    "map": ("`map` of plain arithmetic", "map(fn x -> x * x * 0.25 + 0.5 * x + 0.125, v)",
            "v * v * 0.25 + 0.5 * v + 0.125"),
    "build": ("`build` of plain arithmetic",
              "build([100000], fn i -> v[i] * w[i] * 0.5 + w[i])", "v * w * 0.5 + w"),
    "sum_build": ("`sum` of a `build`", "w + 1e-6 * sum(build([100000], fn i -> v[i] * w[i]))",
                  "w + 1e-6 * sum(v * w)"),
}


def wave(shape: Shape, pitch: float) -> str:
    """The source of a tensor whose element number i, counting from 1, is sin(pitch * i) / 2."""
    count = math.prod(shape)
    return f"reshape(build([{count}], fn i -> 0.5 * sin({pitch} * float(i + 1))), {list(shape)})"


def group(items: Sequence[str]) -> str:
    return f"({', '.join(items)})"


def driver(name: str, function: str) -> str:
    """The problem's source, and a loop that calls `f` or `derivative`."""
    problem = PROBLEMS[name]
    parts = range(len(problem.point))
    bindings = [f"let {role}{n} = {wave(shape, pitch + n / 8)} in"
                for role, shapes, pitch in [("data", problem.data, 0.375),
                                            ("start", problem.point, 0.75),
                                            ("along", problem.point, 1.25)]
                for n, shape in enumerate(shapes)]
    point = group([f"start{n} * (1.0 + 1e-6 * float(turn))" for n in parts])
    if name == "nearest" and function == "derivative":
        point += ", along0"
    call = function + " " + problem.call.format(
        data=group([f"data{n}" for n in range(len(problem.data))]), point=point)
    if function == "derivative":
        call = (f"let {group([f'slope{n}' for n in parts])} = {call} in "
                + " + ".join(f"sum(slope{n} * along{n})" for n in parts))
    elif name == "ode":
        call = f"sum({call})"
    return "\n".join([(SOURCES / f"{name}.bagl").read_text(), *bindings,
                      f"fold({problem.turns}, 0.0, fn (turn, total) -> total + ({call}))\n"])


@functools.cache
def reference(name: str) -> list[float]:
    """The totals of `f` and of `derivative`."""
    problem = PROBLEMS[name]
    return numbers_in(output_of("/usr/bin/python3", SOURCES / "references.py", name,
                                json.dumps([problem.turns, problem.data, problem.point])))


def workloads(build: Path, scratch: Path) -> Iterator[Workload]:
    def command(name: str, source: str) -> list[str]:
        file = scratch / f"loops-{name}.bagl"
        file.write_text(source)
        return [*interpreter(build), str(file)]

    def timed(name: str, function: str, total: int) -> Measure:
        return checked(process(*command(f"{name}-{function}", driver(name, function))),
                       lambda: [reference(name)[total]])

    def heap(name: str) -> Measure:
        run = [*command(f"{name}-derivative", driver(name, "derivative")), "--json"]
        return lambda: Sample(json.loads(output_of(*run))["usage"]["memory_bytes"] / 2**20, None)

    for name, problem in PROBLEMS.items():
        yield Workload(name, problem.description, timed(name, "derivative", 1),
                       [Peer("the function alone", timed(name, "f", 0), problem.target)])
        if name != "nearest":
            yield Workload(f"{name}_memory", "the run's peak memory", heap(name), [
                Peer(f"{GRADIENT_MEGABYTES} MB", budget(GRADIENT_MEGABYTES), 1.0)], "MB")

    saddle = command("saddle", (SOURCES / "saddle.bagl").read_text() + "derivative [1.0, 1.0]")
    yield Workload("saddle", "descent inside descent: `saddle`",
                   checked(process(*saddle), lambda: [SADDLE] * 4), [
                       Peer("the same at `-O0`",
                            checked(process(*saddle, "-O0"), lambda: [SADDLE] * 4))])

    for name, (description, *steps) in FORMS.items():
        loop, whole = (process(*command(f"{name}-{n}", (
            f"let w = uniform(1, [100000]) in sum(fold(1000, w, fn (_, v) -> {step}))")))
            for n, step in enumerate(steps))
        yield Workload(name, f"{description}, 1,000 times 100,000 elements", loop,
                       [Peer("whole tensors", whole, 1.1)])
