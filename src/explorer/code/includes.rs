//! Finds the files that a program includes. Only commands and editors read files; the server never does.

use std::cell::RefCell;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use isadex::input::{self, Opened};
use isadex::limits::PROGRAM_EXPANSION_BYTES;

/// Looks as llvm-mc does, here and then in each given folder, and after that beside the files that were read so far.
pub(crate) struct Includes(RefCell<Vec<PathBuf>>);

impl Includes {
    pub fn new(folders: &[PathBuf], program: Option<&Path>) -> Self {
        let beside = program.and_then(Path::parent).map(Path::to_owned);
        Self(RefCell::new([PathBuf::new()].into_iter().chain(folders.iter().cloned()).chain(beside).collect()))
    }

    pub fn find(&self, name: &str) -> Option<PathBuf> {
        let mut folders = self.0.borrow_mut();
        let path = folders.iter().map(|folder| folder.join(name)).find(|path| path.exists() && !path.is_dir())?;
        let beside = path.parent().filter(|folder| !folders.iter().any(|known| known == folder)).map(Path::to_owned);
        folders.extend(beside);
        Some(path)
    }

    pub fn read(&self, name: &str) -> io::Result<String> {
        let (path, mut bytes) =
            (self.find(name).ok_or_else(|| io::Error::other("no folder that is searched has it"))?, Vec::new());
        File::open(path)?.take(PROGRAM_EXPANSION_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        if bytes.len() > PROGRAM_EXPANSION_BYTES {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        match input::open(&bytes, PROGRAM_EXPANSION_BYTES as u64) {
            Ok(Opened::Text(text)) => Ok(text.into_owned()),
            Err(input::FileError::Empty) => Ok(String::new()),
            Ok(_) => Err(io::Error::other("it is not text")),
            Err(error) => Err(io::Error::other(error)),
        }
    }
}
