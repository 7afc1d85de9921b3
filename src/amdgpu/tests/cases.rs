//! Random instructions, and near misses of them, as bytes and as text.

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

use crate::amdgpu::isa::Target;
use crate::amdgpu::isa::form::{Field, Form};
use crate::amdgpu::isa::instruction::Instruction;
use crate::amdgpu::isa::operand::Source;
use crate::amdgpu::syntax::register::{ACCUMULATOR, HIGH_HALF, Register, VECTOR};
use crate::catalog::RecordId;

const OPERANDS: &str = "v1 v2 v127 v128 v255 v1.l v2.h v200.h a1 s1 s2 s101 s102 s104 s105 ttmp3 ttmp14 v[2:3] v[3:4] v[4:6] v[4:7] v[8:15] a[2:3] \
    a[4:7] s[2:3] s[4:7] s[8:15] s[1:2] s[100:103] ttmp[4:5] [v4,v5] [s2,s3] v[1+1] vcc vcc_lo vcc_hi exec exec_lo exec_hi m0 null off scc vccz \
    src_shared_base pops_exiting_wave_id lds_direct flat_scratch flat_scratch_lo xnack_mask tba tma_hi 0 1 64 65 -1 -16 -17 255 0x3800 0x3f80 \
    0xffff 0x10000 0x3f800000 0x7fffffff 0x80000000 0xffffffff 0x100000000 0x3ff0000000000000 -0x8000 0.5 -1.0 4.0 0.0 -0.0 1.5 0.1 1e10 1e-10 \
    0.15915494 0.15915494309189532 2+3 (1<<4)|1 -v1 |v1| -|v2| -s1 abs(s2) neg(v3) -v[2:3] |v[2:3]| -v1.l sext(v1) sext(1) neg(1.0) |-2| \
    -|0.5| abs(-1.5) neg(2) lit(1) lit(1.5) lit(-1) lit64(1) lit64(0x123456789) lit64(1.0) v[255:256] src_flat_scratch_base_lo src_flat_scratch_base_hi";

const MODIFIERS: &str = "clamp noclamp mul:2 mul:4 div:2 mul:1 mul:3 glc slc dlc scc sc0 sc1 nt noglc gds lds tfe offen idxen addr64 offset:0 \
    offset:1 offset:-1 offset:2048 offset:4095 offset:4096 offset:65536 offset:-4097 offset:8388608 offset0:255 offset1:256 dmask:0x3 dmask:0xf \
    dmask:0 unorm da r128 a16 d16 lwe dim:2D dim:SQ_RSRC_IMG_3D dim:2D_MSAA op_sel:[1,0] op_sel:[0,1,1] op_sel:[1,1,1,1] op_sel:[0,0,0,1] \
    op_sel_hi:[0,1] op_sel_hi:[1,1,1] neg_lo:[1,0,1] neg_hi:[0,1] row_shl:1 row_shr:16 row_mirror wave_shl:1 row_bcast:15 row_share:3 \
    row_newbcast:2 row_xmask:1 quad_perm:[3,2,1,0] dpp8:[0,1,2,3,4,5,6,7] row_mask:0x3 bank_mask:0x1 bound_ctrl:0 bound_ctrl:1 fi:0 fi:1 \
    dst_sel:WORD_1 dst_unused:UNUSED_PAD src0_sel:BYTE_2 src1_sel:WORD_0 high compr vm done row_en cbsz:2 abid:1 blgp:4 neg:[1,0,1] byte_sel:3 \
    bitop3:0x96 index_key:1 wait_exp:3 th:TH_LOAD_NT th:TH_STORE_HT th:TH_ATOMIC_RETURN th:TH_LOAD_BYPASS th:TH_DEFAULT scope:SCOPE_SYS \
    scope:SCOPE_SE format:[BUF_FMT_32_FLOAT] format:[BUF_DATA_FORMAT_32,BUF_NUM_FORMAT_UINT] format:22 vmcnt(1) lgkmcnt_sat(99) expcnt(8) \
    nv nonv scale_offset nolds nodone scale_sel:3 matrix_a_fmt:MATRIX_FMT_FP4 matrix_b_scale:MATRIX_SCALE_ROW1 matrix_a_scale_fmt:1";

pub(super) struct Generator<'t> {
    target: &'t Target,
    random: TestRng,
}

impl<'t> Generator<'t> {
    pub fn new(target: &'t Target, seed: u64) -> Self {
        let seed: Vec<u8> = seed.to_le_bytes().into_iter().chain(target.gpu().bytes()).cycle().take(32).collect();
        Self { target, random: TestRng::from_seed(RngAlgorithm::ChaCha, &seed) }
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.random.next_u32() as usize % bound
    }

