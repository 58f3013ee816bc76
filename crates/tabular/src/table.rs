//! An open file, and a pass over its records.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;

use crate::error::{Error, Fault};
use crate::format::{
    self,
    layout::{Format, Layout},
    strays,
};
use crate::input::records::{Block, Blocks, Head, Spans, too_long};
use crate::input::{Stream, source::Source};
use crate::limits::LINE_BYTES;
use crate::opening::Opening;
use crate::spec;

const HEAD_BYTES: usize = 256 << 10;

type Watcher = Box<dyn Fn(u64, Option<u64>) + Send + Sync>;

/// A data file whose format has been recognised.
pub struct Table {
    name: String,
    pub(crate) layout: Layout,
    /// The first rows, as text.
    pub(crate) head: Vec<u8>,
    pub(crate) passes: Passes,
    pub(crate) least_batch: usize,
    /// The columns whose text goes beside each row.
    pub(crate) echoed: Vec<usize>,
}

impl Table {
    /// Opens a file or a named pipe. The path `-` is standard input.
    pub fn open(path: impl AsRef<Path>, opening: &Opening) -> Result<Self, Error> {
        let path = path.as_ref();
        if path == Path::new("-") {
            return Self::from_reader("standard input", io::stdin(), opening);
        }
        let source = File::open(path).and_then(|file| match file.metadata()? {
            metadata if metadata.is_file() || metadata.is_dir() => {
                Source::file(file, opening.encoding)
            }
            _ => Source::stream(Box::new(file), opening.encoding, opening.read_once),
        });
        Self::new(&path.display().to_string(), source, opening)
    }

    /// Opens any stream, under the `name` that messages will use.
    pub fn from_reader(
        name: &str,
        reader: impl Read + Send + 'static,
        opening: &Opening,
    ) -> Result<Self, Error> {
        let source = Source::stream(Box::new(reader), opening.encoding, opening.read_once);
        Self::new(name, source, opening)
    }

    fn new(
        name: &str,
        source: io::Result<(Source, Stream)>,
        opening: &Opening,
    ) -> Result<Self, Error> {
        let in_file = |fault: Fault| fault.in_file(name, &[]);
        let (source, mut text) = source.map_err(|cause| in_file(cause.into()))?;
        let (layout, mut head) = recognise(&mut text, opening).map_err(in_file)?;
        head.drain(..layout.start.0);
        let unread: Stream = Box::new(Cursor::new(head.clone()).chain(text));
        Ok(Self {
            name: name.to_owned(),
            layout,
            head,
            least_batch: 64,
            echoed: Vec::new(),
            passes: Passes {
                source,
                unread: Some(unread),
                selection: None,
                watcher: None,
            },
        })
    }

    /// The name by which messages call the file.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The format in a few words, such as "comma-separated, a header".
    pub fn format(&self) -> String {
        self.layout.describe()
    }

    /// Makes later passes see only the rows marked true, or all rows again.
    pub fn select_rows(&mut self, selection: Option<Vec<bool>>) {
        self.passes.selection = selection;
    }

    /// Makes batches at least this many rows long, however wide the rows are.
    pub fn batch_at_least(&mut self, rows: usize) {
        self.least_batch = self.least_batch.max(rows);
    }

    /// Makes later batches carry the text of these columns of the file, for [`Batch::echoed`].
    /// Returns their names, which are empty without a header.
    ///
    /// [`Batch::echoed`]: crate::Batch::echoed
    pub fn echo(&mut self, columns: &[String]) -> Result<Vec<String>, Error> {
        if self.layout.format == Format::Libsvm && !columns.is_empty() {
            return Err(self.error(Fault::new("a LIBSVM file has no id columns")));
        }
        let ranges = columns
            .iter()
            .map(|spec| spec::columns(spec, &self.layout.names));
        let ranges: Result<Vec<_>, _> = ranges.collect();
        self.echoed = ranges
            .map_err(|fault| self.error(fault))?
            .into_iter()
            .flatten()
            .collect();
        Ok(self
            .echoed
            .iter()
            .map(|&i| self.layout.names[i].clone())
            .collect())
    }

    /// Calls `watcher` during each pass with the bytes read and, if known, the file's size.
    pub fn watch(&mut self, watcher: impl Fn(u64, Option<u64>) + Send + Sync + 'static) {
        self.passes.watcher = Some(Box::new(watcher));
    }

    pub(crate) fn error(&self, fault: Fault) -> Error {
        fault.in_file(&self.name, &self.layout.names)
    }
}

