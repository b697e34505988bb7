//! Each filter, built and queried the fastest way that its docs offer.

use coucal::{Backend, CuckooFilter, Layout};
use coucal_benches::RATE;
use coucal_benches::jobs::{Lookup, one_by_one};
use coucal_core::memory::{Words, advise_huge_pages, prefetch};

use crate::hashing::{SharedKey, Xxh3};
use crate::lines;
use crate::split_block::{self, SplitBlock};

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Ours,
    /// Another filter that can delete.
    Peer,
    /// Another filter that cannot.
    CannotDelete,
    Floor,
}

/// A filled filter.
pub struct Built<'a, K> {
    pub bytes: usize,
    pub lookup: Lookup<'a, K>,
}

type Build<'a, K> = Box<dyn Fn(&[K]) -> Built<'a, K> + 'a>;

pub struct Entrant<'a, K> {
    pub name: String,
    pub role: Role,
    /// Allocates the filter and inserts the keys.
    pub build: Build<'a, K>,
}

fn entrant<'a, K>(name: &str, role: Role, build: impl Fn(&[K]) -> Built<'a, K> + 'a) -> Entrant<'a, K> {
    Entrant { name: name.to_owned(), role, build: Box::new(build) }
}

fn singly<'a, K>(bytes: usize, contains: impl Fn(&K) -> bool + 'a) -> Built<'a, K> {
    Built { bytes, lookup: Box::new(move |queries, found| one_by_one(queries, found, &contains)) }
}

pub fn batch_name(layout: Layout, backend: Backend) -> String {
    format!("coucal {layout}, {backend} batch")
}

pub fn single_name(layout: Layout) -> String {
    format!("coucal {layout}, single")
}

/// With no backend, the name is that of single calls.
pub fn blocked_name(layout: Layout, backend: Option<Backend>) -> String {
    format!("coucal {layout} lines, {}", backend.map_or("single".to_owned(), |backend| format!("{backend} batch")))
}

pub fn ours<'a, K: SharedKey + 'a>() -> Vec<Entrant<'a, K>> {
    let mut entrants = Vec::new();
    for layout in [Layout::Packed, Layout::SemiSorted] {
        let builder = CuckooFilter::builder().false_positive_rate(RATE).layout(layout);
        for backend in Backend::available() {
            let builder = builder.clone().backend(backend);
            entrants.push(entrant(&batch_name(layout, backend), Role::Ours, move |keys: &[K]| {
                let mut filter = builder.clone().capacity(keys.len()).build().unwrap();
                filter.insert_many(keys).unwrap();
                Built {
                    bytes: filter.size_in_bytes(),
                    lookup: Box::new(move |queries, found| filter.contains_many(queries, found)),
                }
            }));
        }
        entrants.push(entrant(&single_name(layout), Role::Ours, move |keys: &[K]| {
            let mut filter = builder.clone().capacity(keys.len()).build().unwrap();
            keys.iter().for_each(|key| filter.insert(key).unwrap());
            singly(filter.size_in_bytes(), move |key| filter.contains(key))
        }));
    }
    for layout in [Layout::Packed, Layout::SemiSorted] {
        for backend in Backend::available() {
            entrants.push(entrant(&blocked_name(layout, Some(backend)), Role::Ours, move |keys: &[K]| {
                let mut filter = lines::empty(keys.len(), layout);
                filter.set_backend(backend).unwrap();
                filter.insert_many(keys).unwrap();
                Built {
                    bytes: filter.size_in_bytes(),
                    lookup: Box::new(move |queries, found| filter.contains_many(queries, found)),
                }
            }));
        }
        entrants.push(entrant(&blocked_name(layout, None), Role::Ours, move |keys: &[K]| {
            let mut filter = lines::empty(keys.len(), layout);
            keys.iter().for_each(|key| filter.insert(key).unwrap());
            singly(filter.size_in_bytes(), move |key| filter.contains(key))
        }));
    }
    entrants
}

