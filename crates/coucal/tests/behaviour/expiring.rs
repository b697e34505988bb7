use std::time::Duration;

use coucal::{AnyView, BuildError, ExpiringBuilder, ExpiringFilter, FilterMut, InsertError, MergeError};

use crate::found;
use crate::saving::golden_file;

const WINDOW: Duration = Duration::from_secs(600);

fn builder() -> ExpiringBuilder {
    ExpiringFilter::builder().window(WINDOW).manual_clock()
}

/// Keys from 0 up, each with the time at which it came.
struct Stream(ExpiringFilter, Vec<Duration>);

impl Stream {
    /// Runs for some 24ths of the window, and gives the most memory meanwhile.
    fn run(&mut self, steps: u32, keys_a_window: usize) -> usize {
        let Self(filter, times) = self;
        let step = |_| {
            filter.advance_to(filter.now() + WINDOW / 24).unwrap();
            filter.insert_many(&Vec::from_iter((times.len()..).take(keys_a_window / 24))).unwrap();
            times.resize(times.len() + keys_a_window / 24, filter.now());
            let older_than = |age| times.partition_point(|&time| time + age < filter.now());
            let (live, gone) = (older_than(WINDOW)..times.len(), older_than(WINDOW * 9 / 8));
            let (sample, gone) = (live.step_by(keys_a_window / 200 + 1), gone.saturating_sub(1000)..gone);
            assert!(found(filter, sample.clone()) == sample.count() && found(filter, gone) < 10);
            assert!(filter.expected_false_positive_rate() <= 0.001);
            filter.size_in_bytes()
        };
        (0..steps).map(step).max().unwrap()
    }
}

#[test]
fn a_steady_stream_at_the_capacity_keeps_its_one_table() {
    let mut stream = Stream(builder().capacity(12_000).build().unwrap(), Vec::new());
    let as_built = stream.0.size_in_bytes();
    assert!(stream.run(100, 12_000) == as_built && as_built * 8 < 12_000 * 24);
}

#[test]
fn it_sizes_itself_and_gives_a_bursts_memory_back_within_three_windows() {
    for burst_steps in [1, 9, 24] {
        let mut stream = Stream(builder().build().unwrap(), Vec::new());
        stream.run(120, 2400);
        let steady = stream.run(24, 2400);
        assert!(steady * 8 < 2400 * 36, "{steady}");
        assert!(stream.run(burst_steps, 240_000) > 4 * steady);
        stream.run(72, 2400);
        assert!(stream.0.size_in_bytes() <= 2 * steady, "{burst_steps}: {:?}", stream.0);
    }
}

#[test]
fn a_stream_that_grows_slowly_needs_no_table_for_a_burst() {
    let mut stream = Stream(builder().capacity(12_000).build().unwrap(), Vec::new());
    for keys_a_window in (12_000..24_000).step_by(100) {
        assert!(stream.run(2, keys_a_window) < keys_a_window * 8, "{keys_a_window}");
    }
}

#[test]
fn inserting_renews_a_key_and_insert_unique_does_not() {
    let mut filter = builder().build().unwrap();
    filter.insert_many(&["renewed", "looked at"]).unwrap();
    filter.advance_to(WINDOW / 2).unwrap();
    assert!(filter.insert("renewed").is_ok() && filter.insert_unique("looked at") == Ok(false));
    assert!(filter.insert_for("brief", WINDOW / 4).is_ok() && filter.insert_for("renewed", Duration::ZERO).is_ok());
    assert_eq!(filter.insert_for("long", WINDOW * 2), Err(InsertError::LifetimeTooLong));
    for (eighths, present) in [(6, [true; 3]), (7, [true, true, false]), (12, [true, false, false]), (13, [false; 3])] {
        filter.advance_to(WINDOW * eighths / 8).unwrap();
        assert_eq!(["renewed", "looked at", "brief"].map(|key| filter.contains(key)), present, "{eighths}");
    }
    assert!(filter.is_empty());
}

