//! The runners that have a module, other than pytest, `unittest` and sympy, and the line parsers that they share.
//!
//! [`crate::runner`] describes what a runner does, and what is done for it.

pub(crate) mod cargo;
pub(crate) mod doctest;
pub(crate) mod exunit;
pub(crate) mod go;
pub(crate) mod gradle;
pub(crate) mod gtest;
pub(crate) mod jest;
pub(crate) mod json;
pub(crate) mod junit;
pub(crate) mod minitest;
pub(crate) mod mocha;
pub(crate) mod nextest;
pub(crate) mod node;
mod panic;
pub(crate) mod phpunit;
pub(crate) mod prove;
pub(crate) mod rspec;
pub(crate) mod stestr;
pub(crate) mod surefire;
pub(crate) mod tap;
pub(crate) mod trace;
pub(crate) mod trial;
pub(crate) mod vitest;
mod words;
mod xml;

// The part of the model that nearly every runner uses.
use crate::count::Count;
use crate::framework::{Closes, Framework, Naming};
use crate::id::{Outline, SEPARATOR, join, join_two};
use crate::lines::holds_any;
use crate::run::{Run, Subject, fails, raised_at};
use crate::runner::{BuiltIn, Input, Placement, Runner};
