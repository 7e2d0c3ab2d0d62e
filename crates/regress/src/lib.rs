//! Shows what a change of log parser does to stored logs.
