//! Searches for delimiters. Most lie a few bytes away, where calling `memchr` costs more than the
//! search itself.

use wide::u8x16;

const BLOCK: usize = 16;
/// Past this many blocks, `memchr` and its wider vectors take over.
const NEAR_BLOCKS: usize = 5;

/// The position in `block` of the first of `needles`, or the block's length.
#[inline(always)]
fn first_in<const N: usize>(block: &[u8; BLOCK], needles: [u8; N]) -> usize {
    let block = u8x16::new(*block);
    let mut found = u8x16::splat(0);
    for needle in needles {
        found |= block.simd_eq(u8x16::splat(needle));
    }
    (found.to_bitmask() | 1 << BLOCK).trailing_zeros() as usize
}

#[inline(always)]
fn block_at(bytes: &[u8], at: usize) -> Option<&[u8; BLOCK]> {
    bytes.get(at..at + BLOCK)?.first_chunk()
}

/// The position of the first of `needles` at or after `from`.
#[inline(always)]
pub fn find<const N: usize>(bytes: &[u8], from: usize, needles: [u8; N]) -> Option<usize> {
    match block_at(bytes, from).map(|block| first_in(block, needles)) {
        Some(offset @ ..BLOCK) => Some(from + offset),
        _ => find_far(bytes, from, needles),
    }
}

fn find_far<const N: usize>(bytes: &[u8], from: usize, needles: [u8; N]) -> Option<usize> {
    let (blocks, tail) = bytes.get(from..)?.as_chunks();
    for (index, block) in blocks.iter().enumerate() {
        let offset = first_in(block, needles);
        let at = from + index * BLOCK + offset;
        match needles[..] {
            _ if offset < BLOCK => return Some(at),
            [a] if index == NEAR_BLOCKS => return Some(at + memchr::memchr(a, &bytes[at..])?),
            [a, b] if index == NEAR_BLOCKS => {
                return Some(at + memchr::memchr2(a, b, &bytes[at..])?);
            }
            [a, b, c] if index == NEAR_BLOCKS => {
                return Some(at + memchr::memchr3(a, b, c, &bytes[at..])?);
            }
            _ => {}
        }
    }
    Some(bytes.len() - tail.len() + tail.iter().position(|byte| needles.contains(byte))?)
}

/// Like [`find`], and appends the bytes that it passed to `out`.
#[inline(always)]
pub fn copy_until<const N: usize>(
    bytes: &[u8],
    from: usize,
    needles: [u8; N],
    out: &mut Vec<u8>,
) -> Option<usize> {
    if let Some(block) = block_at(bytes, from) {
        let offset = first_in(block, needles);
        if offset < BLOCK {
            // A copy of fixed size is one instruction.
            out.extend_from_slice(block);
            out.truncate(out.len() - BLOCK + offset);
            return Some(from + offset);
        }
    }
    let end = find(bytes, from, needles)?;
    out.extend_from_slice(&bytes[from..end]);
    Some(end)
}

/// The position after `expected`, if that stands at `at`.
#[inline(always)]
pub fn pass(bytes: &[u8], at: usize, expected: &[u8]) -> Option<usize> {
    let found = bytes.get(at..at + expected.len())?;
    let is_equal = match expected.len() {
        8..=16 => ends_agree::<8>(found, expected),
        17..=32 => ends_agree::<16>(found, expected),
        _ => found == expected,
    };
    is_equal.then_some(at + expected.len())
}

/// Compares up to twice `N` bytes without a call.
#[inline(always)]
fn ends_agree<const N: usize>(a: &[u8], b: &[u8]) -> bool {
    a.first_chunk::<N>() == b.first_chunk() && a.last_chunk::<N>() == b.last_chunk()
}

pub fn count_lines(bytes: &[u8]) -> u32 {
    memchr::memchr_iter(b'\n', bytes).count() as u32
}
