//! Returns strays to their families: the digest that is all digits, the token that starts with
//! a word, the search of only two words.

use std::cmp::Reverse;
use std::ops::RangeInclusive;

use super::group::{Group, Groups};
use super::shape::{self, Mould, Slot};
use super::{slots, vocabulary};

const FEWEST_HOST_KEYS: u64 = 8;
const MOST_HOSTS: usize = 256;
/// A family is at least this many times as large as its strays of one shape.
const RARITY: u64 = 8;
/// Random ids this short take many shapes, none of them rare.
const LONGEST_SHORT_ID: usize = 12;

/// A family that may take strays in.
struct Host<'a> {
    shape: &'a str,
    group: &'a Group,
    mould: Mould<'a>,
    words: Vec<&'a str>,
    /// Of each slot's sampled values.
    lengths: Vec<RangeInclusive<usize>>,
}

fn words(shape: &str) -> Vec<&str> {
    let literals = shape::atoms(shape, 0).filter(|atom| atom.is_literal());
    literals.map(|atom| atom.body).collect()
}

fn has(shape: &str, slots: &[Slot]) -> bool {
    slots.iter().any(|slot| shape.contains(slot.sign()))
}

impl<'a> Host<'a> {
    fn new(shape: &'a str, group: &'a Group) -> Option<Self> {
        let sample = slots::filled(shape, group);
        let lengths = (0..sample.first()?.1.len()).filter_map(|place| {
            let lengths = || sample.iter().map(|(_, values)| values[place].1.len());
            Some(lengths().min()?..=lengths().max()?)
        });
        Some(Self {
            shape,
            group,
            mould: Mould::new(shape),
            words: words(shape),
            lengths: lengths.collect(),
        })
    }

    fn takes(&self, shape: &str, group: &Group) -> bool {
        let is_rare = group.keys * RARITY <= self.group.keys.max(2 * RARITY);
        let fits = |name| self.fits(name, shape, is_rare);
        let mut names = group.sampled().map(|key| &*key.name);
        if !names.next().is_some_and(fits) {
            return false;
        }
        let mut own_words = words(shape);
        own_words.retain(|word| !self.words.contains(word) && word.parse::<u32>().is_err());
        let is_variant = own_words.is_empty()
            && (has(shape, &[Slot::Word, Slot::Path, Slot::Text]) || self.has_short_id());
        let is_stray = is_rare
            && !self.stands_apart(&own_words, group)
            && (!self.is_vague() || has(shape, &[Slot::Binary]) || shape.contains(' '));
        (is_variant || is_stray) && names.all(fits)
    }

    /// Whether a name of that shape has a usual value in each of the host's slots.
    fn fits(&self, name: &[u8], shape: &str, is_rare: bool) -> bool {
        let is_usual = |(&(slot, value), lengths): (&(Slot, &[u8]), &RangeInclusive<usize>)| {
            let is_fixed = lengths.end() - lengths.start() <= 2;
            match slot {
                Slot::Word | Slot::Path | Slot::Rest | Slot::Binary => true,
                Slot::Text => !value.contains(&b':') || (value.contains(&b' ') && is_rare),
                Slot::Email => value.contains(&b'@'),
                Slot::Int => value[1..].iter().all(u8::is_ascii_digit),
                Slot::Ip if value.split(|byte| !byte.is_ascii_digit()).count() == 4 => true,
                Slot::Ip | Slot::Time | Slot::Date | Slot::Phone => has(shape, &[slot]),
                Slot::Token if !is_fixed => has(shape, &[slot]),
                _ => lengths.contains(&value.len()),
            }
        };
        let values = self.mould.values(name).unwrap_or_default();
        !values.is_empty() && values.iter().zip(&self.lengths).all(is_usual)
    }

    /// Whether a group with these words of its own is a kind of key, and no odd id.
    fn stands_apart(&self, own_words: &[&str], group: &Group) -> bool {
        own_words.iter().any(|word| word.len() > 2 && vocabulary::is_known(word))
            && (self.words.is_empty() || group.mostly_persists() != self.group.mostly_persists())
    }

    fn has_short_id(&self) -> bool {
        let is_short = |lengths: &RangeInclusive<usize>| {
            lengths.start() == lengths.end() && (5..=LONGEST_SHORT_ID).contains(lengths.end())
        };
        self.lengths.iter().any(is_short) && has(self.shape, &[Slot::Word, Slot::Token, Slot::Hex])
    }

    /// Whether nearly any name would fit.
    fn is_vague(&self) -> bool {
        has(self.shape, &[Slot::Rest])
            || (self.words.is_empty() && has(self.shape, &[Slot::Text, Slot::Path, Slot::Binary]))
    }
}

pub fn gather(mut groups: Groups) -> Groups {
    let mut ranked: Vec<_> = groups.iter().collect();
    // Text and paths go first, since they can take in words and words cannot take them in.
    ranked.sort_by_cached_key(|(shape, group)| {
        let is_text = has(shape, &[Slot::Text, Slot::Path]) && group.keys >= FEWEST_HOST_KEYS;
        (!is_text, Reverse(group.keys))
    });
    let mut hosts: Vec<Host> = Vec::new();
    let mut moves = Vec::new();
    for (shape, group) in ranked {
        let takers = hosts.iter().rev().filter(|host| host.takes(shape, group));
        if let Some(host) = takers.max_by_key(|host| host.words.len()) {
            moves.push((shape.clone(), host.shape.to_owned()));
        } else if group.keys >= FEWEST_HOST_KEYS && hosts.len() < MOST_HOSTS {
            hosts.extend(Host::new(shape, group));
        }
    }
    for (stray, host) in moves {
        if let (Some(stray), Some(host)) = (groups.remove(&stray), groups.get_mut(&host)) {
            host.adopt(stray);
        }
    }
    groups
}
