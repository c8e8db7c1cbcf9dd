//! Secrets that only the words before them give away.

use super::cursor::run;

const LONGEST: usize = 128;
/// What follows one of these and `=`, `:` or "is" may be a password.
const LABELS: [&str; 9] =
    ["password", "passwd", "passcode", "pwd", "secret", "pin", "密码", "пароль", "Пароль"];
/// These name a secret only as a parameter.
const PARAMETERS: [&str; 8] =
    ["token", "apikey", "api_key", "api-key", "access_key", "pass", "auth", "signature"];
const CARD_CODES: [&[u8]; 2] = [b"cvv", b"cvc"];

/// The length of the password at the start of `text`, if `before` announces one.
pub fn find(before: &[u8], text: &[u8]) -> Option<usize> {
    let text = &text[..text.len().min(LONGEST)];
    if before.ends_with(b"://") || before.ends_with(b"://:") {
        let authority = &text[..run(text, |byte| !b"/ \n".contains(byte))];
        return memchr::memrchr(b'@', authority);
    }
    // `curl -u ann:secret`
    if before.ends_with(b" -u ") || before.ends_with(b" --user ") {
        let login = &text[..run(text, u8::is_ascii_graphic)];
        return login.contains(&b':').then_some(login.len());
    }
    let word = before.trim_ascii_end().strip_suffix(b":").unwrap_or(before.trim_ascii_end());
    if word
        .last_chunk::<3>()
        .is_some_and(|end| CARD_CODES.iter().any(|it| end.eq_ignore_ascii_case(it)))
    {
        return Some(run(text, u8::is_ascii_digit)).filter(|digits| (3..=4).contains(digits));
    }
    let unquoted = before.strip_suffix(b"\"").or(before.strip_suffix(b"'")).unwrap_or(before);
    let (label, is_assigned) = match unquoted.trim_ascii_end() {
        [label @ .., b'='] => (label, true),
        [label @ .., b':'] | [label @ .., b' ', b'i', b's'] => (label, false),
        label @ [.., 0x80..=0xff] => {
            let joints = ["是", "为", "："].map(str::as_bytes);
            (joints.iter().find_map(|joint| label.strip_suffix(*joint)).unwrap_or(label), false)
        }
        _ => return None,
    };
    let label = label.strip_suffix(b"\"").unwrap_or(label).trim_ascii_end();
    let ends_label = |name: &&str| {
        label.len().checked_sub(name.len()).is_some_and(|start| {
            // `pin` and `pass` end other words too.
            label[start..].eq_ignore_ascii_case(name.as_bytes())
                && (name.len() > 4 || !label[..start].last().is_some_and(u8::is_ascii_alphabetic))
        })
    };
    if !(LABELS.iter().any(ends_label) || (is_assigned && PARAMETERS.iter().any(ends_label))) {
        return None;
    }
    let value = &text[..value_length(text)];
    // "My password is wrong" holds none, nor do the keys `password:reset` and `pin:7`.
    let is_word = value.iter().all(|byte| byte.is_ascii_alphabetic() || b"-_".contains(byte));
    let is_id =
        before.ends_with(b":") && label.is_ascii() && !value.iter().any(u8::is_ascii_alphabetic);
    (is_assigned || !(is_word || is_id || value.len() < 4)).then_some(value.len())
}

/// Up to a space, a quote, the next field or parameter, or the punctuation that ends a sentence.
fn value_length(text: &[u8]) -> usize {
    let value = &text[..run(text, |byte| byte.is_ascii_graphic() && !b"\"',;:".contains(byte))];
    let is_parameter = |&at: &usize| value[at] == b'&' && value[at..].contains(&b'=');
    let value = &value[..(0..value.len()).find(is_parameter).unwrap_or(value.len())];
    let ending = value.iter().rev().take_while(|byte| b".?)".contains(byte)).count();
    let is_word =
        value.strip_suffix(b"!").is_some_and(|word| word.iter().all(u8::is_ascii_lowercase));
    value.len() - ending - usize::from(is_word)
}
