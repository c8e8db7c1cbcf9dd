//! How `repeats`, `recommend` and `simulate` read.
