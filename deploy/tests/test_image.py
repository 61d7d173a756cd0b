"""Runs the image that build-image made, as a container engine would. It needs root."""
import json
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path
from unittest import mock

from harness import BUILD, PATIENCE, Call, Case, children, process_facts, wait_for
from workload import exercise

URL = "http://127.0.0.1:8080"

# It runs in new mount, process and network namespaces. The last keeps the image's own address,
# which is every interface's, to loopback.
ENTER = """
set -eu
root=$1 volume=$2 user=$3 program=$4
ip link set lo up
mount --bind "$root" "$root"
mount -t proc proc "$root/proc"
mount -t tmpfs tmpfs "$root/dev"
touch "$root/dev/null"
mount --bind /dev/null "$root/dev/null"
mount --bind "$volume" "$root/var/cache/bagl"
mount -o remount,bind,ro "$root"
exec capsh --drop=all --chroot="$root" --gid="${user#*:}" --groups= --uid="${user%:*}" \\
    --no-new-privs --shell="$program" --
"""


def buildah(*arguments):
    places = ["--root", BUILD / "image/storage", "--runroot", BUILD / "image/run"]
    return subprocess.check_output(["buildah", *places, *arguments], text=True).strip()


class ImageTest(Case):
    def setUp(self):
        super().setUp()
        image = json.loads(buildah("inspect", "--type", "image", "localhost/bagl"))
        self.config = image["Docker"]["config"]
        container = buildah("from", "--pull-never", "localhost/bagl")
        self.addCleanup(buildah, "rm", container)
        self.root = Path(buildah("mount", container))
        for name in "proc", "dev":
            (self.root / name).mkdir(exist_ok=True)
        # A new volume starts as a copy of the image's folder, owner and all.
        (volume,) = self.config["Volumes"]
        subprocess.run(["cp", "-a", f"{self.root}{volume}", self.folder / "volume"], check=True)

    def start_container(self):
        variables = dict(entry.split("=", 1) for entry in self.config["Env"])
        variables["PATH"] = os.environ["PATH"]
        log = self.folder / "log"
        with log.open("w") as errors:
            self.container = subprocess.Popen(
                ["unshare", "--mount", "--pid", "--net", "--fork", "sh", "-c", ENTER, "enter",
                 self.root, self.folder / "volume", self.config["User"],
                 *self.config["Entrypoint"]], env=variables, stderr=errors)
        self.addCleanup(self.kill_container, self.container)
        wait_for(lambda: "listening" in log.read_text() or self.container.poll() is not None, "it")
        self.assertIn("listening on", log.read_text())
        (self.pid,) = children(self.container.pid)
        self.wrap_curl()

    @staticmethod
    def kill_container(container):
        if container.poll() is None:
            for pid in children(container.pid):
                os.kill(pid, signal.SIGKILL)
        container.wait()

    def wrap_curl(self):
        """Writes, for `send`, a curl that runs within the container's network."""
        curl = self.folder / "curl"
        curl.write_text(f'#!/bin/sh\nexec nsenter -t {self.pid} -n {shutil.which("curl")} "$@"\n')
        curl.chmod(0o700)

    def stop_container(self):
        os.kill(self.pid, signal.SIGTERM)
        self.assertEqual(self.container.wait(PATIENCE), 0)

    def send(self, route, body=None):
        with mock.patch.dict(os.environ, PATH=f"{self.folder}:{os.environ['PATH']}"):
            return Call(URL + route, body).reply()

    def execute(self, *command):
        user, group = self.config["User"].split(":")
        return subprocess.run(["nsenter", "-t", str(self.pid), "-n", "-m", "-r", "-w", "-S", user,
                               "-G", group, *command], capture_output=True, text=True)

    def test_it_serves_without_privilege(self):
        self.start_container()
        facts = process_facts(self.pid)
        self.assertEqual(facts["NSpid"].split()[-1], "1")
        self.assertNotIn("0", facts["Uid"].split())
        self.assertEqual({int(facts[name], 16) for name in ("CapEff", "CapPrm", "CapBnd")}, {0})
        self.assertIn("Read-only", self.execute("busybox", "touch", "/file").stderr)
        exercise(self, self.send)
        self.stop_container()

    def test_it_is_under_100_mb_and_has_the_notices_of_what_is_linked_in(self):
        files = [path for path in self.root.rglob("*") if path.is_file()]
        self.assertLess(sum(path.lstat().st_size for path in files), 100e6)
        notices = " ".join(path.parent.name for path in files if path.name == "copyright")
        for library in "llvm", "openblas", "gfortran", "seccomp", "random123", "sqlite3":
            self.assertIn(library, notices)

    def test_it_has_the_playground(self):
        self.start_container()
        script = re.search(r'<script[^>]* src="\.?/?([^"]+)"', self.send("/").body.decode())
        fetched = self.execute("busybox", "wget", "-Y", "off", "-O", "-", f"{URL}/{script[1]}")
        self.assertIn("cm-editor", fetched.stdout)

    def test_the_health_check_passes(self):
        self.start_container()
        form, *command = self.config["Healthcheck"]["Test"]
        self.assertEqual((form, self.execute(*command).returncode), ("CMD", 0))
        self.assertNotEqual(self.execute(*command[:-1], command[-1] + "/absent").returncode, 0)

    def test_the_cache_outlives_the_container(self):
        for cached in False, True:
            self.start_container()
            self.assert_value(self.send("/run", "6 * 7"), 42, cached=cached)
            self.stop_container()
