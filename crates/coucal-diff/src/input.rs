//! Turns a few bytes into configurations and keys, with the hard cases made likely.

use arbitrary::Unstructured;
use coucal::Prehashed;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::reference::Geometry;

/// Around each vector, step, block and chunk size.
const BATCH_LENGTHS: [usize; 32] = [
    0, 1, 1, 1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 40, 63, 64, 65, 95, 96, 97, 127, 128, 129, 161, 257, 511,
    512, 513,
];

/// Both ends of each XXH3 size class, and past its 1 KiB block.
const KEY_LENGTHS: [usize; 16] = [0, 1, 3, 4, 8, 9, 16, 17, 32, 64, 96, 128, 129, 240, 241, 1025];

/// A well-mixed number.
pub(crate) fn mix(number: u64, salt: u64) -> u64 {
    xxh3_64_with_seed(&number.to_le_bytes(), salt)
}

/// A batch of one of the three kinds that the kernels tell apart.
#[derive(Clone, Debug)]
pub(crate) enum Keys {
    Words(Vec<u64>),
    Bytes(Vec<Vec<u8>>),
    Hashes(Vec<Prehashed>),
}

/// Evaluates `$body` with `$slice` bound to the keys as a slice of their own type.
macro_rules! with_keys {
    ($keys:expr, |$slice:ident| $body:expr) => {
        match $keys {
            $crate::input::Keys::Words($slice) => $body,
            $crate::input::Keys::Bytes($slice) => $body,
            $crate::input::Keys::Hashes($slice) => $body,
        }
    };
}
pub(crate) use with_keys;

impl Keys {
    /// The hashes that the format specifies, worked out without the `Key` trait.
    pub(crate) fn hashes(&self, seed: u64) -> Vec<u64> {
        match self {
            Self::Words(words) => words.iter().map(|&word| mix(word, seed)).collect(),
            Self::Bytes(keys) => keys.iter().map(|key| xxh3_64_with_seed(key, seed)).collect(),
            Self::Hashes(hashes) => hashes.iter().map(|hash| hash.0).collect(),
        }
    }
}

/// Choices drawn from a fuzzer's bytes. Once those run out, every choice is the first.
pub(crate) struct Input<'a>(Unstructured<'a>);

impl<'a> Input<'a> {
    pub(crate) fn new(data: &'a [u8]) -> Self {
        Self(Unstructured::new(data))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn rest(self) -> &'a [u8] {
        self.0.take_rest()
    }

    pub(crate) fn below(&mut self, limit: usize) -> usize {
        self.0.int_in_range(0..=limit.saturating_sub(1) as u32).unwrap_or(0) as usize
    }

    pub(crate) fn flag(&mut self) -> bool {
        self.below(2) == 1
    }

    pub(crate) fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    /// Any 64 bits, but often an extreme or a small number.
    pub(crate) fn word(&mut self) -> u64 {
        match self.below(6) {
            0 => self.below(40) as u64,
            1 => u64::MAX - self.below(3) as u64,
            2 => (1u64 << self.below(64)) - self.below(2) as u64,
            _ => self.0.arbitrary().unwrap_or(0),
        }
    }

    /// A geometry of any shape and width. Most have the shape that the vector kernels serve.
    pub(crate) fn geometry(&mut self) -> Geometry {
        let (slots, sides) =
            self.pick(&[(4, 2), (4, 2), (4, 2), (4, 2), (4, 2), (2, 2), (8, 2), (2, 4), (4, 4), (8, 4)]);
        let most_groups = self.pick(&[1, 3, 8, 8, 24, 24, 100]);
        let (bits, groups) = (4 + self.below(29) as u64, 1 + self.below(most_groups) as u64);
        Geometry { semi_sorted: slots == 4 && self.flag(), bits, slots, sides, groups }
    }

    pub(crate) fn batch_length(&mut self) -> usize {
        self.pick(&BATCH_LENGTHS)
    }

    /// A run of numbered keys. Runs overlap often, so keys are met again.
    pub(crate) fn keys(&mut self) -> Keys {
        let first = 8 * self.below(128) as u64;
        let numbers = first..first + self.batch_length() as u64;
        let hashes = |hash: &dyn Fn(u64) -> u64| Keys::Hashes(numbers.clone().map(|n| Prehashed(hash(n))).collect());
        let bytes = |n: u64| mix(n, 1).to_le_bytes().into_iter().cycle().take(KEY_LENGTHS[n as usize % 16]).collect();
        match self.below(12) {
            0..=3 => Keys::Words(numbers.map(|n| n.rotate_left(16 * (n / 256) as u32)).collect()),
            4 | 5 => Keys::Bytes(numbers.map(bytes).collect()),
            6 | 7 => hashes(&|n| mix(n, 2)),
            // The first and the last group.
            8 => hashes(&|n| if n % 2 == 0 { mix(n, 3) >> 32 } else { !(mix(n, 3) >> 32) }),
            // Four fingerprints, among them the one that stands in for zero and the largest.
            9 => hashes(&|n| mix(n, 4) << 32 | [0, 1, 17, u64::from(u32::MAX)][n as usize % 4]),
            // Keys that collide in short fingerprints and small tables, and part in longer and larger ones.
            10 => hashes(&|n| mix(first, 5) ^ (n % 4) << 12 ^ (n / 4 % 4) << 58),
            _ => {
                let hash = self.word();
                hashes(&|_| hash)
            }
        }
    }
}
