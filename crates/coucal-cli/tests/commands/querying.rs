use std::io::{BufRead, BufReader, Write};

use crate::{Desk, numbered};

#[test]
fn query_keeps_the_order_and_exits_like_grep() {
    let desk = Desk::new();
    desk.ok("build -o filter --fpr 1e-8", numbered(0..50_000));
    assert!(desk.ok("query filter", numbered(0..100_000)).output == numbered(0..50_000).as_bytes());
    assert!(desk.ok("query filter --invert", numbered(0..100_000)).output == numbered(50_000..100_000).as_bytes());
    let none = desk.run("query filter --count", "absent\n");
    assert_eq!((none.status, none.output.as_slice(), none.message.as_str()), (1, b"0\n".as_slice(), ""));
    assert_eq!(desk.run("query filter", "").status, 1);
    desk.fails("query missing", "", "cannot open the filter missing");
}

#[test]
fn a_line_at_a_time_is_answered_at_once() {
    let desk = Desk::new();
    desk.ok("build -o filter", "a\nb\n");
    let mut child = desk.start("query filter");
    let (mut input, mut answers) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
    for key in ["a", "b"] {
        input.write_all(format!("{key}\n").as_bytes()).unwrap();
        assert_eq!(answers.next().unwrap().unwrap(), key);
    }
    drop(input);
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_closed_pipe_ends_it_quietly() {
    let desk = Desk::new();
    desk.write("list", numbered(0..100_000));
    desk.ok("build list -o filter", "");
    let mut child = desk.start("query filter list");
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty());
}

#[test]
fn every_command_has_examples_and_shells_have_completions() {
    let desk = Desk::new();
    for command in [
        "build",
        "query",
        "dedup",
        "add",
        "remove",
        "update",
        "diff",
        "apply",
        "merge",
        "info",
        "plan",
        "bench",
        "completions",
    ] {
        let help = String::from_utf8(desk.ok(&format!("{command} --help"), "").output).unwrap();
        assert!(help.contains("Example") && (command != "remove" || help.contains("never added")), "{command}");
    }
    for shell in ["bash", "zsh", "fish"] {
        assert!(String::from_utf8(desk.ok(&format!("completions {shell}"), "").output).unwrap().contains("key-type"));
    }
}

#[test]
fn keys_can_be_arguments_for_every_kind() {
    let desk = Desk::new();
    for kind in [
        "--kind cuckoo",
        "--growing",
        "--kind blocked",
        "--kind blocked --layout semi-sorted",
        "--kind bloom",
        "--kind counting-bloom",
    ] {
        desk.ok(&format!("build -o filter --key-type u64 {kind}"), "1\n2\n");
        assert_eq!(desk.ok("query filter --key 2 3 01", "").output, b"2\n01\n");
        let (hit, miss) =
            (desk.run("query filter --key 1 -q --no-verify", ""), desk.run("query filter -q --key 3", ""));
        assert!((hit.status, miss.status) == (0, 1) && hit.output.is_empty());
    }
    desk.fails("query filter --key one", "", "needs a whole number");
    let mut damaged = desk.read("filter");
    *damaged.iter_mut().nth_back(20).unwrap() ^= 1;
    desk.write("filter", damaged);
    desk.fails("query filter --key 1", "", "damaged");
}

#[test]
fn a_library_filter_with_no_key_type_is_read_with_one() {
    let desk = Desk::new();
    desk.write("ids", coucal::CuckooFilter::builder().build_from(&[7u64, 8]).unwrap().to_bytes());
    assert_eq!(desk.ok("query ids --key-type u64", "7\n9\n").output, b"7\n");
    desk.ok("build -o hosts --key-type ip", "::1\n");
    desk.fails("query hosts --key-type u64", "7\n", "holds keys of type ip");
}

#[test]
fn an_expiring_filter_is_described_and_its_keys_leave() {
    let desk = Desk::new();
    desk.ok("build -o lasting --window 1d", "a\n");
    desk.ok("build -o brief --kind expiring --window 1ms", "a\n");
    std::thread::sleep(std::time::Duration::from_millis(5));
    let info = desk.json("info lasting --json");
    assert!(info["kind"] == "expiring" && info["window_seconds"] == 86_400.0 && info["keys"] == 1, "{info}");
    assert_eq!([desk.count("lasting", "a\nb\n"), desk.count("brief", "a\nb\n")], [1, 0]);
    assert_eq!(["lasting", "brief"].map(|name| desk.run(&format!("query {name} --key a"), "").status), [0, 1]);
    desk.fails("build -o other --kind expiring", "a\n", "--window");
    desk.fails("remove lasting", "a\n", "cannot remove");
}
