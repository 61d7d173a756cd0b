"""Sorting, linear algebra, a histogram and a curve fit, beside NumPy and SciPy."""
import functools
import json
from pathlib import Path
from typing import Iterator

from harness import SOURCES, Measure, Peer, Sample, Workload, numbers_in, output_of, self_timed

# Each row has a description, its peer and its target. Its program is workloads/NAME.bagl.
ROWS = {
    "sort": ("sorting a million floats, 3 times", "NumPy", 1.2),
    "solve": ("`solve` at order 500, 20 times", "NumPy", 1.2),
    "cholesky": ("`cholesky` at order 500, 20 times", "SciPy", 1.2),
    "histogram": ("256 bins of a million values by `fold` and `update`, 20 times",
                  "`numpy.bincount`", 3.0),
    "fit": ("`least_squares` on 5,000 points and 7 parameters, 10 times", "SciPy", 1.0),
}


def workloads(build: Path, scratch: Path, blas: Path) -> Iterator[Workload]:
    peer = ["env", f"LD_LIBRARY_PATH={blas}", "/usr/bin/python3", str(SOURCES / "scientific.py")]

    @functools.cache
    def arguments(name: str) -> list[str]:
        files = output_of(*peer, name, scratch).splitlines()
        return [word for file in files for word in ("--arg", f"@{file}")]

    def bagl(name: str) -> Measure:
        """Like the peer's time, this leaves out starting the process and reading the files."""
        def measure() -> Sample:
            answer = json.loads(output_of(build / "baglc", "--json", SOURCES / f"{name}.bagl",
                                          *arguments(name)))
            return Sample(answer["usage"]["run_ms"], numbers_in(json.dumps(answer["value"])))
        return measure

    for name, (description, rival, target) in ROWS.items():
        yield Workload(name, description, bagl(name),
                       [Peer(rival, self_timed(*peer, name), target)])
