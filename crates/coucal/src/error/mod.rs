//! What can go wrong.

mod build;
mod keys;
mod load;
mod merge;
#[cfg(feature = "patch")]
mod patch;

pub use build::*;
pub use keys::*;
pub use load::*;
pub use merge::*;
#[cfg(feature = "patch")]
pub use patch::*;
