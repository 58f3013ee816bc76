//! Reading models, and replacing them without losing anyone's work.

use std::ffi::OsString;
use std::fs::{self, File, TryLockError};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use same_file::{Handle, is_same_file};
use twinsvm::Model;
use twinsvm::schema::{Schema, Vocabulary, is_gap};

use crate::terminal::tell;

/// A model and its [`schema`].
pub fn load(path: &Path) -> Result<(Model, Schema)> {
    let model = Model::load(path).map_err(|error| naming(path, error))?;
    let schema = schema(&model)?;
    Ok((model, schema))
}

/// How files are read for a model. One fitted on a bare array takes numbers, then the label.
pub fn schema(model: &Model) -> Result<Schema> {
    let mut schema = match model.schema() {
        Some(schema) => schema.clone(),
        None => Schema::numeric(model.feature_map().width())?,
    };
    // Without this, a class named - or None would be read as a missing label.
    let words = model.classes().iter().filter_map(|class| class.as_str());
    for word in words.filter(|word| is_gap(word) && !word.is_empty()) {
        schema.add_spelling(word);
    }
    Ok(schema)
}

/// A model whose classes a file's labels must match.
pub fn load_for_labels(path: &Path) -> Result<(Model, Schema)> {
    let (model, schema) = load(path)?;
    let mut spellings = Vocabulary::default();
    for class in model.classes().iter().map(ToString::to_string) {
        // Classes that an ARFF header declared are found by their exact spelling.
        let declared =
            schema.spellings().contains(&class) && schema.label(&class).to_string() == class;
        let twin = spellings.find(&class).map(|twin| &spellings.words()[twin]);
        if let Some(twin) = twin.filter(|twin| !declared || !schema.spellings().contains(twin)) {
            bail!(
                "{}: in a file, its classes {twin:?} and {class:?} are two spellings of one",
                path.display()
            );
        }
        spellings.add(&class);
    }
    Ok((model, schema))
}

/// A model that is about to learn, forget or merge.
pub fn load_for_change(path: &Path) -> Result<(Model, Schema)> {
    let (model, schema) = load_for_labels(path)?;
    model.check_learns().map_err(|error| naming(path, error))?;
    Ok((model, schema))
}

fn naming(path: &Path, error: twinsvm::Error) -> anyhow::Error {
    match error {
        twinsvm::Error::Io { .. } => error.into(),
        _ => anyhow!("{}: {error}", path.display()),
    }
}

/// Refuses to write over a file that the command reads.
pub fn check_distinct(output: &Path, input: &Path) -> Result<()> {
    // Opening a named pipe to compare it would block, or take its writer away.
    let same = output.is_file()
        && match input == Path::new("-") {
            true => Handle::stdin().is_ok_and(|h| Handle::from_path(output).is_ok_and(|o| o == h)),
            false => input.is_file() && is_same_file(output, input).unwrap_or(false),
        };
    ensure!(
        !same,
        "{} is an input of this command; choose another output",
        output.display()
    );
    Ok(())
}

pub fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    fs::write(path, contents).with_context(|| format!("cannot write {}", path.display()))
}

/// The sole right to replace a model file, from before it is read until it is saved.
pub struct Claim {
    path: PathBuf,
    /// Devices and pipes are written in place, and need none.
    lock: Option<(PathBuf, File)>,
}

impl Claim {
    /// Waits for any other run that holds the same model.
    pub fn new(given: &Path) -> Result<Self> {
        let context = || format!("cannot write {}", given.display());
        ensure!(!given.is_dir(), "{}: it is a folder", context());
        ensure!(given != Path::new("-"), "a model needs a file name, not -");
        if given.exists() && !given.is_file() {
            return Ok(Self {
                path: given.to_owned(),
                lock: None,
            });
        }
        ensure!(
            !holds_something_else(given),
            "{}: it exists and is not a model; remove it or choose another name",
            context()
        );
        let read_only = fs::metadata(given).is_ok_and(|file| file.permissions().readonly());
        ensure!(!read_only, "{}: it is read-only", context());
        // Every name of the model must lead to one lock, and a link must stay a link.
        let path = fs::canonicalize(given).unwrap_or_else(|_| given.to_owned());
        let mut name = OsString::from(".");
        name.push(path.file_name().with_context(context)?);
        name.push(".lock");
        let lock_path = path.with_file_name(name);
        let file = lock(&lock_path, given).with_context(context)?;
        Ok(Self {
            path,
            lock: Some((lock_path, file)),
        })
    }

    pub fn save(&self, model: &Model) -> Result<()> {
        model
            .save(&self.path)
            .map_err(|error| naming(&self.path, error))
    }
}

/// A slip after -o must not cost the user a data file.
fn holds_something_else(path: &Path) -> bool {
    let mut start = Vec::new();
    let read = File::open(path).and_then(|file| file.take(64).read_to_end(&mut start));
    read.is_ok_and(|count| count > 0)
        && matches!(Model::from_bytes(&start), Err(twinsvm::Error::NotAModel))
}

/// The system frees the lock of a killed run, so a lock file left behind blocks nobody.
fn lock(path: &Path, model: &Path) -> io::Result<File> {
    let mut told = false;
    loop {
        // Another user's lock file may be only readable, which is enough to lock it.
        let created = File::options()
            .create(true)
            .truncate(false)
            .write(true)
            .open(path);
        let file = created.or_else(|cause| File::open(path).map_err(|_| cause))?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => {
                if !std::mem::replace(&mut told, true) {
                    tell(
                        "note",
                        &format!("waiting for another run on {}", model.display()),
                    );
                }
                file.lock()?;
            }
            locked => locked?,
        }
        // The last holder removes the file, and a lock on a removed file excludes nobody.
        match Handle::from_path(path) {
            Ok(named) if named == Handle::from_file(file.try_clone()?)? => return Ok(file),
            Err(cause) if cause.kind() != io::ErrorKind::NotFound => return Err(cause),
            _ => {}
        }
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        if let Some((path, _)) = &self.lock {
            let _ = fs::remove_file(path);
        }
    }
}
