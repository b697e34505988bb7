//! The scans on arbitrary table bytes, against the reference reader.

use arbitrary::{Arbitrary, Unstructured};
use coucal::{AnyView, Backend, BlockedFilter, CuckooFilter, Key, Prehashed};

use super::Target;
use crate::keys::{KeyRun, KeyVisitor, batch_length, edgy_word, mix};
use crate::reference::{self, Geometry, blocked};
use crate::replicas::check_batch;

/// Enough for the pipelines that prefetch.
const LARGE_TABLE_BYTES: u64 = 530_000;

/// Lookups in a table of any bytes, at any alignment, on every backend.
#[derive(Arbitrary, Debug)]
pub struct Kernels {
    geometry: Geometry,
    /// A blocked table takes only its number of lines from the geometry.
    #[arbitrary(with = |bytes: &mut Unstructured<'_>| bytes.ratio(1u8, 3))]
    is_blocked: bool,
    #[arbitrary(with = |bytes: &mut Unstructured<'_>| Ok(u8::arbitrary(bytes)? % 16 == 15))]
    is_large: bool,
    #[arbitrary(with = edgy_word)]
    seed: u64,
    misalignment: u8,
    keys: KeyRun,
    #[arbitrary(with = batch_length)]
    near_misses: usize,
    /// The lines of a blocked table are semi-sorted if there is one.
    shape: Option<blocked::Shape>,
    /// Repeated to fill the table. If there are none, the table is noise.
    pattern: Vec<u8>,
}

impl Kernels {
    fn file(&self) -> Vec<u8> {
        let (mut geometry, extra_bytes) = (self.geometry, u64::from(self.is_large) * LARGE_TABLE_BYTES);
        geometry.groups += 8 * extra_bytes / (geometry.sides * geometry.slots * (geometry.bits - 1));
        let mut file = if self.is_blocked {
            blocked::empty_file(1 + self.geometry.groups + extra_bytes / 64, None, self.seed)
        } else {
            geometry.empty_file(self.seed)
        };
        let noise: Vec<u8> =
            (0..(file.len() as u64 / 8).min(509)).flat_map(|n| mix(n, self.seed).to_le_bytes()).collect();
        let pattern = if self.pattern.is_empty() {
            noise
        } else {
            self.pattern.repeat(1 + 4096usize.min(file.len()) / self.pattern.len())
        };
        file[96..].chunks_mut(pattern.len()).for_each(|piece| piece.copy_from_slice(&pattern[..piece.len()]));
        file
    }

    /// Hashes of entries that the table has, and of their near misses. Random ones would rarely hit.
    fn near_entries(&self, file: &[u8]) -> Vec<u64> {
        let geometry = Geometry::of(file);
        let (buckets, bits) =
            if self.is_blocked { (blocked::lines(file), 15) } else { (geometry.buckets(), geometry.bits) };
        let hash = |n: u64| {
            let choice = mix(n, self.seed);
            let bucket = if choice.is_multiple_of(5) { buckets - 1 } else { (choice >> 32) % buckets };
            let (home, fingerprint) = if self.is_blocked {
                // The flags are a candidate too, as a scan must not take them for a slot.
                let flags = (bucket, blocked::flags(file, bucket) % 32_768);
                blocked::entries(file, bucket).nth((choice >> 8) as usize % 36).map_or(flags, |(tag, _)| tag)
            } else {
                geometry.tag_of_entry(bucket, geometry.slot(&file[96..], bucket, (choice >> 8) % geometry.slots).max(1))
            };
            let flipped = fingerprint ^ if choice & 1 << 16 == 0 { 0 } else { 1 << ((choice >> 20) % bits) };
            // The near miss has another distance, so it only shares the entry's bucket if its home is worked out anew.
            if self.is_blocked {
                blocked::hash_of(file, (home, flipped))
            } else {
                geometry.hash_of(geometry.tag_of_entry(bucket, flipped.max(1)))
            }
        };
        (0..self.near_misses as u64).map(hash).collect()
    }
}

/// Puts some of the keys into a cuckoo table, each in the place of an entry that was there.
fn plant(file: &[u8], hashes: &[u64]) -> Vec<u8> {
    let (geometry, mut sealed) = (Geometry::of(file), file.to_vec());
    reference::reseal(&mut sealed);
    let mut filter = CuckooFilter::from_bytes(&sealed).expect("any table opens");
    for &hash in hashes.iter().step_by(2).take(24) {
        let bucket = geometry
            .candidates(geometry.tag(hash))
            .nth((hash >> 40) as usize % geometry.sides as usize)
            .expect("a side");
        let entry = geometry.slot(&file[96..], bucket, 0).max(1);
        if filter.remove(Prehashed(geometry.hash_of(geometry.tag_of_entry(bucket, entry)))) || hash.is_multiple_of(8) {
            assert!(filter.insert(Prehashed(hash)).is_err() || filter.contains(Prehashed(hash)));
        }
    }
    filter.to_bytes()
}

