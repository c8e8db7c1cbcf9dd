//! The format of the built-in word lists.
//!
//! `[name]` opens a section and `#` a comment line. Commas separate phrases. Within a phrase,
//! `a/b` is either word and `a?` is a word that may be absent. Chinese is written with spaces
//! between such choices, which are not part of the phrase.

use super::script::is_unspaced;

/// Each line that holds phrases, after the name of its section.
pub fn lines(list: &str) -> impl Iterator<Item = (&str, &str)> {
    let mut section = "";
    list.lines().map(str::trim).filter_map(move |line| {
        if let Some(name) = line.strip_prefix('[') {
            section = name.trim_end_matches(']');
            return None;
        }
        (!line.is_empty() && !line.starts_with('#')).then_some((section, line))
    })
}

/// Every phrase that a line stands for.
pub fn phrases(line: &str) -> impl Iterator<Item = String> {
    line.split(',').flat_map(expand).filter(|phrase| !phrase.is_empty())
}

/// Every phrase of one section.
pub fn section<'a>(list: &'a str, name: &'a str) -> impl Iterator<Item = String> + 'a {
    lines(list).filter(move |(section, _)| *section == name).flat_map(|(_, line)| phrases(line))
}

fn expand(pattern: &str) -> Vec<String> {
    let mut phrases = vec![String::new()];
    for slot in pattern.split_whitespace() {
        let required = slot.strip_suffix('?');
        let choices = required.unwrap_or(slot).split('/');
        phrases = choices
            .chain(required.map(|_| ""))
            .flat_map(|word| phrases.iter().map(move |start| join(start, word)))
            .collect();
    }
    phrases
}

fn join(start: &str, word: &str) -> String {
    let touching = start.is_empty()
        || word.is_empty()
        || start.ends_with(is_unspaced)
        || word.starts_with(is_unspaced);
    [start, if touching { "" } else { " " }, word].concat()
}

#[cfg(test)]
mod tests {
    #[test]
    fn choices_and_optional_words_multiply() {
        let list = "# note\n[a]\nhow do/can i?, 我 的? 订单\n[b]\nother";
        let mut phrases: Vec<_> = super::section(list, "a").collect();
        phrases.sort();
        let expected = "how can|how can i|how do|how do i|我的订单|我订单";
        assert_eq!(phrases.join("|"), expected);
    }
}
