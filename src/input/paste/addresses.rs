//! Where a dump says that its code lies, and which instruction it marks as the PC's.

use std::ops::Range;

use super::line::Line;
use super::word::Word;

/// The addresses of some code's bytes. By default each is its offset.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Addresses {
    /// The offset and address of each stretch without a jump, by offset.
    stretches: Vec<(usize, u64)>,
    /// The offsets that a PC is at, ascending. A report of several waves has several.
    pub pcs: Vec<usize>,
}

impl Addresses {
    pub fn starting_at(address: u64) -> Self {
        Self { stretches: vec![(0, address)], pcs: Vec::new() }
    }

    fn stretch_of(&self, offset: usize) -> (usize, u64) {
        let after = self.stretches.partition_point(|&(start, _)| start <= offset);
        self.stretches[..after].last().copied().unwrap_or_default()
    }

    pub fn of(&self, offset: usize) -> u64 {
        let (start, address) = self.stretch_of(offset);
        address.wrapping_add((offset - start) as u64)
    }

    /// The address of the byte at `offset`, if the text gave any.
    pub fn given(&self, offset: usize) -> Option<u64> {
        (!self.stretches.is_empty()).then(|| self.of(offset))
    }

    /// The offset of what lies `distance` bytes from `offset` in memory, unless that is in a gap of the dump.
    pub fn reached(&self, offset: usize, distance: i64) -> Option<usize> {
        let near = offset.checked_add_signed(distance as isize);
        near.filter(|&near| self.stretch_of(near) == self.stretch_of(offset))
            .or_else(|| self.offset_of(self.of(offset).wrapping_add_signed(distance)))
    }

    fn offset_of(&self, address: u64) -> Option<usize> {
        /// Each branch of a listing may ask, so a dump in more pieces is searched only in its first.
        const MOST_SEARCHED: usize = 256;
        self.stretches.iter().take(MOST_SEARCHED).find_map(|&(start, first)| {
            let offset = start.checked_add(address.checked_sub(first)?.try_into().ok()?)?;
            (self.stretch_of(offset).0 == start).then_some(offset)
        })
    }
}

/// Gathers what the lines of a paste show, in their order.
#[derive(Default)]
pub(super) struct Sightings {
    found: Addresses,
    rows: usize,
    last_row: usize,
    /// Rows whose address lies before the end of the row above.
    overlaps: usize,
    starred: Vec<usize>,
    /// From lines such as `PC = 0x1234`, which have no code.
    named_pcs: Vec<u64>,
}

impl Sightings {
    /// `code` is the line's first run of code, which starts at `offset`.
    pub fn row(&mut self, line: &Line, code: &Range<usize>, marked_address: Option<u64>, offset: usize) {
        (self.rows, self.last_row) = (self.rows + 1, offset);
        let expected = self.found.given(offset);
        if let Some(address) = marked_address.or_else(|| line.unmarked_address(code)).filter(|&it| Some(it) != expected)
        {
            self.overlaps += usize::from(expected.is_some_and(|expected| address < expected));
            self.found.stretches.push((offset, address));
        }
        let text = line.text.trim();
        if text.starts_with("=>") || text.starts_with("->") || ends_with_arrow(text) {
            self.found.pcs.push(offset);
        } else if text.strip_prefix('*').is_some_and(|rest| rest.starts_with(char::is_whitespace)) {
            self.starred.push(offset);
        }
    }

    pub fn line_without_code(&mut self, line: &Line) {
        let is_wave = |word: &Word| word.text.get(..4).is_some_and(|start| start.eq_ignore_ascii_case("wave"));
        if self.rows > 0 && line.text.trim_start().starts_with('^') && line.words.iter().any(is_wave) {
            self.found.pcs.push(self.last_row);
        } else {
            self.named_pcs.extend(line.named_pc());
        }
    }

    pub fn finish(mut self, length: usize) -> Addresses {
        let stretches = &mut self.found.stretches;
        if let Some(&(offset, address)) = stretches.first() {
            // Line numbers, and offsets in decimal, do not keep step with dwords.
            let skew = |&(offset, address): &(usize, u64)| address.wrapping_sub(offset as u64) % 4;
            let in_step = stretches.iter().all(|stretch| skew(stretch) == skew(&(offset, address)));
            match address.checked_sub(offset as u64).filter(|_| in_step && 2 * self.overlaps < self.rows) {
                Some(first) => stretches[0] = (0, first),
                None => stretches.clear(),
            }
        }
        // Stars before most rows are a list's bullets, or a comment's edge.
        if 2 * self.starred.len() <= self.rows {
            self.found.pcs.append(&mut self.starred);
        }
        let named = Vec::from_iter(self.named_pcs.iter().filter_map(|&address| self.found.offset_of(address)));
        self.found.pcs.extend(named);
        self.found.pcs.retain(|&offset| offset < length);
        self.found.pcs.sort_unstable();
        self.found.pcs.dedup();
        self.found
    }
}

