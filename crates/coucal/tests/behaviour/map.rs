use std::cell::Cell;
use std::hash::{BuildHasherDefault, Hash, Hasher};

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

#[test]
fn removing_in_table_order_does_not_make_lookups_compare_more_keys() {
    thread_local!(static COMPARISONS: Cell<u32> = const { Cell::new(0) });
    #[derive(Clone, Copy, Eq)]
    struct Counted(u64);
    impl PartialEq for Counted {
        fn eq(&self, other: &Self) -> bool {
            COMPARISONS.set(COMPARISONS.get() + 1);
            self.0 == other.0
        }
    }
    impl Hash for Counted {
        fn hash<H: Hasher>(&self, hasher: &mut H) {
            self.0.hash(hasher);
        }
    }
    let (mut map, mut fresh) = (CuckooMap::with_capacity_and_hasher(10_000, seeded()), (0..).map(Counted));
    for _ in 0..12 {
        let missing = 10_000 - map.len();
        fresh.by_ref().take(missing).for_each(|key| assert!(map.insert(key, ()).is_none()));
        COMPARISONS.set(0);
        assert!((0..1000).all(|key| !map.contains_key(&Counted(!key))) && COMPARISONS.get() < 300);
        map.keys().take(5000).copied().collect::<Vec<_>>().iter().for_each(|key| map.remove(key).unwrap());
    }
}

#[test]
fn serde_reads_and_writes_a_map_as_it_does_a_hash_map() {
    let map: CuckooMap<String, u32, coucal::map::DefaultHashBuilder> =
        serde_json::from_str(r#"{"koel": 1, "koel": 2}"#).unwrap();
    assert_eq!(serde_json::to_string(&map).unwrap(), r#"{"koel":2}"#);
}
