use std::collections::HashMap;

use serde_json::{Value, json};

use super::{assert_near, call, category, folder_with, number, shop_folder};
use crate::support::shop::Shop;

const REPEATS: [&str; 2] = ["repeats", "log.jsonl"];

fn chat(second: u32, system: &str, prompt: &str) -> Value {
    json!({"timestamp": super::MONDAY + f64::from(second), "cost": 0.5, "messages": [{"role": "system", "content": system}, {"role": "user", "content": prompt}]})
}

fn uuid(n: u32) -> String {
    let hex = format!("{:032x}", fastrand::Rng::with_seed(n.into()).u128(..));
    [&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-")
}

#[test]
fn clusters_are_exactly_the_questions_that_were_asked() {
    let shop = Shop { requests: 4_000, ..Shop::default() };
    let folder = shop_folder(shop);
    folder.run(&["repeats", "log.jsonl", "--assignments", "out.csv"]).exits(0);
    let (mut questions, mut clusters) = (HashMap::new(), HashMap::new());
    let assigned = folder.read("out.csv");
    assert_eq!(assigned.lines().count(), 4_001);
    for (n, (visit, row)) in shop
        .visits()
        .zip(assigned.lines().skip(1))
        .enumerate()
        .filter(|(_, (visit, _))| !matches!(visit.category, "personal" | "default"))
    {
        let cluster = row.strip_prefix(&format!("log.jsonl,{},", n + 1)).unwrap();
        assert_eq!(*clusters.entry(visit.question).or_insert(cluster), cluster, "{}", visit.record);
        assert_eq!(*questions.entry(cluster).or_insert(visit.question), visit.question);
    }
}

#[test]
fn each_level_is_counted_and_priced_and_only_answered_prompts_count() {
    let asked = [
        "What is your return policy?",
        "What is your return policy?",
        "what is your  return policy",
        "Hi, what is your return policy please",
        "How do I pay?",
    ];
    let calls = (0..).zip(asked).map(|(n, prompt)| {
        call(
            n,
            prompt,
            json!({"cost": 1 << n, "user": if n < 2 { "a" } else { "b" }, "model": "m"}),
        )
    });
    let failed = (5..7).map(|n| call(n, "How do I pay?", json!({"status": 400, "model": "m"})));
    let report = folder_with(calls.chain(failed)).json(&REPEATS);
    for (level, distinct, spend) in
        [("exact", 4.0, 2.0), ("normalized", 3.0, 6.0), ("similar", 2.0, 14.0)]
    {
        let figures = &report["levels"][level];
        assert_eq!(
            [number(&figures["distinct"]), number(&figures["avoidable_spend"])],
            [distinct, spend]
        );
        assert_near(&figures["repeat_rate"], 1.0 - distinct / 5.0, 1e-12);
    }
    assert_eq!(
        [
            &report["input"]["requests"],
            &report["input"]["errors"],
            &report["failing"][0]["requests"]
        ],
        [7, 2, 2]
    );
    assert_near(&report["same_user_repeat_rate"], 0.4, 1e-12);
    assert_near(&report["cross_user_repeat_rate"], 0.2, 1e-12);
    assert_eq!(category(&report, "factual")["levels"]["similar"]["repeat_rate"], 0.75);
    let top = &report["clusters"][0];
    assert_eq!(
        (&top["prompt"], [&top["requests"], &top["distinct_wordings"], &top["users"]].map(number)),
        (&json!(asked[0]), [4.0, 3.0, 2.0])
    );
}

#[test]
fn without_a_hit_field_no_hit_is_observed_and_the_rate_is_unknown() {
    let report = folder_with([call(0, "hello", json!({}))]).json(&REPEATS);
    assert_eq!(report["input"]["observed_cache_hits"], 0);
    assert_eq!(report["observed_hit_rate"], Value::Null);
    assert_eq!(report["input"]["first_time"], "2026-12-07T00:00:00.000Z");
}

#[test]
fn the_same_words_in_another_conversation_are_no_repeat() {
    let folder =
        folder_with([chat(0, "Sell kettles.", "yes"), chat(1, "Close the account.", "yes")]);
    assert_eq!(folder.json(&REPEATS)["levels"]["similar"]["distinct"], 2);
    assert_eq!(
        folder.json(&["repeats", "log.jsonl", "--key-by", "model"])["levels"]["similar"]["distinct"],
        1
    );
}

#[test]
fn a_repeat_days_later_is_no_hit_and_a_log_without_times_still_has_repeats() {
    let report = folder_with(
        [0, 60, 6 * 86_400, 6 * 86_400 + 4_000]
            .map(|second| call(second, "Tell me a joke", json!({}))),
    )
    .json(&REPEATS);
    assert_eq!(
        [&report["levels"]["exact"]["repeat_rate"], &report["reachable_hit_rate"]],
        [0.75, 0.25]
    );
    let report =
        folder_with([json!({"prompt": "a joke"}), json!({"prompt": "a joke"})]).json(&REPEATS);
    assert_eq!(
        (
            &report["levels"]["exact"]["repeat_rate"],
            &report["reachable_hit_rate"],
            &report["clusters"][0]["avoidable_spend"]
        ),
        (&json!(0.5), &Value::Null, &Value::Null)
    );
}

#[test]
fn key_busters_are_named_with_what_removing_them_brings() {
    let stamp = |n: u32| format!("Be brief. Now: 2026-12-07T00:{:02}:{:02}Z", n / 60, n % 60);
    let question = |n: u32| format!("How do I fit part {}?", n % 10);
    let report = folder_with((0..100).map(|n| chat(n, &stamp(n), &question(n)))).json(&REPEATS);
    let expected = json!([{
        "kind": "timestamp", "place": "system_prompt", "example": "Now: 2026-12-07T00:00:00Z", "requests": 100,
        "repeat_rate_without": 0.9, "extra_avoidable_spend": 45.0, "repeat_rate_without_all": 0.9, "extra_avoidable_spend_without_all": 45.0,
    }]);
    assert_eq!(
        (&report["levels"]["similar"]["repeat_rate"], &report["key_busters"]),
        (&json!(0.0), &expected)
    );

    let both = folder_with(
        (0..100).map(|n| chat(n, &stamp(n), &format!("[{}] {}", uuid(n), question(n)))),
    )
    .json(&REPEATS);
    let found: Vec<_> = both["key_busters"]
        .as_array()
        .unwrap()
        .iter()
        .map(|buster| {
            json!([
                buster["kind"],
                buster["repeat_rate_without"],
                buster["repeat_rate_without_all"]
            ])
        })
        .collect();
    assert_eq!(json!(found), json!([["timestamp", 0.0, 0.9], ["request_id", 0.0, 0.9]]));
}

#[test]
fn content_and_constants_are_no_key_busters() {
    let system = "Our policy changed on 2025-03-01 at 09:00.";
    let calls = (0..100).map(|n| {
        chat(
            n,
            system,
            &[
                format!("Where is order {}?", uuid(n)),
                format!("Cancel order {}", 7_000_000_000 + u64::from(n)),
            ][n as usize % 2],
        )
    });
    assert_eq!(folder_with(calls).json(&REPEATS)["key_busters"], json!([]));
}

#[test]
fn a_merge_whose_wordings_get_different_answers_is_up_for_review() {
    let wrong = (0..20).map(|n| {
        let (prompt, answer) = [
            ("Tell me about Polish", "It has 40 million speakers."),
            ("Tell me about polish", "Apply 2 thin coats."),
        ][n as usize % 2];
        call(n * 600, prompt, json!({"response": answer}))
    });
    let folder = folder_with(
        wrong.chain(
            Shop { requests: 4_000, pace: 4.0, ..Shop::default() }
                .visits()
                .filter(|visit| visit.category != "personal")
                .map(|visit| visit.record),
        ),
    );
    let merges = &folder.json(&REPEATS)["merges_to_review"];
    assert_eq!(
        (&merges[0]["examples"][0]["prompt"], &merges[0]["requests"], &merges[1]),
        (&json!("Tell me about Polish"), &json!(20), &Value::Null)
    );
}

#[test]
fn words_common_among_uncategorised_repeats_are_offered_as_keywords() {
    let calls = (0..30).map(|n| {
        call(n, ["a haiku about rain", "a haiku about snow", "a sonnet"][n as usize % 3], json!({}))
    });
    assert_eq!(
        folder_with(calls).json(&REPEATS)["keyword_candidates"][0],
        json!({"word": "haiku", "clusters": 2, "repeats": 18})
    );
}

#[test]
fn no_output_shows_a_secret_a_personal_question_or_a_live_escape() {
    let prompts = [
        "Mail the manual to maria.rossi@example.com",
        "What is my account balance",
        "=HYPERLINK(1) <script>alert(1)</script> \x1b[2J\n::error::x",
    ];
    let calls = (0..300).map(|n| {
        call(
            n,
            prompts[n as usize % 3],
            json!({"user": format!("user{}@example.org", n % 2), "latency_ms": 60_000}),
        )
    });
    let folder = folder_with(calls);
    for command in ["repeats", "recommend", "report"] {
        for format in ["table", "json", "markdown", "html", "csv"] {
            let text = folder.run(&[command, "log.jsonl", "--format", format]).exits(0).stdout;
            for secret in ["rossi", "account balance", "example.org", "\x1b", "\n::", ",=HYPER"] {
                assert!(!text.contains(secret), "{command} as {format} shows {secret:?}");
            }
            assert!(format != "html" || !text.contains("<script"));
        }
    }
    let text = folder.run(&["repeats", "log.jsonl", "--unmask"]).stdout;
    assert!(text.contains("maria.rossi@example.com") && text.contains("account balance"));
}

#[test]
fn a_sample_keeps_the_hottest_clusters_whole_and_states_its_error_truly() {
    let folder = shop_folder(Shop { requests: 20_000, stamped: 0.1, ..Shop::default() });
    let (full, sampled) =
        (folder.json(&REPEATS), folder.json(&["repeats", "log.jsonl", "--sample", "20%"]));
    let margin = number(&sampled["sampling"]["margin"]);
    assert!(margin > 0.0 && margin < 0.03);
    assert_near(
        &sampled["levels"]["similar"]["repeat_rate"],
        number(&full["levels"]["similar"]["repeat_rate"]),
        margin,
    );
    assert_eq!(
        (&sampled["input"], &sampled["clusters"][0]["requests"]),
        (&full["input"], &full["clusters"][0]["requests"])
    );
    assert_near(
        &sampled["key_busters"][0]["repeat_rate_without"],
        number(&full["key_busters"][0]["repeat_rate_without"]),
        2.0 * margin,
    );

    let (full, sampled) = (
        folder.json(&["simulate", "log.jsonl", "--ttl", "1h"]),
        folder.json(&["simulate", "log.jsonl", "--ttl", "1h", "--sample", "0.2"]),
    );
    assert_near(
        &sampled["total"]["hit_rate"],
        number(&full["total"]["hit_rate"]),
        number(&sampled["sampling"]["margin"]),
    );
    folder.run(&["repeats", "-", "--sample", "0.2"]).exits(2).says("not a pipe");
}

#[test]
fn a_sample_claims_nothing_that_it_cannot_know() {
    let folder = folder_with((0..6_000).map(|n| chat(n, &format!("s{n}"), &format!("q{}", n % 9))));
    let sampled = |args: &[&str], rate| folder.json(&[args, &["--sample", rate]].concat());
    assert!(number(&folder.json(&REPEATS)["prompt_only_repeat_rate"]) > 0.99);
    assert_eq!(sampled(&REPEATS, "5%")["prompt_only_repeat_rate"], Value::Null);
    let simulate = ["simulate", "log.jsonl", "--ttl", "1h"];
    assert_eq!(folder.json(&simulate)["peak_minute"]["origin_calls"], 60);
    assert_eq!(sampled(&simulate, "5%")["peak_minute"], Value::Null);
    folder.run(&["repeats", "log.jsonl", "--sample", "5%", "--assignments", "out.csv"]).exits(2);

    let prompt = |n: u32| format!("question {}", if n.is_multiple_of(2) { n % 100 } else { n });
    let folder = folder_with((0..6_000).map(|n| call(n, &prompt(n), json!({}))));
    let thin = folder.json(&["repeats", "log.jsonl", "--sample", "0.01%"]);
    let full = number(&folder.json(&REPEATS)["levels"]["similar"]["repeat_rate"]);
    assert_near(
        &thin["levels"]["similar"]["repeat_rate"],
        full,
        number(&thin["sampling"]["margin"]),
    );
}

#[test]
fn a_sample_counts_its_input_by_the_right_reading_of_each_date() {
    let day = |n: u32| format!("{:02}/01/2027 09:{:02}", 1 + n % 12, n % 59);
    let record = |n| json!({"time": day(n), "prompt": format!("question {n}"), "input_tokens": 3});
    let folder = folder_with((0..6_000).map(record));
    for (order, requests) in [("dmy", 2_500), ("mdy", 5_500)] {
        let args = ["repeats", "log.jsonl", "--since", "2027-01-08", "--date-order", order];
        let sampled = folder.json(&[&args[..], &["--sample", "5%"]].concat());
        assert_eq!(sampled["input"]["requests"], requests);
        assert_eq!(sampled["input"], folder.json(&args)["input"]);
    }
}

#[test]
fn money_keeps_the_digits_that_were_logged() {
    let folder = folder_with((0..4).map(|second| call(second, "hello", json!({"cost": 0.001915}))));
    let report = folder.json(&REPEATS);
    assert_eq!(report["levels"]["exact"]["avoidable_spend"], 0.005745);
    assert_eq!(report["clusters"][0]["avoidable_spend"], 0.005745);
    assert_eq!(category(&report, "default")["spend"], 0.00766);
    let total = &folder.json(&["simulate", "log.jsonl", "--ttl", "0"])["total"];
    assert_eq!([&total["mean_price"], &total["cost_per_request"]], [0.001915; 2]);
}

#[test]
fn the_report_does_not_overwrite_the_assignments() {
    let folder = folder_with([call(0, "hello", json!({}))]);
    let run = folder.run(&["repeats", "log.jsonl", "--assignments", "out", "--output", "out"]);
    run.exits(2).says("the same place");
}
