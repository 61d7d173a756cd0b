"""The REPL, with piped input."""
import re
import textwrap

from harness import ENDLESS, BaglcCase


class ReplCase(BaglcCase):
    def repl(self, text, *flags):
        done = self.baglc(*flags, input=text)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done

    def assert_session(self, transcript, *flags):
        """`> ` marks input, `! ` the start of an error's message, and the rest is stdout."""
        lines = textwrap.dedent(transcript).strip().splitlines()
        typed = "".join(line[2:] + "\n" for line in lines if line.startswith(">"))
        errors = [line[2:] for line in lines if line.startswith("!")]
        printed = [line for line in lines if line[0] not in ">!"]
        for level in "-O0", "-O1":
            done = self.repl(typed, level, *flags)
            self.assertEqual(done.stdout.splitlines(), printed, done.stderr)
            reported = re.findall(r"^(?:error|baglc): (.*)", done.stderr, re.MULTILINE)
            self.assertEqual(len(reported), len(errors), done.stderr)
            self.assertEqual([got[:len(want)] for got, want in zip(reported, errors)], errors)
        return done.stderr


class Bindings(ReplCase):
    def test_persist(self):
        self.assert_session("""
            > let x = 5
            x = 5 : int
            > x * x
            = 25 : int
            > letrec fact = fn n -> if n == 0 then 1 else n * fact (n - 1)
            fact = <function> : int -> int
            > fact x
            = 120 : int
            > let y = 2 in x + y
            = 7 : int
            > y
            ! Unbound variable: y
            > let (a, (n, b)) = ("é", (1, [2.0]));
            a = "é" : string
            n = 1 : int
            b = [2.0] : tensor<float>[1]
            """)

    def test_closures_keep_what_is_shadowed(self):
        self.assert_session("""
            > let x = 5
            x = 5 : int
            > let add = fn a -> fn b -> a + b + x
            add = <function> : int -> int -> int
            > let inc = add 1
            inc = <function> : int -> int
            > let x = x > 0
            x = true : bool
            > (inc 10, x)
            = (16, true) : (int, bool)
            > let sum = 3
            sum = 3 : int
            > sum + 1
            = 4 : int
            """)

    def test_stay_polymorphic(self):
        self.assert_session("""
            > let id = fn x -> x
            id = <function> : 'a -> 'a
            > (id 1, id true, id [1.0], id id 2.0)
            = (1, true, [1.0], 2.0) : (int, bool, tensor<float>[1], float)
            > let same = fn a -> fn b -> a == b
            same = <function> : 'a -> 'a -> bool
            > (same 1 1, same "a" "b")
            = (true, false) : (bool, bool)
            > same id id
            ! Equality is not defined for functions
            > let twice = fn v: tensor<float>['n] -> v + v
            twice = <function> : tensor<float>['n] -> tensor<float>['n]
            > (twice [1.0], twice [1.0, 2.0])
            = ([2.0], [2.0, 4.0]) : (tensor<float>[1], tensor<float>[2])
            """)

    def test_name_sizes(self):
        self.assert_session("""
            > let n = 2
            n = 2 : int
            > let m = n + 1
            m = 3 : int
            > let v = ones([m])
            v = [1.0, 1.0, 1.0] : tensor<float>[3]
            > let k = size(v, 0)
            k = 3 : int
            > build([k], fn i -> float(i)) + v
            = [1.0, 2.0, 3.0] : tensor<float>[3]
            > zeros([n]) + v
            ! Dimension mismatch
            """)

    def test_a_tensor_is_never_changed_in_place(self):
        self.assert_session("""
            > let v = [1.0, 2.0] * 2.0
            v = [2.0, 4.0] : tensor<float>[2]
            > let w = v
            w = [2.0, 4.0] : tensor<float>[2]
            > fold(3, v, fn (_, t) -> t + 1.0)
            = [5.0, 7.0] : tensor<float>[2]
            > (v, w)
            = ([2.0, 4.0], [2.0, 4.0]) : (tensor<float>[2], tensor<float>[2])
            """)

    def test_grad_goes_through_them(self):
        self.assert_session("""
            > let k = 3.0
            k = 3.0 : float
            > let f = fn x: float -> k * x * x
            f = <function> : float -> float
            > let df = grad f
            df = <function> : float -> float
            > (df 2.0, grad df 2.0, grad (fn x -> f (df x)) 1.0)
            = (12.0, 6.0, 216.0) : (float, float, float)
            > letrec power = fn n -> fn x -> if n == 0 then 1.0 else x * power (n - 1) x
            power = <function> : int -> float -> float
            > value_and_grad (power 3) 2.0
            = (8.0, 12.0) : (float, float)
            > let m = [[1.0, 2.0], [3.0, 4.0]]
            m = [[1.0, 2.0], [3.0, 4.0]] : tensor<float>[2, 2]
            > let loss = fn w: tensor<float>[2] -> sum(dot(m, w) * w + w * k)
            loss = <function> : tensor<float>[2] -> float
            > let g = grad loss [1.0, 1.0]
            g = [10.0, 16.0] : tensor<float>[2]
            > grad (fn w -> dot(g, w) + loss w) [0.0, 0.0]
            = [13.0, 19.0] : tensor<float>[2]
            """)

    def test_are_evaluated_once(self):
        # Each line's listing would hold the binding's division if it were run again.
        done = self.repl("let n = 7\nlet x = 700 / n\nx + 1\n", "--dump-bytecode")
        before, after = done.stdout.split("x = 100 : int\n")
        self.assertIn("IDIV", before)
        self.assertNotIn("IDIV", after)
        self.assertTrue(after.endswith("= 101 : int\n"))

    def test_hundreds_of_them(self):
        lines = ["let v0 = 0"] + [f"let v{i + 1} = v{i} + 1" for i in range(300)]
        self.assertTrue(self.repl("\n".join(lines)).stdout.endswith("v300 = 300 : int\n"))


