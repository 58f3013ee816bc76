//! A file or a stream, packed or not, as UTF-8 bytes.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use encoding_rs::Encoding;

use super::Stream;
use super::decode::{Settled, decode};
use super::live::Live;
use super::unpack::unpack;

/// Where the bytes come from. Only a file can be read more than once.
pub(crate) struct Source {
    /// Kept open, so that every pass reads the same file even if its name is reused.
    file: Option<File>,
    consumed: Arc<AtomicU64>,
    encoding: Settled,
}

impl Source {
    fn new(file: Option<File>, encoding: Option<&str>) -> io::Result<Self> {
        let settled = Settled::default();
        if let Some(name) = encoding {
            let unknown = || io::Error::other(format!("there is no encoding named {name:?}"));
            let named = Encoding::for_label_no_replacement(name.as_bytes()).ok_or_else(unknown)?;
            settled.get_or_init(|| named);
        }
        Ok(Self {
            file,
            consumed: Arc::default(),
            encoding: settled,
        })
    }

    pub fn file(file: File, encoding: Option<&str>) -> io::Result<(Self, Stream)> {
        let source = Self::new(Some(file), encoding)?;
        let text = source.reopen()?;
        Ok((source, text))
    }

    pub fn stream(
        raw: Stream,
        encoding: Option<&str>,
        read_once: bool,
    ) -> io::Result<(Self, Stream)> {
        let source = Self::new(None, encoding)?;
        if read_once {
            let text = Live::new(source.text(raw)?)?;
            return Ok((source, Box::new(text)));
        }
        let file = tempfile::tempfile().map_err(cannot_spool)?;
        // Unpacking on the way stops a packed stream that grows without end.
        let spooling = Box::new(Spooling(raw, file.try_clone()?));
        io::copy(&mut source.text(spooling)?, &mut io::sink())?;
        Self::file(file, encoding)
    }

    /// The text from its start. Any earlier stream must no longer be read.
    pub fn reopen(&self) -> io::Result<Stream> {
        let once = || io::Error::other("this stream was opened to be read only once");
        let mut file = self.file.as_ref().ok_or_else(once)?.try_clone()?;
        file.rewind()?;
        self.text(Box::new(file))
    }

    /// Bytes of the file that this pass has consumed, and its size if it has one.
    pub fn progress(&self) -> (u64, Option<u64>) {
        let metadata = self.file.as_ref().and_then(|file| file.metadata().ok());
        (self.consumed.load(Relaxed), metadata.map(|m| m.len()))
    }

    fn text(&self, raw: Stream) -> io::Result<Stream> {
        self.consumed.store(0, Relaxed);
        let counted = Box::new(Counted(raw, self.consumed.clone()));
        Ok(decode(
            unpack(counted, self.consumed.clone())?,
            self.encoding.clone(),
        ))
    }
}

/// Copies what is read to a file.
struct Spooling(Stream, File);

impl Read for Spooling {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        self.1.write_all(&buffer[..count]).map_err(cannot_spool)?;
        Ok(count)
    }
}

fn cannot_spool(cause: io::Error) -> io::Error {
    io::Error::other(format!("cannot copy to a temporary file: {cause}"))
}

struct Counted(Stream, Arc<AtomicU64>);

impl Read for Counted {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        self.1.fetch_add(count as u64, Relaxed);
        Ok(count)
    }
}
