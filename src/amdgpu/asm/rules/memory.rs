//! Rules of the memory instructions, and of waiting for them.

use crate::amdgpu::isa::draft::{Draft, Parsed};
use crate::amdgpu::isa::operand::{cache_bit_name, cache_policy_returns};
use crate::amdgpu::isa::slot::Slot;
use crate::amdgpu::syntax::register::{ACCUMULATOR, File};
use crate::amdgpu::syntax::register_syntax::misaligned;
use crate::diagnostic::{Code, Diagnostic};

/// The policy's return bit must agree with whether the line has a place for the old value.
pub(super) fn atomic_return(draft: &Draft) -> Parsed<()> {
    let (form, chip) = (draft.instruction.form, draft.instruction.chip);
    if form.image.is_some() || cache_policy_returns(draft.instruction.get(Slot::Cpol)) == form.traits.returns_atomic {
        return Ok(());
    }
    let name = if chip.generation >= 12 {
        "th:TH_ATOMIC_RETURN"
    } else {
        cache_bit_name(form, chip, 0).map_or("glc", |(name, _)| name)
    };
    let (message, help) = match form.traits.returns_atomic {
        true => (
            format!("an atomic with a destination needs `{name}`"),
            format!("add {name}, or leave the destination out"),
        ),
        false => (
            format!("`{name}` asks for the old value, but the line has no destination for it"),
            format!("put a destination first, or leave {name} out"),
        ),
    };
    Err(draft.refuse_at(Code::CachePolicy, Slot::Cpol, message).with_help(help))
}

/// One bit chooses AGPRs for all the data of a load or store, and only from gfx90a on.
pub(super) fn data_file(draft: &Draft) -> Parsed<()> {
    let (instruction, chip) = (&draft.instruction, draft.instruction.chip);
    if instruction.form.register_positions().all(|position| instruction.value_at(position) & ACCUMULATOR == 0) {
        return Ok(());
    }
    let fields = instruction.form.register_fields().map(|(field, _)| field);
    let data = fields.filter(|field| !field.is_address && !matches!(field.slot, Slot::Addr | Slot::Saddr));
    let mut data = data.filter_map(|field| {
        Some((field, instruction.register(field).filter(|register| register.file.is_vector())?.file))
    });
    let Some((first, file)) = data.next() else { return Ok(()) };
    let other = data.find(|&(_, other)| other != file);
    match other {
        _ if !chip.gfx90a && (file == File::Agpr || other.is_some()) => {
            let field = other.filter(|_| file != File::Agpr).map_or(first, |(field, _)| field);
            Err(draft
                .refuse(Code::RegisterFile, field, format!("{} cannot load or store AGPRs", chip.name))
                .with_help("use a VGPR"))
        }
        Some((field, _)) => {
            Err(draft.refuse(Code::RegisterFile, field, "the data and the destination must be all VGPRs or all AGPRs"))
        }
        None => Ok(()),
    }
}

pub(super) fn even_wave_sync_data(draft: &Draft) -> Parsed<()> {
    let odd = draft.register_in(Slot::Data0).filter(|(_, register)| register.index % 2 != 0);
    odd.map_or(Ok(()), |(field, register)| Err(misaligned(register, 2, 256, draft.span(field))))
}

pub(super) fn no_global_data_share(draft: &Draft) -> Parsed<()> {
    Err(Diagnostic::new(
        Code::ModifierNotOnGpu,
        draft.last_span(),
        format!("{} has no global data share", draft.instruction.chip.name),
    ))
}

pub(super) fn no_status_for_stores(draft: &Draft) -> Parsed<()> {
    Err(Diagnostic::new(Code::UnexpectedOperand, draft.last_span(), "tfe has no meaning for a store")
        .with_help("leave it out, with the extra data register"))
}

pub(super) fn wait_register_is_null(draft: &Draft) -> Parsed<()> {
    let other = draft.register_in(Slot::Sdst).filter(|(_, register)| !register.is_null());
    other.map_or(Ok(()), |(field, _)| {
        Err(draft.refuse(Code::InvalidOperand, field, "on gfx11 this operand must be `null`"))
    })
}
