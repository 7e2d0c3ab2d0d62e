//! The line grammars and failure rules that testsift ships.
