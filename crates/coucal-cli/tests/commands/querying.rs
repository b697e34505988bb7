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
    for command in ["build", "query", "add", "remove", "merge", "info", "plan", "bench", "completions"] {
        let help = String::from_utf8(desk.ok(&format!("{command} --help"), "").output).unwrap();
        assert!(help.contains("Example") && (command != "remove" || help.contains("never added")), "{command}");
    }
    for shell in ["bash", "zsh", "fish"] {
        assert!(String::from_utf8(desk.ok(&format!("completions {shell}"), "").output).unwrap().contains("key-type"));
    }
}
