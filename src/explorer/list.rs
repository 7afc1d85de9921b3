//! Lists that are given a page at a time.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

/// Which part of a list is wanted.
#[derive(Clone, Copy, Debug, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(crate) struct Paging {
    /// How many items to give: 100 unless told. More than the page size limit, 10,000 by default, gets 422.
    limit: Option<u32>,
    /// How many items to pass over first.
    offset: Option<u32>,
}

impl Paging {
    pub const fn first(limit: u32) -> Self {
        Self { limit: Some(limit), offset: None }
    }

    /// Uses `limit` unless the request gave its own.
    pub fn or_limit(self, limit: u32) -> Self {
        Self { limit: self.limit.or(Some(limit)), ..self }
    }

    pub fn limit(self) -> u32 {
        self.limit.unwrap_or(100)
    }

    pub fn offset(self) -> u32 {
        self.offset.unwrap_or(0)
    }

    /// The wanted part of a list that is in memory.
    pub fn of<T>(self, all: impl IntoIterator<Item = T>) -> List<T> {
        let all: Vec<T> = all.into_iter().collect();
        let total = all.len();
        List { total, items: all.into_iter().skip(self.offset() as usize).take(self.limit() as usize).collect() }
    }
}

/// One page of a list.
#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct List<T> {
    /// The length of the whole list.
    pub total: usize,
    pub items: Vec<T>,
}

impl<T> List<T> {
    pub fn map<U>(self, convert: impl FnMut(T) -> U) -> List<U> {
        List { total: self.total, items: self.items.into_iter().map(convert).collect() }
    }
}
