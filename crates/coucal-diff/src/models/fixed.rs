//! The model of a cuckoo filter and of a blocked filter.

use std::collections::BTreeSet;

use coucal::{AnyFilter, InsertError};

use super::{Copies, Model};
use crate::reference::{Geometry, Tag, blocked, counts, number};

pub(crate) struct FixedModel {
    /// The header of the filter's file, which says where keys go.
    header: Vec<u8>,
    /// A blocked filter has none.
    geometry: Option<Geometry>,
    tags: Copies<Tag>,
}

impl FixedModel {
    pub(crate) fn of_empty_file(file: &[u8]) -> Self {
        Self {
            header: file[..96].to_vec(),
            geometry: (file[10] != 5).then(|| Geometry::of(file)),
            tags: Copies::default(),
        }
    }

    fn tag(&self, hash: u64) -> Tag {
        self.geometry.map_or_else(|| blocked::tag(&self.header, hash), |geometry| geometry.tag(hash))
    }

    /// The buckets or the lines.
    fn buckets(&self) -> u64 {
        self.geometry.map_or_else(|| blocked::lines(&self.header), Geometry::buckets)
    }

    /// The shape of the lines, if keys can spill.
    fn spilling_shape(&self) -> Option<blocked::Shape> {
        blocked::shape(&self.header).filter(|_| self.geometry.is_none())
    }

    /// The tags in a bucket or a line.
    fn entries(&self, file: &[u8], bucket: u64, mut visit: impl FnMut(Tag)) {
        let Some(geometry) = self.geometry else {
            return blocked::entries(file, bucket).for_each(|(tag, _)| visit(tag));
        };
        let occupied = geometry.bucket(&file[96..], bucket).filter(|&slot| slot != 0);
        occupied.for_each(|fingerprint| visit(geometry.tag_of_entry(bucket, fingerprint)));
    }

    fn add_candidates(&self, tag: Tag, buckets: &mut Vec<u64>) {
        match self.geometry {
            Some(geometry) => buckets.extend(geometry.candidates(tag)),
            None => buckets.extend([tag.0].into_iter().chain(blocked::other_line(&self.header, tag))),
        }
    }

    /// A flag must be set exactly while its class has guests away, or its line has spills, and only in a full line.
    fn check_flags(&self, file: &[u8], homes_of_spills: &BTreeSet<u64>) {
        let mut expected =
            Vec::from_iter((0..self.buckets()).map(|line| u32::from(homes_of_spills.contains(&line)) << 15));
        for ((home, fingerprint), is_guest) in (0..self.buckets()).flat_map(|line| blocked::entries(file, line)) {
            expected[home as usize] |=
                blocked::class(file, fingerprint).map_or(0, |class| u32::from(is_guest) << class);
        }
        for (line, flags) in (0..).zip(expected) {
            assert_eq!(blocked::flags(file, line), flags, "the flags of line {line}");
            let is_full = blocked::entries(file, line).count() as u64 == blocked::slots(file);
            assert!(flags == 0 || is_full, "line {line} has room, and keys away");
        }
    }

    /// Where keys can spill, the only refusal is of a tag past the capacity that would break the rate or overfill.
    fn check_refusal_by_limit(&self, file: &[u8], shape: blocked::Shape) {
        let tags = counts(file).fold(number(file, 56), |tags, (_, copies)| tags + 1 - copies);
        let (slots, all_tags) = (self.buckets() * shape.slots, (self.buckets() * shape.quotients) << shape.bits);
        let breaks_rate = (tags + 2) as f64 > f64::from_bits(number(file, 40)) * all_tags as f64;
        assert!(tags >= number(file, 32) && (breaks_rate || tags >= slots - slots / 100), "a key was refused too soon");
    }
}

impl Model for FixedModel {
    fn count(&self, hash: u64) -> usize {
        self.tags.count(self.tag(hash))
    }

    fn insert(&mut self, hash: u64, _filter: &AnyFilter) {
        self.tags.add(self.tag(hash), 1);
    }

    fn remove(&mut self, hash: u64) -> bool {
        self.tags.remove(self.tag(hash))
    }

    fn allows_any_removal(&self) -> bool {
        true
    }

    fn follow(&mut self, held: &Copies<u64>, _file: &[u8]) {
        self.tags = Copies::default();
        held.0.iter().for_each(|(&hash, &copies)| self.tags.add(self.tag(hash), copies));
    }

    fn check_file(&self, _held: &Copies<u64>, file: &[u8]) {
        let mut found = Vec::new();
        (0..self.buckets()).for_each(|bucket| self.entries(file, bucket, |tag| found.push(tag)));
        found.sort_unstable();
        let (in_slots, mut homes_of_spills) = (found.len(), BTreeSet::new());
        for (number, copies) in counts(file) {
            let tag = (number >> 32, number as u32);
            if found[..in_slots].binary_search(&tag).is_err() {
                assert!(self.spilling_shape().is_some(), "a counted tag has no slot");
                homes_of_spills.insert(tag.0);
            }
            found.extend(std::iter::repeat_n(tag, copies as usize));
        }
        found.sort_unstable();
        let runs = found.chunk_by(PartialEq::eq).map(|run| (run[0], run.len()));
        assert!(
            runs.eq(self.tags.0.iter().map(|(&tag, &copies)| (tag, copies))),
            "the table does not hold what the model does"
        );
        assert_eq!(number(file, 56), found.len() as u64, "len");
        if self.geometry.is_none() {
            self.check_flags(file, &homes_of_spills);
        }
    }

    /// Only a new tag may be refused. No free slot may be within two moves, and no tag in its candidates may have two slots.
    fn check_refusal(&self, filter: &AnyFilter, hash: u64, cause: InsertError) {
        assert_eq!((cause, self.count(hash)), (InsertError::Full, 0));
        let (file, mut reached, mut seen) = (filter.to_bytes(), Vec::new(), vec![false; self.buckets() as usize]);
        if let Some(shape) = self.spilling_shape() {
            return self.check_refusal_by_limit(&file, shape);
        }
        self.add_candidates(self.tag(hash), &mut reached);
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
                    self.add_candidates(tag, &mut reached);
                });
                assert_eq!(
                    entries,
                    self.geometry.map_or(31, |geometry| geometry.slots),
                    "a key was refused with a free slot in reach"
                );
            }
        }
    }
}
