//! The smallest table that keeps the promises of capacity and rate.
//!
//! Only IEEE arithmetic and `libm` are used, so every CPU chooses the same table.

use crate::error::SizingError;
use crate::geometry::{Geometry, MAX_BITS, MAX_SLOTS, MIN_BITS, Shape};

/// Tables are sized for this share of the promised rate, so that random variation rarely takes one over it.
pub(crate) const RATE_MARGIN: f64 = 0.995;

/// The load of a large table at capacity: one to four points under where it starts to refuse.
fn full_load(shape: Shape) -> f64 {
    match (shape.candidates(), shape.slots()) {
        (2, 2) => 0.84,
        (2, 4) => 0.962,
        _ => 0.975,
    }
}

/// Checks that `rate` is a probability, and no lower than `lowest`.
pub fn check_rate(rate: f64, lowest: f64) -> Result<(), SizingError> {
    if !(rate > 0.0 && rate < 1.0) {
        Err(SizingError::InvalidRate(rate))
    } else if rate < lowest {
        Err(SizingError::RateTooLow { rate, lowest })
    } else {
        Ok(())
    }
}

/// The lowest rate that 32-bit fingerprints meet in a full table.
pub fn lowest_rate(shape: Shape) -> f64 {
    f64::from(shape.group_slots()) / 4e9
}

/// The chance that a key which was never inserted has the home of one given entry.
pub fn collision_chance(bits: u32, groups: f64) -> f64 {
    let values = (1u64 << bits) as f64;
    // Fingerprint 1 also stands in for 0, and in the very largest tables homes run short of hashes.
    let homes_per_hash = values * groups / (u64::MAX as f64);
    (values + 2.0) / (values * values * groups) * (1.0 + homes_per_hash * homes_per_hash / 4.0)
}

/// The false-positive rate of a table that holds `entries` distinct keys.
pub fn expected_rate(geometry: Geometry, entries: u64) -> f64 {
    -libm::expm1(-(entries as f64) * collision_chance(geometry.bits(), geometry.groups() as f64))
}

/// Whether the keys leave enough slots free.
///
/// The load at which a table first refuses varies as one over the square root of its size, so
/// small tables get more slack. From about 50,000 keys up the first term decides.
fn leaves_room(shape: Shape, groups: f64, keys: f64) -> bool {
    let large = keys / full_load(shape);
    let small = keys / (full_load(shape) + 0.013) + 3.0 * libm::sqrt(keys) + 96.0;
    groups * f64::from(shape.group_slots()) >= large.max(small)
}

/// The chance that more keys get one set of candidates than those buckets have slots.
///
/// This is what limits short fingerprints in large tables, and two-slot buckets in small ones.
fn crowding_chance(shape: Shape, bits: u32, groups: f64, keys: f64) -> f64 {
    let crowd = shape.group_slots() as usize + 1;
    let values = (1u64 << bits) as f64;
    // Fingerprints fall at random on the sets of candidates that one home group can have. The
    // number on one set is Poisson, and `moments[k]` is its k-th moment.
    let sets = (1..shape.candidates()).fold(1.0, |sets, _| sets * groups);
    let mut moments = [1.0; 4 * MAX_SLOTS + 2];
    for k in 0..crowd {
        let (mut sum, mut binomial) = (0.0, 1.0);
        for (i, moment) in moments[..=k].iter().enumerate() {
            sum += binomial * moment;
            binomial *= (k - i) as f64 / (i + 1) as f64;
        }
        moments[k + 1] = sum * values / sets;
    }
    let doubled_fingerprint = (1u64 << crowd) as f64;
    let per_home = keys / (groups * values);
    let crowded_home = (1..=crowd).fold(1.0, |chance, k| chance * per_home / k as f64);
    groups * (sets * moments[crowd] + doubled_fingerprint) * crowded_home
}

/// Whether `keys` distinct keys fit, with a chance of refusal under 1e-9, and meet `rate`.
///
/// Past 100 million keys that chance is per 100 million keys.
fn keeps_promises(shape: Shape, bits: u32, groups: u64, keys: u64, rate: f64) -> bool {
    let (groups, keys) = (groups as f64, keys as f64);
    leaves_room(shape, groups, keys)
        && keys * collision_chance(bits, groups) <= rate * RATE_MARGIN
        && crowding_chance(shape, bits, groups, keys) <= 0.7e-9 * (keys / 1e8).max(1.0)
}

