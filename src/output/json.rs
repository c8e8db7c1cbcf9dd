//! JSON reports.

use serde::Serialize;

use super::escape;

/// Goes up when a field changes its meaning or is removed, not when one is added.
pub const SCHEMA_VERSION: u32 = 1;

/// The report's fields after `schema_version`.
pub fn render(report: &impl Serialize) -> anyhow::Result<String> {
    #[derive(Serialize)]
    struct Versioned<T> {
        schema_version: u32,
        #[serde(flatten)]
        report: T,
    }
    pretty(&Versioned { schema_version: SCHEMA_VERSION, report })
}

/// Indented JSON that is safe to print in a terminal or a CI log.
pub fn pretty(value: &impl Serialize) -> anyhow::Result<String> {
    Ok(defuse(&serde_json::to_string_pretty(value)?))
}

/// JSON on one line that is safe to print in a terminal or a CI log.
pub fn line(value: &impl Serialize) -> anyhow::Result<String> {
    Ok(defuse(&serde_json::to_string(value)?))
}

/// These characters can only stand inside strings, where a `\u` escape means the same.
fn defuse(json: &str) -> String {
    let mut safe = String::with_capacity(json.len() + 1);
    for c in json.chars() {
        match c {
            '\n' => safe.push(c),
            _ if escape::is_active(c) => safe += &format!("\\u{:04x}", c as u32),
            _ => safe.push(c),
        }
    }
    safe.push('\n');
    escape::CI_MARKERS
        .iter()
        .fold(safe, |safe, marker| safe.replace(marker, &marker.replace('[', "\\u005b")))
}

#[cfg(test)]
mod tests {
    #[test]
    fn escaped_text_reads_back_unchanged() {
        let text = "\u{9b}2J \u{202e} ##[error] \n";
        let json = super::pretty(&text).unwrap();
        assert!(json.is_ascii() && !json.contains("##["));
        assert_eq!(serde_json::from_str::<String>(&json).unwrap(), text);
    }
}
