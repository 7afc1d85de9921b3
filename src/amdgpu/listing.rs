//! Runs of instructions: walking them, and writing them as text that streams.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::io::{self, Write};
use std::sync::atomic::Ordering;

use super::asm::program::{Content, Program};
use super::disasm::Decoded;
use super::disasm::mode_plan::ModePlan;
use super::explain::notes::GUESSED_ADDRESS;
use super::isa::Target;
use super::isa::instruction::{Ahead, MOST_DWORDS};
use super::isa::stencil::Stenciller;
use super::syntax::hex::{DIGIT_PAIRS, address_bytes};
use super::syntax::text::{LINE_ROOM, LONGEST_PADDED, Text, room};

/// No instruction is longer, so a decoder with this much in hand needs no more.
pub const LONGEST_INSTRUCTION: usize = 4 * MOST_DWORDS;
const PAGE_ROOM: usize = (64 << 10) + LONGEST_PADDED;
/// A page with less text has room for any line that a stencil prints.
const PAGE_BYTES: usize = PAGE_ROOM - 2 * LINE_ROOM;
const DWORD_COLUMNS: usize = 9;
/// The text of instructions up to this length starts in one column.
const ALIGNED_DWORDS: usize = 3;
/// Below this much code, making stencils takes longer than they save.
const STENCIL_BYTES: usize = 32 << 10;
/// How far a branch can reach.
const BRANCH_REACH: u64 = 4 * 0x8000 + 4;

/// One instruction of a run, or bytes that are none.
pub struct Step<'a> {
    pub offset: usize,
    pub bytes: &'a [u8],
    pub decoded: Decoded<'a>,
}

pub fn steps<'a>(target: &'a Target, code: &'a [u8]) -> impl Iterator<Item = Step<'a>> {
    target.decode_all(code).scan(0, |next, decoded| {
        let offset = std::mem::replace(next, *next + decoded.bytes().len());
        Some(Step { offset, bytes: &code[offset..*next], decoded })
    })
}

impl Program {
    /// What each statement's bytes decode to, with its line.
    pub fn steps<'a>(&'a self, target: &'a Target) -> impl Iterator<Item = (u32, Step<'a>)> {
        // Data on several lines may spell one instruction.
        let runs = self.pieces.chunk_by(|a, b| {
            a.content == Content::Data && b.content == Content::Data && a.range().end == b.range().start
        });
        let plan = ModePlan::new(target, &self.bytes);
        let steps = runs.flat_map(move |run| {
            let (start, end) = (run[0].range().start, run[run.len() - 1].range().end);
            let mut offset = start;
            std::iter::from_fn(move || {
                let decoded = target.decode(Some(&self.bytes[offset..end]).filter(|rest| !rest.is_empty())?);
                let step = Step { offset, bytes: &self.bytes[offset..][..decoded.bytes().len()], decoded };
                offset += step.bytes.len();
                Some((run[run.partition_point(|piece| piece.range().end <= step.offset)].line, step))
            })
        });
        steps.map(move |(line, mut step)| {
            plan.apply(&mut step.decoded, step.offset);
            (line, step)
        })
    }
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

/// Writes an address with its colon and space, and gives their length.
#[inline(always)]
fn write_address(address: u64, room: &mut [u8]) -> usize {
    let mut write = |bytes: usize| {
        write_digits(&address.to_le_bytes()[..bytes], room);
        room[2 * bytes..][..2].copy_from_slice(b": ");
        2 * bytes + 2
    };
    // A length that is known here takes no loop.
    if address >> 24 == 0 { write(3) } else { write(address_bytes(address)) }
}

/// The columns of an instruction's dwords, with the spaces up to its text.
#[inline(always)]
fn margin_columns(dwords: usize) -> usize {
    DWORD_COLUMNS * dwords.max(ALIGNED_DWORDS) + 1
}

/// What a line of a listing has before its text.
fn write_margin(address: u64, code: &[u8], out: &mut Text) {
    let start = write_address(address, out.room(0));
    let room = out.room(start);
    room.fill(b' ');
    let (dwords, rest) = code.as_chunks::<4>();
    for (dword, place) in dwords.iter().zip(room.as_chunks_mut::<DWORD_COLUMNS>().0) {
        write_digits(dword, place);
    }
    for (byte, place) in rest.chunks(1).zip(room.as_chunks_mut::<3>().0) {
        write_digits(byte, place);
    }
    out.set_len(start + margin_columns(dwords.len()));
}

