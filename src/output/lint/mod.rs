//! How findings read, for people and for CI.
