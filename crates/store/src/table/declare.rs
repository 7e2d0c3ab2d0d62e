//! Declares a table: each column once, with its name, its type and how to get its value.

use arrow::datatypes::DataType;

use super::Cell;

/// How a column of text is held while it is written. The file is the same either way.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Holding {
    Plain,
    Unique,
    Repeated,
    Word,
}

/// One column of a table.
#[derive(Debug, Clone)]
pub(crate) struct Declared {
    pub(crate) name: String,
    pub(crate) data_type: DataType,
    pub(crate) nullable: bool,
    pub(crate) holding: Holding,
}

/// A type that a column may be declared with.
pub(crate) trait ColumnType {
    /// What its expression must give.
    type Value<'a>;

    fn declared(name: &str) -> Declared;

    fn cell(value: Self::Value<'_>) -> Cell<'_>;
}

/// Text that differs in every row.
pub(crate) struct Unique;
/// Text that comes again and again, such as a test's id.
pub(crate) struct Repeated;
/// One of a few constants.
pub(crate) struct Word;

macro_rules! column_types {
    ($($type:ty as $data_type:ident $holding:ident, $nullable:literal, |$value:ident: $given:ty| $cell:expr;)+) => {$(
        impl ColumnType for $type {
            type Value<'a> = $given;

            fn declared(name: &str) -> Declared {
                let (data_type, holding) = (DataType::$data_type, Holding::$holding);
                Declared { name: name.to_owned(), data_type, nullable: $nullable, holding }
            }

            #[inline]
            fn cell<'a>($value: Self::Value<'a>) -> Cell<'a> {
                $cell
            }
        }
    )+};
}

fn int(count: u32) -> i32 {
    count.try_into().unwrap_or(i32::MAX)
}

column_types! {
    &str as Utf8 Plain, false, |text: &'a str| Cell::Text(Some(text));
    Option<&str> as Utf8 Plain, true, |text: Option<&'a str>| Cell::Text(text);
    Unique as Utf8 Unique, false, |text: &'a str| Cell::Text(Some(text));
    Option<Unique> as Utf8 Unique, true, |text: Option<&'a str>| Cell::Text(text);
    Repeated as Utf8 Repeated, false, |text: &'a str| Cell::Text(Some(text));
    Option<Repeated> as Utf8 Repeated, true, |text: Option<&'a str>| Cell::Text(text);
    Word as Utf8 Word, false, |word: &'static str| Cell::Word(word);
    &[u8] as Binary Unique, false, |bytes: &'a [u8]| Cell::Binary(bytes);
    bool as Boolean Plain, false, |flag: bool| Cell::Flag(Some(flag));
    Option<bool> as Boolean Plain, true, |flag: Option<bool>| Cell::Flag(flag);
    u32 as Int32 Plain, false, |count: u32| Cell::Int(Some(int(count)));
    Option<u32> as Int32 Plain, true, |count: Option<u32>| Cell::Int(count.map(int));
    Option<i32> as Int32 Plain, true, |number: Option<i32>| Cell::Int(number);
    i64 as Int64 Plain, false, |number: i64| Cell::Long(Some(number));
    Option<i64> as Int64 Plain, true, |number: Option<i64>| Cell::Long(number);
    Option<f64> as Float64 Plain, true, |number: Option<f64>| Cell::Float(number);
}

/// Declares a writer for a table, whose rows are made from values of one type:
///
/// ```text
/// table! {
///     ResultsTable, |(slot, test): (i64, &Test<'_>)| {
///         slot: i64 = slot,
///         test_id: Repeated = test.id,
///     }
/// }
/// ```
macro_rules! table {
    ($(#[$doc:meta])* $vis:vis $name:ident, |$row:tt: $row_type:ty| { $($column:ident: $type:ty = $value:expr,)+ }) => {
        $(#[$doc])*
        $vis struct $name($crate::table::TableWriter);

        #[allow(dead_code, unused_imports, unused_variables, reason = "no table or column uses all that is here")]
        const _: () = {
            use $crate::error::Result;
            use $crate::table::{Cell, Column, ColumnType, Declared, Repeated, TableWriter, Unique, Word};

            impl $name {
                $vis fn columns() -> Vec<Declared> {
                    vec![$(<$type as ColumnType>::declared(stringify!($column))),+]
                }

                $vis fn new() -> Result<Self> {
                    Self::with_more([])
                }

                /// The table with more columns after its own.
                $vis fn with_more(more: impl IntoIterator<Item = Declared>) -> Result<Self> {
                    TableWriter::new(&Self::columns().into_iter().chain(more).collect::<Vec<_>>()).map(Self)
                }

                $vis fn push(&mut self, row: $row_type) -> Result<()> {
                    self.extend(&[row])
                }

                $vis fn push_with_more<'c>(&mut self, row: $row_type, more: impl Iterator<Item = Cell<'c>>) -> Result<()> {
                    self.0.fill(|columns| {
                        let own = Self::add(columns, &[row])?;
                        Some(own + columns.zip(more).map(|(column, cell)| column.push(cell)).sum::<Option<usize>>()?)
                    })
                }

                $vis fn extend(&mut self, rows: &[$row_type]) -> Result<()> {
                    self.0.fill(|columns| Self::add(columns, rows))
                }

                /// Adds rows a column at a time, which is quick because each loop has one type.
                fn add(columns: &mut std::slice::IterMut<'_, Column>, rows: &[$row_type]) -> Option<usize> {
                    let mut bytes = 0;
                    $(
                        let column = columns.next()?;
                        for &$row in rows {
                            bytes += column.push(<$type as ColumnType>::cell($value))?;
                        }
                    )+
                    Some(bytes)
                }

                $vis fn finish_unless_empty(self) -> Result<Option<bytes::Bytes>> {
                    (!self.0.is_empty).then(|| self.0.finish()).transpose()
                }

                $vis fn finish(self) -> Result<bytes::Bytes> {
                    self.0.finish()
                }
            }

            impl std::ops::Deref for $name {
                type Target = TableWriter;

                fn deref(&self) -> &TableWriter {
                    &self.0
                }
            }

            impl std::ops::DerefMut for $name {
                fn deref_mut(&mut self) -> &mut TableWriter {
                    &mut self.0
                }
            }
        };
    };
}
pub(crate) use table;
