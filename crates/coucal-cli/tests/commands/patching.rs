use crate::{Desk, numbered};

#[test]
fn a_daily_patch_follows_a_list_with_repeats_and_other_spellings() {
    for kind in ["cuckoo", "blocked", "growing"] {
        let desk = Desk::new();
        let old = numbered(0..3000) + "Kept.example\nkept.example\nkept.example\n";
        desk.ok(&format!("build -o old --kind {kind} --ignore-case --fpr 1e-6 --seed 9 --headroom 10%"), old);
        desk.ok("build -o new --like old", numbered(100..3200) + "kept.example\n");
        desk.ok("diff old new -o patch", "");
        desk.write("served", desk.read("old"));
        desk.fails("apply served -", &desk.read("patch")[..500], "damaged");
        desk.ok("apply served patch", "");
        let patched = desk.read("served");
        desk.fails("apply served patch", "", "already");
        desk.fails("apply patch served", "", "swapped");
        desk.fails("diff old new -o served", "", "is not a patch");
        assert!(
            desk.read("served") == patched
                && desk.json("info served --json")["digest"] == desk.json("info new --json")["digest"]
        );
        assert_eq!(desk.count("served", numbered(0..3200) + "KEPT.example\n"), 3101);
    }
}

#[test]
fn filters_that_cannot_share_a_patch_say_what_to_do() {
    let desk = Desk::new();
    desk.ok("build -o old", numbered(0..100));
    desk.fails("build -o new --like old", numbered(0..9000), "ship the whole file");
    desk.ok("build -o new", numbered(0..9000));
    desk.fails("diff old new -o patch", "", "--like old");
    desk.ok("build -o bloom --kind bloom", "a\n");
    desk.fails("diff bloom bloom -o patch", "", "not bloom");
}
