"""Data files in, results out, and many cases at once."""
import json
import signal
import struct

from harness import BUILD, BaglcCase, service

MATRIX = "fn m: tensor<float>['r, 'c] -> m"
DIVIDE = "letrec spin = fn n -> if n < 0 then spin n else 12 / n in spin"


def npy(dtype, shape, items, fortran=False):
    header = f"{{'descr': '{dtype}', 'fortran_order': {fortran}, 'shape': {shape}, }}"
    return b"\x93NUMPY\1\0v\0" + header.ljust(117).encode() + b"\n" + items


class Files(BaglcCase):
    def test_each_arg_is_the_next_argument(self):
        source = ("fn m: tensor<float>['r, 'c] -> fn v: tensor<float>['c] -> "
                  "fn k: tensor<float>[2] -> dot(m, v) * k[1]")
        self.write("m.CSV", "\ufeffa;b\r\n1;2,5\r\n3;4\r\n")
        self.write("v.bin", npy("<i2", (2,), struct.pack("<2h", 2, -2)))
        self.write("k.json", "[1, 10]\n")
        self.assert_prints(["-e", source, "--arg", "@m.CSV", "--arg", "@v.bin", "--arg", "@k.json"],
                           "[-30.0, -20.0]\n")

    def test_the_parameter_says_what_to_take_from_a_csv_file(self):
        self.write("row.tsv", "1\t2\n")
        for source, printed in ((MATRIX, "[[1.0, 2.0]]\n"), ("fn x -> x", "[[1.0, 2.0]]\n"),
                                ("fn v: tensor<float>['n] -> v", "[1.0, 2.0]\n")):
            self.assert_prints(["-e", source, "--arg", "@row.tsv"], printed)
        for parameter, cause in (("float", "Argument 1 (row.tsv) is a CSV file, but the program"),
                                 ("(float, float)", "a named tuple of vectors"),
                                 ("tensor<float>[1, 3]", "(row.tsv) has shape [1, 2], but"),
                                 ("tensor<float>[1, 1, 2]", "(row.tsv) has shape [1, 2], but")):
            self.assert_one_line(["-e", f"fn x: {parameter} -> x", "--arg", "@row.tsv"], 1, cause)

    def test_a_named_tuple_picks_columns_by_heading(self):
        self.write("t.csv", "Y,note,X\n2,fine,1\n4,,3\n")
        source = "fn d: (x: tensor<float>['n], y: tensor<float>[%s]) -> d"
        self.assert_prints(["-e", source % "'n", "--arg", "@t.csv"],
                           "(x = [1.0, 3.0], y = [2.0, 4.0])\n")
        self.assert_one_line(["-e", source % "'n + 1", "--arg", "@t.csv"], 1,
                             "Argument 1 (t.csv) at .y has shape [2], but the program needs [3]")

    def test_a_bad_cell_is_named(self):
        self.write("bad.csv", "a,b\n1,2\n3,\n")
        self.assert_one_line(["-e", MATRIX, "--arg", "@bad.csv"], 1,
                             "Argument 1: bad.csv, row 3, column 2: the cell is empty")

    def test_an_empty_row_in_a_lone_column_may_be_a_missing_value(self):
        for text, row in (("v\n1\n\n3\n", 3), ("v\r\n\r\n1\r\n3", 2), ("1,\n,\n3,\n", 2),
                          ("Title\n\nv\n1\n3\n\n", None), ("\n1\n3\n", None)):
            done = self.baglc("-e", "fn v: tensor<float>['n] -> v",
                              "--arg", "@" + self.write("v.csv", text))
            self.assertEqual((done.returncode, done.stdout), (0, "[1.0, 3.0]\n"))
            self.assertRegex(done.stderr, f"^warning.*v.csv.*row {row} is empty" if row else "^$")
        self.assert_prints(["-e", MATRIX, "--arg", "@" + self.write("m.csv", "1,2\n\n3,4\n")],
                           "[[1.0, 2.0], [3.0, 4.0]]\n")

    def test_a_npy_file_of_one_number(self):
        self.write("int.npy", npy(">i8", (), struct.pack(">q", 2**62 + 1)))
        self.write("half.npy", npy("<f2", (), struct.pack("<e", 1.5)))
        self.write("bool.npy", npy("|b1", (), b"\1"))
        for parameter, name, printed in (("int", "int", 2**62 + 1), ("float", "half", 1.5),
                                         ("float", "bool", 1.0), ("bool", "bool", "true")):
            self.assert_prints(["-e", f"fn x: {parameter} -> x", "--arg", f"@{name}.npy"],
                               f"{printed}\n")
        for source in ("fn x: int -> x", MATRIX):
            self.assert_one_line(["-e", source, "--arg", "@half.npy"], 1, "file of one float")
        self.write("one.npy", npy("<i8", (1,), struct.pack("<q", 1)))
        self.assert_one_line(["-e", "fn n: int -> n", "--arg", "@one.npy"], 1, "has shape [1]")

    def test_a_npy_file_that_cannot_be_read_says_why(self):
        for contents, cause in ((npy("|O", (1, 1), b"\0" * 8), "(object)"),
                                (npy("<f8", (2, 2), b"\0" * 8), "needs 32 bytes")):
            self.assert_one_line(["-e", MATRIX, "--arg", "@" + self.write("m.npy", contents)], 1,
                                 "Argument 1 (m.npy): ", cause)

    def test_likely_slips_get_advice(self):
        self.write("table.csv", "1,2\n")
        self.write("table.txt", "1,2\n")
        self.assert_one_line(["-e", MATRIX, "--arg", "table.csv"], 2, "put @ before it")
        self.assert_one_line(["-e", MATRIX, "--arg", "@table.txt"], 2, "does not end in .csv")
        self.assert_one_line(["-e", MATRIX, "--arg", "text"], 2, "JSON's quotes")
        for name, cause in ("a.npy", "does not start as"), ("a.xlsx", "save the sheet as CSV"):
            self.assert_one_line(["-e", MATRIX, "--arg", "@" + self.write(name, "PK")], 2, cause)
        self.write("iris.csv", "length,width,species\n5.1,3.5,setosa\n4.9,3,setosa\n")
        self.assert_one_line(["-e", MATRIX, "--arg", "@iris.csv"], 1, "row 2, column 3",
                             "named tuple")
        self.write("square.csv", "1,2\n3,4\n")
        self.assert_one_line(["-e", "fn m -> sum(m, 0)", "--arg", "@square.csv"], 1,
                             "defaulted to a vector")
        self.assert_one_line(["-e", MATRIX, "--arg", "@absent.csv"], 2, "absent.csv", "No such")
        self.assert_one_line(["-e", MATRIX, "--arg", "1", "--args", "[1]"], 2, "choose one")
        self.assert_one_line(["-", "--arg", "@-"], 2, "standard input")
        self.assert_one_line(["--arg", "1"], 2, "no file")

    def test_args_twice_keeps_the_last_and_says_so(self):
        done = self.baglc("-e", "fn n -> n + 1", "--args", "[1]", "--args", "[2]")
        self.assertEqual((done.returncode, done.stdout), (0, "3\n"))
        self.assertIn("--args was given twice", done.stderr)

    def test_abbreviations_keep_their_released_meaning(self):
        for flags in ["--a", "[1]", "--t", "60000"], ["--ar=[1]", "--ti=60000"]:
            self.assert_prints(["-e", "fn n -> n + 1", *flags], "2\n")
        self.assert_prints(["-e", "1", "--c"], "int\n")

    def test_too_few_arguments_get_a_warning(self):
        done = self.baglc("-e", "fn a -> fn b -> a + b", "--arg", "1")
        self.assertEqual((done.returncode, done.stdout), (0, "<function>\n"))
        self.assertRegex(done.stderr, "^warning.*arguments may be missing")


