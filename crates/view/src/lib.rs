//! Serves a store to a browser on the same machine.
