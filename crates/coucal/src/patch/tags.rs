//! Sorted lists of tags, at 8 bytes a tag, and the difference between two of them.

use alloc::vec::Vec;
use core::iter;

use coucal_core::error::OutOfMemory;

use super::{HoldsTags, TagSpace, push};

/// A tag's number, and how many copies.
pub(super) type Copies = (u64, u64);

/// A multiset of tags. Nearly all have one copy, so the others are kept apart.
#[derive(Default)]
pub(super) struct TagSet {
    pub(super) singles: Vec<u64>,
    pub(super) several: Vec<Copies>,
}

impl TagSet {
    pub(super) fn with_room(singles: u64) -> Result<Self, OutOfMemory> {
        let (mut set, failed) = (Self::default(), OutOfMemory(singles.saturating_mul(8)));
        set.singles.try_reserve_exact(singles.try_into().map_err(|_| failed)?).map_err(|_| failed)?;
        Ok(set)
    }

    pub(super) fn add(&mut self, (number, copies): Copies) -> Result<(), OutOfMemory> {
        if copies == 1 { push(&mut self.singles, number) } else { push(&mut self.several, (number, copies)) }
    }

    /// The tags of one layer, sorted.
    pub(super) fn of_layer(table: &impl HoldsTags, layer: usize, space: TagSpace) -> Result<Self, OutOfMemory> {
        let mut singles = 0;
        table.each_tag(layer, |_, copies| singles += u64::from(copies == 1))?;
        let (mut set, mut outcome) = (Self::with_room(singles)?, Ok(()));
        table.each_tag(layer, |tag, copies| {
            // Only a forged file has a tag outside its space.
            if u64::from(tag.group) < space.homes && u64::from(tag.fingerprint) < space.fingerprints {
                outcome = outcome.and_then(|()| set.add((space.number(tag), copies)));
            }
        })?;
        set.singles.sort_unstable();
        set.several.sort_unstable();
        outcome.map(|()| set)
    }

    /// Each tag of a sorted set once, in rising order.
    fn iter(&self) -> impl Iterator<Item = Copies> + Clone {
        let (mut singles, mut several) = (self.singles.iter().peekable(), self.several.iter().peekable());
        iter::from_fn(move || {
            let firsts = [singles.peek().map(|&&number| number), several.peek().map(|tag| tag.0)];
            let (number, mut copies) = (firsts.into_iter().flatten().min()?, 0u64);
            while let Some(more) = singles
                .next_if_eq(&&number)
                .map(|_| 1)
                .or_else(|| several.next_if(|tag| tag.0 == number).map(|tag| tag.1))
            {
                copies = copies.saturating_add(more);
            }
            Some((number, copies))
        })
    }

    /// The copies that this sorted set has and `other` lacks, in rising order.
    pub(super) fn without(&self, other: &Self) -> impl Iterator<Item = Copies> + Clone {
        let mut theirs = other.iter().peekable();
        self.iter().filter_map(move |(number, copies)| {
            while theirs.next_if(|tag| tag.0 < number).is_some() {}
            let more = copies.saturating_sub(theirs.next_if(|tag| tag.0 == number).map_or(0, |tag| tag.1));
            (more != 0).then_some((number, more))
        })
    }
}
