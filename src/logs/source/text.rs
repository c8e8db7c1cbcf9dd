//! A file as UTF-8 with `\n` line ends, however it was saved.

use std::io::{self, Read};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::files::{self, Stream};

/// How much text the guess of an encoding looks at.
const EVIDENCE_BYTES: usize = 32 << 10;

pub struct Text {
    stream: Stream,
    /// All was ASCII so far, so the encoding is still open.
    is_undecided: bool,
    /// Whether lines end in a bare `\r`, once a line has ended.
    has_bare_returns: Option<bool>,
    is_finished: bool,
    pub guessed: Option<&'static Encoding>,
}

impl Text {
    pub fn new(mut stream: Stream, given: Option<&'static Encoding>) -> io::Result<Self> {
        let head = files::peek(&mut stream)?;
        let encoding = match Encoding::for_bom(&head) {
            Some((encoding, length)) => {
                stream.read_exact(&mut vec![0; length]).map(|()| Some(encoding))?
            }
            None => given.or(match head[..] {
                [1..=255, 0, 1..=255, 0, ..] => Some(UTF_16LE),
                [0, 1..=255, 0, 1..=255, ..] => Some(UTF_16BE),
                _ => None,
            }),
        };
        let mut text = Self {
            stream,
            is_undecided: encoding.is_none(),
            has_bare_returns: None,
            is_finished: false,
            guessed: None,
        };
        if let Some(encoding) = encoding.filter(|&encoding| encoding != UTF_8) {
            text.decode_as(encoding);
        }
        Ok(text)
    }

    pub fn is_finished(&self) -> bool {
        self.is_finished
    }

    fn decode_as(&mut self, encoding: &'static Encoding) {
        let raw = std::mem::replace(&mut self.stream, Box::new(io::empty()));
        self.stream = Box::new(DecodeReaderBytesBuilder::new().encoding(Some(encoding)).build(raw));
    }

    /// Reads until `buffer` holds `size` bytes or the file ends.
    pub fn fill(&mut self, buffer: &mut Vec<u8>, size: usize) -> io::Result<()> {
        let start = buffer.len();
        if self.is_finished || start >= size {
            return Ok(());
        }
        buffer.reserve(size - start);
        (&mut self.stream).take((size - start) as u64).read_to_end(buffer)?;
        if self.is_undecided && !buffer[start..].is_ascii() {
            self.is_undecided = false;
            self.guessed = legacy_encoding(&buffer[start..]);
            if let Some(encoding) = self.guessed {
                files::put_back(buffer.split_off(start), &mut self.stream);
                self.decode_as(encoding);
                return self.fill(buffer, size);
            }
        }
        self.is_finished = buffer.len() < size;
        let new = &mut buffer[start..];
        self.has_bare_returns = self.has_bare_returns.or_else(|| {
            let end = memchr::memchr2(b'\r', b'\n', new)?;
            new[end..].iter().find(|&&byte| byte != b'\r').map(|&byte| byte != b'\n').or(Some(true))
        });
        if self.has_bare_returns == Some(true) {
            new.iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
        }
        Ok(())
    }
}

/// The likeliest encoding, unless most lines that are not ASCII are UTF-8.
fn legacy_encoding(bytes: &[u8]) -> Option<&'static Encoding> {
    // A character that is merely cut off at the end is no fault.
    let is_foreign = |bytes: &&[u8]| {
        simdutf8::compat::from_utf8(bytes).is_err_and(|error| error.error_len().is_some())
    };
    if !is_foreign(&bytes) {
        return None;
    }
    let lines = bytes.split_inclusive(|&byte| byte == b'\n').filter(|line| !line.is_ascii());
    let (foreign, valid): (Vec<_>, Vec<_>) = lines.partition(is_foreign);
    (foreign.len() > valid.len()).then(|| {
        let evidence = foreign.concat();
        let start = Encoding::ascii_valid_up_to(&evidence).saturating_sub(2);
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(&evidence[start..evidence.len().min(start + EVIDENCE_BYTES)], false);
        detector.guess(None, Utf8Detection::Deny)
    })
}
