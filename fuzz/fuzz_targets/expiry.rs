#![no_main]

use coucal_diff::targets::{Expiry, Target};

libfuzzer_sys::fuzz_target!(|input: Expiry| input.check());
