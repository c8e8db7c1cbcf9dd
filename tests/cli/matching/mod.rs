//! Matching, categories and `key`.
