//! The signals that ask a process to end.

use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use signal_hook::consts::{SIGINT, SIGTERM};

/// Whether the process was started with a signal ignored, as by `nohup` or a shell's `&`.
#[cfg(unix)]
fn is_ignored(signal: i32) -> bool {
    // SAFETY: all zeros are a valid `sigaction`. With no new action given, the call only reads the old one into it.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}

/// From now on, such a signal only leaves its number in the result. One that was ignored stays so.
pub fn catch() -> io::Result<Arc<AtomicUsize>> {
    #[cfg(unix)]
    let signals = [SIGINT, SIGTERM, libc::SIGHUP].into_iter().filter(|&signal| !is_ignored(signal));
    #[cfg(not(unix))]
    let signals = [SIGINT, SIGTERM];
    let caught = Arc::new(AtomicUsize::new(0));
    for signal in signals {
        signal_hook::flag::register_usize(signal, Arc::clone(&caught), signal as usize)?;
    }
    Ok(caught)
}
