//! Inserting, removing and looking up each type of key.

use std::ffi::c_char;
use std::marker::PhantomData;

use coucal::Key;
use coucal::front_end::Spelling;

use crate::handle::Handle;
use crate::pointers::{answers, array, exclusive, output, shared};
use crate::status::{Failure, Status, guarded};

/// A key that is a string of bytes, or text.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Bytes {
    data: *const u8,
    length: usize,
}

/// A key whose bytes are valid for `'a`. The filter's key type applies to it if it is `TEXT`.
#[repr(transparent)]
pub(crate) struct Checked<'a, const TEXT: bool>(Bytes, PhantomData<&'a [u8]>);

impl<'a, const TEXT: bool> Checked<'a, TEXT> {
    fn new(bytes: &'a [u8]) -> Self {
        Self(Bytes { data: bytes.as_ptr(), length: bytes.len() }, PhantomData)
    }

    #[inline]
    fn bytes(&self) -> &[u8] {
        // SAFETY: the bytes came from a `&'a [u8]`, or `checked` was promised that they last as long.
        unsafe { array(self.0.data, self.0.length, "a key") }.unwrap_or_default()
    }
}

impl<const TEXT: bool> Key for Checked<'_, TEXT> {
    #[inline]
    fn stable_hash(&self, seed: u64) -> u64 {
        self.bytes().stable_hash(seed)
    }

    #[inline]
    fn spelling(&self) -> Option<Spelling<'_>> {
        Some(if TEXT { Spelling::Text(self.bytes()) } else { Spelling::Bytes(self.bytes()) })
    }
}

/// # Safety
/// Each key's pointer must be null, or valid for as long as `keys` is borrowed.
unsafe fn checked<const TEXT: bool>(keys: &[Bytes]) -> Result<&[Checked<'_, TEXT>], Failure> {
    // SAFETY: the caller's. The two types have one layout.
    unsafe {
        keys.iter().try_for_each(|key| array(key.data, key.length, "a key").map(drop))?;
        Ok(std::slice::from_raw_parts(keys.as_ptr().cast(), keys.len()))
    }
}

/// # Safety
/// The pointer must be null, or valid for `'a`.
pub(crate) unsafe fn text<'a>(start: *const c_char, length: usize) -> Result<Checked<'a, true>, Failure> {
    // SAFETY: the caller's.
    unsafe { array(start.cast(), length, "text") }.map(Checked::new)
}

/// Stores one copy of a key. In an expiring filter, it renews the key for a window.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn coucal_insert_u64(filter: *mut Handle, key: u64) -> Status {
    // SAFETY: the caller's pointers are null or valid.
    guarded(|| unsafe { exclusive(filter, "filter")?.insert(key) })
}

/// Removes one copy of a key, and says whether there seemed to be one.
/// Only remove keys that you inserted: removing a false positive loses another key.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn coucal_remove_u64(filter: *mut Handle, key: u64, removed: *mut bool) -> Status {
    // SAFETY: the caller's pointers are null or valid.
    guarded(|| unsafe {
        output(removed, "removed")?.write(exclusive(filter, "filter")?.remove(key)?);
        Ok(())
    })
}

/// Says whether a key may be present. "No" is certain, and "yes" is wrong at the filter's rate.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn coucal_contains_u64(filter: *const Handle, key: u64, found: *mut bool) -> Status {
    // SAFETY: the caller's pointers are null or valid.
    guarded(|| unsafe {
        output(found, "found")?.write(shared(filter, "filter")?.contains(key));
        Ok(())
    })
}

/// Starts loading the memory that a lookup of this key reads, and returns at once. In a large filter, call it as soon
/// as you have the key, and look the key up after other work.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn coucal_prefetch_u64(filter: *const Handle, key: u64) -> Status {
    // SAFETY: the caller's pointers are null or valid.
    guarded(|| unsafe {
        shared(filter, "filter")?.prefetch(key);
        Ok(())
    })
}

/// Looks up `count` keys, several times as fast as one by one. `found` must not overlap the keys.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn coucal_contains_many_u64(
    filter: *const Handle,
    keys: *const u64,
    count: usize,
    found: *mut bool,
) -> Status {
    // SAFETY: the caller's pointers are null or valid.
    guarded(|| unsafe {
        shared(filter, "filter")?.contains_many(array(keys, count, "keys")?, answers(found, count)?);
        Ok(())
    })
}

