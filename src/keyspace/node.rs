//! What a server says about itself in INFO.

use std::collections::BTreeMap;
use std::str::FromStr;

use serde::Serialize;

/// The fields that are kept. The rest of INFO holds paths and other hosts' addresses.
const KEPT: [&str; 12] = [
    "redis_version",
    "valkey_version",
    "role",
    "uptime_in_seconds",
    "used_memory",
    "maxmemory",
    "maxmemory_policy",
    "mem_not_counted_for_evict",
    "evicted_keys",
    "keyspace_hits",
    "keyspace_misses",
    "total_error_replies",
];
const KEPT_FAMILIES: [&str; 4] = ["cmdstat_", "errorstat_", PERCENTILES, "db"];
const PERCENTILES: &str = "latency_percentiles_usec_";
/// A latency histogram takes 24 KiB. The rest is for our connection's buffers, which come and go.
const NEW_COMMAND_BYTES: u64 = 40 << 10;

/// One server's figures, read before the scan so that it has not changed them. Each is `None`
/// where the server does not report it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Node {
    /// `host:port`, or a socket's path.
    pub address: String,
    pub(super) info: BTreeMap<String, String>,
}

/// A command's use since the server started or its statistics were reset.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CommandStats {
    pub calls: u64,
    pub microseconds: u64,
}

/// What a command does to data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
}

impl Access {
    /// The commands with which applications read or write a cache.
    fn commands(self) -> impl Iterator<Item = &'static str> {
        match self {
            Self::Read => {
                "get mget getex getrange exists hget hmget hgetall hexists lrange lindex smembers \
                 sismember zrange zrevrange zrangebyscore zscore xrange json.get json.mget"
            }
            Self::Write => {
                "set setex psetex setnx mset getset del unlink expire pexpire incr incrby decr \
                 decrby hset hmset hsetex hincrby hdel lpush rpush sadd srem zadd zrem xadd json.set"
            }
        }
        .split(' ')
    }
}

/// Time spent inside the server, without the network or waiting in line.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Latency {
    pub calls: u64,
    pub mean_microseconds: f64,
    /// The most used of the commands.
    pub main_command: &'static str,
    /// That command's 99th percentile, from Redis 7 on.
    pub main_command_p99_microseconds: Option<f64>,
}

impl Node {
    /// Keeps what is needed of the text of INFO.
    pub fn from_info(address: impl Into<String>, info: &str) -> Self {
        let is_kept = |name: &str| {
            KEPT.contains(&name) || KEPT_FAMILIES.iter().any(|start| name.starts_with(start))
        };
        Self {
            address: address.into(),
            info: fields(info)
                .filter(|(name, _)| is_kept(name))
                .map(|(name, value)| (name.to_owned(), value.to_owned()))
                .collect(),
        }
    }

    /// `Redis 7.0.15` or `Valkey 9.1.0`.
    pub fn version(&self) -> Option<String> {
        // Valkey also claims a fixed Redis version.
        let valkey = self.text("valkey_version").map(|v| format!("Valkey {v}"));
        valkey.or_else(|| self.text("redis_version").map(|v| format!("Redis {v}")))
    }

    /// A replica sees neither its primary's look-ups nor its evictions.
    pub fn is_replica(&self) -> bool {
        matches!(self.text("role"), Some("slave" | "replica"))
    }

    pub fn uptime_seconds(&self) -> Option<u64> {
        self.number("uptime_in_seconds")
    }

    pub fn used_memory(&self) -> Option<u64> {
        self.number("used_memory")
    }

    /// The memory limit in bytes; `Some(0)` when there is none.
    pub fn maxmemory(&self) -> Option<u64> {
        self.number("maxmemory")
    }

    pub fn maxmemory_policy(&self) -> Option<&str> {
        self.text("maxmemory_policy")
    }

    /// Bytes left before the server evicts or refuses writes; `None` without a known limit.
    pub fn headroom(&self) -> Option<u64> {
        let exempt = self.number("mem_not_counted_for_evict").unwrap_or(0);
        let counted = self.used_memory()?.saturating_sub(exempt);
        let limit = self.maxmemory().filter(|&limit| limit > 0)?;
        Some(limit.saturating_sub(counted))
    }

    pub fn evicted_keys(&self) -> Option<u64> {
        self.number("evicted_keys")
    }

    /// Whether the server makes room by deleting keys once it is full.
    pub fn may_evict(&self) -> bool {
        self.maxmemory().is_some_and(|limit| limit > 0)
            && self.maxmemory_policy().is_some_and(|policy| policy != "noeviction")
    }