/// Of a little-endian number.
#[inline(always)]
fn write_digits(number: &[u8], room: &mut [u8]) {
    for (&byte, place) in number.iter().rev().zip(room.as_chunks_mut().0) {
        *place = DIGIT_PAIRS[usize::from(byte)];
    }
}

/// The branch targets of a run that are the starts of its instructions, by offset, each with its name.
pub fn labels(steps: impl Iterator<Item = (usize, Option<i64>)>, address: u64) -> BTreeMap<usize, String> {
    let (starts, targets): (Vec<_>, Vec<_>) = steps.unzip();
    let targets = targets.into_iter().flatten().filter_map(|target| usize::try_from(target).ok());
    let named = |offset: usize| (offset, Text::of(|name| write_label(address.wrapping_add(offset as u64), name)));
    targets.filter(|target| starts.binary_search(target).is_ok()).map(named).collect()
}

fn write_label(address: u64, out: &mut Text) {
    out.push('L');
    out.push_hex_digits(address, (address | 1).ilog2() as usize / 4 + 1);
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// Offsets, dwords and labels beside the text.
    Listing,
    Text,
    Exact,
}

/// The lines for a stretch of code.
#[derive(Default)]
struct Page {
    address: u64,
    code_bytes: u32,
    /// Its text, and room after that.
    bytes: Vec<u8>,
    length: usize,
    /// For each line of a listing, how far its code is from `address`, and where it starts in `bytes`.
    lines: Vec<(u16, u16)>,
}

/// Writes code that arrives in parts. A listing holds back only the pages that a later branch could still label.
pub struct Writer<'a> {
    target: &'a Target,
    style: Style,
    page: Page,
    held: VecDeque<Page>,
    labels: BTreeSet<u64>,
    /// The lines that were no instruction.
    pub invalid: usize,
}

impl<'a> Writer<'a> {
    pub fn new(target: &'a Target, style: Style, address: u64) -> Self {
        let page = Page { address, ..Page::default() };
        Self { target, style, page, held: VecDeque::new(), labels: BTreeSet::new(), invalid: 0 }
    }

    /// Returns how much of `code` it used; the rest is to come again at the start of the next part.
    pub fn write(&mut self, code: &[u8], is_last: bool, out: &mut dyn Write) -> io::Result<usize> {
        // Which VGPRs a line names may depend on any later code.
        let plan = match self.target.chip.has_1024_vgprs {
            true if !is_last => return Ok(0),
            true => ModePlan::new(self.target, code),
            false => ModePlan::default(),
        };
        let end = if is_last { code.len() } else { code.len().saturating_sub(LONGEST_INSTRUCTION) };
        let (mut decoded, mut line, mut used) = (self.target.decode(&[]), Text::new(), 0);
        let listed = self.target.listed_bytes.fetch_add(end, Ordering::Relaxed).saturating_add(end);
        let has_stencils = listed >= STENCIL_BYTES && self.style != Style::Exact;
        while used < end {
            if has_stencils {
                used += self.write_stencilled(&code[used..plan.clear_until(used).min(code.len())], &mut line);
            }
            if used < end && self.page.length < PAGE_BYTES {
                decoded.replace_with(&code[used..]);
                plan.apply(&mut decoded, used);
                self.write_line(&decoded, &mut line);
                self.page.code_bytes += decoded.bytes().len() as u32;
                used += decoded.bytes().len();
            }
            if self.page.length >= PAGE_BYTES {
                self.turn_page(if self.style == Style::Listing { BRANCH_REACH } else { 0 }, out)?;
            }
        }
        if is_last {
            self.turn_page(0, out)?;
        }
        Ok(used)
    }

