//! Each product's exports.

use serde_json::{Value, json};
use ttlscope::logs::{Field, Outcome, ReadOptions};

use super::{lines, read, read_with, refusal, sample, sample_records};

const NINE: i64 = 1_789_376_400_000;

#[test]
fn every_sample_gives_its_figures() {
    let expected: Value = serde_json::from_str(&sample("expected.json")).unwrap();
    for (name, expected) in expected["files"].as_object().unwrap() {
        let log = read(sample(name));
        let input = serde_json::to_value(&log.input).unwrap();
        for figure in ["requests", "errors", "redacted", "lossy", "input_tokens", "output_tokens"] {
            assert_eq!(input[figure], expected[figure], "{name}: {figure}");
        }
        let hits = expected["observed_cache_hits"].as_u64().filter(|&hits| hits > 0);
        assert_eq!(log.input.observed_cache_hits, hits, "{name}");
        assert_eq!(log.distinct(), expected["distinct_exact"], "{name}");
        assert_eq!(
            log.input.first_time,
            expected["first_time"].as_str().unwrap().parse().ok(),
            "{name}"
        );
        assert_eq!(
            log.input.last_time,
            expected["last_time"].as_str().unwrap().parse().ok(),
            "{name}"
        );
        assert_eq!(log.input.skipped, if name.starts_with("docker") { 1 } else { 0 }, "{name}");
        assert!(
            log.calls.iter().all(|call| call.outcome != Outcome::Refused),
            "{name}: a 429 may pass"
        );
    }
}

