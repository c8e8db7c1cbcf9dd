//! JUnit XML: a test for each finding, and a passing one for each rule without any.

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::{details, verdict};
use crate::lint::{Finding, Lack, Outcome, RULES};
use crate::output::escape;

pub fn render(outcome: &Outcome) -> anyhow::Result<String> {
    let mut suite = TestSuite::new("ttlscope lint");
    suite.set_system_out(text(&[verdict(outcome)]));
    let scan = outcome.unproven().map_or_else(TestCaseStatus::success, |why| {
        explained(TestCaseStatus::non_success(NonSuccessKind::Error), &why)
    });
    suite.add_test_case(case("scan", "scan", scan));
    for finding in &outcome.findings {
        let mut status = TestCaseStatus::success();
        if outcome.is_failing(finding) {
            status =
                explained(TestCaseStatus::non_success(NonSuccessKind::Failure), &finding.message);
            status.set_type(finding.severity.to_string()).set_description(text(&details(finding)));
        }
        suite.add_test_case(case_of(finding, status));
    }
    for hidden in &outcome.hidden {
        suite.add_test_case(case_of(
            &hidden.finding,
            explained(TestCaseStatus::skipped(), &hidden.reason),
        ));
    }
    for rule in RULES.iter().filter(|rule| outcome.findings.iter().all(|f| f.rule != rule.name)) {
        let lack =
            outcome.not_checked.iter().find(|lack| lack.rule == rule.name).map(Lack::to_string);
        let status = (lack.or_else(|| outcome.unproven()))
            .map_or_else(TestCaseStatus::success, |why| explained(TestCaseStatus::skipped(), &why));
        suite.add_test_case(case(rule.name, rule.name, status));
    }
    let mut report = Report::new("ttlscope");
    report.add_test_suite(suite);
    Ok(escape::ci_commands(&report.to_string()?))
}

fn case(rule: &str, name: &str, status: TestCaseStatus) -> TestCase {
    let mut case = TestCase::new(escape::controls(name), status);
    case.set_classname(format!("ttlscope.{rule}"));
    case
}

fn case_of(finding: &Finding, status: TestCaseStatus) -> TestCase {
    let mut case =
        case(finding.rule, &format!("{} {}", finding.rule, finding.pattern_text()), status);
    case.set_system_out(format!("{}: {}", finding.severity, text(&details(finding))));
    case
}

fn explained(mut status: TestCaseStatus, message: &str) -> TestCaseStatus {
    status.set_message(escape::controls(message));
    status
}

fn text(lines: &[String]) -> String {
    let lines: Vec<_> = lines.iter().map(|line| escape::controls(line)).collect();
    lines.join("\n")
}
