//! Patches between two histories of a filter, as they are made, damaged, and forged to pass their checksum.

use arbitrary::Arbitrary;
use coucal::{AnyFilter, Filter, FilterMut, PatchError};

use super::Target;
use crate::damage::{Damage, SoundFile};

/// Changes a filter, and makes, damages and applies the patch for that.
#[derive(Arbitrary, Debug)]
pub struct Patches {
    file: SoundFile,
    starts_again: bool,
    is_backwards: bool,
    damage: [Damage; 2],
    /// Keys, each with its copies to insert, or with none to remove one.
    changes: Vec<(u8, u8)>,
}

fn counts(filter: &AnyFilter) -> Vec<usize> {
    let count = |key: u64| match filter {
        AnyFilter::Cuckoo(filter) => filter.count(key),
        AnyFilter::Blocked(filter) => filter.count(key),
        AnyFilter::Growing(filter) => filter.count(key),
        _ => unreachable!("no other kind has patches"),
    };
    (0..600).map(count).chain([filter.len()]).collect()
}

impl Target for Patches {
    fn check(&self) {
        let first = AnyFilter::from_bytes(&self.file.bytes()).expect("it opens");
        let mut second = first.clone();
        if self.starts_again {
            second.clear();
        }
        for &(key, copies) in self.changes.iter().take(200) {
            match copies % 16 {
                0..4 => drop(second.remove(key)),
                4..8 => drop(second.insert_iter((0..u64::from(copies)).map(|more| u64::from(key) + more))),
                _ => drop(second.insert_many(&[key; 16][..usize::from(copies / 16)])),
            }
        }
        let (old, new) = if self.is_backwards { (second, first) } else { (first, second) };
        let patch = match old.diff(&new) {
            Err(PatchError::Unsupported(kind)) => return assert_eq!(old.digest(), Err(PatchError::Unsupported(kind))),
            patch => patch.expect("the settings are the same"),
        };

        let mut patched = old.clone();
        match patched.apply(&patch) {
            Ok(()) => {
                assert_eq!((counts(&patched), patched.digest()), (counts(&new), new.digest()));
                assert!(AnyFilter::from_bytes(&patched.to_bytes()).is_ok_and(|again| again.digest() == new.digest()));
                assert!(old.digest() == new.digest() || patched.apply(&patch) == Err(PatchError::AlreadyApplied));
            }
            // Entries may lie otherwise than in the new filter, so only its capacity is sure to fit.
            Err(PatchError::Refused(_)) => {
                assert!(patched == old && (new.len() > new.capacity() || new.kind().can_grow()), "it fits");
            }
            Err(error) => panic!("{error}"),
        }

        let (mut forged, mut target) = (patch.clone(), old.clone());
        self.damage.iter().for_each(|damage| damage.apply(&mut forged));
        assert!(forged == patch || target.apply(&forged).is_err() && target == old, "damage is refused");
        if let Some((body, checksum)) = forged.split_last_chunk_mut() {
            *checksum = xxhash_rust::xxh3::xxh3_64(body).to_le_bytes();
            match target.apply(&forged) {
                Ok(()) => {
                    assert_eq!(AnyFilter::from_bytes(&target.to_bytes()).expect("it opens").digest(), new.digest())
                }
                Err(_) => assert!(target == old, "a refusal changes nothing"),
            }
        }
    }
}
