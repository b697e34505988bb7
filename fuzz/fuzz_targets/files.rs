#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| coucal_diff::files(data));
