//! Reads request bodies and messages into a prompt, its context and its parameters.

use bumpalo::collections::Vec as ArenaVec;

use super::markers;
use super::params::Params;
use super::part::{self, Part};
use crate::logs::Message;
use crate::logs::formats::Inputs;
use crate::logs::syntax::{Arena, Member, Value, access, json, names};

/// Where a body sits inside a logged HTTP request or function call.
const INNER_BODY: [&str; 5] = ["body", "json", "data", "payload", "kwargs"];

/// The prompts of turns that have no text.
const ONLY_ATTACHMENTS: &str = "(attachment)";
const NOT_LOGGED: &str = "(no content in the log)";

/// What a member of a request body is for.
enum Purpose {
    /// The messages or the prompt. Of several, the lowest rank is taken.
    Turns(u8),
    System,
    /// Earlier turns, or the id under which the provider keeps them.
    History,
    /// It shows that the object is one message, not a body.
    Role,
    Param,
}

impl Purpose {
    fn of(name: &str) -> Self {
        match name {
            "messages" | "contents" => Self::Turns(0),
            "input" | "input_text" | "inputs" => Self::Turns(1),
            "prompt" | "prompts" => Self::Turns(2),
            "question" | "query" | "q" | "user_message" => Self::Turns(3),
            "message" | "text" | "search" | "ask" => Self::Turns(4),
            "system" | "instructions" | "system_instruction" | "system_prompt" | "preamble" => {
                Self::System
            }
            "history"
            | "chat_history"
            | "previous_response_id"
            | "conversation"
            | "cached_content" => Self::History,
            "role" | "lc" => Self::Role,
            _ => Self::Param,
        }
    }
}

/// What the model was asked.
pub struct Asked<'a> {
    pub prompt: Option<&'a str>,
    pub context: &'a mut [Message<'a>],
    pub params: &'a str,
    /// As the request's parameters name them.
    pub model: Value<'a>,
    pub user: Value<'a>,
    pub lossy: bool,
    /// Its messages were logged without the rest of the body.
    pub lacks_params: bool,
}

pub struct Conversation<'a> {
    arena: &'a Arena,
    turns: ArenaVec<'a, (&'a str, &'a str)>,
    lossy: bool,
    params: Params<'a>,
}

impl<'a> Conversation<'a> {
    #[inline]
    pub fn new(arena: &'a Arena) -> Self {
        Self { arena, turns: arena.vec(8), lossy: false, params: Params::new(arena) }
    }

    /// Reads a body or messages, and returns whether `request` was either.
    pub fn request(&mut self, request: Value<'a>, inputs: Inputs) -> bool {
        let before = self.turns.len();
        let opened = request.opened(self.arena);
        match opened {
            Value::Text(text) if json::begins_as_json(text) || access::is_request_line(text) => {}
            Value::Text(text) if inputs == Inputs::Bodies => {
                self.body(access::form(text, self.arena), 0);
            }
            Value::Text(text) => self.turns.push(("user", self.unquoted(text))),
            Value::Object(members) => {
                let is_body = self.body(members, 0);
                if !is_body
                    && inputs == Inputs::Anything
                    && members.iter().any(|member| !member.1.is_blank())
                {
                    self.turns.push(("user", opened.to_text(self.arena)));
                }
            }
            Value::List(_) => self.messages(opened, "user"),
            _ => {}
        }
        self.turns.len() > before
    }

    /// Reads a field that holds the user's text, unless it holds messages after all.
    pub fn prompt(&mut self, prompt: Value<'a>) -> bool {
        let opened =
            prompt.scalar().and_then(|text| json::embedded(text, self.arena)).unwrap_or(prompt);
        let first = opened.items().first().unwrap_or(&opened);
        if !first.members().is_empty()
            && !first.first_of(&["role", "messages", "contents", "kwargs", "type"]).is_null()
            && self.request(opened, Inputs::Text)
        {
            return true;
        }
        if !prompt.is_null() {
            self.turns.push(("user", prompt.to_text(self.arena)));
        }
        !prompt.is_null()
    }

    pub fn forget_turns(&mut self) {
        self.turns.clear();
    }

    pub fn ends_with_user(&self) -> bool {
        self.turns.last().is_some_and(|turn| turn.0 == "user")
    }

