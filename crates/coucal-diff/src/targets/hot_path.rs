//! Keys that were hashed by another filter, prefetching, and batches of every short length.

use std::time::Duration;

use arbitrary::{Arbitrary, Unstructured};
use coucal::front_end::Spelling;
use coucal::{AnyBuilder, AnyFilter, AnyView, Backend, ConcurrentFilter, ConcurrentGrowingFilter, Filter, FilterKind};
use coucal::{FilterMut, Hashed, Key, KeyType, Prehashed};

use super::Target;
use crate::keys::{mix, pick};
use crate::replicas::check_batch;
use crate::{reference, spellings};

/// Enough keys that every kind prefetches.
const LARGE_CAPACITY: usize = 350_000;

/// What decides a key's hash in a filter.
#[derive(Clone, Copy, Debug)]
struct Hashing {
    seed: u64,
    key_type: KeyType,
    /// Whether it comes from a file of version 1 or 2, and so may hold text as it stands.
    may_hold_raw_text: bool,
}

impl Arbitrary<'_> for Hashing {
    fn arbitrary(bytes: &mut Unstructured<'_>) -> arbitrary::Result<Self> {
        Ok(Self {
            seed: pick(bytes, &[0, 7])?,
            key_type: pick(bytes, KeyType::ALL)?,
            may_hold_raw_text: bytes.ratio(1u8, 3)?,
        })
    }
}

impl Hashing {
    fn empty(self, builder: AnyBuilder) -> AnyFilter {
        let mut file =
            builder.seed(self.seed).key_type(self.key_type).build().expect("the settings are sound").to_bytes();
        if self.may_hold_raw_text {
            file[13] = 0;
            reference::reseal(&mut file);
        }
        AnyFilter::from_bytes(&file).expect("it opens")
    }
}

/// One type for several forms of key, so that the checks are compiled once.
#[derive(Debug)]
enum MixedKey {
    Number(u64),
    Text(String),
    Bytes(Vec<u8>),
}

impl Key for MixedKey {
    fn stable_hash(&self, seed: u64) -> u64 {
        match self {
            Self::Number(number) => number.stable_hash(seed),
            Self::Text(text) => text.stable_hash(seed),
            Self::Bytes(bytes) => bytes.stable_hash(seed),
        }
    }

    fn as_u64(&self) -> Option<u64> {
        if let Self::Number(number) = self { Some(*number) } else { None }
    }

    fn spelling(&self) -> Option<Spelling<'_>> {
        match self {
            Self::Number(_) => None,
            Self::Text(text) => text.spelling(),
            Self::Bytes(bytes) => bytes.spelling(),
        }
    }
}

/// One filter hashes some keys, and another is given them. It must behave as if it had been given the keys themselves.
#[derive(Arbitrary, Debug)]
pub struct HotPath {
    #[arbitrary(with = |bytes: &mut Unstructured<'_>| pick(bytes, FilterKind::ALL))]
    kind: FilterKind,
    layout: u8,
    #[arbitrary(with = |bytes: &mut Unstructured<'_>| bytes.ratio(1u8, 4))]
    is_large: bool,
    #[arbitrary(with = |bytes: &mut Unstructured<'_>| bytes.int_in_range(0..=100))]
    length: u64,
    user: Hashing,
    /// If there is none, the keys are hashed by a new filter with the user's seed and key type.
    maker: Option<Hashing>,
    /// Picks the form of each key.
    salt: u8,
}

fn check_lookups(filter: &impl Filter, keys: &[Hashed<&MixedKey>], expected: &[bool], what: impl std::fmt::Display) {
    keys.iter().for_each(|key| filter.prefetch(key));
    assert!(keys.iter().map(|key| filter.contains(key)).eq(expected.iter().copied()), "single lookups in {what}");
    check_batch(filter, keys, expected, what);
}

impl HotPath {
    fn key(&self, n: u64, other_type: KeyType) -> MixedKey {
        let text = |key_type| spellings::valid(key_type, 3 * n).0;
        match if self.salt < 4 { self.salt.into() } else { mix(n, self.salt.into()) % 4 } {
            0 => MixedKey::Number(n),
            1 => MixedKey::Text(text(self.user.key_type)),
            2 => MixedKey::Text(text(other_type)),
            _ => MixedKey::Bytes(text(other_type).into()),
        }
    }

    fn builder(&self) -> AnyBuilder {
        let (kind, layouts) = (self.kind, self.kind.layouts());
        AnyBuilder::new(kind)
            .capacity(if self.is_large { LARGE_CAPACITY } else { 300 })
            .layout(layouts.get(usize::from(self.layout % 2)).copied())
            .window(kind.expires().then_some(Duration::from_secs(600)))
            .manual_clock(kind.expires())
    }
}

impl Target for HotPath {
    fn check(&self) {
        let maker = self.maker.unwrap_or(Hashing { may_hold_raw_text: false, ..self.user });
        let keys = Vec::from_iter((0..self.length).map(|n| self.key(n, maker.key_type)));
        let maker = maker.empty(AnyBuilder::new(FilterKind::Cuckoo).capacity(1));
        let hashed = Vec::from_iter(keys.iter().map(|key| maker.hash_key(key)));

        let mut plain = self.user.empty(self.builder());
        let raw = keys.iter().step_by(5).map(|key| Prehashed(key.stable_hash(self.user.seed)));
        plain.insert_iter(raw).expect("there is room");
        let (mut filter, third) = (plain.clone(), keys.len() / 3);
        assert_eq!(filter.insert_many(&hashed[..third]), plain.insert_many(&keys[..third]));
        for (hashed, key) in hashed.iter().zip(&keys).skip(third).step_by(2) {
            assert_eq!(filter.insert(hashed), plain.insert(key));
        }

        let expected = Vec::from_iter(keys.iter().map(|key| plain.contains(key)));
        for backend in Backend::available() {
            filter.set_backend(backend).expect("an available backend");
            check_lookups(&filter, &hashed, &expected, backend);
        }
        let file = filter.to_bytes();
        check_lookups(&AnyView::new(&file).expect("it opens"), &hashed, &expected, "a view");
        if let Ok(shared) = ConcurrentFilter::from_bytes(&file) {
            check_lookups(&shared, &hashed, &expected, "a shared filter");
        } else if let Ok(shared) = ConcurrentGrowingFilter::from_bytes(&file) {
            check_lookups(&shared, &hashed, &expected, "a shared growing filter");
        }

        assert_eq!(filter.remove_many(&hashed[..third]), plain.remove_many(&keys[..third]));
        assert!(filter.to_bytes() == plain.to_bytes(), "hashed keys left other bytes");
    }
}
