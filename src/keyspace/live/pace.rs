//! How hard a node is pressed: the size of a page, and the rest after it.

use std::num::NonZeroU32;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use crate::keyspace::Node;
use crate::keyspace::node::{field, fields, part};

/// For a server that no other client is using.
const PAGE_KEYS: usize = 500;
/// Another client may wait for two pages; at this size that is about half a millisecond.
const SHARED_PAGE_KEYS: usize = 160;
/// Beyond this round trip a server finishes each page before the next arrives, so pages double.
const FAR: Duration = Duration::from_millis(1);
/// The first page is small because nothing is known about the length of the names.
const FIRST_PAGE_KEYS: usize = 16;
const GROWTH: usize = 4;
/// Our buffers count towards `maxmemory`, and evict keys when they pass it. The smallest page fits
/// in the buffers that every connection has anyway.
const PAGE_BYTES: (u64, u64) = (3 << 10, 256 << 10);
const PAGES_IN_HEADROOM: u64 = 16;
/// What the protocol adds to each name.
const KEY_OVERHEAD: usize = 24;

/// The share of the main thread above which other clients make a server busy.
const BUSY: f64 = 0.25;
/// Resting three times as long as a page took leaves us a quarter.
const REST_PER_WORK: u32 = 3;
/// Load comes in bursts, so one quiet reading does not end a busy spell.
const QUIET_READINGS: u8 = 4;
const PULSE_INTERVAL: (Duration, Duration) =
    (Duration::from_millis(20), Duration::from_millis(500));
/// How long the scan keeps still to see the CPU that others use.
pub const LISTEN: Duration = Duration::from_millis(25);

/// A server's load so far, from INFO.
#[derive(Clone, Debug)]
pub struct Pulse {
    at: Instant,
    pub run_id: Option<String>,
    headroom: Option<u64>,
    cpu_seconds: Option<f64>,
    others_commands: Option<i64>,
    /// A lower bound: it leaves out their network work, and the commands that a scan sends too.
    others_seconds: f64,
}

impl Pulse {
    /// `ours` is the number of commands that the scan has sent to the node.
    pub fn new(info: &str, ours: u64) -> Self {
        let cpu = |suffix: &str| {
            let seconds = |kind| field::<f64>(info, &format!("used_cpu_{kind}{suffix}"));
            Some(seconds("sys")? + seconds("user")?)
        };
        let is_ours = |command: &str| {
            let family = command.split('|').next();
            matches!(family, Some("scan" | "pttl" | "ttl" | "type" | "memory" | "info"))
        };
        let others = fields(info)
            .filter(|(name, _)| name.strip_prefix("cmdstat_").is_some_and(|it| !is_ours(it)))
            .filter_map(|(_, stats)| part::<f64>(stats, "usec"));
        Self {
            at: Instant::now(),
            run_id: field(info, "run_id"),
            headroom: Node::from_info("", info).headroom(),
            cpu_seconds: cpu("_main_thread").or_else(|| cpu("")),
            others_commands: field::<i64>(info, "total_commands_processed")
                .map(|all| all.saturating_sub_unsigned(ours)),
            others_seconds: others.sum::<f64>() / 1e6,
        }
    }

    fn share(&self, earlier: &Self, seconds: f64) -> f64 {
        seconds / (self.at - earlier.at).as_secs_f64()
    }

    /// Whether the server was busy since `earlier`, if its counters alone can tell.
    fn was_busy_since(&self, earlier: &Self) -> Option<bool> {
        if self.share(earlier, self.others_seconds - earlier.others_seconds) > BUSY {
            return Some(true);
        }
        self.was_alone_since(earlier).then_some(false)
    }

    fn was_alone_since(&self, earlier: &Self) -> bool {
        self.others_commands.is_some() && self.others_commands == earlier.others_commands
    }