    /// Whether using these commands would make the server evict for the first time. From Redis 7
    /// on, it allocates a latency histogram for each command that it has not run yet.
    pub fn would_start_evicting(&self, commands: &[&str]) -> bool {
        let is_new = |command: &&&str| {
            let name = command.to_lowercase().replace(' ', "|");
            !self.info.contains_key(&format!("{PERCENTILES}{name}"))
        };
        let needed = commands.iter().filter(is_new).count() as u64 * NEW_COMMAND_BYTES;
        self.info.keys().any(|name| name.starts_with(PERCENTILES))
            && self.may_evict()
            && !self.is_replica()
            && self.evicted_keys() == Some(0)
            && self.headroom().is_some_and(|headroom| headroom < needed)
    }

    /// Includes the look-ups of earlier scans: see [`Node::audit_lookups`].
    pub fn hits(&self) -> Option<u64> {
        self.number("keyspace_hits")
    }

    pub fn misses(&self) -> Option<u64> {
        self.number("keyspace_misses")
    }

    /// The applications' hits and misses: those of earlier scans are taken off, from the hits as
    /// far as there are any. `None` on a replica, which does not see its primary's look-ups.
    pub fn lookups(&self) -> Option<(u64, u64)> {
        let (hits, misses) = (self.hits()?, self.misses()?);
        let audits = self.audit_lookups().unwrap_or(0);
        let misses = misses.saturating_sub(audits.saturating_sub(hits));
        (!self.is_replica()).then_some((hits.saturating_sub(audits), misses))
    }

    /// Calls of the commands with which scans count as look-ups, nearly all as hits. TTL is what
    /// applications send, so it counts only where a scan must have used it in place of PTTL.
    pub fn audit_lookups(&self) -> Option<u64> {
        const AUDITS: &str = "pttl pexpiretime expiretime type object object|idletime \
                              object|freq object|encoding";
        let calls = |name| self.command(name).map(|stats| stats.calls);
        let scanned_with_ttl = calls("scan")? > 0 && calls("pttl")? == 0;
        let mut audits = AUDITS.split(' ').chain(scanned_with_ttl.then_some("ttl"));
        audits.try_fold(0, |sum: u64, name| Some(sum.saturating_add(calls(name)?)))
    }

    /// Commands refused for lack of memory.
    pub fn refused_writes(&self) -> Option<u64> {
        let reported = self.info.contains_key("total_error_replies");
        self.part("errorstat_OOM", "count").or(reported.then_some(0))
    }

    /// Use of a command, named in lower case as INFO does: `keys`, `memory|usage`.
    pub fn command(&self, name: &str) -> Option<CommandStats> {
        let field = format!("cmdstat_{name}");
        let reported = self.info.keys().any(|name| name.starts_with("cmdstat_"));
        reported.then(|| CommandStats {
            calls: self.part(&field, "calls").unwrap_or(0),
            microseconds: self.part(&field, "usec").unwrap_or(0),
        })
    }

    /// `None` as well when no such command has been called.
    pub fn latency(&self, access: Access) -> Option<Latency> {
        let used: Vec<_> = access
            .commands()
            .filter_map(|name| Some((name, self.command(name)?)))
            .filter(|(_, stats)| stats.calls > 0)
            .collect();
        let &(main_command, _) = used.iter().max_by_key(|(_, stats)| stats.calls)?;
        let sum = |figure: fn(&CommandStats) -> u64| -> f64 {
            used.iter().map(|(_, stats)| figure(stats) as f64).sum()
        };
        let calls = sum(|stats| stats.calls);
        let percentiles = format!("{PERCENTILES}{main_command}");
        Some(Latency {
            calls: calls as u64,
            mean_microseconds: sum(|stats| stats.microseconds) / calls,
            main_command,
            main_command_p99_microseconds: self.part(&percentiles, "p99"),
        })
    }

    /// Each non-empty database with its number of keys, expired ones that await deletion included.
    pub fn databases(&self) -> BTreeMap<u32, u64> {
        self.info
            .keys()
            .filter_map(|name| {
                let number = name.strip_prefix("db")?.parse().ok()?;
                Some((number, self.part(name, "keys")?))
            })
            .collect()
    }

    /// Hashes in a database whose fields expire. PTTL calls such a key permanent.
    pub fn hashes_with_field_expiry(&self, database: u32) -> u64 {
        let field = format!("db{database}");
        ["subexpiry", "keys_with_volatile_items"]
            .iter()
            .find_map(|part| self.part(&field, part))
            .unwrap_or(0)
    }

