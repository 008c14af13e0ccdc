//! The text encodings that a link's `encoding` or an old workbook's code page can name.

use std::borrow::Cow;

use oem_cp::code_table::DECODING_TABLE_CP_MAP as DOS_CODE_PAGES;

use crate::diagnostic::{Error, Result};

/// A way of storing text as bytes.
#[derive(Clone, Copy, PartialEq)]
pub enum Encoding {
    /// One of those that browsers know.
    Web(&'static encoding_rs::Encoding),
    /// A code page of DOS, by its number.
    Dos(u16),
}

impl Encoding {
    pub const UTF_8: Encoding = Encoding::Web(encoding_rs::UTF_8);

    /// The encoding that a value of the `encoding` key names: `shift_jis`, `cp850`.
    pub fn named(name: &str) -> Result<Encoding> {
        if let Some(encoding) = encoding_rs::Encoding::for_label_no_replacement(name.as_bytes()) {
            return Ok(Encoding::Web(encoding));
        }
        let lower = name.trim().to_lowercase();
        let prefix = ["cp", "ibm", "oem", "dos", "windows"].into_iter().find(|it| lower.starts_with(it));
        let number = lower[prefix.map_or(0, str::len)..].trim_start_matches(['-', ' ']);
        number.parse().ok().and_then(Encoding::of_code_page).ok_or_else(|| {
            Error::invalid(format!("{name} is not an encoding"))
                .key("encoding")
                .hint("use a name such as utf-8, utf-16le, windows-1252, cp850 or shift_jis")
        })
    }

    /// The encoding of a Windows, Macintosh or DOS code page.
    pub fn of_code_page(number: u16) -> Option<Encoding> {
        let web = match number {
            // Old workbooks have numbers of their own for these two.
            0x8000 => Some(encoding_rs::MACINTOSH),
            0x8001 => Some(encoding_rs::WINDOWS_1252),
            number => codepage::to_encoding_no_replacement(number),
        };
        web.map(Encoding::Web).or(DOS_CODE_PAGES.contains_key(&number).then_some(Encoding::Dos(number)))
    }

    /// The text of some bytes; `None` if they are not valid in this encoding.
    pub fn decode(self, bytes: &[u8]) -> Option<Cow<'_, str>> {
        match self {
            Encoding::Web(encoding) => encoding.decode_without_bom_handling_and_without_replacement(bytes),
            Encoding::Dos(number) => {
                DOS_CODE_PAGES.get(&number)?.decode_string_checked(bytes).map(Cow::Owned)
            }
        }
    }

    /// What messages call it.
    pub fn name(self) -> String {
        match self {
            Encoding::Web(encoding) => encoding.name().to_owned(),
            Encoding::Dos(number) => format!("cp{number}"),
        }
    }
}

/// The encoding that the start of an HTML or XML file declares. Text in which that can be read is not UTF-16.
pub fn declared(start: &[u8]) -> Option<&'static str> {
    let start = String::from_utf8_lossy(start).to_lowercase();
    let mut tags = start.split('<').filter_map(|tag| tag.split('>').next());
    let (_, value) = tags.find_map(|tag| match tag.split_whitespace().next()? {
        "?xml" => tag.split_once("encoding"),
        "meta" => tag.split_once("charset"),
        _ => None,
    })?;
    let label = value.trim_start_matches([' ', '=', '"', '\'']).split(['"', '\'', ' ', ';', '/']).next()?;
    Some(encoding_rs::Encoding::for_label_no_replacement(label.as_bytes())?.output_encoding().name())
}
