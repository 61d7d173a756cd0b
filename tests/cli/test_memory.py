"""The memory limit bounds what a process holds, and counts only what a program still needs."""
import os
import resource
import subprocess
import unittest

from harness import BAGLC, BaglcCase

MB = 1 << 20
LIMITED = ["--memory-mb", "64", "--tier", "interpreter"]
FIXED_MB = 32  # the program, the buffer of BLAS, and what the heap keeps beside its limit
IS_SANITIZED = b"__asan_init" in BAGLC.read_bytes() or b"__tsan_init" in BAGLC.read_bytes()

# `chain(n, make)` is a function that holds n tensors.
CHAINS = """
let chain = fn (n, make) -> fold(n, fn z: int -> 0.0, fn (i, k) ->
  let t = make i in fn z: int -> t[z] + k z) in
"""


def tensor(size):
    return f"uniform(i, [{size}])"


def keeps_small_among_large(phases):
    """Each phase makes large and small tensors by turns, and then drops the large ones."""
    lines = ["let k = fn z: int -> 0.0 in let x = 0.0 in"]
    for count, large, small in phases:
        lines.append(f"""
            let (d, k) = fold({count}, (fn z: int -> x, k), fn (i, (d, k)) ->
              let a = {tensor(large)} in let b = {tensor(small)} in
              (fn z: int -> a[z] + d z, fn z: int -> b[z] + k z)) in
            let x = d 0 in""")
    return "\n".join(lines) + "\nx + k 0 > 0.0"


class Memory(BaglcCase):
    def assert_leaves_room(self, setup, check="true"):
        """Runs `setup`, which binds the float x, and then needs 38 MB of a limit of 64."""
        source = f"""{setup}
            let t = uniform(int(x), [4750000]) in t[int(x) % 7] + max(t) > 0.0 && {check}"""
        self.assert_prints([*LIMITED, "-e", source], "true\n")

    def assert_stays_within_limit(self, source):
        command = [BAGLC, *LIMITED, "-e", source]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as run:
            self.assertEqual(run.stdout.read(), b"true\n")
            resident_mb = os.wait4(run.pid, 0)[2].ru_maxrss / 1024
        self.assertLessEqual(resident_mb, 1.25 * 64 + FIXED_MB)

    def test_a_recursion_that_has_returned_is_not_charged(self):
        self.assert_leaves_room(
            "letrec down = fn n -> if n == 0 then 0.0 else 1.0 + down (n - 1) in\n"
            "let x = down 900000 in")

    def test_the_stack_is_whole_after_it_has_shrunk(self):
        self.assert_prints([*LIMITED, "-e", """
            letrec down = fn n -> if n == 0 then 0 else 1 + down (n - 1) in
            letrec deep = fn n ->
              if n > 0 then n + deep (n - 1)
              else let x = down 800000 in
                   let y = if max(uniform(x, [4750000])) > 0.0 then x else 0 in y + down y in
            deep 50000"""], f"{50000 * 50001 // 2 + 1600000}\n")

    def test_dropped_closures_are_not_charged(self):
        self.assert_leaves_room(
            "let x = fold(600000, fn z: int -> z, fn (i, k) -> fn z: int -> k (z + i % 2)) 0 in\n"
            "let x = float(x) in")

    def test_dropped_small_tensors_are_not_charged(self):
        phases = (f"let x = x + chain({30 * MB // (8 * size + 160)}, fn i -> {tensor(size)}) 0 in"
                  for size in (4, 12, 30, 60, 100, 300, 1000, 3000))
        self.assert_leaves_room(CHAINS + "let x = 0.0 in\n" + "\n".join(phases))

    def test_a_few_survivors_do_not_keep_the_rest_charged(self):
        for count, size, period in (5000, 1000, 10), (150000, 12, 200):
            self.assert_leaves_room(f"""
                let zero = fn z: int -> 0.0 in
                let (d, k) = fold({count}, (zero, zero), fn (i, (d, k)) ->
                  let t = {tensor(size)} in
                  if i % {period} == 0 then (d, fn z: int -> t[z] + k z)
                  else (fn z: int -> t[z] + d z, k)) in
                let kept = k 1 in
                let x = d 0 in""", "k 1 == kept")

    @unittest.skipIf(IS_SANITIZED, "a sanitizer holds memory of its own")
    def test_holes_do_not_stay_resident(self):
        programs = {
            "rising sizes": [(4500, 1400, 140), (400, 15000, 1500), (34, 160000, 16000),
                             (2, 1700000, 170000)],
            "the smallest blocks": [(700, 5000, 4100), (60, 50000, 4100), (6, 600000, 4100)],
            "one class": [(3000, 1100, 1100), (20, 40000, 40000)],
        }
        for name, phases in programs.items():
            with self.subTest(name):
                self.assert_stays_within_limit(keeps_small_among_large(phases))

    @unittest.skipIf(IS_SANITIZED, "a sanitizer reserves terabytes of address space")
    def test_linear_algebra_needs_no_room_for_the_buffer_of_blas(self):
        def restrict():
            resource.setrlimit(resource.RLIMIT_AS, (150000 << 10, 150000 << 10))
        done = self.baglc("-e", "let m = ones([300, 300]) in sum(dot(m, m))", preexec_fn=restrict)
        self.assertEqual((done.returncode, done.stdout), (0, "27000000.0\n"), done.stderr)
