//! Whether a pass was earned.
