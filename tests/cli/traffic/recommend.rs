use fastrand::Rng;
use serde_json::{Value, json};

use super::{assert_near, call, category, folder_with, number};
use crate::support::Folder;

const WEEK: f64 = 7.0 * 86_400.0;
const RECOMMEND: [&str; 2] = ["recommend", "log.jsonl"];

/// 2,000 calls about 20 things over `span` seconds. `more` gets the thing, the time and a draw.
fn steady(span: f64, more: impl Fn(u32, f64, u32) -> Value) -> Vec<Value> {
    let mut rng = Rng::with_seed(5);
    let mut one = || {
        let (thing, time) = (rng.u32(..20), (rng.f64() * span).round());
        call(time, &format!("Tell me about model {thing}"), more(thing, time, rng.u32(..1000)))
    };
    (0..2_000).map(|_| one()).collect()
}

fn unchanging(name: &str) -> impl Fn(u32, f64, u32) -> Value {
    move |thing, _, _| json!({"category": name, "cost": 0.01, "response": format!("It weighs {} kg.", thing + 30)})
}

fn advise(folder: &Folder, flags: &[&str]) -> Value {
    folder.json(&[&RECOMMEND, flags].concat())["categories"][0].clone()
}

fn decision(advice: &Value) -> (f64, &str) {
    (number(&advice["ttl_seconds"]), advice["limited_by"].as_str().unwrap())
}

#[test]
fn without_answers_each_category_keeps_its_starting_value() {
    let names = ["factual", "guide", "default", "realtime"];
    let folder =
        folder_with(steady(WEEK, |thing, _, _| json!({"category": names[thing as usize % 4]})));
    let report = folder.json(&RECOMMEND);
    for (name, ttl) in names.into_iter().zip([21_600.0, 3_600.0, 1_800.0, 600.0]) {
        let advice = category(&report, name);
        assert_eq!(decision(advice), (ttl, "evidence"));
        assert_eq!(
            [&advice["stale_rate"], &advice["cost_per_request"], &advice["cost_hit_rate"]],
            [&Value::Null; 3]
        );
    }
    assert!(folder.run(&RECOMMEND).stdout.contains("--price"));
}

#[test]
fn the_cost_is_the_sum_that_the_model_states() {
    let advice = advise(&folder_with(steady(WEEK, unchanging("guide"))), &[]);
    let [h, p, s] =
        ["cost_hit_rate", "mean_price", "storage_per_request"].map(|field| number(&advice[field]));
    assert_near(&advice["mean_price"], 0.01, 1e-9);
    assert_near(&advice["cost_per_request"], (1.0 - h) * p + s, 1e-12);
    assert!(s > 0.0 && s < p / 1000.0);
}

#[test]
fn answers_that_last_go_up_to_the_ceiling_and_the_report_prices_raising_it() {
    let advice = advise(&folder_with(steady(WEEK, unchanging("default"))), &[]);
    assert_eq!(decision(&advice), (3_000.0, "ceiling"));
    assert_eq!(advice["jitter_seconds"], 480);
    assert!(
        number(&advice["above_ceiling"]["saving_per_month"])
            > 1.5 * number(&advice["saving_per_month"])
    );
}

#[test]
fn a_short_log_does_not_speak_for_a_long_ttl() {
    let advice = advise(&folder_with(steady(5.0 * 3_600.0, unchanging("guide"))), &[]);
    assert!(
        number(&advice["ttl_seconds"]) + number(&advice["jitter_seconds"]) <= 6_000.0,
        "{advice}"
    );
    let advice = advise(&folder_with(steady(600.0, unchanging("guide"))), &[]);
    assert_eq!(number(&advice["ttl_seconds"]), 3_600.0);
}

#[test]
fn answers_that_always_differ_or_come_from_a_cache_are_no_evidence() {
    let noisy = steady(
        WEEK,
        |_, _, draw| json!({"category": "guide", "response": format!("Try {draw} of them.")}),
    );
    let advice = advise(&folder_with(noisy), &[]);
    assert_eq!(
        (decision(&advice), &advice["no_evidence"]),
        ((3_600.0, "evidence"), &json!("too_noisy"))
    );

    let cached = steady(
        WEEK,
        |_, _, _| json!({"category": "guide", "response": "It weighs 3 kg.", "cache_hit": true}),
    );
    let advice = advise(&folder_with(cached), &[]);
    assert_eq!((decision(&advice), &advice["stale_rate"]), ((3_600.0, "evidence"), &Value::Null));
    assert_eq!(advice["observed_hit_rate"], 1.0);
}

