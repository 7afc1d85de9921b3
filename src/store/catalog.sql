-- The AMDGPU catalog. Every `id` is the row's position in the catalog file.
-- docs/ingest.md has example queries.

-- GPUs and features

CREATE TABLE gpu (
    id           INTEGER PRIMARY KEY,        -- oldest first
    name         TEXT NOT NULL UNIQUE,       -- gfx942
    architecture TEXT NOT NULL,              -- CDNA3
    generation   INTEGER NOT NULL,           -- 9
    default_wave INTEGER NOT NULL
) STRICT;

CREATE TABLE gpu_name (
    gpu  INTEGER NOT NULL REFERENCES gpu,
    name TEXT NOT NULL,
    kind TEXT NOT NULL CHECK (kind IN ('llvm', 'product')),
    PRIMARY KEY (gpu, name)
) STRICT, WITHOUT ROWID;

-- Thousands of records are on the same few sets of GPUs, so each set is stored once.
CREATE TABLE gpu_set (
    id     INTEGER PRIMARY KEY,
    ranges TEXT NOT NULL                     -- gfx600–gfx90c, gfx1010
) STRICT;

CREATE TABLE gpu_set_member (
    gpu_set INTEGER NOT NULL REFERENCES gpu_set,
    gpu     INTEGER NOT NULL REFERENCES gpu,
    PRIMARY KEY (gpu, gpu_set)
) STRICT, WITHOUT ROWID;
CREATE INDEX gpu_set_member_by_set ON gpu_set_member (gpu_set);

CREATE TABLE feature (
    id     INTEGER PRIMARY KEY,
    name   TEXT NOT NULL,                    -- mai-insts
    record TEXT NOT NULL                     -- FeatureMAIInsts
) STRICT;

CREATE TABLE feature_implies (
    feature INTEGER NOT NULL REFERENCES feature,
    implied INTEGER NOT NULL REFERENCES feature
) STRICT;

-- In the GPU's default mode, with all that is implied.
CREATE TABLE gpu_feature (
    gpu     INTEGER NOT NULL REFERENCES gpu,
    feature INTEGER NOT NULL REFERENCES feature,
    PRIMARY KEY (gpu, feature)
) STRICT, WITHOUT ROWID;

CREATE TABLE predicate (
    id        INTEGER PRIMARY KEY,
    name      TEXT NOT NULL,                 -- isGFX10Only
    condition TEXT NOT NULL                  -- gfx10-insts and not gfx11-insts
) STRICT;

CREATE TABLE predicate_feature (
    predicate INTEGER NOT NULL REFERENCES predicate,
    feature   INTEGER NOT NULL REFERENCES feature,
    negated   INTEGER NOT NULL
) STRICT;

-- Predicates that must all hold: the matcher tables' "feature set".
CREATE TABLE requirement (id INTEGER PRIMARY KEY) STRICT;

CREATE TABLE requirement_predicate (
    requirement INTEGER NOT NULL REFERENCES requirement,
    predicate   INTEGER NOT NULL REFERENCES predicate
) STRICT;

-- Instructions

CREATE TABLE mnemonic (
    id      INTEGER PRIMARY KEY,             -- in order of name
    name    TEXT NOT NULL UNIQUE,
    gpu_set INTEGER NOT NULL REFERENCES gpu_set,
    summary TEXT                             -- model-written; NULL for a name that is only an alias
) STRICT;

CREATE TABLE alias (
    name     INTEGER NOT NULL REFERENCES mnemonic,
    mnemonic INTEGER NOT NULL REFERENCES mnemonic,
    gpu_set  INTEGER NOT NULL REFERENCES gpu_set
) STRICT;

CREATE TABLE operand_class (
    id       INTEGER PRIMARY KEY,
    name     TEXT NOT NULL,                  -- VReg_64; for a token, its text
    is_token INTEGER NOT NULL
) STRICT;

-- The operands of a record, their order in text and their place in the bits.
CREATE TABLE shape (
    id     INTEGER PRIMARY KEY,
    bytes  INTEGER NOT NULL,                 -- without a literal
    syntax TEXT NOT NULL                     -- $vdst, $addr$offset0$offset1$gds
) STRICT;

CREATE TABLE shape_operand (
    shape         INTEGER NOT NULL REFERENCES shape,
    position      INTEGER NOT NULL,
    name          TEXT NOT NULL,
    operand_class INTEGER NOT NULL REFERENCES operand_class,
    is_result     INTEGER NOT NULL,
    PRIMARY KEY (shape, position)
) STRICT, WITHOUT ROWID;

-- `width` bits of an operand's value, from `value_bit`, lie in the instruction from `instruction_bit`.
CREATE TABLE shape_bits (
    shape           INTEGER NOT NULL,
    position        INTEGER NOT NULL,
    value_bit       INTEGER NOT NULL,
    instruction_bit INTEGER NOT NULL,
    width           INTEGER NOT NULL,
    PRIMARY KEY (shape, instruction_bit),
    FOREIGN KEY (shape, position) REFERENCES shape_operand
) STRICT, WITHOUT ROWID;

