"""Machine code beside C, LuaJIT, JAX and the interpreter, and a chart of it.

The C peers are in native/, with derivatives worked out by hand. A run of a problem calls its
function or its derivative many times, at a point that moves a little, and prints one total.
"""
import functools
import json
import math
import os
import re
import shutil
import statistics
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Callable, Iterator, Optional, Sequence

from harness import (SOURCES, Measure, Peer, Sample, Workload, interpreter, numbers_in, output_of,
                     process)

PEERS = Path(__file__).parent / "native"
C, JAX, FIRST_CALL = "C", "`jax.jit`", "JAX's first call"

# Each scalar program has one number made larger, so that LuaJIT takes 0.3 s or more.
SCALED = {"fib": ("32", "39"), "tak": ("27", "32"), "collatz": ("100000", "700000"),
          "mandelbrot": ("200", "4000", "199", "3999"),
          "closures": ("40000", "130000", "39999", "129999"),
          "lorenz": ("3000000", "90000000"), "subscripts": ("200", "700")}


def wave(shape: Sequence[int], pitch: float, height: float) -> str:
    """The source of the tensor that `wave` makes in native/peer.h."""
    element = f"{float(height)} * sin({pitch} * float(i + 1))"
    return f"reshape(build([{math.prod(shape)}], fn i -> {element}), {list(shape)})"


@dataclass(frozen=True)
class Problem:
    turns: int
    data: dict[str, str]  # the source of each value that the calls name
    f: str                # each of these two gives a float, and may use `nudge`
    derivative: str


PROBLEMS = {
    "llsq": Problem(200, {"x": wave([128], 0.7, 0.5)}, "f (x * nudge)",
                    "squares (derivative (x * nudge))"),
    "ode": Problem(20, {"x": wave([10000], 0.7, 1)}, "squares (f (x * nudge))",
                   "squares (derivative (x * nudge))"),
    "gmm": Problem(20, {"x": wave([1000, 20], 0.37, 1),
                        "p": f"({wave([50], 0.11, 1)}, {wave([50, 20], 0.73, 1)},"
                             f" {wave([50, 20], 0.29, 0.1)}, {wave([50, 190], 0.53, 0.1)})"},
                   "f(x, p * nudge)", "squares (derivative(x, p * nudge))"),
    "lstm": Problem(30, {"data": f"({wave([8, 8], 0.11, 0.5)}, step({wave([4096, 8], 0.37, 1)}))",
                         "p": f"({wave([8, 32], 0.73, 0.5)}, {wave([3, 8], 0.29, 0.5)})"},
                    "f(data, p * nudge)", "squares (derivative(data, p * nudge))"),
    "tree": Problem(50000, {}, "f (0.3 * nudge)", "derivative (0.3 * nudge)"),
    "stencil": Problem(300, {"u": wave([128, 128], 0.37, 1)}, "f (u * nudge)",
                       "squares (derivative (u * nudge))"),
    "nearest": Problem(200, {"x": wave([2000, 16], 0.37, 1), "centres": wave([50, 16], 0.73, 1),
                             "direction": wave([50, 16], 0.29, 1)},
                       "f(x, centres * nudge)",
                       "squares (derivative(x, centres * nudge, direction))"),
}


def driver(name: str, part: str) -> str:
    """A program that takes the number of turns."""
    problem = PROBLEMS[name]
    return "\n".join([
        (SOURCES / f"{name}.bagl").read_text(), "let squares = fn t -> sum(t * t) in",
        *(f"let {variable} = {source} in" for variable, source in problem.data.items()),
        "fn turns -> fold(turns, 0.0, fn (turn, total) ->",
        f"  let nudge = 1.0 + 1e-6 * float(turn) in total + {getattr(problem, part)})\n"])


@dataclass(frozen=True)
class Group:
    """Workloads, and the most that the geometric mean of their ratios to each peer should be."""
    title: str
    workloads: Sequence[Workload]
    targets: dict[str, float] = field(default_factory=dict)