    /// Writes instructions for as long as stencils serve and the page has room, and gives their length.
    fn write_stencilled(&mut self, code: &[u8], text: &mut Text) -> usize {
        let (mut stencils, mut used) = (self.target.stencils(), 0);
        loop {
            used += match (stencils.stenciller(self.target), self.style) {
                (Some(stenciller), Style::Listing) => self.page.fill::<true>(&stenciller, &code[used..], text),
                (Some(stenciller), _) => self.page.fill::<false>(&stenciller, &code[used..], text),
                (None, _) => 0,
            };
            let next = code[used..].first_chunk().filter(|_| self.page.length < PAGE_BYTES);
            if !next.is_some_and(|next| stencils.learn(self.target, next, text)) {
                return used;
            }
        }
    }

    #[inline]
    fn write_line(&mut self, decoded: &Decoded, line: &mut Text) {
        let (page, is_listing) = (&mut self.page, self.style == Style::Listing);
        line.set_len(0);
        if is_listing {
            page.lines.push((page.code_bytes as u16, page.length as u16));
            write_margin(page.end(), decoded.bytes(), line);
        }
        let Some(instruction) = decoded.instruction().filter(|_| self.style != Style::Exact) else {
            return self.write_unusual_line(decoded, line);
        };
        instruction.print(line, |_, _| {});
        if is_listing {
            if let Some(target) = instruction.branch_offset().and_then(|offset| page.end().checked_add_signed(offset)) {
                line.push_str("  ; -> ");
                write_label(target, line);
                self.labels.insert(target);
            }
            if decoded.loses_bits() {
                return self.write_unusual_line(decoded, line);
            }
            if decoded.guesses_address_width() {
                line.extend(["  ; ", GUESSED_ADDRESS]);
            }
        }
        line.push('\n');
        page.push(line.as_bytes());
    }

    /// Ends a line that is exact text, data, or an instruction whose text loses bits.
    #[inline(never)]
    fn write_unusual_line(&mut self, decoded: &Decoded, start: &Text) {
        let mut line = start.as_str().to_owned();
        self.invalid += usize::from(!decoded.is_valid());
        if self.style == Style::Exact || !decoded.is_valid() {
            decoded.write_exact_text(&mut line);
        }
        if self.style == Style::Listing {
            line.extend(["  ; ", &decoded.notes().join(" ")]);
        }
        self.page.push((line + "\n").as_bytes());
    }

    /// Starts a new page, and writes out those that end at least `reach` bytes of code before it.
    fn turn_page(&mut self, reach: u64, out: &mut dyn Write) -> io::Result<()> {
        let address = self.page.end();
        self.held.push_back(std::mem::take(&mut self.page));
        while let Some(page) = self.held.pop_front_if(|page| address.wrapping_sub(page.end()) >= reach) {
            self.write_page(&page, out)?;
            // Its memory is used again.
            self.page = page;
        }
        (self.page.address, self.page.code_bytes, self.page.length) = (address, 0, 0);
        self.page.lines.clear();
        Ok(())
    }

    fn write_page(&mut self, page: &Page, out: &mut dyn Write) -> io::Result<()> {
        let later = self.labels.split_off(&page.address.saturating_add(page.code_bytes.into()));
        let (mut written, mut label) = (0, Text::new());
        for address in std::mem::replace(&mut self.labels, later) {
            let offset = address.checked_sub(page.address).map(|offset| offset as u16);
            let Ok(line) = page.lines.binary_search_by_key(&offset, |&(offset, _)| Some(offset)) else { continue };
            let position = page.lines[line].1 as usize;
            out.write_all(&page.bytes[written..position])?;
            label.set_len(0);
            write_label(address, &mut label);
            label.push_str(":\n");
            out.write_all(label.as_bytes())?;
            written = position;
        }
        out.write_all(&page.bytes[written..page.length])
    }
}

