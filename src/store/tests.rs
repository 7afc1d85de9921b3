//! Users query the database themselves, so every table is held against the catalog, and the docs' queries are run.

use std::collections::BTreeSet;

use isadex::atlas::Atlas;
use isadex::catalog::sources::{References, Sources};
use isadex::catalog::{AliasKind, Catalog, GpuSet, Isa, RequirementId};
use serde_json::{Value, json};
use sqlx::{AssertSqlSafe, Row};

use crate::web::testing::{block_on, explorer};

/// What each shared set or list stands for, by name.
const LISTS: &str = "WITH
    gpus (id, names) AS MATERIALIZED (
        SELECT s.id, (SELECT json_group_array(name ORDER BY gpu) FROM gpu_set_member JOIN gpu ON gpu.id = gpu
                      WHERE gpu_set = s.id) FROM gpu_set s),
    needs (id, names) AS MATERIALIZED (
        SELECT r.id, (SELECT json_group_array(name ORDER BY name) FROM requirement_predicate
                      JOIN predicate p ON p.id = predicate WHERE requirement = r.id) FROM requirement r)";

fn texts(query: String) -> Vec<String> {
    block_on(sqlx::query_scalar(AssertSqlSafe(query)).fetch_all(&explorer().store.pool)).unwrap()
}

/// The columns that no check has read yet, as `table.column`.
struct Unchecked(BTreeSet<String>);

impl Unchecked {
    /// `query` is what follows SELECT, and calls the table `t`. It must give just the `expected` rows.
    #[track_caller]
    fn check(&mut self, table: &str, query: &str, expected: impl IntoIterator<Item = Value>) {
        let (cells, joins) = query.split_once(';').unwrap_or((query, ""));
        let mut found = texts(format!("{LISTS} SELECT json_array({cells}) FROM {table} t {joins}"));
        let mut expected = Vec::from_iter(expected.into_iter().map(|row| row.to_string()));
        found.sort_unstable();
        expected.sort_unstable();
        assert!(!expected.is_empty(), "nothing is expected in {table}");
        assert_eq!(found.iter().zip(&expected).find(|(found, expected)| found != expected), None, "{table}");
        assert_eq!(found.len(), expected.len(), "{table}");
        let words = query.split(|c: char| !c.is_alphanumeric() && !"_.".contains(c));
        words.filter_map(|word| word.strip_prefix("t.")).for_each(|it| _ = self.0.remove(&format!("{table}.{it}")));
    }
}

fn gpu_names(atlas: &Atlas, set: GpuSet) -> Vec<&str> {
    set.iter().map(|gpu| atlas.gpu_name(gpu)).collect()
}

fn predicate_names(atlas: &Atlas, requirement: RequirementId) -> Vec<&str> {
    let isa = atlas.isa();
    let mut names = Vec::from_iter(isa.requirements[requirement].0.iter().map(|&id| isa.predicates[id].name.as_str()));
    names.sort_unstable();
    names
}

#[test]
fn every_column_of_every_table_holds_what_the_catalog_says() {
    let columns = "SELECT s.name || '.' || c.name FROM sqlite_schema s, pragma_table_info(s.name) c
                   WHERE s.type IN ('table', 'view') AND s.name NOT LIKE 'sqlite%'";
    let (mut tables, atlas) = (Unchecked(texts(columns.into()).into_iter().collect()), Atlas::new(Catalog::embedded()));
    assert!(tables.0.contains("record.opcode") && tables.0.contains("instruction.gpu"));
    check_gpus_and_features(&mut tables, &atlas);
    check_records(&mut tables, &atlas);
    check_matcher(&mut tables, &atlas);
    check_reverse_references(&mut tables, &atlas);
    check_sources(&mut tables, &atlas.catalog);
    check_selection(&mut tables, &atlas.catalog);
    check_ptx(&mut tables, &atlas.catalog);
    assert_eq!(tables.0, BTreeSet::new(), "these have no check");
}

