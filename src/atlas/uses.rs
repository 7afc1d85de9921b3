//! Which operand classes an instruction uses, and for what.

use crate::catalog::{Amdgpu, ClassId, GpuId, GpuSet, MnemonicId, Operand, OperandClass, Record};

use super::{Atlas, merge};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Result,
    Source,
    Modifier,
}

impl Role {
    pub const ALL: [Self; 3] = [Self::Result, Self::Source, Self::Modifier];

    pub fn name(self) -> &'static str {
        match self {
            Self::Result => "result",
            Self::Source => "source",
            Self::Modifier => "modifier",
        }
    }

    fn of(isa: &Amdgpu, operand: &Operand) -> Self {
        let class = &isa.classes[operand.class];
        match operand.is_result {
            true => Self::Result,
            false if class.is_optional && class.registers.is_none() => Self::Modifier,
            false => Self::Source,
        }
    }
}

/// Brackets, `off` and `vcc` are classes to the matcher, but nothing to look up.
fn is_word(class: &OperandClass) -> bool {
    class.name.starts_with(|c: char| c.is_ascii_alphabetic())
        && !["off", "vcc", "vcc_lo"].contains(&class.name.as_str())
}

/// Whether an operand of a VOPD pair belongs to the half that is `mnemonic`.
fn belongs_to(record: &Record, operand: &Operand, mnemonic: MnemonicId) -> bool {
    match record.second {
        Some((second, _)) if operand.name.contains('Y') => second == mnemonic,
        Some(_) => record.mnemonic == mnemonic && (operand.name.contains('X') || !operand.name.starts_with("imm")),
        None => true,
    }
}

fn gpus_by_class(isa: &Amdgpu) -> Vec<GpuSet> {
    let (mut shapes, mut signatures) =
        (vec![GpuSet::default(); isa.shapes.len()], vec![GpuSet::default(); isa.signatures.len()]);
    let add = |set: &mut GpuSet, more| *set = *set | more;
    for row in isa.rows.iter() {
        let record = &isa.records[row.record];
        add(&mut shapes[record.shape.index()], isa.gpus_of(record));
        add(&mut signatures[row.signature.index()], isa.gpus_of(record));
    }
    let mut classes = vec![GpuSet::default(); isa.classes.len()];
    for (shape, gpus) in isa.shapes.iter().zip(shapes) {
        shape.operands.iter().for_each(|&operand| add(&mut classes[isa.operands[operand].class.index()], gpus));
    }
    for (signature, gpus) in isa.signatures.iter().zip(signatures) {
        signature.0.iter().for_each(|class| add(&mut classes[class.index()], gpus));
    }
    classes
}

impl Atlas {
    /// The GPUs whose records name a class. The assembler may still refuse it on some.
    pub fn gpus_naming(&self, class: ClassId) -> GpuSet {
        self.tables.class_gpus.get_or_init(|| gpus_by_class(self.isa()))[class.index()]
    }

    /// A register class and those that take the same kind and number of registers on `gpu`, or with none on every GPU.
    /// LLVM tells them apart for the sake of alignment or of a few special registers.
    pub fn twin_classes(&self, id: ClassId, gpu: Option<GpuId>) -> Vec<ClassId> {
        let isa = self.isa();
        let has_agprs = gpu.is_none_or(|gpu| self.features_of(gpu).has_named(isa, "mai-insts"));
        let key = |class: &OperandClass| {
            let it = &isa.register_classes[class.registers.filter(|_| class.constants.is_none())?];
            Some((it.bits, it.vgprs, it.sgprs, it.agprs && has_agprs))
        };
        let Some(own) = key(&isa.classes[id]) else { return vec![id] };
        isa.classes.entries().filter(|(_, class)| key(class) == Some(own)).map(|(twin, _)| twin).collect()
    }

    pub fn operand_uses(&self, mnemonic: MnemonicId) -> Vec<((ClassId, Role), GpuSet)> {
        let isa = self.isa();
        let mut uses = Vec::new();
        for (_, record) in self.records(mnemonic) {
            let shape = &isa.shapes[record.shape];
            for (position, operand) in isa.operands_of(record).enumerate() {
                let is_encoded = shape.layout.iter().any(|run| usize::from(run.operand) == position);
                if (is_encoded || shape.syntax.contains(&format!("${}", operand.name)))
                    && belongs_to(record, operand, mnemonic)
                {
                    uses.push(((operand.class, Role::of(isa, operand)), isa.gpus_of(record)));
                }
            }
        }
        // Words such as `offen` are in no record's operands, only in the rows that lead to it.
        for row in isa.rows_of(mnemonic).filter(|row| isa.records[row.record].second.is_none()) {
            let gpus = isa.gpus_of(&isa.records[row.record]) & isa.gpus_with(mnemonic);
            let tokens = isa.signatures[row.signature].0.iter().filter(|&&class| isa.classes[class].is_token);
            uses.extend(tokens.map(|&class| ((class, Role::Modifier), gpus)));
        }
        merge(uses.into_iter().filter(|&((class, _), _)| is_word(&isa.classes[class])))
    }
}
