//! Readers of what providers send and receive, shared by every format.

mod conversation;
mod markers;
pub mod outcome;
mod params;
mod part;
mod reply;
mod usage;

pub use conversation::{Asked, Conversation};
pub use reply::Reply;
pub use usage::{Counted, Tokens};

/// Whether a message is taken as it stands. Text of which this holds must never be read as
/// anything else, since stencils rely on it.
#[inline]
pub fn is_plain_message(text: &str) -> bool {
    is_prose(text) && !markers::is_cut(text) && !super::syntax::access::is_request_line(text)
}

/// The same for an answer.
#[inline]
pub fn is_plain_answer(text: &str) -> bool {
    is_prose(text) && !reply::is_event_stream(text)
}

/// Neither blank, nor the start of JSON, nor a logger's note.
#[inline]
fn is_prose(text: &str) -> bool {
    let opens_prose =
        |first: char| !first.is_whitespace() && !matches!(first, '{' | '[' | '"' | '(');
    text.chars().next().is_some_and(opens_prose) && !markers::is_redaction(text)
}