#[rustfmt::skip]
fn check_gpus_and_features(tables: &mut Unchecked, atlas: &Atlas) {
    let isa = atlas.isa();
    tables.check("gpu", "t.id, t.name, t.architecture, t.generation, t.default_wave",
        isa.gpus.entries().map(|(id, it)| json!([id, it.name, it.architecture(), it.generation, it.wave_sizes[0]])));
    tables.check("gpu_name", "g.name, t.kind, t.name; JOIN gpu g ON g.id = t.gpu",
        isa.gpus.iter().flat_map(|gpu| {
            let products = gpu.products().into_iter().map(|name| json!([gpu.name, "product", name]));
            products.chain(gpu.other_names.iter().map(|name| json!([gpu.name, "llvm", name])))
        }));
    // The catalog's own sets, and those that ingest works out.
    let derived = atlas.instructions().flat_map(|id| {
        let places = atlas.places(id).map(|it| it.1).chain(atlas.operand_uses(id).into_iter().map(|it| it.1));
        places.chain(atlas.bringing_features(id).into_iter().map(|it| it.1))
    });
    let sets = BTreeSet::from_iter(isa.gpu_sets.iter().copied().chain(derived));
    tables.check("gpu_set", "json(names), t.ranges; JOIN gpus ON gpus.id = t.id",
        sets.iter().map(|&set| json!([gpu_names(atlas, set), isa.gpu_ranges(set)])));
    tables.check("gpu_set_member", "json_group_array(g.name ORDER BY g.id); JOIN gpu g ON g.id = t.gpu GROUP BY t.gpu_set",
        sets.iter().filter(|set| !set.is_empty()).map(|&set| json!([gpu_names(atlas, set)])));

    let feature = |id| &isa.features[id].record;
    tables.check("feature", "t.id, t.name, t.record", isa.features.entries().map(|(id, it)| json!([id, it.name, it.record])));
    tables.check("feature_implies", "a.record, b.record; JOIN feature a ON a.id = t.feature JOIN feature b ON b.id = t.implied",
        isa.features.iter().flat_map(|it| it.implies.iter().map(|&id| json!([it.record, feature(id)]))));
    tables.check("gpu_feature", "g.name, f.record; JOIN gpu g ON g.id = t.gpu JOIN feature f ON f.id = t.feature",
        isa.gpus.entries().flat_map(|(id, gpu)| atlas.features_of(id).iter().map(|id| json!([gpu.name, feature(id)]))));
    tables.check("predicate", "t.id, t.name, t.condition",
        isa.predicates.entries().map(|(id, it)| json!([id, it.name, it.condition.in_words(isa)])));
    tables.check("predicate_feature",
        "p.name, f.record, t.negated; JOIN predicate p ON p.id = t.predicate JOIN feature f ON f.id = t.feature",
        isa.predicates.iter().flat_map(|it| {
            it.condition.features().into_iter().map(|(id, negated)| json!([it.name, feature(id), u8::from(negated)]))
        }));
    tables.check("requirement", "t.id, json(names); JOIN needs ON needs.id = t.id",
        isa.requirements.entries().map(|(id, _)| json!([id, predicate_names(atlas, id)])));
    tables.check("requirement_predicate", "t.requirement, p.name; JOIN predicate p ON p.id = t.predicate",
        isa.requirements.entries().flat_map(|(id, _)| predicate_names(atlas, id).into_iter().map(move |it| json!([id, it]))));
}

