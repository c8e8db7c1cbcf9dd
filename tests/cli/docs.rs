//! Keeps the README, the manual and the demo log true. `BLESS=1` rewrites what has changed.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use regex::{Captures, Regex};
use unicode_width::UnicodeWidthStr;

use crate::support::shop::Shop;
use crate::support::{Folder, Run, fixture, ttlscope};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
/// Ends a sample that shows only the start of the output.
const CUT: &str = "…\n";

fn blessing() -> bool {
    std::env::var_os("BLESS").is_some()
}

fn pages() -> Vec<(PathBuf, String)> {
    let docs = walkdir::WalkDir::new(Path::new(ROOT).join("docs"))
        .into_iter()
        .map(|entry| entry.unwrap().into_path());
    let pages = docs
        .filter(|path| path.extension().is_some_and(|ending| ending == "md"))
        .chain([Path::new(ROOT).join("README.md")]);
    pages.map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect()
}

/// The arguments of a command line, up to any pipe, redirection or comment.
fn arguments(line: &str) -> Vec<String> {
    let word = Regex::new(r#"'([^']*)'|"([^"]*)"|(\S+)"#).unwrap();
    let words =
        word.captures_iter(line).take_while(|word| !word[0].starts_with(['|', '>', '<', '#', '&']));
    words.map(|word| word.iter().skip(1).flatten().next().unwrap().as_str().to_owned()).collect()
}

#[test]
fn sample_output_is_what_the_commands_print() {
    let sample =
        Regex::new(r"(?s)```console\n\$ ttlscope ([^\n]*fixtures/[^\n]*)\n(.*?)```").unwrap();
    for (path, page) in pages() {
        let true_page = sample.replace_all(&page, |found: &Captures<'_>| {
            let output = Run::from(
                ttlscope().current_dir(ROOT).args(arguments(&found[1])).output().unwrap(),
            );
            assert!(matches!(output.code, Some(0 | 1)), "{}: {}", &found[1], output.stderr);
            let shown = match found[2].strip_suffix(CUT) {
                Some(start) => {
                    output
                        .stdout
                        .split_inclusive('\n')
                        .take(start.lines().count())
                        .collect::<String>()
                        + CUT
                }
                None => output.stdout,
            };
            format!("```console\n$ ttlscope {}\n{shown}```", &found[1])
        });
        if blessing() {
            std::fs::write(&path, &*true_page).unwrap();
        } else {
            assert_eq!(
                page,
                true_page,
                "{} is out of date; run the tests with BLESS=1",
                path.display()
            );
        }
    }
}

#[test]
fn every_command_in_the_docs_parses() {
    let command = Regex::new(r"(?m)^\s*(?:\$ |- |- run: |run: )?ttlscope ((?:.*\\\n)*.*)").unwrap();
    let blocks = |page: &str| page.split("```").skip(1).step_by(2).collect::<Vec<_>>().join("\n");
    let mut checked = 0;
    for (path, page) in pages() {
        for found in command.captures_iter(&blocks(&page)) {
            // clap reads the arguments from the left, and stops at the first mistake or at --help.
            let run = Run::from(
                ttlscope()
                    .args(arguments(&found[1].replace("\\\n", " ")))
                    .arg("--help")
                    .output()
                    .unwrap(),
            );
            assert_eq!(
                run.code,
                Some(0),
                "{}: ttlscope {}\n{}",
                path.display(),
                &found[1],
                run.stderr
            );
            checked += 1;
        }
    }
    assert!(checked > 20);
}

#[test]
fn every_settings_sample_is_valid_and_every_link_leads_somewhere() {
    let (settings, link) =
        (Regex::new(r"(?s)```toml\n(.*?)```").unwrap(), Regex::new(r"\]\(([^)#:]+)[)#]").unwrap());
    for (path, page) in pages() {
        for found in settings.captures_iter(&page).filter(|found| !found[1].starts_with("version"))
        {
            let parsed = toml::from_str::<ttlscope::config::Settings>(&found[1]);
            assert!(parsed.is_ok(), "{}: {parsed:?}", path.display());
        }
        for found in link.captures_iter(&page) {
            assert!(
                path.with_file_name(&found[1]).exists(),
                "{} links to {}",
                path.display(),
                &found[1]
            );
        }
    }
}

