"""The tensor workloads in NumPy. It prints the answer, then the milliseconds that the work took."""
import sys
import time

import numpy as np


def descent() -> np.ndarray:
    x = np.array([[1.0, 0.5, -0.2], [0.3, -1.0, 0.8], [-0.7, 0.2, 1.1], [0.9, 0.4, 0.6]])
    y = np.array([1.0, -0.5, 0.25, 2.0])
    w = np.zeros(3)
    for _ in range(200000):
        w = w - 0.00002 * (x.dot(w) - y).dot(x)
    return w


def chain() -> float:
    x = np.arange(1000) / 1000
    v = np.outer(x, x).ravel()
    for _ in range(50):
        v = np.exp(-0.5 * v * v) * 0.9 + v * 0.1 - 0.05
    return v.sum()


def wave(rows: int, columns: int, step: float) -> np.ndarray:
    return np.sin(np.arange(rows * columns).reshape(rows, columns) * step)


def network() -> float:
    x, y = wave(256, 256, 0.37), wave(256, 10, 0.11)
    w1, b1 = 0.05 * wave(256, 128, 0.73), np.zeros(128)
    w2, b2 = 0.05 * wave(128, 10, 0.29), np.zeros(10)
    for _ in range(300):
        hidden = np.tanh(x @ w1 + b1)
        outer = (hidden @ w2 + b2 - y) * (2 / y.size)
        inner = (outer @ w2.T) * (1 - hidden * hidden)
        w1 -= 0.1 * (x.T @ inner)
        b1 -= 0.1 * inner.sum(0)
        w2 -= 0.1 * (hidden.T @ outer)
        b2 -= 0.1 * outer.sum(0)
    return np.mean((np.tanh(x @ w1 + b1) @ w2 + b2 - y) ** 2)


def layers() -> float:
    ramp = np.arange(512.0)
    x = a = 0.01 + np.sin(np.outer(ramp, ramp) * 0.37) / 512
    for _ in range(50):
        x = np.tanh(x @ a)
    return x.sum()


if __name__ == "__main__":
    work = {f.__name__: f for f in (descent, chain, network, layers)}[sys.argv[1]]
    start = time.perf_counter()
    answer = work()
    print(*np.ravel(answer), (time.perf_counter() - start) * 1000)
