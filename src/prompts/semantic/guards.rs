//! What must agree before two close embeddings may merge. A model scores "turn on" and "turn off",
//! or order 123 and order 124, as nearly the same.

use std::sync::LazyLock;

use crate::prompts::keywords::Keywords;
use crate::prompts::normalize::prose;
use crate::prompts::script::{is_han, is_word_part};
use crate::prompts::similar::split;
use crate::prompts::{SimilarWorker, content_words, normalize, word_list};

/// With no more content words than this, a prompt is close to many that ask something more.
const VAGUE_TOPICS: usize = 2;
/// The bit of the one kind of question that no word in the list marks.
const YES_OR_NO: u32 = 1 << 31;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Cue {
    Negation,
    /// Negative without a "not", so that it may stand for one.
    Failure,
    Question(u8),
    /// One of several things that rule each other out: the set's line, and the place in it.
    Side(u16, u8),
    Number(u16),
    /// What stands before it and what stands after it have different roles.
    Pivot,
    Neutral,
}

static CUES: LazyLock<Keywords<Cue>> = LazyLock::new(|| {
    let mut phrases = Vec::new();
    for ((section, line), number) in word_list::lines(include_str!("guards.txt")).zip(0..) {
        for (side, place) in line.split('|').zip(0..) {
            let cue = match section {
                "negation" => Cue::Negation,
                "failure" => Cue::Failure,
                "questions" => Cue::Question(place),
                "opposites" => Cue::Side(number, place),
                "numbers" => Cue::Number(place.into()),
                "pivots" => Cue::Pivot,
                _ => Cue::Neutral,
            };
            phrases.extend(word_list::phrases(side).map(|phrase| (phrase, cue)));
        }
    }
    Keywords::new(phrases).expect("the built-in lists are small")
});

/// What the guards know of one prompt.
#[derive(Debug, Default)]
pub struct Traits {
    verbatim: bool,
    negated: bool,
    failure: bool,
    /// One bit for each kind of question.
    questions: u32,
    /// For each set of opposites that occurs, one bit for each side.
    sides: Vec<(u16, u32)>,
    /// Numbers, symbols and quoted words, in order.
    literals: Vec<String>,
    names: Vec<String>,
    pub vague: bool,
    /// The normalised words.
    words: Vec<String>,
    /// How many of `words` stand before each pivot.
    pivots: Vec<usize>,
    /// The words of the `similar` form.
    canonical: Vec<String>,
}

impl Traits {
    pub fn of(raw: &str, worker: &mut SimilarWorker) -> Self {
        let mut normalized = String::new();
        normalize(raw, &mut normalized);
        let text = prose(raw);
        let mut traits = Self {
            verbatim: worker.is_verbatim(&normalized),
            names: names(raw),
            vague: content_words(&text).count() <= VAGUE_TOPICS,
            words: words(&text),
            canonical: words(worker.canonical(&normalized)),
            ..Self::default()
        };
        let mut quoted = false;
        for word in &traits.words {
            quoted ^= matches!(word.as_str(), "\"" | "《" | "》");
            let is_literal = |c: char| !c.is_alphabetic() && !"'\"()-/&.,:;!?《》".contains(c);
            if quoted || word.contains(is_literal) {
                traits.literals.push(word.trim_end_matches(':').into());
            }
        }
        if traits.canonical.first().is_some_and(|word| word == "whether") {
            traits.questions = YES_OR_NO;
        }
        let cues = CUES.all(&text);
        for cue in &cues {
            let inside_another = cues.iter().any(|other| {
                let longer = other.end - other.start > cue.end - cue.start;
                let rival = other.label == Cue::Neutral
                    || std::mem::discriminant(&other.label) == std::mem::discriminant(&cue.label);
                rival && longer && other.start <= cue.start && cue.end <= other.end
            });
            if !inside_another {
                traits.note(cue.label, &text[..cue.start]);
            }
        }
        traits
    }

