//! Turns text of any encoding into UTF-8.

use std::io::{self, Cursor, Read};
use std::sync::{Arc, OnceLock};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::Stream;

/// The bytes that the detector is shown.
const SHOWN: usize = 64 << 10;

/// A file's encoding, once the user or a pass has settled it for all passes.
pub(super) type Settled = Arc<OnceLock<&'static Encoding>>;

pub(super) fn decode(bytes: Stream, encoding: Settled) -> Stream {
    match encoding.get() {
        Some(known) => transcode(bytes, known),
        None => Box::new(Unsettled(transcode(bytes, UTF_8), Some(encoding))),
    }
}

/// A byte-order mark overrules `encoding`. UTF-8 is passed on unchecked, as cells are checked later.
fn transcode(bytes: Stream, encoding: &'static Encoding) -> Stream {
    let mut builder = DecodeReaderBytesBuilder::new();
    builder.encoding((encoding != UTF_8).then_some(encoding));
    Box::new(
        builder
            .bom_override(true)
            .utf8_passthru(true)
            .strip_bom(true)
            .build(bytes),
    )
}

/// Text that has been ASCII so far. That says nothing of the encoding, however long it lasts.
struct Unsettled(Stream, Option<Settled>);

impl Read for Unsettled {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        let Some(settled) = self.1.take_if(|_| !buffer[..count].is_ascii()) else {
            return Ok(count);
        };
        let mut held = buffer[..count].to_vec();
        if !held.ends_with(b"\n") {
            held.resize(count + SHOWN, 0);
            let more = self.0.read(&mut held[count..])?;
            held.truncate(count + more);
        }
        let first = Encoding::ascii_valid_up_to(&held);
        let shown = &held[first.saturating_sub(16)..held.len().min(first + SHOWN)];
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(shown, false);
        // The hint favours Windows-1252, where a lone £ would otherwise be taken for Ł.
        let encoding = settled.get_or_init(|| detector.guess(Some(b"uk"), Utf8Detection::Allow));
        let rest = std::mem::replace(&mut self.0, Box::new(io::empty()));
        let mut builder = DecodeReaderBytesBuilder::new();
        builder.encoding(Some(*encoding).filter(|&encoding| encoding != UTF_8));
        self.0 = Box::new(
            builder
                .bom_sniffing(false)
                .build(Cursor::new(held).chain(rest)),
        );
        self.0.read(buffer)
    }
}
