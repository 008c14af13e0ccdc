//! Excel's number formats: what they show, and how they must be spelt in a file.

use unicode_width::UnicodeWidthStr;

/// The colours that have names.
const COLOURS: [&str; 8] = ["black", "blue", "cyan", "green", "magenta", "red", "white", "yellow"];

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
        let first_section = tokens(code).take_while(|(token, _)| *token != Token::SectionEnd);
        for (token, text) in first_section.take_while(|_| !code.eq_ignore_ascii_case("standard")) {
            match token {
                Token::Bracket(inside) if is_elapsed(inside) => return Shown::Elapsed,
                Token::Digit => return Shown::Number,
                Token::Bare('h' | 's' | 'H' | 'S') => shown = Shown::Clock,
                Token::Fixed if ["am/pm", "a/p"].contains(&&*text.to_lowercase()) => shown = Shown::Clock,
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

/// Whether a format shows a time of day and no date.
pub fn shows_only_a_time(code: &str) -> bool {
    let is_of_a_date = |token: Token| matches!(token, Token::Bare('d' | 'y' | 'D' | 'Y'));
    Shown::by(code) == Shown::Clock && !first_section(code).any(is_of_a_date)
}

/// Whether a format makes a code of a whole number, by padding it with zeros: `00000`, `000-000`.
pub fn pads_with_zeros(code: &str) -> bool {
    let mut zeros = 0;
    for (token, text) in tokens(code).take_while(|(token, _)| *token != Token::SectionEnd) {
        match token {
            Token::Digit if text == "0" => zeros += 1,
            Token::Digit | Token::Bare('.' | ',' | '%' | '/') => return false,
            Token::Fixed if text.starts_with(['e', 'E']) => return false,
            _ => {}
        }
    }
    zeros > 1
}

/// Whether a format is for dates, times or durations.
pub fn is_for_dates(code: &str) -> bool {
    Shown::by(code) != Shown::Number
}

/// About how many characters a format of numbers shows besides a number's whole part and its separators.
pub fn added_width(code: &str) -> usize {
    let (mut widest, mut width, mut is_past_point) = (0, 0, false);
    for (token, text) in tokens(code) {
        match token {
            Token::SectionEnd => (width, is_past_point) = (0, false),
            Token::Digit if text == "#" && !is_past_point => {}
            Token::Bare(',') => {}
            // It also moves two digits into the whole part.
            Token::Bare('%') => width += 3,
            Token::Bracket(inside) => width += currency_in(inside).map_or(0, str::width),
            Token::Literal(literal) => width += literal.width(),
            _ => width += text.width(),
        }
        is_past_point |= token == Token::Bare('.');
        widest = widest.max(width);
    }
    widest
}

/// The currency in a bracket such as `[$€-407]`.
fn currency_in(bracket: &str) -> Option<&str> {
    bracket.strip_prefix('$')?.split('-').next()
}

/// The currency or other unit that a format puts beside a number.
pub fn unit(code: &str) -> Option<String> {
    let mut unit = String::new();
    for token in first_section(code) {
        match token {
            Token::Literal(text) => unit.push_str(text),
            Token::Bracket(inside) => unit.extend(currency_in(inside)),
            Token::Bare(character) => unit.push(character),
            _ => {}
        }
    }
    unit.retain(|c| c == '$' || !(c.is_ascii_punctuation() || c.is_whitespace() || c.is_ascii_digit()));
    Some(unit).filter(|unit| !unit.is_empty())
}

/// A format as a file must have it, or what would make Excel offer a repair. Excel's own dialog
/// escapes the letters of `0.00 EUR`, and so does this. The grammar is in [MS-XLS] 2.4.126.
pub fn for_a_file(code: &str) -> Result<String, &'static str> {
    let tokens: Vec<_> = tokens(code).collect();
    let sections: Vec<_> = tokens.split(|(token, _)| *token == Token::SectionEnd).collect();
    if sections.len() > 4 {
        return Err("has more than four sections");
    }
    let mut spelt = Vec::new();
    for (index, section) in sections.iter().enumerate() {
        check_brackets(section, index)?;
        check_contents(section, index + 1 == sections.len())?;
        spelt.push(section_for_a_file(section)?);
    }
    let code = spelt.join(";");
    if !(1..=255).contains(&code.chars().count()) || code.contains(char::is_control) {
        return Err("must have 1 to 255 printable characters");
    }
    Ok(code)
}

/// What a pair of brackets holds.
#[derive(Clone, Copy, PartialEq)]
enum Bracket {
    Colour,
    Condition,
    Elapsed,
    /// A currency or a language.
    Locale,
    /// East Asian numerals.
    Numerals,
}

impl Bracket {
    fn parse(inside: &str) -> Result<Bracket, &'static str> {
        let inside = inside.to_lowercase();
        let is_up_to = |number: &str, most| number.trim().parse().is_ok_and(|n: u8| (1..=most).contains(&n));
        let operators = ["<=", ">=", "<>", "<", ">", "="];
        if let Some(limit) = operators.iter().find_map(|operator| inside.strip_prefix(operator)) {
            if !limit.trim().parse().is_ok_and(f64::is_finite) {
                return Err("has a condition without a number, such as [>100]");
            }
            Ok(Bracket::Condition)
        } else if let Some(number) = inside.strip_prefix("color") {
            if is_up_to(number, 56) {
                Ok(Bracket::Colour)
            } else {
                Err("has a colour outside Excel's 1 to 56")
            }
        } else if COLOURS.contains(&inside.as_str()) {
            Ok(Bracket::Colour)
        } else if inside.starts_with('$') {
            Ok(Bracket::Locale)
        } else if inside.strip_prefix("dbnum").is_some_and(|number| is_up_to(number, 4)) {
            Ok(Bracket::Numerals)
        } else if is_elapsed(&inside) && inside.bytes().all(|letter| letter == inside.as_bytes()[0]) {
            Ok(Bracket::Elapsed)
        } else {
            Err("has brackets that hold no English colour, condition or currency")
        }
    }
}

