//! Joins the collected records and the matcher rows into the catalog's tables.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use isadex::catalog::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::instruction::Instruction;
use super::matcher::Matcher;
use super::processors::gpus_by_requirement;
use super::{Collector, Rename, corrections};

/// Parts of LLVM's names that tell two records of one operation apart.
const INTERNAL_PARTS: [&str; 6] = ["_t16", "_fake16", "_nosdst", "_vgprcd", "_e32", "_e64"];

#[derive(Default)]
struct Builder {
    isa: Amdgpu,
    requirements: Interner<Requirement>,
    gpu_sets: Interner<GpuSet>,
    shapes: Interner<Shape>,
    behaviours: Interner<Behaviour>,
    images: Interner<ImageOperation>,
    signatures: Interner<Signature>,
    words: Interner<String>,
    /// By requirement index.
    meeting: Vec<GpuSet>,
}

fn mnemonic_of(instruction: &Instruction) -> &str {
    Suffix::split(&instruction.printed_name).0
}

fn second_mnemonic_of(instruction: &Instruction) -> Option<&str> {
    instruction.syntax.split_once(":: ")?.1.split([' ', '$']).next()
}

/// The source fields that a record fixes at 0 because it has no operand there. The hardware does not read them.
fn unused_sources(instruction: &Instruction, format: &FormatLayout) -> u128 {
    const SOURCES: [&str; 14] = [
        "src0", "src1", "src2", "vsrc1", "ssrc0", "ssrc1", "vsrc1X", "vsrc1Y", "vsrc2X", "vsrc2Y", "addr", "data0",
        "data1", "vaddr",
    ];
    let masks = SOURCES
        .into_iter()
        .filter_map(|name| format.field(name))
        .map(|field| field.bits.iter().map(|&(high, low)| ((1u128 << (high - low + 1)) - 1) << low).sum::<u128>());
    // The word of zeros has a record of its own, `v_illegal`, and is no opcode.
    masks
        .filter(|mask| instruction.fixed & mask == *mask && instruction.bits & mask == 0 && instruction.bits != 0)
        .sum()
}

impl Builder {
    /// Predicates that only LLVM's code generator tests are left out.
    fn requirement(&mut self, names: &[String]) -> RequirementId {
        let mut predicates = Vec::new();
        for id in names.iter().filter_map(|name| self.isa.predicates.find(|predicate| predicate.name == *name)) {
            if !predicates.contains(&id) {
                predicates.push(id);
            }
        }
        self.requirements.intern(Requirement(predicates))
    }

    fn mnemonic(&self, name: &str) -> MnemonicId {
        self.isa.mnemonic_named(name).expect("every name was listed first")
    }

    fn add_names_and_requirements(&mut self, collected: &Collector, matcher: &Matcher) {
        let mut names = BTreeSet::new();
        for instruction in &collected.instructions {
            names.insert(mnemonic_of(instruction));
            names.extend(second_mnemonic_of(instruction));
            self.requirement(&instruction.predicates);
        }
        for row in &matcher.rows {
            names.insert(&row.mnemonic);
            self.requirement(&row.predicates);
        }
        for rename in &collected.renames {
            names.extend([rename.from.as_str(), rename.to.as_str()]);
            self.requirement(&rename.predicates);
        }
        let gpus = self.gpu_sets.intern(GpuSet::default());
        self.isa.mnemonics = names.into_iter().map(|name| Mnemonic::new(name.to_owned(), gpus)).collect();
        self.isa.requirements = self.requirements.table.iter().cloned().collect();
        self.meeting = gpus_by_requirement(&self.isa);
    }

    /// The generation whose format table names a record's bits. A record that no GPU has in its
    /// default mode goes by its decoder namespace; the image records without one are gfx9's.
    fn generation(&self, instruction: &Instruction, gpus: GpuSet) -> u8 {
        let by_gpu = gpus.iter().next().map(|gpu| self.isa.gpus[gpu].generation);
        let otherwise =
            if instruction.has(Flag::Mimg) { 9 } else { self.isa.gpus.last().map_or(0, |gpu| gpu.generation) };
        by_gpu.or_else(|| namespace_generation(instruction.namespace.as_deref()?)).unwrap_or(otherwise)
    }

