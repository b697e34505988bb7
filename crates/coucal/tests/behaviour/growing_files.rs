use coucal::front_end::PieceLoader;
use coucal::{AnyFilter, AnyView, BlockedFilter, CuckooFilter, FileHeader, Filter, FilterMut, GrowingFilter};

use crate::saving::{golden, golden_file, golden_keys, has_contents_of};
use crate::{LAYOUTS, found};

#[test]
fn version_1_files_open_whole_and_go_on_growing_and_deleting() {
    for layout in LAYOUTS {
        let file = golden(&format!("growing-{layout}"));
        let (mut filter, view) = (GrowingFilter::from_bytes(&file).unwrap(), AnyView::new(&file).unwrap());
        assert_eq!((filter.seed(), filter.len(), filter.layout(), filter.count("key 7")), (42, 504, layout, 5));
        assert_eq!((found(&filter, golden_keys()), found(&view, golden_keys())), (504, 504));
        assert!((0..20_000).all(|key| filter.contains(key) == view.contains(key)));

        (0..50_000).for_each(|key| filter.insert(key).unwrap());
        let mut filter = GrowingFilter::from_bytes(&filter.to_bytes()).unwrap();
        assert!(filter.expected_false_positive_rate() <= 0.001 && filter.remove_many(&golden_keys()) == 504);
        assert!((0..50_000).all(|key| filter.remove(key)) && found(&filter, golden_keys()) == 0);
    }
}

#[test]
fn a_version_1_file_merges_with_a_new_filter_of_its_settings_either_way() {
    let mut old = GrowingFilter::from_bytes(&golden("growing-packed")).unwrap();
    assert_eq!(old.remove_many(&golden_keys()[..100]), 100);
    let mut new = GrowingFilter::builder().capacity(20).seed(42).build().unwrap();
    new.insert_many(&[1, 2, 3]).unwrap();
    for (mut merged, other) in [(old.clone(), &new), (new.clone(), &old)] {
        merged.merge(other).unwrap();
        assert_eq!((merged.len(), found(&merged, &golden_keys()[100..]), found(&merged, 1..4)), (407, 404, 3));
    }
}

#[test]
fn a_save_and_load_in_the_middle_changes_no_later_byte() {
    for (layout, grow_to) in LAYOUTS.into_iter().zip([0, 500_000]) {
        let mut replicas =
            [(); 2].map(|()| GrowingFilter::builder().capacity(50).grow_to(grow_to).layout(layout).build().unwrap());
        for key in 0..120_000u64 {
            if key % 7001 == 0 {
                replicas[1] = GrowingFilter::from_bytes(&replicas[1].to_bytes()).unwrap();
            }
            for filter in &mut replicas {
                filter.insert(key % 90_000).unwrap();
                assert!(key % 3 != 2 || filter.remove((key - 1) % 90_000));
                (key == 100_000).then(|| filter.shrink_to_fit());
            }
        }
        assert!(replicas[0] == replicas[1]);
    }
}

#[test]
fn a_file_travels_in_pieces_of_any_size_and_a_load_can_be_taken_up_again() {
    let mut filter = GrowingFilter::new(50, 0.01).unwrap();
    (0..45_000).for_each(|key| filter.insert(key % 40_000 % (key / 2 + 1)).unwrap());
    let filter = AnyFilter::from(filter);
    let (file, mut copied) = (filter.to_bytes(), filter.file_header().to_bytes().to_vec());
    (0..file.len() as u64).step_by(999).for_each(|offset| filter.copy_payload(offset, 999, &mut copied));
    assert!(copied == file);

    for (file, piece_bytes) in [(file.clone(), 7), (file, 5001), (golden("growing-packed"), 100)] {
        let mut loader = PieceLoader::new(FileHeader::from_bytes(&file).unwrap()).unwrap();
        let (most, last) = file[96..].split_at(file.len() - 100);
        most.chunks(piece_bytes).for_each(|piece| loader.push(piece).unwrap());
        let mut received = Vec::new();
        loader.copy_payload(0, usize::MAX, &mut received);
        assert!(received == most && loader.push(b"junk").is_err() && loader.push(b"too much").is_err());
        loader.push(last).unwrap();
        assert!(loader.finish().unwrap() == AnyFilter::from_bytes(&file).unwrap());
    }
}

#[test]
fn golden_files_of_resizing_blocked_and_noted_filters_open_whole_and_their_tables_are_written_again() {
    let path =
        |name: &str| std::path::PathBuf::from(env!("CARGO_MANIFEST_DIR")).join(format!("tests/golden/{name}.coucal"));
    let builder = |layout| GrowingFilter::builder().capacity(20).seed(42).layout(layout);
    let filters: [(&str, AnyFilter, &[u8]); 4] = [
        ("v2-growing-packed", builder(LAYOUTS[0]).grow_to(0).build().unwrap().into(), b""),
        ("v2-growing-semi-sorted", builder(LAYOUTS[1]).grow_to(5000).build().unwrap().into(), b"a note"),
        ("v1-blocked", BlockedFilter::builder().capacity(510).seed(42).build().unwrap().into(), b""),
        ("v2-cuckoo-with-note", CuckooFilter::builder().capacity(510).seed(42).build().unwrap().into(), b"a note"),
    ];
    for (name, mut filter, note) in filters {
        filter.insert_many(&golden_keys()).unwrap();
        let (opened, saved_note) = AnyFilter::load_with_note(path(name)).unwrap();
        assert!(found(&opened, golden_keys()) == 504 && saved_note == note, "{name}");
        let copy = tempfile::NamedTempFile::new().unwrap();
        filter.save_with_note(copy.path(), note).unwrap();
        assert!(has_contents_of(&opened.to_bytes(), &golden_file(name)), "{name}");
        assert!((0..100_000).all(|key| filter.contains(key) == opened.contains(key)), "{name}");
        // A blocked filter counts copies that version 1 sent to another line, and segments have other sizes.
        let is_placed_alike = has_contents_of(&std::fs::read(copy.path()).unwrap(), &golden_file(name));
        assert!(is_placed_alike || name != "v2-cuckoo-with-note");
    }
}

#[test]
fn an_old_limit_on_layers_becomes_the_limit_on_keys_that_it_was() {
    let mut filter = GrowingFilter::from_bytes(&golden_file("v2-growing-max-layers")).unwrap();
    assert_eq!((filter.max_keys(), found(&filter, golden_keys())), (Some(952), 504));
    filter = GrowingFilter::from_bytes(&filter.to_bytes()).unwrap();
    // The release took this many more.
    assert_eq!((0u64..).find(|key| filter.insert(key).is_err()), Some(453));
    assert_eq!(GrowingFilter::from_bytes(&golden("growing-packed")).unwrap().max_keys(), None);
}

#[test]
fn version_2_files_go_on_growing_and_shrink_again() {
    for layout in LAYOUTS {
        let mut filter = GrowingFilter::from_bytes(&golden_file(&format!("v2-growing-{layout}"))).unwrap();
        let keys = Vec::from_iter(0..100_000u64);
        filter.insert_many(&keys).unwrap();
        assert!(filter.expected_false_positive_rate() <= 0.001 && filter.remove_many(&keys) == keys.len());
        assert!(filter.size_in_bytes() < 10_000 && found(&filter, golden_keys()) == 504, "{filter:?}");
    }
}
