//! Unpacks gzip, bzip2 and xz.

use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use bzip2::read::MultiBzDecoder;
use flate2::bufread::GzDecoder;
use lzma_rust2::XzReader;

use super::Stream;
use crate::limits::{PACKED_GRACE_BYTES, PACKED_RATIO, XZ_MEMORY_KIB};

/// The unpacked bytes of `raw`, of which `consumed` counts the packed ones.
pub(super) fn unpack(mut raw: Stream, consumed: Arc<AtomicU64>) -> io::Result<Stream> {
    // Two bytes at first, as a pipe may not have more yet.
    let mut magic = Vec::new();
    raw.by_ref().take(2).read_to_end(&mut magic)?;
    if magic == b"BZ" || magic == b"\xfd7" {
        raw.by_ref().take(4).read_to_end(&mut magic)?;
    }
    let raw = Cursor::new(magic.clone()).chain(raw);
    let (format, decoder): (_, Stream) = match magic[..] {
        [0x1f, 0x8b] => (
            "gzip",
            Box::new(Gzip(Some(GzDecoder::new(BufReader::new(raw))))),
        ),
        [b'B', b'Z', b'h', b'1'..=b'9', 0x31, 0x41] => {
            ("bzip2", Box::new(MultiBzDecoder::new(raw)))
        }
        [0xfd, b'7', b'z', b'X', b'Z', 0] => {
            let decoder = XzReader::new_mem_limit(BufReader::new(raw), true, XZ_MEMORY_KIB);
            ("xz", Box::new(decoder))
        }
        _ => return Ok(Box::new(raw)),
    };
    Ok(Box::new(Unpacked {
        format,
        decoder,
        consumed,
        produced: 0,
    }))
}

/// One gzip member after another. Tape and block devices pad them with zeros.
struct Gzip<R>(Option<GzDecoder<R>>);

impl<R: BufRead> Read for Gzip<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.0 {
            let count = member.read(buffer)?;
            if count > 0 || buffer.is_empty() {
                return Ok(count);
            }
            let rest = member.get_mut().fill_buf()?;
            match rest.iter().take_while(|&&byte| byte == 0).count() {
                0 if rest.is_empty() => self.0 = None,
                0 => self.0 = self.0.take().map(|done| GzDecoder::new(done.into_inner())),
                zeros => member.get_mut().consume(zeros),
            }
        }
        Ok(0)
    }
}

/// Stops when the data grows out of all proportion.
struct Unpacked {
    format: &'static str,
    decoder: Stream,
    consumed: Arc<AtomicU64>,
    produced: u64,
}

impl Read for Unpacked {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let format = self.format;
        let explain = |cause: io::Error| {
            io::Error::new(
                cause.kind(),
                format!("cannot unpack the {format} data: {cause}"),
            )
        };
        let count = self.decoder.read(buffer).map_err(explain)?;
        self.produced += count as u64;
        if self.produced > PACKED_GRACE_BYTES.max(PACKED_RATIO * self.consumed.load(Relaxed)) {
            return Err(io::Error::other(format!(
                "the {format} data expands more than {PACKED_RATIO} times; \
                 if that is intended, unpack it first"
            )));
        }
        Ok(count)
    }
}