    /// Reads a system prompt or earlier turns. Text without a role gets `role`.
    #[inline]
    pub fn context(&mut self, context: Value<'a>, role: &'a str) {
        if !context.is_blank() {
            match context.opened(self.arena) {
                opened @ Value::Object(_) if role == "system" => {
                    self.content(role, opened.get("parts").or(opened))
                }
                Value::Object(_) => {}
                opened => self.messages(opened, role),
            }
        }
    }

    /// Text that was encoded as JSON once too often.
    fn unquoted(&self, text: &'a str) -> &'a str {
        match text.starts_with('"').then(|| json::parse(text, self.arena)) {
            Some(Ok((Value::Text(inner), ""))) => inner,
            _ => text,
        }
    }

    fn body(&mut self, members: &'a [Member<'a>], depth: usize) -> bool {
        let body = Value::Object(members);
        let (mut turns, mut system, mut history) = (None, Value::Null, Value::Null);
        let mut params = self.arena.vec(members.len());
        for &(key, value) in members.iter().filter(|member| !member.1.is_blank()) {
            match Purpose::of(names::snake(key, self.arena)) {
                Purpose::Turns(rank) if turns.is_none_or(|(best, _)| rank < best) => {
                    params.extend(turns.replace((rank, (key, value))).map(|(_, worse)| worse));
                }
                Purpose::System if system.is_null() => system = value,
                Purpose::History if history.is_null() => history = value.get("id").or(value),
                Purpose::Role if body.first_of(&["messages", "input", "prompt"]).is_null() => {
                    return self.message(body, "user");
                }
                _ => params.push((key, value)),
            }
        }
        let inner = match turns {
            Some((_, (_, turns))) => turns,
            None => body.first_of(&INNER_BODY).opened(self.arena).or(body
                .get("args")
                .items()
                .first()
                .copied()
                .unwrap_or_default()),
        };
        if depth < 3 && matches!(inner, Value::Object(inner) if self.body(inner, depth + 1)) {
            return true;
        }
        let Some((rank, (_, turns))) = turns else {
            return false;
        };
        self.context(system, "system");
        self.context(history, "assistant");
        self.messages(if rank == 0 { turns.opened(self.arena) } else { turns }, "user");
        self.params.extend(Value::Object(params.into_bump_slice()));
        true
    }

    fn messages(&mut self, messages: Value<'a>, role: &'a str) {
        match messages {
            Value::List([batch @ Value::List([Value::Object(_), ..]), ..]) => {
                self.messages(*batch, role)
            }
            Value::List(items) => {
                let mut others = self.arena.vec(0);
                others.extend(items.iter().filter(|&&item| !self.message(item, role)));
                // Without roles, they are the parts of one message.
                let role = if others.len() == items.len() { role } else { "attachment" };
                if !others.is_empty() {
                    self.content(role, Value::List(others.into_bump_slice()));
                }
            }
            _ if self.message(messages, role) => {}
            _ => self.content(role, messages),
        }
    }

    /// Returns whether `message` was one.
    fn message(&mut self, message: Value<'a>, usual_role: &'a str) -> bool {
        let members = match message {
            Value::Object(members) => members,
            Value::List(&[Value::Text(role), content]) if known_role(role).is_some() => {
                self.arena.copy(&[("role", Value::Text(role)), ("content", content)])
            }
            _ => return false,
        };
        let (mut role, mut kind, mut content, mut calls) = (None, None, None, Value::Null);
        for &(key, value) in members {
            match (key, value) {
                (_, Value::Null) => {}
                ("role" | "Role", Value::Text(name)) => {
                    role = Some(known_role(name).unwrap_or("user"))
                }
                ("type", Value::Text(name)) => kind = kind.or(known_role(name)),
                // LangChain gives a message's class as a path.
                ("id", Value::List([.., Value::Text(class)])) => kind = known_role(class),
                ("parts", Value::List([])) => content = Some(Value::Text(NOT_LOGGED)),
                ("content" | "Content" | "parts" | "contents", _) => content = Some(value),
                ("text" | "message", Value::Text(_)) => content = content.or(Some(value)),
                ("tool_calls" | "function_call", _) => calls = value,
                _ => {}
            }
        }
        let role = role.or(kind);
        if content.is_none() && calls.is_null() {
            let inner = message.first_of(&["kwargs", "message", "data"]);
            if self.message(inner, role.unwrap_or(usual_role)) {
                return true;
            }
        }
        if role.is_none() {
            match Part::new(message) {
                Part::ToolCall(_) | Part::ToolResult(_) => {
                    content = Some(Value::List(self.arena.copy(&[message])))
                }
                Part::Aside => return true,
                Part::Text(_)
                    if !message.get("type").is_null() || message.get("content").is_null() =>
                {
                    return false;
                }
                _ if content.is_none() => return false,
                _ => {}
            }
        }
        self.content(role.unwrap_or(usual_role), content.unwrap_or_default());
        for &call in
            if let Value::List(calls) = calls { calls } else { std::slice::from_ref(&calls) }
        {
            if !call.is_null() {
                self.tool_call(call);
            }
        }
        true
    }

