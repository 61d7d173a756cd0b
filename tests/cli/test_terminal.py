"""The REPL, on a pseudo-terminal."""
import fcntl
import os
import pty
import select
import subprocess
import termios
import time

from harness import BAGLC, ENDLESS, BaglcCase

UP, LEFT, CTRL_C, CTRL_D = "\x1b[A", "\x1b[D", "\x03", "\x04"
PATIENCE = 60


class Terminal(BaglcCase):
    def setUp(self):
        super().setUp()
        self.start()

    def start(self, typed_ahead="", **environment):
        self.keyboard, self.device = pty.openpty()
        self.addCleanup(os.close, self.keyboard)
        self.addCleanup(os.close, self.device)
        self.unread = b""
        os.write(self.keyboard, typed_ahead.encode())
        self.process = subprocess.Popen(
            [BAGLC], stdin=self.device, stdout=self.device, stderr=self.device,
            cwd=self.folder, env={"TERM": "xterm", "HOME": self.folder, **environment},
            start_new_session=True, preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))
        self.addCleanup(self.process.wait)
        self.addCleanup(self.process.kill)
        self.expect("bagl> ")

    def expect(self, text):
        """Waits for the text, and returns what came before it."""
        while text.encode() not in self.unread:
            self.assertTrue(select.select([self.keyboard], [], [], PATIENCE)[0],
                            f"{text!r} did not follow {self.unread!r}")
            self.unread += os.read(self.keyboard, 4096)
        before, self.unread = self.unread.split(text.encode(), 1)
        return before.decode()

    def is_editing(self):
        return not termios.tcgetattr(self.device)[3] & termios.ICANON

    def wait_until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.005)

    def press(self, keys):
        self.assertTrue(self.is_editing())
        os.write(self.keyboard, keys.encode())

    def enter(self, keys, answer):
        self.press(keys + "\r")
        self.expect(answer)
        self.expect("bagl> ")

    def leave(self, keys):
        self.press(keys)
        self.assertEqual(self.process.wait(PATIENCE), 0)
        self.assertFalse(self.is_editing())

    def test_editing(self):
        self.enter("let x = 5", "x = 5 : int")
        self.enter(f"x  x{LEFT}{LEFT}*", "= 25 : int")
        self.enter('"é→"', '= "é→" : string')
        self.leave(":quit\r")

    def test_typing_ahead(self):
        self.start("let x = 5\nx * x\n" + CTRL_D)
        self.expect("= 25 : int")
        self.assertEqual(self.process.wait(PATIENCE), 0)

    def test_history_outlasts_the_session(self):
        self.enter("6 * 7", "= 42 : int")
        self.enter("1", "= 1 : int")
        self.enter(UP + UP + "0", "= 420 : int")
        self.leave(CTRL_D)
        self.start()
        self.enter(UP + "0", "= 4200 : int")

    def test_history_goes_where_it_is_told(self):
        self.start(BAGL_HISTORY="elsewhere")
        self.enter("123", "= 123 : int")
        self.assertIn(b"123", self.read("elsewhere"))
        self.assertFalse((self.folder / ".bagl_history").exists())

    def test_completion(self):
        self.enter("let velocity = 4.0", "velocity = 4.0")
        self.enter("let velocity = 9.0", "velocity = 9.0")
        self.enter("sqr\t(vel\t)", "= 3.0 : float")
        self.enter(":ty\t tru\t", "bool\r\n")
        self.enter(":load squ\t", "= 144 : int")
        self.press("ar\t\t")
        self.expect("argmax  argmin  argsort\r\n")
        self.enter("max([1.0, 2.0])", "= 1 : int")

    def test_continuation(self):
        self.press("let y = 1 +\r")
        self.expect("  ... ")
        self.enter("2", "y = 3 : int")

    def test_ctrl_c_drops_unfinished_input(self):
        self.press("let y = 1 +\r")
        self.expect("  ... ")
        self.press("99" + CTRL_C)
        self.expect("bagl> ")
        self.enter("7", "\n= 7 : int")

    def test_ctrl_c_stops_a_program_and_not_the_repl(self):
        self.enter("let x = 5", "x = 5 : int")
        self.enter(ENDLESS, "spin = ")
        self.enter("letrec fib = fn n -> if n < 2 then n else fib (n - 1) + fib (n - 2)", "fib = ")
        for program in "let x = spin 0", "fib 90", "fold(100000000000, [0.0], fn (_, v) -> cos(v))":
            self.press(program + "\r")
            self.expect("\n")
            self.wait_until(lambda: not self.is_editing())
            os.write(self.keyboard, CTRL_C.encode())
            self.expect("Interrupted")
            self.expect("bagl> ")
            self.enter("x + fib 10", "= 60 : int")
        self.leave(CTRL_D)

    def test_a_large_tensor_is_shortened(self):
        self.enter("zeros([100000])", "…")

    def test_errors_are_in_colour_unless_refused(self):
        self.enter("nope", "\x1b[1;31merror:")
        self.start(NO_COLOR="1")
        self.enter("nope", "error: Unbound variable: nope\r\n  --> <repl>:1:1")
