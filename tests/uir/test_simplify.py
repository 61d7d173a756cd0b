"""How small simplify makes known programs, and that it stays bounded on large ones."""
import itertools
import pathlib
import random
import re
import unittest

from generate import random_value
from reference import Failure, count_operations, evaluate, parse, spell, uirc

HERE = pathlib.Path(__file__).parent
DTYPES = dict(x="i32", y="i32", z="i32", w="i32", f="f32", g="f32", p="bool", q="bool", r="bool",
              v="i32 shape=[3]")
PRELUDE = "".join(f"%{name} = param {slot} dtype={dtype}\n"
                  for slot, (name, dtype) in enumerate(DTYPES.items())) + "".join(
    f"%{name}0 = max %{source} 0\n%{name} = mod %{name}0 {size}\n"
    for name, source, size in [("i", "x", 4), ("j", "y", 5), ("k", "z", 1000)])


def source_of(expression):
    lines, open_lists = [], [[]]
    for word in re.findall(r"[()]|[^ ()]+", expression):
        if word == "(":
            open_lists.append([])
        elif word == ")":
            op, *operands = open_lists.pop()
            if op in ("i32", "f32", "bool"):
                op, operands = "cast", operands + [f"dtype={op}"]
            name = f"%n{len(lines)}" if len(open_lists) > 1 else "%out"
            lines.append(f"{name} = {op} {' '.join(operands)}\n")
            open_lists[-1].append(name)
        else:
            open_lists[-1].append("%" + word if re.fullmatch("[a-z]", word) else word)
    return PRELUDE + "".join(lines)


def chain(length, step, first="%x"):
    """`step` is formatted with the new statement's name and the previous one's."""
    names = [first] + [f"%c{i}" for i in range(1, length)] + ["%out"]
    return PRELUDE + "".join(step.format(new, old) + "\n" for old, new in itertools.pairwise(names))


class Simplify(unittest.TestCase):
    def simplified(self, source, most):
        status, output, errors = uirc("simplify", source)
        self.assertEqual((status, errors), (0, ""))
        program = parse(output)
        self.assertLessEqual(count_operations(program), most, output[:2000])
        return program

    def assert_equivalent(self, before, after):
        stream = random.Random(1)
        for _ in range(150):
            arguments = [random_value(stream, dtype) for dtype in list(DTYPES.values())[:-1]]
            arguments.append(tuple(random_value(stream, "i32") for _ in range(3)))
            try:
                wanted = evaluate(before, "%out", arguments)
            except Failure:
                continue
            self.assertEqual(spell(evaluate(after, "%out", arguments)), spell(wanted), arguments)

    def test_known_programs(self):
        for line in (HERE / "simplify.txt").read_text().splitlines():
            if line and not line.startswith("#"):
                with self.subTest(line):
                    most, expression = line.split(" ", 1)
                    source = source_of(expression)
                    self.assert_equivalent(parse(source), self.simplified(source, int(most)))

    def test_examples(self):
        for name, wanted in [("reshape", "%out = param 0 dtype=i32\n"),
                             ("floats", "%v0 = param 0 dtype=f32\n%out = add %v0 0.0\n")]:
            source = (HERE.parents[1] / f"uir/examples/{name}.uir").read_text()
            self.assertEqual(uirc("simplify", source), (0, wanted, ""))

    def test_floats_are_printed_to_read_back(self):
        for word in "1.0 -0.0 0.1 16777216.0 3.4028235e+38 1e+20 1.0000001 inf -inf nan".split():
            self.assertEqual(uirc("simplify", f"%out = const {word}")[1], f"%out = const {word}\n")
        self.assertEqual(uirc("simplify", "%out = const 1e-45")[1], "%out = const 1.4013e-45\n")

    def test_out_must_be_a_value(self):
        for source in ("%a = add 1 2", "%out = assert 1 1", "%out = add 1 2.0"):
            status, output, errors = uirc("simplify", source)
            self.assertEqual((status, output, errors[:8]), (2, "", "invalid:"))

    def test_a_million_statements(self):
        self.assertIn(" 1000000\n", uirc("simplify", chain(10**6, "{0} = add {1} 1"))[1])

    def test_long_chains(self):
        self.simplified(chain(300, "{0} = add {1} {1}"), 0)
        self.simplified(chain(5000, "{0}a = add {1} %y\n{0} = add {0}a %z"), 3)
        self.simplified(chain(5000, "{0}a = xor {1} %y\n{0} = xor {0}a %z"), 0)
        self.simplified(chain(20000, "{0}a = mul {1} {1}\n{0} = xor {0}a %y"), 40000)

    def test_nested_calls_collapse_when_they_can(self):
        twice = "{0}a = call {1} %x\n{0} = call {1} {0}a"
        self.simplified(chain(25, twice, "%b").replace("%c1a =", "%b = add %x 1\n%c1a =", 1), 1)

    def test_inlining_that_would_explode_leaves_the_calls(self):
        body = "%a = mul %x %x\n%b = xor %a 5\n%c1a ="
        twice = "{0}a = call {1} %x\n{0} = call {1} {0}a"
        self.simplified(chain(60, twice, "%b").replace("%c1a =", body, 1), 122)
