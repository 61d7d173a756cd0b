"""The lexical, type and evaluation rules, through `uirc run`. A `;` stands for a new line."""
import pathlib
import subprocess
import unittest

from reference import UIRC, uirc

PARAMS = "%x = param 0 dtype=i32;%y = param 1 dtype=i32;%v = stack 1 2;%t = assert 1 1;"

# An expression, and what it equals.
VALUES = """
const 007: 7 | const -0: 0 | const -2147483648: -2147483648 | const 1.: 1.0 | const -.5: -0.5
const 1E+2: 100.0 | const 1e39: inf | const 1e-46: 0.0 | const 1.00000005960464477539062501: 1.0
const 2 dtype=bool: true | const true dtype=f32: 1.0 | const 16777217 dtype=f32: 16777216.0
add 2147483647 1: -2147483648 | mul 65536 65536: 0 | shl 3 31: -2147483648 | xor 5 -1: -6
div -7 2: -3 | mod -7 2: -1 | mod 7 -2: 1 | div -2147483648 -1: -2147483648 | mod -2147483648 -1: 0
add 16777216.0 1.0: 16777216.0 | mul inf 0.0: nan | recip -0.0: -inf | const -0.0: 0.0
max 1.0 nan: nan | max nan 1.0: nan | max -1 -2: -1 | cmplt nan 1.0: false | cmplt -1 0: true
cast nan dtype=bool: true | cast -0.0 dtype=bool: false | cast -2.9 dtype=i32: -2
cast -2147483648.0 dtype=i32: -2147483648 | cast true dtype=i32: 1 | xor true true: false
where false 1 2: 2 | index %v 1: 2 | stack 1 2: %v | call 5: 5 | call %y 1.0 2 true: 2
"""

# An expression that is refused though nothing uses it, and part of the message.
INVALID = """
const +1: literal | const 0x1: literal | const 1_0: literal | const infinity: literal
const -nan: literal | const 1e: literal | const .: literal | const True: literal
const 2147483648: 32 bits | const -2147483649 dtype=f32: 32 bits | const %x: literal
const 1.0 dtype=i32: float literal | const 1 dtype=void: dtype | ADD 1 2: Unknown op
add 1: 2 operands | add 1 2 3: 2 operands | stack: at least | call: at least | : op
add %r 1: not defined | add %t 1: no value | call %t: no value | add 1 1.0: must be i32
add true true: bool | xor 1.0 1.0: f32 | recip 1: i32 | div 1.0 1.0: f32 | shl true true: bool
cmplt true false: bool | where 1 2 3: bool | where true 1 1.0: i32 | where true %v %v: scalar
add %v %v: scalar | cast %v dtype=i32: scalar | stack %v: scalar | stack 1 1.0: i32
index 1 0: vector | index %v 0.0: i32 | assert %v 1: i32[2] | assert 1 true: i32
cast 1: needs a dtype | cast dtype=i32 1: before | cast 1 dtype=i32 dtype=i32: repeated
cast 1 dtype = i32: literal | add 1 2 dtype=i32: no attribute | const 1 shape=[1]: no attribute
param 0: needs a dtype | param -1 dtype=i32: slot | param 0.0 dtype=i32: slot
param 0 dtype=i32 shape=[0]: shape | param 0 dtype=i32 shape=[1,2]: shape
param 0 dtype=i32 shape=3: shape | call %y 1: no argument | call %x 1.0: f32 | call %x %v: i32[2]
"""

# An expression that fails only if an assert needs it.
FAILING = """
div 1 0: zero | mod 1 0: zero | shl 1 32: shift | shl 1 -1: shift | index %v 2: range
index %v -1: range | cast nan dtype=i32: fit | cast inf dtype=i32: fit
cast 2147483648.0 dtype=i32: fit | add %x 1: outside any call
"""


def rows(table):
    return [[part.strip() for part in row.split(":")]
            for row in table.strip().replace("\n", "|").split("|")]


def run(source):
    return uirc("run", source.replace(";", "\n"))


