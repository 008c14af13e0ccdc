//! Excel's number formats: what they show, and how they must be spelt in a file.

/// The words that may stand in brackets, beside conditions, currencies and elapsed time.
const BRACKETED: [&str; 10] =
    ["black", "blue", "cyan", "green", "magenta", "red", "white", "yellow", "color", "dbnum"];

/// How a format shows a number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Shown {
    /// As a number.
    #[default]
    Number,
    /// As a date.
    Date,
    /// With a time of day, and perhaps a date.
    Clock,
    /// As elapsed time: `[h]:mm`.
    Elapsed,
}

#[derive(Clone, Copy, PartialEq)]
enum Token<'a> {
    /// Text that is quoted or escaped.
    Literal(&'a str),
    Bracket(&'a str),
    /// A word or a spacer that is right wherever it stands.
    Fixed,
    /// A digit's place, unless it is in a fraction of a second.
    Digit,
    Bare(char),
    SectionEnd,
    Broken(&'static str),
}

/// The tokens of a format, each with its text.
fn tokens(code: &str) -> impl Iterator<Item = (Token<'_>, &str)> {
    let (mut rest, mut follows_seconds) = (code, false);
    std::iter::from_fn(move || {
        let first = rest.chars().next()?;
        let after = &rest[first.len_utf8()..];
        let enclosed = |end| after.split_once(end).map(|(inside, _)| inside);
        let next = after.chars().next().map(|next| &after[..next.len_utf8()]);
        let starts = |word: &&&str| rest.get(..word.len()).is_some_and(|it| it.eq_ignore_ascii_case(word));
        let word = ["general", "am/pm", "a/p", "aaaa", "aaa", "e+", "e-"].iter().find(starts);
        let zeros = after.len() - after.trim_start_matches('0').len();
        let (token, length) = match (first, word) {
            (_, Some(word)) => (Token::Fixed, word.len()),
            ('"', _) => enclosed('"').map_or((Token::Broken("has an unclosed quote"), rest.len()), |it| {
                (Token::Literal(it), it.len() + 2)
            }),
            ('[', _) => enclosed(']').map_or((Token::Broken("has an unclosed bracket"), rest.len()), |it| {
                (Token::Bracket(it), it.len() + 2)
            }),
            ('\\' | '_' | '*', _) => match next {
                Some(next) if first == '\\' => (Token::Literal(next), 1 + next.len()),
                Some(next) => (Token::Fixed, 1 + next.len()),
                None => (Token::Broken("ends in an escape"), 1),
            },
            ('.' | ',', _) if follows_seconds => (Token::Fixed, 1 + zeros),
            ('0' | '#' | '?', _) => (Token::Digit, 1),
            (';', _) => (Token::SectionEnd, 1),
            _ => (Token::Bare(first), first.len_utf8()),
        };
        let text;
        (text, rest) = rest.split_at(length);
        follows_seconds = text.trim_end_matches(']').ends_with(['s', 'S']);
        Some((token, text))
    })
}

fn first_section(code: &str) -> impl Iterator<Item = Token<'_>> {
    tokens(code).map(|(token, _)| token).take_while(|token| *token != Token::SectionEnd)
}

fn is_elapsed(bracket: &str) -> bool {
    !bracket.is_empty() && bracket.chars().all(|c| "hmsHMS".contains(c))
}

impl Shown {
    /// Judges a format by its first section. Beside a digit's place, letters are a unit: `0.0 m`.
    pub fn by(code: &str) -> Shown {
        let mut shown = Shown::Number;
        // Some writers give General its German name.
        for token in first_section(code).take_while(|_| !code.eq_ignore_ascii_case("standard")) {
            match token {
                Token::Bracket(inside) if is_elapsed(inside) => return Shown::Elapsed,
                Token::Digit => return Shown::Number,
                Token::Bare('h' | 's' | 'H' | 'S') => shown = Shown::Clock,
                Token::Bare('d' | 'm' | 'y' | 'D' | 'M' | 'Y') if shown == Shown::Number => {
                    shown = Shown::Date
                }
                _ => {}
            }
        }
        shown
    }

    /// Judges a format that has a number and no code, East Asian and Thai ones included.
    pub fn by_built_in(id: u32) -> Shown {
        match id {
            14..=17 | 27..=31 | 36 | 50..=58 | 71..=74 | 81 => Shown::Date,
            18..=22 | 32..=35 | 45 | 47 | 75..=78 | 80 => Shown::Clock,
            46 | 79 => Shown::Elapsed,
            _ => Shown::Number,
        }
    }
}

/// Whether a format is for dates, times or durations.
pub fn is_for_dates(code: &str) -> bool {
    Shown::by(code) != Shown::Number
}

/// The currency or other unit that a format puts beside a number.
pub fn unit(code: &str) -> Option<String> {
    let mut unit = String::new();
    for token in first_section(code) {
        match token {
            Token::Literal(text) => unit.push_str(text),
            Token::Bracket(inside) => {
                unit.extend(inside.strip_prefix('$').and_then(|it| it.split('-').next()))
            }
            Token::Bare(character) => unit.push(character),
            _ => {}
        }
    }
    unit.retain(|c| c == '$' || !(c.is_ascii_punctuation() || c.is_whitespace() || c.is_ascii_digit()));
    Some(unit).filter(|unit| !unit.is_empty())
}

/// A format as a file must have it, or what would make Excel offer a repair. Excel's own dialog
/// escapes the letters of `0.00 EUR`, and so does this.
pub fn for_a_file(code: &str) -> Result<String, &'static str> {
    let tokens: Vec<_> = tokens(code).collect();
    let sections: Vec<_> = tokens.split(|(token, _)| *token == Token::SectionEnd).collect();
    let spelt = sections.iter().map(|section| section_for_a_file(section));
    match spelt.collect::<Result<Vec<_>, _>>()?.join(";") {
        code if !(1..=255).contains(&code.chars().count()) || code.contains(char::is_control) => {
            Err("must have 1 to 255 printable characters")
        }
        _ if sections.len() > 4 => Err("has more than four sections"),
        code => Ok(code),
    }
}

