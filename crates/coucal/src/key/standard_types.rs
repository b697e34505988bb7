//! [`Key`] for the types of the standard library. `docs/format.md` specifies the bytes of each.

use alloc::{borrow::Cow, borrow::ToOwned, boxed::Box, rc::Rc, string::String, vec::Vec};
use core::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use coucal_core::memory::prefetch;
use coucal_simd::batch::Batch;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::Key;

impl Key for u64 {
    #[inline(always)]
    fn stable_hash(&self, seed: u64) -> u64 {
        xxh3_64_with_seed(&self.to_le_bytes(), seed)
    }

    #[inline]
    fn in_place(words: &[Self], seed: u64) -> Option<Batch<'_>> {
        Some(Batch::Words { words, seed })
    }
}

impl Key for i64 {
    #[inline(always)]
    fn stable_hash(&self, seed: u64) -> u64 {
        self.cast_unsigned().stable_hash(seed)
    }

    #[inline]
    fn in_place(keys: &[Self], seed: u64) -> Option<Batch<'_>> {
        u64::in_place(bytemuck::cast_slice(keys), seed)
    }
}

impl Key for [u8] {
    #[inline]
    fn stable_hash(&self, seed: u64) -> u64 {
        xxh3_64_with_seed(self, seed)
    }

    #[inline(always)]
    fn prefetch_key_bytes(&self) {
        prefetch(self.as_ptr());
        prefetch(self.as_ptr_range().end);
    }
}

impl<const N: usize> Key for [u8; N] {
    #[inline(always)]
    fn stable_hash(&self, seed: u64) -> u64 {
        self.as_slice().stable_hash(seed)
    }
}

impl Key for IpAddr {
    #[inline]
    fn stable_hash(&self, seed: u64) -> u64 {
        match self {
            Self::V4(address) => address.stable_hash(seed),
            Self::V6(address) => address.stable_hash(seed),
        }
    }
}

/// Implements `Key` for types that hash as some other key.
macro_rules! hash_as {
    ($([$($generics:tt)*] $type:ty: |$key:ident| $other:expr;)*) => {$(
        impl<$($generics)*> Key for $type {
            #[inline(always)]
            fn stable_hash(&self, seed: u64) -> u64 {
                let $key = self;
                $other.stable_hash(seed)
            }

            #[inline(always)]
            fn prefetch_key_bytes(&self) {
                let $key = self;
                $other.prefetch_key_bytes();
            }
        }
    )*};
}

hash_as! {
    [] u8: |key| u64::from(*key);
    [] u16: |key| u64::from(*key);
    [] u32: |key| u64::from(*key);
    [] usize: |key| *key as u64;
    [] i8: |key| i64::from(*key);
    [] i16: |key| i64::from(*key);
    [] i32: |key| i64::from(*key);
    [] isize: |key| *key as i64;
    [] u128: |key| key.to_le_bytes();
    [] i128: |key| key.to_le_bytes();
    [] str: |key| *key.as_bytes();
    [] String: |key| *key.as_bytes();
    [] Vec<u8>: |key| *key.as_slice();
    [] Ipv4Addr: |key| key.to_ipv6_mapped();
    [] Ipv6Addr: |key| key.octets();
    [K: Key + ?Sized] &K: |key| **key;
    [K: Key + ?Sized] &mut K: |key| **key;
    [K: Key + ?Sized] Box<K>: |key| **key;
    [K: Key + ?Sized] Rc<K>: |key| **key;
    [K: Key + ToOwned + ?Sized] Cow<'_, K>: |key| **key;
}

#[cfg(target_has_atomic = "ptr")]
hash_as! {
    [K: Key + ?Sized] alloc::sync::Arc<K>: |key| **key;
}
