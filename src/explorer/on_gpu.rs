//! For questions that make sense only of an instruction on a GPU that has it.

use isadex::catalog::{GpuId, MnemonicId};

use super::{Error, Explorer, Result};
use crate::urls::Urls;

impl Explorer {
    pub fn instruction_on(&self, mnemonic: &str, gpu: &str) -> Result<(MnemonicId, GpuId)> {
        let gpu = self.reference.find_gpu(gpu)?;
        let mnemonic = self.reference.find_instruction(mnemonic, Some(gpu))?;
        if self.reference.has(gpu, mnemonic) {
            return Ok((mnemonic, gpu));
        }
        let isa = self.reference.isa();
        let (name, others) = (isa.name(mnemonic), isa.gpu_ranges(isa.gpus_with(mnemonic)));
        let message = format!("{} has no {name}, which is on {others}.", self.reference.gpu_name(gpu));
        Err(Error::not_found(message).suggesting([self.urls.link(name, Urls::instruction)]))
    }
}
