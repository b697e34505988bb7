//! CF.RESERVE and the four commands that add items.

use std::time::Duration;

use coucal::{Filter, FilterMut, InsertError};
use coucal_redis_value::{Item, Value};

use super::{EXISTS, NOT_FOUND};
use crate::server::{Argument, Call, OpenKey, Refusal, Stored, server_time};
use crate::settings::Settings;

/// Whether an item was stored, or seemed present, or was refused.
type Outcome = Result<bool, InsertError>;

/// A filter that takes the server past `maxmemory` would make it evict other keys, and then the filter.
///
/// One under a tenth of that is let through, since a server that evicts is always about full. This runs
/// when the filter has been allocated, but before any of its pages is touched.
fn check_server_memory(call: &Call<'_>, bytes: u64) -> Result<(), Refusal> {
    /// Asking the server takes longer than creating a filter this small.
    const NEGLIGIBLE_BYTES: u64 = 64 << 10;
    match (bytes > NEGLIGIBLE_BYTES && !call.is_replay()).then(|| call.used_and_most_memory()).flatten() {
        Some((used, most)) if used > most && bytes > most / 10 => Err(format!(
            "OOM Insufficient memory to create filter: its {bytes} bytes would take the server past its maxmemory of {most}"
        )
        .into()),
        _ => Ok(()),
    }
}

fn create(call: &Call<'_>, key: &mut OpenKey<'_>, settings: Settings) -> Result<(), Refusal> {
    let settings = settings.completed()?;
    let value = settings.build()?;
    check_server_memory(call, value.filter().size_in_bytes() as u64)?;
    key.set(Stored::Whole(value));
    call.propagate(c"COUCAL.RESERVE", settings.spelled().iter().map(String::as_bytes));
    Ok(())
}

pub fn reserve(call: &Call<'_>) -> Result<(), Refusal> {
    let settings = Settings::parse(&call.arguments[0], &call.arguments[1..], call.is_replay())?;
    let mut key = call.key_to_write();
    if key.stored()?.is_some() {
        return Err(EXISTS.into());
    }
    create(call, &mut key, settings)?;
    call.reply_status(c"OK");
    Ok(())
}

