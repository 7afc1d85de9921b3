//! Where waves stopped, from what rocgdb, the ROCr debug agent or umr printed.

use std::ops::Range;

use super::{read_text, with_plain_lines};
use crate::limits::DUMP_STOPS;

/// One PC, and all else that tells which instruction is there.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stop {
    pub pc: Option<u64>,
    /// Where its code object was loaded.
    pub load_address: Option<u64>,
    /// Mangled or not, and perhaps without its arguments.
    pub function: Option<String>,
    /// From that function's start.
    pub offset: Option<u64>,
    /// The first one of its instruction.
    pub dword: Option<u32>,
}

/// Reads a number in hex, as tools print addresses, with or without `0x`.
pub fn address(text: &str) -> Option<u64> {
    let digits = text.trim().to_ascii_lowercase().replace(['_', '`'], "");
    u64::from_str_radix(digits.strip_prefix("0x").unwrap_or(&digits), 16).ok().filter(|_| !digits.starts_with('+'))
}

fn word(text: &str) -> &str {
    &text[..text.find(|c: char| !c.is_ascii_alphanumeric()).unwrap_or(text.len())]
}

/// The number after a key, as in `pc=0x10`, `pc_lo: 10` and `SQ_WAVE_PC_LO: PC_LO 0x10`. The line is in lower case.
fn value_of(line: &str, key: &str) -> Option<u64> {
    line.match_indices(key).find_map(|(at, _)| {
        let rest =
            line[at + key.len()..].strip_prefix([':', '=', ' ', '\t'])?.trim_start_matches([':', '=', ' ', '\t']);
        let is_whole = !line[..at].ends_with(|c: char| c.is_ascii_alphanumeric());
        address(word(rest)).filter(|_| is_whole && (key != "pc" || rest.starts_with("0x") || word(rest).len() >= 8))
    })
}

impl Stop {
    /// Reads `0x7f001234`, or `kernel+0x1c` as a debugger prints it.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        let Some((function, offset)) =
            text.strip_prefix('<').and_then(|it| it.strip_suffix('>')).unwrap_or(text).rsplit_once('+')
        else {
            return Some(Self { pc: Some(address(text)?), ..Self::default() });
        };
        let offset = if offset.trim().starts_with("0x") { address(offset) } else { offset.trim().parse().ok() }?;
        let function = Some(function.trim().to_owned()).filter(|name| !name.is_empty());
        Some(Self { function, offset: Some(offset), ..Self::default() })
    }
}

/// What one line says of a PC, which is in lower case in `lower`.
fn stop_in(line: &str, lower: &str) -> Option<Stop> {
    let first_address = || lower.find("0x").and_then(|at| address(word(&lower[at..])));
    let start = lower.trim_start();
    let is_frame = (start.starts_with("#0 ") || lower.contains("amdgpu wave") || start.starts_with("0x"))
        && lower.contains(" in ");
    let pc = match () {
        () if start.starts_with("=>") => first_address()?,
        () if is_frame => address(lower[..lower.find(" in ")?].rsplit(' ').next().filter(|it| it.starts_with("0x"))?)?,
        // A listing of every instruction may give each one's address so.
        () if lower.contains("size=") => return None,
        () => value_of(lower, "pc")?,
    };
    let bracketed = line.find('<').and_then(|open| Stop::parse(&line[open..open + line[open..].rfind('>')? + 1]));
    let named =
        is_frame.then(|| line[lower.find(" in ")? + 4..].split(" (").next()).flatten().filter(|name| *name != "??");
    let stop = bracketed.filter(|it| it.offset.is_some() && !is_frame).unwrap_or_default();
    Some(Stop { pc: Some(pc), function: stop.function.or(named.map(str::to_owned)), ..stop })
}

fn add(stops: &mut Vec<Stop>, stop: Stop) {
    match stops.iter().position(|known| known.pc == stop.pc) {
        Some(at) => {
            let known = &mut stops[at];
            (known.function, known.offset) = (known.function.take().or(stop.function), known.offset.or(stop.offset));
            known.dword = known.dword.or(stop.dword);
        }
        None => stops.extend((stops.len() <= DUMP_STOPS).then_some(stop)),
    }
}

