//! Times batches through the shared library beside the same batches in Rust. `ci/c bench` runs it.
#![allow(unsafe_code)]

use std::error::Error;
use std::ffi::c_void;

use coucal::{AnyView, CuckooFilter, Key};
use coucal_timing::{Job, interleave_while};
use libloading::{Library, Symbol};

type View = unsafe extern "C" fn(*const u8, usize, bool, *mut *mut c_void) -> i32;
type ContainsMany = unsafe extern "C" fn(*const c_void, *const u64, usize, *mut bool) -> i32;

const BATCH: usize = 1024;

fn job<'a>(queries: &'a [u64], look_up: impl Fn(&[u64], &mut [bool]) + 'a) -> Job<'a> {
    let mut found = [false; BATCH];
    Box::new(move |_, watch| {
        watch.time(queries.len(), || queries.chunks(BATCH).for_each(|keys| look_up(keys, &mut found)))
    })
}

fn main() -> Result<(), Box<dyn Error>> {
    // SAFETY: the argument is libcoucal, which has these functions with these types.
    let library = unsafe { Library::new(std::env::args_os().nth(1).ok_or("give the path of libcoucal.so")?) }?;
    // SAFETY: as above.
    let (view, contains_many): (Symbol<View>, Symbol<ContainsMany>) =
        unsafe { (library.get(b"coucal_view")?, library.get(b"coucal_contains_many_u64")?) };
    for keys in [120_000, 10_000_000] {
        // Both sides read the same bytes, so that neither gets better memory.
        let file = CuckooFilter::builder().build_from(&Vec::from_iter(0..keys))?.to_bytes();
        let queries: Vec<u64> = (0..1u64 << 20).map(|n| n.stable_hash(1) % (2 * keys)).collect();
        let (in_rust, mut in_c) = (AnyView::new(&file)?, std::ptr::null_mut());
        // SAFETY: the file outlives every use of the view.
        assert_eq!(unsafe { view(file.as_ptr(), file.len(), true, &mut in_c) }, 0);
        let through_c = |keys: &[u64], found: &mut [bool]| {
            // SAFETY: `found` is as long as a batch.
            assert_eq!(unsafe { contains_many(in_c, keys.as_ptr(), keys.len(), found.as_mut_ptr()) }, 0);
        };
        let mut jobs = [job(&queries, |keys, found| in_rust.contains_many(keys, found)), job(&queries, through_c)];
        let times = interleave_while(&mut jobs, |round| round < 101);
        let (rust, c, ratio) = (times[0].median(), times[1].median(), times[1].over(&times[0]).median());
        println!("{keys} keys, batches of {BATCH}: Rust {rust:.2} ns a key, C {c:.2} ns, C over Rust {ratio:.3}");
    }
    Ok(())
}
