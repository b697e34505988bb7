//! Each group of methods, written once with its docs, as a macro.
//!
//! A macro holds only signatures, docs and one-line calls. Those that take a visibility serve both a trait and the
//! structs, so that users need no import for the usual methods. `use methods::*` brings in the macros, and every name
//! that they use.

mod building;
mod changing;
mod defining;
#[cfg(feature = "patch")]
mod patching;
mod reading;
mod saving;

pub(crate) use alloc::vec::Vec;
pub(crate) use core::fmt;
pub(crate) use core::hash::{BuildHasher, Hash};
#[cfg(feature = "std")]
pub(crate) use std::{io, path::Path};

pub(crate) use coucal_core::geometry::Layout;
pub(crate) use coucal_simd::Backend;

#[cfg(feature = "patch")]
pub(crate) use self::patching::*;
pub(crate) use self::{building::*, changing::*, defining::*, reading::*, saving::*};
pub(crate) use super::options::Options;
pub(crate) use super::{Filter, FilterMut, Remove, lookups, updates};
pub(crate) use crate::error::*;
pub(crate) use crate::format::{self, FileHeader, Reader, SavedFilter};
pub(crate) use crate::key::{Hashed, Key, KeyHasher, KeyType, Labels, Stable, TOKEN, Token, TypedHasher};
pub(crate) use crate::kinds::{Kind, Storage};
pub(crate) use crate::table::{Estimate, Lookups, Table, Updates, stored_limit, supported, to_usize};
