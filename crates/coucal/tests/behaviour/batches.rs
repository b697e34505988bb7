use coucal::{Filter, FilterMut, InsertError, Key};

use crate::every_kind;

/// A key whose values are sometimes numbers and sometimes text.
#[derive(Clone)]
enum Mixed {
    Number(u32),
    Text(String),
}

impl Key for Mixed {
    fn stable_hash(&self, seed: u64) -> u64 {
        match self {
            Self::Number(number) => number.stable_hash(seed),
            Self::Text(text) => text.stable_hash(seed),
        }
    }

    fn as_u64(&self) -> Option<u64> {
        if let Self::Number(number) = self { number.as_u64() } else { None }
    }
}

fn check_every_form<K: Key>(key: impl Fn(u32) -> K) {
    let keys: Vec<K> = (0..2100).map(key).collect();
    for empty in every_kind(2100, 0.01) {
        let (mut filter, mut singly) = (empty.clone(), empty);
        filter.insert_iter(keys.iter().step_by(2)).unwrap();
        keys.iter().step_by(2).for_each(|key| singly.insert(key).unwrap());
        assert!(filter == singly);

        for keys in [0, 1, 7, 8, 129, 1024, 1025, 2100].map(|length| &keys[..length]) {
            let expected: Vec<bool> = keys.iter().map(|key| filter.contains(key)).collect();
            let (mut found, mut rows, mut bitmap) =
                (vec![true; keys.len()], vec![9], vec![0xff; keys.len().div_ceil(8)]);
            filter.contains_many(keys, &mut found);
            filter.select(keys, &mut rows);
            filter.contains_bitmap(keys, &mut bitmap);
            assert!(found == expected && filter.contains_iter(keys).eq(found));
            assert_eq!(
                filter.contains_iter(keys).skip(1).filter(|&found| found).count(),
                expected.iter().skip(1).filter(|&&found| found).count()
            );
            assert!(
                rows.into_iter()
                    .eq([9].into_iter().chain((0..keys.len() as u32).filter(|&row| expected[row as usize])))
            );
            assert!(
                (0..8 * bitmap.len())
                    .all(|at| (bitmap[at / 8] >> (at % 8) & 1 == 1) == (expected.get(at) == Some(&true)))
            );
        }

        assert_eq!(
            filter.remove_iter(keys.iter().step_by(4)).unwrap_or(0),
            keys.iter().step_by(4).filter(|key| singly.remove(key) == Ok(true)).count()
        );
        let mut stored = vec![false; keys.len()];
        filter.insert_unique_many(&keys, &mut stored).unwrap();
        assert!(
            keys.iter().zip(stored).all(|(key, stored)| singly.insert_unique(key) == Ok(stored)) && filter == singly
        );
    }
}

#[test]
fn every_form_of_batch_equals_single_calls() {
    check_every_form(u64::from);
    check_every_form(|n| -(n as i32));
    check_every_form(|n| f64::from(n) / 2.0);
    check_every_form(|n| -i128::from(n) << 50);
    check_every_form(|n| uuid::Uuid::from_u64_pair(n.into(), u64::from(!n)));
    check_every_form(|n| (n, n.to_string()));
    check_every_form(|n| {
        if n % 1500 < 1400 { Mixed::Number(n) } else { Mixed::Text(format!("{n:0width$}", width = n as usize % 20)) }
    });
}

#[test]
fn an_iterator_that_is_refused_says_how_many_keys_went_in() {
    let mut filter = coucal::CuckooFilter::new(3000, 0.001).unwrap();
    let error = filter.insert_iter(0u32..).unwrap_err();
    assert_eq!((error.cause, error.inserted), (InsertError::Full, filter.len()));
}
