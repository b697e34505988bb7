//! How much memory `dedup` may take. Past that, the system might kill it with its state unsaved.

use std::fs::read_to_string;
use std::path::Path;

use sysinfo::{MemoryRefreshKind, RefreshKind, System};

/// The lowest limit of the control groups in `/proc/self/cgroup` and of those above them, as systemd sets for a service.
/// `sysinfo` reads only that of the root, which is a container's.
fn of_control_groups(groups: &str, root: &Path) -> Option<u64> {
    let groups = groups.lines().filter_map(|line| line.split_once(':')?.1.split_once(":/"));
    let folders = groups.flat_map(|(kind, group)| Path::new(group).ancestors().map(move |up| root.join(kind).join(up)));
    let files = folders.flat_map(|folder| ["memory.max", "memory.limit_in_bytes"].map(|name| folder.join(name)));
    files.filter_map(|file| read_to_string(file).ok()?.trim().parse().ok()).min()
}

/// Nine tenths of what the machine, a container and a service leave.
pub fn by_default() -> u64 {
    let system = System::new_with_specifics(RefreshKind::nothing().with_memory(MemoryRefreshKind::everything()));
    let in_container = system.cgroup_limits().map(|limits| limits.total_memory.saturating_sub(limits.rss));
    let in_service =
        of_control_groups(&read_to_string("/proc/self/cgroup").unwrap_or_default(), "/sys/fs/cgroup".as_ref());
    let free = [Some(system.available_memory() + system.free_swap()), in_container, in_service];
    free.into_iter().flatten().filter(|&bytes| bytes != 0).min().map_or(u64::MAX, |bytes| bytes / 10 * 9)
}

#[test]
fn the_limit_of_a_slice_holds_for_its_services() {
    let root = tempfile::tempdir().unwrap();
    std::fs::create_dir_all(root.path().join("a.slice/b.service")).unwrap();
    std::fs::write(root.path().join("a.slice/b.service/memory.max"), "max\n").unwrap();
    std::fs::write(root.path().join("a.slice/memory.max"), "7000\n").unwrap();
    assert_eq!(of_control_groups("0::/a.slice/b.service\n", root.path()), Some(7000));
}
