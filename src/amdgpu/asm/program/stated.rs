//! What a program says of its own GPU, found without assembling it.

use super::text::{self, Lines};
use crate::amdgpu::isa::target::Mode;
use crate::amdgpu::syntax::cursor::Cursor;
use crate::catalog::target_id;

/// A fact is left out where lines disagree, since only assembling tells which arm of an `.if` counts.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stated {
    /// The target id in `.amdgcn_target`: `gfx90a:xnack-`.
    pub gpu: Option<String>,
    /// From the descriptors' `.amdhsa_wavefront_size32`.
    pub wave: Option<u8>,
}

fn agreed<T: PartialEq>(mut all: Vec<Option<T>>) -> Option<T> {
    all.dedup();
    all.pop().flatten().filter(|_| all.is_empty())
}

impl Stated {
    pub fn of(source: &str) -> Self {
        let (mut gpus, mut waves) = (Vec::new(), Vec::new());
        if !text::has_dotted_name(source, &["amd"]) {
            return Self::default();
        }
        let source = crate::input::with_plain_lines(source);
        // What precedes a comment that is still being typed counts.
        let before_open = |(_, line, at): (_, &str, _)| {
            let start = source.as_bytes().element_offset(&line.as_bytes()[at]).unwrap_or(0);
            text::without_block_comments(&source[..start]).unwrap_or_default()
        };
        let source = text::without_block_comments(&source).unwrap_or_else(before_open);
        for (_, line) in Lines::new(&source, 1) {
            let mut cursor = Cursor::new(line);
            let directive = if cursor.peek() == b'.' { cursor.word() } else { continue };
            if directive.eq_ignore_ascii_case(".amdgcn_target") {
                gpus.push(
                    text::string(&mut cursor)
                        .ok()
                        .and_then(|id| target_id::after_triple(&String::from_utf8_lossy(&id))),
                );
            } else if directive.eq_ignore_ascii_case(".amdhsa_wavefront_size32") {
                waves.push([("0", 64), ("1", 32)].iter().find(|it| line[cursor.at..].trim() == it.0).map(|it| it.1));
            }
        }
        Self { gpu: agreed(gpus), wave: agreed(waves) }
    }

    /// `chosen`, with the program's wave size unless it has one of its own.
    pub fn mode(&self, chosen: &Mode) -> Mode {
        Mode { wave: if chosen.sets_wave() { chosen.wave } else { self.wave }, ..chosen.clone() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_directive_may_be_in_any_letter_case() {
        assert_eq!(Stated::of(".Amdhsa_Wavefront_Size32 0").wave, Some(64));
    }

    #[test]
    fn a_comment_that_is_left_open_hides_only_what_follows() {
        let target = |gpu| format!(".amdgcn_target \"amdgcn-amd-amdhsa--{gpu}\"");
        let source = format!("/* a\n */ {} /* b\n{}", target("gfx942"), target("gfx900"));
        assert_eq!(Stated::of(&source).gpu.as_deref(), Some("gfx942"));
    }
}
