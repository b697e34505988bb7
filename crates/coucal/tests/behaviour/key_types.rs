use std::net::Ipv4Addr;

use coucal::front_end::KeyForms;
use coucal::{AnyFilter, AnyView, BloomFilter, BuildError, ConcurrentFilter, ConcurrentGrowingFilter, CuckooFilter};
use coucal::{FileHeader, Filter, FilterMut, InsertError, Key, KeyType, Prehashed, Remove};

use crate::saving::golden_file;
use crate::{every_builder, every_kind, found};

/// Each key type, two spellings of one key, and text that is not of the type.
const SPELLINGS: [(KeyType, [&str; 2], Option<&str>); 5] = [
    (KeyType::TextIgnoreCase, ["Straße.Example", "STRASSE.example"], None),
    (KeyType::U64, ["-1", " 18446744073709551615"], Some("1e3")),
    (KeyType::Ip, ["192.0.2.1/32", "::FFFF:c000:201"], Some("192.0.2.0/24")),
    (KeyType::Hex, ["0xC0ffee", "c0FFEE"], Some("coffee")),
    (KeyType::Uuid, ["00112233-4455-6677-8899-AABBCCDDEEFF", "00112233445566778899aabbccddeeff"], Some("0011")),
];

fn check_inserts(filter: &mut impl FilterMut, [one, other]: [&str; 2], invalid: Option<&str>) {
    filter.insert(one).unwrap();
    assert!(filter.insert_unique(other) == Ok(false) && found(filter, [other.to_owned()]) == 1);
    let mut stored = [true; 2];
    filter.insert_unique_many(&[one, other], &mut stored).unwrap();
    filter.insert_many(&[other]).and(filter.insert_iter([other])).unwrap();
    filter.insert_all(&[other]).unwrap();
    // An expiring filter keeps no copies.
    assert!(stored == [false; 2] && (filter.len() == 4 || filter.len() == 1));

    if let Some((invalid, len)) = invalid.zip(Some(filter.len())) {
        let (keys, mut rows) = ([one, invalid, other], Vec::new());
        filter.select(&keys, &mut rows);
        assert!(rows == [0, 2] && filter.contains_iter(keys).eq([true, false, true]) && found(filter, keys) == 2);
        assert!(matches!(filter.insert(invalid), Err(InsertError::InvalidKey(_))) && filter.insert_all(&keys).is_err());
        let error = filter.insert_many(&keys).unwrap_err();
        assert!(error.inserted == 1 && error.to_string().contains(&format!("key type {} needs", filter.key_type())));
        assert_eq!(filter.len(), len + usize::from(len > 1));
    }
}

fn check_removals(filter: &mut impl Remove, [one, other]: [&str; 2], invalid: Option<&str>) {
    assert!(invalid.is_none_or(|invalid| !filter.remove(invalid) && filter.remove_many(&[invalid, other]) == 1));
    assert!(filter.remove(other) && filter.remove_many(&[one, other]) + filter.remove_iter([one, one]) == 3);
    assert!(filter.is_empty() && !filter.contains(one));
}

#[test]
fn every_spelling_is_one_key_in_every_kind_and_operation() {
    for (key_type, spellings, invalid) in SPELLINGS {
        for builder in every_builder(100).map(|builder| builder.key_type(key_type)) {
            let mut filter = builder.clone().build().unwrap();
            check_inserts(&mut filter, spellings, invalid);
            if_removable!(&mut filter, |filter| check_removals(filter, spellings, invalid));
            let built = builder.clone().build_from(&spellings).unwrap();
            assert!(built.len() == 1 && found(&AnyView::new(built.to_bytes()).unwrap(), spellings) == 2);
            assert!(
                invalid.is_none_or(|invalid| matches!(builder.build_from(&[invalid]), Err(BuildError::Refused(_))))
            );
        }
        let fixed = ConcurrentFilter::builder().capacity(99).key_type(key_type).build().unwrap();
        check_inserts(&mut &fixed, spellings, invalid);
        check_removals(&mut &fixed, spellings, invalid);
        let growing = ConcurrentGrowingFilter::builder().capacity(99).key_type(key_type).build().unwrap();
        check_inserts(&mut &growing, spellings, invalid);
        check_removals(&mut &growing, spellings, invalid);
    }
}

