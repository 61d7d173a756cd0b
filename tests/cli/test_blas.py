"""The choice of OpenBLAS's kernels."""
import os
import re
import unittest
from pathlib import Path

from harness import BaglcCase

FLAGS = Path("/proc/cpuinfo").read_text().split()


@unittest.skipUnless("avx2" in FLAGS and "fma" in FLAGS, "the processor has nothing better")
class Kernels(BaglcCase):
    def kernels_with(self, **variables):
        done = self.baglc("--tier", "interpreter", "-e", "let m = ones([99, 99]) in max(dot(m, m))",
                          env={"PATH": os.environ["PATH"], "OPENBLAS_VERBOSE": "2", **variables})
        self.assertEqual(done.stdout, "99.0\n")
        return re.findall(r"^Core: (\w+)", done.stderr, re.MULTILINE)[-1]

    def test_a_modern_processor_gets_the_oldest_kernels_only_on_request(self):
        self.assertNotEqual(self.kernels_with(), "Prescott")
        self.assertEqual(self.kernels_with(OPENBLAS_CORETYPE="Prescott"), "Prescott")
