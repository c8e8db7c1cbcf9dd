//! Tests of the built binary, in one crate so that they link once.

mod docs;
mod lint;
mod logs;
mod matching;
mod report;
mod scan;
mod support;
mod traffic;
