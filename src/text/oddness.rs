//! Tells what a machine drew from what a person spelled, by which characters stand side by side.

/// How much of a long run decides whether it is random.
pub const GLANCE: usize = 64;

/// For each letter, those that often follow it in English, in pinyin or in programs.
const FOLLOWERS: [&str; 26] = [
    "bcdfgiklmnoprstuvwxyz",
    "abeijlorsuy",
    "acehiklorstuy",
    "abdegilorsuy",
    "abcdefgilmnopqrstuvwxy",
    "aefilortuy",
    "aeghilnorsu",
    "aeiortuy",
    "abcdefgklmnopqrstuvxz",
    "aeiosu",
    "aeinosu",
    "adefilopstuy",
    "abeilmopsuy",
    "acdefgiklnostuvy",
    "abcdfgijklmnoprstuvwxy",
    "adehiloprstuy",
    "ilu",
    "acdefgiklmnoprstuvy",
    "acehiklmnopqstuwy",
    "acehilmoprstuwy",
    "abcdefgilmnoprst",
    "aeio",
    "aehinors",
    "aceiptu",
    "aeilmnopstu",
    "aehiou",
];

/// For each ASCII character, a bit for each that would be odd after it. A table, because branches
/// on random text are mispredicted.
static ODD_AFTER: [u128; 128] = {
    const DIGITS: u128 = 0x3ff << b'0';
    const CAPITALS: u128 = 0x3ff_ffff << b'A';
    let mut table = [0; 128];
    let mut place = 0;
    while place < 26 {
        let (mut odd, mut followers) = (CAPITALS, FOLLOWERS[place].as_bytes());
        while let [letter, rest @ ..] = followers {
            odd &= !(1 << letter.to_ascii_uppercase());
            followers = rest;
        }
        let odd_small = odd << (b'a' - b'A');
        table[b'A' as usize + place] = DIGITS | odd | odd_small;
        table[b'a' as usize + place] = DIGITS | CAPITALS | odd_small;
        table[b'0' as usize + place % 10] = CAPITALS | CAPITALS << (b'a' - b'A');
        place += 1;
    }
    table
};

/// How many neighbours in `text`, which is ASCII, would be unusual in a name that a person chose.
pub fn oddities(text: &[u8]) -> usize {
    let text = &text[..text.len().min(GLANCE)];
    let (mut odd, mut small, mut capital, mut last) = (0_u64, 0_u64, 0_u64, 0);
    for (at, &byte) in text.iter().enumerate() {
        odd |= ((ODD_AFTER[usize::from(last & 127)] >> (byte & 127)) as u64 & 1) << at;
        small |= u64::from(byte.is_ascii_lowercase()) << at;
        capital |= u64::from(byte.is_ascii_uppercase()) << at;
        last = byte;
    }
    // The hump of camelCase starts a word. A small letter after two capitals seldom does.
    let humps = capital & small << 1 & small >> 1 & small >> 2;
    let after_capitals = small & capital << 1 & capital << 2;
    (odd & !humps | after_capitals).count_ones() as usize
}

fn digit_changes(word: &[u8]) -> usize {
    let changes = |pair: &&[u8]| pair[0].is_ascii_digit() != pair[1].is_ascii_digit();
    word.windows(2).filter(changes).count()
}

/// Of neighbours in random text over half are odd; in names, seldom a fifth.
pub fn is_random(text: &[u8]) -> bool {
    let text = &text[..text.len().min(GLANCE)];
    match text.len() {
        0..8 => false,
        length @ 8..12 => digit_changes(text) >= 3 && oddities(text) * 2 >= length,
        length @ 12..20 => oddities(text) * 5 >= length * 2 || digit_changes(text) >= 5,
        length => oddities(text) * 4 >= length || digit_changes(text) >= 5,
    }
}

/// Whether a word that is too short for [`super::find`] still mixes letters and digits as only
/// an id does. Prose has such words (`b2b2c`, `RTX4090Ti`); names of keys seldom do.
pub fn is_short_id(word: &str) -> bool {
    let word = word.as_bytes();
    word.len() >= 5 && digit_changes(word) >= 2 && oddities(word) * 3 >= word.len()
}
