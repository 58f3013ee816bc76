//! Saving and loading.
//!
//! | Bytes | Content |
//! |---|---|
//! | 8 | `TWINSVM\0` |
//! | 4 | the format version, little-endian |
//! | 8 | the length of the payload, little-endian |
//! | 4 | the CRC-32 of the 20 bytes above and the payload, little-endian |
//! | the rest | the payload: a `v2::Stored` in MessagePack, with named fields |

mod flatten;
mod learned;
mod migration;
mod mixture;
mod replace;
mod restore;
mod sparse;
mod v1;
mod v2;

use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::path::Path;

use crate::{Accumulator, Error, Model, Result};
use replace::replace;
use v2::Stored;

const MAGIC: &[u8; 8] = b"TWINSVM\0";
const VERSION: u32 = 2;
const CHECKED_HEADER: usize = 20;
const HEADER: usize = 24;

impl Model {
    /// The model as the bytes of a model file.
    pub fn to_bytes(&self) -> Vec<u8> {
        encode(&Stored::Model(Box::new(self.into())))
    }

    /// Reads the bytes of a model file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        match decode(bytes)? {
            Stored::Model(model) => (*model).try_into().map_err(damaged),
            Stored::Sum(_) => Err(Error::NotAModel),
        }
    }

    /// Writes a model file atomically: after a failure or a crash, an older file is still whole.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let stored = Stored::Model(Box::new(self.into()));
        replace(path, |file| write(&stored, file)).map_err(|error| Error::Io {
            path: path.to_owned(),
            error,
        })
    }

    /// Reads a model file. The model scores bit for bit as the saved one did.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let failed = |error| Error::Io {
            path: path.to_owned(),
            error,
        };
        let (file, mut bytes) = (File::open(path).map_err(failed)?, Vec::new());
        (&file)
            .take(HEADER as u64)
            .read_to_end(&mut bytes)
            .map_err(failed)?;
        // One byte more than the payload shows whether anything follows it.
        file.take(header(&bytes)?.1.saturating_add(1))
            .read_to_end(&mut bytes)
            .map_err(failed)?;
        Self::from_bytes(&bytes)
    }
}

impl Accumulator {
    /// The sum as bytes, feature map included, to send to another process.
    pub fn to_bytes(&self) -> Vec<u8> {
        encode(&Stored::Sum(Box::new(self.into())))
    }

    /// Reads what [`to_bytes`](Self::to_bytes) wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        match decode(bytes)? {
            Stored::Sum(sum) => (*sum).try_into().map_err(damaged),
            Stored::Model(_) => Err(damaged("it holds a model, not a sum of rows")),
        }
    }
}

fn damaged(reason: impl ToString) -> Error {
    Error::Damaged(reason.to_string())
}

fn checksum(bytes: &[u8]) -> [u8; 4] {
    Tally::of(&bytes[HEADER..]).checksum(&bytes[..CHECKED_HEADER])
}

fn encode(stored: &Stored) -> Vec<u8> {
    let mut bytes = vec![0; HEADER];
    rmp_serde::encode::write_named(&mut bytes, stored)
        .expect("plain data always encodes into memory");
    let header = Tally::of(&bytes[HEADER..]).header();
    bytes[..HEADER].copy_from_slice(&header);
    bytes
}

/// The length and the checksum of a payload.
#[derive(Default)]
struct Tally(u64, crc32fast::Hasher);

impl Tally {
    fn of(payload: &[u8]) -> Self {
        let mut hasher = crc32fast::Hasher::new();
        hasher.update(payload);
        Self(payload.len() as u64, hasher)
    }

    /// That of the header's `start` and then the payload.
    fn checksum(&self, start: &[u8]) -> [u8; 4] {
        let mut hasher = Self::of(start).1;
        hasher.combine(&self.1);
        hasher.finalize().to_le_bytes()
    }

    fn header(&self) -> Vec<u8> {
        let start = [&MAGIC[..], &VERSION.to_le_bytes(), &self.0.to_le_bytes()].concat();
        [&start[..], &self.checksum(&start)].concat()
    }
}

impl Write for Tally {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0 += bytes.len() as u64;
        self.1.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Writes the bytes of [`encode`] without holding them, as held rows may fill much of the memory.
fn write(stored: &Stored, file: &mut File) -> io::Result<()> {
    let payload = |out: &mut dyn Write| {
        let mut out = BufWriter::with_capacity(1 << 16, out);
        rmp_serde::encode::write_named(&mut out, stored).map_err(|error| match error {
            rmp_serde::encode::Error::InvalidValueWrite(error) => error.into(),
            other => io::Error::other(other),
        })?;
        out.flush()
    };
    let mut tally = Tally::default();
    payload(&mut tally)?;
    file.write_all(&tally.header())?;
    payload(file)
}

/// The format version and the length of the payload.
fn header(bytes: &[u8]) -> Result<(u32, u64)> {
    if !MAGIC.starts_with(&bytes[..bytes.len().min(MAGIC.len())]) {
        return Err(Error::NotAModel);
    }
    let header = bytes.first_chunk::<HEADER>().ok_or(Error::Truncated)?;
    match u32::from_le_bytes(std::array::from_fn(|byte| header[8 + byte])) {
        version @ 1..=VERSION => Ok((
            version,
            u64::from_le_bytes(std::array::from_fn(|byte| header[12 + byte])),
        )),
        0 => Err(damaged("there is no format version 0")),
        found => Err(Error::NewerFormat {
            found,
            newest: VERSION,
        }),
    }
}

fn decode(bytes: &[u8]) -> Result<Stored<'static>> {
    let (version, len) = header(bytes)?;
    let payload = &bytes[HEADER..];
    if (payload.len() as u64) < len {
        return Err(Error::Truncated);
    }
    if payload.len() as u64 > len || checksum(bytes) != bytes[CHECKED_HEADER..HEADER] {
        return Err(damaged("its checksum does not match"));
    }
    match version {
        1 => migration::from_version_1(payload).map_err(damaged),
        _ => rmp_serde::from_slice(payload).map_err(damaged),
    }
}
