//! Real Redis servers on loopback.
