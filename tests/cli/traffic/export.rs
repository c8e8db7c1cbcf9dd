use serde_json::json;

use super::{call, category, folder_with, number, shop_folder};
use crate::support::shop::Shop;
use crate::support::{Folder, fixture};

fn shop() -> Folder {
    shop_folder(Shop { requests: 3_000, ..Shop::default() })
}

fn export(folder: &Folder, target: &str) -> String {
    folder
        .run(&[
            "recommend",
            "log.jsonl",
            "--match",
            "similar",
            "--current-ttl",
            "guide=45m",
            "--export",
            target,
        ])
        .exits(0)
        .stdout
}

#[test]
fn an_exported_policy_simulates_to_the_advised_figures() {
    let folder = shop();
    let advice = folder.json(&["recommend", "log.jsonl", "--match", "similar"]);
    for target in ["toml", "json"] {
        folder.write("policy", export(&folder, target));
        let simulated = folder.json(&["simulate", "log.jsonl", "--policy", "policy"]);
        assert_eq!(simulated["total"], advice["total"]);
        assert_eq!(simulated["policy"]["categories"]["guide"]["previous_ttl"], 2_700);
        assert_eq!(simulated["policy"]["categories"]["money"]["ttl"], 0);
    }
}

#[test]
fn a_version_1_policy_opens_whole() {
    let path = fixture("policies/v1.toml");
    let report = folder_with([call(0, "hello", json!({"user": "a"}))]).json(&[
        "simulate",
        "log.jsonl",
        "--policy",
        path.to_str().unwrap(),
    ]);
    let stored: serde_json::Value =
        toml::from_str(&std::fs::read_to_string(path).unwrap()).unwrap();
    assert_eq!(report["policy"], stored);
}

#[test]
fn variables_hold_the_ttls_and_any_category_name_is_safe_in_a_shell() {
    let folder = folder_with([call(0, "hello", json!({"category": "a;b\n$(id) 退"}))]);
    let text = export(&folder, "env");
    assert!(
        text.contains("\nCACHE_TTL_GUIDE=3600\nCACHE_JITTER_GUIDE=600\n")
            && text.contains("\n# CACHE_TTL_GUIDE=2700\n"),
        "{text}"
    );
    let is_plain = |line: &str| {
        line.starts_with('#') || line.chars().all(|c| c.is_ascii_alphanumeric() || "_=".contains(c))
    };
    assert!(text.lines().all(is_plain) && text.contains("CACHE_TTL_A_B___ID__U9000="), "{text}");
}

#[test]
fn litellm_figures_use_its_own_key_and_private_traffic_makes_caching_opt_in() {
    let folder = shop();
    let advice = folder.json(&["recommend", "log.jsonl", "--match", "similar"]);
    let tiers: Vec<_> = ["factual", "guide", "realtime"]
        .map(|name| format!("{name}={}", category(&advice, name)["ttl_seconds"]))
        .into();
    let its_way = folder.json(&[
        "simulate",
        "log.jsonl",
        "--match",
        "exact",
        "--key-by",
        "model,context,params,user",
        "--ttl",
        &tiers.join(","),
    ]);
    let text = export(&folder, "litellm");
    let hit_rate = ttlscope::units::percent(number(&its_way["total"]["hit_rate"]));
    assert!(text.contains(&format!("own TTL it answers {hit_rate} of requests")), "{text}");
    assert!(
        text.contains("\n    mode: default_off\n")
            && text.contains(r#"personal: "cache": {"no-cache": true, "no-store": true}"#),
        "{text}"
    );
}

#[test]
fn a_secret_in_a_category_is_masked_and_exported_only_on_request() {
    let names = ["tenant:ann@example.com", "tenant:bob@example.com"];
    let calls = (0..8).map(|n| call(n * 10, "hello", json!({"category": names[n as usize % 2]})));
    let folder = folder_with(calls);
    for command in ["repeats", "recommend", "simulate --ttl 1h", "report"] {
        let args: Vec<_> = command.split(' ').chain(["log.jsonl"]).collect();
        let report = folder.json(&args).to_string();
        assert!(report.contains("tenant:{email} #") && !report.contains('@'), "{report}");
    }
    let advice = folder.json(&["recommend", "log.jsonl"]);
    assert_ne!(advice["categories"][0]["name"], advice["categories"][1]["name"]);

    let export = ["recommend", "log.jsonl", "--export", "toml"];
    let refused = folder.run(&export).exits(2).says("--unmask");
    assert!(refused.stdout.is_empty() && !refused.stderr.contains('@'));
    let policy = folder.run(&[&export[..], &["--unmask"]].concat()).exits(0).stdout;
    assert!(policy.contains(names[0]), "{policy}");
    folder.write("policy", policy);
    let simulated = folder.json(&["simulate", "log.jsonl", "--policy", "policy"]);
    assert_eq!([&simulated["total"]["hits"], &advice["total"]["hits"]], [6, 6]);
}
