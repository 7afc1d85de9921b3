//! The cache policy of memory instructions: flags up to gfx11, a temporal hint and a scope from gfx12.

use super::{Category, Description, OperandKind, Validity};
use crate::amdgpu::chip::Chip;
use crate::amdgpu::isa::draft::{Draft, Parsed};
use crate::amdgpu::isa::family::{Family, Field};
use crate::amdgpu::isa::form::Form;
use crate::amdgpu::isa::instruction::Instruction;
use crate::amdgpu::isa::slot::Slot;
use crate::amdgpu::syntax::cursor::is_spelling_of;
use crate::amdgpu::syntax::text::Text;
use crate::catalog::Flag;
use crate::diagnostic::{Code, Diagnostic, Refusal};
use crate::wording::listed;

/// glc, sc0, and the lowest bit of an atomic's hint: each asks an atomic for the old value.
const RETURN: u32 = 1;
const HINT: u32 = 7;
const SCOPE_SHIFT: u32 = 3;
const SYSTEM_SCOPE: u32 = 3;

/// Name, bit and meaning.
type PolicyBit = (&'static str, u32, &'static str);

const GLC: PolicyBit = ("glc", 0, "globally coherent; an atomic returns the old value");
const SLC: PolicyBit = ("slc", 1, "streams through the L2 cache");
const DLC: PolicyBit = ("dlc", 2, "device-level cache policy");
const SCC: PolicyBit = ("scc", 4, "system-level coherence");
const SC0: PolicyBit = ("sc0", 0, "the low bit of the scope; an atomic returns the old value");
const NT: PolicyBit = ("nt", 1, "non-temporal: the data is not expected to be used again");
const SC1: PolicyBit = ("sc1", 4, "the high bit of the scope");
const NON_VOLATILE: PolicyBit = ("nv", 5, "non-volatile: acquires and releases leave the data in the caches");
const SCALE_OFFSET: PolicyBit =
    ("scale_offset", 11, "the register offset counts elements of the access's size, not bytes");

const SCOPES: [(&str, &str); 4] = [
    ("SCOPE_CU", "one compute unit"),
    ("SCOPE_SE", "one shader engine"),
    ("SCOPE_DEV", "the device"),
    ("SCOPE_SYS", "the whole system"),
];

/// Name, code and meaning. Where two share a code, the first is the one that is printed.
type Hint = (&'static str, u32, &'static str);

const LOAD_HINTS: [Hint; 8] = [
    ("TH_LOAD_RT", 0, "regular caching"),
    ("TH_LOAD_NT", 1, "non-temporal"),
    ("TH_LOAD_HT", 2, "high-priority temporal"),
    ("TH_LOAD_LU", 3, "last use"),
    ("TH_LOAD_BYPASS", 3, "bypasses the caches"),
    ("TH_LOAD_NT_RT", 4, "non-temporal in near caches, regular in far ones"),
    ("TH_LOAD_RT_NT", 5, "regular in near caches, non-temporal in far ones"),
    ("TH_LOAD_NT_HT", 6, "non-temporal in near caches, high-priority in far ones"),
];

const STORE_HINTS: [Hint; 9] = [
    ("TH_STORE_RT", 0, "regular caching"),
    ("TH_STORE_NT", 1, "non-temporal"),
    ("TH_STORE_HT", 2, "high-priority temporal"),
    ("TH_STORE_WB", 3, "write-back"),
    ("TH_STORE_BYPASS", 3, "bypasses the caches"),
    ("TH_STORE_NT_RT", 4, "non-temporal in near caches, regular in far ones"),
    ("TH_STORE_RT_NT", 5, "regular in near caches, non-temporal in far ones"),
    ("TH_STORE_NT_HT", 6, "non-temporal in near caches, high-priority in far ones"),
    ("TH_STORE_NT_WB", 7, "non-temporal in near caches, write-back in far ones"),
];

const ATOMIC_HINTS: [Hint; 7] = [
    ("TH_ATOMIC_RT", 0, "regular caching"),
    ("TH_ATOMIC_RETURN", 1, "returns the old value"),
    ("TH_ATOMIC_RT_RETURN", 1, "returns the old value"),
    ("TH_ATOMIC_NT", 2, "non-temporal"),
    ("TH_ATOMIC_NT_RETURN", 3, "non-temporal, and returns the old value"),
    ("TH_ATOMIC_CASCADE_RT", 4, "may be combined in nearer caches"),
    ("TH_ATOMIC_CASCADE_NT", 6, "may be combined in nearer caches; non-temporal"),
];

