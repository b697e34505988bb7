#![no_main]

use coucal_diff::targets::{Growth, Target};

libfuzzer_sys::fuzz_target!(|input: Growth| input.check());
