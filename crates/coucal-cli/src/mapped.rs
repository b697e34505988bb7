//! Mapping a filter file into memory.
#![allow(unsafe_code)]

use std::fs::File;
use std::io;

use memmap2::Mmap;

pub fn map(file: &File) -> io::Result<Mmap> {
    // SAFETY: a mapped file must not change. coucal never writes into a filter file: it renames a new one
    // over it. The help of `query` tells users not to overwrite one in place.
    unsafe { Mmap::map(file) }
}
