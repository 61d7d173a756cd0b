"""The problems of bench/loops.py in NumPy. It prints the totals of `f` and of `derivative`.

A gradient's product with a direction comes from a complex step: for a tiny h, the imaginary part of
f(x + i h v) is h times that product, with none of the cancellation of a finite difference.
"""
import json
import math
import sys

import numpy as np

STEP = 1e-100


def wave(shape: list[int], pitch: float) -> np.ndarray:
    return 0.5 * np.sin(pitch * np.arange(1, math.prod(shape) + 1)).reshape(shape)


def logsumexp(x: np.ndarray) -> np.ndarray:
    top = x.real.max(-1)
    return top + np.log(np.exp(x - top[..., None]).sum(-1))


def sigmoid(x: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-x))


def llsq(x: np.ndarray) -> complex:
    t = -1 + np.arange(16392) * 2 / 16391
    return 0.5 * ((np.sign(t) - np.vander(t, 128, increasing=True) @ x) ** 2).sum()


def ode(x: np.ndarray) -> complex:
    def slope(y: np.ndarray) -> np.ndarray:
        return x * np.concatenate([[1], y[:-1]])

    y, h = np.zeros_like(x), 2 / 100
    for _ in range(100):
        k1 = slope(y)
        k2 = slope(y + h * k1 / 2)
        k3 = slope(y + h * k2 / 2)
        y = y + h * (k1 + 2 * k2 + 2 * k3 + slope(y + h * k3)) / 6
    return y.sum()


def gmm(x: np.ndarray, alpha: np.ndarray, mu: np.ndarray, q: np.ndarray,
        lower: np.ndarray) -> complex:
    factor = np.exp(q)[:, :, None] * np.eye(20)
    columns, rows = np.triu_indices(20, 1)
    factor[:, rows, columns] = lower
    z = np.einsum("cij,pcj->pci", factor, x[:, None] - mu)
    each = logsumexp(alpha + q.sum(1) - 0.5 * (z * z).sum(2))
    return each.sum() - len(x) * logsumexp(alpha) - 0.5 * (factor * factor).sum()


def lstm(start: np.ndarray, text: np.ndarray, main: np.ndarray, extra: np.ndarray) -> complex:
    state, weights, total = start.reshape(4, 2, 8) + 0j, main.reshape(4, 2, 4, 8), 0j
    for character, following in zip(text, text[1:]):
        signal = character * extra[0]
        for layer, (w, b) in enumerate(weights):
            hidden, cell = state[layer]
            gates = np.array([signal, hidden, signal, hidden]) * w + b
            forget, admit, emit = sigmoid(gates[:3])
            cell = cell * forget + admit * np.tanh(gates[3])
            signal = emit * np.tanh(cell)
            state[layer] = signal, cell
        y = signal * extra[1] + extra[2]
        total += following @ (y - np.log(np.exp(y).sum() + 2))
    return -total / (8 * (len(text) - 1))


def nearest(x: np.ndarray, moved: np.ndarray) -> complex:
    """Its derivative is of second order: each point adds 2 to the diagonal at its own centre."""
    distances = ((x[:, None] - moved.real) ** 2).sum(2)
    curvature = 2 * ((moved.imag / STEP)[distances.argmin(1)] ** 2).sum()
    return complex(distances.min(1).sum(), STEP * curvature)


def main() -> None:
    function = {f.__name__: f for f in (llsq, ode, gmm, lstm, nearest)}[sys.argv[1]]
    turns, data_shapes, shapes = json.loads(sys.argv[2])
    data = [wave(shape, 0.375 + n / 8) for n, shape in enumerate(data_shapes)]
    total = 0j
    for turn in range(turns):
        total += function(*data, *(
            wave(shape, 0.75 + n / 8) * (1 + 1e-6 * turn) + 1j * STEP * wave(shape, 1.25 + n / 8)
            for n, shape in enumerate(shapes)))
    print(total.real, total.imag / STEP)


if __name__ == "__main__":
    main()
