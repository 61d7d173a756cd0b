#!/usr/bin/env python3
"""Grades a folder of answers to "implement softmax". Usage: grade.py FOLDER"""
import math
import random
import sys
from pathlib import Path

import bagl

TYPE = "tensor<float>['n] -> tensor<float>['n]"
FORBIDDEN = {"softmax", "logsumexp"}

numbers = random.Random(1)
INPUTS = [[numbers.gauss(0, 3) for _ in range(1 + case % 7)] for case in range(49)]
INPUTS.append([1000.0, 1001.0])  # exp overflows here, unless the largest is taken off first


def is_right(vector: list[float], outcome: object) -> bool:
    powers = [math.exp(x - max(vector)) for x in vector]
    return isinstance(outcome, bagl.Result) and all(
        math.isclose(found, power / sum(powers)) for found, power in zip(outcome.value, powers))


def grade(client: bagl.Client, source: str) -> str:
    answer = client.function(source, expect_type=TYPE, cpu_ms=100, tier="interpreter")
    try:
        if used := FORBIDDEN.intersection(answer.check().builtins):
            return f"0/{len(INPUTS)}, uses {min(used)}"
        outcomes = answer.run_cases([(vector,) for vector in INPUTS])
    except bagl.CompileError as error:
        return f"0/{len(INPUTS)}, {error.message}"
    return f"{sum(map(is_right, INPUTS, outcomes))}/{len(INPUTS)}"


if __name__ == "__main__":
    paths = sorted(Path(sys.argv[1]).glob("*.bagl")) if len(sys.argv) == 2 else []
    if not paths:
        sys.exit(__doc__)
    with bagl.Client() as service:
        for number, path in enumerate(paths, 1):
            mark = grade(service, path.read_text("utf-8", errors="replace"))
            print(f"[{number}/{len(paths)}] {path.name}: {mark}", flush=True)
