//! What the user's REDIS argument names. Any part of it may be a password, so no error quotes it
//! unless it is plainly a path.

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use percent_encoding::percent_decode_str;

const REDIS_PORT: u16 = 6379;
const SENTINEL_PORT: u16 = 26379;
const URL_FORM: &str = "write it as redis://[user:password@]host[:port][/database]";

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

/// A general URL parser ends the host at a raw `#`, `/` or `?` in the password, and would then
/// connect to a piece of it. Here the password runs to the last `@`.
fn parse_url(scheme: &str, rest: &str) -> anyhow::Result<Server> {
    let scheme = scheme.replace("valkey", "redis");
    let (tls, sentinel, unix) = match scheme.as_str() {
        "redis" | "tcp" => (false, false, false),
        "rediss" | "tls" => (true, false, false),
        "redis+sentinel" | "redis-sentinel" => (false, true, false),
        "rediss+sentinel" | "rediss-sentinel" => (true, true, false),
        "unix" | "redis+unix" | "redis+socket" => (false, false, true),
        _ => {
            bail!("the Redis URL must start with redis://, rediss://, redis+sentinel:// or unix://")
        }
    };
    let (login, rest) = match rest.rsplit_once('@') {
        Some(parts) if !(unix && rest.starts_with('/')) => parts,
        _ => ("", rest),
    };
    ensure!(
        !["?pass", "&pass", "?user", "&user"].iter().any(|parameter| login.contains(parameter)),
        "the Redis URL is ambiguous; in a user name or password, write @ as %40 and ? as %3F"
    );
    let (place, query) = rest.split_once('?').unwrap_or((rest, ""));

    let mut server = if unix {
        Server::at(Address::Unix(decode(place).into()))
    } else {
        parse_place(place, sentinel)?
    };
    server.tls = tls;
    server.bare_login = !login.is_empty() && !login.contains(':');
    let mut login = login.split_once(':').unwrap_or(("", login));
    for (name, value) in query.split('&').filter_map(|pair| pair.split_once('=')) {
        match name {
            "db" | "database" => server.database = Some(parse_database(value)?),
            "user" | "username" => login.0 = value,
            "pass" | "password" if std::mem::take(&mut server.bare_login) => {
                login = (login.1, value)
            }
            "pass" | "password" => login.1 = value,
            "ssl" | "tls" => server.tls |= value.eq_ignore_ascii_case("true"),
            // The rest tune the application's own client.
            _ => {}
        }
    }
    server.credentials = Credentials {
        user: (!login.0.is_empty()).then(|| decode(login.0)),
        password: (!login.1.is_empty()).then(|| percent_decode_str(login.1).collect()),
    };
    Ok(server)
}

/// `host:port,host:port/master/database`
fn parse_place(place: &str, sentinel: bool) -> anyhow::Result<Server> {
    let (hosts, path) = place.split_once('/').unwrap_or((place, ""));
    let port = if sentinel { SENTINEL_PORT } else { REDIS_PORT };
    let seeds: Option<Vec<_>> = hosts.split(',').map(|h| parse_host(h, port)).collect();
    let seeds =
        seeds.with_context(|| format!("the Redis URL has no valid host and port; {URL_FORM}"))?;
    let path = path.trim_end_matches('/');
    let (master, database) = match path.split_once('/') {
        _ if !sentinel => ("", path),
        Some(parts) => parts,
        None => (path, ""),
    };
    Ok(Server {
        database: (!database.is_empty()).then(|| parse_database(database)).transpose()?,
        sentinel_master: (!master.is_empty()).then(|| decode(master)),
        seeds: seeds.clone(),
        ..Server::at(seeds[0].clone())
    })
}

fn parse_host(text: &str, default_port: u16) -> Option<Address> {
    let (host, port) = match text.rsplit_once(':') {
        Some((host, port)) if !text.ends_with(']') => (host, port.parse().ok()?),
        _ => (text, default_port),
    };
    url::Host::parse(host).ok()?;
    (!host.contains(['=', ';', '$', '{'])).then(|| Address::tcp(host, port))
}

