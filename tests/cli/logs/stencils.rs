//! A record is read the same whether or not those before it have its shape.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};
use ttlscope::logs::ReadOptions;

use super::{lines, read_with, sample_records};

/// What some reader takes for more than text or a number, and a few that none does.
fn tricky_values() -> Vec<Value> {
    let values = json!([
        "How do I pay?", "line\nbreak \"quoted\" é中😀", " padded ", "", " ", "\u{a0}", "-", "null", "{}",
        "[REDACTED]", "redacted", "****", "s3://logs/a", "abc...[truncated]", "(no content in the log)",
        "{\"role\":\"user\",\"content\":\"inner\"}", " [{\"type\":\"text\",\"text\":\"part\"}]",
        "{\"cut", "\"twice\"", "/ask?q=in+a+url", "GET /ask HTTP/1.1", "q=form", "user", "system",
        "data: {\"choices\":[{\"delta\":{\"content\":\"streamed\"}}]}", "error", "hit", "default_user_id",
        "2026-09-14T09:00:07Z", "1,5", "250 ms", 0, 7, 120, 404, 500, 1.5, -1, 1_789_376_400, true, false,
        null, [], {"id": "x"}, ["user", "pair"]
    ]);
    values.as_array().unwrap().clone()
}

fn shapes() -> Vec<Value> {
    let own = [
        json!({"timestamp": "2026-09-14T09:00:00Z", "model": "m", "user": "ann", "category": "guide",
            "messages": [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hi"},
                {"role": "assistant", "content": "Hello"}, {"role": "user", "content": [{"type": "text", "text": "Why?"}]}],
            "response": "Because.", "usage": {"prompt_tokens": 5, "completion_tokens": 5, "total_tokens": 10},
            "cost": 0.5, "latency_ms": 5, "status": 200, "temperature": 0.5, "host": "a"}),
        json!({"ts": 1_789_376_400, "request_id": "0123456789", "system": "Be brief.", "prompt": "Why?",
            "question": "Unused", "answer": "Because.", "input_tokens": 100, "cached_tokens": 20,
            "usage": {"cost": 0.5, "input_tokens": 9, "cache_read_input_tokens": 3}, "latency": 2, "cache": "miss", "error": "none"}),
        json!({"date": "2026-09-14", "message": "Why?", "reply": "Because.", "user": {"id": "ann", "plan": "free"}}),
        json!({"time": 1_789_376_400, "request": "Why?", "response": {"text": "Because.", "id": "r1"}, "url": "chat"}),
    ];
    let samples =
        ["openai-chat-pairs.jsonl", "langfuse-observations.jsonl", "portkey.jsonl", "kong.jsonl"];
    own.into_iter().chain(samples.map(|name| sample_records(name).remove(0))).collect()
}

fn scalars(value: &mut Value) -> Vec<&mut Value> {
    match value {
        Value::Array(items) => items.iter_mut().flat_map(scalars).collect(),
        Value::Object(members) => members.values_mut().flat_map(scalars).collect(),
        scalar => vec![scalar],
    }
}

fn edited(mut record: Value, edits: &[(Index, Value)]) -> Value {
    for (place, value) in edits {
        **place.get_mut(&mut scalars(&mut record)) = value.clone();
    }
    record
}

proptest! {
    #![proptest_config(Config { cases: 600, max_shrink_iters: 100, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_record_is_read_as_if_it_had_no_like(
        shape in select(shapes()),
        shared in prop::collection::vec((any::<Index>(), select(tricky_values())), 0..2),
        edits in prop::collection::vec((any::<Index>(), select(tricky_values())), 30),
    ) {
        // The unedited records between the others keep the stencil in use.
        let first = edited(shape, &shared);
        let others = edits.chunks(1).flat_map(|edit| [first.clone(), first.clone(), edited(first.clone(), edit)]);
        let alike: Vec<_> = others.collect();
        let mut unlike = alike.clone();
        for (n, record) in unlike.iter_mut().enumerate() {
            record[format!("unknown_{n}")] = Value::Null;
        }
        let read = |text: String| read_with(&[text], &ReadOptions::default());
        for write in [lines, |records: &[Value]| format!("{:#}", json!(records))] {
            match (read(write(&alike)), read(write(&unlike))) {
                (Ok(alike), Ok(unlike)) => {
                    alike.equals(&unlike, &first.to_string());
                    let counts = |log: &super::Read| (log.input.skipped, log.input.lossy, log.input.duplicates, log.input.warnings.len());
                    prop_assert_eq!(counts(&alike), counts(&unlike));
                }
                (alike, unlike) => prop_assert_eq!(alike.is_ok(), unlike.is_ok()),
            }
        }
    }
}
