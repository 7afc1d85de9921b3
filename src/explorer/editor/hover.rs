//! What to say of the word under a cursor, in Markdown.

use std::ops::Range;
use std::rc::Rc;

use isadex::amdgpu::asm::program::words::{Role, Word};
use isadex::amdgpu::listing::steps;
use isadex::amdgpu::syntax::hex::as_dwords;
use isadex::amdgpu::{BitField, Decoded, Target, Token, TokenKind};
use isadex::wording::{counted, listed};

use super::Editor;
use super::names::{Kind, Referent};
use super::source::{Language, Place, Source};
use super::unit::Unit;
use crate::explorer::cards::{self, card, fenced, field_list};

/// Of a macro's instructions, or of a symbol's values.
const MOST_SHOWN: usize = 12;

impl Editor {
    /// With the bytes that it is about.
    pub fn hover(&self, source: &Rc<Source>, offset: usize) -> Option<(Range<usize>, String)> {
        let unit = self.unit_of(source);
        if source.language != Language::Assembly {
            return self.foreign_hover(&unit, source, offset);
        }
        let (word, line) = (source.word_at(offset)?, source.line_at(offset));
        let head = source.head_before(word.span().end).map(|head| source.spelling(head));
        let is_operand = word.role == Role::Number && head.is_some_and(|head| !head.starts_with('.'));
        if matches!(word.role, Role::Comment | Role::Number | Role::Head) && !is_operand {
            let decoded = self.hex_hover(&unit, source, offset);
            if decoded.is_some() || word.role == Role::Comment {
                return decoded;
            }
        }
        let code = unit.code_on(source, line).unwrap_or_default();
        let decoded = unit.target.as_ref().map(|target| target.decode(&code)).filter(Decoded::is_valid);
        let is_called = head.is_some_and(|head| unit.names().macros.contains_key(head));
        let line_code = unit.target.as_ref().map(|target| self.code_card(target, &code)).unwrap_or_default();
        let hovered = Hovered { unit: &unit, source, word, head, decoded: decoded.filter(|_| !is_called) };
        let (span, about) = match unit.names().referent(source, word) {
            Some((referent, span)) => (span, hovered.name(&referent)),
            None if word.role == Role::Register => hovered.register()?,
            None if word.role == Role::Head => return Some((word.span(), self.mnemonic_card(&hovered, line_code)?)),
            None if word.role == Role::Number => (word.span(), hovered.number()?),
            None if word.role == Role::File => {
                (word.span(), fenced("", &unit.included(source.spelling(word))?.path.to_string_lossy()))
            }
            None => (word.span(), self.modifier_card(&hovered).or_else(|| hovered.unlisted_symbol())?),
        };
        Some((span, card([about, line_code])))
    }

    /// An instruction's text, bits and effects, or the start of a listing.
    pub(super) fn code_card(&self, target: &Target, code: &[u8]) -> String {
        let (shown, on) = (Vec::from_iter(steps(target, code).take(MOST_SHOWN + 1)), target.gpu());
        match &shown[..] {
            [] => String::new(),
            [only] => {
                let isa = self.reference.isa();
                let format = only.decoded.record().map_or("data", |record| isa.format_of(&isa.records[record]));
                let encoding = format!("On {on}, wave{}: {format}, {}", target.wave(), cards::encoding(code));
                card([
                    fenced("asm", &only.text()),
                    encoding,
                    cards::effects(&only.decoded),
                    only.decoded.notes().join(" "),
                ])
            }
            _ => {
                let lines = shown.iter().take(MOST_SHOWN).map(|it| format!("{}  ; {}", it.text(), as_dwords(it.bytes)));
                let lines = Vec::from_iter(lines.chain((shown.len() > MOST_SHOWN).then(|| "; …".to_owned())));
                card([
                    format!("On {on} the line gives {}:", counted(code.len(), "byte")),
                    fenced("asm", &lines.join("\n")),
                ])
            }
        }
    }

    fn mnemonic_card(&self, hovered: &Hovered, line_code: String) -> Option<String> {
        let (reference, written) = (&self.reference, hovered.source.spelling(hovered.word));
        if written.starts_with('.') {
            return Some(line_code).filter(|code| !code.is_empty());
        }
        let Some(target) = &hovered.unit.target else {
            return Some(reference.instruction_heading(reference.resolve(written, None)?, None));
        };
        let (gpu, named) = (target.gpu_id(), reference.resolve(written, Some(target.gpu_id()))?);
        let mnemonic = match reference.settle(named, Some(gpu)) {
            Ok((mnemonic, _)) => mnemonic,
            Err(lack) => return Some(card([reference.instruction_heading(named, None), lack.message])),
        };
        let own = hovered.decoded.as_ref().and_then(Decoded::record);
        let record = own.or_else(|| reference.ways_to_write(written, target).first().copied());
        let usage = record.map(|it| [fenced("asm", &reference.usage(it, gpu).syntax), reference.operand_list(it, gpu)]);
        Some(card(
            [reference.instruction_heading(mnemonic, Some(gpu)), line_code]
                .into_iter()
                .chain(usage.into_iter().flatten()),
        ))
    }

    fn modifier_card(&self, hovered: &Hovered) -> Option<String> {
        let name = hovered.source.spelling(hovered.word);
        let terms = self.reference.terms(hovered.head?, hovered.unit.target.as_ref()?);
        let term = terms.iter().find(|term| term.text.trim_end_matches([':', '(']).eq_ignore_ascii_case(name));
        let has_word = |text: &str| text.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == name);
        let mut fields = hovered.tokens().into_iter().find(|(_, text)| has_word(text)).map(|it| hovered.fields(&it.0));
        // `glc` is one field of several in its operand.
        if let Some(fields) = fields.as_mut().filter(|all| all.iter().any(|field| field.name == name)) {
            fields.retain(|field| field.name == name);
        }
        let heading = term.map_or_else(|| format!("**{name}**"), |term| format!("**{name}**: {}", term.about));
        (term.is_some() || fields.is_some()).then(|| card([heading, field_list(&fields.unwrap_or_default())]))
    }
}

