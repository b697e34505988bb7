//! Reading NumPy arrays through `__array_interface__`, so that NumPy is needed neither to build nor to run.

use std::marker::PhantomData;

use coucal::Key;
use pyo3::exceptions::PyValueError;
use pyo3::intern;
use pyo3::prelude::*;

use crate::batch::{Batch, Keys};

/// The elements of an array, which is alive for `'a`.
struct Elements<'a> {
    address: usize,
    length: usize,
    stride: isize,
    is_swapped: bool,
    array: PhantomData<&'a ()>,
}

impl<'a> Elements<'a> {
    /// # Safety
    /// Each element must be `N` bytes long.
    unsafe fn push_all<const N: usize, K: Key>(
        &self,
        batch: &mut Batch<'_>,
        decode: impl Fn([u8; N]) -> K,
    ) -> PyResult<()> {
        batch.reserve(self.length)?;
        for at in 0..self.length as isize {
            // SAFETY: the interface says that element `at` is here, and an array of bytes needs no alignment.
            let mut bytes = unsafe { (self.address as *const [u8; N]).byte_offset(at * self.stride).read() };
            if self.is_swapped {
                bytes.reverse();
            }
            batch.push(decode(bytes));
        }
        Ok(())
    }

    /// # Safety
    /// `element` must be the kind and the size of the elements, as the interface spells them.
    unsafe fn keys(&self, element: &str, batch: &mut Batch<'a>) -> Option<PyResult<()>> {
        let is_slice = self.stride == 8 && !self.is_swapped && self.length > 0 && self.address.is_multiple_of(8);
        // SAFETY: each arm reads elements of the size that it matched. Slices are contiguous and aligned. As with
        // NumPy's own functions, the caller must not change an array while it is read.
        Some(unsafe {
            match element {
                // A negative integer hashes as its two's complement.
                "u8" | "i8" if is_slice => {
                    batch.keys = Keys::Integers(std::slice::from_raw_parts(self.address as *const u64, self.length));
                    Ok(())
                }
                "u1" | "b1" => self.push_all(batch, u8::from_ne_bytes),
                "u2" => self.push_all(batch, u16::from_ne_bytes),
                "u4" => self.push_all(batch, u32::from_ne_bytes),
                "u8" => self.push_all(batch, u64::from_ne_bytes),
                "i1" => self.push_all(batch, i8::from_ne_bytes),
                "i2" => self.push_all(batch, i16::from_ne_bytes),
                "i4" => self.push_all(batch, i32::from_ne_bytes),
                "i8" => self.push_all(batch, i64::from_ne_bytes),
                "f4" => self.push_all(batch, f32::from_ne_bytes),
                "f8" => self.push_all(batch, f64::from_ne_bytes),
                _ => return None,
            }
        })
    }
}

/// Whether this is a NumPy array. The interface of a masked array does not show its mask, so it is not taken as one.
pub fn is_array(keys: &Bound<'_, PyAny>) -> PyResult<bool> {
    Ok(keys.hasattr(intern!(keys.py(), "__array_interface__"))? && !keys.hasattr(intern!(keys.py(), "mask"))?)
}

/// Puts the keys of an array into an empty batch, and says so. It does not if they are not plain numbers.
pub fn read<'a>(array: &'a Bound<'_, PyAny>, batch: &mut Batch<'a>) -> PyResult<bool> {
    let interface = array.getattr(intern!(array.py(), "__array_interface__"))?;
    let [length] = interface.get_item("shape")?.extract::<Vec<usize>>()?[..] else {
        return Err(PyValueError::new_err("an array of keys must have one dimension; use ravel() to flatten it"));
    };
    let type_name: String = interface.get_item("typestr")?.extract()?;
    let (order, element) = type_name.split_at_checked(1).unwrap_or_default();
    let size = element.get(1..).and_then(|size| size.parse::<isize>().ok());
    let (Some(size), Ok((address, _))) = (size, interface.get_item("data")?.extract::<(usize, bool)>()) else {
        return Ok(false);
    };
    let strides: Option<(isize,)> = interface.call_method1("get", ("strides",))?.extract()?;
    let is_swapped = order == if cfg!(target_endian = "little") { ">" } else { "<" };
    let elements =
        Elements { address, length, stride: strides.map_or(size, |(stride,)| stride), is_swapped, array: PhantomData };
    // SAFETY: `element` is from the array's own interface.
    array.py().detach(|| unsafe { elements.keys(element, batch) }).transpose().map(|read| read.is_some())
}
