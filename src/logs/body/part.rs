//! One part of a message's content, in any provider's spelling.

use crate::logs::syntax::{Arena, Value};

pub enum Part<'a> {
    Text(&'a str),
    ToolCall(Value<'a>),
    ToolResult(Value<'a>),
    Attachment(Value<'a>),
    /// The model's reasoning, or a hint to the provider's cache.
    Aside,
}

impl<'a> Part<'a> {
    pub fn new(part: Value<'a>) -> Self {
        if let Some(text) = part.scalar() {
            return Self::Text(text);
        }
        let (mut kind, mut text) = ("text", None);
        for &(key, value) in part.members() {
            match (key, value) {
                (_, Value::Null) => {}
                ("type", Value::Text(name)) => kind = name,
                ("text" | "content", Value::Text(content)) => text = Some(content),
                ("message_content", _) => return Self::new(value),
                ("functionCall" | "function_call" | "toolUse", _) => return Self::ToolCall(value),
                ("functionResponse" | "function_response" | "toolResult", _) => {
                    return Self::ToolResult(value);
                }
                ("thought", Value::True) | ("reasoningContent" | "cachePoint", _) => {
                    return Self::Aside;
                }
                _ => {}
            }
        }
        match (kind, text) {
            ("text" | "input_text" | "output_text", Some(text)) => Self::Text(text),
            ("tool_use" | "server_tool_use" | "tool_call" | "tool-call" | "function_call", _) => {
                Self::ToolCall(part)
            }
            ("tool_result" | "tool-result" | "tool_call_response" | "function_call_output", _) => {
                Self::ToolResult(part)
            }
            _ if kind.contains("thinking") || kind.contains("reasoning") => Self::Aside,
            _ => Self::Attachment(part),
        }
    }
}

/// The tool's name and arguments. The call's id is left out, since it differs every time.
pub fn tool_call<'a>(call: Value<'a>, arena: &'a Arena) -> [&'a str; 2] {
    let call = call.get("tool_call").or(call);
    let function = call.get("function").or(call);
    let name = function.first_of(&["name", "tool_name"]).scalar().unwrap_or("");
    match function.first_of(&["arguments", "input", "args"]) {
        Value::Null => [name, ""],
        arguments => [name, arguments.opened(arena).to_text(arena)],
    }
}

pub fn tool_result<'a>(result: Value<'a>, arena: &'a Arena) -> &'a str {
    result.first_of(&["content", "response", "result", "output"]).to_text(arena)
}