class Errors(ReplCase):
    def test_lose_nothing(self):
        self.assert_session("""
            > let x = 5
            x = 5 : int
            > let x = 1 / (x - 5)
            ! Division by zero
            > let x = x + true
            ! Cannot
            > let (y, z) = (1, x / 0)
            ! Division by zero
            > x + )
            ! Expected
            > y
            ! Unbound variable: y
            > let y = "fine"
            y = "fine" : string
            > (x, y)
            = (5, "fine") : (int, string)
            """)

    def test_point_into_the_function_that_failed(self):
        typed = "1\nlet f = fn n ->\n  10 / n\nlet g = fn n -> f n\n\ng 0\nnope\n"
        errors = self.repl(typed).stderr
        self.assertIn("--> <stdin>:3:3", errors)
        self.assertIn("3 |   10 / n\n  |   ^^^^^^\n", errors)
        self.assertIn("--> <stdin>:7:1", errors)

    def test_point_into_an_earlier_chain_or_derivative(self):
        defined = "let a = 0\nlet f = fn v: tensor<float>[2] -> sum(sqrt(v * 2.0 + v) + 1.0)\n"
        for use in "f [-1.0, 1.0]", "grad f [0.0, 1.0]":
            self.assertIn("--> <stdin>:2:39", self.repl(defined + use).stderr)

    def test_a_compile_error_has_its_notes_in_place(self):
        errors = self.repl("let a = 1\n\n\nlet b: float =\n a").stderr
        self.assertIn("--> <stdin>:5:2", errors)
        self.assertIn("(<stdin>:4:5)", errors)

    def test_limits_hold_for_each_entry(self):
        self.assert_session(f"""
            > {ENDLESS}
            spin = <function> : int -> int
            > let stuck = spin 0
            ! Time limit of 500 ms
            > ones([1000, 1000])
            ! Memory limit of 2 MB
            > spin (-1)
            = 0 : int
            """, "--time-ms", "500", "--memory-mb", "2")


