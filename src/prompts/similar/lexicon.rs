//! The word lists and the user's settings, compiled into passes.

use super::rewrite::{Action, Pass, Phrase};
use super::terms::{Class, Term, Terms};
use super::tokens::{Token, split, tokenize};
use crate::config::matching::MatchSettings;
use crate::prompts::normalize::prose;
use crate::prompts::word_list;

pub const LISTS: [&str; 3] =
    [include_str!("en.txt"), include_str!("zh.txt"), include_str!("ru.txt")];

/// The passes stand in the order in which they run. `en.txt` says what belongs in each.
#[derive(Default)]
pub struct Lexicon {
    pub terms: Terms,
    pub own: Pass,
    pub keep: Pass,
    pub spelling: Pass,
    pub fillers: Pass,
    pub synonyms: Pass,
    pub phrases: Pass,
    pub compounds: Pass,
    pub statement: Pass,
    pub grammar: Pass,
    pub first_person: Pass,
    pub complaint: Pass,
}

impl Lexicon {
    pub fn new(settings: &MatchSettings) -> Self {
        let mut lexicon = Self::default();
        // Stems are settled first, since every rule is stored by them.
        for list in LISTS {
            for word in word_list::section(list, "unchanged") {
                lexicon.terms.intern_unchanged(&word);
            }
        }
        lexicon.add_settings(settings);
        for (section, line) in LISTS.into_iter().flat_map(word_list::lines) {
            lexicon.add_line(section, line);
        }
        lexicon
    }

    fn add_settings(&mut self, settings: &MatchSettings) {
        let kept: Vec<_> = settings.keep.iter().map(|text| prose(text)).collect();
        for text in &kept {
            split(text, |word| {
                self.terms.intern_unchanged(word);
            });
        }
        for group in &settings.synonyms {
            let Some(first) = group.first() else { continue };
            let action = Action::Replace(self.tokens(&prose(first)));
            group.iter().for_each(|text| self.add_own(text, &action));
        }
        for text in &settings.fillers {
            self.add_own(text, &Action::Replace(Vec::new()));
        }
        for text in &kept {
            let phrase = self.phrase(text);
            self.keep.add(&phrase, &Action::Fix);
        }
    }

    fn add_own(&mut self, text: &str, action: &Action) {
        let phrase = self.phrase(&prose(text));
        self.own.add(&phrase, action);
    }

    fn add_line(&mut self, section: &str, line: &str) {
        match (section, section.parse::<Class>()) {
            ("unchanged", _) => {}
            ("compounds", _) => word_list::phrases(line).for_each(|it| _ = self.add_compound(&it)),
            (_, Ok(class)) => {
                for words in word_list::phrases(line) {
                    let term = self.add_compound(&words);
                    self.terms.classify(term, class);
                }
            }
            _ => self.add_rule(section, line),
        }
    }

    fn add_rule(&mut self, section: &str, line: &str) {
        let (patterns, replacement) = line.split_once("=>").unwrap_or((line, ""));
        let action = match (section, replacement.trim()) {
            ("keep", _) => Action::Fix,
            ("verbatim", _) => Action::Verbatim,
            (_, "same") => Action::Skip,
            (_, replacement) => Action::Replace(self.tokens(replacement)),
        };
        for pattern in word_list::phrases(patterns) {
            let phrase = Phrase {
                opens: pattern.starts_with('^'),
                closes: pattern.ends_with('$'),
                ..self.phrase(pattern.trim_matches(['^', '$']))
            };
            self.pass(section).add(&phrase, &action);
        }
    }

    fn pass(&mut self, section: &str) -> &mut Pass {
        match section {
            "keep" | "verbatim" => &mut self.keep,
            "spelling" => &mut self.spelling,
            "fillers" => &mut self.fillers,
            "synonyms" => &mut self.synonyms,
            "phrases" => &mut self.phrases,
            "statement" => &mut self.statement,
            "grammar" => &mut self.grammar,
            "first person grammar" => &mut self.first_person,
            "complaint" => &mut self.complaint,
            _ => unreachable!("a built-in word list has the unknown section [{section}]"),
        }
    }

    /// The one term that stands for these words, once the `compounds` pass has run.
    fn add_compound(&mut self, words: &str) -> Term {
        let term = self.terms.intern(words);
        let phrase = self.phrase(words);
        if phrase.terms.len() > 1 {
            let joined = vec![Token::new(term, &self.terms)];
            self.compounds.add(&phrase, &Action::Replace(joined));
        }
        term
    }

    fn tokens(&mut self, text: &str) -> Vec<Token> {
        let mut tokens = Vec::new();
        tokenize(text, &mut self.terms, &mut tokens);
        tokens
    }

    fn phrase(&mut self, text: &str) -> Phrase {
        Phrase {
            terms: self.tokens(text).iter().map(|token| token.term).collect(),
            opens: false,
            closes: false,
        }
    }
}
