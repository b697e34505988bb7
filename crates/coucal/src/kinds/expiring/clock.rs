//! A filter's time: nanoseconds since 1970, and the ticks that they fall in. It never goes back.

use core::time::Duration;

use coucal_core::timed::MOST_TICKS;

use crate::error::BuildError;

/// The ticks in a window. A key lives for the rest of the tick in which it comes, and then for these.
pub(super) const WINDOW_TICKS: u64 = MOST_TICKS - 1;

const SHORTEST_WINDOW: Duration = Duration::from_micros(1);
const LONGEST_WINDOW: Duration = Duration::from_secs(100 * 366 * 24 * 3600);

/// Two readings of the system's clocks differ by less than this, unless one of them was set.
const JITTER_NANOSECONDS: u64 = 1_000_000;

pub(super) fn nanoseconds(time: Duration) -> u64 {
    time.as_nanos().try_into().unwrap_or(u64::MAX)
}

fn difference(time: u64, other: u64) -> i64 {
    let difference = time.wrapping_sub(other).cast_signed();
    if difference.unsigned_abs() < JITTER_NANOSECONDS { 0 } else { difference }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Source {
    Manual,
    /// The system's steady clock, plus this much.
    System {
        offset: i64,
    },
    /// It is saved as the system's, but the caller says what time it is. A server does, so that its log can be replayed.
    Driven {
        ahead_of_wall: i64,
    },
}

#[derive(Clone, Copy)]
pub(crate) struct Clock {
    pub(crate) source: Source,
    pub(crate) window: u64,
    tick_length: u64,
    /// The latest time that the filter has acted on.
    pub(crate) time: u64,
}

impl Clock {
    pub(super) fn new(window: Duration, is_manual: bool) -> Result<Self, BuildError> {
        if !(SHORTEST_WINDOW..=LONGEST_WINDOW).contains(&window) {
            return Err(BuildError::Window(window));
        }
        let source = if is_manual { Source::Manual } else { Source::System { offset: 0 } };
        let window = nanoseconds(window);
        Ok(Self { source, window, tick_length: window.div_ceil(WINDOW_TICKS), time: 0 })
    }

    pub(crate) fn now(&self) -> u64 {
        match self.source {
            Source::System { offset } => {
                system::steady().map_or(0, |now| now.saturating_add_signed(offset)).max(self.time)
            }
            Source::Manual | Source::Driven { .. } => self.time,
        }
    }

    #[inline]
    pub(super) fn tick_at(&self, time: u64) -> u64 {
        time / self.tick_length
    }

    /// The filter's time, when the caller says that it is `since_epoch`.
    pub(crate) fn told(&self, since_epoch: Duration) -> u64 {
        self.with_offset(since_epoch).max(self.time)
    }

    fn with_offset(&self, since_epoch: Duration) -> u64 {
        let ahead = if let Source::Driven { ahead_of_wall } = self.source { ahead_of_wall } else { 0 };
        nanoseconds(since_epoch).saturating_add_signed(ahead)
    }

    /// The filter's time cannot go back. Without a new offset it would stand still until the caller's had caught up.
    pub(crate) fn offset_after_step_back(&self, since_epoch: Duration) -> Option<i64> {
        let is_far_behind = self.time.saturating_sub(self.with_offset(since_epoch)) > self.window;
        is_far_behind.then(|| self.time.wrapping_sub(nanoseconds(since_epoch)).cast_signed())
    }

    /// The first tick that starts after a lifetime from the filter's time on. There is none for more than a window.
    pub(super) fn expiry(&self, lifetime: Duration) -> Option<u64> {
        let (lifetime, into_tick) = (nanoseconds(lifetime), self.time % self.tick_length);
        (lifetime <= self.window).then(|| self.tick_at(self.time) + self.tick_at(into_tick + lifetime) + 1)
    }

    /// What a file records: the time, and how far that is ahead of the wall clock.
    ///
    /// Only the tick counts for a clock that runs by itself, so files from one tick are equal.
    pub(super) fn reading(&self) -> (u64, i64) {
        let now = self.now();
        let tick_start = now - now % self.tick_length;
        match self.source {
            Source::Manual => (now, 0),
            Source::System { .. } => (tick_start, system::wall().map_or(0, |wall| difference(now, wall))),
            Source::Driven { ahead_of_wall } => (tick_start, ahead_of_wall),
        }
    }

    /// Goes on from a file's [`reading`](Self::reading), by as long as the wall clock says that it lay there.
    pub(super) fn resume(&mut self, time: u64, ahead_of_wall: i64) {
        self.time = time;
        if let (Source::System { offset }, Some(wall), Some(steady)) =
            (&mut self.source, system::wall(), system::steady())
        {
            *offset = difference(wall.saturating_add_signed(ahead_of_wall).max(time), steady);
        }
    }

    /// How many ticks later an expiry of `other` is on this clock, rounded up.
    pub(super) fn ticks_ahead_of(&self, other: &Self) -> i64 {
        let (Source::System { offset: ours }, Source::System { offset: theirs }) = (self.source, other.source) else {
            return 0;
        };
        -difference(theirs.cast_unsigned(), ours.cast_unsigned()).div_euclid(self.tick_length.cast_signed())
    }
}

/// The system's clocks, in nanoseconds since 1970.
#[cfg(all(feature = "std", not(all(target_family = "wasm", target_os = "unknown"))))]
pub(crate) mod system {
    use std::sync::LazyLock;
    use std::time::SystemTime;

    use super::nanoseconds;

    /// A count that is never set, and that goes on while the machine sleeps. `Instant` stops then on Linux and macOS.
    #[cfg(unix)]
    fn uptime() -> u64 {
        use rustix::time::{ClockId, clock_gettime};
        #[cfg(any(target_os = "linux", target_os = "android"))]
        let time = clock_gettime(ClockId::Boottime);
        #[cfg(not(any(target_os = "linux", target_os = "android")))]
        let time = clock_gettime(ClockId::Monotonic);
        time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
    }

    #[cfg(not(unix))]
    fn uptime() -> u64 {
        static START: LazyLock<std::time::Instant> = LazyLock::new(std::time::Instant::now);
        nanoseconds(START.elapsed())
    }

    pub(super) fn wall() -> Option<u64> {
        Some(nanoseconds(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()))
    }

    /// The wall clock as it would be had nobody set it since this was first called.
    pub(crate) fn steady() -> Option<u64> {
        static AT_NO_UPTIME: LazyLock<u64> = LazyLock::new(|| wall().unwrap_or(0).wrapping_sub(uptime()));
        Some(AT_NO_UPTIME.wrapping_add(uptime()))
    }
}

#[cfg(not(all(feature = "std", not(all(target_family = "wasm", target_os = "unknown")))))]
pub(crate) mod system {
    pub(super) fn wall() -> Option<u64> {
        None
    }

    pub(crate) fn steady() -> Option<u64> {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOUR: u64 = 3600 * 1_000_000_000;

    fn resumed(time: u64, ahead_of_wall: i64) -> Clock {
        let mut clock = Clock::new(Duration::from_secs(600), false).unwrap();
        clock.resume(time, ahead_of_wall);
        clock
    }

    #[test]
    fn a_clock_goes_on_from_a_file_by_the_wall_clock_and_never_back() {
        let wall = system::wall().unwrap();
        let is_about = |clock: Clock, time: u64| clock.now().abs_diff(time) < HOUR / 4;
        assert!(is_about(resumed(wall - HOUR, 0), wall));
        // The wall clock was set back while the file lay there, or while the filter that it is from ran.
        assert!(is_about(resumed(wall + HOUR, 0), wall + HOUR));
        let ahead = resumed(wall + HOUR, 2 * HOUR as i64);
        let (time, ahead_of_wall) = ahead.reading();
        assert!(is_about(ahead, wall + 2 * HOUR) && is_about(resumed(time, ahead_of_wall), wall + 2 * HOUR));
        assert!((143..=146).contains(&ahead.ticks_ahead_of(&resumed(0, 0))));
    }
}
