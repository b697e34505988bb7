//! Sound files of every kind, and ways to damage them.

use std::time::Duration;

use arbitrary::{Arbitrary, Unstructured};
use coucal::{AnyFilter, BloomFilter, CountingBloomFilter, ExpiringFilter, FilterMut};

use crate::keys::{edgy_word, pick};
use crate::reference::{self, Geometry, blocked, growing};
use crate::targets::filters::{GrowingSetup, Setup};

/// A growing filter with several layers, segments and repeats.
#[derive(Arbitrary, Debug)]
pub struct GrowingFile {
    filter: GrowingSetup,
    keys: u8,
}

fn filled(mut filter: AnyFilter, keys: u8) -> Vec<u8> {
    let _may_be_refused = filter.insert_iter((0..u64::from(keys)).map(|n| n * n % 211));
    // Enough copies of one key to be counted.
    let _may_be_refused = filter.insert_many(&[3u64; 40][..usize::from(keys % 2) * 40]);
    filter.to_bytes()
}

impl GrowingFile {
    /// The file.
    pub fn bytes(&self) -> Vec<u8> {
        filled(AnyFilter::from_bytes(&self.filter.empty_file()).expect("it opens"), self.keys)
    }
}

#[derive(Arbitrary, Debug)]
pub(crate) enum SoundFile {
    Cuckoo(Geometry, u8),
    Growing(GrowingFile),
    /// Its tables are empty, but damage fills them.
    GrowingVersion1 {
        semi_sorted: bool,
    },
    Blocked(u8),
    Bloom(u8),
    CountingBloom(u8),
    SortedLines(u8, blocked::Shape),
    Expiring(u8),
}

impl SoundFile {
    pub(crate) fn bytes(&self) -> Vec<u8> {
        let opened = |file: Vec<u8>| AnyFilter::from_bytes(&file).expect("it opens");
        match *self {
            Self::Cuckoo(geometry, keys) => filled(opened(geometry.empty_file(7)), keys % 40),
            Self::Growing(ref file) => file.bytes(),
            Self::GrowingVersion1 { semi_sorted } => {
                growing::empty_version_1(Geometry { semi_sorted, bits: 9, slots: 4, sides: 2, groups: 2 }, 3, 7)
            }
            Self::Blocked(keys) => filled(opened(blocked::empty_file(3, None, 7)), keys),
            Self::SortedLines(keys, shape) => filled(opened(blocked::empty_file(3, Some(shape), 7)), keys),
            Self::Expiring(keys) => {
                let builder = ExpiringFilter::builder().window(Duration::from_secs(12)).capacity(20).manual_clock();
                let mut filter = builder.build().expect("in range");
                for key in 0..keys {
                    filter.advance_to(Duration::from_millis(60 * u64::from(key))).unwrap();
                    filter.insert(key).expect("it has no limit");
                }
                filter.to_bytes()
            }
            Self::Bloom(keys) => filled(BloomFilter::new(40, 0.01).expect("in range").into(), keys % 40),
            Self::CountingBloom(keys) => {
                filled(CountingBloomFilter::new(40, 0.01).expect("in range").into(), keys % 40)
            }
        }
    }
}

#[derive(Arbitrary, Debug)]
enum Change {
    Truncate,
    Extend(u8),
    SetByte(u8),
    FlipBit(u8),
    SetNumber(#[arbitrary(with = edgy_word)] u64),
}

/// One change to a file. Headers and indexes get most of the attention.
#[derive(Arbitrary, Debug)]
pub struct Damage {
    #[arbitrary(with = |bytes: &mut Unstructured<'_>| pick(bytes, &[24, 80, 136, 240, usize::MAX]))]
    within: usize,
    offset: u16,
    change: Change,
}

impl Damage {
    /// Makes the change, if the file is long enough for it.
    pub fn apply(&self, file: &mut Vec<u8>) {
        let Some(at) = usize::from(self.offset).checked_rem(self.within.min(file.len())) else { return };
        match self.change {
            Change::Truncate => file.truncate(at),
            Change::Extend(bytes) => file.resize(file.len() + usize::from(bytes % 64), 0),
            Change::SetByte(byte) => file[at] = byte,
            Change::FlipBit(bit) => file[at] ^= 1 << (bit % 8),
            Change::SetNumber(number) if at / 8 * 8 + 8 <= file.len() => {
                reference::set_number(file, at / 8 * 8, number)
            }
            Change::SetNumber(_) => {}
        }
    }
}
