//! Shows what a change of log parser does to stored logs.
//!
//! A [`Corpus`] is the logs of a store with their tasks. [`Corpus::compare`] runs two [`Parser`]s over it and gives a
//! [`ParserComparison`]: a [`Difference`] for each attempt on which they part, with a [`Change`] for each name. Our exact
//! reading referees, and gives each a [`Ruling`], which [`FailOn`] turns into a check. A [`Recording`] keeps one parser's answers in a file, to stand in
//! for it later, and [`Corpus::shrink`] cuts each kind of change down to a fixture.

mod answer;
mod corpus;
mod error;
mod gate;
mod parser;
mod published;
mod python;
mod recording;
mod referee;
mod report;
mod shrink;

pub use answer::Fault;
pub use corpus::{Corpus, Scope};
pub use error::RegressError;
pub use gate::FailOn;
pub use parser::Parser;
pub use python::PythonOptions;
pub use recording::Recording;
pub use report::{
    Change, ComparedLog, Difference, Flip, Group, Incident, Kind, Nature, ParserComparison, Ruling, Side,
};
pub use shrink::Shrunk;
