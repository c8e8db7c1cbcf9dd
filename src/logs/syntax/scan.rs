//! Searches for delimiters. Most lie a few bytes away, where calling `memchr` costs more than the
//! search itself.

use std::ops::RangeInclusive;

use wide::u8x16;

use crate::blocks::{self, Block};

const BLOCK: usize = 16;
/// What is looked at in one step past the first block.
const STRIDE: usize = 64;

/// One bit for each byte of `block` that is among `needles`.
#[inline(always)]
fn marks<const N: usize>(block: &[u8; BLOCK], needles: [u8; N]) -> u32 {
    let block = u8x16::new(*block);
    let add = |found, needle| found | block.simd_eq(u8x16::splat(needle));
    needles.into_iter().fold(u8x16::splat(0), add).to_bitmask()
}

/// The position of the first of `needles` in the block at `at`.
#[inline(always)]
fn find_near<const N: usize>(bytes: &[u8], at: usize, needles: [u8; N]) -> Option<usize> {
    let found = marks(bytes.get(at..at + BLOCK)?.first_chunk()?, needles);
    (found != 0).then(|| at + found.trailing_zeros() as usize)
}

/// The position of the first of `needles` at or after `from`.
#[inline(always)]
pub fn find<const N: usize>(bytes: &[u8], from: usize, needles: [u8; N]) -> Option<usize> {
    find_near(bytes, from, needles).or_else(|| find_far(bytes, from, needles))
}

fn find_far<const N: usize>(bytes: &[u8], from: usize, needles: [u8; N]) -> Option<usize> {
    let (strides, tail) = bytes.get(from..)?.as_chunks::<STRIDE>();
    for (stride, start) in strides.iter().zip((from..).step_by(STRIDE)) {
        let found = Block::new(stride).any_of(needles);
        if found != 0 {
            return Some(start + found.trailing_zeros() as usize);
        }
    }
    let start = bytes.len() - tail.len();
    let mut blocks = (start..bytes.len()).step_by(BLOCK);
    blocks.find_map(|at| find_near(bytes, at, needles)).or_else(|| {
        let rest = tail.as_chunks::<BLOCK>().1;
        Some(bytes.len() - rest.len() + rest.iter().position(|byte| needles.contains(byte))?)
    })
}

/// Passes bytes within `range`, but no more than one block of them.
#[inline(always)]
pub fn skip_near(bytes: &[u8], at: usize, range: RangeInclusive<u8>) -> usize {
    let block = bytes.get(at..).and_then(<[u8]>::first_chunk);
    let inside = block.map_or(0, |&block| blocks::within(u8x16::new(block), &range).to_bitmask());
    at + inside.trailing_ones() as usize
}

/// Like [`find`], and appends the bytes that it passed to `out`.
#[inline(always)]
pub fn copy_until<const N: usize>(
    bytes: &[u8],
    from: usize,
    needles: [u8; N],
    out: &mut Vec<u8>,
) -> Option<usize> {
    if let Some(end) = find_near(bytes, from, needles) {
        // A copy of fixed size is one instruction.
        out.extend_from_slice(&bytes[from..from + BLOCK]);
        out.truncate(out.len() - BLOCK + (end - from));
        return Some(end);
    }
    let end = find_far(bytes, from, needles)?;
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