#[rustfmt::skip]
fn check_records(tables: &mut Unchecked, atlas: &Atlas) {
    let (isa, origins) = (atlas.isa(), atlas.catalog.origins());
    tables.check("mnemonic", "t.id, t.name, json(names), t.summary; JOIN gpus ON gpus.id = t.gpu_set",
        isa.mnemonics.entries().map(|(id, it)| {
            let gpus = gpu_names(atlas, isa.gpus_with(id));
            json!([id, it.name, gpus, gpus.first().map(|_| atlas.summary(id, None))])
        }));
    tables.check("alias", "a.name, b.name, json(names);
        JOIN mnemonic a ON a.id = t.name JOIN mnemonic b ON b.id = t.mnemonic JOIN gpus ON gpus.id = t.gpu_set",
        isa.aliases.iter().filter(|it| it.kind != AliasKind::Internal)
            .map(|it| json!([isa.name(it.from), isa.name(it.to), gpu_names(atlas, isa.gpu_sets[it.gpus])])));
    tables.check("operand_class", "t.id, t.name, t.is_token",
        isa.classes.entries().map(|(id, it)| json!([id, it.name, u8::from(it.is_token)])));
    tables.check("shape", "t.id, t.bytes, t.syntax", isa.shapes.entries().map(|(id, it)| json!([id, it.size, it.syntax.trim()])));
    tables.check("shape_operand", "t.shape, t.position, t.name, c.name, t.is_result; JOIN operand_class c ON c.id = t.operand_class",
        isa.shapes.entries().flat_map(|(id, shape)| (0..).zip(&shape.operands).map(move |(position, &operand)| {
            let it = &isa.operands[operand];
            json!([id, position, it.name, isa.classes[it.class].name, u8::from(it.is_result)])
        })));
    tables.check("shape_bits", "t.shape, o.name, t.value_bit, t.instruction_bit, t.width;
        JOIN shape_operand o ON (o.shape, o.position) = (t.shape, t.position)",
        isa.shapes.entries().flat_map(|(id, shape)| shape.layout.iter().map(move |run| {
            json!([id, isa.operands[shape.operands[usize::from(run.operand)]].name, run.from, run.at, run.width])
        })));
    tables.check("behaviour", "t.id", isa.behaviours.entries().map(|(id, _)| json!([id])));
    tables.check("behaviour_fact", "t.behaviour, t.kind, t.name",
        isa.behaviours.entries().flat_map(|(id, it)| {
            let flags = it.flags.iter().map(move |flag| json!([id, "flag", flag.name()]));
            let reads = it.reads.iter().map(move |name| json!([id, "reads", name]));
            flags.chain(reads).chain(it.writes.iter().map(move |name| json!([id, "writes", name])))
        }));
    tables.check("record", "t.id, t.name, m.name, t.operation, t.format, t.variant, t.opcode, t.shape, t.behaviour,
        json(needs.names), json(gpus.names), t.assembles;
        JOIN mnemonic m ON m.id = t.mnemonic JOIN needs ON needs.id = t.requirement JOIN gpus ON gpus.id = t.gpu_set",
        isa.records.entries().map(|(id, it)| json!([
            id, origins.of(id).name, isa.name(it.mnemonic), origins.operation(id), isa.format_of(it), it.variant.name(),
            it.opcode, it.shape, it.behaviour, predicate_names(atlas, it.requirement), gpu_names(atlas, isa.gpus_of(it)),
            u8::from(it.assembles),
        ])));
}

#[rustfmt::skip]
fn check_matcher(tables: &mut Unchecked, atlas: &Atlas) {
    let (isa, origins) = (atlas.isa(), atlas.catalog.origins());
    let converters = BTreeSet::from_iter(isa.rows.iter().map(|row| (&isa.words[row.converter], row.converter)));
    tables.check("converter", "t.name, t.id", converters.iter().map(|it| json!(it)));
    tables.check("signature", "t.id", isa.signatures.entries().map(|(id, _)| json!([id])));
    tables.check("signature_class", "t.signature, t.position, c.name; JOIN operand_class c ON c.id = t.operand_class",
        isa.signatures.entries().flat_map(|(id, it)| {
            (0..).zip(&it.0).map(move |(position, &class)| json!([id, position, isa.classes[class].name]))
        }));
    tables.check("matcher_row", "t.id, m.name, t.match_table, r.name, c.name, json(names), t.signature;
        JOIN mnemonic m ON m.id = t.mnemonic JOIN record r ON r.id = t.record JOIN converter c ON c.id = t.converter
        JOIN needs ON needs.id = t.requirement",
        isa.rows.entries().map(|(id, it)| json!([
            id, isa.name(it.mnemonic), it.table as u8, origins.of(it.record).name, isa.words[it.converter],
            predicate_names(atlas, it.requirement), it.signature,
        ])));
}

