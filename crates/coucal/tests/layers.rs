//! The modules of the library import in one direction.

use std::fs;
use std::path::{Path, PathBuf};

fn files(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| files(&entry.unwrap().path())).collect(),
        Err(_) => vec![path.with_extension("rs")],
    }
}

/// The first name of each path that starts at the crate's root, in a file that is `depth` modules below it.
fn imports(source: &str, depth: usize) -> Vec<String> {
    let code =
        Vec::from_iter(source.lines().filter(|line| !line.trim_start().starts_with("//") && !line.contains("#[doc")));
    // The tests of a module are one level further down.
    let code = code.join("\n").split("mod tests {").next().unwrap().to_owned();
    let first_name = |path: &str| path.trim().chars().take_while(|c| c.is_alphanumeric() || *c == '_').collect();
    let paths = ["crate::".to_owned(), "super::".repeat(depth)].map(|root| Vec::from_iter(code.split(&root).skip(1)));
    let names = |path: &str| match path.strip_prefix('{') {
        Some(list) => list.split('}').next().unwrap().split(',').map(first_name).collect(),
        None => vec![first_name(path)],
    };
    paths.concat().into_iter().flat_map(names).collect()
}

#[test]
fn imports_are_found_in_every_spelling() {
    let source = "use crate::{any, key::Key};\n/// [`crate::Doc`]\nfn f() { super::super::map::g(); super::h(); }";
    assert_eq!(imports(source, 2), ["any", "key", "map"]);
}

#[test]
fn a_module_imports_only_those_that_are_declared_before_it() {
    let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let root = fs::read_to_string(sources.join("lib.rs")).unwrap();
    let declared =
        |line: &str| Some(line.trim_start_matches("pub ").strip_prefix("mod ")?.strip_suffix(';')?.to_owned());
    let order = Vec::from_iter(root.lines().filter_map(declared));
    assert!(order.len() > 10 && order.contains(&"kinds".to_owned()), "{order:?}");

    for (level, module) in order.iter().enumerate() {
        for file in files(&sources.join(module)) {
            let depth = file.strip_prefix(&sources).unwrap().iter().count() - usize::from(file.ends_with("mod.rs"));
            for name in imports(&fs::read_to_string(&file).unwrap(), depth) {
                // A name that the root only re-exports would hide where it comes from, so it is refused too.
                assert!(order[..=level].contains(&name), "{} imports `crate::{name}`", file.display());
            }
        }
    }
}
