//! From the bytes of a log to requests.

mod request;

pub use request::{Call, Digest, Input, Log, Message, Outcome, Request};
