//! Distils the AMDGPU instruction set from its records and matcher tables.

mod build;
mod corrections;
mod instruction;
mod matcher;
mod operands;
mod processors;

use anyhow::{Result, ensure};
use instruction::Instruction;
use isadex::catalog::Flags;
use isadex::catalog::ImageOperation;
use rustc_hash::FxHashMap;

use super::dump::Def;
pub(super) use matcher::read_matcher;
use processors::{Processors, owned};

use operands::Operands;

/// Keeps what the catalog needs of each record as the dump streams past.
#[derive(Default)]
pub(super) struct Collector {
    processors: Processors,
    operands: Operands,
    instructions: Vec<Instruction>,
    /// By `PseudoInstr`: the pseudo's record name and mnemonic.
    pseudos: FxHashMap<String, (String, String)>,
    /// By the value of `TSFlags`: the flags that pseudos with that value have.
    packed_flags: FxHashMap<i64, Flags>,
    images: FxHashMap<String, ImageOperation>,
    renames: Vec<Rename>,
}

struct Rename {
    from: String,
    to: String,
    predicates: Vec<String>,
}

fn image_operation(def: &Def) -> ImageOperation {
    ImageOperation {
        name: def.name.to_lowercase(),
        extra_addresses: def.number("NumExtraArgs").unwrap_or(0) as u8,
        gradients: def.flag("Gradients"),
        g16: def.flag("G16"),
        coordinates: def.flag("Coordinates"),
        lod_clamp_or_mip: def.flag("LodOrClampOrMip"),
        atomic: def.flag("Atomic"),
        gather4: def.flag("Gather4"),
        msaa: def.flag("MSAA"),
        bvh: def.flag("BVH"),
        a16: def.flag("A16"),
        no_return: def.flag("NoReturn"),
    }
}

impl Collector {
    pub fn take(&mut self, def: &Def) {
        // An instruction's record may be an alias too.
        if def.is_a("MnemonicAlias") {
            let predicates = owned(def.defs("Predicates"));
            let [from, to] = ["FromMnemonic", "ToMnemonic"].map(|field| def.text(field).to_lowercase());
            self.renames.push(Rename { from, to, predicates });
        }
        if def.is_a("InstSI") {
            if def.has("Inst") && !def.flag("isPseudo") && !def.flag("isCodeGenOnly") {
                self.instructions.push(Instruction::read(def));
            } else if def.has("PseudoInstr") {
                let flags = self.packed_flags.entry(def.number("TSFlags").unwrap_or(0)).or_default();
                *flags = *flags | instruction::packed_flags(def);
                self.pseudos
                    .entry(def.text("PseudoInstr"))
                    .or_insert_with(|| (def.name.to_owned(), def.text("Mnemonic")));
            }
        } else if def.is_a("MIMGBaseOpcode") {
            self.images.insert(def.name.to_owned(), image_operation(def));
        } else {
            self.processors.take(def);
            self.operands.take(def);
        }
    }

    pub fn check_complete(&self) -> Result<()> {
        ensure!(
            !self.instructions.is_empty() && self.processors.has_gpus(),
            "it holds no AMDGPU instructions or no GPUs; it must be llvm-tblgen's --print-detailed-records of AMDGPU.td"
        );
        Ok(())
    }
}
