//! A listing with labels, branch arrows and linked mnemonics. It may have 500,000 rows, so each is few elements.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display, Formatter};

use askama::filters::HtmlSafe;
use isadex::amdgpu::listing::{Step, labels};
use isadex::amdgpu::syntax::hex::as_dwords;
use isadex::amdgpu::syntax::hex::write_address;
use isadex::amdgpu::{Mode, Target};
use isadex::input::Addresses;

use crate::urls::Urls;
use crate::web::components::bits::Escaped;

/// The style sheet knows these two as well.
const LINES_IN_BLOCK: usize = 128;
const LINE_HEIGHT: usize = 21;
const LANES: usize = 6;
/// Each row of a shorter listing has a button that chooses or opens it without a script; buttons make long pages slow.
const MOST_BUTTONS: usize = 2000;

struct Row {
    offset: usize,
    line: Option<u32>,
    text: String,
    /// What the text does not say, in short. The inspector has the whole note.
    mark: &'static str,
    dwords: String,
    /// The names in `text` that have a page.
    links: [Option<String>; 2],
    is_valid: bool,
    /// Where a dump marks the instruction, or a byte of it, as a PC's.
    pc: &'static str,
    target: Option<usize>,
}

impl Row {
    fn columns(&self) -> usize {
        self.text.len() + self.mark.len() + if self.pc.is_empty() { 0 } else { self.pc.len() + 2 }
    }
}

pub(super) struct Listing {
    rows: Vec<Row>,
    labels: BTreeMap<usize, String>,
    addresses: Addresses,
    chosen: usize,
    gpu: String,
    urls: Urls,
    mode: Mode,
}

impl Listing {
    /// `steps` come with their lines in the editor, if there is one.
    pub fn new<'a>(
        urls: Urls,
        target: &Target,
        mode: &Mode,
        steps: impl Iterator<Item = (Option<u32>, Step<'a>)>,
        addresses: Addresses,
    ) -> Self {
        let isa = target.catalog().amdgpu();
        let page = |mnemonic| (!isa.gpus_with(mnemonic).is_empty()).then(|| isa.name(mnemonic).to_owned());
        let row = |(line, step): (_, Step)| {
            let record = step.decoded.record().map(|record| &isa.records[record]);
            Row {
                offset: step.offset,
                line,
                text: step.text(),
                mark: match step.decoded {
                    decoded if decoded.loses_bits() => " ; loses bits",
                    decoded if decoded.guesses_address_width() => " ; address width guessed",
                    _ => "",
                },
                dwords: as_dwords(step.bytes),
                links: [
                    record.and_then(|record| page(record.mnemonic)),
                    record.and_then(|record| page(record.second?.0)),
                ],
                is_valid: step.decoded.is_valid(),
                target: step.branch_target().and_then(|to| addresses.reached(step.offset, to - step.offset as i64)),
                pc: match addresses.pcs.get(addresses.pcs.partition_point(|&pc| pc < step.offset)) {
                    Some(&pc) if pc == step.offset => "PC",
                    Some(&pc) if pc < step.offset + step.bytes.len() => "PC inside",
                    _ => "",
                },
            }
        };
        let mut rows: Vec<Row> = steps.map(row).collect();
        let mut labels = labels(rows.iter().map(|row| (row.offset, row.target.map(|target| target as i64))), 0);
        labels.iter_mut().for_each(|(&offset, label)| *label = format!("L{:x}", addresses.of(offset)));
        rows.iter_mut().for_each(|row| row.target = row.target.filter(|target| labels.contains_key(target)));

        Self { rows, labels, addresses, chosen: 0, gpu: target.gpu().to_owned(), urls, mode: mode.clone() }
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn choose(&mut self, offset: usize) {
        self.chosen = offset;
    }

    /// Gives branch targets the names that the source has for them.
    pub fn name_labels<'a>(&mut self, names: impl Iterator<Item = (usize, &'a str)>) {
        for (offset, name) in names {
            self.labels.entry(offset).and_modify(|label| *label = format!("{name:.60}"));
        }
    }

    /// For each branch: its row and its target's, counting labels, and a lane that no overlapping shorter one has.
    fn arrows(&self) -> Vec<(usize, usize, usize)> {
        let labelled: Vec<usize> = self.labels.keys().copied().collect();
        let position = |offset: usize| {
            self.rows.partition_point(|row| row.offset < offset) + labelled.partition_point(|&label| label <= offset)
        };
        let mut arrows: Vec<_> =
            self.rows.iter().filter_map(|row| Some((position(row.offset), position(row.target?) - 1, 0))).collect();
        arrows.sort_by_key(|&(from, to, _)| from.abs_diff(to));
        let mut lanes: [BTreeSet<(usize, usize)>; LANES] = Default::default();
        for (from, to, lane) in &mut arrows {
            let (top, bottom) = (*from.min(to), *from.max(to));
            let is_free = |taken: &BTreeSet<_>| {
                taken.range(..=(bottom, usize::MAX)).next_back().is_none_or(|&(_, end)| end < top)
            };
            *lane = lanes.iter().position(is_free).unwrap_or(LANES - 1);
            lanes[*lane].insert((top, bottom));
        }
        arrows
    }

    fn write_row(&self, out: &mut Formatter, row: &Row, width: usize) -> fmt::Result {
        let (mut address, hex) = (String::new(), &row.dwords);
        write_address(self.addresses.of(row.offset), &mut address);
        write!(out, "<p data-hex=\"{hex}\"")?;
        if let Some(line) = row.line {
            write!(out, " data-line=\"{line}\" data-at=\"{}\"", row.offset)?;
        }
        out.write_str(if row.offset == self.chosen { " aria-current=\"true\"" } else { "" })?;
        out.write_str(if row.is_valid { ">" } else { " class=\"invalid\">" })?;
        match row.line {
            _ if self.rows.len() > MOST_BUTTONS => write!(out, "<span>{address}</span>")?,
            Some(_) => write!(out, "<button name=\"look\" value=\"{}\">{address}</button>", row.offset)?,
            None => {
                write!(out, "<button form=\"edit\" name=\"hex\" value=\"{hex}\" tabindex=\"-1\">{address}</button>")?
            }
        }
        if !row.pc.is_empty() {
            write!(out, "<mark class=\"pc\">{}</mark>", row.pc)?;
        }
        for (index, (half, link)) in row.text.splitn(2, " :: ").zip(&row.links).enumerate() {
            let (name, operands) = half.split_at(half.find(' ').unwrap_or(half.len()));
            out.write_str(if index == 1 { " :: " } else { "" })?;
            match link {
                Some(page) => write!(
                    out,
                    "<a href=\"{}\">{}</a>",
                    self.urls.instruction_on(page, Some(&self.gpu)),
                    Escaped(name)
                )?,
                None => Escaped(name).fmt(out)?,
            }
            Escaped(operands).fmt(out)?;
        }
        if !row.mark.is_empty() {
            write!(out, "<span class=\"warn\">{}</span>", row.mark)?;
        }
        match row.target {
            Some(target) => {
                write!(out, "<a class=\"to\" href=\"#o{target:x}\">→ {}</a></p>", Escaped(&self.labels[&target]))
            }
            None => write!(out, "{:1$}<i>{2}</i></p>", "", width.saturating_sub(row.columns()), row.dwords),
        }
    }
}

