//! Asking one node about keys: at a safe pace, and wherever a cluster redirects the question.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::time::Instant;

use redis::Value;

use super::fault::{Fault, denies_key};
use super::link::Link;
use super::pace::{LISTEN, Pacer, Pulse};
use super::{Scan, cluster};
use crate::keyspace::node::field;
use crate::keyspace::{Address, Node};

/// INFO's sections beyond the default ones.
pub const STATISTICS: [&str; 2] = ["commandstats", "latencystats"];
/// A key on the move takes two: MOVED to its slot's owner, and from there ASK.
const MOST_REDIRECTS: usize = 5;

pub struct Session<'a> {
    scan: &'a Scan<'a>,
    address: Address,
    pub link: Link,
    /// INFO, from before the session looked up any key.
    pub info: Option<String>,
    /// Changes when the server restarts.
    pub run_id: Option<String>,
    pacer: Pacer,
    /// Connections for redirected keys.
    peers: BTreeMap<Address, Link>,
}

impl<'a> Session<'a> {
    pub fn open(scan: &'a Scan<'a>, address: &Address) -> Result<Self, Fault> {
        let mut link = scan.dialer.open(address)?;
        let ours = link.sent;
        let info = link.info(&STATISTICS)?;
        let text = info.as_deref().unwrap_or("");
        // While it loads, INFO lists only the databases read so far.
        if field(text, "loading") == Some(1) {
            return Err(Fault::Lost("it is still loading its data".to_owned()));
        }
        if scan.clustered && field::<String>(text, "role").is_none_or(|role| role != "master") {
            link.try_call::<()>("READONLY", &[])?;
        }
        let pulse = info.as_deref().map(|info| Pulse::new(info, ours));
        let options = scan.options;
        Ok(Self {
            scan,
            address: address.clone(),
            run_id: field(text, "run_id"),
            pacer: Pacer::new(pulse, link.round_trip, options.settings.count, options.paced),
            link,
            info,
            peers: BTreeMap::new(),
        })
    }

    /// The server's figures, from before the session looked up any key.
    pub fn node(&self) -> Option<Node> {
        self.info.as_ref().map(|info| Node::from_info(self.address.to_string(), info))
    }

    /// Refuses commands that would cost a server its first evictions.
    pub fn ensure_room(&self, commands: &[&str]) -> Result<(), Fault> {
        if self.node().is_some_and(|node| node.would_start_evicting(commands)) {
            return Err(Fault::Refused(format!(
                "it is so close to maxmemory that its first {} would make it start evicting; give \
                 it 1 MB more, or scan a replica",
                commands.join(" and ")
            )));
        }
        Ok(())
    }

    /// How many keys to ask about at once.
    pub fn page_keys(&self) -> usize {
        let allowed = self.scan.rate.as_ref().map(|rate| rate.page_keys());
        self.pacer.page_keys().min(allowed.unwrap_or(usize::MAX))
    }

    /// Sizes the next page by this one's names.
    pub fn saw<K: AsRef<[u8]>>(&mut self, keys: &[K]) {
        self.pacer.saw(keys);
    }

    /// Whether the next page may follow at once, without a call to [`Self::rest`].
    pub fn may_overlap(&self) -> bool {
        self.pacer.may_overlap() && self.scan.rate.is_none()
    }

    /// Waits for as long as the server is owed for visiting `keys` keys since `started`. No reply
    /// may be outstanding.
    pub fn rest(&mut self, started: Instant, keys: usize) -> Result<(), Fault> {
        let rested = Instant::now() + self.pacer.rest_after(started.elapsed());
        let allowed = self.scan.rate.as_ref().map(|rate| rate.charge(keys));
        self.sleep_until(allowed.map_or(rested, |allowed| allowed.max(rested)))?;
        if self.pacer.wants_pulse() {
            let pulse = self.pulse()?;
            if let Some(busy) = self.pacer.judge(&pulse) {
                self.pacer.record(pulse, busy);
            } else {
                self.sleep_until(Instant::now() + LISTEN)?;
                let after = self.pulse()?;
                let busy = after.was_busy_without_us(&pulse);
                self.pacer.record(after, busy);
            }
        }
        Ok(())
    }

    fn sleep_until(&self, end: Instant) -> Result<(), Fault> {
        self.scan.dialer.patience.halt.sleep_until(end)
    }

