//! Hashing with a caller's `BuildHasher`, such that an integer's type is not part of the key.

use core::hash::{BuildHasher, Hash, Hasher};

/// Hands every integer of up to 64 bits on as the `u64` that the stable hash makes of it.
struct Widening<H>(H);

macro_rules! widen {
    ($($method:ident: $type:ty,)*) => {$(
        #[inline(always)]
        fn $method(&mut self, number: $type) {
            // A cast from a signed type extends the sign.
            self.0.write_u64(number as u64);
        }
    )*};
}

impl<H: Hasher> Hasher for Widening<H> {
    #[inline(always)]
    fn finish(&self) -> u64 {
        self.0.finish()
    }

    #[inline(always)]
    fn write(&mut self, bytes: &[u8]) {
        self.0.write(bytes);
    }

    #[inline(always)]
    fn write_u128(&mut self, number: u128) {
        self.0.write_u128(number);
    }

    widen! {
        write_u8: u8, write_u16: u16, write_u32: u32, write_u64: u64, write_usize: usize,
        write_i8: i8, write_i16: i16, write_i32: i32, write_i64: i64, write_isize: isize,
    }
}

#[inline]
pub(super) fn hash_one(builder: &impl BuildHasher, key: &(impl Hash + ?Sized)) -> u64 {
    let mut hasher = Widening(builder.build_hasher());
    key.hash(&mut hasher);
    hasher.finish()
}
