//! Finds the words that are values, such as user names and slugs, by how they vary among siblings.

use std::collections::BTreeMap;
use std::ops::Range;

use foldhash::{HashMap, HashSet};

use super::group::{self, Groups};
use super::shape::{self, Atom, Slot};
use super::vocabulary;

/// A word with no more keys than this names a thing; one with many names a kind of thing.
const FEW_KEYS: u64 = 4;
/// With this many sparse words, it no longer matters whether their keys expire alike.
const CROWD: usize = 32;

/// Words that each lead to this many of the same endings are instances of one layout.
const SHARED_ENDINGS: usize = 4;

/// How many different words show that a place holds values.
struct Enough {
    /// Each with few keys, and the same ending.
    sparse: usize,
    /// Each with few keys, whatever their layouts.
    scattered: usize,
    /// With the same ending, which itself has a word: `t:acme:user:{int}`.
    before_a_word: usize,
    /// Whatever follows.
    any: usize,
}

/// The first word of a key is nearly always a namespace, so it takes more there.
const AT_THE_START: Enough = Enough { sparse: 64, scattered: 256, before_a_word: 32, any: 256 };
const FURTHER_IN: Enough =
    Enough { sparse: Slot::FEWEST_WORDS, scattered: 24, before_a_word: 16, any: 96 };

/// A shape, seen from the word at one place in it.
struct Member<'a> {
    shape: &'a str,
    /// Keys that differ only in a time count as one.
    keys: u64,
    no_ttl: u64,
    word: Atom<'a>,
    /// Where the phrase that starts with the word ends.
    end: usize,
}

impl<'a> Member<'a> {
    fn ending(&self) -> &'a str {
        &self.shape[self.end..]
    }

    /// Whether a word is spelled out after its phrase, or a word within it varies.
    fn precedes_a_word(&self) -> bool {
        shape::atoms(self.shape, self.end).any(|atom| atom.is_literal())
            || shape::phrase(self.shape, self.word.end()).any(|atom| !atom.is_literal())
    }

    /// The ending with every phrase alike.
    fn layout(&self) -> String {
        let (mut layout, mut after_word) = (String::new(), false);
        for atom in shape::atoms(self.shape, self.end) {
            if !(after_word && atom.continues_phrase()) {
                layout.extend([atom.gap, if atom.is_word() { "w" } else { atom.body }]);
            }
            after_word = atom.is_word();
        }
        layout
    }
}

/// Puts `{word}` wherever a word varies.
pub fn fold(mut groups: Groups) -> Groups {
    // A fold further in can show that the words before it are alike too.
    for _ in 0..2 {
        for place in 0.. {
            let Some(renamed) = folds_at(&groups, place) else {
                break;
            };
            let moved: Vec<_> = (renamed.into_iter())
                .filter_map(|(old, new)| Some((new, groups.remove(&old)?)))
                .collect();
            group::join_all(&mut groups, moved);
        }
    }
    groups
}

/// Old and new shapes for the atom number `place`; `None` if no shape is that long.
fn folds_at(groups: &Groups, place: usize) -> Option<Vec<(String, String)>> {
    let mut forks = HashMap::<&str, Vec<Member>>::default();
    for (shape, group) in groups {
        if let Some(word) = shape::atoms(shape, 0).nth(place) {
            let keys = group.entries(shape);
            let members = forks.entry(&shape[..word.start]).or_default();
            let end = shape::phrase(shape, word.end()).last().unwrap_or(word).end();
            members.extend(word.is_word().then_some(Member {
                shape,
                keys,
                no_ttl: group.no_ttl.min(keys),
                word,
                end,
            }));
        }
    }
    if forks.is_empty() {
        return None;
    }
    let mut renamed = Vec::new();
    for (start, members) in forks {
        let folded = varying(start, &members);
        let suffixes = common_suffixes(&folded);
        renamed.extend(folded.iter().map(|member| {
            let range = varying_part(member, &suffixes);
            (member.shape.to_owned(), shape::with_slot(member.shape, range, Slot::Word))
        }));
    }
    Some(renamed)
}

