//! The cluster of each request, as CSV.

use std::io::{self, Write};

use crate::output::csv;
use crate::repeats::Repeats;
use crate::traffic::Traffic;

/// Writes `file,line,cluster` for every clustered request, in the order of the logs.
pub fn write(out: &mut dyn Write, traffic: &Traffic, repeats: &Repeats) -> io::Result<()> {
    let mut rows: Vec<_> = traffic.answered.iter().zip(&repeats.assignments).collect();
    rows.sort_by_key(|(row, _)| **row);
    let files: Vec<_> = traffic.input.files.iter().map(|file| csv::text(&file.path)).collect();
    let mut writer = ::csv::Writer::from_writer(out);
    writer.write_record(["file", "line", "cluster"])?;
    for (&row, cluster) in rows {
        let call = traffic.call(row);
        // The plain conversion would hide that the reader has left, which is no error.
        writer.serialize((&files[call.file as usize], call.line, cluster)).map_err(|error| {
            match error.kind() {
                ::csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
                _ => error.into(),
            }
        })?;
    }
    writer.flush()
}
