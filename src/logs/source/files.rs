//! Finds files, and opens them through whatever compression they have.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use indicatif::ProgressBar;
use walkdir::WalkDir;

pub type Stream = Box<dyn Read + Send>;

/// Kinds of file that cannot be read: where their signature lies, what it is, and the way out.
const UNSUPPORTED: [(usize, &[u8], &str); 12] = [
    (
        0,
        b"PAR1",
        "Parquet is not supported; export JSON Lines or CSV, or convert it: duckdb -c \"COPY (FROM 'in.parquet') TO 'out.jsonl'\"",
    ),
    (
        0,
        b"PK\x03\x04",
        "xlsx workbooks and zip archives are not supported; save the sheet as CSV, or unzip the archive",
    ),
    (0, b"\xD0\xCF\x11\xE0", "xls workbooks are not supported; save the sheet as CSV"),
    (0, b"Obj\x01", "Avro is not supported; export JSON Lines or CSV"),
    (0, b"ARROW1", "Arrow is not supported; export JSON Lines or CSV"),
    (0, b"SQLite format 3", "SQLite databases are not supported; export the table as CSV"),
    (4, b"1AY&SY", "bzip2 is not supported; pipe it in: bzcat FILE | ttlscope COMMAND -"),
    (0, b"\xFD7zXZ", "xz is not supported; pipe it in: xzcat FILE | ttlscope COMMAND -"),
    (257, b"ustar\0", "tar archives are not supported; unpack it and name the folder"),
    (257, b"ustar  \0", "tar archives are not supported; unpack it and name the folder"),
    (0, b"age-encryption.org", "it is encrypted; decrypt it first"),
    (0, b"Salted__", "it is encrypted; decrypt it first"),
];

pub struct LogFile {
    path: PathBuf,
    /// It was found in a folder, not named.
    pub is_found: bool,
    /// Unknown for a pipe.
    pub size: Option<u64>,
}

/// The files at and under `paths`, each once. Hidden files in folders are left out.
pub fn list(paths: &[PathBuf]) -> anyhow::Result<Vec<LogFile>> {
    let mut files = Vec::new();
    for path in paths {
        if is_stdin(path) {
            files.push(LogFile { path: path.clone(), is_found: false, size: None });
            continue;
        }
        let before = files.len();
        let metadata =
            path.metadata().with_context(|| format!("cannot read {}", path.display()))?;
        if !metadata.is_dir() {
            let size = metadata.is_file().then_some(metadata.len());
            files.push(LogFile { path: path.clone(), is_found: false, size });
            continue;
        }
        let entries =
            WalkDir::new(path).min_depth(1).follow_links(true).sort_by_file_name().into_iter();
        for entry in
            entries.filter_entry(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."))
        {
            let entry = entry.with_context(|| format!("cannot read {}", path.display()))?;
            if entry.file_type().is_file() {
                let size = Some(entry.metadata()?.len());
                files.push(LogFile { path: entry.into_path(), is_found: true, size });
            }
        }
        ensure!(
            files.len() > before,
            "{} holds no files; name a log, or a folder of logs",
            path.display()
        );
    }
    let mut seen = HashSet::new();
    files
        .retain(|file| seen.insert(file.path.canonicalize().unwrap_or_else(|_| file.path.clone())));
    Ok(files)
}

fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

impl LogFile {
    pub fn name(&self) -> String {
        if is_stdin(&self.path) { "stdin".to_owned() } else { self.path.display().to_string() }
    }

    pub fn open(&self, progress: &ProgressBar) -> anyhow::Result<Stream> {
        let mut stream: Stream = match is_stdin(&self.path) {
            true => Box::new(io::stdin()),
            false => Box::new(File::open(&self.path)?),
        };
        // Through the bar's reader, every buffer has to be zeroed before it is filled.
        if !progress.is_hidden() {
            stream = Box::new(progress.wrap_read(stream));
        }
        // Delivery services compress files that were compressed already.
        for _layer in 0..4 {
            let head = peek(&mut stream)?;
            stream = match head[..] {
                [0x1F, 0x8B, ..] => Box::new(flate2::read::MultiGzDecoder::new(stream)),
                [0x28, 0xB5, 0x2F, 0xFD, ..] | [0x50..=0x5F, 0x2A, 0x4D, 0x18, ..] => {
                    Box::new(zstd::Decoder::new(stream)?)
                }
                _ => {
                    let signed = |(at, signature, _): &&(usize, &[u8], _)| {
                        head.get(*at..).is_some_and(|head| head.starts_with(signature))
                    };
                    return match UNSUPPORTED.iter().find(signed) {
                        Some((_, _, advice)) => bail!(*advice),
                        None => Ok(stream),
                    };
                }
            };
        }
        bail!("it is compressed more than three times over; decompress it first")
    }
}

/// The first bytes of `stream`, which it will then give again.
pub fn peek(stream: &mut Stream) -> io::Result<Vec<u8>> {
    let mut head = Vec::new();
    stream.take(512).read_to_end(&mut head)?;
    put_back(head.clone(), stream);
    Ok(head)
}

pub fn put_back(bytes: Vec<u8>, stream: &mut Stream) {
    let rest = std::mem::replace(stream, Box::new(io::empty()));
    *stream = Box::new(Cursor::new(bytes).chain(rest));
}
