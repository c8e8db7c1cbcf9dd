//! How `scan` and `histogram` read.
