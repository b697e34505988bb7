//! The `coucal` binary, run as its users run it.

mod choosing;
mod dropping_repeats;
mod key_lists;
mod misread_lists;
mod patching;
mod published_lists;
mod querying;
mod tables;
mod updating;
mod windows;

use std::fs;
use std::io::Write;
use std::process::{Child, Command, Stdio};

/// A folder to run commands in.
struct Desk(tempfile::TempDir);

struct Outcome {
    status: i32,
    output: Vec<u8>,
    message: String,
}

fn numbered(range: std::ops::Range<u32>) -> String {
    range.map(|n| format!("key {n}\n")).collect()
}

impl Desk {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), bytes).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    fn start(&self, arguments: &str) -> Child {
        self.command(arguments).spawn().unwrap()
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_coucal"));
        command.args(arguments.split(' ')).current_dir(&self.0);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn run(&self, arguments: &str, input: impl AsRef<[u8]>) -> Outcome {
        let mut child = self.start(arguments);
        let (mut stdin, input) = (child.stdin.take().unwrap(), input.as_ref().to_vec());
        // A command that fails early never reads its input.
        std::thread::spawn(move || stdin.write_all(&input));
        let output = child.wait_with_output().unwrap();
        Outcome {
            status: output.status.code().unwrap(),
            output: output.stdout,
            message: String::from_utf8(output.stderr).unwrap(),
        }
    }

    #[track_caller]
    fn ok(&self, arguments: &str, input: impl AsRef<[u8]>) -> Outcome {
        let outcome = self.run(arguments, input);
        assert_eq!(outcome.status, 0, "{arguments}: {}", outcome.message);
        outcome
    }

    #[track_caller]
    fn fails(&self, arguments: &str, input: impl AsRef<[u8]>, cause: &str) {
        let Outcome { status, message, .. } = self.run(arguments, input);
        assert!(status == 2 && message.contains(cause), "{arguments}: status {status}, {message}");
    }

    /// Runs a line in a shell that can find `coucal`.
    #[cfg(unix)]
    fn shell(&self, line: &str) -> std::process::Output {
        let script = format!("coucal() {{ \"$0\" \"$@\"; }}; {line}");
        Command::new("sh").args(["-c", &script, env!("CARGO_BIN_EXE_coucal")]).current_dir(&self.0).output().unwrap()
    }

    /// Runs the first command that a refusal prints.
    #[cfg(unix)]
    #[track_caller]
    fn follow_advice(&self, arguments: &str, cause: &str) {
        let Outcome { status, message, .. } = self.run(arguments, "");
        assert!(status == 2 && message.contains(cause), "{arguments}: status {status}, {message}");
        let followed = self.shell(message.lines().find(|line| line.starts_with("  coucal ")).expect(&message));
        assert!(followed.status.success(), "{message}{}", String::from_utf8_lossy(&followed.stderr));
    }

    #[track_caller]
    fn json(&self, arguments: &str) -> serde_json::Value {
        serde_json::from_slice(&self.ok(arguments, "").output).unwrap()
    }

    fn count(&self, filter: &str, keys: impl AsRef<[u8]>) -> usize {
        String::from_utf8(self.run(&format!("query {filter} -c"), keys).output).unwrap().trim().parse().unwrap()
    }
}
