//! The semi-sorted codecs against sorted lists.

use arbitrary::{Arbitrary, Unstructured};
use coucal_core::codec::Codec as BucketCodec;
use coucal_core::geometry::{Geometry, Layout, Shape};
use coucal_semisort::{SemiSorted, SemiSortedWord};

use super::{Target, until_the_end};
use crate::keys::{edgy_word, pick};
use crate::reference;

const BUCKETS: usize = 4;

#[derive(Arbitrary, Debug)]
struct Replacement {
    bucket: u8,
    slot: u8,
    /// The new fingerprint has these bits of a neighbour's: equal nibbles and remainders are where a sort can go wrong.
    #[arbitrary(with = |bytes: &mut Unstructured<'_>| pick(bytes, &[0, 0, 0xf, !0xf, u32::MAX]))]
    shared_bits: u32,
    neighbour: u8,
    #[arbitrary(with = edgy_word)]
    other_bits: u64,
}

/// Replaces entries of a few neighbouring buckets, and reads them all back after each change.
#[derive(Arbitrary, Debug)]
pub struct Codec {
    #[arbitrary(with = |bytes: &mut Unstructured<'_>| bytes.int_in_range(4..=32))]
    bits: u32,
    #[arbitrary(with = until_the_end)]
    replacements: Vec<Replacement>,
}

impl Codec {
    /// Gives the table that the replacements leave.
    fn replay(&self, codec: impl BucketCodec) -> Vec<u8> {
        let plain = reference::Geometry { semi_sorted: true, bits: self.bits.into(), slots: 4, sides: 2, groups: 2 };
        let (mut table, mut model) = (vec![0u8; plain.table_bytes()], [[0u32; 4]; BUCKETS]);
        for step in self.replacements.iter().take(64) {
            let (bucket, slot) = (usize::from(step.bucket) % BUCKETS, usize::from(step.slot) % 4);
            let neighbour = model[bucket][usize::from(step.neighbour) % 4];
            let new = (neighbour & step.shared_bits | step.other_bits as u32 & !step.shared_bits)
                & u32::MAX >> (32 - self.bits);
            codec.replace(table.as_mut_slice(), bucket as u32, model[bucket][slot], new);
            model[bucket][slot] = new;

            let mut afresh = vec![0u8; table.len()];
            for (bucket, entries) in (0u32..).zip(&mut model) {
                let mut read: Vec<u32> = plain.bucket(&table, bucket.into()).collect();
                assert_eq!(
                    codec.read(table.as_slice(), bucket)[..4],
                    read,
                    "the codec and the reference read differently"
                );
                assert_eq!(
                    codec.count(table.as_slice(), bucket, new) as usize,
                    read.iter().filter(|&&slot| slot == new).count()
                );
                read.sort_unstable();
                entries.sort_unstable();
                assert_eq!(read, *entries);
                codec.fill(afresh.as_mut_slice(), bucket, entries);
            }
            assert_eq!(afresh, table, "a bucket's bits depend on the order of its changes");
        }
        table
    }
}

impl Target for Codec {
    fn check(&self) {
        let geometry = Geometry::new(Shape::standard(Layout::SemiSorted), self.bits, 2).expect("in range");
        let table = self.replay(SemiSorted::<true>(geometry));
        assert!(SemiSortedWord::<0>::new(geometry).is_none_or(|codec| self.replay(codec) == table));
        assert!(SemiSortedWord::<13>::new(geometry).is_none_or(|codec| self.replay(codec) == table));
    }
}