class Saving(BaglcCase):
    def test_a_tensor_reads_back_exactly(self):
        value = "[[0.1, -1e999], [5e-324, -0.0]]"
        for name in ("m.csv", "m.tsv", "m.npy"):
            self.assert_prints(["-e", value, "--save", name], "")
            self.assert_prints(["-e", MATRIX, "--arg", f"@{name}"], value.replace("1e999", "inf")
                               + "\n")
        self.assertEqual(self.read("m.tsv"), b"0.1\t-inf\n5e-324\t-0.0\n")
        self.assertEqual(self.read("m.npy"),
                         npy("<f8", (2, 2), struct.pack("<4d", 0.1, -1e999, 5e-324, -0.0)))

    def test_a_tuples_items_stand_side_by_side(self):
        self.assert_prints(["-e", "([1.0, 2.0], (true, [[3.0, 4.0]]), 5)", "--save", "-"],
                           "1.0,true,3.0,4.0,5\n2.0,,,,\n")

    def test_names_are_headings(self):
        done = self.baglc("-e", "(fit = print([2.0, 0.5]), p = (w = [[1.0, 2.0]], b = (3, 4)))",
                          "--save", "-")
        self.assertEqual((done.stdout, done.stderr), (
            '"fit","p.w[0]","p.w[1]","p.b[0]","p.b[1]"\n2.0,1.0,2.0,3,4\n0.5,,,,\n',
            "[2.0, 0.5]\n"))

    def test_strings_stay_text(self):
        for text, cell in (("=1+1", "'=1+1"), ("-2", "'-2"), ("@A", "'@A"), ("\t=A", "'\t=A"),
                           ("007", "'007"), ("MAR1", "'MAR1"), ("TRUE", "'TRUE"),
                           ('a, "b"\nc', 'a, ""b""\nc'), ("", "")):
            self.assert_prints(["-e", "fn s: string -> s", "--arg", json.dumps(text), "--save=-"],
                               f'"{cell}"\n')

    def test_what_has_no_such_form_leaves_the_file_alone(self):
        for source, name, cause in (("[[[1.0]]]", "old.csv", "more than two axes"),
                                    ("(1, fn x -> x + 1)", "old.csv", "function"),
                                    ("(1, 2)", "old.npy", "one tensor"),
                                    ("1", "old.xlsx", ".csv, .tsv or .npy")):
            self.assert_one_line(["-e", source, "--save", self.write(name, "old")], 2, cause)
            self.assertEqual(self.read(name), b"old")
        self.assert_fails(["-e", "1 / 0", "--save", "old.csv"], 1, "Division by zero")
        self.assertEqual(self.read("old.csv"), b"old")