#[rustfmt::skip]
fn check_reverse_references(tables: &mut Unchecked, atlas: &Atlas) {
    let isa = atlas.isa();
    let rows = |cells: &str, joins: &str| format!(
        "m.name, {cells}, json(names); JOIN mnemonic m ON m.id = t.mnemonic JOIN gpus ON gpus.id = t.gpu_set {joins}"
    );
    tables.check("mnemonic_opcode", &rows("t.format, t.opcode", ""),
        atlas.instructions().flat_map(|id| {
            atlas.places(id).map(move |(it, gpus)| json!([isa.name(id), it.format, it.opcode, gpu_names(atlas, gpus)]))
        }));
    tables.check("mnemonic_operand", &rows("c.name, t.role", "JOIN operand_class c ON c.id = t.operand_class"),
        atlas.instructions().flat_map(|id| atlas.operand_uses(id).into_iter().map(move |((class, role), gpus)| {
            json!([isa.name(id), isa.classes[class].name, role.name(), gpu_names(atlas, gpus)])
        })));
    tables.check("mnemonic_feature", &rows("f.record", "JOIN feature f ON f.id = t.feature"),
        atlas.instructions().flat_map(|id| atlas.bringing_features(id).into_iter().map(move |(feature, gpus)| {
            json!([isa.name(id), isa.features[feature].record, gpu_names(atlas, gpus)])
        })));
    tables.check("instruction", "t.gpu, t.mnemonic, t.format, t.opcode",
        isa.gpus.entries().flat_map(|(gpu, it)| atlas.instructions().flat_map(move |id| {
            atlas.places_on(id, gpu).map(move |place| json!([it.name, isa.name(id), place.format, place.opcode]))
        })));
}

#[rustfmt::skip]
fn check_sources(tables: &mut Unchecked, catalog: &Catalog) {
    let (sources, references): (&Sources, &References) = (catalog.section().unwrap(), catalog.section().unwrap());
    let path = |file: u32| &sources.files[file as usize].path;
    tables.check("source_file", "t.id, t.isa, t.path, t.lines",
        (0..).zip(&sources.files).map(|(id, it)| json!([id, it.isa.name(), it.path, it.lines])));
    tables.check("declaration", "t.id, t.kind, t.name, f.path, t.line, t.within; JOIN source_file f ON f.id = t.file",
        (0..).zip(&sources.declarations).map(|(id, it)| json!([id, it.kind.keyword(), it.name, path(it.file), it.line, it.within])));
    tables.check("identifier", "t.id, t.name", (0..).zip(&references.identifiers).map(|(id, it)| json!([id, it.name])));
    tables.check("reference", "i.name, f.path, t.line, t.role, t.defines, t.scope;
        JOIN identifier i ON i.id = t.identifier JOIN source_file f ON f.id = t.file",
        references.identifiers.iter().flat_map(|identifier| identifier.references.iter().map(|it| {
            json!([identifier.name, path(it.file), it.line, it.role.label(), u8::from(it.role.defines()), it.scope])
        })));
}