fn check_brackets(section: &[(Token, &str)], index: usize) -> Result<(), &'static str> {
    let mut seen = Vec::new();
    for (token, _) in section {
        let Token::Bracket(inside) = token else { continue };
        let bracket = Bracket::parse(inside)?;
        if bracket == Bracket::Condition && index >= 2 {
            return Err("has a condition after its second section");
        }
        // Excel itself writes a currency and a language in one section.
        if bracket != Bracket::Locale && seen.contains(&bracket) {
            return Err("has two colours, conditions or elapsed times in one section");
        }
        seen.push(bracket);
    }
    Ok(())
}

/// A section shows a number, a time, a text or General, and only one of them.
fn check_contents(section: &[(Token, &str)], is_last: bool) -> Result<(), &'static str> {
    let (mut has_digits, mut has_time, mut has_text, mut has_general) = (false, false, false, false);
    for &(token, text) in section {
        match (token, text.to_lowercase().as_str()) {
            (Token::Broken(why), _) => return Err(why),
            (Token::Digit, _) => has_digits = true,
            (Token::Bare('@'), _) => has_text = true,
            (Token::Bracket(inside), _) => has_time |= is_elapsed(inside),
            (Token::Fixed, "general") => has_general = true,
            (Token::Fixed, "am/pm" | "a/p") => has_time = true,
            (Token::Fixed, fraction) if fraction.starts_with(['.', ',']) && fraction.len() > ".000".len() => {
                return Err("has more than the three decimals of a second that Excel shows");
            }
            _ => {}
        }
    }
    if [has_digits, has_time, has_text, has_general].iter().filter(|&&has| has).count() > 1 {
        return Err("mixes digits, times, General or @ in one section");
    }
    if has_text && !is_last {
        return Err("has @ before its last section");
    }
    Ok(())
}

fn section_for_a_file(section: &[(Token, &str)]) -> Result<String, &'static str> {
    let has_value = section.iter().any(|(token, _)| matches!(token, Token::Digit | Token::Bare('@')));
    let mut code = String::new();
    for &(token, text) in section {
        if let Token::Bare(letter) = token
            && letter.is_ascii_alphabetic()
        {
            if has_value || matches!(letter, 'T' | 'Z') {
                code.push('\\');
            } else if !"ymdhsegb".contains(letter.to_ascii_lowercase()) {
                return Err(
                    "has letters that are no codes: dates use y, m, d, h and s, and words need quotes",
                );
            }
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
        for code in ["[h]:mm:ss.000", "[>=1e6]0,,;[Color56][<-0.5]0;0;@", "[$€-407][$-407]0", "h:mm AM/PM;@"]
        {
            assert_eq!(for_a_file(code).as_deref(), Ok(code));
        }
        let brackets =
            ["[Color 99]0", "[Color]0", "[>]0", "[=x]0", "[Red][Blue]0", "0;0;[>1]0", "[hm]", "[h]:[m]"];
        let contents = ["hh:mm:ss.000000", "[s].0000", "[h] 0", "0 AM/PM", "0@", "General 0", "@;0"];
        for code in brackets.into_iter().chain(contents) {
            assert!(for_a_file(code).is_err(), "{code}");
        }
        for code in ["0\"", "[Red", "0;0;0;0;0", "", "[Rot]0", "TT.MM.JJJJ", "currency", "0\\"] {
            assert!(for_a_file(code).is_err(), "{code}");
        }
    }
}
