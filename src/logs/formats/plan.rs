//! Finds a record's format and fields. Records with the same keys share the search.

use std::hash::{BuildHasher, Hasher};
use std::rc::Rc;

use foldhash::HashMap;

use super::table::{PLAIN, products};
use super::{Calls, Field, Fields, Format};
use crate::logs::syntax::{Arena, Member, Value, names};

/// Keys that never repeat must not fill the memory with plans.
const MAX_PLANS: usize = 4096;

/// Paths that the user gave, which come before a format's own.
pub type Mapping = [(Field, String)];

/// Where a path leads in records that have a certain list of keys.
enum Place<'o> {
    /// Into this member, and on along the rest of the path.
    Member(usize, &'o str),
    /// To members such as `path.0.role`, each with the offset at which its key leaves the path.
    Flattened(Vec<(usize, usize)>),
}

impl<'o> Place<'o> {
    fn all(path: &'o str, record: &[Member<'_>]) -> Vec<Self> {
        let keys = || record.iter().map(|member| member.0).enumerate();
        let inside = |(index, key)| Some(Self::Member(index, names::after(path, key)?));
        let beyond = |(index, key): (usize, &str)| {
            let mut dots = key.match_indices('.').take(8).map(|(dot, _)| dot);
            Some((index, dots.find(|&dot| names::same(path, &key[..dot]))? + 1))
        };
        let mut places: Vec<_> = keys().filter_map(inside).take(4).collect();
        let family: Vec<_> = keys().filter_map(beyond).collect();
        places.extend((!family.is_empty()).then_some(Self::Flattened(family)));
        places
    }

    /// Leaves strings that it had to parse parsed, for the next path that goes through them.
    #[inline]
    fn value<'a>(&self, record: &mut [Member<'a>], arena: &'a Arena) -> Value<'a> {
        match *self {
            Self::Member(index, "") => record[index].1,
            Self::Member(index, rest) => {
                record[index].1 = record[index].1.opened(arena);
                match record[index].1 {
                    Value::Text(_) => Value::Null,
                    container => container.at(rest, arena),
                }
            }
            Self::Flattened(ref family) => {
                let member = |&(index, offset): &(usize, usize)| {
                    let (key, value) = record[index];
                    (key.get(offset..).unwrap_or(""), value)
                };
                Value::nest(arena.collect(family.iter().map(member)), arena)
            }
        }
    }
}

struct Source<'o> {
    field: Field,
    path: &'o str,
    place: Place<'o>,
}

/// One bit for each field that a record has, and one for each source that gave a field.
#[derive(Clone, Copy, Default)]
pub struct SourceSet {
    pub fields: u64,
    sources: u64,
}

/// How to read records that have a certain list of keys.
pub struct Plan<'o> {
    pub format: &'static Format,
    /// The user said where the prompt is, and these records have that key.
    pub prompt_is_mapped: bool,
    sources: Vec<Source<'o>>,
    extras: Vec<Vec<Place<'o>>>,
}

impl<'o> Plan<'o> {
    fn new(record: &[Member<'_>], mapping: &'o Mapping, extras: &'o [String]) -> Self {
        let sources_of = |(field, path): (Field, &'o str)| {
            Place::all(path, record).into_iter().map(move |place| Source { field, path, place })
        };
        let is_input = |field| {
            matches!(field, Field::Prompt | Field::Request | Field::MaybePrompt | Field::Url)
        };
        let mapped = mapping.iter().map(|(field, path)| (*field, path.as_str()));
        let mut sources: Vec<_> = mapped.flat_map(sources_of).collect();
        let input_is_mapped = sources.iter().any(|source| is_input(source.field));
        let prompt_is_mapped = sources.iter().any(|source| source.field == Field::Prompt);

        let has_key = |name| record.iter().any(|(key, _)| names::same(name, key));
        let is_met = |key: &'static str| {
            key.strip_prefix('!').map_or_else(|| has_key(key), |key| !has_key(key))
        };
        let format = products()
            .filter(|format| !(input_is_mapped && matches!(format.calls, Calls::None)))
            .find(|format| format.markers.iter().any(|keys| keys.split(' ').all(is_met)))
            .unwrap_or(&PLAIN);
        // A field that the user mapped is not looked for under the usual names as well.
        let is_replaced = |field: Field| {
            let replaces =
                |&(mapped, _): &(Field, _)| mapped == field || is_input(mapped) && is_input(field);
            format.is_plain() && mapping.iter().any(replaces)
        };
        let own = format.paths.iter().filter(|(field, _)| !is_replaced(*field));
        let own = own.flat_map(|&(field, paths)| paths.split(' ').map(move |path| (field, path)));
        sources.extend(own.flat_map(sources_of));

        let has = |field| sources.iter().any(|source| source.field == field);
        if has(Field::Prompt) || has(Field::Request) || !has(Field::Response) || has_key("level") {
            sources.retain(|source| source.field != Field::MaybePrompt);
        }
        let extras = extras.iter().map(|path| Place::all(path, record)).collect();
        Self { format, prompt_is_mapped, sources, extras }
    }