CREATE TABLE behaviour (id INTEGER PRIMARY KEY) STRICT;

-- LLVM's flags (mayLoad, VALU), and the registers that are used without an operand (exec, m0).
CREATE TABLE behaviour_fact (
    behaviour INTEGER NOT NULL REFERENCES behaviour,
    kind      TEXT NOT NULL CHECK (kind IN ('flag', 'reads', 'writes')),
    name      TEXT NOT NULL
) STRICT;

-- One encoding of one instruction: a "real" record of LLVM's.
CREATE TABLE record (
    id          INTEGER PRIMARY KEY,
    name        TEXT NOT NULL UNIQUE,        -- DS_READ2_B32_gfx10
    mnemonic    INTEGER NOT NULL REFERENCES mnemonic,
    operation   TEXT NOT NULL,               -- shared by records that do the same, whatever their mnemonics
    format      TEXT NOT NULL,
    variant     TEXT,                        -- DPP, DPP8, SDWA or NSA
    opcode      INTEGER,                     -- exports have none
    shape       INTEGER NOT NULL REFERENCES shape,
    behaviour   INTEGER NOT NULL REFERENCES behaviour,
    requirement INTEGER NOT NULL REFERENCES requirement,
    gpu_set     INTEGER NOT NULL REFERENCES gpu_set,
    assembles   INTEGER NOT NULL             -- 0: no matcher row leads here, so it gives no GPU an instruction
) STRICT;
CREATE INDEX record_by_mnemonic ON record (mnemonic);

-- The assembler's match tables

CREATE TABLE converter (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE) STRICT;

CREATE TABLE signature (id INTEGER PRIMARY KEY) STRICT;

CREATE TABLE signature_class (
    signature     INTEGER NOT NULL REFERENCES signature,
    position      INTEGER NOT NULL,
    operand_class INTEGER NOT NULL REFERENCES operand_class,
    PRIMARY KEY (signature, position)
) STRICT, WITHOUT ROWID;
CREATE INDEX signature_class_by_class ON signature_class (operand_class);

CREATE TABLE matcher_row (
    id          INTEGER PRIMARY KEY,         -- by mnemonic, then in the assembler's order of preference
    mnemonic    INTEGER NOT NULL REFERENCES mnemonic,
    match_table INTEGER NOT NULL,            -- 0 to 5: default, VOP3, SDWA, SDWA9, DPP, VOP3 DPP
    record      INTEGER NOT NULL REFERENCES record,
    converter   INTEGER NOT NULL REFERENCES converter,
    requirement INTEGER NOT NULL REFERENCES requirement,
    signature   INTEGER NOT NULL REFERENCES signature
) STRICT;
CREATE INDEX matcher_row_by_mnemonic ON matcher_row (mnemonic);
CREATE INDEX matcher_row_by_converter ON matcher_row (converter);
CREATE INDEX matcher_row_by_requirement ON matcher_row (requirement);
CREATE INDEX matcher_row_by_signature ON matcher_row (signature);

-- Reverse references, worked out at ingest from the records that assemble

CREATE TABLE mnemonic_opcode (
    mnemonic INTEGER NOT NULL REFERENCES mnemonic,
    format   TEXT NOT NULL,
    opcode   INTEGER,
    gpu_set  INTEGER NOT NULL REFERENCES gpu_set
) STRICT;
CREATE INDEX mnemonic_opcode_by_format ON mnemonic_opcode (format, opcode, gpu_set, mnemonic);
CREATE INDEX mnemonic_opcode_by_opcode ON mnemonic_opcode (opcode);

CREATE TABLE mnemonic_operand (
    operand_class INTEGER NOT NULL REFERENCES operand_class,
    mnemonic      INTEGER NOT NULL REFERENCES mnemonic,
    role          TEXT NOT NULL CHECK (role IN ('result', 'source', 'modifier')),
    gpu_set       INTEGER NOT NULL REFERENCES gpu_set,
    PRIMARY KEY (operand_class, mnemonic, role)
) STRICT, WITHOUT ROWID;

-- On these GPUs, which have the feature, every encoding of the instruction needs it or one that it implies.
CREATE TABLE mnemonic_feature (
    feature  INTEGER NOT NULL REFERENCES feature,
    mnemonic INTEGER NOT NULL REFERENCES mnemonic,
    gpu_set  INTEGER NOT NULL REFERENCES gpu_set,
    PRIMARY KEY (feature, mnemonic)
) STRICT, WITHOUT ROWID;

-- Each instruction of each GPU, by name.
CREATE VIEW instruction AS
SELECT gpu.name AS gpu, mnemonic.name AS mnemonic, format, opcode
FROM mnemonic_opcode
JOIN mnemonic ON mnemonic.id = mnemonic_opcode.mnemonic
JOIN gpu_set_member ON gpu_set_member.gpu_set = mnemonic_opcode.gpu_set
JOIN gpu ON gpu.id = gpu_set_member.gpu;
