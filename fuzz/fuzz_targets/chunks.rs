#![no_main]

use coucal_diff::targets::Target;
use coucal_redis_value::harness::Chunks;

libfuzzer_sys::fuzz_target!(|input: Chunks| input.check());
