//! Making and applying patches.

use crate::handle::Handle;
use crate::pointers::{array, exclusive, output, shared};
use crate::status::{Status, guarded};

/// Makes the patch that gives `old_filter` the contents of `new_filter`. Both are cuckoo, blocked or growing filters
/// with the same settings. Free the bytes with coucal_free_patch().
#[unsafe(no_mangle)]
pub unsafe extern "C" fn coucal_diff(
    old_filter: *const Handle,
    new_filter: *const Handle,
    patch: *mut *mut u8,
    length: *mut usize,
) -> Status {
    // SAFETY: the caller's pointers are null or valid.
    guarded(|| unsafe {
        let (patch, length) = (output(patch, "patch")?, output(length, "length")?);
        let bytes = shared(old_filter, "old_filter")?.owned()?.diff(shared(new_filter, "new_filter")?.owned()?)?;
        length.write(bytes.len());
        patch.write(Box::into_raw(bytes.into_boxed_slice()).cast());
        Ok(())
    })
}

/// Applies a patch, or changes nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn coucal_apply(filter: *mut Handle, patch: *const u8, length: usize) -> Status {
    // SAFETY: the caller's pointers are null or valid.
    guarded(|| unsafe { Ok(exclusive(filter, "filter")?.writable()?.apply(array(patch, length, "patch")?)?) })
}

/// Frees what coucal_diff() gave, with the length that it gave. A null pointer is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn coucal_free_patch(patch: *mut u8, length: usize) {
    if !patch.is_null() {
        // SAFETY: these are the parts of the box that `coucal_diff` gave up, and the caller gives them back.
        drop(unsafe { Box::from_raw(std::ptr::slice_from_raw_parts_mut(patch, length)) });
    }
}
