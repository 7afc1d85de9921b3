-- What LLVM's .td files mention, which source constructs select which instructions, and PTX.
-- Every `id` is the row's position in the catalog file.

-- References. These tables are empty for a catalog that was made from dumps alone.

CREATE TABLE source_file (
    id    INTEGER PRIMARY KEY,
    isa   TEXT NOT NULL,
    path  TEXT NOT NULL UNIQUE,              -- llvm/lib/Target/AMDGPU/BUFInstructions.td
    lines INTEGER NOT NULL
) STRICT;

CREATE TABLE declaration (
    id     INTEGER PRIMARY KEY,
    kind   TEXT NOT NULL,                    -- class, multiclass, def or defm
    name   TEXT NOT NULL,                    -- as written; empty for an anonymous one
    file   INTEGER NOT NULL REFERENCES source_file,
    line   INTEGER NOT NULL,
    within INTEGER REFERENCES declaration
) STRICT;

CREATE TABLE identifier (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE) STRICT;
CREATE INDEX identifier_in_any_case ON identifier (name COLLATE NOCASE);

CREATE TABLE reference (
    identifier INTEGER NOT NULL REFERENCES identifier,
    file       INTEGER NOT NULL REFERENCES source_file,
    line       INTEGER NOT NULL,
    role       TEXT NOT NULL,                -- definition, template parameter, parent class, field or use
    defines    INTEGER NOT NULL,             -- whether the line introduces the name
    scope      INTEGER REFERENCES declaration,
    PRIMARY KEY (identifier, file, line)
) STRICT, WITHOUT ROWID;

-- From source code to instructions

-- An intrinsic or a selection DAG node.
CREATE TABLE operator (
    id        INTEGER PRIMARY KEY,
    name      TEXT NOT NULL UNIQUE,          -- llvm.amdgcn.ds.bpermute, fma
    kind      TEXT NOT NULL,                 -- intrinsic, generic node or target node
    isa       TEXT,                          -- NULL for what all targets share
    signature TEXT
) STRICT;

CREATE TABLE builtin (
    id        INTEGER PRIMARY KEY,
    name      TEXT NOT NULL UNIQUE,          -- __builtin_amdgcn_ds_bpermute
    isa       TEXT NOT NULL,
    intrinsic INTEGER REFERENCES operator,
    by_name   INTEGER NOT NULL               -- 1: no record ties the two, and only their names agree
) STRICT;

CREATE TABLE selection (
    operator INTEGER NOT NULL REFERENCES operator,
    isa      TEXT NOT NULL,
    record   TEXT NOT NULL,                  -- the instruction, pseudo-instruction or image operation
    how      TEXT NOT NULL,
    PRIMARY KEY (operator, isa, record, how)
) STRICT, WITHOUT ROWID;

-- PTX

CREATE TABLE ptx_target (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE) STRICT;

CREATE TABLE ptx_requirement (
    id        INTEGER PRIMARY KEY,
    least_ptx INTEGER,                       -- the version times ten
    is_known  INTEGER NOT NULL               -- 0: its targets are only an upper bound
) STRICT;

CREATE TABLE ptx_requirement_target (
    requirement INTEGER NOT NULL REFERENCES ptx_requirement,
    target      INTEGER NOT NULL REFERENCES ptx_target,
    PRIMARY KEY (target, requirement)
) STRICT, WITHOUT ROWID;

CREATE TABLE ptx_name (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE) STRICT;

-- One of NVPTX's instruction records.
CREATE TABLE ptx_form (
    name        INTEGER NOT NULL REFERENCES ptx_name,
    position    INTEGER NOT NULL,
    opcode      TEXT NOT NULL,               -- fma.rn{.ftz}.f32
    arguments   TEXT NOT NULL,
    requirement INTEGER NOT NULL REFERENCES ptx_requirement,
    PRIMARY KEY (name, position)
) STRICT, WITHOUT ROWID;

-- The types and modifiers that a form can print, without their dots.
CREATE TABLE ptx_form_word (
    word     TEXT NOT NULL COLLATE NOCASE,
    name     INTEGER NOT NULL,
    position INTEGER NOT NULL,
    PRIMARY KEY (word, name, position),
    FOREIGN KEY (name, position) REFERENCES ptx_form
) STRICT, WITHOUT ROWID;
