"""The workloads under `jax.jit`, in 64 bits.

`with_jax.py NAME f|derivative TURNS` prints the answer, the milliseconds of the first call, which
compiles and runs one turn, and those of all the turns once compiled.
"""
import sys
import time
from typing import Any, Callable

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.scipy.special import logsumexp

jax.config.update("jax_enable_x64", True)

# A turn takes the data and the factor that moves the starting point, and gives one number.
Turn = Callable[[Any, Array], Array]
Problem = tuple[Any, Turn, Turn]


def wave(shape: tuple[int, ...], pitch: float, height: float) -> Array:
    return jnp.asarray(height * np.sin(pitch * np.arange(1, np.prod(shape) + 1)).reshape(shape))


def squares(value: Any) -> Array:
    return jnp.asarray(sum(jnp.sum(leaf * leaf) for leaf in jax.tree.leaves(value)))


def problem(f: Callable[[Any, Any], Array], data: Any, start: Any) -> Problem:
    """For a function of data and a point, whose derivative is its gradient at the point."""
    def moved(point: Any, nudge: Array) -> Any:
        return jax.tree.map(lambda leaf: leaf * nudge, point)

    return ((data, start), lambda given, nudge: f(given[0], moved(given[1], nudge)),
            lambda given, nudge: squares(jax.grad(f, 1)(given[0], moved(given[1], nudge))))


def llsq() -> Problem:
    def f(_: None, x: Array) -> Array:
        t = -1.0 + jnp.arange(16392) * 2.0 / 16391
        (miss, _power), _none = lax.scan(lambda s, a: ((s[0] - a * s[1], s[1] * t), None),
                                         (jnp.sign(t), jnp.ones_like(t)), x)
        return 0.5 * jnp.sum(miss * miss)
    return problem(f, None, wave((128,), 0.7, 0.5))


def ode() -> Problem:
    def solve(x: Array) -> Array:
        def slope(y: Array) -> Array:
            return x * jnp.concatenate([jnp.ones(1), y[:-1]])

        def step(y: Array, _: None) -> tuple[Array, None]:
            k1 = slope(y)
            k2 = slope(y + 0.02 * k1 / 2)
            k3 = slope(y + 0.02 * k2 / 2)
            return y + 0.02 * (k1 + 2 * k2 + 2 * k3 + slope(y + 0.02 * k3)) / 6, None
        return lax.scan(step, jnp.zeros_like(x), length=100)[0]
    data, _, derivative = problem(lambda _, x: jnp.sum(solve(x)), None, wave((10000,), 0.7, 1))
    return data, lambda given, nudge: squares(solve(given[1] * nudge)), derivative


def gmm() -> Problem:
    columns, rows = np.triu_indices(20, 1)

    def f(x: Array, point: Any) -> Array:
        alpha, mu, q, below = point
        factor = jax.vmap(jnp.diag)(jnp.exp(q)).at[:, rows, columns].set(below)
        z = jnp.einsum("cij,pcj->pci", factor, x[:, None, :] - mu)
        each = logsumexp(alpha + q.sum(1) - 0.5 * jnp.sum(z * z, 2), 1)
        return each.sum() - 1000 * logsumexp(alpha) - 0.5 * squares(factor)
    return problem(f, wave((1000, 20), 0.37, 1),
                   (wave((50,), 0.11, 1), wave((50, 20), 0.73, 1), wave((50, 20), 0.29, 0.1),
                    wave((50, 190), 0.53, 0.1)))


def lstm() -> Problem:
    def layer(given: Array, parts: Any) -> tuple[Array, Array]:
        (w, b), (hidden, cell) = parts
        forget, emit = jax.nn.sigmoid(given * w[0] + b[0]), jax.nn.sigmoid(given * w[2] + b[2])
        admit = jax.nn.sigmoid(hidden * w[1] + b[1])
        cell = cell * forget + admit * jnp.tanh(hidden * w[3] + b[3])
        hidden = emit * jnp.tanh(cell)
        return hidden, jnp.stack([hidden, cell])

    def f(data: Any, point: Any) -> Array:
        (start, text), (main, extra) = data, point

        def step(state: Array, pair: Any) -> tuple[Array, Array]:
            out, state = lax.scan(layer, pair[0] * extra[0], (main.reshape(4, 2, 4, 8), state))
            y = out * extra[1] + extra[2]
            return state, jnp.dot(pair[1], y - jnp.log(jnp.sum(jnp.exp(y)) + 2))
        return -lax.scan(step, start.reshape(4, 2, 8), (text[:-1], text[1:]))[1].sum() / (8 * 4095)
    return problem(f, (wave((8, 8), 0.11, 0.5), jnp.where(wave((4096, 8), 0.37, 1) > 0, 1.0, 0.0)),
                   (wave((8, 32), 0.73, 0.5), wave((3, 8), 0.29, 0.5)))


