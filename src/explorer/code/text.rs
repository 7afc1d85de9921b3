//! Decoded code as text, written as it is made.

use std::collections::HashSet;
use std::io::{self, Read, Write};

use isadex::amdgpu::listing::{Style, Writer, steps};
use isadex::amdgpu::syntax::hex::write_data;
use isadex::amdgpu::{Mode, Target};
use isadex::analysis::instruction_mix;
use isadex::catalog::Flag;
use isadex::object::{Function, read_objects};

use super::objects::{relocation_notes, relocations_in};
use super::{Kernel, Selection};
use crate::explorer::Error;

/// Writes code of any length, and gives the number of places in it that hold no instruction.
pub(crate) fn write_code(out: &mut dyn Write, target: &Target, style: Style, mut code: impl Read) -> io::Result<usize> {
    let (mut writer, mut buffer, mut held) = (Writer::new(target, style, 0), vec![0; 1 << 16], 0);
    loop {
        if held == buffer.len() {
            buffer.resize(2 * held, 0);
        }
        let read = code.read(&mut buffer[held..])?;
        let used = writer.write(&buffer[..held + read], read == 0, out)?;
        if used > 0 {
            buffer.copy_within(used..held + read, 0);
        }
        held = held + read - used;
        if read == 0 {
            return Ok(writer.invalid);
        }
    }
}

/// Writes the one instruction that `bytes` are, and gives what its text does not show.
pub(crate) fn write_instruction(
    out: &mut String,
    target: &Target,
    style: Style,
    bytes: &[u8],
) -> Result<Vec<String>, String> {
    let decoded = Some(bytes).filter(|bytes| !bytes.is_empty()).map(|bytes| target.decode(bytes));
    let decoded = decoded.ok_or("there are no bytes on this line")?;
    match style {
        Style::Exact if !decoded.is_valid() => write_data(bytes, out),
        _ if !decoded.is_valid() => return Err(decoded.notes().join(" ")),
        _ if decoded.bytes().len() < bytes.len() => {
            return Err(format!("`{decoded}` takes {} bytes, and the line has {}", decoded.bytes().len(), bytes.len()));
        }
        Style::Exact => decoded.write_exact_text(out),
        _ => {
            decoded.write_text(out);
            return Ok(decoded.notes());
        }
    }
    Ok(Vec::new())
}

/// Writes the chosen functions of a file, and gives the number of places that hold no instruction.
/// What the text has no room for goes to `note`, each sentence once.
pub(crate) fn write_objects<E: From<Error> + From<io::Error> + From<isadex::object::FileError>>(
    out: &mut dyn Write,
    file: &[u8],
    selection: &Selection,
    mode: &Mode,
    style: Style,
    note: &dyn Fn(&str),
) -> Result<usize, E> {
    let (mut invalid, mut said) = (0, HashSet::new());
    let mut say = |sentence: String| {
        if !said.contains(&sentence) {
            note(&sentence);
            said.insert(sentence);
        }
    };
    read_objects(file, |object| {
        let functions = selection.functions(&object);
        selection.notes(&object).into_iter().filter(|_| !functions.is_empty()).for_each(&mut say);
        let functions = if selection.passes_over(&object) { &[] } else { &functions[..] };
        for names in functions.chunk_by(|a, b| a.shares_code_with(b)) {
            let (function, target) = (names[0], selection.target(&object, names[0], mode)?);
            let setting = format!("{}, wave{}", object.target.as_deref().unwrap_or(target.gpu()), target.wave());
            if style == Style::Listing {
                let member = object.member.as_ref().map(|member| format!(", in {member}")).unwrap_or_default();
                write_heading(out, &target, &(setting + &member), names)?;
                invalid += write_listing(out, &target, function)?;
                continue;
            }
            say(format!("{setting}; input read as a code object."));
            relocation_notes(function).for_each(&mut say);
            // A whole object's text has what lies between functions too, so that it encodes to the whole section.
            let [header, padding] = if selection.kernel.is_none() { function.around } else { [&[][..]; 2] };
            write_gap(out, &target, header, style)?;
            invalid += write_function(out, &target, style, function)?;
            write_gap(out, &target, padding, style)?;
        }
        Ok::<_, E>(())
    })?;
    Ok(invalid)
}

fn write_function(out: &mut dyn Write, target: &Target, style: Style, function: &Function) -> io::Result<usize> {
    let mut writer = Writer::new(target, style, function.address);
    writer.write(function.code, true, out)?;
    Ok(writer.invalid)
}

/// A line whose bytes wait for a linker ends with what they stand for.
fn write_listing(out: &mut dyn Write, target: &Target, function: &Function) -> io::Result<usize> {
    if function.relocations.is_empty() {
        return write_function(out, target, Style::Listing, function);
    }
    let (mut listing, mut steps) = (Vec::new(), steps(target, function.code));
    let invalid = write_function(&mut listing, target, Style::Listing, function)?;
    for line in listing.split_inclusive(|&byte| byte == b'\n') {
        out.write_all(line.trim_ascii_end())?;
        let has_code = line[0].is_ascii_hexdigit();
        if let Some(step) = has_code.then(|| steps.next()).flatten() {
            for relocation in relocations_in(&function.relocations, function.address, &step) {
                write!(out, "  ; not linked: {}", one_line(&relocation.to_string()))?;
            }
        }
        writeln!(out)?;
    }
    Ok(invalid)
}

/// What lies between functions. Text has the padding, less runs of zeros, as llvm-objdump has; exact text has every byte.
fn write_gap(out: &mut dyn Write, target: &Target, gap: &[u8], style: Style) -> io::Result<()> {
    let mut line = String::new();
    let is_zero = |index: usize| gap.chunks(4).nth(index).is_some_and(|dword| dword == [0; 4]);
    for (index, dword) in gap.chunks(4).enumerate() {
        let decoded = target.decode(dword);
        let is_lone_zero = is_zero(index) && !is_zero(index.wrapping_sub(1)) && !is_zero(index + 1);
        match decoded.instruction() {
            Some(it) if it.flags().has(Flag::Padding) && decoded.is_canonical() => decoded.write_text(&mut line),
            _ if style == Style::Exact => write_data(dword, &mut line),
            _ if is_lone_zero => decoded.write_text(&mut line),
            _ => continue,
        }
        writeln!(out, "{line}")?;
        line.clear();
    }
    Ok(())
}

/// `names` are a function and its aliases.
fn write_heading(out: &mut dyn Write, target: &Target, setting: &str, names: &[&Function]) -> io::Result<()> {
    let kernel = Kernel::new(names[0]);
    let figures = [
        (kernel.vgprs, "VGPRs"),
        (kernel.agprs.filter(|&count| count > 0), "AGPRs"),
        (kernel.sgprs, "SGPRs"),
        (kernel.lds_bytes, "bytes of LDS"),
        (kernel.scratch_bytes, "bytes of scratch"),
    ];
    let figures: String =
        figures.iter().filter_map(|(figure, unit)| Some(format!(", {} {unit}", (*figure)?))).collect();
    let mix: Vec<_> =
        instruction_mix(target, names[0].code).iter().map(|share| format!("{} {}", share.count, share.kind)).collect();
    writeln!(out, "\n; {}\n; {}{figures}\n; {}", one_line(&kernel.demangled), one_line(setting), mix.join(", "))?;
    names.iter().try_for_each(|function| writeln!(out, "{}:", one_line(&function.name)))
}

/// A name in a file could otherwise pass for more lines of the answer.
pub(crate) fn one_line(name: &str) -> String {
    name.replace('\n', "\\n")
}
