//! The parsers against other implementations, and against damaged input.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};
use ttlscope::logs::{self, ReadOptions};

use super::{read, read_with, sample};

const SAMPLES: [&str; 9] = [
    "bedrock.jsonl",
    "cloudwatch-events.json",
    "docker-json-file.log",
    "kong.jsonl",
    "langsmith-runs.jsonl",
    "litellm-spendlogs.csv",
    "nginx-body.log",
    "nginx-combined.log",
    "otel-openllmetry-indexed.otlp.jsonl",
];
const TEXT: &str = "[a-c \"'\\\\,;\t\n{}\\[\\]:%+&é中😀\u{1}]{0,60}";

fn any_json() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        TEXT.prop_map(Value::from)
    ];
    leaf.prop_recursive(4, 30, 4, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::vec((TEXT, inner), 0..4).prop_map(Value::from_iter),
        ]
    })
}

fn prompts() -> impl Strategy<Value = Vec<String>> {
    prop::collection::vec(TEXT.prop_map(|text| format!("q{text}")), 1..6)
}

proptest! {
    #![proptest_config(Config { cases: 100, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn what_serde_json_writes_is_read_back(prompts in prompts(), other in any_json()) {
        let records: Vec<_> = prompts.iter().map(|prompt| json!({"other": other, "prompt": prompt})).collect();
        let docker: Vec<_> = records.iter().map(|record| json!({"log": format!("{record}\n"), "stream": "stdout"})).collect();
        for text in [super::lines(&records), format!("{:#}", json!(records)), super::lines(&docker)] {
            let log = read(text);
            prop_assert_eq!(log.prompts(), prompts.clone());
        }
    }

    #[test]
    fn what_the_csv_crate_writes_is_read_back(prompts in prompts(), other in TEXT, separator in prop::sample::select(&b",;\t|"[..])) {
        let mut writer = csv::WriterBuilder::new().delimiter(separator).terminator(csv::Terminator::CRLF).from_writer(Vec::new());
        writer.write_record(["other", "prompt"]).unwrap();
        prompts.iter().for_each(|prompt| writer.write_record([&other, prompt]).unwrap());
        let log = read(writer.into_inner().unwrap());
        prop_assert_eq!(log.prompts(), prompts);
    }

    #[test]
    fn what_nginx_writes_is_read_back(prompt in TEXT.prop_map(|text| format!("q{text}"))) {
        let escape = |byte: u8| match byte {
            b'"' | b'\\' | ..0x20 | 0x7F.. => format!("\\x{byte:02X}"),
            _ => char::from(byte).to_string(),
        };
        let body: String = json!({"prompt": prompt}).to_string().bytes().map(escape).collect();
        let query: String = url::form_urlencoded::byte_serialize(prompt.as_bytes()).collect();
        let start = "::1 - - [02/Jan/2027:15:33:24 +0000]";
        let log = read(format!("{start} \"POST / HTTP/1.1\" 200 1 \"-\" \"-\" \"{body}\"\n{start} \"GET /?q={query} HTTP/1.1\" 200 1\n"));
        prop_assert_eq!(log.prompts(), [&prompt, &prompt]);
    }

    #[test]
    fn what_jiff_writes_is_read_back(ms in 1_000_000_000_000_i64..4_000_000_000_000, minutes in -700..800, noise in "[0-9:/.,+ TZa-z年-]{0,30}") {
        let zone = jiff::tz::Offset::from_seconds(minutes * 60).unwrap().to_time_zone();
        let time = jiff::Timestamp::from_millisecond(ms).unwrap().to_zoned_datetime(zone.clone());
        for format in ["%FT%T%.3f%:z", "%F %T%.6f", "%d.%m.%Y %T,%3f", "%d/%b/%Y:%T%.3f %z", "%A, %B %-d, %Y %-I:%M:%S%.3f %p", "%s%.3f", "%s%3f", "%s%9f"] {
            let text = time.strftime(format).to_string();
            prop_assert_eq!(logs::parse_time(&text, &zone), Some(ms), "{}", text);
        }
        let in_range = |ms| jiff::Timestamp::from_millisecond(ms).is_ok();
        prop_assert!(logs::parse_time(&noise, &zone).is_none_or(in_range));
    }

    #[test]
    fn damage_never_panics_or_miscounts(name in prop::sample::select(&SAMPLES[..]), edits in prop::collection::vec((any::<prop::sample::Index>(), prop::sample::select(&b"\"\\{}[],:\n\r 0\xff\xe4"[..])), 1..20)) {
        let mut bytes = sample(name).into_bytes();
        bytes.truncate(24_000);
        for (at, byte) in edits {
            *at.get_mut(&mut bytes) = byte;
        }
        match read_with(&[bytes], &ReadOptions::default()) {
            Ok(log) => prop_assert_eq!(log.input.requests, log.calls.len() as u64),
            Err(error) => prop_assert!(error.to_string().contains("0.log")),
        }
    }
}
