//! One module for each fuzz target.

pub(crate) mod chunks;
pub(crate) mod codec;
pub(crate) mod files;
pub(crate) mod growth;
pub(crate) mod kernels;
pub(crate) mod map;
pub(crate) mod operations;
