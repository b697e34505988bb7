//! Checks that need this crate's private parts. The harness in `coucal-diff` does the rest.

use std::vec;
use std::vec::Vec;

use coucal_core::codec::Codec;
use coucal_core::engine;
use coucal_core::geometry::{Geometry, Layout, Shape};
use coucal_core::packed::Packed;
use coucal_semisort::SemiSorted;

use crate::backend::{Backend, SupportedBackend};
use crate::batch::Batch;
use crate::hash::of_word;
use crate::lanes::portable::Portable8;
use crate::lanes::{Job, Lanes, MAX_LANES};
use crate::locate::{ScannedTable, locate};
use crate::params::ScanParams;
use crate::pipeline;
use crate::scan::{PackedPairsScan, PackedWordScan, Scan, SemiSortedWordScan, SlotwiseScan};

/// Locates hashes in lanes, and checks each against the scalar mapping.
struct CheckLocate<'a>(Geometry, &'a [u64]);

impl Job for CheckLocate<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes>(self) {
        let (mapping, params) = (self.0.mapping(), ScanParams::new(self.0));
        for hashes in self.1.chunks_exact(V::COUNT) {
            let (fingerprints, [first, second]) = locate(params, V::load(hashes));
            let mut located = [[0; MAX_LANES]; 3];
            located.iter_mut().zip([fingerprints, first, second]).for_each(|(out, lanes)| lanes.store(out));
            for (lane, home) in hashes.iter().map(|&hash| mapping.home(hash)).enumerate() {
                let offset = |side: u32| u64::from(mapping.group(home, side)) * u64::from(params.group_bytes);
                assert_eq!(
                    located.map(|values| values[lane]),
                    [home.fingerprint.into(), offset(0), offset(1)],
                    "{:?}",
                    self.0
                );
            }
        }
    }
}

/// These offsets are read with no bounds check, and no test can allocate a table this large.
#[test]
fn every_backend_locates_keys_as_the_mapping_does_up_to_the_largest_table() {
    let near_the_ends = (0..32).flat_map(|n| [of_word(n, 0) >> 31, !(of_word(n, 0) >> 31), n << 32, !n]);
    let hashes: Vec<u64> = (0..if cfg!(miri) { 0 } else { 2048 }).map(|n| of_word(n, 1)).chain(near_the_ends).collect();
    for (groups, bits) in [1, 3, (1 << 30) + 1, (1 << 31) - 1, 1 << 31]
        .into_iter()
        .flat_map(|groups| [4, 13, 32].map(|bits| (groups, bits)))
    {
        let geometry = Geometry::new(Shape::standard(Layout::Packed), bits, groups).unwrap();
        Backend::available()
            .for_each(|backend| SupportedBackend::new(backend).unwrap().run(CheckLocate(geometry, &hashes)));
        CheckLocate(geometry, &hashes).run::<Portable8>();
    }
}

/// Checks the folded multiply of these lanes, on every pair of the numbers, against 128-bit arithmetic.
struct CheckMultiply<'a>(&'a [u64; 16]);

impl Job for CheckMultiply<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes>(self) {
        for &factor in self.0 {
            for numbers in self.0.chunks_exact(V::COUNT) {
                let mut folded = [0; MAX_LANES];
                V::load(numbers).mul_folded(V::splat(factor)).store(&mut folded);
                for (&number, folded) in numbers.iter().zip(folded) {
                    let product = u128::from(number) * u128::from(factor);
                    assert_eq!(folded, product as u64 ^ (product >> 64) as u64, "{number:#x} * {factor:#x}");
                }
            }
        }
    }
}

/// Random keys would hardly ever give the largest carries.
#[test]
fn every_backend_carries_between_the_digits_of_a_wide_multiply() {
    let digits = [0, 1, 1 << 31, u64::from(u32::MAX)];
    let numbers = core::array::from_fn(|at| digits[at / 4] << 32 | digits[at % 4]);
    Backend::available().for_each(|backend| SupportedBackend::new(backend).unwrap().run(CheckMultiply(&numbers)));
    CheckMultiply(&numbers).run::<Portable8>();
}

fn check_eight_lanes<S: Scan, C: Codec>(layout: Layout, bits: u32, codec: fn(Geometry) -> C) {
    let geometry = Geometry::new(Shape::standard(layout), bits, 40).unwrap();
    let (codec, mut table, words) =
        (codec(geometry), vec![0u8; geometry.table_bytes() as usize], Vec::from_iter(0..205));
    let home = |word: u64| geometry.mapping().home(of_word(word, 7));
    words.iter().step_by(2).for_each(|&word| engine::insert(codec, table.as_mut_slice(), home(word)).unwrap());
    let hashes: Vec<u64> = words.iter().map(|&word| of_word(word, 7)).collect();
    for length in [0, 7, 8, 31, 32, 64, 97, 205] {
        for batch in [Batch::Words { words: &words[..length], seed: 7 }, Batch::Hashes(&hashes[..length])] {
            let expected: Vec<bool> =
                (0..length as u64).map(|word| engine::contains(codec, table.as_slice(), home(word))).collect();
            let mut found: Vec<bool> = expected.iter().map(|found| !found).collect();
            // SAFETY: the shape is standard, and the table has the geometry's length.
            let table = unsafe { ScannedTable::new(ScanParams::new(geometry), &table) };
            let (blocks, rest) = found.as_chunks_mut();
            pipeline::contains_blocks::<Portable8, S>(table, batch, blocks);
            pipeline::contains_few::<Portable8, S>(table, batch, length - rest.len(), rest);
            assert_eq!(found, expected, "{layout}, {bits} bits, {length} keys");
        }
    }
}

#[test]
fn the_eight_lane_pipeline_agrees_with_the_engine_on_any_cpu() {
    check_eight_lanes::<PackedWordScan, _>(Layout::Packed, 13, Packed);
    check_eight_lanes::<PackedPairsScan, _>(Layout::Packed, 21, Packed);
    check_eight_lanes::<SlotwiseScan<false>, _>(Layout::Packed, 31, Packed);
    check_eight_lanes::<SemiSortedWordScan<13>, _>(Layout::SemiSorted, 13, SemiSorted::<true>);
    check_eight_lanes::<SemiSortedWordScan<0>, _>(Layout::SemiSorted, 16, SemiSorted::<true>);
    check_eight_lanes::<SlotwiseScan<true>, _>(Layout::SemiSorted, 22, SemiSorted::<true>);
}
