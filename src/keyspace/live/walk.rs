//! One node's keys, page by page.

use std::collections::VecDeque;
use std::time::Instant;

use redis::Value;

use super::fault::{Cause, Fault, denies_key};
use super::layout::Shard;
use super::ledger::Reading;
use super::link::Link;
use super::session::{STATISTICS, Session, is_redirect};
use super::{Remarks, Scan, lock};
use crate::keyspace::Node;
use crate::keyspace::node::field;

/// Where SCAN starts and ends. Cursors are otherwise opaque.
const START: &[u8] = b"0";
/// A node that restarts or loses slots more often than this will not hold still for a scan.
const MOST_STARTS: u32 = 6;
/// How far databases are tried one by one, without INFO to list them.
const MOST_DATABASES: u32 = 4096;

/// What is known of one node's walk, kept from one connection to the next.
#[derive(Default)]
pub struct Walk {
    /// The figures of the shard's primary, from before the first walk.
    pub facts: Option<Node>,
    pub remarks: Remarks,
    /// When the last page was counted.
    pub advanced: Option<Instant>,
    starts: u32,
    place: Option<Place>,
}

struct Place {
    run_id: Option<String>,
    /// The first is being walked.
    databases: VecDeque<u32>,
    /// Every key before it has been counted.
    cursor: Vec<u8>,
    is_under_way: bool,
}

struct Page {
    keys: Vec<Vec<u8>>,
    next_cursor: Vec<u8>,
}

/// The command that reads a TTL.
#[derive(Clone, Copy)]
struct TtlCommand {
    name: &'static str,
    unit_ms: u64,
}

impl Walk {
    /// Walks to the end, from where the last attempt stopped if it can.
    pub fn run(&mut self, scan: &Scan<'_>, shard: &Shard) -> Result<(), Fault> {
        let mut session = Session::open(scan, &shard.source)?;
        // Another process accepts a foreign cursor, and silently skips keys.
        let resumable = |place: &Place| place.run_id.is_some() && place.run_id == session.run_id;
        if !self.place.as_ref().is_some_and(resumable) {
            self.place = Some(self.start(scan, shard, &mut session)?);
        }
        while let Some(&database) = self.place.as_ref().and_then(|at| at.databases.front()) {
            match session.link.select(database) {
                Err(Fault::Refused(reason)) => self.remarks.gap(format!(
                    "Database {database} of {} was not scanned: {reason}.",
                    shard.source
                )),
                Err(fault) => return Err(fault),
                Ok(()) => self.pages(scan, &mut session)?,
            }
            if let Some(place) = &mut self.place {
                place.databases.pop_front();
            }
        }
        if session.run_id.is_some() {
            session.pulse()?;
        }
        self.forget_place();
        Ok(())
    }

    /// Makes the next attempt start over.
    pub fn forget_place(&mut self) {
        self.place = None;
    }

    fn start(
        &mut self,
        scan: &Scan<'_>,
        shard: &Shard,
        session: &mut Session<'_>,
    ) -> Result<Place, Fault> {
        if self.starts == MOST_STARTS {
            return Err(Fault::Refused(format!(
                "its scan had to start over {MOST_STARTS} times; try again when it is stable"
            )));
        }
        self.remarks = Remarks::default();
        session.ensure_room(&["SCAN", TtlCommand::PTTL.name])?;
        let (info, own) = (session.info.clone(), session.node());
        let databases = match scan.options.server.database {
            Some(picked) => vec![picked],
            None if info.as_ref().is_some_and(|it| it.contains("# Keyspace")) => {
                let listed = own.iter().flat_map(|node| node.databases().into_keys());
                [0].into_iter().chain(listed.filter(|&n| n > 0)).collect()
            }
            None => self.try_databases(scan, shard, session)?,
        };
        if let Some(own) = &own {
            self.judge_role(scan, shard, own, info.as_deref().unwrap_or(""));
        }
        if self.facts.is_none() {
            let keys = own.iter().flat_map(Node::databases);
            let keys = keys.filter(|(database, _)| databases.contains(database));
            scan.expect_keys(keys.map(|(_, keys)| keys).sum());
            self.facts = primary_facts(scan, shard).or(own);
        }
        Ok(Place {
            run_id: session.run_id.clone(),
            databases: databases.into(),
            cursor: START.to_vec(),
            is_under_way: false,
        })
    }

