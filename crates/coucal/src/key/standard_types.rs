//! [`Key`] for the types of the standard library. `docs/format.md` specifies the bytes of each.

use alloc::{borrow::Cow, borrow::ToOwned, boxed::Box, rc::Rc, string::String, vec::Vec};
use core::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use core::num::NonZero;

use coucal_core::memory::prefetch;
use coucal_simd::batch::Batch;
use coucal_simd::hash;

use super::{Key, KeyForms, KeyParser, Spelling};

/// Implements `Key` for the integers whose slices the backends hash in place. Each is the `u64` that it extends to.
macro_rules! word_keys {
    ($($type:ty: |$keys:ident, $seed:ident| $batch:expr;)*) => {$(
        impl Key for $type {
            #[inline(always)]
            fn stable_hash(&self, seed: u64) -> u64 {
                hash::of_word(*self as u64, seed)
            }

            #[inline(always)]
            fn as_u64(&self) -> Option<u64> {
                Some(*self as u64)
            }

            #[inline]
            fn in_place($keys: &[Self], $seed: u64) -> Option<Batch<'_>> {
                Some($batch)
            }
        }
    )*};
}

word_keys! {
    u64: |words, seed| Batch::Words { words, seed };
    i64: |keys, seed| Batch::Words { words: bytemuck::cast_slice(keys), seed };
    u32: |halves, seed| Batch::HalfWords { halves, sign_bit: 0, seed };
    i32: |keys, seed| Batch::HalfWords { halves: bytemuck::cast_slice(keys), sign_bit: 1 << 31, seed };
}

impl Key for [u8] {
    #[inline(always)]
    fn stable_hash(&self, seed: u64) -> u64 {
        hash::of_bytes(self, seed)
    }

    #[inline(always)]
    fn spelling(&self) -> Option<Spelling<'_>> {
        Some(Spelling::Bytes(self))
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
        hash::of_fixed_bytes(self, seed)
    }

    #[inline(always)]
    fn spelling(&self) -> Option<Spelling<'_>> {
        Some(Spelling::Bytes(self))
    }

    #[inline]
    fn in_place(keys: &[Self], seed: u64) -> Option<Batch<'_>> {
        (N == 16).then_some(Batch::DoubleWords { keys: keys.as_flattened().as_chunks().0, seed })
    }
}

impl Key for u128 {
    #[inline(always)]
    fn stable_hash(&self, seed: u64) -> u64 {
        self.to_le_bytes().stable_hash(seed)
    }

    #[inline]
    fn in_place(keys: &[Self], seed: u64) -> Option<Batch<'_>> {
        cfg!(target_endian = "little").then(|| Batch::DoubleWords { keys: bytemuck::cast_slice(keys), seed })
    }
}

impl Key for i128 {
    #[inline(always)]
    fn stable_hash(&self, seed: u64) -> u64 {
        self.cast_unsigned().stable_hash(seed)
    }

    #[inline]
    fn in_place(keys: &[Self], seed: u64) -> Option<Batch<'_>> {
        u128::in_place(bytemuck::cast_slice(keys), seed)
    }
}

impl Key for str {
    #[inline(always)]
    fn stable_hash(&self, seed: u64) -> u64 {
        self.as_bytes().stable_hash(seed)
    }

    #[inline(always)]
    fn as_text(&self) -> Option<&str> {
        Some(self)
    }

    #[inline(always)]
    fn prefetch_key_bytes(&self) {
        self.as_bytes().prefetch_key_bytes();
    }
}

impl Key for char {
    #[inline]
    fn stable_hash(&self, seed: u64) -> u64 {
        self.encode_utf8(&mut [0; 4]).stable_hash(seed)
    }

    #[inline(always)]
    fn spelling(&self) -> Option<Spelling<'_>> {
        Some(Spelling::Character(*self))
    }
}

/// The `u64` that a float is the same key as. Data frames turn columns of integers into floats, so a
/// whole number must stay the same key.
#[inline(always)]
fn float_as_u64(value: f64) -> u64 {
    const TWO_TO_THE_63: f64 = 9_223_372_036_854_775_808.0;
    const ONE_NAN: u64 = 0x7ff8 << 48;
    if (TWO_TO_THE_63..2.0 * TWO_TO_THE_63).contains(&value) {
        value as u64
    } else if value < TWO_TO_THE_63 && value as i64 as f64 == value {
        (value as i64).cast_unsigned()
    } else if value.is_nan() {
        ONE_NAN
    } else {
        value.to_bits()
    }
}

