//! Replacing a file in one step.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

const PREFIX: &str = ".twinsvm-";
const SUFFIX: &str = ".partial";
/// As many links in a row as Linux follows.
const LINKS: usize = 40;

/// Writes beside `path` and renames, keeping a link's target and an older file's permissions.
pub(super) fn replace(
    path: &Path,
    write: impl FnOnce(&mut File) -> io::Result<()>,
) -> io::Result<()> {
    let older = fs::metadata(path).ok();
    if older.as_ref().is_some_and(|older| !older.is_file()) {
        // A device or a pipe must be written to, not replaced.
        return write(&mut File::create(path)?);
    }
    // A rename would pass over the file's own protection.
    if older
        .as_ref()
        .is_some_and(|older| older.permissions().readonly())
    {
        return Err(io::Error::new(
            ErrorKind::PermissionDenied,
            "the file is read-only",
        ));
    }
    let path = target(path)?;
    let folder = path.parent().ok_or(ErrorKind::InvalidInput)?;
    clear_leftovers(folder);
    // Opening the file ourselves gives it the usual permissions, not those of a private one.
    let mut file = tempfile::Builder::new()
        .prefix(PREFIX)
        .suffix(SUFFIX)
        .make_in(folder, |path| File::create_new(path))?;
    // Where a file system has no locks, nobody can take this for a leftover either.
    let _ = file.as_file().lock();
    if let Some(older) = older {
        file.as_file().set_permissions(older.permissions())?;
    }
    write(file.as_file_mut())?;
    file.as_file().sync_all()?;
    file.persist(&path)?;
    // The model is in place, so a folder that cannot be opened or synced is no failure.
    let _ = File::open(folder).and_then(|folder| folder.sync_all());
    Ok(())
}

/// Where `path` leads, whether or not there is a file yet.
fn target(path: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..LINKS {
        let Ok(next) = fs::read_link(&path) else {
            return Ok(path);
        };
        path.pop();
        path.push(next);
    }
    Err(io::Error::other("its links form a loop"))
}

/// Removes what killed runs left. A run that is alive holds the lock on its file.
fn clear_leftovers(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let is_ours = |name: &str| name.starts_with(PREFIX) && name.ends_with(SUFFIX);
        // An empty one may be so new that it is not locked yet.
        let settled = |file: fs::Metadata| {
            let age = file.modified().ok().and_then(|time| time.elapsed().ok());
            file.is_file() && (file.len() > 0 || age.is_some_and(|age| age.as_secs() > 60))
        };
        if entry.file_name().to_str().is_some_and(is_ours)
            && entry.metadata().is_ok_and(settled)
            && File::open(entry.path()).is_ok_and(|file| file.try_lock().is_ok())
        {
            let _ = fs::remove_file(entry.path());
        }
    }
}
