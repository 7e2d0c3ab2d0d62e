//! What a failure says is not there: a module, a name in one, a member or a keyword.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

/// What kind of thing is missing.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Lack {
    /// A module or a package. Its name is the whole path, such as `shop.tax`.
    Module,
    /// A function, a class or a constant.
    Name,
    /// An attribute, a field or a method of an object.
    Member,
    /// A keyword argument or an option.
    Keyword,
}

/// Something that a message says is not there.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Missing<'a> {
    pub(crate) lack: Lack,
    /// As the message spells it, with any path.
    path: &'a str,
    /// The Python module in which it was looked for, where the message says.
    module: Option<&'a str>,
}

/// The words before and after the name in each message. The first that fits wins.
const PHRASES: &[(&str, &str, Lack)] = &[
    // Python
    ("No module named '", "'", Lack::Module),
    ("cannot import name '", "'", Lack::Name),
    ("has no attribute '", "'", Lack::Member),
    ("does not have the attribute '", "'", Lack::Name),
    ("name '", "' is not defined", Lack::Name),
    ("unexpected keyword argument '", "'", Lack::Keyword),
    ("unrecognized arguments: ", "", Lack::Keyword),
    ("fixture '", "' not found", Lack::Name),
    // Go
    ("has no field or method ", "", Lack::Member),
    ("unknown field ", " in struct literal", Lack::Member),
    ("undefined: ", "", Lack::Name),
    // Rust
    ("unresolved import `", "`", Lack::Name),
    ("cannot find function `", "`", Lack::Name),
    ("cannot find value `", "`", Lack::Name),
    ("cannot find type `", "`", Lack::Name),
    ("use of undeclared type `", "`", Lack::Name),
    ("no method named `", "`", Lack::Member),
    ("associated item named `", "`", Lack::Member),
    ("no field `", "`", Lack::Member),
    ("has no field named `", "`", Lack::Member),
    // JavaScript and TypeScript
    ("Cannot find module '", "'", Lack::Module),
    ("does not provide an export named '", "'", Lack::Name),
    ("has no exported member '", "'", Lack::Name),
    ("Property '", "' does not exist", Lack::Member),
    ("", " is not a function", Lack::Member),
    ("", " is not a constructor", Lack::Name),
    // Java, Ruby and PHP
    ("symbol:   method ", "(", Lack::Member),
    ("symbol:   class ", "", Lack::Name),
    ("symbol:   variable ", "", Lack::Name),
    ("undefined method `", "'", Lack::Member),
    ("undefined method '", "'", Lack::Member),
    ("uninitialized constant ", "", Lack::Name),
    ("Call to undefined method ", "(", Lack::Member),
];

/// Finds any of the phrases. Most messages have none, and one search shows that.
static ANY_PHRASE: LazyLock<Option<AhoCorasick>> = LazyLock::new(|| {
    AhoCorasick::new(PHRASES.iter().map(|&(before, after, _)| if before.is_empty() { after } else { before })).ok()
});

/// Whether a character can be in a name or its path.
pub(crate) fn is_in_path(c: char) -> bool {
    c.is_alphanumeric() || "_.:/\\-@$".contains(c)
}

impl<'a> Missing<'a> {
    /// Reads it anywhere in a message, since frameworks wrap these in their own:
    ///
    /// ```text
    /// Could not import extension sphinx.builders.latex (exception: No module named 'roman')
    /// cannot import name 'url_quote' from 'werkzeug.urls' (/opt/lib/python3.11/site-packages/werkzeug/urls.py)
    /// module 'numpy' has no attribute 'float'
    /// ./cart_test.go:9:7: undefined: shop.Total
    /// TypeError: (0 , _cart.total) is not a function
    /// ```
    pub(crate) fn of(message: &'a str) -> Option<Self> {
        ANY_PHRASE.as_ref()?.find(message)?;
        let mut phrases =
            PHRASES.iter().filter(|(before, after, _)| message.contains(before) && message.contains(after));
        let (path, lack) = phrases.find_map(|&(before, after, lack)| {
            let path = if before.is_empty() {
                message.split_once(after)?.0.trim_end_matches(')').rsplit(|c| !is_in_path(c)).next()?
            } else {
                let rest = message.split_once(before)?.1;
                let (path, rest) = rest.split_at(rest.find(|c| !is_in_path(c)).unwrap_or(rest.len()));
                rest.starts_with(after).then_some(path)?
            };
            path.contains(char::is_alphabetic).then_some((path, lack))
        })?;
        let quoted = |before| Some(message.split_once(before)?.1.split_once('\'')?.0);
        let module = match lack {
            Lack::Module => quoted("No module named '"),
            Lack::Name => quoted("' from '"),
            Lack::Member => quoted("module '"),
            Lack::Keyword => None,
        };
        // A module's attributes are its names.
        let lack = if lack == Lack::Member && module.is_some() { Lack::Name } else { lack };
        Some(Self { lack, path, module })
    }

    /// Its own name, without a path: what a patch would have to mention in order to add it or to remove it.
    pub(crate) fn name(&self) -> &'a str {
        let is_file = self.lack == Lack::Module && self.module.is_none();
        let path = if is_file { self.path.rsplit('/').next().and_then(|file| file.split('.').next()) } else { None };
        let mut parts = path.unwrap_or(self.path).rsplit(['.', ':', '/', '\\']);
        parts.find(|part| !part.is_empty()).unwrap_or(self.path).trim_start_matches('-')
    }

    /// The top Python package in which it was looked for.
    pub(crate) fn package(&self) -> Option<&'a str> {
        self.module?.split('.').next()
    }

    /// Whether a quoted name that follows this text is one that is missing.
    pub(crate) fn is_announced_by(text: &str) -> bool {
        let mut openings = PHRASES.iter().filter_map(|(before, ..)| before.strip_suffix('\''));
        openings.any(|opening| opening != "name " && text.ends_with(opening))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_language_names_what_it_lacks() {
        for (message, lack, name) in [
            ("No module named 'shop.tax'", Lack::Module, "tax"),
            ("Cannot find module '../src/sales-tax.js' from 'cart.test.js'", Lack::Module, "sales-tax"),
            ("module 'shop' has no attribute 'tax'", Lack::Name, "tax"),
            ("'Cart' object has no attribute 'tax'", Lack::Member, "tax"),
            ("total() got an unexpected keyword argument 'tax'", Lack::Keyword, "tax"),
            ("error: unrecognized arguments: --with-tax=3", Lack::Keyword, "with-tax"),
            ("undefined: shop.Tax", Lack::Name, "Tax"),
            ("cart.Tax undefined (type Cart has no field or method Tax)", Lack::Member, "Tax"),
            ("unresolved import `crate::shop::Tax`", Lack::Name, "Tax"),
            ("(0 , _cart.tax) is not a function", Lack::Member, "tax"),
            ("cannot find symbol\n  symbol:   method tax(int)", Lack::Member, "tax"),
            ("Call to undefined method Shop\\Cart::tax()", Lack::Member, "tax"),
        ] {
            assert_eq!(Missing::of(message).map(|it| (it.lack, it.name())), Some((lack, name)), "{message}");
        }
    }

    #[test]
    fn a_name_that_was_cut_is_not_known() {
        for message in ["No module named 'ta...", "the name 'tax' is taken", ""] {
            assert_eq!(Missing::of(message), None, "{message}");
        }
    }
}
