//! Groups keys into patterns as a person would write them.
