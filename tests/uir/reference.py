"""An evaluator of valid .uir programs that shares nothing with the real one, and its harness."""
import math
import os
import struct
import subprocess
from collections import namedtuple

INT_MIN, INT_MAX = -2**31, 2**31 - 1
UIRC = os.path.join(os.environ.get("BAGL_BUILD", "build"), "uirc")

Statement = namedtuple("Statement", "op operands attributes")


class Failure(Exception):
    """A run-time error."""


def uirc(command, source):
    data = source.encode() if isinstance(source, str) else source
    done = subprocess.run([UIRC, command, "-"], input=data, capture_output=True)
    return done.returncode, done.stdout.decode(), done.stderr.decode()


def wrap(number):
    return (number - INT_MIN) % 2**32 + INT_MIN


def f32(number):
    try:
        return struct.unpack("f", struct.pack("f", number))[0]
    except OverflowError:
        return math.copysign(math.inf, number)


def read_literal(word):
    if word in ("true", "false"):
        return word == "true"
    return int(word) if word.lstrip("-").isdigit() else f32(float(word))


def spell(value):
    """A literal. Two values have the same spelling just when they have the same type and bits."""
    return repr(value).lower()


def parse(source):
    program = {}
    for line in source.splitlines():
        words = line.split("#")[0].split()
        if words:
            operands = [word for word in words[3:] if "=" not in word]
            attributes = dict(word.split("=") for word in words[3:] if "=" in word)
            program[words[0]] = Statement(words[2], operands, attributes)
    return program


def count_operations(program):
    reached = {"%out"}
    for name in reversed(program):
        if name in reached:
            reached.update(word for word in program[name].operands if word in program)
    return sum(program[name].op not in ("const", "param") for name in reached)


def require(condition):
    if not condition:
        raise Failure


def rounded(number):
    return f32(number) if isinstance(number, float) else wrap(number)


def cast(value, dtype):
    if dtype == "i32":
        require(math.isfinite(value) and INT_MIN <= int(value) <= INT_MAX)
        return int(value)
    return value != 0 if dtype == "bool" else f32(float(value))


def divide(a, b):
    require(b != 0)
    return wrap(abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1))


def shift(a, b):
    require(0 <= b <= 31)
    return wrap(a << b)


def index(vector, position):
    require(0 <= position < len(vector))
    return vector[position]


def maximum(a, b):
    if math.isnan(a) or math.isnan(b):
        return math.nan
    return max(a, b, key=lambda number: (number, math.copysign(1, number)))


OPERATIONS = {
    "add": lambda a, b: rounded(a + b),
    "mul": lambda a, b: rounded(a * b),
    "max": maximum,
    "xor": lambda a, b: a ^ b,
    "cmplt": lambda a, b: a < b,
    "shl": shift,
    "div": divide,
    "mod": lambda a, b: wrap(a - divide(a, b) * b),
    "recip": lambda a: f32(1 / a) if a != 0 else math.copysign(math.inf, a),
    "where": lambda c, a, b: a if c else b,
    "stack": lambda *elements: elements,
    "index": index,
}


def evaluate(program, root, arguments):
    known = {}

    def compute(op, operands, attributes):
        if op == "param":
            return arguments[int(operands[0])]
        if op == "call":
            return evaluate(program, operands[0], [value(word) for word in operands[1:]])
        values = [value(word) for word in operands]
        if op in ("const", "cast"):
            return cast(values[0], attributes["dtype"]) if attributes else values[0]
        return OPERATIONS[op](*values)

    def value(word):
        if word not in known:
            known[word] = compute(*program[word]) if word in program else read_literal(word)
        return known[word]

    return value(root)
