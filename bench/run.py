"""Runs each workload beside its peers, and prints a Markdown table of medians and ratios."""
import argparse
import os
import platform
import re
import statistics
import sys
import tempfile
from pathlib import Path
from typing import Optional, Sequence

import compiling
import data
import loops
import machine_code
import numerics
import programs
import repl
import service
from harness import BenchError, Workload, medians, share_kernels


def machine() -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} cores"


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def verdict(ratio: float, target: Optional[float]) -> str:
    return "" if target is None else f"≤ {target:g}×, {'met' if ratio <= target else 'MISSED'}"


def print_workload(workload: Workload, rounds: int) -> dict[str, float]:
    """Returns the ratio to each peer."""
    ours, *theirs = medians(workload, rounds)
    first = [workload.description, f"{ours:.1f} {workload.unit}"]
    for peer, cost in zip(workload.peers, theirs):
        print_row(*first, peer.name, f"{cost:.1f} {workload.unit}", f"{ours / cost:.2f}×",
                  verdict(ours / cost, peer.target))
        first = ["", ""]
    return {peer.name: ours / cost for peer, cost in zip(workload.peers, theirs)}


def print_table(workloads: Sequence[Workload], rounds: int) -> int:
    print(f"{machine()}; medians of {rounds} runs\n")
    print_row("work", "Bagl", "peer", "its cost", "ratio", "target")
    print_row(*["---"] * 6)
    status, scalar = 0, {}
    for workload in workloads:
        try:
            ratios = print_workload(workload, rounds)
        except BenchError as error:
            print(f"{workload.name}: {error}", file=sys.stderr)
            status = 1
            continue
        if workload.name in programs.SCALAR:
            scalar[workload.name] = ratios[programs.SCALAR_PEER]
            if len(scalar) == len(programs.SCALAR):
                mean = statistics.geometric_mean(scalar.values())
                print_row("the geometric mean of those", "", programs.SCALAR_PEER, "",
                          f"{mean:.2f}×", verdict(mean, 1.0))
    return status


def print_mean(title: str, peer: str, mean: Optional[float], target: float) -> None:
    print_row(f"{title}: the geometric mean", "", peer, "",
              "not measured" if mean is None else f"{mean:.2f}×",
              "" if mean is None else verdict(mean, target))


def print_native(groups: Sequence[machine_code.Group], rounds: int) -> int:
    """Goes on with the table."""
    failures = []

    def measure(workload: Workload) -> Optional[dict[str, float]]:
        try:
            return print_workload(workload, rounds)
        except BenchError as error:
            print(f"{workload.name}: {error}", file=sys.stderr)
            failures.append(workload)
            return None
    machine_code.report(groups, measure, print_mean, Path(__file__).parents[1] / "docs/speed.svg")
    return 1 if failures else 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*",
                        help="workloads, or `native` for that tier (default: all)")
    parser.add_argument("--build", type=Path, required=True, help="where the programs are")
    parser.add_argument("--blas", type=Path, required=True, help="the OpenBLAS that Bagl uses")
    parser.add_argument("--rounds", type=int, default=7, help="timed runs of each side")
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    share_kernels(options.build)
    with tempfile.TemporaryDirectory() as folder:
        build, scratch = options.build, Path(folder)
        known = {workload.name: workload for workload in (
            *programs.workloads(build, scratch, options.blas), *loops.workloads(build, scratch),
            *numerics.workloads(build, scratch, options.blas), *repl.workloads(build, scratch),
            *service.workloads(build, scratch),
            *data.workloads(build, scratch), *compiling.workloads(build, scratch))}
        groups = machine_code.groups(build, scratch)
        names = [name for name in options.names if name != "native"] if options.names else [*known]
        known.update({each.name: each for group in groups for each in group.workloads})
        for name in names:
            if name not in known:
                parser.error(f"no workload named {name}; there are {', '.join(known)}")
        status = print_table([known[name] for name in names], options.rounds)
        if "native" in options.names or not options.names:
            status |= print_native(groups, options.rounds)
        return status


if __name__ == "__main__":
    sys.exit(main())