    fn note(&mut self, cue: Cue, before: &str) {
        match cue {
            Cue::Negation => self.negated = true,
            Cue::Failure => self.failure = true,
            Cue::Question(kind) => self.questions |= 1 << kind,
            Cue::Side(set, side) => match self.sides.iter_mut().find(|known| known.0 == set) {
                Some(known) => known.1 |= 1 << side,
                None => self.sides.push((set, 1 << side)),
            },
            Cue::Number(value) => self.literals.push(value.to_string()),
            Cue::Pivot => self.pivots.push(words(before).len()),
            Cue::Neutral => {}
        }
    }

    /// Whether nothing but the model's judgement stands between the two prompts.
    pub fn agree(&self, other: &Self) -> bool {
        let same_kind = self.questions & other.questions != 0;
        (same_kind || self.questions == 0 || other.questions == 0)
            && self.literals == other.literals
            && self.fits(other)
            && other.fits(self)
            && !self.opposes(other)
            && !self.differs_minimally(other)
    }

    fn fits(&self, other: &Self) -> bool {
        !self.verbatim
            && (!self.negated || other.negated || other.failure)
            && self.names.iter().all(|name| other.words.contains(name))
            && !self.reverses(other)
    }

    fn opposes(&self, other: &Self) -> bool {
        self.sides.iter().any(|(set, sides)| {
            (other.sides.iter()).any(|(other_set, others)| set == other_set && sides & others == 0)
        })
    }

    /// Whether the words on the two sides of a pivot have changed places, as in "A to B", "B to A".
    fn reverses(&self, other: &Self) -> bool {
        let crosses = |these: &[String], those: &[String], mine: &[String], theirs: &[String]| {
            these
                .iter()
                .any(|word| those.contains(word) && !mine.contains(word) && !theirs.contains(word))
        };
        self.pivots.iter().any(|&at| {
            other.pivots.iter().any(|&other_at| {
                let (before, after) = self.words.split_at(at);
                let (other_before, other_after) = other.words.split_at(other_at);
                after.first() == other_after.first()
                    && crosses(before, other_after, after, other_before)
                    && crosses(after, other_before, before, other_after)
            })
        })
    }

    /// Whether the two differ only in one Chinese character (退货, 换货), in one pivot ("to", "from"),
    /// or in two words that have changed places. Embeddings hardly see such a change, and it is rarely idle.
    fn differs_minimally(&self, other: &Self) -> bool {
        if self.canonical.len() != other.canonical.len() {
            return false;
        }
        let pairs = self.canonical.iter().zip(&other.canonical);
        match pairs.filter(|(a, b)| a != b).take(3).collect::<Vec<_>>()[..] {
            [(a, b)] => {
                a.starts_with(is_han) && b.starts_with(is_han) || is_pivot(a) && is_pivot(b)
            }
            [(a, b), (c, d)] => a == d && b == c,
            _ => false,
        }
    }
}

fn is_pivot(word: &str) -> bool {
    CUES.all(word).iter().any(|cue| cue.label == Cue::Pivot)
}

fn words(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    split(text, |word| words.push(word.to_owned()));
    words
}

/// Words that have a capital though they open no sentence, and Latin words in Chinese.
fn names(raw: &str) -> Vec<String> {
    let chinese = raw.contains(is_han);
    let shouted = !raw.contains(char::is_lowercase);
    let mut names = Vec::new();
    for sentence in raw.split(['.', '?', '!', ':', ',', '\n']) {
        let words = sentence.split(|c| !is_word_part(c)).filter(|w| !w.is_empty());
        for (at, word) in words.enumerate() {
            let capital = word.chars().skip(usize::from(at == 0)).any(char::is_uppercase);
            if word.chars().all(char::is_alphabetic)
                && (chinese || capital && !shouted && word != "I")
            {
                names.push(prose(word));
            }
        }
    }
    names
}
