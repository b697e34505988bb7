//! A 128-bit digest of a filter's settings and tags. It is a sum, so it ignores where the entries lie.

use alloc::vec::Vec;

use coucal_core::error::OutOfMemory;
use xxhash_rust::xxh3::xxh3_128_with_seed;

use super::{HoldsTags, TagSpace};
use crate::key::Labels;
use coucal_core::geometry::Layout;

fn of_words<const N: usize>(words: [u64; N], seed: u64) -> u128 {
    xxh3_128_with_seed(words.map(u64::to_le_bytes).as_flattened(), seed)
}

/// Holds the digest of a filter that has no keys.
pub(super) struct Digester(u128);

impl Digester {
    pub(super) fn new(table: &impl HoldsTags, labels: &Labels) -> Self {
        let (first, parser) = (table.tag_spaces()[0], labels.parser);
        let layout = if table.details().layout == Some(Layout::SemiSorted) { 2 } else { 1 };
        let (kind, key_type, rate) =
            (table.header_fields().kind.code().into(), parser.key_type.code().into(), table.params().rate.to_bits());
        Self(of_words([kind, layout, key_type, rate, first.homes, first.fingerprints], parser.seed))
    }

    /// What so many copies of a tag, which is given by its number, add to the digest.
    fn term(&self, layer: usize, space: TagSpace) -> impl Fn(u64, u64) -> u128 {
        let seed = of_words([layer as u64, space.homes, space.fingerprints], self.0 as u64) as u64;
        #[inline(always)]
        move |number, copies| of_words([number], seed).wrapping_mul(copies.into())
    }

    pub(super) fn of_tags(&self, layer: usize, space: TagSpace, tags: impl Iterator<Item = (u64, u64)>) -> u128 {
        let term = self.term(layer, space);
        tags.fold(0, |sum, (number, copies)| sum.wrapping_add(term(number, copies)))
    }

    pub(super) fn of_layers(&self, table: &impl HoldsTags) -> Result<Vec<u128>, OutOfMemory> {
        let of_layer = |(layer, space): (usize, TagSpace)| {
            let (term, mut sum) = (self.term(layer, space), 0u128);
            table.each_tag(layer, |tag, copies| sum = sum.wrapping_add(term(space.number(tag), copies))).map(|()| sum)
        };
        table.tag_spaces().into_iter().enumerate().map(of_layer).collect()
    }

    pub(super) fn total(&self, layers: impl Iterator<Item = u128>) -> u128 {
        layers.fold(self.0, u128::wrapping_add)
    }
}