impl Key for f64 {
    #[inline(always)]
    fn stable_hash(&self, seed: u64) -> u64 {
        float_as_u64(*self).stable_hash(seed)
    }

    #[inline(always)]
    fn as_u64(&self) -> Option<u64> {
        Some(float_as_u64(*self))
    }

    #[inline(always)]
    fn form(&self) -> KeyForms {
        let word = float_as_u64(*self);
        if word as f64 == *self || word.cast_signed() as f64 == *self { KeyForms::INTEGERS } else { KeyForms::OTHER }
    }
}

impl Key for IpAddr {
    #[inline]
    fn stable_hash(&self, seed: u64) -> u64 {
        match self {
            Self::V4(address) => address.to_ipv6_mapped(),
            Self::V6(address) => *address,
        }
        .octets()
        .stable_hash(seed)
    }

    #[inline(always)]
    fn form(&self) -> KeyForms {
        KeyForms::ADDRESSES
    }
}

/// Implements `Key` for types that are the same key as some other: one that they make, or after `ref` one that they lend.
macro_rules! hash_as {
    (ref $([$($generics:tt)*] $type:ty: |$key:ident| $other:expr;)*) => {
        hash_as! {$([$($generics)*] $type: |$key| $other, {
            #[inline(always)]
            fn as_text(&self) -> Option<&str> {
                let $key = self;
                $other.as_text()
            }

            #[inline(always)]
            fn spelling(&self) -> Option<Spelling<'_>> {
                let $key = self;
                $other.spelling()
            }

            #[inline(always)]
            fn kept_hash(&self, parser: KeyParser) -> Option<u64> {
                let $key = self;
                $other.kept_hash(parser)
            }
        };)*}
    };
    ($([$($generics:tt)*] $type:ty: |$key:ident| $other:expr $(, {$($more:tt)*})?;)*) => {$(
        impl<$($generics)*> Key for $type {
            #[inline(always)]
            fn stable_hash(&self, seed: u64) -> u64 {
                let $key = self;
                $other.stable_hash(seed)
            }

            #[inline(always)]
            fn as_u64(&self) -> Option<u64> {
                let $key = self;
                $other.as_u64()
            }

            #[inline(always)]
            fn prefetch_key_bytes(&self) {
                let $key = self;
                $other.prefetch_key_bytes();
            }

            #[inline(always)]
            fn form(&self) -> KeyForms {
                let $key = self;
                $other.form()
            }

            $($($more)*)?
        }
    )*};
}

hash_as! {
    [] u8: |key| u64::from(*key);
    [] u16: |key| u64::from(*key);
    [] usize: |key| *key as u64;
    [] i8: |key| i64::from(*key);
    [] i16: |key| i64::from(*key);
    [] isize: |key| *key as i64;
    [] bool: |key| u64::from(*key);
    [] f32: |key| f64::from(*key);
    [] NonZero<u8>: |key| key.get();
    [] NonZero<u16>: |key| key.get();
    [] NonZero<u32>: |key| key.get();
    [] NonZero<u64>: |key| key.get();
    [] NonZero<u128>: |key| key.get();
    [] NonZero<usize>: |key| key.get();
    [] NonZero<i8>: |key| key.get();
    [] NonZero<i16>: |key| key.get();
    [] NonZero<i32>: |key| key.get();
    [] NonZero<i64>: |key| key.get();
    [] NonZero<i128>: |key| key.get();
    [] NonZero<isize>: |key| key.get();
    [] Ipv4Addr: |key| IpAddr::V4(*key);
    [] Ipv6Addr: |key| IpAddr::V6(*key);
}

hash_as! {
    ref
    [] String: |key| *key.as_str();
    [] Vec<u8>: |key| *key.as_slice();
    [K: Key + ?Sized] &K: |key| **key;
    [K: Key + ?Sized] &mut K: |key| **key;
    [K: Key + ?Sized] Box<K>: |key| **key;
    [K: Key + ?Sized] Rc<K>: |key| **key;
    [K: Key + ToOwned + ?Sized] Cow<'_, K>: |key| **key;
}

#[cfg(target_has_atomic = "ptr")]
hash_as! {
    ref
    [K: Key + ?Sized] alloc::sync::Arc<K>: |key| **key;
}
