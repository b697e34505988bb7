//! A kind that is chosen while the program runs, and what coucal's own front ends need.

mod builder;
mod filter;
#[cfg(feature = "patch")]
mod patches;
#[cfg(feature = "growing")]
pub(crate) mod pieces;
mod view;

pub use builder::AnyBuilder;
pub use filter::AnyFilter;
pub use view::AnyView;
