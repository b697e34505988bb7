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
            desk.fails("remove all", "key 1\n", "cannot remove keys");
        } else {
            desk.fails("remove all", numbered(2500..3007), "lacks 7 of the 507");
            assert!(desk.ok("remove all --force", numbered(2500..3007)).message.contains("removed 500 keys, 7 absent"));
            assert_eq!(desk.count("all", numbered(0..4000)), 2500);
        }
    }
}

#[test]
fn build_reports_room_that_is_really_there() {
    let desk = Desk::new();
    assert!(desk.ok("build -o filter --min-keys 0", "").message.contains("rate at most 0.1%, room to add 100 keys"));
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

#[test]
fn update_does_both_or_neither() {
    let desk = Desk::new();
    desk.ok("build -o filter --headroom 0% --fpr 1e-6", numbered(0..1000));
    desk.write("old", numbered(0..500));
    let before = desk.read("filter");
    desk.fails("update filter --remove old --add -", numbered(1000..9000), "too full");
    desk.fails("update filter --remove - --add -", "", "only one list");
    assert!(desk.read("filter") == before);
    desk.ok("update filter --add - --remove old", numbered(1000..1500));
    desk.fails("update filter --add - --remove old", numbered(1000..1500), "removed already");
    assert_eq!((desk.count("filter", numbered(0..500)), desk.count("filter", numbered(500..1500))), (0, 1000));
}

#[test]
fn headroom_and_the_other_kinds_are_as_asked() {
    let desk = Desk::new();
    assert!(desk.ok("build -o filter --headroom 20%", numbered(0..1000)).message.contains("room to add 200 keys"));
    desk.fails("build -o filter --headroom 20", "", "percentage");
    for flags in ["--kind blocked --capacity 9k", "--grow-to 1M"] {
        desk.ok(&format!("build -o a {flags}"), numbered(0..100));
        desk.ok(&format!("build -o b {flags}"), numbered(100..9000));
        desk.ok("merge a b -o a", "");
        desk.ok("remove a", numbered(0..50));
        assert!(desk.count("a", numbered(50..9000)) == 8950 && desk.json("info a --json")["keys"] == 8950);
    }
    assert_eq!(desk.json("info a --json")["grow_to"], 1_000_000);
    desk.ok("build -o filter --growing --fpr 1e-7 --capacity 1000", numbered(0..100_000));
}

#[test]
fn keys_that_recur_fit_and_unique_skips_them() {
    let desk = Desk::new();
    desk.ok("build -o filter --capacity 3600", "");
    desk.ok("build -o unique --capacity 1M", "");
    let day = |day: u32| numbered(0..200) + &numbered(1000 + 100 * day..1100 + 100 * day);
    (0..12).for_each(|n| drop(desk.ok("add filter", day(n))));
    assert_eq!(desk.json("info filter --json")["keys"], 3600);
    (0..12).for_each(|n| drop(desk.ok("add unique --unique", day(n))));
    assert_eq!(desk.json("info unique --json")["keys"], 1400);
    desk.ok("merge unique unique -o merged", "");
    ["unique", "merged"].iter().for_each(|name| desk.fails(&format!("remove {name}"), "key 1\n", "skipped keys"));
}

#[test]
fn a_list_removed_twice_is_refused() {
    let desk = Desk::new();
    desk.ok("build -o filter", numbered(0..100_000));
    desk.ok("remove filter", numbered(0..20_000));
    desk.fails("remove filter", numbered(0..20_000), "--force");
    assert_eq!(desk.count("filter", numbered(20_000..100_000)), 80_000);
    desk.ok("remove filter --force", numbered(0..20_000));
    assert!(desk.count("filter", numbered(20_000..100_000)) < 80_000);
}

#[test]
fn an_empty_or_short_list_keeps_the_old_filter() {
    let desk = Desk::new();
    desk.ok("build -o filter", "a\n");
    desk.fails("build -o filter --min-keys 2", "b\nb\n", "fewer than --min-keys 2");
    desk.fails("build -o filter", "# nothing\n", "--min-keys 0");
    desk.fails("build -o filter --capacity 9", "", "--min-keys 0");
    assert_eq!(desk.count("filter", "a\n"), 1);
}

#[test]
fn a_lock_on_the_filter_itself_holds_nothing_up() {
    let desk = Desk::new();
    desk.ok("build -o filter", "a\n");
    let reader = std::fs::File::open(desk.0.path().join("filter")).unwrap();
    reader.lock_shared().unwrap();
    assert!(!desk.ok("add filter", "b\n").message.contains("waiting"));
}

#[cfg(unix)]
#[test]
fn odd_output_paths_are_followed_or_refused_before_any_reading() {
    let desk = Desk::new();
    let path = |name: &str| desk.0.path().join(name);
    assert!(std::process::Command::new("mkfifo").arg(path("pipe")).status().unwrap().success());
    desk.fails("add pipe", "a\n", "not a regular file");
    desk.fails("build missing-list -o nowhere/filter", "", "the folder nowhere does not exist");
    std::os::unix::fs::symlink("target", path("link")).unwrap();
    desk.ok("build -o link", "a\n");
    assert!(path("link").is_symlink() && desk.count("target", "a\n") == 1);
    assert_eq!(desk.0.path().read_dir().unwrap().count(), 3);
}

#[test]
fn a_note_outlives_every_change() {
    let desk = Desk::new();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("noted");
    coucal::GrowingFilter::new(100, 0.001).unwrap().save_with_note(&path, b"a note").unwrap();
    desk.write("filter", std::fs::read(path).unwrap());
    desk.write("list", "c\n");
    for command in ["add filter", "update filter --add list", "remove filter", "dedup --state filter"] {
        desk.ok(command, "a\nb\n");
        assert!(desk.read("filter").ends_with(b"a note"), "{command}");
    }
}
