//! From clusters to TTLs. The cost of a request at TTL T is (1 − H(T))·P + S(T): H comes from
//! replaying the real arrival times, and how fast answers change limits T.

mod advice;
mod check;
mod choice;
pub mod export;
mod extras;
mod figures;
mod freshness;
mod hidden;
mod ladder;
mod load;
mod model;
mod policy;
mod recommend;
mod replay;
mod simulate;

use std::ops::Range;

pub use advice::{Advice, Alternatives, Point, USUAL_FLAT_TTL};
pub use check::Check;
pub use choice::Limit;
pub use extras::{HotKey, NegativeCaching, Tiers};
pub use figures::Figures;
pub use freshness::{Change, NoEvidence};
pub use load::{Hour, Peak};
pub use model::reachable_hit_rate;
pub use policy::{Policy, Tier};
pub use recommend::{Gain, Recommendation};
pub use simulate::{CategoryTrial, Scenario, Simulation, Trial, observed_hit_rate};

/// A window that holds every time.
const ALWAYS: Range<i64> = i64::MIN..i64::MAX;

/// The part of a list, sorted by time, that lies in the window.
fn within<'a, T>(items: &'a [T], window: &Range<i64>, time: impl Fn(&T) -> i64) -> &'a [T] {
    let [start, end] =
        [window.start, window.end].map(|edge| items.partition_point(|item| time(item) < edge));
    &items[start..end]
}