    /// Whether it was busy since `earlier`, with the scan keeping still. In doubt, it was.
    pub fn was_busy_without_us(&self, earlier: &Self) -> bool {
        let used = self.cpu_seconds.zip(earlier.cpu_seconds);
        used.is_none_or(|(now, then)| self.share(earlier, now - then) > BUSY)
    }
}

/// The pace on one node.
pub struct Pacer {
    /// `None` without INFO. Such a server may be busy, and is treated as if it were.
    pulse: Option<Pulse>,
    pulse_interval: Duration,
    /// Quiet readings still needed to return to full speed.
    wary: u8,
    enabled: bool,
    round_trip: Duration,
    /// The user's own limit on a page.
    count: Option<usize>,
    /// Whether no other client has sent a command lately.
    alone: bool,
    page_keys: usize,
    name_length: usize,
}

impl Pacer {
    pub fn new(
        pulse: Option<Pulse>,
        round_trip: Duration,
        count: Option<NonZeroU32>,
        enabled: bool,
    ) -> Self {
        Self {
            wary: u8::from(pulse.is_none()),
            pulse,
            pulse_interval: PULSE_INTERVAL.0,
            enabled,
            round_trip,
            count: count.map(|count| count.get() as usize),
            alone: false,
            page_keys: FIRST_PAGE_KEYS,
            name_length: 0,
        }
    }

    pub fn page_keys(&self) -> usize {
        let usual = if self.alone { PAGE_KEYS } else { SHARED_PAGE_KEYS };
        let usual = if self.round_trip > FAR { 2 * usual } else { usual };
        self.page_keys.min(self.count.unwrap_or(usual))
    }

    /// Sizes the next page by the names in the last.
    pub fn saw<K: AsRef<[u8]>>(&mut self, keys: &[K]) {
        let bytes: usize = keys.iter().map(|key| key.as_ref().len()).sum();
        self.name_length = bytes.checked_div(keys.len()).unwrap_or(self.name_length);
        let fit = self.page_bytes() as usize / (self.name_length + KEY_OVERHEAD);
        self.page_keys = fit.clamp(1, self.page_keys() * GROWTH);
    }

    fn page_bytes(&self) -> u64 {
        let headroom = self.pulse.as_ref().and_then(|pulse| pulse.headroom);
        (headroom.unwrap_or(u64::MAX) / PAGES_IN_HEADROOM).clamp(PAGE_BYTES.0, PAGE_BYTES.1)
    }

    fn is_yielding(&self) -> bool {
        self.enabled && self.wary > 0
    }

    /// Whether a page may be sent before the last one's replies have been read.
    pub fn may_overlap(&self) -> bool {
        !self.is_yielding() && self.page_bytes() == PAGE_BYTES.1 && !self.wants_pulse()
    }

    /// The rest owed for a page that took this long. All but the network's part may have been the
    /// server's, and a round trip measured under load overstates that part.
    pub fn rest_after(&self, took: Duration) -> Duration {
        if self.is_yielding() {
            took.saturating_sub(self.round_trip / 2) * REST_PER_WORK
        } else {
            Duration::ZERO
        }
    }

    pub fn wants_pulse(&self) -> bool {
        (self.pulse.as_ref()).is_some_and(|last| last.at.elapsed() >= self.pulse_interval)
    }

    /// Whether the server is busy, unless only keeping still for [`LISTEN`] can tell.
    pub fn judge(&self, pulse: &Pulse) -> Option<bool> {
        match &self.pulse {
            Some(last) if self.enabled => pulse.was_busy_since(last),
            _ => Some(false),
        }
    }

    pub fn record(&mut self, pulse: Pulse, busy: bool) {
        self.alone = (self.pulse.as_ref()).is_some_and(|last| pulse.was_alone_since(last));
        self.wary = if busy { QUIET_READINGS } else { self.wary.saturating_sub(1) };
        self.pulse = Some(pulse);
        self.pulse_interval = (self.pulse_interval * 4).min(PULSE_INTERVAL.1);
    }
}

