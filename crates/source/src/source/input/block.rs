//! Finds bytes in text 64 at a time. Where they lie close together, that is quicker than a search for each.

use wide::u8x16;

/// 64 bytes of a text, or its last bytes and then zeros.
pub struct Block([u8; Block::BYTES]);

impl Block {
    pub const BYTES: usize = 64;

    /// The block that `bytes` start with.
    #[inline(always)]
    pub fn of(bytes: &[u8]) -> Block {
        if let Some(first) = bytes.first_chunk() {
            return Block(*first);
        }
        let mut padded = [0; Block::BYTES];
        padded[..bytes.len()].copy_from_slice(bytes);
        Block(padded)
    }

    /// A bit for each byte, from the lowest, which is set if the byte is one of the `wanted`.
    #[inline(always)]
    pub fn find<const N: usize>(&self, wanted: &[u8; N]) -> u64 {
        let mut bits = 0;
        for &lanes in self.0.as_chunks().0.iter().rev() {
            bits = bits << 16 | u64::from(bits_of(lanes, wanted));
        }
        bits
    }
}

/// Where the first of the `wanted` bytes is. For a byte that is near, this is quicker than a call to `memchr`.
#[inline(always)]
pub fn find_near<const N: usize>(bytes: &[u8], wanted: &[u8; N]) -> Option<usize> {
    let (chunks, rest) = bytes.as_chunks();
    for (index, &lanes) in chunks.iter().enumerate() {
        let bits = bits_of(lanes, wanted);
        if bits != 0 {
            return Some(16 * index + bits.trailing_zeros() as usize);
        }
    }
    rest.iter().position(|byte| wanted.contains(byte)).map(|at| 16 * chunks.len() + at)
}

#[inline(always)]
fn bits_of<const N: usize>(lanes: [u8; 16], wanted: &[u8; N]) -> u32 {
    let mut found = u8x16::splat(0);
    for &byte in wanted {
        found |= u8x16::from_array(lanes).simd_eq(u8x16::splat(byte));
    }
    found.to_bitmask()
}
