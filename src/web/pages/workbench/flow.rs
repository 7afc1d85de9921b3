//! A kernel's graph as a drawing, and its listing as loops within loops.

use isadex::analysis::check::{LiveAt, LoopSummary, Report};

use crate::explorer::examining::Examined;

const MOST_BLOCKS: usize = 200;
/// In pixels: a block's box, from one box to the next, and from one arc to the next.
pub(super) const BOX: (usize, usize) = (150, 26);
const PITCH: usize = 44;
const LANE: usize = 9;

/// The blocks stand in the order of the code. Jumps forward go round on the right, and jumps back on the left.
pub(super) struct Drawing {
    pub size: (usize, usize),
    pub left: usize,
    pub blocks: Vec<Block>,
    /// Each as an SVG path, and whether it goes back.
    pub edges: Vec<(String, bool)>,
}

pub(super) struct Block {
    pub top: usize,
    pub offset: usize,
    pub title: String,
    pub instructions: usize,
    pub class: &'static str,
}

impl Drawing {
    pub fn of(report: &Report) -> Option<Self> {
        let all = Some(&report.blocks).filter(|it| it.len() <= MOST_BLOCKS)?;
        let mut jumps = Vec::from_iter(
            all.iter().enumerate().flat_map(|(from, it)| it.successors.iter().map(move |&to| (from, to))),
        );
        jumps.sort_by_key(|(from, to)| from.abs_diff(*to));
        // Short arcs go first, and each lies outside those beside it.
        let mut widths = [vec![0; all.len()], vec![0; all.len()]];
        let lanes = Vec::from_iter(jumps.iter().map(|&(from, to)| {
            let beside = &mut widths[usize::from(to <= from)][from.min(to)..=from.max(to)];
            let lane = beside.iter().max().unwrap_or(&0) + 1;
            (to != from + 1).then(|| beside.fill(lane)).map(|()| lane)
        }));
        let [right, left] = widths.map(|all| LANE * (all.into_iter().max().unwrap_or(0) + 1));
        let edge = |(&(from, to), lane): (&(usize, usize), Option<usize>)| {
            let (start, end) = (1 + from * PITCH + BOX.1, 1 + to * PITCH);
            let path = match lane.map(|lane| LANE * lane + 5) {
                None => format!("M{} {start}V{end}", left + BOX.0 / 2),
                Some(out) if to <= from => format!("M{left} {}h-{out}V{}h{out}", start - 7, end + 7),
                Some(out) => format!("M{} {}h{out}V{}h-{out}", left + BOX.0, start - 7, end + 7),
            };
            (path, to <= from)
        };
        let block = |(at, it): (usize, &isadex::analysis::check::BlockSummary)| {
            let line = report
                .live_at
                .get(report.live_at.partition_point(|live| live.offset < it.offset))
                .and_then(|it| it.line);
            let class = match it.in_loop {
                _ if report.findings.iter().any(|own| (it.offset..it.end).contains(&own.spot.offset)) => "faulty",
                _ if !it.reachable => "unreached",
                Some(_) => "looped",
                None => "",
            };
            let title = line.map_or_else(|| format!("{:#x}", it.offset), |line| format!("Line {line}"));
            Block { top: 1 + at * PITCH, offset: it.offset, title, instructions: it.instructions, class }
        };
        Some(Self {
            size: (left + BOX.0 + right, (all.len() * PITCH + BOX.1 + 2).saturating_sub(PITCH)),
            left,
            blocks: all.iter().enumerate().map(block).collect(),
            edges: jumps.iter().zip(lanes).map(edge).collect(),
        })
    }
}

pub(super) enum Entry<'a> {
    Loop(&'a LoopSummary),
    LoopEnd,
    Row { at: &'a LiveAt, text: &'a str, class: &'static str },
}

pub(super) fn entries(examined: &Examined) -> Vec<Entry<'_>> {
    let report = &examined.report;
    let (mut entries, mut ends, mut loops) = (Vec::new(), Vec::<usize>::new(), report.loops.iter().peekable());
    for (at, text) in report.live_at.iter().zip(&examined.texts) {
        while ends.pop_if(|end| *end <= at.offset).is_some() {
            entries.push(Entry::LoopEnd);
        }
        while let Some(own) = loops.next_if(|it| it.start <= at.offset) {
            ends.push(own.end);
            entries.push(Entry::Loop(own));
        }
        let class = match report.findings.binary_search_by_key(&at.offset, |it| it.spot.offset) {
            Ok(_) => "faulty",
            Err(_) => "",
        };
        entries.push(Entry::Row { at, text, class });
    }
    entries.extend(ends.iter().map(|_| Entry::LoopEnd));
    entries
}