    fn content(&mut self, role: &'a str, content: Value<'a>) {
        let parts = match content {
            Value::Text(text) if text.starts_with("[{\"") => {
                json::embedded(text, self.arena).filter(|parts| is_typed(*parts))
            }
            Value::List(_) => Some(content),
            _ => None,
        };
        let Some(parts) = parts else {
            let text = if content.is_null() { "" } else { content.to_text(self.arena) };
            self.lossy |= text == NOT_LOGGED;
            self.turns.extend((role == "user" || !text.is_empty()).then_some((role, text)));
            return;
        };
        let (mut texts, mut has_attachment) = (self.arena.vec(1), false);
        for &part in parts.items() {
            match Part::new(part) {
                Part::Text(text) => texts.push(text),
                Part::ToolCall(call) => self.tool_call(call),
                Part::ToolResult(result) => {
                    self.turns.push(("tool", part::tool_result(result, self.arena)))
                }
                Part::Attachment(attachment) => {
                    let text = attachment.to_text(self.arena);
                    self.lossy |= markers::is_placeholder(text);
                    self.turns.push(("attachment", text));
                    has_attachment = true;
                }
                Part::Aside => {}
            }
        }
        if !texts.is_empty() || role == "user" && parts.is_blank() {
            self.turns.push((role, self.arena.join(&texts, "\n")));
        } else if has_attachment && role == "user" {
            self.turns.push((role, ONLY_ATTACHMENTS));
        }
    }

    fn tool_call(&mut self, call: Value<'a>) {
        self.turns.push(("assistant", self.arena.join(&part::tool_call(call, self.arena), " ")));
    }

    /// Sets the last user message apart from the rest. `params` were logged beside the body.
    #[inline]
    pub fn finish(mut self, params: [Value<'a>; 2]) -> Asked<'a> {
        let has_whole_body = !self.params.model.is_null();
        params.into_iter().for_each(|params| self.params.extend(params));
        let last = |role| self.turns.iter().rposition(|turn| turn.0 == role);
        let prompt = last("user").or_else(|| last("system").filter(|_| self.turns.len() == 1));
        let prompt = prompt.map(|index| self.turns.remove(index).1);
        let prompt =
            prompt.filter(|text| !text.trim_start().is_empty() && !markers::is_redaction(text));
        let is_lost = |turn: &(_, &str)| markers::is_cut(turn.1) || markers::is_redaction(turn.1);
        let lossy = prompt.is_some_and(|text| {
            self.lossy || markers::is_cut(text) || self.turns.iter().any(is_lost)
        });
        let context = self.turns.iter().map(|&(role, text)| Message { role, text });
        let (model, user, params) = (self.params.model, self.params.user, self.params.into_text());
        Asked {
            prompt,
            context: self.arena.collect(context),
            params,
            model,
            user,
            lossy,
            lacks_params: params.is_empty() && !has_whole_body,
        }
    }
}

/// Whether a list that was stored as text is content parts, and not data that a user pasted.
fn is_typed(parts: Value<'_>) -> bool {
    let is_part = |part: &Value<'_>| {
        matches!(
            part.get("type"),
            Value::Text("text" | "input_text" | "image_url" | "image" | "tool_use" | "tool_result")
        )
    };
    parts.items().iter().any(is_part)
}

#[inline]
fn known_role(name: &str) -> Option<&'static str> {
    const ROLES: [(&str, &[&str]); 4] = [
        ("user", &["user", "human", "human_message"]),
        ("system", &["system", "developer", "system_message"]),
        (
            "assistant",
            &["assistant", "ai", "model", "bot", "chatbot", "ai_message", "ai_message_chunk"],
        ),
        ("tool", &["tool", "function", "tool_message"]),
    ];
    let usual = ROLES.iter().find(|(role, _)| *role == name);
    let found =
        usual.or_else(|| ROLES.iter().find(|(_, spellings)| names::is_among(name, spellings)));
    found.map(|(role, _)| *role)
}