#[rustfmt::skip]
fn check_selection(tables: &mut Unchecked, catalog: &Catalog) {
    let selection = catalog.selection();
    let operator = |id| &selection.operator(id).name;
    tables.check("operator", "t.id, t.name, t.kind, t.isa, t.signature",
        (0..).zip(&selection.operators).map(|(id, it)| json!([id, it.name, it.kind.label(), it.isa.map(Isa::name), it.signature])));
    tables.check("builtin", "t.id, t.name, t.isa, o.name, t.by_name; LEFT JOIN operator o ON o.id = t.intrinsic",
        (0..).zip(&selection.builtins).map(|(id, it)| {
            json!([id, it.name, it.isa.name(), it.intrinsic.map(operator), u8::from(it.is_matched_by_name)])
        }));
    let links = BTreeSet::from_iter(selection.patterns.iter().map(|it| {
        (operator(it.operator), it.isa.name(), &catalog.records(it.isa).get(it.record).name, it.shape.label())
    }));
    tables.check("selection", "o.name, t.isa, t.record, t.how; JOIN operator o ON o.id = t.operator", links.iter().map(|it| json!(it)));
}

#[rustfmt::skip]
fn check_ptx(tables: &mut Unchecked, catalog: &Catalog) {
    let ptx = catalog.ptx();
    tables.check("ptx_target", "t.id, t.name", (0..).zip(&ptx.targets).map(|(id, it)| json!([id, it.name])));
    tables.check("ptx_requirement", "t.id, t.least_ptx, t.is_known",
        (0..).zip(&ptx.requirements).map(|(id, it)| json!([id, it.least_ptx, u8::from(it.unknown.is_empty())])));
    tables.check("ptx_requirement_target", "t.requirement, p.name; JOIN ptx_target p ON p.id = t.target",
        (0..).zip(&ptx.requirements).flat_map(|(id, it)| it.targets.iter().map(move |&at| json!([id, ptx.targets[at as usize].name]))));
    tables.check("ptx_name", "t.id, t.name", (0..).zip(&ptx.names).map(|(id, it)| json!([id, it.name])));
    let forms = || ptx.names.iter().flat_map(|it| (0..).zip(&it.forms).map(|(position, form)| (&it.name, position, form)));
    tables.check("ptx_form", "n.name, t.position, t.opcode, t.arguments, t.requirement; JOIN ptx_name n ON n.id = t.name",
        forms().map(|(name, position, it)| json!([name, position, it.opcode, it.arguments, it.requirement])));
    tables.check("ptx_form_word", "f.opcode, t.word; JOIN ptx_form f ON (f.name, f.position) = (t.name, t.position)",
        forms().flat_map(|(.., it)| ptx.words(it).into_iter().map(|word| json!([it.opcode, word]))));
}

#[test]
fn the_queries_in_the_docs_give_what_their_comments_say() {
    let blocks = include_str!("../../docs/ingest.md").split("```sql\n").skip(1);
    let queries = blocks.flat_map(|block| block.split("```").next()).flat_map(|block| block.split_terminator(";\n"));
    let answers = Vec::from_iter(queries.map(|query| {
        let rows = block_on(sqlx::query(AssertSqlSafe(query)).fetch_all(&explorer().store.pool)).unwrap();
        let cells = |row: &sqlx::sqlite::SqliteRow| (0..row.len()).map(|at| row.get_unchecked(at)).collect();
        rows.iter().map(cells).map(|cells: Vec<String>| cells.join(" ")).collect::<BTreeSet<_>>()
    }));
    let [opcode_55, reads_m0, operands] = &answers[..] else { panic!("a query has no expected answer") };
    let is_on = |name, gpu| opcode_55.iter().any(|row| row.starts_with(name) && row.contains(gpu));
    assert!(
        is_on("ds_read2_b32 ", "gfx942") && is_on("ds_load_2addr_b32 ", "gfx1201") && !is_on("ds_read2", "gfx1201")
    );
    assert!(reads_m0.contains("s_sendmsg") && reads_m0.contains("v_movrels_b32") && !reads_m0.contains("s_mov_b32"));
    assert_eq!(Vec::from_iter(operands), ["addr 32 8", "gds 17 1", "offset0 0 8", "offset1 8 8", "vdst 56 8"]);
}
