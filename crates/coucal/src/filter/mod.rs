//! The traits for code that works with any kind of filter.

mod answers;
mod iter;
mod lookups;
mod updates;

pub use lookups::Filter;
pub use updates::FilterMut;
