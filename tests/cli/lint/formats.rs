//! What CI systems are given.

use super::*;

const FORMATS: [&str; 8] = ["table", "json", "markdown", "html", "csv", "junit", "sarif", "github"];

#[test]
fn names_stay_text_and_secrets_stay_out_in_every_format() {
    let (folder, redis) = (Folder::new(), Redis::start());
    let secrets = [
        "fl6u6sMmAmgXQh-WkZlt-oIMCNT26ErF",
        "ann.lee@example.com",
        "203.0.113.9",
        "4111111111111111",
    ];
    redis.load(secrets.map(|secret| (format!("sess:{secret}"), None)));
    let hostile =
        ["a\n::error::planted", "\x1b[2Jb", "<script>c</script>]]>", "##[error]d", "e`|[f](g)"];
    redis.load(hostile.map(|name| (name, None)));

    let mut outputs = FORMATS
        .map(|format| lint(&folder, &redis, &["--format", format]).exits(1))
        .map(|run| run.stdout + &run.stderr)
        .to_vec();
    lint(&folder, &redis, &["--write-baseline", "accepted.json", "--unmask"]).exits(0);
    folder.run(&["init", &redis.url()]).exits(0);
    outputs.extend([folder.read("accepted.json"), folder.read("ttlscope.toml")]);
    for output in &outputs {
        assert!(output.contains("sess:"), "{output}");
        for text in secrets.iter().chain(&["\n::error::planted", "\x1b", "##["]) {
            assert!(!output.contains(text), "{text:?} in {output}");
        }
    }
    assert!(!outputs[3].contains("<script>") && !outputs[5].contains("<script>"));
    assert!(lint(&folder, &redis, &["--unmask"]).stdout.contains(secrets[0]));
}

#[test]
fn ci_formats_carry_each_finding_at_its_level() {
    let (folder, redis) = (Folder::new(), healthy());
    redis.load((0..9).map(|n| (format!("profile:{n}"), None)).chain([("motd".to_owned(), None)]));
    let output =
        |format| lint(&folder, &redis, &["--format", format]).exits(1).says("Failed: 1 error");

    let github = output("github").stdout;
    let lines: Vec<_> = github.lines().collect();
    assert!(lines[0].starts_with("::error title=no-ttl::no-ttl in `profile:{int}`%0A9 keys have"));
    assert!(lines[1].starts_with("::warning title=no-ttl::") && lines.len() == 3);

    let junit = output("junit").stdout;
    assert!(junit.contains(r#"failures="1""#) && junit.contains(r#"name="no-ttl profile:{int}""#));

    let sarif = output("sarif").json();
    let run = &sarif["runs"][0];
    assert_eq!(
        run["tool"]["driver"]["rules"].as_array().unwrap().len(),
        ttlscope::lint::RULES.len()
    );
    assert_eq!([&run["results"][0]["level"], &run["results"][1]["level"]], ["error", "warning"]);
    assert_eq!(run["results"][0]["locations"][0]["logicalLocations"][0]["name"], "profile:{int}");
    assert_eq!(run["invocations"][0]["executionSuccessful"], true);
}

#[test]
fn no_ci_format_shows_an_empty_scan_as_a_pass() {
    let (folder, redis) = (Folder::new(), Redis::start());
    for (format, sign) in [
        ("github", "::error "),
        ("junit", r#"errors="1""#),
        ("sarif", r#""executionSuccessful": false"#),
    ] {
        assert!(
            lint(&folder, &redis, &["--format", format]).exits(3).stdout.contains(sign),
            "{format}"
        );
    }
}
