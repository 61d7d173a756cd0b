"""Builds and installs Bagl as a user does, deletes the source, and uses what is left."""
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness import SQUARE, service

SOURCE = Path(__file__).resolve().parents[2]
COMMANDS = ["bagl-lsp", "baglc", "bagld", "uirc"]
# Optimising would treble the time of each build, and tests nothing here.
QUICKLY = [f"-j{len(os.sched_getaffinity(0))}", "CFLAGS=-O0", "CXXFLAGS=-O0", "VM_CFLAGS=-O0"]
# The variables of the make that runs the tests must not reach those that they run.
ENVIRONMENT = {name: os.environ[name] for name in ("PATH", "CC", "CXX") if name in os.environ}


def run(*command, cwd="/"):
    done = subprocess.run(command, cwd=cwd, env=ENVIRONMENT, encoding="utf-8",
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert done.returncode == 0, f"{command} failed:\n{done.stdout}"
    return done.stdout


def files_in(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


class Installed(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.folder = Path(folder.name)
        cls.prefix = cls.folder / "my programs"
        run("make", "dist", f"BUILD={cls.folder}", cwd=SOURCE)
        [cls.tarball] = cls.folder.glob("bagl-*.tar.gz")
        cls.install_from_tarball()

    @classmethod
    def unpack(cls):
        run("tar", "xf", cls.tarball, cwd=cls.folder)
        return cls.folder / cls.tarball.name.removesuffix(".tar.gz")

    @classmethod
    def install_from_tarball(cls):
        tree = cls.unpack()
        run("make", *QUICKLY, "install", f"PREFIX={cls.prefix}", cwd=tree)
        run("make", *QUICKLY, "deb", "dist", cwd=tree)
        [package] = tree.glob("build/bagl_*.deb")
        cls.package = shutil.move(package, cls.folder)
        cls.second_tarball = shutil.move(tree / "build" / cls.tarball.name, cls.folder / "second")
        shutil.rmtree(tree)

    def assert_works(self, prefix):
        self.assertEqual(run(prefix / "bin/baglc", "-e", SQUARE), "144\n")
        with service(prefix / "bin/bagld") as post:
            self.assertEqual(post("/run", source=SQUARE)["value"], 144)
            self.assertEqual(post("/run", source=SQUARE, tier="native")["usage"]["tier"], "native")
        with tempfile.TemporaryDirectory() as cache:
            answer = run("env", f"XDG_CACHE_HOME={cache}", prefix / "bin/baglc", "--json",
                         "--tier", "native", "-e", SQUARE)
        self.assertIn('"tier": "native"', answer)
        for command in COMMANDS:
            self.assertRegex(run(prefix / "bin" / command, "--version"), rf"^{command} \d")

    def test_from_the_tarball(self):
        self.assert_works(self.prefix)
        self.assertEqual(files_in(self.prefix / "bin"), COMMANDS)

    def test_the_tarball_holds_source_and_makes_itself_again(self):
        listing = run("tar", "tf", self.tarball)
        self.assertNotRegex(listing, r"/(build|node_modules|\.git)/")
        self.assertEqual(sorted(listing.split()),
                         sorted(run("tar", "tf", self.second_tarball).split()))

    def test_from_a_clone_into_a_staging_folder_and_out_again(self):
        origin, clone, stage = self.unpack(), self.folder / "clone", self.folder / "stage"
        git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
        for step in ["init"], ["add", "."], ["commit", "-m", "Import"]:
            run(*git, *step, cwd=origin)
        run("git", "clone", origin.as_uri(), clone)
        shutil.rmtree(origin)
        place = [f"DESTDIR={stage}", "PREFIX=/opt/bagl"]
        run("make", *QUICKLY, "install", *place, cwd=clone)
        shutil.rmtree(clone)
        self.assertEqual(files_in(stage), [f"opt/bagl/{name}" for name in files_in(self.prefix)])
        self.assert_works(stage / "opt/bagl")

        (stage / "opt/bagl/bin/other").touch()
        run("make", "uninstall", *place, cwd=SOURCE)
        self.assertEqual(files_in(stage), ["opt/bagl/bin/other"])

    def test_the_package_works_and_depends_on_its_libraries(self):
        root = self.folder / "package"
        run("dpkg-deb", "--extract", self.package, root)
        self.assert_works(root / "usr")
        self.assertIn("usr/share/man/man1/baglc.1.gz", files_in(root))
        self.assertRegex(run("dpkg-deb", "--contents", self.package), r"^(\S+ root/root .*\n)+$")
        depends = run("dpkg-deb", "--field", self.package, "Depends")
        for library in "c6", "microhttpd", "sqlite3", "jansson", "nettle", "openblas0-serial":
            self.assertIn(f"lib{library}", depends)
        self.assertNotIn("-dev", depends)
        run("dpkg-checkbuilddeps", "-d", depends.strip(), "/dev/null")

    def test_the_package_has_the_notices_of_what_is_linked_into_it(self):
        listing = run("dpkg-deb", "--contents", self.package)
        sources = run("dpkg-deb", "--field", self.package, "Built-Using")
        for library in "edit", "openblas", "seccomp", "random123", "gfortran", "libc6", "llvm":
            self.assertRegex(listing, rf"(?m)^-.* [1-9]\d+ .*/doc/bagl/notices/\S*{library}")
        self.assertRegex(sources, r"\bglibc \(= ")

    def test_each_manual_formats_and_has_every_flag(self):
        for command in COMMANDS:
            page = self.prefix / f"share/man/man1/{command}.1"
            self.assertEqual(run("groff", "-man", "-Tutf8", "-ww", "-z", page), "")
            flag = r"(?<![\w-])--?[a-zA-Z][\w-]*"
            documented = set(re.findall(flag, page.read_text().replace("\\-", "-")))
            accepted = set(re.findall(flag, run(self.prefix / "bin" / command, "--help")))
            self.assertEqual(accepted - documented, set(), f"missing from {page.name}")

    def complete(self, command, previous, word):
        script = ('source "$1"; spec=($(complete -p "${2##*/}")); "${spec[-2]}" "${@:2}";'
                  'printf "%s\\n" "${COMPREPLY[@]}"')
        output = run("bash", "-c", script, "bash",
                     self.prefix / "share/bash-completion/completions" / command,
                     self.prefix / "bin" / command, word, previous, cwd=self.folder)
        return sorted(filter(None, output.splitlines()))

    def test_bash_completion(self):
        for name in "a model.bagl", "a.baglc", "a.json", "a.uir":
            (self.folder / name).touch()
        self.assertEqual(self.complete("baglc", "baglc", "a"), ["a model.bagl", "a.baglc"])
        self.assertEqual(self.complete("baglc", "baglc", "--dump-t"), ["--dump-types"])
        self.assertEqual(self.complete("baglc", "--args", "@a"), ["@a.json"])
        self.assertEqual(self.complete("baglc", "--time-ms", ""), [])
        self.assertEqual(self.complete("bagld", "bagld", "--ca"), ["--cache", "--cache-mb"])
        self.assertEqual(self.complete("uirc", "uirc", "s"), ["simplify"])
        self.assertEqual(self.complete("uirc", "run", "a"), ["a.uir"])