/// Stores items in order. One that is refused does not stop the rest.
fn store(value: &mut Value, items: &[Argument], unique: bool) -> Vec<Outcome> {
    let items: &[Item<'_>] = &Vec::from_iter(items.iter().map(|item| value.item(item.bytes())));
    let filter = value.filter_mut();
    if unique {
        let mut found = vec![false; items.len()];
        filter.contains_many(items, &mut found);
        return items
            .iter()
            .zip(found)
            .map(|(item, found)| if found { Ok(false) } else { filter.insert_unique(item) })
            .collect();
    }
    // More refusals are likely to follow the first, and a new batch after each would look far ahead for nothing.
    let stored = filter.insert_many(items).map_or_else(|error| error.inserted, |()| items.len());
    let mut outcomes = vec![Ok(true); stored];
    outcomes.extend(items[stored..].iter().map(|item| filter.insert(item).map(|()| true)));
    outcomes
}

/// What a command says of time. All of it is optional.
#[derive(Clone, Copy, Default)]
pub struct Timing {
    /// `WINDOW`, which the filter must have.
    window: Option<f64>,
    /// `AT` and `OFFSET`, in nanoseconds, as a primary logs them.
    at: Option<u64>,
    offset: Option<i64>,
}

impl Timing {
    /// The time of a write to an expiring filter, and the filter's new offset if it needs one.
    ///
    /// A client may pipe in a log. But it cannot move the clock ahead, which would expire every item.
    fn of_write(self, value: &Value, is_replay: bool) -> (Duration, Option<i64>) {
        let now = server_time();
        match self.at.map(Duration::from_nanos) {
            Some(at) if is_replay => (at, self.offset),
            Some(at) => (at.min(now), None),
            None => (now, value.offset_after_step_back(now)),
        }
    }
}

/// Adds items, creating the filter if there are settings for one. It also says whether the filter may grow.
///
/// Only the items that were stored are propagated, and as plain inserts, so a replay decides nothing again. For an
/// expiring filter the time goes with them.
pub fn add_items(
    call: &Call<'_>,
    (new, timing): (Option<Settings>, Timing),
    items: &[Argument],
    unique: bool,
) -> Result<(Vec<Outcome>, bool), Refusal> {
    let mut key = call.key_to_write();
    if key.stored()?.is_none() {
        create(call, &mut key, new.ok_or(NOT_FOUND)?)?;
    }
    let value = key.value()?.ok_or(NOT_FOUND)?;
    let window = timing.window.map(|seconds| Duration::try_from_secs_f64(seconds).ok());
    if window.is_some_and(|window| window.is_none() || window != value.filter().details().window) {
        return Err("ERR the filter exists, and has another WINDOW or none".into());
    }
    let (time, offset) = value.filter().kind().expires().then(|| timing.of_write(value, call.is_replay())).unzip();
    let offset = offset.flatten().inspect(|&offset| value.set_clock_offset(offset));
    let has_advanced = time.is_some_and(|time| value.advance_to(time)) || offset.is_some();
    let outcomes: Vec<Outcome> = if call.is_replay() && !unique {
        items.iter().map(|item| value.replay(item.bytes()).map(|()| true)).collect()
    } else {
        store(value, items, unique)
    };
    if has_advanced || outcomes.contains(&Ok(true)) {
        let stored =
            items.iter().zip(&outcomes).filter(|&(_, &outcome)| outcome == Ok(true)).map(|(item, _)| item.bytes());
        let timing =
            [("AT", time.map(|time| time.as_nanos().to_string())), ("OFFSET", offset.map(|offset| offset.to_string()))];
        let timing = timing.iter().filter_map(|(name, value)| Some([name.as_bytes(), value.as_ref()?.as_bytes()]));
        let options = timing.flatten().chain([b"NOCREATE".as_slice(), b"ITEMS"]);
        call.propagate(c"COUCAL.INSERT", options.chain(stored));
    }
    Ok((outcomes, value.hints().expansion != 0))
}

pub fn add(call: &Call<'_>, unique: bool) -> Result<(), Refusal> {
    let (outcomes, grows) =
        add_items(call, (Some(Settings::configured(call.is_replay())), Timing::default()), call.arguments, unique)?;
    call.reply_flag(outcomes[0].map_err(|cause| match cause {
        InsertError::MemoryLimit => {
            "ERR Insufficient memory: the filter has reached the memory limit that it was created with"
        }
        InsertError::OutOfMemory => "ERR Insufficient memory",
        _ if grows => "Maximum expansions reached",
        _ => "Filter is full",
    })?);
    Ok(())
}

pub fn insert(call: &Call<'_>, unique: bool) -> Result<(), Refusal> {
    let (mut settings, mut may_create, mut rest) = (Settings::configured(call.is_replay()), true, call.arguments);
    let mut timing = Timing::default();
    let items = loop {
        rest = match rest {
            [word, items @ ..] if word.is("ITEMS") && (!items.is_empty() || timing.at.is_some()) => break items,
            [word, time, rest @ ..] if word.is("AT") => {
                timing.at = Some(time.parse().ok_or("Bad time")?);
                rest
            }
            [word, offset, rest @ ..] if word.is("OFFSET") => {
                timing.offset = Some(offset.parse().ok_or("Bad offset")?);
                rest
            }
            [word, seconds, rest @ ..] if word.is("WINDOW") => {
                timing.window = Some(seconds.parse().ok_or("Couldn't parse WINDOW")?);
                rest
            }
            [word, capacity, rest @ ..] if word.is("CAPACITY") => {
                settings = settings.with_capacity(capacity, "cf-bucket-size * 2")?;
                rest
            }
            [word, rest @ ..] if word.is("NOCREATE") => {
                may_create = false;
                rest
            }
            [word, ..] if !word.is("ITEMS") && !word.is("CAPACITY") => return Err("Unknown argument received".into()),
            _ => return Err(Refusal::Arity),
        };
    };
    let (outcomes, _) =
        add_items(call, (may_create.then_some(settings.with_window(timing.window)), timing), items, unique)?;
    let as_flags = !unique && call.speaks_resp3();
    call.reply_array(outcomes.len());
    for outcome in outcomes {
        if as_flags { call.reply_flag(outcome.is_ok()) } else { call.reply_integer(outcome.map_or(-1, i64::from)) }
    }
    Ok(())
}
