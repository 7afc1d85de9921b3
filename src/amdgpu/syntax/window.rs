//! Eight bytes of a line in one integer. Names and numbers vary in length, so a loop over their bytes ends
//! in a mispredicted branch; these functions have no loop.

const EACH: u64 = 0x0101_0101_0101_0101;

/// Of one to three digits, which fill the lowest `bits`.
#[inline(always)]
fn value(digits: u32, bits: u32) -> u32 {
    // With leading zeros in three places, one product joins the last two digits.
    let places = digits << (24 - bits);
    (places & 0xff) * 100 + ((places & 0xff_ff00).wrapping_mul(10 << 8 | 1) >> 16 & 0xff)
}

/// The first byte is the lowest, and those past the end of the line are 0.
#[derive(Clone, Copy)]
pub(crate) struct Window(pub u64);

impl Window {
    /// Of the first bytes, which are at least eight.
    #[inline(always)]
    pub fn of(bytes: &[u8]) -> Self {
        Self(bytes.first_chunk().map_or(0, |bytes| u64::from_le_bytes(*bytes)))
    }

    #[inline(always)]
    pub fn at(line: &[u8], at: usize) -> Self {
        match line.get(at..at + 8) {
            Some(bytes) => Self::of(bytes),
            None => Self::near_end(line, at),
        }
    }

    #[inline(never)]
    fn near_end(line: &[u8], at: usize) -> Self {
        Self(line.iter().skip(at).rfold(0, |bytes, &byte| bytes << 8 | u64::from(byte)))
    }

    /// The decimal number that its first three bytes start with, and its length.
    #[inline(always)]
    pub fn decimal(self) -> Option<(u32, usize)> {
        let digits = self.0 as u32 ^ 0x3030_3030;
        let others = (digits.wrapping_add(0x7676_7676) | digits) & 0x0080_8080 | 0x8000_0000;
        let bits = others.trailing_zeros() - 7;
        (bits > 0).then(|| (value(digits, bits), bits as usize / 8))
    }

    /// The two numbers of `4:7]`, and its length. Both ends come from one look, as what follows waits for them.
    #[inline(always)]
    pub fn range(self) -> Option<(u32, u32, usize)> {
        let digits = self.0 ^ (u64::from(b'0') * EACH);
        let others = (digits.wrapping_add(0x76 * EACH) | digits) & (0x80 * EACH);
        let [colon, bracket] = [others, others & others.wrapping_sub(1)].map(|marks| marks.trailing_zeros() & !7);
        let number = |from: u32, to: u32, mark: u8| {
            let (own, bits) = (digits.wrapping_shr(from) as u32, to.wrapping_sub(from));
            // A leading zero would make it octal.
            let is_decimal = (bits == 8) | (own as u8 != 0);
            (matches!(bits, 8..=24) && is_decimal && self.0.wrapping_shr(to) as u8 == mark).then(|| value(own, bits))
        };
        Some((number(0, colon, b':')?, number(colon + 8, bracket, b']')?, bracket as usize / 8 + 1))
    }

    /// How many letters, digits and underscores it starts with.
    #[inline(always)]
    pub fn name_length(self) -> usize {
        let within = |bytes: u64, first: u8, last: u8| {
            (bytes + u64::from(0x80 - first) * EACH) & !(bytes + u64::from(0x7f - last) * EACH)
        };
        let low = self.0 & (0x7f * EACH);
        let in_name = within(low | (0x20 * EACH), b'a', b'z') | within(low, b'0', b'9') | within(low, b'_', b'_');
        ((!in_name | self.0) & (0x80 * EACH)).trailing_zeros() as usize / 8
    }

    /// The bytes before the first space or control character, and how many they are.
    #[inline(always)]
    pub fn before_space(self) -> (u64, usize) {
        let spaces = self.0.wrapping_sub(u64::from(b'!') * EACH) & !self.0 & (0x80 * EACH);
        let before = (spaces & spaces.wrapping_neg()) >> 7;
        (self.0 & before.wrapping_sub(1), spaces.trailing_zeros() as usize / 8)
    }
}
