#![no_main]

use coucal_diff::targets::{Blocked, Target};

libfuzzer_sys::fuzz_target!(|input: Blocked| input.check());