/// Writes a line at `start`, with a margin if it has an address. This gives its end and the instruction's length.
#[inline(always)]
fn stencil_line(
    stenciller: &Stenciller,
    code: &Ahead,
    address: Option<u64>,
    out: &mut [u8; PAGE_ROOM],
    start: usize,
    text: &mut Text,
) -> Option<(usize, usize)> {
    let stencil = stenciller.find(code)?;
    let own_dwords = usize::from(stencil.dwords);
    let margin = address.map(|address| start + write_address(address, room(out, start)));
    let (all_dwords, early_dwords) = (code.as_chunks::<4>().0, own_dwords.min(2));
    if let Some(room) = margin.map(|margin| room(out, margin)) {
        // Writing a second dword and blanking it is quicker than guessing whether there is one.
        write_digits(&all_dwords[0], room);
        room[DWORD_COLUMNS - 1] = b' ';
        write_digits(&all_dwords[1], &mut room[DWORD_COLUMNS..]);
        room[DWORD_COLUMNS * early_dwords.max(1) - 1..][..32].fill(b' ');
    }
    let after_margin = margin.map_or(start, |margin| margin + margin_columns(own_dwords));
    let (mut end, literal_dwords) = stenciller.print(stencil, code, out, after_margin, text)?;
    let dwords = own_dwords + literal_dwords;
    if let Some(margin) = margin {
        // Only an operand tells of a literal.
        for later in early_dwords..dwords {
            let bits = all_dwords.get(later).filter(|_| later < own_dwords.max(ALIGNED_DWORDS))?;
            write_digits(bits, room(out, margin + DWORD_COLUMNS * later));
        }
        if stencil.guesses_address_width {
            for part in ["  ; ", GUESSED_ADDRESS] {
                out[end..][..part.len()].copy_from_slice(part.as_bytes());
                end += part.len();
            }
        }
    }
    room(out, end)[0] = b'\n';
    (dwords <= MOST_DWORDS).then_some((end + 1, 4 * dwords))
}

impl Page {
    fn push(&mut self, text: &[u8]) {
        let end = self.length + text.len();
        self.make_room(end);
        self.bytes[self.length..end].copy_from_slice(text);
        self.length = end;
    }

    fn make_room(&mut self, end: usize) {
        self.bytes.resize(self.bytes.len().max(end), 0);
    }

    /// Writes lines for as long as stencils serve and it has room, and gives the length of their code.
    #[inline(never)]
    fn fill<const IS_LISTING: bool>(&mut self, stenciller: &Stenciller, code: &[u8], text: &mut Text) -> usize {
        self.make_room(PAGE_ROOM);
        let (address, mut used, mut end) = (self.end(), 0, self.length);
        let Some(out) = self.bytes.first_chunk_mut() else { return 0 };
        while end < PAGE_BYTES
            && let Some(ahead) = code.get(used..).and_then(<[u8]>::first_chunk)
            && let address = IS_LISTING.then_some(address.wrapping_add(used as u64))
            && let Some((next, length)) = stencil_line(stenciller, ahead, address, out, end, text)
        {
            if IS_LISTING {
                self.lines.push((self.code_bytes as u16 + used as u16, end as u16));
            }
            (end, used) = (next, used + length);
        }
        (self.length, self.code_bytes) = (end, self.code_bytes + used as u32);
        used
    }

