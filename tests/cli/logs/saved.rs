//! One log, saved in other ordinary ways.

use std::io::Write;

use serde_json::{Value, json};
use ttlscope::config::logs::DateOrder;
use ttlscope::logs::ReadOptions;

use super::{lines, read, read_paths, read_with, refusal, sample, sample_records};
use crate::support::Folder;

const TABLE: &str = "timestamp,prompt,response,cost,latency_ms\n\
    2026-09-14T09:00:00Z,\"Où est le café, s'il vous plaît ?\",\"À côté du \"\"théâtre\"\"\",0.002,1234\n\
    2026-09-15T09:00:00Z,\"two\nlines\",,0.125,80\n";

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

/// As a database or a data frame writes records, with nested values as JSON.
fn to_csv(records: &[Value]) -> Vec<u8> {
    let keys = records.iter().flat_map(|record| record.as_object().unwrap().keys());
    let header: std::collections::BTreeSet<_> = keys.collect();
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(&header).unwrap();
    for record in records {
        let cell = |key: &&String| match &record[key] {
            Value::Null => String::new(),
            Value::String(text) => text.clone(),
            other => other.to_string(),
        };
        writer.write_record(header.iter().map(cell)).unwrap();
    }
    writer.into_inner().unwrap()
}

#[test]
fn json_reads_alike_however_it_is_saved() {
    for name in [
        "litellm-standard.jsonl",
        "kong.jsonl",
        "bedrock.jsonl",
        "langsmith-runs.jsonl",
        "anthropic-pairs.jsonl",
        "otel-genai.otlp.jsonl",
    ] {
        let (text, records) = (sample(name), sample_records(name));
        let clean = read(&text);
        let (start, end) = text.as_bytes().split_at(1000);
        for (label, bytes) in [
            ("array", json!(records).to_string().into_bytes()),
            ("indented array", format!("{:#}", json!(records)).into()),
            (
                "indented objects",
                records.iter().map(|record| format!("{record:#}\n")).collect::<String>().into(),
            ),
            (
                "API reply",
                json!({"count": 1, "data": records, "meta": {"page": 1}}).to_string().into(),
            ),
            ("Windows", format!("\u{feff}{}", text.replace('\n', "\r\n")).into()),
            ("UTF-16", utf16(&format!("\u{feff}{text}"))),
            ("gzip members", [gzip(start), gzip(end)].concat()),
            ("zstd", zstd::encode_all(text.as_bytes(), 1).unwrap()),
        ] {
            let log = read(bytes);
            log.equals(&clean, &format!("{name} as {label}"));
            assert_eq!(log.input.skipped, 0, "{name} as {label}");
        }
        if !name.starts_with("otel") {
            read(to_csv(&records)).equals(&clean, &format!("{name} as CSV"));
        }
    }
}

#[test]
fn a_document_of_many_chunks_is_read_record_by_record() {
    let records: Vec<_> =
        (0..3000).map(|n| json!({"prompt": format!("{n} \"}}]{{ {}", "é".repeat(300))})).collect();
    let clean = read(lines(&records));
    let indented = read(format!("{:#}", json!({"meta": {"a": [1]}, "result": {"items": records}})));
    indented.equals(&clean, "in an envelope");
    assert_eq!(indented.calls[2999].line, 9 + 2999 * 3);
    read(json!(records).to_string()).equals(&clean, "on one line");
    let table = read(to_csv(&records));
    table.equals(&clean, "as CSV");
    assert_eq!((table.calls[2999].line, clean.calls[2999].line), (3001, 3000));
}

