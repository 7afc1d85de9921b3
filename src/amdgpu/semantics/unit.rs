//! The broad kind of work that an instruction is.

use super::Flow;
use crate::amdgpu::isa::instruction::Instruction;
use crate::catalog::Flag;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Unit {
    Matrix,
    /// Waits, barriers, and what only spaces other instructions.
    Wait,
    ControlFlow,
    Lds,
    ScalarMemory,
    VectorAlu,
    ScalarAlu,
    /// Exports too.
    VectorMemory,
}

impl Unit {
    pub fn name(self) -> &'static str {
        match self {
            Self::Matrix => "matrix",
            Self::Wait => "waits",
            Self::ControlFlow => "control flow",
            Self::Lds => "LDS",
            Self::ScalarMemory => "scalar memory",
            Self::VectorAlu => "vector ALU",
            Self::ScalarAlu => "scalar ALU",
            Self::VectorMemory => "vector memory and export",
        }
    }
}

impl Instruction<'_> {
    pub fn unit(&self) -> Unit {
        let flags = self.form.flags;
        match () {
            () if flags.any([Flag::Mai, Flag::Wmma, Flag::Swmmac]) && !flags.has(Flag::AccumulatorMove) => Unit::Matrix,
            () if flags.any([Flag::Wait, Flag::Pause]) => Unit::Wait,
            () if flags.has(Flag::Trap) || self.flow() != Flow::Next => Unit::ControlFlow,
            () if flags.any([Flag::Ds, Flag::LdsDirect]) => Unit::Lds,
            () if flags.has(Flag::ScalarMemory) => Unit::ScalarMemory,
            () if flags.is_vector_memory() || flags.has(Flag::Export) => Unit::VectorMemory,
            () if flags.has(Flag::Salu) => Unit::ScalarAlu,
            () => Unit::VectorAlu,
        }
    }
}
