//! One cache key, request by request. Every figure about a TTL comes from here.
//!
//! A miss stores its answer when the call returns, unless an earlier miss is already under way.
//! The entry then serves until, not at, its store time plus the TTL.

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::traffic::Arrival;

/// How a cache treats the keys of one category. Times are in milliseconds.
#[derive(Clone, Copy, Debug, Default)]
pub struct Rule<'a> {
    /// 0: nothing is stored.
    pub ttl: i64,
    pub jitter: i64,
    /// Each hit starts the TTL again.
    pub sliding: bool,
    /// A request waits for a call that is under way and does not make its own.
    pub single_flight: bool,
    /// A hit in this last share of an entry's life fetches its successor in the background.
    pub refresh_ahead: f64,
    /// The TTL doubles, up to this, when a new answer agrees with the last, and halves when not.
    pub adaptive_up_to: Option<i64>,
    /// How long an empty answer or a permanent error is stored.
    pub negative_ttl: i64,
    /// When the cache is emptied, in order.
    pub flushes: &'a [i64],
    pub seed: u64,
}

/// An adaptive TTL never falls below this fraction of where it began.
const ADAPTIVE_FLOOR: i64 = 8;

/// What happened to a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    /// It got an answer that the origin was asked for `age` ago.
    Hit {
        age: i64,
    },
    Miss,
    /// It missed while another call for its key was under way, and called too.
    Stampede,
    /// It missed while another call for its key was under way, and shared that call's answer.
    Joined,
    /// Besides hitting, it set off a call in the background.
    Refresh,
    /// Its answer took up memory over this time.
    Stored {
        from: i64,
        until: i64,
    },
}

#[derive(Clone, Copy)]
struct Entry<'a> {
    filler: &'a Arrival,
    ttl: i64,
    stored: i64,
    expires: i64,
    /// The first flush after it was stored.
    flushed: i64,
}

impl Entry<'_> {
    fn end(&self) -> i64 {
        self.expires.min(self.flushed)
    }
}

/// Plays a key's requests, in time order, through the cache. `changed` says, for adaptive TTLs,
/// whether the answer to the n-th request differs from the one before that was asked about.
pub fn replay(
    arrivals: &[Arrival],
    rule: &Rule<'_>,
    mut changed: impl FnMut(usize) -> Option<bool>,
    mut emit: impl FnMut(&Arrival, Event),
) {
    let mut ttl = rule.ttl;
    let mut fetch = |n: usize| {
        let filler = &arrivals[n];
        if let Some(longest) = rule.adaptive_up_to {
            ttl = match changed(n) {
                Some(true) => (ttl / 2).max(rule.ttl / ADAPTIVE_FLOOR),
                Some(false) => (ttl * 2).min(longest.max(rule.ttl)),
                None => ttl,
            };
        }
        let ttl = if filler.is_negative { rule.negative_ttl } else { ttl + jitter(rule, filler) };
        let stored = filler.time_ms + i64::from(filler.latency_ms);
        let flushed =
            rule.flushes.iter().copied().find(|&flush| flush > stored).unwrap_or(i64::MAX);
        (rule.ttl > 0 && ttl > 0).then_some(Entry {
            filler,
            ttl,
            stored,
            expires: stored + ttl,
            flushed,
        })
    };

    let (mut live, mut coming) = (None::<Entry<'_>>, None::<Entry<'_>>);
    for (n, arrival) in arrivals.iter().enumerate() {
        let now = arrival.time_ms;
        if let Some(new) = coming.take_if(|entry| entry.stored <= now) {
            retire(live.replace(new), new.stored, &mut emit);
        }
        match live.as_mut().filter(|entry| now < entry.end()) {
            Some(entry) => {
                emit(arrival, Event::Hit { age: now - entry.filler.time_ms });
                if entry.filler.is_negative {
                    continue;
                }
                if coming.is_none()
                    && (entry.expires - now) as f64 <= rule.refresh_ahead * entry.ttl as f64
                {
                    emit(arrival, Event::Refresh);
                    coming = fetch(n);
                }
                if rule.sliding {
                    entry.expires = now + entry.ttl;
                }
            }
            None if coming.is_none() => {
                emit(arrival, Event::Miss);
                coming = fetch(n);
            }
            None if rule.single_flight => emit(arrival, Event::Joined),
            None => emit(arrival, Event::Stampede),
        }
    }
    retire(live, coming.map_or(i64::MAX, |entry| entry.stored), &mut emit);
    retire(coming, i64::MAX, &mut emit);
}