#[test]
fn no_key_returns_when_time_jumps_or_is_set_back() {
    for jump in (27..100).map(|parts| WINDOW * parts / 24).chain([WINDOW * 1_000_000, Duration::from_nanos(u64::MAX)]) {
        let mut filter = builder().build().unwrap();
        filter.insert_many(&Vec::from_iter(0..500)).unwrap();
        filter.advance_to(jump).unwrap();
        filter.insert("late").unwrap();
        filter.advance_to(Duration::ZERO).unwrap();
        let reopened = ExpiringFilter::from_bytes(&filter.to_bytes()).unwrap();
        assert!(found(&filter, 0..500) + found(&reopened, 0..500) == 0 && reopened.contains("late"), "{jump:?}");
    }
}

#[test]
fn at_its_memory_limit_it_refuses_new_keys_and_keeps_the_live_ones() {
    let mut filter = builder().memory_limit(20_000).build().unwrap();
    for round in 0..6u32 {
        filter.advance_to(WINDOW * 9 / 8 * round).unwrap();
        let keys = Vec::from_iter((round << 16..).take(20_000));
        assert!(filter.insert_all(&keys) == Err(InsertError::MemoryLimit) && filter.is_empty());
        let error = filter.insert_many(&keys).unwrap_err();
        assert!(error.cause == InsertError::MemoryLimit && error.inserted > 6000 && filter.size_in_bytes() <= 20_000);
        assert!(found(&filter, &keys[..error.inserted]) == error.inserted && filter.insert(keys[0]).is_ok());
    }
}

#[test]
fn filters_merge_with_their_expiries_until_the_rate_would_break() {
    let shard = |first: u32, count: usize, time: Duration| {
        let mut filter = builder().capacity(2000).build().unwrap();
        filter.advance_to(time).unwrap();
        filter.insert_many(&Vec::from_iter((first..).take(count))).unwrap();
        filter
    };
    let mut all = shard(0, 400, Duration::ZERO);
    let as_built = all.size_in_bytes();
    all.merge(&shard(400, 400, WINDOW / 2)).unwrap();
    assert_eq!((all.size_in_bytes(), all.now(), found(&all, 0..800)), (as_built, WINDOW / 2, 800));
    all.merge(&shard(1000, 2000, WINDOW / 2)).unwrap();
    let is_refused = |number: u32| {
        let before = all.clone();
        let outcome = all.merge(&shard(100_000 * number, 2000, WINDOW / 2));
        assert!(all.expected_false_positive_rate() <= all.false_positive_rate());
        outcome == Err(MergeError::Refused(InsertError::Full)) && all == before
    };
    assert!((1..4).any(is_refused));
    all.insert_many(&Vec::from_iter(10_000..30_000)).unwrap();
    all.advance_to(WINDOW * 5 / 4).unwrap();
    assert!(found(&all, 0..400) < 4 && found(&all, (400..800).chain(1000..3000)) == 2400);
    let other_window = ExpiringFilter::builder().window(WINDOW * 2).manual_clock().build().unwrap();
    assert!(all.merge(&other_window).unwrap_err().to_string().contains("window"));
}

#[test]
fn on_the_systems_clock_keys_leave_a_filter_its_file_and_a_view_unasked() {
    let mut lasting = ExpiringFilter::new(WINDOW * 100, 0.001).unwrap();
    let mut brief = ExpiringFilter::new(Duration::from_millis(20), 0.001).unwrap();
    assert!(lasting.insert("key").is_ok() && brief.insert("key").is_ok());
    let files = [lasting.to_bytes(), brief.to_bytes()];
    let views = files.each_ref().map(|file| AnyView::new(file).unwrap());
    std::thread::sleep(Duration::from_millis(30));
    for (at, filter) in [lasting, brief].into_iter().enumerate() {
        let answers = [
            filter.contains("key"),
            ExpiringFilter::from_bytes(&files[at]).unwrap().contains("key"),
            views[at].contains("key"),
        ];
        assert_eq!((answers, views[at].len()), ([at == 0; 3], 1 - at));
    }
}

