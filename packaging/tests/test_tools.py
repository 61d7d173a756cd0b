"""What `make run` and `make test` do on a system whose Node is too old, as Ubuntu 22.04's is."""
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]


class OldNode(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.fake("node", "echo v12.22.9")
        self.fake("npm", "exit 1")
        self.fake("apt-cache", "echo '  Installed: 12.22.9'")
        self.fake("apt-get", "echo apt-get was called >&2; exit 1")

    def fake(self, name, script):
        (self.folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.folder / name).chmod(0o755)

    def run_command(self, *command, **variables):
        environment = {"PATH": f"{self.folder}:{os.environ['PATH']}", **variables}
        done = subprocess.run(command, cwd=SOURCE, env=environment, capture_output=True, text=True)
        self.assertNotIn("apt-get was called", done.stderr)
        return done

    def choose(self, choice):
        return self.run_command("scripts/choose-playground", choice, "nodejs=node:18.18",
                                "npm=command:npm")

    def test_the_service_goes_without_the_playground_and_says_so(self):
        done = self.choose("")
        self.assertEqual(done.stdout, "0\n")
        self.assertIn("Node here is v12.22.9. The service will run without it.", done.stderr)
        self.assertEqual(self.choose("1").stdout, "1\n")

    def test_a_new_node_gets_the_playground_unless_it_is_declined(self):
        for version in "18.18.0", "18.19.1", "100.0.0":
            self.fake("node", f"echo v{version}")
            self.assertEqual([self.choose(choice).stdout for choice in ("", "0")], ["1\n", "0\n"])

    def test_a_suite_without_its_tool_is_named_and_fails_under_ci(self):
        (self.folder / "Makefile").write_text((SOURCE / "Makefile").read_text())
        (self.folder / "scripts").symlink_to(SOURCE / "scripts")
        (self.folder / "sample").mkdir()
        (self.folder / "sample/rules.mk").write_text(
            "OPTIONAL_SUITES += test-web test-shell\n"
            "NEEDS_test-web = $(NODE_NEED)\nNEEDS_test-shell = dash=command:sh\n"
            "test-web test-shell: ; @echo ran $@\n")
        for variables, fails in ({}, False), ({"CI": "1"}, True):
            done = self.run_command("make", "-sC", self.folder, "suites", **variables)
            self.assertEqual((done.stdout, done.returncode != 0), ("ran test-shell\n", fails))
            self.assertRegex(done.stderr, "NOT RUN.*\n +test-web: nodejs\n")
