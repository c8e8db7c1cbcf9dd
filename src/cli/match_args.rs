//! Flags that say which requests count as the same.