    fn add_record(&mut self, collected: &mut Collector, instruction: &Instruction, assembles: bool) {
        let requirement = self.requirement(&instruction.predicates);
        let mut gpus = self.meeting[requirement.index()];
        // Some records carry too few predicates, so only their namespace says where they apply.
        if let Some(namespace) = &instruction.namespace {
            gpus = gpus
                .iter()
                .filter(|&gpu| self.isa.namespace_serves(namespace, instruction.image.is_some(), gpu))
                .collect();
        }
        let generation = self.generation(instruction, gpus);
        let of_generation = self.isa.gpus.iter().filter(|gpu| gpu.generation == generation);
        let mut candidates = gpus.iter().map(|gpu| &self.isa.gpus[gpu]).chain(of_generation);
        let format = candidates.find_map(|gpu| FormatLayout::identify(instruction.bits, gpu));
        let opcode = |field| Some(format?.field(field)?.read(instruction.bits) as u16);

        let (mut suffix, mut syntax) = (Suffix::split(&instruction.printed_name).1, instruction.syntax.clone());
        if let Some((first_type, first_name, _)) = instruction.operands.first()
            && syntax.starts_with(&format!("${first_name}"))
            && let Some(printed) =
                instruction.destination_suffix(collected.operands.print_method(first_type), generation)
        {
            suffix = if suffix == Suffix::None { printed } else { suffix };
            syntax.insert(0, ' ');
        }
        let mut operands = Vec::new();
        for (operand_type, name, is_result) in &instruction.operands {
            operands.push(collected.operands.operand(&mut self.isa, operand_type, name, *is_result));
        }
        let (layout, ties) = (instruction.layout.clone(), instruction.ties.clone());
        let fixed = instruction.fixed & !format.map_or(0, |format| unused_sources(instruction, format));
        let shape = Shape { size: instruction.size, fixed, operands, syntax, layout, ties };
        let registers = |names: &[String]| names.iter().map(|name| collected.operands.register_name(name)).collect();
        let behaviour = Behaviour {
            flags: instruction.flags,
            reads: registers(&instruction.reads),
            writes: registers(&instruction.writes),
        };
        let image = instruction.image.as_ref().and_then(|&(ref base, data_dwords, address_dwords)| {
            let operation = self.images.intern(collected.images.get(base)?.clone());
            Some(ImageVariant { operation, data_dwords, address_dwords })
        });
        let record = Record {
            mnemonic: self.mnemonic(mnemonic_of(instruction)),
            suffix,
            format: self.words.intern(format.map_or("UNKNOWN", |format| format.name).to_owned()),
            variant: instruction.variant(),
            opcode: opcode("op"),
            second: second_mnemonic_of(instruction).map(|name| self.mnemonic(name)).zip(opcode("opy")),
            bits: instruction.bits,
            shape: self.shapes.intern(shape),
            behaviour: self.behaviours.intern(behaviour),
            requirement,
            gpus: self.gpu_sets.intern(gpus),
            assembles,
            namespace: instruction.namespace.clone().map(|name| self.words.intern(name)),
            image,
        };
        if assembles {
            for mnemonic in [record.mnemonic].into_iter().chain(record.second.map(|(second, _)| second)) {
                self.isa.mnemonics[mnemonic].gpus = self.gpu_sets.intern(self.gpus_with(mnemonic) | gpus);
            }
        }
        self.isa.records.push(record);
    }

    /// Where nothing else answers to its name, another generation's record serves too, if the GPU has its format.
    fn restore_strays(&mut self, renames: &[Rename]) {
        for id in (0..self.isa.records.len()).map(RecordId::new) {
            let Record { mnemonic, requirement, gpus, assembles, .. } = self.isa.records[id];
            let (meeting, own) = (self.meeting[requirement.index()], self.gpu_sets.table[gpus]);
            if !assembles || meeting == own {
                continue;
            }
            let (mut answered, name) = (self.gpus_with(mnemonic), self.isa.name(mnemonic).to_owned());
            for rename in renames.iter().filter(|rename| rename.from == name) {
                let requirement = self.requirement(&rename.predicates);
                answered = answered | self.meeting[requirement.index()] & self.gpus_with(self.mnemonic(&rename.to));
            }
            let (record, format) = (&self.isa.records[id], &self.words.table[self.isa.records[id].format]);
            let has_format =
                |gpu| FormatLayout::identify(record.bits, &self.isa.gpus[gpu]).is_some_and(|own| own.name == format);
            let strays: GpuSet = meeting.iter().filter(|&gpu| !answered.contains(gpu) && has_format(gpu)).collect();
            self.isa.records[id].gpus = self.gpu_sets.intern(own | strays);
            self.isa.mnemonics[mnemonic].gpus = self.gpu_sets.intern(self.gpus_with(mnemonic) | strays);
        }
    }

    fn gpus_with(&self, mnemonic: MnemonicId) -> GpuSet {
        self.gpu_sets.table[self.isa.mnemonics[mnemonic].gpus]
    }

