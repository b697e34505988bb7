//! `ExpiringFilter` beside other ways to forget keys, in a steady stream and in a burst.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::ops::Range;
use std::time::{Duration, Instant};

use anyhow::Result;
use coucal::{CuckooFilter, ExpiringFilter};
use coucal_benches::jobs::{compare, lookup_job, share_found};
use coucal_benches::{RATE, id, ids, query_numbers, report};
use coucal_timing::{Job, Stopwatch};

use crate::windows::{self, Atomic, MapAndQueue, Ring, TICKS, Window};

type SharedStream = RefCell<Box<Stream<dyn Window>>>;

/// A burst lasts one tick, at this many times the usual pace.
const BURST: usize = 100;

/// Feeds a set, and knows which keys must be in it.
struct Stream<W: ?Sized> {
    tick: u64,
    /// The numbers of the keys of this tick and the 11 before it.
    live: VecDeque<Range<u64>>,
    set: W,
}

impl<W> Stream<W> {
    fn new(set: W) -> Box<Self> {
        Box::new(Self { tick: 0, live: VecDeque::from([Range::default()]), set })
    }
}

impl<W: Window + ?Sized> Stream<W> {
    fn live(&self) -> Range<u64> {
        self.live[0].start..self.live[self.live.len() - 1].end
    }

    /// Begins a tick, and gives its keys.
    fn next_keys(&mut self, count: usize) -> Vec<u64> {
        let numbers = self.live().end..self.live().end + count as u64;
        self.live.push_back(numbers.clone());
        self.live.drain(..self.live.len().saturating_sub(TICKS as usize));
        self.tick += 1;
        numbers.map(id).collect()
    }

    fn run_tick(&mut self, count: usize, watch: &mut Stopwatch) {
        let keys = self.next_keys(count);
        watch.time(count, || {
            self.set.begin_tick(self.tick);
            self.set.insert_many(&keys);
        });
    }

    /// Runs some ticks, and gives the most memory meanwhile.
    fn run(&mut self, ticks: u64, count: usize) -> usize {
        let tick = |_| {
            self.run_tick(count, &mut Stopwatch::default());
            self.set.size_in_bytes()
        };
        (0..ticks).map(tick).max().unwrap_or(0)
    }

    /// The measured rate, and how many live keys are not found. Of many, it asks for an even sample.
    fn rate_and_loss(&self) -> [String; 2] {
        let lookup = |keys: &[u64], found: &mut [bool]| self.set.contains_many(keys, found);
        let (absent, live) = (Vec::from_iter((1 << 50..).take(2_000_000).map(id)), self.live());
        let live = Vec::from_iter(live.clone().step_by(((live.end - live.start) >> 24) as usize + 1).map(id));
        let lost = ((1.0 - share_found(&live, &lookup)) * live.len() as f64).round() as usize;
        [
            report::percent(share_found(&absent, &lookup)),
            format!("{} of {}", report::number(lost), report::number(live.len())),
        ]
    }
}

/// The longest call in a steady window, and in a burst and the three windows after it. A pause can be the machine's, so
/// two filters take each call, and the shorter time counts.
fn longest_calls(keys_a_tick: usize) -> Result<[Duration; 2]> {
    let mut stream = Stream::new(windows::ours(Some(keys_a_tick * TICKS as usize))?);
    stream.run(2 * TICKS, keys_a_tick);
    let mut twin = stream.set.clone();
    let mut longest_in_tick = |count: usize| {
        let (keys, mut longest) = (stream.next_keys(count), Duration::ZERO);
        let mut time = |call: &dyn Fn(&mut ExpiringFilter)| {
            let [first, second] = [&mut stream.set, &mut twin].map(|filter| {
                let start = Instant::now();
                call(filter);
                start.elapsed()
            });
            longest = longest.max(first.min(second));
        };
        time(&|filter| filter.begin_tick(stream.tick));
        keys.into_iter().for_each(|key| time(&|filter| filter.insert(key).unwrap()));
        longest
    };
    let steady = (0..TICKS).map(|_| longest_in_tick(keys_a_tick)).max();
    let burst = (0..=3 * TICKS).map(|tick| longest_in_tick(keys_a_tick * if tick == 0 { BURST } else { 1 })).max();
    Ok([steady, burst].map(Option::unwrap_or_default))
}

