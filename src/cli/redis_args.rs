//! The flags that every Redis command shares.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, ensure};

use super::{Exit, progress};
use crate::config::Settings;
use crate::config::redis::{CONNECTION, RedisSettings, SCOPE};
use crate::keyspace::patterns::vocabulary;
use crate::keyspace::{Address, Credentials, Keyspace, Server, Target, live, select, snapshot};

const PASSWORD_VARIABLES: [&str; 2] = ["REDISCLI_AUTH", "VALKEYCLI_AUTH"];
const SENTINEL_PASSWORD_VARIABLE: &str = "REDIS_SENTINEL_AUTH";
/// What shells report for a process that Ctrl-C ended.
const INTERRUPTED: i32 = 130;

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct RedisArgs {
    /// The server's URL, as redis-cli takes it
    #[arg(short, long, value_name = "URL", hide = true)]
    uri: Option<String>,

    /// Host name, in place of a URL [default: 127.0.0.1]
    #[arg(long, help_heading = CONNECTION)]
    host: Option<String>,

    /// Port, in place of a URL [default: 6379]
    #[arg(short, long, help_heading = CONNECTION)]
    port: Option<u16>,

    /// Unix socket, in place of a URL
    #[arg(short, long, value_name = "PATH", conflicts_with_all = ["host", "port"], help_heading = CONNECTION)]
    socket: Option<PathBuf>,

    /// Password; other users can see it here, but not in REDISCLI_AUTH
    #[arg(short = 'a', long, value_name = "PASSWORD", allow_hyphen_values = true, help_heading = CONNECTION)]
    pass: Option<String>,

    /// Ask for the password
    #[arg(long, conflicts_with = "pass", help_heading = CONNECTION)]
    askpass: bool,

    /// Use TLS, as rediss:// and every certificate flag do
    #[arg(long, help_heading = CONNECTION)]
    tls: bool,

    /// Use TLS without checking the server's certificate
    #[arg(long, help_heading = CONNECTION)]
    insecure: bool,

    /// Sentinel's own ACL user, if it has one; its password is read from REDIS_SENTINEL_AUTH
    #[arg(long, value_name = "NAME", help_heading = CONNECTION)]
    sentinel_user: Option<String>,

    /// Accepted for redis-cli's sake: a cluster is always recognised
    #[arg(short, long, hide = true)]
    cluster: bool,

    #[command(flatten)]
    settings: RedisSettings,

    /// Run at full speed even on a busy server
    #[arg(long, help_heading = SCOPE)]
    no_pacing: bool,
}

impl RedisArgs {
    /// What `given`, the flags or `REDIS_URL` name, in that order; `None` if nothing does.
    pub fn target(&self, given: Option<&str>) -> anyhow::Result<Option<Target>> {
        let tcp = (self.host.is_some() || self.port.is_some())
            .then(|| Address::or_default(self.host.as_deref(), self.port));
        let flagged = self.socket.clone().map(Address::Unix).or(tcp);
        let ways = [given.is_some(), self.uri.is_some(), flagged.is_some()];
        ensure!(
            ways.iter().filter(|&&used| used).count() <= 1,
            "name the server once: by a URL, or by --host, --port or --socket"
        );
        ensure!(
            !self.host.iter().any(|host| host.contains(['/', '@'])),
            "--host takes a host name; give a URL without the flag"
        );
        if let Some(address) = flagged {
            return Ok(Some(Target::Live(Server::at(address))));
        }
        match given.or(self.uri.as_deref()) {
            Some(text) => Target::parse(text).map(Some),
            None => (variable("REDIS_URL").as_deref())
                .map(|url| Target::parse(url).context("cannot use REDIS_URL"))
                .transpose(),
        }
    }

    /// As [`Self::target`], falling back on the local server.
    pub fn target_or_localhost(&self, given: Option<&str>) -> anyhow::Result<Target> {
        let localhost = || Target::Live(Server::at(Address::or_default(None, None)));
        Ok(self.target(given)?.unwrap_or_else(localhost))
    }

