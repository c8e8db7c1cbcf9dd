//! Keeps the number of shapes bounded while the scan runs, without losing a count.
//!
//! Shapes form a tree, atom by atom. The budget is shared out down the tree: a branch that needs
//! less than an equal share is kept whole, so rare keys keep their names beside crowded ones.
//! Where a branch over its share forks too widely, the words there become `{word}`; if that is not
//! enough, the branch is cut to `{rest}`. A branch that has lost detail counts as endless, so more
//! keys never undo a decision, and when it was taken does not matter.

use foldhash::HashMap;

use super::group::{self, Group, Groups};
use super::shape::{self, Atom, Slot};
use super::vocabulary;

pub const MOST_SHAPES: usize = 8192;
/// A fork is too wide when its branches would get fewer shapes each than this.
const LEAST_SHARE: usize = 32;
/// How many leading fields tell the first branches apart.
const OUTLINED_FIELDS: u32 = 6;
/// More folded keys than this, each alone in its group, are a crowd themselves.
const MOST_LONE_KEYS: usize = 32;

#[derive(Clone, Copy, PartialEq)]
enum Remedy {
    /// Words that mean nothing to the vocabulary become `{word}`.
    FoldUnknown,
    FoldAll,
    Cut,
}

impl Remedy {
    fn folds(self, atom: &Atom) -> bool {
        atom.is_literal() && (self == Self::FoldAll || !vocabulary::is_known(atom.body))
    }
}

/// The decisions so far. An address is a shape after them, behind one character for its outline.
#[derive(Default)]
pub struct Crowding {
    /// By the start of the addresses to which each applies.
    remedies: HashMap<String, Remedy>,
    /// A bit for each outline that has a remedy.
    crowded_outlines: u128,
    address: String,
}

/// Which of the first fields are words and which ids. Sorting by it first keeps `cache:user:{int}`
/// out of the crowd of `cache:{word}`.
fn outline(shape: &str) -> u8 {
    let (mut outline, mut after_word) = (1, false);
    for atom in shape::atoms(shape, 0) {
        if outline < 1 << OUTLINED_FIELDS && !(after_word && atom.continues_phrase()) {
            outline = outline * 2 + u8::from(atom.is_word());
        }
        after_word = atom.is_word();
    }
    outline
}

impl Crowding {
    /// Where keys of this shape are counted.
    pub fn address(&mut self, shape: &str) -> &str {
        let (address, outline) = (&mut self.address, outline(shape));
        address.clear();
        address.push(outline.into());
        let mut done = 0;
        while self.crowded_outlines & (1 << outline) != 0
            && let Some(atom) = shape::atoms(shape, done).next()
        {
            match self.remedies.get(address.as_str()) {
                Some(Remedy::Cut) => {
                    address.push(Slot::Rest.sign());
                    return address;
                }
                Some(remedy) if remedy.folds(&atom) => {
                    address.push_str(atom.gap);
                    address.push(Slot::Word.sign());
                    done = shape::value_end(shape, &atom);
                }
                _ => {
                    address.push_str(&shape[done..atom.end()]);
                    done = atom.end();
                }
            }
        }
        address.push_str(&shape[done..]);
        address
    }

    /// Brings the groups, by address, within the budget.
    pub fn relieve(&mut self, groups: impl Iterator<Item = (String, Group)>) -> Groups {
        let mut kept = Groups::new();
        let outlines = branches(groups, |_| 1);
        self.share_out(outlines, MOST_SHAPES, &mut kept);
        kept
    }

    fn share_out(&mut self, branches: Vec<Branch>, budget: usize, kept: &mut Groups) {
        let share = fair_share(branches.iter().map(Branch::need).collect(), budget);
        for branch in branches {
            if branch.need() <= share {
                group::join_all(kept, branch.groups);
            } else {
                self.thin(branch, share, kept);
            }
        }
    }

    fn thin(&mut self, Branch { stem, groups }: Branch, budget: usize, kept: &mut Groups) {
        let start = groups[0].0[..stem].to_owned();
        let (ended, groups): (Vec<_>, Vec<_>) =
            (groups.into_iter()).partition(|(address, _)| address.len() == stem);
        group::join_all(kept, ended);

        let mut fork = Fork::new(stem, groups.into_iter());
        if fork.count(|atom| atom.slot() == Some(Slot::Word)) > 0
            || fork.count(|atom| Remedy::FoldUnknown.folds(atom)) > (budget / LEAST_SHARE).max(1)
        {
            let mut remedy = self.remedies.get(&start).copied().unwrap_or(Remedy::FoldUnknown);
            fork = fork.folded(remedy);
            if fork.branches.len() > budget {
                remedy = Remedy::FoldAll;
                fork = fork.folded(remedy);
            }
            self.remember(&start, remedy);
        }
        let was_cut = |atom: &Atom| atom.gap.is_empty() && atom.slot() == Some(Slot::Rest);
        if fork.branches.len() <= budget && fork.count(was_cut) == 0 {
            return self.share_out(fork.branches, budget, kept);
        }
        self.remember(&start, Remedy::Cut);
        for (_, mut group) in fork.into_groups() {
            group.ids.truncate(shape::id_slots(&start).count());
            group::join(kept, format!("{start}{}", Slot::Rest.sign()), group);
        }
    }

