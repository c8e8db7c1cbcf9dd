//! Classifies text 64 bytes at a time. A class is a mask with one bit for each byte, so a byte's
//! neighbours are a shift away, and no branch depends on the text.

use std::ops::RangeInclusive;

use wide::u8x16;

const BYTES: usize = u64::BITS as usize;

/// Past the end of the text, its bytes are zero.
pub struct Block([u8x16; BYTES / 16]);

impl Block {
    #[inline(always)]
    pub fn new(bytes: &[u8; BYTES]) -> Self {
        Self(std::array::from_fn(|n| u8x16::new(bytes.as_chunks().0[n])))
    }

    #[inline(always)]
    pub fn any_of<const N: usize>(&self, wanted: [u8; N]) -> u64 {
        self.mask(|bytes| {
            let add = |found, byte| found | bytes.simd_eq(u8x16::splat(byte));
            wanted.into_iter().fold(u8x16::splat(0), add)
        })
    }

    #[inline(always)]
    pub fn within(&self, range: RangeInclusive<u8>) -> u64 {
        self.mask(|bytes| within(bytes, &range))
    }

    #[inline(always)]
    pub fn non_ascii(&self) -> u64 {
        self.mask(|bytes| bytes)
    }

    #[inline(always)]
    fn mask(&self, test: impl Fn(u8x16) -> u8x16) -> u64 {
        self.0.iter().rev().fold(0, |mask, &bytes| mask << 16 | u64::from(test(bytes).to_bitmask()))
    }
}

#[inline(always)]
pub fn within(bytes: u8x16, range: &RangeInclusive<u8>) -> u8x16 {
    let above_start = bytes - u8x16::splat(*range.start());
    above_start.min(u8x16::splat(range.end() - range.start())).simd_eq(above_start)
}

/// Less work on a sentence than `str::is_ascii`, which reads its end byte by byte.
#[inline]
pub fn is_ascii(text: &str) -> bool {
    bstr::ByteSlice::is_ascii(text.as_bytes())
}

#[inline(always)]
pub fn of(text: &str) -> impl Iterator<Item = Block> {
    text.as_bytes().chunks(BYTES).map(|chunk| {
        let mut bytes = [0; BYTES];
        bytes[..chunk.len()].copy_from_slice(chunk);
        Block::new(&bytes)
    })
}

/// Visits the offset of each byte in `class`, from left to right.
#[inline(always)]
pub fn for_each(text: &str, class: impl Fn(&Block) -> u64, mut visit: impl FnMut(usize)) {
    for (block, start) in of(text).zip((0..).step_by(BYTES)) {
        let mut mask = class(&block);
        while mask != 0 {
            visit(start + mask.trailing_zeros() as usize);
            mask &= mask - 1;
        }
    }
}

#[cfg(test)]
mod tests {
    proptest::proptest! {
        #![proptest_config(proptest::test_runner::Config { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn masks_agree_with_a_test_of_each_byte(text in "[a-e ,é退]{0,150}") {
            let mut found = Vec::new();
            let class = |block: &super::Block| block.within(b'b'..=b'd') | block.any_of(*b" ,") | block.non_ascii();
            super::for_each(&text, class, |at| found.push(at));
            let wanted = (0..text.len()).filter(|&at| !b"ae".contains(&text.as_bytes()[at]));
            assert_eq!(found, wanted.collect::<Vec<_>>());
        }
    }
}
