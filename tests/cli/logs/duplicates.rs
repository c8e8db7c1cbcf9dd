//! One call that was logged twice, against two calls that look alike.

use serde_json::{Value, json};
use ttlscope::logs::ReadOptions;

use super::formats::batch;
use super::{Read, lines, read, read_with, sample};

fn files(contents: &[String]) -> Read {
    read_with(contents, &ReadOptions::default()).unwrap()
}

#[test]
fn overlapping_exports_count_each_call_once() {
    for name in [
        "litellm-standard.jsonl",
        "helicone.jsonl",
        "bedrock.jsonl",
        "otel-genai.otlp.jsonl",
        "openai-chat-pairs.jsonl",
        "gemini-vertex.jsonl",
        "nginx-body.log",
    ] {
        let text = sample(name);
        let all: Vec<_> = text.split_inclusive('\n').collect();
        let third = all.len() / 3;
        let log = files(&[all[..2 * third].concat(), all[third..].concat(), text.clone()]);
        log.equals(&read(&text), name);
        assert!(log.input.duplicates > log.input.requests, "{name}");
    }
    let joined = sample("portkey.jsonl").repeat(2);
    read(joined).equals(&read(sample("portkey.jsonl")), "exports that were joined");
}

#[test]
fn real_repeats_are_never_merged() {
    let at =
        |second: u32, prompt: &str| json!({"timestamp": 1_789_376_400 + second, "prompt": prompt});
    let twice = lines(&[at(0, "hi"), at(0, "hi"), at(1, "ho")]);
    assert_eq!(read(&twice).input.requests, 3, "equal lines in one file");
    assert_eq!(files(&[twice.clone(), twice]).input.requests, 3, "and in its copy");

    let server = |name: &str| {
        let ask = |second| at(second, if second % 5 == 0 { "popular" } else { name });
        lines(&(0..20).map(ask).collect::<Vec<_>>())
    };
    assert_eq!(files(&[server("a"), server("b")]).input.requests, 40, "two servers");
    let rotated = [lines(&[at(0, "a"), at(1, "hi")]), lines(&[at(1, "hi"), at(2, "b")])];
    assert_eq!(files(&rotated).input.requests, 4, "a rotated log");

    let in_conversation =
        |second: u32| json!({"id": "conversation-1", "timestamp": second, "prompt": "hi"});
    assert_eq!(read(lines(&[in_conversation(1), in_conversation(2)])).input.requests, 2);
}

#[test]
fn two_instrumentations_of_one_call_leave_the_fuller_record() {
    let bare = json!({"gen_ai.request.model": "m", "gen_ai.response.id": "chatcmpl-1", "gen_ai.usage.input_tokens": 5});
    let mut full: Value = bare.clone();
    full["gen_ai.prompt.0.content"] = "hi".into();
    let both = batch(&[("a", bare), ("b", full.clone())]);
    let log = read(&both);
    assert_eq!(
        (log.prompts(), log.input.redacted, log.input.input_tokens),
        (vec!["hi"], 0, Some(5))
    );

    let replayed = batch(&[("c", full)]).replace("\"1789376400", "\"1789376460");
    assert_eq!(read(both + &replayed).input.requests, 2, "a cache replays the id a minute later");
}

#[test]
fn a_failed_call_inside_its_frameworks_span_counts_once() {
    let run = |id: &str, parent: &str, prompt: &str| json!({"id": id, "parent_run_id": parent, "run_type": "llm", "inputs": {"prompts": [prompt]}, "error": "Timeout"});
    let log = read(lines(&[
        run("outer", "chain", "hi"),
        run("inner", "outer", "hi"),
        run("sibling", "chain", "hi"),
        run("tool", "sibling", "ho"),
    ]));
    assert_eq!((log.prompts(), log.input.errors), (vec!["hi", "hi", "ho"], 3));
}
