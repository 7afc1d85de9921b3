//! Flips a bit of a draft's code, and changes as little of its text as it can.

use isadex::amdgpu::asm::program::{Content, Piece, statement_in};
use isadex::amdgpu::listing::steps;
use isadex::amdgpu::{Program, Target};
use isadex::input;

use super::code::{Detail, Quota};
use super::editing::{Draft, Side, Translation, exact_text, with_line};
use super::{Error, Reference, Result};

impl Draft {
    /// `bit` counts from the start of the instruction that is chosen `at` an offset or by default. Gives its offset.
    pub fn flip(&mut self, reference: &Reference, quota: &Quota, at: Option<usize>, bit: usize) -> Result<usize> {
        let translation = self.translate(reference, quota)?;
        let offset = translation.chosen(None, at.unwrap_or(translation.first_look())).map_or(0, |step| step.offset);
        // Detecting it again could pick a GPU on which the flipped bits mean something else.
        self.kept = self.worked_out(reference, &translation.target);
        let Translation { target, program, .. } = translation;
        let (position, mut code) = (offset.saturating_add(bit / 8), program.bytes.clone());
        *code.get_mut(position).ok_or_else(|| Error::bad_request("There is no such bit."))? ^= 1 << (bit % 8);

        self.text = match self.side {
            Side::Hex => input::with_byte(&self.text, self.read_as, position, code[position])
                .unwrap_or_else(|| Vec::from_iter(steps(&target, &code).map(|step| self.spell(step.bytes))).join("\n")),
            Side::Asm => {
                let rewriter = Rewriter { source: &self.text, target: &target, program: &program, code: &code };
                rewriter.changed_at(position, quota)?
            }
        };
        Ok(offset)
    }
}

/// Makes a source assemble to `code`, which is `program`'s with a change.
struct Rewriter<'a> {
    source: &'a str,
    target: &'a Target,
    program: &'a Program,
    code: &'a [u8],
}

impl Rewriter<'_> {
    fn changed_at(&self, position: usize, quota: &Quota) -> Result<String> {
        let pieces = &self.program.pieces;
        let Some(piece) = pieces.iter().find(|piece| piece.range().contains(&position)) else {
            return Err(Error::bad_request("That bit is of no line."));
        };
        let on_line = Vec::from_iter(pieces.iter().filter(|other| other.line == piece.line));
        let in_place = with_line(self.source, piece.line as usize, |line| self.rewrite(line, &on_line));
        if on_line.len() == 1 && !piece.is_expanded && piece.content != Content::Padding {
            return Ok(in_place);
        } else if !self.program.errors.is_empty() {
            return Err(Error::unprocessable(
                "Mend the wrong lines first: this flip writes out a macro or a repetition.",
            ));
        }
        // A macro's call can give way to what it stands for, but a repetition's line cannot.
        let gives_the_code = |text: &String| {
            let again = quota.assemble(self.target, text, Detail::default());
            again.is_ok_and(|again| again.errors.is_empty() && again.bytes == self.code)
        };
        let with_comments = || Some(self.written_out()).filter(gives_the_code);
        Ok(Some(in_place)
            .filter(gives_the_code)
            .or_else(with_comments)
            .unwrap_or_else(|| self.texts(self.code).join("\n")))
    }

    fn texts(&self, code: &[u8]) -> Vec<String> {
        steps(self.target, code).map(|step| exact_text(&step)).collect()
    }

    /// Replaces a line's statement with the text of its pieces.
    fn rewrite(&self, line: &mut String, pieces: &[&Piece]) {
        let span = statement_in(line);
        let (statement, mut rest) = (&line[span.clone()], &line[span.end..]);
        // Exact text may end in a comment of its own, which an earlier flip left there.
        if let [old] = &self.texts(&self.program.bytes[pieces[0].range()])[..]
            && let Some(comment) = old.strip_prefix(statement)
        {
            rest = rest.strip_prefix(comment).unwrap_or(rest);
        }
        let inner = statement.split("/*").skip(1).filter_map(|it| Some(format!(" /*{}*/", it.split_once("*/")?.0)));
        let rest = inner.chain([rest.to_owned()]).collect::<String>();
        let mut texts = Vec::from_iter(pieces.iter().flat_map(|piece| self.texts(&self.code[piece.range()])));
        if let Some(last) = texts.last_mut().filter(|_| rest.contains("/*")) {
            // A `;` would hide the start of a comment that goes on below.
            last.truncate(last.find(" ; ").unwrap_or(last.len()));
        }
        let indent = &line[..line.len() - line.trim_start().len()];
        *line = [&line[..span.start], &texts.join(&format!("\n{indent}")), &rest].concat();
    }

    /// The disassembly, with each comment of the source after the first instruction that its line gave.
    fn written_out(&self) -> String {
        let (mut pieces, mut lines) = (self.program.pieces.iter().peekable(), Vec::new());
        for (number, line) in (1..).zip(self.source.split('\n')) {
            let start = lines.len();
            while let Some(piece) = pieces.next_if(|piece| piece.line <= number) {
                lines.extend(self.texts(&self.code[piece.range()]));
            }
            let comment = &line[statement_in(line).end..];
            match lines.get_mut(start) {
                Some(first) => *first += comment,
                None => lines.extend(Some(comment.trim().to_owned()).filter(|comment| !comment.is_empty())),
            }
        }
        lines.join("\n")
    }
}
