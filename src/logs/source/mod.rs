//! Cuts files into chunks of whole records, which threads can then read in any order.

pub mod container;
mod document;
mod files;
mod layout;
mod text;

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{anyhow, ensure};
use encoding_rs::Encoding;
use indicatif::ProgressBar;

use super::ReadOptions;
use super::syntax::scan;
use files::LogFile;
pub use layout::{Layout, Table};
use text::Text;

/// A file's first chunks are small, so that even a short one is shared among the cores.
const FIRST_CHUNK_BYTES: usize = 256 << 10;
/// Large enough to repay a chunk's stencils, and small enough to stay in the processor's cache.
const LARGEST_CHUNK_BYTES: usize = 1 << 20;
pub const MAX_RECORD_BYTES: usize = 64 << 20;

/// A file that is being read.
pub struct Source {
    pub index: u32,
    pub name: String,
    /// It was found in a folder, so it may be no log at all.
    pub is_found: bool,
    pub layout: Layout,
}

/// What a buffer that [`Chunks::next`] filled holds.
pub struct Chunk {
    pub source: Arc<Source>,
    pub first_line: u32,
    /// Where its lines lie or, in a [`Layout::Document`], its objects. Empty for a table.
    pub records: Vec<Range<usize>>,
    pub guessed_encoding: Option<&'static Encoding>,
}

pub struct Chunks<'o> {
    options: &'o ReadOptions,
    progress: &'o ProgressBar,
    files: std::iter::Zip<Range<u32>, std::vec::IntoIter<LogFile>>,
    open: Option<OpenFile>,
}

impl<'o> Chunks<'o> {
    pub fn new(
        paths: &[PathBuf],
        options: &'o ReadOptions,
        progress: &'o ProgressBar,
    ) -> anyhow::Result<Self> {
        let files = files::list(paths)?;
        if let Some(bytes) = files.iter().map(|file| file.size).sum() {
            progress.set_length(bytes);
            progress.set_position(0);
        }
        Ok(Self { options, progress, files: (0..u32::MAX).zip(files), open: None })
    }

    pub fn files_left(&self) -> usize {
        self.files.len()
    }

    /// Fills `buffer` with the next chunk. Every file has at least one.
    pub fn next(&mut self, buffer: &mut Vec<u8>) -> anyhow::Result<Option<Chunk>> {
        let mut open = match self.open.take() {
            Some(open) => open,
            None => match self.files.next() {
                Some((index, file)) => OpenFile::new(index, &file, self.options, self.progress)
                    .map_err(|error| unreadable(&file.name(), error))?,
                None => return Ok(None),
            },
        };
        let chunk = open.next(buffer).map_err(|error| unreadable(&open.source.name, error))?;
        self.open = Some(open).filter(|open| !open.text.is_finished());
        Ok(Some(chunk))
    }
}

fn unreadable(name: &str, error: anyhow::Error) -> anyhow::Error {
    // An I/O error that the system did not raise comes from decompression.
    match error.downcast_ref::<std::io::Error>() {
        Some(cause) if cause.raw_os_error().is_none() => anyhow!(
            "cannot read {name}: its compressed data is cut short or damaged ({cause}); export or download it again"
        ),
        _ => error.context(format!("cannot read {name}")),
    }
}

struct OpenFile {
    source: Arc<Source>,
    text: Text,
    /// What was read past the end of the last chunk.
    unfinished: Vec<u8>,
    chunk_bytes: usize,
    line: u32,
}

impl OpenFile {
    fn new(
        index: u32,
        file: &LogFile,
        options: &ReadOptions,
        progress: &ProgressBar,
    ) -> anyhow::Result<Self> {
        let mut text = Text::new(file.open(progress)?, options.encoding)?;
        let mut head = Vec::new();
        text.fill(&mut head, FIRST_CHUNK_BYTES)?;
        let (layout, start) = Layout::of(&head, options);
        let line = 1 + scan::count_lines(&head[..start]);
        head.drain(..start);
        let source = Source { index, name: file.name(), is_found: file.is_found, layout };
        Ok(Self {
            source: Arc::new(source),
            text,
            unfinished: head,
            chunk_bytes: FIRST_CHUNK_BYTES,
            line,
        })
    }

    fn next(&mut self, buffer: &mut Vec<u8>) -> anyhow::Result<Chunk> {
        buffer.clear();
        buffer.append(&mut self.unfinished);
        let mut records = Vec::new();
        let mut size = self.chunk_bytes;
        self.chunk_bytes = (size + size / 32).min(LARGEST_CHUNK_BYTES);
        let end = loop {
            self.text.fill(buffer, size)?;
            let is_last = self.text.is_finished();
            let end = match &self.source.layout {
                Layout::Document => document::split(buffer, is_last, &mut records),
                _ if is_last => buffer.len(),
                Layout::Lines => memchr::memrchr(b'\n', buffer).map_or(0, |end| end + 1),
                Layout::Container(runtime) => runtime.end_of_records(buffer),
                Layout::Table(table) => table.dialect.end_of_rows(buffer),
            };
            if end > 0 || is_last {
                break end;
            }
            ensure!(
                buffer.len() <= MAX_RECORD_BYTES,
                "the record at line {} is larger than the limit of 64 MB; remove it, or write one request per line",
                self.line
            );
            size = (buffer.len() * 2).min(MAX_RECORD_BYTES + 1);
        };
        self.unfinished.extend_from_slice(&buffer[end..]);
        buffer.truncate(end);
        let first_line = self.line;
        let lines = match self.source.layout {
            Layout::Lines | Layout::Container(_) => split_lines(buffer, &mut records),
            Layout::Document | Layout::Table(_) => scan::count_lines(buffer),
        };
        self.line = first_line.saturating_add(lines);
        Ok(Chunk {
            source: Arc::clone(&self.source),
            first_line,
            records,
            guessed_encoding: self.text.guessed,
        })
    }
}

/// Returns how many lines have ended.
fn split_lines(bytes: &[u8], lines: &mut Vec<Range<usize>>) -> u32 {
    let mut start = 0;
    lines.extend(
        memchr::memchr_iter(b'\n', bytes).map(|end| std::mem::replace(&mut start, end + 1)..end),
    );
    let ended = lines.len() as u32;
    lines.extend((start < bytes.len()).then_some(start..bytes.len()));
    ended
}
