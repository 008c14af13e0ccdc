//! How CSV and TSV files are spelt for their receiver.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use super::{DecimalMark, Dialect, Output, OutputFormat};
use crate::diagnostic::{Error, Result};
use crate::text::quoted;

/// What `delimiter`, `decimal`, `encoding` and `dialect` come to.
#[derive(Clone, Copy, Debug)]
pub struct TextFormat {
    /// The byte between fields.
    pub delimiter: u8,
    /// Whether numbers have a comma for their point.
    pub decimal_comma: bool,
    /// The files' encoding.
    pub encoding: &'static Encoding,
    /// The last character that it holds. `encoding_rs` takes ASCII and Latin-1 for Windows-1252, which has more.
    pub last_character: char,
    /// Whether files start with a byte-order mark.
    pub has_bom: bool,
    /// Whether lines end in CRLF, and text that a spreadsheet would run gets an apostrophe.
    pub is_for_excel: bool,
}

impl TextFormat {
    /// Comma-separated UTF-8, with every value as it is.
    pub const CSV: TextFormat = TextFormat {
        delimiter: b',',
        decimal_comma: false,
        encoding: &encoding_rs::UTF_8_INIT,
        last_character: char::MAX,
        has_bom: false,
        is_for_excel: false,
    };

    /// Whether its encoding is UTF-16, in either byte order.
    pub fn is_utf16(&self) -> bool {
        self.encoding == UTF_16LE || self.encoding == UTF_16BE
    }

    /// Whether its encoding holds every character.
    pub fn is_unicode(&self) -> bool {
        self.encoding == UTF_8 || self.is_utf16()
    }
}

impl Output {
    /// How files of a delimited `format` are spelt.
    pub fn text_format(&self, format: OutputFormat) -> Result<TextFormat> {
        let decimal_comma = self.decimal == Some(DecimalMark::Comma);
        let delimiter = match self.delimiter.as_deref() {
            Some(typed) => delimiter(typed)?,
            None if format == OutputFormat::Tsv => b'\t',
            None if decimal_comma => b';',
            None => b',',
        };
        let label = self.encoding.as_deref().unwrap_or("utf-8").trim().to_lowercase();
        let plain = label.trim_end_matches("-bom").trim_end_matches("-sig");
        let Some(encoding) = Encoding::for_label_no_replacement(plain.replace("latin-", "latin").as_bytes())
        else {
            return Err(Error::invalid(format!("there is no encoding {}", quoted(&label)))
                .hint("give one such as utf-8, utf-8-bom, utf-16, windows-1252 or shift_jis")
                .key("output.encoding"));
        };
        let last_character = match plain {
            _ if encoding != encoding_rs::WINDOWS_1252 || plain.ends_with("1252") => char::MAX,
            "ascii" | "us-ascii" | "ansi_x3.4-1968" => '\x7F',
            _ => '\u{FF}',
        };
        let is_for_excel = self.dialect == Dialect::Excel;
        let mut text =
            TextFormat { delimiter, decimal_comma, encoding, last_character, has_bom: false, is_for_excel };
        text.has_bom = text.is_utf16() || text.is_unicode() && (is_for_excel || plain != label);
        Ok(text)
    }
}

fn delimiter(typed: &str) -> Result<u8> {
    match typed.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        &[byte] if !byte.is_ascii_alphanumeric() && !b"\"\r\n".contains(&byte) => Ok(byte),
        _ => Err(Error::invalid(format!("{} cannot stand between fields", quoted(typed)))
            .hint(
                "give one ASCII character that is no letter, digit or quote, such as \";\", \"|\" or \"tab\"",
            )
            .key("output.delimiter")),
    }
}
