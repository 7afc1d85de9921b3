//! The metadata note, between the YAML of `.amdgpu_metadata` and the MessagePack that a runtime reads.

use std::fmt::Write;

use rmpv::Value;
use saphyr_parser::{Event, Parser, ScalarStyle};

use super::elf::{METADATA_NOTE, METADATA_OWNER};
use crate::limits::METADATA_DEPTH;

/// What LLVM's "User Guide for AMDGPU Backend" requires: a key, the list whose maps need it, and whether it is text.
const REQUIRED: [(&str, &str, bool); 13] = [
    (".name", "amdhsa.kernels", true),
    (".symbol", "amdhsa.kernels", true),
    (".kernarg_segment_size", "amdhsa.kernels", false),
    (".group_segment_fixed_size", "amdhsa.kernels", false),
    (".private_segment_fixed_size", "amdhsa.kernels", false),
    (".kernarg_segment_align", "amdhsa.kernels", false),
    (".wavefront_size", "amdhsa.kernels", false),
    (".sgpr_count", "amdhsa.kernels", false),
    (".vgpr_count", "amdhsa.kernels", false),
    (".max_flat_workgroup_size", "amdhsa.kernels", false),
    (".size", ".args", false),
    (".offset", ".args", false),
    (".value_kind", ".args", true),
];
/// These hold text, whatever it looks like.
const TEXT_KEYS: [&str; 4] = [".name", ".symbol", ".type_name", ".language"];

/// What is wrong, and on which line of the YAML, counted from 1.
#[derive(Debug, PartialEq, Eq)]
pub struct YamlError {
    pub line: usize,
    pub message: String,
}

fn integer(text: &str) -> Option<Value> {
    let digits = text.strip_prefix('-').unwrap_or(text);
    let (digits, radix) = match digits.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&digits[2..], 16),
        [b'0', b'b' | b'B', ..] => (&digits[2..], 2),
        [b'0', b'o', ..] => (&digits[2..], 8),
        [b'0', _, ..] => (digits, 8),
        _ => (digits, 10),
    };
    let size = u64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))?;
    Some(if text.starts_with('-') { 0i64.checked_sub_unsigned(size)?.into() } else { size.into() })
}

/// As llvm-mc has it, quotes do not make a number text; the tag `!str` does.
fn scalar(text: &str) -> Value {
    let real = |real: f64| if (real as f32).is_normal() { Value::F32(real as f32) } else { Value::F64(real) };
    let parsed =
        integer(text).or_else(|| text.parse().ok().map(Value::Boolean)).or_else(|| text.parse().ok().map(real));
    parsed.unwrap_or_else(|| text.into())
}

/// A list or a map that is being read: a map's keys and values take turns.
struct Open {
    items: Vec<Value>,
    is_map: bool,
    line: usize,
}

impl Open {
    /// The key whose value is being read.
    fn key(&self) -> Option<&str> {
        self.items.last().filter(|_| self.is_map && self.items.len() % 2 == 1)?.as_str()
    }

    fn close(self, outer: &[Open]) -> Result<Value, String> {
        if !self.is_map {
            return Ok(Value::Array(self.items));
        }
        let mut items = self.items.into_iter();
        let mut pairs = Vec::from_iter(std::iter::from_fn(|| items.next().zip(items.next())));
        pairs.sort_by(|(a, _), (b, _)| {
            let rank = |key: &Value| (key.is_str(), key.as_bool(), key.as_i64());
            rank(a).cmp(&rank(b)).then_with(|| a.as_str().cmp(&b.as_str()))
        });
        if let Some([(key, _), _]) = pairs.array_windows().find(|[a, b]| a.0 == b.0) {
            return Err(format!("the key {:.80} is given twice", key.to_string()));
        }
        let value = |key: &str| pairs.iter().find(|pair| pair.0.as_str() == Some(key)).map(|pair| &pair.1);
        let is_of_kernels = outer.first().and_then(Open::key) == Some("amdhsa.kernels");
        let list = if let [.., map, list] = outer { map.key().filter(|_| !list.is_map && is_of_kernels) } else { None };
        for (key, _, is_text) in REQUIRED.into_iter().filter(|it| Some(it.1) == list) {
            match value(key) {
                None => return Err(format!("this entry of `{}` has no `{key}`", list.unwrap_or_default())),
                Some(it) if is_text && !it.is_str() => return Err(format!("`{key}` must be text")),
                Some(it) if !is_text && !it.is_u64() => return Err(format!("`{key}` must be a whole number")),
                Some(_) => {}
            }
        }
        let lacking =
            ["amdhsa.version", "amdhsa.kernels"].into_iter().find(|key| !value(key).is_some_and(Value::is_array));
        match lacking.filter(|_| outer.is_empty()) {
            Some(key) => Err(format!("the metadata needs the list `{key}`")),
            None => Ok(Value::Map(pairs)),
        }
    }
}