#[test]
fn a_few_questions_that_are_always_reworded_do_not_pass_for_fast_change() {
    let answer = |thing, _, draw| json!({"category": "guide", "response": format!("Use {} drops.", if thing < 3 { draw } else { thing })});
    assert_eq!(decision(&advise(&folder_with(steady(WEEK, answer)), &[])), (3_600.0, "evidence"));
}

#[test]
fn states_in_words_change_in_any_of_the_languages() {
    for states in [
        ["It is in stock.", "Sorry, sold out."],
        ["这款有货。", "这款已经售罄。"],
        ["Есть в наличии.", "Нет в наличии."],
    ] {
        let answer = |thing, time: f64, _| json!({"category": "factual", "response": states[(time / 30_000.0 + f64::from(thing) / 7.0) as usize % 2]});
        let advice = advise(&folder_with(steady(WEEK, answer)), &[]);
        assert!(
            decision(&advice).0 < 1_800.0 && decision(&advice).1 == "freshness",
            "{states:?}: {:?}",
            decision(&advice)
        );
    }
}

#[test]
fn a_change_is_seen_whichever_word_makes_it_and_wherever_it_stands() {
    let long = "Our terms are long. ".repeat(200);
    for texts in [
        ["This item can be returned.", "This item cannot be returned."].map(str::to_owned),
        ["可以退货", "不可以退货"].map(str::to_owned),
        ["Shipping is free.", "Shipping costs $7."].map(str::to_owned),
        ["It takes 3 days.", "It takes 3 weeks."].map(str::to_owned),
        ["Adults pay $20, children pay $10.", "Adults pay $10, children pay $20."]
            .map(str::to_owned),
        ["Bring a receipt.", "Bring a receipt. Returns are suspended."].map(str::to_owned),
        [format!("{long}The fee is 5."), format!("{long}The fee is 6.")],
    ] {
        let answer = |_, time: f64, draw: u32| json!({"category": "factual", "response": format!("{} {}", ["Hi!", "Sure."][draw as usize % 2], texts[(time / 7_200.0) as usize % 2])});
        let advice = advise(&folder_with(steady(WEEK / 3.0, answer)), &[]);
        assert!(decision(&advice).0 <= 600.0, "{:.40}: {:?}", texts[1], decision(&advice));
    }
}

#[test]
fn one_question_with_an_answer_for_each_user_stops_its_category_and_is_named() {
    let answer = |thing, _, draw: u32| json!({"user": format!("u{}", draw % 12), "response": format!("It is {}.", if thing == 7 { 100 + draw % 12 } else { thing })});
    let advice = advise(&folder_with(steady(WEEK, answer)), &[]);
    assert_eq!(
        (decision(&advice), &advice["per_user_questions"]),
        ((0.0, "privacy"), &json!(["Tell me about model 7"]))
    );
}

#[test]
fn a_follow_up_is_as_private_as_the_question_before_it() {
    let turns = json!([{"role": "user", "content": "What is my balance?"}, {"role": "assistant", "content": "Which account?"}, {"role": "user", "content": "savings"}]);
    let advice = advise(
        &folder_with((0..5).map(|n| json!({"timestamp": 1_796_601_600 + n, "messages": turns}))),
        &[],
    );
    assert_eq!((&advice["name"], decision(&advice)), (&json!("money"), (0.0, "privacy")));
}

#[test]
fn a_key_that_merges_different_questions_is_the_first_thing_to_mend() {
    let calls = (0..60).map(|n| {
        let (prompt, answer) = [
            ("Tell me about Polish", "It has 40 million speakers."),
            ("Tell me about polish", "Apply 2 thin coats."),
        ][n as usize % 2];
        call(n * 600, prompt, json!({"response": answer}))
    });
    let folder = folder_with(calls);
    assert_eq!(folder.json(&RECOMMEND)["merges_to_review"][0]["requests"], 60);
    assert_eq!(folder.json(&["report", "log.jsonl"])["actions"][0]["task"], "review_merges");
    let export = folder.run(&["recommend", "log.jsonl", "--export", "env"]);
    export.exits(0).says("merges prompts that get different answers");
}