    /// Fails if the process has changed, as it can behind a proxy that keeps the connection open.
    pub fn pulse(&mut self) -> Result<Pulse, Fault> {
        let ours = self.link.sent;
        let info = self.link.info(&STATISTICS[..1])?.unwrap_or_default();
        let pulse = Pulse::new(&info, ours);
        if pulse.run_id != self.run_id {
            return Err(Fault::Lost("another process took its place".to_owned()));
        }
        Ok(pulse)
    }

    /// Tries a command on one key, so that a refusal is not repeated for every key.
    pub fn check(&mut self, command: &str, key: &[u8]) -> Result<(), Fault> {
        match &self.link.exchange(command, &[key])? {
            reply @ Value::ServerError(error) if !denies_key(error) && !is_redirect(reply) => {
                Err(Fault::from_reply(command, reply))
            }
            _ => Ok(()),
        }
    }

    /// The replies to `command` on each key.
    pub fn ask<K: AsRef<[u8]>>(&mut self, command: &str, keys: &[K]) -> Result<Vec<Value>, Fault> {
        self.queue(command, keys);
        self.link.flush()?;
        self.collect(command, keys)
    }

    pub fn queue<K: AsRef<[u8]>>(&mut self, command: &str, keys: &[K]) {
        for key in keys {
            self.link.queue(command, &[key.as_ref()]);
        }
    }

    /// Reads the replies to what [`Self::queue`] added.
    pub fn collect<K: AsRef<[u8]>>(
        &mut self,
        command: &str,
        keys: &[K],
    ) -> Result<Vec<Value>, Fault> {
        let mut replies = Vec::with_capacity(keys.len());
        for _ in keys {
            replies.push(self.link.receive()?);
        }
        if !self.scan.options.settings.single_node {
            for _ in 0..MOST_REDIRECTS {
                if replies.iter().any(is_redirect) {
                    self.follow(command, keys, &mut replies)?;
                }
            }
        }
        Ok(replies)
    }

    /// Replaces each redirect with the reply of the node that it names.
    fn follow<K: AsRef<[u8]>>(
        &mut self,
        command: &str,
        keys: &[K],
        replies: &mut [Value],
    ) -> Result<(), Fault> {
        let mut errands: BTreeMap<Address, Vec<(usize, bool)>> = BTreeMap::new();
        for (n, reply) in replies.iter().enumerate() {
            if let Some((host, port, asking)) = redirect(reply) {
                let address = cluster::announced(host, port, &self.address);
                errands.entry(address).or_default().push((n, asking));
            }
        }
        for (address, errands) in errands {
            let questions = errands.iter().map(|&(n, asking)| (keys[n].as_ref(), asking));
            let answers = self.ask_peer(&address, command, questions);
            let answers = answers.map_err(|fault| fault.via(&address))?;
            for (&(n, _), answer) in errands.iter().zip(answers) {
                replies[n] = answer;
            }
        }
        Ok(())
    }

    /// Each key comes with whether it needs ASKING.
    fn ask_peer<'k>(
        &mut self,
        address: &Address,
        command: &str,
        keys: impl Iterator<Item = (&'k [u8], bool)> + Clone,
    ) -> Result<Vec<Value>, Fault> {
        let peer = match self.peers.entry(address.clone()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(self.scan.dialer.open(address)?),
        };
        peer.select(self.link.database())?;
        for (key, asking) in keys.clone() {
            if asking {
                peer.queue("ASKING", &[]);
            }
            peer.queue(command, &[key]);
        }
        peer.flush()?;
        let answer = |(_, asking)| {
            if asking {
                peer.expect::<()>("ASKING")?;
            }
            peer.receive()
        };
        keys.map(answer).collect()
    }
}

pub fn is_redirect(reply: &Value) -> bool {
    redirect(reply).is_some()
}

/// The host and port in `MOVED 3999 host:port` or `ASK ...`, and whether it is an ASK.
fn redirect(reply: &Value) -> Option<(&str, u16, bool)> {
    let Value::ServerError(error) = reply else {
        return None;
    };
    let asking = match error.code() {
        "MOVED" => false,
        "ASK" => true,
        _ => return None,
    };
    let (host, port) = error.details()?.split_once(' ')?.1.rsplit_once(':')?;
    Some((host, port.parse().ok()?, asking))
}
