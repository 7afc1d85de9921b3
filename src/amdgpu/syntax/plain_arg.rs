//! A short way through the arguments that most lines are made of: `v1`, `s[4:7]`, `64`, `0xff`, `vcc`, `glc`
//! and `offset:16`. Whatever it is not sure of, it leaves to [`Splitter`](super::line::Splitter).

use super::constant;
use super::cursor::continues_name;
use super::expr::Value;
use super::line::{Arg, ArgKind, Args};
use super::register::{ACCUMULATOR, File, MOST_SGPRS, Register, VECTOR, scalar_alignment};
use super::window::Window;
use crate::amdgpu::chip::Chip;

/// By the low two bits of `a`, `v` or `s`: the file, its bits in a code, and the most registers that any GPU has in it.
const FILES: [(File, u32, u16); 4] = [
    (File::Named, 0, 0),
    (File::Agpr, VECTOR | ACCUMULATOR, 256),
    (File::Vgpr, VECTOR, 256),
    (File::Sgpr, 0, MOST_SGPRS),
];

/// 1 for a letter that names a file, and 2 for what may follow that.
const ROLES: [u8; 256] = {
    let (mut roles, mut byte) = ([0; 256], 0);
    while byte < 128 {
        roles[byte as usize] = matches!(byte, b'v' | b's' | b'a') as u8 + 2 * matches!(byte, b'0'..=b'9' | b'[') as u8;
        byte += 1;
    }
    roles
};

const PADDED_BYTES: usize = 128;

/// A line with zeros after it, so that reading it takes no test of its length.
pub(crate) struct Padded<'a> {
    text: &'a str,
    bytes: [u8; PADDED_BYTES + 16],
}

/// Reads a short decimal number or a hexadecimal one, and gives where it ends.
#[inline(always)]
pub(crate) fn number(line: &[u8], at: usize) -> Option<(i64, usize)> {
    match *line.get(at..)? {
        [b'0', b'x', ..] => digits::<16>(line, at + 2),
        [b'0', b'0'..=b'9', ..] => None,
        _ => digits::<10>(line, at),
    }
}

/// At most nine of them, which cannot overflow.
#[inline(always)]
fn digits<const RADIX: u32>(line: &[u8], at: usize) -> Option<(i64, usize)> {
    let digits = line.get(at..)?.iter().take(9).map_while(|&byte| char::from(byte).to_digit(RADIX));
    let (number, end) =
        digits.fold((0, at), |(number, end), digit| (number * i64::from(RADIX) + i64::from(digit), end + 1));
    (end > at).then_some((number, end))
}

/// Gives its end. With no room inline it is left to the splitter, so this takes no call.
#[inline(always)]
fn add(arg: Arg, args: &mut Args) -> Option<usize> {
    (!args.spilled() && args.len() < args.inline_size()).then_some(())?;
    args.push(arg);
    Some(arg.span().end)
}

impl<'a> Padded<'a> {
    /// A longer line reads as one that has no plain argument.
    #[inline(always)]
    pub fn read<T>(text: &'a str, read: impl FnOnce(&Self) -> T) -> T {
        let mut padded = Self { text, bytes: [0; _] };
        if text.len() < PADDED_BYTES {
            padded.bytes[..text.len()].copy_from_slice(text.as_bytes());
        }
        read(&padded)
    }

    /// Where the next argument may start. What follows a plain one is the end, one space, or a comma and most often a
    /// space. Branches spare the next argument the wait for these bytes.
    #[inline(always)]
    pub fn after(&self, end: usize) -> usize {
        if self.byte(end) != b',' {
            return end + 1;
        }
        if self.byte(end + 1) != b' ' {
            std::hint::cold_path();
            return end + 1;
        }
        end + 2
    }

    #[inline(always)]
    fn byte(&self, at: usize) -> u8 {
        self.bytes[at % PADDED_BYTES]
    }

    #[inline(always)]
    fn window(&self, at: usize) -> Window {
        Window::of(&self.bytes[at % PADDED_BYTES..])
    }

    /// Whether an argument ends here, so that no operator or bracket carries it on.
    #[inline(always)]
    fn is_end(&self, at: usize) -> bool {
        let byte = self.byte(at);
        byte == b',' || at == self.text.len() || byte == b' ' && self.byte(at + 1).is_ascii_lowercase()
    }