#[test]
fn every_product_gives_the_same_answers_users_and_latencies() {
    for name in [
        "bedrock.jsonl",
        "cloudflare.jsonl",
        "gemini-vertex.jsonl",
        "helicone.jsonl",
        "kong.jsonl",
        "langfuse-observations.jsonl",
        "langsmith-runs.jsonl",
        "portkey.jsonl",
    ] {
        let log = read(sample(name));
        let asked = |prompt| log.prompts().iter().rposition(|asked| *asked == prompt).unwrap();
        let streamed = &log.requests[asked("Do you ship to Canada?")];
        assert_eq!(
            streamed.answer.as_deref(),
            Some("Yes, delivery to Canada takes five to eight working days."),
            "{name}"
        );
        assert_eq!(
            streamed.context,
            ["system: You are the support assistant of Example Shop. Answer briefly."]
        );
        assert!(
            streamed.params.ends_with(r#""temperature":0}"#) && !streamed.params.contains("stream"),
            "{name}"
        );
        assert!(
            log.requests.iter().any(|request| request.user.as_deref() == Some("tenant-a")),
            "{name}"
        );
        let latencies = log.each(|call| call.latency_ms);
        assert!(
            name.starts_with("gemini") || latencies.contains(&400) || latencies.contains(&398),
            "{name}"
        );
    }
}

#[test]
fn the_report_names_the_format_and_fields() {
    let file = read(sample("cloudwatch-events.json")).input.files.remove(0);
    assert_eq!(file.format, "Bedrock (JSON)");
    assert_eq!(file.fields["messages"], "input.input_body_json");
    assert_eq!(read(sample("cloudwatch-events.json")).each(|call| call.line)[..2], [3, 10]);
}

fn span(id: &str, attributes: Value) -> Value {
    let typed = |(key, value): (&String, &Value)| match value {
        Value::Number(number) => json!({"key": key, "value": {"intValue": number.to_string()}}),
        _ => json!({"key": key, "value": {"stringValue": value}}),
    };
    let attributes: Vec<_> = attributes.as_object().unwrap().iter().map(typed).collect();
    json!({"spanId": id, "startTimeUnixNano": "1789376400000000000", "endTimeUnixNano": "1789376400400000000", "attributes": attributes})
}

pub fn batch(spans: &[(&str, Value)]) -> String {
    let spans: Vec<_> = spans.iter().map(|(id, attributes)| span(id, attributes.clone())).collect();
    lines(&[json!({"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]})])
}

#[test]
fn openinference_spans_are_read_and_their_parents_are_not() {
    let mut call = json!({
        "openinference.span.kind": "LLM",
        "llm.model_name": "gpt-4o-2024-08-06",
        "llm.invocation_parameters": r#"{"model": "gpt-4o", "temperature": 0.0}"#,
        "llm.input_messages.10.message.role": "user",
        "llm.input_messages.10.message.contents.0.message_content.type": "text",
        "llm.input_messages.10.message.contents.0.message_content.text": "last",
        "llm.input_messages.2.message.role": "user",
        "llm.input_messages.2.message.content": "first",
        "llm.output_messages.0.message.role": "assistant",
        "llm.output_messages.0.message.content": "answer",
        "llm.token_count.prompt": 30,
        "llm.token_count.prompt_details.cache_read": 20,
    });
    let parent = json!({"openinference.span.kind": "CHAIN", "input.value": "last"});
    let hidden = json!({"openinference.span.kind": "LLM", "input.value": "__REDACTED__"});
    let agent = json!({"gen_ai.operation.name": "invoke_agent", "gen_ai.request.model": "gpt-4o"});
    let log = read(batch(&[("a", call.clone()), ("b", parent), ("c", hidden), ("d", agent)]));
    assert_eq!(log.prompts(), ["last", "<none>"]);
    let first = &log.requests[0];
    assert_eq!((&*first.model, &*first.params), ("gpt-4o", r#"{"temperature":0}"#));
    assert_eq!(
        (&first.context[..], first.answer.as_deref()),
        (&["user: first".to_owned()][..], Some("answer"))
    );
    assert_eq!((log.input.input_tokens, log.input.skipped), (Some(30), 0));

    call["llm.input_messages.10.message.contents.0.message_content.text"] = "__REDACTED__".into();
    let console = json!({"name": "chat", "context": {"span_id": "0x1"}, "start_time": "2026-09-14T09:00:00Z", "attributes": call});
    let log = read(format!(
        "{}{console}",
        batch(&[("a", json!({"gen_ai.request.model": "m", "gen_ai.prompt": "hi"}))])
    ));
    assert_eq!((log.prompts(), log.calls[1].time_ms()), (vec!["hi", "<none>"], Some(NINE)));
}

#[test]
fn langfuse_interface_exports_are_read() {
    let log = read(concat!(
        "id,type,startTime,endTime,model,input,output,usageDetails,totalCost,userId,level\n",
        r#"a,GENERATION,2026-09-14T09:00:00Z,2026-09-14T09:00:01Z,m,"""[{\""role\"":\""user\"",\""content\"":\""hi\""}]""",yes,"#,
        r#""{""input"":10,""input_cached_tokens"":20,""output"":5,""total"":35}",0.5,ann,DEFAULT"#,
        "\nb,GENERATION,2026-09-14T09:00:00Z,,m,hi,,\"{\"\"input\"\":30,\"\"input_cached_tokens\"\":20,\"\"output\"\":5,\"\"total\"\":35}\",,,DEFAULT",
        "\nc,SPAN,2026-09-14T09:00:00Z,,,hi,,,,,DEFAULT\n",
    ));
    assert_eq!(log.prompts(), ["hi", "hi"]);
    assert_eq!((log.input.input_tokens, log.calls[0].latency_ms), (Some(60), 1000));
    let trace =
        json!({"id": "t", "timestamp": "2026-09-14 09:00:00", "bookmarked": false, "input": "hi"});
    assert!(refusal(lines(&[trace])).contains("export Langfuse's observations"));
}

#[test]
fn other_layouts_of_gateways_are_read() {
    let body = json!({"model": "m", "messages": [{"role": "user", "content": "hi"}]});
    let old_kong = json!({"started_at": NINE, "response": {"status": 200}, "ai": {
        "payload": {"request": body.to_string()},
        "ai-proxy": {"usage": {"prompt_token": 7, "completion_token": 3}, "meta": {"request_model": "m"}},
    }});
    let portkey = json!({"created_at": "Mon Sep 14 2026 09:00:00 GMT+0000 (Coordinated Universal Time)", "request": body, "req_units": 7});
    let logpush = json!({"Timestamp": NINE * 1_000_000, "Gateway": "g", "RequestBody": body, "ResponseBody": {"usage": {"prompt_tokens": 7}}});
    let spend = json!({"data": [{"request_id": "r", "startTime": "2026-09-14T09:00:00", "spend": 0.1, "messages": {}, "proxy_server_request": body, "prompt_tokens": 7}]});
    for record in [old_kong, portkey, logpush, spend] {
        let log = read(record.to_string());
        assert_eq!((log.prompts(), &*log.requests[0].model), (vec!["hi"], "m"), "{record}");
        assert_eq!(
            (log.calls[0].time_ms(), log.input.input_tokens),
            (Some(NINE), Some(7)),
            "{record}"
        );
    }
}

#[test]
fn wrappers_give_what_they_wrap() {
    let pairs = sample("openai-chat-pairs.jsonl");
    let wrapped = |wrap: &dyn Fn(&str) -> String| pairs.lines().map(wrap).collect::<String>();
    let time = "2026-12-31T00:00:00.000Z";
    let kubernetes = wrapped(&|line| {
        let (start, end) = line.split_at(40);
        format!("{time} stdout P {start}\n{time} stderr F a warning\n{time} stdout F {end}\n")
    });
    let events: Vec<_> =
        pairs.lines().map(|line| json!({"timestamp": 1, "message": line})).collect();
    for (label, text) in [
        ("Kubernetes", kubernetes),
        ("CloudWatch export", wrapped(&|line| format!("{time} START\n{time} {line}\n"))),
        (
            "CloudWatch delivery",
            json!({"logGroup": "g", "logEvents": events[..5]}).to_string()
                + &json!({"logEvents": events[5..]}).to_string(),
        ),
        (
            "a logger's prefix",
            wrapped(&|line| format!("2026-12-31 00:00:00,000 INFO app: {line}\n")),
        ),
        ("a search index", wrapped(&|line| format!("{{\"_index\":\"llm\",\"_source\":{line}}}\n"))),
    ] {
        read(text).equals(&read(&pairs), label);
    }
    let log = read("2026-09-14T09:00:00Z stdout F {\"prompt\":\"hi\"}\n");
    assert_eq!(log.calls[0].time_ms(), Some(NINE), "the wrapper's time stands in");
}

#[test]
fn split_lines_are_joined_across_chunks() {
    let record = format!("{}\n", json!({"prompt": "é\\n".repeat(9000)}));
    let letters: Vec<_> = record.chars().collect();
    let piece = |text: String, stream| {
        format!("{}\n", json!({"log": text, "stream": stream, "time": "2026-09-14T09:00:00Z"}))
    };
    let pieces = letters
        .chunks(5001)
        .map(|part| piece(part.iter().collect(), "stdout") + &piece("ok\n".into(), "stderr"));
    let log = read(pieces.collect::<String>().repeat(40));
    assert_eq!((log.input.requests, log.distinct(), log.input.skipped), (40, 1, 40 * 8));
}

#[test]
fn access_logs_give_queries_and_bodies() {
    let log = read(concat!(
        r#"::1 - ann [14/Sep/2026:11:00:00 +0200] "POST /v1/chat/completions HTTP/1.1" 200 5 "-" "curl" "{\"messages\":[{\"role\":\"user\",\"content\":\"a \\\"b\\\" \xc3\xa9\"}]}" rt=0.250"#,
        "\n::1 - - [14/Sep/2026:09:00:00 +0000] \"GET /ask?lang=de&query=a%2Bb+c&api_key=secret HTTP/1.1\" 404 5",
        "\n::1 - - [14/Sep/2026:09:00:00 +0000] \"POST /v1/chat/completions HTTP/1.1\" 200 5 \"-\" \"curl\" \"-\"",
        "\n::1 - - [14/Sep/2026:09:00:00 +0000] \"GET /health HTTP/1.1\" 200 5\n",
    ));
    assert_eq!(log.prompts(), ["a \"b\" é", "a+b c", "<none>"]);
    assert_eq!((log.calls[0].time_ms(), log.calls[0].latency_ms), (Some(NINE), 250));
    assert_eq!(
        (&*log.requests[1].params, log.calls[1].outcome),
        (r#"{"lang":"de","path":"/ask"}"#, Outcome::Refused)
    );
    assert_eq!(log.input.skipped, 1);
}

#[test]
fn home_made_logs_are_read_by_usual_names_or_by_mapping() {
    let log = read(
        "Date;Time;Question;Answer;User ID;Cost (USD);Cached\n14.09.2026;09:00:00;hi;ho;7;0,5;WAHR\n",
    );
    assert_eq!((log.prompts(), log.requests[0].user.as_deref()), (vec!["hi"], Some("7")));
    assert_eq!(
        (log.calls[0].time_ms(), log.calls[0].price(), log.calls[0].cache_hit),
        (Some(NINE), Some(0.5), Some(true))
    );

    let record = json!({"at": NINE, "query": "SELECT 1", "x": {"body": "{\"frage\": [\"a\", \"b\"]}"}, "tags": ["t"]});
    let options = ReadOptions {
        mapping: vec![(Field::Prompt, "x.body.frage.-1".into()), (Field::Time, "at".into())],
        fields: vec!["tags.0".into(), "absent".into()],
        ..ReadOptions::default()
    };
    let log = read_with(&[record.to_string()], &options).unwrap();
    assert_eq!((log.prompts(), log.calls[0].time_ms()), (vec!["b"], Some(NINE)));
    assert_eq!(log.requests[0].fields, [Some("t".into()), None]);
}

#[test]
fn a_programs_other_output_is_not_taken_for_prompts() {
    let log = read(lines(&[
        json!({"level": "info", "message": "started", "model": "m"}),
        json!({"level": "info", "db": {"query": "SELECT 1"}}),
        json!({"level": "info", "req": {"method": "GET", "url": "/health"}}),
        json!({"level": "info", "message": "call", "request": "r-17", "question": "hi"}),
        json!({"time": NINE, "cost": 0.5, "llm": {"prompt": "ho"}}),
        json!({"model": "m", "usage": {"prompt": 31, "completion": 5}}),
    ]));
    assert_eq!((log.prompts(), log.input.skipped), (vec!["hi", "ho", "<none>"], 3));
    assert_eq!((log.calls[1].time_ms(), log.calls[1].price()), (Some(NINE), Some(0.5)));
}

#[test]
fn times_without_a_zone_are_local_unless_the_product_writes_utc() {
    let options =
        ReadOptions { time_zone: jiff::tz::offset(2).to_time_zone(), ..ReadOptions::default() };
    let langfuse = lines(&sample_records("langfuse-observations.jsonl")[..2]);
    let log = read_with(&["timestamp,prompt\n2026-09-14 11:00,hi\n", &langfuse], &options).unwrap();
    assert_eq!(log.each(|call| call.time_ms()), [Some(NINE), Some(NINE + 125)]);
}

#[test]
fn a_home_made_log_may_share_keys_with_a_product() {
    let log = read(lines(&[
        json!({"type": "chat", "start_time": NINE, "trace_id": "t", "prompt": "a"}),
        json!({"call_type": "chat", "start_time": NINE, "prompt": "b"}),
    ]));
    assert_eq!((log.prompts(), &*log.input.files[0].format), (vec!["a", "b"], "plain"));
}

#[test]
fn other_attributes_beside_indexed_messages_do_no_harm() {
    let attributes =
        json!({"gen_ai.prompt.0.content": "hi", "gen_ai.prompt.prompt_filter_results": "[]"});
    assert_eq!(read(batch(&[("a", attributes)])).prompts(), ["hi"]);
}