fn holding(key_type: KeyType, key: impl Key) -> CuckooFilter {
    let mut filter = CuckooFilter::builder().capacity(100).key_type(key_type).build().unwrap();
    filter.insert(key).unwrap();
    filter
}

#[test]
fn text_is_the_value_that_it_spells_and_bytes_are_only_ever_folded() {
    assert!(holding(KeyType::U64, -5).contains("-5") && holding(KeyType::U64, '7').count("07") == 1);
    assert!(holding(KeyType::Ip, Ipv4Addr::new(192, 0, 2, 1)).contains("192.0.2.1"));
    assert!(holding(KeyType::Hex, [0xc0, 0xff]).contains("C0FF") && !holding(KeyType::Hex, b"c0ff").contains("c0ff"));
    assert!(holding(KeyType::Uuid, [0x11; 16]).contains("1".repeat(32)));
    assert!(!holding(KeyType::U64, b"junk").contains("junk") && !holding(KeyType::Text, 42).contains("42"));
    assert!(holding(KeyType::TextIgnoreCase, b"CAF\xC9").contains(&b"caf\xC9"[..]));
    assert_eq!(found(&holding(KeyType::TextIgnoreCase, 'É'), ['é', 'É', 'e']), 2);
    // The bytes of these addresses differ as `A` and `a` do.
    assert!(!holding(KeyType::TextIgnoreCase, Ipv4Addr::new(65, 0, 0, 0)).contains(Ipv4Addr::new(97, 0, 0, 0)));
}

