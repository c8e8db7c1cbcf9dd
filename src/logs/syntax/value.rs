//! The tree that a record is parsed into. It borrows the log's text, and what it cannot borrow
//! lives in an arena that is reused for the next record.

use std::cell::Cell;
use std::io::Write;

use bumpalo::Bump;
use bumpalo::collections::Vec as ArenaVec;

use super::{access, json, names};

/// Memory for one record.
#[derive(Default)]
pub struct Arena {
    bump: Bump,
    scratch: Cell<Vec<u8>>,
}

impl Arena {
    pub fn reset(&mut self) {
        self.bump.reset();
    }

    #[inline]
    pub fn vec<T>(&self, capacity: usize) -> ArenaVec<'_, T> {
        ArenaVec::with_capacity_in(capacity, &self.bump)
    }

    #[inline]
    pub fn copy<T: Copy>(&self, items: &[T]) -> &mut [T] {
        self.bump.alloc_slice_copy(items)
    }

    #[inline]
    pub fn collect<T>(&self, items: impl IntoIterator<Item = T>) -> &mut [T] {
        let items = items.into_iter();
        let (least, most) = items.size_hint();
        let mut all = self.vec(most.unwrap_or(least + 4));
        items.for_each(|item| all.push(item));
        all.into_bump_slice_mut()
    }

    /// Keeps the text that `write` produces.
    pub fn text(&self, write: impl FnOnce(&mut Vec<u8>)) -> &str {
        let mut bytes = self.scratch.take();
        bytes.clear();
        write(&mut bytes);
        let text = match simdutf8::basic::from_utf8(&bytes) {
            Ok(text) => self.bump.alloc_str(text),
            Err(_) => self.bump.alloc_str(&String::from_utf8_lossy(&bytes)),
        };
        self.scratch.set(bytes);
        text
    }

    #[inline]
    pub fn join<'a>(&'a self, pieces: &[&'a str], separator: &str) -> &'a str {
        match pieces {
            [] => "",
            [only] => only,
            [first, rest @ ..] => self.text(|out| {
                out.extend_from_slice(first.as_bytes());
                for piece in rest {
                    out.extend_from_slice(separator.as_bytes());
                    out.extend_from_slice(piece.as_bytes());
                }
            }),
        }
    }
}

// A `bool` inside would sit beside the tag, and make every copy of a value markedly slower.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Value<'a> {
    #[default]
    Null,
    True,
    False,
    /// As it was written, since times in nanoseconds do not fit a float.
    Number(&'a str),
    Text(&'a str),
    List(&'a [Value<'a>]),
    Object(&'a [Member<'a>]),
}

pub type Member<'a> = (&'a str, Value<'a>);

impl<'a> Value<'a> {
    #[inline]
    pub fn is_null(self) -> bool {
        matches!(self, Self::Null)
    }

    /// Whether it holds nothing, in any of the ways in which logs say so.
    #[inline]
    pub fn is_blank(self) -> bool {
        matches!(
            self,
            Self::Null
                | Self::Text("" | "-" | "{}" | "[]" | "null")
                | Self::List([])
                | Self::Object([])
        )
    }

    /// This value, or `other` if it is blank.
    #[inline]
    pub fn or(self, other: Self) -> Self {
        if self.is_blank() { other } else { self }
    }

