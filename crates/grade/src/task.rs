//! A task: two lists of names, and the official parser that made them.

use crate::{Form, Group};

/// One name in a task's lists.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Listed {
    /// The list that it is in.
    pub group: Group,
    /// The name, as the dataset spells it.
    pub name: String,
    /// How it is written.
    pub form: Form,
}

/// What an attempt is graded against.
#[derive(Debug, Clone)]
pub struct Task {
    instance_id: String,
    log_parser: Option<String>,
    eval_type: Option<String>,
    names: Vec<Listed>,
}

impl Task {
    /// A task with these two lists.
    pub fn new(instance_id: String, fail_to_pass: Vec<String>, pass_to_pass: Vec<String>) -> Self {
        let listed = |group| move |name| Listed { group, name, form: Form::Id };
        let fail_to_pass = fail_to_pass.into_iter().map(listed(Group::FailToPass));
        let names = fail_to_pass.chain(pass_to_pass.into_iter().map(listed(Group::PassToPass))).collect();
        Self { instance_id, log_parser: None, eval_type: None, names }
    }

    /// Sets the name of the task's parser in the official registry, such as `parse_log_django`.
    #[must_use]
    pub fn with_log_parser(mut self, log_parser: Option<String>) -> Self {
        self.log_parser = log_parser;
        self
    }

    /// Sets the official way of counting: `pass_and_fail`, which is the default, or `fail_only`.
    #[must_use]
    pub fn with_eval_type(mut self, eval_type: Option<String>) -> Self {
        self.eval_type = eval_type;
        self
    }

    /// The task's id.
    pub fn instance_id(&self) -> &str {
        &self.instance_id
    }

    /// The name of the task's parser in the official registry.
    pub fn log_parser(&self) -> Option<&str> {
        self.log_parser.as_deref()
    }

    /// The official way of counting, if the dataset gives one.
    pub fn eval_type(&self) -> Option<&str> {
        self.eval_type.as_deref()
    }

    /// The FAIL_TO_PASS names and then the PASS_TO_PASS names, each in the order of its list.
    pub fn names(&self) -> &[Listed] {
        &self.names
    }
}
