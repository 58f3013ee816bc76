//! Replacing a file in one step.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

/// Writes beside `path` and renames, keeping a link's target and an older file's permissions.
pub(super) fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let older = fs::metadata(path).ok();
    if older.as_ref().is_some_and(|older| !older.is_file()) {
        // A device or a pipe must be written to, not replaced.
        return fs::write(path, bytes);
    }
    let path = if older.is_some() {
        fs::canonicalize(path)?
    } else {
        std::path::absolute(path)?
    };
    let folder = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
    // Opening the file ourselves gives it the usual permissions, not those of a private one.
    let mut file = tempfile::Builder::new()
        .prefix(".twinsvm-")
        .make_in(folder, |path| File::create_new(path))?;
    if let Some(older) = older {
        file.as_file().set_permissions(older.permissions())?;
    }
    file.as_file_mut().write_all(bytes)?;
    file.as_file().sync_all()?;
    file.persist(&path)?;
    Ok(())
}
