//! [`Key`] for tuples.
//!
//! A tuple hashes the hashes of its fields. Passing each field's hash on as the next one's seed would be
//! cheaper, but a `Prehashed` field ignores its seed, and would drop every field before it.

use super::Key;

macro_rules! tuple_keys {
    ($(($($field:ident $index:tt),+))+) => {$(
        impl<$($field: Key),+> Key for ($($field,)+) {
            #[inline]
            fn stable_hash(&self, seed: u64) -> u64 {
                let hashes = [$(self.$index.stable_hash(seed).to_le_bytes()),+];
                coucal_simd::hash::of_fixed_bytes(hashes.as_flattened(), seed)
            }

            #[inline(always)]
            fn prefetch_key_bytes(&self) {
                $(self.$index.prefetch_key_bytes();)+
            }
        }
    )+};
}

tuple_keys! {
    (A 0)
    (A 0, B 1)
    (A 0, B 1, C 2)
    (A 0, B 1, C 2, D 3)
    (A 0, B 1, C 2, D 3, E 4)
    (A 0, B 1, C 2, D 3, E 4, F 5)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8, J 9)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8, J 9, K 10)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8, J 9, K 10, L 11)
}
