//! Every syntax that a log may have, parsed into one kind of tree, so that formats need not care
//! whether a record came as JSON, as a row of CSV or as a line of an access log.

pub mod access;
pub mod csv;
pub mod json;
pub mod names;
pub mod number;
pub mod scan;
pub mod time;
mod value;

pub use value::{Arena, Member, Value};
