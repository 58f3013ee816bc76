//! An open file, and a pass over its records.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;

use crate::error::{Error, Fault};
use crate::format::{self, layout::Layout};
use crate::input::records::{Block, Blocks, Head, too_long};
use crate::input::source::{Source, Stream};
use crate::limits::LINE_BYTES;
use crate::opening::Opening;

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
}

impl Table {
    /// Opens a file or a named pipe. The path `-` is standard input.
    pub fn open(path: impl AsRef<Path>, opening: &Opening) -> Result<Self, Error> {
        let path = path.as_ref();
        if path == Path::new("-") {
            return Self::from_reader("standard input", io::stdin(), opening);
        }
        let source = File::open(path).and_then(|file| match file.metadata()? {
            metadata if metadata.is_file() || metadata.is_dir() => Source::file(file),
            _ => Source::stream(Box::new(file), opening.read_once),
        });
        Self::new(&path.display().to_string(), source, opening)
    }

    /// Opens any stream, under the `name` that messages will use.
    pub fn from_reader(
        name: &str,
        reader: impl Read + Send + 'static,
        opening: &Opening,
    ) -> Result<Self, Error> {
        let source = Source::stream(Box::new(reader), opening.read_once);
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
    let mut bytes = Vec::new();
    while bytes.len() <= LINE_BYTES {
        let wanted = HEAD_BYTES.max(bytes.len());
        let whole = text.take(wanted as u64).read_to_end(&mut bytes)? < wanted;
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

pub(crate) struct Passes {
    source: Source,
    /// The rows, until the first pass takes them.
    unread: Option<Stream>,
    selection: Option<Vec<bool>>,
    watcher: Option<Watcher>,
}

impl Passes {
    /// Hands each block to `work` while the next is being read, until `work` returns false.
    pub fn run(
        &mut self,
        layout: &Layout,
        mut work: impl FnMut(&Block) -> Result<bool, Fault> + Send,
    ) -> Result<(), Fault> {
        let text = match self.unread.take() {
            Some(text) => text,
            None => {
                let mut text = self.source.reopen()?;
                let mut above = text.by_ref().take(layout.start.0 as u64);
                io::copy(&mut above, &mut io::sink())?;
                text
            }
        };
        let mut blocks = Blocks::new(text, layout.framing, layout.start.1);
        let (mut current, mut next) = (Block::default(), Block::default());
        let mut selection = self.selection.as_ref().map(|marks| marks.iter());
        let mut more = blocks.fill(&mut current)?;
        while more {
            if let Some(marks) = &mut selection {
                current.spans.retain(|_| marks.next() == Some(&true));
            }
            let (go_on, filled) = rayon::join(|| work(&current), || blocks.fill(&mut next));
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
