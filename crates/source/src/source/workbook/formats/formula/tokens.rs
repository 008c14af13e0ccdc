//! One formula's tokens, which are in postfix order, as text.

use super::super::binary::{Fields, error_cell, too_short};
use super::super::numbers;
use super::functions::function;
use super::{Dialect, Scope, references};
use crate::diagnostic::Result;
use crate::range::CellRef;

const OPERATORS: [&str; 15] = ["+", "-", "*", "/", "^", "&", "<", "<=", "=", ">=", ">", "<>", " ", ",", ":"];
/// The function whose first argument is the name of the one to call.
const CALL_BY_NAME: u16 = 255;
/// Well above Excel's 8,192 characters.
const MAX_TOKEN_BYTES: usize = 1 << 16;

struct Printer<'a> {
    tokens: Fields<'a>,
    extra: Fields<'a>,
    origin: Option<CellRef>,
    scope: &'a Scope,
    stack: Vec<String>,
    /// Typed space that goes before the next token, its opening bracket and its closing one.
    spaces: [String; 3],
}

/// The text of a formula. A shared formula or a name has an `origin` that its references are from.
pub fn text(tokens: &[u8], extra: &[u8], origin: Option<CellRef>, scope: &Scope) -> Result<String> {
    let (tokens, extra) = (Fields(tokens), Fields(extra));
    let mut printer = Printer { tokens, extra, origin, scope, stack: Vec::new(), spaces: Default::default() };
    while (1..MAX_TOKEN_BYTES).contains(&printer.tokens.0.len()) {
        // An operand has three codes, by whether it stands for a reference, a value or an array.
        let token =
            printer.tokens.u8().map(|token| if token < 0x20 { token } else { token & 0x1F | 0x20 })?;
        if printer.hint(token)? {
            continue;
        }
        let text = printer.operation(token)?;
        printer.stack.push(text);
    }
    printer.stack.pop().filter(|_| printer.stack.is_empty()).ok_or_else(too_short)
}

