"""The REPL's time should grow in proportion to its bindings."""
from pathlib import Path
from typing import Iterator

from harness import Measure, Peer, Sample, Workload, process


def workloads(build: Path, scratch: Path) -> Iterator[Workload]:
    def session(count: int) -> Measure:
        file = scratch / f"session-{count}.txt"
        file.write_text("let x = 0\n" + "let x = x + 1\n" * count)
        timed = process("sh", "-c", '"$0" <"$1"', build / "baglc", file)
        return lambda: Sample(timed().cost, None)

    yield Workload("repl", "8,000 bindings in the REPL", session(8000),
                   [Peer("800 bindings", session(800), 12.0)])
