//! Exact models of the filters. Each is a multiset of tags, so it predicts false positives too.

mod fixed;
mod growing;

use std::collections::BTreeMap;

use coucal::{AnyFilter, InsertError};

pub(crate) use fixed::FixedModel;
pub(crate) use growing::GrowingModel;

/// A multiset.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Copies<T>(pub(crate) BTreeMap<T, usize>);

impl<T: Ord + Copy> Copies<T> {
    pub(crate) fn count(&self, item: T) -> usize {
        self.0.get(&item).copied().unwrap_or(0)
    }

    pub(crate) fn add(&mut self, item: T, copies: usize) {
        *self.0.entry(item).or_default() += copies;
    }

    pub(crate) fn remove(&mut self, item: T) -> bool {
        match self.0.get_mut(&item) {
            None => return false,
            Some(1) => drop(self.0.remove(&item)),
            Some(copies) => *copies -= 1,
        }
        true
    }

    pub(crate) fn total(&self) -> usize {
        self.0.values().sum()
    }
}

pub(crate) trait Model {
    fn count(&self, hash: u64) -> usize;
    /// Records an insert that `filter` has accepted.
    fn insert(&mut self, hash: u64, filter: &AnyFilter);
    fn remove(&mut self, hash: u64) -> bool;
    /// Whether the model can follow the removal of a key that was never inserted.
    fn allows_any_removal(&self) -> bool;
    /// Follows a merge, a shrink or a clear, after which the filter must hold exactly the keys of `held`.
    fn follow(&mut self, held: &Copies<u64>, file: &[u8]);
    /// Checks that a saved file holds exactly the model's entries.
    fn check_file(&self, held: &Copies<u64>, file: &[u8]);
    /// Checks that a refusal names the right cause, and was not made too soon.
    fn check_refusal(&self, filter: &AnyFilter, hash: u64, cause: InsertError);
}
