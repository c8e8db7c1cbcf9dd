//! OpenTelemetry keeps a span's data in typed attributes. Here they become plain members.

use crate::logs::syntax::{Arena, Member, Value};

/// The record with its attributes, and those of its events, in place of `attributes`.
#[inline]
pub fn flatten<'a>(record: &[Member<'a>], arena: &'a Arena) -> Option<&'a mut [Member<'a>]> {
    let &(_, attributes) = record.iter().find(|(key, _)| *key == "attributes")?;
    let is_typed = attributes.items().first().is_some_and(|pair| !pair.get("key").is_null());
    if !is_typed && !attributes.members().iter().any(|(key, _)| key.contains('.')) {
        return None;
    }
    let mut flat = arena.vec(record.len() + attributes.items().len());
    flat.extend(record.iter().filter(|(key, _)| *key != "attributes"));
    let events =
        record.iter().filter(|(key, _)| *key == "events").flat_map(|(_, events)| events.items());
    for attributes in [attributes].into_iter().chain(events.map(|event| event.get("attributes"))) {
        flat.extend(attributes.members());
        flat.extend(attributes.items().iter().filter_map(|pair| member(*pair, arena)));
    }
    Some(flat.into_bump_slice_mut())
}

fn member<'a>(pair: Value<'a>, arena: &'a Arena) -> Option<Member<'a>> {
    match *pair.members() {
        [("key", key), ("value", value)] | [("value", value), ("key", key)] => {
            Some((key.scalar()?, untyped(value, arena)))
        }
        _ => None,
    }
}

fn untyped<'a>(typed: Value<'a>, arena: &'a Arena) -> Value<'a> {
    let Some(&(kind, value)) = typed.members().first() else {
        return Value::Null;
    };
    let values = || value.get("values").items().iter();
    match (kind, value) {
        ("intValue" | "int_value", Value::Text(digits)) => Value::Number(digits),
        ("arrayValue" | "array_value", _) => {
            Value::List(arena.collect(values().map(|item| untyped(*item, arena))))
        }
        ("kvlistValue" | "kvlist_value", _) => {
            Value::Object(arena.collect(values().filter_map(|pair| member(*pair, arena))))
        }
        _ => value,
    }
}
