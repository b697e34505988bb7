#![no_main]

use coucal_diff::targets::{SortedLines, Target};

libfuzzer_sys::fuzz_target!(|input: SortedLines| input.check());
