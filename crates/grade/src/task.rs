//! A task: two lists of names, and the official parser that made them.

use crate::name::{NameStyle, spelled_id};
use crate::swebench::{Parser, parser_for};
use crate::{Form, Group};

/// One name in a task's lists.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Listed {
    /// The list that it is in.
    pub group: Group,
    /// The name, as the dataset spells it.
    pub name: String,
    /// How it is written.
    pub form: Form,
    /// The id that it spells, where the two differ.
    pub(crate) spelled_id: Option<String>,
}

/// What an attempt is graded against.
#[derive(Debug, Clone)]
pub struct Task {
    instance_id: String,
    log_parser: Option<String>,
    eval_type: Option<String>,
    version: Option<String>,
    names: Vec<Listed>,
    parser: Option<Parser>,
    style: NameStyle,
}

impl Task {
    /// A task with these two lists.
    pub fn new(instance_id: String, fail_to_pass: Vec<String>, pass_to_pass: Vec<String>) -> Self {
        let listed = |group| move |name: String| Listed { group, spelled_id: spelled_id(&name), name, form: Form::Id };
        let fail_to_pass = fail_to_pass.into_iter().map(listed(Group::FailToPass));
        let names = fail_to_pass.chain(pass_to_pass.into_iter().map(listed(Group::PassToPass))).collect();
        // `AnyText` is the style in which every form is `Id`, as they are so far.
        let style = NameStyle::AnyText;
        Self { instance_id, log_parser: None, eval_type: None, version: None, names, parser: None, style }
            .with_log_parser(None)
    }

    /// Sets the name of the task's parser in the official registry, such as `parse_log_django`.
    ///
    /// Without one, a task of a SWE-bench repository is graded with that repository's parser.
    #[must_use]
    pub fn with_log_parser(mut self, log_parser: Option<String>) -> Self {
        self.log_parser = log_parser.filter(|name| !name.is_empty());
        let named = self.named_parser();
        self.parser = named.and_then(|parser| parser.for_task(&self.instance_id, self.version.as_deref()));
        let style = match named {
            Some(parser) => NameStyle::of(parser),
            None if self.log_parser.is_some() => NameStyle::AnyText,
            None => NameStyle::guess(self.names.iter().map(|listed| listed.name.as_str())),
        };
        if std::mem::replace(&mut self.style, style) != style {
            for listed in &mut self.names {
                listed.form = style.form(&listed.name);
            }
        }
        self
    }

    fn named_parser(&self) -> Option<Parser> {
        self.log_parser().or_else(|| parser_for(&self.instance_id)).and_then(Parser::named)
    }

    /// Sets the dataset's `version`. `parse_log_next` and `parse_log_lighthouse` are not reproduced without it.
    #[must_use]
    pub fn with_version(mut self, version: Option<String>) -> Self {
        self.version = version;
        self.parser =
            self.named_parser().and_then(|parser| parser.for_task(&self.instance_id, self.version.as_deref()));
        self
    }

    /// Sets the official way of counting: `pass_and_fail` or `fail_only`.
    ///
    /// The default is `pass_and_fail`, unless the task's parser reads only failures.
    #[must_use]
    pub fn with_eval_type(mut self, eval_type: Option<String>) -> Self {
        self.eval_type = eval_type.filter(|name| !name.is_empty());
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

    /// The task's official parser, if it is one that is reproduced.
    pub fn parser(&self) -> Option<Parser> {
        self.parser
    }

    /// The official way of counting, if the dataset gives one.
    pub fn eval_type(&self) -> Option<&str> {
        self.eval_type.as_deref()
    }

    /// Whether either list has a name.
    pub fn has_lists(&self) -> bool {
        !self.names.is_empty()
    }

    /// The FAIL_TO_PASS names and then the PASS_TO_PASS names, each in the order of its list.
    pub fn names(&self) -> &[Listed] {
        &self.names
    }
}