/// `returning` is set where the policy chooses between an atomic's returning and plain records.
pub(super) struct CachePolicy {
    pub returning: Option<bool>,
}

/// Whether a register is added to a base address, which is what `scale_offset` scales.
fn has_register_offset(form: &Family) -> bool {
    let has = |name| form.field(name).is_some_and(|field| field.is_written);
    match () {
        () if form.traits.is_scalar_memory => !form.traits.is_buffer && has(Slot::Sdst),
        () if form.has(Flag::Scratch) => has(Slot::Vaddr),
        () => form.traits.is_flat && has(Slot::Vaddr) && has(Slot::Saddr),
    }
}

fn flags(form: &Family, chip: &Chip) -> &'static [PolicyBit] {
    match (form.traits.is_scalar_memory, chip.generation) {
        (_, 12..) if !chip.gfx1250 => &[],
        (_, 12..) if has_register_offset(form) => &[SCALE_OFFSET, NON_VOLATILE],
        (_, 12..) => &[NON_VOLATILE],
        (true, ..=7) => &[],
        (true, 8 | 9) => &[GLC],
        (true, _) => &[GLC, DLC],
        _ if chip.gfx940 => &[SC0, NT, SC1],
        _ if chip.gfx90a => &[GLC, SLC, SCC],
        (_, ..=9) => &[GLC, SLC],
        _ => &[GLC, SLC, DLC],
    }
}

fn hints(form: &Family) -> &'static [Hint] {
    match () {
        () if form.traits.is_atomic => &ATOMIC_HINTS,
        () if form.has(Flag::Stores) && (!form.has(Flag::Loads) || form.has(Flag::Store)) => &STORE_HINTS,
        () => &LOAD_HINTS,
    }
}

/// The name of one bit of the policy, and what it does.
pub(crate) fn bit_name(form: &Family, chip: &Chip, bit: u32) -> Option<(&'static str, &'static str)> {
    if chip.generation >= 12 && bit < NON_VOLATILE.1 {
        return Some((if bit < SCOPE_SHIFT { "th" } else { "scope" }, ""));
    }
    flags(form, chip).iter().find(|flag| flag.1 == bit).map(|&(name, _, meaning)| (name, meaning))
}

pub(crate) fn returns(policy: u32) -> bool {
    policy & RETURN != 0
}

/// The policy with the bit that a returning atomic's record fixes.
fn policy(instruction: &Instruction, field: &Field) -> u32 {
    instruction.value(field) | u32::from(always_returns(instruction.form))
}

fn always_returns(form: &Form) -> bool {
    form.traits.returns_atomic && form.image.is_none()
}

fn printed_hint(form: &Family, policy: u32) -> Option<&'static Hint> {
    let (hint, scope) = (policy & HINT, policy >> SCOPE_SHIFT & 3);
    if form.traits.is_atomic && hint >= 4 {
        // Cascading needs a scope beyond the shader engine, and returns nothing.
        return ATOMIC_HINTS.iter().find(|found| found.1 == hint & 6 && scope >= 2);
    }
    let mut named = hints(form).iter().filter(|found| found.1 == hint);
    if hint == 3 && scope == SYSTEM_SCOPE { named.next_back() } else { named.next() }
}

pub(crate) fn hint_meaning(instruction: &Instruction, field: &Field) -> &'static str {
    printed_hint(instruction.form, policy(instruction, field)).map_or("a reserved hint", |hint| hint.2)
}

pub(crate) fn scope_meaning(instruction: &Instruction, field: &Field) -> String {
    format!("coherent across {}", SCOPES[(instruction.value(field) >> SCOPE_SHIFT & 3) as usize].1)
}

