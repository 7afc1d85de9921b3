//! Says why no form of a mnemonic reads a line. None of this runs for a line that is accepted.

use super::encode::Request;
use crate::amdgpu::isa::Target;
use crate::amdgpu::isa::operand::{Category, Description, InputModifiers};
use crate::amdgpu::isa::pattern::{Pattern, Step, Wanted, Wording};
use crate::amdgpu::syntax::expr::{Symbols, undefined_symbol};
use crate::amdgpu::syntax::line::{Arg, ArgKind};
use crate::amdgpu::syntax::register::Register;
use crate::catalog::Suffix;
use crate::diagnostic::{Code, Diagnostic, Refusal};
use crate::nearest;
use crate::wording::listed;

/// How far one pattern got.
struct Miss<'a> {
    pattern: &'a Pattern,
    arg: usize,
    /// The step that failed, or the refusal that an operand gave.
    cause: Result<usize, Refusal>,
}

/// The name that a modifier starts with: `offset` in `offset:4`.
fn leading_name(text: &str) -> String {
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next().unwrap_or_default().to_ascii_lowercase()
}

impl Target {
    /// Keeps a fix only if the line assembles with it.
    #[cold]
    pub(super) fn reviewed(&self, mut refusal: Refusal, line: &str, symbols: &dyn Symbols) -> Refusal {
        let (before, after) = (line.get(..refusal.span().start), line.get(refusal.span().end..));
        let mends = |fix: &String| self.try_encode_in(&[before?, fix, after?].concat(), symbols);
        refusal.fix = refusal.fix.take().filter(|fix| mends(fix).is_some());
        self.with_better_mode(refusal, line, symbols)
    }

    /// Where a line is only wrong for this wave size or true16 setting, that is the thing to say.
    fn with_better_mode(&self, refusal: Refusal, line: &str, symbols: &dyn Symbols) -> Refusal {
        if !matches!(
            refusal.kind(),
            Code::InvalidOperand | Code::MissingOperand | Code::UnexpectedOperand | Code::NotOnGpu | Code::ConstantBus
        ) {
            return refusal;
        }
        let Some((change, _)) =
            self.other_modes().iter().find(|(_, other)| other.try_encode_in(line, symbols).is_some())
        else {
            return refusal;
        };
        let message = match refusal.kind() {
            Code::NotOnGpu => format!("`{}` is not available in this mode of {}", &line[refusal.span()], self.gpu()),
            _ => refusal.message().to_owned(),
        };

        Diagnostic::new(Code::WrongMode, refusal.span(), message).with_help(format!("the line is valid with {change}"))
    }