#[test]
fn csv_reads_alike_however_a_spreadsheet_saves_it() {
    let clean = read(TABLE);
    assert_eq!(clean.prompts(), ["Où est le café, s'il vous plaît ?", "two\nlines"]);
    assert_eq!(clean.each(|call| call.line), [2, 3]);
    assert_eq!(
        (clean.requests[0].answer.as_deref(), &clean.requests[1].answer),
        (Some("À côté du \"théâtre\""), &None)
    );
    let german = "sep=;\r\nBericht;;;;\r\n;;;;\r\nTimestamp;Prompt;Response;Cost;Latency (ms);\r\n\
        14.09.2026 09:00;Où est le café, s'il vous plaît ?;\"À côté du \"\"théâtre\"\"\";0,002;1.234;\r\n;;;;\r\n\r\n\
        15.09.2026 09:00;\"two\nlines\";;0,125;80;\r\nTotal;;;0,127;1.314;\r\n";
    let tabs = TABLE.replace(", ", "\0").replace(',', "\t").replace('\0', ", ");
    for (label, bytes) in [
        ("semicolons", german.into()),
        ("Windows-1252", encoding_rs::WINDOWS_1252.encode(german).0.into_owned()),
        ("Unicode text", utf16(&format!("\u{feff}{tabs}"))),
        ("UTF-16 without a mark", utf16(TABLE)),
        ("old Mac", TABLE.replace('\n', "\r").into()),
        ("padded", tabs.replace('\t', ", ").into()),
        (
            "serial dates",
            TABLE
                .replace("2026-09-14T09:00:00Z", "46279.375")
                .replace("2026-09-15T09:00:00Z", "46280.375")
                .into(),
        ),
        ("grouped", TABLE.replace("1234", "\"1,234\"").into()),
    ] {
        read(bytes).equals(&clean, label);
    }
    assert_eq!(
        read("prompt\nyes, please\n\"Hi\" there\n5\" screen\n").prompts(),
        ["yes, please", "\"Hi\" there", "5\" screen"]
    );
    let data_frame =
        "messages,usage.prompt_tokens\n\"[{'role': 'user', 'content': \"\"it's\"\"}]\",7.0\n";
    assert_eq!(
        (read(data_frame).prompts(), read(data_frame).input.input_tokens),
        (vec!["it's"], Some(7))
    );
}

#[test]
fn a_legacy_encoding_is_found_however_late_it_shows() {
    for (encoding, prompt) in [
        (encoding_rs::WINDOWS_1251, "Как сбросить пароль от почты?"),
        (encoding_rs::GBK, "如何重置密码？退货需要多长时间？"),
    ] {
        let text = format!("prompt\n{}{prompt}\n", format!("{}\n", "a".repeat(999)).repeat(600));
        assert_eq!(read(encoding.encode(&text).0).prompts().last(), Some(&prompt));
    }
}

#[test]
fn day_and_month_are_settled_by_the_log_or_by_the_user() {
    let dated = |dates: &[&str]| {
        dates
            .iter()
            .fold("time,prompt\n".to_owned(), |text, date| format!("{text}{date} 10:00,hi\n"))
    };
    let first_day = |log: super::Read| log.input.first_time.unwrap().to_string()[..10].to_owned();
    assert_eq!(first_day(read(dated(&["12/01/2027", "13/01/2027"]))), "2027-01-12");
    assert_eq!(first_day(read(dated(&["1/12/2027", "1/13/2027"]))), "2027-01-12");
    let ambiguous = dated(&["01/01/2027", "02/03/2027"]);
    assert!(refusal(&ambiguous).contains("line 3: the date is ambiguous"));
    let options = ReadOptions {
        date_order: Some(DateOrder::MonthFirst),
        period: Some(1_800_000_000_000..1_802_000_000_000),
        ..ReadOptions::default()
    };
    let log = read_with(&[ambiguous + "03/02/2027 10:00,hi\n"], &options).unwrap();
    assert_eq!((log.input.requests, first_day(log)), (1, "2027-02-03".to_owned()));
    assert_eq!(
        read("time,prompt\n10,a\n46279,b\n").each(|call| call.time_ms()),
        [Some(10_000), Some(46_279_000)]
    );
}

#[test]
fn a_folder_may_hold_other_files() {
    let folder = Folder::new();
    for (index, record) in sample_records("litellm-standard.jsonl").iter().enumerate() {
        folder.write(
            &format!("export/day/{index:02}.json.gz"),
            gzip(format!("{record:#}").as_bytes()),
        );
    }
    folder.write("export/README.md", "# Logs\nOf last week.\n");
    folder.write("export/.DS_Store", [0, 1, 2]);
    let paths = [folder.path("export"), folder.path("export/day/00.json.gz")];
    let log = read_paths(&paths, &ReadOptions { strict: true, ..ReadOptions::default() }).unwrap();
    log.equals(&read(sample("litellm-standard.jsonl")), "one file for each call");
    assert_eq!((log.input.skipped, log.input.duplicates), (0, 0));
    assert!(log.input.warnings[0].ends_with("README.md was left out: it holds no requests"));
}

#[test]
fn an_envelope_may_open_on_the_line_of_its_first_record() {
    let log = read(
        "{\"data\":[{\"prompt\":\"a\"},\n{\"prompt\":\"b\"},\n{\"prompt\":\"c\"}],\"next\":null}",
    );
    assert_eq!((log.prompts(), log.input.skipped), (vec!["a", "b", "c"], 0));
}