#[inline(always)]
fn flag_among(flags: &'static [PolicyBit], written: &str) -> Option<&'static PolicyBit> {
    // Most flags have three letters, and a known length takes no loop.
    match written.len() {
        3 => flags.iter().find(|flag| flag.0.len() == 3 && is_spelling_of(written, flag.0)),
        _ => flags.iter().find(|flag| flag.0.eq_ignore_ascii_case(written)),
    }
}

#[cold]
fn lacks_flag(draft: &Draft, name: &str) -> Refusal {
    let (form, chip) = (draft.instruction.form, draft.instruction.chip);
    let own = flags(form, chip).iter().map(|flag| flag.0);
    let help = match listed(own.chain(["th", "scope"].into_iter().filter(|_| chip.generation >= 12)), "and") {
        names if names.is_empty() => "it takes no cache policy".to_owned(),
        names => format!("it takes {names}"),
    };
    let message = format!("this instruction has no `{name}` on {}", chip.name);
    Diagnostic::new(Code::CachePolicy, draft.last_span(), message).with_help(help)
}

/// Takes the flags that come next. `seen` has a bit for each that has been given.
#[inline(always)]
fn parse_flags(draft: &mut Draft, seen: &mut u32) -> Parsed<u32> {
    let (form, chip) = (draft.instruction.form, draft.instruction.chip);
    let known: &[PolicyBit] =
        if chip.generation < 12 { &[GLC, SLC, DLC, SCC, SC0, NT, SC1] } else { &[SCALE_OFFSET, NON_VOLATILE] };
    let (mut policy, own) = (0, flags(form, chip));
    while let Some((written, is_set)) = draft.peek_flag() {
        let own_flag = flag_among(own, written);
        let Some(&(name, bit, _)) = own_flag.or_else(|| flag_among(known, written)) else { break };
        draft.next += 1;
        if own_flag.is_none() && (is_set || !form.traits.is_scalar_memory && chip.generation < 12) {
            return Err(lacks_flag(draft, name));
        }
        if *seen >> bit & 1 != 0 {
            return Err(Diagnostic::new(Code::CachePolicy, draft.last_span(), format!("`{name}` is given twice")));
        }
        *seen |= 1 << bit;
        policy |= u32::from(is_set) << bit;
    }
    Ok(policy)
}

fn parse_hint_and_scope(draft: &mut Draft) -> Parsed<u32> {
    let form = draft.instruction.form;
    let (mut hint, mut scope, mut flags, mut seen) = (None, None, 0, 0);
    loop {
        flags |= parse_flags(draft, &mut seen)?;
        if let Some(mut value) = hint.is_none().then(|| draft.take_named("th")).flatten() {
            let mut ahead = value.cursor;
            let bypasses = ahead.word().rsplit('_').next().is_some_and(|last| is_spelling_of(last, "BYPASS"));
            let usable = hints(form)
                .iter()
                .filter(|hint| !form.traits.is_scalar_memory || hint.1 < 4)
                .map(|hint| (hint.0, hint.1));
            // The name that LLVM 19 has for it.
            let former = (hints(form)[0] == STORE_HINTS[0]).then_some(("TH_STORE_RT_WB", 3));
            let code = match value.try_choice(
                [("TH_DEFAULT", 0), ("TH_LOAD_RT", 0), ("TH_STORE_RT", 0), ("TH_ATOMIC_RT", 0)]
                    .into_iter()
                    .chain(former),
            ) {
                Some(code) => code,
                None => value.choice("a temporal hint of this instruction", usable)?,
            };
            value.cursor.expect_end()?;
            hint = Some((code, bypasses, draft.last_span()));
        } else if let Some(mut value) = scope.is_none().then(|| draft.take_named("scope")).flatten() {
            scope = Some(value.choice_or_number("a scope", SCOPES.iter().map(|scope| scope.0).zip(0..), 0..=3)?);
            value.cursor.expect_end()?;
        } else {
            break;
        }
    }
    let scope = scope.unwrap_or(0);
    match hint {
        Some((3, true, span)) if scope != SYSTEM_SCOPE => {
            Err(Diagnostic::new(Code::CachePolicy, span, "only the system scope can bypass the caches")
                .with_help("add scope:SCOPE_SYS"))
        }
        Some((3, false, span)) if scope == SYSTEM_SCOPE => {
            Err(Diagnostic::new(Code::CachePolicy, span, "with the system scope this hint's bits mean bypass")
                .with_help("use a narrower scope or another hint"))
        }
        _ => Ok(hint.map_or(0, |(code, ..)| code) | scope << SCOPE_SHIFT | flags),
    }
}

/// The name of a cascading atomic does not say whether it returns.
impl Validity for CachePolicy {
    fn is_valid(&self, instruction: &Instruction, field: &Field) -> bool {
        !matches!(policy(instruction, field) & HINT, 5 | 7)
    }
}

impl OperandKind for CachePolicy {
    fn parse(&self, draft: &mut Draft, field: &Field) -> Parsed {
        let first = draft.next;
        let policy = if draft.instruction.chip.generation >= 12 {
            parse_hint_and_scope(draft)?
        } else {
            parse_flags(draft, &mut 0)?
        };
        if draft.next == first || self.returning.is_some_and(|returning| returning != returns(policy)) {
            draft.next = first;
            return Ok(false);
        }
        draft.fill(field, policy)
    }

    fn print(&self, instruction: &Instruction, field: &Field, out: &mut Text) {
        let (policy, start) = (policy(instruction, field), out.len());
        let word = |out: &mut Text, word: &str| out.extend([if out.len() > start { " " } else { "" }, word]);
        if policy == 0 {
            return;
        }
        // The bit of `scale_offset` is shown even where the assembler would refuse it.
        let shown = if instruction.chip.gfx1250 {
            &[SCALE_OFFSET, NON_VOLATILE]
        } else {
            flags(instruction.form, instruction.chip)
        };
        let mut set = shown.iter().filter(|flag| policy >> flag.1 & 1 != 0).peekable();
        if instruction.chip.generation < 12 {
            return set.for_each(|flag| word(out, flag.0));
        }
        set.next_if_eq(&&SCALE_OFFSET).inspect(|flag| word(out, flag.0));
        if policy & HINT != 0 {
            word(out, "th:");
            match printed_hint(instruction.form, policy) {
                Some(hint) => out.push_str(hint.0),
                None => {
                    out.push_str(if instruction.form.traits.is_atomic { "TH_ATOMIC_" } else { "" });
                    out.push_hex(policy & HINT);
                }
            }
        }
        if policy >> SCOPE_SHIFT & 3 != 0 {
            word(out, "scope:");
            out.push_str(SCOPES[(policy >> SCOPE_SHIFT & 3) as usize].0);
        }
        set.for_each(|flag| word(out, flag.0));
    }

    fn outlook(&self, form: &Form, chip: &Chip) -> Option<[bool; 2]> {
        (chip.generation < 12).then_some([form.traits.is_scalar_memory, always_returns(form)])
    }

    fn hides_zero(&self, form: &Family, _: &Field) -> bool {
        !form.traits.returns_atomic
    }

    fn spelt_bits(&self, form: &Family, _: &Field, chip: &Chip) -> u32 {
        let hint_and_scope = if chip.generation >= 12 { HINT | 3 << SCOPE_SHIFT } else { 0 };
        flags(form, chip).iter().fold(hint_and_scope, |bits, flag| bits | 1 << flag.1)
    }

    fn exactness(&self, form: &Family, chip: &Chip) -> Option<&dyn Validity> {
        (form.traits.is_atomic && chip.generation >= 12).then_some(self)
    }

    /// Flags have theirs in [`bit_name`].
    fn meaning(&self, instruction: &Instruction, field: &Field) -> String {
        format!("{}; {}", hint_meaning(instruction, field), scope_meaning(instruction, field))
    }

    fn is_on_gpu(&self, form: &Family, _: &Field, chip: &Chip) -> bool {
        chip.generation >= 12 || !flags(form, chip).is_empty()
    }

    fn describe(&self, form: &Family, _: &Field, chip: &Chip) -> Description {
        if chip.generation >= 12 {
            let hints = hints(form).iter().map(|&(name, code, meaning)| {
                (
                    code as usize,
                    format!("th:{name}"),
                    [meaning, if name.ends_with("_BYPASS") { "; only with SCOPE_SYS" } else { "" }].concat(),
                )
            });
            let scopes = SCOPES
                .iter()
                .enumerate()
                .map(|(code, (name, reach))| (code, format!("scope:{name}"), format!("coherent across {reach}")));
            let about = "The cache policy: a temporal hint, and the scope within which the access is coherent.";
            let flags = flags(form, chip).iter().map(|&(name, bit, meaning)| (1 << bit, name, meaning));
            let syntax =
                flags.clone().fold("th:HINT scope:SCOPE".to_owned(), |syntax, (_, name, _)| syntax + " " + name);
            return Description::new(Category::Modifier, syntax, about)
                .with_values(hints.chain(scopes))
                .with_values(flags);
        }
        let flags = flags(form, chip);
        let names: Vec<_> = flags.iter().map(|flag| flag.0).collect();
        if names.is_empty() {
            return Description::not_on(chip, "");
        }
        let about = format!("The cache policy: any of {}, in any order.", listed(&names, "and"));
        Description::new(Category::Modifier, names.join(" "), about)
            .with_values(flags.iter().map(|&(name, bit, meaning)| (1 << bit, name, meaning)))
    }
}
