"""Generic functions, libraries, warnings and `print` in the REPL."""
import subprocess

from harness import BAGLC
from test_repl import ReplCase

GENERIC = "'a -> 'a where 'a is an int, a float, a tensor or a tuple"


class Language(ReplCase):
    def test_a_generic_function_keeps_its_type_and_the_names_that_it_saw(self):
        self.assert_session(f"""
            > let square = fn x -> x * x
            square = <function> : {GENERIC}
            > :type square
            {GENERIC}
            > let k = 2
            k = 2 : int
            > let pair = fn x -> (square x, k)
            pair = <function> : {GENERIC.replace("-> 'a", "-> ('a, int)")}
            > let k = "later"
            k = "later" : string
            > (pair 3, pair 1.5)
            = ((9, 2), (2.25, 2)) : ((int, int), (float, int))
            """)

    def test_output_comes_once_and_survives_an_error(self):
        self.assert_session("""
            > let p = print((w = 1.5))
            (w = 1.5)
            p = (w = 1.5) : (w: float)
            > log(print(p.w) - 1.5)
            1.5
            ! log of a non-positive number
            """)

    def test_a_function_that_is_made_at_two_types_prints_once(self):
        self.assert_session("""
            > let make = fn k -> let _ = print(k) in fn x -> print(x * x) in
            > let square = make (1 + 2) in (square 2, square 1.5)
            3
            4
            2.25
            = (4, 2.25) : (int, float)
            """)

    def test_a_function_with_no_default_type_can_be_looked_at(self):
        shown = "'a -> float where 'a is a tuple with .w"
        self.assert_session(f"""
            > let total = fn p -> sum(p.w)
            total = <function> : {shown}
            > :type total
            {shown}
            > total
            = <function> : {shown}
            """)

    def test_a_warning_comes_once(self):
        done = self.repl("let f = fn x: tensor<float>['n, 'd] -> x + transpose(x)\nf [[1.0]]\n")
        self.assertEqual(done.stderr.count("warning:"), 1)
        self.assertIn("= [[2.0]]", done.stdout)

    def test_each_call_is_noted_at_its_own_line(self):
        self.write("f.bagl", "\n\nlet f = fn x: float -> log(x)\n")
        done = self.repl(":load f.bagl\n\nlet g = fn x -> 1.0 + f x\n2.0 * g 0.0\n")
        self.assertRegex(done.stderr, r"(?s)--> f.bagl:3:24.*\(<stdin>:3:23\).*\(<stdin>:4:7\)")


class Libraries(ReplCase):
    def setUp(self):
        super().setUp()
        (self.folder / "lib").mkdir()
        self.write("lib/two.bagl", "let _one = 1.0\nlet two = _one + _one\n")
        self.write("lib/risky.bagl", """import "two.bagl"
let twice = fn x: float -> let y = x in two * y in let four = twice two
let risky = fn x: float ->
  log(x) in // the last binding
""")

    def test_an_import_binds_the_names_of_its_library(self):
        errors = self.assert_session("""
            > import "lib/risky.bagl"
            twice = <function> : float -> float
            four = 4.0 : float
            risky = <function> : float -> float
            > import "absent.bagl"
            ! Cannot import "absent.bagl": No such file
            > twice four
            = 8.0 : float
            > two
            ! Unbound variable
            """)
        self.assertIn("<stdin>:2:8", errors)

    def test_load_takes_a_library_and_finds_its_imports_beside_it(self):
        errors = self.assert_session("""
            > :load lib/risky.bagl
            two = 2.0 : float
            twice = <function> : float -> float
            four = 4.0 : float
            risky = <function> : float -> float
            > risky (two - 2.0)
            ! log of a non-positive number
            """)
        self.assertIn("--> lib/risky.bagl:4:3", errors)

    def test_a_stored_function_fails_in_its_own_library(self):
        done = self.repl('import "lib/risky.bagl"\nlet kept = fn x: float -> 1.0 + risky x\n'
                         'import "lib/two.bagl"\nkept (two - 2.0)\n')
        self.assertIn("--> lib/risky.bagl:4:3", done.stderr)

    def test_only_a_new_import_sees_an_edit(self):
        with subprocess.Popen([BAGLC], cwd=self.folder, encoding="utf-8", stdin=subprocess.PIPE,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as repl:
            def enter(line, answers=1):
                print(line, file=repl.stdin, flush=True)
                return [repl.stdout.readline() for _ in range(answers)][-1].strip()
            enter('import "lib/risky.bagl"', 3)
            enter("let old = fn x -> (x + x, four)")
            self.write("lib/two.bagl", "let two = 3.0\n")
            self.assertEqual(enter("four"), "= 4.0 : float")
            enter('import "lib/risky.bagl"', 3)
            (self.folder / "lib/risky.bagl").unlink()
            self.assertEqual(enter("(old 1, four)"), "= ((2, 4.0), 9.0) : ((int, float), float)")