fn with_hex(value: i64) -> String {
    if value < 10 { value.to_string() } else { format!("{value} ({value:#x})") }
}

struct Hovered<'a> {
    unit: &'a Unit,
    source: &'a Rc<Source>,
    word: Word,
    head: Option<&'a str>,
    /// The line's own instruction. In a macro, that of the first call.
    decoded: Option<Decoded<'a>>,
}

impl Hovered<'_> {
    fn line(&self) -> usize {
        self.source.line_at(self.word.span().start)
    }

    fn tokens(&self) -> Vec<(Token, String)> {
        let Some(decoded) = &self.decoded else { return Vec::new() };
        let text = decoded.to_string();
        decoded.tokens().into_iter().map(|token| (token.clone(), text[token.span].to_owned())).collect()
    }

    fn fields(&self, token: &Token) -> Vec<BitField> {
        self.decoded.iter().flat_map(Decoded::fields).filter(|field| token.fields.contains(&field.name)).collect()
    }

    fn name(&self, referent: &Referent) -> String {
        let (kind, places) = (self.unit.names().kind(referent), self.unit.names().definitions(referent));
        let is_above = |place: &&Place| Rc::ptr_eq(&place.source, self.source) && place.line() <= self.line();
        let definition = places.iter().rfind(is_above).or(places.first()).map(|place| {
            let (source, line) = (&place.source, place.line());
            let end = source.statement(line).end.max(place.span.end);
            let shown =
                if kind == Kind::Label { place.text() } else { source.text[source.line_span(line).start..end].trim() };
            let file = source.path.file_name().unwrap_or_default().to_string_lossy().replace('`', "");
            let others =
                if places.len() > 1 { format!(", one of {} definitions", places.len()) } else { String::new() };
            let comment = Some(source.comment_on(line)).filter(|it| !it.is_empty()).map(|it| fenced("", &it));
            let place = format!("{kind:?} from `{file}`, line {}{others}.", line + 1);
            card([fenced("asm", &format!("{shown:.400}")), place, comment.unwrap_or_default()])
        });
        let value = match referent {
            Referent::Symbol(name) if kind == Kind::Label => self.unit.program().and_then(|program| {
                let label = program.symbols.iter().find(|symbol| *symbol.name == **name)?;
                let section = &program.sections[usize::from(label.section)].name;
                program
                    .errors
                    .is_empty()
                    .then(|| format!("At offset {:#x} of `{}`.", label.offset, section.replace('`', "")))
            }),
            Referent::Symbol(name) => self.value(name),
            _ => None,
        };
        card(value.into_iter().chain(definition))
    }

    /// In a macro or a repetition it may have several.
    fn value(&self, name: &str) -> Option<String> {
        let mut values = self.unit.values_at(self.source, self.line(), name);
        values.dedup();
        let more = (values.len() > MOST_SHOWN).then(|| "more".to_owned());
        let shown = values.iter().take(MOST_SHOWN).map(|&value| with_hex(value)).chain(more);
        (!values.is_empty()).then(|| format!("`{name}` = {}", listed(shown, "then")))
    }

    /// One that a macro named from parts, or that the assembler defines.
    fn unlisted_symbol(&self) -> Option<String> {
        self.value(Some(self.source.spelling(self.word)).filter(|_| self.word.role == Role::Name)?)
    }

    fn register(&self) -> Option<(Range<usize>, String)> {
        let (target, Range { start, end }) = (self.unit.target.as_ref()?, self.word.span());
        let rest = &self.source.text[end..self.source.line_span(self.line()).end];
        let index = rest.find(']').filter(|_| rest.trim_start().starts_with('['));
        let span = start..end + index.map_or(0, |close| close + 1);
        // The text may leave out a `vcc` or list a tuple's registers, and then the two cannot be paired.
        let written = Vec::from_iter(self.source.words_on(self.line()).iter().filter(|it| it.role == Role::Register));
        let mut tokens = self.tokens();
        tokens.retain(|(token, text)| token.kind == TokenKind::Register && text != "off");
        let position = written.iter().position(|&&it| it == self.word).filter(|_| written.len() == tokens.len());
        let token = position.map(|position| &tokens[position]);
        let resolved = || {
            let text = &token?.1;
            target.describe_register(text.rsplit_once('(').map_or(&text[..], |it| it.1).trim_matches(['-', '|', ')']))
        };
        let meaning = target.describe_register(&self.source.text[span.clone()]).or_else(resolved)?;
        let fields = token.map(|(token, _)| field_list(&self.fields(token))).unwrap_or_default();
        Some((span, card([format!("**{meaning}**"), fields])))
    }

    fn number(&self) -> Option<String> {
        let text = self.source.spelling(self.word);
        let value = match text.to_ascii_lowercase().as_bytes() {
            [b'0', b'x', ..] => i64::from_str_radix(&text[2..], 16).ok(),
            [b'0', b'b', ..] => i64::from_str_radix(&text[2..], 2).ok(),
            _ => i64::from_str_radix(text, if text.starts_with('0') { 8 } else { 10 }).ok(),
        };
        let as_float = value.and_then(|it| u32::try_from(it).ok()).map(f32::from_bits).filter(|it| it.is_normal());
        let as_float = as_float.map(|real| format!("; as a 32-bit float, {real:?}")).unwrap_or_default();
        value.map(|value| format!("{}{as_float}", with_hex(value))).or(self.decoded.as_ref().map(|_| String::new()))
    }
}
