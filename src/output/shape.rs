//! `--columns` and `--pivot`: the user's choice of what a table shows.

use std::str::FromStr;

use anyhow::{Result, bail, ensure};
use indexmap::{IndexMap, IndexSet};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value, json};
use testsift_analysis::GroupValues;
use testsift_query::nearest;

use super::printer::{Format, Printer, columns_of};

/// `--columns` and `--pivot`.
#[derive(Debug, clap::Args)]
pub(crate) struct ShapeArgs {
    /// Only these columns, in this order; NAME=HEADING renames one
    #[arg(long, value_name = "NAME[=HEADING]", value_delimiter = ',')]
    columns: Vec<Chosen>,
    /// Give each value of this column a column of its own
    #[arg(long, value_name = "COLUMN")]
    pivot: Option<String>,
}

/// Those and `--format`.
#[derive(Debug, clap::Args)]
pub(crate) struct TableArgs {
    /// How to print rows
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    shape: ShapeArgs,
}

impl ShapeArgs {
    /// Whether the user has asked for anything.
    pub(crate) fn is_given(&self) -> bool {
        !self.columns.is_empty() || self.pivot.is_some()
    }

    /// Prints `rows` in this shape. Unless the user chooses otherwise, the first `usual` of their columns are shown.
    ///
    /// A pivot works on the chosen columns if it is among them. Otherwise it works on `pivoted`, or else on the usual
    /// ones, and the user chooses among those that it makes.
    pub(crate) fn print(&self, format: Format, mut rows: Rows, usual: usize, pivoted: &[&str]) -> Result<()> {
        let Some(across) = &self.pivot else {
            rows.columns.truncate(if self.columns.is_empty() { usual } else { usize::MAX });
            return rows.choose(&self.columns)?.print(format);
        };
        if let Some(place) = self.columns.iter().position(|chosen| plain(&chosen.name) == plain(across)) {
            let rows = rows.choose(&self.columns)?;
            let across = rows.columns[place].clone();
            return rows.pivot(&across, &Value::Null)?.print(format);
        }
        rows.columns.truncate(usual);
        if !pivoted.is_empty() {
            rows.columns = pivoted.iter().map(ToString::to_string).collect();
        }
        rows.pivot(across, &Value::Null)?.choose(&self.columns)?.print(format)
    }
}

impl TableArgs {
    /// The format, with the table's own columns.
    pub(crate) fn plain(format: Format) -> Self {
        Self { format, shape: ShapeArgs { columns: Vec::new(), pivot: None } }
    }

    pub(crate) fn format(&self) -> Format {
        self.format
    }

    pub(crate) fn pivot(&self) -> Option<&str> {
        self.shape.pivot.as_deref()
    }

    pub(crate) fn is_shaped(&self) -> bool {
        self.shape.is_given()
    }

    /// Whether `--columns` has this one.
    pub(crate) fn chooses(&self, column: &str) -> bool {
        self.shape.columns.iter().any(|chosen| plain(&chosen.name) == plain(column))
    }

    /// Whether figures are to be written out for a reader, as in `18.7% (15-23)`.
    pub(crate) fn is_for_people(&self) -> bool {
        matches!(self.format, Format::Table | Format::Latex)
    }

    /// Prints every field of each row.
    pub(crate) fn print_records<T: Serialize + JsonSchema>(&self, rows: impl IntoIterator<Item = T>) -> Result<()> {
        self.print(Rows::of_records(rows), &[])
    }

    /// Prints rows. See [`ShapeArgs::print`] for `pivoted`.
    pub(crate) fn print(&self, rows: Rows, pivoted: &[&str]) -> Result<()> {
        let usual = rows.columns.len();
        self.shape.print(self.format, rows, usual, pivoted)
    }

    /// Prints rows that the command has pivoted itself.
    pub(crate) fn print_pivoted(&self, rows: Rows) -> Result<()> {
        rows.choose(&self.shape.columns)?.print(self.format)
    }

