"""Programs run by `baglc`, beside the same work in Lua, NumPy and C."""
from pathlib import Path
from typing import Iterator

from harness import SOURCES, Measure, Peer, Workload, interpreter, process, self_timed

SCALAR = {
    "fib": "recursion: `fib 32`",
    "tak": "curried calls: `tak 27 18 9`",
    "collatz": "int loops: Collatz to 100,000",
    "mandelbrot": "float loops: Mandelbrot, 300×300",
    "closures": "closures: 1.6 million made and called",
    "lorenz": "tuple state: 3 million Euler steps",
    "subscripts": "subscripts: a 200×200 product by element",
}
SCALAR_PEER = "`luajit -joff`"

TENSOR = {
    "descent": ("descent on tiny tensors, 200,000 steps", 0.1),
    "chain": ("a chain with `exp` on a million elements, 50 times", 0.5),
    "network": ("a 256→128→10 network, batch 256, 300 steps", 1.0),
    "layers": ("50 products of 512×512 with `tanh` between", 1.1),
}

GRADIENT = {
    "tensor_loss": ("a gradient of tensor code", 4.0),
    "recursive_loss": ("a gradient of scalar recursion", 10.0),
}


def workloads(build: Path, scratch: Path, blas: Path) -> Iterator[Workload]:
    def bagl(name: str) -> Measure:
        return process(*interpreter(build), SOURCES / f"{name}.bagl")

    def applied(name: str, argument: str) -> Measure:
        file = scratch / f"{name}-{argument}.bagl"
        file.write_text(f"({(SOURCES / f'{name}.bagl').read_text()}) {argument}")
        return process(*interpreter(build), file)

    def numpy(name: str) -> Measure:
        return self_timed("env", f"LD_LIBRARY_PATH={blas}", "/usr/bin/python3",
                          SOURCES / "arrays.py", name)

    for name, description in SCALAR.items():
        lua = SOURCES / f"{name}.lua"
        yield Workload(name, description, bagl(name), [
            Peer("Lua 5.4", process("lua5.4", lua), 1.0),
            Peer(SCALAR_PEER, process("luajit", "-joff", lua)),
            Peer("`luajit`", process("luajit", lua)),
            Peer("`gcc -O2`", process(build / "bench" / name))])
    for name, (description, target) in TENSOR.items():
        yield Workload(name, description, bagl(name), [Peer("NumPy", numpy(name), target)])
    yield Workload("dot", "100 products of 512×512", bagl("dot"),
                   [Peer("CBLAS", process(build / "bench" / "dot"), 1.2)])
    for name, (description, target) in GRADIENT.items():
        yield Workload(name, description, applied(name, "true"),
                       [Peer("the function alone", applied(name, "false"), target)])
