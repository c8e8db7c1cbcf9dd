//! Keeps users' text from acting on whatever shows it.

use std::borrow::Cow;

/// Whether a character moves the cursor, starts an escape sequence or reorders the text near it.
pub fn is_active(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

/// The text on one line, with active characters spelled out: `\n`, `\x1b`, `\u{202e}`.
pub fn controls(text: &str) -> Cow<'_, str> {
    if !text.contains(is_active) {
        return Cow::Borrowed(text);
    }
    let spell = |c: char| match c {
        _ if !is_active(c) => c.to_string(),
        '\n' | '\r' | '\t' => c.escape_default().to_string(),
        _ if c.is_ascii() => format!("\\x{:02x}", c as u8),
        _ => c.escape_unicode().to_string(),
    };
    text.chars().map(spell).collect()
}

/// What makes a line of a job's log a command to GitHub Actions, Azure Pipelines or TeamCity,
/// wherever in the line it stands.
pub const CI_MARKERS: [&str; 3] = ["##[", "##vso[", "##teamcity["];

/// Finished output in which no line is a command to a CI runner.
pub fn ci_commands(output: &str) -> String {
    let defuse = |line: &str| {
        let line = if line.trim_start().starts_with("::") {
            line.replacen("::", "\\::", 1)
        } else {
            line.to_owned()
        };
        CI_MARKERS
            .iter()
            .fold(line, |line, marker| line.replace(marker, &marker.replace('[', "\\[")))
    };
    output.split_inclusive('\n').map(defuse).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_and_direction_marks_are_spelled_out() {
        assert_eq!(controls("a\x1b[2J\n\u{202e}退货"), "a\\x1b[2J\\n\\u{202e}退货");
    }

    #[test]
    fn no_line_is_a_ci_command() {
        assert_eq!(
            ci_commands("  ::error::x\na::b ##vso[task]\n"),
            "  \\::error::x\na::b ##vso\\[task]\n"
        );
    }
}
