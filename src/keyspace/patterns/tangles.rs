//! Makes one pattern of names that share a start and no structure after it.

use foldhash::HashMap;

use super::group::Groups;
use super::shape::{self, Slot};

/// More shapes than this after one start are no set of patterns that a person would write.
const MOST_SHAPES: usize = 64;
/// A shape with words of its own and one in this many of a tangle's keys is a real family.
const REAL_SHARE: u64 = 100;

/// A URL up to its query, unless that may hold a time. Else what comes before the first slot, if
/// words vary in the shape.
fn start(shape: &str) -> Option<&str> {
    if let Some(query) = shape.find('?').filter(|&at| shape[at..].contains('=')) {
        let may_be_polluted = shape::id_slots(&shape[query..]).any(Slot::may_be_volatile);
        return (!may_be_polluted).then(|| &shape[..=query]);
    }
    let first = shape.find(|c| Slot::of(c).is_some())?;
    let has_varying_words = shape.chars().filter_map(Slot::of).any(|slot| !slot.is_id());
    has_varying_words.then(|| &shape[..first])
}

pub fn cut(groups: Groups) -> Groups {
    let mut sizes = HashMap::<String, (usize, u64)>::default();
    for (shape, group) in &groups {
        if let Some(start) = start(shape) {
            let (shapes, keys) = sizes.entry(start.to_owned()).or_default();
            *shapes += 1;
            *keys += group.keys;
        }
    }
    let mut kept = Groups::new();
    for (mut shape, mut group) in groups {
        let tangle = start(&shape).filter(|&start| {
            let (shapes, keys) = sizes[start];
            let has_words = !start.ends_with('?')
                && shape::atoms(&shape, start.len()).any(|atom| atom.is_literal());
            shapes > MOST_SHAPES && !(has_words && group.keys * REAL_SHARE >= keys)
        });
        if let Some(start) = tangle {
            shape = format!("{start}{}", Slot::Rest.sign());
            group.ids.truncate(shape::id_slots(&shape).count());
        }
        super::group::join(&mut kept, shape, group);
    }
    kept
}
