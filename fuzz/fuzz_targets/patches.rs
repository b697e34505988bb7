#![no_main]

use coucal_diff::targets::{Patches, Target};

libfuzzer_sys::fuzz_target!(|input: Patches| input.check());
