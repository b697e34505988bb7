//! From the caller's pointers to references. Each function needs a pointer that is null, or valid for `'a`.

use std::ffi::{CStr, c_char};
use std::mem::MaybeUninit;
use std::path::Path;
use std::slice;

use crate::status::{Failure, Status};

#[cold]
pub fn null(name: &str) -> Failure {
    Failure::new(Status::CoucalNullPointer, format_args!("{name} is a null pointer"))
}

pub unsafe fn shared<'a, T>(pointer: *const T, name: &str) -> Result<&'a T, Failure> {
    // SAFETY: the caller's.
    unsafe { pointer.as_ref() }.ok_or_else(|| null(name))
}

pub unsafe fn exclusive<'a, T>(pointer: *mut T, name: &str) -> Result<&'a mut T, Failure> {
    // SAFETY: the caller's.
    unsafe { pointer.as_mut() }.ok_or_else(|| null(name))
}

/// A place for a result, which need not hold a value yet.
pub unsafe fn output<'a, T>(pointer: *mut T, name: &str) -> Result<&'a mut MaybeUninit<T>, Failure> {
    // SAFETY: the caller's.
    unsafe { exclusive(pointer.cast(), name) }
}

pub unsafe fn array<'a, T>(start: *const T, length: usize, name: &str) -> Result<&'a [T], Failure> {
    if length == 0 {
        Ok(&[])
    } else if start.is_null() {
        Err(null(name))
    } else if length > isize::MAX as usize / size_of::<T>() {
        Err(Failure::new(Status::CoucalInvalidArgument, format_args!("the length of {name} is impossible")))
    } else {
        // SAFETY: the caller's.
        Ok(unsafe { slice::from_raw_parts(start, length) })
    }
}

/// An array for answers. It is cleared first, since a Rust `bool` must always be 0 or 1.
pub unsafe fn answers<'a>(start: *mut bool, length: usize) -> Result<&'a mut [bool], Failure> {
    if length == 0 {
        return Ok(&mut []);
    } else if start.is_null() {
        return Err(null("found"));
    }
    // SAFETY: the caller's.
    unsafe {
        start.write_bytes(0, length);
        Ok(slice::from_raw_parts_mut(start, length))
    }
}

pub unsafe fn path<'a>(text: *const c_char) -> Result<&'a Path, Failure> {
    if text.is_null() {
        return Err(null("path"));
    }
    // SAFETY: the caller's. A valid string ends in a zero byte.
    let text = unsafe { CStr::from_ptr(text) };
    #[cfg(unix)]
    let text = <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(text.to_bytes());
    #[cfg(not(unix))]
    let text = text.to_str().map_err(|_| Failure::new(Status::CoucalInvalidArgument, "the path is not UTF-8"))?;
    Ok(Path::new(text))
}
