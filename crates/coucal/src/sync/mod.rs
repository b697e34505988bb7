//! What the tables that threads share have in common.

pub(crate) mod locks;
pub(crate) mod memory;
pub(crate) mod packing;
