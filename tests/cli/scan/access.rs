//! Addresses, passwords, ACLs and databases.

use serde_json::json;

use super::{calls, loaded, saw_all, saw_some, scan};
use crate::support::redis::Redis;
use crate::support::{Folder, Run};

/// Adds the user `audit` with these rules, and gives its URL.
fn as_user(redis: &Redis, rules: &str) -> String {
    redis.run(&format!("ACL SETUSER audit reset on >pw {rules}"));
    format!("redis://audit:pw@127.0.0.1:{}", redis.port)
}

fn add_to_database(redis: &Redis, database: &str) {
    redis.pipe([vec!["SELECT", database], vec!["SET", "item:1", "v", "EX", "900"]]);
}

#[test]
fn every_way_of_naming_a_server_reaches_it() {
    let redis = loaded("", 30);
    let (port, socket) = (redis.port.to_string(), redis.socket());
    let socket = socket.to_str().unwrap();
    for args in [
        &[redis.url().as_str()][..],
        &[&format!("localhost:{port}")],
        &[&format!("valkey://127.0.0.1:{port}/0")],
        &["-u", &redis.url(), "-c"],
        &["--host", "127.0.0.1", "-p", &port],
        &[&format!("unix://{socket}")],
        &[socket],
        &["-s", socket],
    ] {
        saw_all(scan(args), 30);
    }
    let folder = Folder::new();
    let mut command = folder.command(&["scan", "--format", "json"]);
    saw_all(command.env("REDIS_URL", redis.url()).output().unwrap().into(), 30);
    scan(&[&redis.url(), "-p", &port]).exits(2).says("name the server once");
    scan(&[""]).exits(2).says("is its variable set");
}

#[test]
fn a_password_comes_from_the_flag_then_the_url_then_the_environment() {
    let redis = loaded("requirepass p#ss/w@rd?", 30);
    let with = |password: &str| format!("redis://:{password}@127.0.0.1:{}", redis.port);
    let run = |args: &[&str], variable: &str| -> Run {
        let folder = Folder::new();
        let mut command = folder.command(&[&["scan", "--format", "json"], args].concat());
        command.env("REDISCLI_AUTH", variable).output().unwrap().into()
    };
    saw_all(run(&[&redis.url()], "p#ss/w@rd?"), 30);
    saw_all(run(&[&with("p#ss/w@rd?")], "wrong"), 30);
    saw_all(run(&[&with("p%23ss%2Fw%40rd%3F")], ""), 30);
    saw_all(run(&[&with("wrong"), "-a", "p#ss/w@rd?"], "wrong"), 30);
    run(&[&redis.url()], "").exits(3).says("needs a password");
    run(&[&redis.url()], "wrong").exits(3).says("authentication failed");
}

#[test]
fn one_word_before_the_host_is_the_user_if_the_password_is_elsewhere() {
    let redis = loaded("requirepass main\nuser audit on >pw ~* +@all", 30);
    let url = |word| format!("redis://{word}@127.0.0.1:{}", redis.port);
    saw_all(scan(&[&url("main")]), 30);
    saw_all(scan(&[&url("audit"), "-a", "pw"]), 30);
}

#[test]
fn a_password_that_the_server_does_not_need_is_harmless() {
    saw_all(scan(&[&loaded("", 30).url(), "-a", "unused"]), 30);
}

#[test]
fn every_database_is_scanned_unless_one_is_picked() {
    let redis = loaded("", 29);
    add_to_database(&redis, "7");
    assert_eq!(saw_all(scan(&[&redis.url()]), 30)["scan"]["databases"], json!([0, 7]));
    saw_all(scan(&[&format!("{}/0", redis.url())]), 29);
    let picked = scan(&[&format!("{}/0", redis.url()), "-n", "7"]).exits(0).json();
    assert_eq!((&picked["scan"]["keys"], &picked["scan"]["databases"]), (&json!(1), &json!([7])));
    scan(&[&redis.url(), "-n", "99"]).exits(3).says("out of range");
}

