//! Sequences of operations on each kind of filter that has an exact model.

use arbitrary::{Arbitrary, Unstructured};
use coucal::{AnyFilter, BuildError, ConcurrentFilter, CuckooFilter, GrowingFilter, Layout, Prehashed};

use super::{Target, until_the_end};
use crate::keys::{KeyRun, edgy_word, pick};
use crate::models::{Copies, FixedModel, GrowingModel, Model};
use crate::reference::{self, Geometry, blocked, growing};
use crate::replicas::{Replicas, replay};
use crate::steps::{Step, Verb, Via};

/// How a scenario's filter is made.
pub(crate) trait Setup {
    fn empty_file(&self) -> Vec<u8>;

    fn model(empty_file: &[u8]) -> Box<dyn Model> {
        Box::new(FixedModel::of_empty_file(empty_file))
    }

    fn replicas(&self) -> Replicas {
        let file = self.empty_file();
        Replicas::new(&file, Self::model(&file))
    }

    /// The same, but for about half of all seeds the filter has a key type.
    fn typed_replicas(&self) -> Replicas {
        let mut file = self.empty_file();
        if let code @ 1..=6 = reference::number(&file, 48) % 11 {
            reference::declare_key_type(&mut file, code as u8);
        }
        Replicas::new(&file, Self::model(&file))
    }
}

/// A geometry of any shape and width. Most have the shape that the vector scans serve.
impl Arbitrary<'_> for Geometry {
    fn arbitrary(bytes: &mut Unstructured<'_>) -> arbitrary::Result<Self> {
        let (slots, sides) =
            pick(bytes, &[(4, 2), (4, 2), (4, 2), (4, 2), (4, 2), (2, 2), (8, 2), (2, 4), (4, 4), (8, 4)])?;
        let most_groups = pick(bytes, &[1, 3, 3, 8, 8, 8, 24, 24, 100])?;
        let (bits, groups) = (bytes.int_in_range(4..=32)?, bytes.int_in_range(1..=most_groups)?);
        Ok(Self { semi_sorted: bytes.arbitrary::<bool>()? && slots == 4, bits, slots, sides, groups })
    }
}

#[derive(Arbitrary, Debug)]
pub(crate) struct CuckooSetup {
    geometry: Geometry,
    #[arbitrary(with = edgy_word)]
    seed: u64,
}

impl Setup for CuckooSetup {
    fn empty_file(&self) -> Vec<u8> {
        self.geometry.empty_file(self.seed)
    }
}

/// Operations on a cuckoo filter.
#[derive(Arbitrary, Debug)]
pub struct Operations {
    filter: CuckooSetup,
    /// Whether the keys that are left are also built in bulk, and converted for threads to share.
    #[arbitrary(with = |bytes: &mut Unstructured<'_>| bytes.ratio(1u8, 4))]
    then_rebuild: bool,
    #[arbitrary(with = until_the_end)]
    steps: Vec<Step<KeyRun>>,
}

fn check_holds_exactly(file: &[u8], held: &Copies<u64>) {
    let mut model = FixedModel::of_empty_file(file);
    model.follow(held, file);
    model.check_file(held, file);
}

impl Target for Operations {
    fn check(&self) {
        let (AnyFilter::Cuckoo(filter), held) = replay(self.filter.typed_replicas(), &self.steps) else {
            unreachable!()
        };
        if !self.then_rebuild {
            return;
        }
        let builder =
            CuckooFilter::builder().layout(filter.layout()).fingerprint_bits(filter.fingerprint_bits().max(8));
        let builder = builder.slots_per_bucket(filter.slots_per_bucket()).candidates(filter.candidates());
        check_holds_exactly(&ConcurrentFilter::from(filter).to_bytes(), &held);

        let keys: Vec<Prehashed> =
            held.0.iter().rev().flat_map(|(&hash, &copies)| vec![Prehashed(hash); copies]).collect();
        let distinct = Copies(held.0.keys().map(|&hash| (hash, 1)).collect());
        match builder.clone().build_from(&keys) {
            Ok(built) => check_holds_exactly(&built.to_bytes(), &distinct),
            Err(error) => {
                let (mut inserted, hashes) =
                    (builder.capacity(distinct.total()).build().expect("in range"), distinct.0.keys());
                assert!(
                    error == BuildError::KeysCollide
                        && !hashes.into_iter().all(|&hash| inserted.insert(Prehashed(hash)).is_ok())
                );
            }
        }
    }
}

/// One batch that takes a cuckoo filter from nearly full to full, so that its keys' searches cross.
/// Random [`Operations`] seldom get there.
#[derive(Arbitrary, Debug)]
pub struct NearlyFull {
    semi_sorted: bool,
    #[arbitrary(with = |bytes: &mut Unstructured<'_>| bytes.int_in_range(8..=32))]
    bits: u64,
    #[arbitrary(with = |bytes: &mut Unstructured<'_>| bytes.int_in_range(30..=100))]
    groups: u64,
    seed: u64,
}

impl Target for NearlyFull {
    fn check(&self) {
        let Self { semi_sorted, bits, groups, seed } = *self;
        let geometry = Geometry { semi_sorted, bits, slots: 4, sides: 2, groups };
        let entries = groups * geometry.sides * geometry.slots;
        let runs = [KeyRun::words(0, entries * 9 / 10), KeyRun::words(entries, entries / 10)];
        replay(CuckooSetup { geometry, seed }.replicas(), &runs.map(|run| Step::Keys(Verb::Insert, Via::Slices, run)));
    }
}

#[derive(Arbitrary, Debug)]
pub(crate) struct BlockedSetup {
    #[arbitrary(with = |bytes: &mut Unstructured<'_>| pick(bytes, &[2, 2, 3, 3, 4, 5, 7, 12, 19, 40]))]
    lines: u64,
    #[arbitrary(with = edgy_word)]
    seed: u64,
}

