//! The scan harms nothing and leaks nothing.

use super::{HOUR_MS, calls, items, loaded, saw_all, scan};
use crate::support::Folder;
use crate::support::redis::{Redis, wait_until};

/// Every report that `scan` and `histogram` can write, and a snapshot.
fn every_output(target: &str, flags: &[&str]) -> Vec<String> {
    let folder = Folder::new();
    let mut outputs = Vec::new();
    for format in ["table", "json", "markdown", "csv", "html", "prometheus"] {
        let commands = [["scan", "--save=saved"], ["histogram", "--by-pattern"]];
        for command in &commands[..if format == "prometheus" { 1 } else { 2 }] {
            let run = folder.run(&[command, &[target, "--format", format][..], flags].concat());
            let run = run.exits(0);
            outputs.push(run.stdout + &run.stderr);
        }
    }
    outputs.push(folder.read("saved"));
    outputs
}

#[test]
fn only_commands_that_read_no_value_are_sent() {
    let redis = loaded("", 2000);
    redis.pipe([vec!["SELECT", "3"], vec!["HSET", "h", "f", "v"], vec!["RPUSH", "l", "v"]]);
    redis.run("CONFIG RESETSTAT");
    let changes = redis.info("rdb_changes_since_last_save");
    for command in ["scan", "histogram"] {
        Folder::new().run(&[command, &redis.url()]).exits(0);
    }
    let stats: String = redis.query("INFO commandstats");
    let names = stats.lines().filter_map(|line| line.strip_prefix("cmdstat_"));
    let names = names.filter_map(|name| name.split([':', '|']).next());
    // This test's own connections sent CONFIG and CLIENT.
    let mut sent: Vec<_> = names.filter(|name| !["config", "client"].contains(name)).collect();
    sent.sort();
    assert_eq!(sent, ["info", "memory", "pttl", "scan", "select", "type"]);
    assert_eq!(calls(&redis, "config|resetstat") + calls(&redis, "config"), 1);
    assert_eq!(redis.info("rdb_changes_since_last_save"), changes);
}

#[test]
fn idle_times_stay_as_they_were() {
    let redis = loaded("", 3);
    let idle = |n| redis.query::<u64>(&format!("OBJECT IDLETIME item:{n}"));
    wait_until("the keys are idle", || (0..3).all(|n| idle(n) >= 2));
    saw_all(scan(&[&redis.url()]), 3);
    assert!((0..3).all(|n| idle(n) >= 2));
}

#[test]
fn statistics_are_read_before_the_scan_adds_to_them() {
    let redis = loaded("", 300);
    redis.pipe([vec!["GET", "item:1"], vec!["GET", "absent"]]);
    let folder = Folder::new();
    folder.run(&["scan", &redis.url(), "--save", "saved"]).exits(0);
    let keyspace = ttlscope::keyspace::snapshot::open(&folder.path("saved"), &[]).unwrap();
    let node = &keyspace.nodes[0];
    assert_eq!([node.hits(), node.misses(), node.audit_lookups()], [Some(1), Some(1), Some(0)]);
}

#[test]
fn pages_are_small_near_maxmemory() {
    let redis = loaded("maxmemory-policy allkeys-lru", 20_000);
    saw_all(scan(&[&redis.url()]), 20_000);
    let roomy = calls(&redis, "scan");
    let used: u64 = redis.info("used_memory").unwrap().parse().unwrap();
    redis.run(&format!("CONFIG SET maxmemory {}", used + 60_000));
    saw_all(scan(&[&redis.url()]), 20_000);
    assert!(calls(&redis, "scan") - roomy > 20_000 / 140);
    assert_eq!(redis.info("evicted_keys").unwrap(), "0");
}

#[test]
fn a_first_scan_does_not_start_evictions() {
    for (headroom, completes) in [(70_000, false), (130_000, true), (400_000, true)] {
        let redis = loaded("maxmemory-policy allkeys-lru", 20_000);
        // Each of these commands takes memory when it is first used.
        redis.run("CONFIG SET maxmemory 0");
        let has_histograms = redis.info("latency_percentiles_usec_set").is_some();
        let used: u64 = redis.info("used_memory").unwrap().parse().unwrap();
        redis.run(&format!("CONFIG SET maxmemory {}", used + headroom));
        if completes || !has_histograms {
            saw_all(scan(&[&redis.url()]), 20_000);
        } else {
            scan(&[&redis.url()]).exits(3).says("start evicting");
        }
        assert_eq!(redis.info("evicted_keys").unwrap(), "0", "{headroom}");
    }
}

