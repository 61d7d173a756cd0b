"""How long a large program takes to compile, and how the cost grows with its length."""
import time
from pathlib import Path
from typing import Callable, Iterator

from harness import Measure, Peer, Sample, Workload, budget, output_of

LINES, LINES_A_SECOND = 100_000, 200_000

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


def workloads(build: Path, scratch: Path) -> Iterator[Workload]:
    def cost(program: Callable[[int], str], lines: int, unit: str) -> Measure:
        file = scratch / f"{program.__name__}-{lines}.bagl"
        command = [f"{build}/baglc", "-c", f"{file}"]

        def measure() -> Sample:
            if not file.exists():
                file.write_text(program(lines))
            if unit == "MB":
                # A child of this process would start with this process's peak memory as its own.
                output_of("/usr/bin/time", "-f%M", f"-o{scratch}/peak", *command)
                return Sample(int((scratch / "peak").read_text()) / 1024, None)
            start = time.perf_counter()
            output_of(*command)
            return Sample((time.perf_counter() - start) * 1000, None)
        return measure

    for program in plain, dense:
        name = program.__name__
        yield Workload(name, f"compiling {LINES:,} {name} lines", cost(program, LINES, "ms"), [
            Peer(f"{LINES_A_SECOND:,} lines a second", budget(1000 * LINES / LINES_A_SECOND), 1.0),
            Peer("a tenth of the lines", cost(program, LINES // 10, "ms"), 12.0)])
        yield Workload(f"{name}_memory", "the peak memory of that", cost(program, LINES, "MB"),
                       [Peer("a tenth of the lines", cost(program, LINES // 10, "MB"), 12.0)], "MB")
