//! Does 10,000 of each operation in every kind and layout, and prints their names. `ci/instructions` runs it under
//! Callgrind, which counts the instructions of each call of [`counted`].

use std::hint::black_box;
use std::time::Duration;

use coucal::{AnyView, Backend, BlockedFilter, BloomFilter, ConcurrentFilter, ConcurrentGrowingFilter};
use coucal::{CountingBloomFilter, CuckooBuilder, CuckooFilter, ExpiringFilter, Filter, GrowingFilter, Key, Layout};
use coucal_benches::jobs::one_by_one;
use coucal_benches::{RATE, id, ids, query_numbers, url};

const KEYS: usize = 10_000;

/// It needs fingerprints of 23 bits, so a bucket no longer fits in one load.
const LOW_RATE: f64 = 1e-6;

#[inline(never)]
fn counted(work: &mut dyn FnMut()) {
    black_box(work)();
    // Otherwise the call above becomes a jump, and Callgrind does not see this function end.
    black_box(());
}

fn count(name: &str, mut work: impl FnMut()) {
    println!("{name}");
    counted(&mut work);
}

fn queries<K>(key: fn(u64) -> K) -> Vec<K> {
    query_numbers(KEYS, KEYS, 50).map(key).collect()
}

/// Given the filter as an argument, the compiler knows that it does not change, and loads its constants once.
#[inline(never)]
fn look_up_each<K: Key>(filter: &impl Filter, queries: &[K], found: &mut [bool]) {
    one_by_one(queries, found, |key| filter.contains(key));
}

fn lookups<K: Key>(name: &str, filter: &impl Filter, key: fn(u64) -> K) {
    let (queries, mut found) = (queries(key), vec![false; KEYS]);
    count(&format!("batch_lookup/{name}"), || filter.contains_many(&queries, &mut found));
    count(&format!("single_lookup/{name}"), || look_up_each(filter, &queries, &mut found));
}

/// Counts the operations of the filter that `$builder` makes, through the methods of its own type.
macro_rules! operations {
    ($name:expr, $builder:expr $(, $remove:ident, $remove_many:ident)?) => {{
        let (name, keys) = ($name, ids(KEYS));
        #[allow(unused_mut, reason = "the filters that threads share change through `&self`")]
        let [mut batched, mut single] = [(); 2].map(|()| $builder.build().unwrap());
        count(&format!("batch_insert/{name}"), || _ = batched.insert_many(&keys));
        count(&format!("single_insert/{name}"), || keys.iter().for_each(|key| _ = single.insert(key)));
        assert!(keys.iter().all(|key| batched.contains(key) && single.contains(key)));
        lookups(name, &batched, id);
        $(
            count(&format!("batch_remove/{name}"), || assert_eq!(batched.$remove_many(&keys), KEYS));
            count(&format!("single_remove/{name}"), || assert!(keys.iter().all(|key| single.$remove(key))));
        )?
    }};
}

fn cuckoo(name: &str, builder: CuckooBuilder) {
    let builder = builder.capacity(KEYS);
    operations!(name, builder.clone(), remove, remove_many);
    let (keys, queries, mut found) = (ids(KEYS), queries(id), vec![false; KEYS]);
    count(&format!("build_from/{name}"), || drop(builder.clone().build_from(&keys).unwrap()));
    for backend in [Backend::Scalar, Backend::Sse2] {
        let filter = builder.clone().backend(backend).build_from(&keys).unwrap();
        count(&format!("batch_lookup/{name}_{backend}"), || filter.contains_many(&queries, &mut found));
    }
}

fn main() {
    assert_eq!(Backend::detect(), Backend::Avx2, "the counts are for AVX2, which is the widest that Valgrind runs");
    for (layout_name, layout) in [("packed", Layout::Packed), ("semi_sorted", Layout::SemiSorted)] {
        let name = |kind: &str| format!("{kind}_{layout_name}");
        cuckoo(&name("cuckoo"), CuckooFilter::builder().layout(layout).false_positive_rate(RATE));
        cuckoo(&name("wide"), CuckooFilter::builder().layout(layout).false_positive_rate(LOW_RATE));
        operations!(&name("blocked"), BlockedFilter::builder().capacity(KEYS).layout(layout), remove, remove_many);
        operations!(&name("growing"), GrowingFilter::builder().capacity(1000).layout(layout), remove, remove_many);
    }
    operations!("expiring", ExpiringFilter::builder().capacity(KEYS).window(Duration::from_secs(600)).manual_clock());
    operations!("bloom", BloomFilter::builder().capacity(KEYS));
    operations!("counting_bloom", CountingBloomFilter::builder().capacity(KEYS), remove, remove_many);
    operations!("concurrent", ConcurrentFilter::builder().capacity(KEYS), remove, remove_many);
    operations!("concurrent_growing", ConcurrentGrowingFilter::builder().capacity(1000), remove, remove_many);

    let urls = CuckooFilter::builder().build_from(&Vec::from_iter((0..KEYS as u64).map(url))).unwrap();
    lookups("urls", &urls, url);
    lookups("view", &AnyView::new(CuckooFilter::builder().build_from(&ids(KEYS)).unwrap().to_bytes()).unwrap(), id);
}
