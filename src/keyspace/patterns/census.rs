//! Counts keys by shape while the scan runs.

use foldhash::HashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::crowding::{self, Crowding};
use super::draft::{Counted, Draft};
use super::group::{Group, Groups, Key, Sampled};
use super::names;
use super::shape::{self, Lexer};
use super::sketch::Smallest;
use super::tally::Tally;
use super::{siblings, slots, strays, tangles};
use crate::units::HOUR;

/// How many new shapes may gather before crowded ones are folded.
const SLACK: usize = crowding::MOST_SHAPES / 2;

/// Takes each key of a scan once. It keeps eight bytes for each key that has a TTL, and a bounded
/// table of shapes.
#[derive(Default)]
pub struct Census {
    lexer: Lexer,
    crowding: Crowding,
    /// By the address that [`Crowding`] gives.
    groups: HashMap<String, Group>,
    groups_after_folding: usize,
    tags: u32,
    pages: Vec<Page>,
    /// A sample of all keys, each with its tag, so that large patterns are measured more closely.
    overall: Smallest<(Sampled, u32), 1024>,
}

/// The TTLs that were read at one moment, each with the tag of its key's group.
struct Page {
    seen_at_ms: i64,
    ttls: Box<[(u32, Ttl)]>,
}

/// Milliseconds up to [`Tally::EXACT_SECONDS`], and hours beyond.
#[derive(Clone, Copy)]
struct Ttl(u32);

impl Ttl {
    const EXACT_MS: u64 = Tally::EXACT_SECONDS * 1000;
    const HOUR_MS: u64 = HOUR * 1000;

    fn new(ms: u64) -> Self {
        let hours = ms.saturating_sub(Self::EXACT_MS).div_ceil(Self::HOUR_MS);
        Self(saturate(ms.min(Self::EXACT_MS) + hours))
    }

    fn ms(self) -> u64 {
        let exact = u64::from(self.0).min(Self::EXACT_MS);
        exact + (u64::from(self.0) - exact) * Self::HOUR_MS
    }

    fn seconds(self) -> u32 {
        saturate(Tally::round_ttl(self.ms().div_ceil(1000)))
    }

    fn expiry(self, seen_at_ms: i64) -> u32 {
        let second = (seen_at_ms.max(0) as u64 + self.ms()) / 1000;
        let step = if self.ms() > Self::EXACT_MS { HOUR } else { 1 };
        saturate(second / step * step)
    }
}

fn saturate(number: u64) -> u32 {
    number.try_into().unwrap_or(u32::MAX)
}

impl Census {
    /// Counts a page of keys: each name, with the milliseconds that it had left at `seen_at_ms`.
    pub fn add<'a>(
        &mut self,
        db: u32,
        seen_at_ms: i64,
        keys: impl IntoIterator<Item = (&'a [u8], Option<u64>)>,
    ) {
        let logged = keys.into_iter().filter_map(|(name, ttl_ms)| {
            let key = Key { hash: xxh3_64(name), db, name, seen_at_ms, ttl_ms };
            let tag = self.count(key);
            if let Some(sampled) = key.sampled(self.overall.bar().map(|(bar, _)| bar)) {
                self.overall.add((sampled, tag));
            }
            Some((tag, Ttl::new(ttl_ms?)))
        });
        let ttls = logged.collect::<Vec<_>>().as_slice().into();
        self.pages.push(Page { seen_at_ms, ttls });
    }

    fn count(&mut self, key: Key) -> u32 {
        if self.groups.len() >= self.groups_after_folding.max(crowding::MOST_SHAPES) + SLACK {
            self.groups = self.crowding.relieve(self.groups.drain()).into_iter().collect();
            self.groups_after_folding = self.groups.len();
        }
        self.lexer.read(key.name);
        let address = self.crowding.address(&self.lexer.shape);
        if let Some(group) = self.groups.get_mut(address) {
            group.add(key, &self.lexer);
            return group.tags[0];
        }
        let ids = shape::id_slots(address).count();
        let mut group = Group::new(self.tags, key.name, &self.lexer, ids);
        group.add(key, &self.lexer);
        self.groups.insert(address.to_owned(), group);
        self.tags += 1;
        self.tags - 1
    }

    /// Infers the patterns. The `spelled` words, from the user's selectors, are no one's names.
    pub fn finish(mut self, spelled: &[String]) -> Draft {
        let groups = crowding::shapes(self.crowding.relieve(self.groups.drain()));
        let groups = slots::refine(tangles::cut(siblings::fold(groups)));
        let groups = strays::gather(names::hide(groups, spelled));
        let mut owners = vec![0; self.tags as usize];
        for (place, group) in groups.values().enumerate() {
            for &tag in &group.tags {
                owners[tag as usize] = place;
            }
        }
        let (ttls, expiries) = rayon::join(
            || self.tallies(&groups, &owners, |ttl, _| ttl.seconds()),
            || self.tallies(&groups, &owners, Ttl::expiry),
        );
        let mut counted = Vec::with_capacity(groups.len());
        for ((shape, group), (ttls, expiries)) in groups.iter().zip(ttls.into_iter().zip(expiries))
        {
            counted.push(Counted { shape, group, ttls, expiries, further: Vec::new() });
        }
        for (key, tag) in self.overall.items() {
            counted[owners[*tag as usize]].further.push(key);
        }
        Draft::new(counted)
    }

    /// For each group, its keys counted by the `second` of their TTLs. `owners` maps tags to groups.
    fn tallies(
        &self,
        groups: &Groups,
        owners: &[usize],
        second: impl Fn(Ttl, i64) -> u32,
    ) -> Vec<Tally> {
        let room = |group: &Group| Vec::with_capacity((group.keys - group.no_ttl) as usize);
        let mut seconds: Vec<_> = groups.values().map(room).collect();
        for page in &self.pages {
            for &(tag, ttl) in &page.ttls {
                seconds[owners[tag as usize]].push(second(ttl, page.seen_at_ms));
            }
        }
        seconds.into_iter().map(Tally::of).collect()
    }
}
