//! SQL over a testsift store, through DataFusion.
