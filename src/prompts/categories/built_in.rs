//! The built-in categories, and the cues in a prompt that point to them.

use std::sync::LazyLock;

use smallvec::SmallVec;

use crate::blocks;
use crate::prompts::keywords::{Found, Keywords};
use crate::prompts::script::{is_cyrillic, is_han, is_unspaced};
use crate::prompts::word_list;
use crate::units::{HOUR, MINUTE};

/// In order of precedence: the most perishable first, and last the one that needs no cue.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum BuiltIn {
    Money,
    Personal,
    Realtime,
    Guide,
    Factual,
    #[default]
    Default,
}

impl BuiltIn {
    pub const ALL: [Self; 6] =
        [Self::Money, Self::Personal, Self::Realtime, Self::Guide, Self::Factual, Self::Default];

    pub fn named(name: &str) -> Option<Self> {
        let spelled = |is_same: fn(&str, &str) -> bool| {
            Self::ALL.into_iter().find(|category| is_same(category.name(), name))
        };
        // This runs for every request, and the exact spelling is the quicker to compare.
        spelled(str::eq).or_else(|| spelled(str::eq_ignore_ascii_case))
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Money => "money",
            Self::Personal => "personal",
            Self::Realtime => "realtime",
            Self::Guide => "guide",
            Self::Factual => "factual",
            Self::Default => "default",
        }
    }

    /// The starting TTL and the ceiling, in seconds.
    pub fn ttls(self) -> (u64, u64) {
        match self {
            Self::Money => (15, 30),
            Self::Personal => (2 * MINUTE, 5 * MINUTE),
            Self::Realtime => (10 * MINUTE, 30 * MINUTE),
            Self::Guide => (HOUR, 6 * HOUR),
            Self::Factual => (6 * HOUR, 24 * HOUR),
            Self::Default => (30 * MINUTE, HOUR),
        }
    }

    pub fn is_private(self) -> bool {
        self <= Self::Personal
    }
}

/// What a phrase says about a prompt. Each is a section of the word lists, and `en.txt` explains them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Cue {
    Always(BuiltIn),
    Hint(BuiltIn),
    Suggest,
    ForMe,
    Owner,
    Owned(BuiltIn),
    Numbered,
    General,
    Neutral,
}

impl Cue {
    fn of_section(name: &str) -> Option<Self> {
        Some(match name.split_once(' ') {
            Some(("hint", category)) => Self::Hint(BuiltIn::named(category)?),
            Some(("owned", category)) => Self::Owned(BuiltIn::named(category)?),
            _ => match name {
                "suggest" => Self::Suggest,
                "for me" => Self::ForMe,
                "owner" => Self::Owner,
                "numbered" => Self::Numbered,
                "general" => Self::General,
                "neutral" => Self::Neutral,
                _ => Self::Always(BuiltIn::named(name)?),
            },
        })
    }
}

static ENGLISH: LazyLock<Keywords<Cue>> = LazyLock::new(|| load(include_str!("en.txt")));
static CHINESE: LazyLock<Keywords<Cue>> = LazyLock::new(|| load(include_str!("zh.txt")));
static RUSSIAN: LazyLock<Keywords<Cue>> = LazyLock::new(|| load(include_str!("ru.txt")));

fn load(list: &str) -> Keywords<Cue> {
    let phrases = word_list::lines(list).flat_map(|(section, line)| {
        let cue = Cue::of_section(section).expect("the built-in lists have known sections");
        word_list::phrases(line).map(move |phrase| (phrase, cue))
    });
    Keywords::new(phrases).expect("the built-in lists are small")
}

/// How many words may stand between "my" and the thing that is owned.
const OWNER_REACH: usize = 2;
/// How many bytes from a hint a general question still explains it: about a sentence.
const GENERAL_REACH: usize = 80;
/// From this many digits on, a number after "order" names one order, whatever is asked about it.
const ID_DIGITS: usize = 4;

/// The category of normalised prose in the common spelling.
pub fn classify(text: &str) -> BuiltIn {
    let mut cues = SmallVec::<[Found<Cue>; 8]>::new();
    let mut search = |list: &Keywords<Cue>| list.find(text, |cue| cues.push(cue));
    search(&ENGLISH);
    if !blocks::is_ascii(text) {
        if text.contains(is_han) {
            search(&CHINESE);
        }
        if text.contains(is_cyrillic) {
            search(&RUSSIAN);
        }
        cues.sort_by_key(|cue| cue.start);
    }
    (0..cues.len()).filter_map(|index| category_at(text, &cues, index)).min().unwrap_or_default()
}

/// The category that one cue points to, given those around it.
fn category_at(text: &str, cues: &[Found<Cue>], index: usize) -> Option<BuiltIn> {
    let cue = &cues[index];
    let nearby = || {
        let before = cues[..index].iter().rev();
        let near = |other: &&Found<Cue>| other.start.abs_diff(cue.start) <= GENERAL_REACH;
        before.take_while(near).chain(cues[index + 1..].iter().take_while(near))
    };
    let neutral = |cue: &Found<Cue>| {
        nearby().any(|other| {
            other.label == Cue::Neutral && other.start <= cue.start && cue.end <= other.end
        })
    };
    if neutral(cue) && cue.label != Cue::Always(BuiltIn::Factual) {
        return None;
    }
    let general = || {
        nearby().any(|other| {
            matches!(other.label, Cue::General | Cue::Always(BuiltIn::Guide)) && !neutral(other)
        })
    };
    let owned = || {
        nearby().any(|owner| {
            owner.label == Cue::Owner
                && !neutral(owner)
                && text.get(owner.end..cue.start).is_some_and(within_reach)
        })
    };
    // "What is my" is personal whatever follows, and `money` if money does.
    let asked_outright = || {
        nearby().any(|other| {
            other.label == Cue::Always(BuiltIn::Personal)
                && text.get(other.end..cue.start).is_some_and(within_reach)
        })
    };
    match cue.label {
        Cue::Always(category) => Some(category),
        Cue::Hint(category) => (!general()).then_some(category),
        Cue::Owned(category) => (owned() && (asked_outright() || !general())).then_some(category),
        Cue::Numbered => {
            let digits = digits_of_id(&text[cue.end..]);
            (digits >= ID_DIGITS || digits > 1 && !general()).then_some(BuiltIn::Personal)
        }
        Cue::ForMe => {
            (nearby().any(|other| other.label == Cue::Suggest)).then_some(BuiltIn::Personal)
        }
        Cue::Suggest | Cue::Owner | Cue::General | Cue::Neutral => None,
    }
}

fn within_reach(between: &str) -> bool {
    let characters = between.chars().filter(|&c| is_unspaced(c)).count();
    between.split_whitespace().count() <= OWNER_REACH && characters <= 3 * OWNER_REACH
}

/// The digits in the word with which `text` starts, as in ` #a-1042`.
fn digits_of_id(text: &str) -> usize {
    text.trim_start_matches([' ', '#', '№', ':'])
        .bytes()
        .take(40)
        .take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'-')
        .filter(u8::is_ascii_digit)
        .count()
}