impl Setup for BlockedSetup {
    fn empty_file(&self) -> Vec<u8> {
        blocked::empty_file(self.lines, None, self.seed)
    }
}

/// Operations on a blocked filter.
#[derive(Arbitrary, Debug)]
pub struct Blocked {
    filter: BlockedSetup,
    #[arbitrary(with = until_the_end)]
    steps: Vec<Step<KeyRun>>,
}

impl Target for Blocked {
    fn check(&self) {
        replay(self.filter.typed_replicas(), &self.steps);
    }
}

/// Any shape that a file may have. With many quotients and few slots, spills are common.
impl Arbitrary<'_> for blocked::Shape {
    fn arbitrary(bytes: &mut Unstructured<'_>) -> arbitrary::Result<Self> {
        let bits = if bytes.ratio(1u8, 3)? { 10 } else { bytes.int_in_range(7..=20)? };
        let most_slots = (464 / (bits + 1)).min(55);
        let slots = if bytes.arbitrary()? {
            most_slots - bytes.int_in_range(0..=2)?
        } else {
            bytes.int_in_range(16..=most_slots)?
        };
        let most_quotients = (480 - slots * (bits + 1)).min(96 - slots).min(48);
        let quotients = if bytes.ratio(1u8, 4)? { bytes.int_in_range(16..=most_quotients)? } else { most_quotients };
        Ok(Self { bits, slots, quotients })
    }
}

#[derive(Arbitrary, Debug)]
pub(crate) struct SortedLinesSetup {
    table: BlockedSetup,
    shape: blocked::Shape,
}

impl Setup for SortedLinesSetup {
    fn empty_file(&self) -> Vec<u8> {
        blocked::empty_file(self.table.lines, Some(self.shape), self.table.seed)
    }
}

/// Operations on a blocked filter with semi-sorted lines.
#[derive(Arbitrary, Debug)]
pub struct SortedLines {
    filter: SortedLinesSetup,
    #[arbitrary(with = until_the_end)]
    steps: Vec<Step<KeyRun>>,
}

impl Target for SortedLines {
    fn check(&self) {
        replay(self.filter.typed_replicas(), &self.steps);
    }
}

#[derive(Debug)]
pub(crate) struct GrowingSetup {
    layout: Layout,
    seed: u64,
    /// Small enough that segments split and join in a short run.
    split_entries: u64,
    origin: Origin,
}

#[derive(Debug)]
enum Origin {
    Builder {
        capacity: usize,
        rate: f64,
        grow_to: Option<usize>,
        max_keys: Option<usize>,
        spare_memory: Option<usize>,
    },
    /// Tiny layers with short fingerprints. Keys that collide across layers are what can lose one.
    Version1 {
        layers: u8,
        bits: u64,
        groups: u64,
    },
}

impl Arbitrary<'_> for GrowingSetup {
    fn arbitrary(bytes: &mut Unstructured<'_>) -> arbitrary::Result<Self> {
        let origin = if bytes.ratio(1u8, 3)? {
            Origin::Version1 {
                layers: bytes.int_in_range(1..=4)?,
                bits: bytes.int_in_range(5..=7)?,
                groups: bytes.int_in_range(1..=3)?,
            }
        } else {
            Origin::Builder {
                capacity: pick(bytes, &[0, 1, 10, 60, 250])?,
                rate: pick(bytes, &[0.9, 0.5, 0.5, 0.1, 0.001, 1e-5, 3e-8])?,
                grow_to: pick(bytes, &[Some(0), Some(0), None, Some(300), Some(5000)])?,
                max_keys: pick(bytes, &[None, None, None, Some(40), Some(300)])?,
                spare_memory: pick(bytes, &[None, None, None, None, Some(0), Some(100), Some(700), Some(3000)])?,
            }
        };
        let layout = pick(bytes, &[Layout::Packed, Layout::Packed, Layout::SemiSorted])?;
        Ok(Self { layout, seed: edgy_word(bytes)?, split_entries: pick(bytes, &[40, 40, 150, 32_000])?, origin })
    }
}

impl Setup for GrowingSetup {
    fn empty_file(&self) -> Vec<u8> {
        let filter = match self.origin {
            Origin::Builder { capacity, rate, grow_to, max_keys, spare_memory } => {
                let builder = GrowingFilter::builder().capacity(capacity).false_positive_rate(rate);
                let builder = grow_to.into_iter().fold(builder, |builder, keys| builder.grow_to(keys));
                let mut filter = builder.layout(self.layout).seed(self.seed).build().expect("in range");
                filter.set_max_keys(max_keys);
                filter.set_memory_limit(spare_memory.map(|spare| filter.size_in_bytes() + spare));
                filter
            }
            Origin::Version1 { layers, bits, groups } => {
                let first =
                    Geometry { semi_sorted: self.layout == Layout::SemiSorted, bits, slots: 4, sides: 2, groups };
                GrowingFilter::from_bytes(&growing::empty_version_1(first, layers, self.seed)).expect("it opens")
            }
        };
        let mut file = filter.to_bytes();
        growing::set_split_entries(&mut file, self.split_entries);
        file
    }

    fn model(_empty_file: &[u8]) -> Box<dyn Model> {
        Box::new(GrowingModel::default())
    }
}

/// Operations on a growing filter.
#[derive(Arbitrary, Debug)]
pub struct Growth {
    filter: GrowingSetup,
    #[arbitrary(with = until_the_end)]
    steps: Vec<Step<KeyRun>>,
}

impl Target for Growth {
    fn check(&self) {
        replay(self.filter.typed_replicas(), &self.steps);
    }
}
