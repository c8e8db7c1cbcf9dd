//! Patterns that wait for the types and sizes of their sampled keys.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use bstr::ByteSlice;

use super::group::{Group, Sampled};
use super::shape::{self, Slot};
use super::slots::{self, Filled};
use super::{Pattern, Sample, Tally, evidence, vocabulary};
use crate::text;

const EXAMPLES: usize = 3;
const LONGEST_EXAMPLE: usize = 200;
/// Past this many of the largest patterns, each is probed with one key of each kind.
const FULLY_PROBED_PATTERNS: usize = 256;

/// A key to ask the server about.
#[derive(Debug)]
pub struct Probe {
    pub db: u32,
    pub name: Box<[u8]>,
    /// What TYPE answered, unless that was `none`.
    pub key_type: Option<String>,
    /// What MEMORY USAGE answered.
    pub bytes: Option<u64>,
}

/// What a [`super::Census`] found. It still holds raw names.
#[derive(Debug)]
pub struct Draft(Vec<Drafted>);

#[derive(Debug)]
struct Drafted {
    pattern: Pattern,
    expiring: Vec<Probe>,
    persistent: Vec<Probe>,
}

/// All that the census has of one pattern.
pub(super) struct Counted<'a> {
    pub shape: &'a str,
    pub group: &'a Group,
    pub ttls: Tally,
    pub expiries: Tally,
    /// Its keys in the sample of all keys.
    pub further: Vec<&'a Sampled>,
}

impl Counted<'_> {
    fn probes(&self, expires: bool, most: usize) -> Vec<Probe> {
        let keys = self.group.sampled().chain(self.further.iter().copied());
        let keys: BTreeSet<_> = keys.filter(|key| key.ttl_ms.is_some() == expires).collect();
        let probe = |key: &Sampled| Probe {
            db: key.db,
            name: key.name.clone(),
            key_type: None,
            bytes: None,
        };
        keys.into_iter().take(most).map(probe).collect()
    }
}

impl Draft {
    pub(super) fn new(mut all: Vec<Counted>) -> Self {
        all.sort_by_key(|counted| Reverse(counted.group.keys));
        let drafted = all.into_iter().enumerate().map(|(rank, counted)| {
            let most = if rank < FULLY_PROBED_PATTERNS { usize::MAX } else { 1 };
            Drafted {
                expiring: counted.probes(true, most),
                persistent: counted.probes(false, most),
                pattern: pattern(counted),
            }
        });
        Self(drafted.collect())
    }

    /// The keys to ask about, those of the largest patterns first.
    pub fn probes_mut(&mut self) -> impl Iterator<Item = &mut Probe> {
        (self.0.iter_mut()).flat_map(|one| one.expiring.iter_mut().chain(&mut one.persistent))
    }

    /// The patterns, largest first. With `unmask`, their examples are also kept as they are.
    pub fn into_patterns(self, unmask: bool) -> Vec<Pattern> {
        let finish = |mut one: Drafted| {
            describe(&mut one.pattern.expiring, &one.expiring, unmask);
            describe(&mut one.pattern.persistent, &one.persistent, unmask);
            one.pattern
        };
        self.0.into_iter().map(finish).collect()
    }
}

fn pattern(Counted { shape, group, ttls, expiries, .. }: Counted) -> Pattern {
    let filled = slots::filled(shape, group);
    let text = shape::text(shape);
    let sample = |expires: bool| {
        let keys = filled.iter().filter(|(key, _)| key.ttl_ms.is_some() == expires);
        let mut examples: Vec<_> = keys.take(EXAMPLES).map(|key| masked(shape, key)).collect();
        examples.sort();
        examples.dedup();
        Sample { examples, ..Sample::default() }
    };
    Pattern {
        keys: group.keys,
        no_ttl: group.no_ttl,
        databases: group.databases.to_vec(),
        ttls,
        expiries,
        expiring: sample(true),
        persistent: sample(false),
        variables: evidence::variables(shape, group, &filled),
        text,
    }
}

/// The name with only what cannot be a secret: the pattern's own words, times, small numbers, and
/// three characters of a long id.
fn masked(shape: &str, (_, values): &Filled) -> String {
    // A one-time code is a small number.
    let may_hold_code = vocabulary::words(shape).iter().any(|word| vocabulary::is_about_auth(word));
    // Several small numbers in a row may be an address or a phone number.
    let numbers = values.iter().filter(|(slot, _)| *slot == Slot::Int);
    let shows_numbers = !may_hold_code && numbers.map(|(_, value)| value.len()).sum::<usize>() < 7;
    let mut values = values.iter().map(|(_, value)| value.to_str_lossy());
    shape::spell(shape, |slot| {
        let value = values.next().unwrap_or_default();
        match slot {
            Slot::Int if shows_numbers => value.into_owned(),
            Slot::Window => value.into_owned(),
            Slot::Epoch | Slot::Time | Slot::Date | Slot::Address => {
                text::mask(&value).into_owned()
            }
            Slot::Uuid | Slot::Ulid | Slot::Hex | Slot::Token if value.len() >= 24 => {
                value.chars().take(3).chain("***".chars()).collect()
            }
            _ => "***".to_owned(),
        }
    })
}

fn describe(sample: &mut Sample, probes: &[Probe], unmask: bool) {
    for key_type in probes.iter().filter_map(|probe| probe.key_type.clone()) {
        *sample.types.entry(key_type).or_default() += 1;
    }
    let sizes: Vec<_> = probes.iter().filter_map(|probe| probe.bytes).collect();
    let total = sizes.iter().map(|&bytes| bytes as f64).sum();
    sample.bytes_per_key = crate::units::ratio(total, sizes.len() as f64);
    if unmask {
        let spelled = |probe: &Probe| {
            let name = probe.name.escape_bytes();
            name.take(LONGEST_EXAMPLE)
                .collect::<String>()
                .replace("\\x20", " ")
                .replace('`', "\\x60")
        };
        sample.unmasked = probes.iter().take(EXAMPLES).map(spelled).collect();
    }
}