impl Display for Listing {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let arrows = self.arrows();
        let lanes = arrows.iter().map(|&(.., lane)| lane + 1).max().unwrap_or(0);
        let width = self.rows.iter().map(|row| row.columns()).max().unwrap_or(0).min(50);
        let columns = self.rows.iter().map(|row| row.columns().max(width) + row.dwords.len()).max().unwrap_or(0);
        let mut address = String::new();
        write_address(self.addresses.of(self.rows.last().map_or(0, |row| row.offset)), &mut address);
        let columns = columns + address.len() + 6;
        write!(out, "<div class=\"listing lanes{lanes}\" tabindex=\"0\" role=\"group\" aria-label=\"Listing\">")?;
        let wave = self.mode.wave.map(|wave| wave.to_string()).unwrap_or_default();
        let flippable = if self.rows.iter().all(|row| row.line.is_some()) { "1" } else { "" };
        for (name, value) in
            [("gpu", &*self.gpu), ("wave", &wave), ("features", &self.mode.features), ("flippable", flippable)]
        {
            write!(out, "<input type=\"hidden\" form=\"edit\" name=\"{name}\" value=\"{}\">", Escaped(value))?;
        }
        write!(out, "<div><div class=\"ruler\">{:columns$}</div><section>", "")?;
        let mut lines = 0;
        let mut start_line = |out: &mut Formatter| {
            lines += 1;
            out.write_str(if lines > 1 && lines % LINES_IN_BLOCK == 1 { "</section><section>" } else { "" })
        };
        for row in &self.rows {
            if let Some(label) = self.labels.get(&row.offset) {
                start_line(out)?;
                write!(out, "<div id=\"o{:x}\">{}:</div>", row.offset, Escaped(label))?;
            }
            start_line(out)?;
            self.write_row(out, row, width)?;
        }
        out.write_str("</section><svg aria-hidden=\"true\">")?;
        for (from, to, lane) in arrows {
            let (class, turn, sweep) = if to < from { (" back", -4, 1) } else { ("", 4, 0) };
            let [from, to] = [from, to].map(|line| (line * LINE_HEIGHT + LINE_HEIGHT / 2) as i64);
            let (corner, bend) = (3 + 7 * lane, format!("a4 4 0 0 {sweep}"));
            let line = format!("M0 {from}.5H-{corner}.5{bend} -4 {turn}V{}.5{bend} 4 {turn}H1", to - turn);
            write!(out, "<path class=\"arrow{class}\" d=\"{line}m-4 -3l4 3l-4 3\"/>")?;
        }
        out.write_str("</svg></div></div>")
    }
}

impl HtmlSafe for Listing {}
