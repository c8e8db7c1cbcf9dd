//! Ties each cache hit to the miss whose answer it reused, which knows its parameters and price.

use foldhash::HashMap;

use super::duplicates::groups;
use crate::logs::Outcome;
use crate::logs::findings::Entries;

/// Returns the origin of every hit that has one in the log.
pub fn link(entries: &mut Entries) -> HashMap<u32, u32> {
    let mut origins = HashMap::default();
    if entries.totals.hits.unwrap_or(0) == 0 {
        return origins;
    }
    let calls = &entries.calls;
    let is_hit = |call: u32| calls[call as usize].cache_hit == Some(true);
    let is_miss = |&call: &u32| {
        !is_hit(call)
            && !calls[call as usize].duplicate
            && calls[call as usize].outcome == Outcome::Answered
    };
    // The answer's id is the surer tie, so it comes last and overwrites the other.
    for group in groups(&mut entries.requests).chain(groups(&mut entries.responses)) {
        group.sort_by_key(|&(_, call)| calls[call as usize].time_ms());
        let in_order = || group.iter().map(|key| key.1);
        let mut latest_miss = in_order().find(is_miss);
        for call in in_order() {
            if is_miss(&call) {
                latest_miss = Some(call);
            } else if is_hit(call) {
                origins.extend(latest_miss.map(|miss| (call, miss)));
            }
        }
    }
    origins
}