#[test]
fn scan_and_pttl_suffice_for_a_picked_database() {
    let redis = loaded("", 300);
    let url = as_user(&redis, "~* +scan +pttl");
    let report = saw_all(scan(&[&url, "--db", "0"]), 300);
    let unchecked = report["scan"]["not_checked"].to_string();
    for permission in ["+info", "+type", "+memory|usage"] {
        assert!(unchecked.contains(permission), "{unchecked}");
    }
    assert_eq!(report["patterns"][0]["estimated_bytes"], json!(null));
    assert_eq!(saw_some(scan(&[&url]), "pick it with --db 0"), 300);
}

#[test]
fn without_info_the_databases_are_tried_one_by_one() {
    let redis = loaded("", 29);
    add_to_database(&redis, "15");
    saw_all(scan(&[&as_user(&redis, "~* +scan +pttl +select")]), 30);
}

#[test]
fn a_database_that_cannot_be_selected_leaves_the_scan_incomplete() {
    let redis = loaded("", 30);
    add_to_database(&redis, "2");
    let url = as_user(&redis, "~* +scan +pttl +info");
    assert_eq!(saw_some(scan(&[&url]), "Database 2"), 30);
}

#[test]
fn the_documented_acl_enables_every_check() {
    let page = include_str!("../../../docs/connecting.md");
    let rules = page.lines().find_map(|line| {
        let rules = line.strip_prefix("ACL SETUSER ttlscope on >PASSWORD ")?;
        rules.contains("+info").then_some(rules)
    });
    let redis = loaded("", 29);
    add_to_database(&redis, "2");
    let report = saw_all(scan(&[&as_user(&redis, rules.unwrap())]), 30);
    assert_eq!(report["scan"]["not_checked"], json!([]));
    assert_eq!(redis.query::<Vec<redis::Value>>("ACL LOG"), []);
}

#[test]
fn ttl_stands_in_for_pttl() {
    let denied = loaded("", 300);
    let absent = loaded("rename-command PTTL \"\"", 299);
    absent.load([(b"\xff\xfe", Some(60_000))]);
    for url in [as_user(&denied, "~* +@all -pttl"), absent.url()] {
        let report = saw_all(scan(&[&url]), 300);
        let longest = report["patterns"][0]["max_ttl_seconds"].as_u64().unwrap();
        assert!((3400..=3660).contains(&longest), "{longest}");
    }
    assert!(calls(&denied, "ttl") >= 300);
}

#[test]
fn keys_that_the_user_may_not_read_are_never_passed() {
    let redis = loaded("", 30);
    redis.load([("other:1", None), ("other:2", None)]);
    let url = as_user(&redis, "~item:* +@all");
    assert_eq!(saw_some(scan(&[&url]), "denied the TTLs of 2 keys"), 30);
    saw_all(scan(&[&url, "--pattern", "item:*"]), 30);
    scan(&[&as_user(&redis, "~* +@all -scan")]).exits(3).says("add +scan");
    scan(&[&as_user(&redis, "~* +scan +info")]).exits(3).says("add +pttl");
}

#[test]
fn a_managed_service_without_config_or_memory_is_scanned_in_full() {
    let config = ["CONFIG", "MEMORY", "OBJECT", "CLIENT", "DBSIZE", "TIME"]
        .map(|command| format!("rename-command {command} \"\"\n"));
    let report = saw_all(scan(&[&loaded(&config.concat(), 30).url()]), 30);
    assert_eq!(report["patterns"][0]["type"], "string");
    assert_eq!(report["patterns"][0]["estimated_bytes"], json!(null));
}

#[test]
fn a_server_that_hides_its_mode_must_be_picked() {
    let redis = loaded("rename-command INFO \"\"\nrename-command HELLO \"\"", 30);
    saw_some(scan(&[&redis.url()]), "--single-node");
    saw_all(scan(&[&redis.url(), "--single-node"]), 30);
}

#[test]
fn settings_fill_in_what_flags_leave_open() {
    let redis = loaded("", 30);
    let folder = Folder::new();
    folder.write("ttlscope.toml", "[redis]\nmax_keys = 5\ntimeout = \"1m\"\n");
    let args = ["scan", &redis.url(), "--format", "json", "--max-keys", "30"];
    assert_eq!(saw_some(folder.run(&args[..4]), "--max-keys"), 5);
    saw_all(folder.run(&args), 30);
}