fn retire(entry: Option<Entry<'_>>, replaced: i64, emit: &mut impl FnMut(&Arrival, Event)) {
    if let Some(entry) = entry {
        emit(entry.filler, Event::Stored { from: entry.stored, until: entry.end().min(replaced) });
    }
}

/// A draw that depends only on the seed and the time, so runs agree on any number of threads.
fn jitter(rule: &Rule<'_>, filler: &Arrival) -> i64 {
    let draw = xxh3_64_with_seed(&filler.time_ms.to_le_bytes(), rule.seed);
    ((u128::from(draw) * rule.jitter as u128) >> 64) as i64
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn arrivals(times: &[i64]) -> Vec<Arrival> {
        times
            .iter()
            .map(|&time_ms| Arrival { time_ms, latency_ms: 10, ..Arrival::default() })
            .collect()
    }

    /// One letter an event, apart from storage.
    fn letters(arrivals: &[Arrival], rule: Rule<'_>, changes: bool) -> String {
        let mut letters = String::new();
        replay(
            arrivals,
            &rule,
            |n| (n > 0).then_some(changes),
            |_, event| {
                letters += match event {
                    Event::Hit { .. } => "h",
                    Event::Miss => "M",
                    Event::Stampede => "S",
                    Event::Joined => "j",
                    Event::Refresh => "R",
                    Event::Stored { .. } => "",
                }
            },
        );
        letters
    }

    fn play(times: &[i64], rule: Rule<'_>) -> String {
        letters(&arrivals(times), rule, false)
    }

    fn fixed() -> Rule<'static> {
        Rule { ttl: 100, ..Rule::default() }
    }

    #[test]
    fn an_entry_serves_from_its_answer_until_not_at_its_expiry() {
        assert_eq!(play(&[0, 9, 10, 109, 110], fixed()), "MShhM");
        assert_eq!(play(&[0, 9, 10], Rule::default()), "MMM");
    }

    #[test]
    fn each_option_changes_what_it_should() {
        assert_eq!(play(&[0, 100, 199, 299], Rule { sliding: true, ..fixed() }), "MhhM");
        assert_eq!(play(&[0, 5, 10], Rule { single_flight: true, ..fixed() }), "Mjh");
        assert_eq!(play(&[0, 50, 95, 96, 150], Rule { refresh_ahead: 0.2, ..fixed() }), "MhhRhh");
        assert_eq!(play(&[0, 49, 50, 60], Rule { flushes: &[50], ..fixed() }), "MhMh");
    }

    #[test]
    fn an_adaptive_ttl_follows_the_answers() {
        let (arrivals, rule) =
            (arrivals(&[0, 200, 270, 400]), Rule { adaptive_up_to: Some(1000), ..fixed() });
        assert_eq!(letters(&arrivals, rule, false), "MMhh");
        assert_eq!(letters(&arrivals, rule, true), "MMMM");
    }

    #[test]
    fn an_empty_answer_is_stored_only_for_the_negative_ttl() {
        let mut arrivals = arrivals(&[0, 20, 45]);
        arrivals.iter_mut().for_each(|arrival| arrival.is_negative = true);
        assert_eq!(letters(&arrivals, fixed(), false), "MMM");
        assert_eq!(letters(&arrivals, Rule { negative_ttl: 30, ..fixed() }, false), "MhM");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(7), ..Default::default() })]
        #[test]
        fn every_request_has_one_fate_and_every_hit_an_entry(
            mut times in prop::collection::vec(0..2_000_i64, 0..60),
            (ttl, jitter, refresh_ahead) in (0..300_i64, 0..50_i64, 0.0..0.5),
            (sliding, single_flight) in any::<(bool, bool)>(),
        ) {
            times.sort_unstable();
            let rule = Rule { ttl, jitter, sliding, single_flight, refresh_ahead, flushes: &[700], ..Rule::default() };
            let (mut fates, mut hits, mut stored) = (0, Vec::new(), Vec::new());
            replay(&arrivals(&times), &rule, |_| None, |arrival, event| match event {
                Event::Stored { from, until } => stored.push(from..until),
                Event::Refresh => {}
                Event::Hit { age } => {
                    assert!(sliding || age < ttl + jitter + 10);
                    hits.push(arrival.time_ms);
                    fates += 1;
                }
                _ => fates += 1,
            });
            assert_eq!(fates, times.len());
            assert!(hits.iter().all(|hit| stored.iter().any(|life| life.contains(hit))));
            assert!(stored.windows(2).all(|pair| pair[0].end <= pair[1].start));
        }
    }
}