/// As coucal_insert_u64(), for strings of bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn coucal_insert_bytes(filter: *mut Handle, key: *const u8, length: usize) -> Status {
    // SAFETY: the caller's pointers are null or valid.
    guarded(|| unsafe { exclusive(filter, "filter")?.insert(array(key, length, "key")?) })
}

/// As coucal_remove_u64(), for strings of bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn coucal_remove_bytes(
    filter: *mut Handle,
    key: *const u8,
    length: usize,
    removed: *mut bool,
) -> Status {
    // SAFETY: the caller's pointers are null or valid.
    guarded(|| unsafe {
        output(removed, "removed")?.write(exclusive(filter, "filter")?.remove(array(key, length, "key")?)?);
        Ok(())
    })
}

/// As coucal_contains_u64(), for strings of bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn coucal_contains_bytes(
    filter: *const Handle,
    key: *const u8,
    length: usize,
    found: *mut bool,
) -> Status {
    // SAFETY: the caller's pointers are null or valid.
    guarded(|| unsafe {
        output(found, "found")?.write(shared(filter, "filter")?.contains(array(key, length, "key")?));
        Ok(())
    })
}

/// As coucal_prefetch_u64(), for strings of bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn coucal_prefetch_bytes(filter: *const Handle, key: *const u8, length: usize) -> Status {
    // SAFETY: the caller's pointers are null or valid.
    guarded(|| unsafe {
        shared(filter, "filter")?.prefetch(array(key, length, "key")?);
        Ok(())
    })
}

/// As coucal_contains_many_u64(), for strings of bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn coucal_contains_many_bytes(
    filter: *const Handle,
    keys: *const Bytes,
    count: usize,
    found: *mut bool,
) -> Status {
    // SAFETY: the caller's pointers are null or valid.
    guarded(|| unsafe {
        shared(filter, "filter")?.contains_many(checked::<false>(array(keys, count, "keys")?)?, answers(found, count)?);
        Ok(())
    })
}

/// As coucal_insert_u64(), for UTF-8 text, which is parsed if the filter has a key type.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn coucal_insert_text(filter: *mut Handle, key: *const c_char, length: usize) -> Status {
    // SAFETY: the caller's pointers are null or valid.
    guarded(|| unsafe { exclusive(filter, "filter")?.insert(text(key, length)?) })
}

/// As coucal_remove_u64(), for UTF-8 text, which is parsed if the filter has a key type.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn coucal_remove_text(
    filter: *mut Handle,
    key: *const c_char,
    length: usize,
    removed: *mut bool,
) -> Status {
    // SAFETY: the caller's pointers are null or valid.
    guarded(|| unsafe {
        output(removed, "removed")?.write(exclusive(filter, "filter")?.remove(text(key, length)?)?);
        Ok(())
    })
}

/// As coucal_contains_u64(), for UTF-8 text, which is parsed if the filter has a key type.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn coucal_contains_text(
    filter: *const Handle,
    key: *const c_char,
    length: usize,
    found: *mut bool,
) -> Status {
    // SAFETY: the caller's pointers are null or valid.
    guarded(|| unsafe {
        output(found, "found")?.write(shared(filter, "filter")?.contains(text(key, length)?));
        Ok(())
    })
}

/// As coucal_prefetch_u64(), for UTF-8 text.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn coucal_prefetch_text(filter: *const Handle, key: *const c_char, length: usize) -> Status {
    // SAFETY: the caller's pointers are null or valid.
    guarded(|| unsafe {
        shared(filter, "filter")?.prefetch(text(key, length)?);
        Ok(())
    })
}

/// As coucal_contains_many_u64(), for UTF-8 text, which is parsed if the filter has a key type.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn coucal_contains_many_text(
    filter: *const Handle,
    keys: *const Bytes,
    count: usize,
    found: *mut bool,
) -> Status {
    // SAFETY: the caller's pointers are null or valid.
    guarded(|| unsafe {
        shared(filter, "filter")?.contains_many(checked::<true>(array(keys, count, "keys")?)?, answers(found, count)?);
        Ok(())
    })
}
