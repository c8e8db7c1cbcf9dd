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
    let mut parser = Parser {
        text,
        at: 0,
        arena,
        members: arena.vec(32),
        items: arena.vec(8),
        values: 0,
    };
    let value = parser.value(0)?;
    Ok((value, &text[parser.at..]))
}

/// Whether `text` begins as an object, or a list of objects or lists, does.
pub fn begins_as_json(text: &str) -> bool {
    let mut marks = text.bytes().filter(|byte| !byte.is_ascii_whitespace());
    matches!(
        (marks.next(), marks.next()),
        (Some(b'{'), Some(b'"' | b'\'' | b'}')) | (Some(b'['), Some(b'{' | b'[' | b']'))
    )
}

/// The object or list that is the whole of `text`, under any number of layers of quoting.
#[inline]
pub fn embedded<'a>(mut text: &'a str, arena: &'a Arena) -> Option<Value<'a>> {
    for _layer in 0..3 {
        if !matches!(
            text.trim_ascii_start().as_bytes().first()?,
            b'{' | b'[' | b'"'
        ) {
            break;
        }
        match parse(text, arena)
            .ok()
            .filter(|(_, rest)| rest.trim_ascii().is_empty())?
        {
            (Value::Text(inner), _) => text = inner,
            (value, _) => return Some(value),
        }
    }
    None
}

struct Parser<'a> {
    text: &'a str,
    at: usize,
    arena: &'a Arena,
    /// The members and items of every container that is still open.
    members: ArenaVec<'a, Member<'a>>,
    items: ArenaVec<'a, Value<'a>>,
    values: usize,
}

impl<'a> Parser<'a> {
    /// Moves to the next byte that is not a space.
    #[inline(always)]
    fn peek(&mut self) -> Result<u8, Fault> {
        loop {
            match self.text.as_bytes().get(self.at) {
                Some(&byte) if byte > b' ' => return Ok(byte),
                Some(_) => self.at += 1,
                None => return Err(Fault::Cut),
            }
        }
    }

    #[inline(always)]
    fn value(&mut self, depth: usize) -> Result<Value<'a>, Fault> {
        match self.peek()? {
            quote @ (b'"' | b'\'') => self.string(quote).map(Value::Text),
            b'{' | b'[' if depth == MAX_DEPTH => Err(Fault::TooDeep),
            b'{' => self.object(depth + 1).map(Value::Object),
            b'[' => self.list(depth + 1).map(Value::List),
            _ => self.word(),
        }
    }

    fn object(&mut self, depth: usize) -> Result<&'a [Member<'a>], Fault> {
        let start = self.members.len();
        self.at += 1;
        loop {
            let key = match self.peek()? {
                quote @ (b'"' | b'\'') => self.string(quote)?,
                b'}' => break,
                _ => return Err(Fault::Invalid),
            };
            if self.peek()? != b':' {
                return Err(Fault::Invalid);
            }
            self.at += 1;
            let value = self.value(depth)?;
            self.members.push((key, value));
            self.pass_comma(b'}')?;
        }
        self.at += 1;
        let members = self.arena.copy(&self.members[start..]);
        self.members.truncate(start);
        Ok(members)
    }

    fn list(&mut self, depth: usize) -> Result<&'a [Value<'a>], Fault> {
        let start = self.items.len();
        self.at += 1;
        while self.peek()? != b']' {
            let item = self.value(depth)?;
            self.items.push(item);
            self.pass_comma(b']')?;
        }
        self.at += 1;
        let items = self.arena.copy(&self.items[start..]);
        self.items.truncate(start);
        Ok(items)
    }

    #[inline(always)]
    fn pass_comma(&mut self, closer: u8) -> Result<(), Fault> {
        self.values += 1;
        match self.peek()? {
            _ if self.values > MAX_VALUES => return Err(Fault::TooMany),
            b',' => self.at += 1,
            byte if byte != closer => return Err(Fault::Invalid),
            _ => {}
        }
        Ok(())
    }

    #[inline(always)]
    fn word(&mut self) -> Result<Value<'a>, Fault> {
        let rest = &self.text[self.at..];
        let is_end = |byte: u8| matches!(byte, 0..=b' ' | b',' | b'}' | b']');
        let word = &rest[..rest.bytes().position(is_end).unwrap_or(rest.len())];
        self.at += word.len();
        let is_numeric = |byte: &u8| matches!(byte, b'0'..=b'9' | b'.' | b'-' | b'+' | b'e' | b'E');
        match word.as_bytes() {
            b"null" | b"None" | b"NaN" | b"nan" | b"Infinity" | b"-Infinity" => Ok(Value::Null),
            b"true" | b"True" => Ok(Value::Bool(true)),
            b"false" | b"False" => Ok(Value::Bool(false)),
            [b'0'..=b'9' | b'-', digits @ ..] if digits.iter().all(is_numeric) => {
                Ok(Value::Number(word))
            }
            _ if self.at == self.text.len() => Err(Fault::Cut),
            _ => Err(Fault::Invalid),
        }
    }

    #[inline(always)]
    fn string(&mut self, quote: u8) -> Result<&'a str, Fault> {
        let (bytes, start) = (self.text.as_bytes(), self.at + 1);
        let end = scan::find(bytes, start, [quote, b'\\']).ok_or(Fault::Cut)?;
        if bytes[end] != quote {
            return self.escaped_string(quote);
        }
        self.at = end + 1;
        Ok(&self.text[start..end])
    }

    #[inline(never)]
    fn escaped_string(&mut self, quote: u8) -> Result<&'a str, Fault> {
        let mut end = Err(Fault::Cut);
        let text = self
            .arena
            .text(|out| end = unescape(self.text.as_bytes(), self.at + 1, quote, out));
        self.at = end?;
        Ok(text)
    }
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
