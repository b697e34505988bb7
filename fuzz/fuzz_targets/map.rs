#![no_main]

use coucal_diff::targets::{Map, Target};

libfuzzer_sys::fuzz_target!(|input: Map| input.check());