/// Of the members whose shapes begin with `start`, those whose word is a value.
fn varying<'m, 'a>(start: &str, members: &'m [Member<'a>]) -> Vec<&'m Member<'a>> {
    if members.iter().all(|m| m.word.body == members[0].word.body) {
        return Vec::new();
    }
    let is_start = !shape::atoms(start, 0).any(|atom| atom.is_word() && !is_number(atom.body));
    let enough = if is_start { &AT_THE_START } else { &FURTHER_IN };
    let mut layouts = BTreeMap::<String, Vec<&Member>>::new();
    for member in members {
        layouts.entry(member.layout()).or_default().push(member);
    }
    let mut values = HashSet::default();
    let mut folded = Vec::new();
    for members in layouts.values() {
        let found = values_among(members, enough);
        folded.extend(members.iter().filter(|m| found.contains(m.word.body)));
        values.extend(found.into_iter().filter(|word| !vocabulary::is_known(word)));
    }
    if !is_start {
        values.extend(instances(members));
    }
    // At the start, a crowd in one layout says nothing of the namespaces beside it.
    let others = members.iter().filter(|m| !(is_start && values.contains(m.word.body)));
    let scattered = scattered(start, others, enough);
    values.extend(scattered);
    // A value in one layout is a value in the others: `user:ann` and `user:ann:orders:{int}`.
    folded.retain(|m: &&Member| !values.contains(m.word.body));
    folded.extend(members.iter().filter(|m| values.contains(m.word.body)));
    folded
}

fn is_number(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_digit())
}

/// The keys under one word.
#[derive(Default)]
struct Weight {
    keys: u64,
    no_ttl: u64,
}

fn weights<'m, 'a: 'm>(members: impl Iterator<Item = &'m Member<'a>>) -> HashMap<&'a str, Weight> {
    let mut weights = HashMap::<&str, Weight>::default();
    for member in members.filter(|member| member.word.is_literal()) {
        let weight = weights.entry(member.word.body).or_default();
        weight.keys += member.keys;
        weight.no_ttl += member.no_ttl;
    }
    weights
}

fn words_by_ending<'m, 'a: 'm>(
    members: impl Iterator<Item = &'m Member<'a>>,
) -> HashMap<&'a str, HashSet<&'a str>> {
    let mut words = HashMap::<&str, HashSet<&str>>::default();
    for member in members {
        words.entry(member.ending()).or_default().insert(member.word.body);
    }
    words
}

/// Whether nearly all of the keys have a TTL, or nearly none.
fn expire_alike<'a>(weights: impl Iterator<Item = &'a Weight>) -> bool {
    let (keys, no_ttl) = weights.fold((0, 0), |sum, one| (sum.0 + one.keys, sum.1 + one.no_ttl));
    no_ttl.min(keys - no_ttl) * 6 <= keys
}

/// Whether a word has the form of a language, country or currency code.
fn is_code(word: &str) -> bool {
    word.len() == 2 || (word.len() == 3 && word.bytes().all(|byte| byte.is_ascii_uppercase()))
}

/// The words that are values, among members with the same start and layout.
fn values_among<'a>(members: &[&Member<'a>], enough: &Enough) -> HashSet<&'a str> {
    let all = weights(members.iter().copied()).into_iter();
    let (known, unknown): (HashMap<_, _>, HashMap<_, _>) =
        all.partition(|(word, _)| vocabulary::is_known(word));
    let keys: u64 = members.iter().map(|member| member.keys).sum();
    let no_ttl: u64 = members.iter().map(|member| member.no_ttl).sum();
    let folded = members.iter().filter(|member| !member.word.is_literal());
    let already_folded: u64 = folded.map(|member| member.keys).sum();

    let of_unknown = || members.iter().filter(|member| unknown.contains_key(member.word.body));
    let widest =
        |words: HashMap<_, HashSet<_>>| words.values().map(HashSet::len).max().unwrap_or(0);
    let sparse = widest(words_by_ending(of_unknown().copied().filter(|m| m.keys <= FEW_KEYS)));
    let before_a_word =
        widest(words_by_ending(of_unknown().copied().filter(|m| m.precedes_a_word())));
    let is_crowd = unknown.len() >= enough.any
        || sparse >= enough.sparse.max(CROWD)
        || already_folded >= enough.sparse.max(CROWD) as u64;
    let are_codes = unknown.keys().filter(|word| is_code(word)).count() >= enough.sparse;
    let are_sparse = sparse >= enough.sparse
        && expire_alike(unknown.values().filter(|weight| weight.keys <= FEW_KEYS));
    if !(is_crowd || are_codes || are_sparse || before_a_word >= enough.before_a_word) {
        return HashSet::default();
    }

    let mut sizes: Vec<_> = unknown.values().map(|weight| weight.keys).collect();
    sizes.sort_unstable();
    let typical = sizes.get(sizes.len() / 2).map_or(1, |&keys| keys);
    let typical = if already_folded > 0 { typical.min(FEW_KEYS) } else { typical };
    // `app:offer:{word}` stands out among the `app:{word}:cart`; a large tenant does not.
    let are_tenants = before_a_word >= enough.before_a_word && typical > FEW_KEYS;
    let stands_out = |weight: &Weight| {
        !are_tenants
            && weight.keys > FEW_KEYS * typical
            && (already_folded > 0 || weight.keys * 20 >= keys)
    };
    // A known word is one more value in a crowd (`search:lock`), unless it behaves differently.
    let blends_in = |weight: &Weight| {
        is_crowd
            && weight.keys <= FEW_KEYS * typical
            && (weight.no_ttl * 2 > weight.keys) == (no_ttl * 2 > keys)
    };
    let unknown = unknown.iter().filter(|(_, weight)| !stands_out(weight));
    let known = known.iter().filter(|(_, weight)| blends_in(weight));
    unknown.chain(known).map(|(&word, _)| word).collect()
}

