//! A program that uses every public item of the first release. It must compile and pass for ever, unchanged.
//!
//! `ci/compatibility` also compiles it against that release, which shows that it uses nothing newer.

use std::collections::hash_map::RandomState;
use std::error::Error;
use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use coucal::map::{Drain, Entry, IntoIter, IntoKeys, IntoValues, Iter, IterMut, Keys, MapBuilder, Values, ValuesMut};
use coucal::map::{OccupiedEntry, VacantEntry};
use coucal::{Backend, BatchError, BloomBuilder, BloomFilter, BuildError, ConcurrentFilter, CountingBloomFilter};
use coucal::{
    CuckooBuilder, CuckooFilter, CuckooMap, FilterKind, FilterView, GrowingBuilder, GrowingFilter, InsertError,
};
use coucal::{Key, KeyHasher, KeyType, Layout, LoadError, MergeError, Prehashed, Stable};

type Outcome = Result<(), Box<dyn Error>>;

fn is_shareable<T: Debug + Send + Sync + Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe>(_: &T) {}
fn is_a_name<T: Copy + Eq + Hash + Debug + Display>(_: &[T]) {}
fn is_an_error<T: Error + Send + Sync + 'static>(_: &[T]) {}

struct OwnKey;

impl Key for OwnKey {
    fn stable_hash(&self, seed: u64) -> u64 {
        "own".stable_hash(seed)
    }
}

fn holds<K, H: KeyHasher<K>>(filter: &CuckooFilter<H>, key: K) -> bool {
    filter.contains(key)
}

/// What every type has. The filter holds only the key 1.
macro_rules! read {
    ($filter:expr) => {{
        let mut found = [false];
        $filter.contains_many(&[1u64], &mut found);
        assert!(found[0] && $filter.contains(1u64) && !$filter.is_empty() && $filter.len() == 1usize);
        let _: [usize; 2] = [$filter.capacity(), $filter.size_in_bytes()];
        let _: [f64; 3] =
            [$filter.load_factor(), $filter.false_positive_rate(), $filter.expected_false_positive_rate()];
        let _: (u64, KeyType) = ($filter.seed(), $filter.key_type());
        is_shareable(&$filter);
    }};
}

macro_rules! save {
    ($type:ident, $filter:expr) => {{
        let (folder, mut stream) = (tempfile::tempdir()?, Vec::new());
        $filter.write_to(&mut stream)?;
        $filter.save(folder.path().join("filter"))?;
        let opened: [Result<$type, LoadError>; 3] = [
            $type::from_bytes(&$filter.to_bytes()),
            $type::read_from(&stream[..]),
            $type::load(folder.path().join("filter")),
        ];
        for filter in opened {
            let filter = filter?;
            read!(filter);
        }
    }};
}

/// It leaves the filter holding only the key 1.
macro_rules! write_cuckoo {
    ($filter:expr) => {{
        let _: Result<(), InsertError> = $filter.insert(9u64);
        $filter.clear();
        let _: Result<(), BatchError> = $filter.insert_many(&[1u64, 2, 3]);
        assert!($filter.insert_unique(4u64)? && $filter.remove(4u64) && $filter.remove_many(&[2u64, 3]) == 2usize);
        assert!($filter.count(1u64) == 1usize && $filter.layout() == Layout::Packed);
        read!($filter);
    }};
}

