-- The cache of compiled programs. A released migration never changes: add the next number, list it
-- in server/cache/open.c, and the daemon applies it and sets user_version to that number.

PRAGMA application_id = 1111574348; -- "BAGL", so that nobody else's database is ever written to

CREATE TABLE programs (
    id          INTEGER PRIMARY KEY,
    source_hash TEXT NOT NULL, -- SHA-256 of the source, in hex
    variant     TEXT NOT NULL, -- whatever else decides the bytecode: the compiler and its options
    checksum    TEXT NOT NULL, -- SHA-256, in hex, of source_hash, variant and bytecode joined
    bytecode    BLOB NOT NULL, -- a .baglc file
    UNIQUE (source_hash, variant)
) STRICT;

-- Apart from the programs, because updating a row can rewrite its whole blob.
CREATE TABLE uses (
    program INTEGER PRIMARY KEY REFERENCES programs ON DELETE CASCADE,
    used_at INTEGER NOT NULL -- microseconds since 1970
) STRICT;

CREATE INDEX uses_by_age ON uses (used_at);
