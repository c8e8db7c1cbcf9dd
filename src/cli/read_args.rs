//! Flags that say which logs to read, and how.
