use std::io::{BufRead, BufReader, Write};

use crate::{Desk, numbered};

#[test]
fn each_line_is_printed_once_and_in_order_across_runs() {
    let desk = Desk::new();
    let first = desk.ok("dedup --fpr 1e-8 --state seen", numbered(0..30_000).repeat(2));
    assert!(first.output == numbered(0..30_000).as_bytes() && first.message.is_empty(), "{}", first.message);
    assert!(desk.ok("dedup --state seen", numbered(0..31_000)).output == numbered(30_000..31_000).as_bytes());
    desk.fails("dedup --state seen --fpr 1%", "", "cannot change");
    assert_eq!(desk.ok("dedup --field 2 --ignore-case", "1 Ab\n2 aB\n3 c\n").output, b"1 Ab\n3 c\n");
    desk.ok("build -o fixed", "a\n");
    desk.fails("dedup --state fixed", "", "--growing");
}

#[test]
fn lines_that_could_not_be_written_are_not_recorded() {
    let desk = Desk::new();
    let mut child = desk.start("dedup --state seen");
    let (mut input, mut output) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
    input.write_all(b"written\n").unwrap();
    assert_eq!(output.next().unwrap().unwrap(), "written");
    drop(output);
    // A process that another test is starting may hold the pipe open for a moment.
    let mut lost = 0;
    while input.write_all(format!("line {lost}\n").as_bytes()).is_ok() && child.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(100));
        lost += 1;
    }
    assert!(child.wait().unwrap().success());
    assert_eq!((desk.count("seen", "written\n"), desk.count("seen", format!("line {}\n", lost - 1))), (1, 0));
}

#[cfg(unix)]
#[test]
fn the_state_is_saved_on_signals_and_on_the_timer() {
    use std::os::unix::process::ExitStatusExt;

    for (signal, interval) in [(2, 1000), (15, 1000), (9, 1)] {
        let desk = Desk::new();
        let mut child = desk.start(&format!("dedup --state seen --save-every {interval}"));
        let (mut input, mut output) =
            (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
        input.write_all(b"a\n").unwrap();
        assert_eq!(output.next().unwrap().unwrap(), "a");
        while signal == 9 && desk.count("seen", "a\n") == 0 {
            std::thread::sleep(std::time::Duration::from_millis(100));
        }
        let kill = format!("kill -{signal} {}", child.id());
        assert!(std::process::Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        assert_eq!(child.wait().unwrap().signal(), Some(signal));
        assert_eq!(desk.ok("dedup --state seen", "a\nb\n").output, b"b\n");
    }
}
