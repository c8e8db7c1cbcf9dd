//! SARIF 2.1.0, for code scanning.

use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_64;

use super::{details, title};
use crate::config::FILE_NAME;
use crate::lint::{Finding, Lack, Outcome, RULES, Rule};
use crate::output::json;

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

pub fn render(outcome: &Outcome) -> anyhow::Result<String> {
    let shown = outcome.findings.iter().map(|finding| result(finding, None));
    let hidden = outcome.hidden.iter().map(|hidden| result(&hidden.finding, Some(&hidden.reason)));
    let unproven = outcome.unproven();
    let warnings = outcome.not_checked.iter().map(Lack::to_string).chain(outcome.warnings.clone());
    let notice = |level: &str, why: &str| json!({ "level": level, "message": message(why) });
    let errors = unproven.iter().map(|why| notice("error", why));
    let notices = errors.chain(warnings.map(|why| notice("warning", &why)));
    json::pretty(&json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": {
                "name": "ttlscope",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": RULES.iter().map(rule).collect::<Value>(),
            }},
            "invocations": [{
                "executionSuccessful": unproven.is_none(),
                "toolExecutionNotifications": notices.collect::<Value>(),
            }],
            "results": shown.chain(hidden).collect::<Value>(),
            "properties": { "scan": outcome.scan },
        }],
    }))
}

fn rule(rule: &Rule) -> Value {
    json!({
        "id": rule.name,
        "shortDescription": { "text": rule.summary() },
        "fullDescription": { "text": rule.summary() },
        "help": { "text": rule.page, "markdown": rule.page },
    })
}

fn result(finding: &Finding, hidden_because: Option<&str>) -> Value {
    let identity = format!("{} {} {}", finding.rule, finding.severity, finding.pattern_text());
    let suppression = hidden_because.map(|why| json!({ "kind": "external", "justification": why }));
    json!({
        "ruleId": finding.rule,
        "level": finding.severity,
        "message": message(&format!("{}: {}", title(finding), details(finding).join("\n"))),
        // Code scanning wants a file. Keys have none, and this is where they are configured.
        "locations": [{
            "physicalLocation": { "artifactLocation": { "uri": FILE_NAME }, "region": { "startLine": 1 } },
            "logicalLocations": [{ "name": finding.pattern_text(), "kind": "resource" }],
        }],
        "partialFingerprints": { "ttlscope/v1": format!("{:016x}", xxh3_64(identity.as_bytes())) },
        "suppressions": suppression.into_iter().collect::<Value>(),
        "properties": { "pattern": finding.pattern_text(), "keys": finding.keys },
    })
}

/// In a message, `{0}` is an argument and `[text](target)` a link.
fn message(text: &str) -> Value {
    let mut text = text.replace('{', "{{").replace('}', "}}");
    if text.contains("](") {
        text = text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]");
    }
    json!({ "text": text })
}
