"""Runs each workload beside its peers, and prints a Markdown table of medians and ratios."""
import argparse
import os
import platform
import re
import sys
from pathlib import Path

from harness import BenchError, Measure, Peer, Workload, medians, process

SOURCES = Path(__file__).parent / "workloads"


def workloads(build: Path) -> list[Workload]:
    def bagl(name: str) -> Measure:
        return process(build / "baglc", SOURCES / f"{name}.bagl")

    def lua(name: str) -> Measure:
        return process("lua5.4", SOURCES / f"{name}.lua")

    def c(name: str) -> Measure:
        return process(build / "bench" / name)

    return [
        Workload("fib", "recursive `fib 32`", bagl("fib"), [Peer("Lua 5.4", lua("fib"), 1.0)]),
        Workload("dot", "100 products of 512×512", bagl("dot"), [Peer("CBLAS", c("dot"), 1.2)]),
    ]


def machine() -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} cores"


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def print_workload(workload: Workload, rounds: int) -> None:
    ours, *theirs = medians(workload, rounds)
    for peer, cost in zip(workload.peers, theirs):
        ratio = ours / cost
        target = ""
        if peer.target is not None:
            target = f"≤ {peer.target}×, {'met' if ratio <= peer.target else 'MISSED'}"
        print_row(workload.description, f"{ours:.1f} {workload.unit}", peer.name,
                  f"{cost:.1f} {workload.unit}", f"{ratio:.2f}×", target)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="the workloads to run (default: all)")
    parser.add_argument("--build", type=Path, default=Path("build"), help="where the programs are")
    parser.add_argument("--rounds", type=int, default=11, help="timed runs of each side")
    options = parser.parse_args()
    known = {workload.name: workload for workload in workloads(options.build)}
    for name in options.names:
        if name not in known:
            parser.error(f"no workload named {name}; there are {', '.join(known)}")
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")

    print(f"{machine()}; medians of {options.rounds} runs\n")
    print_row("work", "Bagl", "peer", "its cost", "ratio", "target")
    print_row(*["---"] * 6)
    status = 0
    for name in options.names or known:
        try:
            print_workload(known[name], options.rounds)
        except BenchError as error:
            print(f"{name}: {error}", file=sys.stderr)
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
