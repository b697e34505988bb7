use std::net::{IpAddr, Ipv4Addr};
use std::num::NonZero;

use coucal::{CuckooFilter, GrowingFilter, Key, Prehashed};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::{fixed_builders, found};

#[test]
fn each_kind_of_key_hashes_as_its_documented_bytes() {
    let address = Ipv4Addr::new(1, 2, 3, 4);
    let mapped = b"\0\0\0\0\0\0\0\0\0\0\xff\xff\x01\x02\x03\x04";
    let cases: [(&dyn Key, &[u8]); 12] = [
        (&"ab", b"ab"),
        (&String::from("ab"), b"ab"),
        (&b"ab".to_vec(), b"ab"),
        (b"ab", b"ab"),
        (&42u8, b"*\0\0\0\0\0\0\0"),
        (&42u32, b"*\0\0\0\0\0\0\0"),
        (&42usize, b"*\0\0\0\0\0\0\0"),
        (&-1i8, &[0xff; 8]),
        (&-1isize, &[0xff; 8]),
        (&42u128, b"*\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0"),
        (&address, mapped),
        (&IpAddr::from(address.to_ipv6_mapped()), mapped),
    ];
    for (key, bytes) in cases {
        assert_eq!(key.stable_hash(7), xxh3_64_with_seed(bytes, 7), "{bytes:?}");
    }
    assert_eq!(Prehashed(5).stable_hash(7), 5);
}

#[test]
fn integers_of_any_width_are_one_key_in_batches_too() {
    for builder in fixed_builders() {
        let mut filter = builder.capacity(200).seed(u64::MAX / 3).build().unwrap();
        filter.insert_many(&(-100..100).collect::<Vec<i64>>()).unwrap();
        assert_eq!(
            (found(&filter, -100..100i8), found(&filter, -100..100i64), found(&filter, 0..100u64)),
            (200, 200, 100)
        );
    }
}

#[test]
fn the_extreme_hashes_are_found() {
    for builder in fixed_builders() {
        let mut filter = builder.capacity(10).build().unwrap();
        let keys = [Prehashed(0), Prehashed(u64::MAX)].repeat(40);
        assert_eq!(found(&filter, keys.clone()), 0);
        filter.insert_many(&keys[..2]).unwrap();
        assert_eq!(found(&filter, keys), 80);
    }
}

#[test]
fn a_build_hasher_takes_keys_that_only_implement_hash() {
    let pairs: Vec<(u32, char)> = (0..1000).map(|n| (n, 'x')).collect();
    let mut fixed = CuckooFilter::builder().capacity(1000).hasher(ahash::RandomState::new()).build().unwrap();
    let mut growing = GrowingFilter::builder().capacity(10).hasher(std::hash::RandomState::new()).build().unwrap();
    fixed.insert_many(&pairs).unwrap();
    growing.insert_many(&pairs).unwrap();
    assert_eq!((found(&fixed, pairs.clone()), found(&growing, pairs)), (1000, 1000));
    assert!(found(&fixed, (0..1000u32).map(|n| (n, 'y'))) < 30);
}

#[test]
fn a_typed_hasher_takes_a_bare_number_or_a_borrowed_string_as_its_own_type() {
    let mut ids =
        CuckooFilter::builder().capacity(10).hasher_for::<u64, _>(std::hash::RandomState::new()).build().unwrap();
    let mut names =
        GrowingFilter::builder().capacity(10).hasher_for::<str, _>(ahash::RandomState::new()).build().unwrap();
    ids.insert(7u64).and_then(|()| names.insert(String::from("koel"))).unwrap();
    assert!(ids.contains(7) && names.contains("koel"));
}

#[test]
fn floats_flags_characters_and_identifiers_are_the_keys_that_they_stand_for() {
    let same = |a: &dyn Key, b: &dyn Key| a.stable_hash(7) == b.stable_hash(7) && a.as_u64() == b.as_u64();
    assert!(same(&true, &1u8) && same(&NonZero::new(-5i16).unwrap(), &-5i64) && same(&'é', &"é"));
    assert!(
        same(&-0.0f64, &0u8)
            && same(&-3.0f32, &-3i8)
            && same(&0.1f32, &f64::from(0.1f32))
            && same(&0.5f64, &0.5f64.to_bits())
    );
    assert!(
        same(&2f64.powi(63), &(1u64 << 63))
            && same(&-2f64.powi(63), &i64::MIN)
            && same(&2f64.powi(64), &2f64.powi(64).to_bits())
    );
    assert!(
        same(&f64::NAN, &-f32::NAN)
            && same(&f64::NEG_INFINITY, &f64::NEG_INFINITY.to_bits())
            && same(&-1e19f64, &(-1e19f64).to_bits())
    );
    assert!(same(&uuid::Uuid::from_u128(0x0102), b"\0\0\0\0\0\0\0\0\0\0\0\0\0\0\x01\x02"));
}

#[test]
fn a_tuple_hashes_the_hashes_of_its_fields() {
    let joined = [5u32.stable_hash(7), "orders".stable_hash(7), 9].map(u64::to_le_bytes);
    assert_eq!((5u32, "orders", Prehashed(9)).stable_hash(7), xxh3_64_with_seed(joined.as_flattened(), 7));
    assert_eq!((5u32, "orders").stable_hash(7), xxh3_64_with_seed(joined[..2].as_flattened(), 7));
    assert_ne!((1, Prehashed(9)).stable_hash(7), (2, Prehashed(9)).stable_hash(7));
}

/// The table in docs/format.md has the same values.
#[test]
fn the_published_test_vectors_hold() {
    let uuid = uuid::Uuid::from_u128(0x0011_2233_4455_6677_8899_aabb_ccdd_eeff);
    let keys: [&dyn Key; 9] =
        [&"coucal", &42u64, &-1i32, &0.5f64, &f64::NAN, &'é', &Ipv4Addr::new(192, 0, 2, 1), &uuid, &(7u32, "orders")];
    assert_eq!(
        keys.map(|key| format!("{:016x}", key.stable_hash(42))),
        [
            "24215460b1d31d65",
            "bffc15058f956b16",
            "412b089853a0709e",
            "8905702b6ca45816",
            "d164c5e29f638776",
            "8001c7414850805b",
            "9d5572704d081191",
            "fd81c9b98a39af6a",
            "e40aaadec4551e02"
        ]
    );
}

#[test]
fn with_a_build_hasher_an_integer_is_one_key_whatever_its_type() {
    let mut filter = CuckooFilter::builder().capacity(100).hasher(std::hash::RandomState::new()).build().unwrap();
    filter.insert(7u64).and(filter.insert(-3i8)).and(filter.insert(("orders", 9usize))).unwrap();
    assert!(filter.contains(7) && filter.contains(7u8) && filter.contains(-3i64) && filter.contains(("orders", 9)));
    assert!(filter.remove(7i16) && filter.len() == 2);
}
