"""Random well-typed programs, leaning towards the shapes that the simplifier's rules look for."""
import math
import pathlib
import re

from reference import INT_MAX, INT_MIN, f32, spell

EDGES = {
    "bool": [False, True],
    "i32": [0, 1, -1, 2, -2, 3, 4, 5, -4, 7, 8, 12, 31, 32, 255, 65536, 2**24 + 1, 2**30, -2**30,
            INT_MAX, INT_MAX - 1, INT_MIN, INT_MIN + 1],
    "f32": [f32(number) for number in (
        0.0, -0.0, 1.0, -1.0, 2.0, -2.0, 0.5, 3.0, 4.0, 1.5, 0.1, 1e-45, -1e-45, 4e-45, 1.2e-38,
        2.0**24, 2.0**31, -2.0**31, 3.4028235e38, -3.4028235e38, math.inf, -math.inf, math.nan)],
}
DTYPES = list(EDGES)
# Each slot's dtype, and its length if it is a vector.
SLOTS = [("i32", 0), ("i32", 0), ("i32", 0), ("f32", 0), ("f32", 0), ("bool", 0), ("bool", 0),
         ("i32", 3)]
VARIABLES = {"xyz": "i32", "pqr": "bool", "fgh": "f32"}
ARITY = {"i32": 1, "f32": 1, "bool": 1, "recip": 1, "where": 3}

RULES = (pathlib.Path(__file__).parents[2] / "uir/simplify/rules.c").read_text()
PATTERNS = [re.findall(r"[^ ()]+", text) for text in re.findall(r'"(\(.*\)) -> ', RULES)]


def random_value(random, dtype):
    if dtype == "bool" or random.random() < 0.4:
        return random.choice(EDGES[dtype])
    if dtype == "i32":
        bound = random.choice([10, 10, 200, INT_MAX])
        return random.randint(-bound, bound)
    return f32(random.uniform(-4, 4) * 2.0 ** random.choice([0, 0, 0, 8, 30, 126, -126, -140]))


def random_arguments(random):
    return [tuple(random_value(random, dtype) for _ in range(length)) if length
            else random_value(random, dtype) for dtype, length in SLOTS]


