//! What can vary in a key's name.

use serde::{Deserialize, Serialize};

use super::is_separator;

/// The kind of a placeholder in a pattern.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Slot {
    Int,
    /// Nine digits or more, until the sample shows whether they are times, addresses or numbers.
    Digits,
    Epoch,
    Time,
    Date,
    /// The number of the current minute, hour or day, as counters use it.
    Window,
    Uuid,
    Ulid,
    Hex,
    Token,
    Address,
    Email,
    Phone,
    Card,
    Ip,
    Text,
    Binary,
    /// A word or phrase that varies among siblings.
    Word,
    /// Several such words, with slashes between them.
    Path,
    /// Whatever is left of a name that is too long or too varied to follow.
    Rest,
}

/// In the order of the variants.
const PLACEHOLDERS: [(Slot, &str); 20] = [
    (Slot::Int, "{int}"),
    (Slot::Digits, "{digits}"),
    (Slot::Epoch, "{epoch}"),
    (Slot::Time, "{time}"),
    (Slot::Date, "{date}"),
    (Slot::Window, "{window}"),
    (Slot::Uuid, "{uuid}"),
    (Slot::Ulid, "{ulid}"),
    (Slot::Hex, "{hex}"),
    (Slot::Token, "{token}"),
    (Slot::Address, "{address}"),
    (Slot::Email, "{email}"),
    (Slot::Phone, "{phone}"),
    (Slot::Card, "{card}"),
    (Slot::Ip, "{ip}"),
    (Slot::Text, "{text}"),
    (Slot::Binary, "{binary}"),
    (Slot::Word, "{word}"),
    (Slot::Path, "{path}"),
    (Slot::Rest, "{rest}"),
];

const FIRST_SIGN: u32 = 0xe000;

impl Slot {
    /// How many sibling words show that they are values.
    pub const FEWEST_WORDS: usize = 8;

    /// The first byte of every sign in UTF-8.
    pub(crate) const LEAD_BYTE: u8 = 0xee;

    /// How a pattern writes it.
    pub fn placeholder(self) -> &'static str {
        PLACEHOLDERS[self as usize].1
    }

    /// The slot whose placeholder `text` starts with.
    pub fn starting(text: &[u8]) -> Option<Self> {
        text.first().filter(|&&first| first == b'{')?;
        let found = (PLACEHOLDERS.iter()).find(|(_, name)| text.starts_with(name.as_bytes()));
        found.map(|&(slot, _)| slot)
    }

    /// The character that stands for it in a shape.
    pub(crate) fn sign(self) -> char {
        char::from_u32(FIRST_SIGN + self as u32).unwrap_or_default()
    }

    pub(crate) fn of(sign: char) -> Option<Self> {
        let place = u32::from(sign).checked_sub(FIRST_SIGN)?;
        PLACEHOLDERS.get(place as usize).map(|&(slot, _)| slot)
    }

    /// Whether it is known by its looks, and not inferred.
    pub(crate) fn is_id(self) -> bool {
        !matches!(self, Self::Word | Self::Path | Self::Rest)
    }

    /// Whether it could hold a time or something random.
    pub(crate) fn may_be_volatile(self) -> bool {
        matches!(
            self,
            Self::Digits
                | Self::Epoch
                | Self::Time
                | Self::Address
                | Self::Uuid
                | Self::Ulid
                | Self::Hex
                | Self::Token
        )
    }

    /// The fewest bytes that a value has.
    pub(crate) fn shortest(self) -> usize {
        match self {
            Self::Digits | Self::Epoch | Self::Time => 8,
            _ => 1,
        }
    }

    /// Whether a value may hold this byte.
    pub(crate) fn allows(self, byte: u8) -> bool {
        match self {
            Self::Int | Self::Digits | Self::Epoch | Self::Window => {
                matches!(byte, b'0'..=b'9' | b'-' | b'.')
            }
            Self::Phone | Self::Card => matches!(byte, b'0'..=b'9' | b' ' | b'_' | b'('..=b'.'),
            Self::Time | Self::Date => !is_separator(byte) || b":/,".contains(&byte),
            Self::Uuid => byte.is_ascii_hexdigit() || b"-_".contains(&byte),
            Self::Hex | Self::Address => byte.is_ascii_hexdigit() || byte == b'x',
            Self::Ip => byte.is_ascii_hexdigit() || b".:-_".contains(&byte),
            Self::Ulid => byte.is_ascii_alphanumeric(),
            Self::Token => byte.is_ascii_alphanumeric() || b"-_+/=.".contains(&byte),
            Self::Email | Self::Word => !is_separator(byte),
            Self::Path => !is_separator(byte) || byte == b'/',
            Self::Text | Self::Binary | Self::Rest => true,
        }
    }
}
