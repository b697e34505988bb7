use std::path::PathBuf;

use coucal::{AnyFilter, AnyView, Layout, LoadError};
use coucal::{BloomFilter, ConcurrentFilter, CountingBloomFilter, CuckooFilter, GrowingFilter};
use xxhash_rust::xxh3::xxh3_64;

use crate::{LAYOUTS, fixed_builders, found};

/// Files that a release wrote. They must open forever, so they are never regenerated.
pub fn golden(name: &str) -> Vec<u8> {
    golden_file(&format!("v1-{name}"))
}

pub fn golden_file(name: &str) -> Vec<u8> {
    std::fs::read(PathBuf::from(env!("CARGO_MANIFEST_DIR")).join(format!("tests/golden/{name}.coucal"))).unwrap()
}

/// Whether a file has the settings, the table and the note of one that an older version wrote.
pub fn has_contents_of(file: &[u8], old: &[u8]) -> bool {
    let limit_on_keys = if file[10] == 2 { 8 } else { 0 };
    let same = |range: std::ops::Range<usize>| file[range.clone()] == old[range];
    file[8] == 3 && [10..13, 14..21, 24..72, 96..112].into_iter().all(same) && file[112 + limit_on_keys..] == old[112..]
}

pub fn golden_keys() -> Vec<String> {
    (0..500).chain([7; 4]).map(|n| format!("key {n}")).collect()
}

#[test]
fn golden_files_open_whole_and_their_tables_are_written_again_byte_for_byte() {
    macro_rules! check {
        ($type:ident, $name:expr, $builder:expr) => {{
            let mut filter = $builder.seed(42).build().unwrap();
            let _ = filter.insert_many(&golden_keys());
            let opened = $type::from_bytes(&golden($name)).unwrap();
            assert_eq!((opened.seed(), opened.len(), found(&opened, golden_keys())), (42, 504, 504));
            assert!(found(&opened, 0..1000) < 10);
            assert!([filter, opened].iter().all(|each| has_contents_of(&each.to_bytes(), &golden($name))), "{}", $name);
        }};
    }
    for layout in LAYOUTS {
        check!(CuckooFilter, &format!("cuckoo-{layout}"), CuckooFilter::builder().capacity(510).layout(layout));
    }
    check!(CuckooFilter, "cuckoo-4x8", CuckooFilter::builder().capacity(510).candidates(4).slots_per_bucket(8));
    check!(BloomFilter, "bloom", BloomFilter::builder().capacity(510));
    check!(CountingBloomFilter, "counting-bloom", CountingBloomFilter::builder().capacity(510));
}

/// The errors of every way to open a file of this kind.
fn errors(name: &str, bytes: &[u8]) -> Vec<LoadError> {
    let mut outcomes =
        vec![AnyFilter::from_bytes(bytes).err(), AnyFilter::read_from(bytes).err(), AnyView::new(bytes).err()];
    outcomes.extend(errors_as_own_type(name, bytes).into_iter().map(Some));
    outcomes.into_iter().map(|error| error.expect("the file opened")).collect()
}

fn errors_as_own_type(name: &str, bytes: &[u8]) -> Vec<LoadError> {
    let outcomes = match name.split('-').next().unwrap() {
        "cuckoo" => vec![
            CuckooFilter::from_bytes(bytes).err(),
            CuckooFilter::read_from(bytes).err(),
            ConcurrentFilter::from_bytes(bytes).err(),
        ],
        "growing" => vec![GrowingFilter::from_bytes(bytes).err(), GrowingFilter::read_from(bytes).err()],
        "bloom" => vec![BloomFilter::from_bytes(bytes).err(), BloomFilter::read_from(bytes).err()],
        _ => vec![CountingBloomFilter::from_bytes(bytes).err(), CountingBloomFilter::read_from(bytes).err()],
    };
    outcomes.into_iter().map(|error| error.expect("the file opened")).collect()
}

#[test]
fn any_changed_byte_or_cut_is_reported_as_damage() {
    let old = ["cuckoo-packed", "cuckoo-semi-sorted", "growing-packed", "bloom", "counting-bloom"]
        .map(|name| (name, golden(name)));
    let growing = GrowingFilter::from_bytes(&golden("growing-packed")).unwrap().to_bytes();
    for (name, sound) in old.into_iter().chain([("growing", growing), ("cuckoo", golden_file("v3-cuckoo"))]) {
        for at in 0..sound.len() {
            let mut changed = sound.clone();
            changed[at] ^= 1 << (at % 8);
            for error in errors(name, &changed).into_iter().chain(errors(name, &sound[..at])) {
                assert!(error.to_string().contains("damaged"), "{name}, byte {at}: {error}");
            }
        }
    }
}

#[test]
fn foreign_newer_and_other_kinds_of_file_are_told_apart() {
    let is = |bytes: &[u8], text: &str| {
        errors_as_own_type("cuckoo", bytes).iter().all(|error| error.to_string().contains(text))
    };
    assert!(is(b"one key\n", "not a coucal filter") && is(&b"a list of keys\n".repeat(50), "not a coucal filter"));
    assert!(is(&golden("bloom"), "holds a bloom filter"));
    for field in [8, 10, 11, 12, 13, 16, 22, 23] {
        let mut newer = CuckooFilter::new(10, 0.01).unwrap().to_bytes();
        newer[field] = 99;
        let checksum = xxh3_64(&newer[..88]);
        newer[88..96].copy_from_slice(&checksum.to_le_bytes());
        assert!(is(&newer, "newer coucal"), "byte {field}");
    }
}