    fn one_of<'a>(&mut self, words: &'a str) -> &'a str {
        words.split_whitespace().nth(self.below(words.split_whitespace().count())).unwrap()
    }

    /// Mostly a code that the operand takes.
    fn source_code(&mut self, source: &Source) -> u32 {
        let set = &source.registers;
        let number = self.random.next_u32();
        match self.below(10) {
            0 => number & 0x3ff,
            1 if source.constants.is_some() => 128 + number % 81,
            2 if source.constants.is_some() => [240 + number % 9, 255, 255, 254][self.below(4)],
            3 if set.sgprs => {
                let code =
                    [102, 104, 106, 107, 108, 112, 124, 125, 126, 127, 230, 231, 235, 239, 251, 253][self.below(16)];
                // The first arm already draws registers that this GPU lacks.
                Register::from_code(code, set, &self.target.chip).map_or(106, |_| code)
            }
            choice if set.sgprs && (choice == 4 || set.vgprs == 0) => number % 96 / 4 * 4,
            choice => {
                let file = if set.agprs && (set.vgprs == 0 || choice == 5) { VECTOR | ACCUMULATOR } else { VECTOR };
                let index = number % if choice < 7 { 256 } else { 96 };
                file | index & if choice == 9 { !0 } else { !1 } | number & HIGH_HALF
            }
        }
    }

    fn value(&mut self, field: &Field, plain: u32) -> u32 {
        match (field.source(), self.below(4)) {
            (Some(source), _) => self.source_code(source),
            (None, 0) => self.random.next_u32(),
            (None, 1) => self.random.next_u32() & self.random.next_u32() & self.random.next_u32(),
            (None, _) => plain,
        }
    }

    /// The record's bits with random operands and a literal, and now and then one more bit flipped.
    pub fn bytes(&mut self, record: RecordId) -> Vec<u8> {
        let form: &Form = self.target.form(record);
        let example = self.target.example(record).map(|example| self.target.decode(example.encoded.bytes()));
        let plain = example.and_then(|decoded| decoded.instruction().copied());
        let mut instruction = Instruction::new(form, &self.target.chip);
        for field in &form.fields {
            instruction.set(field, self.value(field, plain.map_or(0, |plain| plain.value(field))));
        }
        let any = self.random.next_u64();
        instruction.literal = [any, any & 0xffff, any % 80, 0x3f80_0000, 0x3800, any << 32][self.below(6)];
        instruction.literal_dwords = 2;
        let mut bytes = [0; _];
        instruction.pack(&mut bytes);
        if self.below(4) == 0 {
            let bit = self.below(usize::from(form.dwords) * 32);
            bytes[bit / 8] ^= 1 << (bit % 8);
        }
        bytes.into()
    }

    /// A line with one thing changed, added or taken away.
    pub fn near_miss(&mut self, line: &str) -> String {
        let mut depth = 0;
        let is_gap = |c| {
            depth += i32::from(matches!(c, '(' | '[')) - i32::from(matches!(c, ')' | ']'));
            c == ' ' && depth == 0
        };
        let mut words: Vec<String> = line.split(is_gap).filter(|word| !word.is_empty()).map(str::to_owned).collect();
        let operands =
            words.iter().rposition(|word| word.ends_with(',')).map_or(1, |last| last + 1).min(words.len() - 1);
        let (operand, any) = (1 + self.below(operands.max(1)), 1 + self.below(words.len()));
        match self.below(10) {
            0 => {
                words[0] = crate::catalog::Suffix::split(&words[0]).0.to_owned()
                    + ["", "", "_e32", "_e64", "_dpp", "_sdwa", "_e64_dpp"][self.below(7)]
            }
            1 if any < words.len() => drop(words.remove(any)),
            2 | 3 => words.insert(any.max(operands + 1), self.one_of(MODIFIERS).to_owned()),
            4 => {
                words.truncate(operands + 1);
                words.push(self.one_of(MODIFIERS).to_owned());
            }
            _ if operand < words.len() => {
                words[operand] =
                    format!("{}{}", self.one_of(OPERANDS), if words[operand].ends_with(',') { "," } else { "" })
            }
            _ => words.push(self.one_of(OPERANDS).to_owned()),
        }
        if self.below(3) == 0 {
            words[0] = crate::catalog::Suffix::split(&words[0]).0.to_owned();
        }
        words.join(" ")
    }
}
