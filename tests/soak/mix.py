"""The soak's requests, each with what its answer must hold."""
import json
import random
from typing import Any, Iterator, NamedTuple

from harness import SPIN


class Request(NamedTuple):
    kind: str
    body: bytes
    expected: dict[str, Any]
    route: str = "/run"


def request(kind, source, status, value=None, route="/run", **fields):
    expected = {"status": status} | ({} if value is None else {"value": value})
    return Request(kind, json.dumps({"source": source, **fields}).encode(), expected, route)


def batch(n):
    body = {"source": "fn n -> 2 * n", "cases": [[n + case] for case in range(20)]}
    return Request("good", json.dumps(body).encode(), {"values": list(range(2 * n, 2 * n + 40, 2))})


def flood(n):
    """What the flooding client sends: work for each of the daemon's queues in turn."""
    doubling = " ".join(f"let f{k + 1} = fn x -> f{k} (f{k} x) in" for k in range(20))
    return [request("flood", SPIN, "time_limit", time_ms=5),
            request("flood", "fn n -> normal(n, [5000])", "ok", args=[n]),
            request("flood", "fn n -> zeros([1000000000000, 0])", "output_limit", args=[n]),
            request("flood", f"let f0 = fn x -> (x, x) in {doubling} f20 {n}", "compile_error",
                    route="/check") if n % 64 == 3 else batch(n)][n % 4]._replace(kind="flood")


def choices(n):
    """(weight, a maker of the request). Each `n` has its own answers, so a mix-up shows."""
    product = "fn m: tensor<float>['r, 'c] -> fn v: tensor<float>['c] -> dot(m, v)"
    graph = f"%a = add {n} 1\n%t = assert %a {n + n % 2}\n"
    bad = {"status": "bad_request"}
    return [
        (300, lambda: request("good", "fn n -> n * 3", "ok", n * 3, args=[n])),
        (150, lambda: request("good", f"{n} + 1", "ok", n + 1)),
        (80, lambda: request("good", "grad (fn x -> x * x)", "ok", 2.0 * n, args=[n])),
        (80, lambda: request("good", product, "ok", [n + 2.0, 5.0],
                             args=[[[n, 1], [1, 2]], [1, 2]])),
        (40, lambda: Request("good", b"(%d, true)" % n, {"type": "(int, bool)"}, "/check")),
        (20, lambda: request("good" if n % 2 else "wrong", graph,
                             "ok" if n % 2 else "assert_failed", language="uir")),
        (2, lambda: request("good", "fn v: tensor<float>['n] -> v", "ok", [float(n)] * 20_000,
                            args=[[n] * 20_000])),
        (20, lambda: request("good", 'import "a"\nk + 1', "ok", n + 1,
                             files={"a": f"let k = {n}"})),
        (10, lambda: batch(n)),
        (3, lambda: request("good", f"fn n -> fold(n, {n % 500}, fn (i, s) -> s + i % 3)", "ok",
                            n % 500 + 3_000_000, args=[3_000_000],
                            tier=("auto", "native")[n // 500 % 2])),
        (60, lambda: request("wrong", f"{n} + true", "compile_error")),
        (60, lambda: request("wrong", "fn n -> 1 / (n - n)", "runtime_error", args=[n])),
        (40, lambda: request("wrong", product, "argument_error", args=[[[n, 1]], [1]])),
        (20, lambda: request("endless", SPIN, "time_limit", time_ms=3)),
        (15, lambda: request("greedy", "letrec f = fn n -> 1 + f (n + 1) in f 0", "memory_limit",
                             memory_mb=1)),
        (15, lambda: request("greedy", "fn x: float -> uniform(1, [9999, 9999]) * x",
                             "memory_limit", args=[n])),
        (1, lambda: request("greedy", "fn x: float -> ones([200000]) * x", "output_limit",
                            args=[n + 1000])),
        (1, lambda: Request("greedy", b" " * 2**20 + b"1", {"status": "too_large"})),
        (40, lambda: Request("malformed", b'{"source": "1", "args": [%d' % n, bad)),
        (30, lambda: Request("malformed", b"BAGL\0\0\0\2" + n.to_bytes(4, "big"), bad)),
        (20, lambda: Request("malformed", b"\xff\0%d" % n, {"status": "compile_error"})),
        (20, lambda: Request("malformed", b"1", {"status": "not_found"}, f"/{n}")),
    ]


def requests(seed: int, count: int) -> Iterator[Request]:
    generator = random.Random(seed)
    for _ in range(count):
        weights, makers = zip(*choices(generator.randrange(10**9)))
        yield generator.choices(makers, weights)[0]()
