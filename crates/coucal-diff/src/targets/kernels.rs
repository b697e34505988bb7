//! The scan kernels on arbitrary table bytes, against the reference reader.

use coucal::{Backend, CuckooFilter, FilterView, Key, Prehashed};

use crate::input::{Input, Keys, mix, with_keys};
use crate::reference::{self, Geometry};

/// Enough for the pipeline that prefetches.
const LARGE_TABLE_BITS: u64 = 8 * 530_000;

/// Hashes of entries that the table has, and of their near misses. Random ones would rarely hit.
fn near_entries(geometry: Geometry, table: &[u8], count: usize, salt: u64) -> Keys {
    let hash = |n: u64| {
        let choice = mix(n, salt);
        let bucket =
            if choice.is_multiple_of(5) { geometry.buckets() - 1 } else { (choice >> 32) % geometry.buckets() };
        let entry = geometry.bucket(table, bucket)[((choice >> 8) % geometry.slots) as usize];
        let flipped = if choice & 1 << 16 == 0 { 0 } else { 1 << ((choice >> 20) % geometry.bits) };
        Prehashed(geometry.hash_of(&geometry.class_of_entry(bucket, (entry ^ flipped).max(1))))
    };
    Keys::Hashes((0..count as u64).map(hash).collect())
}

/// Puts every other key into the table, each in the place of an entry that was there.
fn plant(geometry: Geometry, file: &[u8], hashes: &[u64]) -> Vec<u8> {
    let mut filter = CuckooFilter::from_bytes(file).expect("any table opens");
    for &hash in hashes.iter().step_by(2).take(24) {
        let bucket = geometry.class(hash).1[(hash >> 40) as usize % geometry.sides as usize];
        let entry = geometry.bucket(&file[96..], bucket)[0].max(1);
        filter.remove(Prehashed(geometry.hash_of(&geometry.class_of_entry(bucket, entry))));
        assert!(filter.insert(Prehashed(hash)).is_err() || filter.contains(Prehashed(hash)));
    }
    filter.to_bytes()
}

fn check<K: Key>(view: &mut FilterView<'_>, keys: &[K], counts: &[u64]) {
    let expected: Vec<bool> = counts.iter().map(|&count| count > 0).collect();
    assert!(keys.iter().zip(counts).all(|(key, &count)| view.count(key) as u64 == count), "count");
    assert!(keys.iter().zip(&expected).all(|(key, &found)| view.contains(key) == found), "single lookup");
    for backend in Backend::available() {
        view.set_backend(backend).expect("an available backend");
        let mut found: Vec<bool> = expected.iter().map(|found| !found).collect();
        view.contains_many(keys, &mut found);
        assert_eq!(found, expected, "batch lookup on {backend}");
    }
}

/// Searches a table of any bytes, at any alignment, on every backend.
pub fn kernels(data: &[u8]) {
    let mut input = Input::new(data);
    let (mut geometry, seed, offset) = (input.geometry(), input.word(), input.below(16));
    if input.below(8) == 7 {
        geometry.groups += LARGE_TABLE_BITS / (geometry.sides * geometry.slots * (geometry.bits - 1));
    }
    let (keys, near_count, noise) = (input.keys(), input.batch_length(), input.flag());

    let mut file = geometry.empty_file(seed);
    let random: Vec<u8> = (0..509).flat_map(|n| mix(n, seed).to_le_bytes()).collect();
    let given = input.rest();
    let pattern = if noise || given.is_empty() { &random } else { given };
    file[96..].chunks_mut(pattern.len()).for_each(|piece| piece.copy_from_slice(&pattern[..piece.len()]));
    reference::reseal(&mut file);
    let file = plant(geometry, &file, &keys.hashes(seed));

    // The table ends where its allocation does, so AddressSanitizer sees any load past it.
    let shifted: Box<[u8]> = [&[0; 16][..offset], &file].concat().into();
    let mut view = FilterView::from_bytes_unverified(&shifted[offset..]).expect("any table opens");
    for keys in [near_entries(geometry, &file[96..], near_count, seed), keys] {
        let counts: Vec<u64> = keys.hashes(seed).into_iter().map(|hash| reference::count(&file, hash)).collect();
        with_keys!(&keys, |keys| check(&mut view, keys, &counts));
    }
}
