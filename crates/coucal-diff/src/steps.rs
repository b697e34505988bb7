//! The operations that a fuzzer strings together. A failing input prints as a list of these.

use arbitrary::{Arbitrary, Unstructured};

use crate::keys::pick;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verb {
    Insert,
    InsertUnique,
    Remove,
    Look,
}

/// Which calls the batched filter gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Via {
    Slices,
    /// The iterator forms for changes, and `select`, `contains_bitmap` and `contains_iter` for lookups.
    OtherForms,
    /// It is turned into a filter that threads share for this step, if there is such a kind.
    SharedFilter,
    /// Lookups go through a view of its saved bytes.
    View,
}

#[derive(Debug)]
pub(crate) enum Step<K> {
    Keys(Verb, Via, K),
    /// Removes one copy of every so many of the keys that are held.
    RemoveEvery(usize),
    Reload,
    Snapshot,
    MergeSnapshot,
    Shrink,
    Clear,
}

impl<'a, K: Arbitrary<'a>> Arbitrary<'a> for Step<K> {
    fn arbitrary(bytes: &mut Unstructured<'a>) -> arbitrary::Result<Self> {
        let verb = match u8::arbitrary(bytes)? % 32 {
            0..=12 => Verb::Insert,
            13..=15 => Verb::InsertUnique,
            16..=20 => Verb::Remove,
            21 | 22 => Verb::Look,
            23 | 24 => return Ok(Self::RemoveEvery(bytes.int_in_range(1..=4)?)),
            25 => return Ok(Self::Reload),
            26 => return Ok(Self::Snapshot),
            27 | 28 => return Ok(Self::MergeSnapshot),
            29 | 30 => return Ok(Self::Shrink),
            _ => return Ok(Self::Clear),
        };
        let via = pick(bytes, &[Via::Slices, Via::Slices, Via::Slices, Via::OtherForms, Via::SharedFilter, Via::View])?;
        Ok(Self::Keys(verb, via, K::arbitrary(bytes)?))
    }
}