    /// Scans the server or opens the snapshot. A partial scan is a result, not an error.
    pub fn keyspace(
        &self,
        target: Target,
        settings: &Settings,
        unmask: bool,
    ) -> anyhow::Result<Keyspace> {
        let mut merged = self.settings.clone().or(&settings.redis, settings.folder());
        let queues: Vec<_> = settings.lint.queues.keys().cloned().collect();
        let names = settings.key_names().chain(merged.pattern.clone());
        let spelled = names.flat_map(|name| vocabulary::words(&name)).collect();
        // What SCAN cannot match key by key is picked from whole patterns afterwards.
        let is_live = matches!(target, Target::Live(_));
        let selection = merged.pattern.take_if(|text| !(is_live && select::is_glob(text)));
        let mut keyspace = match target {
            Target::Snapshot(path) => {
                let mut keyspace = snapshot::open(&path, &queues)?;
                if unmask {
                    super::warn("a snapshot holds only masked names; scan the server to see them");
                }
                if let Some(database) = merged.db {
                    select::database(&mut keyspace, database)?;
                }
                keyspace
            }
            Target::Live(server) => scan_until_interrupted(&live::Options {
                spelled,
                settings: merged,
                insecure: self.insecure,
                sentinel_credentials: Credentials {
                    user: self.sentinel_user.clone(),
                    password: variable(SENTINEL_PASSWORD_VARIABLE).map(Into::into),
                },
                paced: !self.no_pacing,
                queues,
                unmask,
                ..live::Options::new(self.complete(server, &settings.redis)?)
            })?,
        };
        if let Some(selection) = selection {
            select::patterns(&mut keyspace, &selection)?;
        }
        Ok(keyspace)
    }

    /// Flags win over the URL, and the URL over the environment and the settings file.
    fn complete(&self, url: Server, file: &RedisSettings) -> anyhow::Result<Server> {
        let flags = self.settings.clone();
        let typed = self.askpass.then(ask_password).transpose()?;
        let given = typed.or(self.pass.clone());
        let ambient = PASSWORD_VARIABLES.into_iter().find_map(variable);
        let mut login = url.credentials;
        if url.bare_login && (given.is_some() || ambient.is_some()) {
            login.user = login.password.take().and_then(|word| String::from_utf8(word).ok());
        }
        let password = (given.map(Vec::from).or(login.password)).or(ambient.map(Vec::from));
        Ok(Server {
            tls: url.tls || self.tls || self.insecure || flags.has_certificates(),
            credentials: Credentials {
                user: flags.user.or(login.user).or(file.user.clone()),
                password: password.filter(|password| !password.is_empty()),
            },
            database: flags.db.or(url.database).or(file.db),
            sentinel_master: (flags.sentinel_master.or(url.sentinel_master))
                .or(file.sentinel_master.clone()),
            seeds: url.seeds,
            bare_login: false,
        })
    }
}

/// The exit code of a command that has nothing to add to its scan's.
pub fn exit(keyspace: &Keyspace) -> Exit {
    if keyspace.scan.complete {
        return Exit::Done;
    }
    let reasons = keyspace.scan.incomplete_because.join(" ");
    super::warn(&format!("the result is incomplete. {reasons}"));
    Exit::Incomplete
}

/// An unset CI secret arrives as an empty variable.
fn variable(name: &str) -> Option<String> {
    let value = std::env::var(name).ok();
    value.filter(|value| !value.trim().is_empty())
}

fn ask_password() -> anyhow::Result<String> {
    let terminal = console::Term::stderr();
    ensure!(terminal.is_term(), "--askpass needs a terminal; set REDISCLI_AUTH instead");
    terminal.write_str("Password: ")?;
    Ok(terminal.read_secure_line()?)
}

/// The first Ctrl-C ends the scan with what it has. Another, or one after the scan, ends the process.
fn scan_until_interrupted(options: &live::Options) -> anyhow::Result<Keyspace> {
    let interrupt: Arc<AtomicBool> = options.interrupt.clone();
    ctrlc::set_handler(move || {
        if interrupt.swap(true, Ordering::Relaxed) {
            std::process::exit(INTERRUPTED);
        }
    })?;
    let keyspace = live::scan(options, &progress::items("Scanning"));
    options.interrupt.store(true, Ordering::Relaxed);
    keyspace
}
