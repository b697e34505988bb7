//! The differential harness of coucal. It replays a sequence of operations on every backend that the CPU
//! has, one key at a time and in batches, and checks each result against an exact model.
//!
//! [`Scenario`] runs it on your own [`Key`](coucal::Key) type. Everything else here is coucal's own test
//! code, and may change in any release.

#[doc(hidden)]
pub mod damage;
mod keys;
mod models;
#[doc(hidden)]
pub mod reference;
mod replicas;
mod scenario;
mod spellings;
mod steps;
#[doc(hidden)]
pub mod targets;

pub use scenario::Scenario;