    fn end(&self) -> u64 {
        self.address.wrapping_add(self.code_bytes.into())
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

    fn written_for(target: &Target, code: &[u8], style: Style) -> String {
        let mut out = Vec::new();
        Writer::new(target, style, 0).write(code, true, &mut out).unwrap();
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
    fn stencils_change_nothing_in_a_listing() {
        for (gpu, source) in [
            ("gfx900", "1: v_add_f32 v0, 0x12345678, v1\nimage_load v[0:3], v4, s[8:15] dmask:0xf\ns_branch 1b"),
            ("gfx1030", "v_fma_f32 v0, -v1, 0x1234, s3\n.long 0xffffffff, 0xbe810401\nv_fmaak_f32 v0, v1, v2, 0x99"),
            (
                "gfx1030",
                "image_load v[0:2], [v4, v9], s[8:15] dmask:0x5 dim:2D r128 tfe\nds_read_b32 v0, v1 offset:40007",
            ),
            ("gfx950", "v_mfma_scale_f32_16x16x128_f8f6f4 v[0:3], v[4:7], v[8:15], v[0:3], v20, v21 cbsz:4"),
            ("gfx1250", "s_set_vgpr_msb 0x41\nv_mov_b32 v0, v1\ns_set_vgpr_msb 0\nv_mov_b64 v[0:1], 0x123456789"),
        ] {
            let new_target = || Target::new(&Catalog::embedded(), gpu, &Mode::default()).unwrap();
            let code = new_target().encode_program(source).unwrap().bytes.repeat(9);
            for style in [Style::Listing, Style::Text] {
                let [without, with] = [0, STENCIL_BYTES].map(|listed| {
                    let target = new_target();
                    target.listed_bytes.store(listed, Ordering::Relaxed);
                    written_for(&target, &code, style)
                });
                assert_eq!(with, without);
            }
        }
    }

    #[test]
    fn more_offsets_than_the_tables_have_room_for_leave_room_for_other_texts() {
        let target = Target::new(&Catalog::embedded(), "gfx942", &Mode::default()).unwrap();
        let lines = |(address, mode)| {
            (1..4096).map(move |n| format!("buffer_load_dword v1, {address}, s[4:7], 0{mode} offset:{n}\n"))
        };
        let modes = [("off", ""), ("v2", " offen"), ("v2", " idxen"), ("v[2:3]", " idxen offen")];
        let flat = (-4096..0).chain(1..4096).map(|n| {
            format!("global_load_dword v1, v[2:3], off offset:{n}\nscratch_load_dword v1, v2, s0 offset:{n}\n")
        });
        let source = String::from_iter(modes.into_iter().flat_map(lines).chain(flat));
        assert!(written_for(&target, &target.encode_program(&source).unwrap().bytes, Style::Text) == source);

        let (mut code, mut stencils) = (Ahead::from([0; _]), target.stencils());
        code[..4].copy_from_slice(target.encode("v_mov_b32 v7, s9").unwrap().bytes());
        stencils.learn(&target, &code, &mut Text::new());
        let line = stencil_line(&stencils.stenciller(&target).unwrap(), &code, None, &mut [0; _], 0, &mut Text::new());
        assert_eq!(line, Some(("v_mov_b32_e32 v7, s9\n".len(), 4)));
    }

    #[test]
    fn the_margin_has_the_whole_address_and_any_last_bytes() {
        let margin = |address, code: &[u8]| Text::of(|out| write_margin(address, code, out));
        assert_eq!(margin(0xab, &[0x0a, 0xf9]), format!("0000ab: {:28}", "0a f9"));
        assert_eq!(margin(0x1_2345_6789, &[1]), format!("0123456789: {:28}", "01"));
        assert_eq!(margin(u64::MAX, &[0x9a; 20]), format!("ffffffffffffffff: {} ", "9a9a9a9a ".repeat(5)));
    }

    #[test]
    fn a_listing_marks_what_its_text_does_not_say() {
        let last_line = |gpu, dwords: &[u32]| {
            let target = Target::new(&Catalog::embedded(), gpu, &Mode::default()).unwrap();
            let code = Vec::from_iter(dwords.iter().flat_map(|dword| dword.to_le_bytes()));
            written_for(&target, &code, Style::Listing).split_once("  ; ").map(|(_, mark)| mark.trim().to_owned())
        };
        assert!(last_line("gfx942", &[0xbe81_0101]).unwrap().ends_with("differs in bit 0 (src0) and bit 16 (sdst)."));
        assert!(last_line("gfx1030", &[0xd761_000b, 0x042d_4001]).unwrap().contains("(src2)"));
        assert_eq!(last_line("gfx900", &[0xf080_0f00, 0x0040_0000]).as_deref(), Some(GUESSED_ADDRESS));
        for literal in [&[0x8c8c_8cff, 0x8c8c_8c8c][..], &[0x4900_0460, 0x85ff_ff85, 0xffff_ffff]] {
            assert!(last_line("gfx1250", literal).is_some_and(|mark| mark.contains("it encodes to")));
        }
        assert!(last_line("gfx700", &[0xc21a_f0ff, 0x98]).is_some(), "an offset that the short form holds");
        assert_eq!(last_line("gfx1030", &[0xd761_000b, 0x0001_4001]), None);
        assert_eq!(last_line("gfx1030", &[0xd496_0000, 0x0002_450b]), None, "a v_cmpx as older compilers fill it");
    }

    #[test]
    fn exact_text_keeps_what_the_text_would_lose() {
        let code = [0x01, 0x01, 0x81, 0xbe, 0xaa];
        assert_eq!(written(&code, Style::Exact, 100), ".long 0xbe810101 ; s_mov_b64 s[0:1], s[0:1]\n.byte 0xaa\n");
    }
}
