use std::io::Write;

use crate::{Desk, numbered};

const KINDS: [(&str, &str); 5] = [
    ("--layout packed", "cuckoo"),
    ("--layout semi-sorted", "cuckoo"),
    ("--growing", "growing"),
    ("--kind counting-bloom", "counting-bloom"),
    ("--kind bloom", "bloom"),
];

#[test]
fn every_kind_is_built_added_to_merged_and_removed_from() {
    for (flags, kind) in KINDS {
        let desk = Desk::new();
        desk.ok(&format!("build -o all --capacity 3k --fpr 1e-6 {flags}"), numbered(0..1000));
        desk.ok(&format!("build -o shard --capacity 3,000 --fpr 0.0001% {flags}"), numbered(1000..2000));
        desk.ok("merge all shard -o all", "");
        assert!(desk.ok("add all", numbered(2000..3000).repeat(2)).message.contains("added 1,000 keys"));
        let info = desk.json("info all --json");
        assert!(info["kind"] == kind && info["keys"] == 3000 && info["false_positive_rate"] == 1e-6, "{info}");
        assert_eq!(desk.count("all", numbered(0..4000)), 3000);
        if kind == "bloom" {
            desk.fails("remove all", "key 1\n", "share bits");
        } else {
            assert!(desk.ok("remove all", numbered(2500..3007)).message.contains("removed 500 keys, 7 absent"));
            assert_eq!(desk.count("all", numbered(0..4000)), 2500);
        }
    }
}

#[test]
fn build_reports_room_that_is_really_there() {
    let desk = Desk::new();
    assert!(desk.ok("build -o filter", "").message.contains("rate at most 0.1%, room to add 100 keys"));
    assert!(desk.ok("add filter", numbered(0..100)).message.contains("room to add 0 keys"));
}

#[test]
fn a_filter_too_full_for_add_is_unchanged_and_the_advice_works() {
    for (flags, kind) in KINDS {
        let desk = Desk::new();
        desk.ok(&format!("build -o filter {flags}"), numbered(0..1000));
        let (before, outcome) = (desk.read("filter"), desk.run("add filter", numbered(1000..9000)));
        if kind != "growing" {
            assert!(outcome.status == 2 && outcome.message.contains("too full") && desk.read("filter") == before);
            let advice =
                outcome.message.lines().find_map(|line| line.strip_prefix("  coucal build KEYS -o FILTER ")).unwrap();
            desk.ok(&format!("build -o filter {advice}"), numbered(0..9000));
        }
        assert!(desk.count("filter", numbered(0..9000)) == 9000 && desk.json("info filter --json")["kind"] == kind);
    }
}

#[test]
fn a_merge_that_cannot_work_says_why_and_writes_nothing() {
    let desk = Desk::new();
    for (name, flags) in [("a", ""), ("b", ""), ("seeded", " --seed 1"), ("bloom", " --kind bloom")] {
        desk.ok(&format!("build -o {name}{flags}"), numbered(0..5000).replace("key", name));
    }
    desk.fails("merge a b -o out", "", "combined total");
    desk.fails("merge a seeded -o out", "", "differ in seed");
    desk.fails("merge a bloom -o out", "", "differ in kind");
    assert!(!desk.0.path().join("out").exists());
}

#[test]
fn adds_that_run_at_once_lose_nothing() {
    let desk = Desk::new();
    desk.ok("build -o filter --capacity 1M", "");
    let mut runs: Vec<_> = (0..8).map(|_| desk.start("add filter")).collect();
    for (first, run) in (0..).step_by(1000).zip(&mut runs) {
        run.stdin.as_mut().unwrap().write_all(numbered(first..first + 1000).as_bytes()).unwrap();
    }
    runs.iter_mut().for_each(|run| drop(run.stdin.take()));
    assert!(runs.into_iter().all(|run| run.wait_with_output().unwrap().status.success()));
    assert!(desk.count("filter", numbered(0..8000)) == 8000 && desk.json("info filter --json")["keys"] == 8000);
}

#[cfg(unix)]
#[test]
fn a_write_that_fails_or_is_killed_leaves_the_old_file_whole() {
    use std::os::unix::fs::PermissionsExt;

    let desk = Desk::new();
    let path = desk.0.path().join("filter");
    desk.ok("build -o filter --capacity 1M", "old\n");
    std::fs::set_permissions(&path, PermissionsExt::from_mode(0o640)).unwrap();
    let before = desk.read("filter");
    // Past a size limit, a write fails as on a full disk if the signal is ignored, and kills the process if not.
    for (trap, status) in [("trap '' XFSZ", Some(2)), ("ulimit -c 0", None)] {
        desk.write("new", "new\n");
        let script = format!("{trap}; ulimit -f 100; exec \"$0\" add filter new");
        let output = std::process::Command::new("sh")
            .args(["-c", &script, env!("CARGO_BIN_EXE_coucal")])
            .current_dir(&desk.0)
            .output();
        assert!(output.unwrap().status.code() == status && desk.read("filter") == before);
    }
    desk.ok("add filter new", "");
    assert_eq!((desk.count("filter", "old\nnew\n"), path.metadata().unwrap().permissions().mode() & 0o777), (2, 0o640));
}