class Sides:
    def __init__(self, build: Path, scratch: Path):
        self.build, self.scratch = build, scratch
        self.jax = os.environ.get("JAX_PYTHON", "")
        self.has_jax = bool(self.jax and shutil.which(self.jax))

    def write(self, name: str, text: str) -> Path:
        (self.scratch / name).write_text(text)
        return self.scratch / name

    def baglc(self, cache: object, *arguments: object) -> list[str]:
        return ["env", f"XDG_CACHE_HOME={cache}", str(self.build / "baglc"), *map(str, arguments)]

    def cached(self, *arguments: object) -> Measure:
        """A whole process, which finds its code in the cache from the second round on."""
        return process(*self.baglc(self.scratch, "--tier", "native", *arguments))

    def cold(self, *arguments: object) -> Measure:
        """A whole process with an empty cache, in the tier that it chooses."""
        def measure() -> Sample:
            with tempfile.TemporaryDirectory(dir=self.scratch) as cache:
                return process(*self.baglc(cache, *arguments))()
        return measure

    def run_alone(self, tier: str, *arguments: object) -> Measure:
        """The run, without the process's start or any compiling."""
        command = self.baglc(self.scratch, "--json", "--tier", tier, *arguments)

        def measure() -> Sample:
            answer = json.loads(output_of(*command))
            return Sample(answer["usage"]["run_ms"], numbers_in(answer["display"]))
        return measure

    def with_jax(self, name: str, part: str, turns: int, target: Optional[float] = None,
                 peer: str = JAX) -> list[Peer]:
        def measure() -> Sample:
            *answer, first, rest = run_jax(self.jax, name, part, turns)
            return Sample(rest, answer) if peer == JAX else Sample(first, None)
        return [Peer(peer, measure, target)] if self.has_jax else []

    def scaled(self, name: str, suffix: str) -> Path:
        text, numbers = (SOURCES / f"{name}{suffix}").read_text(), SCALED[name]
        for old, new in zip(numbers[::2], numbers[1::2]):
            text = re.sub(rf"(?<![\d.]){old}(?![\d.])", new, text)
        return self.write(f"scaled-{name}{suffix}", text)

    def compiled(self, source: Path) -> Measure:
        program = source.with_suffix("")

        def measure() -> Sample:
            if not program.exists():
                output_of("gcc", "-O2", "-ffp-contract=off", source, "-o", program, "-lm")
            return process(program)()
        return measure


@functools.cache
def run_jax(python: str, name: str, part: str, turns: int) -> list[float]:
    """JAX takes seconds to start, so it runs once, and repeats its timing within that process."""
    core = str(min(os.sched_getaffinity(0)))
    return numbers_in(output_of("taskset", "-c", core, python, PEERS / "with_jax.py",
                                name, part, str(turns)))


def scalar_groups(sides: Sides) -> Iterator[Group]:
    files = {name: [sides.scaled(name, suffix) for suffix in (".bagl", ".c", ".lua")]
             for name in SCALED}
    yield Group("scalar programs, code cached", [
        Workload(f"native-{name}", f"`{name}`, code cached", sides.cached(bagl), [
            Peer("`gcc -O2`", sides.compiled(c)), Peer("`luajit`", process("luajit", lua), 1.0)])
        for name, (bagl, c, lua) in files.items()], {"`gcc -O2`": 1.3})
    yield Group("scalar programs, from nothing", [
        Workload(f"cold-{name}", f"`{name}`, from nothing", sides.cold(bagl),
                 [Peer("`luajit`", process("luajit", lua))])
        for name, (bagl, _, lua) in files.items()], {"`luajit`": 0.8})


def problem_groups(sides: Sides) -> Iterator[Group]:
    files = {(name, part): sides.write(f"{name}-{part}.bagl", driver(name, part))
             for name in PROBLEMS for part in ("f", "derivative")}
    for part, title, targets in [("f", "functions", {C: 1.1}),
                                 ("derivative", "derivatives", {C: 1.5, JAX: 1.0})]:
        yield Group(title, [
            Workload(f"native-{name}-{part}", f"`{name}`" + ", derivative" * (part != "f"),
                     sides.cached(files[name, part], "--arg", problem.turns),
                     [Peer(C, process(sides.build / "bench/native" / name,
                                      part, str(problem.turns))),
                      *sides.with_jax(name, part, problem.turns)])
            for name, problem in PROBLEMS.items()], targets)
    yield Group("first answers of the derivatives, compiling included", [
        Workload(f"first-{name}", f"`{name}`, derivative, first answer",
                 sides.cold(files[name, "derivative"], "--arg", 1),
                 sides.with_jax(name, "derivative", problem.turns, 0.5, FIRST_CALL))
        for name, problem in PROBLEMS.items() if sides.has_jax], {FIRST_CALL: 0.5})