    /// Whether the records have a key for `field`, be it empty or not.
    pub fn has(&self, field: Field) -> bool {
        let is_key = |source: &Source<'_>| {
            matches!(source.place, Place::Member(_, "") | Place::Flattened(_))
        };
        self.sources.iter().any(|source| source.field == field && is_key(source))
    }

    /// How many of the keys mean something.
    pub fn known_keys(&self) -> usize {
        self.sources.len()
    }

    /// Picks the fields out of a record into `fields`, and says where they were found.
    #[inline]
    pub fn fill<'a>(
        &self,
        fields: &mut Fields<'a>,
        record: &mut [Member<'a>],
        arena: &'a Arena,
    ) -> SourceSet
    where
        'o: 'a,
    {
        let (mut found, mut params) = (SourceSet::default(), arena.vec(0));
        for (index, &Source { field, path, ref place }) in self.sources.iter().enumerate() {
            if found.fields >> field as usize & 1 == 1 {
                continue;
            }
            let mut value = place.value(record, arena);
            if value.is_blank() {
                // An empty answer is an answer, and a hit field that is null tells of a miss.
                value = match (field, value, place) {
                    _ if !fields[field].is_null() => continue,
                    (Field::Response, Value::Text(""), _)
                    | (Field::Hit | Field::HitOrigin, _, Place::Member(_, "")) => Value::Text(""),
                    _ => continue,
                };
            } else if field == Field::Param {
                params.push((path.rsplit('.').next().unwrap_or(path), value));
                continue;
            } else {
                found.fields |= 1 << field as usize;
                found.sources |= 1_u64.checked_shl(index as u32).unwrap_or(0);
            }
            fields[field] = value;
        }
        if !params.is_empty() {
            fields[Field::Param] = Value::Object(params.into_bump_slice());
        }
        found
    }

    pub fn paths(&self, found: SourceSet) -> impl Iterator<Item = (Field, &'o str)> {
        let used = self
            .sources
            .iter()
            .zip(0..64)
            .filter(move |(_, index)| found.sources >> index & 1 == 1);
        used.map(|(source, _)| (source.field, source.path))
    }

    /// The values of the extra fields that were asked for.
    pub fn extras<'a>(
        &self,
        record: &mut [Member<'a>],
        arena: &'a Arena,
    ) -> impl Iterator<Item = Option<Value<'a>>> {
        self.extras.iter().map(move |places| {
            let mut values = places.iter().map(|place| place.value(record, arena));
            values.find(|value| !value.is_null())
        })
    }
}

/// The plans made so far, by the hash of their keys.
pub struct Plans<'o> {
    mapping: &'o Mapping,
    extras: &'o [String],
    known: HashMap<u64, Rc<Plan<'o>>>,
}

impl<'o> Plans<'o> {
    pub fn new(mapping: &'o Mapping, extras: &'o [String]) -> Self {
        Self { mapping, extras, known: HashMap::default() }
    }

    #[inline]
    pub fn of(&mut self, record: &[Member<'_>]) -> Rc<Plan<'o>> {
        let mut hasher = self.known.hasher().build_hasher();
        hasher.write_usize(record.len());
        for (key, _) in record {
            hasher.write(key.as_bytes());
        }
        if self.known.len() == MAX_PLANS {
            self.known.clear();
        }
        let new_plan = || Rc::new(Plan::new(record, self.mapping, self.extras));
        Rc::clone(self.known.entry(hasher.finish()).or_insert_with(new_plan))
    }
}
