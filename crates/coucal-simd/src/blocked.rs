//! Lookups in a blocked table, and the way that its writes get a backend's line scan.

use coucal_core::blocked::{self, FINGERPRINT_MASK, GUEST, Line, LineMapping, LineScan};
use coucal_core::mapping::Home;
use coucal_core::memory::{PREFETCH_ABOVE_BYTES, prefetch};

use crate::backend::SupportedBackend;
use crate::batch::{BLOCK, Batch};
use crate::hashing::{Buffer, hash_block_out_of_line, vectors};
use crate::lanes::{Baseline, Job, Lanes};

/// Work that needs a line scan. Mark `run` and all that it calls `#[inline(always)]`: only inlined code
/// gets the backend's instructions.
pub trait LineJob {
    /// What the work gives.
    type Output;

    /// Does the work with this scan.
    fn run<S: LineScan>(self) -> Self::Output;
}

struct WithLineScan<J>(J);

impl<J: LineJob> Job for WithLineScan<J> {
    type Output = J::Output;

    #[cfg_attr(optimised, inline(always))]
    fn run<V: Lanes>(self) -> J::Output {
        self.0.run::<V::Lines>()
    }
}

/// Runs a job with a backend's line scan.
#[cfg_attr(optimised, inline(always))]
pub fn run<J: LineJob>(backend: SupportedBackend, job: J) -> J::Output {
    backend.run(WithLineScan(job))
}

/// Looks up one hash, inline and with no dispatch on the backend.
#[cfg_attr(optimised, inline(always))]
pub fn contains(mapping: &LineMapping, lines: &[Line], hash: u64) -> bool {
    blocked::contains::<<Baseline as Lanes>::Lines>(mapping, lines, mapping.home(hash))
}

/// Looks up a batch, with one element of `found` for each key.
pub fn contains_many(
    backend: SupportedBackend,
    mapping: &LineMapping,
    lines: &[Line],
    batch: &Batch<'_>,
    found: &mut [bool],
) {
    let (blocked, rest) = found.split_at_mut(found.len() / BLOCK * BLOCK);
    for (answer, &hash) in rest.iter_mut().zip(batch.hashes(blocked.len(), &mut [0; BLOCK])) {
        *answer = contains(mapping, lines, hash);
    }
    if size_of_val(lines) > PREFETCH_ABOVE_BYTES {
        backend.run(LookupJob::<true> { mapping, lines, batch, found: blocked });
    } else {
        backend.run(LookupJob::<false> { mapping, lines, batch, found: blocked });
    }
}

/// The home lines and fingerprints of a block of keys.
#[repr(align(64))]
struct Homes {
    lines: [u64; BLOCK],
    fingerprints: [u64; BLOCK],
}

impl Homes {
    const EMPTY: Self = Self { lines: [0; BLOCK], fingerprints: [0; BLOCK] };

    #[cfg_attr(optimised, inline(always))]
    fn locate<V: Lanes>(&mut self, mapping: &LineMapping, hashes: &[u64]) {
        for at in vectors::<V, BLOCK>() {
            let hashes = V::load(&hashes[at..]);
            hashes.scale(V::splat(mapping.lines().into())).store(&mut self.lines[at..]);
            hashes.and(V::splat(FINGERPRINT_MASK.into())).at_least_one().store(&mut self.fingerprints[at..]);
        }
    }
}

/// A key that was not at home, and whose flag was set.
#[derive(Clone, Copy, Default)]
struct SecondLook {
    position: usize,
    line: u32,
    guest: u16,
}

/// Second looks that are waiting for their lines. Scanning a few blocks' worth at once spreads the cost of the loop.
const WAITING: usize = 2 * BLOCK;

struct LookupJob<'a, const PREFETCH: bool> {
    mapping: &'a LineMapping,
    lines: &'a [Line],
    batch: &'a Batch<'a>,
    found: &'a mut [bool],
}

impl<const PREFETCH: bool> Job for LookupJob<'_, PREFETCH> {
    type Output = ();

    /// Scans one block while the lines of the next are prefetched. Keys that need a second line wait in a queue.
    #[cfg_attr(optimised, inline(always))]
    fn run<V: Lanes>(self) {
        let Self { mapping, lines, batch, found } = self;
        let (blocks, mut buffer) = (found.len() / BLOCK, Buffer([0; BLOCK]));
        let (mut current, mut next) = (&mut { Homes::EMPTY }, &mut { Homes::EMPTY });
        let (mut waiting, mut waiting_count) = ([SecondLook::default(); WAITING], 0);
        if blocks != 0 {
            current.locate::<V>(mapping, hash_block_out_of_line::<V, BLOCK>(*batch, 0, &mut buffer));
            current
                .lines
                .iter()
                .filter(|_| PREFETCH)
                .for_each(|&line| prefetch(lines.as_ptr().wrapping_add(line as usize)));
        }
        for block in 0..blocks {
            if block + 1 < blocks {
                next.locate::<V>(mapping, hash_block_out_of_line::<V, BLOCK>(*batch, (block + 1) * BLOCK, &mut buffer));
            }
            let (answers, mut unsure) = (&mut found[block * BLOCK..][..BLOCK], 0u32);
            for at in (0..BLOCK).rev() {
                if PREFETCH {
                    prefetch(lines.as_ptr().wrapping_add(next.lines[at] as usize));
                }
                let (line, fingerprint) = (&lines[current.lines[at] as usize], current.fingerprints[at] as u32);
                answers[at] = V::Lines::holds(line, fingerprint as u16);
                unsure = 2 * unsure + u32::from(blocked::may_be_away(line, fingerprint) & !answers[at]);
            }
            if waiting_count >= WAITING - BLOCK {
                look_again::<V::Lines>(lines, &waiting[..core::mem::take(&mut waiting_count)], found);
            }
            while unsure != 0 {
                let at = unsure.trailing_zeros() as usize % BLOCK;
                let home = Home { group: current.lines[at] as u32, fingerprint: current.fingerprints[at] as u32 };
                let look = SecondLook {
                    position: block * BLOCK + at,
                    line: mapping.other_line(home),
                    guest: home.fingerprint as u16 | GUEST,
                };
                prefetch(lines.as_ptr().wrapping_add(look.line as usize));
                (waiting[waiting_count % WAITING], waiting_count, unsure) =
                    (look, waiting_count + 1, unsure & (unsure - 1));
            }
            core::mem::swap(&mut current, &mut next);
        }
        look_again::<V::Lines>(lines, &waiting[..waiting_count], found);
    }
}

#[cfg_attr(optimised, inline(always))]
fn look_again<S: LineScan>(lines: &[Line], waiting: &[SecondLook], found: &mut [bool]) {
    for look in waiting {
        found[look.position] = S::holds(&lines[look.line as usize], look.guest);
    }
}
