//! Reads a value's numbers as people copy them from dumps, debuggers and source code.

use isadex::catalog::values::ValueKind;
use isadex::wording::counted;

use crate::explorer::{Error, Result, quoted};

pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| c.is_whitespace() || ",;{}[]()<>\"'`".contains(c)).filter(|word| !word.is_empty())
}

/// One number's digits.
#[derive(Clone, Copy)]
struct Written<'a> {
    digits: &'a str,
    /// `None` for bare decimal digits, which are hex among others that are.
    radix: Option<u32>,
    is_bare: bool,
    is_negative: bool,
}

impl<'a> Written<'a> {
    /// `word` is in lower case.
    fn new(word: &'a str) -> Option<Self> {
        let (is_negative, word) = word.strip_prefix('-').map_or((false, word), |rest| (true, rest));
        let word = word.trim_end_matches(['u', 'l']);
        let is_binary = |digits: &&str| word.len() != 8 && digits.bytes().all(|c| b"01_".contains(&c));
        let prefixed = (word.strip_prefix("0x").or(word.strip_suffix('h')).map(|digits| (digits, 16)))
            .or(word.strip_prefix("0b").filter(is_binary).map(|digits| (digits, 2)));
        let is_hex = word.contains(|c: char| c.is_ascii_alphabetic()) || word.len() > 1 && word.starts_with('0');
        let (digits, radix) = prefixed.map_or((word, is_hex.then_some(16)), |(digits, radix)| (digits, Some(radix)));
        let is_sound = digits.starts_with(|c: char| c.is_ascii_hexdigit())
            && digits.bytes().all(|c| c.is_ascii_hexdigit() || c == b'_');
        is_sound.then_some(Self { digits, radix, is_bare: prefixed.is_none(), is_negative })
    }

    /// `None` if it does not fit.
    fn value(self, bare_radix: u32, width: u32) -> Option<u128> {
        let size = u128::from_str_radix(&self.digits.replace('_', ""), self.radix.unwrap_or(bare_radix)).ok()?;
        let most = u128::MAX >> (128 - width);
        if self.is_negative {
            (size <= most / 2 + 1).then(|| size.wrapping_neg() & most)
        } else {
            (size <= most).then_some(size)
        }
    }
}

/// Words such as `add` and `face` are hex too, but not meant as such.
pub(super) fn is_number(word: &str) -> bool {
    Written::new(&word.to_ascii_lowercase()).is_some()
        && (word.contains(|c: char| c.is_ascii_digit()) || word.len() >= 8)
}

/// The value, and a note where its digits could be read in another way.
pub(super) fn read(kind: &ValueKind, text: &str) -> Result<(u128, Option<String>)> {
    let (lower, name) = (text.to_ascii_lowercase(), kind.name);
    let unreadable = |word| Error::bad_request(format!("{} is not a number: write 0x1f, 31 or 0b11111.", quoted(word)));
    let numbers =
        words(&lower).map(|word| Written::new(word).ok_or_else(|| unreadable(word))).collect::<Result<Vec<_>>>()?;
    let dwords = usize::from(kind.width).div_ceil(32);
    // Fewer numbers than dwords must show by their length that they are not some of the dwords.
    let spans = |count: usize| count == dwords || numbers.iter().any(|it| it.digits.len() > 4 * dwords / count);
    if numbers.is_empty() || !dwords.is_multiple_of(numbers.len()) || !spans(numbers.len()) {
        let given = counted(numbers.len(), "number");
        return Err(Error::bad_request(match dwords {
            1 => format!("`{name}` is one number, and not {given}."),
            _ => {
                format!("`{name}` is {dwords} dwords, the lowest first, and not {given}. Give 0 for any that you lack.")
            }
        }));
    }
    let is_dump = numbers.iter().any(|it| it.is_bare && it.radix.is_some());
    let (width, mut value) = (u32::from(kind.width) / numbers.len() as u32, 0);
    for (index, (number, word)) in (0..).zip(numbers.iter().zip(words(&lower))) {
        let too_wide = || Error::bad_request(format!("{} does not fit in {width} bits.", quoted(word)));
        value |= number.value(if is_dump { 16 } else { 10 }, width).ok_or_else(too_wide)? << (index * width);
    }
    let reads_both_ways =
        |digits: &str| digits.trim_start_matches('0').len() > 1 && digits.bytes().all(|c| c.is_ascii_digit());
    let mut doubtful = numbers.iter().filter(|it| it.is_bare && reads_both_ways(it.digits));
    let note = doubtful.find_map(|Written { digits, .. }| match is_dump {
        true if digits.len() < 8 => Some(format!("`{digits}` was read as hex.")),
        false if digits.len() == 8 => {
            Some(format!("`{digits}` was read as decimal. If it is from a dump, write `0x{digits}`."))
        }
        _ => None,
    });
    Ok((value, note))
}

/// As [`read`] takes it.
pub(super) fn spelt(kind: &ValueKind, value: u128) -> String {
    let digits = usize::from(kind.width.min(32) / 4);
    let dwords = (0..kind.width).step_by(32).map(|low| format!("0x{:0digits$x}", (value >> low) as u32));
    Vec::from_iter(dwords).join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outcome(name: &str, text: &str) -> String {
        let kind = ValueKind::named(name).unwrap();
        read(kind, text)
            .map_or_else(|error| error.message, |(value, note)| spelt(kind, value) + &note.unwrap_or_default())
    }

    #[test]
    fn a_number_is_read_as_it_is_written() {
        for text in ["0xC07F", " c07f\r\n", "49279", "0b1100_0000_0111_1111", "-16257", "0xc07fU", "C07Fh", "(0xc07f);"]
        {
            assert_eq!(outcome("waitcnt", text), "0xc07f", "{text}");
        }
        assert_eq!(outcome("status", "08412000"), "0x08412000");
        assert_eq!(outcome("waitcnt", "017"), "0x0017`017` was read as hex.");
        assert_eq!(outcome("status", "0b010000"), "0x0b010000");
        assert!(outcome("rsrc1", "11468864").starts_with("0x00af0040`11468864` was read as decimal"));
    }

    #[test]
    fn a_descriptor_is_dwords_halves_or_one_number() {
        for text in [
            "{ 00001000, 00000002, 10000000, 00020000 }",
            "4096 2 0x10000000 131072",
            "0x0000000200001000 0x0002000010000000",
            "0x00020000100000000000000200001000",
        ] {
            assert_eq!(outcome("buffer", text), "0x00001000 0x00000002 0x10000000 0x00020000", "{text}");
        }
    }

    #[test]
    fn a_refusal_names_the_cause() {
        for (name, text, cause) in [
            ("waitcnt", "0x10000", "does not fit in 16 bits"),
            ("waitcnt", "-32769", "does not fit in 16 bits"),
            ("mode", "1 2", "is one number"),
            ("mode", "", "is one number"),
            ("mode", "0xg", "is not a number"),
            ("mode", "0x", "is not a number"),
            ("buffer", "0x00020000", "is 4 dwords"),
            ("buffer", "0x1000 0x2", "is 4 dwords"),
            ("buffer", "1 2 3", "is 4 dwords"),
        ] {
            assert!(outcome(name, text).contains(cause), "{text}: {}", outcome(name, text));
        }
    }
}
