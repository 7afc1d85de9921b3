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
        let has = |word: &str| memchr::memmem::find(source.as_bytes(), word.as_bytes()).is_some();
        if !has(".amd") && !has(".AMD") {
            return Self::default();
        }
        let source = crate::input::with_plain_lines(source);
        let source = text::without_block_comments(&source).unwrap_or_default();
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
