//! Exit codes, ignores and baselines.

use super::*;

fn leaky() -> Redis {
    let redis = healthy();
    redis.load((0..100).map(|n| (format!("profile:{n}"), None)));
    redis.load([("motd", None)]);
    redis
}

#[test]
fn nothing_passes_unseen() {
    let (folder, redis) = (Folder::new(), Redis::start());
    folder.run(&["lint"]).exits(2).says("REDIS_URL");
    let unset_secret = folder.command(&["lint"]).env("REDIS_URL", "").output().unwrap();
    Run::from(unset_secret).exits(2);
    assert!(lint(&folder, &redis, &[]).exits(3).stdout.contains("--allow-empty"));
    lint(&folder, &redis, &["--allow-empty"]).exits(0);

    let redis = leaky();
    let flags = ["--max-keys", "10", "--count", "10", "--write-baseline", "accepted.json"];
    let run = lint(&folder, &redis, &flags).exits(3).says("no baseline");
    assert!(run.stdout.starts_with("Incomplete"));
    assert!(!folder.path("accepted.json").exists());
}

#[test]
fn fail_on_comes_from_the_flag_and_then_the_settings() {
    let (folder, redis) = (Folder::new(), healthy());
    redis.load([("motd", None)]);
    lint(&folder, &redis, &[]).exits(0);
    lint(&folder, &redis, &["--fail-on", "warning"]).exits(1);
    folder.write("ttlscope.toml", "[lint]\nfail_on = 'warning'");
    lint(&folder, &redis, &[]).exits(1);
    lint(&folder, &redis, &["--fail-on", "never"]).exits(0);
}

#[test]
fn an_ignore_hides_its_findings_and_warns_when_idle() {
    let (folder, redis) = (Folder::new(), leaky());
    folder.write(
        "ttlscope.toml",
        "[[lint.ignore]]\nrule = 'no-ttl'\npattern = 'profile:*'\nreason = 'Primary data'\n\
         [[lint.ignore]]\npattern = 'gone:*'\nreason = 'Old'\n\
         [[patterns]]\npattern = 'typo:*'\nmax_ttl = '1m'",
    );
    let run = lint(&folder, &redis, &["--format", "json"]).exits(0);
    let report = run.says("`gone:*` matches nothing").says("`typo:*` matches nothing").json();
    assert_eq!(findings(&report), ["warning no-ttl motd 1"]);
    assert_eq!(report["hidden"][0]["reason"], "Primary data");
}

#[test]
fn a_misspelt_limit_fails_until_the_keys_it_resembles_have_their_own() {
    let (folder, redis) = (Folder::new(), healthy());
    let table = "[[patterns]]\npattern = 'prodcut:*'\nmax_ttl = '1m'\n";
    folder.write("ttlscope.toml", table);
    let report = lint(&folder, &redis, &["--format", "json"]).exits(1).json();
    let finding = &report["findings"][0];
    assert_eq!([&finding["rule"], &finding["pattern"]], ["ttl-too-long", "prodcut:*"]);
    assert!(finding["message"].as_str().unwrap().contains("meant for `product:{int}:price`"));

    let own = "[[patterns]]\npattern = 'product:*'\nmax_ttl = '2h'";
    folder.write("ttlscope.toml", format!("{table}{own}"));
    lint(&folder, &redis, &[]).exits(0);
}

#[test]
fn a_bad_ignore_is_refused_with_its_line() {
    for (table, words) in [
        ("rule = 'no-ttl'", "reason"),
        ("rule = 'no-ttl'\nreason = ' '", "reason"),
        ("reason = 'All'", "`rule`"),
        ("rule = 'no_ttl'\nreason = 'x'", "the rules are no-ttl"),
    ] {
        let folder = Folder::new();
        folder.write("ttlscope.toml", format!("[[lint.ignore]]\n{table}"));
        folder.run(&["lint", "any.json"]).exits(2).says("line 1").says(words);
    }
}

