//! JSON as programs log it, which includes Python's `NaN` and its printed dictionaries, trailing
//! commas, and strings that were cut inside a surrogate pair.

use bumpalo::collections::Vec as ArenaVec;

use super::{Arena, Member, Value, scan};

pub const MAX_DEPTH: usize = 128;
/// Keeps the tree of a record within a few hundred megabytes, however small its values are.
const MAX_VALUES: usize = 4_000_000;

/// Why a text is not JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    Cut,
    Invalid,
    TooDeep,
    TooMany,
}

impl Fault {
    pub fn cause(self) -> &'static str {
        match self {
            Self::Cut => "the JSON is cut short",
            Self::Invalid => "not valid JSON",
            Self::TooDeep => "nested deeper than the limit of 128 levels",
            Self::TooMany => "more than the limit of 4 million values in one record",
        }
    }
}

/// Parses the value at the start of `text`, and returns it with the text after it.
pub fn parse<'a>(text: &'a str, arena: &'a Arena) -> Result<(Value<'a>, &'a str), Fault> {
    let mut parser = Parser { text, arena, members: arena.vec(32), items: arena.vec(8), values: 0 };
    let (value, end) = parser.value(0, 0)?;
    Ok((value, &text[end..]))
}

/// Whether `text` begins as an object, or a list of objects or lists, does.
pub fn begins_as_json(text: &str) -> bool {
    let mut marks = text.bytes().filter(|byte| !byte.is_ascii_whitespace());
    matches!(
        (marks.next(), marks.next()),
        (Some(b'{'), Some(b'"' | b'\'' | b'}')) | (Some(b'['), Some(b'{' | b'[' | b']'))
    )
}

#[inline(always)]
pub fn may_be_embedded(text: &str) -> bool {
    matches!(text.trim_ascii_start().as_bytes(), [b'{' | b'[' | b'"', ..])
}

/// The object or list that is the whole of `text`, under any number of layers of quoting.
#[inline]
pub fn embedded<'a>(mut text: &'a str, arena: &'a Arena) -> Option<Value<'a>> {
    for _layer in 0..3 {
        if !may_be_embedded(text) {
            break;
        }
        match parse(text, arena).ok().filter(|(_, rest)| rest.trim_ascii().is_empty())? {
            (Value::Text(inner), _) => text = inner,
            (value, _) => return Some(value),
        }
    }
    None
}

/// Its methods pass the position along rather than store it, which keeps it in a register. Each
/// returns the position after what it read.
struct Parser<'a> {
    text: &'a str,
    arena: &'a Arena,
    /// The members and items of every container that is still open.
    members: ArenaVec<'a, Member<'a>>,
    items: ArenaVec<'a, Value<'a>>,
    /// How many values the containers that are closed hold.
    values: usize,
}

type Parsed<T> = Result<(T, usize), Fault>;

/// The next byte that is not a space, and its position.
#[inline(always)]
fn peek(bytes: &[u8], mut at: usize) -> Parsed<u8> {
    loop {
        match *bytes.get(at).ok_or(Fault::Cut)? {
            0..=b' ' => at += 1,
            byte => return Ok((byte, at)),
        }
    }
}

/// Passes `mark` and, without a turn of the loop in [`peek`], the space that often follows it.
#[inline(always)]
fn pass(bytes: &[u8], at: usize, mark: u8) -> Option<usize> {
    match *bytes.get(at..)? {
        [first, second, ..] if first == mark => Some(at + 1 + usize::from(second == b' ')),
        _ => peek(bytes, at).ok().filter(|&(byte, _)| byte == mark).map(|(_, at)| at + 1),
    }
}

/// The position after `closer`, which must come next.
#[inline(always)]
fn close(bytes: &[u8], at: usize, closer: u8) -> Result<usize, Fault> {
    let (byte, at) = peek(bytes, at)?;
    if byte == closer { Ok(at + 1) } else { Err(Fault::Invalid) }
}

