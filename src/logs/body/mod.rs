//! Readers of what providers send and receive, shared by every format.

mod conversation;
mod markers;
pub mod outcome;
mod params;
mod part;
mod reply;
mod usage;

pub use conversation::Conversation;
pub use reply::Reply;
pub use usage::Tokens;
