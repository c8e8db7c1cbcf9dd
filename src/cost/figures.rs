//! Adds up a replay, and turns the sums into the figures that reports give.

use std::iter::Sum;

use serde::Serialize;

use super::freshness::Curve;
use super::replay::Event;
use crate::traffic::Arrival;
use crate::units::{MONTH, Usd, per_month, ratio, significant};

const GIB: f64 = (1 << 30) as f64;

/// Sums over requests. They are floats because a sampled request stands for several.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    pub requests: f64,
    pub hits: f64,
    pub stampedes: f64,
    pub joined: f64,
    pub refreshes: f64,
    /// The hits whose chance of being stale is known, and the sum of those chances.
    pub judged: f64,
    pub stale: f64,
    /// The requests that have a price, and what they cost without a cache.
    pub priced: f64,
    pub spend: f64,
    pub saved: f64,
    pub latency_ms: f64,
    pub latency_saved_ms: f64,
    pub byte_ms: f64,
}

impl Tally {
    /// What the requests come to before any cache.
    pub fn of(arrivals: &[Arrival]) -> Self {
        let mut tally = Self { requests: arrivals.len() as f64, ..Self::default() };
        for arrival in arrivals {
            tally.priced += f64::from(arrival.price.is_some());
            tally.spend += price(arrival);
            tally.latency_ms += f64::from(arrival.latency_ms);
        }
        tally
    }

    #[inline]
    pub fn record(&mut self, arrival: &Arrival, event: Event, curve: Option<&Curve>) {
        match event {
            Event::Hit { age } => {
                self.hits += 1.0;
                self.saved += price(arrival);
                self.latency_saved_ms += f64::from(arrival.latency_ms);
                if let Some(curve) = curve {
                    self.judged += 1.0;
                    self.stale += f64::from(curve.at(age));
                }
            }
            Event::Miss => {}
            Event::Stampede => self.stampedes += 1.0,
            Event::Joined => {
                self.joined += 1.0;
                self.saved += price(arrival);
            }
            Event::Refresh => {
                self.refreshes += 1.0;
                self.saved -= price(arrival);
            }
            Event::Stored { from, until } => {
                self.byte_ms += f64::from(arrival.bytes) * (until - from) as f64
            }
        }
    }

    pub fn add(&mut self, other: &Self, weight: f64) {
        self.requests += other.requests * weight;
        self.hits += other.hits * weight;
        self.stampedes += other.stampedes * weight;
        self.joined += other.joined * weight;
        self.refreshes += other.refreshes * weight;
        self.judged += other.judged * weight;
        self.stale += other.stale * weight;
        self.priced += other.priced * weight;
        self.spend += other.spend * weight;
        self.saved += other.saved * weight;
        self.latency_ms += other.latency_ms * weight;
        self.latency_saved_ms += other.latency_saved_ms * weight;
        self.byte_ms += other.byte_ms * weight;
    }

    pub fn hit_rate(&self) -> f64 {
        ratio(self.hits, self.requests).unwrap_or(0.0)
    }

    /// Unknown unless there is evidence about nearly all of the hits.
    pub fn stale_rate(&self) -> Option<f64> {
        ratio(self.stale, self.judged).filter(|_| self.judged >= 0.9 * self.hits)
    }
}

fn price(arrival: &Arrival) -> f64 {
    arrival.price.unwrap_or(0.0).into()
}

impl Sum for Tally {
    fn sum<I: Iterator<Item = Self>>(tallies: I) -> Self {
        let mut sum = Self::default();
        tallies.for_each(|tally| sum.add(&tally, 1.0));
        sum
    }
}

/// What turns sums into money and months.
#[derive(Clone, Copy, Debug)]
pub struct Scale {
    pub span_seconds: f64,
    /// USD per GiB and month.
    pub memory_price: Usd,
}

/// What a cache does for some requests. Money is in USD and covers the calls that have a price.
#[derive(Clone, Debug, Serialize)]
pub struct Figures {
    pub requests: u64,
    pub hits: u64,
    pub hit_rate: f64,
    /// H: the share of the spend that never reaches the model.
    pub cost_hit_rate: Option<f64>,
    /// The expected share of hits that serve an outdated answer.
    pub stale_rate: Option<f64>,
    pub stale_hits: Option<f64>,
    /// P: the mean price of a call.
    pub mean_price: Option<f64>,
    /// S: the price of the memory that entries take, per request.
    pub storage_per_request: f64,
    /// (1 − H)·P + S.
    pub cost_per_request: Option<f64>,
    /// What the cache saves over the log, less its memory.
    pub saving: Option<f64>,
    /// `None` for a log too short to scale up.
    pub saving_per_month: Option<f64>,
    pub cost_per_month: Option<f64>,
    pub origin_calls: u64,
    /// Calls made while another for the same key was under way.
    pub stampede_misses: u64,
    /// The mean over all requests.
    pub latency_saved_ms: Option<f64>,
}

impl Scale {
    fn storage(self, tally: &Tally) -> f64 {
        tally.byte_ms / GIB / (MONTH * 1000) as f64 * self.memory_price.0
    }

    /// What to maximise: money where most calls have a price, and hits where not.
    pub fn worth(self, tally: &Tally) -> f64 {
        if 2.0 * tally.priced >= tally.requests && tally.spend > 0.0 {
            tally.saved - self.storage(tally)
        } else {
            tally.hits
        }
    }

    pub fn per_month(self, amount: f64) -> Option<f64> {
        per_month(amount, self.span_seconds)
    }

    pub fn figures(self, tally: &Tally) -> Figures {
        let storage = self.storage(tally);
        let storage_per_request = ratio(storage, tally.requests).unwrap_or(0.0);
        let saving = (tally.priced > 0.0).then_some(tally.saved - storage);
        let monthly = |usd: f64| self.per_month(usd).map(significant);
        let mean_price = ratio(tally.spend, tally.priced).map(significant);
        let cost_hit_rate = ratio(tally.saved, tally.spend);
        let stale_rate = tally.stale_rate();
        Figures {
            requests: tally.requests.round() as u64,
            hits: tally.hits.round() as u64,
            hit_rate: tally.hit_rate(),
            cost_hit_rate,
            stale_rate,
            stale_hits: stale_rate.map(|_| tally.stale),
            mean_price,
            storage_per_request,
            cost_per_request: mean_price
                .map(|price| (1.0 - cost_hit_rate.unwrap_or(0.0)) * price + storage_per_request),
            saving: saving.map(significant),
            saving_per_month: saving.and_then(monthly),
            cost_per_month: saving.and_then(|saving| monthly(tally.spend - saving)),
            origin_calls: (tally.requests - tally.hits - tally.joined + tally.refreshes).round()
                as u64,
            stampede_misses: tally.stampedes.round() as u64,
            latency_saved_ms: (tally.latency_ms > 0.0)
                .then(|| tally.latency_saved_ms / tally.requests),
        }
    }
}
