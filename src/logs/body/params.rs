//! The parameters that change an answer, spelled one way.

use bumpalo::collections::Vec as ArenaVec;

use crate::logs::syntax::names::Folded;
use crate::logs::syntax::number::{self, Marks};
use crate::logs::syntax::{Arena, Member, Value, json};

pub struct Params<'a> {
    arena: &'a Arena,
    kept: ArenaVec<'a, Member<'a>>,
    pub model: Value<'a>,
    pub user: Value<'a>,
}

impl<'a> Params<'a> {
    pub fn new(arena: &'a Arena) -> Self {
        Self {
            arena,
            kept: arena.vec(0),
            model: Value::Null,
            user: Value::Null,
        }
    }

    pub fn extend(&mut self, params: Value<'a>) {
        for &(key, value) in params.members() {
            self.add(key, value);
        }
    }

    pub fn add(&mut self, key: &'a str, value: Value<'a>) {
        if value.is_blank() {
            return;
        }
        match Folded::new(key).as_bytes() {
            b"model" | b"modelname" | b"modelid" => self.model = self.model.or(value),
            b"user" | b"userid" | b"safetyidentifier" => self.user = self.user.or(value),
            b"metadata" => self.user = self.user.or(value.get("user_id")),
            b"generationconfig" | b"inferenceconfig" | b"extrabody" | b"modelkwargs" => {
                self.extend(value)
            }
            name if is_incidental(name) || key == "_type" => {}
            _ => self.kept.push((key, self.typed(value))),
        }
    }

    /// Undoes the storing of a value as text.
    fn typed(&self, value: Value<'a>) -> Value<'a> {
        let Value::Text(text) = value else {
            return value;
        };
        let is_number = text.len() < 10
            && text
                .bytes()
                .all(|byte| matches!(byte, b'0'..=b'9' | b'.' | b','));
        match number::quantity(value, Marks::Decimal) {
            Ok(Some(_)) if is_number => Value::Number(self.arena.text(|out| {
                out.extend(
                    text.bytes()
                        .map(|byte| if byte == b',' { b'.' } else { byte }),
                );
            })),
            _ => json::embedded(text, self.arena).unwrap_or(value),
        }
    }

    pub fn into_text(mut self) -> &'a str {
        if self.kept.is_empty() {
            return "";
        }
        self.kept.sort_by_key(|member| member.0);
        self.kept.dedup_by_key(|member| member.0);
        Value::Object(self.kept.into_bump_slice()).to_text(self.arena)
    }
}

/// Whether a parameter concerns delivery, billing, tracing or credentials, and not the answer.
fn is_incidental(name: &[u8]) -> bool {
    const PREFIXES: [&[u8]; 7] = [
        b"stream",
        b"litellm",
        b"utm",
        b"cache",
        b"promptcache",
        b"aws",
        b"langsmith",
    ];
    const SUFFIXES: [&[u8]; 7] = [
        b"headers",
        b"apikey",
        b"secret",
        b"timeout",
        b"retries",
        b"metadata",
        b"apiversion",
    ];
    let is_named = matches!(
        name,
        b"" | b"id"
            | b"requestid"
            | b"sessionid"
            | b"traceid"
            | b"correlationid"
            | b"conversationid"
            | b"messageid"
            | b"session"
            | b"labels"
            | b"tags"
            | b"store"
            | b"background"
            | b"servicetier"
            | b"keepalive"
            | b"isstream"
            | b"isstreaming"
            | b"anthropicversion"
            | b"apibase"
            | b"baseurl"
            | b"key"
            | b"token"
            | b"accesstoken"
            | b"authorization"
            | b"password"
            | b"secretfields"
            | b"proxyserverrequest"
            | b"method"
            | b"timestamp"
            | b"ts"
            | b"ip"
            | b"useragent"
    );
    is_named
        || PREFIXES.iter().any(|start| name.starts_with(start))
        || SUFFIXES.iter().any(|end| name.ends_with(end))
}
