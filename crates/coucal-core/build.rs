//! Sets `cfg(optimised)` unless the optimiser is off.
//!
//! Without it, each inlined call keeps stack of its own, and a batch would need hundreds of kilobytes. So the large
//! functions of this crate and of `coucal-simd` force inlining only under that name.

fn main() {
    if std::env::var("OPT_LEVEL").is_ok_and(|level| level != "0") {
        println!("cargo::rustc-cfg=optimised");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
