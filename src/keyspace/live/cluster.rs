//! A cluster's layout, from what its nodes say.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use redis::Value;

use super::fault::Fault;
use super::in_parallel;
use super::layout::{Layout, SLOTS, Shard};
use super::link::Dialer;
use crate::keyspace::Address;

/// One node, as itself or another describes it.
#[derive(Debug, PartialEq)]
struct Member {
    id: String,
    address: Address,
    myself: bool,
    failing: bool,
    replica_of: Option<String>,
    slots: Vec<RangeInclusive<usize>>,
    /// Slots on their way out, each with the id of the node that takes it.
    leaving: Vec<(usize, String)>,
}

pub struct Survey {
    pub layout: Layout,
    /// Every node that was mentioned, to ask if the usual ones have gone.
    pub members: Vec<Address>,
    /// Without CLUSTER NODES, a slot is seen to move only once it has arrived.
    pub sees_migration: bool,
}

/// Asks the first of `contacts` that answers, and then every primary: only a node's own line
/// shows the slots that it is moving, and gossip about it may be seconds old.
pub fn survey(dialer: &Dialer, contacts: &[&[Address]], replicas: bool) -> Result<Survey, Fault> {
    let mut asked = BTreeSet::new();
    let mut views = Vec::new();
    let mut fault = Fault::Halted;
    let mut contacts = contacts.iter();
    loop {
        let layout = combine(&views, replicas);
        let candidates = if views.is_empty() {
            contacts.next().ok_or(fault.clone())?.to_vec()
        } else {
            let primaries = layout.shards.iter().map(|shard| shard.primary.clone());
            primaries.collect()
        };
        let new: Vec<_> =
            candidates.into_iter().filter(|address| asked.insert(address.clone())).collect();
        if new.is_empty() && !views.is_empty() {
            let members = || views.iter().flatten();
            let addresses: BTreeSet<_> = members().map(|node| node.address.clone()).collect();
            return Ok(Survey {
                layout,
                members: addresses.into_iter().collect(),
                sees_migration: members().any(|node| node.myself),
            });
        }
        for answer in in_parallel(&new, |address| view(dialer, address)) {
            match answer {
                Ok(view) => views.push(view),
                Err(latest) => fault = latest,
            }
        }
    }
}

fn view(dialer: &Dialer, address: &Address) -> Result<Vec<Member>, Fault> {
    let mut link = dialer.open(address)?;
    let nodes: Option<String> = link.try_call("CLUSTER NODES", &[])?;
    let slots: Option<Vec<Value>> = link.try_call("CLUSTER SLOTS", &[])?;
    let by_slots = slots.map(|ranges| parse_slots(&ranges, address));
    let Some(nodes) = nodes else {
        return by_slots.ok_or_else(|| {
            Fault::Refused(
                "it is part of a cluster but will not name the other nodes; add +cluster|nodes \
                 +cluster|slots to the ACL, or pick this node with --single-node"
                    .to_owned(),
            )
        });
    };
    let lines = nodes.lines().filter_map(|line| parse_node(line, address));
    let mut members: Vec<_> = lines.collect();
    // Only SLOTS gives the endpoint that clients are meant to use, which may be a host name.
    let endpoints: BTreeMap<_, _> =
        (by_slots.iter().flatten()).map(|member| (&member.id, &member.address)).collect();
    for member in &mut members {
        if let Some(&endpoint) = endpoints.get(&member.id) {
            member.address = endpoint.clone();
        }
    }
    Ok(members)
}

/// An address in a reply from `speaker`, who leaves the host out to mean its own.
pub fn announced(host: &str, port: u16, speaker: &Address) -> Address {
    let unknown = matches!(host, "" | "?");
    Address::tcp(if unknown { speaker.host() } else { host }, port)
}

/// `id ip:port@bus,hostname flags primary ping pong epoch link slot...`
fn parse_node(line: &str, speaker: &Address) -> Option<Member> {
    let fields: Vec<_> = line.split(' ').collect();
    let &[id, endpoint, flags, primary, _, _, _, _, ref slots @ ..] = fields.as_slice() else {
        return None;
    };
    let (host, port) = endpoint.split(['@', ',']).next()?.rsplit_once(':')?;
    let flagged = |flag| flags.split(',').any(|found| found == flag);
    let held = |slot: &&str| {
        let importing = slot.strip_prefix('[').and_then(|s| s.split_once("-<-"));
        let slot = importing.map_or(*slot, |(slot, _)| slot);
        let (first, last) = slot.split_once('-').unwrap_or((slot, slot));
        Some(first.parse().ok()?..=last.parse().ok()?)
    };
    let leaving = |slot: &&str| {
        let (slot, id) = slot.trim_matches(['[', ']']).split_once("->-")?;
        Some((slot.parse().ok()?, id.to_owned()))
    };
    Some(Member {
        id: id.to_owned(),
        address: announced(host, port.parse().ok()?, speaker),
        myself: flagged("myself"),
        failing: ["fail", "fail?", "noaddr", "handshake"].into_iter().any(flagged),
        replica_of: (!flagged("master")).then(|| primary.to_owned()),
        slots: slots.iter().filter_map(held).collect(),
        leaving: slots.iter().filter_map(leaving).collect(),
    })
}

