//! Flags that say which Redis to scan, and how.
