//! Servers that fail, keys that change, and scans that are cut short.

use std::net::TcpListener;

use super::{HOUR_MS, Paused, calls, items, loaded, saw_all, saw_some, scan, signal};
use crate::support::Folder;
use crate::support::redis::{Redis, wait_until};

#[test]
fn a_restart_starts_the_walk_over() {
    let mut redis = loaded("", 3000);
    let paused = Paused::scan(&[&redis.url()], &redis);
    redis.restart();
    saw_all(paused.finish(), 3000);
    assert!(calls(&redis, "pttl") >= 3000);
}

#[test]
fn a_lost_connection_resumes_where_it_was() {
    let redis = loaded("", 3000);
    let paused = Paused::scan(&[&redis.url()], &redis);
    redis.run("CLIENT KILL TYPE normal");
    saw_all(paused.finish(), 3000);
    assert!(calls(&redis, "pttl") < 3200);
}

#[test]
fn without_info_a_lost_connection_may_hide_a_restart() {
    let mut redis = loaded("user audit on >pw ~* +scan +pttl", 3000);
    let paused = Paused::scan(&[&redis.url(), "--user", "audit", "-a", "pw", "-n", "0"], &redis);
    redis.restart();
    saw_all(paused.finish(), 3000);
}

#[test]
fn a_script_that_blocks_the_server_is_waited_out() {
    let redis = loaded("lua-time-limit 1", 3000);
    let paused = Paused::scan(&[&redis.url()], &redis);
    let (mut script, mut watcher) = (redis.connect(), redis.connect());
    let endless = redis::cmd("EVAL").arg("while true do end").arg(0).get_packed_command();
    script.send_packed_command(&endless).unwrap();
    wait_until("the script blocks", || redis::cmd("DBSIZE").exec(&mut watcher).is_err());
    paused.signal("CONT");
    std::thread::sleep(std::time::Duration::from_millis(300));
    redis::cmd("SCRIPT").arg("KILL").exec(&mut watcher).unwrap();
    saw_all(paused.finish(), 3000);
}

#[test]
fn a_server_that_dies_leaves_a_marked_partial_result() {
    let mut redis = loaded("", 20_000);
    let paused = Paused::scan(&[&redis.url(), "--timeout", "1"], &redis);
    redis.kill();
    assert!((1..20_000).contains(&saw_some(paused.finish(), "cannot connect")));
}

#[test]
fn a_server_that_falls_mute_is_given_up_on() {
    let redis = loaded("", 20_000);
    let paused = Paused::scan(&[&redis.url(), "--timeout", "1"], &redis);
    signal(redis.pid(), "STOP");
    let run = paused.finish();
    assert!(!run.stderr.contains("TLS"), "{}", run.stderr);
    assert!((1..20_000).contains(&saw_some(run, "no answer in 1 s")));
}

#[test]
fn a_port_that_is_mute_or_closed_is_unreachable() {
    let mute = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("redis://{}", mute.local_addr().unwrap());
    scan(&[&url, "-t", "1"]).exits(3).says("no answer in 1 s");

    let mut redis = Redis::start();
    redis.kill();
    let run = scan(&[&redis.url()]).exits(3).says("cannot connect");
    assert_eq!(run.stdout, "");
}

#[test]
fn keys_that_vanish_are_ignored_and_none_counts_twice() {
    let redis = loaded("", 1000);
    let doomed = || (0..15_000).map(|n| format!("doomed:{n}"));
    redis.load(doomed().map(|key| (key, Some(HOUR_MS))));
    let paused = Paused::scan(&[&redis.url()], &redis);
    // The table shrinks, which makes SCAN repeat keys.
    redis.pipe(doomed().map(|key| vec!["DEL".to_owned(), key]));
    let report = paused.finish().exits(0).json();
    let patterns = report["patterns"].as_array().unwrap();
    let kept = patterns.iter().find(|it| it["pattern"] == "item:{int}").unwrap();
    assert_eq!((kept["keys"].as_u64(), report["scan"]["no_ttl"].as_u64()), (Some(1000), Some(100)));
}

#[test]
fn ctrl_c_prints_what_there_is() {
    let redis = loaded("", 20_000);
    let paused = Paused::scan(&[&redis.url()], &redis);
    paused.signal("INT");
    assert!((1..20_000).contains(&saw_some(paused.finish(), "interrupted")));
}

#[test]
fn a_budget_marks_every_figure() {
    let redis = loaded("", 5000);
    let url = redis.url();
    assert_eq!(saw_some(scan(&[&url, "--max-keys", "700"]), "--max-keys"), 700);
    saw_all(scan(&[&url, "--max-keys", "5000"]), 5000);
    let slow = scan(&[&url, "--max-time", "2s", "--max-rate", "500"]);
    assert!(saw_some(slow, "--max-time") < 1200);

    let cut = |command: &str, format: &str| {
        let args = [command, &url, "--max-keys", "700", "--format", format];
        Folder::new().run(&args).exits(3).stdout
    };
    assert!(cut("scan", "table").contains("≥700"));
    assert!(
        cut("histogram", "table")
            .lines()
            .filter(|line| line.contains('█'))
            .all(|line| line.contains('≥'))
    );
    assert!(cut("histogram", "csv").lines().skip(1).all(|line| line.ends_with(",false")));
    assert!(cut("scan", "prometheus").contains("partial=\"true\"} 700\n"));
}

#[test]
fn a_replica_that_is_cut_off_is_not_taken_at_its_word() {
    let mut primary = loaded("repl-diskless-sync-delay 0", 0);
    primary.load(items(30));
    let replica = Redis::with(&format!("replicaof 127.0.0.1 {}", primary.port));
    let link_is = |state: &str| replica.info("master_link_status").unwrap() == state;
    wait_until("the replica has the keys", || link_is("up"));
    saw_all(scan(&[&replica.url()]), 30);
    primary.kill();
    wait_until("the replica notices", || link_is("down"));
    saw_some(scan(&[&replica.url()]), "cut off from its primary");
}

#[test]
fn an_unwritable_file_fails_before_the_scan() {
    let redis = loaded("", 30);
    for flag in ["--output", "--save"] {
        scan(&[&redis.url(), flag, "no/such/folder/out"]).exits(2).says("cannot write");
    }
    assert_eq!(calls(&redis, "scan"), 0);
}