#[test]
fn answers_that_belong_to_one_user_are_not_shared_whatever_the_category() {
    let plans = ["basic", "silver", "gold", "family", "student"];
    let folder = folder_with(steady(
        WEEK,
        |_, _, draw| json!({"category": "factual", "user": format!("u{}", draw % 25), "response": format!("That comes with the {} plan.", plans[draw as usize % 5])}),
    ));
    let advice = advise(&folder, &[]);
    assert_eq!((decision(&advice), &advice["per_user"]), ((0.0, "privacy"), &json!(true)));
    assert!(decision(&advise(&folder, &["--key-by", "user"])).0 > 0.0);

    let shared = steady(
        WEEK,
        |thing, time, draw| json!({"category": "guide", "user": format!("u{}", draw % 25), "response": format!("{thing}: {} left", (time / 90_000.0) as u32 + 50)}),
    );
    assert_eq!(advise(&folder_with(shared), &[])["per_user"], false);
}

#[test]
fn reliable_invalidation_is_held_only_by_the_ceiling() {
    let folder = folder_with(steady(
        WEEK,
        |_, time, _| json!({"category": "stock", "response": format!("{} left", (time / 900.0) as u32)}),
    ));
    assert!(decision(&advise(&folder, &[])).0 < 60.0);
    folder.write(
        "ttlscope.toml",
        "[categories.stock]\nreliable_invalidation = true\nceiling = \"2h\"\n",
    );
    let advice = advise(&folder, &[]);
    assert_eq!(decision(&advice), (5_400.0, "ceiling"));
}

#[test]
fn a_log_of_misses_alone_is_recognised() {
    let mut calls = steady(WEEK / 4.0, unchanging("guide"));
    assert_eq!(advise(&folder_with(calls.clone()), &[])["hidden_ttl_seconds"], Value::Null);
    calls.sort_by_key(|call| number(&call["timestamp"]) as u64);
    let mut expiries = std::collections::HashMap::new();
    calls.retain(|call| {
        let (now, expires) =
            (number(&call["timestamp"]), expiries.entry(call["prompt"].to_string()).or_insert(0.0));
        let misses = now >= *expires;
        *expires = if misses { now + 1_800.0 } else { *expires };
        misses
    });
    assert_near(&advise(&folder_with(calls), &[])["hidden_ttl_seconds"], 1_800.0, 60.0);
}

#[test]
fn negative_caching_covers_empty_answers_and_permanent_errors_only() {
    let calls =
        [(400, "a"), (429, "b"), (504, "c"), (200, "d")].into_iter().flat_map(|(status, thing)| {
            (0..4).map(move |n| {
                call(
                    n * 20,
                    &format!("How do I fit part {thing}"),
                    json!({"status": status, "response": ""}),
                )
            })
        });
    let good = call(0, "How do I start", json!({"response": "Press it."}));
    let report = folder_with(calls.chain([good])).json(&RECOMMEND);
    assert_eq!(
        (&report["negative_caching"]["ttl_seconds"], &report["negative_caching"]["calls_saved"]),
        (&json!(90), &json!(6))
    );
}

#[test]
fn a_key_whose_misses_come_in_crowds_is_named() {
    let calls = (0..20).flat_map(|hour| {
        (0..5).map(move |n| {
            call(
                f64::from(hour) * 7_200.0 + f64::from(n) / 10.0,
                "How do I log in",
                json!({"latency_ms": 2000}),
            )
        })
    });
    let folder =
        folder_with(calls.chain((0..50).map(|n| call(n + 100, "How do I log out", json!({})))));
    let hot = &folder.json(&RECOMMEND)["hot_keys"];
    assert_eq!(
        (&hot[0]["prompt"], &hot[0]["stampede_misses"], &hot[1]),
        (&json!("How do I log in"), &json!(80), &Value::Null)
    );
}

#[test]
fn a_stray_time_does_not_stretch_the_month() {
    let mut calls = steady(WEEK, unchanging("guide"));
    let usual = advise(&folder_with(calls.clone()), &[]);
    calls.push(call(-300.0 * 86_400.0, "Tell me about model 1", json!({"category": "guide"})));
    assert_near(
        &advise(&folder_with(calls), &[])["saving_per_month"],
        number(&usual["saving_per_month"]),
        0.5,
    );
}

#[test]
fn logs_that_cannot_be_replayed_say_why() {
    let dated =
        (0..40).map(|n| json!({"timestamp": format!("2026-12-0{}", 1 + n % 4), "prompt": "hello"}));
    folder_with(dated).run(&RECOMMEND).exits(2).says("time of day");
    folder_with([json!({"prompt": "hello"})]).run(&RECOMMEND).exits(2).says("has a time");
    folder_with([call(0, "hello", json!({}))])
        .run(&["recommend", "log.jsonl", "--key-by", "user"])
        .exits(2)
        .says("keyed by user");
}

