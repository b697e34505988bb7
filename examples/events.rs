//! Drops repeated events by their own timestamps, some of them late, and across a restart.
//!
//! `cargo run --release -p coucal-examples --example events`

use std::collections::HashSet;
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};
use coucal::{ExpiringFilter, Key};

/// The most time between an event and its repeat, and the most that an event can be late.
const REPEATS_WITHIN: Duration = Duration::from_secs(600);
const LATENESS: Duration = Duration::from_secs(120);

struct Event {
    id: u64,
    time: Duration,
}

/// Ten events a second, each up to 100 seconds late. One in five is a recent one, sent again.
fn event(position: u64) -> Event {
    let is_repeat = position.stable_hash(1).is_multiple_of(5);
    let id = if is_repeat { position.saturating_sub(position.stable_hash(2) % 4000) } else { position };
    Event { id, time: Duration::from_millis(1_800_000_000_000 + 100 * position - position.stable_hash(3) % 100_000) }
}

/// Goes on from the saved state, if there is one, up to position `end`. It gives the ids that were new.
fn consume(state: &Path, end: u64) -> Result<Vec<u64>> {
    let (mut seen, start) = if state.try_exists()? {
        let (seen, note) = ExpiringFilter::load_with_note(state)?;
        (seen, u64::from_le_bytes(note.as_slice().try_into()?))
    } else {
        (
            ExpiringFilter::builder()
                .window(REPEATS_WITHIN + LATENESS)
                .false_positive_rate(1e-6)
                .manual_clock()
                .build()?,
            0,
        )
    };
    let mut new = Vec::new();
    for Event { id, time } in (start..end).map(event) {
        seen.advance_to(time)?;
        ensure!(time + LATENESS >= seen.now(), "event {id} is too late to tell whether it is a repeat");
        new.extend(seen.insert_unique(id)?.then_some(id));
    }
    seen.save_with_note(state, &end.to_le_bytes())?;
    println!("events {start} to {end}: {} were new; the filter has {} bytes", new.len(), seen.size_in_bytes());
    Ok(new)
}

fn main() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let state = folder.path().join("seen.coucal");
    let new = [consume(&state, 50_000)?, consume(&state, 100_000)?].concat();

    let mut exact = HashSet::new();
    let expected = Vec::from_iter((0..100_000).map(|position| event(position).id).filter(|&id| exact.insert(id)));
    ensure!(new == expected, "the filter and an exact set disagree");
    Ok(())
}
