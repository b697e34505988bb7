//! The model of a cuckoo filter and of a blocked filter.

use coucal::{AnyFilter, InsertError};

use super::{Copies, Model};
use crate::reference::{Geometry, Tag, blocked, counts, number};

pub(crate) struct FixedModel {
    geometry: Geometry,
    is_blocked: bool,
    tags: Copies<Tag>,
}

impl FixedModel {
    pub(crate) fn of_empty_file(file: &[u8]) -> Self {
        let is_blocked = file[10] == 5;
        Self {
            geometry: if is_blocked { blocked::identity(file) } else { Geometry::of(file) },
            is_blocked,
            tags: Copies::default(),
        }
    }

    /// The tags in a bucket or a line.
    fn entries(&self, file: &[u8], bucket: u64, mut visit: impl FnMut(Tag)) {
        if self.is_blocked {
            return blocked::entries(file, bucket).for_each(|(tag, _)| visit(tag));
        }
        let occupied = self.geometry.bucket(&file[96..], bucket).filter(|&slot| slot != 0);
        occupied.for_each(|fingerprint| visit(self.geometry.tag_of_entry(bucket, fingerprint)));
    }

    fn add_candidates(&self, file: &[u8], tag: Tag, buckets: &mut Vec<u64>) {
        buckets.extend(self.geometry.candidates(tag).chain(self.is_blocked.then(|| blocked::other_line(file, tag))));
    }

    /// A flag must be set exactly while its class has guests away, and only in a full line.
    fn check_flags(&self, file: &[u8]) {
        let mut expected = vec![0; self.geometry.groups as usize];
        for ((home, fingerprint), is_guest) in (0..self.geometry.groups).flat_map(|line| blocked::entries(file, line)) {
            expected[home as usize] |= u32::from(is_guest) << (fingerprint % 16);
        }
        for (line, flags) in (0..).zip(expected) {
            assert_eq!(blocked::field(file, line, 31), flags, "the flags of line {line}");
            assert!(flags == 0 || blocked::entries(file, line).count() == 31, "line {line} has room, and guests away");
        }
    }
}

impl Model for FixedModel {
    fn count(&self, hash: u64) -> usize {
        self.tags.count(self.geometry.tag(hash))
    }

    fn insert(&mut self, hash: u64, _filter: &AnyFilter) {
        self.tags.add(self.geometry.tag(hash), 1);
    }

    fn remove(&mut self, hash: u64) -> bool {
        self.tags.remove(self.geometry.tag(hash))
    }

    fn allows_any_removal(&self) -> bool {
        true
    }

    fn follow(&mut self, held: &Copies<u64>, _file: &[u8]) {
        self.tags = Copies::default();
        held.0.iter().for_each(|(&hash, &copies)| self.tags.add(self.geometry.tag(hash), copies));
    }

    fn check_file(&self, _held: &Copies<u64>, file: &[u8]) {
        let mut found = Vec::new();
        (0..self.geometry.buckets()).for_each(|bucket| self.entries(file, bucket, |tag| found.push(tag)));
        found.sort_unstable();
        let in_slots = found.len();
        for (number, copies) in counts(file) {
            let tag = (number >> 32, number as u32);
            assert!(found[..in_slots].binary_search(&tag).is_ok(), "a counted tag has no slot");
            found.extend(std::iter::repeat_n(tag, copies as usize));
        }
        found.sort_unstable();
        let runs = found.chunk_by(PartialEq::eq).map(|run| (run[0], run.len()));
        assert!(
            runs.eq(self.tags.0.iter().map(|(&tag, &copies)| (tag, copies))),
            "the table does not hold what the model does"
        );
        assert_eq!(number(file, 56), found.len() as u64, "len");
        if self.is_blocked {
            self.check_flags(file);
        }
    }

    /// Only a new tag may be refused. No free slot may be within two moves, and no tag in its candidates may have two slots.
    fn check_refusal(&self, filter: &AnyFilter, hash: u64, cause: InsertError) {
        assert_eq!((cause, self.count(hash)), (InsertError::Full, 0));
        let (file, mut reached, mut seen) =
            (filter.to_bytes(), Vec::new(), vec![false; self.geometry.buckets() as usize]);
        self.add_candidates(&file, self.geometry.tag(hash), &mut reached);
        let counted =
            |tag: Tag| counts(&file).find(|count| count.0 == tag.0 << 32 | u64::from(tag.1)).map_or(0, |count| count.1);
        for moves in 0..3 {
            for bucket in std::mem::take(&mut reached)
                .into_iter()
                .filter(|&bucket| !std::mem::replace(&mut seen[bucket as usize], true))
            {
                let mut entries = 0;
                self.entries(&file, bucket, |tag| {
                    entries += 1;
                    assert!(
                        moves > 0 || self.tags.count(tag) as u64 == counted(tag) + 1,
                        "a key was refused beside a repeat"
                    );
                    self.add_candidates(&file, tag, &mut reached);
                });
                assert_eq!(entries, self.geometry.slots, "a key was refused with a free slot in reach");
            }
        }
    }
}
