//! What the user's REDIS argument names. Any part of it may be a password, so no error quotes it
//! unless it is plainly a path.

mod url;

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{bail, ensure};

pub use self::url::redact_urls;
use self::url::{URL_FORM, parse_url};

const REDIS_PORT: u16 = 6379;

#[derive(Debug, PartialEq)]
pub enum Target {
    Live(Server),
    Snapshot(PathBuf),
}

/// How to reach a live Redis.
#[derive(Clone, Debug, PartialEq)]
pub struct Server {
    /// Addresses to try in turn; never empty.
    pub seeds: Vec<Address>,
    pub tls: bool,
    pub credentials: Credentials,
    /// Whether the URL had one word before its `@`. redis-cli takes it as the password, and so does
    /// `credentials`; beside a password from elsewhere, it can only be the user.
    pub bare_login: bool,
    /// `None` scans every database.
    pub database: Option<u32>,
    /// The name under which Sentinel knows the primary.
    pub sentinel_master: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Address {
    Tcp { host: String, port: u16 },
    Unix(PathBuf),
}

#[derive(Clone, Default, PartialEq)]
pub struct Credentials {
    pub user: Option<String>,
    pub password: Option<Vec<u8>>,
}

impl fmt::Debug for Credentials {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Credentials").finish_non_exhaustive()
    }
}

impl Address {
    /// From flags or a server's reply, where an IPv6 host may or may not have brackets.
    pub fn tcp(host: &str, port: u16) -> Self {
        let host = host.trim_matches(['[', ']']).to_owned();
        Self::Tcp { host, port }
    }

    /// What redis-cli takes where a flag is left out.
    pub fn or_default(host: Option<&str>, port: Option<u16>) -> Self {
        Self::tcp(host.unwrap_or("127.0.0.1"), port.unwrap_or(REDIS_PORT))
    }

    pub fn host(&self) -> &str {
        match self {
            Self::Tcp { host, .. } => host,
            Self::Unix(_) => "localhost",
        }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tcp { host, port } if host.contains(':') => write!(f, "[{host}]:{port}"),
            Self::Tcp { host, port } => write!(f, "{host}:{port}"),
            Self::Unix(path) => path.display().fmt(f),
        }
    }
}

impl Server {
    pub fn at(address: Address) -> Self {
        Self {
            seeds: vec![address],
            tls: false,
            credentials: Credentials::default(),
            bare_login: false,
            database: None,
            sentinel_master: None,
        }
    }

    /// The server's URL, without credentials.
    pub fn name(&self) -> String {
        let hosts: Vec<_> = self.seeds.iter().map(Address::to_string).collect();
        let hosts = hosts.join(",");
        let scheme = match self.seeds[0] {
            Address::Unix(_) => "unix",
            _ if self.tls => "rediss",
            _ => "redis",
        };
        match &self.sentinel_master {
            Some(master) => format!("{scheme}+sentinel://{hosts}/{master}"),
            None => format!("{scheme}://{hosts}"),
        }
    }
}

impl Target {
    /// The file that it reads, if any, which no report may overwrite.
    pub fn files(&self) -> &[PathBuf] {
        match self {
            Self::Live(_) => &[],
            Self::Snapshot(path) => std::slice::from_ref(path),
        }
    }

    /// Reads a URL, `host:port`, or the path of a socket or a snapshot.
    pub fn parse(text: &str) -> anyhow::Result<Self> {
        // Env files and CI variables often keep their quotes or a line end.
        let text = text.trim().trim_matches(['"', '\'']);
        ensure!(!text.is_empty(), "the Redis URL is empty; is its variable set?");
        let path = Path::new(text);
        let server = if let Some((scheme, rest)) = text.split_once("://") {
            parse_url(&scheme.to_ascii_lowercase(), rest)?
        } else if let Some(rest) = text.strip_prefix("unix:") {
            parse_url("unix", rest)?
        } else if is_socket(path) {
            Server::at(Address::Unix(path.into()))
        } else if path.exists() {
            return Ok(Self::Snapshot(path.into()));
        } else if text.contains([':', '@', '=']) || text == "localhost" {
            parse_url("redis", text)?
        } else {
            bail!("there is no snapshot file {text}; if it is a server, {URL_FORM}");
        };
        Ok(Self::Live(server))
    }
}

#[cfg(unix)]
fn is_socket(path: &Path) -> bool {
    use std::os::unix::fs::FileTypeExt;
    path.metadata().is_ok_and(|found| found.file_type().is_socket())
}

#[cfg(not(unix))]
fn is_socket(_: &Path) -> bool {
    false
}