class Run(unittest.TestCase):
    def passes(self, source):
        self.assertEqual(run(source), (0, "", ""), source[:500])

    def refused(self, source, line, cause):
        status, _, errors = run(source)
        self.assertEqual(status, 2, source)
        self.assertRegex(errors, rf"\Ainvalid: line {line}: .*\n\Z", source)
        self.assertIn(cause, errors, source)

    def test_values(self):
        for expression, value in rows(VALUES):
            self.passes(f"{PARAMS}%r = {expression};%u = assert %r {value}")
        for zeros in ("0.0 -0.0", "-0.0 0.0"):
            self.passes(f"%m = max {zeros};%r = recip %m;%t = assert %r inf")

    def test_invalid_statements(self):
        for expression, cause in rows(INVALID):
            self.refused(f"{PARAMS}%r = {expression}", 5, cause)
        for line in ("a = const 1", "% = const 1", "%a-b = const 1", "%a const 1", "add 1 2"):
            self.refused(line, 1, "%name")
        self.refused("%a = const 1;%a = const 1", 2, "twice")
        self.refused("%t = assert 1 2;%a = add 1", 2, "operands")

    def test_errors_matter_only_to_asserts(self):
        for expression, cause in rows(FAILING):
            self.passes(f"{PARAMS}%r = {expression}")
            line = 1 if "%x" in expression else 5
            self.refused(f"{PARAMS}%r = {expression};%u = assert %r %r", line, cause)

    def test_where_and_call_are_strict(self):
        for use in ("where true 1 %e", "call 1 %e"):
            self.refused(f"%e = div 1 0;%r = {use};%t = assert %r 1", 1, "zero")

    def test_the_first_failure_stops_the_program(self):
        self.assertEqual(run("%a = assert 1 1;%b = assert nan 1.0;%e = div 1 0;%c = assert %e 1"),
                         (1, "", "assert failed: %b\n"))
        self.refused("%e = div 1 0;%a = assert %e 1;%b = assert 1 2", 1, "zero")

    def test_bodies_are_closed(self):
        both = "%i = param 0 dtype=i32;%f = param 0 dtype=f32;%n = cast %f dtype=i32;"
        self.refused(both + "%r = add %i %n", 4, "both")
        self.refused(both + "%r = call 1 %i %f", 4, "both")
        self.passes(both + "%c = call %n 2.5;%s = add %c %i;%r = call %s 4;%t = assert %r 6")
        self.passes(PARAMS + "%d = mul %x 2;%c = call %d %d;%s = add %c %d;%r = call %s 1;"
                    "%u = assert %r 6")

    def test_files_as_people_save_them(self):
        self.passes("")
        self.passes("\ufeff# é\r\n\r\n\t%a\t=  add 1 2# c \r\n %0_=assert %a 3")
        self.refused("\ufeff\r\n%a = add 1\r\n", 2, "operands")
        for character in "\u00a0é\f\r\0":
            self.refused(f"%a = add 1{character} 2", 1, f"U+{ord(character):04X}")
        self.assertEqual(uirc("run", b"# \xff"),
                         (2, "", "invalid: line 1: The source is not UTF-8\n"))

    def test_a_lone_carriage_return_hides_no_statement(self):
        for source in ("# one\r# two\r\r\t%t = assert 1 2\r", "# one\r%t = assert 1 2\n",
                       "%a = const 1 # one\r%t = assert %a 2", "%a = const 1\r%t = assert %a 2"):
            self.refused(source, 1, "carriage return")
        self.passes("# 50%\rdone\r\r\n%t = assert 1 1\r")

    def test_long_programs(self):
        def chain(length, step):
            return "".join(step.format(i + 1, i) for i in range(length))

        self.passes("%0 = const 0;" + chain(10**6, "%{} = add %{} 1;")
                    + "%t = assert %1000000 1000000")
        self.passes("%0 = const 1;" + chain(300, "%{0} = add %{1} %{1};") + "%t = assert %300 0")
        start = "%0 = param 0 dtype=i32;%n = add %0 1;"
        self.passes(start + chain(10**5, "%{} = call %{} %n;")
                    + "%r = call %100000 0;%t = assert %r 100000")
        both = "%a{0} = call %{1} %0;%b{0} = call %{1} %n;%{0} = max %a{0} %b{0};"
        self.passes(start + chain(200, both) + "%r = call %200 0;%t = assert %r 200")

    def test_examples(self):
        examples = list((pathlib.Path(__file__).parents[2] / "uir/examples").glob("*.uir"))
        self.assertTrue(examples)
        for example in examples:
            self.assertEqual(uirc("run", example.read_text()), (0, "", ""), example)

    def test_command_line(self):
        for arguments, status, start in [(["--help"], 0, "usage:"), (["--version"], 0, "uirc "),
                                         ([], 2, "usage:"), (["run", "/"], 2, "invalid:")]:
            done = subprocess.run([UIRC, *arguments], capture_output=True, text=True)
            self.assertEqual(done.returncode, status)
            self.assertTrue((done.stderr if status else done.stdout).startswith(start))