/// `--max-rate`, shared by all shards.
pub struct RateLimit {
    keys_per_second: NonZeroU32,
    paid_until: Mutex<Instant>,
}

impl RateLimit {
    /// The longest stretch's worth of keys that is visited at once.
    const BURST: Duration = Duration::from_millis(50);

    pub fn new(keys_per_second: NonZeroU32) -> Self {
        Self { keys_per_second, paid_until: Mutex::new(Instant::now()) }
    }

    pub fn page_keys(&self) -> usize {
        ((Self::BURST * self.keys_per_second.get()).as_secs() as usize).max(1)
    }

    /// When the scan may go on after visiting this many keys.
    pub fn charge(&self, keys: usize) -> Instant {
        let cost = Duration::from_secs(keys as u64) / self.keys_per_second.get();
        let mut paid_until = super::lock(&self.paid_until);
        let unused = paid_until.elapsed().saturating_sub(Self::BURST);
        *paid_until += unused + cost;
        *paid_until
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PAGE: Duration = Duration::from_millis(1);

    fn pulse(info: &str, ours: u64, at: Instant) -> Pulse {
        Pulse { at, ..Pulse::new(&info.replace(' ', "\n"), ours) }
    }

    fn settled_page(info: &str, name_length: usize) -> usize {
        let now = |info: &str| pulse(info, 0, Instant::now());
        let mut pacer =
            Pacer::new(Some(now("total_commands_processed:0")), Duration::ZERO, None, true);
        pacer.record(now(&format!("{info} total_commands_processed:0")), false);
        for _ in 0..5 {
            pacer.saw(&[vec![0; name_length]]);
        }
        pacer.page_keys()
    }

    #[test]
    fn pages_shrink_beside_other_clients_near_maxmemory_and_for_long_names() {
        assert_eq!(settled_page("total_commands_processed:1", 40), 160);
        assert_eq!(settled_page("used_memory:9 maxmemory:0", 40), 500);
        assert_eq!(settled_page("used_memory:9 maxmemory:99000000", 40), 500);
        assert_eq!(settled_page("used_memory:9 maxmemory:20000", 40), 48);
        assert_eq!(settled_page("used_memory:9 maxmemory:0", 1 << 20), 1);
    }

    #[test]
    fn only_the_load_of_others_makes_a_server_busy() {
        let start = Instant::now();
        let first = pulse("total_commands_processed:0 used_cpu_sys:0 used_cpu_user:0", 0, start);
        let later = |info| pulse(info, 900, start + Duration::from_secs(1));
        let busy = |info| later(info).was_busy_since(&first);
        assert_eq!(busy("total_commands_processed:900 cmdstat_pttl:usec=900000"), Some(false));
        assert_eq!(busy("total_commands_processed:901 cmdstat_eval:usec=300000"), Some(true));
        assert_eq!(busy("total_commands_processed:999 cmdstat_get:usec=100000"), None);
        assert!(later("used_cpu_sys:0.2 used_cpu_user:0.1").was_busy_without_us(&first));
        assert!(!later("used_cpu_sys:0.1 used_cpu_user:0.1").was_busy_without_us(&first));
        assert!(later("").was_busy_without_us(&first));
    }

    #[test]
    fn a_busy_or_silent_server_gets_three_quarters_of_the_time_to_itself() {
        let blind = Pacer::new(None, Duration::ZERO, None, true);
        assert_eq!(blind.rest_after(PAGE), 3 * PAGE);

        let now = || pulse("", 0, Instant::now());
        let mut pacer = Pacer::new(Some(now()), Duration::ZERO, None, true);
        let rests = [false, true, false, false, false, false].map(|busy| {
            pacer.record(now(), busy);
            pacer.rest_after(PAGE).as_millis()
        });
        assert_eq!(rests, [0, 3, 3, 3, 3, 0]);
    }
}
