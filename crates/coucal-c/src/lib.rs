//! The C interface of coucal. `include/coucal.h` is generated from this crate, and states its rules.
//!
//! Every function is safe to call if its pointers are null or valid, and the header's rules are kept.
#![allow(clippy::missing_safety_doc, reason = "the one rule above holds for every function")]

#[allow(unsafe_code)]
mod expiring;
#[allow(unsafe_code)]
mod filters;
mod handle;
#[allow(unsafe_code)]
mod keys;
mod options;
#[allow(unsafe_code)]
mod patches;
#[allow(unsafe_code)]
mod pointers;
#[allow(unsafe_code)]
mod status;