    /// Prints cells that are written out for a reader. Each row comes with its record, whose fields can be chosen too.
    pub(crate) fn print_cells(
        &self,
        usual: &[&str],
        rows: impl Iterator<Item = (Value, Value)>,
        pivoted: &[&str],
    ) -> Result<()> {
        let mut columns: IndexMap<_, _> = usual.iter().map(|name| (plain(name), (*name).to_owned())).collect();
        let usual = columns.len();
        let with_record = |(mut cells, record): (Value, Value)| {
            for (name, field) in record.as_object().into_iter().flatten().filter(|(_, field)| !field.is_object()) {
                let shown =
                    field.as_f64().filter(|_| field.is_f64()).and_then(|it| format!("{it:.2e}").parse::<f64>().ok());
                if let Some(cells) = cells.as_object_mut() {
                    cells.entry(name).or_insert_with(|| shown.map_or_else(|| field.clone(), Value::from));
                }
            }
            for name in cells.as_object().into_iter().flat_map(Map::keys) {
                columns.entry(plain(name)).or_insert_with(|| name.clone());
            }
            cells
        };
        let rows = rows.map(with_record).collect();
        self.shape.print(self.format, Rows { columns: columns.into_values().collect(), rows }, usual, pivoted)
    }
}

/// A column's name as it may be typed: `by_harness` for `by harness`, and `rate` for `rate (95%)`.
fn plain(name: &str) -> String {
    name.trim_end_matches(" (95%)").replace('_', " ").to_lowercase()
}

/// Rows that are all in memory, each an object with these keys.
#[derive(Debug)]
pub(crate) struct Rows {
    pub(crate) columns: Vec<String>,
    pub(crate) rows: Vec<Value>,
}

/// A column to show, as `NAME` or `NAME=HEADING`.
#[derive(Debug, Clone)]
struct Chosen {
    name: String,
    heading: Option<String>,
}

impl FromStr for Chosen {
    type Err = std::convert::Infallible;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (name, heading) = text.split_once('=').map_or((text, None), |(name, heading)| (name, Some(heading)));
        Ok(Self { name: name.trim().to_owned(), heading: heading.map(|heading| heading.trim().to_owned()) })
    }
}

impl Rows {
    pub(crate) fn of_records<T: Serialize + JsonSchema>(rows: impl IntoIterator<Item = T>) -> Self {
        Self { columns: columns_of::<T>(), rows: rows.into_iter().map(|row| json!(row)).collect() }
    }

    /// Rows that have a `group` and the `values` of the columns `by`. Several of those get a column each, as `by_run`.
    pub(crate) fn of_groups<T: Serialize + JsonSchema>(
        by: &[String],
        rows: &[T],
        values: impl Fn(&T) -> &GroupValues,
    ) -> Self {
        let mut all = Self::of_records(rows);
        all.columns.retain(|column| column != "by" && (column != "group" || !by.is_empty()));
        all.columns.extend(by.iter().filter(|_| by.len() > 1).map(|column| format!("by_{}", column.trim())));
        for (cells, row) in all.rows.iter_mut().zip(rows) {
            values(row).iter().for_each(|(column, value)| cells[format!("by_{column}")] = value.clone().into());
        }
        all
    }

    pub(crate) fn print(&self, format: Format) -> Result<()> {
        let mut printer = Printer::new(format, &self.columns).with_whole_names();
        self.rows.iter().try_for_each(|row| printer.row(row))?;
        printer.finish().map(drop)
    }

    /// The column that the user means by this name.
    fn column(&self, typed: &str) -> Result<String> {
        let exact = self.columns.iter().find(|name| *name == typed);
        let alike = |typed: &str| self.columns.iter().find(|name| plain(name) == plain(typed));
        if let Some(name) = exact.or_else(|| alike(typed)).or_else(|| alike(&format!("by_{typed}"))) {
            return Ok(name.clone());
        }
        match nearest(typed, self.columns.iter().map(String::as_str)) {
            Some(name) => bail!("this table has no column `{typed}`; did you mean `{name}`?"),
            None => bail!("this table has no column `{typed}`; it has {}", self.columns.join(", ")),
        }
    }