    fn text(&self, field: &str) -> Option<&str> {
        self.info.get(field).map(String::as_str)
    }

    fn number(&self, field: &str) -> Option<u64> {
        self.text(field)?.parse().ok()
    }

    fn part<T: FromStr>(&self, field: &str, part: &str) -> Option<T> {
        self::part(self.text(field)?, part)
    }
}

/// The `name:value` lines of INFO.
pub(super) fn fields(info: &str) -> impl Iterator<Item = (&str, &str)> {
    info.lines().filter_map(|line| line.trim().split_once(':'))
}

pub(super) fn field<T: FromStr>(info: &str, name: &str) -> Option<T> {
    let (_, value) = fields(info).find(|(found, _)| *found == name)?;
    value.parse().ok()
}

/// A figure from a value such as `calls=3,usec=12`.
pub(super) fn part<T: FromStr>(value: &str, name: &str) -> Option<T> {
    let mut parts = value.split(',');
    parts.find_map(|pair| pair.strip_prefix(name)?.strip_prefix('=')?.parse().ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_are_read_and_paths_are_dropped() {
        let node = Node::from_info(
            "cache:6379",
            "# Server\r\nredis_version:7.2.4\r\nvalkey_version:9.1.0\r\nconfig_file:/etc/x\r\n\
             used_memory:900\r\nmaxmemory:1000\r\nmem_not_counted_for_evict:50\r\n\
             keyspace_hits:20\r\nkeyspace_misses:10\r\ntotal_error_replies:7\r\nerrorstat_OOM:count=7\r\n\
             cmdstat_get:calls=30,usec=60,usec_per_call=2.00\r\n\
             cmdstat_hget:calls=10,usec=100,usec_per_call=10.00\r\n\
             cmdstat_pttl:calls=5,usec=1\r\ncmdstat_type:calls=2,usec=1\r\n\
             latency_percentiles_usec_get:p50=1.003,p99=8.031,p99.9=20.1\r\n\
             db10:keys=4,expires=1,avg_ttl=0,keys_with_volatile_items=2\r\n",
        );
        assert_eq!(node.version().unwrap(), "Valkey 9.1.0");
        assert_eq!(node.text("config_file"), None);
        assert_eq!(node.headroom(), Some(150));
        assert_eq!(node.refused_writes(), Some(7));
        assert_eq!(node.lookups(), Some((13, 10)));
        assert_eq!(node.command("keys"), Some(CommandStats::default()));
        assert_eq!(node.databases(), BTreeMap::from([(10, 4)]));
        assert_eq!(node.hashes_with_field_expiry(10), 2);
        assert_eq!(node.latency(Access::Write), None);
        let expected = Latency {
            calls: 40,
            mean_microseconds: 4.0,
            main_command: "get",
            main_command_p99_microseconds: Some(8.031),
        };
        assert_eq!(node.latency(Access::Read), Some(expected));
    }

    #[test]
    fn an_applications_own_ttl_calls_are_not_taken_for_a_scan() {
        let audits = |info| Node::from_info("cache:6379", info).audit_lookups();
        assert_eq!(audits("cmdstat_ttl:calls=9\n"), Some(0));
        assert_eq!(audits("cmdstat_ttl:calls=9\ncmdstat_scan:calls=1\n"), Some(9));
    }

    #[test]
    fn only_new_commands_on_a_nearly_full_server_start_evictions() {
        let full = "used_memory:9000 maxmemory:9999 maxmemory_policy:allkeys-lru evicted_keys:0 \
                    role:master latency_percentiles_usec_info:p50=1";
        for (old, new, starts) in [
            ("", "", true),
            ("9999", "99999", false),
            ("allkeys-lru", "noeviction", false),
            ("keys:0", "keys:5", false),
            ("master", "slave", false),
            ("usec_info", "usec_memory|usage", false),
            ("latency_percentiles", "no_histograms", false),
        ] {
            let node = Node::from_info("cache:6379", &full.replace(old, new).replace(' ', "\n"));
            assert_eq!(node.would_start_evicting(&["MEMORY USAGE"]), starts, "{new}");
        }
    }

    #[test]
    fn what_a_hosted_service_leaves_out_is_unknown_and_not_zero() {
        let node = Node::from_info("cache:6379", "redis_version:7.1.0\r\n");
        let figures = [node.maxmemory(), node.hits(), node.refused_writes(), node.audit_lookups()];
        assert_eq!(figures, [None; 4]);
    }
}