pub const FLOOR: &str = "floor: two prefetched reads";

/// Two prefetched random 8-byte reads per key from a table of our size, on huge pages like ours.
/// The keys are random already, so nothing is hashed.
pub fn floor<'a>() -> Entrant<'a, u64> {
    const AHEAD: usize = 32;
    entrant(FLOOR, Role::Floor, |keys: &[u64]| {
        let bytes = CuckooFilter::new(keys.len(), RATE).unwrap().size_in_bytes();
        let mut table = Words::zeroed(bytes as u64).unwrap();
        table.0.fill(1);
        let lookup = move |queries: &[u64], found: &mut [bool]| {
            let places =
                |key: u64| [key >> 32, key & 0xffff_ffff].map(|half| ((half * table.0.len() as u64) >> 32) as usize);
            for (at, (answer, &key)) in found.iter_mut().zip(queries).enumerate() {
                if let Some(&later) = queries.get(at + AHEAD) {
                    places(later).into_iter().for_each(|place| prefetch(table.0.as_ptr().wrapping_add(place)));
                }
                *answer = places(key).map(|place| table.0[place]).into_iter().sum::<u64>() == key;
            }
        };
        Built { bytes, lookup: Box::new(lookup) }
    })
}

pub type Scalable<K> = scalable_cuckoo_filter::ScalableCuckooFilter<K, Xxh3>;

pub fn scalable<K: SharedKey>(capacity: usize) -> Scalable<K> {
    let builder = scalable_cuckoo_filter::ScalableCuckooFilterBuilder::new();
    builder.initial_capacity(capacity).false_positive_probability(RATE).hasher(Xxh3::default()).finish()
}

/// With 16-bit fingerprints, its shortest that meet the rate.
pub fn atomic_cuckoo(capacity: usize) -> atomic_cuckoo_filter::CuckooFilter<Xxh3> {
    atomic_cuckoo_filter::CuckooFilterBuilder::default().capacity(capacity).fingerprint_size(16).build().unwrap()
}

pub const SBBF: &str = "sbbf-rs";

#[derive(Clone)]
#[repr(align(64))]
struct CacheLine([u8; 64]);

/// Its caller owns the memory, so it can have huge pages like ours, and be prefetched.
pub struct Sbbf {
    lines: Vec<CacheLine>,
    filter: sbbf_rs::FilterFn,
    buckets: usize,
}

impl Sbbf {
    pub fn with_keys<K: SharedKey>(keys: &[K]) -> Self {
        let count = (keys.len() * split_block::BITS_PER_KEY).div_ceil(512).max(1);
        let mut lines = Vec::with_capacity(count);
        advise_huge_pages(&lines);
        lines.resize(count, CacheLine([0; 64]));
        let (filter, buckets) = (sbbf_rs::FilterFn::new(), lines.len() * lines[0].0.len() / sbbf_rs::BUCKET_SIZE);
        for key in keys {
            // SAFETY: `lines` is aligned to 64 bytes and holds `buckets` buckets, at least one.
            unsafe { filter.insert(lines.as_mut_ptr().cast(), buckets, key.stable_hash(0)) };
        }
        Self { lines, filter, buckets }
    }

    #[inline(always)]
    pub fn contains(&self, hash: u64) -> bool {
        // SAFETY: as in `with_keys`.
        unsafe { self.filter.contains(self.lines.as_ptr().cast(), self.buckets, hash) }
    }

    /// Parquet's specification says which bucket a hash has.
    #[inline(always)]
    pub fn prefetch(&self, hash: u64) {
        let bucket = ((hash >> 32) * self.buckets as u64) >> 32;
        prefetch(self.lines.as_ptr().wrapping_byte_add(bucket as usize * sbbf_rs::BUCKET_SIZE));
    }
}

fn sbbf<'a, K: SharedKey>(keys: &[K]) -> Built<'a, K> {
    let filter = Sbbf::with_keys(keys);
    singly(64 * filter.lines.len(), move |key: &K| filter.contains(key.stable_hash(0)))
}

