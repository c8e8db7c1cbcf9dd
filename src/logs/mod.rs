//! From the bytes of a log to requests.
//!
//! `source` cuts files into chunks of whole records. On every core, a `reader` parses each record
//! of a chunk (`syntax`), finds its fields (`formats`) and turns them into a request (`record`,
//! `body`). The `ledger` takes the results in order, and settles what needs the whole log.

mod body;
mod findings;
mod formats;
mod ledger;
mod options;
mod pipeline;
mod prices;
mod reader;
mod record;
mod request;
mod source;
mod syntax;

use std::path::PathBuf;

use indicatif::ProgressBar;

pub use formats::Field;
use ledger::Ledger;
pub use options::ReadOptions;
pub use prices::Prices;
use reader::Reader;
pub use request::{Call, Digest, Input, Log, Message, Outcome, Request, SourceFile};
use source::Chunks;
pub use syntax::time::parse_sure as parse_time;

/// Reads the logs at `paths`, and hands `absorb` what the digests make of them, in file order.
pub fn read<D: Digest>(
    paths: &[PathBuf],
    options: &ReadOptions,
    progress: &ProgressBar,
    new_digest: impl Fn() -> D + Sync,
    mut absorb: impl FnMut(D::Batch) + Send,
) -> anyhow::Result<Log> {
    let mut chunks = Chunks::new(paths, options, progress)?;
    let has_several_files = chunks.files_left() > 1;
    let mut ledger = Ledger::new(options);
    pipeline::run(
        |buffer| chunks.next(buffer),
        || {
            let mut reader = Reader::new(options, has_several_files, new_digest());
            move |chunk, bytes: &mut [u8]| reader.read(chunk, bytes)
        },
        |(findings, batch)| ledger.add(findings).map(|()| absorb(batch)),
    )?;
    ledger.close()
}
