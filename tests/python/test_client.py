"""Calls on a real daemon: values in and out, errors, warnings and batches."""
import collections
import concurrent.futures
import contextlib
import io
import math
import pickle
import sys

import numpy
from harness import Case
from numpy.testing import assert_array_equal

import bagl

MATRIX = "fn m: tensor<float>['r, 'c] -> m"
DIVIDE = "letrec spin = fn n -> if n < 0 then spin n else 12 / n in spin"


class ClientCase(Case):
    def setUp(self):
        super().setUp()
        client = bagl.Client(self.url)
        self.addCleanup(client.close)
        self.function, self.format = client.function, client.format


class Values(ClientCase):
    def test_the_type_decides_what_comes_out(self):
        value = self.function('(1, 2.0, "inf", -1e999, true, ([1.0], fn x -> x + 1))')()
        self.assertEqual(repr(value), "(1, 2.0, 'inf', -inf, True, (array([1.]), None))")

    def test_every_bit_of_an_array_comes_back(self):
        odd = [math.inf, -math.inf, math.nan, -0.0, 5e-324, 0.1]
        for rows in (1, 20_000):  # the larger one goes as a file
            sent = numpy.tile(odd, (rows, 1))
            received = self.function(MATRIX)(sent)
            self.assertEqual((received.shape, received.tobytes()), (sent.shape, sent.tobytes()))
            self.assertTrue(received.flags.writeable)

    def test_arrays_of_any_layout_and_number_type(self):
        grid = numpy.arange(12).reshape(3, 4)
        for sent in (grid, grid.T, grid[::-1, ::2], grid.astype(">f4"), grid > 5, grid[:0],
                     grid.tolist(), list(grid)):
            assert_array_equal(self.function(MATRIX)(sent), numpy.asarray(sent, float), strict=True)

    def test_numpys_numbers_and_pythons_infinities(self):
        source = ("fn n: int -> fn x: float -> fn b: bool -> fn v: tensor<float>[1] -> "
                  "(n, x, b, v[0])")
        self.assertEqual(
            self.function(source)(numpy.int32(3), numpy.float32(0.5), numpy.bool_(1), [math.inf]),
            (3, 0.5, True, math.inf))

    def test_named_tuples_are_dicts(self):
        scale = self.function("fn p: (w: tensor<float>['n], b: float) -> "
                              "(shape = p.b, base64 = (v = p.w * p.b))")
        Point = collections.namedtuple("Point", "b w")
        for sent in ({"b": 2, "w": numpy.ones(2)}, Point(2, [1, 1])):
            self.assertEqual(repr(scale(sent)), "{'shape': 2.0, 'base64': {'v': array([2., 2.])}}")

    def test_long_tensors_and_strings_that_look_like_them(self):
        echo = self.function("fn v: tensor<float>['n] -> fn s: string -> "
                             "(v, (shape = (1, 2), base64 = s), -v)")
        sent = numpy.arange(20_000.0)
        for text in ("é" * 70_000, "a" * 70_000 + '], "base64": "\\'):
            same, named, negated = echo(sent, text)
            assert_array_equal([same, negated], [sent, -sent])
            self.assertEqual(named, {"shape": (1, 2), "base64": text})

    def test_a_path_is_sent_as_a_file(self):
        table = self.folder / 'a "table".csv'
        table.write_text("a;b\n1;2,5\n")
        assert_array_equal(self.function(MATRIX, time_ms=4000, optimize=False)(table), [[1, 2.5]])

    def test_what_has_no_bagl_value_is_refused_here(self):
        for sent in (numpy.array([[1j]]), numpy.array([["1"]]), {1, 2}, b"12",
                     numpy.ma.masked_array([[1.0]], [[True]])):
            self.assertRaises(TypeError, self.function(MATRIX), sent)

    def test_without_numpy_tensors_are_lists(self):
        script = ("import array, sys; sys.modules['numpy'] = None; import bagl\n"
                  "f = bagl.Client().function(sys.argv[1])\n"
                  "print(f([[1, 2], [3, float('inf')]], array.array('i', [1, 0])))")
        source = "fn m: tensor<float>[2, 2] -> fn v: tensor<float>[2] -> (transpose(m), v)"
        self.assertEqual(self.output_of(sys.executable, "-c", script, source),
                         "([[1.0, 3.0], [2.0, inf]], [1.0, 0.0])\n")

    def test_threads_may_share_a_client(self):
        with concurrent.futures.ThreadPoolExecutor(4) as pool:
            self.assertEqual(list(pool.map(self.function("fn n -> n * n"), range(40))),
                             [n * n for n in range(40)])


