//! The flags and settings for reading, through the binary.

use super::sample;
use crate::support::{Folder, Run};

#[test]
fn a_folder_of_mixed_exports_needs_no_flags() {
    let folder = Folder::new();
    for name in ["helicone.jsonl", "litellm-spendlogs.csv", "nginx-combined.log"] {
        folder.write(&format!("export/{name}"), sample(name));
    }
    let report = folder.json(&["repeats", "export"]);
    folder.write("export/report.json", report.to_string());
    let input = &folder.json(&["repeats", "export"])["input"];
    assert_eq!((&input["requests"], &input["errors"]), (&(12 + 34 + 32).into(), &3.into()));
}

#[test]
fn stdin_may_be_compressed() {
    let mut command = Folder::new().command(&["repeats", "-", "--format", "json"]);
    command
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .write_stdin(super::saved::gzip(sample("kong.jsonl").as_bytes()));
    let report = Run::from(command.output().unwrap()).exits(0).json();
    assert_eq!(report["input"]["observed_cache_hits"], 3);
}

#[test]
fn the_period_is_read_in_the_time_zone() {
    let folder = Folder::new();
    folder.write(
        "a.csv",
        "time,prompt\n2026-09-13 23:59,a\n2026-09-14 00:00,b\n2026-09-15 00:00,c\n",
    );
    let input = &folder.json(&[
        "repeats",
        "a.csv",
        "--since",
        "2026-09-14",
        "--until",
        "2026-09-15",
        "--time-zone",
        "-05:00",
    ])["input"];
    assert_eq!(
        (&input["requests"], &input["first_time"]),
        (&1.into(), &"2026-09-14T05:00:00.000Z".into())
    );
    for (flags, words) in [
        (["--since", "2999-01-01"], "no request lies in the period"),
        (["--since", "02/01/2027"], "`02/01/2027` is not a time"),
        (["--time-zone", "Mars/Olympus"], "is not a time zone"),
        (["--field", "promt=q"], "`promt` is not a field"),
        (["--price", "m=3"], "such as gpt-4o=2.5/10"),
        (["--price", "m=-3/1"], "must be zero or more"),
        (["--price-file", "a.csv"], "a.csv is not a price file"),
        (["--line-regex", "a.*"], "no named group"),
        (["--encoding", "klingon"], "is not an encoding"),
    ] {
        folder.run(&[&["repeats", "a.csv"], &flags[..]].concat()).exits(2).says(words);
    }
}

#[test]
fn settings_map_fields_and_flags_override_them() {
    let folder = Folder::new();
    folder
        .write("a.jsonl", "{\"x\":{\"frage\":[\"a\",\"b\"]}}\n{\"x\":{\"frage\":[\"a\",\"c\"]}}\n");
    folder.run(&["repeats", "a.jsonl"]).exits(2).says("--field prompt=PATH");
    folder.write("ttlscope.toml", "[logs.fields]\nprompt = \"x.frage[0]\"\n");
    let distinct = |flags: &[&str]| {
        folder.json(&[&["repeats", "a.jsonl"], flags].concat())["levels"]["exact"]["distinct"]
            .clone()
    };
    assert_eq!(distinct(&[]), 1);
    assert_eq!(distinct(&["--field", "prompt=$.x.frage[-1]"]), 2);
    folder
        .run(&["repeats", "a.jsonl", "--field", "user=who"])
        .exits(0)
        .says("no request has a value at `who`");
    folder.write("ttlscope.toml", "[logs.fields]\n\npromt = \"x\"\n");
    folder.run(&["repeats", "a.jsonl"]).exits(2).says("line 3: `promt` is not a field");
}

#[test]
fn a_regex_reads_lines_of_text() {
    let folder = Folder::new();
    folder.write("app.log", "started\n2026-09-14 09:00:00 Q: hi\n2026-09-14 09:00:05 Q: hi\n");
    let report =
        folder.json(&["repeats", "app.log", "--line-regex", r"^(?<time>\S+ \S+) Q: (?<prompt>.*)"]);
    assert_eq!(report["levels"]["exact"]["repeat_rate"], 0.5);
    assert_eq!(report["input"]["last_time"], "2026-09-14T09:00:05.000Z");
}

#[test]
fn strict_stops_at_a_broken_line() {
    let folder = Folder::new();
    folder.write("a.jsonl", "{\"prompt\":\"a\"}\n{\"prompt\":\n");
    folder.run(&["repeats", "a.jsonl"]).exits(0).says("a.jsonl: skipped 1 broken line (line 2");
    folder.run(&["repeats", "a.jsonl", "--strict"]).exits(2).says("a.jsonl, line 2");
}

#[test]
fn the_number_of_threads_changes_nothing() {
    let folder = Folder::new();
    folder.write("a.jsonl", format!("{}broken\n", sample("litellm-standard.jsonl")).repeat(10));
    let report = |threads| {
        let mut command =
            folder.command(&["repeats", "a.jsonl", "--match", "exact", "--format", "json"]);
        Run::from(command.env("RAYON_NUM_THREADS", threads).output().unwrap()).exits(0).json()
    };
    assert_eq!(report("1"), report("5"));
    assert_eq!(report("2")["input"]["duplicates"], 9 * 34);
}