#[test]
fn reading_queues_does_not_start_evictions() {
    let (folder, redis) = (Folder::new(), loaded("maxmemory-policy allkeys-lru", 5_000));
    for command in
        ["RPUSH mail a", "ZADD delayed 1 a", "XADD events * a b", "CONFIG SET maxmemory 0"]
    {
        redis.run(command);
    }
    let has_histograms = redis.info("latency_percentiles_usec_set").is_some();
    let used: u64 = redis.info("used_memory").unwrap().parse().unwrap();
    redis.run(&format!("CONFIG SET maxmemory {}", used + 130_000));
    folder.write("ttlscope.toml", "[lint.queues]\nmail = 9\ndelayed = 9\nevents = 9");
    folder.run(&["scan", &redis.url()]).exits(if has_histograms { 3 } else { 0 });
    assert_eq!(redis.info("evicted_keys").unwrap(), "0");
}

#[test]
fn no_output_holds_a_password_or_a_secret_from_a_name() {
    let secrets = [
        "hunter2-password",
        "jane.doe@example.com",
        "4111111111111111",
        "203.0.113.77",
        "+14155550123",
        "sk-proj-4fG7hJ9kL2mN5pQ8rS1tV3wX6yZ0aB",
        "9f86d081884c7d659a2feaa0c55ad015",
        "zoe.quinn",
    ];
    let redis = loaded(&format!("requirepass {}", secrets[0]), 30);
    let kinds = ["", "reset", "card", "limit", "sms", "apikey", "sess", "user"];
    redis.load((1..8).map(|n| (format!("{}:{}", kinds[n], secrets[n]), None)));
    let url = format!("redis://:{}@127.0.0.1:{}", secrets[0], redis.port);

    let folder = Folder::new();
    let unmasked = folder.run(&["scan", &url, "--unmask", "--save", "raw", "--format", "json"]);
    assert!(unmasked.stdout.contains(secrets[1]));
    let narrowed = format!("reset:{}*", secrets[1]);
    let outputs = [
        every_output(&url, &[]),
        every_output(&url, &["--pattern", &narrowed]),
        vec![folder.read("raw")],
    ];
    for output in outputs.concat() {
        assert!(!secrets.iter().any(|secret| output.contains(secret)), "{output}");
    }
}

#[test]
fn no_error_holds_a_password() {
    let (guarded, echoing) =
        (Redis::with("requirepass right"), Redis::with("rename-command AUTH \"\""));
    let url = |port: u16| format!("redis://audit:hunter2@127.0.0.1:{port}");
    for args in [
        &[url(guarded.port).as_str()][..],
        &[&url(echoing.port)],
        &[&(url(guarded.port) + "/zero")],
        &[&guarded.url(), &url(guarded.port)],
        &["--host", &url(guarded.port)],
        &["-p", &url(guarded.port)],
    ] {
        let run = scan(args);
        assert!(run.stderr.starts_with("error") && !run.stderr.contains("hunter2"), "{run:?}");
    }
}

#[test]
fn any_name_is_counted_and_shown_safely() {
    let redis = Redis::start();
    let names = [
        Vec::new(),
        b"\xff\x00\xfe".to_vec(),
        b"esc:\x1b[2J\x07\r\n::error::x".to_vec(),
        "bidi:\u{202e}`<b>|\"".into(),
        b"=cmd()".to_vec(),
        vec![b'x'; 5 << 20],
    ];
    redis.load(names.iter().map(|name| (name, Some(HOUR_MS))));
    redis.load(items(23).chain([("far".to_owned(), Some(i64::MAX as u64 / 2))]));
    saw_all(scan(&[&redis.url()]), 30);
    let csv = Folder::new().run(&["scan", &redis.url(), "--format", "csv"]);
    assert!(csv.stdout.contains("\n'=cmd()"), "{}", csv.stdout);
    for output in every_output(&redis.url(), &["--unmask"]) {
        assert!(output.len() < 100_000);
        assert!(!output.contains(['\x1b', '\x07', '\r', '\0', '\u{202e}']), "{output}");
        assert!(!output.lines().any(|line| line.starts_with("::")));
    }
}