#[test]
fn wrong_settings_are_named() {
    assert_eq!(ExpiringFilter::builder().build().unwrap_err(), BuildError::MissingWindow);
    assert!(ExpiringFilter::new(Duration::ZERO, 0.001).unwrap_err().to_string().contains("window"));
    assert!(ExpiringFilter::new(WINDOW, 1e-7).unwrap_err().to_string().contains("1e-6"));
    assert!(builder().capacity(usize::MAX).build().unwrap_err().to_string().contains("capacity"));
    assert!(matches!(builder().memory_limit(10).build(), Err(BuildError::MemoryLimit { .. })));
}

#[test]
fn the_golden_file_of_a_burst_opens_whole_and_is_written_again() {
    let file = golden_file("v3-expiring-burst");
    let mut opened = ExpiringFilter::from_bytes(&file).unwrap();
    assert!(found(&opened, 100..600) == 500 && found(&opened, 0..60) == 0 && opened.to_bytes() == file);
    opened.advance_to(WINDOW * 3).unwrap();
    assert!(opened.is_empty());
}

#[test]
fn a_time_out_of_range_is_refused_and_keys_go_on_expiring() {
    let mut filter = builder().build().unwrap();
    filter.insert("key").unwrap();
    assert!(filter.advance_to(Duration::from_secs(1_800_000_000_000)).is_err() && filter.contains("key"));
    assert!(filter.advance_to(2 * WINDOW).is_ok() && !filter.contains("key"));
}

#[test]
fn a_steady_stream_never_needs_much_more_than_its_final_memory() {
    for keys_a_window in [3000, 5000, 11_000, 14_000, 40_000, 100_000] {
        for (rate, phase) in [(0.001, 0), (1e-6, 1)] {
            let mut stream = Stream(builder().false_positive_rate(rate).build().unwrap(), Vec::new());
            stream.0.advance_to(WINDOW / 24 * phase).unwrap();
            let (peak, last) = (stream.run(96, keys_a_window), stream.0.size_in_bytes());
            assert!(2 * peak <= 5 * last && peak < 12 * keys_a_window, "{keys_a_window}: {peak} and {last}");
        }
    }
}

#[test]
fn refused_traffic_renews_nothing() {
    let builder = builder().window(Duration::from_secs(12)).capacity(10_000).memory_limit(30_000);
    let mut filter = builder.build().unwrap();
    filter.insert_iter(0..10_000).unwrap();
    filter.advance_to(Duration::from_secs(10)).unwrap();
    assert!((10_000..200_000).filter(|key| filter.insert(key).is_err()).count() > 180_000);
    filter.advance_to(Duration::from_secs(20)).unwrap();
    assert!(found(&filter, 0..10_000) < 15);
}

#[test]
fn a_memory_limit_that_is_just_too_low_for_the_usual_table_gets_a_fuller_one() {
    let mut filter = builder().capacity(10_000).memory_limit(28_000).build().unwrap();
    assert!(filter.insert_iter(0..10_800).is_ok() && filter.size_in_bytes() <= 28_000);
}

#[test]
fn two_filters_that_have_sized_themselves_merge() {
    for keys in [1000, 1300, 5000, 11_000, 100_000] {
        let [mut all, other] = [0, keys].map(|first| {
            let mut filter = builder().build().unwrap();
            filter.insert_iter(first..first + keys).unwrap();
            filter
        });
        assert!(all.merge(&other).is_ok() && found(&all, 0..2 * keys) == 2 * keys, "{keys}");
    }
}

#[test]
fn memory_follows_the_keys_whatever_capacity_a_file_claims() {
    for capacity in [1 << 28, u64::MAX] {
        let mut file = builder().capacity(1).build().unwrap().to_bytes();
        file[32..40].copy_from_slice(&capacity.to_le_bytes());
        let checksum = xxhash_rust::xxh3::xxh3_64(&file[..88]);
        file[88..96].copy_from_slice(&checksum.to_le_bytes());
        let mut filter = ExpiringFilter::from_bytes(&file).unwrap();
        assert_eq!(filter.capacity() as u64, capacity.min(usize::MAX as u64));
        filter.insert_iter(0..100).unwrap();
        filter.advance_to(3 * WINDOW).unwrap();
        assert!(filter.size_in_bytes() < 20_000);
        filter.clear();
        assert!(filter.size_in_bytes() < 20_000);
    }
}
