//! A primary and its replica behind Sentinel.

use super::{Paused, calls, loaded, saw_all, scan};
use crate::support::Folder;
use crate::support::redis::{Redis, wait_until};

fn watching(primary: &Redis, more: &str) -> Redis {
    Redis::sentinel(&format!("sentinel monitor shop 127.0.0.1 {} 1\n{more}", primary.port))
}

#[test]
fn sentinel_names_the_primary() {
    let primary = loaded("user audit on >pw ~* +@all", 30);
    let (sentinel, mut gone) = (watching(&primary, ""), Redis::start());
    gone.kill();
    let url = |master| {
        let (first, second) = (gone.port, sentinel.port);
        format!("redis+sentinel://audit:pw@127.0.0.1:{first},127.0.0.1:{second}/{master}/0")
    };
    saw_all(scan(&[&url("shop")]), 30);
    saw_all(scan(&[&sentinel.url()]), 30);
    scan(&[&sentinel.url(), "--sentinel-master", "typo"]).exits(3).says("no primary of that name");
    scan(&[&primary.url(), "--sentinel-master", "shop"]).exits(3).says("not a Sentinel");

    sentinel.run(&format!("SENTINEL MONITOR blog 127.0.0.1 {} 1", gone.port));
    scan(&[&sentinel.url()]).exits(3).says("(blog, shop); pick one with --sentinel-master");
}

#[test]
fn sentinel_may_have_a_password_of_its_own() {
    let primary = loaded("requirepass data", 30);
    let sentinel = watching(&primary, "requirepass watch");
    let folder = Folder::new();
    let mut command = folder.command(&["scan", &sentinel.url(), "-a", "data", "--format", "json"]);
    saw_all(command.env("REDIS_SENTINEL_AUTH", "watch").output().unwrap().into(), 30);
}

#[test]
fn the_scan_follows_a_failover_and_can_use_a_replica() {
    let mut primary = loaded("repl-diskless-sync-delay 0", 3000);
    let replica = Redis::with(&format!("replicaof 127.0.0.1 {}", primary.port));
    wait_until("the replica has the keys", || replica.info("master_link_status").unwrap() == "up");
    let sentinel = watching(&primary, "");
    wait_until("Sentinel knows the replica", || {
        let replicas: Vec<Vec<String>> = sentinel.query("SENTINEL REPLICAS shop");
        replicas.concat().contains(&"ok".to_owned())
    });
    saw_all(scan(&[&sentinel.url(), "--replica"]), 3000);
    assert_eq!(calls(&primary, "scan"), 0);

    let paused = Paused::scan(&[&sentinel.url()], &primary);
    sentinel.run("SENTINEL FAILOVER shop");
    wait_until("Sentinel names the replica", || {
        sentinel.query::<(String, u16)>("SENTINEL GET-MASTER-ADDR-BY-NAME shop").1 == replica.port
    });
    primary.kill();
    saw_all(paused.finish(), 3000);
}
