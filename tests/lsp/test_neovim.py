"""Headless Neovim, with nothing but the set-up in editors/neovim."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

from client import ROOT, SERVER

LINES = ["let /* 😀 */ weights = [1.0, 2.0] in", '("😀", weights, nope)']


def column(line, word):
    """In bytes, as Neovim counts."""
    return LINES[line].encode().index(word.encode())


class Neovim(unittest.TestCase):
    def edit(self, content):
        with tempfile.TemporaryDirectory() as name:
            home = Path(name)
            (home / "a file.bagl").write_bytes(content.encode())
            packages = home / ".local/share/nvim/site/pack/bagl/start"
            packages.mkdir(parents=True)
            (packages / "bagl").symlink_to(ROOT / "editors/neovim")
            result = subprocess.run(
                ["nvim", "--headless", "-n", "a file.bagl", "-c",
                 "autocmd VimEnter * ++nested lua dofile(vim.env.SCRIPT)"],
                cwd=home, stdin=subprocess.DEVNULL, capture_output=True, timeout=120,
                env={"HOME": name, "PATH": f"{SERVER.parent}:{os.environ['PATH']}",
                     "LANG": "C.UTF-8", "REPORT": home / "report.json",
                     "SCRIPT": Path(__file__).resolve().with_name("neovim.lua")})
            self.assertEqual(result.returncode, 0, result.stderr)
            self.assertNotIn(b"Error", result.stderr)
            return json.loads((home / "report.json").read_text())

    def check(self, content):
        seen = self.edit(content)
        self.assertNotIn("failure", seen)
        self.assertEqual((seen["filetype"], seen["omnifunc"]), ("bagl", "v:lua.vim.lsp.omnifunc"))
        self.assertEqual(seen["syntax"], ["baglKeyword", "baglComment", "baglNumber"])
        self.assertEqual(seen["opened"][0][:3], [1, column(1, "nope"), column(1, ")")])
        self.assertIn("weights : tensor<float>[2]", seen["hover"])
        self.assertEqual(seen["definition"], [1, column(0, "weights")])
        self.assertEqual([place[:2] for place in seen["references"]],
                         [[1, column(0, "weights") + 1], [2, column(1, "weights") + 1]])
        self.assertEqual([text.split()[:2] for _, _, text in seen["symbols"]],
                         [["[Variable]", "weights"]])
        self.assertIn("the end of the program", seen["unfinished"][0][3])
        self.assertEqual(seen["completion"]["label"], "weighted")
        self.assertEqual(seen["edited"], [LINES[0].replace("weights", "weighted"),
                                          '("😀", weighted, weighted)'])
        self.assertEqual([hint["label"] for hint in seen["hints"]], [": tensor<float>[2]"])

    def test_unix_file(self):
        self.check("\n".join(LINES) + "\n")

    def test_windows_file(self):
        self.check("\ufeff" + "\r\n".join(LINES) + "\r\n")