/// Each range is `[first, last, primary, replica...]`, and each node `[host, port, id, ...]`.
fn parse_slots(ranges: &[Value], speaker: &Address) -> Vec<Member> {
    let text = |value: &Value| redis::from_redis_value_ref::<String>(value).ok();
    let member = |node: &Value| {
        let [host, port, rest @ ..] = node.as_sequence()? else {
            return None;
        };
        let port = redis::from_redis_value_ref(port).ok()?;
        let address = announced(&text(host).unwrap_or_default(), port, speaker);
        Some(Member {
            id: (rest.first().and_then(text)).unwrap_or_else(|| address.to_string()),
            address,
            myself: false,
            failing: false,
            replica_of: None,
            slots: Vec::new(),
            leaving: Vec::new(),
        })
    };
    let members = |range: &Value| {
        let [Value::Int(first), Value::Int(last), primary, replicas @ ..] = range.as_sequence()?
        else {
            return None;
        };
        let mut primary = member(primary)?;
        primary.slots.push(*first as usize..=*last as usize);
        let replicas = replicas
            .iter()
            .filter_map(member)
            .map(|replica| Member { replica_of: Some(primary.id.clone()), ..replica });
        let mut members: Vec<_> = replicas.collect();
        members.push(primary);
        Some(members)
    };
    ranges.iter().filter_map(members).flatten().collect()
}

/// Takes each node's word about itself, and everyone's about a node that did not answer.
fn combine(views: &[Vec<Member>], replicas: bool) -> Layout {
    let all = || views.iter().flatten();
    let ids = |keep: fn(&&Member) -> bool| -> BTreeSet<_> {
        all().filter(keep).map(|member| &member.id).collect()
    };
    let (answered, failing) = (ids(|node| node.myself), ids(|node| node.failing));
    let trusted = || all().filter(|member| member.myself || !answered.contains(&member.id));

    let mut held: BTreeMap<&String, Vec<bool>> = BTreeMap::new();
    for member in trusted().filter(|member| member.replica_of.is_none()) {
        let own = member.slots.iter().map(|range| (range.clone(), &member.id));
        let leaving = member.leaving.iter().map(|(slot, id)| (*slot..=*slot, id));
        for (range, id) in own.chain(leaving) {
            let holds = held.entry(id).or_insert_with(|| vec![false; SLOTS]);
            holds.get_mut(range).unwrap_or_default().fill(true);
        }
    }
    let shard = |(id, holds): (&String, Vec<bool>)| {
        let primary = &trusted().find(|member| member.id == *id)?.address;
        let replica = trusted()
            .filter(|member| replicas && member.replica_of.as_ref() == Some(id))
            .filter(|member| !failing.contains(&member.id))
            .map(|member| &member.address)
            .min();
        Some(Shard { primary: primary.clone(), source: replica.unwrap_or(primary).clone(), holds })
    };
    Layout { shards: held.into_iter().filter_map(shard).collect() }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn view(text: &str) -> Vec<Member> {
        let speaker = Address::tcp("seed", 1);
        let members = text.lines().map(|line| parse_node(line.trim(), &speaker));
        members.map(Option::unwrap).collect()
    }

    fn holders(layout: &Layout, slot: usize) -> Vec<String> {
        layout.holders(slot).map(Address::to_string).collect()
    }

    #[test]
    fn a_moving_slot_is_held_at_both_ends() {
        let views = [view(
            "a :7000@17000 myself,master - 0 0 1 connected 0-9 12 [5->-b]
             b ::1:7001@17001,b.example master - 0 0 2 connected
             c 10.0.0.3:7002@17002 slave,fail a 0 0 1 disconnected
             d 10.0.0.4:7003@17003 slave a 0 0 1 connected",
        )];
        let layout = combine(&views, false);
        assert_eq!(holders(&layout, 5), ["seed:7000", "[::1]:7001"]);
        assert_eq!(holders(&layout, 12), ["seed:7000"]);
        assert_eq!(holders(&layout, 10), [""; 0]);
        assert_eq!(holders(&combine(&views, true), 12), ["10.0.0.4:7003"]);
    }

    #[test]
    fn a_nodes_own_word_outweighs_gossip() {
        let views = [
            view(
                "a h:1@2 myself,master - 0 0 1 connected 0-4 [7-<-b]
                 b h:3@4 master - 0 0 2 connected 4-99999",
            ),
            view("b h:3@4 myself,master - 0 0 2 connected 5-9"),
        ];
        let layout = combine(&views, false);
        assert_eq!(holders(&layout, 4), ["h:1"]);
        assert_eq!(holders(&layout, 7), ["h:1", "h:3"]);
    }
}
