//! The exact model of a fixed-size filter: a multiset of classes. It predicts false positives too.

use std::collections::BTreeMap;

use coucal::InsertError;

use crate::reference::{Class, Geometry};

#[derive(Clone, Debug)]
pub(crate) struct Model {
    geometry: Geometry,
    copies: BTreeMap<Class, usize>,
}

impl Model {
    pub(crate) fn new(geometry: Geometry) -> Self {
        Self { geometry, copies: BTreeMap::new() }
    }

    pub(crate) fn count(&self, hash: u64) -> usize {
        self.copies.get(&self.geometry.class(hash)).copied().unwrap_or(0)
    }

    pub(crate) fn insert(&mut self, hash: u64) {
        *self.copies.entry(self.geometry.class(hash)).or_default() += 1;
    }

    pub(crate) fn remove(&mut self, hash: u64) -> bool {
        let class = self.geometry.class(hash);
        let copies = self.copies.remove(&class).unwrap_or(0);
        if copies > 1 {
            self.copies.insert(class, copies - 1);
        }
        copies > 0
    }

    pub(crate) fn clear(&mut self) {
        self.copies.clear();
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        other.copies.iter().for_each(|(class, copies)| *self.copies.entry(class.clone()).or_default() += copies);
    }

    /// Checks that a saved file holds exactly the model's entries.
    pub(crate) fn check_file(&self, file: &[u8]) {
        let mut found: BTreeMap<Class, usize> = BTreeMap::new();
        for bucket in 0..self.geometry.buckets() {
            for fingerprint in self.geometry.bucket(&file[96..], bucket).into_iter().filter(|&slot| slot != 0) {
                *found.entry(self.geometry.class_of_entry(bucket, fingerprint)).or_default() += 1;
            }
        }
        assert!(found == self.copies, "the table does not hold what the model does");
        assert_eq!(crate::reference::number(file, 56), self.copies.values().sum::<usize>() as u64, "len");
    }

    /// Checks that a refusal names the right cause, and that no free slot was within two moves.
    pub(crate) fn check_refusal(&self, file: &[u8], hash: u64, cause: InsertError) {
        let only_copies = self.count(hash) as u64 == self.geometry.slots * self.geometry.sides;
        assert_eq!(cause, if only_copies { InsertError::TooManyCopies } else { InsertError::Full });
        let mut reached = self.geometry.class(hash).1;
        for _moves in 0..3 {
            reached.sort_unstable();
            reached.dedup();
            for bucket in std::mem::take(&mut reached) {
                for fingerprint in self.geometry.bucket(&file[96..], bucket) {
                    assert_ne!(fingerprint, 0, "a key was refused with a free slot in reach");
                    reached.extend(self.geometry.class_of_entry(bucket, fingerprint).1);
                }
            }
        }
    }
}