class Errors(ClientCase):
    def test_an_error_prints_its_diagnostic(self):
        with self.assertRaises(bagl.CompileError) as caught:
            self.function("let a = 1 in\na + true", filename="mine.bagl")()
        for error in (caught.exception, pickle.loads(pickle.dumps(caught.exception))):
            self.assertRegex(str(error), r"(?s)mine\.bagl:2:.*a \+ true\n.*\^")

    def test_each_status_has_its_exception(self):
        divide = self.function(DIVIDE, cpu_ms=20)
        self.assertRaisesRegex(bagl.RunError, "Division by zero", divide, 0)
        self.assertRaisesRegex(bagl.ArgumentError, "Argument 1 is a string", divide, "a")
        self.assertRaisesRegex(bagl.LimitError, "20 ms", divide, -1)
        self.assertRaisesRegex(bagl.ServiceError, "tier", self.function("1", tier="warp"))

    def test_a_warning_points_at_the_callers_line(self):
        with self.assertWarnsRegex(bagl.BaglWarning, "argument") as caught:
            self.function("fn a -> fn b -> a + b")(1)
        self.assertEqual(caught.filename, __file__)

    def test_output_is_printed_even_before_an_error(self):
        noisy = self.function("fn n -> 12 / print(n)")
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            self.assertEqual(noisy(4), 3)
            self.assertRaises(bagl.RunError, noisy, 0)
            self.assertEqual(noisy.run(6).output, "6\n")
        self.assertEqual(printed.getvalue(), "4\n0\n")


class Batches(ClientCase):
    def test_each_entry_is_a_value_or_an_error(self):
        first, *errors, last = self.function(DIVIDE, cpu_ms=20).map([(3,), (0,), (-1,), ("a",), 4])
        self.assertEqual((first, [error.status for error in errors], last),
                         (4, ["runtime_error", "time_limit", "argument_error"], 3))

    def test_shapes_may_differ(self):
        values = self.function("fn v: tensor<float>['n] -> v * 2.0").map(
            [([1],), numpy.arange(3), ([],)])
        self.assertEqual([value.tolist() for value in values], [[2], [0, 2, 4], []])

    def test_any_number_of_cases(self):
        double = self.function("fn n -> n + n")
        self.assertEqual(double.map(range(2001)), list(range(0, 4002, 2)))
        self.assertEqual(double.map([]), [])

    def test_an_error_of_the_whole_program_is_raised(self):
        self.assertRaises(bagl.CompileError, self.function("fn n -> n +").map, [1])


class OtherFields(ClientCase):
    def test_check_gives_the_type_and_the_builtins(self):
        checked = self.function("fn x -> exp(x) * x", expect_type="float -> float").check()
        self.assertEqual(checked, bagl.Check("float -> float", ["exp"]))
        self.assertRaises(bagl.CompileError, self.function("1", expect_type="bool").check)

    def test_libraries_go_with_json_and_with_forms(self):
        total = self.function('import "lib.bagl"\nfn v: tensor<float>[\'n] -> twice (sum(v))',
                              files={"lib.bagl": "let twice = fn x: float -> 2.0 * x"})
        self.assertEqual([total(numpy.ones(n)) for n in (3, 30_000)], [6, 60_000])

    def test_format(self):
        self.assertEqual(self.format("1+2"), "1 + 2\n")
        self.assertRaises(bagl.CompileError, self.format, "1 +")
