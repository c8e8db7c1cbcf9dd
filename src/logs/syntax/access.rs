//! Lines of nginx and Apache access logs, and the queries in their URLs.

use super::{Arena, Member, Value, json, scan};

const METHODS: [&str; 7] = ["GET ", "POST ", "PUT ", "HEAD ", "DELETE ", "PATCH ", "OPTIONS "];
const CACHE_STATUSES: [&str; 7] =
    ["HIT", "MISS", "BYPASS", "EXPIRED", "STALE", "UPDATING", "REVALIDATED"];

/// Reads the common or combined format, with members named as nginx's variables are. A body, a
/// request time and a cache status may follow in any order, and are known by their looks.
pub fn parse<'a>(line: &'a str, arena: &'a Arena) -> Option<&'a [Member<'a>]> {
    let time_end =
        memchr::memchr_iter(b']', line.as_bytes()).find(|&end| line[end..].starts_with("] \""))?;
    let (client, time) = line[..time_end].rsplit_once('[')?;
    let mut client = client.split_ascii_whitespace().rev();
    let (user, address) = (client.next()?, client.nth(1).unwrap_or(""));
    let mut rest = &line[time_end + 1..];
    let mut words = std::iter::from_fn(|| word(&mut rest, arena));
    let (request, status) = (words.next()?, words.next()?);
    status.parse::<u16>().ok()?;
    let (mut body, mut seconds, mut cache) = (None, None, None);
    for (index, word) in words.skip(1).enumerate().filter(|(_, word)| *word != "-") {
        let labelled = word.split_once('=').map_or(word, |(_, value)| value);
        if json::begins_as_json(word) {
            body = body.or(Some(word));
        } else if json::begins_as_json(labelled) {
            body = body.or(Some(labelled));
        } else if CACHE_STATUSES.contains(&labelled) {
            cache = Some(labelled);
        } else if labelled.starts_with(|digit: char| digit.is_ascii_digit())
            && labelled.contains('.')
            && labelled.parse::<f32>().is_ok()
        {
            seconds = seconds.or(Some(labelled));
        } else if index >= 2 && request.starts_with("POST") && is_form(word) {
            body = body.or(Some(word));
        }
    }
    let members = [
        ("time_local", Some(time)),
        ("remote_addr", Some(address)),
        ("remote_user", Some(user)),
        ("request", Some(request)),
        ("status", Some(status)),
        ("request_body", body),
        ("request_time", seconds),
        ("upstream_cache_status", cache),
    ];
    let present = members.into_iter().filter_map(|(key, text)| Some((key, Value::Text(text?))));
    Some(arena.collect(present))
}

/// Takes the next word or quoted string from `rest`. A label, as in `rt="0.1"`, is dropped.
fn word<'a>(rest: &mut &'a str, arena: &'a Arena) -> Option<&'a str> {
    let text = Some(rest.trim_ascii_start()).filter(|text| !text.is_empty())?;
    let bytes = text.as_bytes();
    let stop = scan::find(bytes, 0, [b' ', b'"']).unwrap_or(bytes.len());
    if bytes.get(stop) != Some(&b'"') {
        *rest = &text[stop..];
        return Some(&text[..stop]);
    }
    let mut end = scan::find(bytes, stop + 1, [b'"', b'\\'])?;
    let mut word = &text[stop + 1..end];
    if bytes[end] == b'\\' {
        word = arena.text(|out| end = unescape(bytes, stop + 1, out).unwrap_or(bytes.len()));
    }
    *rest = text.get(end + 1..).unwrap_or("");
    Some(word)
}

/// Undoes `\xNN`, which stands for a byte here, and Apache's `\"`. Returns where the string ends.
fn unescape(bytes: &[u8], mut at: usize, out: &mut Vec<u8>) -> Option<usize> {
    loop {
        at = scan::copy_until(bytes, at, [b'"', b'\\'], out)?;
        let (byte, length) = match bytes[at..] {
            [b'"', ..] => return Some(at),
            [_, b'x', high, low, ..] => {
                json::hex(&[high, low]).map_or((b'\\', 1), |code| (code as u8, 4))
            }
            [_, escaped @ (b'"' | b'\\'), ..] => (escaped, 2),
            [_, b'n', ..] => (b'\n', 2),
            [_, b'r', ..] => (b'\r', 2),
            [_, b't', ..] => (b'\t', 2),
            _ => (b'\\', 1),
        };
        out.push(byte);
        at += length;
    }
}

/// Whether `text` is like `GET /ask HTTP/1.1`.
#[inline]
pub fn is_request_line(text: &str) -> bool {
    may_be_url(text)
        && target(text).is_some()
        && METHODS.iter().any(|method| text.starts_with(method))
}

/// Whether the first two bytes are those of a URL or of one of the methods.
#[inline(always)]
pub fn may_be_url(text: &str) -> bool {
    matches!(text.as_bytes(), [b'/', ..] | [b'h', b't', ..] | [b'D'..=b'P', b'A'..=b'U', ..])
}

/// The URL in `GET /ask?q=a HTTP/1.1`, or the text itself if it is a URL.
#[inline]
fn target(text: &str) -> Option<&str> {
    let url = METHODS.iter().find_map(|method| text.strip_prefix(method)).unwrap_or(text);
    if !(url.starts_with('/') || url.starts_with("http://") || url.starts_with("https://")) {
        return None;
    }
    match url.split_once(' ') {
        Some((url, protocol)) => protocol.starts_with("HTTP/").then_some(url),
        None => Some(url),
    }
}

/// The parameters in a URL's query, with its path.
pub fn query<'a>(text: &'a str, arena: &'a Arena) -> Option<Value<'a>> {
    let (path, query) = target(text)?.split_once('?')?;
    let members = pairs(query, arena).chain([("path", Value::Text(path))]);
    Some(Value::Object(arena.collect(members)))
}

/// The fields of a posted form, or none if `text` is no form.
pub fn form<'a>(text: &'a str, arena: &'a Arena) -> &'a [Member<'a>] {
    if is_form(text) { arena.collect(pairs(text, arena)) } else { &[] }
}

fn is_form(text: &str) -> bool {
    let is_name = |name: &str| name.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_');
    !text.contains(' ') && text.split_once('=').is_some_and(|(name, _)| is_name(name))
}

fn pairs<'a>(query: &'a str, arena: &'a Arena) -> impl Iterator<Item = Member<'a>> {
    let decoded = |text: &'a str| match scan::find(text.as_bytes(), 0, *b"%+").is_some() {
        false => text,
        true => arena.text(|out| {
            let spaced = arena.copy(text.as_bytes());
            spaced.iter_mut().for_each(|byte| *byte = if *byte == b'+' { b' ' } else { *byte });
            out.extend(percent_encoding::percent_decode(spaced));
        }),
    };
    let pairs = query.split('&').filter_map(|pair| pair.split_once('='));
    pairs.map(move |(name, value)| (decoded(name), Value::Text(decoded(value))))
}
