//! Inserts for keys that are never removed, and the clock of an expiring filter.

use std::ffi::c_char;
use std::time::Duration;

use coucal::FilterMut;

use crate::handle::Handle;
use crate::keys::text;
use crate::pointers::{array, exclusive, output};
use crate::status::{Failure, Status, guarded};

/// Stores a key unless it seems present, and says whether it did. It does not renew a key in an expiring filter.
/// Never remove a key that was not stored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn coucal_insert_unique_u64(filter: *mut Handle, key: u64, stored: *mut bool) -> Status {
    // SAFETY: the caller's pointers are null or valid.
    guarded(|| unsafe {
        output(stored, "stored")?.write(exclusive(filter, "filter")?.writable()?.insert_unique(key)?);
        Ok(())
    })
}

/// The same for bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn coucal_insert_unique_bytes(
    filter: *mut Handle,
    key: *const u8,
    length: usize,
    stored: *mut bool,
) -> Status {
    // SAFETY: the caller's pointers are null or valid.
    guarded(|| unsafe {
        output(stored, "stored")?
            .write(exclusive(filter, "filter")?.writable()?.insert_unique(array(key, length, "key")?)?);
        Ok(())
    })
}

/// The same for text.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn coucal_insert_unique_text(
    filter: *mut Handle,
    key: *const c_char,
    length: usize,
    stored: *mut bool,
) -> Status {
    // SAFETY: the caller's pointers are null or valid.
    guarded(|| unsafe {
        output(stored, "stored")?.write(exclusive(filter, "filter")?.writable()?.insert_unique(text(key, length)?)?);
        Ok(())
    })
}

/// Stores a key in an expiring filter for a lifetime of its own, up to the window.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn coucal_insert_for_u64(filter: *mut Handle, key: u64, nanoseconds: u64) -> Status {
    // SAFETY: the caller's pointers are null or valid.
    guarded(|| unsafe {
        Ok(exclusive(filter, "filter")?.expiring()?.insert_for(key, Duration::from_nanos(nanoseconds))?)
    })
}

/// The same for bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn coucal_insert_for_bytes(
    filter: *mut Handle,
    key: *const u8,
    length: usize,
    nanoseconds: u64,
) -> Status {
    // SAFETY: the caller's pointers are null or valid.
    guarded(|| unsafe {
        Ok(exclusive(filter, "filter")?
            .expiring()?
            .insert_for(array(key, length, "key")?, Duration::from_nanos(nanoseconds))?)
    })
}

/// The same for text.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn coucal_insert_for_text(
    filter: *mut Handle,
    key: *const c_char,
    length: usize,
    nanoseconds: u64,
) -> Status {
    // SAFETY: the caller's pointers are null or valid.
    guarded(|| unsafe {
        Ok(exclusive(filter, "filter")?
            .expiring()?
            .insert_for(text(key, length)?, Duration::from_nanos(nanoseconds))?)
    })
}

/// Moves an expiring filter's clock to a time since the epoch. An earlier time than the clock's changes nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn coucal_advance_to(filter: *mut Handle, nanoseconds: u64) -> Status {
    // SAFETY: the caller's pointers are null or valid.
    guarded(|| unsafe {
        let moved = exclusive(filter, "filter")?.expiring()?.advance_to(Duration::from_nanos(nanoseconds));
        moved.map_err(|error| Failure::new(Status::CoucalInvalidArgument, error))
    })
}
