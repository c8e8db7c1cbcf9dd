//! `init` and `explain`.

use ttlscope::config::Settings;
use ttlscope::lint::RULES;

use super::*;

#[test]
fn every_rule_has_a_page_with_its_problem_evidence_and_fix() {
    let folder = Folder::new();
    let list = folder.run(&["explain"]).exits(0).stdout;
    for rule in RULES {
        let page = folder.run(&["explain", rule.name]).exits(0).stdout;
        assert!(page.starts_with(&format!("# {}\n", rule.name)) && list.contains(rule.name));
        assert!(["## Problem", "## Evidence", "## Fix"].iter().all(|part| page.contains(part)));
        assert!(include_str!("../../../docs/linting.md").contains(rule.summary()), "{}", rule.name);
        for example in page.split("```toml\n").skip(1) {
            toml::from_str::<Settings>(example.split("```").next().unwrap()).unwrap();
        }
    }
    folder.run(&["explain", "nottl"]).exits(2).says("no-ttl");
}

#[test]
fn init_needs_no_redis_and_every_commented_setting_is_valid() {
    let folder = Folder::new();
    folder.run(&["init"]).exits(0);
    let text = folder.read("ttlscope.toml");
    let is_setting = |line: &&str| line.starts_with('[') || line.contains(" = ");
    let lines = text.lines().map(|line| line.trim_start_matches("# "));
    let enabled: Vec<_> = lines.filter(is_setting).collect();
    let settings: Settings = toml::from_str(&enabled.join("\n")).unwrap();
    assert_eq!((settings.patterns.len(), settings.lint.ignore.len()), (1, 1));
}

#[test]
fn init_replaces_a_file_only_when_forced() {
    let folder = Folder::new();
    folder.write("ttlscope.toml", "# mine");
    folder.run(&["init"]).exits(2).says("--force");
    assert_eq!(folder.read("ttlscope.toml"), "# mine");
    folder.run(&["init", "--force"]).exits(0);
    assert!(folder.read("ttlscope.toml").contains("[lint]"));
}

#[test]
fn init_lists_the_patterns_and_changes_no_finding() {
    let (folder, redis) = (Folder::new(), healthy());
    redis.load((0..30).map(|n| (format!("cache:\"\\:{n}"), None)));
    let report = || lint(&folder, &redis, &["--format", "json"]).exits(1).json();
    let before = report();
    folder.run(&["init", &redis.url()]).exits(0);
    let text = folder.read("ttlscope.toml");
    assert!(text.contains("\npattern = \"sess:{hex}\"\nrole = \"session\""), "{text}");
    let after = report();
    assert_eq!(findings(&after), findings(&before));
    assert_eq!(after["warnings"], serde_json::json!([]));
}
