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
mod prices;
mod reader;
mod record;
mod request;
mod source;
mod syntax;

use std::path::PathBuf;
use std::sync::{Mutex, mpsc};

use indicatif::ProgressBar;

pub use formats::Field;
use ledger::Ledger;
pub use options::ReadOptions;
pub use prices::Prices;
use reader::Reader;
pub use request::{Call, Digest, Input, Log, Message, Outcome, Request, SourceFile};
use source::Chunks;
pub use syntax::time::parse_sure as parse_time;

/// How many chunks each thread may be ahead of the oldest one that is not absorbed yet.
const CHUNKS_AHEAD: usize = 4;

/// Reads the logs at `paths`, and hands `absorb` what the digests make of them, in file order.
pub fn read<D: Digest>(
    paths: &[PathBuf],
    options: &ReadOptions,
    progress: &ProgressBar,
    new_digest: impl Fn() -> D + Sync,
    mut absorb: impl FnMut(D::Batch) + Send,
) -> anyhow::Result<Log> {
    let chunks = Chunks::new(paths, options, progress)?;
    let has_several_files = chunks.files_left() > 1;
    let threads = rayon::current_num_threads();
    // A worker queues the receiver of its result as it takes a chunk, which keeps them in order.
    let (queue, results) = mpsc::sync_channel(threads * CHUNKS_AHEAD);
    let shared = Mutex::new(Some((chunks, queue)));
    let take_chunk = |buffer: &mut Vec<u8>| {
        let mut shared = shared.lock().ok()?;
        let (mut chunks, queue) = shared.take()?;
        let chunk = chunks.next(buffer).transpose()?;
        let (sender, receiver) = mpsc::sync_channel(1);
        queue.send(receiver).ok()?;
        *shared = chunk.is_ok().then_some((chunks, queue));
        Some((chunk, sender))
    };

    let mut ledger = Ledger::new(options);
    std::thread::scope(|scope| {
        for _ in 0..threads {
            scope.spawn(|| {
                let mut reader = Reader::new(options, has_several_files, new_digest());
                let mut buffer = Vec::new();
                while let Some((chunk, sender)) = take_chunk(&mut buffer) {
                    // Nobody listens once an earlier chunk has failed.
                    let _ = sender.send(chunk.map(|chunk| reader.read(chunk, &mut buffer)));
                }
            });
        }
        for result in results {
            let (findings, batch) = result.recv()??;
            ledger.add(findings)?;
            absorb(batch);
        }
        anyhow::Ok(())
    })?;
    ledger.close()
}
