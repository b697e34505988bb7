#![no_main]

use coucal_diff::targets::{Codec, Target};

libfuzzer_sys::fuzz_target!(|input: Codec| input.check());
