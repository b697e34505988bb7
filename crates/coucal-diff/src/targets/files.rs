//! Saved files that are damaged, and files that are forged to pass their checksums.

use coucal::{BloomFilter, ConcurrentFilter, CountingBloomFilter, CuckooFilter, FilterView, GrowingFilter, Layout};

use crate::input::Input;
use crate::reference;

/// A sound file of a growing filter, with several layers and repeats.
pub(crate) fn growing_file(input: &mut Input<'_>) -> Vec<u8> {
    let layout = input.pick(&[Layout::Packed, Layout::SemiSorted]);
    let mut filter = GrowingFilter::builder().capacity(4).layout(layout).build().expect("in range");
    (0..input.below(300)).for_each(|n| filter.insert(n * n % 211).expect("it grows"));
    filter.to_bytes()
}

/// A sound file of any kind.
fn sound_file(input: &mut Input<'_>) -> Vec<u8> {
    let keys: Vec<u64> = (0..input.below(40) as u64).collect();
    match input.below(6) {
        0 | 1 => {
            let mut filter = CuckooFilter::from_bytes(&input.geometry().empty_file(7)).expect("it opens");
            let _may_be_full = filter.insert_many(&keys);
            filter.to_bytes()
        }
        2 | 3 => growing_file(input),
        4 => {
            let mut filter = BloomFilter::new(40, 0.01).expect("in range");
            filter.insert_many(&keys);
            filter.to_bytes()
        }
        _ => {
            let mut filter = CountingBloomFilter::new(40, 0.01).expect("in range");
            filter.insert_many(&keys);
            filter.to_bytes()
        }
    }
}

/// Changes a few bytes, numbers or the length. Headers get most of the attention.
pub(crate) fn damage(input: &mut Input<'_>, file: &mut Vec<u8>) {
    for _ in 0..input.below(4) {
        let reach = input.pick(&[24, 80, 136, usize::MAX]).min(file.len());
        let at = input.below(reach);
        match input.below(8) {
            0 => file.truncate(at),
            1 => file.resize(file.len() + input.below(64), 0),
            2 | 3 if at < file.len() => file[at] = input.below(256) as u8,
            4 if at < file.len() => file[at] ^= 1 << input.below(8),
            _ if at / 8 * 8 + 8 <= file.len() => reference::set_number(file, at / 8 * 8, input.word()),
            _ => {}
        }
    }
}

/// Opens a file from bytes and from a stream, and evaluates `$use` on the filter if it opens.
macro_rules! open {
    ($type:ident, $file:expr, |$filter:ident| $use:expr) => {{
        let (whole, streamed) = ($type::from_bytes($file), $type::read_from($file.as_slice()));
        assert!(whole.is_err() || streamed.is_ok(), "a file opens from bytes but not from a stream");
        whole.inspect_err(|error| assert!(!error.to_string().is_empty())).is_ok_and(|mut $filter| {
            let keys: Vec<u64> = (0..70).collect();
            let mut found = [false; 70];
            $filter.contains_many(&keys, &mut found);
            assert!(keys.iter().zip(found).all(|(key, found)| $filter.contains(key) == found));
            assert!(
                !format!("{:?} {}", $filter, $filter.load_factor() + $filter.expected_false_positive_rate()).is_empty()
            );
            $use;
            $filter.clear();
            $filter.is_empty()
        })
    }};
}

/// Whatever a forged file holds, a key that is accepted is found.
macro_rules! churn {
    ($filter:ident) => {{
        for key in 0..120u64 {
            let Ok(()) = $filter.insert(key % 100) else { break };
            assert!($filter.contains(key % 100));
            let _ = ($filter.count(key), key % 3 == 0 && $filter.remove(key / 2));
        }
        let _may_be_refused = $filter.merge(&$filter.clone());
    }};
}

/// How many of the filter types open the file.
fn open_as_each_kind(file: &Vec<u8>) -> usize {
    let cuckoo = open!(CuckooFilter, file, |filter| {
        let shared = ConcurrentFilter::from(filter.clone());
        assert!((0..70u64).all(|key| shared.count(key) == filter.count(key)));
        churn!(filter);
    });
    assert_eq!(FilterView::from_bytes(file).is_ok(), cuckoo);
    if let Ok(view) = FilterView::from_bytes_unverified(file) {
        view.contains_many(&[0, 1, u64::MAX].repeat(30), &mut [false; 90]);
    }
    let growing = open!(GrowingFilter, file, |filter| {
        filter.shrink_to_fit();
        churn!(filter);
    });
    let bloom = open!(BloomFilter, file, |filter| {
        filter.insert("key");
        filter.merge(&filter.clone()).expect("a filter matches itself");
        assert!(filter.contains("key"));
    });
    let counting = open!(CountingBloomFilter, file, |filter| {
        filter.insert("key");
        filter.merge(&filter.clone()).expect("a filter matches itself");
        assert!(filter.remove("key"));
    });
    [cuckoo, growing, bloom, counting].into_iter().filter(|&opened| opened).count()
}

/// Damages a sound file, and then opens it both as it is and with its checksums put right.
pub fn files(data: &[u8]) {
    let mut input = Input::new(data);
    let sound = sound_file(&mut input);
    let mut file = sound.clone();
    damage(&mut input, &mut file);
    assert_eq!(open_as_each_kind(&file), usize::from(file == sound), "only the sound file opens, as its own kind");
    if file.len() >= 96 && input.flag() {
        let payload_bytes = file.len() as u64 - 96;
        reference::set_number(&mut file, 72, payload_bytes);
    }
    reference::reseal(&mut file);
    assert!(open_as_each_kind(&file) <= 1);
    assert!(open_as_each_kind(&input.rest().to_vec()) <= 1);
}
