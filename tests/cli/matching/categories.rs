use ttlscope::config::Settings;
use ttlscope::prompts::{Categories, normalize};

use super::keyed;
use crate::support::{Folder, fixture};

const RULES: &str = r#"
    [categories.legal]
    keywords = ["Terms of Service", "arbitrat*", "條款"]
    [categories.flash]
    regex = 'SALE-\d+'
    fields = { "metadata.route" = ["/flash", "/deals/*"] }
    ceiling = "1m"
    [categories.health]
    keywords = ["dosage"]
    private = true
    [categories.guide]
    starting_ttl = "12h"
"#;

fn configured() -> Categories {
    Categories::new(&toml::from_str::<Settings>(RULES).unwrap()).unwrap()
}

#[test]
fn built_in_keywords_sort_three_languages() {
    let text = std::fs::read_to_string(fixture("pairs/categories.tsv")).unwrap();
    let rows = text.lines().skip(1).map(|row| row.split_once('\t').unwrap());
    let (expected, prompts): (Vec<_>, Vec<_>) = rows.unzip();
    let found = keyed(&Folder::new(), &[], &prompts);
    let wrong: Vec<_> = (prompts.iter().zip(expected).zip(&found))
        .filter(|((_, expected), found)| found["category"] != *expected)
        .map(|((prompt, _), found)| format!("{prompt}: {}", found["category"]))
        .collect();
    assert_eq!(wrong, [""; 0]);
}

#[test]
fn a_rule_wins_then_the_log_then_keywords_but_private_prompts_overrule_the_log() {
    let categories = configured();
    assert_eq!(categories.fields(), ["metadata.route"]);
    for (prompt, logged, route, expected) in [
        ("your terms of service today", Some("faq"), None, "legal"),
        ("Is there Arbitration?", None, None, "legal"),
        ("服务条款", None, None, "legal"),
        ("terms of service of SALE-7", None, None, "flash"),
        ("terms of service", None, Some("/deals/3"), "flash"),
        ("sale-7", None, Some("/flashy"), "default"),
        ("weather today", Some("faq"), None, "faq"),
        ("weather today", Some("Factual"), None, "factual"),
        ("weather today", Some(" "), None, "realtime"),
        ("where is my order", Some("faq"), None, "personal"),
        ("where is my order", Some("money"), None, "money"),
        ("what is my balance", Some("personal"), None, "money"),
    ] {
        let mut normalized = String::new();
        normalize(prompt, &mut normalized);
        let verdict = categories.by_text(prompt, &normalized);
        let found = categories.resolve(verdict, logged, &[route]);
        assert_eq!(found, expected, "{prompt}");
    }
}

#[test]
fn a_prompt_stays_private_whichever_rule_wins() {
    let folder = Folder::new();
    folder.write("ttlscope.toml", RULES);
    let found = keyed(&folder, &[], &["my balance after SALE-1", "safe dosage"]);
    assert_eq!(found[0]["category"], "flash");
    assert!(found.iter().all(|prompt| prompt["text"].is_null()));
}

#[test]
fn profiles_follow_the_documented_table() {
    let categories = configured();
    for (name, keyed_by_user, expected) in [
        ("factual", false, (21_600, 86_400)),
        ("default", false, (1800, 3600)),
        ("realtime", false, (600, 1800)),
        ("personal", false, (0, 0)),
        ("personal", true, (120, 300)),
        ("money", false, (0, 0)),
        ("money", true, (15, 30)),
        ("from-the-log", false, (1800, 86_400)),
        ("flash", false, (60, 60)),
        ("health", false, (0, 0)),
        ("guide", false, (43_200, 43_200)),
    ] {
        let profile = categories.profile(name, keyed_by_user);
        assert_eq!((profile.starting_ttl, profile.ceiling), expected, "{name}");
    }
}

#[test]
fn a_bad_rule_is_named() {
    for (rule, words) in [
        ("regex = '('", "line 2"),
        ("keywords = ['']", "[categories.x]: an empty keyword"),
        ("starting_ttl = '2h'\nceiling = '1h'", "above `ceiling`"),
        ("fields = { a.b = 'c' }", "needs quotes"),
    ] {
        let folder = Folder::new();
        folder.write("ttlscope.toml", format!("[categories.x]\n{rule}"));
        folder.run(&["key", "hi"]).exits(2).says(words);
    }
}