    #[cold]
    pub(crate) fn refuse_operands(&self, request: &Request) -> Refusal {
        let (line, name) = (&request.line, self.isa().name(request.patterns.mnemonic));
        let mut candidates: Vec<_> =
            request.patterns.list.iter().filter(|pattern| pattern.allows(request.suffix)).collect();
        if candidates.is_empty() {
            return self.no_such_variant(request);
        }
        if let Some(part) = candidates.iter().find_map(|pattern| pattern.form.unknown_part.as_ref()) {
            let message = format!("`{name}` has {part} that this isadex does not know");
            return Diagnostic::new(Code::BrowseOnly, line.mnemonic.clone(), message)
                .with_help("it can be looked up, but not encoded");
        }
        if request.patterns.is_pair {
            candidates.retain(|pattern| pattern.second == request.second);
            if candidates.is_empty() {
                return self.refuse_second_half(request);
            }
        }
        let attempt = |pattern: &&'_ Pattern| {
            let mut draft = self.draft(request, pattern);
            let cause = pattern.read(&mut draft).map(Option::unwrap_or_default);
            let arg = cause
                .as_ref()
                .err()
                .and_then(|refusal| line.args.iter().rposition(|arg| arg.span().start <= refusal.span().start));
            (arg.unwrap_or(draft.next), cause)
        };
        let mut misses: Vec<_> = candidates
            .iter()
            .map(|pattern| (*pattern, attempt(pattern)))
            .map(|(pattern, (arg, cause))| Miss { pattern, arg, cause })
            .collect();
        let furthest = misses.iter().map(|miss| miss.arg).max().unwrap_or(0);
        misses.retain(|miss| miss.arg == furthest);
        if let Some(refusal) = misses.iter().rev().find_map(|miss| miss.cause.as_ref().err()) {
            return refusal.clone();
        }
        match line.args.get(furthest) {
            None => self.missing_operand(request, &misses),
            Some(arg) => self.wrong_operand(request, arg, &misses),
        }
    }

    fn no_such_variant(&self, request: &Request) -> Refusal {
        let name = self.isa().name(request.patterns.mnemonic);
        let suffixes = [Suffix::E32, Suffix::E64, Suffix::Dpp, Suffix::E64Dpp, Suffix::Sdwa];
        let own: Vec<_> = suffixes
            .into_iter()
            .filter(|&suffix| request.patterns.list.iter().any(|pattern| pattern.allows(suffix)))
            .map(Suffix::text)
            .collect();
        let others = if own.is_empty() { String::new() } else { format!(", or use {}", listed(own, "or")) };
        let end = request.line.mnemonic.end;
        let message = format!("`{name}` has no {} form on {}", request.suffix.text(), self.gpu());
        Diagnostic::new(Code::NoSuchVariant, end - request.suffix.text().len()..end, message)
            .with_help(format!("leave the suffix out{others}"))
            .with_fix(Some(""))
    }

    fn refuse_second_half(&self, request: &Request) -> Refusal {
        let (line, isa) = (&request.line, self.isa());
        let Some(arg) = line.args.iter().skip_while(|arg| !matches!(arg.kind, ArgKind::Mark)).nth(1) else {
            let end = line.text.trim_end().len();
            return Diagnostic::new(Code::MissingOperand, end..end, "a `v_dual_` instruction is one half of a pair")
                .with_help("add `::` and the second half, as in `v_dual_mov_b32 v0, v1 :: v_dual_mov_b32 v3, v2`");
        };
        let written = &line.text[arg.span()];
        let partners = request.patterns.list.iter().filter_map(|pattern| pattern.second).map(|second| isa.name(second));
        let partners = nearest::closest(written, partners, 3);
        let message = format!(
            "`{written}` cannot be the second half of a pair with `{}` on {}",
            isa.name(request.patterns.mnemonic),
            self.gpu()
        );
        Diagnostic::new(Code::VopdSlot, arg.span(), message)
            .with_help(format!("the nearest that can are {}", listed(partners, "and")))
    }

    fn wording<'p>(&self, pattern: &'p Pattern) -> &'p Wording {
        let wanted = |step: &Step| match self.describe_step(&pattern.form, step) {
            Some((field, Description { category, syntax, about, values })) => {
                let spellings = syntax.split([' ', '|']).chain(values.iter().map(|value| value.text.as_str()));
                let spellings = spellings.filter(|_| category == Category::Modifier);
                let mut modifier_names: Vec<_> = spellings.map(leading_name).collect();
                modifier_names.dedup();
                Wanted { name: field.name.clone(), about: Some((category, about)), modifier_names }
            }
            None => {
                let word = if let Step::Token(word) = step { Some(word.clone()) } else { None };
                let modifier_names = Vec::from_iter(word.filter(|word| word != "off"));
                Wanted { name: format!("`{}`", step.fixed_text()), about: None, modifier_names }
            }
        };
        let steps = || pattern.steps.iter().map(wanted).collect();
        pattern.wording.get_or_init(|| Box::new(Wording { syntax: self.syntax(pattern), steps: steps() }))
    }

    /// What the failed steps wanted, without repeats.
    fn wanted<'p>(&self, misses: &[Miss<'p>]) -> Vec<&'p Wanted> {
        let mut wanted = Vec::new();
        for step in misses.iter().filter_map(|miss| self.wording(miss.pattern).steps.get(*miss.cause.as_ref().ok()?)) {
            if !wanted.contains(&step) {
                wanted.push(step);
            }
        }
        wanted
    }

    fn usage(&self, misses: &[Miss]) -> String {
        let plainest = misses.iter().min_by_key(|miss| miss.pattern.table);
        plainest.map_or_else(String::new, |miss| format!("the syntax is `{}`", self.wording(miss.pattern).syntax))
    }

    fn missing_operand(&self, request: &Request, misses: &[Miss]) -> Refusal {
        let plainest = misses.iter().map(|miss| miss.pattern.table).min();
        let count = misses.iter().take_while(|miss| Some(miss.pattern.table) == plainest).count().max(1);
        let mut names: Vec<_> = self.wanted(&misses[..count]).into_iter().map(|step| &step.name).collect();
        names.dedup();
        let end = request.line.text.trim_end().len();
        Diagnostic::new(
            Code::MissingOperand,
            end..end,
            format!("the line ends where {} should follow", listed(names, "or")),
        )
        .with_help(self.usage(misses))
    }

    fn wrong_operand(&self, request: &Request, arg: &Arg, misses: &[Miss]) -> Refusal {
        let text = &request.line.text[arg.span()];
        if leading_name(text) == "dpp8" && self.chip.generation < 10 {
            let message = format!("{} has no `dpp8`, which came with gfx10", self.gpu());
            let refusal = Diagnostic::new(Code::ModifierNotOnGpu, arg.span(), message);
            return match self.chip.generation {
                8.. => refusal.with_help("`quad_perm` permutes within four lanes, and `ds_swizzle_b32` within 32"),
                _ => refusal,
            };
        }
        if let Some(refusal) = self.misplaced_modifier(request, arg) {
            return refusal;
        }
        // Past the operands, a form that wants one more modifier (`offen`, a DPP pattern) is just another form.
        let is_complete = misses.iter().any(|miss| miss.cause == Ok(miss.pattern.steps.len()));
        let mut wanted = self.wanted(misses);
        let later = request.line.args.iter().filter(|other| other.span().start > arg.span().start);
        let is_wanted = |other: &&Arg| {
            wanted.iter().any(|step| step.name.trim_matches('`').eq_ignore_ascii_case(&request.line.text[other.span()]))
        };
        if let Some(late) = later.filter(|other| matches!(other.kind, ArgKind::Word)).find(is_wanted) {
            let message = format!("`{}` must come before `{}`", &request.line.text[late.span()], leading_name(text));
            return Diagnostic::new(Code::ModifierOrder, late.span(), message)
                .with_help("the addressing mode comes first, then the offset, then the cache policy");
        }
        if text.to_ascii_lowercase().starts_with("vcc") && wanted.iter().any(|step| step.name.starts_with("`vcc")) {
            wanted.retain(|step| step.name.starts_with("`vcc"));
        }
        if is_complete || wanted.is_empty() {
            let what = if matches!(arg.kind, ArgKind::Word | ArgKind::Named { .. }) {
                "a modifier of this form"
            } else {
                "expected here"
            };
            return Diagnostic::new(
                Code::UnexpectedOperand,
                arg.span(),
                format!("`{text}` is not {what} on {}", self.gpu()),
            )
            .with_help(self.usage(misses));
        }
        let takes_numbers =
            wanted.iter().any(|step| matches!(step.about, Some((Category::Source | Category::Immediate, _))));
        if matches!(arg.kind, ArgKind::Word)
            && takes_numbers
            && request.line.symbols.lookup(text).is_none()
            && !text.eq_ignore_ascii_case("off")
        {
            return undefined_symbol(text, arg.span());
        }
        let mut names: Vec<_> = wanted.iter().map(|step| &step.name).collect();
        names.dedup();
        let message = match &wanted[..] {
            [Wanted { name: token, about: None, .. }] => format!("expected {token}, found `{text}`"),
            _ => format!("`{text}` cannot be {} here", listed(names, "or")),
        };
        let help = self.operand_help(arg, misses, &wanted).unwrap_or_else(|| self.usage(misses));
        Diagnostic::new(Code::InvalidOperand, arg.span(), message).with_help(help)
    }

    fn operand_help(&self, arg: &Arg, misses: &[Miss], wanted: &[&Wanted]) -> Option<String> {
        let sources = misses.iter().filter_map(|miss| match miss.pattern.steps.get(*miss.cause.as_ref().ok()?)? {
            Step::Source { accepts, .. } => Some(accepts),
            _ => None,
        });
        if let ArgKind::Register(register) = arg.kind {
            if let Some(accepts) =
                sources.clone().find(|accepts| arg.modifiers != 0 && accepts.registers.contains(register))
            {
                return Some(match accepts.modifiers {
                    InputModifiers::None => "this operand takes no neg, abs or sext".to_owned(),
                    InputModifiers::Float => "this operand takes neg and abs, but not sext".to_owned(),
                    InputModifiers::Integer => "this operand takes sext, but not neg or abs".to_owned(),
                });
            }
            let mut widths: Vec<_> = sources
                .filter(|accepts| {
                    register.named().is_none()
                        && accepts.registers.contains(Register { dwords: accepts.registers.dwords, ..register })
                })
                .map(|accepts| accepts.registers.dwords)
                .collect();
            widths.sort_unstable();
            widths.dedup();
            if let Some(&dwords) = widths.iter().min_by_key(|width| width.abs_diff(register.dwords)) {
                let counts = listed(widths.iter().map(u8::to_string), "or");
                return Some(format!(
                    "it is {counts} {} wide, as in {}",
                    if widths == [1] { "register" } else { "registers" },
                    Register { dwords, ..register }
                ));
            }
        }
        // The longest description is the form that takes most.
        let (name, widest) = wanted
            .iter()
            .filter_map(|step| Some((&step.name, &step.about.as_ref()?.1)))
            .max_by_key(|(_, about)| about.len())?;
        let first_sentence = widest.split_inclusive(". ").next()?.trim_end_matches([' ', '.']);
        Some(format!("{name} is {}{}", first_sentence.get(..1)?.to_lowercase(), first_sentence.get(1..)?))
    }

    /// A modifier that some form has, but before one that the line has already given.
    fn misplaced_modifier(&self, request: &Request, arg: &Arg) -> Option<Refusal> {
        let line = &request.line;
        let name = leading_name(&line.text[arg.span()]);
        let earlier = line
            .args
            .iter()
            .take_while(|other| other.span() != arg.span())
            .filter(|other| matches!(other.kind, ArgKind::Word | ArgKind::Named { .. }));
        let place = |pattern: &Pattern, name: &str| {
            self.wording(pattern).steps.iter().position(|step| step.modifier_names.iter().any(|own| own == name))
        };
        let mut seen = Vec::new();
        request.patterns.list.iter().filter(|pattern| pattern.allows(request.suffix)).find_map(|pattern| {
            // Images have hundreds of rows with the same modifiers.
            if seen.contains(&pattern.steps.len()) && request.patterns.list.len() > 64 {
                return None;
            }
            seen.push(pattern.steps.len());
            let own = place(pattern, &name)?;
            let other = earlier.clone().find(|other| {
                place(pattern, &leading_name(&line.text[other.span()])).is_some_and(|place| place >= own)
            })?;
            let other = leading_name(&line.text[other.span()]);
            let message = match place(pattern, &other) {
                _ if other == name => format!("`{name}` is given twice"),
                Some(place) if place == own => return None,
                _ => format!("`{name}` must come before `{other}`"),
            };
            Some(
                Diagnostic::new(Code::ModifierOrder, arg.span(), message)
                    .with_help(format!("the syntax is `{}`", self.wording(pattern).syntax)),
            )
        })
    }
}
