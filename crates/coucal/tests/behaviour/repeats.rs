use coucal::{AnyFilter, AnyView, ConcurrentFilter, ConcurrentGrowingFilter, CuckooFilter, Filter, FilterMut, Key};

use crate::{count, every_kind, fixed_builders, found};

const CAPACITY: u64 = 6000;

/// `CAPACITY` inserts: each key some number of times, in a row or in rounds, and Zipf-distributed.
fn streams() -> impl Iterator<Item = Vec<u64>> {
    let zipf = (0..CAPACITY).map(|draw| 5000f64.powf(draw.stable_hash(0) as f64 / u64::MAX as f64) as u64).collect();
    let even = [1, 2, 3, 9, 100, CAPACITY].into_iter().flat_map(|copies| {
        [(0..CAPACITY).map(|n| n / copies).collect(), (0..CAPACITY).map(|n| n % (CAPACITY / copies)).collect()]
    });
    even.chain([zipf])
}

fn removing_kinds() -> impl Iterator<Item = AnyFilter> {
    every_kind(CAPACITY as usize, 0.001).into_iter().filter(AnyFilter::can_remove)
}

/// Checks the counts, the rate and the file of a filter that holds a stream, and then removes it.
fn check_holds(filter: &AnyFilter, stream: &[u64]) {
    let (file, mut sorted) = (filter.to_bytes(), stream.to_vec());
    let (mut loaded, view) = (AnyFilter::from_bytes(&file).unwrap(), AnyView::new(&file).unwrap());
    assert_eq!(
        (loaded.len(), loaded.size_in_bytes(), view.load_factor()),
        (stream.len(), filter.size_in_bytes(), filter.load_factor())
    );
    assert!(filter.expected_false_positive_rate() <= 0.001 && found(&view, 1 << 40..(1 << 40) + 10_000u64) < 25);

    sorted.sort_unstable();
    let excess: Vec<usize> =
        sorted.chunk_by(PartialEq::eq).map(|run| count(&loaded, run[0]).checked_sub(run.len()).unwrap()).collect();
    assert!(excess.iter().filter(|&&excess| excess != 0).count() < 25, "only keys that collide count too high");
    let (first, rest) = stream.split_at(stream.len() / 2);
    assert!(loaded.remove_many(first) == Ok(first.len()) && found(&loaded, rest) == rest.len());
    assert!(
        rest.iter().all(|key| loaded.remove(key) == Ok(true))
            && loaded.load_factor() == 0.0
            && found(&loaded, stream) == 0
    );
}

#[test]
fn the_capacity_fits_however_it_repeats_in_single_calls_and_in_batches() {
    for stream in streams() {
        for mut singly in removing_kinds() {
            let mut batched = singly.clone();
            stream.iter().for_each(|key| singly.insert(key).unwrap());
            batched.insert_many(&stream).unwrap();
            assert!(batched == singly, "{singly:?}");
            check_holds(&singly, &stream);
        }
    }
}

#[test]
fn nine_shards_that_share_their_keys_merge() {
    for stream in streams().step_by(2) {
        for empty in removing_kinds().filter(|filter| !filter.kind().can_grow()) {
            let mut all = empty.clone();
            for part in 0..9 {
                let mut shard = empty.clone();
                shard.insert_iter(stream.iter().skip(part).step_by(9)).unwrap();
                all.merge(&shard).unwrap();
            }
            check_holds(&all, &stream);
        }
    }
}

#[test]
fn threads_and_shared_merges_hold_the_capacity_however_it_repeats() {
    for stream in streams() {
        let [fixed, shard] = [(); 2].map(|()| ConcurrentFilter::new(CAPACITY as usize, 0.001).unwrap());
        let growing = ConcurrentGrowingFilter::new(100, 0.001).unwrap();
        std::thread::scope(|threads| {
            for (part, fixed) in stream.chunks(stream.len() / 3).zip([&fixed, &fixed, &shard]) {
                threads.spawn(|| part.iter().for_each(|key| fixed.insert(key).and(growing.insert(key)).unwrap()));
            }
        });
        fixed.merge(&shard).unwrap();
        let plain = CuckooFilter::from(fixed.clone());
        assert!(
            stream.iter().all(|key| fixed.count(key) == plain.count(key))
                && fixed.size_in_bytes() > plain.size_in_bytes()
        );
        check_holds(&plain.into(), &stream);
        check_holds(&coucal::GrowingFilter::from(growing).into(), &stream);
        assert!(fixed.remove_many(&stream) == stream.len() && found(&fixed, &stream) == 0);
    }
}

#[test]
fn small_filters_of_every_shape_take_their_capacity_in_repeats() {
    for (slots, candidates) in [(4, 2), (2, 2), (8, 2), (2, 4), (4, 4)] {
        for (capacity, copies) in
            (1..400u64).step_by(7).flat_map(|capacity| [2, 3, 5, 17].map(|copies| (capacity, copies)))
        {
            let builder = CuckooFilter::builder().slots_per_bucket(slots).candidates(candidates).seed(capacity);
            builder
                .capacity(capacity as usize)
                .build()
                .unwrap()
                .insert_iter((0..capacity).map(|n| n / copies))
                .unwrap();
        }
    }
}

#[test]
fn copies_of_one_key_take_constant_memory_which_the_size_includes() {
    for builder in fixed_builders() {
        let mut filter = builder.capacity(1000).build().unwrap();
        let empty = filter.size_in_bytes();
        filter.insert_many(&["again"; 100]).unwrap();
        let size = filter.size_in_bytes();
        filter.insert_iter(std::iter::repeat_n("again", 20_000)).unwrap();
        assert!(filter.count("again") == 20_100 && filter.size_in_bytes() == size && (1..32).contains(&(size - empty)));
    }
}
