"""The parts of the manual that are not ```bagl blocks, which the language tests run.

The JAX rows are compared with jax.json. To write that file again after changing a row, run this
script with a Python that has JAX.
"""

import json
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("BAGL_BUILD", ROOT / "build")).resolve()
RECORD = Path(__file__).with_name("jax.json")

DATA = {
    "u": np.array([0.5, 2.0, -1.0]),
    "v": np.array([1.5, -0.25, 0.75]),
    "m": np.array([[1.0, 5.0, -2.0], [3.0, 0.5, 4.0]]),
    "a": np.array([[4.0, 1.0, 0.5], [1.0, 3.0, -1.0], [0.5, -1.0, 5.0]]),
    "t": np.sin(np.arange(24.0)).reshape(2, 4, 3),
}
BINDINGS = "".join(f"let {name} = {value.tolist()} in\n" for name, value in DATA.items())
BINDINGS += "let f = fn x -> x[0] * sum(x * x) in\n"


def rows(heading):
    section = (ROOT / "docs/from-numpy.md").read_text().split(f"## {heading}\n")[1].split("##")[0]
    found = re.findall(r"^\| `(.*)` \| `(.*)` \|$", section, re.MULTILINE)
    assert len(found) == section.count("\n|") - 2 > 0
    return found


def plain(value):
    if isinstance(value, (tuple, list)):
        return [plain(item) for item in value]
    return np.asarray(value, float).tolist()


def baglc(*arguments, **options):
    command = [BUILD / "baglc", *arguments]
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def numbers(text):
    return [float(number) for number in re.findall(r"(?<![\w.])-?\d[\d.]*(?:e[-+]?\d+)?", text)]


class Pages(unittest.TestCase):
    def assert_gives(self, cell, expected):
        imports, expression = re.fullmatch(r'(import "\S+" )?(.*)', cell).groups("")
        value = json.loads(baglc("--json", "-", input=imports + BINDINGS + expression))["value"]
        found, wanted = (json.dumps(plain(side)) for side in (value, expected))
        self.assertEqual(*(re.sub(r"[^][,]", "", side) for side in (found, wanted)), "the shapes")
        np.testing.assert_allclose(numbers(found), numbers(wanted), rtol=1e-12, atol=1e-14)

    def test_the_numpy_table(self):
        for python, bagl in rows("NumPy"):
            with self.subTest(python):
                self.assert_gives(bagl, eval(python, {"np": np, **DATA}))

    def test_the_jax_table(self):
        recorded = json.loads(RECORD.read_text())
        for python, bagl in rows("JAX"):
            with self.subTest(python):
                self.assert_gives(bagl, recorded[python])

    def assert_prints_what_is_expected(self, program, command, folder):
        expected = re.search("// expect about: (.*)", program)[1]
        np.testing.assert_allclose(numbers(baglc(*command.split(), cwd=folder)), numbers(expected))

    def test_the_tutorial_fits_its_csv_file(self):
        page = (ROOT / "docs/tutorial.md").read_text().split("## Your own data")[1]
        blocks = dict(re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL))
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "cooling.bagl").write_text(blocks["bagl"])
            Path(folder, "cooling.csv").write_text(blocks["csv"])
            command = re.search("baglc (.*)", blocks["sh"])[1]
            self.assert_prints_what_is_expected(blocks["bagl"], command, folder)

    def test_the_example_fits_its_csv_file(self):
        program = (ROOT / "examples/curve_fit.bagl").read_text()
        self.assert_prints_what_is_expected(program, re.search("baglc (.*)", program)[1], ROOT)


def record():
    import jax

    jax.config.update("jax_enable_x64", True)
    names = {name: jax.numpy.asarray(value) for name, value in DATA.items()}
    names.update(jax=jax, jnp=jax.numpy, lax=jax.lax, f=lambda x: x[0] * (x * x).sum())
    lines = [f"  {json.dumps(python)}: {json.dumps(plain(eval(python, names)))}"
             for python, _ in rows("JAX")]
    RECORD.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    record()
