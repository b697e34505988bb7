#![no_main]

use coucal_diff::targets::{Files, Target};

libfuzzer_sys::fuzz_target!(|input: Files| input.check());