class Lines(ReplCase):
    def test_unfinished_input_continues(self):
        self.assert_session("""
            > let x =
            >
            >   [1.0,
            >    2.0]
            x = [1.0, 2.0] : tensor<float>[2]
            > let y = 2.0 in
            > if y > 1.0 then x
            > else /* a long
            > comment */ x * y
            = [1.0, 2.0] : tensor<float>[2]
            > let z
            > : int = 1 +
            > 2
            z = 3 : int
            > let w = 1 in let
            > u = 2
            > in w + u
            = 3 : int
            """)

    def test_the_end_or_a_command_cuts_an_entry_short(self):
        self.assert_session("""
            > 1 +
            > :type 2
            ! Expected
            int
            > (3
            ! Expected
            """)

    def test_nothing_prints_nothing(self):
        done = self.repl("\n  \n// a comment\n/* another\n*/\n")
        self.assertEqual((done.stdout, done.stderr), ("", ""))

    def test_as_windows_saves_them(self):
        done = self.repl("\ufefflet x = 1 +\r\n2\r\n\r\n:type x\r\nx")
        self.assertEqual((done.stdout, done.stderr), ("x = 3 : int\nint\n= 3 : int\n", ""))

    def test_a_long_program(self):
        lines = "let x = 0 in\n" + "let x = x + 1 in\n" * 20000 + "x // all in\n1\n"
        self.assertEqual(self.repl(lines).stdout, "= 20000 : int\n= 1 : int\n")


class Commands(ReplCase):
    def test_type_runs_and_binds_nothing(self):
        self.assert_session("""
            > let v = [1.0, 2.0]
            v = [1.0, 2.0] : tensor<float>[2]
            > :type outer(v, v)
            tensor<float>[2, 2]
            >   :t 1 /
            > 0
            int
            > :type let q = 1
            int
            > :type q
            ! Unbound variable: q
            > :type
            ! :type needs
            """)

    def test_help_quit_and_unknown(self):
        done = self.repl(":help\n:fly\n1\n:quit\n2\n")
        for command in ":type", ":load", ":help", ":quit":
            self.assertIn(command, done.stdout)
        self.assertTrue(done.stdout.endswith("= 1 : int\n"))
        self.assertEqual(done.stderr, "baglc: unknown command :fly; try :help\n")

    def test_load_a_program(self):
        self.write("my model.bagl", "let f = fn n -> n + k\nin f\n1\n")
        self.assert_session("""
            > let k = 10
            k = 10 : int
            > :load square.bagl
            = 144 : int
            > :load my model.bagl
            = 11 : int
            > :load "my model.bagl"
            = 11 : int
            > :l my\\ model.bagl
            = 11 : int
            """)

    def test_load_bindings(self):
        self.write("lib.bagl", "\ufeff// Helpers\r\nlet ten = 4\r\n  + 6\r\n\r\nlet share = fn n ->"
                               "\r\nten / n\r\nshare 5\r\nlet bad = nope\r\nlet never = 1\r\n")
        errors = self.assert_session("""
            > :load lib.bagl
            ten = 10 : int
            share = <function> : int -> int
            = 2 : int
            ! Unbound variable: nope
            > share 0
            ! Division by zero
            > never
            ! Unbound variable: never
            """)
        self.assertEqual(re.findall(r"--> (.*)", errors),
                         ["lib.bagl:8:11", "lib.bagl:6:1", "<stdin>:3:1"])

    def test_load_joins_a_line_that_starts_with_an_operator(self):
        self.write("lib.bagl", "let a = 9\n- 2\nlet b = a\n% 4\nlet c = b\n!= 3\n-a\n")
        self.assert_session("""
            > :load lib.bagl
            a = 7 : int
            b = 3 : int
            c = false : bool
            = -7 : int
            """)

    def test_load_what_is_not_a_program(self):
        self.assert_prints(["-c", "square.bagl"], "")
        self.assert_session("""
            > :load absent.bagl
            ! cannot read absent.bagl: No such file
            > :load square.baglc
            ! cannot load square.baglc: it is bytecode
            > :load mistyped.bagl
            ! Cannot unify
            > :load
            ! :load needs
            """)