/// Words with few keys each, in too many layouts for any one to show that they vary, as in URLs.
fn scattered<'m, 'a: 'm>(
    start: &str,
    members: impl Iterator<Item = &'m Member<'a>>,
    enough: &Enough,
) -> Vec<&'a str> {
    let mut weights = weights(members);
    weights.retain(|word, weight| weight.keys <= FEW_KEYS && !vocabulary::is_known(word));
    // Below a folder that varies, a rare name varies too.
    let folder = start.strip_suffix('/');
    if !folder.is_some_and(|folder| folder.ends_with(Slot::Word.sign())) {
        let persisting = weights.values().filter(|weight| weight.no_ttl > 0).count();
        let (most_persist, is_enough) =
            (persisting * 2 > weights.len(), weights.len() >= enough.scattered);
        let are_alike = is_enough && expire_alike(weights.values());
        weights.retain(|_, weight| are_alike && (weight.no_ttl > 0) == most_persist);
    }
    weights.into_keys().collect()
}

/// Words under which the same layout repeats, as each queue has its `wait`, `active` and `failed`.
fn instances<'a>(members: &[Member<'a>]) -> Vec<&'a str> {
    const FEWEST: usize = 3;
    let is_single = |member: &&Member| {
        member.keys == 1
            && member.word.is_literal()
            && shape::atoms(member.shape, member.end).any(|atom| atom.is_literal())
    };
    let words = words_by_ending(members.iter().filter(is_single));
    let mut shared = HashMap::<&str, usize>::default();
    for word in words.values().filter(|words| words.len() >= FEWEST).flatten() {
        *shared.entry(word).or_default() += 1;
    }
    shared
        .retain(|word, endings| *endings >= SHARED_ENDINGS && vocabulary::version(word).is_none());
    let is_enough = shared.len() >= FEWEST;
    shared.into_keys().filter(|_| is_enough).collect()
}

/// The ends of a member's phrase, longest first.
fn suffixes<'a>(member: &Member<'a>) -> impl Iterator<Item = &'a str> {
    let (shape, end) = (member.shape, member.end);
    shape::phrase(shape, member.word.end())
        .map(move |atom| &shape[atom.start - atom.gap.len()..end])
        .filter(|suffix| !suffix.starts_with(' ') && !suffix.contains(Slot::Word.sign()))
}

/// The ends that many of the phrases share, as `_cart` in `ann_cart` and `bob_cart`.
fn common_suffixes<'a>(folded: &[&Member<'a>]) -> HashSet<&'a str> {
    let mut counts = HashMap::<&str, usize>::default();
    for suffix in folded.iter().flat_map(|member| suffixes(member)) {
        *counts.entry(suffix).or_default() += 1;
    }
    counts.retain(|_, count| *count >= FURTHER_IN.sparse && *count * 6 >= folded.len());
    counts.into_keys().collect()
}

fn varying_part(member: &Member, common: &HashSet<&str>) -> Range<usize> {
    let kept = suffixes(member).find(|suffix| common.contains(suffix));
    member.word.start..member.end - kept.map_or(0, str::len)
}