    fn add_rows(&mut self, collected: &mut Collector, matcher: &Matcher, origins: &Origins) -> Result<()> {
        let mut rows = Vec::new();
        for row in &matcher.rows {
            let class = |name: &String| {
                collected.operands.row_class(&mut self.isa, name, matcher.tokens.get(name).map(String::as_str))
            };
            let signature = Signature(row.classes.iter().map(class).collect());
            rows.push(MatcherRow {
                mnemonic: self.mnemonic(&row.mnemonic),
                table: row.table,
                record: origins
                    .record_named(&row.record)
                    .with_context(|| format!("there is no record {}", row.record))?,
                converter: self.words.intern(row.converter.clone()),
                requirement: self.requirement(&row.predicates),
                signature: self.signatures.intern(signature),
            });
        }
        rows.sort_by_key(|row| row.mnemonic);
        self.isa.rows = rows.into_iter().collect();
        Ok(())
    }

    fn add_aliases(&mut self, renames: &[Rename]) {
        let mut aliases = BTreeSet::new();
        for Rename { from, to, predicates } in renames.iter().filter(|rename| rename.from != rename.to) {
            let is_internal = |name: &str| {
                Suffix::split(name).1 != Suffix::None || INTERNAL_PARTS.iter().any(|part| name.contains(part))
            };
            let kind = if is_internal(from) || is_internal(to) { AliasKind::Internal } else { AliasKind::Rename };
            aliases.insert((self.mnemonic(from), self.mnemonic(to), self.requirement(predicates), kind));
        }
        for row in self.isa.rows.iter() {
            let to = self.isa.records[row.record].mnemonic;
            if self.isa.name(to) != Suffix::split(self.isa.name(row.mnemonic)).0 {
                aliases.insert((row.mnemonic, to, row.requirement, AliasKind::Rows));
            }
        }
        for (from, to, requirement, kind) in aliases {
            let gpus = self.gpu_sets.intern(self.meeting[requirement.index()] & self.gpus_with(to));
            self.isa.aliases.push(Alias { from, to, requirement, gpus, kind });
        }
    }

    fn finish(self) -> Amdgpu {
        Amdgpu {
            gpu_sets: self.gpu_sets.table,
            shapes: self.shapes.table,
            behaviours: self.behaviours.table,
            images: self.images.table,
            signatures: self.signatures.table,
            words: self.words.table,
            ..self.isa
        }
    }
}

fn origins(instructions: &[Instruction], pseudos: &FxHashMap<String, (String, String)>) -> Origins {
    let mut words = Interner::default();
    let mut origin = |instruction: &Instruction| {
        let base =
            instruction.image.as_ref().map(|(base, ..)| (base.clone(), base.to_lowercase().replace("_nortn", "")));
        let (pseudo, operation) = base.or_else(|| pseudos.get(&instruction.pseudo_key).cloned()).unzip();
        let operation =
            operation.filter(|name| !name.is_empty()).unwrap_or_else(|| mnemonic_of(instruction).to_owned());
        let operation = INTERNAL_PARTS.iter().fold(operation.to_lowercase(), |name, part| name.replace(part, ""));
        Origin {
            name: instruction.name.clone(),
            pseudo: pseudo.map(|name| words.intern(name)),
            operation: words.intern(operation),
            locations: instruction.locations.iter().map(|(file, line)| (words.intern(file.clone()), *line)).collect(),
        }
    };
    let records = instructions.iter().map(&mut origin).collect();
    Origins { records, words: words.table }
}

impl Collector {
    pub fn finish(mut self, mut matcher: Matcher) -> Result<(Amdgpu, Origins)> {
        for instruction in &mut self.instructions {
            instruction.flags =
                instruction.flags | self.packed_flags.get(&instruction.packed_flags).copied().unwrap_or_default();
        }
        corrections::apply(&mut self.instructions, &mut matcher.rows)?;
        let matcher = &matcher;
        let mut builder = Builder::default();
        std::mem::take(&mut self.processors).finish(&mut builder.isa)?;
        self.operands.resolve_modes();
        builder.add_names_and_requirements(&self, matcher);

        let by_name: BTreeMap<_, _> =
            self.instructions.drain(..).map(|instruction| (instruction.name.clone(), instruction)).collect();
        let instructions: Vec<_> = by_name.into_values().collect();
        let matched: FxHashSet<&str> = matcher.rows.iter().map(|row| row.record.as_str()).collect();
        for instruction in &instructions {
            let assembles = matched.contains(instruction.name.as_str());
            builder.add_record(&mut self, instruction, assembles);
        }
        let origins = origins(&instructions, &self.pseudos);
        builder.add_rows(&mut self, matcher, &origins)?;
        builder.restore_strays(&self.renames);
        builder.add_aliases(&self.renames);
        self.operands.finish(&mut builder.isa);
        Ok((builder.finish().completed(), origins))
    }
}