/// `<--`, `<== PC` and the like.
fn ends_with_arrow(text: &str) -> bool {
    text.rsplit_once('<').is_some_and(|(_, rest)| {
        let label = rest.trim_start_matches(['-', '=']);
        label.len() < rest.len() && ["", "pc", "here"].iter().any(|word| label.trim().eq_ignore_ascii_case(word))
    })
}

impl Line<'_> {
    fn number_at(&self, index: usize) -> Option<u64> {
        self.words.get(index)?.group()?.value(16)
    }

    fn named_pc(&self) -> Option<u64> {
        let is_pc = |word: &Word| word.text.eq_ignore_ascii_case("pc") && !word.in_statement;
        let at = self.words.iter().position(is_pc)? + 1;
        let next = self.words.get(at).filter(|next| next.gap.chars().all(|c| " \t=:".contains(c)))?;
        self.number_at(at).filter(|_| next.is_prefixed() || next.width() >= 8)
    }

    /// `@base + offset`, `pc=address`, or a long number that starts the line.
    fn unmarked_address(&self, code: &Range<usize>) -> Option<u64> {
        let after_at_sign = || {
            let at = self.words[..code.start].iter().position(|word| word.gap.ends_with('@'))?;
            let is_sum = self.words.get(at + 1).is_some_and(|next| next.gap.trim() == "+");
            self.number_at(at)?.checked_add(if is_sum { self.number_at(at + 1)? } else { 0 })
        };
        let first = &self.words[0];
        let is_long = code.start > 0 && first.width() >= 6 && (first.is_prefixed() || first.text.starts_with('0'));
        after_at_sign().or_else(|| self.named_pc()).or_else(|| self.number_at(0).filter(|_| is_long))
    }
}

#[cfg(test)]
mod tests {
    use crate::input::read_text;

    fn seen(text: &str) -> (Vec<Option<u64>>, Vec<usize>) {
        let pasted = read_text(text, None).unwrap();
        ((0..pasted.bytes.len()).step_by(4).map(|at| pasted.addresses.given(at)).collect(), pasted.addresses.pcs)
    }

    #[test]
    fn each_tool_has_its_own_way_to_give_addresses_and_the_pc() {
        for text in [
            "   0x7f00 <f+0>:\t0xbf800000\n=> 0x7f04 <f+4>:\t0xbf800001\t0xbf810000",
            "  m[8@0x7e00 + 0x100 ] = 0xbf800000  s_nop 0\n * m[8@0x7e00 + 0x104 ] = 0xbf800001  s_nop 1\n  m[8@0x7e00 + 0x108 ] = 0xbf810000  s_endpgm",
            "s_nop 0 ; bf800000 [PC=0x7f00, off=0, size=4]\ns_nop 1 ; bf800001 [PC=0x7f04, off=4, size=4]\n  ^ SE0 SH0 CU1 SIMD0 WAVE3  EXEC=ffffffffffffffff  INST32=BF800001\ns_endpgm ; bf810000 [PC=0x7f08, off=8, size=4]",
            "s_nop 0 // 000000007F00: BF800000\ns_nop 1 // 000000007F04: BF800001 <-- PC\ns_endpgm // 000000007F08: BF810000",
            "It stopped with pc = 0x7f04\n00007f00: bf800000 bf800001 bf810000",
            "PC=0x7f04\n0x007f00,s_nop,0,Flow,1,BF800000,\n0x007f04,s_nop,1,Flow,1,BF800001,\n0x007f08,s_endpgm,,Flow,1,BF810000,",
        ] {
            assert_eq!(seen(text), (vec![Some(0x7f00), Some(0x7f04), Some(0x7f08)], vec![4]), "{text}");
        }
    }

    #[test]
    fn line_numbers_are_no_addresses_and_bullets_no_pc() {
        for text in ["1: bf800000\n2: bf810000", "8: bf800000\n12: bf810000", "* bf800000\n* bf810000"] {
            assert_eq!(seen(text), (vec![None, None], vec![]), "{text}");
        }
        assert!(seen("PC=0x9000\n7f00: bf800000").1.is_empty());
    }

    #[test]
    fn a_distance_is_measured_in_memory_across_a_gap() {
        let addresses = read_text("1000: bf800000 bf800000\n1100: bf800000 bf810000", None).unwrap().addresses;
        assert_eq!([4, 8, 0x104, -4].map(|distance| addresses.reached(0, distance)), [Some(4), None, Some(12), None]);
        assert_eq!(addresses.reached(12, -0x104), Some(0));
    }
}