class Generator:
    def __init__(self, random):
        self.random = random
        self.lines = []
        self.made = {dtype: [] for dtype in DTYPES}
        self.dtypes = {}
        for slot, (dtype, length) in enumerate(SLOTS):
            shape = f" shape=[{length}]" if length else ""
            self.lines.append(f"%p{slot} = param {slot} dtype={dtype}{shape}")
            if not length:
                self.remember(f"%p{slot}", dtype)

    def remember(self, name, dtype):
        self.made[dtype].append(name)
        self.dtypes[name] = dtype

    def emit(self, dtype, *words):
        name = f"%n{len(self.lines)}"
        self.lines.append(" ".join([name, "=", *map(str, words)]))
        if dtype:
            self.remember(name, dtype)
        return name

    def constant(self, dtype):
        edges = EDGES[dtype]
        word = spell(self.random.choice(edges[:12] if self.random.random() < 0.7 else edges))
        self.dtypes[word] = dtype
        return word

    def operand(self, dtype):
        if self.random.random() < 0.2:
            return self.constant(dtype)
        made = self.made[dtype]
        return self.random.choice(made[-3:] if self.random.random() < 0.6 else made)

    def bounded(self):
        """An i32 with a known range, which is what most integer rules need."""
        pick = self.random.choice
        name = pick(self.made["i32"])
        name = pick([name, name, self.emit("i32", "max", name, 0)])
        name = self.emit("i32", "mod", name, pick([2, 3, 4, 6, 8, 12, 24, 100, 1000, 2**20]))
        return name if pick([0, 1, 1]) else self.emit("i32", pick(["add", "mul"]), name,
                                                      pick([-7, -1, 1, 2, 5]))

    def linear(self):
        pick = self.random.choice
        total = pick([0, 0, 0, 1, 4, -3, 24])
        for _ in range(self.random.randint(1, 3)):
            term = self.bounded() if pick([0, 1, 1]) else self.operand("i32")
            term = self.emit("i32", "mul", term, pick([1, 1, 2, 3, 4, 8, 12, -1, -4, 2**28]))
            total = self.emit("i32", "add", total, term)
        return total

    def indexing(self):
        op = self.random.choice(["div", "mod", "div", "mod", "cmplt", "max"])
        right = self.random.choice([2, 3, 4, 6, 8, 12, 24, -4])
        if op in ("cmplt", "max") and self.random.random() < 0.5:
            right = self.linear()
        return self.emit("bool" if op == "cmplt" else "i32", op, self.linear(), right)

    def arithmetic(self):
        pick = self.random.choice
        op, dtype = pick([("add", "i32"), ("mul", "i32"), ("max", "i32"), ("xor", "i32"),
                          ("add", "i32"), ("mul", "i32"), ("div", "i32"), ("mod", "i32"),
                          ("shl", "i32"), ("cmplt", "i32"), ("xor", "bool"), ("add", "f32"),
                          ("mul", "f32"), ("max", "f32"), ("cmplt", "f32"), ("recip", "f32")])
        operands = [self.operand(dtype) for _ in range(ARITY.get(op, 2))]
        return self.emit("bool" if op == "cmplt" else dtype, op, *operands)

    def choice(self):
        dtype = self.random.choice(DTYPES)
        return self.emit(dtype, "where", *map(self.operand, ["bool", dtype, dtype]))

    def cast(self):
        dtype = self.random.choice(DTYPES)
        return self.emit(dtype, "cast", self.operand(self.random.choice(DTYPES)), f"dtype={dtype}")

    def element(self):
        dtype = self.random.choice(DTYPES)
        vector = self.emit(None, "stack", *(self.operand(dtype) for _ in range(3)))
        if self.random.random() < 0.3:
            dtype, vector = "i32", "%p7"
        return self.emit(dtype, "index", vector, self.random.choice([0, 1, 2, self.bounded()]))

    def call(self):
        dtype = self.random.choice(DTYPES)
        arguments = ["%p7" if length else self.operand(kind) for kind, length in SLOTS]
        return self.emit(dtype, "call", self.operand(dtype), *arguments)

    def variable(self, letter, dtype):
        if letter in "klm":
            return self.constant(dtype)
        dtype = next((kind for letters, kind in VARIABLES.items() if letter in letters), dtype)
        return self.bounded() if dtype == "i32" and self.random.random() < 0.4 \
            else self.operand(dtype)

    def instantiate(self, words, bound, dtype):
        word = next(words)
        if re.fullmatch("[a-z]", word):
            return bound.get(word) or bound.setdefault(word, self.variable(word, dtype))
        if not word.isalnum() or word.isdigit() or word in ("true", "false", "nan"):
            self.dtypes[word] = "i32" if word.lstrip("-").isdigit() else \
                "bool" if word in ("true", "false") else "f32"
            return word
        operands = [self.instantiate(words, bound, dtype) for _ in range(ARITY.get(word, 2))]
        if word in DTYPES:
            return self.emit(word, "cast", *operands, f"dtype={word}")
        return self.emit("bool" if word == "cmplt" else self.dtypes[operands[-1]], word, *operands)

    def rule(self):
        """The left side of one of the simplifier's rules, whether or not its guard holds."""
        words = self.random.choice(PATTERNS)
        letters = {word for word in words if len(word) == 1}
        dtype = ("f32" if letters & set("fgh") else "i32" if letters & set("xyz")
                 else self.random.choice(["i32", "bool" if "xor" in words else "f32"]))
        return self.instantiate(iter(words), {}, dtype)


def random_program(random):
    """A source whose %out depends on the params of SLOTS."""
    generator = Generator(random)
    steps = random.choice([
        [Generator.rule],
        [Generator.indexing, Generator.indexing, Generator.linear, Generator.choice],
        [Generator.arithmetic, Generator.choice],
        [Generator.arithmetic] * 4 + [Generator.choice, Generator.cast, Generator.element,
                                      Generator.call, Generator.rule],
    ])
    for _ in range(random.randint(1, 3 if Generator.arithmetic not in steps else 16)):
        out = random.choice(steps)(generator)
    return re.sub(rf"{out}\b", "%out", "\n".join(generator.lines) + "\n")
