//! Saved files that are damaged, and files that are forged to pass their checksums.

use arbitrary::Arbitrary;
use coucal::front_end::PieceLoader;
use coucal::{
    AnyFilter, AnyView, BlockedFilter, BloomFilter, ConcurrentFilter, ConcurrentGrowingFilter, CountingBloomFilter,
};
use coucal::{CuckooFilter, FileHeader, Filter, FilterMut, GrowingFilter, LoadError};

use super::Target;
use crate::damage::{Damage, SoundFile};
use crate::reference;
use crate::replicas::check_batch;

/// Damages a sound file, and then opens it both as it is and with its checksums put right.
#[derive(Arbitrary, Debug)]
pub struct Files {
    file: SoundFile,
    first_damage: Option<Damage>,
    fixes_the_length: bool,
    more_damage: Vec<Damage>,
}

const KEYS: std::ops::Range<u64> = 0..40;

fn check_lookups(filter: &impl Filter) -> Vec<bool> {
    let expected: Vec<bool> = KEYS.map(|key| filter.contains(key)).collect();
    check_batch(filter, &KEYS.collect::<Vec<u64>>(), &expected, "a forged file");
    assert!(
        (0.0..=1.0).contains(&filter.load_factor()) && (0.0..=1.0).contains(&filter.expected_false_positive_rate())
    );
    expected
}

/// Whatever a forged file holds, a key that is accepted is found.
fn churn<F: FilterMut>(filter: &mut F, remove_many: impl Fn(&mut F, &[u64]) -> usize) {
    for key in 0..48u64 {
        let Ok(()) = filter.insert(key % 40) else { break };
        assert!(filter.contains(key % 40));
        let _may_be_absent = key % 3 == 0 && remove_many(filter, &[key / 2]) == 1;
    }
    if filter.insert_unique(50u64).is_ok() {
        assert!(filter.contains(50u64) && filter.insert_unique(50u64) == Ok(false));
    }
    let (keys, mut stored) = ([51u64, 52, 51], [true; 3]);
    if filter.insert_unique_many(&keys, &mut stored).is_ok() {
        assert!(keys.iter().all(|key| filter.contains(key)) && !stored[2]);
    }
    let (len, removed) = (filter.len(), remove_many(filter, &keys));
    // A forged count can be more than a 32-bit `usize` holds, and `len` then stays at its largest value.
    assert!(len == usize::MAX || len.saturating_sub(removed) == filter.len(), "{removed} of {len} were removed");
}

/// Each error must say what is wrong in words that a user can act on.
fn check_error(error: &LoadError) {
    let message = error.to_string();
    assert!(
        ["damaged", "not a coucal filter", "newer coucal"].iter().any(|cause| message.contains(cause)),
        "{message}"
    );
}

/// Whether the file opens. If it does, it is put to work.
fn opens(file: &[u8]) -> bool {
    // On the system's clock, answers could change between two looks.
    let has_system_clock = matches!(file.get(10..17), Some([6, .., 1]));
    if has_system_clock {
        return AnyFilter::from_bytes(file).inspect_err(check_error).is_ok();
    }
    let unverified = AnyView::new_unverified(file).map(|view| check_lookups(&view));
    let Ok(mut filter) = AnyFilter::from_bytes(file).inspect_err(check_error) else { return false };
    assert!(AnyFilter::read_from(file).is_ok_and(|streamed| streamed == filter), "a stream reads differently");
    assert!(unverified.is_ok_and(|answers| answers == check_lookups(&filter)), "a view answers differently");

    // Short integers are widened in chunks, so use enough keys to fill more than one.
    let short_keys: Vec<u16> = (0..130).collect();
    let expected: Vec<bool> = short_keys.iter().map(|&key| filter.contains(u64::from(key))).collect();
    check_batch(&filter, &short_keys, &expected, "short integers");

    let own_types = [
        CuckooFilter::from_bytes(file).is_ok(),
        GrowingFilter::from_bytes(file).is_ok(),
        BlockedFilter::from_bytes(file).is_ok(),
        BloomFilter::from_bytes(file).is_ok(),
        CountingBloomFilter::from_bytes(file).is_ok(),
        coucal::ExpiringFilter::from_bytes(file).is_ok(),
    ];
    assert_eq!(own_types.into_iter().filter(|&opened| opened).count(), 1, "a file opens as its own kind alone");
    match &mut filter {
        AnyFilter::Cuckoo(filter) => {
            let shared = ConcurrentFilter::from(filter.clone());
            assert!(KEYS.into_iter().all(|key| shared.count(key) == filter.count(key)));
            churn(&mut &shared, |filter, keys| filter.remove_many(keys));
            shared.clear();
            assert!(KEYS.into_iter().all(|key| !shared.contains(key)));
        }
        AnyFilter::Growing(filter) => {
            let mut loader = PieceLoader::new(FileHeader::from_bytes(file).expect("it opened")).expect("it is growing");
            file[96..].chunks(200).for_each(|piece| loader.push(piece).expect("it opened"));
            assert!(
                loader.finish().is_ok_and(|loaded| loaded.to_bytes() == filter.to_bytes()),
                "pieces load differently"
            );
            churn(&mut &ConcurrentGrowingFilter::from(filter.clone()), |filter, keys| filter.remove_many(keys));
            filter.shrink_to_fit();
        }
        AnyFilter::Expiring(filter) => _ = filter.advance_to(filter.now() + filter.window() / 3),
        _has_nothing_more => {}
    }
    churn(&mut filter, |filter, keys| {
        let one_by_one = |filter: &mut AnyFilter| usize::from(filter.remove(keys[0]) == Ok(true));
        if keys.len() == 1 { one_by_one(filter) } else { filter.remove_many(keys).unwrap_or(0) }
    });
    let _may_be_refused = filter.merge(&filter.clone());
    filter.clear();
    filter.is_empty()
}

impl Target for Files {
    fn check(&self) {
        let sound = self.file.bytes();
        let mut file = sound.clone();
        self.first_damage.iter().chain(&self.more_damage).take(6).for_each(|damage| damage.apply(&mut file));
        assert_eq!(opens(&file), file == sound, "only the sound file opens");
        if file != sound {
            if let Some(payload_bytes) = file.len().checked_sub(96).filter(|_| self.fixes_the_length) {
                reference::set_number(&mut file, 72, payload_bytes as u64);
            }
            reference::reseal(&mut file);
            opens(&file);
        }
    }
}