#[test]
fn a_save_and_load_in_the_middle_changes_no_later_byte() {
    for builder in fixed_builders() {
        let mut replicas = [(); 2].map(|()| builder.clone().capacity(3000).build().unwrap());
        for key in 0..12_000u64 {
            if key % 2500 == 0 {
                replicas[1] = CuckooFilter::from_bytes(&replicas[1].to_bytes()).unwrap();
            }
            for filter in &mut replicas {
                assert!(key < 3000 || filter.remove(key - 3000));
                filter.insert(key).unwrap();
            }
        }
        assert!(replicas[0].to_bytes() == replicas[1].to_bytes());
    }
}

#[test]
fn a_view_works_at_any_alignment_on_every_backend() {
    for (offset, layout) in (0..8).flat_map(|offset| LAYOUTS.map(|layout| (offset, layout))) {
        let shifted = [vec![0; offset], golden(&format!("cuckoo-{layout}"))].concat();
        let mut view = AnyView::new(&shifted[offset..]).unwrap();
        for backend in coucal::Backend::available() {
            view.set_backend(backend).unwrap();
            assert_eq!(found(&view, golden_keys()), 504);
        }
    }
}

#[test]
fn only_the_unverified_view_skips_the_checksum() {
    let mut bytes = golden("cuckoo-packed");
    bytes[200] ^= 1;
    assert!(AnyView::new(&bytes).is_err() && AnyView::new_unverified(&bytes).is_ok());
    assert!(AnyView::new_unverified(&bytes[..bytes.len() - 1]).is_err());
}

#[test]
fn filters_follow_each_other_in_a_stream() {
    let (mut stream, names) = (Vec::new(), ["cuckoo-packed", "growing-packed"]);
    CuckooFilter::from_bytes(&golden(names[0])).unwrap().write_to(&mut stream).unwrap();
    GrowingFilter::from_bytes(&golden(names[1])).unwrap().write_to(&mut stream).unwrap();
    let mut rest = stream.as_slice();
    assert!(has_contents_of(&CuckooFilter::read_from(&mut rest).unwrap().to_bytes(), &golden(names[0])));
    assert!(
        GrowingFilter::read_from(&mut rest).unwrap() == GrowingFilter::from_bytes(&golden(names[1])).unwrap()
            && rest.is_empty()
    );
}

#[test]
fn a_semi_sorted_filter_becomes_a_packed_concurrent_one() {
    let shared = ConcurrentFilter::from_bytes(&golden("cuckoo-semi-sorted")).unwrap();
    assert_eq!((shared.layout(), found(&shared, golden_keys())), (Layout::Packed, 504));
}

#[cfg(unix)]
#[test]
fn saving_keeps_permissions_and_links_and_leaves_no_other_file() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = tempfile::tempdir().unwrap();
    let [file, link] = ["file", "link"].map(|name| folder.path().join(name));
    let filter = CuckooFilter::from_bytes(&golden("cuckoo-packed")).unwrap();
    std::fs::write(&file, "old").unwrap();
    std::fs::set_permissions(&file, PermissionsExt::from_mode(0o640)).unwrap();
    symlink(&file, &link).unwrap();
    filter.save(&link).unwrap();
    assert!(link.is_symlink() && CuckooFilter::load(&file).unwrap().to_bytes() == filter.to_bytes());
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    assert!(filter.save(folder.path()).is_err());
    assert_eq!(folder.path().read_dir().unwrap().count(), 2);
}

#[test]
fn serde_carries_the_bytes_of_a_file() {
    let filter = GrowingFilter::from_bytes(&golden("growing-packed")).unwrap();
    let json = serde_json::to_string(&filter).unwrap();
    assert!(serde_json::from_str::<GrowingFilter>(&json).unwrap().to_bytes() == filter.to_bytes());
    assert!(serde_json::from_str::<BloomFilter>(&json).unwrap_err().to_string().contains("holds a growing filter"));
}

/// Those of version 3 also hold 40 copies of `again`, and ignore case.
#[test]
fn golden_files_of_version_3_open_whole_and_are_written_again_byte_for_byte() {
    for &kind in coucal::FilterKind::ALL {
        let builder = crate::builder_of(kind).capacity(if kind.can_grow() { 20 } else { 550 }).seed(42);
        let mut filter = builder.key_type(coucal::KeyType::TextIgnoreCase).build().unwrap();
        coucal::FilterMut::insert_iter(&mut filter, golden_keys().into_iter().chain(vec!["Again".to_owned(); 40]))
            .unwrap();
        let file = golden_file(&format!("v3-{kind}"));
        let (opened, view) = (AnyFilter::from_bytes(&file).unwrap(), AnyView::new(&file).unwrap());
        assert_eq!((found(&opened, golden_keys()), found(&view, ["KEY 9", "again"])), (504, 2));
        assert_eq!(view.len(), if kind.expires() { 501 } else { 544 });
        assert!(!kind.can_remove() || crate::count(&opened, "AGAIN") == 40);
        // The kinds that size themselves would now choose other tables than those in the file.
        let sizes_itself = kind.can_grow() || kind.expires();
        assert!((sizes_itself || filter.to_bytes() == file) && opened.to_bytes() == file, "{kind}");
        if let (AnyFilter::Expiring(filter), AnyFilter::Expiring(opened)) = (&mut filter, &opened) {
            filter.clear();
            filter.merge(opened).unwrap();
            assert_eq!(found(filter, golden_keys()), 504);
        }
    }
}
