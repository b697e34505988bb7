//! This code beside the last release. Each version runs `timed_job` in a process of its own, and they take turns.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use coucal_benches::jobs::compare;
use coucal_timing::Job;

/// The commit of the last release.
const RELEASE: &str = "5c309ba";

const JOB_SOURCE: &str = "benches/src/bin/timed_job.rs";

fn output_of(command: &mut Command) -> Result<String> {
    let output = command.stderr(Stdio::inherit()).output().with_context(|| format!("cannot run {command:?}"))?;
    ensure!(output.status.success(), "{command:?} failed");
    Ok(String::from_utf8(output.stdout)?)
}

/// Unpacks the release from the repository's history, and gives it today's jobs.
fn unpack_release(root: &Path) -> Result<PathBuf> {
    let sources = root.join("target").join(RELEASE);
    let archive = sources.with_extension("tar");
    std::fs::create_dir_all(sources.join("benches/src/bin"))?;
    output_of(Command::new("git").current_dir(root).args(["archive", RELEASE, "--output"]).arg(&archive))?;
    output_of(Command::new("tar").current_dir(&sources).arg("-xf").arg(&archive))?;
    std::fs::copy(root.join(JOB_SOURCE), sources.join(JOB_SOURCE))?;
    Ok(sources)
}

fn build_job(sources: &Path) -> Result<PathBuf> {
    let arguments = "build -q --release -p coucal-benches --no-default-features --bin timed_job --target-dir target";
    output_of(Command::new(env!("CARGO")).current_dir(sources).args(arguments.split(' ')))?;
    Ok(sources.join("target/release/timed_job"))
}

/// The process ends when the job is dropped, since that closes its input.
fn job_in_process(program: &Path, number: usize) -> Result<Job<'static>> {
    let mut process =
        Command::new(program).arg(number.to_string()).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let (mut requests, answers) = process.stdin.take().zip(process.stdout.take()).context("no pipes")?;
    let mut answers = BufReader::new(answers).lines();
    let mut round = move || -> Result<f64> {
        writeln!(requests)?;
        Ok(answers.next().context("the job failed")??.parse()?)
    };
    // One round that does not count, so that one version's setting up is not timed beside the other's work.
    round()?;
    Ok(Box::new(move |_, watch| watch.add(1_000_000_000, Duration::from_secs_f64(round().unwrap()))))
}

/// Times the jobs whose titles contain `only`.
pub fn run(only: &str) -> Result<()> {
    let root = Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/.."));
    let (release, today) = (build_job(&unpack_release(root)?)?, build_job(root)?);
    for (number, line) in output_of(&mut Command::new(&today))?.lines().enumerate() {
        let (rounds, title) = line.split_once(' ').context("a job has no title")?;
        if title.contains(only) {
            let jobs = [("the release", job_in_process(&release, number)?), ("today", job_in_process(&today, number)?)];
            compare(title, rounds.parse()?, jobs.into());
        }
    }
    Ok(())
}