    /// The letter at `start` names a file.
    #[inline(always)]
    fn register(&self, start: usize) -> Option<Arg> {
        let (file, file_code, size) = FILES[usize::from(self.byte(start)) % FILES.len()];
        let (first, dwords, end) = if self.byte(start + 1) == b'[' {
            let (first, last, length) = self.window(start + 2).range()?;
            let dwords = Some((last + 1).wrapping_sub(first)).filter(|dwords| matches!(dwords, 1..=12 | 16 | 32))?;
            let odd_bits = if file == File::Sgpr { scalar_alignment(dwords as u8) - 1 } else { 0 };
            (first as u8 & odd_bits == 0).then_some((first, dwords, start + 2 + length))?
        } else {
            self.window(start + 1).decimal().map(|(first, length)| (first, 1, start + 1 + length))?
        };
        let arg = Arg::new(ArgKind::Register(Register::new(file, first as u8, dwords as u8)), 0, start..end);
        (first + dwords <= size.into() && self.is_end(end))
            .then(|| arg.with_plain_code(file_code | first, dwords as u8))
    }

    #[inline(always)]
    fn end_of_word(&self, mut at: usize) -> usize {
        at += self.window(at).name_length();
        while continues_name(self.byte(at)) {
            at += 1 + self.window(at + 1).name_length();
        }
        at
    }

    /// A list of single digits, such as `[0,1,1]`.
    fn end_of_list(&self, mut at: usize) -> Option<usize> {
        while self.byte(at + 1).is_ascii_digit() && self.byte(at + 2) == b',' {
            at += 2;
        }
        (self.byte(at + 1).is_ascii_digit() && self.byte(at + 2) == b']').then_some(at + 3)
    }

    #[inline(always)]
    fn add_word_or_named(&self, start: usize, chip: &Chip, args: &mut Args) -> Option<usize> {
        // Such a word may be a numbered register: `ttmp3`, `acc0`.
        if matches!([self.byte(start), self.byte(start + 1) | 0x20], [b't', b't'] | [b'a', b'c']) {
            return None;
        }
        let name_end = self.end_of_word(start + 1);
        if self.byte(name_end) == b':' {
            let value = name_end + 1;
            let end = if self.byte(value) == b'[' { self.end_of_list(value)? } else { self.end_of_word(value) };
            let kind = ArgKind::Named { name_end: name_end as u32, value: value as u32 };
            return add(Some(Arg::new(kind, 0, start..end)).filter(|_| end > value && self.is_end(end))?, args);
        }
        let name = self.text.get(start..name_end).filter(|_| self.is_end(name_end))?;
        add(Arg::new(Register::by_name(name, chip).map_or(ArgKind::Word, ArgKind::Register), 0, start..name_end), args)
    }

    /// Adds the argument that starts at `start`, if it is a plain one, and gives its end. Each kind is added on its
    /// own, so that only its own fields are written.
    #[inline(always)]
    pub fn add_arg(&self, start: usize, chip: &Chip, args: &mut Args) -> Option<usize> {
        let (first, second) = (self.byte(start), self.byte(start + 1));
        if ROLES[usize::from(first)] & ROLES[usize::from(second)] >> 1 != 0 {
            return add(self.register(start)?, args);
        }
        if first.is_ascii_lowercase() {
            return self.add_word_or_named(start, chip, args);
        }
        let (number, end) = number(&self.bytes, start + usize::from(first == b'-')).filter(|it| self.is_end(it.1))?;
        let number = if first == b'-' { -number } else { number };
        let arg = Arg::new(ArgKind::Integer(Value::constant(number)), 0, start..end);
        add(constant::inline_integer_code(number).map_or(arg, |code| arg.with_plain_code(code, 0)), args)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use crate::amdgpu::Mode;
    use crate::amdgpu::isa::Target;
    use crate::amdgpu::syntax::cursor::Cursor;
    use crate::amdgpu::syntax::expr::NoSymbols;
    use crate::amdgpu::syntax::line::Splitter;
    use crate::catalog::Catalog;

    proptest! {
        #![proptest_config(Config { cases: 20_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn the_short_way_reads_what_the_splitter_does(
            parts in prop::collection::vec(prop::sample::select(&[
                "v", "s", "a", "v[", "s[", "ttmp", "acc", "vcc", "m", "offset:", "0x", "0", "1", "4", "7", "25", "105",
                "99999", "f", "h", "e", ":", "]", "4:7]", "2:5]", ".", ".l", "-", "+", ",", " ", " glc", "(", "@",
                "[", "[0,1]", "1,", "op_sel:", "\0", "$", "`", "Z", "é", "{",
            ][..]), 1..5),
        ) {
            static TARGET: std::sync::LazyLock<Target> =
                std::sync::LazyLock::new(|| Target::new(&Catalog::embedded(), "gfx90a", &Mode::default()).unwrap());
            let (line, chip) = (parts.concat(), &TARGET.chip);
            let mut args = super::Args::new();
            super::Padded::read(&line, |line| line.add_arg(0, chip, &mut args));
            if let Some(short) = args.first() {
                let long = Splitter { cursor: Cursor::new(&line), symbols: &NoSymbols, chip }.arg().unwrap();
                prop_assert_eq!(format!("{:?}", (short.kind, short.span())), format!("{:?}", (long.kind, long.span())), "{}", line);
            }
        }
    }
}
