//! What a register is, from its text alone.

use crate::amdgpu::isa::Target;
use crate::amdgpu::syntax::cursor::Cursor;
use crate::amdgpu::syntax::expr::NoSymbols;
use crate::amdgpu::syntax::register_syntax::parse_register;

impl Target {
    /// `vector registers v[2:3]`, or `vcc, the vector condition code`. `None` unless the text is a register of this GPU.
    pub fn describe_register(&self, text: &str) -> Option<String> {
        let register = parse_register(&mut Cursor::new(text), &NoSymbols, &self.chip).ok()??;
        register.exists(&self.chip).then(|| register.meaning())
    }
}
