//! Writes the AMDGPU catalog into the tables of `catalog.sql`.

use std::collections::BTreeSet;

use isadex::catalog::{AliasKind, Amdgpu, GpuSet, Interner};
use sqlx::{Result, SqliteConnection};

use super::{insert, row};
use isadex::atlas::Atlas;

pub(crate) async fn write(database: &mut SqliteConnection, atlas: &Atlas) -> Result<()> {
    let isa = atlas.isa();
    // The catalog's sets come first and keep their ids; the reverse references add more.
    let mut sets = Interner::default();
    isa.gpu_sets.iter().for_each(|&set| _ = sets.intern(set));
    write_gpus(database, isa).await?;
    write_requirements(database, isa).await?;
    write_shapes(database, isa).await?;
    write_instructions(database, atlas, &mut sets).await?;
    write_matcher(database, isa).await?;
    write_reverse_references(database, atlas, &mut sets).await?;
    insert(database, "gpu_set", sets.table.entries().map(|(id, &set)| row![id, isa.gpu_ranges(set)])).await?;
    let members = sets.table.entries().flat_map(|(id, set)| set.iter().map(move |gpu| row![id, gpu]));
    insert(database, "gpu_set_member", members).await
}

async fn write_gpus(database: &mut SqliteConnection, isa: &Amdgpu) -> Result<()> {
    let gpus = || isa.gpus.entries();
    let rows = gpus().map(|(id, gpu)| row![id, &gpu.name, gpu.architecture(), gpu.generation, gpu.wave_sizes[0]]);
    insert(database, "gpu", rows).await?;
    let names = gpus().flat_map(|(id, gpu)| gpu.other_names.iter().map(move |name| row![id, name, "llvm"]));
    let products = gpus().flat_map(|(id, gpu)| gpu.products().into_iter().map(move |name| row![id, name, "product"]));
    insert(database, "gpu_name", names.chain(products)).await?;

    let features = || isa.features.entries();
    insert(database, "feature", features().map(|(id, feature)| row![id, &feature.name, &feature.record])).await?;
    let implied = features().flat_map(|(id, feature)| feature.implies.iter().map(move |&implied| row![id, implied]));
    insert(database, "feature_implies", implied).await?;
    let held =
        gpus().flat_map(|(id, gpu)| gpu.feature_set(isa).iter().map(|feature| row![id, feature]).collect::<Vec<_>>());
    insert(database, "gpu_feature", held).await
}

async fn write_requirements(database: &mut SqliteConnection, isa: &Amdgpu) -> Result<()> {
    let predicates = || isa.predicates.entries();
    let rows = predicates().map(|(id, predicate)| row![id, &predicate.name, predicate.condition.in_words(isa)]);
    insert(database, "predicate", rows).await?;
    let tested = predicates().flat_map(|(id, predicate)| {
        predicate.condition.features().into_iter().map(move |(feature, negated)| row![id, feature, negated])
    });
    insert(database, "predicate_feature", tested).await?;
    insert(database, "requirement", isa.requirements.entries().map(|(id, _)| row![id])).await?;
    let parts =
        isa.requirements.entries().flat_map(|(id, all)| all.0.iter().map(move |&predicate| row![id, predicate]));
    insert(database, "requirement_predicate", parts).await
}

