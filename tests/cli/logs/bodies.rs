//! Providers' requests and responses.

use serde_json::{Value, json};
use ttlscope::logs::Outcome;

use super::{Read, lines, read, sample};

fn pairs(pairs: &[(Value, Value)]) -> Read {
    let record =
        |(request, response): &(Value, Value)| json!({"request": request, "response": response});
    read(lines(&pairs.iter().map(record).collect::<Vec<_>>()))
}

fn requests(requests: &[Value]) -> Read {
    pairs(&requests.iter().map(|request| (request.clone(), Value::Null)).collect::<Vec<_>>())
}

fn ask(content: impl Into<Value>) -> Value {
    json!({"model": "m", "messages": [{"role": "user", "content": content.into()}]})
}

#[test]
fn a_tool_turn_reads_alike_for_every_provider_whatever_its_ids() {
    let log = requests(&[
        json!({"messages": [
            {"role": "developer", "content": "Be brief"},
            {"role": "user", "content": "Where is it?"},
            {"role": "assistant", "content": null, "tool_calls": [{"id": "c1", "function": {"name": "find", "arguments": "{\"id\": 7}"}}]},
            {"role": "tool", "tool_call_id": "c1", "content": "here"},
        ]}),
        json!({"instructions": "Be brief", "input": [
            {"type": "message", "id": "m2", "role": "user", "content": [{"type": "input_text", "text": "Where is it?"}]},
            {"type": "reasoning", "id": "r2", "summary": []},
            {"type": "function_call", "call_id": "c2", "name": "find", "arguments": "{\"id\":7}"},
            {"type": "function_call_output", "call_id": "c2", "output": "here"},
        ]}),
        json!({"system": [{"type": "text", "text": "Be brief", "cache_control": {"type": "ephemeral"}}], "messages": [
            {"role": "user", "content": "Where is it?"},
            {"role": "assistant", "content": [{"type": "tool_use", "id": "c3", "name": "find", "input": {"id": 7}}]},
            {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c3", "content": "here"}]},
        ]}),
        json!({"system_instruction": {"parts": [{"text": "Be brief"}]}, "contents": [
            {"parts": [{"text": "Where is it?"}]},
            {"role": "model", "parts": [{"functionCall": {"name": "find", "args": {"id": 7.0}}}]},
            {"role": "user", "parts": [{"functionResponse": {"name": "find", "response": "here"}}]},
        ]}),
    ]);
    assert_eq!(log.prompts(), ["Where is it?"; 4]);
    for request in log.requests {
        assert_eq!(
            request.context,
            ["system: Be brief", r#"assistant: find {"id":7}"#, "tool: here"]
        );
    }
}

#[test]
fn hidden_history_and_attachments_tell_requests_apart() {
    let image = |data| ask(json!([{"type": "image_url", "image_url": {"url": data}}]));
    let log = requests(&[
        json!({"input": "yes", "previous_response_id": "resp_1"}),
        json!({"input": "yes", "previous_response_id": "resp_2"}),
        json!({"input": [{"type": "item_reference", "id": "a"}, {"role": "user", "content": "yes"}]}),
        json!({"input": "yes"}),
        image("data:AAAA"),
        image("data:BBBB"),
        image("data:BBBB"),
    ]);
    assert_eq!((log.distinct(), log.input.redacted, log.input.lossy), (6, 0, 0));
}

#[test]
fn markers_pointers_and_empty_prompts_are_never_compared() {
    let prompts =
        ["hi", "[REDACTED]", "redacted-by-litellm", "", "  ", "s3://bucket/1.json", "<hidden>"];
    let log = requests(&prompts.map(ask));
    assert_eq!((log.input.requests, log.input.redacted, log.distinct()), (7, 6, 1));
}

#[test]
fn cut_prompts_are_flagged_and_told_apart_by_their_tokens() {
    let call = |tokens: u32| {
        (ask("Summarise this: Lorem...[truncated]"), json!({"usage": {"prompt_tokens": tokens}}))
    };
    let log = pairs(&[call(900), call(900), call(1400)]);
    assert_eq!((log.input.lossy, log.distinct()), (3, 2));
    assert!(log.input.warnings[0].contains("3 requests"));
}

#[test]
fn params_are_spelled_one_way_without_what_is_incidental() {
    let log = read(concat!(
        r#"{"request":{"input":"a","temperature":0.50,"top_p":1.0,"stream":true,"user":"ann","metadata":{"id":1},"seed":null}}"#,
        "\n",
        r#"{"prompt":"a","top_p":1,"temperature":"0,5","request_id":"x"}"#,
    ));
    for request in &log.requests {
        assert_eq!(request.params, r#"{"temperature":0.5,"top_p":1}"#);
    }
    assert_eq!(log.requests[0].user.as_deref(), Some("ann"));
}

#[test]
fn hits_take_the_params_of_the_call_that_they_repeat() {
    let log = read(sample("litellm-standard.jsonl"));
    assert!(log.requests.iter().all(|request| request.params.contains("temperature")));
    let with_tools = log
        .requests
        .iter()
        .zip(&log.calls)
        .filter(|(request, _)| request.params.contains("get_order"));
    assert_eq!(with_tools.filter(|(_, call)| call.cache_hit == Some(true)).count(), 1);
}

#[test]
fn input_tokens_include_cached_ones_exactly_once() {
    for usage in [
        json!({"usage": {"prompt_tokens": 100, "prompt_tokens_details": {"cached_tokens": 60}}}),
        json!({"usage": {"input_tokens": 100, "input_tokens_details": {"cached_tokens": 60}}}),
        json!({"usage": {"input_tokens": 10, "cache_read_input_tokens": 60, "cache_creation_input_tokens": 30}}),
        json!({"usage": {"prompt_tokens": 100, "cache_read_input_tokens": 60}}),
        json!({"usage": {"inputTokens": 40, "cacheReadInputTokens": 60, "outputTokens": 1, "totalTokens": 101}}),
        json!({"usageMetadata": {"promptTokenCount": 100, "cachedContentTokenCount": 60}}),
    ] {
        assert_eq!(pairs(&[(ask("hi"), usage.clone())]).input.input_tokens, Some(100), "{usage}");
    }
}

#[test]
fn answers_are_read_whole_or_streamed() {
    let whole = json!({"object": "response", "id": "resp_1", "error": null, "text": {"format": {"type": "text"}}, "output": [
        {"type": "reasoning", "summary": [{"text": "hm"}]},
        {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "ab"}]},
    ]});
    let stream = |events: &[Value]| {
        Value::from(
            events.iter().map(|event| format!("event: x\ndata: {event}\n\n")).collect::<String>(),
        )
    };
    let delta = |text| json!({"type": "content_block_delta", "delta": {"type": "text_delta", "text": text}});
    let chunk = |text| json!({"candidates": [{"content": {"parts": [{"text": "hm", "thought": true}, {"text": text}]}}]});
    for response in [
        json!("ab"),
        whole.clone(),
        json!({"status_code": 200, "body": whole.to_string()}),
        stream(&[
            json!({"type": "response.output_text.delta", "delta": "ab"}),
            json!({"type": "response.output_text.done", "text": "ab"}),
            json!({"type": "response.completed", "response": whole}),
        ]),
        stream(&[
            json!({"type": "content_block_delta", "delta": {"type": "thinking_delta", "thinking": "hm"}}),
            delta("a"),
            delta("b"),
        ]),
        json!([chunk("a"), chunk("b")]),
        json!({"choices": [{"text": "ab"}, {"text": "other"}]}),
    ] {
        assert_eq!(
            pairs(&[(ask("hi"), response.clone())]).requests[0].answer.as_deref(),
            Some("ab"),
            "{response}"
        );
    }
    let call = json!({"choices": [{"message": {"content": null, "tool_calls": [{"id": "c", "function": {"name": "f", "arguments": "{\"a\": 1}"}}]}}]});
    let log = pairs(
        &[json!(null), json!(""), json!({"price": 3}), call].map(|response| (ask("hi"), response)),
    );
    let answers: Vec<_> = log.requests.iter().map(|request| request.answer.as_deref()).collect();
    assert_eq!(answers, [None, Some(""), Some(r#"{"price":3}"#), Some(r#"f {"a":1}"#)]);
}

#[test]
fn failures_that_would_recur_are_told_from_those_that_may_pass() {
    for (field, value, outcome) in [
        ("status", json!(200), Outcome::Answered),
        ("status", json!("ok"), Outcome::Answered),
        ("error", json!(false), Outcome::Answered),
        ("error", json!("None"), Outcome::Answered),
        ("status", json!("404"), Outcome::Refused),
        ("status", json!(429), Outcome::Failed),
        ("status", json!("ERROR"), Outcome::Failed),
        ("success", json!(false), Outcome::Failed),
        ("error", json!("Error code: 400 - too long"), Outcome::Refused),
        ("response", json!({"error": {"type": "invalid_request_error"}}), Outcome::Refused),
        ("response", json!({"error": {"type": "overloaded_error"}}), Outcome::Failed),
    ] {
        assert_eq!(
            read(json!({"prompt": "hi", field: value}).to_string()).calls[0].outcome,
            outcome,
            "{field}: {value}"
        );
    }
}

#[test]
fn context_never_stands_in_for_a_missing_prompt() {
    let history =
        json!([{"role": "user", "content": "hi"}, {"role": "assistant", "content": "Yes?"}]);
    for (key, context) in [("system", json!("Be brief")), ("history", history)] {
        let record =
            |prompt: Value| json!({"model": "m", "response": "A", key: context, "prompt": prompt});
        let log = read(lines(&[json!("Why?"), json!(""), Value::Null].map(record)));
        assert_eq!((log.prompts(), log.input.redacted), (vec!["Why?", "<none>", "<none>"], 2));

        let unmapped =
            json!({"model": "m", "response": "A", key: context, "customer_text": "Why?"});
        assert!(super::refusal(lines(&[unmapped])).contains("--field"), "{key}");
    }
}
