//! A pipe that says when it has gone quiet, so that the rows so far need not wait for more.

use std::io::{self, Cursor, Read};
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::time::{Duration, Instant};

use super::Stream;

/// Long enough that a busy pipe fills large batches, and too short for anyone to notice.
const PATIENCE: Duration = Duration::from_millis(50);

/// Reads ahead on a thread of its own, and fails with [`io::ErrorKind::WouldBlock`] each time
/// that its waits add up to [`PATIENCE`]. Reading may go on after that.
pub(super) struct Live {
    chunks: Receiver<io::Result<Vec<u8>>>,
    current: Cursor<Vec<u8>>,
    waited: Duration,
}

impl Live {
    pub fn new(mut text: Stream) -> io::Result<Self> {
        let (sender, chunks) = sync_channel(32);
        std::thread::Builder::new().spawn(move || {
            let mut buffer = vec![0; 64 << 10];
            loop {
                let chunk = match text.read(&mut buffer) {
                    Ok(0) => return,
                    Err(cause) if cause.kind() == io::ErrorKind::Interrupted => continue,
                    Err(cause) => return drop(sender.send(Err(io::Error::other(cause)))),
                    Ok(count) => buffer[..count].to_vec(),
                };
                if sender.send(Ok(chunk)).is_err() {
                    return;
                }
            }
        })?;
        Ok(Self {
            chunks,
            current: Cursor::default(),
            waited: Duration::ZERO,
        })
    }
}

impl Read for Live {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.current.position() == self.current.get_ref().len() as u64 {
            let start = Instant::now();
            match self
                .chunks
                .recv_timeout(PATIENCE.saturating_sub(self.waited))
            {
                Ok(chunk) => self.current = Cursor::new(chunk?),
                Err(RecvTimeoutError::Disconnected) => return Ok(0),
                Err(RecvTimeoutError::Timeout) => {
                    self.waited = Duration::ZERO;
                    return Err(io::ErrorKind::WouldBlock.into());
                }
            }
            self.waited += start.elapsed();
        }
        self.current.read(buffer)
    }
}
