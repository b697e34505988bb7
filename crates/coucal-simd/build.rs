//! Gives a short `cfg` name to each vector that the target can compile.

use std::env;

fn main() {
    let target = |property: &str| env::var(format!("CARGO_CFG_TARGET_{property}")).unwrap_or_default();
    let has = |wanted: &str| target("FEATURE").split(',').any(|feature| feature == wanted);
    let (sse2, simd128) = (has("sse2"), has("simd128") && target("ARCH") == "wasm32");
    let neon = has("neon") && target("ARCH") == "aarch64" && target("ENDIAN") == "little";
    let (x86_64, v128) = (sse2 && target("ARCH") == "x86_64", sse2 || neon || simd128);
    for (name, compiles) in
        [("sse2", sse2), ("avx512", x86_64), ("pdep", x86_64), ("neon", neon), ("simd128", simd128), ("v128", v128)]
    {
        println!("cargo::rustc-check-cfg=cfg({name})");
        if compiles {
            println!("cargo::rustc-cfg={name}");
        }
    }
    // The build script of `coucal-core` says what this is for.
    if env::var("OPT_LEVEL").is_ok_and(|level| level != "0") {
        println!("cargo::rustc-cfg=optimised");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
