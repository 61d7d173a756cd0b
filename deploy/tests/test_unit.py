"""The systemd unit is well formed, and forbids nothing that the daemon or a worker does."""
import functools
import os
import re
import signal
import subprocess

from harness import BUILD, PATIENCE, ROOT, Case, children
from workload import exercise

UNIT = (ROOT / "deploy/bagld.service").read_text()


def settings(name):
    return re.findall(rf"^{name}=(.*)$", UNIT, re.MULTILINE)


def analyze(*arguments):
    return subprocess.run(["systemd-analyze", *arguments], capture_output=True, text=True,
                          check=True, env={**os.environ, "SYSTEMD_COLORS": "0"})


@functools.cache
def expand(name):
    if not name.startswith("@"):
        return {name}
    members = re.findall(r"^ +([@\w-]+)$", analyze("syscall-filter", name).stdout, re.MULTILINE)
    return set().union(*map(expand, members))


def allowed_calls():
    allowed = set()
    for line in settings("SystemCallFilter"):
        named = set().union(*map(expand, line.lstrip("~").split()))
        allowed = allowed - named if line.startswith("~") else allowed | named
    return allowed


class UnitTest(Case):
    def test_systemd_accepts_every_line(self):
        unit = self.folder / "bagld.service"
        unit.write_text(UNIT.replace("/usr/local/bin/bagld", str(BUILD / "bagld")))
        # It only warns of a setting that it does not know, and also warns of other units.
        self.assertNotIn(unit.name, analyze("verify", unit).stderr)

    def trace_daemon(self):
        trace, wrapper = self.folder / "trace", self.folder / "traced"
        wrapper.write_text(f'#!/bin/sh\nexec strace -f -qq -o "{trace}" "{BUILD}/bagld" "$@"\n')
        wrapper.chmod(0o700)
        daemon = self.start(program=wrapper)
        try:
            exercise(self, daemon.send)
        finally:
            for pid in children(daemon.process.pid):
                os.kill(pid, signal.SIGTERM)
        self.assertEqual(daemon.process.wait(PATIENCE), 0)
        return trace.read_text(errors="replace")

    def test_it_allows_what_the_programs_do(self):
        trace = self.trace_daemon()
        calls = set(re.findall(r"^\d+ +(\w+)\(", trace, re.MULTILINE))
        self.assertIn("PR_SET_PDEATHSIG", trace, "the trace should reach the workers")
        # SQLite calls fchown only as root, which the service never is.
        self.assertEqual(calls - allowed_calls() - {"fchown"}, set())
        families = set(re.findall(r"socket(?:pair)?\((\w+)", trace))
        self.assertLessEqual(families, set(settings("RestrictAddressFamilies")[0].split()))
        # MemoryDenyWriteExecute
        self.assertEqual(re.findall(r".*(?:PROT_WRITE\|PROT_EXEC|mprotect\(.*PROT_EXEC).*", trace),
                         [])
