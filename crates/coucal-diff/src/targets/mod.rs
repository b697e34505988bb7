//! The inputs of the fuzz targets. Each is built by `Arbitrary`, prints readably, and panics on a wrong result.

mod codec;
mod expiry;
mod files;
pub(crate) mod filters;
mod hot_path;
mod kernels;
mod map;
mod patches;

use arbitrary::{Arbitrary, Unstructured};

pub use codec::Codec;
pub use expiry::Expiry;
pub use files::Files;
pub use filters::{Blocked, Growth, NearlyFull, Operations, SortedLines};
pub use hot_path::HotPath;
pub use kernels::Kernels;
pub use map::Map;
pub use patches::Patches;

/// A fuzz target's input.
pub trait Target: for<'a> Arbitrary<'a> + std::fmt::Debug {
    /// Replays the input, and panics on a wrong result.
    fn check(&self);
}

/// Checks the input that some bytes make, as the fuzzer would, and prints it if it fails.
pub fn check_bytes<T: Target>(bytes: &[u8]) {
    struct PrintOnPanic<'a, T: std::fmt::Debug>(&'a T);
    impl<T: std::fmt::Debug> Drop for PrintOnPanic<'_, T> {
        fn drop(&mut self) {
            if std::thread::panicking() {
                eprintln!("The input was {:?}", self.0);
            }
        }
    }
    if let Ok(input) = T::arbitrary_take_rest(Unstructured::new(bytes)) {
        PrintOnPanic(&input).0.check();
    }
}

/// Checks this many seeded random inputs. Emulators set `COUCAL_CASES_PERCENT` to get through fewer.
pub fn check_seeded<T: Target>(cases: u64) {
    let percent: u64 =
        std::env::var("COUCAL_CASES_PERCENT").map_or(100, |percent| percent.parse().expect("a percentage"));
    for case in 0..cases * percent / 100 {
        let words = (0..2 + crate::keys::mix(case, 0) % 30).map(|word| crate::keys::mix(word, case));
        check_bytes::<T>(&words.flat_map(u64::to_le_bytes).collect::<Vec<u8>>());
    }
}

/// Checks each file of a corpus folder, which must have some.
pub fn check_corpus<T: Target>(folder: impl AsRef<std::path::Path>) {
    let files: Vec<_> = folder
        .as_ref()
        .read_dir()
        .expect("the corpus is there")
        .map(|entry| entry.expect("it can be listed").path())
        .collect();
    assert!(!files.is_empty(), "the corpus is empty");
    files.iter().for_each(|file| check_bytes::<T>(&std::fs::read(file).expect("it can be read")));
}

/// Items until the bytes run out. `Vec`'s own `Arbitrary` stops at a coin toss, which makes random inputs short.
pub fn until_the_end<'a, T: Arbitrary<'a>>(bytes: &mut Unstructured<'a>) -> arbitrary::Result<Vec<T>> {
    std::iter::from_fn(|| (!bytes.is_empty()).then(|| T::arbitrary(bytes))).collect()
}
