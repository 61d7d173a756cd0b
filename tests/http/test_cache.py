"""The cache's file. Whatever is done to it, the answers stay right."""
import contextlib
import hashlib
import os
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor

from harness import ROOT, Case, wait_for

PAGE = 4096


def bulky(number):
    """A program whose value is the number, and whose bytecode is about 40 KB."""
    return f'let keep = fn s -> if s == "" then 0 else {number} in keep "{"x" * 40_000}"'


class Cache(Case):
    def setUp(self):
        super().setUp()
        self.path = self.folder / "bagl/cache.db"  # the default, under XDG_CACHE_HOME

    def connect(self):
        return contextlib.closing(sqlite3.connect(self.path, isolation_level=None))

    def query(self, sql, *parameters):
        with self.connect() as database:
            return database.execute(sql, parameters).fetchall()

    def count_programs(self):
        return self.query("SELECT count(*) FROM programs WHERE variant NOT LIKE 'native %'")[0][0]

    def await_programs(self, count):
        """The daemon writes a program after it has handed the run on."""
        def is_written():
            with contextlib.suppress(sqlite3.OperationalError):  # while it is being rebuilt
                return self.count_programs() == count

        wait_for(is_written, f"{count} programs in the file")

    def fill(self, *sources):
        daemon = self.start()
        for source in sources:
            self.assertEqual(daemon.run(source)["cached"], False)
        daemon.stop()

    def test_it_survives_a_restart(self):
        self.fill("6 * 7")
        self.assertEqual(self.query("SELECT source_hash FROM programs"),
                         [(hashlib.sha256(b"6 * 7").hexdigest(),)])
        daemon = self.start()
        self.assert_value(daemon.run("6 * 7"), 42, cached=True, type="int")
        self.assert_value(daemon.run("6 * 7", optimize=False), 42, cached=False)

    def test_it_survives_a_kill(self):
        daemon = self.start()
        self.assert_value(daemon.run("6 * 7"), 42, cached=False)
        self.await_programs(1)
        daemon.kill()
        self.assert_value(self.start().run("6 * 7"), 42, cached=True)

    def test_compile_and_run_share_it(self):
        daemon = self.start("--cache", ":memory:")
        compiled = daemon.send("/compile", "6 * 7").body
        self.assert_value(daemon.run("6 * 7"), 42, cached=True)
        self.assertEqual(daemon.send("/compile", "6 * 7").body, compiled)
        self.assertFalse(self.path.exists())

    def test_every_migration_is_applied(self):
        self.fill()
        self.assertEqual(self.query("PRAGMA user_version"),
                         [(len(list(ROOT.glob("schema/*.sql"))),)])

    def test_a_file_of_the_first_release_opens_whole(self):
        self.path.parent.mkdir()
        shutil.copy(ROOT / "tests/http/released/cache-1.db", self.path)
        rows = "SELECT source_hash, variant, checksum, bytecode FROM programs ORDER BY id"
        before = self.query(rows)
        self.fill("6 * 7")  # which that release's compiler made too, and is not trusted for
        self.assertEqual((len(before), self.query(rows)[:2]), (2, before))
        daemon = self.start()
        self.assert_value(daemon.run("6 * 7"), 42, cached=True)
        self.assertEqual(daemon.metrics()["cache_faults_total"], 0)
        self.assert_value(daemon.send("/run?args=[3]", before[1][3]), 6.0)

    def test_a_large_program_is_hit(self):
        source = "let f = fn x -> x" + "+x*2" * 100_000 + " in f"
        self.fill(source)
        self.assertGreater(self.query("SELECT length(bytecode) FROM programs")[0][0], 1_000_000)
        self.assert_value(self.start().run(source, args=[1]), 200_001, cached=True)

    def test_a_hit_writes_nothing(self):
        self.fill("6 * 7")
        daemon = self.start()
        with self.connect() as database:
            before = database.execute("PRAGMA data_version").fetchall()
            for _ in range(3):
                self.assert_value(daemon.run("6 * 7"), 42, cached=True)
            self.assertEqual(database.execute("PRAGMA data_version").fetchall(), before)
            self.assert_value(daemon.run("1"), 1, cached=False)
            self.await_programs(2)
            self.assertNotEqual(database.execute("PRAGMA data_version").fetchall(), before)

    def test_the_checksum_catches_sound_bytecode_of_another_program(self):
        self.fill("6 * 7", "1")
        self.query("UPDATE programs SET (bytecode, checksum) = "
                   "(SELECT bytecode, checksum FROM programs WHERE id = 2)")
        daemon = self.start()
        self.assert_value(daemon.run("6 * 7"), 42, cached=False)
        self.assertIn("checksum", daemon.log)
        daemon.stop()
        self.assert_value(self.start().run("6 * 7"), 42, cached=True)

    def test_a_locked_file(self):
        daemon = self.start()
        with self.connect() as database:
            database.execute("BEGIN IMMEDIATE")
            self.assert_value(daemon.run("6 * 7"), 42)
            daemon.await_log("locked")
        self.assert_value(daemon.run("1"), 1)
        self.await_programs(1)

    def test_a_file_that_is_locked_at_the_start_is_used_once_it_is_free(self):
        self.fill("6 * 7")
        with self.connect() as database:
            database.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE")
            daemon = self.start()
            self.assert_value(daemon.run("1"), 1)
        self.assertIn("locked", daemon.log)
        numbers = iter(range(2, 10**6))
        wait_for(lambda: daemon.run(str(next(numbers))) and self.count_programs() > 1, "a write")
        self.assert_value(daemon.run("6 * 7"), 42, cached=True)

    def test_a_corrupt_file_of_ours_is_rebuilt(self):
        self.fill("6 * 7", bulky(1))
        sound = self.path.read_bytes()
        damages = {"truncated": sound[:PAGE + 100], "header alone": sound[:100],
                   "schema": sound[:100] + b"\xff" * (PAGE - 100) + sound[PAGE:],
                   "tables": sound[:2 * PAGE].ljust(len(sound), b"\xff")}
        for name, contents in damages.items():
            with self.subTest(name):
                self.path.write_bytes(contents)
                daemon = self.start()
                self.assert_value(daemon.run("6 * 7"), 42, cached=False)
                daemon.stop()
                self.assertIn("rebuilt", daemon.log)
                self.assertEqual(self.query("PRAGMA integrity_check"), [("ok",)])
                self.assertEqual(self.query("PRAGMA auto_vacuum"), [(1,)])
                self.assertEqual(self.query("PRAGMA journal_mode"), [("wal",)])
                self.assertEqual(self.count_programs(), 1)

    def test_damage_under_two_running_daemons(self):
        daemons = self.start(), self.start()
        self.query("DROP TABLE programs")
        for number, daemon in enumerate(daemons * 2):
            self.assert_value(daemon.run(f"{number} + 1"), number + 1)
            daemons[0].await_log("rebuilt")
            self.await_programs(number + 1)

    def test_a_file_that_cannot_grow(self):
        self.fill("6 * 7")
        daemon = self.start(wrapper=("prlimit", "--fsize=100000"))
        for number in range(8):
            self.assert_value(daemon.run(bulky(number), optimize=False), number)
        self.assert_value(daemon.run("6 * 7"), 42, cached=True)
        daemon.await_log("working around")

    def test_a_full_disk_does_not_pass_for_damage(self):
        daemon = self.start()
        for number in range(100):
            daemon.run(bulky(number), optimize=False)
        daemon.stop()
        # Fitting the lower limit takes more room in the log than there is.
        daemon = self.start("--cache-mb", "1", wrapper=("prlimit", "--fsize=40000"))
        for number in range(90, 100):
            self.assert_value(daemon.run(bulky(number), optimize=False), number, cached=True)
        daemon.stop()
        self.assertIn("working around", daemon.log)
        self.assertNotIn("corrupt", daemon.log)
        self.assertEqual(self.count_programs(), 100)

    def test_files_that_are_truncated_while_in_use(self):
        for suffixes in ["", "-wal", "-shm"], ["-shm"], ["-wal"], [""]:
            with self.subTest(suffixes):
                self.path = self.folder / f"{len(suffixes)}{suffixes[0]}.db"
                daemon = self.start(f"--cache={self.path}")
                self.assert_value(daemon.run("6 * 7"), 42)
                self.await_programs(1)
                for suffix in suffixes:
                    os.truncate(f"{self.path}{suffix}", 0)
                for number in range(5):
                    self.assert_value(daemon.run(bulky(number), optimize=False), number)
                daemon.stop()
                self.assert_value(self.start(f"--cache={self.path}").run("6 * 7"), 42)

    def test_a_read_only_file(self):
        self.fill("6 * 7")
        self.path.chmod(0o400)
        before = self.path.read_bytes()
        # Root may write to any file, until it gives that right up.
        wrapper = ("setpriv", "--bounding-set=-dac_override") if os.geteuid() == 0 else ()
        daemon = self.start(wrapper=wrapper)
        self.assert_value(daemon.run("6 * 7"), 42, cached=True)
        self.assert_value(daemon.run("1"), 1, cached=False)
        daemon.stop()
        self.assertIn("read-only", daemon.log)
        self.assertEqual(self.path.read_bytes(), before)

    def size_on_disk(self):
        return sum(file.stat().st_size for file in self.path.parent.iterdir())

    def test_eviction_keeps_the_files_within_the_limit_and_the_used_program_in_them(self):
        daemon = self.start("--cache-mb", "1")
        for number in range(40):
            self.assert_value(daemon.run(bulky(number), optimize=False), number, cached=False)
            self.assert_value(daemon.run(bulky(0), optimize=False), 0, cached=True)
            wait_for(lambda: self.size_on_disk() <= 2**20, "the write to end")
        self.assert_value(daemon.run(bulky(1), optimize=False), 1, cached=False)
        self.assertGreater(daemon.metrics()["cache_evictions_total"], 10)

    def test_a_reader_that_stays_does_not_make_the_files_outgrow_the_limit(self):
        daemon = self.start("--cache-mb", "1")
        with self.connect() as database:
            database.executescript("BEGIN; SELECT count(*) FROM programs")
            for number in range(30):
                self.assert_value(daemon.run(bulky(number), optimize=False), number)
            daemon.await_log("locked")
            self.assertLessEqual(self.size_on_disk(), 2**20)
        before, numbers = self.count_programs(), iter(range(10**6))
        wait_for(lambda: daemon.run(str(next(numbers))) and self.count_programs() > before,
                 "a write")

    def test_a_lowered_limit_holds_from_the_start(self):
        daemon = self.start()
        for number in range(35):
            daemon.run(bulky(number), optimize=False)
        daemon.stop()
        self.assertGreater(self.size_on_disk(), 2**20)
        self.start("--cache-mb", "1")
        self.assertLessEqual(self.size_on_disk(), 2**20)

    def test_two_daemons_share_a_file(self):
        first, second = self.start(), self.start()
        self.assert_value(first.run("6 * 7"), 42, cached=False)
        self.await_programs(1)
        self.assert_value(second.run("6 * 7"), 42, cached=True)
        calls = [(n, daemon.call("/run", f"{n} + 1")) for n in range(20)
                 for daemon in (first, second)]
        for number, call in calls:
            self.assert_value(call.reply(), number + 1)
        self.assertEqual(self.query("PRAGMA integrity_check"), [("ok",)])

    def test_daemons_that_start_together_share_a_new_file(self):
        for attempt in range(10):
            self.path = self.folder / f"{attempt}.db"
            with ThreadPoolExecutor(4) as pool:
                daemons = list(pool.map(self.start, [f"--cache={self.path}"] * 4))
            for place, daemon in enumerate(daemons):
                self.assert_value(daemon.run("6 * 7"), 42, cached=place > 0)
                self.await_programs(1)
            for daemon in daemons:
                daemon.stop()
            self.assertEqual(self.count_programs(), 1)

    def assert_left_alone(self, cause):
        before = self.path.read_bytes()
        daemon = self.start()
        self.assert_value(daemon.run("6 * 7"), 42, cached=False)
        self.assert_value(daemon.run("6 * 7"), 42, cached=True)
        daemon.stop()
        self.assertIn(cause, daemon.log)
        self.assertEqual(self.path.read_bytes(), before)

    def test_a_file_that_is_no_database(self):
        self.path.parent.mkdir()
        self.path.write_text("a shopping list\n" * 100)
        self.assert_left_alone("not a database")

    def test_a_database_of_another_program(self):
        self.path.parent.mkdir()
        self.query("CREATE TABLE accounts (name)")
        self.assert_left_alone("another program's")

    def test_a_damaged_database_of_another_program(self):
        self.path.parent.mkdir()
        self.query("CREATE TABLE accounts (name)")
        self.path.write_bytes(self.path.read_bytes()[:200])
        self.assert_left_alone("kept in memory")

    def test_a_database_of_another_program_with_its_rows_still_in_the_log(self):
        self.path = self.folder / "other.db"
        with self.connect() as database:
            database.executescript("PRAGMA journal_mode = WAL; CREATE TABLE accounts (name)")
            self.path = self.folder / "bagl/cache.db"
            self.path.parent.mkdir()
            for suffix in "", "-wal":
                shutil.copy(self.folder / f"other.db{suffix}", f"{self.path}{suffix}")
        self.assert_left_alone("another program's")

    def test_a_cache_of_a_newer_release(self):
        self.fill()
        self.query("PRAGMA user_version = 1000")
        self.assert_left_alone("newer release")