impl<'a> Parser<'a> {
    #[inline(always)]
    fn value(&mut self, at: usize, depth: usize) -> Parsed<Value<'a>> {
        let bytes = self.text.as_bytes();
        match peek(bytes, at)? {
            (b'{' | b'[', _) if depth == MAX_DEPTH => Err(Fault::TooDeep),
            (b'{', at) => {
                self.object(at + 1, depth + 1).map(|(members, end)| (Value::Object(members), end))
            }
            (b'[', at) => {
                self.list(at + 1, depth + 1).map(|(items, end)| (Value::List(items), end))
            }
            (_, at) => scalar(self.text, at, self.arena),
        }
    }

    fn object(&mut self, mut at: usize, depth: usize) -> Parsed<&'a [Member<'a>]> {
        let (bytes, start) = (self.text.as_bytes(), self.members.len());
        while self.values + self.members.len() < MAX_VALUES {
            let (key, end) = match peek(bytes, at)? {
                (b'"', at) => string(self.text, at + 1, self.arena)?,
                (b'\'', at) => escaped_string(self.text, at + 1, b'\'', self.arena)?,
                _ => break,
            };
            let Some(after_colon) = pass(bytes, end, b':') else {
                return peek(bytes, end).and(Err(Fault::Invalid));
            };
            let (value, end) = self.value(after_colon, depth)?;
            self.members.push((key, value));
            at = end;
            match pass(bytes, end, b',') {
                Some(next) => at = next,
                None => break,
            }
        }
        let members = Self::gather(&mut self.members, start, &mut self.values, self.arena)?;
        Ok((members, close(bytes, at, b'}')?))
    }

    fn list(&mut self, mut at: usize, depth: usize) -> Parsed<&'a [Value<'a>]> {
        let (bytes, start) = (self.text.as_bytes(), self.items.len());
        while self.values + self.items.len() < MAX_VALUES && peek(bytes, at)?.0 != b']' {
            let (item, end) = self.value(at, depth)?;
            self.items.push(item);
            at = end;
            match pass(bytes, end, b',') {
                Some(next) => at = next,
                None => break,
            }
        }
        let items = Self::gather(&mut self.items, start, &mut self.values, self.arena)?;
        Ok((items, close(bytes, at, b']')?))
    }

    /// Moves the content of a container that has ended from the stack to the arena.
    #[inline(always)]
    fn gather<T: Copy>(
        stack: &mut ArenaVec<'a, T>,
        start: usize,
        values: &mut usize,
        arena: &'a Arena,
    ) -> Result<&'a [T], Fault> {
        if *values + stack.len() >= MAX_VALUES {
            return Err(Fault::TooMany);
        }
        let content = arena.copy(&stack[start..]);
        *values += content.len();
        stack.truncate(start);
        Ok(content)
    }
}

/// The string, number or word that starts at `at`, and the position after it.
#[inline(always)]
pub fn scalar<'a>(text: &'a str, at: usize, arena: &'a Arena) -> Parsed<Value<'a>> {
    match *text.as_bytes().get(at).ok_or(Fault::Cut)? {
        b'"' => string(text, at + 1, arena).map(|(text, end)| (Value::Text(text), end)),
        b'0'..=b'9' => Ok(number(text, at)),
        _ => word(text, at, arena),
    }
}

/// Takes the characters that numbers have. Whoever needs its value finds out if it has none.
#[inline(always)]
fn number(text: &str, start: usize) -> (Value<'_>, usize) {
    let is_numeric = |byte: &&u8| matches!(byte, b'-'..=b'9' | b'+' | b'e' | b'E');
    let digits_end = scan::skip_near(text.as_bytes(), start, b'-'..=b'9');
    let end = digits_end + text.as_bytes()[digits_end..].iter().take_while(is_numeric).count();
    (Value::Number(&text[start..end]), end)
}

