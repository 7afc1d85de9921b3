//! Code as instructions, with a symbol for each distance in it.

use std::ops::Range;

use object::elf;
use rustc_hash::FxHashMap;

use super::data::{reference_at, signed, unknown_kind};
use super::{Item, Place, SourceError, Writer};
use crate::analysis::addresses::{Address, Part, addresses};
use crate::analysis::nodes::{Node, nodes};
use crate::object::is_padding;
use crate::object::module::relocation::{self, *};
use crate::object::module::{Home, Reference, Referent};

const FIXED: &str = " ; fixed: this distance could not be made a symbol";

/// The line that takes the PC has its label on that very line, so that nothing can be put between the two.
fn pc_label(section: usize, node: &Node) -> String {
    format!(".Lpc{section}_{:x}", node.offset)
}

/// The PC that a distance is added to.
struct Base<'a> {
    address: &'a Address,
    label: String,
    /// How far the PC lies after that label.
    after: i64,
}

impl Base<'_> {
    /// How far a literal lies after the PC, in a form that follows any edit between the two.
    fn lead(&self, literal: u64) -> String {
        format!("+(.-{}{})", self.label, signed(literal as i64 - self.after))
    }
}

impl Writer<'_> {
    pub(super) fn code(&mut self, position: usize) -> Result<Vec<Item>, SourceError> {
        let section = &self.module.sections[position];
        let size = section.contents.len() as u64;
        let own =
            self.module.symbols.iter().filter(|it| it.home == Home::Section(position) && it.kind != elf::STT_NOTYPE);
        // Where each stretch starts, and whether it is a function, data, or what lies between them.
        let mut starts = vec![(0, None), (size, None)];
        starts.extend(own.flat_map(|it| {
            [(it.value.saturating_add(it.size).min(size), None), (it.value.min(size), Some(it.kind == elf::STT_FUNC))]
        }));
        starts.sort_unstable();
        let mut items = Vec::new();
        for &[(start, is_function), (end, _)] in starts.array_windows().filter(|[a, b]| a.0 < b.0) {
            let bytes = &section.contents[start as usize..end as usize];
            let is_code = is_function.unwrap_or_else(|| !bytes.chunks(4).all(is_padding));
            items.extend(if is_code {
                self.instructions(position, start..end)?
            } else {
                self.data(position, start..end)?
            });
        }
        Ok(items)
    }

    fn instructions(&mut self, position: usize, range: Range<u64>) -> Result<Vec<Item>, SourceError> {
        let section = &self.module.sections[position];
        let nodes =
            nodes(self.target, &section.contents[range.start as usize..range.end as usize], range.start as usize);
        let addresses = addresses(&nodes);
        let parts = FxHashMap::from_iter(
            addresses.iter().flat_map(|it| it.parts.iter().map(move |&(node, part)| (node, (it, part)))),
        );
        let mut items = Vec::new();
        for (index, node) in nodes.iter().enumerate() {
            let (offset, bytes) = (node.offset as u64, &section.contents[node.offset..node.end()]);
            let mut text = String::from('\t');
            self.target.decode(bytes).write_exact_text(&mut text);
            let later = &section.references[section.references.partition_point(|it| it.offset < offset)..];
            let reference = later.first().filter(|it| it.offset < node.end() as u64);
            let part = parts.get(&index).filter(|(address, _)| address.distance.is_some()).map(|&(address, part)| {
                let start = &nodes[address.node];
                (Base { address, label: pc_label(position, start), after: start.length as i64 }, part)
            });
            // `Some(None)` is a distance that has no symbol.
            let operand = match (reference, &part, node.branch_target()) {
                (Some(reference), ..) => Some(Some(self.relocated(node, reference, part.as_ref().map(|it| &it.0))?)),
                (_, Some((base, part)), _) => self.distance(position, node, base, *part),
                (_, _, Some(reached)) => Some(
                    u64::try_from(reached)
                        .ok()
                        .filter(|&it| it <= section.size)
                        .map(|it| self.names.label((position, it))),
                ),
                _ => None,
            };
            let is_exact = !text.starts_with("\t.") || reference.is_some();
            let symbolic =
                operand.clone().flatten().filter(|_| is_exact).and_then(|it| node.instruction?.text_with_distance(&it));
            if let Some(reference) =
                reference.filter(|_| symbolic.is_none() || later.get(1).is_some_and(|it| it.offset < node.end() as u64))
            {
                return Err(unknown_kind(reference.kind));
            }
            let own = addresses.binary_search_by_key(&index, |it| it.node).ok().map(|at| &addresses[at]);
            let is_lost = own.is_some_and(|address| address.distance.is_none());
            let is_unanchored =
                reference.is_some_and(|it| part.is_none() && matches!(it.kind, REL32 | REL64 | GOTPCREL..=REL32_HI));
            let is_pinned = operand.is_some() && symbolic.is_none() || is_lost || is_unanchored;
            text = symbolic.map_or(text, |symbolic| format!("\t{symbolic}"));
            if own.is_some() {
                text.insert_str(0, &(pc_label(position, node) + ":"));
            }
            if is_pinned {
                text.push_str(FIXED);
                self.pins.push((position, offset));
            }
            let padding = bytes.try_into().ok().filter(|_| is_padding(bytes)).map(u32::from_le_bytes);
            items.push(Item { offset, length: node.length as u64, text, padding });
        }
        Ok(items)
    }

    fn relocated(&mut self, node: &Node, reference: &Reference, base: Option<&Base>) -> Result<String, SourceError> {
        let base = base.filter(|_| !matches!(reference.kind, ABS32_LO | ABS32_HI | ABS64 | REL16));
        let lead = base.map_or(0, |base| reference.offset as i64 - base.address.pc as i64);
        let (symbol, addend) = self.names.target(reference, lead)?;
        let specifier = match relocation::specifier(reference.kind) {
            _ if reference.kind == REL16 && addend == 0 || reference.kind == REL32 => "",
            "" => return Err(unknown_kind(reference.kind)),
            specifier => specifier,
        };
        let lead = base.map(|base| base.lead(reference.offset - node.offset as u64));
        Ok(format!("{symbol}{specifier}{}{}", lead.unwrap_or_default(), signed(addend)))
    }

    /// `None` for a high half that is a small constant, which stays right as long as the direction does.
    fn distance(&mut self, section: usize, node: &Node, base: &Base, part: Part) -> Option<Option<String>> {
        let own = &self.module.sections[section];
        let literal = node.instruction.map_or(0, |it| it.literal_bytes());
        let reached = base.address.target().map(|offset| offset as u64);
        let place: Option<Place> = match self.module.is_linked() {
            true => reached.and_then(|offset| self.module.place_at(own.address.wrapping_add(offset))),
            false => reached.filter(|&offset| offset <= own.size).map(|offset| (section, offset)),
        };
        let Some(place) = place.filter(|_| literal > 0) else {
            return (part != Part::High || place.is_none()).then_some(None);
        };
        if place.0 == section {
            let (end, start) = (self.names.label(place), format!("{}-{}", base.label, base.after));
            return Some(match part {
                Part::Low => Some(format!("({end}-{start})&0xffffffff")),
                Part::High => Some(format!("({end}-{start})>>32")),
                Part::Whole => {
                    (literal == 8 || !self.target.has_feature("64-bit-literals")).then(|| format!("{end}-{start}"))
                }
                Part::Less(more) => Some(format!("{end}-{start}{}", signed(-more))),
            });
        }
        let slot =
            Some(place).filter(|it| self.module.sections[it.0].name == ".got").map(|it| reference_at(self.module, it));
        let kind = match (part, slot.is_some(), literal) {
            (Part::Low, false, _) => REL32_LO,
            (Part::High, false, _) => REL32_HI,
            (Part::Whole, false, 8) => REL64,
            (Part::Low, true, _) => GOTPCREL32_LO,
            (Part::High, true, _) => GOTPCREL32_HI,
            (Part::Whole, true, _) => GOTPCREL,
            _ => return Some(None),
        };
        let symbol = match slot {
            Some(slot) => slot.and_then(|slot| self.table_symbol(slot)),
            None => Some(self.names.label(place)),
        };
        let lead = base.lead((node.length - literal) as u64);
        Some(symbol.map(|symbol| format!("{symbol}{}{lead}", relocation::specifier(kind))))
    }

    /// What a slot of the global offset table is for.
    fn table_symbol(&mut self, slot: &Reference) -> Option<String> {
        let is_there = |it: &crate::object::module::Symbol| {
            self.module
                .place_of(slot)
                .is_some_and(|(section, offset)| (it.home, it.value) == (Home::Section(section), offset))
        };
        let to = match slot.to {
            Referent::Section(_) => Referent::Symbol(self.module.symbols.iter().position(is_there)?),
            symbol => symbol,
        };
        self.names.target(&Reference { to, addend: 0, ..*slot }, 0).ok().map(|(symbol, _)| symbol)
    }
}
