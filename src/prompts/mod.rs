//! From a prompt to its canonical text and its category.
