//! The semi-sorted codec against sorted lists.

use coucal_core::codec::Codec;
use coucal_core::geometry::{Geometry, Layout, Shape};
use coucal_semisort::SemiSorted;

use crate::input::Input;
use crate::reference;

const BUCKETS: usize = 4;

/// Replaces entries of a few neighbouring buckets, and reads them all back after each change.
pub fn codec(data: &[u8]) {
    let mut input = Input::new(data);
    let bits = 4 + input.below(29) as u32;
    let plain = reference::Geometry { semi_sorted: true, bits: bits.into(), slots: 4, sides: 2, groups: 2 };
    let codec = SemiSorted::<true>(Geometry::new(Shape::standard(Layout::SemiSorted), bits, 2).expect("in range"));
    let (mut table, mut model) = (vec![0u8; plain.table_bytes()], [[0u32; 4]; BUCKETS]);
    for _ in 0..64 {
        let (bucket, slot) = (input.below(BUCKETS), input.below(4));
        let neighbour = model[bucket][input.below(4)];
        // Equal nibbles and equal remainders are where a sort can go wrong.
        let kept = input.pick(&[0, 0, 0xf, !0xf, u32::MAX]);
        let new = (neighbour & kept | input.word() as u32 & !kept) & u32::MAX >> (32 - bits);
        codec.replace(table.as_mut_slice(), bucket as u32, model[bucket][slot], new);
        model[bucket][slot] = new;

        let mut afresh = vec![0u8; table.len()];
        for (bucket, entries) in (0u32..).zip(&mut model) {
            let mut read = plain.bucket(&table, bucket.into());
            assert_eq!(codec.read(table.as_slice(), bucket)[..4], read, "the codec and the reference read differently");
            read.sort_unstable();
            entries.sort_unstable();
            assert_eq!(read, *entries);
            entries.iter().rev().for_each(|&entry| codec.replace(afresh.as_mut_slice(), bucket, 0, entry));
        }
        assert_eq!(afresh, table, "a bucket's bits depend on the order of its changes");
        if input.is_empty() {
            break;
        }
    }
}
