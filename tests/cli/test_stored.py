"""Files that earlier compilers wrote still run. Never write the files in stored/ again."""
from pathlib import Path

from harness import BaglcCase

STORED = Path(__file__).parent.resolve() / "stored"
MATRIX = "[[1, 2, 3], [6, 5, 4]]"


class Version1(BaglcCase):
    """The original OCaml compiler wrote these."""

    def test_closures(self):
        self.assert_prints([STORED / "version-1-closures.baglc"], "94321\n")

    def test_tensors(self):
        self.assert_prints([STORED / "version-1-tensors.baglc"], "[11.25, -60.0, 52.5]\n")


class Version2(BaglcCase):
    FILE = STORED / "version-2.baglc"

    def test_gives_its_value(self):
        self.assert_prints([self.FILE, "--args", f"[[{MATRIX}, 4]]"],
                           '("stored", 3, 12.0, [16.0, 14.0, 14.0], [6.0, 0.0, 3.0], 6.0, '
                           "[0.0, 1.0, 3.0, 3.5, 3.5], [[0.0, 1.0], [2.0, 3.0]])\n")

    def test_keeps_its_type(self):
        done = self.baglc("--check", self.FILE)
        self.assertTrue(done.stdout.startswith("(tensor<float>['n, 3], int) -> (string, int, "))

    def test_keeps_its_positions(self):
        self.assert_fails([self.FILE, "--args", f"[[{MATRIX}, 0]]"], 1, "Division by zero", ":8:14")
