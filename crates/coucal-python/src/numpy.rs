//! Reading NumPy arrays through `__array_interface__`, so that NumPy is needed neither to build nor to run.

use std::marker::PhantomData;

use coucal::{Key, Prehashed};
use pyo3::exceptions::PyValueError;
use pyo3::intern;
use pyo3::prelude::*;

use crate::batch::{Keys, reserved};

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
    unsafe fn hashes<const N: usize, K: Key>(&self, seed: u64, decode: impl Fn([u8; N]) -> K) -> PyResult<Keys<'a>> {
        let mut hashes = reserved(self.length)?;
        hashes.extend((0..self.length as isize).map(|at| {
            // SAFETY: the interface says that element `at` is here, and an array of bytes needs no alignment.
            let mut bytes = unsafe { (self.address as *const [u8; N]).byte_offset(at * self.stride).read() };
            if self.is_swapped {
                bytes.reverse();
            }
            Prehashed(decode(bytes).stable_hash(seed))
        }));
        Ok(Keys::Hashes(hashes))
    }

    /// # Safety
    /// `element` must be the kind and the size of the elements, as the interface spells them.
    unsafe fn keys(&self, element: &str, seed: u64) -> Option<PyResult<Keys<'a>>> {
        let is_slice = self.stride == 8 && !self.is_swapped && self.length > 0 && self.address.is_multiple_of(8);
        // SAFETY: each arm reads elements of the size that it matched. Slices are contiguous and aligned. As with
        // NumPy's own functions, the caller must not change an array while it is read.
        Some(unsafe {
            match element {
                // A negative integer hashes as its two's complement.
                "u8" | "i8" if is_slice => {
                    Ok(Keys::Integers(std::slice::from_raw_parts(self.address as *const u64, self.length)))
                }
                "u1" | "b1" => self.hashes(seed, u8::from_ne_bytes),
                "u2" => self.hashes(seed, u16::from_ne_bytes),
                "u4" => self.hashes(seed, u32::from_ne_bytes),
                "u8" => self.hashes(seed, u64::from_ne_bytes),
                "i1" => self.hashes(seed, i8::from_ne_bytes),
                "i2" => self.hashes(seed, i16::from_ne_bytes),
                "i4" => self.hashes(seed, i32::from_ne_bytes),
                "i8" => self.hashes(seed, i64::from_ne_bytes),
                "f4" => self.hashes(seed, f32::from_ne_bytes),
                "f8" => self.hashes(seed, f64::from_ne_bytes),
                _ => return None,
            }
        })
    }
}

/// Whether this is a NumPy array. The interface of a masked array does not show its mask, so it is not taken as one.
pub fn is_array(keys: &Bound<'_, PyAny>) -> PyResult<bool> {
    Ok(keys.hasattr(intern!(keys.py(), "__array_interface__"))? && !keys.hasattr(intern!(keys.py(), "mask"))?)
}

/// The keys of an array, or `None` if its elements are not plain numbers.
pub fn read<'a>(array: &'a Bound<'_, PyAny>, seed: u64) -> PyResult<Option<Keys<'a>>> {
    let interface = array.getattr(intern!(array.py(), "__array_interface__"))?;
    let [length] = interface.get_item("shape")?.extract::<Vec<usize>>()?[..] else {
        return Err(PyValueError::new_err("an array of keys must have one dimension; use ravel() to flatten it"));
    };
    let type_name: String = interface.get_item("typestr")?.extract()?;
    let (order, element) = type_name.split_at_checked(1).unwrap_or_default();
    let size = element.get(1..).and_then(|size| size.parse::<isize>().ok());
    let (Some(size), Ok((address, _))) = (size, interface.get_item("data")?.extract::<(usize, bool)>()) else {
        return Ok(None);
    };
    let strides: Option<(isize,)> = interface.call_method1("get", ("strides",))?.extract()?;
    let is_swapped = order == if cfg!(target_endian = "little") { ">" } else { "<" };
    let elements =
        Elements { address, length, stride: strides.map_or(size, |(stride,)| stride), is_swapped, array: PhantomData };
    // SAFETY: `element` is from the array's own interface.
    array.py().detach(|| unsafe { elements.keys(element, seed) }).transpose()
}