#[test]
fn a_wrapper_that_hands_over_its_text_takes_part() {
    struct Host(&'static str);
    impl Key for Host {
        fn stable_hash(&self, seed: u64) -> u64 {
            self.0.stable_hash(seed)
        }

        fn as_text(&self) -> Option<&str> {
            Some(self.0)
        }
    }
    assert_eq!(found(&holding(KeyType::TextIgnoreCase, Host("A.example")), [Box::new(Host("a.EXAMPLE"))]), 1);
    assert_eq!(holding(KeyType::Text, Host("a")).given(), KeyForms::TEXT);
}

#[test]
fn an_insert_that_cannot_fail_keeps_text_that_does_not_parse() {
    let mut ids = BloomFilter::builder().capacity(100).key_type(KeyType::U64).build().unwrap();
    ids.insert_many(&["1", "junk", "2"]);
    assert!(ids.insert_unique("more junk") && !ids.insert_unique("01"));
    assert_eq!(found(&BloomFilter::from_bytes(&ids.to_bytes()).unwrap(), ["junk", "more junk", "02", "other"]), 3);
}

#[test]
fn a_key_type_with_a_build_hasher_is_refused() {
    let builder = CuckooFilter::builder().capacity(9).hasher(std::hash::RandomState::new());
    assert_eq!(builder.key_type(KeyType::TextIgnoreCase).build().unwrap_err(), BuildError::KeyTypeWithHasher);
}

#[test]
fn raw_text_that_a_program_stored_in_an_old_typed_file_is_still_found_and_removed() {
    let files = [
        ("v1-ignore-case-with-raw-text", ["ADS.example", "Raw.Example", "New.Example"]),
        ("v2-u64-with-raw-text", ["042", "no number", "9"]),
    ];
    for (name, keys @ [parsed, raw, new]) in files {
        let mut filter = AnyFilter::from_bytes(&golden_file(name)).unwrap();
        assert_eq!(found(&AnyView::new(golden_file(name)).unwrap(), keys), 2);
        assert!(filter.insert_unique(raw) == Ok(false) && filter.insert_unique(new) == Ok(true));
        let mut filter = AnyFilter::from_bytes(&filter.to_bytes()).unwrap();
        assert!(found(&filter, keys) == 3 && filter.contains(new.to_lowercase()) && crate::count(&filter, raw) == 1);
        assert!(
            filter.remove(raw) == Ok(true) && filter.remove_many(&[parsed, new]) == Ok(2) && found(&filter, keys) == 0
        );
    }

    // With both forms there, one could be another key's.
    let mut filter = AnyFilter::from_bytes(&golden_file("v2-u64-with-raw-text")).unwrap();
    filter.insert(7).unwrap();
    assert!([filter.remove("7"), filter.remove(7), filter.remove("7")] == [false, true, true].map(Ok));
}

#[test]
fn a_filter_with_no_key_type_remembers_what_it_was_given() {
    let read_as =
        |filter: &AnyFilter| FileHeader::from_bytes(&filter.to_bytes()).unwrap().given().key_type(KeyType::Text);
    for empty in every_kind(100, 0.001) {
        let given = |insert: &dyn Fn(&mut AnyFilter) -> bool| {
            let mut filter = empty.clone();
            assert!(insert(&mut filter));
            filter
        };
        let mut integers = given(&|filter| filter.insert(1u8).is_ok() && filter.insert_iter([2.0]).is_ok());
        let text = given(&|filter| filter.insert_unique("a").is_ok() && filter.insert_many(&[b"b"]).is_ok());
        let addresses = given(&|filter| filter.insert_all(&[Ipv4Addr::LOCALHOST]).is_ok());
        let others = given(&|filter| filter.insert_unique_many(&[(1, 2)], &mut [false]).is_ok());
        let hashes = given(&|filter| filter.insert(Prehashed(1)).is_ok());
        let expected = [Some(KeyType::U64), Some(KeyType::Text), Some(KeyType::Ip), None, Some(KeyType::Text)];
        assert_eq!([&integers, &text, &addresses, &others, &hashes].map(read_as), expected);

        integers.merge(&text).unwrap();
        assert!(read_as(&integers).is_none() && integers.given().to_string() == "text and integers");
        integers.clear();
        assert!(integers == empty);
    }
    let mut old = AnyFilter::from_bytes(&golden_file("v1-undeclared-integers")).unwrap();
    assert!(read_as(&old) == Some(KeyType::Text) && old.contains(42) && old.seed() == 0);
    old.insert(43).unwrap();
    assert_eq!(read_as(&old), None);
}

#[test]
fn a_hashed_key_is_hashed_once_where_it_can_be_and_is_right_everywhere() {
    struct Counting<'a>(&'a std::cell::Cell<u32>);
    impl Key for Counting<'_> {
        fn stable_hash(&self, seed: u64) -> u64 {
            self.0.set(self.0.get() + 1);
            7.stable_hash(seed)
        }
    }
    let hashes = std::cell::Cell::new(0);
    for key_type in [KeyType::Text, KeyType::TextIgnoreCase] {
        let filter = holding(key_type, 7);
        let key = filter.hash_key(Counting(&hashes));
        filter.prefetch(&key);
        assert!(filter.contains(&key) && filter.count(&key) == 1 && hashes.take() == 1);
    }

    let old = AnyFilter::from_bytes(&golden_file("v1-ignore-case-with-raw-text")).unwrap();
    let mut twin = CuckooFilter::builder().capacity(9).seed(old.seed()).key_type(old.key_type()).build().unwrap();
    let mut with_raw_text = old.clone();
    with_raw_text.insert(Prehashed("Koel".stable_hash(old.seed()))).unwrap();
    assert!(with_raw_text.contains(twin.hash_key("Koel")) && !old.contains(twin.hash_key("Koel")));

    twin.insert((twin.hash_key("Koel"), 7)).unwrap();
    assert!(twin.contains(("Koel", 7)) && format!("{:?}", twin.hash_key(1)) == "Hashed(1)");
}
