//! Seeded keyspaces.

use fastrand::Rng;

use super::server::Redis;

/// Makes key number `n`: its name, the command that creates it, and its TTL in seconds.
pub type Maker = fn(u64, &mut Rng) -> (String, &'static str, Option<u64>);

pub fn server(keys: u64, make: Maker) -> Redis {
    const BATCH: u64 = 20_000;
    let (redis, mut rng) = (Redis::start(), Rng::with_seed(1));
    for start in (0..keys).step_by(BATCH as usize) {
        redis.pipe((start..start + BATCH).flat_map(|n| {
            let (name, command, ttl) = make(n, &mut rng);
            let mut create: Vec<_> = command.split(' ').map(String::from).collect();
            create.insert(1, name.clone());
            let expire = ttl.map(|seconds| vec!["EXPIRE".to_owned(), name, seconds.to_string()]);
            std::iter::once(create).chain(expire)
        }));
    }
    redis
}

/// A shop: cached pages and answers, sessions, counters and carts, and a few keys with no TTL.
pub fn mixed(n: u64, rng: &mut Rng) -> (String, &'static str, Option<u64>) {
    let hex = format!("{:032x}", rng.u128(..));
    let (name, command, longest) = match n % 20 {
        0..6 => (format!("llm:v1:{}:{hex}", ["factual", "guide"][n as usize % 2]), "SET v", 21_600),
        6..10 => (format!("product:{n}:detail"), "SET v", 7200),
        10..13 => (format!("sess:{}", word(rng, 32, Rng::alphanumeric)), "SET v", 1_209_600),
        13..15 => {
            let parts = [0..8, 8..12, 12..16, 16..20, 20..32].map(|part| &hex[part]);
            (format!("celery-task-meta-{}", parts.join("-")), "SET v", 86_400)
        }
        15..17 => (format!("page:/search?q={}&p={n}", word(rng, 7, Rng::lowercase)), "SET v", 7200),
        17 => {
            let address = std::net::Ipv4Addr::from(n as u32 + (11 << 24));
            (format!("ratelimit:{address}:login"), "INCR", 7200)
        }
        18 => (format!("user:{n}:cart"), "HSET sku 1", 604_800),
        _ => return (format!("tag:{n}:entries"), "SADD 1", None),
    };
    (name, command, Some(rng.u64(3600..=longest)))
}

/// Random words and separators, so that hardly two names have one shape.
pub fn shapeless(_: u64, rng: &mut Rng) -> (String, &'static str, Option<u64>) {
    let segment = |_| {
        let length = rng.usize(3..9);
        word(rng, length, Rng::lowercase) + [":", "/", ".", "_", "-"][rng.usize(..5)]
    };
    ((0..4).map(segment).collect(), "SET v", Some(rng.u64(3600..86_400)))
}

fn word(rng: &mut Rng, length: usize, letter: fn(&mut Rng) -> char) -> String {
    (0..length).map(|_| letter(rng)).collect()
}
