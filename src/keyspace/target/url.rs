//! Redis URLs as people write them.
//!
//! A general parser, the redis crate's included, ends the host at a raw `#`, `/` or `?` in the
//! password, and would then connect to a piece of it. Here the password runs to the last `@`.

use anyhow::{Context, bail, ensure};
use percent_encoding::percent_decode_str;

use super::{Address, Credentials, REDIS_PORT, Server};

const SENTINEL_PORT: u16 = 26379;
pub const URL_FORM: &str = "write it as redis://[user:password@]host[:port][/database]";

pub fn parse_url(scheme: &str, rest: &str) -> anyhow::Result<Server> {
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
    let (mut user, mut password) = login.split_once(':').unwrap_or(("", login));
    for (name, value) in query.split('&').filter_map(|pair| pair.split_once('=')) {
        match name {
            "db" | "database" => server.database = Some(parse_database(value)?),
            "user" | "username" => user = value,
            "pass" | "password" if server.bare_login => {
                server.bare_login = false;
                (user, password) = (password, value);
            }
            "pass" | "password" => password = value,
            "ssl" | "tls" => server.tls |= value.eq_ignore_ascii_case("true"),
            // The rest tune the application's own client.
            _ => {}
        }
    }
    server.credentials = Credentials {
        user: (!user.is_empty()).then(|| decode(user)),
        password: (!password.is_empty()).then(|| percent_decode_str(password).collect()),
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
    use crate::keyspace::Target;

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
