//! One pass of phrase replacement: leftmost first, then longest.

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

/// An index into [`Pass::nodes`].
type NodeId = u32;

#[derive(Debug, Default)]
struct Node {
    /// Sorted by term.
    next: Vec<(Term, NodeId)>,
    anywhere: Option<Action>,
    at_end: Option<Action>,
}

/// Where the phrases with one first word begin.
#[derive(Clone, Copy, Debug, Default)]
struct Roots {
    anywhere: Option<NodeId>,
    at_start: Option<NodeId>,
}

/// A trie of phrases.
#[derive(Debug, Default)]
pub struct Pass {
    /// By term, since every word is looked up here in every pass.
    roots: Vec<Roots>,
    nodes: Vec<Node>,
}

impl Pass {
    /// Of two rules for one phrase, the first stays.
    pub fn add(&mut self, phrase: &Phrase, action: &Action) {
        let Some((first, rest)) = phrase.terms.split_first() else {
            return;
        };
        self.roots.resize(self.roots.len().max(first.index() + 1), Roots::default());
        let roots = &mut self.roots[first.index()];
        let root = if phrase.opens { &mut roots.at_start } else { &mut roots.anywhere };
        let root = *root.get_or_insert_with(|| push_node(&mut self.nodes));
        let last = rest.iter().fold(root, |node, &term| self.add_child(node, term));
        let last = &mut self.nodes[last as usize];
        let slot = if phrase.closes { &mut last.at_end } else { &mut last.anywhere };
        slot.get_or_insert_with(|| action.clone());
    }

    fn add_child(&mut self, parent: NodeId, term: Term) -> NodeId {
        self.nodes[parent as usize].child(term).unwrap_or_else(|| {
            let child = push_node(&mut self.nodes);
            let next = &mut self.nodes[parent as usize].next;
            next.insert(next.partition_point(|(known, _)| *known < term), (term, child));
            child
        })
    }

    /// Rewrites `tokens`, with `spare` as working space.
    pub fn apply(&self, tokens: &mut Vec<Token>, spare: &mut Vec<Token>) -> Outcome {
        // Most passes replace nothing, so tokens are copied only as far as the last replacement.
        let (mut at, mut copied) = (0, 0);
        spare.clear();
        while at < tokens.len() {
            let is_start = at == copied && spare.is_empty();
            let Some((length, action)) = self.find(&tokens[at..], is_start) else {
                at += 1;
                continue;
            };
            let end = at + length;
            match action {
                Action::Replace(replacement) => {
                    spare.extend_from_slice(&tokens[copied..at]);
                    spare.extend_from_slice(replacement);
                    copied = end;
                }
                Action::Skip => {}
                Action::Fix => tokens[at..end].iter_mut().for_each(|token| *token = token.fix()),
                Action::Verbatim => return Outcome::Verbatim,
            }
            at = end;
        }
        if copied == 0 {
            return Outcome::Unchanged;
        }
        spare.extend_from_slice(&tokens[copied..]);
        std::mem::swap(tokens, spare);
        Outcome::Changed
    }

    /// The longest phrase with which `tokens` begin. One that is tied to the start wins a draw.
    #[inline]
    fn find(&self, tokens: &[Token], is_start: bool) -> Option<(usize, &Action)> {
        let roots = self.roots.get(tokens[0].term.index()).filter(|_| !tokens[0].fixed)?;
        let anywhere = roots.anywhere.and_then(|root| self.longest(root, tokens));
        let Some(root) = roots.at_start.filter(|_| is_start) else {
            return anywhere;
        };
        anywhere.into_iter().chain(self.longest(root, tokens)).max_by_key(|(length, _)| *length)
    }

    /// `root` stands for the first of `tokens`.
    fn longest(&self, root: NodeId, tokens: &[Token]) -> Option<(usize, &Action)> {
        let (mut node, mut length, mut found) = (&self.nodes[root as usize], 1, None);
        loop {
            let next = tokens.get(length);
            let at_end = node.at_end.as_ref().filter(|_| next.is_none());
            if let Some(action) = at_end.or(node.anywhere.as_ref()) {
                found = Some((length, action));
            }
            match next.filter(|token| !token.fixed).and_then(|token| node.child(token.term)) {
                Some(child) => (node, length) = (&self.nodes[child as usize], length + 1),
                None => return found,
            }
        }
    }
}

impl Node {
    fn child(&self, term: Term) -> Option<NodeId> {
        let at = self.next.binary_search_by_key(&term, |(known, _)| *known).ok()?;
        Some(self.next[at].1)
    }
}

fn push_node(nodes: &mut Vec<Node>) -> NodeId {
    nodes.push(Node::default());
    nodes.len() as NodeId - 1
}
