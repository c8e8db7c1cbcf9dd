//! Reads replies in RESP2.

use std::io::{self, BufRead, ErrorKind, Read};

use redis::Value;

const LONGEST_LINE: u64 = 64 << 10;
/// Redis's own limit on a key's name.
const LONGEST_STRING: i64 = 512 << 20;
const DEEPEST: usize = 8;

/// The next reply; `None` if what came is not RESP. `line` is scratch space.
pub fn read(input: &mut impl BufRead, line: &mut Vec<u8>) -> io::Result<Option<Value>> {
    read_nested(input, line, 0)
}

fn read_nested(
    input: &mut impl BufRead,
    line: &mut Vec<u8>,
    depth: usize,
) -> io::Result<Option<Value>> {
    match input.fill_buf()?.first() {
        None => return Err(ErrorKind::UnexpectedEof.into()),
        Some(b':' | b'$' | b'*' | b'+' | b'-') => {}
        Some(_) => return Ok(None),
    }
    line.clear();
    let length = input.take(LONGEST_LINE).read_until(b'\n', line)?;
    if !line.ends_with(b"\n") && (length as u64) < LONGEST_LINE {
        return Err(ErrorKind::UnexpectedEof.into());
    }
    let [kind, text @ .., b'\r', b'\n'] = line.as_slice() else {
        return Ok(None);
    };
    let number = str::from_utf8(text).ok().and_then(|it| it.parse().ok());
    Ok(match (kind, number) {
        (b':', Some(number)) => Some(Value::Int(number)),
        (b'$' | b'*', Some(-1)) => Some(Value::Nil),
        (b'$', Some(length @ 0..=LONGEST_STRING)) => {
            let mut bytes = vec![0; length as usize];
            let mut end = [0; 2];
            input.read_exact(&mut bytes)?;
            input.read_exact(&mut end)?;
            (&end == b"\r\n").then_some(Value::BulkString(bytes))
        }
        (b'*', Some(length @ 0..)) if depth < DEEPEST => (0..length)
            .map(|_| read_nested(input, line, depth + 1))
            .collect::<io::Result<Option<_>>>()?
            .map(Value::Array),
        (b'+' | b'-', _) => redis::parse_redis_value(String::from_utf8_lossy(line).as_bytes()).ok(),
        _ => None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read_all(bytes: &[u8]) -> Result<Option<Value>, ErrorKind> {
        // The smallest buffer splits every reply at every byte.
        let mut input = io::BufReader::with_capacity(1, bytes);
        read(&mut input, &mut Vec::new()).map_err(|error| error.kind())
    }

    #[test]
    fn replies_are_read_as_the_redis_crate_reads_them() {
        let reply =
            b"*6\r\n:-2\r\n$4\r\n\r\n\xff\0\r\n$-1\r\n*2\r\n$0\r\n\r\n*0\r\n+OK\r\n-ASK 1 h:2\r\n";
        assert_eq!(read_all(reply), Ok(redis::parse_redis_value(reply).ok()));
        for end in 0..reply.len() {
            assert_eq!(read_all(&reply[..end]), Err(ErrorKind::UnexpectedEof));
        }
    }

    #[test]
    fn an_error_may_quote_a_binary_name() {
        let reply = read_all(b"-ERR unknown command 'PTTL', with args '\xff'\r\n");
        assert!(matches!(reply, Ok(Some(Value::ServerError(_)))));
    }

    #[test]
    fn other_protocols_and_excesses_are_refused() {
        let (deep, long) = ("*1\r\n".repeat(99), "+".repeat(99_999));
        for reply in
            ["HTTP/1.1", "\x15\x03", ":x\r\n", "$9999999999\r\n", "$1\r\nabc", &deep, &long]
        {
            assert_eq!(read_all(reply.as_bytes()), Ok(None), "{reply:.20}");
        }
    }
}
