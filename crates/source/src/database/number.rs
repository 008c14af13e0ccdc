//! What the text of a number says about its size, without rounding it into any type.

/// A number as its significant digits and a power of ten.
#[derive(Debug)]
pub struct Digits<'a> {
    is_negative: bool,
    /// The significant digits, in two pieces because a point may stand between them. Zero has none.
    pieces: [&'a str; 2],
    /// The power of ten of the last of them.
    exponent: i64,
}

impl<'a> Digits<'a> {
    /// `None` unless the text is a JSON number. So `007` and ` 7` are not numbers.
    #[inline]
    pub fn of(text: &'a str) -> Option<Digits<'a>> {
        let digits = |text: &'a str| text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
        let unsigned = text.strip_prefix('-').unwrap_or(text);
        let (whole, rest) = digits(unsigned);
        let (fraction, rest) = match rest.strip_prefix('.') {
            Some(rest) => Some(digits(rest)).filter(|(fraction, _)| !fraction.is_empty())?,
            None => ("", rest),
        };
        let power: i32 = if rest.is_empty() { 0 } else { rest.strip_prefix(['e', 'E'])?.parse().ok()? };
        if whole.is_empty() || whole.len() > 1 && whole.starts_with('0') {
            return None;
        }
        let fraction = fraction.trim_end_matches('0');
        let (pieces, exponent) = match (whole, fraction) {
            ("0", "") => return Some(Digits { is_negative: false, pieces: ["", ""], exponent: 0 }),
            ("0", _) => (["", fraction.trim_start_matches('0')], -(fraction.len() as i64)),
            (_, "") => {
                let significant = whole.trim_end_matches('0');
                ([significant, ""], (whole.len() - significant.len()) as i64)
            }
            _ => ([whole, fraction], -(fraction.len() as i64)),
        };
        Some(Digits {
            is_negative: unsigned.len() < text.len(),
            pieces,
            exponent: exponent + i64::from(power),
        })
    }

    fn count(&self) -> i64 {
        (self.pieces[0].len() + self.pieces[1].len()) as i64
    }

    fn digits(&self) -> impl Iterator<Item = u8> {
        self.pieces[0].bytes().chain(self.pieces[1].bytes())
    }

    /// Whether `numeric(precision, scale)` holds it.
    pub fn fits(&self, precision: i64, scale: i64) -> bool {
        self.count() == 0 || -self.exponent <= scale && self.count() + self.exponent <= precision - scale
    }

    pub fn has_fraction(&self) -> bool {
        self.exponent < 0
    }

    pub fn to_integer(&self) -> Option<i128> {
        if !self.fits(38, 0) {
            return None;
        }
        let significant = self.digits().fold(0, |sum, digit| sum * 10 + i128::from(digit - b'0'));
        let size = significant * 10_i128.pow(self.exponent as u32);
        Some(if self.is_negative { -size } else { size })
    }

    /// Whether the nearest float of this width is spelt with the same digits. `text` is the number's.
    pub fn survives_as_float(&self, text: &str, is_single: bool) -> bool {
        let sure_digits = if is_single { f32::DIGITS } else { f64::DIGITS };
        if self.count() <= i64::from(sure_digits) && self.exponent.abs() < 30 {
            return true;
        }
        let mut buffer = zmij::Buffer::new();
        let nearest = match is_single {
            true => buffer.format(text.parse().unwrap_or(f32::NAN)),
            false => buffer.format(text.parse().unwrap_or(f64::NAN)),
        };
        Digits::of(nearest).is_some_and(|it| it.exponent == self.exponent && it.digits().eq(self.digits()))
    }
}

/// One spelling for all spellings of a number: `15e-1` for `1.5` and `1.50`.
pub fn normalized(text: &str) -> Option<String> {
    let Digits { is_negative, pieces: [first, second], exponent } = Digits::of(text)?;
    Some(format!("{}{first}{second}e{exponent}", if is_negative { "-" } else { "" }))
}
