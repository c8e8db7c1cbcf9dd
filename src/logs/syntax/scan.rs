//! Searches for delimiters. Most lie a few bytes away, where calling `memchr` costs more than the
//! search itself.

use wide::u8x16;

const BLOCK: usize = 16;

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
    bytes.get(at..)?.first_chunk()
}

/// The position of the first of `needles` at or after `from`.
#[inline(always)]
pub fn find<const N: usize>(bytes: &[u8], from: usize, needles: [u8; N]) -> Option<usize> {
    let mut at = from;
    while let Some(block) = block_at(bytes, at) {
        let offset = first_in(block, needles);
        if offset < BLOCK {
            return Some(at + offset);
        }
        at += BLOCK;
        if N <= 3 && at - from == 3 * BLOCK {
            break;
        }
    }
    let rest = bytes.get(at..)?;
    let offset = match needles[..] {
        [a] => memchr::memchr(a, rest),
        [a, b] => memchr::memchr2(a, b, rest),
        [a, b, c] => memchr::memchr3(a, b, c, rest),
        _ => rest.iter().position(|byte| needles.contains(byte)),
    };
    Some(at + offset?)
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

pub fn count_lines(bytes: &[u8]) -> u32 {
    memchr::memchr_iter(b'\n', bytes).count() as u32
}
