//! Keeps `include/coucal.h` in step with the code. With `COUCAL_WRITE_HEADER=1`, this writes it.

use std::path::Path;

#[test]
fn the_header_is_what_the_code_generates() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let config = cbindgen::Config::from_file(root.join("cbindgen.toml")).unwrap();
    let mut generated = Vec::new();
    cbindgen::Builder::new()
        .with_config(config)
        .with_src(root.join("src/lib.rs"))
        .generate()
        .unwrap()
        .write(&mut generated);
    let header = root.join("include/coucal.h");
    if std::env::var_os("COUCAL_WRITE_HEADER").is_some() {
        std::fs::write(&header, &generated).unwrap();
    }
    assert!(
        std::fs::read(header).unwrap() == generated,
        "run this test with COUCAL_WRITE_HEADER=1, and commit the header"
    );
}
