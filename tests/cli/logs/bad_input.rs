//! Broken lines and unusable files.

use serde_json::json;
use ttlscope::logs::ReadOptions;

use super::saved::gzip;
use super::{lines, read, read_with, refusal};

const GOOD: &str = "{\"prompt\":\"é\"}\n";

#[test]
fn a_broken_line_is_skipped_counted_and_shown() {
    let deep = format!("{{\"a\":{}", "[".repeat(100_000));
    for (line, cause) in [
        (&b"{\"prompt\":\"a secret"[..], "the JSON is cut short"),
        (b"{\"prompt\" \"a secret\"}", "not valid JSON"),
        (b"secret\", \"x\": {\"prompt\":\"b\"}}", "neither JSON"),
        (b"{\"prompt\":\"secret\xff\"}", "not valid UTF-8"),
        (deep.as_bytes(), "nested deeper than the limit of 128"),
    ] {
        let text = [GOOD.as_bytes(), b"\n", line, b"\n", GOOD.as_bytes()].concat();
        let input = read(&text).input;
        assert_eq!((input.requests, input.skipped), (2, 1), "{cause}");
        assert!(
            input.warnings[0].contains(&format!("0.log: skipped 1 broken line (line 3: {cause}")),
            "{input:?}"
        );
        let error = read_with(&[text], &ReadOptions { strict: true, ..ReadOptions::default() })
            .unwrap_err()
            .to_string();
        assert!(
            error.contains(&format!("0.log, line 3: {cause}")) && !error.contains("secret"),
            "{error}"
        );
    }
}

#[test]
fn one_broken_record_costs_no_others() {
    for text in [
        "[\n{\"prompt\":\"a\"},\n{\"prompt\":\"lost\",\n{\"prompt\":\"b\"}\n]",
        "[\n{\"prompt\":\"a\"},\n{\"prompt\":\"lost},\n{\"prompt\":\"b\"}\n]",
        "{\"data\":[\n{\"prompt\":\"a\"},\n{\"prompt\":\"b\"},\n{\"prompt\":\"lo",
        "{\"prompt\":\"lost\n{\"prompt\":\"a\"}\n{\"prompt\":\"b\"}\n",
        "prompt,user\na,1\n\"lost,2\n\"b\",3\n",
        "prompt,user\na,1\nlost, for its comma,2\nb,3\n",
        "prompt,user\na,1\nb,2\nlos",
    ] {
        let log = read(text);
        assert_eq!((log.prompts(), log.input.skipped), (vec!["a", "b"], 1), "{text}");
    }
}

#[test]
fn a_bad_value_does_not_cost_its_request() {
    let log = read("timestamp,prompt,cost\nsoon,a,1\n2026-09-14,b,#DIV/0!\n2026-09-14,c,n/a\n");
    assert_eq!(
        log.each(|call| (call.time_ms().is_some(), call.price())),
        [(false, Some(1.0)), (true, None), (true, None)]
    );
    assert!(
        log.input.warnings[0]
            .contains("line 2: the time is in no known spelling; line 3: the cost")
    );
}

#[test]
fn an_unusable_file_is_refused_with_the_cause_and_the_way_out() {
    let sealed = json!({"Gateway": "g", "RequestBody": {"type": "encrypted", "key": "k", "iv": "i", "data": "AAAA"}});
    let without_bodies =
        "request_id,startTime,spend,messages\na,2026-09-14,1,{}\nb,2026-09-14,1,{}\n";
    let cut = gzip(GOOD.repeat(1000).as_bytes());
    for (content, words) in [
        (&b""[..], "it is empty"),
        (b"timestamp,prompt\n", "only a header"),
        (
            b"{\"when\":1,\"frage\":\"a secret\"}",
            "its fields are when, frage); name the field that holds the prompt with --field",
        ),
        (b"a secret\nand another\n", "--line-regex"),
        (b"{\"prompt\":\"a\"}\n{\"a secret\n{\"b\n", "mostly unreadable: 2 of 3"),
        (b"PAR1\0\0", "Parquet is not supported; export JSON Lines"),
        (b"PK\x03\x04", "save the sheet as CSV"),
        (lines(&[sealed]).as_bytes(), "encrypted, so decrypt"),
        (without_bodies.as_bytes(), "store_prompts_in_spend_logs"),
        (&cut[..cut.len() - 20], "export or download it again"),
    ] {
        let error = refusal(content);
        assert!(
            error.contains("0.log") && error.contains(words) && !error.contains("secret"),
            "{error}"
        );
    }
}

#[test]
fn a_record_past_the_limit_is_refused_even_when_compressed() {
    let megabyte = zstd::encode_all(&vec![b'a'; 1 << 20][..], 1).unwrap();
    let start = zstd::encode_all(format!("{GOOD}{{\"prompt\":\"").as_bytes(), 1).unwrap();
    let error = refusal([start, megabyte.repeat(100_000)].concat());
    assert!(error.contains("the record at line 2 is larger than the limit of 64 MB"), "{error}");
}

#[test]
fn endless_nesting_and_endless_noise_are_refused() {
    assert!(refusal("{\"data\":[".repeat(100_000)).contains("limit of 128 levels"));
    let noise = zstd::encode_all("noise\n".repeat(100_000).as_bytes(), 1).unwrap();
    assert!(refusal(noise.repeat(10_000)).contains("no usable request"));
}
