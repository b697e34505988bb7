//! Creating, saving, opening and freeing filters.

use std::ffi::c_char;

use coucal::{AnyFilter, AnyView};

use crate::handle::{Contents, Handle};
use crate::options::Options;
use crate::pointers::{self, array, output, shared};
use crate::status::{Failure, Status, guarded};

fn boxed(contents: Contents) -> *mut Handle {
    Box::into_raw(Box::new(Handle(contents)))
}

/// Makes an empty filter for `capacity` keys. Give a secret `seed` if others choose the keys, and otherwise 0,
/// which stands for the default seed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn coucal_create(
    kind: u32,
    capacity: usize,
    false_positive_rate: f64,
    seed: u64,
    filter: *mut *mut Handle,
) -> Status {
    let options = Options { kind, capacity, false_positive_rate, seed, ..Options::default() };
    // SAFETY: the caller's pointers are null or valid.
    unsafe { coucal_create_with(&options, filter) }
}

/// The same, with more settings.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn coucal_create_with(options: *const Options, filter: *mut *mut Handle) -> Status {
    // SAFETY: the caller's pointers are null or valid.
    guarded(|| unsafe {
        output(filter, "filter")?.write(boxed(Contents::Owned(shared(options, "options")?.builder()?.build()?)));
        Ok(())
    })
}

/// Reads a filter file of any kind, and verifies it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn coucal_load(path: *const c_char, filter: *mut *mut Handle) -> Status {
    // SAFETY: the caller's pointers are null or valid.
    guarded(|| unsafe {
        output(filter, "filter")?.write(boxed(Contents::Owned(AnyFilter::load(pointers::path(path)?)?)));
        Ok(())
    })
}

/// Answers lookups from the bytes of a filter file, at any alignment, without copying them.
/// The bytes must stay alive and unchanged until coucal_free(). With `verify` they are all read once, for
/// the checksum. Without it, a damaged file gives wrong answers, but is never read out of bounds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn coucal_view(
    bytes: *const u8,
    length: usize,
    verify: bool,
    filter: *mut *mut Handle,
) -> Status {
    // SAFETY: the caller's pointers are null or valid.
    guarded(|| unsafe {
        let open = if verify { AnyView::new } else { AnyView::new_unverified };
        output(filter, "filter")?.write(boxed(Contents::View(open(array(bytes, length, "bytes")?)?)));
        Ok(())
    })
}

/// Writes a filter to a file. An old file is replaced in one step, so a crash leaves one or the other.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn coucal_save(filter: *const Handle, path: *const c_char) -> Status {
    // SAFETY: the caller's pointers are null or valid.
    guarded(|| unsafe {
        shared(filter, "filter")?
            .owned()?
            .save(pointers::path(path)?)
            .map_err(|error| Failure::new(Status::CoucalIo, error))
    })
}

/// How many keys the filter holds, counting copies.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn coucal_len(filter: *const Handle, keys: *mut usize) -> Status {
    // SAFETY: the caller's pointers are null or valid.
    guarded(|| unsafe {
        output(keys, "keys")?.write(shared(filter, "filter")?.len());
        Ok(())
    })
}

/// How the filter reads text: one of the COUCAL_KEY_ values.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn coucal_key_type(filter: *const Handle, key_type: *mut u32) -> Status {
    // SAFETY: the caller's pointers are null or valid.
    guarded(|| unsafe {
        output(key_type, "key_type")?.write(shared(filter, "filter")?.key_type().code().into());
        Ok(())
    })
}

/// Frees a filter or a view. A null pointer is ignored, as by free().
#[unsafe(no_mangle)]
pub unsafe extern "C" fn coucal_free(filter: *mut Handle) {
    if !filter.is_null() {
        // SAFETY: every handle comes from `boxed`, and the caller gives it up.
        drop(unsafe { Box::from_raw(filter) });
    }
}
