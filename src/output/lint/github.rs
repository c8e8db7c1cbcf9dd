//! Annotations for GitHub Actions, as workflow commands.

use super::{details, title, verdict};
use crate::lint::{Lack, Outcome, Severity};
use crate::output::escape;

pub fn render(outcome: &Outcome) -> String {
    let unproven = outcome.unproven().map(|why| command("error", "ttlscope", &[why]));
    let findings = outcome.findings.iter().map(|finding| {
        let level = match finding.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Note => "notice",
        };
        // The log shows only the message, so it names the pattern too.
        command(level, finding.rule, &[vec![title(finding)], details(finding)].concat())
    });
    let lines = outcome.not_checked.iter().map(Lack::to_string).chain([verdict(outcome)]);
    let lines = lines.map(|line| escape::ci_commands(&escape::controls(&line)) + "\n");
    unproven.into_iter().chain(findings).chain(lines).collect()
}

/// `title` is never the user's text, so only the message needs escaping.
fn command(level: &str, title: &str, lines: &[String]) -> String {
    let escaped = |line: &String| escape::ci_commands(&escape::controls(line)).replace('%', "%25");
    let message: Vec<_> = lines.iter().map(escaped).collect();
    format!("::{level} title={title}::{}\n", message.join("%0A"))
}