#[test]
fn a_baseline_fails_only_new_or_clearly_worse_findings() {
    let (folder, redis) = (Folder::new(), leaky());
    lint(&folder, &redis, &["--write-baseline", "accepted.json"]).exits(0);
    let again = || lint(&folder, &redis, &["--baseline", "accepted.json", "--format", "json"]);

    redis.load((100..130).map(|n| (format!("profile:{n}"), None)));
    assert_eq!(findings(&again().exits(0).json()), [""; 0]);
    redis.load((130..200).map(|n| (format!("profile:{n}"), None)));
    redis.run("PERSIST product:7:price");
    assert_eq!(
        findings(&again().exits(1).json()),
        ["error no-ttl profile:{int} 200", "error no-ttl product:{int}:price 1"]
    );
}

#[test]
fn a_baseline_holds_when_lone_keys_become_a_family() {
    let (folder, redis) = (Folder::new(), Redis::start());
    redis.load(
        ["ann", "bob", "cyril", "dana", "erik", "faye", "gus"]
            .map(|name| (format!("note:{name}"), None)),
    );
    lint(&folder, &redis, &["--write-baseline", "accepted.json"]).exits(0);
    redis.load([("note:hana", None)]);
    lint(&folder, &redis, &[]).exits(1);
    lint(&folder, &redis, &["--baseline", "accepted.json"]).exits(0);
}

#[test]
fn an_accepted_family_of_words_excuses_no_other_pattern() {
    let (folder, redis) = (Folder::new(), Redis::start());
    redis.load((b'a'..=b'j').map(|letter| (format!("note:zo{}", char::from(letter)), None)));
    redis.load((0..50).map(|n| (format!("note:{n}"), Some(HOUR_MS))));
    lint(&folder, &redis, &["--write-baseline", "accepted.json"]).exits(0);
    redis.run("PERSIST note:7");
    let report = lint(&folder, &redis, &["--baseline", "accepted.json", "--format", "json"]);
    assert_eq!(findings(&report.exits(1).json()), ["error no-ttl note:{int} 1"]);
}

#[test]
fn an_accepted_name_excuses_no_key_beside_it() {
    let (folder, redis) = (Folder::new(), Redis::start());
    redis.load([("cache:user:ann", None)]);
    lint(&folder, &redis, &["--write-baseline", "accepted.json"]).exits(0);
    redis.load([("cache:user:lock", None)]);
    let report = lint(&folder, &redis, &["--baseline", "accepted.json", "--format", "json"]);
    assert_eq!(findings(&report.exits(1).json()), ["error no-ttl cache:user:lock 1"]);
}

#[test]
fn a_word_that_a_selector_spells_is_not_hidden_from_it() {
    let (folder, redis) = (Folder::new(), Redis::start());
    redis.load([("account:available:usd:12345", Some(HOUR_MS))]);
    assert!(!folder.run(&["scan", &redis.url()]).exits(0).stdout.contains("available"));
    let narrowed = folder.run(&["scan", &redis.url(), "--pattern", "account:available:*"]);
    assert!(narrowed.exits(0).stdout.contains("account:available:usd:{int}"));
    folder.write("ttlscope.toml", "[[patterns]]\npattern = 'account:available:*'\nrole = 'money'");
    assert_eq!(
        findings(&lint(&folder, &redis, &["--format", "json"]).exits(1).json()),
        ["error ttl-too-long account:available:usd:{int} 1"]
    );
}

#[test]
fn no_output_replaces_the_settings() {
    let (folder, redis) = (Folder::new(), leaky());
    folder.write("ttlscope.toml", "[lint]");
    for [command, flag] in [["scan", "--save"], ["lint", "--write-baseline"], ["histogram", "-o"]] {
        folder.run(&[command, &redis.url(), flag, "ttlscope.toml"]).exits(2).says("overwritten");
    }
    assert_eq!(folder.read("ttlscope.toml"), "[lint]");
}

#[test]
fn the_first_form_of_a_baseline_opens_from_the_settings_folder() {
    let (folder, redis) = (Folder::new(), leaky());
    folder.write("ci/ttlscope.toml", "[lint]\nbaseline = 'accepted.json'");
    let run = || lint(&folder, &redis, &["--config", "ci/ttlscope.toml"]);
    run().exits(2).says("--write-baseline");
    let finding =
        r#"{"rule": "no-ttl", "pattern": "profile:{int}", "severity": "error", "keys": 90}"#;
    for (version, exit) in [(1, 0), (2, 2)] {
        let text =
            format!("\u{feff}{{\"schema_version\": {version}, \"findings\": [{finding}]}}\r\n");
        folder.write("ci/accepted.json", text);
        run().exits(exit);
    }
}
