"""The cache's file. Whatever is done to it, the answers stay right."""
import contextlib
import hashlib
import sqlite3

from harness import ROOT, Case


class Cache(Case):
    def setUp(self):
        super().setUp()
        self.path = self.folder / "bagl/cache.db"  # the default, under XDG_CACHE_HOME

    def connect(self):
        return contextlib.closing(sqlite3.connect(self.path, isolation_level=None))

    def query(self, sql, *parameters):
        with self.connect() as database:
            return database.execute(sql, parameters).fetchall()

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

    def test_a_hit_writes_nothing(self):
        self.fill("6 * 7")
        daemon = self.start()
        with self.connect() as database:
            before = database.execute("PRAGMA data_version").fetchall()
            for _ in range(3):
                self.assert_value(daemon.run("6 * 7"), 42, cached=True)
            self.assertEqual(database.execute("PRAGMA data_version").fetchall(), before)
            self.assert_value(daemon.run("1"), 1, cached=False)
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
        self.assertIn("locked", daemon.log)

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

    def test_a_cache_of_a_newer_release(self):
        self.fill()
        self.query("PRAGMA user_version = 1000")
        self.assert_left_alone("newer release")
