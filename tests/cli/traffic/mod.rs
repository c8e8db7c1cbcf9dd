//! `repeats`, `recommend` and `simulate`.
