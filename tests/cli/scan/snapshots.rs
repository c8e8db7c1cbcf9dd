//! Saved scans.

use serde_json::json;

use super::{loaded, saw_some};
use crate::support::{Folder, fixture};

/// A folder in which `v1.json` is the stored version 1 snapshot. Never regenerate that file.
fn stored() -> (Folder, String) {
    let text = std::fs::read_to_string(fixture("snapshots/v1.json")).unwrap();
    let folder = Folder::new();
    folder.write("v1.json", &text);
    (folder, text)
}

#[test]
fn a_snapshot_gives_the_same_report_as_its_scan() {
    let (redis, folder) = (loaded("", 500), Folder::new());
    for format in ["table", "json", "csv", "prometheus"] {
        let live = folder.run(&["scan", &redis.url(), "--format", format, "--save", "saved"]);
        let saved = folder.run(&["scan", "saved", "--format", format, "--save", "again"]);
        assert_eq!(live.exits(0).stdout, saved.exits(0).stdout);
        assert_eq!(folder.read("saved"), folder.read("again"));
    }
}

#[test]
fn a_report_never_replaces_the_snapshot_that_it_is_made_from() {
    let (folder, text) = stored();
    for command in ["scan", "histogram"] {
        folder.run(&[command, "v1.json", "--output", "./v1.json"]).exits(2);
    }
    folder.run(&["scan", "v1.json", "--save", "./v1.json"]).exits(2);
    assert_eq!(folder.read("v1.json"), text);
    folder.run(&["scan", "v1.json", "--save", "new", "--output", "./new"]).exits(2).says("same");
}

#[test]
fn a_partial_snapshot_stays_partial() {
    let (redis, folder) = (loaded("", 500), Folder::new());
    folder.run(&["scan", &redis.url(), "--max-keys", "70", "--save", "saved"]).exits(3);
    let run = folder.run(&["histogram", "saved", "--format", "json"]);
    assert_eq!(saw_some(run, "--max-keys"), 70);
}

#[test]
fn version_1_still_opens() {
    let (folder, _) = stored();
    let output = |args: &[&str]| folder.run(args).exits(0).stdout;
    insta::assert_snapshot!("scan", output(&["scan", "v1.json"]));
    insta::assert_snapshot!("histogram", output(&["histogram", "v1.json"]));
    insta::assert_snapshot!("histogram_csv", output(&["histogram", "v1.json", "--format=csv"]));
    insta::assert_snapshot!(
        "prometheus",
        output(&["scan", "v1.json", "--format=prometheus", "--top=2"])
    );
}

#[test]
fn a_snapshot_survives_an_editor_or_powershell() {
    let (folder, text) = stored();
    let value: serde_json::Value = serde_json::from_str(&text).unwrap();
    let pretty = format!("\u{feff}{value:#}").replace('\n', "\r\n");
    folder.write("utf8", &pretty);
    folder.write("utf16", pretty.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    for name in ["utf8", "utf16"] {
        assert_eq!(folder.json(&["scan", name]), folder.json(&["scan", "v1.json"]));
    }
}

#[test]
fn a_database_is_picked_only_if_it_can_be_told_apart() {
    let (redis, folder) = (loaded("", 30), Folder::new());
    redis.pipe([
        vec!["SELECT", "1"],
        vec!["SET", "motd", "v"],
        vec!["SELECT", "2"],
        vec!["SET", "item:1", "v"],
    ]);
    folder.run(&["scan", &redis.url(), "--save", "saved"]).exits(0);
    let scan = &folder.json(&["scan", "saved", "--db", "1"])["scan"];
    assert_eq!((&scan["keys"], &scan["databases"]), (&json!(1), &json!([1])));
    folder.run(&["scan", "saved", "--db", "2"]).exits(2).says("together with others");
    folder.run(&["scan", "saved", "--db", "3"]).exits(2).says("no keys of database 3");
}

#[test]
fn another_kind_of_file_is_named_for_what_it_is() {
    let (folder, text) = stored();
    let report = folder.json(&["scan", "v1.json"]).to_string();
    for (content, words) in [
        ("", "not a snapshot"),
        (&report, "nor is a JSON report"),
        ("REDIS0011\u{fa}", "RDB file"),
        (&text[..text.len() / 2], "damaged at line 1"),
        (&text.replace("snapshot\":1", "snapshot\":2"), "newer ttlscope"),
        (&text.replace("\"no_ttl\":0", "\"no_ttl\":1"), "do not add up"),
        (&"[".repeat(100_000), "not a snapshot"),
    ] {
        folder.write("file", content);
        folder.run(&["scan", "file"]).exits(2).says("cannot open file").says(words);
    }
    folder.run(&["scan", "absent.json"]).exits(2).says("no snapshot file absent.json");
}
