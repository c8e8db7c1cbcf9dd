//! What each call costs.

use serde_json::{Value, json};
use ttlscope::config::prices::ModelPrice;
use ttlscope::logs::ReadOptions;

use super::{Read, lines, read, read_with, sample};
use crate::support::Folder;

/// Prices in millionths of a dollar, to two decimals.
fn micros(log: &Read) -> Vec<Option<f64>> {
    log.each(|call| call.price().map(|usd| (f64::from(usd) * 1e8).round() / 100.0))
}

fn call(model: &str, input: u32, output: u32, cost: impl Into<Value>) -> Value {
    json!({"prompt": format!("{input}"), "model": model, "input_tokens": input, "output_tokens": output, "cost": cost.into()})
}

#[test]
fn every_gateway_gives_the_same_prices_with_hits_priced_as_misses() {
    let sorted = |name| {
        let mut prices = micros(&read(sample(name)));
        prices.sort_by(|a, b| a.partial_cmp(b).unwrap());
        prices
    };
    // The pairs log no cost, Langfuse has no hits, and Portkey logs cents.
    for name in [
        "openai-chat-pairs.jsonl",
        "portkey.jsonl",
        "helicone.jsonl",
        "kong.jsonl",
        "cloudflare.jsonl",
    ] {
        assert_eq!(sorted(name), sorted("langfuse-observations.jsonl"), "{name}");
    }
    assert_eq!(micros(&read(sample("litellm-spendlogs.csv")))[3], Some(13.65));
}

#[test]
fn a_hit_without_its_miss_is_priced_from_the_models_other_calls() {
    let mut hit = call("own", 1000, 1, 0);
    hit["cache_hit"] = true.into();
    let bare_hit = json!({"prompt": "new", "model": "own", "cache_hit": true});
    let log = read(lines(&[call("own", 10, 10, 5e-5), call("own", 30, 10, 7e-5), hit, bare_hit]));
    assert_eq!(micros(&log), [50.0, 70.0, 1004.0, 60.0].map(Some));
}

#[test]
fn an_unknown_model_is_named_and_never_free() {
    let log = read(lines(&[call("home-grown", 10, 10, 0), call("other", 10, 10, 1e-6)]));
    assert_eq!(micros(&log), [None, Some(1.0)]);
    assert_eq!(log.input.unpriced_models, ["home-grown"]);
}

#[test]
fn published_prices_know_models_as_platforms_name_them() {
    for model in [
        "openai/gpt-4o-mini",
        "azure/gpt-4o",
        "claude-sonnet-4-5",
        "publishers/google/models/gemini-2.5-flash",
        "amazon.nova-lite-v1:0",
        "arn:aws:bedrock:us-east-1:0:inference-profile/us.anthropic.claude-sonnet-4-5-20250929-v1:0",
    ] {
        assert!(read(lines(&[call(model, 10, 10, ())])).calls[0].price() > Some(0.0), "{model}");
    }
    let usage = json!({"input_tokens": 1000, "cache_read_input_tokens": 1000, "cache_creation_input_tokens": 1000, "output_tokens": 1000});
    let log =
        read(json!({"prompt": "hi", "model": "claude-sonnet-4-5", "usage": usage}).to_string());
    assert_eq!(micros(&log), [Some(3000.0 + 300.0 + 3750.0 + 15_000.0)]);
}

#[test]
fn logged_cost_comes_first_then_stated_prices_then_the_price_file() {
    let file = json!({
        "sample_spec": {"input_cost_per_token": 1.0},
        "a": {"input_cost_per_token": 7e-6, "output_cost_per_token": 7e-6},
        "gpt-4o": {"input_cost_per_token": 3e-6, "output_cost_per_token": 4e-6},
        "alias": {"alias_of": "gpt-4o"},
    });
    let mut options = ReadOptions::default();
    options.prices.load(&Folder::new().write("prices.json", file.to_string())).unwrap();
    options
        .prices
        .set("A", ModelPrice { input: 1.0, output: 2.0, cache_read: None, cache_write: None });
    let calls = [
        call("a", 1, 10, 9e-6),
        call("a", 1, 10, ()),
        call("gpt-4o-2024-08-06", 1, 10, ()),
        call("alias", 1, 10, ()),
    ];
    assert_eq!(
        micros(&read_with(&[lines(&calls)], &options).unwrap()),
        [9.0, 21.0, 43.0, 43.0].map(Some)
    );
}
