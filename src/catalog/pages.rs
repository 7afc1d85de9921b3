//! Stores a table in pages, for `#[serde(with = "pages")]`. A command needs a few hundred of the tens of thousands of
//! rows, and unpacks only the pages that hold those.

use std::ops::Range;
use std::sync::OnceLock;

use serde::de::{DeserializeOwned, Error as _};
use serde::ser::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{EMBEDDED, Table};

const ITEM_BITS: u32 = 4;
/// Pages are noted in groups, or their empty slots would be much of what a cold start touches.
const GROUP_PAGES: usize = 64;

type Group<T> = [OnceLock<Vec<T>>; GROUP_PAGES];

pub(super) struct Pages<T> {
    pub len: usize,
    /// A page holds two to this power.
    item_bits: u32,
    stored: Stored<'static>,
    read: fn(&[u8]) -> postcard::Result<Vec<T>>,
    groups: Vec<OnceLock<Box<Group<T>>>>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Stored<'a> {
    len: usize,
    /// Where each page starts in `body`, in four bytes.
    starts: &'a [u8],
    body: &'a [u8],
}

impl Stored<'_> {
    /// The bytes from each page on.
    fn pages(&self) -> impl Iterator<Item = &[u8]> {
        let starts = self.starts.as_chunks().0.iter();
        starts.map(|&start| self.body.get(u32::from_le_bytes(start) as usize..).unwrap_or_default())
    }

    fn whole<T>(&self, read: fn(&[u8]) -> postcard::Result<Vec<T>>) -> postcard::Result<Vec<T>> {
        let mut items = Vec::with_capacity(self.len.min(self.body.len()));
        self.pages().try_for_each(|page| read(page).map(|page| items.extend(page)))?;
        Ok(items)
    }
}

const SOUND: &str = "the embedded catalog is sound";

impl<T> Pages<T> {
    pub fn whole(&self) -> Vec<T> {
        self.stored.whole(self.read).expect(SOUND)
    }

    fn page(&self, page: usize) -> Vec<T> {
        let start = u32::from_le_bytes(self.stored.starts.as_chunks().0[page]);
        (self.read)(&self.stored.body[start as usize..]).expect(SOUND)
    }

    /// The page that has an item, and its place there.
    fn place(&self, index: usize) -> (usize, usize) {
        (index >> self.item_bits, index & ((1 << self.item_bits) - 1))
    }

    #[inline]
    pub fn item(&self, index: usize) -> &T {
        let (page, place) = self.place(index);
        let group = self.groups[page / GROUP_PAGES].get_or_init(|| Box::new([const { OnceLock::new() }; _]));
        &group[page % GROUP_PAGES].get_or_init(|| self.page(page))[place]
    }

    pub fn unkept(&self, range: Range<usize>) -> Vec<T> {
        let (first, place) = self.place(range.start);
        let mut pages = (first..range.end.div_ceil(1 << self.item_bits)).map(|page| self.page(page));
        let mut items = pages.next().unwrap_or_default();
        pages.for_each(|page| items.extend(page));
        items.truncate(place + range.len());
        items.drain(..place.min(items.len()));
        items
    }
}

/// A page for each item, for a table whose neighbours are seldom needed together.
pub(super) mod singly {
    use super::{DeserializeOwned, Deserializer, Serialize, Serializer, Table};

    pub fn serialize<T: Serialize, S: Serializer>(table: &Table<T>, serializer: S) -> Result<S::Ok, S::Error> {
        super::write(table, 0, serializer)
    }

    pub fn deserialize<'de, T: DeserializeOwned, D: Deserializer<'de>>(from: D) -> Result<Table<T>, D::Error> {
        super::open(0, from)
    }
}

pub(super) fn serialize<T: Serialize, S: Serializer>(table: &Table<T>, serializer: S) -> Result<S::Ok, S::Error> {
    write(table, ITEM_BITS, serializer)
}

pub(super) fn deserialize<'de, T: DeserializeOwned, D: Deserializer<'de>>(from: D) -> Result<Table<T>, D::Error> {
    open(ITEM_BITS, from)
}

fn write<T: Serialize, S: Serializer>(table: &Table<T>, item_bits: u32, serializer: S) -> Result<S::Ok, S::Error> {
    let (mut starts, mut body) = (Vec::new(), Vec::new());
    for page in table.chunks(1 << item_bits) {
        starts.extend((body.len() as u32).to_le_bytes());
        body = postcard::to_extend(page, body).map_err(S::Error::custom)?;
    }
    Stored { len: table.len(), starts: &starts, body: &body }.serialize(serializer)
}

/// Only the embedded catalog is left packed. Damage to any other must be found when it is opened.
fn open<'de, T: DeserializeOwned, D: Deserializer<'de>>(item_bits: u32, from: D) -> Result<Table<T>, D::Error> {
    let stored = Stored::deserialize(from)?;
    let read: fn(&[u8]) -> _ = |page| postcard::from_bytes(page);
    let embedded = |part: &[u8]| EMBEDDED.get(EMBEDDED.element_offset(part.first()?)?..)?.get(..part.len());
    let Some((starts, body)) = embedded(stored.starts).zip(embedded(stored.body)) else {
        return stored.whole(read).map(Table::from).map_err(D::Error::custom);
    };
    let groups = (0..stored.len.div_ceil(GROUP_PAGES << item_bits)).map(|_| OnceLock::new()).collect();
    Ok(Table::in_pages(Pages {
        len: stored.len,
        item_bits,
        stored: Stored { len: stored.len, starts, body },
        read,
        groups,
    }))
}

#[cfg(test)]
mod tests {
    use crate::catalog::{Catalog, Container, EMBEDDED, Id};

    #[test]
    fn a_page_holds_what_the_whole_table_does() {
        let paged = Container::open(EMBEDDED.into()).and_then(Catalog::open).unwrap();
        let whole = Catalog::from_bytes(EMBEDDED.to_vec()).unwrap();
        let (paged, whole) = (paged.amdgpu(), whole.amdgpu());
        assert_eq!(paged.shapes.len(), whole.shapes.len());
        assert!(whole.shapes.entries().all(|(id, shape)| paged.shapes[id] == *shape));
        let stored = |record| postcard::to_stdvec(&record).unwrap();
        for (id, &record) in whole.records.entries() {
            assert_eq!(
                [stored(paged.records.copy_of(id)), stored(paged.records[id])],
                [stored(record), stored(record)]
            );
        }
        for (id, mnemonic) in whole.mnemonics.entries() {
            assert_eq!(paged.mnemonic_named(&mnemonic.name), Some(id));
        }
        let last = Id::new(whole.mnemonics.len() - 1);
        assert_eq!(paged.row_range(last).end, whole.rows.len());
    }
}