#[test]
fn the_demo_log_is_the_generators() {
    let shop = Shop { stamped: 0.12, logs_category: false, ..Shop::default() };
    let (path, expected) = (
        fixture("week.jsonl.gz"),
        shop.visits().map(|visit| format!("{}\n", visit.record)).collect::<String>(),
    );
    let stored = || {
        let mut text = String::new();
        flate2::read::GzDecoder::new(std::fs::File::open(&path).ok()?)
            .read_to_string(&mut text)
            .ok()
            .map(|_| text)
    };
    if blessing() && stored().as_ref() != Some(&expected) {
        let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
        packed.write_all(expected.as_bytes()).unwrap();
        std::fs::write(&path, packed.finish().unwrap()).unwrap();
    }
    assert!(stored() == Some(expected), "run the tests with BLESS=1");
}

#[test]
fn every_table_fits_100_columns_and_ends_with_what_to_do_next() {
    let (log, redis) = ("fixtures/week.jsonl.gz", "fixtures/keyspace.json");
    for args in [
        &["repeats", log][..],
        &["recommend", log],
        &["simulate", log, "--ttl", "30m,2h"],
        &["scan", redis],
        &["histogram", redis],
        &["lint", redis],
        &["report", log, "--redis", redis],
    ] {
        let text = Run::from(ttlscope().current_dir(ROOT).args(args).output().unwrap()).stdout;
        assert!(text.lines().all(|line| line.width() <= 100 && !line.contains('\x1b')), "{text}");
        assert!(text.rsplit("\n\n").next().unwrap().starts_with("Next\n"), "{text}");
    }
}

#[test]
fn colour_is_offered_and_no_color_takes_it_away() {
    let is_coloured = |no_color: &str| {
        let output = ttlscope()
            .env("CLICOLOR_FORCE", "1")
            .env("NO_COLOR", no_color)
            .arg("histogram")
            .arg(fixture("keyspace.json"))
            .output();
        output.unwrap().stdout.contains(&0x1b)
    };
    assert_eq!([is_coloured(""), is_coloured("1")], [true, false]);
}

#[test]
fn completions_the_man_page_and_the_schema_cover_the_interface() {
    let folder = Folder::new();
    for shell in ["bash", "zsh", "fish"] {
        assert!(folder.run(&["completions", shell]).exits(0).stdout.contains("stale-budget"));
    }
    let man = folder.run(&["man"]).exits(0).stdout;
    assert!(
        man.contains(".TH ttlscope 1")
            && man.contains("TTLSCOPE RECOMMEND")
            && man.contains(r"\-\-stale\-budget"),
        "{man}"
    );
    let schema = folder.run(&["schema"]).exits(0).json();
    assert_eq!(schema["additionalProperties"], false);
    assert!(
        schema["$defs"]["CostSettings"]["properties"]["stale_budget"]["description"].is_string()
    );
}

#[test]
fn settings_are_found_upward_and_a_mistake_in_them_names_its_line() {
    let folder = Folder::new();
    folder.write("ttlscope.toml", "\u{feff}[cost]\r\nstale_budget = \"2%\"\r\nstale_buget = 1\r\n");
    folder.write("deep/er/log.jsonl", "{\"prompt\": \"hello\"}\n");
    let run = Run::from(
        folder
            .command(&["repeats", "log.jsonl"])
            .current_dir(folder.path("deep/er"))
            .output()
            .unwrap(),
    );
    run.exits(2).says("ttlscope.toml, line 3: unknown field `stale_buget`");
}

#[test]
fn a_closed_pipe_is_no_error() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_ttlscope"));
    let output = command
        .arg("repeats")
        .arg(fixture("week.jsonl.gz"))
        .args(["--assignments", "-"])
        .stdout(writer)
        .output()
        .unwrap();
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &b""[..]));
}