fn word<'a>(text: &'a str, at: usize, arena: &'a Arena) -> Parsed<Value<'a>> {
    const WORDS: [(&[u8], Value<'_>); 10] = [
        (b"null", Value::Null),
        (b"true", Value::True),
        (b"false", Value::False),
        (b"None", Value::Null),
        (b"True", Value::True),
        (b"False", Value::False),
        (b"NaN", Value::Null),
        (b"nan", Value::Null),
        (b"Infinity", Value::Null),
        (b"-Infinity", Value::Null),
    ];
    let rest = &text.as_bytes()[at..];
    match (WORDS.iter().find(|(word, _)| rest.starts_with(word)), rest) {
        (Some(&(word, value)), _) => Ok((value, at + word.len())),
        (_, [b'-', b'0'..=b'9', ..]) => Ok(number(text, at)),
        (_, [b'\'', ..]) => {
            escaped_string(text, at + 1, b'\'', arena).map(|(text, end)| (Value::Text(text), end))
        }
        _ if WORDS.iter().any(|(word, _)| word.starts_with(rest)) => Err(Fault::Cut),
        _ => Err(Fault::Invalid),
    }
}

#[inline(always)]
fn string<'a>(text: &'a str, start: usize, arena: &'a Arena) -> Parsed<&'a str> {
    match scan::find(text.as_bytes(), start, *b"\"\\").ok_or(Fault::Cut)? {
        end if text.as_bytes()[end] == b'"' => Ok((&text[start..end], end + 1)),
        _ => escaped_string(text, start, b'"', arena),
    }
}

#[inline(never)]
fn escaped_string<'a>(text: &str, start: usize, quote: u8, arena: &'a Arena) -> Parsed<&'a str> {
    let mut end = Err(Fault::Cut);
    let content = arena.text(|out| end = unescape(text.as_bytes(), start, quote, out));
    Ok((content, end?))
}

/// Decodes a string's content from `at` into `out`, and returns the position after its quote.
fn unescape(bytes: &[u8], mut at: usize, quote: u8, out: &mut Vec<u8>) -> Result<usize, Fault> {
    loop {
        at = scan::copy_until(bytes, at, [quote, b'\\'], out).ok_or(Fault::Cut)?;
        if bytes[at] == quote {
            return Ok(at + 1);
        }
        let escape = *bytes.get(at + 1).ok_or(Fault::Cut)?;
        at += 2;
        match escape {
            b'"' | b'\\' | b'/' | b'\'' => out.push(escape),
            b'n' => out.push(b'\n'),
            b't' => out.push(b'\t'),
            b'r' => out.push(b'\r'),
            b'b' => out.push(8),
            b'f' => out.push(12),
            _ => {
                let letter = code_point(bytes, &mut at, escape).ok_or(Fault::Invalid)?;
                out.extend_from_slice(letter.encode_utf8(&mut [0; 4]).as_bytes());
            }
        }
    }
}

fn code_point(bytes: &[u8], at: &mut usize, escape: u8) -> Option<char> {
    let digits = match escape {
        b'x' => 2,
        b'u' => 4,
        b'U' => 8,
        _ => return None,
    };
    let mut code = hex(bytes.get(*at..*at + digits)?)?;
    *at += digits;
    if let (0xD800..0xDC00, [b'\\', b'u', rest @ ..]) = (code, &bytes[*at..])
        && let Some(low @ 0xDC00..0xE000) = rest.get(..4).and_then(hex)
    {
        code = 0x10000 + ((code - 0xD800) << 10) + (low - 0xDC00);
        *at += 6;
    }
    Some(char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER))
}

pub fn hex(digits: &[u8]) -> Option<u32> {
    let add = |code: u32, &digit: &u8| Some(code << 4 | char::from(digit).to_digit(16)?);
    digits.iter().try_fold(0, add)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spelled(text: &str) -> Result<String, Fault> {
        let arena = Arena::default();
        parse(text, &arena).map(|(value, _)| value.to_text(&arena).to_owned())
    }

    #[test]
    fn what_python_writes_is_read() {
        assert_eq!(
            spelled(r#"{'b': None, 'a': "it's", 'c': [True, NaN, 1.50,], 'd': '\xa0'}"#).unwrap(),
            "{\"a\":\"it's\",\"b\":null,\"c\":[true,null,1.5],\"d\":\"\u{a0}\"}"
        );
        assert_eq!(spelled(r#""\ud83d\ude00 \ud83d""#).unwrap(), "😀 \u{fffd}");
    }

    #[test]
    fn faults_are_told_apart() {
        assert_eq!(spelled(r#"{"a": "b"#), Err(Fault::Cut));
        assert_eq!(spelled(r#"{"a": tr"#), Err(Fault::Cut));
        assert_eq!(spelled(r#"{"a" 1}"#), Err(Fault::Invalid));
        assert_eq!(spelled("[1,,2]"), Err(Fault::Invalid));
        assert_eq!(spelled(&"[".repeat(100_000)), Err(Fault::TooDeep));
    }
}
