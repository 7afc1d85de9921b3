//! Keeps facts that are slow to work out and never change within a generation.

use std::convert::Infallible;
use std::hash::Hash;
use std::sync::{Arc, Mutex, PoisonError};

use quick_cache::sync::Cache;
use rustc_hash::FxHashSet;

/// The answers that are asked for most, up to some number.
pub(super) struct Memo<K, V>(Cache<K, V>);

impl<K: Clone + Eq + Hash, V: Clone> Memo<K, V> {
    pub fn new(most: usize) -> Self {
        Self(Cache::new(most))
    }

    pub fn get(&self, key: K, work: impl FnOnce() -> V) -> V {
        let Ok(value) = self.0.get_or_insert_with(&key, || Ok::<_, Infallible>(work()));
        value
    }

    pub async fn ask<E>(&self, key: K, work: impl Future<Output = Result<V, E>>) -> Result<V, E> {
        self.0.get_or_insert_async(&key, work).await
    }
}

/// One copy of each value that many answers have.
pub(super) struct Shared<T>(Mutex<FxHashSet<Arc<T>>>);

impl<T> Default for Shared<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Eq + Hash> Shared<T> {
    pub fn all(&self, values: Vec<T>) -> Box<[Arc<T>]> {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let share = |value: T| {
            known.get(&value).cloned().unwrap_or_else(|| {
                let new = Arc::new(value);
                known.insert(new.clone());
                new
            })
        };
        values.into_iter().map(share).collect()
    }
}
