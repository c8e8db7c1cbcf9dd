//! `lint`, `init` and `explain`.
