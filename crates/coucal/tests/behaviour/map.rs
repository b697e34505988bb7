use std::hash::{BuildHasherDefault, Hasher};

use coucal::CuckooMap;

fn seeded() -> ahash::RandomState {
    ahash::RandomState::with_seeds(1, 2, 3, 4)
}

#[test]
fn four_candidates_pass_99_percent_before_the_map_grows() {
    let mut map = CuckooMap::builder().capacity(100_000).candidates(4).hasher(seeded()).build().unwrap();
    let (bytes, mut highest) = (map.size_in_bytes(), 0.0);
    for key in 0..110_000u64 {
        map.insert(key, !key);
        if map.size_in_bytes() == bytes {
            highest = map.load_factor();
        }
    }
    assert!(highest > 0.99 && map.size_in_bytes() > bytes, "{highest}");
    assert!((0..110_000).all(|key| map[&key] == !key));
}

#[test]
fn a_presized_map_takes_at_most_17_and_a_half_bytes_an_entry() {
    for entries in [100_000, 131_073, 250_000] {
        let mut map = CuckooMap::with_capacity_and_hasher(entries, seeded());
        map.extend((0..entries as u64).map(|key| (key, key)));
        assert!(map.size_in_bytes() as f64 <= 17.5 * entries as f64);
    }
}

#[test]
fn a_constant_hasher_does_not_cause_endless_growth() {
    #[derive(Default)]
    struct Constant;
    impl Hasher for Constant {
        fn write(&mut self, _: &[u8]) {}
        fn finish(&self) -> u64 {
            7
        }
    }
    let map: CuckooMap<u64, u64, BuildHasherDefault<Constant>> = (0..500).map(|key| (key, key)).collect();
    assert!(map.size_in_bytes() < 100 * 500);
    assert!((0..500).all(|key| map.get(&key) == Some(&key)) && !map.contains_key(&500));
}

#[test]
fn string_keys_are_looked_up_by_str() {
    let mut counts: CuckooMap<String, u32> = CuckooMap::new();
    for word in "a koel a coucal a koel".split(' ') {
        *counts.entry(word.to_owned()).or_default() += 1;
    }
    assert_eq!(
        (counts["a"], counts.get("koel").copied(), counts.remove("coucal"), counts.len()),
        (3, Some(2), Some(1), 2)
    );
}
