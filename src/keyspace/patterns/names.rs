//! Keeps people's names out of patterns, where they have too few siblings to show as values.

use std::ops::Range;

use super::shape::{self, Atom, Slot};
use super::vocabulary;

/// The shape with `{word}` for each unknown field after a word such as `user` or `login`, or after
/// the known words that follow one: `login:attempts:ann`. `is_rare` says that it has few keys.
pub fn hide(mut shape: String, is_rare: bool) -> String {
    while let Some(name) = first_name(&shape, is_rare) {
        shape = shape::with_slot(&shape, name, Slot::Word);
    }
    shape
}

fn first_name(shape: &str, is_rare: bool) -> Option<Range<usize>> {
    let mut follows_person = false;
    for atom in shape::atoms(shape, 0) {
        let words = if atom.is_literal() { vocabulary::words(atom.body) } else { Vec::new() };
        let is_known = !words.is_empty() && words.iter().all(|word| vocabulary::is_known(word));
        if follows_person && atom.is_literal() && !is_known && !atom.continues_phrase() {
            let end = shape::value_end(shape, &atom);
            // The rules need to see `user:sync-lock` as a lock.
            let has_role =
                vocabulary::role_of(&vocabulary::words(&shape[atom.start..end])).is_some();
            let next = shape::atoms(shape, end).next();
            if !has_role && !next.is_some_and(|next| identifies(&next, is_rare)) {
                return Some(atom.start..end);
            }
        }
        follows_person = vocabulary::kinds().people.has_any(&words) || (follows_person && is_known);
    }
    None
}

/// Whether it says whose the key is, so that the word before it is a kind: `user:prefs:{int}`.
fn identifies(atom: &Atom, is_rare: bool) -> bool {
    match atom.slot() {
        // `ann1985` is one name.
        Some(Slot::Int) => !(atom.gap.is_empty() && is_rare),
        Some(Slot::Epoch | Slot::Time | Slot::Date | Slot::Window | Slot::Ip) | None => false,
        Some(_) => true,
    }
}
