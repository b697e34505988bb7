use coucal::{BuildError, CuckooFilter, Key, Prehashed};

use crate::{LAYOUTS, found};

#[test]
fn the_bytes_depend_on_neither_order_nor_repeats_nor_threads() {
    for (layout, rate) in LAYOUTS.into_iter().zip([1e-6, 0.001]) {
        let builder = CuckooFilter::builder().layout(layout).false_positive_rate(rate).seed(3);
        let keys: Vec<u32> = (0..260_000).collect();
        let plain = builder.clone().build_from(&keys).unwrap();
        assert_eq!((plain.len(), plain.capacity(), found(&plain, &keys)), (260_000, 260_000, 260_000));

        let jumbled: Vec<u64> = (0..260_000).rev().chain((0..60_000).map(|n| n % 7)).collect();
        assert!(builder.clone().threads(3).build_from(&jumbled).unwrap() == plain);
        let mut sorted: Vec<Prehashed> = keys.iter().map(|key| Prehashed(key.stable_hash(3))).collect();
        sorted.sort_unstable();
        assert!(builder.threads(2).build_from(&sorted).unwrap() == plain);
    }
}

#[test]
fn the_result_is_an_ordinary_filter_in_every_shape_and_size() {
    for (slots, candidates, bits) in [(4, 2, 4), (4, 2, 13), (4, 2, 32), (2, 2, 9), (8, 2, 13), (2, 4, 13)] {
        for count in [0, 1, 9, 300, 5000] {
            let builder = CuckooFilter::builder().slots_per_bucket(slots).candidates(candidates).fingerprint_bits(bits);
            let keys: Vec<usize> = (0..count).collect();
            let mut filter = builder.clone().build_from(&keys).unwrap();
            assert_eq!(filter.remove_many(&keys), count);
            assert!(filter == builder.capacity(count).build().unwrap());
        }
    }
}

#[test]
fn hundreds_of_keys_may_share_a_home() {
    for (layout, crowd) in LAYOUTS.into_iter().flat_map(|layout| [5, 17, 255, 256, 257, 600].map(|n| (layout, n))) {
        // Small hashes lie in the first group, and large ones in the last.
        let crowded = (1..=crowd).flat_map(|n: u64| [n, !n, 1 << 63 | n]);
        let keys: Vec<Prehashed> = crowded.chain((0..500u64).map(|n| n.stable_hash(0))).map(Prehashed).collect();
        let builder = CuckooFilter::builder().layout(layout).capacity(50_000).false_positive_rate(0.001);
        let mut filter = builder.clone().build_from(&keys).unwrap();
        assert_eq!(filter.remove_many(&keys), keys.len());
        assert!(filter == builder.build().unwrap());
    }
}

#[test]
fn keys_that_cannot_fit_get_an_error_that_says_why() {
    let too_many = CuckooFilter::builder().capacity(2).build_from(&["a", "b", "a", "c"]).unwrap_err();
    assert_eq!(too_many, BuildError::TooManyKeys { keys: 3, capacity: 2 });
}

#[test]
fn keys_that_share_a_tag_are_counted() {
    let colliding: Vec<Prehashed> = (0..20).map(|n| Prehashed(n << 32 | 5)).collect();
    let mut filter = CuckooFilter::builder().build_from(&colliding).unwrap();
    assert_eq!((filter.len(), filter.remove_many(&colliding), filter.len()), (20, 20, 0));
}

#[test]
fn an_iterator_builds_the_bytes_that_a_slice_does() {
    use coucal::KeyType;

    for (count, key_type) in [(0, KeyType::Text), (900, KeyType::U64), (5000, KeyType::TextIgnoreCase)] {
        let texts = Vec::from_iter((0..count).map(|n| format!("{}", n % 4000)));
        for builder in crate::every_builder(5000).map(|builder| builder.key_type(key_type)) {
            let built = builder.clone().build_from_iter(&texts).unwrap();
            assert!(built.to_bytes() == builder.build_from(&texts).unwrap().to_bytes());
        }
    }
    let numbers = || (0..300_000u32).map(|n| n % 250_000);
    let built = CuckooFilter::builder().threads(2).build_from_iter(numbers()).unwrap();
    assert!(built.to_bytes() == CuckooFilter::builder().build_from(&Vec::from_iter(numbers())).unwrap().to_bytes());
    let refused = CuckooFilter::builder().key_type(KeyType::U64).build_from_iter(["7", "seven"]);
    assert!(matches!(refused, Err(coucal::BuildError::Refused(_))));
}
