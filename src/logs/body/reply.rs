//! Reads response bodies, whole or streamed, into an answer and what the provider said about it.

use bumpalo::collections::Vec as ArenaVec;

use super::part::{self, Part};
use super::{Counted, Tokens, markers};
use crate::logs::syntax::{Arena, Value, json};

/// Keys that only a provider's or a logger's envelope has. An object without any is the answer.
const ENVELOPE: [&str; 27] = [
    "choices",
    "candidates",
    "generations",
    "role",
    "content",
    "output",
    "message",
    "usage",
    "usageMetadata",
    "error",
    "object",
    "body",
    "headers",
    "status_code",
    "completion",
    "generation",
    "results",
    "parts",
    "kwargs",
    "delta",
    "model",
    "text",
    "answer",
    "response",
    "helicone_message",
    "iv",
    "streamed_data",
];

#[derive(Clone, Copy, Default)]
pub struct Reply<'a> {
    /// The answer's text, followed by its tool calls.
    pub answer: Option<&'a str>,
    pub tokens: Tokens,
    pub id: Value<'a>,
    pub model: Value<'a>,
    pub created: Value<'a>,
    pub latency_ms: Value<'a>,
    pub error: Value<'a>,
}

impl<'a> Reply<'a> {
    #[inline]
    pub fn read(response: Value<'a>, arena: &'a Arena) -> Self {
        let mut reader =
            Reader { arena, texts: arena.vec(1), tool_calls: arena.vec(0), reply: Self::default() };
        reader.body(response, true);
        let Reader { mut texts, tool_calls, reply, .. } = reader;
        texts.extend(tool_calls);
        let text = (!texts.is_empty()).then(|| arena.join(&texts, ""));
        Self { answer: text.filter(|text| !markers::is_redaction(text)), ..reply }
    }
}

/// Whether `text` is the server-sent events of a streamed answer.
#[inline]
pub fn is_event_stream(text: &str) -> bool {
    text.starts_with("data:") || text.starts_with("event:")
}

struct Reader<'a> {
    arena: &'a Arena,
    texts: ArenaVec<'a, &'a str>,
    tool_calls: ArenaVec<'a, &'a str>,
    reply: Reply<'a>,
}

impl<'a> Reader<'a> {
    fn body(&mut self, body: Value<'a>, is_outermost: bool) {
        let opened =
            body.scalar().and_then(|text| json::embedded(text, self.arena)).unwrap_or(body);
        let is_envelope =
            |value: &Value<'_>| value.members().iter().any(|(key, _)| ENVELOPE.contains(key));
        match opened {
            Value::Null => {}
            Value::Text(text) if is_event_stream(text) => {
                let events = text.lines().filter_map(|line| line.strip_prefix("data:"));
                for event in events.filter_map(|event| json::embedded(event, self.arena)) {
                    self.visit(event);
                }
            }
            // A body that was cut short.
            Value::Text(text) if json::begins_as_json(text) => {}
            Value::Object(_) if is_outermost && !opened.get("body").is_null() => {
                self.body(opened.get("body"), false)
            }
            _ if is_envelope(&opened) || opened.items().iter().any(is_envelope) => {
                self.visit(opened)
            }
            Value::Object(&[("status", _)]) => {}
            _ => self.texts.push(opened.to_text(self.arena)),
        }
    }

    fn visit(&mut self, value: Value<'a>) {
        match value {
            Value::Text(text) => self.texts.push(text),
            Value::List(items) => items.iter().for_each(|&item| self.visit(item)),
            Value::Object(_) => match Part::new(value) {
                Part::ToolCall(call) if value.get("content").is_null() => self.tool_call(call),
                Part::Aside => {}
                _ => self.object(value),
            },
            _ => {}
        }
    }

    fn object(&mut self, object: Value<'a>) {
        match object.get("type").scalar().unwrap_or("") {
            // The last event of a Responses stream holds the whole answer again.
            "response.completed" | "response.incomplete" => self.texts.clear(),
            kind if kind.ends_with(".done") || kind.ends_with(".added") => return,
            _ => {}
        }
        let start = self.texts.len();
        for &(key, value) in object.members().iter().filter(|member| !member.1.is_null()) {
            let end = self.texts.len();
            match key {
                "choices" | "candidates" | "generations" | "results" => {
                    self.visit(value.items().first().copied().unwrap_or_default())
                }
                "content" | "contents" | "text" | "parts" | "message" | "message_content"
                | "delta" | "output" | "output_text" | "outputText" | "completion"
                | "generation" | "answer" | "response" | "refusal" | "kwargs" | "content_block"
                | "contentBlockDelta" | "partial_json" | "llm_output" => self.visit(value),
                "tool_calls" => value.items().iter().for_each(|&call| self.tool_call(call)),
                "usage" | "usageMetadata" | "usage_metadata" | "token_usage" => self.usage(value),
                "metadata" => {
                    self.usage(value.get("usage"));
                    self.reply.latency_ms =
                        self.reply.latency_ms.or(value.get("metrics").get("latency_ms"));
                }
                "metrics" | "amazon-bedrock-invocationMetrics" => {
                    self.reply.latency_ms = value.first_of(&["latency_ms", "invocation_latency"])
                }
                "error" => self.reply.error = value,
                _ => {}
            }
            // Some objects give their text twice, as `text` and as `message`.
            if self.texts[start..end].iter().any(|text| !text.is_empty()) {
                self.texts.truncate(end);
            }
        }
        for &(key, value) in object.members() {
            // Set last, so that the outermost object wins over the items in it.
            match (key, value) {
                ("id" | "responseId", Value::Text(_)) => self.reply.id = value,
                ("model" | "modelVersion", Value::Text(_)) => self.reply.model = value,
                ("created" | "created_at" | "createTime", _) => self.reply.created = value,
                _ => {}
            }
        }
    }

    fn usage(&mut self, usage: Value<'a>) {
        let tokens = Tokens::read(Counted::members(usage, self.arena));
        self.reply.tokens = self.reply.tokens.max(tokens);
    }

    fn tool_call(&mut self, call: Value<'a>) {
        let [name, arguments] = part::tool_call(call, self.arena);
        self.tool_calls.extend([name, if name.is_empty() { "" } else { " " }, arguments]);
    }
}
