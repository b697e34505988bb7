#![no_main]

use coucal_diff::targets::{Operations, Target};

libfuzzer_sys::fuzz_target!(|input: Operations| input.check());