/// The first value in `low..high` that passes `test`, or `high`. Later values must pass too.
pub fn first_passing(mut low: u64, mut high: u64, test: impl Fn(u64) -> bool) -> u64 {
    while low < high {
        let middle = low + (high - low) / 2;
        if test(middle) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    low
}

/// How many distinct keys a table can promise to hold at `rate`.
pub fn capacity_of(geometry: Geometry, rate: f64) -> u64 {
    let too_many = |keys| !keeps_promises(geometry.shape(), geometry.bits(), geometry.groups(), keys, rate);
    first_passing(1, geometry.slots() + 1, too_many) - 1
}

/// The smallest table of one fingerprint width, if there is one of at most `most_groups` groups.
fn smallest(shape: Shape, bits: u32, capacity: u64, rate: f64, most_groups: u64) -> Option<Geometry> {
    let enough = |groups| keeps_promises(shape, bits, groups, capacity, rate);
    // Room for the keys is quick to test, and for most widths it is all that is needed.
    let has_room = |groups| leaves_room(shape, groups as f64, capacity as f64);
    let least = first_passing(1, most_groups.min(capacity.saturating_add(100)), has_room);
    if enough(least) {
        return Geometry::new(shape, bits, least);
    }
    enough(most_groups).then(|| Geometry::new(shape, bits, first_passing(least + 1, most_groups, enough)))?
}

fn too_large(shape: Shape, bits: u32, capacity: u64, rate: f64) -> SizingError {
    let largest = Geometry::new(shape, bits, shape.max_groups());
    SizingError::CapacityTooLarge { capacity, largest: largest.map_or(0, |table| capacity_of(table, rate)) }
}

/// The smallest table, over all fingerprint widths, for `capacity` keys at `rate`.
pub fn for_rate(shape: Shape, capacity: u64, rate: f64) -> Result<Geometry, SizingError> {
    check_rate(rate, lowest_rate(shape))?;
    let mut best = smallest(shape, MAX_BITS, capacity, rate, shape.max_groups())
        .ok_or_else(|| too_large(shape, MAX_BITS, capacity, rate))?;
    // No width needs fewer groups than the widest, and many need no more.
    let fewest = best.groups();
    let needs_no_more = |bits: u64| keeps_promises(shape, bits as u32, fewest, capacity, rate);
    let narrowest_alike = first_passing(MIN_BITS.into(), MAX_BITS.into(), needs_no_more) as u32;
    for bits in (MIN_BITS..MAX_BITS).rev() {
        let narrower = match bits >= narrowest_alike {
            true => Geometry::new(shape, bits, fewest),
            // Saving one bit never makes up for doubling the groups, so larger tables are not tried.
            false => smallest(shape, bits, capacity, rate, (2 * best.groups()).min(shape.max_groups())),
        };
        let Some(narrower) = narrower else { break };
        if narrower.table_bytes() < best.table_bytes() {
            best = narrower;
        }
    }
    Ok(best)
}

/// The smallest table with `bits`-bit fingerprints for `capacity` keys, and the rate it promises.
pub fn for_bits(shape: Shape, capacity: u64, bits: u32) -> Result<(Geometry, f64), SizingError> {
    if !(MIN_BITS..=MAX_BITS).contains(&bits) {
        return Err(SizingError::FingerprintBits(bits));
    }
    let geometry = smallest(shape, bits, capacity, f64::INFINITY, shape.max_groups())
        .ok_or_else(|| too_large(shape, bits, capacity, f64::INFINITY))?;
    Ok((geometry, (expected_rate(geometry, capacity.max(1)) / RATE_MARGIN).min(1.0)))
}

/// Whether a large table of the standard shape keeps `rate` when it is full of `bits`-bit fingerprints.
pub fn fills_at(bits: u32, rate: f64) -> bool {
    let shape = Shape::standard(crate::geometry::Layout::Packed);
    full_load(shape) * f64::from(shape.group_slots()) * collision_chance(bits, 1.0) <= rate * RATE_MARGIN
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geometry::Layout;

    #[test]
    fn bits_per_key_meet_the_table_at_every_capacity() {
        let limits = [(0.03, 8.45, 7.4), (0.01, 10.45, 9.4), (0.001, 13.55, 12.5)];
        let capacities = core::iter::successors(Some(100_000u64), |n| Some(n + n / 7 + 1));
        for capacity in capacities.take_while(|&n| n < 16_000_000_000).chain([1_048_577]) {
            for (rate, packed, semi_sorted) in limits {
                for (layout, limit) in [(Layout::Packed, packed), (Layout::SemiSorted, semi_sorted)] {
                    let table = for_rate(Shape::standard(layout), capacity, rate).unwrap();
                    let bits = table.table_bytes() as f64 * 8.0 / capacity as f64;
                    assert!(bits <= limit, "{capacity} keys at {rate}, {layout}: {bits}");
                    assert!(expected_rate(table, capacity) <= rate);
                    assert!(capacity_of(table, rate) >= capacity);
                }
            }
        }
    }

    /// Stored filters have these sizes, and new ones must merge with them.
    #[test]
    fn the_shortcuts_choose_the_table_that_a_search_of_every_width_does() {
        let plain_search = |shape: Shape, capacity, rate| {
            let smallest = |bits, most_groups| {
                let enough = |groups| keeps_promises(shape, bits, groups, capacity, rate);
                enough(most_groups).then(|| Geometry::new(shape, bits, first_passing(1, most_groups, enough)))?
            };
            let mut best = smallest(MAX_BITS, shape.max_groups())?;
            for bits in (MIN_BITS..MAX_BITS).rev() {
                let Some(narrower) = smallest(bits, (2 * best.groups()).min(shape.max_groups())) else { break };
                best = if narrower.table_bytes() < best.table_bytes() { narrower } else { best };
            }
            Some(best)
        };
        let shapes = [(4, 2), (2, 2), (8, 2), (2, 4), (4, 4), (8, 4)]
            .map(|(slots, candidates)| Shape::new(Layout::Packed, slots, candidates).unwrap());
        for shape in shapes.into_iter().chain([Shape::standard(Layout::SemiSorted)]) {
            let capacities = core::iter::successors(Some(0u64), |n| Some(n + n / 5 + 1));
            for capacity in capacities.take_while(|&n| n < 1 << 37) {
                for rate in [0.9, 0.2, 0.03, 0.01, 0.001, 5e-4, 1e-5, 1e-7, 1e-8] {
                    assert_eq!(for_rate(shape, capacity, rate).ok(), plain_search(shape, capacity, rate));
                }
            }
        }
    }

    #[test]
    fn short_fingerprints_are_widened_in_large_tables() {
        let bits = |capacity| for_rate(Shape::standard(Layout::Packed), capacity, 0.5).unwrap().bits();
        assert!(bits(100) < bits(1_000_000_000));
    }

    /// A fill can only fail if some buckets, `a` on one side and `b` on the other, are the only
    /// candidates of more keys than they have slots. This sums that chance over all such sets.
    #[test]
    fn small_tables_have_the_slack_for_one_refusal_in_a_billion_fills() {
        let ln_choose = |n: f64, k: f64| libm::lgamma(n + 1.0) - libm::lgamma(k + 1.0) - libm::lgamma(n - k + 1.0);
        for keys in [9u32, 12, 20, 35, 60, 100, 200, 350, 600, 1000] {
            let table = for_rate(Shape::standard(Layout::Packed), keys.into(), 0.001).unwrap();
            let (groups, n) = (table.groups() as u32, f64::from(keys));
            let mut chance = 0.0;
            for (a, b) in (1..=groups).flat_map(|a| (1..=groups).map(move |b| (a, b))) {
                let p = f64::from(a * b) / f64::from(groups * groups);
                let sets = ln_choose(groups.into(), a.into()) + ln_choose(groups.into(), b.into());
                for k in (4 * (a + b) + 1..=keys).take(40).map(f64::from) {
                    chance += (sets + ln_choose(n, k) + k * p.ln() + (n - k) * (1.0 - p).ln()).exp();
                }
            }
            assert!(chance < 1e-9, "{keys} keys: {chance:e}");
        }
    }
}