impl Printer<'_> {
    fn is_xlsb(&self) -> bool {
        self.scope.dialect == Dialect::Xlsb
    }

    fn pop(&mut self) -> Result<String> {
        self.stack.pop().ok_or_else(too_short)
    }

    /// Takes a token that only guides calculation or layout, if this is one.
    fn hint(&mut self, token: u8) -> Result<bool> {
        match token {
            // PtgAttr, unless it is the short form of SUM.
            0x19 if self.tokens.0.first().is_some_and(|kind| kind & 0x10 == 0) => {
                match self.tokens.array()? {
                    [0x04, low, high] => {
                        _ = self.tokens.take(2 * usize::from(u16::from_le_bytes([low, high])) + 2)?
                    }
                    [0x40 | 0x41, kind, count] => {
                        let space = if kind % 2 == 0 { " " } else { "\n" };
                        self.spaces[usize::from(kind / 2 % 3)] += &space.repeat(count.into());
                    }
                    _ => {}
                }
            }
            // PtgMemArea, whose rectangles are among the extra data.
            0x26 => {
                self.tokens.skip(6)?;
                let bytes = if self.is_xlsb() {
                    16 * self.extra.u32()? as usize
                } else {
                    8 * usize::from(self.extra.u16()?)
                };
                self.extra.skip(bytes)?;
            }
            0x27 | 0x28 => _ = self.tokens.take(6)?,
            0x29 | 0x2E | 0x2F => _ = self.tokens.take(2)?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn operation(&mut self, token: u8) -> Result<String> {
        let [space, open, close] = std::mem::take(&mut self.spaces);
        let (number, count) = match token {
            0x03..=0x11 => {
                let (right, left) = (self.pop()?, self.pop()?);
                return Ok(left + &space + OPERATORS[usize::from(token - 0x03)] + &right);
            }
            0x12 => return Ok(format!("{space}+{}", self.pop()?)),
            0x13 => return Ok(format!("{space}-{}", self.pop()?)),
            0x14 => return Ok(format!("{}{space}%", self.pop()?)),
            0x15 => return Ok(format!("{space}{open}({}{close})", self.pop()?)),
            0x19 => self.tokens.take(3).map(|_| (4, Some(1)))?,
            0x21 => {
                self.tokens.u16().map(|number| (number, function(number).and_then(|(_, count)| count)))?
            }
            0x22 => {
                let count = usize::from(self.tokens.u8()? & if self.is_xlsb() { 0xFF } else { 0x7F });
                (self.tokens.u16()?, Some(count))
            }
            _ => return Ok(space + &self.operand(token)?),
        };
        let first = count.and_then(|count| self.stack.len().checked_sub(count)).ok_or_else(too_short)?;
        let mut arguments = self.stack.split_off(first);
        let name = match number {
            CALL_BY_NAME if !arguments.is_empty() => arguments.remove(0),
            number => function(number).ok_or_else(too_short)?.0.to_owned(),
        };
        Ok(format!("{space}{name}{open}({}{close})", arguments.join(",")))
    }

    fn operand(&mut self, token: u8) -> Result<String> {
        let (scope, fields) = (self.scope, &mut self.tokens);
        let is_excel5 = matches!(scope.dialect, Dialect::Excel5(_));
        Ok(match token {
            0x16 => String::new(),
            0x17 => string(fields, false, scope.dialect)?,
            0x18 if fields.u8()? == 0x19 => references::table_part(fields, scope)?,
            0x1C => error_cell(fields.u8()?).text.to_owned(),
            0x1D => boolean(fields.u8()?),
            0x1E => fields.u16()?.to_string(),
            0x1F => number(fields.f64()?),
            0x20 => {
                fields.skip(if scope.dialect == Dialect::Xlsb { 14 } else { 7 })?;
                self.array()?
            }
            0x23 => {
                let number = fields.u32()?;
                fields.skip(if is_excel5 { 10 } else { 0 })?;
                scope.name(None, number).ok_or_else(too_short)?
            }
            0x39 if !is_excel5 => {
                let book = scope.spans.get(usize::from(fields.u16()?)).map(|&(book, ..)| book);
                scope.name(book, fields.u32()?).ok_or_else(too_short)?
            }
            0x24 | 0x25 => references::cells(fields, token == 0x25, None, scope.dialect)?,
            0x2C | 0x2D => references::cells(fields, token == 0x2D, self.origin, scope.dialect)?,
            0x2A | 0x2B => {
                references::cells(fields, token == 0x2B, None, scope.dialect).map(|_| "#REF!".to_owned())?
            }
            0x3A..=0x3D => {
                let sheets = references::sheets(fields, scope)?;
                let cells = references::cells(fields, token & 1 == 1, self.origin, scope.dialect)?;
                sheets + if token < 0x3C { &cells } else { "#REF!" }
            }
            _ => return Err(too_short()),
        })
    }

    /// An array constant, whose values are among the extra data.
    fn array(&mut self) -> Result<String> {
        let (dialect, extra) = (self.scope.dialect, &mut self.extra);
        let (columns, rows) = match dialect {
            Dialect::Xlsb => extra.u32().and_then(|rows| Ok((extra.u32()?, rows)))?,
            Dialect::Excel97 => (u32::from(extra.u8()?) + 1, u32::from(extra.u16()?) + 1),
            Dialect::Excel5(_) => (extra.u8()?.into(), extra.u16()?.into()),
        };
        let mut value = || {
            Ok(match (dialect == Dialect::Xlsb, extra.u8()?) {
                (true, 0) | (false, 1) => number(extra.f64()?),
                (true, 1) | (false, 2) => string(extra, true, dialect)?,
                (true, 2) => boolean(extra.u8()?),
                (true, _) => error_cell(extra.take(4)?[0]).text.to_owned(),
                (false, 4) => boolean(extra.take(8)?[0]),
                (false, 16) => error_cell(extra.take(8)?[0]).text.to_owned(),
                (false, _) => extra.take(8).map(|_| String::new())?,
            })
        };
        let mut row = || Ok((0..columns.max(1)).map(|_| value()).collect::<Result<Vec<_>>>()?.join(","));
        Ok(format!("{{{}}}", (0..rows).map(|_| row()).collect::<Result<Vec<_>>>()?.join(";")))
    }
}

fn boolean(value: u8) -> String {
    if value == 0 { "FALSE" } else { "TRUE" }.to_owned()
}

fn number(value: f64) -> String {
    numbers::from_float(value, &mut String::new()).text.to_uppercase()
}

fn string(fields: &mut Fields, in_array: bool, dialect: Dialect) -> Result<String> {
    let is_long = dialect == Dialect::Xlsb || (in_array && dialect == Dialect::Excel97);
    let count = usize::from(if is_long { fields.u16()? } else { fields.u8()?.into() });
    let text = match dialect {
        Dialect::Excel5(encoding) => fields.text(count, encoding)?.into(),
        Dialect::Excel97 if fields.u8()? & 1 == 0 => encoding_rs::mem::decode_latin1(fields.take(count)?),
        _ => fields.utf16(count)?.into(),
    };
    Ok(format!("\"{}\"", text.replace('"', "\"\"")))
}
