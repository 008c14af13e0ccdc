//! Text as the content of an XML element, with Excel's escapes.

use wide::u8x16;

use crate::table::starts_excel_escape;

/// How many bytes are checked at once.
const STRIDE: usize = 16;

/// Appends UTF-8 text as the content of an element.
#[inline(always)]
pub fn push_text(out: &mut Vec<u8>, text: &[u8]) {
    let mut found = escapable(last_stride(text));
    for &stride in text.as_chunks().0 {
        found |= escapable(stride);
    }
    if found == 0 { out.extend_from_slice(text) } else { push_escaped(out, text) }
}

/// A bit for each byte, from the lowest, that can start something to escape. 0xEF starts U+FFFE and U+FFFF.
#[inline(always)]
fn escapable(stride: [u8; STRIDE]) -> u32 {
    let bytes = u8x16::from_array(stride);
    let mut found = bytes.min(u8x16::splat(b' ' - 1)).simd_eq(bytes);
    for special in [b'<', b'>', b'&', b'_', 0xEF] {
        found |= bytes.simd_eq(u8x16::splat(special));
    }
    found.to_bitmask()
}

/// A text's last bytes. A shorter text gives all of its own, in parts that overlap, which takes no loop.
#[inline(always)]
fn last_stride(text: &[u8]) -> [u8; STRIDE] {
    let (length, mut stride) = (text.len(), [b' '; STRIDE]);
    match length {
        0 => {}
        1..4 => stride[..3].copy_from_slice(&[text[0], text[length / 2], text[length - 1]]),
        4..STRIDE => {
            let second = length / 8 * 4;
            for (part, start) in stride.chunks_mut(4).zip([0, second, length - 4 - second, length - 4]) {
                part.copy_from_slice(&text[start..start + 4]);
            }
        }
        STRIDE.. => stride.copy_from_slice(&text[length - STRIDE..]),
    }
    stride
}

fn push_escaped(out: &mut Vec<u8>, mut text: &[u8]) {
    while !text.is_empty() {
        let (length, mut stride) = (text.len().min(STRIDE), [b' '; STRIDE]);
        stride[..length].copy_from_slice(&text[..length]);
        let plain = length.min(escapable(stride).trailing_zeros() as usize);
        out.extend_from_slice(&text[..plain]);
        let escaped = if plain < length { push_escape(out, &text[plain..]) } else { 0 };
        text = &text[plain + escaped..];
    }
}

/// Appends what `rest` starts with, escaped if need be, and says how many bytes that was.
fn push_escape(out: &mut Vec<u8>, rest: &[u8]) -> usize {
    let mut coded = |code: u16, length: usize| {
        out.extend(format!("_x{code:04X}_").bytes());
        length
    };
    let entity: &[u8] = match *rest {
        [b'<', ..] => b"&lt;",
        [b'>', ..] => b"&gt;",
        [b'&', ..] => b"&amp;",
        [b'\r', ..] => b"&#13;",
        [control @ ..b' ', ..] if control != b'\n' && control != b'\t' => return coded(control.into(), 1),
        [0xEF, 0xBF, last @ (0xBE | 0xBF), ..] => return coded(0xFFFE | u16::from(last & 1), 3),
        // Whatever follows the digits: an escaped character would supply the closing underscore.
        _ if starts_excel_escape(rest) => {
            return coded(b'_'.into(), 1);
        }
        _ => &rest[..1],
    };
    out.extend_from_slice(entity);
    1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_escaped_wherever_it_falls() {
        let several = (
            "<a_b&\x1A_x000D_\r\n\u{FFFF}\u{FFFD}é",
            "&lt;a_b&amp;_x001A__x005F_x000D_&#13;\n_xFFFF_\u{FFFD}é",
        );
        for (text, escaped) in [several, (">", "&gt;"), ("\x1F", "_x001F_"), ("", "")] {
            for length in 0..40 {
                for before in 0..=length {
                    let (start, end, mut out) = ("z".repeat(before), "z".repeat(length - before), Vec::new());
                    push_text(&mut out, format!("{start}{text}{end}").as_bytes());
                    assert_eq!(String::from_utf8(out).unwrap(), format!("{start}{escaped}{end}"));
                }
            }
        }
    }
}
