//! Works through chunks on every core, and hands the results on in order.
//!
//! A thread reads a chunk, works on it and passes the result on itself, so that the bytes stay in
//! its core's cache throughout. An iterator adapter would move them between threads.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard};

/// With more results than this waiting, a thread helps to pass them on before it reads more.
const BACKLOG: usize = 32;

/// `next` fills a buffer and says what is in it, each thread gets a worker of its own for that, and
/// `accept` takes what they return. The first error in file order ends it all.
pub fn run<Chunk, Done: Send, Worker: FnMut(Chunk, &mut [u8]) -> Done>(
    next: impl FnMut(&mut Vec<u8>) -> anyhow::Result<Option<Chunk>> + Send,
    new_worker: impl Fn() -> Worker + Sync,
    accept: impl FnMut(Done) -> anyhow::Result<()> + Send,
) -> anyhow::Result<()> {
    let source = Mutex::new(Source { next: Some(next), taken: 0 });
    let sink = Mutex::new(Sink { accept, accepted: 0, error: None });
    let waiting = Mutex::new(BTreeMap::new());
    let take = |buffer: &mut Vec<u8>| lock(&source).take(buffer);
    rayon::broadcast(|_| {
        let (mut worker, mut buffer) = (None, Vec::new());
        while let Some((number, chunk)) = take(&mut buffer) {
            let done =
                chunk.map(|chunk| worker.get_or_insert_with(&new_worker)(chunk, &mut buffer));
            lock(&waiting).insert(number, done);
            let must_wait = lock(&waiting).len() > BACKLOG;
            let sink = if must_wait { Some(lock(&sink)) } else { sink.try_lock().ok() };
            if sink.is_some_and(|mut sink| !sink.drain(&waiting)) {
                lock(&source).next = None;
            }
        }
    });
    let mut sink = lock(&sink);
    sink.drain(&waiting);
    sink.error.take().map_or(Ok(()), Err)
}

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().expect("no other thread has panicked")
}

struct Source<Next> {
    /// `None` once it has ended or failed.
    next: Option<Next>,
    taken: usize,
}

impl<Chunk, Next: FnMut(&mut Vec<u8>) -> anyhow::Result<Option<Chunk>>> Source<Next> {
    fn take(&mut self, buffer: &mut Vec<u8>) -> Option<(usize, anyhow::Result<Chunk>)> {
        let mut next = self.next.take()?;
        let chunk = next(buffer).transpose()?;
        self.next = chunk.is_ok().then_some(next);
        self.taken += 1;
        Some((self.taken - 1, chunk))
    }
}

struct Sink<Accept> {
    accept: Accept,
    accepted: usize,
    error: Option<anyhow::Error>,
}

impl<Accept> Sink<Accept> {
    /// Accepts the results whose turn has come, and returns whether more are wanted.
    fn drain<Done>(&mut self, waiting: &Mutex<BTreeMap<usize, anyhow::Result<Done>>>) -> bool
    where
        Accept: FnMut(Done) -> anyhow::Result<()>,
    {
        let take = |number| lock(waiting).remove(&number);
        while self.error.is_none()
            && let Some(done) = take(self.accepted)
        {
            self.error = done.and_then(&mut self.accept).err();
            self.accepted += 1;
        }
        self.error.is_none()
    }
}