def other_groups(sides: Sides) -> Iterator[Group]:
    saddle = sides.write("saddle.bagl",
                         (SOURCES / "saddle.bagl").read_text() + "derivative [1.0, 1.0]")
    yield Group("whole programs", [
        Workload("native-saddle", "`saddle`", sides.run_alone("native", saddle),
                 [Peer("the interpreter", sides.run_alone("interpreter", saddle), 0.2)]),
        *(Workload(f"native-{name}", f"`{name}`",
                   sides.run_alone("native", SOURCES / f"{name}.bagl"),
                   sides.with_jax(name, "f", 1, 1.0))
          for name in ("descent", "chain", "network") if sides.has_jax)])
    # Machine code gains least on these, so its making shows most.
    yield Group("first runs under `auto`", [
        Workload(f"auto-{name}", f"`{name}`, first run",
                 sides.cold(SOURCES / f"{name}.bagl"),
                 [Peer("the interpreter",
                       process(*interpreter(sides.build), SOURCES / f"{name}.bagl"), 1.1)])
        for name in ("descent", "network", "layers", "lorenz")])


def groups(build: Path, scratch: Path) -> list[Group]:
    sides = Sides(build, scratch)
    return [*scalar_groups(sides), *problem_groups(sides), *other_groups(sides)]


def draw(path: Path, bars: Sequence[tuple[str, float]]) -> None:
    """A bar for each ratio to C, which runs left or right from 1 on a logarithmic scale."""
    def x(ratio: float) -> float:
        return 400 + 70 * max(-3, min(3, math.log2(ratio)))

    bottom = 44 + 20 * len(bars)
    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" width="680" height="{bottom + 26}" '
             'font-family="sans-serif" font-size="13">',
             '<rect width="100%" height="100%" fill="#fff"/>',
             '<text x="400" y="22" text-anchor="middle" font-weight="bold">'
             "Bagl's time over that of hand-written C: less is better</text>"]
    for ratio in 0.25, 0.5, 1, 2, 4:
        place, shade = round(x(ratio)), "#333" if ratio == 1 else "#ddd"
        parts.append(f'<path d="M{place} 36V{bottom}" stroke="{shade}"/>'
                     f'<text x="{place}" y="{bottom + 16}" text-anchor="middle">{ratio:g}×</text>')
    for row, (label, ratio) in enumerate(bars):
        y = 42 + 20 * row
        parts.append(f'<text x="170" y="{y + 11}" text-anchor="end">{label}</text>'
                     f'<rect x="{min(400, x(ratio)):.1f}" y="{y}" height="14" '
                     f'width="{abs(x(ratio) - 400):.1f}" '
                     f'fill="{"#2a7f62" if ratio <= 1 else "#c8682c"}"/>'
                     f'<text x="{max(400, x(ratio)) + 6:.1f}" y="{y + 11}">{ratio:.2f}×</text>')
    path.write_text("\n".join([*parts, "</svg>\n"]))


def report(chosen: Sequence[Group], measure: Callable[[Workload], Optional[dict[str, float]]],
           print_mean: Callable[[str, str, Optional[float], float], None],
           chart: Optional[Path]) -> None:
    """`measure` prints a workload's rows, and returns its ratios unless it failed."""
    bars = []
    for group in chosen:
        ratios = [measure(workload) or {} for workload in group.workloads]
        for workload, found in zip(group.workloads, ratios):
            label = workload.description.replace("`", "").removesuffix(", code cached")
            bars += [(label, found[peer]) for peer in (C, "`gcc -O2`") if peer in found]
        for peer, target in group.targets.items():
            is_whole = ratios and all(peer in found for found in ratios)
            mean = statistics.geometric_mean(found[peer] for found in ratios) if is_whole else None
            print_mean(group.title, peer, mean, target)
    if chart and bars:
        draw(chart, bars)
