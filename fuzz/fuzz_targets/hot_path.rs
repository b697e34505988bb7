#![no_main]

use coucal_diff::targets::{HotPath, Target};

libfuzzer_sys::fuzz_target!(|input: HotPath| input.check());
