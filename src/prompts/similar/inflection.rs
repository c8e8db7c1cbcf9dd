//! Endings that do not change what is asked. Stock stemmers cut too deep for a cache: they join
//! "customer" and "customs", "owns" and "owned", "вернуть" and "вернуться".

use super::terms::Class;

/// Number and case endings of Russian nouns and adjectives, the longest first.
const RUSSIAN_ENDINGS: [&str; 36] = [
    "иями", "ами", "ями", "ого", "его", "ому", "ыми", "ими", "ией", "иям", "иях", "ов", "ам", "ям",
    "ах", "ях", "ом", "ой", "ей", "ый", "ий", "ая", "ое", "ые", "ие", "ую", "ых", "ия", "ии", "ию",
    "а", "я", "ы", "и", "у", "е",
];
const ADVERB_ENDINGS: [&str; 7] = ["ally", "tly", "ely", "sly", "rly", "nly", "dly"];
const ADJECTIVE_ENDINGS: [&str; 10] =
    ["al", "ian", "can", "ean", "ic", "ish", "ese", "ern", "ive", "ous"];
const SHORTEST_STEM: usize = 3;
/// A longer run of letters is no word, and could lose one ending after another without end.
const LONGEST_WORD: usize = 40;

/// The word without its ending for number or case, if it has one.
pub fn stem(word: &str) -> Option<String> {
    if is_english(word) {
        singular(word)
    } else if word.chars().all(|c| ('а'..='я').contains(&c)) {
        russian_stem(word).map(str::to_owned)
    } else {
        None
    }
}

/// What a word's first or last letters suggest that it is.
pub fn class_by_shape(word: &str) -> Option<Class> {
    let ends = |endings: &[&str]| word.len() > SHORTEST_STEM + 1 && ends_with_any(word, endings);
    match word {
        "-" | "--" | "." | "," | ";" | ":" | "?" => Some(Class::Mark),
        _ if word.starts_with(|c: char| c.is_ascii_digit()) => Some(Class::Number),
        _ if !is_english(word) => None,
        _ if ends(&["ed"]) && !ends(&["eed"]) => Some(Class::Past),
        _ if ends(&ADVERB_ENDINGS) => Some(Class::Adverb),
        _ if ends(&ADJECTIVE_ENDINGS) => Some(Class::Modifier),
        _ => None,
    }
}

fn is_english(word: &str) -> bool {
    word.len() <= LONGEST_WORD && word.bytes().all(|byte| byte.is_ascii_lowercase())
}

fn is_vowel(c: char) -> bool {
    matches!(c, 'a' | 'e' | 'i' | 'o' | 'u' | 'y')
}

fn ends_with_any(word: &str, endings: &[&str]) -> bool {
    endings.iter().any(|ending| word.ends_with(ending))
}

fn singular(word: &str) -> Option<String> {
    let base = word.strip_suffix('s')?;
    if base.len() < SHORTEST_STEM || base.ends_with(['s', 'u', 'i']) || !base.contains(is_vowel) {
        return None;
    }
    Some(match base.strip_suffix("ie") {
        Some(root) if root.len() > 1 => format!("{root}y"),
        _ if ends_with_any(base, &["sse", "xe", "she", "tche", "nche", "rche"]) => {
            base[..base.len() - 1].to_owned()
        }
        _ => base.to_owned(),
    })
}

fn russian_stem(word: &str) -> Option<&str> {
    RUSSIAN_ENDINGS
        .iter()
        .filter_map(|ending| word.strip_suffix(ending))
        .find(|stem| stem.chars().count() >= SHORTEST_STEM)
}

/// "cancel" for "cancelling", "use" for "used". A wrong guess is no word, and so merges nothing.
pub fn verb_of_participle(word: &str) -> Option<String> {
    if let Some(root) = word.strip_suffix("ied").filter(|root| root.len() > 1) {
        return Some(format!("{root}y"));
    }
    let root = word.strip_suffix("ing").or(word.strip_suffix("ed"));
    let root = root.filter(|_| is_english(word) && !word.ends_with("eed"))?;
    let mut letters = root.chars().rev();
    let (last, second, third) = (letters.next()?, letters.next()?, letters.next());
    let syllables = root.split(|c| !is_vowel(c)).filter(|run| !run.is_empty());
    let syllables = syllables.count();
    if syllables == 0 || ends_with_any(root, &["ing", "ed"]) && root.len() > 5 {
        return None;
    }
    let doubled = last == second && root.len() > 3;
    if doubled && ("bdgmnprt".contains(last) || last == 'l' && syllables > 1 && third == Some('e'))
    {
        return Some(root[..root.len() - 1].to_owned());
    }
    let after_one_vowel = is_vowel(second) && !third.is_some_and(is_vowel);
    let lost_an_e = match last {
        'c' | 'u' | 'v' | 'z' => true,
        'g' => second != 'n' || ends_with_any(root, &["chang", "rang", "eng"]),
        'l' if !is_vowel(second) => !"lrw".contains(second),
        's' => second != 's',
        'w' | 'x' | 'y' => false,
        _ if is_vowel(last) || !after_one_vowel => false,
        _ => syllables == 1 || ends_with_any(root, &["at", "ut", "d", "in", "ir", "ur", "ar", "b"]),
    };
    Some(format!("{root}{}", if lost_an_e { "e" } else { "" }))
}
