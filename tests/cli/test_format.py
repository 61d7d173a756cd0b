"""baglc --format, and its check mode."""
import os

from harness import BaglcCase

UNTIDY, TIDY = "// One.\r\nlet  a=1 in\r\na+true", "// One.\nlet a = 1 in\na + true\n"


class FormatTest(BaglcCase):
    def test_files_are_rewritten_in_place_and_tidy_ones_are_not_touched(self):
        self.write("a.bagl", UNTIDY)
        os.utime(self.folder / self.write("b.bagl", TIDY), (1, 1))
        self.assert_prints(["--format", "a.bagl", "b.bagl"], "")
        self.assertEqual(self.read("a.bagl").decode(), TIDY)
        self.assertEqual((self.folder / "b.bagl").stat().st_mtime, 1)

    def test_standard_input_goes_to_standard_output(self):
        for files in [], ["-"]:
            self.assertEqual(self.baglc("--format", *files, input=UNTIDY).stdout, TIDY)
        self.assert_prints(["--format", "-e", "1+2"], "1 + 2\n")

    def test_check_names_what_would_change_and_changes_nothing(self):
        files = [self.write("a.bagl", UNTIDY), self.write("b.bagl", TIDY)]
        self.assert_one_line(["--format", "--check", *files], 1, "a.bagl is not formatted")
        self.assertEqual(self.read("a.bagl").decode(), UNTIDY)
        self.assert_prints(["--format", "--check", "b.bagl"], "")

    def test_a_bad_file_is_kept_and_does_not_stop_the_others(self):
        files = [self.write("a.bagl", "1  +"), self.write("b.bagl", UNTIDY)]
        self.assert_fails(["--format", *files], 1, "a.bagl:1:")
        self.assertEqual([self.read(name).decode() for name in files], ["1  +", TIDY])
        self.assert_one_line(["--format", "absent.bagl", "b.bagl"], 2, "cannot read absent.bagl")

    def test_it_runs_nothing(self):
        self.assert_one_line(["--format", "-r", "square.bagl"], 2, "--format only formats")
