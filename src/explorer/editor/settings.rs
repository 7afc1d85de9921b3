//! What an editor's settings say of a program, and what a comment in it may say in their place.

use std::collections::BTreeMap;
use std::path::PathBuf;

use isadex::amdgpu::asm::program::definition;
use isadex::amdgpu::asm::program::words::Role;
use serde::Deserialize;

use super::source::Source;
use crate::explorer::quoted;

#[derive(Clone, Debug, Default, Deserialize, PartialEq)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Settings {
    pub gpu: Option<String>,
    pub wave: Option<u8>,
    pub features: String,
    pub include_dirs: Vec<PathBuf>,
    pub defsyms: BTreeMap<String, i64>,
    /// Whether `check` also gives advice.
    pub advice: bool,
}

/// A comment such as `; isadex: gpu=gfx1100 wave=64`: its line, and what follows the colon.
pub(super) fn comment_in(source: &Source) -> Option<(usize, &str)> {
    memchr::memmem::find_iter(source.text.as_bytes(), "isadex:").find_map(|at| {
        let line = source.line_at(at);
        let (before, after) = source.line(line).split_at(at - source.line_span(line).start);
        let is_comment = source.word_at(at).is_none_or(|word| word.role == Role::Comment);
        let follows_a_mark = before.trim_end().ends_with([';', '/', '*', '#']);
        (is_comment && follows_a_mark).then(|| (line, after["isadex:".len()..].split("*/").next().unwrap_or_default()))
    })
}

impl Settings {
    /// Takes one word of a comment. Its folders are relative to the file.
    pub(super) fn apply(&mut self, word: &str, source: &Source) -> Result<(), String> {
        match word.split_once('=').unwrap_or(("gpu", word)) {
            ("gpu", gpu) => self.gpu = Some(gpu.to_owned()),
            ("wave", wave) => self.wave = Some(wave.parse().map_err(|_| "`wave` is 32 or 64")?),
            ("features", features) => self.features = features.to_owned(),
            ("include", folder) => self.include_dirs.push(source.path.with_file_name("").join(folder)),
            ("defsym", text) => self.defsyms.extend([definition(text).map_err(|fault| fault.to_string())?]),
            (key, _) => return Err(format!("{} is not `gpu`, `wave`, `features`, `include` or `defsym`", quoted(key))),
        }
        Ok(())
    }
}
