//! Container runtimes wrap each line of output, and split long ones into pieces.

use crate::logs::syntax::{Arena, Value, json};

/// A piece whose stream stays silent for this many lines was left by a process that died.
const PATIENCE: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Runtime {
    Docker,
    Kubernetes,
}

pub struct Piece<'a> {
    pub text: &'a str,
    pub time: &'a str,
    /// 0 for stdout and 1 for stderr.
    pub stream: usize,
    /// It ends a line of output.
    pub is_final: bool,
}

impl Runtime {
    /// The runtime that wrote one of the first lines of `text`. Where Docker's lines were stripped
    /// of their line ends, a shipper has joined the pieces already.
    pub fn of(text: &str) -> Option<Self> {
        let arena = Arena::default();
        let lines = || text.lines().take(40).filter(|line| line.contains("std"));
        [Self::Kubernetes, Self::Docker].into_iter().find(|runtime| {
            let pieces: Vec<_> = lines().map_while(|line| runtime.piece(line, &arena)).collect();
            pieces.iter().any(|piece| piece.is_final)
                || pieces.first().is_some_and(|piece| piece.text.len() >= 16 << 10)
        })
    }

    pub fn piece<'a>(self, line: &'a str, arena: &'a Arena) -> Option<Piece<'a>> {
        let (time, stream, text, is_final) = match self {
            Self::Docker => {
                let record = json::parse(line, arena).ok()?.0;
                let Value::Text(text) = record.get("log") else {
                    return None;
                };
                let time = record.get("time").scalar().unwrap_or("");
                (time, record.get("stream").scalar()?, text, text.ends_with('\n'))
            }
            Self::Kubernetes => {
                let mut words = line.trim_end_matches(['\r', '\n']).splitn(4, ' ');
                let (time, stream) = (words.next()?, words.next()?);
                let tag = words.next().filter(|tag| tag.starts_with(['P', 'F']))?;
                (time, stream, words.next().unwrap_or(""), tag.starts_with('F'))
            }
        };
        let stream = ["stdout", "stderr"].iter().position(|name| *name == stream)?;
        Some(Piece { text, time, stream, is_final })
    }

    /// The last line end at which no line of output is half written.
    pub fn end_of_records(self, bytes: &[u8]) -> usize {
        let ends: Vec<_> = memchr::memchr_iter(b'\n', bytes).map(|end| end + 1).collect();
        let (mut waiting, mut clean_end, mut start) = ([None; 2], 0, 0);
        for (index, end) in ends.into_iter().enumerate() {
            let (stream, is_final) = self.glance(&bytes[start..end]);
            waiting[stream] = (!is_final).then_some(index);
            if waiting.iter().flatten().all(|since| index - since > PATIENCE) {
                clean_end = end;
            }
            start = end;
        }
        clean_end
    }

    /// A line's stream, and whether it is final, without the cost of parsing it.
    fn glance(self, line: &[u8]) -> (usize, bool) {
        match self {
            Self::Docker => {
                // Quotes inside the text are escaped, so these can only be Docker's own.
                let is_escape = |at: usize| {
                    line[..at].iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 0
                };
                let is_final = memchr::memmem::rfind(line, br#"\n""#).is_some_and(is_escape);
                (usize::from(memchr::memmem::find(line, br#""stderr""#).is_some()), is_final)
            }
            Self::Kubernetes => {
                let mut words = line.split(|&byte| byte == b' ').skip(1);
                (
                    usize::from(words.next() == Some(b"stderr")),
                    words.next().is_none_or(|tag| !tag.starts_with(b"P")),
                )
            }
        }
    }
}
