//! Lists with typed indices, so that a record's id cannot be used for a mnemonic.

use std::hash::Hash;
use std::marker::PhantomData;
use std::ops::{Deref, Index, IndexMut, Range};
use std::sync::OnceLock;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::pages::Pages;

/// The position of a `T` in its [`Table`].
#[derive(Serialize, Deserialize)]
#[serde(transparent, bound = "")]
pub struct Id<T>(u32, #[serde(skip)] PhantomData<fn() -> T>);

impl<T> Id<T> {
    pub fn new(index: usize) -> Self {
        Self(index as u32, PhantomData)
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

// Derives would ask the same of `T`.
impl<T> Clone for Id<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Id<T> {}

impl<T> PartialEq for Id<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T> Eq for Id<T> {}

impl<T> PartialOrd for Id<T> {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl<T> Ord for Id<T> {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        self.0.cmp(&other.0)
    }
}

impl<T> Hash for Id<T> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}

impl<T> std::fmt::Debug for Id<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "#{}", self.0)
    }
}

/// A list that is indexed by [`Id`]. It reads as a slice otherwise, which unpacks all of one that is stored in pages.
pub struct Table<T> {
    whole: OnceLock<Vec<T>>,
    pages: Option<Box<Pages<T>>>,
}

impl<T> Table<T> {
    pub(super) fn in_pages(pages: Pages<T>) -> Self {
        Self { whole: OnceLock::new(), pages: Some(Box::new(pages)) }
    }

    pub fn len(&self) -> usize {
        self.pages.as_ref().map_or_else(|| self.deref().len(), |pages| pages.len)
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    fn items_mut(&mut self) -> &mut Vec<T> {
        if let Some(pages) = self.pages.take() {
            self.whole.get_or_init(|| pages.whole());
        }
        self.whole.get_mut().expect("a table without pages is whole")
    }

    pub fn push(&mut self, item: T) -> Id<T> {
        self.items_mut().push(item);
        Id::new(self.len() - 1)
    }

    /// Each item with its id.
    pub fn entries(&self) -> impl DoubleEndedIterator<Item = (Id<T>, &T)> + Clone {
        self.iter().enumerate().map(|(index, item)| (Id::new(index), item))
    }

    pub fn find(&self, wanted: impl Fn(&T) -> bool) -> Option<Id<T>> {
        self.iter().position(wanted).map(Id::new)
    }

    /// Unpacks only these.
    pub fn range(&self, range: Range<usize>) -> impl DoubleEndedIterator<Item = &T> + ExactSizeIterator + Clone {
        range.map(|index| &self[Id::new(index)])
    }

    /// Where the items are whose key is `wanted`, in a table that is sorted by that key.
    pub fn range_of<'t, K: Ord>(&'t self, wanted: K, key: impl Fn(&'t T) -> K) -> Range<usize> {
        let (mut start, mut end) = (0, self.len());
        while start < end {
            let middle = start.midpoint(end);
            if key(&self[Id::new(middle)]) < wanted { start = middle + 1 } else { end = middle }
        }
        start..start + self.range(start..self.len()).take_while(|item| key(item) == wanted).count()
    }
}

impl<T: Copy> Table<T> {
    /// Unlike indexing, this keeps nothing unpacked.
    pub fn copies(&self, range: Range<usize>) -> Vec<T> {
        match (self.whole.get(), &self.pages) {
            (None, Some(pages)) => pages.unkept(range),
            _ => self.deref()[range].to_vec(),
        }
    }

    /// The same for one.
    pub fn copy_of(&self, id: Id<T>) -> T {
        self.copies(id.index()..id.index() + 1)[0]
    }
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Vec::new().into()
    }
}

impl<T> From<Vec<T>> for Table<T> {
    fn from(items: Vec<T>) -> Self {
        Self { whole: items.into(), pages: None }
    }
}

impl<T> FromIterator<T> for Table<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Vec::from_iter(items).into()
    }
}

impl<T> Deref for Table<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        self.whole.get_or_init(|| self.pages.as_ref().map_or_else(Vec::new, |pages| pages.whole()))
    }
}

impl<T> Index<Id<T>> for Table<T> {
    type Output = T;

    #[inline]
    fn index(&self, id: Id<T>) -> &T {
        match (self.whole.get(), &self.pages) {
            (None, Some(pages)) => pages.item(id.index()),
            _ => &self.deref()[id.index()],
        }
    }
}

impl<T> IndexMut<Id<T>> for Table<T> {
    fn index_mut(&mut self, id: Id<T>) -> &mut T {
        &mut self.items_mut()[id.index()]
    }
}

impl<T: std::fmt::Debug> std::fmt::Debug for Table<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.deref().fmt(f)
    }
}

impl<T: Serialize> Serialize for Table<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.deref().serialize(serializer)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Table<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Vec::deserialize(deserializer).map(Self::from)
    }
}

/// Builds a [`Table`] that holds each value once, in order of first use.
pub struct Interner<T> {
    pub table: Table<T>,
    ids: FxHashMap<T, Id<T>>,
}

impl<T: Clone + Eq + Hash> Interner<T> {
    pub fn intern(&mut self, value: T) -> Id<T> {
        *self.ids.entry(value).or_insert_with_key(|value| self.table.push(value.clone()))
    }
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Self { table: Table::default(), ids: FxHashMap::default() }
    }
}
