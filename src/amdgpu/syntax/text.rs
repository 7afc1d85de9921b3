//! The text of one instruction as it is printed. `String` and `write!` would take most of the decoder's time.

use std::fmt;

use crate::wording::listed;

/// The longest instruction, a scaled WMMA with every modifier, has about half of this.
pub(crate) const LINE_ROOM: usize = 1024;
pub(crate) const LONGEST_PADDED: usize = 64;

/// The bytes from `at` on, with no test of bounds. The buffer is a power of two and [`LONGEST_PADDED`] long.
#[inline(always)]
pub(crate) fn room<const N: usize>(buffer: &mut [u8; N], at: usize) -> &mut [u8] {
    &mut buffer[at % (N - LONGEST_PADDED)..][..LONGEST_PADDED]
}

/// Where a text that ends at `end` would end without a last space.
#[inline(always)]
pub(crate) fn without_last_space<const N: usize>(buffer: &mut [u8; N], end: usize) -> usize {
    if room(buffer, end.wrapping_sub(1))[0] != b' ' {
        return end;
    }
    // As a branch, this spares the next text the wait for that byte.
    std::hint::cold_path();
    end - 1
}

/// Most appends copy a fixed size and then move the end by less, which takes no call and no branch on the length.
pub(crate) struct Text {
    bytes: [u8; LINE_ROOM + LONGEST_PADDED],
    length: usize,
}

impl Text {
    pub fn new() -> Self {
        Self { bytes: [0; _], length: 0 }
    }

    pub fn of(print: impl FnOnce(&mut Self)) -> String {
        let mut text = Self::new();
        print(&mut text);
        text.as_str().to_owned()
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.length
    }

    #[inline]
    pub fn set_len(&mut self, length: usize) {
        self.length = length;
    }

    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes[..self.length]
    }

    pub fn as_str(&self) -> &str {
        str::from_utf8(self.as_bytes()).expect("only whole strings are appended")
    }

    /// Writes all of `padded`, and moves the end by `length`.
    #[inline(always)]
    pub fn push_padded<const N: usize>(&mut self, padded: &[u8; N], length: usize) {
        const { assert!(N <= LONGEST_PADDED) };
        let end = self.length;
        self.room(end)[..N].copy_from_slice(padded);
        self.length = end + length;
    }

    #[inline(always)]
    pub fn room(&mut self, at: usize) -> &mut [u8] {
        room(&mut self.bytes, at)
    }

    #[inline]
    pub fn drop_last_space(&mut self) {
        self.length = without_last_space(&mut self.bytes, self.length);
    }

    /// An ASCII character.
    #[inline(always)]
    pub fn push(&mut self, character: char) {
        self.push_padded(&[character as u8], 1);
    }

    #[inline(always)]
    pub fn push_str(&mut self, text: &str) {
        let (bytes, end) = (text.as_bytes(), self.length);
        let room = &mut self.bytes[end..][..bytes.len()];
        // Two copies that overlap cover the names of modifiers.
        match bytes.len() {
            length @ 8..=16 => {
                room[..8].copy_from_slice(&bytes[..8]);
                room[length - 8..].copy_from_slice(&bytes[length - 8..]);
            }
            length @ 4..8 => {
                room[..4].copy_from_slice(&bytes[..4]);
                room[length - 4..].copy_from_slice(&bytes[length - 4..]);
            }
            length @ 1..4 => {
                (room[0], room[length / 2], room[length - 1]) = (bytes[0], bytes[length / 2], bytes[length - 1])
            }
            _ => room.copy_from_slice(bytes),
        }
        self.length = end + bytes.len();
    }

    #[inline(always)]
    pub fn extend<'a>(&mut self, parts: impl IntoIterator<Item = &'a str>) {
        parts.into_iter().for_each(|part| self.push_str(part));
    }

    #[inline(always)]
    pub fn push_decimal(&mut self, number: impl Into<i64>) {
        let number = number.into();
        self.push_padded(b"-", usize::from(number < 0));
        match number.unsigned_abs() {
            small @ ..1000 => self.push_padded(&SMALL_NUMBERS[small as usize], digit_count(small as usize)),
            large => self.push_many_digits(large),
        }
    }

    #[inline(never)]
    fn push_many_digits(&mut self, number: u64) {
        self.push_decimal((number / 1000) as i64);
        let last = (number % 1000) as u32;
        self.push_padded(&[last / 100, last / 10 % 10, last % 10].map(|digit| b'0' + digit as u8), 3);
    }

    /// With `0x`, in lower case.
    #[inline]
    pub fn push_hex(&mut self, number: impl Into<u64>) {
        let number = number.into();
        self.push_str("0x");
        self.push_hex_digits(number, (number | 1).ilog2() as usize / 4 + 1);
    }

    /// The last `count` digits, which are 1 to 16.
    #[inline]
    pub fn push_hex_digits(&mut self, number: u64, count: usize) {
        if count > 8 {
            self.push_padded(&hex_digits((number << (64 - 4 * count) >> 32) as u32), count - 8);
        }
        let count = count.min(8);
        self.push_padded(&hex_digits((number as u32) << (32 - 4 * count)), count);
    }

    /// `[1,0,3]`.
    #[inline]
    pub fn push_list(&mut self, digits: impl IntoIterator<Item = u32>) {
        let mut separator = b'[';
        for digit in digits {
            self.push_padded(&[std::mem::replace(&mut separator, b','), b'0' + digit as u8], 2);
        }
        self.push(']');
    }
}

impl fmt::Write for Text {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.push_str(text);
        Ok(())
    }
}

#[inline(always)]
fn hex_digits(dword: u32) -> [u8; 8] {
    let pairs = dword.to_be_bytes().map(|byte| super::hex::DIGIT_PAIRS[usize::from(byte)]);
    std::array::from_fn(|place| pairs[place / 2][place % 2])
}

/// The numbers below 1000, each left-aligned.
static SMALL_NUMBERS: [[u8; 4]; 1000] = {
    let (mut all, mut number) = ([[0; 4]; 1000], 0);
    while number < 1000 {
        let (mut rest, mut place) = (number, digit_count(number));
        while place > 0 {
            place -= 1;
            all[number][place] = b'0' + (rest % 10) as u8;
            rest /= 10;
        }
        number += 1;
    }
    all
};

const fn digit_count(below_1000: usize) -> usize {
    1 + (below_1000 >= 10) as usize + (below_1000 >= 100) as usize
}

pub fn sign_extend(value: u32, width: u32) -> i32 {
    (value << (32 - width)) as i32 >> (32 - width)
}

/// Joins bits that fall one by one into `(high, low)` ranges.
pub(crate) fn bit_ranges(bits: impl IntoIterator<Item = u8>) -> Vec<(u8, u8)> {
    let mut ranges: Vec<(u8, u8)> = Vec::new();
    for bit in bits {
        match ranges.last_mut() {
            Some((_, low)) if *low == bit + 1 => *low = bit,
            _ => ranges.push((bit, bit)),
        }
    }
    ranges
}

pub(crate) fn range_text(&(high, low): &(u8, u8)) -> String {
    if high == low { high.to_string() } else { format!("{high}:{low}") }
}

pub(crate) fn ranges_text(bits: &[u8]) -> String {
    format!(
        "{} {}",
        if bits.len() == 1 { "bit" } else { "bits" },
        listed(bit_ranges(bits.iter().copied()).iter().map(range_text), "and")
    )
}
