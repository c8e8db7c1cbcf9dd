//! What the matching rules need to know about writing systems.

use std::borrow::Cow;
use std::sync::LazyLock;

use crate::blocks;

const FIRST_HAN: char = '\u{3400}';
const LAST_HAN: char = '\u{9fff}';

pub fn is_han(c: char) -> bool {
    (FIRST_HAN..=LAST_HAN).contains(&c)
}

pub fn is_kana(c: char) -> bool {
    ('\u{3040}'..='\u{30ff}').contains(&c)
}

pub fn is_cyrillic(c: char) -> bool {
    ('\u{400}'..='\u{4ff}').contains(&c)
}

/// Whether the character's script puts no spaces between words.
pub fn is_unspaced(c: char) -> bool {
    is_han(c) || is_kana(c)
}

/// Whether the character joins its neighbours of the same kind into one word.
pub fn is_word_part(c: char) -> bool {
    !is_unspaced(c) && c.is_alphanumeric()
}

/// The simplified form of every character from `FIRST_HAN` on, from OpenCC's table.
static SIMPLIFIED: LazyLock<Vec<char>> = LazyLock::new(|| {
    let mut table: Vec<char> = (FIRST_HAN..=LAST_HAN).collect();
    for (traditional, simplified) in hanconv::RawDictionary::TSCharacters.iter() {
        if let (Ok(from), Ok(to)) = (traditional.parse(), simplified.parse())
            && is_han(from)
        {
            table[from as usize - FIRST_HAN as usize] = to;
        }
    }
    table
});

/// The text as the word lists spell it: in simplified Chinese, and with `е` for `ё`.
pub fn common_spelling(text: &str) -> Cow<'_, str> {
    let respell = |c: char| match c {
        'ё' => 'е',
        _ if is_han(c) => SIMPLIFIED[c as usize - FIRST_HAN as usize],
        _ => c,
    };
    if blocks::is_ascii(text) || text.chars().all(|c| respell(c) == c) {
        Cow::Borrowed(text)
    } else {
        text.chars().map(respell).collect()
    }
}