class Programs(BaglcCase):
    def test_an_expected_type(self):
        square = ["-e", "fn x -> x * x", "--arg", "1.5"]
        self.assert_one_line(square, 1, "defaulted to int", "fn x: float")
        self.assert_prints([*square, "--expect-type", "float -> float"], "2.25\n")
        self.assert_fails([*square, "--expect-type", "float -> bool"], 1, "float -> bool")

    def test_a_library_from_elsewhere(self):
        (self.folder / "far").mkdir()
        self.write("far/lib.bagl", 'import "two.bagl"\nlet twice = fn n -> two * n')
        self.write("far/two.bagl", "let two = 2")
        program = ["-e", 'import "lib.bagl"\ntwice 21']
        self.assert_fails(program, 1, "lib.bagl")
        self.assert_prints([*program, "--file", "far/lib.bagl"], "42\n")
        self.assert_one_line([*program, "--file", "absent.bagl"], 2, "absent.bagl")


class Cases(BaglcCase):
    CASES = [["a"], [3], [0], [-1], [1.5], [4], []]

    def test_each_gets_a_line_whatever_the_others_do(self):
        self.write("cases.json", json.dumps(self.CASES))
        for flag, limit in (("--time-ms", "Time"), ("--cpu-ms", "Processor time")):
            done = self.baglc("-e", DIVIDE, "--cases", "@cases.json", flag, "200",
                              preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN))
            self.assertEqual((done.returncode, done.stderr), (1, ""))
            self.assertRegex(done.stdout, "^error: Argument 1 is a string.*\n4\nerror: Division by"
                             f".*\nerror: {limit} limit of 200 ms exceeded\nerror: Argument 1 is a "
                             "float.*\n3\n<function>\n$")

    def test_all_may_pass(self):
        self.assert_prints(["-e", DIVIDE, "--cases", "[[1], [2]]"], "12\n6\n")
        self.assert_prints(["-e", DIVIDE, "--cases", "[]"], "")
        self.assert_prints(["--check", "-e", MATRIX, "--cases", "[[[[1]]], [[[1, 2]]]]"],
                           "tensor<float>[1, 1]\ntensor<float>[1, 2]\n")

    def test_malformed_ones_are_misuse(self):
        self.assert_one_line(["-e", DIVIDE, "--cases", "[1, 2]"], 2, "[[1], [2]]")
        self.assert_one_line(["-e", DIVIDE, "--cases", json.dumps([[1]] * 1001)], 2, "1000")

    def test_json_is_the_answer_of_the_service(self):
        def without_usage(answer):
            return {**answer, "usage": None,
                    "results": [{**result, "usage": None} for result in answer["results"]]}

        source = DIVIDE.replace("12 / n", "[float(12 / n)]")
        done = self.baglc("--json", "--tensors=binary", "--cpu-ms=50", "--cases",
                          json.dumps(self.CASES), self.write("main.bagl", source))
        with service(BUILD / "bagld") as post:
            answer = post("/run", source=source, cases=self.CASES, cpu_ms=50, tensors="binary")
        self.assertEqual((done.returncode, without_usage(json.loads(done.stdout))),
                         (1, without_usage(answer)))
        self.assertEqual(answer["results"][1]["value"], {"shape": [1], "base64": "AAAAAAAAEEA="})
