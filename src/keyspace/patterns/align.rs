//! Lays a sequence of pieces over a text, for globs and for patterns alike.

use std::ops::Range;

use foldhash::HashSet;

/// Where each piece lies if, together, they cover the whole text. `lengths` says how many bytes
/// a piece could take from the start of what is left; longer takes are tried first.
pub fn align<P>(
    pieces: &[P],
    text: &[u8],
    lengths: impl Fn(&P, &[u8]) -> Range<usize>,
) -> Option<Vec<Range<usize>>> {
    let Some(first) = pieces.first() else {
        return text.is_empty().then(Vec::new);
    };
    let untried = lengths(first, text);
    if untried.is_empty() {
        return None;
    }
    // Each piece so far: where it starts, and the lengths not yet tried.
    let mut path = vec![(0, untried)];
    let mut visited = HashSet::default();
    loop {
        let (start, untried) = path.last_mut()?;
        let Some(end) = untried.next_back().map(|length| *start + length) else {
            path.pop();
            continue;
        };
        match pieces.get(path.len()) {
            None if end == text.len() => break,
            None => drop(path.pop()),
            Some(piece) => {
                let untried = lengths(piece, &text[end..]);
                if !untried.is_empty() && visited.insert((path.len(), end)) {
                    path.push((end, untried));
                }
            }
        }
    }
    let ends = path.iter().skip(1).map(|step| step.0).chain([text.len()]);
    Some(path.iter().zip(ends).map(|(step, end)| step.0..end).collect())
}

/// The lengths that a piece of fixed text can take.
pub fn exactly(literal: &str, rest: &[u8]) -> Range<usize> {
    literal.len()..literal.len() + usize::from(rest.starts_with(literal.as_bytes()))
}

/// The lengths that a piece made of one or more `allowed` bytes can take.
pub fn any_of(allowed: impl Fn(u8) -> bool, rest: &[u8]) -> Range<usize> {
    1..rest.iter().take_while(|&&byte| allowed(byte)).count() + 1
}