    /// The text of a string, a number or a boolean.
    #[inline]
    pub fn scalar(self) -> Option<&'a str> {
        match self {
            Self::Text(text) | Self::Number(text) => Some(text),
            Self::True => Some("true"),
            Self::False => Some("false"),
            _ => None,
        }
    }

    /// A name or an id, without the spaces around it.
    #[inline]
    pub fn label(self) -> Option<&'a str> {
        self.scalar().map(str::trim_ascii).filter(|text| !text.is_empty())
    }

    #[inline]
    pub fn members(self) -> &'a [Member<'a>] {
        match self {
            Self::Object(members) => members,
            _ => &[],
        }
    }

    #[inline]
    pub fn items(self) -> &'a [Value<'a>] {
        match self {
            Self::List(items) => items,
            _ => &[],
        }
    }

    #[inline]
    pub fn get(self, name: &str) -> Self {
        let found = self.members().iter().find(|(key, _)| names::same(name, key));
        found.map_or(Self::Null, |member| member.1)
    }

    /// The first member with one of `names` that is not blank.
    pub fn first_of(self, names: &[&str]) -> Self {
        let mut values = names.iter().map(|name| self.get(name));
        values.find(|value| !value.is_blank()).unwrap_or_default()
    }

    /// What a string holds, if that is JSON (even quoted twice) or a URL with a query.
    #[inline(always)]
    pub fn opened(self, arena: &'a Arena) -> Self {
        match self {
            Self::Text(text) if json::may_be_embedded(text) => {
                json::embedded(text, arena).unwrap_or(self)
            }
            Self::Text(text) if access::may_be_url(text) => {
                access::query(text, arena).unwrap_or(self)
            }
            _ => self,
        }
    }

    /// Follows a dotted path through objects, lists and strings that hold either. `*` stands for
    /// any member, and `-1` for a list's last item.
    pub fn at(self, path: &str, arena: &'a Arena) -> Self {
        if path.is_empty() {
            return self;
        }
        let found = match self.opened(arena) {
            Self::Object(members) => members.iter().find_map(|(key, value)| {
                let rest = path.strip_prefix("*.").or_else(|| names::after(path, key))?;
                Some(value.at(rest, arena)).filter(|value| !value.is_null())
            }),
            Self::List(items) => {
                let (step, beyond) = path.split_once('.').unwrap_or((path, ""));
                let item = |index: isize| {
                    items.get(if index < 0 { items.len() } else { 0 }.checked_add_signed(index)?)
                };
                step.parse().ok().and_then(item).map(|item| item.at(beyond, arena))
            }
            _ => None,
        };
        found.unwrap_or_default()
    }

    /// Rebuilds the tree that was flattened into keys such as `0.role` and `0.content`.
    pub fn nest(flat: &mut [Member<'a>], arena: &'a Arena) -> Self {
        fn step(key: &str) -> (Option<u32>, &str) {
            let step = key.split_once('.').map_or(key, |(step, _)| step);
            (step.parse().ok(), step)
        }
        flat.sort_by_key(|(key, _)| step(key));
        let mut members = arena.vec(flat.len());
        for family in flat.chunk_by_mut(|a, b| step(a.0) == step(b.0)) {
            let name = step(family[0].0).1;
            for (key, _) in family.iter_mut() {
                *key = key.get(name.len() + 1..).unwrap_or("");
            }
            let is_leaf = |key: &str| key.is_empty() || key.len() > json::MAX_DEPTH;
            members.push(match family.iter().find(|(key, _)| is_leaf(key)) {
                Some(&(_, value)) => (name, value),
                None => (name, Self::nest(family, arena)),
            });
        }
        members.retain(|(_, value)| !matches!(value, Self::Null | Self::List([])));
        let items = members.iter().filter(|(key, _)| step(key).0.is_some());
        if members.is_empty() || items.clone().next().is_some() {
            Self::List(arena.collect(items.map(|member| member.1)))
        } else {
            Self::Object(members.into_bump_slice())
        }
    }

    /// A string as it is, and anything else spelled one way.
    pub fn to_text(self, arena: &'a Arena) -> &'a str {
        match self {
            Self::Text(text) => text,
            _ => arena.text(|out| self.spell(out, arena)),
        }
    }

    /// Writes it like JSON, with keys in order, numbers in their shortest form and no escapes.
    fn spell(self, out: &mut Vec<u8>, arena: &'a Arena) {
        match self {
            Self::Null => out.extend_from_slice(b"null"),
            Self::True => out.extend_from_slice(b"true"),
            Self::False => out.extend_from_slice(b"false"),
            Self::Number(text) => match text.contains(['.', 'e', 'E']).then(|| text.parse::<f64>())
            {
                // Writing to a vector cannot fail.
                Some(Ok(number)) => drop(write!(out, "{number}")),
                _ => out.extend_from_slice(text.as_bytes()),
            },
            Self::Text(text) => {
                out.push(b'"');
                out.extend_from_slice(text.as_bytes());
                out.push(b'"');
            }
            Self::List(items) => spell_each(out, *b"[]", items, |out, item| item.spell(out, arena)),
            Self::Object(members) => {
                let members = arena.copy(members);
                members.sort_by_key(|member| member.0);
                spell_each(out, *b"{}", members, |out, (key, value)| {
                    Self::Text(key).spell(out, arena);
                    out.push(b':');
                    value.spell(out, arena);
                });
            }
        }
    }
}

fn spell_each<T>(
    out: &mut Vec<u8>,
    brackets: [u8; 2],
    items: &[T],
    spell: impl Fn(&mut Vec<u8>, &T),
) {
    out.push(brackets[0]);
    for (index, item) in items.iter().enumerate() {
        if index > 0 {
            out.push(b',');
        }
        spell(out, item);
    }
    out.push(brackets[1]);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_pass_through_lists_strings_and_queries() {
        let arena = Arena::default();
        let text = r#"{"Req":{"body":"{\"q\":[1,2,3]}","url":"/ask?q=a+b"},"x.y":{"z":4}}"#;
        let record = json::parse(text, &arena).unwrap().0;
        for (path, found) in [
            ("req.body.q.0", Some("1")),
            ("req.body.q.-1", Some("3")),
            ("req.body.q.-4", None),
            ("req.url.q", Some("a b")),
            ("*.z", Some("4")),
            ("x.y.z", Some("4")),
        ] {
            assert_eq!(record.at(path, &arena).scalar(), found, "{path}");
        }
    }

    #[test]
    fn flattened_lists_are_ordered_by_number() {
        let arena = Arena::default();
        let mut flat = ["10.b", "2.b", "2.a.0"].map(|key| (key, Value::Text(key)));
        assert_eq!(
            Value::nest(&mut flat, &arena).to_text(&arena),
            r#"[{"a":["2.a.0"],"b":"2.b"},{"b":"10.b"}]"#
        );
    }
}
