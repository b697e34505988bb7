//! The filters to choose from, sized by their constructors' own code, and the rule that picks one.

use anyhow::Result;
use coucal::{AnyBuilder, FilterKind, Layout};
use serde::Serialize;
use thousands::Separable;

use crate::report;

/// A saving smaller than this is not worth the semi-sorted layout's slower operations.
const WORTH_SAVING: u64 = 1_000_000;

/// A table larger than this is mostly outside the CPU's caches.
const CACHE_BYTES: u64 = 16_000_000;

#[derive(Clone, Copy)]
pub struct Need {
    pub items: usize,
    pub rate: f64,
    pub deletes: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Choice {
    Bloom,
    CountingBloom,
    Packed,
    SemiSorted,
    Blocked,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Estimate {
    pub size_in_bytes: u64,
    pub bits_per_key: f64,
    pub expected_rate: f64,
    /// For a key that is present. A Bloom filter stops early for most others.
    pub reads_per_lookup: u32,
}

#[derive(Serialize)]
pub struct Recommendation {
    pub name: &'static str,
    pub reason: String,
    pub rust: String,
}

impl Choice {
    pub const ALL: [Self; 5] = [Self::Bloom, Self::CountingBloom, Self::Packed, Self::SemiSorted, Self::Blocked];

    pub fn name(self) -> &'static str {
        match self {
            Self::Bloom => "Bloom",
            Self::CountingBloom => "counting Bloom",
            Self::Packed => "packed cuckoo",
            Self::SemiSorted => "semi-sorted cuckoo",
            Self::Blocked => "blocked cuckoo",
        }
    }

    pub fn kind(self) -> FilterKind {
        match self {
            Self::Bloom => FilterKind::Bloom,
            Self::CountingBloom => FilterKind::CountingBloom,
            Self::Packed | Self::SemiSorted => FilterKind::Cuckoo,
            Self::Blocked => FilterKind::Blocked,
        }
    }

    pub fn builder(self, need: Need) -> AnyBuilder {
        let layout = (self == Self::SemiSorted).then_some(Layout::SemiSorted);
        AnyBuilder::new(self.kind()).layout(layout).capacity(need.items).false_positive_rate(need.rate)
    }

    pub fn estimate(self, need: Need) -> Result<Estimate> {
        let coucal::Estimate { size_in_bytes, expected_false_positive_rate: expected_rate, reads_per_lookup, .. } =
            self.builder(need).estimate()?;
        Ok(Estimate {
            size_in_bytes,
            bits_per_key: report::bits_per_key(size_in_bytes, need.items),
            expected_rate,
            reads_per_lookup,
        })
    }

    fn rust(self, Need { items, rate, .. }: Need) -> String {
        let items = items.separate_with_underscores();
        let expression = match self {
            Self::Bloom => format!("BloomFilter::new({items}, {rate:?})"),
            Self::CountingBloom => format!("CountingBloomFilter::new({items}, {rate:?})"),
            Self::Blocked => format!("BlockedFilter::new({items}, {rate:?})"),
            Self::Packed => format!("CuckooFilter::new({items}, {rate:?})"),
            Self::SemiSorted => format!(
                "CuckooFilter::builder().capacity({items}).false_positive_rate({rate:?}).layout(coucal::Layout::SemiSorted).build()"
            ),
        };
        format!("let filter = coucal::{expression}?;")
    }
}

impl Need {
    /// What the table of sizes does not show.
    pub fn remarks(self) -> Vec<String> {
        let size = |choice: Choice| choice.estimate(self).ok().map(|estimate| estimate.size_in_bytes);
        let blocked = size(Choice::Blocked).filter(|&bytes| bytes > CACHE_BYTES).map(|bytes| {
            format!(
                "For the fastest lookups at this size, take the blocked filter: one memory read a key, in {}.",
                report::bytes(bytes)
            )
        });
        blocked.into_iter().collect()
    }

    /// The smallest filter that does the job, but packed in place of semi-sorted where little is saved.
    pub fn recommend(self) -> Result<Recommendation> {
        let fit = |choice: &Choice| choice.kind().can_remove() || !self.deletes;
        let size = |choice: Choice| choice.estimate(self).map(|estimate| estimate.size_in_bytes);
        let mut sizes: Vec<(u64, Choice)> =
            Choice::ALL.into_iter().filter(fit).filter_map(|choice| Some((size(choice).ok()?, choice))).collect();
        sizes.sort_by_key(|&(bytes, _)| bytes);
        let scope = if self.deletes { "filter here that can delete" } else { "filter here" };
        let (choice, reason) = match sizes[..] {
            [(least, Choice::SemiSorted), (packed, Choice::Packed), ..] if packed - least < WORTH_SAVING => (
                Choice::Packed,
                format!(
                    "Only the semi-sorted layout is smaller, and it is slower and saves just {}.",
                    report::bytes(packed - least)
                ),
            ),
            [(least, Choice::SemiSorted), ..] => (
                Choice::SemiSorted,
                format!(
                    "It is the smallest {scope}. The packed layout is faster, for {} more.",
                    report::bytes(size(Choice::Packed)? - least)
                ),
            ),
            [(_, Choice::Packed), ..] => (Choice::Packed, format!("It is the smallest {scope}.")),
            [(_, Choice::Blocked), ..] => (Choice::Blocked, format!("It is the smallest {scope}.")),
            [(_, choice), ..] => (choice, format!("It is the smallest {scope} at this count and rate.")),
            // Bloom filters have the widest limits, so their error is the one to show.
            [] => return Err(size(Choice::CountingBloom).expect_err("it is fit for every need")),
        };
        Ok(Recommendation { name: choice.name(), reason, rust: choice.rust(self) })
    }
}
