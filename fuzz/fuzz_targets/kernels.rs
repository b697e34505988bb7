#![no_main]

use coucal_diff::targets::{Kernels, Target};

libfuzzer_sys::fuzz_target!(|input: Kernels| input.check());
