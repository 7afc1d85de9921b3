//! What is true of an instruction, as bits. Code asks for these, and never for a mnemonic's spelling.

use std::ops::{BitOr, BitOrAssign};
use std::sync::LazyLock;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{data_rows, fits_pattern};

const BY_NAME: &str = include_str!("../../data/flags.tsv");

macro_rules! flags {
    (llvm { $($llvm:ident = $field:literal,)* } own { $($(#[$doc:meta])* $own:ident,)* }) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Flag { $($llvm,)* $($(#[$doc])* $own,)* }

        impl Flag {
            /// Those that are fields of LLVM's records.
            pub const IN_LLVM: &[Self] = &[$(Self::$llvm,)*];
            const ALL: &[Self] = &[$(Self::$llvm,)* $(Self::$own,)*];

            /// As LLVM's records or `data/flags.tsv` spell it.
            pub fn name(self) -> &'static str {
                match self { $(Self::$llvm => $field,)* $(Self::$own => stringify!($own),)* }
            }

            /// As this type spells it.
            pub(crate) fn by_variant(name: &str) -> Option<Self> {
                match name { $(stringify!($llvm) => Some(Self::$llvm),)* _ => Self::named(name) }
            }

            fn named(name: &str) -> Option<Self> {
                match name { $($field => Some(Self::$llvm),)* $(stringify!($own) => Some(Self::$own),)* _ => None }
            }
        }
    };
}

flags! {
    llvm {
        Salu = "SALU",
        Valu = "VALU",
        Vop1 = "VOP1",
        Vop2 = "VOP2",
        Vopc = "VOPC",
        Vop3 = "VOP3",
        Vop3p = "VOP3P",
        Vopd3 = "VOPD3",
        Sdwa = "SDWA",
        Dpp = "DPP",
        Transcendental = "TRANS",
        Mubuf = "MUBUF",
        Mtbuf = "MTBUF",
        ScalarMemory = "SMRD",
        Mimg = "MIMG",
        Vimage = "VIMAGE",
        Vsample = "VSAMPLE",
        Export = "EXP",
        Flat = "FLAT",
        Global = "FlatGlobal",
        Scratch = "FlatScratch",
        Ds = "DS",
        Gws = "GWS",
        Vintrp = "VINTRP",
        Vinterp = "VINTERP",
        LdsDirect = "LDSDIR",
        VmCount = "VM_CNT",
        ExpCount = "EXP_CNT",
        LgkmCount = "LGKM_CNT",
        TensorCount = "TENSOR_CNT",
        AsyncCount = "ASYNC_CNT",
        Vop3OpSel = "VOP3_OPSEL",
        IntegerClamp = "IntClamp",
        Packed = "IsPacked",
        Mai = "IsMAI",
        Dot = "IsDOT",
        Wmma = "IsWMMA",
        Swmmac = "IsSWMMAC",
        ReturningAtomic = "IsAtomicRet",
        SilentAtomic = "IsAtomicNoRet",
        ScalarBuffer = "is_buffer",
        Dgemm = "is_dgemm",
        Loads = "mayLoad",
        Stores = "mayStore",
        Branch = "isBranch",
        Call = "isCall",
        Terminator = "isTerminator",
        NeverFallsThrough = "isBarrier",
        Commutable = "isCommutable",
    }
    own {
        /// Its size or bits have a shape that ingest does not know, so it is browse-only.
        UnreadableLayout,
        /// `data/corrections.tsv` adds it.
        NotInLlvm,
        /// A result keeps part of what it held, so it is read too.
        Merges,
        /// M0 is added to a register's number.
        Indexed,
        /// That register is a source in a VGPR.
        IndexedSource,
        /// That register is the result, which the record lists as its first source.
        IndexedResult,
        /// It reads M0, even where other LDS instructions do not.
        NeedsM0,
        /// It goes to the address in its operand.
        Jumps,
        /// It enters the trap handler.
        Trap,
        /// It waits for a counter or an event.
        Wait,
        /// It waits for one counter, and may add a register to its count.
        CounterWait,
        /// It only spaces or orders other instructions.
        Pause,
        /// Compilers fill the room between functions with it.
        Padding,
        /// It is counted as scalar memory is, though it uses none.
        Message,
        ReturnsMessage,
        SetsHardwareRegister,
        /// It chooses which 256 of 1024 VGPRs later instructions name.
        SetsVgprBanks,
        /// It gives the address of the next instruction.
        GetsPc,
        /// It goes so far from the next instruction.
        AddsToPc,
        /// The scalar additions that addresses are made with.
        AddsScalars,
        AddsCarry,
        /// M0 is added to the numbers of later vector instructions' VGPRs.
        StartsIndexing,
        EndsIndexing,
        /// Its result has 16 bits.
        HalfResult,
        /// That half is the high one.
        HighResult,
        /// It loads into, or stores from, only that half of its data register.
        LowData,
        HighData,
        /// It waits for the other waves of its workgroup, or tells them that it is there.
        Barrier,
        AllotsVgprs,
        WaitsForAll,
        /// It stores and returns nothing, though it may load its data from LDS.
        Store,
        /// A memory instruction that raises no wait counter.
        Uncounted,
        /// It acts on a whole cache.
        CacheControl,
        /// It is counted as a store.
        WriteBack,
        AlwaysGds,
        /// An atomic that the manuals allow only in the form that returns the old value.
        AlwaysReturns,
        /// The same, up to gfx1201.
        ReturnsBeforeGfx1250,
        /// It goes through the sampler.
        Samples,
        TracesRay,
        Tensor,
        /// Its three registers may start anywhere.
        SixBitTranspose,
        Swizzle,
        Permlane,
        /// Its `op_sel` holds `fi` and `bound_ctrl`.
        PermlaneControls,
        WriteLane,
        /// It takes its sources in the other order.
        Reversed,
        /// A 64-bit shift, which has less of the constant bus.
        WideShift,
        /// It adds a product to its destination, unfused.
        Mac,
        /// Its literal stands between its two sources.
        LiteralFactor,
        PairedMove,
        AccumulatorMove,
        AccumulatorWrite,
        SparseMfma,
        DoubleMfma,
        /// Modifiers choose the types of its matrices.
        ChosenFormats,
        /// `neg_lo` chooses whether its sources are signed.
        ChosenSigns,
        /// `op_sel_hi` chooses its sources' widths.
        MixedPrecision,
        Scaled,
        EightBitFloats,
        /// On gfx1250, `clamp` chooses the scale format.
        ClampPicksFormat,
        /// An older form of the arithmetic of another name.
        Legacy,
        /// Most real code is made of these.
        Everyday,
    }
}

const _: () = assert!(Flag::ALL.len() <= u128::BITS as usize);

/// A set of [`Flag`]s. It is stored as their names.
#[derive(Default, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Flags(u128);

impl Flags {
    #[inline]
    pub fn has(self, flag: Flag) -> bool {
        self.0 >> flag as u8 & 1 != 0
    }

    #[inline]
    pub fn any<const N: usize>(self, flags: [Flag; N]) -> bool {
        self.0 & Self::from_iter(flags).0 != 0
    }

    /// Buffer, image, flat, global and scratch instructions.
    pub fn is_vector_memory(self) -> bool {
        self.any([Flag::Mubuf, Flag::Mtbuf, Flag::Flat, Flag::Mimg, Flag::Vimage, Flag::Vsample])
    }

    pub fn iter(self) -> impl Iterator<Item = Flag> {
        Flag::ALL.iter().copied().filter(move |&flag| self.has(flag))
    }

    /// Those that `data/flags.tsv` gives a mnemonic. They are not stored, so a catalog of any age has today's.
    pub(super) fn by_name(mnemonic: &str) -> Self {
        static PATTERNS: LazyLock<Vec<(Flag, &str, u128)>> = LazyLock::new(|| {
            let rows = data_rows(BY_NAME).map(|[flag, names]| (Flag::named(flag).expect("a row names a flag"), names));
            rows.flat_map(|(flag, names)| names.split(' ').map(move |it| (flag, it, letter_pairs(it)))).collect()
        });
        let pairs = letter_pairs(mnemonic);
        let possible = PATTERNS.iter().filter(|(.., needed)| needed & !pairs == 0);
        Self(possible.fold(0, |set, &(flag, pattern, _)| match pattern.strip_prefix('!') {
            Some(exception) => set & !(u128::from(fits_pattern(exception, mnemonic)) << flag as u8),
            None => set | u128::from(fits_pattern(pattern, mnemonic)) << flag as u8,
        }))
    }
}

/// A bit for each two neighbouring letters. A name has all that a pattern which fits it has, so few need a try.
fn letter_pairs(text: &str) -> u128 {
    let pairs = text.trim_start_matches('!').as_bytes().array_windows().filter(|&&[a, b]| a != b'*' && b != b'*');
    pairs.fold(0, |set, &[a, b]| set | 1 << (a.wrapping_mul(11).wrapping_add(b) % 128))
}

impl FromIterator<Flag> for Flags {
    #[inline]
    fn from_iter<I: IntoIterator<Item = Flag>>(flags: I) -> Self {
        Self(flags.into_iter().fold(0, |set, flag| set | 1 << flag as u8))
    }
}

impl BitOr for Flags {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign<Flag> for Flags {
    fn bitor_assign(&mut self, flag: Flag) {
        self.0 |= 1 << flag as u8;
    }
}

impl std::fmt::Debug for Flags {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}

impl Serialize for Flags {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Vec::from_iter(self.iter().map(Flag::name)).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Flags {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Vec::<&str>::deserialize(deserializer)?.into_iter().filter_map(Flag::named).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalog::Catalog;

    #[test]
    fn every_pattern_names_an_instruction() {
        let catalog = Catalog::embedded();
        for pattern in data_rows(BY_NAME).flat_map(|[_, names]| names.split(' ')) {
            let fits = |name: &str| fits_pattern(pattern.trim_start_matches('!'), name);
            assert!(catalog.amdgpu().mnemonics.iter().any(|mnemonic| fits(&mnemonic.name)), "{pattern}");
        }
    }

    #[test]
    fn an_exception_takes_a_name_out() {
        let is_reversed = |name| Flags::by_name(name).has(Flag::Reversed);
        assert_eq!(["v_subrev_f32", "v_bfrev_b32", "v_sub_f32"].map(is_reversed), [true, false, false]);
    }
}
