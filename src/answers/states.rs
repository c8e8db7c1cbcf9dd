//! States that answers report in words, such as "sold out".

use std::sync::LazyLock;

use crate::prompts::{Found, Keywords};

/// One bit for each state of `states.txt` that an answer affirms, and one for each that it denies.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct States {
    affirmed: u16,
    denied: u16,
}

impl States {
    /// An answer that says a thing both ways ("red is in stock, blue is not") settles nothing.
    pub fn contradict(self, other: Self) -> bool {
        let settled = (self.affirmed ^ self.denied) & (other.affirmed ^ other.denied);
        settled & (self.affirmed ^ other.affirmed) != 0
    }
}

/// A state's bit, and whether a phrase affirms it.
type Meaning = (u16, bool);

static PHRASES: LazyLock<Keywords<Meaning>> = LazyLock::new(|| {
    let mut phrases = Vec::new();
    let lines = include_str!("states.txt").lines().filter(|line| !line.starts_with('#'));
    for (state, (_, sides)) in lines.filter_map(|line| line.split_once(": ")).enumerate() {
        for (side, affirms) in sides.split(" / ").zip([true, false]) {
            // The list's own separator is the comma, so a phrase spells one as `;`.
            let spelled = side.split(", ").map(|phrase| phrase.replace(';', ","));
            phrases.extend(spelled.map(|phrase| (phrase, (1 << state, affirms))));
        }
    }
    Keywords::new(phrases).expect("the phrases are few")
});

/// Finds the states in lower-case text and blanks their phrases, so that synonyms leave no words.
pub fn take(text: &mut String) -> States {
    // Of phrases that overlap, the first to start counts, and of those the longest.
    let mut phrases: Vec<Found<Meaning>> = Vec::new();
    PHRASES.find(text, |found| match phrases.last_mut() {
        Some(last) if last.start == found.start => *last = found,
        Some(last) if last.end > found.start => {}
        _ => phrases.push(found),
    });
    let mut states = States::default();
    for Found { label: (bit, affirms), start, end } in phrases.into_iter().rev() {
        if affirms == ends_in_negation(&text[..start]) {
            states.denied |= bit;
        } else {
            states.affirmed |= bit;
        }
        text.replace_range(start..end, " ");
    }
    states
}

fn ends_in_negation(before: &str) -> bool {
    let clause =
        before.rsplit([',', '.', '!', ';', '\n', '^', '，', '。']).next().unwrap_or(before);
    let negates = |word: &str| {
        matches!(word, "not" | "no" | "never" | "не" | "нет")
            || word.ends_with("n't")
            || word.ends_with("n’t")
    };
    clause.split_whitespace().rev().take(3).any(negates)
        || clause.chars().rev().take(2).any(|c| "不没沒无無未".contains(c))
}
