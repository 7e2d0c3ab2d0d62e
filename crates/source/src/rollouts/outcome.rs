//! A row's reward and verdict, however its trainer or a spreadsheet spelled them.

use serde_json::Value;

/// A cell that holds something other than what its column is for.
#[derive(Debug, PartialEq)]
pub(super) struct Unfit;

/// `1`, `"1.0"` or `true`. A blank cell and `NaN` hold no reward.
pub(super) fn reward(cell: &Value) -> Result<Option<f64>, Unfit> {
    let number = match cell {
        Value::Null => None,
        Value::Bool(passed) => Some(f64::from(*passed)),
        Value::Number(number) => number.as_f64(),
        Value::String(text) => match text.trim().to_ascii_lowercase().as_str() {
            "" | "null" | "none" | "na" | "n/a" => None,
            "true" | "yes" => Some(1.0),
            "false" | "no" => Some(0.0),
            text => Some(text.parse().map_err(|_| Unfit)?),
        },
        Value::Array(_) | Value::Object(_) => return Err(Unfit),
    };
    Ok(number.filter(|number: &f64| number.is_finite()))
}

/// `false`, `"False"`, `0` or `"0.0"`, and the like for a success.
pub(super) fn resolved(cell: &Value) -> Result<Option<bool>, Unfit> {
    match reward(cell)? {
        None => Ok(None),
        Some(0.0) => Ok(Some(false)),
        Some(1.0) => Ok(Some(true)),
        Some(_) => Err(Unfit),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn numbers_words_and_text_are_read_alike() {
        let cells = [json!(1), json!(" TRUE"), json!("0.0"), json!(""), json!("NaN"), json!(0.5), json!("maybe")];
        let verdicts = [Ok(Some(true)), Ok(Some(true)), Ok(Some(false)), Ok(None), Ok(None), Err(Unfit), Err(Unfit)];
        assert_eq!(cells.each_ref().map(resolved), verdicts);
        assert_eq!([json!("0.25"), json!("0,25")].each_ref().map(reward), [Ok(Some(0.25)), Err(Unfit)]);
    }
}
