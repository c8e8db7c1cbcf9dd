//! From patterns to findings.