    fn judge_role(&mut self, scan: &Scan<'_>, shard: &Shard, node: &Node, info: &str) {
        let address = &shard.source;
        if field::<String>(info, "master_link_status").is_some_and(|link| link == "down") {
            self.remarks.gap(format!(
                "{address} is a replica that is cut off from its primary, so it may lack keys; \
                 scan the primary."
            ));
        }
        if scan.options.settings.replica && !node.is_replica() {
            self.remarks.unchecked(format!(
                "A replica of {address}: none was on offer, so the primary was scanned."
            ));
        }
    }

    /// The databases that exist, for a server that does not list them.
    fn try_databases(
        &mut self,
        scan: &Scan<'_>,
        shard: &Shard,
        session: &mut Session<'_>,
    ) -> Result<Vec<u32>, Fault> {
        let link = &mut session.link;
        for database in 1..MOST_DATABASES {
            let reply = link.select(database);
            let Err(Fault::Refused(reason)) = &reply else {
                reply?;
                continue;
            };
            if reason.contains("out of range") || (scan.clustered && !has_cluster_databases(link)?)
            {
                return Ok((0..database).collect());
            }
            break;
        }
        self.remarks.gap(format!(
            "{} does not say which databases hold keys, so only database 0 was scanned; pick it \
             with --db 0, or add +info +select to the ACL.",
            shard.source
        ));
        Ok(vec![0])
    }

    /// Walks the selected database. Each write holds the next SCAN and the last page's PTTLs, and
    /// goes out before the earlier PTTLs are read, so that the server never waits for us.
    fn pages(&mut self, scan: &Scan<'_>, session: &mut Session<'_>) -> Result<(), Fault> {
        let mut cursor = self.place.as_ref().map(|place| place.cursor.clone());
        let mut ttl_command = None;
        let mut listed: Option<Page> = None;
        let mut asked: Option<Page> = None;
        while cursor.is_some() || listed.is_some() {
            let (started, count) = (Instant::now(), session.page_keys());
            if let (None, Some(page)) = (ttl_command, &listed)
                && let Some(key) = page.keys.first()
            {
                ttl_command = Some(self.choose_ttl_command(session, key)?);
            }
            let ttl = ttl_command.unwrap_or(TtlCommand::PTTL);
            if let Some(cursor) = &cursor {
                let count = count.to_string();
                let mut arguments = vec![cursor, &b"COUNT"[..], count.as_bytes()];
                arguments.extend(scan.glob.iter().flat_map(|it| [b"MATCH", it.as_bytes()]));
                session.link.queue("SCAN", &arguments);
            }
            if let Some(page) = &listed {
                session.queue(ttl.name, &page.keys);
            }
            session.link.flush()?;

            self.count(scan, session, ttl, asked)?;
            asked = listed.take();
            let mut visited = 0;
            if cursor.take().is_some() {
                let page = Page::from_reply(session.link.expect("SCAN")?)?;
                session.saw(&page.keys);
                // MATCH hides most of the keys that the server visits.
                visited = page.keys.len().max(scan.glob.map_or(0, |_| count));
                scan.progress.inc(visited as u64);
                cursor = (page.next_cursor != START).then(|| page.next_cursor.clone());
                listed = Some(page);
            }
            if listed.is_none() || !session.may_overlap() {
                self.count(scan, session, ttl, asked.take())?;
                session.rest(started, visited)?;
            }
        }
        Ok(())
    }

    fn choose_ttl_command(
        &mut self,
        session: &mut Session<'_>,
        key: &[u8],
    ) -> Result<TtlCommand, Fault> {
        match session.check(TtlCommand::PTTL.name, key) {
            Err(refusal @ Fault::Refused(_)) => {
                Fault::unless_refused(session.check(TtlCommand::TTL.name, key))?.ok_or(refusal)?;
                self.remarks
                    .unchecked("Expiry times below a second: PTTL was refused, so TTL was used.");
                Ok(TtlCommand::TTL)
            }
            checked => checked.map(|()| TtlCommand::PTTL),
        }
    }

