"""The package as pip installs it, and as IPython loads it."""
import json
import shutil
import sys

from harness import PACKAGE, Case


class Installing(Case):
    def test_pip_installs_it_from_a_checkout_and_from_git(self):
        checkout = self.folder / "checkout"
        shutil.copytree(PACKAGE, checkout / "clients" / "python")
        git = ("git", "-C", checkout, "-c", "user.name=test", "-c", "user.email=test@localhost")
        for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "test"]):
            self.output_of(*git, *step)
        for name, origin in (("from-folder", checkout / "clients" / "python"),
                             ("from-git", f"git+{checkout.as_uri()}#subdirectory=clients/python")):
            site = self.folder / name
            self.output_of(sys.executable, "-m", "pip", "--isolated", "install", "--no-index",
                           "--no-build-isolation", "--no-cache-dir", "--target", site, origin)
            self.assertTrue((site / "bagl" / "py.typed").exists())
            # -S hides every other package, NumPy among them.
            script = "import bagl; print(bagl.Client().function('[1.0] * 2.0')())"
            self.assertEqual(self.output_of(sys.executable, "-S", "-c", script, path=site),
                             "[2.0]\n")


SESSION = r"""
import json, sys
from IPython.core.interactiveshell import InteractiveShell
shell = InteractiveShell.instance(colors="NoColor")
for cell in json.load(sys.stdin):
    shell.run_cell(cell, store_history=True)
    print("----")
"""


class Notebook(Case):
    def test_cells(self):
        cells = {
            "%load_ext bagl\nimport bagl, numpy": r"^$",
            "%%bagl\n6 * 7": r"^Out\[2\]: 42\n$",
            "%%bagl numpy.arange(3), {'a': 2}['a']\n"
            "fn v: tensor<float>['n] -> fn k: float -> v * k": r"array\(\[0., 2., 4.\]\)",
            "%%bagl -o slope\ngrad (fn x -> x * x * x)": r"^$",
            "slope(2.0), slope.map([1.0])": r"\(12.0, \[3.0\]\)",
            "mine = bagl.Client()": r"^$",
            "%%bagl -c mine -o four 2\nfn n -> n * n": r"^$",
            "four": r": 4\n$",
            "%%bagl\n1 + true": r"(?s)^CompileError: .*<cell>:1:.*1 \+ true\n[^\n]*\^",
        }
        shown = self.output_of(sys.executable, "-c", SESSION, input=json.dumps(list(cells)))
        for (cell, pattern), output in zip(cells.items(), shown.split("----\n")):
            self.assertRegex(output, pattern, cell)
        self.assertEqual(shown.count("----\n"), len(cells))
