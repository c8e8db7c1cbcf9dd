//! The parameters that change an answer, spelled one way.

use bumpalo::collections::Vec as ArenaVec;

use crate::logs::syntax::number::{self, Marks};
use crate::logs::syntax::{Arena, Member, Value, json, names};

pub struct Params<'a> {
    arena: &'a Arena,
    kept: ArenaVec<'a, Member<'a>>,
    pub model: Value<'a>,
    pub user: Value<'a>,
}

impl<'a> Params<'a> {
    #[inline]
    pub fn new(arena: &'a Arena) -> Self {
        Self { arena, kept: arena.vec(0), model: Value::Null, user: Value::Null }
    }

    #[inline]
    pub fn extend(&mut self, params: Value<'a>) {
        for &(key, value) in params.members() {
            self.add(key, value);
        }
    }

    pub fn add(&mut self, key: &'a str, value: Value<'a>) {
        if value.is_blank() {
            return;
        }
        match names::snake(key, self.arena) {
            "model" | "model_name" | "model_id" => self.model = self.model.or(value),
            "user" | "user_id" | "safety_identifier" => self.user = self.user.or(value),
            "metadata" => self.user = self.user.or(value.get("user_id")),
            "generation_config" | "inference_config" | "extra_body" | "model_kwargs" => {
                self.extend(value)
            }
            name if is_incidental(name) => {}
            _ => self.kept.push((key, self.typed(value))),
        }
    }

    /// Undoes the storing of a value as text.
    fn typed(&self, value: Value<'a>) -> Value<'a> {
        let Value::Text(text) = value else {
            return value;
        };
        let is_number =
            text.len() < 10 && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'.' | b','));
        match number::quantity(value, Marks::Decimal) {
            Ok(Some(_)) if is_number => Value::Number(self.arena.text(|out| {
                out.extend(text.bytes().map(|byte| if byte == b',' { b'.' } else { byte }));
            })),
            _ => json::embedded(text, self.arena).unwrap_or(value),
        }
    }

    #[inline]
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
fn is_incidental(name: &str) -> bool {
    const PREFIXES: [&str; 7] =
        ["stream", "litellm", "utm", "cache", "prompt_cache", "aws", "langsmith"];
    const SUFFIXES: [&str; 7] =
        ["headers", "api_key", "secret", "timeout", "retries", "metadata", "api_version"];
    let is_named = matches!(
        name,
        "" | "_"
            | "_type"
            | "id"
            | "request_id"
            | "session_id"
            | "trace_id"
            | "correlation_id"
            | "conversation_id"
            | "message_id"
            | "session"
            | "labels"
            | "tags"
            | "store"
            | "background"
            | "service_tier"
            | "keep_alive"
            | "is_stream"
            | "is_streaming"
            | "anthropic_version"
            | "api_base"
            | "base_url"
            | "key"
            | "token"
            | "access_token"
            | "authorization"
            | "password"
            | "secret_fields"
            | "proxy_server_request"
            | "method"
            | "timestamp"
            | "ts"
            | "ip"
            | "user_agent"
    );
    is_named
        || PREFIXES.iter().any(|start| name.starts_with(start))
        || SUFFIXES.iter().any(|end| name.ends_with(end))
}