    fn remember(&mut self, start: &str, remedy: Remedy) {
        self.crowded_outlines |= 1 << start.as_bytes()[0];
        self.remedies.insert(start.to_owned(), remedy);
    }
}

/// The branches that part after the first `stem` bytes of their addresses, one for each next atom.
struct Fork {
    stem: usize,
    branches: Vec<Branch>,
}

impl Fork {
    fn new(stem: usize, groups: impl Iterator<Item = (String, Group)>) -> Self {
        let end =
            |address: &str| shape::atoms(address, stem).next().map_or(stem, |atom| atom.end());
        Self { stem, branches: branches(groups, end) }
    }

    /// How many branches start with an atom that passes the test.
    fn count(&self, test: impl Fn(&Atom) -> bool) -> usize {
        let first_atoms = (self.branches.iter())
            .filter_map(|branch| shape::atoms(&branch.groups[0].0, self.stem).next());
        first_atoms.filter(test).count()
    }

    fn folded(self, remedy: Remedy) -> Self {
        let (stem, mut groups) = (self.stem, Groups::new());
        for (address, group) in self.into_groups() {
            let word = shape::atoms(&address, stem).next().filter(|atom| remedy.folds(atom));
            let range = word.map(|word| word.start..shape::value_end(&address, &word));
            let slotted = range.map(|range| shape::with_slot(&address, range, Slot::Word));
            group::join(&mut groups, slotted.unwrap_or(address), group);
        }
        Self::new(stem, groups.into_iter())
    }

    fn into_groups(self) -> impl Iterator<Item = (String, Group)> {
        self.branches.into_iter().flat_map(|branch| branch.groups)
    }
}

/// The groups whose addresses share their first `stem` bytes.
struct Branch {
    stem: usize,
    groups: Vec<(String, Group)>,
}

impl Branch {
    fn need(&self) -> usize {
        let lost = [Slot::Word.sign(), Slot::Rest.sign()];
        let has_lost_detail = |(address, _): &(String, _)| address[self.stem..].contains(lost);
        if self.groups.iter().any(has_lost_detail) { usize::MAX } else { self.groups.len() }
    }
}

fn branches(
    groups: impl Iterator<Item = (String, Group)>,
    stem_of: impl Fn(&str) -> usize,
) -> Vec<Branch> {
    let mut branches = HashMap::<String, Branch>::default();
    for (address, group) in groups {
        let stem = stem_of(&address);
        let branch = branches.entry(address[..stem].to_owned());
        let groups = Vec::with_capacity(1);
        branch.or_insert(Branch { stem, groups }).groups.push((address, group));
    }
    branches.into_values().collect()
}

/// The most that each may have so that all fit the budget, when small needs are met in full.
fn fair_share(mut needs: Vec<usize>, mut budget: usize) -> usize {
    needs.sort_unstable();
    for (met, &need) in needs.iter().enumerate() {
        let share = budget / (needs.len() - met);
        if need > share {
            return share;
        }
        budget -= need;
    }
    needs.last().copied().unwrap_or(0)
}

/// The groups by shape. One that was folded along with a crowd, but stayed alone, gets its own
/// words back.
pub fn shapes(by_address: Groups) -> Groups {
    let is_lone = |address: &str, group: &Group| {
        group.keys == 1 && group.only_shape.as_deref() != Some(&address[1..])
    };
    // With a TTL, and without: a leak must not lose its name to a crowd that expires.
    let mut lone_keys = [0, 0];
    for (_, group) in by_address.iter().filter(|(address, group)| is_lone(address, group)) {
        lone_keys[group.no_ttl as usize] += 1;
    }
    let mut groups = Groups::new();
    for (address, mut group) in by_address {
        let is_of_crowd =
            is_lone(&address, &group) && lone_keys[group.no_ttl as usize] > MOST_LONE_KEYS;
        let own = (group.only_shape.take())
            .filter(|own| !is_of_crowd && shape::id_slots(own).count() == group.ids.len());
        let shape = own.map_or_else(|| address[1..].to_owned(), String::from);
        group::join(&mut groups, shape, group);
    }
    groups
}