/// With `bursts_for_all`, the other sets get the burst too. The cuckoo filters among them take very long to refuse it.
pub fn run(size: usize, bursts_for_all: bool) -> Result<()> {
    let count = size / TICKS as usize;
    let streams: [(&str, Box<Stream<dyn Window>>); 6] = [
        ("ExpiringFilter, capacity given", Stream::new(windows::ours(Some(size))?)),
        ("ExpiringFilter, self-sized", Stream::new(windows::ours(None)?)),
        ("cuckoo-clock", Stream::new(windows::cuckoo_clock(size)?)),
        ("expiring-atomic-filter", Stream::new(Atomic::new(size)?)),
        ("ring of 9 split-block Bloom", Stream::new(Ring::new(size))),
        ("HashMap and queue", Stream::new(MapAndQueue::default())),
    ];
    let streams = streams.map(|(name, stream)| (name, RefCell::new(stream)));
    let row = |(number, (name, stream)): (usize, &(&str, SharedStream))| {
        let mut stream = stream.borrow_mut();
        // Only a filter that sizes itself needs several windows to settle.
        stream.run(if number < 2 { 5 * TICKS } else { TICKS }, count);
        let (bytes, [rate, loss]) = (stream.run(TICKS, count), stream.rate_and_loss());
        [name.to_string(), format!("{:.1}", 8.0 * bytes as f64 / size as f64), rate, loss]
    };
    let title = format!("A steady stream of {} u64 keys a window", report::number(size));
    report::table(
        &title,
        ["", "bits a live key", "measured rate", "live keys lost"],
        streams.iter().enumerate().map(row),
    );

    let (keys, mut fixed) = (ids(size), CuckooFilter::new(size, RATE)?);
    let fill: Job<'_> = Box::new(|_, watch| {
        fixed.clear();
        watch.time(size, || fixed.insert_many(&keys).unwrap());
    });
    // Sweeps come in every third tick, so a round has three.
    let ticks = streams.iter().map(|(name, stream)| -> (&str, Job<'_>) {
        (name, Box::new(|_, watch| (0..3).for_each(|_| stream.borrow_mut().run_tick(count, watch))))
    });
    let rounds = if size > 1_000_000 { 5 } else { 21 };
    compare(
        "Inserts, with the work of expiring",
        rounds,
        [("CuckooFilter, filled from empty", fill)].into_iter().chain(ticks).collect(),
    );

    let half_present =
        |live: Range<u64>| Vec::from_iter(query_numbers(size, 1 << 22, 50).map(|number| id(number + live.start)));
    let (fixed_queries, queries) =
        (half_present(0..0), streams.each_ref().map(|(_, stream)| half_present(stream.borrow().live())));
    let lookups = streams.iter().zip(&queries).map(|((name, stream), queries)| {
        (*name, lookup_job(queries, |keys, found| stream.borrow().set.contains_many(keys, found)))
    });
    let first = ("CuckooFilter", lookup_job(&fixed_queries, |keys, found| fixed.contains_many(keys, found)));
    compare(
        "Lookups, in batches where there are any; half of the queries present",
        11,
        [first].into_iter().chain(lookups).collect(),
    );

    let row = |(name, stream): &(&str, RefCell<Box<Stream<dyn Window>>>)| {
        let mut stream = stream.borrow_mut();
        let before = stream.set.size_in_bytes() as f64;
        let (peak, [rate, loss]) = (stream.run(1, BURST * count), stream.rate_and_loss());
        stream.run(3 * TICKS, count);
        let [peak, after] = [peak, stream.set.size_in_bytes()].map(|bytes| format!("{:.2}", bytes as f64 / before));
        [name.to_string(), rate, loss, peak, after]
    };
    let header = ["", "measured rate", "live keys lost", "memory over before", "three windows later"];
    let rows = streams.iter().take(if bursts_for_all { 6 } else { 2 }).map(row);
    report::table("At the end of a tick with 100 times the keys", header, rows);
    drop(streams);

    let [steady, burst] = longest_calls(count)?.map(|time| format!("{:.1}", time.as_secs_f64() * 1e6));
    report::table("The longest call, in microseconds", ["steady", "in and after a burst"], [[steady, burst]]);
    Ok(())
}
