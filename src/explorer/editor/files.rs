//! The files that an editor has open, and behind them those on disk.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::SystemTime;
use std::{fs, io};

use isadex::limits::EDITED_FILE_BYTES;
use isadex::wording::readable;
use rustc_hash::FxHashMap;

use super::source::{Language, Source};
use crate::explorer::code::Includes;

/// A file's length and time of change.
type Stamp = (u64, Option<SystemTime>);

#[derive(Default)]
pub(super) struct Files {
    pub open: RefCell<BTreeMap<PathBuf, Rc<Source>>>,
    read: RefCell<FxHashMap<PathBuf, (Stamp, Rc<Source>)>>,
}

/// One name for a file, however links and `..` lead to it.
pub(crate) fn real_path(path: &Path) -> PathBuf {
    let in_real_folder = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(in_real_folder).unwrap_or_else(|| path.to_owned())
}

impl Files {
    /// What an `.include` names: the same `Rc` for as long as the text is the same.
    pub fn find(&self, name: &str, includes: &Includes) -> io::Result<Rc<Source>> {
        let path = includes.find(name).map(|path| real_path(&path));
        let path = path.ok_or_else(|| io::Error::other("it is neither beside the program nor in `includeDirs`"))?;
        if let Some(open) = self.open.borrow().get(&path) {
            return Ok(open.clone());
        }
        // A pipe or a device could keep the server waiting.
        let metadata =
            Some(fs::metadata(&path)?).filter(|it| it.is_file()).ok_or(io::Error::other("it is no regular file"))?;
        self.on_disk(path, (metadata.len(), metadata.modified().ok()))
    }

    fn on_disk(&self, path: PathBuf, stamp: Stamp) -> io::Result<Rc<Source>> {
        if let Some((_, source)) = self.read.borrow().get(&path).filter(|known| known.0 == stamp) {
            return Ok(source.clone());
        }
        if stamp.0 > EDITED_FILE_BYTES as u64 {
            return Err(io::Error::other(format!("it is longer than {}", readable(EDITED_FILE_BYTES))));
        }
        let text = isadex::input::text(&fs::read(&path)?).into_owned();
        let source = Rc::new(Source::new(path.clone(), Language::Assembly, text));
        self.read.borrow_mut().insert(path, (stamp, source.clone()));
        Ok(source)
    }

    pub fn forget_unused(&self) {
        self.read.borrow_mut().retain(|_, (_, source)| Rc::strong_count(source) > 1);
    }
}