/// Each different PC in a dump, in the order of their first mention. It stops after one more than [`DUMP_STOPS`].
pub fn stops(dump: &str) -> Vec<Stop> {
    let (mut stops, mut loaded, mut function) = (Vec::new(), Vec::<Range<u64>>::new(), None);
    let (mut halves, mut last) = ([None; 2], None);
    for line in with_plain_lines(dump).lines().filter(|line| line.len() < 1 << 14) {
        let lower = line.to_ascii_lowercase();
        if let Some((start, end)) = lower.split_once("loaded at: [").and_then(|(_, range)| range.split_once('-')) {
            loaded.extend(
                address(start)
                    .zip(address(word(end)))
                    .filter(|_| loaded.len() <= DUMP_STOPS)
                    .map(|(start, end)| start..end),
            );
        } else if let Some(at) = lower.find("for function ") {
            function = Some(line[at + "for function ".len()..].trim().trim_end_matches(':').to_owned());
        } else if let Some(stop) = stop_in(line, &lower) {
            let is_listed = stop.offset.is_some() && stop.function.is_none();
            add(&mut stops, Stop { function: if is_listed { function.clone() } else { stop.function }, ..stop });
        }
        halves = [0, 1].map(|half| value_of(&lower, ["pc_lo", "pc_hi"][half]).or(halves[half]));
        if let [Some(low), Some(high)] = halves {
            (halves, last) = ([None; 2], Some(high << 32 | low));
        }
        let dword = value_of(&lower, "inst_dw0").map(|dword| dword as u32);
        last.inspect(|&pc| add(&mut stops, Stop { pc: Some(pc), dword, ..Stop::default() }));
        last = last.filter(|_| dword.is_none());
    }
    // umr and others list the code around the PC, with a mark.
    for pasted in read_text(dump, None).iter() {
        for &at in pasted.addresses.pcs.iter().take(DUMP_STOPS + 1) {
            let dword = pasted.bytes.get(at..).and_then(|rest| rest.first_chunk()).map(|&it| u32::from_le_bytes(it));
            pasted.addresses.given(at).inspect(|&pc| add(&mut stops, Stop { pc: Some(pc), dword, ..Stop::default() }));
        }
    }
    for stop in &mut stops {
        stop.load_address =
            loaded.iter().find(|range| stop.pc.is_some_and(|pc| range.contains(&pc))).map(|range| range.start);
    }
    stops
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_tools_dump_gives_its_pc_and_what_goes_with_it() {
        let stop = |pc, load_address, function: &str, offset, dword| {
            let function = Some(function.to_owned()).filter(|name| !name.is_empty());
            vec![Stop { pc: Some(pc), load_address, function, offset, dword }]
        };
        let agent = "wave_3: pc=0x7f0010a8 (stopped, reason: MEMORY_VIOLATION)\r\nwave_4: pc=0x7f0010a8 (running)\r\n\
            Disassembly for function scale(float*):\n loaded at: [0x7f000000-0x7f003000]\n => 0x7f0010a8 <+168>:  s_trap 2";
        assert_eq!(stops(agent), stop(0x7f00_10a8, Some(0x7f00_0000), "scale(float*)", Some(168), None));
        assert_eq!(
            stops("=> 0x7ff01c <_Z5scalePf+28>:\ts_endpgm"),
            stop(0x7f_f01c, None, "_Z5scalePf", Some(28), None)
        );
        assert_eq!(stops("pc   0x7ff01c   0x7ff01c <scale+28>"), stop(0x7f_f01c, None, "scale", Some(28), None));
        let threads = "  2 Thread 0x15 (LWP 4) \"a\" 0x155 in ioctl ()\n* 3 AMDGPU Wave 1:2:1:1 (0,0,0)/0 \"a\" 0x1094 in scale (n=<optimized out>)";
        assert_eq!(stops(threads), stop(0x1094, None, "scale", None, None));
        let umr = "pc_hi: 00000001 | pc_lo: 00040a30 | wave_inst_dw0: bf8c0f70 | wave_inst_dw1: d2960000 |";
        assert_eq!(stops(umr), stop(0x1_0004_0a30, None, "", None, Some(0xbf8c_0f70)));
        let registers = "ixSQ_WAVE_PC_LO: 00202128 | ixSQ_WAVE_PC_HI: 00008000 |\nixSQ_WAVE_INST_DW0: bf8c0071 |";
        assert_eq!(stops(registers), stop(0x8000_0020_2128, None, "", None, Some(0xbf8c_0071)));
        assert_eq!(stops("my pc is a bad one"), []);
    }
}