fn section_for_a_file(section: &[(Token, &str)]) -> Result<String, &'static str> {
    let has_value = section.iter().any(|(token, _)| matches!(token, Token::Digit | Token::Bare('@')));
    let mut code = String::new();
    for &(token, text) in section {
        match token {
            Token::Broken(why) => return Err(why),
            Token::Bracket(inside) => {
                let word = inside.trim_end_matches(|c: char| c.is_ascii_digit() || c == ' ').to_lowercase();
                if !(inside.starts_with(['$', '<', '>', '='])
                    || is_elapsed(inside)
                    || BRACKETED.contains(&&*word))
                {
                    return Err("has brackets that hold no English colour, condition or currency");
                }
            }
            Token::Bare(letter) if letter.is_ascii_alphabetic() => match letter {
                _ if has_value => code.push('\\'),
                'T' | 'Z' => code.push('\\'),
                _ if "ymdhsegb".contains(letter.to_ascii_lowercase()) => {}
                _ => {
                    return Err(
                        "has letters that are no codes: dates use y, m, d, h and s, and words need quotes",
                    );
                }
            },
            _ => {}
        }
        code.push_str(text);
    }
    Ok(code)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formats_are_told_apart() {
        for (shown, codes) in [
            (
                Shown::Number,
                &["#,##0.00 \"days\"", "[Red]0%", "USD 0.00", "0.0 m", "General", "Standard", "@"][..],
            ),
            (Shown::Date, &["d mmm", "[$-409]d\\-mmm\\-yy;@", "DD.MM.YYYY"]),
            (Shown::Clock, &["mm:ss.000", "h:mm AM/PM"]),
            (Shown::Elapsed, &["[h]:mm", "[s].00"]),
        ] {
            codes.iter().for_each(|code| assert_eq!(Shown::by(code), shown, "{code}"));
        }
    }

    #[test]
    fn a_unit_is_found_however_it_is_spelt() {
        let euros = ["#,##0.00 \"€\"", "[$€-407] 0", "0\\ €;[Red]\\-0\\ €", "_-* #,##0\\ \"€\"_-"];
        assert_eq!(euros.map(unit), ["€"; 4].map(|sign| Some(sign.to_owned())));
        assert_eq!(
            ["0.00%", "0.0E+00", "[$-409]#,##0_);(#,##0)", "000\\-0000"].map(unit),
            [const { None }; 4]
        );
    }

    #[test]
    fn what_excel_would_refuse_is_mended_or_refused() {
        for (typed, stored) in [
            ("#,##0.00 EUR", "#,##0.00 \\E\\U\\R"),
            ("yyyy-mm-ddThh:mm", "yyyy-mm-dd\\Thh:mm"),
            ("[Color 10]0.0E+00;[<0]\"no\"", "[Color 10]0.0E+00;[<0]\"no\""),
        ] {
            assert_eq!(for_a_file(typed).as_deref(), Ok(stored));
        }
        for code in ["0\"", "[Red", "0;0;0;0;0", "", "[Rot]0", "TT.MM.JJJJ", "currency", "0\\"] {
            assert!(for_a_file(code).is_err(), "{code}");
        }
    }
}
