//! One module for each command, with its arguments and its help.

pub mod bench;
pub mod build;
pub mod dedup;
pub mod info;
pub mod merge;
pub mod patch;
pub mod plan;
pub mod query;
pub mod update;