    /// Only these columns, in this order and under their headings. With none chosen, all of them.
    fn choose(self, chosen: &[Chosen]) -> Result<Self> {
        if chosen.is_empty() {
            return Ok(self);
        }
        let mut sources = IndexMap::new();
        for Chosen { name, heading } in chosen {
            let name = self.column(name)?;
            let heading = heading.clone().unwrap_or_else(|| name.clone());
            ensure!(!sources.contains_key(&heading), "two columns are called `{heading}`; rename one, as NAME=HEADING");
            sources.insert(heading, name);
        }
        let pick = |row: &Value| sources.iter().map(|(heading, name)| (heading.clone(), row[name].clone())).collect();
        Ok(Self { rows: self.rows.iter().map(pick).collect(), columns: sources.into_keys().collect() })
    }

    /// Gives each value of the column `across` a column of its own, which the last of the other columns fills.
    ///
    /// The remaining columns tell the rows apart. A cell that no row fills is `empty`.
    pub(crate) fn pivot(self, across: &str, empty: &Value) -> Result<Self> {
        let across = self.column(across)?;
        let mut keys: Vec<_> = self.columns.into_iter().filter(|name| *name != across).collect();
        let Some(figure) = keys.pop() else {
            bail!("--pivot needs another column after `{across}`, to fill the cells")
        };
        let (mut headings, mut rows) = (IndexSet::new(), IndexMap::<String, Map<String, Value>>::new());
        for row in &self.rows {
            let heading = match &row[&across] {
                Value::Null => "(none)".to_owned(),
                Value::String(text) => text.clone(),
                other => other.to_string(),
            };
            ensure!(
                !keys.contains(&heading),
                "`{heading}` is both a column and a value of `{across}`; rename the column"
            );
            let own: Map<_, _> = keys.iter().map(|key| (key.clone(), row[key].clone())).collect();
            let name = Vec::from_iter(own.values().map(Value::to_string)).join(", ");
            let earlier = rows.entry(name.clone()).or_insert(own).insert(heading.clone(), row[&figure].clone());
            ensure!(
                earlier.is_none(),
                "the row [{name}] has several values of `{figure}` for `{heading}`; add a column that tells them apart"
            );
            headings.insert(heading);
        }
        let filled = |mut row: Map<String, Value>| {
            headings.iter().for_each(|heading| _ = row.entry(heading).or_insert_with(|| empty.clone()));
            Value::Object(row)
        };
        let rows = rows.into_values().map(filled).collect();
        Ok(Self { columns: keys.into_iter().chain(headings).collect(), rows })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn counts() -> Rows {
        let rows = [("a", "slow", 1), ("a", "wrong", 2), ("b", "wrong", 3)];
        let rows = rows.map(|(model, cause, n)| json!({"model": model, "cause": cause, "n": n}));
        Rows { columns: ["model", "cause", "n"].map(String::from).into(), rows: rows.into() }
    }

    fn chosen(text: &str) -> Vec<Chosen> {
        text.split(',').map(|one| one.parse().unwrap()).collect()
    }

    #[test]
    fn a_pivot_has_a_column_for_each_value_which_can_then_be_chosen_and_renamed() {
        let table = counts().pivot("Cause", &json!(0)).unwrap().choose(&chosen("model=Model, SLOW")).unwrap();

        assert_eq!(table.columns, ["Model", "slow"]);
        assert_eq!(table.rows, [json!({"Model": "a", "slow": 1}), json!({"Model": "b", "slow": 0})]);
    }

    #[test]
    fn no_value_is_lost_to_another_in_its_cell() {
        let refused = counts().choose(&chosen("cause,n")).unwrap().pivot("cause", &Value::Null).unwrap_err();
        assert!(refused.to_string().contains("several values of `n` for `wrong`"), "{refused}");

        let refused = counts().choose(&chosen("model=x,n=x")).unwrap_err();
        assert!(refused.to_string().contains("two columns are called `x`"), "{refused}");
    }
}
