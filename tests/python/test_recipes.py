"""The commands and scripts of docs/data.md, docs/python.md and the README, run as they stand."""
import json
import re
import sys

from harness import BUILD, ROOT, Case

SUBMISSIONS = {
    "builtin": "fn v -> softmax(v)",
    "careful": "fn v -> let e = exp(v - max(v)) in e / sum(e)",
    "endless": "letrec spin = fn n -> if n == 7 then spin n else 0.0 in\n"
               "fn v -> let e = exp(v - max(v)) in e / (sum(e) + spin (size(v, 0)))",
    "overflows": "fn v -> exp(v) / sum(exp(v))",
}
# From Gauss-Newton steps in NumPy.
DECAY = {"height": 4.9510961187, "rate": 0.3935984518, "floor": 0.9888049679}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.S | re.M)


def command(page, start):
    lines = "".join(blocks(page, "sh")).splitlines()
    return next(line for line in lines if line.startswith(start))


class Recipes(Case):
    def setUp(self):
        super().setUp()
        (self.folder / "examples").symlink_to(ROOT / "examples")

    def shell(self, line):
        line = line.replace("localhost:8080", self.url).replace("python3", sys.executable)
        return self.output_of("sh", "-c", re.sub("^baglc", f"'{BUILD}/baglc'", line))

    def test_fitting_a_csv_file(self):
        for page in ("docs/data.md", "README.md"):
            answer = json.loads(self.shell(command(page, "curl localhost:8080/run -F")))
            for name, value in DECAY.items():
                self.assertAlmostEqual(answer["value"]["fit"][name], value, places=5)
        printed = self.shell(command("docs/data.md", "baglc examples"))
        self.assertIn(f"height = {answer['value']['fit']['height']:.8f}"[:-2], printed)

    def test_saving_a_result(self):
        self.shell(command("docs/data.md", "baglc -e"))
        self.assertEqual((self.folder / "squares.csv").read_text(),
                         '"x","square"\n1.0,1.0\n2.0,4.0\n')

    def test_grading_a_folder(self):
        folder = self.folder / "submissions"
        folder.mkdir()
        for name, source in SUBMISSIONS.items():
            (folder / f"{name}.bagl").write_text(source)
        grade = command("docs/data.md", "python3")
        self.assertEqual(self.shell(grade), blocks("docs/data.md", "text")[-1])

        for name, source in zip(SUBMISSIONS, (b"", b"\xff(", b"fn v: tensor<float>[3] -> v", b"1")):
            (folder / f"{name}.bagl").write_bytes(source)
        self.assertEqual(self.shell(grade).count(": 0/50, "), 4)

    def test_the_clients_first_example(self):
        (script,) = blocks("docs/python.md", "python")
        printed = self.output_of(sys.executable, "-c",
                                 script.replace("http://localhost:8080", self.url))
        self.assertEqual(printed.splitlines(), re.findall(r"  # (.*)", script))
