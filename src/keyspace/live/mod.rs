//! Scans a live Redis without writing to it, reading a value or touching an idle time.
//!
//! `deployment` finds the nodes, `rounds` has a `walk` run on each until no key can have
//! been missed, and `probe` adds types and sizes for a sample of each pattern.
//!
//! The redis crate (1.8) encodes the commands and converts the replies. It cannot do the rest:
//!
//! - `socket`: its `Connection` owns its stream, looks names up with no timeout, and discards the
//!   next reply after a read times out, so a wait cannot be polled for Ctrl-C.
//! - `tls`: it takes the TLS name from the host, and has no way to trust a self-signed certificate
//!   or to present an X.509 v1 one.
//! - `reply`: its parser fails on an error that quotes a binary name, and would take a quarter of
//!   a scan's CPU.
//! - `cluster`, `layout`: its client never reads CLUSTER NODES, which alone shows a slot on the
//!   move, and keeps its parser of CLUSTER SLOTS and a key's slot number private.

mod cluster;
mod deployment;
mod fault;
mod layout;
mod ledger;
mod link;
mod pace;
mod probe;
mod remarks;
mod reply;
mod rounds;
mod session;
mod socket;
mod tls;
mod walk;

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use indicatif::ProgressBar;
use jiff::Timestamp;

use super::patterns::Census;
use super::{Credentials, Keyspace, ScanError, Server, Summary};
use crate::config::redis::RedisSettings;
use crate::units::Seconds;
use deployment::Deployment;
use fault::Halt;
use ledger::Ledger;
use link::Dialer;
use pace::RateLimit;
use remarks::Remarks;
use socket::Patience;

const DEFAULT_TIMEOUT: Seconds = Seconds(5);
/// What the sample of types and sizes may add to a time budget.
const SAMPLING_GRACE: Duration = Duration::from_secs(1);

/// What to scan, and how.
#[derive(Clone, Debug)]
pub struct Options {
    pub server: Server,
    /// Its `pattern` is passed to SCAN as a glob. `server` decides the user, database and master.
    pub settings: RedisSettings,
    /// Accept any TLS certificate.
    pub insecure: bool,
    /// For Sentinels that have accounts of their own.
    pub sentinel_credentials: Credentials,
    /// Yield to other clients of a busy server.
    pub paced: bool,
    /// Keys whose lengths are wanted. Reading one resets its idle time.
    pub queues: Vec<String>,
    /// The words in the user's selectors, which patterns must not hide as people's names.
    pub spelled: Vec<String>,
    /// Keep examples as they are, beside the masked ones.
    pub unmask: bool,
    /// Set this to end the scan early with what it has.
    pub interrupt: Arc<AtomicBool>,
}

impl Options {
    pub fn new(server: Server) -> Self {
        Self {
            server,
            settings: RedisSettings::default(),
            insecure: false,
            sentinel_credentials: Credentials::default(),
            paced: true,
            queues: Vec::new(),
            spelled: Vec::new(),
            unmask: false,
            interrupt: Arc::default(),
        }
    }

    fn dialer(&self) -> anyhow::Result<Dialer> {
        let Self { server, settings, .. } = self;
        let Seconds(timeout) = settings.timeout.unwrap_or(DEFAULT_TIMEOUT);
        anyhow::ensure!(timeout > 0, "the timeout must be at least 1s");
        let tls = || tls::Tls::new(settings, server.seeds[0].host(), self.insecure);
        let budget = settings.max_time.map(|time| Duration::from_secs(time.0));
        Ok(Dialer {
            tls: server.tls.then(tls).transpose()?,
            credentials: server.credentials.clone(),
            proven: false,
            patience: Patience {
                timeout: Duration::from_secs(timeout),
                halt: Arc::new(Halt::new(self.interrupt.clone(), budget)),
            },
        })
    }
}

