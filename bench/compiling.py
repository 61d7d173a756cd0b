"""How long a large program takes to compile, and how the cost grows with its length."""
import json
from pathlib import Path
from typing import Callable, Iterator

from harness import (BenchError, Measure, Peer, Sample, Workload, budget, output_of, peak_memory,
                     process)

LINES, LINES_A_SECOND = 100_000, 200_000
NESTED_LINES = 1_000

Program = Callable[[int], str]  # the source that has about so many lines

# Ten lines. Each copy uses the one before it, so none of them is dead code.
PART = """\
let scale{n} = fn x: float -> fn k: float -> x * k + {n}.5 in
let clip{n} = fn x: float -> if x > 10.0 then 10.0 else if x < 0.0 then 0.0 else x in
letrec count{n} = fn i -> fn total ->
  if i <= 0 then total else count{n} (i - 1) (total + i % 7) in
let v{n} = [x{m}, 2.0, 3.0] * 0.5 + [1.0, 0.0, 1.0] in
let (low{n}, high{n}) = (min(v{n}), max(v{n})) in
let loss{n} = fn w: tensor<float>[3] -> sum(tanh(w * v{n})) in
let y{n} = fold(3, low{n}, fn (i, s) -> s + v{n}[i]) + loss{n} v{n} in
let z{n} = float(count{n} 5 {n}) / (1.0 + high{n} * high{n}) in
let x{n} = clip{n} (scale{n} y{n} z{n}) in
"""


def dense(lines: int) -> str:
    parts = lines // PART.count("\n")
    return "".join(["let x0 = 1.0 in\n", *(PART.format(n=n + 1, m=n) for n in range(parts)),
                    f"x{parts}\n"])


def plain(lines: int) -> str:
    """One short binding to a line. It is a function, so that nothing is folded to a constant."""
    bindings = (f"let x{n + 1} = x{n} * 0.5 + {n}.0 in\n" for n in range(lines))
    return "".join(["fn x0: float ->\n", *bindings, f"x{lines}\n"])


# Ten lines, with `grad` three deep over a fold, a branch and a build.
NESTED_PART = """\
let f{n} = fn x: float ->
  let v = build([8], fn i -> sin(x * float(i) + x{m})) in
  fold(8, x, fn (i, s) ->
    if s > v[i] then s * v[i]
    else s + x * v[i]) in
let g{n} = fn x: float ->
  fold(3, 0.0, fn (i, s) -> s + grad f{n} (x + float(i))) in
let h{n} = fn x: float ->
  sum(build([2], fn i -> grad g{n} (x * float(i + 1)))) in
let x{n} = tanh(grad h{n} x{m}) in
"""


def nested(lines: int) -> str:
    parts = lines // NESTED_PART.count("\n")
    return "".join(["fn x0: float ->\n", *(NESTED_PART.format(n=n + 1, m=n) for n in range(parts)),
                    f"x{parts}\n"])


# A model with a place for an annotation after each parameter of its helpers.
MODEL = """\
let square = fn x{vector} -> x * x in
let layer = fn (w{matrix}, x{vector}) -> tanh(dot(w, x)) in
let loss = fn (w{matrix}, x{vector}) -> sum(square (layer(w, x) - x)) in
fn (w: tensor<float>[8, 8], x: tensor<float>[8]) ->
  fold(100, w, fn (_, w) -> w - 0.1 * grad (fn w -> loss(w, x)) w)
"""
GENERIC = MODEL.format(vector="", matrix="")
ANNOTATED = MODEL.format(vector=": tensor<float>[8]", matrix=": tensor<float>[8, 8]")
IMPORTS = "".join(f'import "std/{name}"\n' for name in ("nn", "ode", "optimize", "stats"))
IMPORT_MS = 2


def language_workloads(build: Path, scratch: Path) -> Iterator[Workload]:
    """What generic functions and the standard library cost."""
    def baglc(source: str, flag: str) -> str:
        (scratch / "language.bagl").write_text(source)
        return output_of(build / "baglc", flag, scratch / "language.bagl")

    def instructions(source: str) -> Measure:
        def measure() -> Sample:
            listing = baglc(source, "--dump-bytecode")
            if listing != baglc(ANNOTATED, "--dump-bytecode"):
                raise BenchError("the two programs have different instructions")
            return Sample(sum(line.lstrip()[:1].isdigit() for line in listing.splitlines()), None)
        return measure

    def compile_ms(source: str) -> float:
        return float(json.loads(baglc(source, "--json"))["usage"]["compile_ms"])

    yield Workload("generic", "a gradient descent whose helpers are generic", instructions(GENERIC),
                   [Peer("its annotated twin", instructions(ANNOTATED), 1.0)], "instructions")
    yield Workload("import", "what importing all of `std/` adds to a compilation",
                   lambda: Sample(compile_ms(IMPORTS + "1") - compile_ms("1"), None),
                   [Peer(f"{IMPORT_MS} ms", budget(IMPORT_MS), 1.0)])


def workloads(build: Path, scratch: Path) -> Iterator[Workload]:
    # The file is written when it is first measured, so a run of other workloads does not wait.
    def command(program: Program, lines: int) -> list[str]:
        file = scratch / f"{program.__name__}-{lines}.bagl"
        if not file.exists():
            file.write_text(program(lines))
        return [f"{build}/baglc", "-c", f"{file}"]

    def duration(program: Program, lines: int) -> Measure:
        return lambda: Sample(process(*command(program, lines))().cost, None)

    def peak(program: Program, lines: int) -> Measure:
        return lambda: peak_memory(scratch, *command(program, lines))()

    for program in plain, dense:
        name = program.__name__
        yield Workload(name, f"compiling {LINES:,} {name} lines", duration(program, LINES), [
            Peer(f"{LINES_A_SECOND:,} lines a second", budget(1000 * LINES / LINES_A_SECOND), 1.0),
            Peer("a tenth of the lines", duration(program, LINES // 10), 12.0)])
        yield Workload(f"{name}_memory", "the peak memory of that", peak(program, LINES),
                       [Peer("a tenth of the lines", peak(program, LINES // 10), 12.0)], "MB")
    yield Workload("nested", f"compiling {NESTED_LINES:,} lines of `grad`, three deep over loops",
                   duration(nested, NESTED_LINES),
                   [Peer("a tenth of the lines", duration(nested, NESTED_LINES // 10), 12.0)])
    yield Workload("nested_memory", "the peak memory of that", peak(nested, NESTED_LINES),
                   [Peer("a tenth of the lines", peak(nested, NESTED_LINES // 10), 12.0)], "MB")
    yield from language_workloads(build, scratch)