/// The example of docs/cost-model.md.
#[test]
fn the_worked_example_holds() {
    let calls = [0, 10, 25, 40, 50, 100].map(|minute| {
        call(
            minute * 60,
            "What are your opening hours?",
            json!({"cost": 0.01, "response": "x".repeat(800)}),
        )
    });
    let report = folder_with(calls).json(&["simulate", "log.jsonl", "--ttl", "30m", "--ttl", "2h"]);
    assert_eq!(
        (&report["total"]["hits"], &report["compared"][0]["total"]["hits"]),
        (&json!(3), &json!(5))
    );
    assert_near(&report["total"]["storage_per_request"], 4.85e-9, 1e-11);
    assert_near(&report["total"]["cost_per_request"], 0.005, 1e-8);
}

#[test]
fn a_stale_budget_of_1_is_never_taken_for_all_hits() {
    let folder = folder_with([call(0, "hello", json!({}))]);
    folder.run(&["recommend", "log.jsonl", "--stale-budget", "1"]).exits(2).says("write 1%");
    for table in ["cost", "categories.default"] {
        folder.write("ttlscope.toml", format!("[{table}]\nstale_budget = 1"));
        folder.run(&["recommend", "log.jsonl"]).exits(2).says("line 2").says("write 1%");
        folder.write("ttlscope.toml", format!("[{table}]\nstale_budget = '60%'"));
        let report = folder.json(&["recommend", "log.jsonl"]);
        assert_eq!(category(&report, "default")["stale_budget"], 0.6);
    }
}

/// Steady traffic in which three calls in ten ask one question, and get `answer` of the time and a draw.
fn with_one_question(answer: impl Fn(f64, u32) -> u32) -> Folder {
    folder_with(steady(WEEK, |thing, time, draw| match draw % 10 {
        0..3 => {
            json!({"prompt": "Quote the sum", "response": format!("It is {}.", answer(time, draw))})
        }
        _ => json!({"response": format!("It weighs {thing} kg.")}),
    }))
}

#[test]
fn an_answer_that_changes_faster_than_it_is_asked_for_shortens_the_ttl() {
    let report = with_one_question(|time, _| (time / 120.0) as u32).json(&RECOMMEND);
    let advice = category(&report, "default");
    assert_eq!(advice["limited_by"], "freshness");
    assert!(number(&advice["ttl_seconds"]) < 120.0);
}

#[test]
fn answers_that_never_agree_are_named_and_not_called_fresh() {
    let folder = with_one_question(|_, draw| draw / 20);
    let report = folder.json(&RECOMMEND);
    let advice = category(&report, "default");
    assert_eq!((&advice["ttl_seconds"], &advice["stale_rate"]), (&json!(1800), &Value::Null));
    assert_eq!(advice["varying_questions"], json!(["Quote the sum"]));
    folder.run(&["recommend", "log.jsonl", "--export", "env"]).says("Quote the sum");
}

#[test]
fn an_id_that_decides_the_answer_is_no_key_buster() {
    let report = |answer: fn(u32, u32) -> u32| {
        let records = steady(WEEK, |thing, _, draw| {
            let (thing, customer) = (thing % 2, draw % 200);
            let id =
                format!("{:08x}-5f39-4077-b49b-65e22ba1be57", customer.wrapping_mul(0x9e37_79b1));
            json!({"prompt": format!("Quote plan {thing}"), "system": format!("Session id: {id}"),
                "response": format!("It is {}.", answer(thing, customer)), "cost": 0.01})
        });
        folder_with(records).json(&["repeats", "log.jsonl"])
    };
    assert_eq!(report(|thing, _| thing)["key_busters"][0]["kind"], "request_id");
    assert_eq!(report(|_, customer| customer)["key_busters"], json!([]));
}

#[test]
fn sliding_expiry_is_named_with_its_risk() {
    let folder = folder_with(steady(WEEK, |_, _, _| json!({})));
    let run = folder.run(&["recommend", "log.jsonl", "--sliding", "--export", "env"]);
    assert!(run.says("never expires").stdout.contains("Expiry is sliding"));
}

#[test]
fn what_a_partly_filled_log_leaves_out_is_said() {
    let report = folder_with(steady(WEEK, |thing, _, _| match thing % 4 {
        0 => json!({"cost": 0.01, "status": "no_error"}),
        1 => json!({"timestamp": null}),
        2 => json!({"status": "upstream_error"}),
        _ => json!({}),
    }))
    .json(&RECOMMEND);
    let input = &report["input"];
    assert_near(&input["errors"], 500.0, 60.0);
    assert_eq!(input["unpriced_models"], json!(["(no model)"]));
    assert!(input["warnings"].to_string().contains("without a time"), "{input}");
}
