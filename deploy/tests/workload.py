"""Requests that take a daemon, and its workers, down each of their paths."""
import json

from harness import SPIN

LARGE_PRODUCT = "let m = ones([300, 300]) in sum(dot(m, m))"  # this one goes to OpenBLAS


def exercise(case, send):
    """`send` takes a route and a body, and gives a Reply."""
    case.assertEqual(send("/healthz", None).code, 200)
    case.assertEqual(send("/metrics", None).code, 200)
    cube = {"source": "grad (fn x -> x * x * x)", "args": [2.0]}
    case.assert_value(send("/run", cube), 12.0)
    case.assert_value(send("/run", cube), 12.0, cached=True)
    case.assert_value(send("/run", LARGE_PRODUCT), 27e6)
    native = send("/run?tier=native", "fold(1000, 0, fn (i, total) -> total + i)")
    case.assert_value(native, 499500)
    case.assertEqual(json.loads(native.body)["usage"]["tier"], "native")
    case.assert_value(send("/run", send("/compile", "6 * 7").body), 42)
    case.assert_failure(send("/check", "1 + true"), 200, "compile_error")
    case.assert_failure(send("/run?time_ms=50", SPIN), 200, "time_limit")
    case.assert_failure(send("/run?memory_mb=1", "ones([1000, 1000])"), 200, "memory_limit")
