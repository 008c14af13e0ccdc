//! Standard input that can be read again from its start, and waited for without missing Ctrl-C.

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use crossbeam_channel::{Receiver, RecvTimeoutError, bounded};
use tempfile::SpooledTempFile;

use super::Pass;
use crate::parallel::Cancel;

/// A recording longer than this goes to a temporary file.
const KEPT_IN_MEMORY: usize = 16 << 20;

pub struct Pipe(Arc<Mutex<Recording>>);

struct Recording {
    arrivals: Receiver<io::Result<Vec<u8>>>,
    /// What has arrived and has not been read.
    waiting: io::Cursor<Vec<u8>>,
    kept: SpooledTempFile,
    length: u64,
    cancel: Cancel,
}

/// One pass over a pipe.
pub struct Replay {
    recording: Arc<Mutex<Recording>>,
    position: u64,
    pass: Pass,
}

impl Pipe {
    pub fn new(mut input: impl Read + Send + 'static, cancel: Cancel) -> Self {
        let (sender, arrivals) = bounded(8);
        std::thread::spawn(move || {
            let mut buffer = vec![0; 1 << 16];
            loop {
                let arrival = match input.read(&mut buffer) {
                    Ok(0) => break,
                    Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                    read => read.map(|length| buffer[..length].to_vec()),
                };
                if sender.send(arrival).is_err() {
                    break;
                }
            }
        });
        let kept = SpooledTempFile::new(KEPT_IN_MEMORY);
        Pipe(Arc::new(Mutex::new(Recording {
            arrivals,
            waiting: Default::default(),
            kept,
            length: 0,
            cancel,
        })))
    }

    pub fn replay(&self, pass: Pass) -> Replay {
        Replay { recording: Arc::clone(&self.0), position: 0, pass }
    }
}

impl Recording {
    fn receive(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.waiting.position() == self.waiting.get_ref().len() as u64 {
            match self.arrivals.recv_timeout(Duration::from_millis(50)) {
                Ok(arrival) => self.waiting = io::Cursor::new(arrival?),
                Err(RecvTimeoutError::Timeout) => self.cancel.check().map_err(io::Error::other)?,
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        self.waiting.read(buffer)
    }
}

impl Read for Replay {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let recording = &mut *self.recording.lock().unwrap_or_else(PoisonError::into_inner);
        let length;
        if self.position < recording.length {
            recording.kept.seek(SeekFrom::Start(self.position))?;
            length = recording.kept.read(buffer)?;
        } else {
            length = recording.receive(buffer)?;
            if self.pass == Pass::Early {
                recording.kept.write_all(&buffer[..length])?;
                recording.length += length as u64;
            }
        }
        self.position += length as u64;
        Ok(length)
    }
}
