//! The rules on real servers.

use super::*;

const JSON: [&str; 2] = ["--format", "json"];

#[test]
fn three_planted_faults_fail_a_keyspace_that_passed() {
    let (folder, redis) = (Folder::new(), healthy());
    let run = lint(&folder, &redis, &["--fail-on", "note"]).exits(0);
    assert!(run.stdout.starts_with("Passed: no findings in 1,801 keys of redis://127.0.0.1:"));

    let now = jiff::Timestamp::now().as_millisecond() as u64;
    redis.load((0..40).map(|n| (format!("profile:{n}"), None)));
    redis.load(
        (0..200).map(|n| (format!("feed:{}:{}", n % 4, now - n * 997), Some(HOUR_MS - n * 997))),
    );
    let warm = |n| format!("SET menu:{n} v PXAT {}", now + 4 * HOUR_MS);
    redis.pipe((0..800).map(|n| warm(n).split(' ').map(str::to_owned).collect()));

    let live = lint(&folder, &redis, &JSON).exits(1).json();
    assert_eq!(
        findings(&live),
        [
            "error no-ttl profile:{int} 40",
            "error expiry-cluster menu:{int} 800",
            "error timestamp-in-key feed:{int}:{epoch} 200",
        ]
    );
    assert_eq!(live["findings"][2]["distinct_entries"], 4);

    folder.run(&["scan", &redis.url(), "--save", "saved.json"]).exits(0);
    let saved = folder.run(&["lint", "saved.json", "--format", "json"]).exits(1).json();
    assert_eq!(findings(&saved), findings(&live));
    let table = folder.run(&["lint", "saved.json"]).exits(1).stdout;
    assert!(table.starts_with("Failed: 3 errors in"), "{table}");
    assert!(table.lines().all(|line| line.chars().count() <= 100));
}

#[test]
fn sessions_on_an_evicting_server_are_an_error() {
    let (folder, redis) =
        (Folder::new(), Redis::with("maxmemory 4mb\nmaxmemory-policy volatile-ttl"));
    redis.load((0..50).map(|n| (format!("sess:{n}"), Some(HOUR_MS))));
    let before = lint(&folder, &redis, &JSON).exits(0).json();
    assert_eq!(findings(&before), ["warning eviction-risk sess:{int} 50"]);

    for n in 0..60 {
        redis.run(&format!("SET blob:{n} {} EX 600", "x".repeat(100_000)));
    }
    redis.run("CONFIG SET maxmemory 64mb");
    let after = lint(&folder, &redis, &JSON).exits(1).json();
    let sessions = redis.query::<Vec<String>>("KEYS sess:*").len();
    assert_eq!(findings(&after), [format!("error eviction-risk sess:{{int}} {sessions}")]);
}

#[test]
fn refused_writes_are_an_error() {
    let (folder, redis) = (Folder::new(), healthy());
    redis.run("CONFIG SET maxmemory 1");
    assert!(redis::cmd("SET").arg(&["a", "b"]).exec(&mut redis.connect()).is_err());
    redis.run("CONFIG SET maxmemory 0");
    assert_eq!(
        findings(&lint(&folder, &redis, &JSON).exits(1).json()),
        ["error memory-policy * 0"]
    );
}

#[test]
fn scanning_again_does_not_mend_a_low_hit_rate() {
    let (folder, redis) = (Folder::new(), healthy());
    redis.pipe((0..1200).map(|n| vec!["GET".to_owned(), format!("product:{}:price", n + 1200)]));
    for _ in 0..2 {
        let report = lint(&folder, &redis, &JSON).exits(0).json();
        assert_eq!(findings(&report), ["warning low-hit-rate * 0"]);
        assert!(report["findings"][0]["message"].as_str().unwrap().starts_with("25% of 1,200"));
    }
}

#[test]
fn a_queue_is_measured_only_when_configured() {
    let (folder, redis) = (Folder::new(), healthy());
    redis.run("RPUSH emails b c");
    folder.write("ttlscope.toml", "[lint.queues]\nemails = 2\nabsent = 1");
    assert_eq!(
        findings(&lint(&folder, &redis, &JSON).exits(1).json()),
        ["error over-budget emails 3"]
    );
}

#[test]
fn a_misspelt_queue_fails_until_both_names_have_a_limit() {
    let (folder, redis) = (Folder::new(), healthy());
    folder.write("ttlscope.toml", "[lint.queues]\nemials = 2");
    let report = lint(&folder, &redis, &JSON).exits(1).json();
    assert_eq!(findings(&report), ["error over-budget emials 0"]);
    assert!(report["findings"][0]["message"].as_str().unwrap().ends_with("meant for `emails`."));
    folder.run(&["scan", &redis.url(), "--save", "saved.json"]).exits(0);
    folder.run(&["lint", "saved.json"]).exits(1);

    folder.write("ttlscope.toml", "[lint.queues]\nemials = 2\nemails = 2");
    lint(&folder, &redis, &["--fail-on", "note"]).exits(0);
}

#[test]
fn rules_that_lack_info_are_listed() {
    let (folder, redis) = (Folder::new(), healthy());
    redis.run("ACL SETUSER audit on >secret ~* -@all +scan +pttl");
    let flags = ["--user", "audit", "--pass", "secret", "--db", "0", "--format", "json"];
    let report = lint(&folder, &redis, &flags).json();
    let lacking = report["not_checked"].to_string();
    for rule in ["eviction-risk", "memory-policy", "low-hit-rate"] {
        assert!(lacking.contains(rule), "{lacking}");
    }
    let page = folder.run(&[&["report", "--redis", &redis.url()], &flags[..6]].concat()).stdout;
    assert!(page.contains("Rules not run in full: `eviction-risk`"), "{page}");
}