/// A whole ELF note, with its maps in the order of their keys.
pub fn note_from_yaml(yaml: &str) -> Result<Vec<u8>, YamlError> {
    let (mut open, mut document) = (Vec::<Open>::new(), None);
    for step in Parser::new_from_str(yaml) {
        let (event, span) = step.map_err(|it| YamlError { line: it.marker().line(), message: it.info().to_owned() })?;
        let line = span.start.line();
        let refusal = |message: &str| Err(YamlError { line, message: message.into() });
        let value = match event {
            Event::Alias(_) => return refusal("metadata cannot have aliases"),
            Event::SequenceStart(..) | Event::MappingStart(..) if open.len() == METADATA_DEPTH => {
                return refusal(&format!("the metadata nests more than {METADATA_DEPTH} deep"));
            }
            Event::SequenceStart(..) | Event::MappingStart(..) => {
                open.push(Open { items: Vec::new(), is_map: matches!(event, Event::MappingStart(..)), line });
                continue;
            }
            Event::SequenceEnd | Event::MappingEnd => {
                let Some(ended) = open.pop() else { continue };
                let line = ended.line;
                ended.close(&open).map_err(|message| YamlError { line, message })?
            }
            Event::Scalar(text, style, _, tag) => match open.last().and_then(Open::key) {
                _ if tag.is_some_and(|tag| tag.suffix == "str") => Value::from(&*text),
                _ if style == ScalarStyle::Plain && (text.is_empty() || text == "~" && span.is_empty()) => {
                    Value::Array(Vec::new())
                }
                Some(key) if TEXT_KEYS.contains(&key) => Value::from(&*text),
                _ => scalar(&text),
            },
            _ => continue,
        };
        match open.last_mut() {
            Some(outer) => outer.items.push(value),
            None => document = document.or(Some(value)),
        }
    }
    let document = document.filter(Value::is_map);
    let document = document.ok_or_else(|| YamlError { line: 1, message: "the metadata must be a map".into() })?;
    let mut packed = Vec::new();
    rmpv::encode::write_value(&mut packed, &document).expect("a vector takes any bytes");
    let sizes = [METADATA_OWNER.len() as u32 + 1, packed.len() as u32, METADATA_NOTE];
    let mut note = sizes.map(u32::to_le_bytes).concat();
    for part in [&[METADATA_OWNER, b"\0"].concat(), &packed] {
        note.extend(part);
        note.resize(note.len().next_multiple_of(4), 0);
    }
    Ok(note)
}

/// YAML for the note that `notes` start with, and that note's length, if [`note_from_yaml`] gives its meaning back.
pub fn yaml_from_note(notes: &[u8]) -> Option<(String, usize)> {
    const HEADER: usize = 20;
    let unpacked = |note: &[u8]| {
        let (size, is_metadata) =
            (super::number(note, 4, 4)? as usize, super::number(note, 8, 4)? == u64::from(METADATA_NOTE));
        let mut packed =
            note.get(HEADER..)?.get(..size).filter(|_| is_metadata && note[12..].starts_with(METADATA_OWNER))?;
        Some((rmpv::decode::read_value_with_max_depth(&mut packed, 2 * METADATA_DEPTH).ok()?, size))
    };
    let ((document, size), mut yaml) = (unpacked(notes)?, "---".to_owned());
    write_yaml(&document, 0, false, &mut yaml)?;
    yaml.push_str("...\n");
    let again = note_from_yaml(&yaml).ok()?;
    (unpacked(&again)?.1 == size).then_some((yaml, (HEADER + size).next_multiple_of(4)))
}

/// Goes on from a `key:` or a `-`, and ends the last line.
fn write_yaml(value: &Value, depth: usize, follows_dash: bool, out: &mut String) -> Option<()> {
    let start_item = |index: usize, out: &mut String| match index {
        0 if follows_dash => out.push(' '),
        _ => out.extend([if index == 0 { "\n" } else { "" }, &"  ".repeat(depth)]),
    };
    match value {
        Value::Map(pairs) if !pairs.is_empty() => pairs.iter().enumerate().try_for_each(|(index, (key, value))| {
            start_item(index, out);
            out.push_str(&(scalar_text(key)? + ":"));
            write_yaml(value, depth + 1, false, out)
        }),
        Value::Array(items) if !items.iter().all(Value::is_number) => {
            items.iter().enumerate().try_for_each(|(index, item)| {
                start_item(index, out);
                out.push('-');
                write_yaml(item, depth + 1, true, out)
            })
        }
        Value::Array(numbers) => {
            writeln!(out, " [{}]", numbers.iter().map(scalar_text).collect::<Option<Vec<String>>>()?.join(", ")).ok()
        }
        Value::Map(_) => writeln!(out, " {{}}").ok(),
        _ => writeln!(out, " {}", scalar_text(value)?).ok(),
    }
}

fn scalar_text(value: &Value) -> Option<String> {
    let text = match value {
        Value::Integer(_) | Value::Boolean(_) => return Some(value.to_string()),
        Value::F32(_) | Value::F64(_) => return Some(format!("{:?}", value.as_f64()?)),
        _ => value.as_str()?,
    };
    let tag = if text.is_empty() || !scalar(text).is_str() { "!str " } else { "" };
    let is_word = |c: char| c.is_ascii_alphanumeric() || "_.".contains(c);
    if text.starts_with(is_word) && text.chars().all(|c| is_word(c) || c == '-') && !text.starts_with("...") {
        return Some(format!("{tag}{text}"));
    }
    let escaped = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        _ if c.is_control() => format!("\\x{:02x}", u32::from(c)),
        _ => c.into(),
    };
    Some(format!("{tag}\"{}\"", String::from_iter(text.chars().map(escaped))))
}
