use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};

use coucal::{AnyFilter, AnyView, BloomFilter, ConcurrentFilter, CountingBloomFilter, CuckooFilter, GrowingFilter};
use coucal::{FileHeader, Filter, FilterMut, Key, MergeError, Remove};

use crate::{every_builder, every_kind, found};

struct PanicsAt600(u64);

impl Key for PanicsAt600 {
    fn stable_hash(&self, seed: u64) -> u64 {
        assert!(self.0 != 600, "this key cannot be hashed");
        self.0.stable_hash(seed)
    }
}

fn panic_in_an_insert(filter: &mut impl FilterMut) {
    let keys: Vec<PanicsAt600> = (0..700).map(PanicsAt600).collect();
    assert!(catch_unwind(AssertUnwindSafe(|| filter.insert_many(&keys))).is_err());
    let inserted = filter.len();
    assert!(inserted > 0 && found(filter, 0..700u64) == inserted);
    (inserted as u64..700).for_each(|key| filter.insert(key).unwrap());
}

fn panic_in_a_removal(filter: &mut impl Remove) {
    let keys: Vec<PanicsAt600> = (0..700).map(PanicsAt600).collect();
    assert!(catch_unwind(AssertUnwindSafe(|| filter.remove_many(&keys))).is_err());
    assert!(found(filter, 0..700u64) == filter.len() && filter.len() < 700);
}

#[test]
fn len_matches_the_table_after_a_key_panics_in_a_batch() {
    for mut filter in every_kind(200_000, 0.001) {
        panic_in_an_insert(&mut filter);
        if_removable!(&mut filter, |filter| panic_in_a_removal(filter));
    }
    let growing = coucal::ConcurrentGrowingFilter::new(200_000, 0.001).unwrap();
    let fixed = ConcurrentFilter::new(200_000, 0.001).unwrap();
    panic_in_an_insert(&mut &growing);
    panic_in_a_removal(&mut &growing);
    panic_in_an_insert(&mut &fixed);
    panic_in_a_removal(&mut &fixed);
}

#[test]
fn pointers_to_filters_are_filters() {
    fn add(mut filter: impl FilterMut, key: u64) {
        filter.insert(key).unwrap();
    }
    fn take(mut filter: impl Remove, key: u64) -> bool {
        filter.remove(key)
    }
    let mut filter = CuckooFilter::new(100, 0.001).unwrap();
    [1, 2].into_iter().for_each(|key| add(&mut filter, key));
    assert!(take(&mut filter, 2));
    assert_eq!(found(&Box::new(filter.clone()), 0..3), 1);
    assert_eq!(found(&std::rc::Rc::new(filter.clone()), 0..3), 1);
    assert_eq!(found(&std::sync::Arc::new(filter), 0..3), 1);
}

#[test]
fn a_view_can_be_cloned_and_has_the_digest_of_its_filter() {
    for mut filter in every_kind(100, 0.001) {
        filter.insert("coucal").unwrap();
        let view = AnyView::new(filter.to_bytes()).unwrap();
        assert!(view.clone().contains("coucal") && view.digest() == filter.digest());
    }
}

#[test]
fn every_kind_opens_as_any_filter_as_a_view_and_as_a_header() {
    for mut filter in every_kind(3000, 0.001) {
        filter.insert_many(&(0..3000).collect::<Vec<u64>>()).unwrap();
        let bytes = filter.to_bytes();
        let (opened, header) = (AnyFilter::from_bytes(&bytes).unwrap(), FileHeader::read_from(&bytes[..96]).unwrap());
        assert!(opened == filter && header.to_bytes() == bytes[..96]);
        assert_eq!((header.kind(), header.file_bytes()), (filter.kind(), bytes.len() as u64));
        assert!(header.keys() == 3000 || filter.kind().expires() && header.keys() > 2990);

        let shifted = [&[0], bytes.as_slice()].concat();
        let view = AnyView::new(&shifted[1..]).unwrap();
        assert_eq!(found(&view, 0..9000u64), found(&filter, 0..9000u64));
        assert_eq!(
            (view.len(), view.capacity(), view.load_factor()),
            (filter.len(), filter.capacity(), filter.load_factor())
        );
        assert_eq!(view.expected_false_positive_rate(), filter.expected_false_positive_rate());

        filter.insert("one more").unwrap();
        assert!(opened != filter);
    }
}

#[test]
fn a_view_survives_bytes_that_change_their_length() {
    struct Fickle(Vec<u8>, Cell<usize>);
    impl AsRef<[u8]> for Fickle {
        fn as_ref(&self) -> &[u8] {
            &self.0[..self.1.get()]
        }
    }
    for filter in every_kind(3000, 0.001) {
        let bytes = filter.to_bytes();
        let view = AnyView::new(Fickle(bytes.clone(), Cell::new(bytes.len()))).unwrap();
        view.get_ref().1.set(200);
        assert!(catch_unwind(AssertUnwindSafe(|| view.contains(1))).is_err());
        assert!(catch_unwind(AssertUnwindSafe(|| view.contains_many(&[1u64; 99], &mut [false; 99]))).is_err());
    }
}

