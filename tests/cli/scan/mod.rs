//! `scan` and `histogram`.
