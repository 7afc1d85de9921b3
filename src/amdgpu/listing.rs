//! Runs of instructions: walking them, and writing them as text that streams.

use std::collections::BTreeSet;
use std::io::{self, Write};

use super::{Decoded, Target};

/// No instruction is longer, so a decoder with this much in hand needs no more.
const LONGEST_INSTRUCTION: usize = 32;
/// How far a branch can reach.
const BRANCH_REACH: u64 = 4 * 0x8000 + 4;

/// One instruction of a run, or bytes that are none.
pub(crate) struct Step<'a> {
    pub offset: usize,
    pub bytes: &'a [u8],
    pub decoded: Decoded<'a>,
}

pub(crate) fn steps<'a>(target: &'a Target, code: &'a [u8]) -> impl Iterator<Item = Step<'a>> {
    let mut offset = 0;
    std::iter::from_fn(move || {
        let rest = code.get(offset..).filter(|rest| !rest.is_empty())?;
        let decoded = target.decode(rest);
        let step = Step { offset, bytes: &rest[..decoded.bytes().len()], decoded };
        offset += step.bytes.len();
        Some(step)
    })
}

impl Step<'_> {
    pub fn text(&self) -> String {
        let mut text = String::new();
        self.decoded.write_text(&mut text);
        text
    }

    /// Where it branches to, as an offset in the run, which may lie outside it.
    pub fn branch_target(&self) -> Option<i64> {
        Some(self.offset as i64 + self.decoded.branch_offset()?)
    }
}

/// `.long 0x…, 0x…`, or `.byte` for what is not whole dwords.
pub(crate) fn write_data(bytes: &[u8], out: &mut String) {
    let (directive, size) = if bytes.len().is_multiple_of(4) { (".long", 4) } else { (".byte", 1) };
    out.push_str(directive);
    for (index, item) in bytes.chunks(size).enumerate() {
        out.push_str(if index == 0 { " 0x" } else { ", 0x" });
        item.iter().rev().for_each(|&byte| write_byte(byte, out));
    }
}

#[inline]
fn write_byte(byte: u8, out: &mut String) {
    const DIGITS: [u8; 512] = {
        let (mut digits, mut index) = ([0; 512], 0);
        while index < 512 {
            digits[index] = b"0123456789abcdef"[if index % 2 == 0 { index / 32 } else { index / 2 % 16 }];
            index += 1;
        }
        digits
    };
    const PAIRS: &str = match str::from_utf8(&DIGITS) {
        Ok(pairs) => pairs,
        Err(_) => unreachable!(),
    };
    let start = usize::from(byte) * 2;
    out.push_str(&PAIRS[start..start + 2]);
}

/// `01 03 00 7e`
pub(crate) fn write_bytes(bytes: &[u8], out: &mut String) {
    write_groups(bytes.as_chunks::<1>().0, out);
}

/// `7e000301`, then any last one to three bytes on their own.
pub(crate) fn write_dwords(bytes: &[u8], out: &mut String) {
    let (dwords, rest) = bytes.as_chunks::<4>();
    write_groups(dwords, out);
    if !rest.is_empty() {
        out.push_str(if dwords.is_empty() { "" } else { " " });
        write_bytes(rest, out);
    }
}

#[inline]
fn write_groups<const N: usize>(groups: &[[u8; N]], out: &mut String) {
    for (index, group) in groups.iter().enumerate() {
        if index > 0 {
            out.push(' ');
        }
        group.iter().rev().for_each(|&byte| write_byte(byte, out));
    }
}

/// At least six digits.
#[inline]
pub(crate) fn write_address(address: u64, out: &mut String) {
    let length = (8 - address.leading_zeros() as usize / 8).max(3);
    address.to_be_bytes()[8 - length..].iter().for_each(|&byte| write_byte(byte, out));
}

/// The name of a branch target.
pub(crate) fn write_label(address: u64, out: &mut String) {
    use std::fmt::Write;
    write!(out, "L{address:x}").expect("a string takes any text");
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Style {
    /// Offsets, dwords and labels beside the text.
    Listing,
    Text,
    Exact,
}

/// Writes code that arrives in parts. A listing holds back only the lines that a later branch could still label.
pub(crate) struct Writer<'a> {
    target: &'a Target,
    style: Style,
    address: u64,
    text: String,
    /// The address of each line held back, and where it starts in `text`.
    lines: Vec<(u64, usize)>,
    labels: BTreeSet<u64>,
    /// Dwords, or last bytes, that were no instruction.
    pub invalid: usize,
}

impl<'a> Writer<'a> {
    pub fn new(target: &'a Target, style: Style, address: u64) -> Self {
        Self { target, style, address, text: String::new(), lines: Vec::new(), labels: BTreeSet::new(), invalid: 0 }
    }

