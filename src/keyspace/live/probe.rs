//! Types and sizes of a few keys from each pattern, and the lengths of configured queues.

use std::collections::BTreeMap;
use std::time::Instant;

use redis::Value;

use super::fault::Fault;
use super::layout::{Shard, slot_of};
use super::session::Session;
use super::{Remarks, Scan, in_parallel};
use crate::keyspace::code;
use crate::keyspace::patterns::Probe;
use crate::text;

type Fill = fn(&mut Probe, Value);

/// Each command, what is lost without it, and where its reply goes. Neither touches a key.
const QUESTIONS: [(&str, &str, Fill); 2] = [
    ("TYPE", "Types", |probe, reply| {
        probe.key_type = redis::from_redis_value(reply).ok().filter(|it| it != "none");
    }),
    ("MEMORY USAGE", "Sizes", |probe, reply| {
        probe.bytes = redis::from_redis_value(reply).ok();
    }),
];

/// Fills in what the shards will tell.
pub fn sample<'p>(
    scan: &Scan<'_>,
    shards: &[Shard],
    probes: impl IntoIterator<Item = &'p mut Probe>,
    remarks: &mut Remarks,
) {
    let mut work: BTreeMap<usize, Vec<&mut Probe>> = BTreeMap::new();
    for probe in probes {
        if let Some(shard) = holder(shards, &probe.name) {
            work.entry(shard).or_default().push(probe);
        }
    }
    let results = in_parallel(work, |(shard, mut probes)| {
        let mut remarks = Remarks::default();
        if let Err(fault) = sample_shard(scan, &shards[shard], &mut probes, &mut remarks) {
            remarks.unchecked(format!("Types and sizes of some keys: {fault}."));
        }
        remarks
    });
    results.into_iter().for_each(|found| remarks.extend(found));
}

fn holder(shards: &[Shard], key: &[u8]) -> Option<usize> {
    let slot = slot_of(key);
    shards.iter().position(|shard| shard.holds[slot])
}

fn sample_shard(
    scan: &Scan<'_>,
    shard: &Shard,
    probes: &mut [&mut Probe],
    remarks: &mut Remarks,
) -> Result<(), Fault> {
    let mut session = Session::open(scan, &shard.source)?;
    probes.sort_by_key(|probe| probe.db);
    let mut commands = Vec::new();
    for (command, subject, fill) in QUESTIONS {
        commands.push(command);
        session.link.select(probes[0].db)?;
        let room = session.ensure_room(&commands);
        match room.and_then(|()| session.check(command, &probes[0].name)) {
            Err(Fault::Refused(reason)) => {
                remarks.unchecked(format!("{subject} of keys: {reason}."));
                continue;
            }
            checked => checked?,
        }
        for mut rest in probes.chunk_by_mut(|a, b| a.db == b.db) {
            session.link.select(rest[0].db)?;
            while !rest.is_empty() {
                let started = Instant::now();
                let page;
                (page, rest) = rest.split_at_mut(session.page_keys().min(rest.len()));
                let keys: Vec<_> = page.iter().map(|probe| &*probe.name).collect();
                session.saw(&keys);
                let replies = session.ask(command, &keys)?;
                for (probe, reply) in page.iter_mut().zip(replies) {
                    fill(probe, reply);
                }
                session.rest(started, page.len())?;
            }
        }
    }
    Ok(())
}

/// The length of each queue that could be read: its longest, if several databases have the name.
pub fn queue_lengths(
    scan: &Scan<'_>,
    shards: &[Shard],
    databases: &[u32],
    remarks: &mut Remarks,
) -> BTreeMap<String, u64> {
    let mut lengths = BTreeMap::new();
    for name in &scan.options.queues {
        let Some(shard) = holder(shards, name.as_bytes()) else {
            continue;
        };
        let longest = Session::open(scan, &shards[shard].source).and_then(|mut session| {
            databases.iter().try_fold(0, |longest, &database| {
                session.link.select(database)?;
                Ok(length(&mut session, name)?.max(longest))
            })
        });
        match longest {
            Ok(longest) => {
                lengths.insert(name.clone(), longest);
            }
            // The user asked for this check, so it must not pass unseen.
            Err(fault) => remarks.gap(format!(
                "The length of the queue {} was not read: {fault}.",
                code(&text::mask(name))
            )),
        }
    }
    lengths
}

fn length(session: &mut Session<'_>, key: &str) -> Result<u64, Fault> {
    let mut used = Vec::new();
    let mut ask = |command| {
        used.push(command);
        session.ensure_room(&used)?;
        Ok(session.ask(command, &[key])?.remove(0))
    };
    let command = match ask("TYPE")? {
        Value::SimpleString(key_type) => match key_type.as_str() {
            "none" => return Ok(0),
            "list" => "LLEN",
            "zset" => "ZCARD",
            "stream" => "XLEN",
            "set" => "SCARD",
            "hash" => "HLEN",
            other => return Err(Fault::Refused(format!("a {other} is not a queue"))),
        },
        reply => return Err(Fault::from_reply("TYPE", &reply)),
    };
    match ask(command)? {
        Value::Int(length @ 0..) => Ok(length as u64),
        reply => Err(Fault::from_reply(command, &reply)),
    }
}
