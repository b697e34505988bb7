//! The harness, for a user's own key type.

use arbitrary::Arbitrary;
use coucal::Key;

use crate::replicas::{KeySource, Replicas, replay};
use crate::steps::{Step, Verb, Via};
use crate::targets::filters::{BlockedSetup, CuckooSetup, GrowingSetup, Setup, SortedLinesSetup};

/// A filter and a sequence of operations on keys of type `K`. A fuzzer makes one, and prints it if it fails.
///
/// It checks that your [`Key`] implementation is stable and consistent, and that with it every filter
/// gives the model's answers on every backend of this CPU. This is a whole target for cargo-fuzz:
///
/// ```text
/// fuzz_target!(|scenario: coucal_diff::Scenario<UserId>| scenario.check());
/// ```
///
/// It needs no fuzzer, only bytes:
///
/// ```
/// use arbitrary::{Arbitrary, Unstructured};
///
/// let bytes: Vec<u8> = (0..2000u32).map(|n| (n * n / 3) as u8 | 1).collect();
/// coucal_diff::Scenario::<(u32, String)>::arbitrary(&mut Unstructured::new(&bytes))?.check();
/// # Ok::<(), arbitrary::Error>(())
/// ```
#[derive(Arbitrary, Debug)]
pub struct Scenario<K> {
    filter: AnySetup,
    steps: Vec<Step<Vec<K>>>,
}

#[derive(Arbitrary, Debug)]
enum AnySetup {
    Cuckoo(CuckooSetup),
    Blocked(BlockedSetup),
    Growing(GrowingSetup),
    SortedLines(SortedLinesSetup),
}

impl<K: Key> Scenario<K> {
    /// Replays the operations.
    ///
    /// # Panics
    /// At the first wrong result.
    pub fn check(&self) {
        let replicas = match &self.filter {
            AnySetup::Cuckoo(setup) => setup.replicas(),
            AnySetup::Blocked(setup) => setup.replicas(),
            AnySetup::Growing(setup) => setup.replicas(),
            AnySetup::SortedLines(setup) => setup.replicas(),
        };
        replay(replicas, &self.steps);
    }
}

/// Enough keys for every stage of the batch pipeline.
const LONG_BATCH: usize = 170;

impl<K: Key> KeySource for Vec<K> {
    fn key_count(&self) -> usize {
        self.len()
    }

    fn apply(&self, replicas: &mut Replicas, verb: Verb, via: Via) {
        let seed = replicas.seed();
        let hashes: Vec<u64> = self.iter().map(|key| key.stable_hash(seed)).collect();
        for (key, &hash) in self.iter().zip(&hashes) {
            assert_eq!(key.stable_hash(seed), hash, "a key's stable_hash changed between two calls");
            assert!(
                key.as_u64().is_none_or(|word| word.stable_hash(seed) == hash),
                "a key's as_u64 does not hash as the key does"
            );
        }
        replicas.apply(verb, via, self, &hashes);
        let (keys, hashes): (Vec<&K>, Vec<u64>) = self.iter().zip(hashes).cycle().take(LONG_BATCH).unzip();
        replicas.apply(Verb::Look, via, &keys, &hashes);
    }
}
