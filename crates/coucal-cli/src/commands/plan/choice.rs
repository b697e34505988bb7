//! The filters to choose from, sized by their constructors' own code, and the rule that picks one.

use std::time::Duration;

use anyhow::Result;
use coucal::{AnyBuilder, FilterKind, Layout};
use serde::Serialize;
use thousands::Separable;

use crate::report;

/// A saving smaller than this is not worth the semi-sorted layout's slower operations.
const WORTH_SAVING: u64 = 1_000_000;

/// A table larger than this is mostly outside the CPU's caches.
const CACHE_BYTES: u64 = 16_000_000;

const SEMI_SORTED: &str = "layout(coucal::Layout::SemiSorted)";

#[derive(Clone, Copy)]
pub struct Need {
    pub items: usize,
    pub rate: f64,
    pub deletes: bool,
    /// Keys come many at a time.
    pub batches: bool,
    /// Keys come and go while the filter is full.
    pub churn: bool,
    /// Keys leave after this long, and `items` come in that time.
    pub window: Option<Duration>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Choice {
    Bloom,
    CountingBloom,
    Packed,
    SemiSorted,
    Blocked,
    SemiSortedBlocked,
    Expiring,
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
    /// Those whose keys stay.
    pub const ALL: [Self; 6] =
        [Self::Bloom, Self::CountingBloom, Self::Packed, Self::SemiSorted, Self::Blocked, Self::SemiSortedBlocked];

    pub fn name(self) -> &'static str {
        match self {
            Self::Bloom => "Bloom",
            Self::CountingBloom => "counting Bloom",
            Self::Packed => "packed cuckoo",
            Self::SemiSorted => "semi-sorted cuckoo",
            Self::Blocked => "blocked cuckoo",
            Self::SemiSortedBlocked => "semi-sorted blocked",
            Self::Expiring => "expiring",
        }
    }

    pub fn kind(self) -> FilterKind {
        match self {
            Self::Bloom => FilterKind::Bloom,
            Self::CountingBloom => FilterKind::CountingBloom,
            Self::Packed | Self::SemiSorted => FilterKind::Cuckoo,
            Self::Blocked | Self::SemiSortedBlocked => FilterKind::Blocked,
            Self::Expiring => FilterKind::Expiring,
        }
    }

    pub fn builder(self, need: Need) -> AnyBuilder {
        let layout = match self {
            Self::Bloom | Self::CountingBloom | Self::Expiring => None,
            Self::Packed | Self::Blocked => Some(Layout::Packed),
            Self::SemiSorted | Self::SemiSortedBlocked => Some(Layout::SemiSorted),
        };
        // With time standing still, a measurement loses no key however long it takes.
        let expires = self.kind().expires();
        let builder = AnyBuilder::new(self.kind()).window(need.window.filter(|_| expires)).manual_clock(expires);
        builder.layout(layout).capacity(need.items).false_positive_rate(need.rate)
    }

    pub fn estimate(self, need: Need) -> Result<Estimate> {
        let coucal::Estimate { size_in_bytes, expected_false_positive_rate: expected_rate, reads_per_lookup, .. } =
            self.builder(need).estimate()?;
        let bits_per_key = report::bits_per_key(size_in_bytes, need.items);
        Ok(Estimate { size_in_bytes, bits_per_key, expected_rate, reads_per_lookup })
    }

    fn rust(self, Need { items, rate, window, .. }: Need) -> String {
        let (items, seconds) = (items.separate_with_underscores(), window.unwrap_or_default().as_secs_f64());
        let size = format!("capacity({items}).false_positive_rate({rate:?})");
        let window = format!("window(std::time::Duration::from_secs_f64({seconds:?}))");
        let call = match self {
            Self::SemiSorted | Self::SemiSortedBlocked => format!("builder().{size}.{SEMI_SORTED}.build()"),
            Self::Expiring => format!("builder().{window}.{size}.build()"),
            _ => format!("new({items}, {rate:?})"),
        };
        format!("let filter = coucal::{:?}Filter::{call}?;", self.kind())
    }
}

impl Need {
    fn size(self, choice: Choice) -> Result<u64> {
        choice.estimate(self).map(|estimate| estimate.size_in_bytes)
    }

    /// Whether a blocked filter's one read a key would beat a cuckoo filter's two.
    fn is_large(self) -> bool {
        self.size(Choice::SemiSortedBlocked).is_ok_and(|bytes| bytes > CACHE_BYTES)
    }

    /// What the table of sizes does not show.
    pub fn remarks(self) -> Vec<String> {
        let remark = if self.window.is_some() {
            None
        } else if !self.batches && !self.churn {
            self.is_large().then(|| "At this size, --batches or --churn would change the answer.".to_owned())
        } else {
            let size = self.size(Choice::Blocked).ok().filter(|_| self.is_large());
            size.map(|bytes| format!("The blocked cuckoo filter is faster still, in {}.", report::bytes(bytes)))
        };
        remark.into_iter().collect()
    }

    /// A blocked filter where the use suits it. Otherwise it is the smallest filter that does the job,
    /// but the packed cuckoo filter where a semi-sorted one saves little.
    pub fn recommend(self) -> Result<Recommendation> {
        let choose = |choice: Choice, reason: &str| {
            let (name, reason, rust) = (choice.name(), reason.to_owned(), choice.rust(self));
            self.size(choice).map(|_| Recommendation { name, reason, rust })
        };
        if self.window.is_some() {
            return choose(Choice::Expiring, "Any other would need a queue of its keys, to remove them.");
        } else if (self.batches || self.churn) && self.is_large() {
            return choose(
                Choice::SemiSortedBlocked,
                "At this size it is faster, as it mostly reads memory once a key.",
            );
        } else if self.churn && self.size(Choice::Blocked).is_ok() {
            return choose(Choice::Blocked, "It replaces keys fastest, and at this size its extra memory is little.");
        }
        let fit = |choice: &Choice| choice.kind().can_remove() || !self.deletes;
        let sizes = Choice::ALL.into_iter().filter(fit).filter_map(|choice| Some((self.size(choice).ok()?, choice)));
        let Some((least, smallest)) = sizes.min_by_key(|&(bytes, _)| bytes) else {
            // Bloom filters have the widest limits, so their error is the one to show.
            return Err(self.size(Choice::CountingBloom).expect_err("it is fit for every need"));
        };
        let scope = if self.deletes { "filter here that can delete" } else { "filter here" };
        let is_semi_sorted = matches!(smallest, Choice::SemiSorted | Choice::SemiSortedBlocked);
        let saving = self.size(Choice::Packed).ok().filter(|_| is_semi_sorted).map(|bytes| bytes - least);
        let (amount, best) = (report::bytes(saving.unwrap_or(0)), format!("It is the smallest {scope}"));
        match saving.map(|saving| saving >= WORTH_SAVING) {
            Some(false) => choose(Choice::Packed, &format!("The smallest {scope} is slower, and saves just {amount}.")),
            Some(true) => choose(smallest, &format!("{best}. The packed cuckoo filter is faster, for {amount} more.")),
            None => choose(smallest, &format!("{best} at this count and rate.")),
        }
    }
}
