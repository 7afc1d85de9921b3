//! The operands that some rule or kind asks a form for.

macro_rules! slots {
    ($($slot:ident = $name:literal,)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub(crate) enum Slot { $($slot,)* Other }

        impl Slot {
            pub fn named(name: &str) -> Self {
                match name { $($name => Self::$slot,)* _ => Self::Other }
            }

            /// As LLVM's records have it.
            pub fn name(self) -> &'static str {
                match self { $(Self::$slot => $name,)* Self::Other => "" }
            }
        }
    };
}

slots! {
    A16 = "a16",
    Addr = "addr",
    Attrchan = "attrchan",
    BankMask = "bank_mask",
    Blgp = "blgp",
    BoundCtrl = "bound_ctrl",
    Cbsz = "cbsz",
    Clamp = "clamp",
    Compr = "compr",
    Cpol = "cpol",
    D16 = "d16",
    Data0 = "data0",
    Data1 = "data1",
    Dim = "dim",
    Dmask = "dmask",
    Dpp8 = "dpp8",
    DppCtrl = "dpp_ctrl",
    DstSel = "dst_sel",
    DstUnused = "dst_unused",
    En = "en",
    Fi = "fi",
    Format = "format",
    Gds = "gds",
    Idx = "idx",
    Imm = "imm",
    MatrixAFmt = "matrix_a_fmt",
    MatrixAScale = "matrix_a_scale",
    MatrixAScaleFmt = "matrix_a_scale_fmt",
    MatrixBFmt = "matrix_b_fmt",
    MatrixBScaleFmt = "matrix_b_scale_fmt",
    NegHi = "neg_hi",
    NegLo = "neg_lo",
    Offset = "offset",
    Old = "old",
    OpSel = "op_sel",
    OpSelHi = "op_sel_hi",
    R128 = "r128",
    RowMask = "row_mask",
    Saddr = "saddr",
    ScaleSrc0 = "scale_src0",
    Sdst = "sdst",
    Simm16 = "simm16",
    Soffset = "soffset",
    Src0 = "src0",
    Src1 = "src1",
    Src2 = "src2",
    Src3 = "src3",
    Src0Modifiers = "src0_modifiers",
    Src1Modifiers = "src1_modifiers",
    Src2Modifiers = "src2_modifiers",
    Tfe = "tfe",
    Vaddr = "vaddr",
    Vaddr0 = "vaddr0",
    Vaddr1 = "vaddr1",
    Vaddr2 = "vaddr2",
    Vdata = "vdata",
    Vdst = "vdst",
    VdstX = "vdstX",
    Src0X = "src0X",
    Vsrc1X = "vsrc1X",
    Vsrc2X = "vsrc2X",
    Src2X = "src2X",
    VdstY = "vdstY",
    Src0Y = "src0Y",
    Vsrc1Y = "vsrc1Y",
    Vsrc2Y = "vsrc2Y",
    Src2Y = "src2Y",
}

impl Slot {
    pub const COUNT: usize = Self::Other as usize + 1;
}