#[test]
fn cuckoo_filters() -> Outcome {
    let builder: CuckooBuilder = CuckooBuilder::<Stable>::default().clone().capacity(10).fingerprint_bits(16);
    let builder = builder.layout(Layout::Packed).slots_per_bucket(4).candidates(2).backend(Backend::Scalar);
    let mut fixed: CuckooFilter<Stable> = builder.seed(1).key_type(KeyType::U64).build()?;
    fixed.merge(&fixed.clone())?;
    fixed.set_backend(fixed.backend())?;
    write_cuckoo!(fixed);
    save!(CuckooFilter, fixed);

    let bytes = fixed.to_bytes();
    let (mut view, unverified): (FilterView<'_>, _) =
        (FilterView::from_bytes(&bytes)?, FilterView::from_bytes_unverified(&bytes)?);
    view.set_backend(unverified.backend())?;
    read!(view);
    assert!(view.count(1u64) == 1 && view.layout() == Layout::Packed);

    let shared = ConcurrentFilter::new(10, 0.001)?;
    write_cuckoo!(shared);
    save!(ConcurrentFilter, shared);
    assert_eq!(
        [fixed.fingerprint_bits(), view.fingerprint_bits(), ConcurrentFilter::from(fixed).fingerprint_bits()],
        [16u32; 3]
    );
    assert!(holds(&CuckooFilter::from(shared), 1u64));

    let mut hashed =
        CuckooFilter::builder().capacity(10).false_positive_rate(0.001).hasher(RandomState::new()).build()?;
    write_cuckoo!(hashed);
    assert!(holds(&hashed, 1u64) && ConcurrentFilter::from(hashed).contains(1u64));
    Ok(())
}

#[test]
fn growing_filters() -> Outcome {
    let builder: GrowingBuilder =
        GrowingBuilder::default().clone().capacity(10).false_positive_rate(0.001).layout(Layout::Packed);
    let builder =
        builder.backend(Backend::detect()).memory_limit(1 << 20).max_layers(5).seed(0).key_type(KeyType::Text);
    let mut filter = builder.build()?;
    filter.merge(&GrowingFilter::new(10, 0.001)?.clone())?;
    filter.set_memory_limit(filter.memory_limit().map(|bytes: usize| bytes * 2));
    filter.set_max_layers(filter.max_layers() + filter.layers());
    filter.set_backend(filter.backend())?;
    filter.shrink_to_fit();
    write_cuckoo!(filter);
    save!(GrowingFilter, filter);
    let mut hashed: GrowingFilter<RandomState> =
        GrowingFilter::builder().capacity(10).hasher(RandomState::new()).build()?;
    write_cuckoo!(hashed);
    Ok(())
}

#[test]
fn bloom_filters() -> Outcome {
    macro_rules! common {
        ($type:ident) => {{
            let builder: BloomBuilder<$type> = $type::builder().capacity(10).false_positive_rate(0.001);
            let mut filter = builder.clone().seed(0).key_type(KeyType::Text).build()?;
            let _: [(); 2] = [filter.insert(2), filter.insert_many(&[3])];
            filter.clear();
            assert!(filter.insert_unique(1u64));
            filter.merge(&$type::new(10, 0.001)?)?;
            save!($type, filter);
            filter.clone()
        }};
    }
    let (mut bloom, mut counting) = (common!(BloomFilter), common!(CountingBloomFilter));
    bloom.intersect(&BloomBuilder::<BloomFilter>::default().capacity(10).build()?)?;
    assert!(
        counting.count(1) == 1usize && counting.remove(1) && counting.remove_many(&[1]) == 0usize && !bloom.contains(1)
    );
    Ok(())
}

#[test]
fn keys_names_and_errors() -> Outcome {
    let mut filter = CuckooFilter::new(100, 0.001)?;
    macro_rules! insert {
        ($($key:expr),*) => {$(filter.insert($key)?; assert!(filter.contains(&$key));)*};
    }
    insert!(1u8, 2u16, 3u32, 4u64, 5u128, 6usize, -1i8, -2i16, -3i32, -4i64, -5i128, -6isize, Prehashed(7), OwnKey);
    insert!(
        "a",
        String::from("b"),
        b"c",
        [1u8; 3],
        vec![2u8],
        &[3u8][..],
        Box::<str>::from("d"),
        std::borrow::Cow::from("e")
    );
    insert!(Ipv4Addr::LOCALHOST, Ipv6Addr::LOCALHOST, IpAddr::from([10, 0, 0, 1]));

    is_a_name(&[Backend::Scalar, Backend::Sse2, Backend::Avx2, Backend::Avx512, Backend::Neon]);
    is_a_name(&[Layout::default(), Layout::Packed, Layout::SemiSorted]);
    is_a_name(&[KeyType::default(), KeyType::Text, KeyType::U64, KeyType::Ip]);
    is_a_name(&[FilterKind::Cuckoo, FilterKind::Growing, FilterKind::Bloom, FilterKind::CountingBloom]);
    assert!(Backend::available().clone().any(|backend| backend == Backend::detect()));
    is_an_error(&[InsertError::Full, InsertError::TooManyCopies, InsertError::MemoryLimit, InsertError::OutOfMemory]);
    is_an_error(&[InsertError::Full.into(), MergeError::Refused(InsertError::Full)]);
    is_an_error(&[
        BuildError::MissingCapacity,
        BuildError::CapacityTooLarge { capacity: 2u64, largest: 1u64 },
        BuildError::InvalidRate(2.0),
        BuildError::RateTooLow { rate: 0.0, lowest: 0.1 },
        BuildError::FingerprintBits(1u32),
        BuildError::SlotsPerBucket(1u32),
        BuildError::Candidates(1u32),
        BuildError::SemiSortedSlots(1u32),
        BuildError::BackendUnavailable("none"),
        BuildError::MemoryLimit { needed: 2u64, limit: 1u64 },
        BuildError::OutOfMemory { bytes: 1u64 },
    ]);
    is_an_error(&[
        LoadError::NotAFilter,
        LoadError::Truncated,
        LoadError::Damaged("why"),
        LoadError::Newer { field: "format", value: 9u16 },
        LoadError::WrongKind { found: FilterKind::Bloom, expected: FilterKind::Cuckoo },
        LoadError::OutOfMemory { bytes: 1u64 },
        LoadError::Io(std::io::ErrorKind::Other.into()),
        std::io::Error::other("why").into(),
    ]);
    let Err(MergeError::Mismatch { field, ours, theirs }) = filter.merge(&CuckooFilter::new(9000, 0.001)?) else {
        panic!()
    };
    assert!(!field.is_empty() && ours != theirs);
    let BatchError { inserted, cause, .. } = filter.insert_many(&["again"; 9]).unwrap_err();
    assert!(inserted == 8usize && cause == InsertError::TooManyCopies);
    Ok(())
}

#[test]
fn the_map() -> Outcome {
    let builder: MapBuilder<u8, u8> = CuckooMap::builder().capacity(9).candidates(4);
    let mut own: CuckooMap<u8, u8, RandomState> = builder.hasher(RandomState::new()).build()?;
    own.extend([(&1, &1)]);
    assert!(
        own != CuckooMap::with_hasher(own.hasher().clone())
            && own != CuckooMap::with_capacity_and_hasher(1, RandomState::new())
    );
    let empty: [CuckooMap<u8, u8>; 4] =
        [CuckooMap::new(), CuckooMap::with_capacity(1), CuckooMap::default(), MapBuilder::default().build()?];
    assert!(empty.iter().all(CuckooMap::is_empty));

    let mut map: CuckooMap<u8, u8> = CuckooMap::from([(1, 1), (2, 2)]).into_iter().collect();
    map.extend([(3, 3)]);
    map.reserve(1);
    map.try_reserve(1).map_err(|error: BuildError| error)?;
    map.shrink_to_fit();
    assert!(
        map.insert(4, 4).is_none()
            && map.contains_key(&4)
            && map.get(&4) == Some(&map[&4])
            && map.get_mut(&4).is_some()
    );
    assert!(map.get_key_value(&4).is_some() && map.remove(&4) == Some(4) && map.remove_entry(&3) == Some((3, 3)));
    let _: (usize, usize, f64) = (map.capacity(), map.size_in_bytes(), map.load_factor());
    assert_eq!(*map.entry(5).key(), 5);
    *map.entry(5).or_default() += *map.entry(6).or_insert(1) + *map.entry(7).or_insert_with(|| 1);
    map.entry(8).and_modify(|value| *value += 1).or_insert_with_key(|key| *key);
    for key in [8, 7, 9, 10] {
        match map.entry(key) {
            Entry::Occupied(mut entry) if key == 8 => {
                *entry.get_mut() = *entry.get() + *OccupiedEntry::key(&entry);
                assert!(entry.insert(1) == 16 && entry.remove() == 1);
            }
            Entry::Occupied(entry) => assert_eq!(entry.remove_entry(), (7, 1)),
            Entry::Vacant(entry) if key == 9 => assert_eq!([*VacantEntry::key(&entry), entry.into_key()], [9; 2]),
            Entry::Vacant(entry) => *entry.insert(0) += 1,
        }
    }
    let Entry::Occupied(entry) = map.entry(10) else { panic!() };
    *entry.into_mut() += 1;
    map.retain(|key, _: &mut u8| *key < 3);

    let lengths = [
        Iter::clone(&map.iter()).len(),
        Keys::clone(&map.keys()).len(),
        Values::clone(&map.values()).len(),
        IterMut::len(&map.iter_mut()),
        ValuesMut::len(&map.values_mut()),
        IntoIter::len(&map.clone().into_iter()),
        IntoKeys::len(&map.clone().into_keys()),
        IntoValues::len(&map.clone().into_values()),
        Drain::len(&map.clone().drain()),
        (&map).into_iter().len(),
        (&mut map).into_iter().len(),
    ];
    assert_eq!(lengths, [map.len(); 11]);
    map.clear();
    assert_eq!(format!("{map:?}"), "{}");
    Ok(())
}
