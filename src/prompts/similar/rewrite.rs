//! One pass of phrase replacement: leftmost first, then longest.

use foldhash::HashMap;

use super::terms::Term;
use super::tokens::Token;

#[derive(Clone, Debug)]
pub enum Action {
    Replace(Vec<Token>),
    /// Leave the phrase alone in this pass.
    Skip,
    /// Leave the phrase alone in every pass.
    Fix,
    /// The prompt is about its own wording, so none of it may change.
    Verbatim,
}

/// A phrase, and whether it must open or close the prompt.
pub struct Phrase {
    pub terms: Vec<Term>,
    pub opens: bool,
    pub closes: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Unchanged,
    Changed,
    Verbatim,
}

#[derive(Clone, Debug, Default)]
struct Node {
    anywhere: Option<Action>,
    at_end: Option<Action>,
}

const ANYWHERE: u32 = 0;
const AT_START: u32 = 1;

/// A trie of phrases.
#[derive(Clone, Debug)]
pub struct Pass {
    nodes: Vec<Node>,
    edges: HashMap<(u32, Term), u32>,
    /// By term: whether a phrase starts with it. Most words start none.
    starts: Vec<bool>,
}

impl Default for Pass {
    fn default() -> Self {
        Self { nodes: vec![Node::default(); 2], edges: HashMap::default(), starts: Vec::new() }
    }
}

impl Pass {
    /// Of two rules for one phrase, the first stays.
    pub fn add(&mut self, phrase: &Phrase, action: &Action) {
        let Some(first) = phrase.terms.first() else {
            return;
        };
        self.starts.resize(self.starts.len().max(first.index() + 1), false);
        self.starts[first.index()] = true;
        let mut node = if phrase.opens { AT_START } else { ANYWHERE };
        for &term in &phrase.terms {
            node = *self.edges.entry((node, term)).or_insert_with(|| {
                self.nodes.push(Node::default());
                self.nodes.len() as u32 - 1
            });
        }
        let node = &mut self.nodes[node as usize];
        let slot = if phrase.closes { &mut node.at_end } else { &mut node.anywhere };
        slot.get_or_insert_with(|| action.clone());
    }

    /// Rewrites `tokens`, with `spare` as working space.
    pub fn apply(&self, tokens: &mut Vec<Token>, spare: &mut Vec<Token>) -> Outcome {
        let may_start = |token: &Token| self.starts.get(token.term.index()) == Some(&true);
        let mut outcome = Outcome::Unchanged;
        let mut rest = &tokens[..];
        spare.clear();
        while let Some(skipped) = rest.iter().position(may_start) {
            spare.extend_from_slice(&rest[..skipped]);
            rest = &rest[skipped..];
            let opening = spare.is_empty().then(|| self.longest(AT_START, rest));
            let (length, action) = (self.longest(ANYWHERE, rest).into_iter())
                .chain(opening.flatten())
                .max_by_key(|(length, _)| *length)
                .unwrap_or((1, &Action::Skip));
            let phrase = &rest[..length];
            match action {
                Action::Replace(replacement) => {
                    spare.extend_from_slice(replacement);
                    outcome = Outcome::Changed;
                }
                Action::Skip => spare.extend_from_slice(phrase),
                Action::Fix => spare.extend(phrase.iter().map(|token| token.fix())),
                Action::Verbatim => return Outcome::Verbatim,
            }
            rest = &rest[length..];
        }
        if rest.len() < tokens.len() {
            spare.extend_from_slice(rest);
            std::mem::swap(tokens, spare);
        }
        outcome
    }

    fn longest(&self, root: u32, tokens: &[Token]) -> Option<(usize, &Action)> {
        let (mut at, mut found) = (root, None);
        for (token, length) in tokens.iter().take_while(|token| !token.fixed).zip(1..) {
            let Some(&next) = self.edges.get(&(at, token.term)) else {
                break;
            };
            at = next;
            let node = &self.nodes[at as usize];
            let at_end = node.at_end.as_ref().filter(|_| length == tokens.len());
            let action = at_end.or(node.anywhere.as_ref());
            found = action.map(|action| (length, action)).or(found);
        }
        found
    }
}
