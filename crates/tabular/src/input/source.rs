//! Turns a file or a stream, gzipped or not, into UTF-8 bytes.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use crate::limits::{GZIP_GRACE_BYTES, GZIP_RATIO};

pub(crate) type Stream = Box<dyn Read + Send>;

/// Where the bytes come from. Only a file can be read more than once.
pub(crate) struct Source {
    /// Kept open, so that every pass reads the same file even if its name is reused.
    file: Option<File>,
    consumed: Arc<AtomicU64>,
}

impl Source {
    pub fn file(file: File) -> io::Result<(Self, Stream)> {
        let source = Self {
            file: Some(file),
            consumed: Arc::default(),
        };
        let text = source.reopen()?;
        Ok((source, text))
    }

    pub fn stream(raw: Stream, read_once: bool) -> io::Result<(Self, Stream)> {
        let source = Self {
            file: None,
            consumed: Arc::default(),
        };
        if read_once {
            let text = source.decode(raw)?;
            return Ok((source, text));
        }
        let file = tempfile::tempfile().map_err(cannot_spool)?;
        // Unpacking on the way stops a gzip stream that grows without end.
        let spooling = Box::new(Spooling(raw, file.try_clone()?));
        io::copy(&mut source.decode(spooling)?, &mut io::sink())?;
        Self::file(file)
    }

    /// The text from its start. Any earlier stream must no longer be read.
    pub fn reopen(&self) -> io::Result<Stream> {
        let once = || io::Error::other("this stream was opened to be read only once");
        let mut file = self.file.as_ref().ok_or_else(once)?.try_clone()?;
        file.rewind()?;
        self.decode(Box::new(file))
    }

    /// Bytes of the file that this pass has consumed, and its size if it has one.
    pub fn progress(&self) -> (u64, Option<u64>) {
        let metadata = self.file.as_ref().and_then(|file| file.metadata().ok());
        (self.consumed.load(Relaxed), metadata.map(|m| m.len()))
    }

    fn decode(&self, raw: Stream) -> io::Result<Stream> {
        self.consumed.store(0, Relaxed);
        let mut raw = Counted(raw, self.consumed.clone());
        let mut magic = Vec::new();
        raw.by_ref().take(2).read_to_end(&mut magic)?;
        let gzipped = magic == [0x1f, 0x8b];
        let raw = Cursor::new(magic).chain(raw);
        let bytes: Stream = if gzipped {
            Box::new(Unpacked {
                decoder: MultiGzDecoder::new(raw),
                consumed: self.consumed.clone(),
                produced: 0,
            })
        } else {
            Box::new(raw)
        };
        let mut decoder = DecodeReaderBytesBuilder::new();
        let text = decoder.utf8_passthru(true).strip_bom(true).build(bytes);
        Ok(Box::new(text))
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

/// A gzip stream that stops when it grows out of all proportion.
struct Unpacked<R> {
    decoder: MultiGzDecoder<R>,
    consumed: Arc<AtomicU64>,
    produced: u64,
}

impl<R: Read> Read for Unpacked<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let explain = |cause: io::Error| {
            io::Error::new(
                cause.kind(),
                format!("cannot unpack the gzip data: {cause}"),
            )
        };
        let count = self.decoder.read(buffer).map_err(explain)?;
        self.produced += count as u64;
        if self.produced > GZIP_GRACE_BYTES.max(GZIP_RATIO * self.consumed.load(Relaxed)) {
            return Err(io::Error::other(format!(
                "the gzip data expands more than {GZIP_RATIO} times; \
                 if that is intended, unpack it first"
            )));
        }
        Ok(count)
    }
}
