//! What the two binary formats, `.xls` and `.xlsb`, spell alike: fields, numbers and errors.

use crate::diagnostic::{Error, Result};
use crate::ooxml::damaged;
use crate::range::{Area, CellRef};
use crate::source::encoding::Encoding;
use crate::table::{Cell, Kind};

/// The little-endian fields of a record, taken from the front.
#[derive(Clone, Copy)]
pub struct Fields<'a>(pub &'a [u8]);

#[cold]
pub fn too_short() -> Error {
    damaged("a record is too short")
}

impl<'a> Fields<'a> {
    #[inline(always)]
    pub fn take(&mut self, count: usize) -> Result<&'a [u8]> {
        self.0.split_off(..count).ok_or_else(too_short)
    }

    /// The same fields, less the first `count` bytes.
    #[inline(always)]
    pub fn skip(&mut self, count: usize) -> Result<&mut Self> {
        self.take(count).map(|_| self)
    }

    #[inline(always)]
    pub fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        self.take(N)?.try_into().map_err(|_| too_short())
    }

    #[inline(always)]
    pub fn u8(&mut self) -> Result<u8> {
        self.array().map(u8::from_le_bytes)
    }

    #[inline(always)]
    pub fn u16(&mut self) -> Result<u16> {
        self.array().map(u16::from_le_bytes)
    }

    #[inline(always)]
    pub fn u32(&mut self) -> Result<u32> {
        self.array().map(u32::from_le_bytes)
    }

    #[inline(always)]
    pub fn f64(&mut self) -> Result<f64> {
        self.array().map(f64::from_le_bytes)
    }

    /// A number packed into 30 bits, as an integer or the top of a double, perhaps times 100.
    #[inline(always)]
    pub fn rk(&mut self) -> Result<f64> {
        let bits = self.u32()?;
        let number = if bits & 2 == 0 {
            f64::from_bits(u64::from(bits & !3) << 32)
        } else {
            f64::from(bits as i32 >> 2)
        };
        Ok(if bits & 1 == 0 { number } else { number / 100.0 })
    }

    /// `count` bytes of text in a code page.
    pub fn text(&mut self, count: usize, encoding: Encoding) -> Result<String> {
        let text = encoding.decode(self.take(count)?).ok_or_else(|| {
            Error::failed(format!("the workbook has text that is not valid {}", encoding.name()))
                .key("encoding")
                .hint("set encoding to the code page that it was written in, such as \"windows-1252\" or \"cp850\"")
        })?;
        Ok(text.into_owned())
    }

    /// `count` UTF-16 units.
    pub fn utf16(&mut self, count: usize) -> Result<String> {
        Ok(encoding_rs::UTF_16LE
            .decode_without_bom_handling(self.take(count.saturating_mul(2))?)
            .0
            .into_owned())
    }

    /// A 32-bit count and that many UTF-16 units. The highest count means no string.
    pub fn wide_string(&mut self) -> Result<String> {
        match self.u32()? {
            u32::MAX => Ok(String::new()),
            count => self.utf16(count as usize),
        }
    }

    /// A first and a last row, then a first and a last column, each read by `field`.
    pub fn area<T: Into<u32>>(&mut self, field: impl Fn(&mut Self) -> Result<T>) -> Result<Area> {
        let [top, bottom, left, right] =
            [field(self)?, field(self)?, field(self)?, field(self)?].map(Into::into);
        Ok(Area::between(CellRef::new(top, left), CellRef::new(bottom, right)))
    }
}

/// The error that a code stands for.
pub fn error_cell(code: u8) -> Cell<'static> {
    let text = match code {
        0x00 => "#NULL!",
        0x07 => "#DIV/0!",
        0x17 => "#REF!",
        0x1D => "#NAME?",
        0x24 => "#NUM!",
        0x2A => "#N/A",
        0x2B => "#GETTING_DATA",
        _ => "#VALUE!",
    };
    Cell::new(Kind::Error, text)
}
