//! CSV for spreadsheets.

use std::borrow::Cow;

use serde_json::Value;

use super::escape;

/// A header and rows. Each row is a JSON array: strings stay text, `null` is an empty cell.
#[derive(Debug)]
pub struct Rows {
    pub header: &'static [&'static str],
    pub rows: Vec<Value>,
}

pub fn render(rows: &Rows) -> anyhow::Result<String> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(rows.header)?;
    for row in rows.rows.iter().filter_map(Value::as_array) {
        writer.write_record(row.iter().map(|value| match value {
            Value::Null => String::new(),
            Value::String(string) => text(string).into_owned(),
            figure => figure.to_string(),
        }))?;
    }
    Ok(escape::ci_commands(&String::from_utf8(writer.into_inner()?)?))
}

/// The cell for a piece of text, with an apostrophe before whatever a spreadsheet would run.
/// Spreadsheets in many locales split on `;`, so a cell can start there too.
pub fn text(text: &str) -> Cow<'_, str> {
    let is_formula =
        |piece: &str| piece.trim_start_matches([' ', '"']).starts_with(['=', '+', '-', '@']);
    let text = escape::controls(text);
    if !text.split(';').any(is_formula) {
        return text;
    }
    let pieces: Vec<_> = text
        .split(';')
        .map(|piece| if is_formula(piece) { format!("'{piece}") } else { piece.to_owned() })
        .collect();
    pieces.join(";").into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_never_becomes_a_formula_and_numbers_stay_numbers() {
        let rows = Rows {
            header: &["a", "b", "c", "d"],
            rows: vec![serde_json::json!(["=1+1", -2, null, "x;@y"])],
        };
        assert_eq!(render(&rows).unwrap(), "a,b,c,d\n'=1+1,-2,,x;'@y\n");
    }
}
