//! What loggers write in place of text that they hid or cut.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use crate::logs::syntax::names;

/// Whether the whole of `text` stands for something that was not logged.
#[inline(always)]
pub fn is_redaction(text: &str) -> bool {
    let may_be = matches!(
        text.as_bytes(),
        [..=b' ' | b'[' | b'<' | b'(' | b'_' | b'*' | b'@' | b'r' | b'R', ..] | [_, _, b':', ..]
    );
    may_be && is_stand_in(text)
}

fn is_stand_in(text: &str) -> bool {
    const WORDS: [&str; 9] = [
        "redacted",
        "filtered",
        "masked",
        "hidden",
        "omitted",
        "removed",
        "scrubbed",
        "truncated",
        "not logged",
    ];
    let text = text.trim_ascii();
    match text.as_bytes() {
        bytes if bytes.len() > 500 => false,
        [b'[', .., b']'] | [b'<', .., b'>'] | [b'(', .., b')'] | [b'_', .., b'_']
            if text.len() < 80 =>
        {
            let inner = text[1..text.len() - 1].to_ascii_lowercase();
            let is_one_note = !inner.contains([']', '>', ')', '?']);
            inner.bytes().all(|byte| byte == b'*')
                || is_one_note && WORDS.iter().any(|word| inner.contains(word))
        }
        [b'*', b'*', b'*', ..] => text.bytes().all(|byte| byte == b'*'),
        [b'r' | b'R', ..] => names::is_among(text, &["redacted", "redacted-by-litellm"]),
        [b's', b'3', b':', b'/', ..] | [b'g', b's', b':', b'/', ..] | [b'@', b'@', b'@', ..] => {
            !text.contains(' ')
        }
        _ => false,
    }
}

/// Whether a logger cut `text`, or put a placeholder for an image in it.
#[inline]
pub fn is_cut(text: &str) -> bool {
    static TRUNCATED: LazyLock<Finder> = LazyLock::new(|| Finder::new("runcated"));
    let is_note = |at: usize| {
        let before = text[..at].trim_end_matches(['t', 'T']).trim_ascii_end();
        before.ends_with(['[', '(', '<', '…'])
            || ["...", "litellm_", "base64_data"].iter().any(|lead| before.ends_with(lead))
    };
    TRUNCATED.find(text.as_bytes()).is_some() && TRUNCATED.find_iter(text.as_bytes()).any(is_note)
        || text.ends_with("[TRUNCATED]")
}

/// Whether an attachment holds a placeholder rather than its data.
pub fn is_placeholder(attachment: &str) -> bool {
    attachment.len() < 1000
        && ["@@@langfuseMedia", "REDACTED", "redacted"].iter().any(|mark| attachment.contains(mark))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markers_are_told_from_questions() {
        for text in [
            "redacted-by-litellm",
            "__REDACTED__",
            "[Redacted]",
            "<hidden>",
            "****",
            "s3://logs/a.json",
        ] {
            assert!(is_redaction(text), "{text}");
        }
        for text in [
            "Why is my name redacted?",
            "[REDACTED] owes me [REDACTED]",
            "(Any hidden fees?)",
            "**hidden fees**",
            "removed",
        ] {
            assert!(!is_redaction(text), "{text}");
        }
        assert!(
            is_cut("a... (litellm_truncated skipped 9 chars) ...b") && is_cut("abc...[truncated]")
        );
        assert!(!is_cut("Why is my output truncated?"));
    }
}