#[test]
fn a_note_comes_back_with_its_filter_and_stays_through_changes() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("filter");
    for mut filter in every_kind(300, 0.001) {
        filter.insert("key").unwrap();
        filter.save_with_note(&path, b"log position 7").unwrap();
        let mut opened = AnyFilter::load(&path).unwrap();
        opened.insert("another").unwrap();
        AnyFilter::from_bytes(&opened.to_bytes()).unwrap().save(&path).unwrap();
        let (reopened, note) = AnyFilter::load_with_note(&path).unwrap();
        assert!(reopened == opened && note == b"log position 7");
        let mut bytes = std::fs::read(&path).unwrap();
        assert!(AnyView::new(&bytes).unwrap().contains("key"));
        *bytes.last_mut().unwrap() ^= 1;
        assert!(AnyFilter::from_bytes(&bytes).is_err() && AnyView::new(&bytes).is_err());

        assert!(filter.save_with_note(&path, &[0; 65_536]).unwrap_err().to_string().contains("65,535"));
        opened.save_with_note(&path, b"").unwrap();
        assert!(AnyFilter::load_with_note(&path).unwrap().1.is_empty());
    }
}

#[test]
fn an_estimate_is_the_size_that_is_built() {
    for capacity in [0, 1000, 300_000] {
        let (cuckoo, bloom) = (CuckooFilter::builder().capacity(capacity), BloomFilter::builder().capacity(capacity));
        let (growing, counting) =
            (GrowingFilter::builder().capacity(capacity), CountingBloomFilter::builder().capacity(capacity));
        let estimates =
            [cuckoo.estimate(), bloom.estimate(), growing.estimate(), counting.estimate()].map(Result::unwrap);
        let built: [AnyFilter; 4] = [
            cuckoo.build().unwrap().into(),
            bloom.build().unwrap().into(),
            growing.build().unwrap().into(),
            counting.build().unwrap().into(),
        ];
        assert_eq!(estimates.map(|estimate| estimate.size_in_bytes), built.map(|filter| filter.size_in_bytes() as u64));
        assert!(estimates.iter().all(|estimate| estimate.expected_false_positive_rate <= 0.001));
    }
}

#[test]
fn nothing_that_is_printed_shows_a_seed() {
    const SEED: u64 = 987_654_321;
    let builder = CuckooFilter::builder().capacity(10).seed(SEED);
    let filter = builder.clone().build().unwrap();
    let error = CuckooFilter::new(10, 0.001).unwrap().merge(&filter).unwrap_err();
    let (growing, bloom) = (GrowingFilter::builder().seed(SEED), BloomFilter::builder().seed(SEED));
    let header = FileHeader::from_bytes(&filter.to_bytes()).unwrap();
    let printed = format!("{builder:?} {growing:?} {bloom:?} {filter:?} {header:?} {error:?} {error}");
    assert!(printed.contains("differ in seed") && !printed.contains("987654321"), "{printed}");
}

#[test]
fn filters_of_different_kinds_do_not_merge() {
    let filters = every_kind(100, 0.001);
    let error = filters[0].clone().merge(&filters[filters.len() - 1]).unwrap_err();
    assert!(matches!(error, MergeError::Mismatch { field: "kind", .. }));
}

#[test]
fn a_builder_of_any_kind_makes_what_the_kind_can_do_and_refuses_the_rest() {
    for &kind in coucal::FilterKind::ALL {
        let builder = crate::builder_of(kind).capacity(100);
        let mut filter = builder.clone().build().unwrap();
        assert_eq!((filter.kind(), filter.size_in_bytes() as u64), (kind, builder.estimate().unwrap().size_in_bytes));
        assert_eq!(filter.insert_many(&Vec::from_iter(0..2000)).is_ok(), kind.can_grow() || kind.expires());
        assert_eq!(filter.remove(0).map_err(|error| error.kind), if kind.can_remove() { Ok(true) } else { Err(kind) });
        assert!(filter.can_remove() == kind.can_remove() && filter.contains(0) != kind.can_remove());
        assert_eq!(builder.clone().grow_to(900).build().is_ok(), kind.can_grow());
        match builder.layout(coucal::Layout::SemiSorted).build() {
            Ok(_) => assert!(kind.layouts().contains(&coucal::Layout::SemiSorted)),
            Err(error) => assert!(kind.layouts().is_empty() && error.to_string().contains("no setting layout")),
        }
    }
}

#[test]
fn every_kind_is_built_from_keys_in_any_order() {
    let keys: Vec<u64> = (0..9000).map(|n| n / 3).collect();
    for builder in every_builder(3000) {
        let filter = builder.clone().build_from(&keys).unwrap();
        assert!(found(&filter, 0..3000) == 3000 && (filter.len() == 3000 || filter.kind().expires()));
        assert!(builder.build_from(&Vec::from_iter(keys.iter().rev())).unwrap() == filter);
    }
}

#[test]
fn inserting_all_or_none_leaves_no_key_of_a_batch_that_does_not_fit() {
    for mut filter in
        every_kind(1000, 0.001).into_iter().filter(|filter| !filter.kind().can_grow() && !filter.kind().expires())
    {
        filter.insert_all(&Vec::from_iter(0..500)).unwrap();
        assert_eq!(filter.insert_all(&Vec::from_iter(500..5000)), Err(coucal::InsertError::Full));
        assert!(filter.len() == 500 && found(&filter, 0..500) == 500 && found(&filter, 500..5000) < 10);
        filter.insert_all(&Vec::from_iter(500..1000)).unwrap();
    }
}
