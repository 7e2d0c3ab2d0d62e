//! Refuses a generated query that is too large to plan.

use datafusion::sql::sqlparser::dialect::GenericDialect;
use datafusion::sql::sqlparser::keywords::Keyword;
use datafusion::sql::sqlparser::tokenizer::{Token, Tokenizer};

use crate::QueryError;

/// Names, keywords and operators. Each can make the query's tree one deeper, and the engine walks that on the stack.
const MOST_WORDS: usize = 10_000;
/// Enough for a tree of that depth, in a build without optimisation too. What is never used costs no memory.
pub(crate) const STACK_BYTES: usize = 128 << 20;

pub(crate) fn check(sql: &str) -> Result<(), QueryError> {
    // What cannot be read is the parser's to report.
    let tokens = Tokenizer::new(&GenericDialect, sql).tokenize().unwrap_or_default();
    let (mut words, mut starts_item) = (0, true);
    for token in tokens.iter().filter(|token| !matches!(token, Token::Whitespace(_))) {
        words += usize::from(match token {
            Token::Number(..) | Token::SingleQuotedString(_) | Token::Comma | Token::LParen | Token::RParen => false,
            Token::Word(word) => !matches!(word.keyword, Keyword::NULL | Keyword::TRUE | Keyword::FALSE),
            Token::Minus => !starts_item,
            _ => true,
        });
        starts_item = matches!(token, Token::Comma | Token::LParen);
    }
    if words > MOST_WORDS {
        return Err(QueryError::Mistake(format!(
            "the query has {words} names, keywords and operators, and the limit is {MOST_WORDS}; put the values in a \
             file, pass it with `--table wanted=FILE`, and write `IN (SELECT ... FROM wanted)`"
        )));
    }
    Ok(())
}
