//! The kinds of filter, as the type parameters of [`FilterOf`](crate::FilterOf) name them.
//!
//! A kind is a table that knows only hashes. Use it through its alias, such as [`CuckooFilter`](crate::CuckooFilter).

pub(crate) mod blocked;
pub(crate) mod bloom;
pub(crate) mod cuckoo;
pub(crate) mod expiring;
pub(crate) mod growing;

pub(crate) mod kind;
pub(crate) mod params;
pub(crate) mod state;
pub(crate) mod threads;

pub use blocked::Blocked;
pub use bloom::{Bloom, CountingBloom};
pub use cuckoo::Cuckoo;
pub use expiring::Expiring;
pub use growing::Growing;

pub use crate::api::access::*;

/// Each kind's aliases, which the crate's root exports.
pub(crate) mod aliases {
    pub use super::blocked::filter::*;
    pub use super::bloom::filter::*;
    pub use super::cuckoo::filter::*;
    pub use super::expiring::filter::*;
    pub use super::growing::filter::*;
}

/// Hands the list of kinds, each with its alias, to another macro.
macro_rules! with_every_kind {
    ($define:ident) => {
        $define! {
            Cuckoo: CuckooFilter,
            Growing: GrowingFilter,
            Bloom: BloomFilter,
            CountingBloom: CountingBloomFilter,
            Blocked: BlockedFilter,
            Expiring: ExpiringFilter,
        }
    };
}
pub(crate) use with_every_kind;
