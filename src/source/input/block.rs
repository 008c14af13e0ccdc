//! Finds bytes in text 64 at a time. Where they lie close together, that is quicker than a search for each.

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

    /// A bit for each byte, from the lowest, which is set if the byte `is_wanted`.
    #[inline(always)]
    pub fn find(&self, is_wanted: impl Fn(u8) -> bool) -> u64 {
        /// Multiplying by this gathers the lowest bits of a word's bytes in its top byte.
        const GATHER: u64 = 0x0102_0408_1020_4080;
        // The compiler makes vector instructions of this loop.
        let mut found = [0; Block::BYTES];
        for (found, &byte) in found.iter_mut().zip(&self.0) {
            *found = u8::from(is_wanted(byte));
        }
        let mut bits = 0;
        for (index, word) in found.as_chunks().0.iter().enumerate() {
            bits |= u64::from_le_bytes(*word).wrapping_mul(GATHER) >> 56 << (8 * index);
        }
        bits
    }
}