    /// Reads the TTLs that were asked for, and counts their keys.
    fn count(
        &mut self,
        scan: &Scan<'_>,
        session: &mut Session<'_>,
        ttl: TtlCommand,
        asked: Option<Page>,
    ) -> Result<(), Fault> {
        let Some(page) = asked else { return Ok(()) };
        let replies = session.collect(ttl.name, &page.keys)?;
        let seen_at_ms = scan.clock.now().as_millisecond();
        let readings: Result<Vec<_>, _> = replies.iter().map(|reply| ttl.read(reply)).collect();
        let readings = page.keys.iter().map(Vec::as_slice).zip(readings?);

        let database = session.link.database();
        let mut ledger = lock(&scan.ledger);
        let admitted = ledger.admit(database, readings);
        if ledger.overdrawn {
            scan.dialer.patience.halt.raise(Cause::KeyBudget);
        }
        drop(ledger);

        lock(&scan.census).add(database, seen_at_ms, admitted);

        if let Some(place) = &mut self.place {
            // A start counts once it has got somewhere: until then, the driver's patience applies.
            if !place.is_under_way {
                place.is_under_way = true;
                self.starts += 1;
            }
            place.cursor = page.next_cursor;
        }
        self.advanced = Some(Instant::now());
        Ok(())
    }
}

/// Look-ups and evictions happen on the primary, so its figures are wanted for a replica's scan.
fn primary_facts(scan: &Scan<'_>, shard: &Shard) -> Option<Node> {
    let primary = Some(&shard.primary).filter(|&primary| *primary != shard.source)?;
    let info = scan.dialer.open(primary).ok()?.info(&STATISTICS).ok()??;
    Some(Node::from_info(primary.to_string(), &info))
}

/// Only Valkey, from version 9, can have more than one database in a cluster.
fn has_cluster_databases(link: &mut Link) -> Result<bool, Fault> {
    let server = link.hello("server")?;
    let major = link.hello("version")?;
    let major = major.and_then(|version| version.split('.').next()?.parse::<u32>().ok());
    Ok(server.as_deref() != Some("redis") && major.is_none_or(|major| major >= 9))
}

impl Page {
    /// Envoy joins one such pair for each shard. Taking the first would skip the other shards.
    fn from_reply(reply: Value) -> Result<Self, Fault> {
        let bytes = |value| match value {
            Value::BulkString(bytes) => Some(bytes),
            _ => None,
        };
        let parse = || {
            let [cursor, keys] = reply.into_sequence().ok()?.try_into().ok()?;
            let keys = keys.into_sequence().ok()?.into_iter();
            Some(Self {
                next_cursor: bytes(cursor)?,
                keys: keys.map(bytes).collect::<Option<_>>()?,
            })
        };
        parse().ok_or_else(|| Fault::from_reply("SCAN", &Value::Nil))
    }
}

impl TtlCommand {
    const PTTL: Self = Self { name: "PTTL", unit_ms: 1 };
    const TTL: Self = Self { name: "TTL", unit_ms: 1000 };

    fn read(self, reply: &Value) -> Result<Reading, Fault> {
        Ok(match reply {
            Value::Int(-2) => Reading::Vanished,
            Value::Int(-1) => Reading::Ttl(None),
            &Value::Int(left @ 0..) => {
                Reading::Ttl(Some((left as u64).saturating_mul(self.unit_ms)))
            }
            Value::ServerError(error) if denies_key(error) => Reading::Denied,
            _ if is_redirect(reply) => Reading::Elsewhere,
            _ => return Err(Fault::from_reply(self.name, reply)),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn page(reply: &str) -> Result<Page, Fault> {
        Page::from_reply(redis::parse_redis_value(reply.replace(' ', "\r\n").as_bytes()).unwrap())
    }

    #[test]
    fn a_cursor_is_opaque_and_a_reply_is_one_pair() {
        let beyond_i64 = page("*2 $20 18446744073709551615 *1 $1 k ").unwrap();
        assert_eq!(beyond_i64.next_cursor, b"18446744073709551615");
        assert_eq!(beyond_i64.keys, [b"k"]);
        assert!(page("*4 $1 0 *1 $1 k $1 0 *1 $1 j ").is_err());
    }
}
