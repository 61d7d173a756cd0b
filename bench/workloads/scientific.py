"""The workloads of numerics.py in NumPy and SciPy.

With a workload's name, it prints the answer and then the milliseconds that the work took. With a
folder too, it saves the workload's arguments there for Bagl, and prints the files' names.
"""
import sys
import time
from pathlib import Path
from typing import Callable

import numpy as np
import scipy.linalg
import scipy.optimize

Array = np.ndarray
random = np.random.default_rng(1)


def values() -> list[Array]:
    return [random.normal(size=1000000)]


def matrix() -> list[Array]:
    root = random.normal(size=(500, 500))
    return [root @ root.T / 500 + np.eye(500)]


def peaks(p: Array, x: Array) -> Array:
    return (p[0] * np.exp(-((x - p[1]) / p[2]) ** 2) + p[3] * np.exp(-((x - p[4]) / p[5]) ** 2)
            + p[6])


def points() -> list[Array]:
    x = np.linspace(0, 10, 5000)
    return [x, peaks(np.array([2, 3, 0.8, 1.5, 6.5, 1.2, 0.3]), x) + random.normal(0, 0.05, 5000)]


# Each turn changes its input a little, so that no compiler can do the work just once.
def sort(v: Array) -> float:
    return sum(np.sort(v + i)[250000] for i in range(3))


def solve(a: Array) -> float:
    return sum(np.linalg.solve(a + i, a[0]).sum() for i in range(20))


def cholesky(a: Array) -> float:
    return sum(scipy.linalg.cholesky(a + i, lower=True, check_finite=False)[499].sum()
               for i in range(20))


def histogram(v: Array) -> float:
    weights = np.arange(256.0) ** 2
    return sum(float(np.bincount((v * 16 + (100 + i)).astype(np.intp), minlength=256) @ weights)
               for i in range(20))


def fit(x: Array, y: Array) -> float:
    starts = (np.array([1, 2.5, 1, 1, 7, 1, 0]) + 0.01 * i for i in range(10))
    return sum(2 * scipy.optimize.least_squares(lambda p: peaks(p, x) - y, start, method="lm").cost
               for start in starts)


WORK: dict[str, tuple[Callable[..., float], Callable[[], list[Array]]]] = {
    "sort": (sort, values), "solve": (solve, matrix), "cholesky": (cholesky, matrix),
    "histogram": (histogram, values), "fit": (fit, points)}


def main(name: str, folder: str = "") -> None:
    work, make_arguments = WORK[name]
    arguments = make_arguments()
    if folder:
        for i, argument in enumerate(arguments):
            np.save(file := Path(folder) / f"{name}-{i}.npy", argument)
            print(file)
    else:
        start = time.perf_counter()
        print(work(*arguments), (time.perf_counter() - start) * 1000)


if __name__ == "__main__":
    main(*sys.argv[1:])
