//! Replacing a file in one step.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

/// The most symbolic links that Linux follows in one path.
const MOST_LINKS: usize = 40;

/// The file that a path names once symbolic links are followed. The file need not exist.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let mut target = std::path::absolute(path)?;
    for _ in 0..MOST_LINKS {
        if !target.is_symlink() {
            break;
        }
        let link = fs::read_link(&target)?;
        target.pop();
        target.push(link);
    }
    Ok(target)
}

/// Gives a new file the owner, permissions and access control list of the one that it replaces.
#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
fn copy_access(old_path: &Path, old: &Metadata, new: &File) -> io::Result<()> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        // Only root may give a file away. Others keep the group if they belong to it.
        let _ = fchown(new, Some(old.uid()), Some(old.gid())).or_else(|_| fchown(new, None, Some(old.gid())));
    }
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{XattrFlags, fremovexattr, fsetxattr, getxattr};
        use rustix::io::Errno;

        // With an ACL, the group bits of the mode are the ACL's mask. Copying only the mode would grant those to the group.
        const ACL: &str = "system.posix_acl_access";
        let mut acl = alloc::vec![0u8; 1 << 16];
        match getxattr(old_path, ACL, &mut acl[..]) {
            Ok(length) => fsetxattr(new, ACL, &acl[..length], XattrFlags::empty())?,
            // The old file has none, so drop any that the new one inherited from its folder.
            Err(Errno::NODATA | Errno::NOTSUP | Errno::NOSYS) => _ = fremovexattr(new, ACL),
            Err(error) => return Err(error.into()),
        }
    }
    new.set_permissions(old.permissions())
}

/// Replaces a file with what `write` writes. Whatever goes wrong, it holds either the old bytes or the new.
///
/// The file is synced after `write` has returned, so a lock that `write` takes is not held for that.
///
/// # Errors
/// Those of `write`, and of the file system.
pub fn replace(path: &Path, write: &dyn Fn(&File) -> io::Result<()>) -> io::Result<()> {
    let old = match fs::metadata(path) {
        Ok(old) if old.is_file() => Some(old),
        Ok(_) => return Err(io::Error::new(ErrorKind::InvalidInput, "it exists and is not a regular file")),
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };
    // Write beside the file that a symbolic link names, so that the link survives.
    let target = follow_links(path)?;
    let folder = target.parent().unwrap_or(&target);

    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    if old.is_none() {
        // As for any new file, the umask decides.
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    }
    let temporary = builder.prefix(".coucal-").suffix(".tmp").tempfile_in(folder)?;
    write(temporary.as_file())?;
    if let Some(old) = old {
        copy_access(&target, &old, temporary.as_file())?;
    }
    temporary.as_file().sync_all()?;
    // On Windows, the standard library's rename can replace a file that a reader has open, and `persist` cannot.
    // `keep` clears the attribute that marks the file as temporary there.
    let (_, written) = temporary.keep()?;
    fs::rename(&written, &target).inspect_err(|_| _ = fs::remove_file(&written))?;
    // The new file is in place, so a file system that cannot sync a folder is no failure.
    let _ = File::open(folder).and_then(|folder| folder.sync_all());
    Ok(())
}
