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

const FORMS: [&str; 4] = ["", " --window 1h", " --fpr 1e-6", " --fpr 1e-6 --window 1h"];

#[test]
fn by_default_no_line_is_lost_and_no_bytes_are_refused() {
    let desk = Desk::new();
    assert!(
        desk.ok("dedup --state seen", numbered(0..300_000) + &numbered(0..1000)).output
            == numbered(0..300_000).as_bytes()
    );
    assert_eq!(desk.ok("dedup --state seen", numbered(0..300_001)).output, b"key 300000\n");
    let info = desk.json("info seen --json");
    assert!(
        info["kind"] == "exact" && info["keys"] == 300_001 && desk.count("seen", numbered(299_000..400_000)) == 1001
    );
    let odd = b"a\n a\n# a\n\0\xff\n[\"a\"]\n0.0.0.0 a\na,\"\n";
    assert_eq!(desk.ok("dedup", odd.repeat(2)).output, odd);
    assert_eq!(desk.ok("dedup --key-type ip", "::1\n0::1\n").output, b"::1\n");

    desk.fails("dedup --state seen --fpr 1%", "", "no --fpr");
    desk.fails("add seen", "a\n", "exact state");
    let sound = desk.read("seen");
    for at in [10, 50, 100, sound.len() - 1] {
        let mut damaged = sound.clone();
        damaged[at] ^= 2;
        for bytes in [&damaged, &sound[..at]] {
            desk.write("seen", bytes);
            desk.fails("dedup --state seen", "a\n", "cannot open the state");
        }
    }
}

#[test]
fn the_golden_states_go_on() {
    let desk = Desk::new();
    desk.write("plain", include_bytes!("../golden/v1-exact.state"));
    desk.write("timed", include_bytes!("../golden/v1-exact-window.state"));
    assert_eq!(desk.ok("dedup --state plain", "a\nb\nc\n").output, b"c\n");
    assert_eq!(desk.ok("dedup --state timed --field 1 --time-field 2", "A 1009\nb 1016\n").output, b"b 1016\n");
}

#[test]
fn a_window_goes_by_each_lines_own_time() {
    let desk = Desk::new();
    // A repeat does not renew, and a line from the far future moves nothing.
    let lines = "+a 1000,+b 1001,-a 1009,+x 4000000000,-b 1008,+a 1012,+c 1005,-c 1013,+b 1100,-b 1101,+a 1102";
    let marked = |marks: &[char]| {
        String::from_iter(
            lines.split(',').filter(|line| line.starts_with(marks)).map(|line| format!("{}\n", &line[1..])),
        )
    };
    for form in ["--state exact", "--state filter --fpr 1e-6"] {
        let command = format!("dedup --field 1 --time-field 2 --window 10s {form}");
        assert_eq!(String::from_utf8(desk.ok(&command, marked(&['+', '-'])).output).unwrap(), marked(&['+']), "{form}");
        assert_eq!(desk.ok(&command, "a 1103\nc 1103\n").output, b"c 1103\n");
        assert!(desk.ok(&command, "a soon\n").message.contains("its time"));
    }
    desk.fails("dedup --state exact", "", "a --time-field");
    for form in ["--state by-clock", "--state filter-by-clock --fpr 1e-6"] {
        for _ in 0..2 {
            assert_eq!(desk.ok(&format!("dedup --window 200ms {form}"), "a\na\n").output, b"a\n");
            std::thread::sleep(std::time::Duration::from_millis(300));
        }
    }
}

#[test]
fn a_long_stream_with_late_lines_agrees_with_a_map_and_keeps_few_keys() {
    let (desk, mut printed) = (Desk::new(), std::collections::HashMap::<u64, Vec<u64>>::new());
    let (mut input, mut expected) = (String::new(), String::new());
    for n in 0..100_000u64 {
        let random = coucal::Key::stable_hash(&n, 1);
        let (key, time) = (random % 3000, if n % 997 == 0 { 4_000_000_000 } else { 10_000 + n - (random >> 32) % 900 });
        let (line, times) = (format!("{key} {time}\n"), printed.entry(key).or_default());
        if times.iter().all(|then| then.abs_diff(time) >= 1000) {
            times.push(time);
            expected += &line;
        }
        input += &line;
    }
    assert!(desk.ok("dedup --field 1 --time-field 2 --window 1000 --state seen", input).output == expected.as_bytes());
    assert!(desk.json("info seen --json")["keys"].as_u64().unwrap() < 3000);
}

#[test]
fn at_a_memory_limit_it_stops_with_its_state_saved() {
    for form in FORMS {
        let (desk, all) = (Desk::new(), numbered(0..100_000));
        let first = desk.run(&format!("dedup --state seen --memory-limit 100kB{form}"), &all);
        assert!(first.status == 2 && first.message.contains("memory limit") && !first.output.is_empty(), "{form}");
        let lines = [first.output, desk.ok("dedup --state seen", &all).output].concat();
        let (lines, may_lose) = (lines.lines().count(), if form.contains("fpr") { 5 } else { 0 });
        assert!((100_000 - may_lose..=100_000).contains(&lines), "{form}: {lines}");
    }
    let desk = Desk::new();
    desk.ok("dedup --fpr 1e-8 --state seen", "a\n");
    assert!(desk.read("seen").len() < 100_000);
}

#[test]
fn lines_that_could_not_be_written_are_not_recorded() {
    FORMS.into_iter().for_each(check_unwritten_lines);
}

fn check_unwritten_lines(form: &str) {
    let desk = Desk::new();
    let mut child = desk.start(&format!("dedup --state seen{form}"));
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

    for ((signal, interval), form) in [(15, 1000), (9, 1)].into_iter().flat_map(|case| FORMS.map(|form| (case, form))) {
        let desk = Desk::new();
        let mut child = desk.start(&format!("dedup --state seen --save-every {interval}{form}"));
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

/// The test runner may itself have been started with these signals ignored, so `env` sets what they do.
#[cfg(target_os = "linux")]
#[test]
fn a_hangup_saves_and_an_ignored_interrupt_stays_ignored() {
    use std::os::unix::process::ExitStatusExt;
    use std::process::{Command, Stdio};

    for (ignored, fatal) in [(2, 1), (1, 2)] {
        let desk = Desk::new();
        let mut command = Command::new("env");
        command.args([format!("--ignore-signal={ignored}"), format!("--default-signal={fatal}")]);
        command.args([env!("CARGO_BIN_EXE_coucal"), "dedup", "--state", "seen"]).current_dir(&desk.0);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut input, mut output) =
            (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
        for (line, signal) in [("a", ignored), ("b", fatal)] {
            writeln!(input, "{line}").unwrap();
            assert_eq!(output.next().unwrap().unwrap(), line);
            assert!(desk.shell(&format!("kill -{signal} {}; sleep 0.1", child.id())).status.success());
        }
        assert_eq!((child.wait().unwrap().signal(), desk.count("seen", "a\nb\n")), (Some(fatal), 2));
    }
}