fn parse_database(text: &str) -> anyhow::Result<u32> {
    let number = text.parse().ok();
    number.with_context(|| format!("the database in the Redis URL is not a number; {URL_FORM}"))
}

fn decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

/// A message without the credentials of any URL in it, for errors that quote an argument.
pub fn redact_urls(message: &str) -> String {
    if !message.contains("://") {
        return message.to_owned();
    }
    let secrets = regex::Regex::new(r"(://)(?:[^\s@]*:[^\n]*|\S*)(@)|([?&]pass(?:word)?=)[^\s']*")
        .expect("the expression is valid");
    let redact = |found: &regex::Captures<'_>| {
        let kept = |group| found.get(group).map_or("", |part| part.as_str());
        format!("{}{}***{}", kept(1), kept(3), kept(2))
    };
    // The form that errors recommend is no secret.
    let pieces = message.split(URL_FORM);
    let pieces: Vec<_> = pieces.map(|text| secrets.replace_all(text, redact)).collect();
    pieces.join(URL_FORM)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn server(url: &str) -> Server {
        match Target::parse(url).unwrap() {
            Target::Live(server) => server,
            other => panic!("{other:?}"),
        }
    }

    #[test]
    fn urls_are_read_as_people_write_them() {
        for (url, name, database) in [
            ("redis://cache", "redis://cache:6379", None),
            (" \"REDIS://cache:1/\"\n", "redis://cache:1", None),
            ("valkeys://u:p@cache/2?timeout=5", "rediss://cache:6379", Some(2)),
            ("redis://[::1]?db=3", "redis://[::1]:6379", Some(3)),
            ("redis://[::1]:7000", "redis://[::1]:7000", None),
            ("my_cache:7000", "redis://my_cache:7000", None),
            ("unix://:p@/run/r.sock?db=1", "unix:///run/r.sock", Some(1)),
            ("unix:/run/a@b.sock", "unix:///run/a@b.sock", None),
            ("redis+sentinel://:p@a,b:1/shop/4", "redis+sentinel://a:26379,b:1/shop", Some(4)),
        ] {
            let server = server(url);
            assert_eq!((server.name().as_str(), server.database), (name, database));
        }
    }

    #[test]
    fn a_password_may_hold_anything() {
        for (url, user, password) in [
            ("redis://u:123#x@host", Some("u"), "123#x"),
            ("redis://:a/b?c@d:e@host/1", None, "a/b?c@d:e"),
            ("redis://a%20b:%40100%@host", Some("a b"), "@100%"),
            ("redis://secret@host", None, "secret"),
            ("redis://u@host?password=p", Some("u"), "p"),
            ("redis://host?user=u&password=a+b", Some("u"), "a+b"),
        ] {
            let server = server(url);
            assert_eq!(server.name(), "redis://host:6379");
            assert_eq!(server.credentials.user.as_deref(), user);
            assert_eq!(server.credentials.password.unwrap(), password.as_bytes());
        }
    }

    #[test]
    fn errors_never_quote_a_password() {
        for text in [
            "redis://user:hunter2",
            "redis://host/hunter2",
            "redis://host:1?password=a@hunter2",
            "http://:hunter2@host",
            "host:6380,password=hunter2,ssl=True",
        ] {
            let error = format!("{:#}", Target::parse(text).unwrap_err());
            assert!(!error.contains("hunter2"), "{error}");
            assert_eq!(redact_urls(&error), error);
        }
        assert_eq!(
            redact_urls("unexpected 'redis://u:a b@c@host/0'\nor 'unix:///s?pass=x'"),
            "unexpected 'redis://***@host/0'\nor 'unix:///s?pass=***'"
        );
    }

    proptest::proptest! {
        #[test]
        fn any_password_stays_out_of_the_name(password in "[ -$&-~]{1,20}") {
            if let Ok(Target::Live(server)) = Target::parse(&format!("redis://u:{password}@host")) {
                assert_eq!(server.name(), "redis://host:6379");
                assert_eq!(server.credentials.password.unwrap(), password.as_bytes());
            }
        }
    }
}