fn check_lookups<K: Key>(file: &[u8], keys: &[K], hashes: &[u64]) {
    let counts: Vec<u64> = hashes.iter().map(|&hash| reference::count(file, hash)).collect();
    let expected: Vec<bool> = counts.iter().map(|&count| count > 0).collect();
    if file[10] == 1 {
        let loaded = CuckooFilter::from_bytes(file).expect("any table opens");
        assert!(keys.iter().zip(&counts).all(|(key, &count)| loaded.count(key) as u64 == count), "count");
    }
    let mut view = AnyView::new_unverified(file).expect("any table opens");
    assert!(keys.iter().zip(&expected).all(|(key, &found)| view.contains(key) == found), "single lookup");
    for backend in Backend::available() {
        view.set_backend(backend).expect("an available backend");
        check_batch(&view, keys, &expected, backend);
    }
}

impl Kernels {
    /// The table ends where its allocation does, so AddressSanitizer sees any load past it.
    fn misaligned(&self, file: &[u8]) -> (Box<[u8]>, usize) {
        let offset = usize::from(self.misalignment % 16);
        ([&[0; 16][..offset], file].concat().into(), offset)
    }

    /// Most bytes are not a semi-sorted line, and may give any answer. So the table is first a sound one, and then its
    /// last line and every third are overwritten. Keys that read none of those must still get the right answer.
    fn check_sorted_lines<K: Key>(&self, shape: blocked::Shape, keys: &[K], hashes: &[u64]) {
        let noise = self.file();
        let lines = blocked::lines(&noise);
        let empty = blocked::empty_file(lines, Some(shape), self.seed);
        let mut filter = BlockedFilter::from_bytes(&empty).expect("the empty file opens");
        hashes.iter().step_by(2).for_each(|&hash| _ = filter.insert(Prehashed(hash)));
        let sound = filter.to_bytes();
        let (mut shifted, offset) = self.misaligned(&sound);
        check_lookups(&shifted[offset..], keys, hashes);

        let is_damaged = |line: u64| (lines - 1 - line).is_multiple_of(3);
        for start in (0..lines).filter(|&line| is_damaged(line)).map(|line| 128 + 64 * line as usize) {
            shifted[offset + start..][..64].copy_from_slice(&noise[start..][..64]);
        }
        // Hashes with all of their top bits set have the last line for their home.
        let at_the_end = (0..self.near_misses as u64).map(|n| mix(n, self.seed) | u64::MAX << 32);
        let hashes = Vec::from_iter(hashes.iter().copied().chain(at_the_end).map(Prehashed));
        let (mut view, mut found) =
            (AnyView::new_unverified(&shifted[offset..]).expect("any table opens"), vec![false; hashes.len()]);
        for backend in Backend::available() {
            view.set_backend(backend).expect("an available backend");
            view.contains_many(&hashes, &mut found);
            for (&key, &in_batch) in hashes.iter().zip(&found) {
                let (tag, alone) = (blocked::tag(&sound, key.0), view.contains(key));
                let may_be_wrong = is_damaged(tag.0) || blocked::other_line(&sound, tag).is_some_and(is_damaged);
                assert!(may_be_wrong || [alone, in_batch] == [filter.contains(key); 2], "beside damage, on {backend}");
            }
        }
    }
}

impl KeyVisitor for &Kernels {
    fn visit<K: Key>(self, keys: &[K], hashes: &[u64]) {
        if let Some(shape) = self.shape.filter(|_| self.is_blocked) {
            return self.check_sorted_lines(shape, keys, hashes);
        }
        let file = if self.is_blocked { self.file() } else { plant(&self.file(), hashes) };
        let (shifted, offset) = self.misaligned(&file);
        check_lookups(&shifted[offset..], keys, hashes);
        let near = self.near_entries(&file);
        check_lookups(&shifted[offset..], &near.iter().copied().map(Prehashed).collect::<Vec<_>>(), &near);
    }
}

impl Target for Kernels {
    fn check(&self) {
        self.keys.visit(self.seed, coucal::KeyType::Text, self);
    }
}