async fn write_shapes(database: &mut SqliteConnection, isa: &Amdgpu) -> Result<()> {
    insert(database, "operand_class", isa.classes.entries().map(|(id, class)| row![id, &class.name, class.is_token]))
        .await?;
    let shapes = || isa.shapes.entries();
    insert(database, "shape", shapes().map(|(id, shape)| row![id, shape.size, shape.syntax.trim()])).await?;
    let operands = shapes().flat_map(|(id, shape)| {
        let operands = shape.operands.iter().map(|&operand| &isa.operands[operand]).enumerate();
        operands.map(move |(position, operand)| row![id, position, &operand.name, operand.class, operand.is_result])
    });
    insert(database, "shape_operand", operands).await?;
    let runs = shapes()
        .flat_map(|(id, shape)| shape.layout.iter().map(move |run| row![id, run.operand, run.from, run.at, run.width]));
    insert(database, "shape_bits", runs).await?;

    insert(database, "behaviour", isa.behaviours.entries().map(|(id, _)| row![id])).await?;
    let facts = isa.behaviours.entries().flat_map(|(id, behaviour)| {
        let registers = [("reads", &behaviour.reads), ("writes", &behaviour.writes)].into_iter();
        let registers = registers.flat_map(move |(kind, names)| names.iter().map(move |name| row![id, kind, name]));
        behaviour.flags.iter().map(move |flag| row![id, "flag", flag.name()]).chain(registers)
    });
    insert(database, "behaviour_fact", facts).await
}

async fn write_instructions(database: &mut SqliteConnection, atlas: &Atlas, sets: &mut Interner<GpuSet>) -> Result<()> {
    let (isa, origins) = (atlas.isa(), atlas.catalog.origins());
    let mnemonics = isa.mnemonics.entries().map(|(id, mnemonic)| {
        let summary = (!isa.gpus_with(id).is_empty()).then(|| atlas.summary(id, None));
        row![id, &mnemonic.name, sets.intern(isa.gpus_with(id)), summary]
    });
    insert(database, "mnemonic", mnemonics).await?;
    let aliases = isa.aliases.iter().filter(|alias| alias.kind != AliasKind::Internal);
    insert(database, "alias", aliases.map(|alias| row![alias.from, alias.to, sets.intern(isa.gpu_sets[alias.gpus])]))
        .await?;
    let records = isa.records.entries().map(|(id, record)| {
        row![
            id,
            &origins.of(id).name,
            record.mnemonic,
            origins.operation(id),
            isa.format_of(record),
            record.variant.name(),
            record.opcode,
            record.shape,
            record.behaviour,
            record.requirement,
            sets.intern(isa.gpus_of(record)),
            record.assembles,
        ]
    });
    insert(database, "record", records).await
}

async fn write_matcher(database: &mut SqliteConnection, isa: &Amdgpu) -> Result<()> {
    let converters: BTreeSet<_> = isa.rows.iter().map(|row| row.converter).collect();
    insert(database, "converter", converters.into_iter().map(|id| row![id, &isa.words[id]])).await?;
    insert(database, "signature", isa.signatures.entries().map(|(id, _)| row![id])).await?;
    let classes = isa.signatures.entries().flat_map(|(id, signature)| {
        signature.0.iter().enumerate().map(move |(position, &class)| row![id, position, class])
    });
    insert(database, "signature_class", classes).await?;
    let rows = isa.rows.entries().map(|(id, row)| {
        row![id, row.mnemonic, row.table as u8, row.record, row.converter, row.requirement, row.signature]
    });
    insert(database, "matcher_row", rows).await
}

async fn write_reverse_references(
    database: &mut SqliteConnection,
    atlas: &Atlas,
    sets: &mut Interner<GpuSet>,
) -> Result<()> {
    let (mut opcodes, mut operands, mut features) = (Vec::new(), Vec::new(), Vec::new());
    for id in atlas.instructions() {
        for (place, gpus) in atlas.places(id) {
            opcodes.push(row![id, place.format, place.opcode, sets.intern(gpus)]);
        }
        for ((class, role), gpus) in atlas.operand_uses(id) {
            operands.push(row![class, id, role.name(), sets.intern(gpus)]);
        }
        for (feature, gpus) in atlas.bringing_features(id) {
            features.push(row![feature, id, sets.intern(gpus)]);
        }
    }
    insert(database, "mnemonic_opcode", opcodes).await?;
    insert(database, "mnemonic_operand", operands).await?;
    insert(database, "mnemonic_feature", features).await
}
