//! What stands behind an address: one server, a cluster, or Sentinel.

use std::collections::HashMap;

use super::fault::Fault;
use super::layout::Layout;
use super::link::{Dialer, Link};
use super::{Options, Remarks, cluster, first_success};
use crate::keyspace::node::field;
use crate::keyspace::{Address, Credentials};

pub struct Deployment {
    kind: Kind,
    seeds: Vec<Address>,
    dialer: Dialer,
    replicas: bool,
    /// Whether the nodes run in cluster mode, even if only one of them is scanned.
    pub clustered: bool,
    /// The first server's clock, in microseconds since the epoch.
    pub time: Option<i64>,
}

enum Kind {
    Single(Address),
    Sentinel { master: String },
    Cluster { members: Vec<Address> },
}

impl Deployment {
    /// Asks the first seed that answers. A fault comes with the seed that it is about.
    pub fn discover(
        options: &Options,
        dialer: &Dialer,
        remarks: &mut Remarks,
    ) -> Result<(Self, Layout), (Address, Fault)> {
        let attempts = options.server.seeds.iter().map(|seed| {
            Self::through(seed, options, dialer, remarks).map_err(|fault| (seed.clone(), fault))
        });
        first_success(attempts).expect("a server has a seed")
    }

    fn through(
        seed: &Address,
        options: &Options,
        dialer: &Dialer,
        remarks: &mut Remarks,
    ) -> Result<(Self, Layout), Fault> {
        let mut greeting = Greeting::of_sentinel_or_server(seed, options, dialer)?;
        let mode = greeting.mode.as_deref();
        let kind = match (mode, options.server.sentinel_master.clone()) {
            (Some("sentinel") | None, Some(master)) => Kind::Sentinel { master },
            (Some("sentinel"), None) => Kind::Sentinel { master: only_master(&mut greeting.link)? },
            (_, Some(_)) => {
                return Err(Fault::Refused(
                    "it is not a Sentinel; check the port, or leave the master's name out".into(),
                ));
            }
            _ if options.settings.single_node => Kind::Single(seed.clone()),
            (Some("cluster"), _) => Kind::Cluster { members: Vec::new() },
            (Some(_), _) => Kind::Single(seed.clone()),
            (None, _) => {
                remarks.gap(format!(
                    "{seed} answers neither HELLO nor INFO, so it may be one node of several; \
                     allow either, or pick this node with --single-node."
                ));
                Kind::Single(seed.clone())
            }
        };
        let mut seeds = options.server.seeds.clone();
        seeds.sort_by_key(|other| other != seed);
        let mut deployment = Self {
            kind,
            seeds,
            dialer: greeting.dialer,
            replicas: options.settings.replica,
            clustered: mode == Some("cluster"),
            time: greeting.time,
        };
        let layout = match deployment.layout(None, remarks) {
            Err(Fault::Refused(reason)) if deployment.clustered => {
                remarks.gap(format!("Only {seed} was scanned: {reason}."));
                deployment.kind = Kind::Single(seed.clone());
                Layout::single(seed.clone(), None)
            }
            layout => layout?,
        };
        Ok((deployment, layout))
    }

    /// The layout as it is now.
    pub fn layout(
        &mut self,
        last: Option<&Layout>,
        remarks: &mut Remarks,
    ) -> Result<Layout, Fault> {
        match &mut self.kind {
            Kind::Single(address) => Ok(Layout::single(address.clone(), None)),
            Kind::Sentinel { master } => {
                let ask = |seed| ask_sentinel(&mut self.dialer.open(seed)?, master, self.replicas);
                first_success(self.seeds.iter().map(ask)).expect("a server has a seed")
            }
            Kind::Cluster { members } => {
                let shards = last.iter().flat_map(|layout| &layout.shards);
                let primaries: Vec<_> = shards.map(|shard| shard.primary.clone()).collect();
                let contacts = [&primaries, &self.seeds[..1], members];
                let survey = cluster::survey(&self.dialer, &contacts, self.replicas)?;
                if !survey.sees_migration {
                    remarks.unchecked(
                        "Slots in mid-migration: CLUSTER NODES was refused; allow +cluster|nodes.",
                    );
                }
                *members = survey.members;
                Ok(survey.layout)
            }
        }
    }
}

/// A server's first words.
struct Greeting {
    link: Link,
    dialer: Dialer,
    mode: Option<String>,
    time: Option<i64>,
}

impl Greeting {
    /// Sentinels often have no accounts, and then reject the data's user.
    fn of_sentinel_or_server(
        seed: &Address,
        options: &Options,
        dialer: &Dialer,
    ) -> Result<Self, Fault> {
        if options.sentinel_credentials != Credentials::default() {
            let credentials = options.sentinel_credentials.clone();
            return Self::of(seed, dialer.with_credentials(credentials));
        }
        match Self::of(seed, dialer.clone()) {
            Err(refusal @ Fault::Refused(_)) if dialer.credentials.user.is_some() => {
                Self::of(seed, dialer.with_credentials(Credentials::default()))
                    .ok()
                    .filter(|greeting| greeting.mode.as_deref() == Some("sentinel"))
                    .ok_or(refusal)
            }
            greeting => greeting,
        }
    }

    fn of(seed: &Address, dialer: Dialer) -> Result<Self, Fault> {
        let mut link = dialer.open(seed)?;
        let info = link.info(&[])?.unwrap_or_default();
        let mode = match field(&info, "redis_mode").or_else(|| field(&info, "server_mode")) {
            Some(mode) => Some(mode),
            None => link.hello("mode")?,
        };
        Ok(Self { link, dialer, mode, time: field(&info, "server_time_usec") })
    }
}

type Description = HashMap<String, String>;

fn only_master(sentinel: &mut Link) -> Result<String, Fault> {
    let masters: Vec<Description> = sentinel.call("SENTINEL MASTERS", &[])?;
    let names = masters.into_iter().filter_map(|mut it| it.remove("name"));
    let mut names: Vec<_> = names.collect();
    names.sort();
    match names.as_slice() {
        [only] => Ok(only.clone()),
        _ => Err(Fault::Refused(format!(
            "it is a Sentinel that watches {} primaries ({}); pick one with --sentinel-master",
            names.len(),
            names.join(", ")
        ))),
    }
}

fn ask_sentinel(sentinel: &mut Link, master: &str, replica: bool) -> Result<Layout, Fault> {
    let name = [master.as_bytes()];
    let found: Option<(String, u16)> = sentinel.call("SENTINEL GET-MASTER-ADDR-BY-NAME", &name)?;
    let (host, port) = found.ok_or_else(|| {
        Fault::Refused("this Sentinel watches no primary of that name; check the name".to_owned())
    })?;
    let replicas: Vec<Description> =
        if replica { sentinel.call("SENTINEL REPLICAS", &name)? } else { Vec::new() };
    let healthy = |replica: &Description| {
        let get = |name| replica.get(name).map(String::as_str);
        let address = Address::tcp(get("ip")?, get("port")?.parse().ok()?);
        (get("flags")? == "slave" && get("master-link-status")? == "ok").then_some(address)
    };
    let replica = replicas.iter().filter_map(healthy).min();
    Ok(Layout::single(Address::tcp(&host, port), replica))
}