/// Reads as much of the text as it takes to recognise it.
fn recognise(text: &mut Stream, opening: &Opening) -> Result<(Layout, Vec<u8>), Fault> {
    let (mut bytes, mut tried) = (Vec::new(), 0);
    let mut goal = HEAD_BYTES;
    while goal <= 2 * LINE_BYTES {
        let wanted = (goal - bytes.len()) as u64;
        if let Err(cause) = text.take(wanted).read_to_end(&mut bytes) {
            if cause.kind() != io::ErrorKind::WouldBlock {
                return Err(cause.into());
            }
            let lines = memchr::memrchr(b'\n', &bytes).map_or(0, |end| end + 1);
            if std::mem::replace(&mut tried, lines) < lines
                && let Some(layout) = recognise_early(&bytes[..lines], opening)
            {
                return Ok((layout, bytes));
            }
            continue;
        }
        let whole = bytes.len() < goal;
        goal *= 2;
        let head = Head {
            bytes: &bytes,
            whole,
        };
        if let Some(layout) = format::recognise(head, opening)? {
            return Ok((layout, bytes));
        }
    }
    Err(too_long())
}

/// The layout of a quiet pipe, once its lines hold a row that suits the schema or, without one,
/// a header and two rows; or once they are too many to be a title.
fn recognise_early(bytes: &[u8], opening: &Opening) -> Option<Layout> {
    let layout = format::recognise(Head { bytes, whole: true }, opening).ok()??;
    let rows = Spans::new(&bytes[layout.start.0..], true, layout.framing)
        .take(20)
        .count();
    let suits = |schema: &twinsvm::schema::Schema| {
        layout.format == Format::Libsvm
            || match layout.has_header() {
                true => schema.bind_names(&layout.names).is_ok(),
                false => schema
                    .bind_positions(layout.names.len() + layout.padding)
                    .is_ok(),
            }
    };
    let headed = rows > 1 && layout.names.len() > 1 && layout.has_header();
    (rows == 20 || (rows > 0 && opening.schema.map_or(headed, suits))).then_some(layout)
}

pub(crate) struct Passes {
    source: Source,
    /// The rows, until the first pass takes them.
    unread: Option<Stream>,
    selection: Option<Vec<bool>>,
    watcher: Option<Watcher>,
}

impl Passes {
    fn text(&mut self, layout: &Layout) -> io::Result<Stream> {
        if let Some(text) = self.unread.take() {
            return Ok(text);
        }
        let mut text = self.source.reopen()?;
        io::copy(
            &mut text.by_ref().take(layout.start.0 as u64),
            &mut io::sink(),
        )?;
        Ok(text)
    }

    /// Passes over the first `most` rows, or those of at least `least` that a pipe had when it went
    /// quiet, and whether more may follow. The rows stay unread here.
    pub fn start(
        &mut self,
        layout: &Layout,
        least: usize,
        most: usize,
    ) -> Result<(Self, bool), Fault> {
        let (mut text, mut bytes) = (self.text(layout)?, Vec::new());
        let (mut rows, mut end, mut more) = (0, 0, true);
        while more && rows < most {
            let quiet = match text
                .by_ref()
                .take(HEAD_BYTES as u64)
                .read_to_end(&mut bytes)
            {
                Ok(count) => {
                    more = count == HEAD_BYTES;
                    false
                }
                Err(cause) if cause.kind() == io::ErrorKind::WouldBlock => true,
                Err(cause) => return Err(cause.into()),
            };
            let mut spans = Spans::new(&bytes[end..], !more, layout.framing);
            rows += spans.by_ref().take(most - rows).count();
            end += spans.position;
            if bytes.len() - end > LINE_BYTES {
                return Err(too_long());
            }
            if quiet && rows >= least {
                break;
            }
        }
        let padded = [&vec![b' '; layout.start.0], &bytes[..end]].concat();
        let (source, _) = Source::stream(Box::new(Cursor::new(padded)), Some("utf-8"), false)?;
        self.unread = Some(Box::new(Cursor::new(bytes).chain(text)));
        let passes = Self {
            source,
            unread: None,
            selection: None,
            watcher: None,
        };
        Ok((passes, more && rows < most))
    }

    /// Hands each block to `work` while the next is being read, until `work` returns false.
    pub fn run(
        &mut self,
        layout: &Layout,
        mut work: impl FnMut(&Block) -> Result<bool, Fault> + Send,
    ) -> Result<(), Fault> {
        let text = self.text(layout)?;
        let mut blocks = Blocks::new(text, layout.framing, layout.start.1);
        let (mut current, mut next) = (Block::default(), Block::default());
        let mut selection = self.selection.as_ref().map(|marks| marks.iter());
        let mut more = blocks.fill(&mut current)?;
        while more {
            if let Some(marks) = &mut selection {
                current.spans.retain(|_| marks.next() == Some(&true));
            }
            strays::refuse_second_table(layout, &current)?;
            let (go_on, filled) = rayon::join(|| work(&current), || blocks.fill(&mut next));
            let go_on = go_on.map_err(|fault| strays::explain(layout, &current, fault));
            more = go_on? && filled?;
            std::mem::swap(&mut current, &mut next);
            if let Some(watcher) = &self.watcher {
                let (done, total) = self.source.progress();
                watcher(done, total);
            }
        }
        Ok(())
    }
}
