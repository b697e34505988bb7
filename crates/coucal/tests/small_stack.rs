//! Every kind works on a small stack. `ci/threads` also runs this unoptimised, where frames are largest.

use coucal::{AnyBuilder, AnyView, Backend, ConcurrentFilter, ConcurrentGrowingFilter, Filter, FilterKind, FilterMut};
use coucal::{Key, KeyType};

const STACK_BYTES: usize = 128 << 10;

fn on_small_stack(work: impl FnOnce() + Send) {
    std::thread::scope(|scope| {
        drop(std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work).unwrap())
    });
}

fn holds_all<K: Key>(filter: &impl Filter, keys: &[K]) -> bool {
    let mut found = vec![false; keys.len()];
    filter.contains_many(keys, &mut found);
    found.iter().all(|&found| found) && filter.contains_iter(keys).all(|found| found)
}

#[test]
fn batches_of_every_kind_layout_and_backend_fit() {
    let (numbers, names) = (Vec::from_iter(0..3000u64), Vec::from_iter((0..300).map(|n| format!("Name {}", n % 99))));
    for &kind in FilterKind::ALL {
        let builder = AnyBuilder::new(kind).capacity(if kind.can_grow() { 100 } else { 3300 });
        let builder = builder.window(kind.expires().then_some(std::time::Duration::from_secs(3600)));
        let layouts = kind.layouts().iter().map(|&layout| builder.clone().layout(layout));
        let others = [builder.clone().false_positive_rate(1e-6), builder.clone().key_type(KeyType::TextIgnoreCase)];
        for empty in layouts.chain(others).map(|builder| builder.build().unwrap()) {
            for backend in Backend::available() {
                let mut filter = empty.clone();
                filter.set_backend(backend).unwrap();
                on_small_stack(|| {
                    filter.insert_many(&numbers).unwrap();
                    filter.insert_iter(&names).unwrap();
                    assert!(holds_all(&filter, &numbers) && holds_all(&filter, &names), "{kind}, {backend}");
                    assert!(holds_all(&AnyView::new(filter.to_bytes()).unwrap(), &numbers));
                    assert!(!kind.can_remove() || filter.remove_many(&numbers) == Ok(numbers.len()));
                });
            }
        }
    }
}

#[test]
fn batches_of_the_shared_filters_fit() {
    let numbers = Vec::from_iter(0..3000u64);
    on_small_stack(|| {
        let fixed = ConcurrentFilter::new(3000, 0.001).unwrap();
        let growing = ConcurrentGrowingFilter::new(100, 0.001).unwrap();
        assert!(fixed.insert_many(&numbers).is_ok() && growing.insert_many(&numbers).is_ok());
        assert!(holds_all(&fixed, &numbers) && holds_all(&growing, &numbers));
        assert_eq!((fixed.remove_many(&numbers), growing.remove_many(&numbers)), (3000, 3000));
    });
}