/// Scans every key in scope. A scan that saw only some is marked incomplete; one that could read
/// no page fails with a [`ScanError`].
pub fn scan(options: &Options, progress: &ProgressBar) -> anyhow::Result<Keyspace> {
    let dialer = options.dialer()?;
    let mut remarks = Remarks::default();
    let (mut deployment, layout) = Deployment::discover(options, &dialer, &mut remarks)
        .map_err(|(seed, fault)| ScanError(format!("cannot scan {seed}: {fault}")))?;
    let settings = &options.settings;
    let mut scan = Scan {
        options,
        dialer: Dialer { proven: true, ..dialer },
        clustered: deployment.clustered,
        glob: settings.pattern.as_deref(),
        clock: Clock::new(deployment.time),
        rate: settings.max_rate.map(RateLimit::new),
        ledger: Mutex::new(Ledger::new(settings.max_keys.map(Into::into))),
        census: Mutex::default(),
        progress,
    };
    let outcome = rounds::run(&scan, &mut deployment, layout, &mut remarks);
    let finished_at = scan.clock.now();
    remarks.explain_gaps(&scan, &outcome.faults);
    if !outcome.advanced {
        let reasons = Vec::from_iter(remarks.gaps).join("\n");
        return Err(ScanError(format!("cannot scan {}. {reasons}", options.server.name())).into());
    }
    let mut databases = lock(&scan.ledger).close();
    if databases.is_empty() {
        databases.push(options.server.database.unwrap_or(0));
    }
    remarks.explain_blind_spots(&outcome, &databases);
    let mut draft = std::mem::take(&mut *lock(&scan.census)).finish(&options.spelled);
    let mut shards = outcome.layout.shards;
    shards.retain(|shard| !outcome.faults.contains_key(&shard.source));
    scan.make_time_for_sampling();
    probe::sample(&scan, &shards, draft.probes_mut(), &mut remarks);
    let queue_lengths = probe::queue_lengths(&scan, &shards, &databases, &mut remarks);
    let patterns = draft.into_patterns(options.unmask);

    let mut summary = Summary {
        server: options.server.name(),
        databases,
        single_node: settings.single_node && deployment.clustered,
        captured_at: scan.clock.start,
        finished_at,
        complete: remarks.gaps.is_empty(),
        incomplete_because: Vec::from_iter(remarks.gaps),
        not_checked: Vec::from_iter(remarks.unchecked),
        ..Summary::default()
    };
    summary.count(&patterns);
    if let Some(glob) = scan.glob {
        summary.narrow_to(glob);
    }
    Ok(Keyspace { scan: summary, nodes: outcome.nodes, patterns, queue_lengths })
}

/// What the threads of one scan share.
struct Scan<'a> {
    options: &'a Options,
    dialer: Dialer,
    clustered: bool,
    glob: Option<&'a str>,
    clock: Clock,
    rate: Option<RateLimit>,
    ledger: Mutex<Ledger>,
    census: Mutex<Census>,
    progress: &'a ProgressBar,
}

impl Scan<'_> {
    fn expect_keys(&self, keys: u64) {
        // How many keys a glob will match is not known.
        if self.glob.is_none() {
            lock(&self.ledger).expect(keys);
        }
        (self.progress).update(|state| state.set_len(state.len().unwrap_or(0) + keys));
    }

    /// A budget ends the walk, but what it saw still deserves types and sizes.
    fn make_time_for_sampling(&mut self) {
        let grace = self.options.settings.max_time.map(|_| SAMPLING_GRACE);
        self.dialer.patience.halt = Arc::new(Halt::new(self.options.interrupt.clone(), grace));
    }
}

/// The server's time if it tells it, since a CI runner's clock may be off. It never jumps.
struct Clock {
    start: Timestamp,
    started: Instant,
}

impl Clock {
    fn new(server_microseconds: Option<i64>) -> Self {
        let told = server_microseconds.and_then(|time| Timestamp::from_microsecond(time).ok());
        Self { start: told.unwrap_or_else(Timestamp::now), started: Instant::now() }
    }

    fn now(&self) -> Timestamp {
        let now = self.start.checked_add(self.started.elapsed());
        now.unwrap_or(Timestamp::MAX)
    }
}

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().expect("a thread's panic ends the scan")
}

/// Makes attempts until one succeeds, and otherwise gives the last failure.
fn first_success<T, E>(attempts: impl Iterator<Item = Result<T, E>>) -> Option<Result<T, E>> {
    let mut failure = None;
    for attempt in attempts {
        if attempt.is_ok() {
            return Some(attempt);
        }
        failure = Some(attempt);
    }
    failure
}

/// One thread for each item, since the work is waiting for servers.
fn in_parallel<T: Send, R: Send>(
    items: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    std::thread::scope(|scope| {
        let work = &work;
        let spawn = |item| scope.spawn(move || work(item));
        let threads: Vec<_> = items.into_iter().map(spawn).collect();
        let results = threads.into_iter().map(|thread| thread.join());
        results
            .map(|result| result.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    })
}
