//! Carries the target, the descriptors and the metadata over.

use std::ops::Range;

use super::PortStatus::{Converted, Review};
use super::edits::{Edit, Line, word_texts};
use super::instructions::Porter;
use super::verdict::Verdict;
use crate::amdgpu::asm::program::{Role, Statement};
use crate::amdgpu::semantics::{RegisterFile, Registers};
use crate::catalog::{Flags, target_id};
use crate::object::descriptor::{Descriptor, Directive, PREFIX};
use crate::wording::listed;

fn converted(lines: Vec<Line>, reason: &str) -> Verdict {
    let mut verdict = Verdict { lines: Some(lines), ..Verdict::default() };
    verdict.raise(Converted, reason);
    verdict
}

/// The kernel that a descriptor is for.
pub(super) fn kernel_of(statement: &Statement) -> &str {
    word_texts(&statement.text).get(1).map_or("", |name| name.trim_matches('"'))
}

impl Porter<'_> {
    /// `kernel` has the last descriptor's VGPRs, and whether the program names AGPRs.
    pub fn directive(&self, statement: &Statement, (vgprs, has_agprs): (u32, bool)) -> Verdict {
        let ([from, to], own) = (self.gfx, word_texts(&statement.text));
        let first = own.first().map(|word| word.to_ascii_lowercase()).unwrap_or_default();
        let (gains_one_file, split) =
            (to.has_one_vector_file() && !from.has_one_vector_file(), vgprs.max(1).next_multiple_of(4));
        let stating = |name: &str, value: u32| Line::New(format!("{PREFIX}{name} {value}"));
        let is_wave32 = u32::from(self.to.wave() == 32);
        match (statement.role, first.trim_start_matches(PREFIX)) {
            (Role::Descriptor, _) => {
                let gains = |name| Directive::named(name, to).is_some() && Directive::named(name, from).is_none();
                // A workgroup stays on one compute unit, whose cache its waves share.
                let all = [("accum_offset", split), ("wavefront_size32", is_wave32), ("workgroup_processor_mode", 0)];
                let gained = Vec::from_iter(all.into_iter().filter(|it| gains(it.0)).map(|it| stating(it.0, it.1)));
                let reason = "the descriptor must say what was fixed before";
                if gained.is_empty() {
                    Verdict::default()
                } else {
                    converted([vec![Line::kept()], gained].concat(), reason)
                }
            }
            (Role::DescriptorField, name @ "next_free_vgpr") if gains_one_file && has_agprs => {
                converted(vec![stating(name, 2 * split)], "the AGPRs follow the VGPRs in one file")
            }
            (Role::DescriptorField, name @ "wavefront_size32")
                if self.from.wave() != self.to.wave() && to.generation() >= 10 =>
            {
                converted(vec![stating(name, is_wave32)], "the wave size changes")
            }
            (Role::DescriptorField, "reserve_xnack_mask")
                if self.to.platform().xnack.may_be_on() != self.from.platform().xnack.may_be_on() =>
            {
                converted(Vec::new(), "it follows the target")
            }
            (Role::DescriptorField, name) => match Directive::named(name, from).and_then(|it| it.counterpart(to)) {
                Some(new) if new.name == name => Verdict::default(),
                Some(new) => converted(vec![Line::Edited(vec![Edit::Replace(0, format!("{PREFIX}{}", new.name))])], ""),
                None => converted(Vec::new(), &format!("{} has no such field", self.to.gpu())),
            },
            (Role::Target | Role::Metadata, _) => {
                let new = match statement.text.split_once(".wavefront_size:") {
                    Some((lead, _)) if self.from.wave() != self.to.wave() => {
                        Some(format!("{lead}.wavefront_size: {}", self.to.wave()))
                    }
                    Some(_) => None,
                    None => self.retargeted(&statement.text),
                };
                new.filter(|new| **new != *statement.text)
                    .map(|new| converted(vec![Line::New(new)], ""))
                    .unwrap_or_default()
            }
            _ => Verdict::default(),
        }
    }

    /// With the settings that the other GPU has too.
    fn retargeted(&self, text: &str) -> Option<String> {
        let start = text.find("amdgcn-").or_else(|| text.find("amdgpu"))?;
        let end = text[start..].find(['"', '\'', ' ']).map_or(text.len(), |length| start + length);
        let id = target_id::after_triple(&text[start..end])?;
        let keep = |platform: crate::object::Platform, setting| platform.with_settings([setting]).unwrap_or(platform);
        let new = id.split(':').skip(1).fold(self.to.platform(), keep).target_id();
        let triple =
            text[start..end].strip_suffix(&id).filter(|it| it.starts_with("amdgcn-")).unwrap_or("amdgcn-amd-amdhsa--");
        Some(format!("{}{triple}{new}{}", &text[..start], &text[end..]))
    }

    /// Says what differs in the state that a kernel starts in.
    pub fn review_start(&mut self, old: &Descriptor, new: &Descriptor, verdict: &mut Verdict) {
        let place = |range: &Range<u32>| Registers::new(RegisterFile::Sgpr, range.start as u16, range.len() as u16);
        let moved = |(name, before): (&str, Range<u32>)| {
            let short = name.trim_start_matches("user_sgpr_").trim_start_matches("system_sgpr_");
            let now = match (new.first_sgprs().into_iter().find(|it| it.0 == name), short) {
                (Some((_, now)), _) => (now != before).then(|| format!("moves to `{}`", place(&now)))?,
                (_, "workgroup_id_x") => "moves to `ttmp9`".to_owned(),
                (_, "workgroup_id_y") => "moves to the low half of `ttmp7`".to_owned(),
                (_, "workgroup_id_z") => "moves to the high half of `ttmp7`".to_owned(),
                _ => "is gone".to_owned(),
            };
            Some(format!("{short} in `{}` {now}", place(&before)))
        };
        let mut changes = Vec::from_iter(old.first_sgprs().into_iter().filter_map(moved));
        let packs = [self.from, self.to].map(|target| target.has_feature("packed-tid"));
        if packs[0] != packs[1] && old.get("system_vgpr_workitem_id") > 0 {
            let way = if packs[1] { "are packed into `v0`, 10 bits each" } else { "each have a VGPR, from `v0`" };
            changes.push(format!("the work-item ids {way}"));
        }
        if !changes.is_empty() {
            verdict.raise(Review, &format!("the kernel starts with other registers: {}", listed(changes, "and")));
        }
        for directive in
            Directive::on(self.gfx[0]).filter(|it| old.get(it.name) != 0 && it.counterpart(self.gfx[1]).is_none())
        {
            let name = format!("{PREFIX}{}", directive.name);
            let rows = self
                .conversions
                .iter()
                .filter(|row| row.is_stand_in() && row.selector.fits(&name, Flags::default(), None) == Some(true));
            for row in rows {
                match row.status {
                    Some(status) => verdict.raise(status, row.reason),
                    None => self.notes.extend((!self.notes.contains(&row.reason)).then_some(row.reason)),
                }
            }
        }
    }
}
