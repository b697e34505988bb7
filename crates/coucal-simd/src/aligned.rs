//! Single lookups in memory that can only be read as aligned words, such as atomics.

use coucal_core::geometry::Geometry;
use coucal_core::packed::PackedWord;

use crate::locate::locate;
use crate::params::ScanParams;
#[cfg(sse2)]
use crate::single::packed_windows;

/// The scan of packed buckets of the standard shape and up to 16 bits.
#[derive(Clone, Copy, Debug)]
pub struct AlignedScan(ScanParams);

impl AlignedScan {
    /// The scan for `geometry`. If its buckets are of another kind, the scan never answers.
    pub fn new(geometry: Geometry) -> Self {
        let params = ScanParams::new(geometry);
        Self(if PackedWord::new(geometry).is_some() { params } else { ScanParams { fingerprint_mask: 0, ..params } })
    }

    /// Looks up a hash. `load` gets its fingerprint and two word numbers, and gives the two words at each.
    ///
    /// There is no answer if `load` has none, or for the rare hash whose fingerprint bits are zero.
    #[inline(always)]
    pub fn contains(&self, hash: u64, load: impl FnOnce(u32, [usize; 2]) -> Option<[[u64; 2]; 2]>) -> Option<bool> {
        if hash & u64::from(self.0.fingerprint_mask) == 0 {
            return None;
        }
        let (fingerprint, [home, away]) = locate(self.0, hash);
        let bytes = [home as usize, away as usize + self.0.bucket_bits as usize / 8];
        let words = load(fingerprint as u32, bytes.map(|byte| byte / 8))?;
        Some(packed_windows(self.0.masks, fingerprint, words, bytes.map(|byte| byte % 8)))
    }
}

/// Whether a fingerprint is in either bucket, each of which starts `skip` bytes into its two words.
#[cfg(not(sse2))]
#[inline(always)]
fn packed_windows(masks: crate::params::SlotMasks, fingerprint: u64, words: [[u64; 2]; 2], skip: [usize; 2]) -> bool {
    let window =
        |side: usize| ((u128::from(words[side][1]) << 64 | u128::from(words[side][0])) >> (8 * skip[side])) as u64;
    let wanted = fingerprint * masks.fields.low;
    crate::compare::any_zero(masks, window(0) << masks.start ^ wanted, window(1) ^ wanted) != 0
}