    /// Returns how much of `code` it used; the rest is to come again at the start of the next part.
    pub fn write(&mut self, code: &[u8], is_last: bool, out: &mut dyn Write) -> io::Result<usize> {
        let (start, mut used) = (self.address, 0);
        let end = if is_last { code.len() } else { code.len().saturating_sub(LONGEST_INSTRUCTION) };
        let mut step = Step { offset: 0, bytes: &[], decoded: self.target.decode(&[]) };
        while used < end {
            step.decoded.replace_with(&code[used..]);
            (step.offset, step.bytes) = (used, &code[used..][..step.decoded.bytes().len()]);
            self.invalid += usize::from(!step.decoded.is_valid());
            match self.style {
                Style::Listing => self.list(&step, start),
                Style::Text => step.decoded.write_text(&mut self.text),
                Style::Exact => step.decoded.write_exact_text(&mut self.text),
            }
            self.text.push('\n');
            used += step.bytes.len();
            self.address = start.wrapping_add(used as u64);
            match self.lines.first() {
                Some(&(first, _)) if self.address.wrapping_sub(first) > 3 * BRANCH_REACH => {
                    self.flush(self.address.saturating_sub(BRANCH_REACH), out)?;
                }
                None if self.text.len() > 1 << 16 => self.flush(u64::MAX, out)?,
                _ => {}
            }
        }
        if is_last {
            self.flush(u64::MAX, out)?;
        }
        Ok(used)
    }

    #[inline]
    fn list(&mut self, step: &Step, start: u64) {
        const THREE_DWORDS: &str = "                            ";
        self.lines.push((self.address, self.text.len()));
        write_address(self.address, &mut self.text);
        self.text.push_str(": ");
        let column = self.text.len();
        write_dwords(step.bytes, &mut self.text);
        self.text.push_str(&THREE_DWORDS[(self.text.len() - column).min(THREE_DWORDS.len() - 2)..]);
        step.decoded.write_text(&mut self.text);
        if let Some(target) = step.branch_target().and_then(|offset| start.checked_add_signed(offset)) {
            self.text.push_str("  ; -> ");
            write_label(target, &mut self.text);
            self.labels.insert(target);
        }
    }

    /// Writes out the lines before an address.
    fn flush(&mut self, before: u64, out: &mut dyn Write) -> io::Result<()> {
        let count = self.lines.partition_point(|&(address, _)| address < before);
        let end = self.lines.get(count).map_or(self.text.len(), |&(_, position)| position);
        let later = self.labels.split_off(&before);
        let (mut written, mut label) = (0, String::new());
        for address in std::mem::replace(&mut self.labels, later) {
            let Ok(line) = self.lines.binary_search_by_key(&address, |&(address, _)| address) else { continue };
            let position = self.lines[line].1.clamp(written, end);
            out.write_all(&self.text.as_bytes()[written..position])?;
            label.clear();
            write_label(address, &mut label);
            writeln!(out, "{label}:")?;
            written = position;
        }
        out.write_all(&self.text.as_bytes()[written..end])?;
        self.text.drain(..end);
        self.lines.drain(..count);
        self.lines.iter_mut().for_each(|(_, position)| *position -= end);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::amdgpu::Mode;
    use crate::catalog::Catalog;

    fn written(code: &[u8], style: Style, part: usize) -> String {
        let target = Target::new(&Catalog::embedded(), "gfx942", &Mode::default()).unwrap();
        let (mut writer, mut out, mut at) = (Writer::new(&target, style, 0), Vec::new(), 0);
        while at + part < code.len() {
            at += writer.write(&code[at..at + part], false, &mut out).unwrap();
        }
        writer.write(&code[at..], true, &mut out).unwrap();
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn the_longest_branch_back_gets_its_label_wherever_the_parts_end() {
        // `s_mov_b32 s0, 0x12345678`, then `s_nop 0`s, then a branch back to the first.
        let block = [&[0xbe80_00ff, 0x1234_5678][..], &[0xbf80_0000; 0x7ffd], &[0xbf82_8000u32]].concat();
        let code: Vec<u8> = block.repeat(5).into_iter().flat_map(u32::to_le_bytes).collect();
        let listing = written(&code, Style::Listing, 4099);
        assert_eq!(listing, written(&code, Style::Listing, code.len()));
        assert_eq!(listing.matches(":\n").count(), 5);
        assert!(
            listing.contains("s_branch 32768  ; -> L60000\nL80000:\n080000: be8000ff 12345678           s_mov_b32")
        );
    }

    #[test]
    fn exact_text_keeps_a_literal_that_has_an_inline_form() {
        let code = [0xff, 0x00, 0x80, 0xbe, 1, 0, 0, 0, 0xaa];
        assert_eq!(written(&code, Style::Exact, 100), ".long 0xbe8000ff, 0x00000001 ; s_mov_b32 s0, 1\n.byte 0xaa\n");
    }
}