pub fn fastbloom<'a, K: SharedKey>(keys: &[K], rate: f64) -> Built<'a, K> {
    let mut filter = fastbloom::BloomFilter::with_false_pos(rate).expected_items(keys.len());
    keys.iter().for_each(|key| _ = filter.insert_hash(key.stable_hash(0)));
    singly(filter.num_bits() / 8, move |key: &K| filter.contains_hash(key.stable_hash(0)))
}

pub const SORTED_BUILD: &str = "qfilter, sorted build";

pub fn peers<'a, K: SharedKey + 'a>() -> Vec<Entrant<'a, K>> {
    let empty_qfilter = |keys: &[K]| qfilter::Filter::new(keys.len() as u64, RATE).unwrap();
    let query_qfilter = |filter: qfilter::Filter| {
        singly(filter.memory_usage(), move |key: &K| filter.contains_fingerprint(key.stable_hash(0)))
    };
    vec![
        entrant("qfilter", Role::Peer, move |keys| {
            let mut filter = empty_qfilter(keys);
            keys.iter().for_each(|key| _ = filter.insert_fingerprint(true, key.stable_hash(0)).unwrap());
            query_qfilter(filter)
        }),
        // This needs all keys at once, an empty filter, and 8 more bytes a key while it runs.
        entrant(SORTED_BUILD, Role::Peer, move |keys| {
            let mut builder = qfilter::Builder::new(empty_qfilter(keys));
            let truncated = |key: &K| qfilter::truncate_to_fingerprint(key.stable_hash(0), builder.fingerprint_size());
            let mut fingerprints: Vec<u64> = keys.iter().map(truncated).collect();
            fingerprints.sort_unstable();
            fingerprints.into_iter().for_each(|fingerprint| _ = builder.insert_fingerprint(true, fingerprint).unwrap());
            query_qfilter(builder.into_filter())
        }),
        entrant("atomic-cuckoo-filter", Role::Peer, |keys: &[K]| {
            // Its capacity counts slots, and it refuses keys from about 95% load.
            let filter = atomic_cuckoo(keys.len() + keys.len() / 24);
            keys.iter().for_each(|key| _ = filter.insert(key));
            singly(2 * filter.capacity(), move |key| filter.contains(key))
        }),
        entrant("scalable_cuckoo_filter", Role::Peer, |keys: &[K]| {
            let mut filter = scalable::<K>(keys.len());
            keys.iter().for_each(|key| filter.insert(key));
            singly(filter.bits() as usize / 8, move |key: &K| filter.contains(key))
        }),
        entrant("cuckoofilter", Role::Peer, |keys: &[K]| {
            let mut filter = cuckoofilter::CuckooFilter::<Xxh3>::with_capacity(keys.len() + keys.len() / 24);
            keys.iter().for_each(|key| _ = filter.add(key));
            singly(filter.memory_usage(), move |key| filter.contains(key))
        }),
        entrant("fastbloom", Role::CannotDelete, |keys| fastbloom(keys, RATE)),
        entrant(SBBF, Role::CannotDelete, sbbf),
        entrant(split_block::NAME, Role::CannotDelete, |keys| {
            let filter = SplitBlock::with_keys(keys);
            Built {
                bytes: filter.size_in_bytes(),
                lookup: Box::new(move |queries, found| filter.contains_many(queries, found)),
            }
        }),
        // The 8-bit filter has a rate of 0.4%, so this is its smallest that meets ours. It can never change.
        entrant("xorf BinaryFuse16", Role::CannotDelete, |keys: &[K]| {
            let filter =
                xorf::BinaryFuse16::try_from(&keys.iter().map(|key| key.stable_hash(0)).collect::<Vec<u64>>()).unwrap();
            singly(2 * filter.fingerprints.len(), move |key: &K| xorf::Filter::contains(&filter, &key.stable_hash(0)))
        }),
    ]
}