def tree() -> Problem:
    def grow(n: int, x: Array) -> Array:
        return x * x if n < 2 else grow(n - 1, x * 0.999) * 0.5 + grow(n - 2, x + 0.001) * x
    return (None, lambda _, nudge: grow(12, 0.3 * nudge),
            lambda _, nudge: jax.grad(lambda x: grow(12, x))(0.3 * nudge))


def stencil() -> Problem:
    def step(u: Array, _: None) -> tuple[Array, None]:
        here, around = u[1:-1, 1:-1], u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]
        inside = here + 0.1 * (around - 4 * here) + 0.01 * here * (1 - here * here)
        return u.at[1:-1, 1:-1].set(inside), None
    return problem(lambda _, u: squares(lax.scan(step, u, length=20)[0]), None,
                   wave((128, 128), 0.37, 1))


def nearest() -> Problem:
    def cost(x: Array, centres: Array) -> Array:
        return jnp.sum(jnp.min(jnp.sum((x[:, None, :] - centres) ** 2, 2), 1))

    def derivative(given: Any, nudge: Array) -> Array:
        x, centres, direction = given
        return squares(jax.jvp(lambda c: jax.grad(cost, 1)(x, c), (centres * nudge,),
                               (direction,))[1])
    return ((wave((2000, 16), 0.37, 1), wave((50, 16), 0.73, 1), wave((50, 16), 0.29, 1)),
            lambda given, nudge: cost(given[0], given[1] * nudge), derivative)


def descent(zero: Array) -> Array:
    x = jnp.array([[1.0, 0.5, -0.2], [0.3, -1.0, 0.8], [-0.7, 0.2, 1.1], [0.9, 0.4, 0.6]])
    y = jnp.array([1.0, -0.5, 0.25, 2.0])
    slope = jax.grad(lambda w: squares(x @ w - y))
    return jnp.asarray(lax.fori_loop(0, 200000, lambda _, w: w - 0.00001 * slope(w),
                                     jnp.zeros(3) + zero))


def chain(zero: Array) -> Array:
    x = jnp.arange(1000) / 1000.0 + zero
    return jnp.sum(lax.fori_loop(0, 50, lambda _, v: jnp.exp(-0.5 * v * v) * 0.9 + v * 0.1 - 0.05,
                                 jnp.outer(x, x).ravel()))


def network(zero: Array) -> Array:
    def ripple(rows: int, columns: int, pitch: float) -> Array:
        return jnp.sin((jnp.arange(rows * columns).reshape(rows, columns) + zero) * pitch)

    x, y = ripple(256, 256, 0.37), ripple(256, 10, 0.11)

    def loss(p: Any) -> Array:
        return jnp.mean((jnp.tanh(x @ p[0] + p[1]) @ p[2] + p[3] - y) ** 2)

    def step(_: Array, p: Any) -> Any:
        return jax.tree.map(lambda value, slope: value - 0.1 * slope, p, jax.grad(loss)(p))
    start = (0.05 * ripple(256, 128, 0.73), jnp.zeros(128), 0.05 * ripple(128, 10, 0.29),
             jnp.zeros(10))
    return loss(lax.fori_loop(0, 300, step, start))


PROBLEMS = {each.__name__: each for each in (llsq, ode, gmm, lstm, tree, stencil, nearest)}
PROGRAMS = {each.__name__: each for each in (descent, chain, network)}


def timed(call: Callable[[], Array]) -> tuple[Any, float]:
    start = time.perf_counter()
    answer = np.asarray(call())
    return answer, (time.perf_counter() - start) * 1000


def prepare(name: str, part: str) -> Callable[[int], Array]:
    if name in PROGRAMS:
        program = jax.jit(PROGRAMS[name])
        return lambda _: program(0.0)
    data, f, derivative = PROBLEMS[name]()
    turn = f if part == "f" else derivative
    run = jax.jit(lambda given, turns: lax.fori_loop(
        0, turns, lambda i, total: total + turn(given, 1 + 1e-6 * i), 0.0))
    return lambda turns: run(data, turns)


def main() -> None:
    run = prepare(sys.argv[1], sys.argv[2])
    jax.jit(jnp.sin)(0.0).block_until_ready()  # JAX's own start is no part of any figure
    _, first = timed(lambda: run(1))
    runs = [timed(lambda: run(int(sys.argv[3]))) for _ in range(2)]
    print(*map(float, runs[0][0].ravel()), first, min(cost for _, cost in runs))


if __name__ == "__main__":
    main()
