//! For questions that make sense only of an instruction on a GPU that has it.

use isadex::catalog::{GpuId, MnemonicId};

use super::{Explorer, Result};

impl Explorer {
    /// The name is taken as that GPU's assembler takes it.
    pub fn instruction_on(&self, mnemonic: &str, gpu: &str) -> Result<(MnemonicId, GpuId)> {
        let gpu = Some(self.reference.find_gpu(gpu)?);
        self.reference.settle(self.reference.find_instruction(mnemonic, gpu)?, gpu)
    }
}
