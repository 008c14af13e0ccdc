//! The words and marks that say what a cell is. None of them decides alone.

/// What stands in for a value that is missing or withheld, in lower case.
const MISSING: &[&str] = &[
    "-", "--", "–", "—", ".", "..", "...", "…", "?", "*", ":", "na", "n/a", "n.a.", "np", "n.p.", "nan",
    "null", "none", "nil", "inf", "-inf", "\\n", "#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?",
];

/// Words for a total that a firm, a product or a category may be called too.
const TOTALS: &[&str] = &[
    "total",
    "totals",
    "totale",
    "totaal",
    "totalt",
    "totaux",
    "sum",
    "summe",
    "summa",
    "suma",
    "somme",
    "gesamt",
    "razem",
    "celkem",
    "jumlah",
    "toplam",
    "ukupno",
    "итого",
    "всего",
    "合計",
    "合计",
    "總計",
    "총계",
    "합계",
];

/// Those that nothing else is called.
const SURE_TOTALS: &[&str] = &[
    "subtotal",
    "subtotals",
    "sub-total",
    "sub total",
    "grand total",
    "carried forward",
    "brought forward",
    "zwischensumme",
    "gesamtsumme",
    "insgesamt",
    "gesamtergebnis",
    "sous-total",
    "subtotaal",
    "total général",
    "total general",
    "小計",
    "小计",
    "総計",
    "总计",
];

/// Labels of the rows that often come with a total.
const STATISTICS: &[&str] = &[
    "median", "min", "minimum", "max", "maximum", "count", "sd", "std", "stdev", "std dev", "variance", "%",
];
const MEANS: &[&str] = &["average", "avg", "mean", "mittelwert"];

/// What systems write on the line after the last record.
const END_MARKS: &[&str] = &["EOF", "END", "TRAILER", "FOOTER"];

const UNITS: &[&str] = &[
    "unit",
    "units",
    "no",
    "no.",
    "number",
    "count",
    "pcs",
    "pc",
    "pieces",
    "each",
    "ea",
    "stk",
    "percent",
    "per cent",
    "kg",
    "g",
    "mg",
    "t",
    "tonnes",
    "tons",
    "lb",
    "lbs",
    "oz",
    "m",
    "km",
    "cm",
    "mm",
    "nm",
    "ft",
    "in",
    "mi",
    "l",
    "ml",
    "ha",
    "m2",
    "m3",
    "s",
    "ms",
    "sec",
    "min",
    "h",
    "hrs",
    "hours",
    "days",
    "years",
    "kw",
    "kwh",
    "mw",
    "mwh",
    "w",
    "v",
    "hz",
    "pa",
    "hpa",
    "kpa",
    "bar",
    "psi",
    "mph",
    "rpm",
    "ppm",
    "deg",
    "degc",
    "eur",
    "usd",
    "gbp",
    "chf",
    "jpy",
    "'000",
    "thousands",
    "millions",
    "yyyy-mm-dd",
    "hh:mm",
];

/// How notes start, in lower case.
const NOTES: &[&str] = &[
    "source",
    "sources",
    "note",
    "notes",
    "footnote",
    "footnotes",
    "nb",
    "n.b.",
    "quelle",
    "hinweis",
    "anmerkung",
    "fuente",
    "fonte",
    "bron",
    "copyright",
    "generated",
    "printed",
    "exported",
    "prepared",
    "end",
];

/// What a list of the codes in a table is called.
const LEGENDS: &[&str] = &["key", "legend", "legende", "légende", "legenda", "leyenda", "codes"];

const PAGES: &[&str] = &["page", "seite", "página", "pagina", "blatt"];

/// What sheets are called that come before the data.
const COVERS: &[&str] = &[
    "cover",
    "contents",
    "content",
    "toc",
    "index",
    "notes",
    "note",
    "readme",
    "read me",
    "about",
    "info",
    "information",
    "instructions",
    "introduction",
    "intro",
    "title",
    "metadata",
    "inhalt",
    "deckblatt",
    "hinweise",
];

#[inline]
pub fn is_missing(text: &str) -> bool {
    text.len() <= 7 && MISSING.iter().any(|word| word.eq_ignore_ascii_case(text))
}

/// How surely a label is that of a total.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum TotalLabel {
    /// `All regions`.
    Vague,
    /// `East Total`, but also `Total care`.
    Phrase,
    /// `Total`.
    Word,
    /// `Subtotal`.
    Sure,
}

pub fn total_label(text: &str) -> Option<TotalLabel> {
    let text = text.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase();
    let is_at_an_end = |word: &&str| {
        let is_apart = |next: Option<char>| !word.is_ascii() || next.is_none_or(|c| !c.is_alphabetic());
        text.strip_prefix(word).is_some_and(|rest| is_apart(rest.chars().next()))
            || text.strip_suffix(word).is_some_and(|rest| is_apart(rest.chars().next_back()))
    };
    if SURE_TOTALS.iter().any(is_at_an_end) {
        Some(TotalLabel::Sure)
    } else if TOTALS.contains(&text.as_str()) {
        Some(TotalLabel::Word)
    } else if TOTALS.iter().any(is_at_an_end) {
        Some(TotalLabel::Phrase)
    } else {
        (text == "all" || text == "overall" || text.starts_with("all ")).then_some(TotalLabel::Vague)
    }
}

/// A test that few texts pass, but all that say "mean" or have a [`total_label`] at one of their very ends.
#[inline(always)]
pub fn may_be_total(text: &str) -> bool {
    let bytes = text.as_bytes();
    let (Some(start), Some(end)) = (bytes.first_chunk::<3>(), bytes.last_chunk::<3>()) else { return false };
    let lower = |[a, b, c]: [u8; 3]| [a | 0x20, b | 0x20, c | 0x20];
    let (start, end) = (lower(*start), lower(*end));
    let may_start = match &start {
        b"tot" | b"sum" | b"sub" | b"ges" | b"gra" | b"all" | b"ove" | b"zwi" | b"ins" | b"raz" | b"som" => {
            true
        }
        b"cel" | b"jum" | b"top" | b"uku" | b"ave" | b"avg" | b"mea" | b"mit" => true,
        b"car" | b"bro" => bytes.get(7) == Some(&b' '),
        b"sou" => bytes.get(4) == Some(&b'-'),
        [b'*' | b' ', ..] => true,
        _ => !bytes[0].is_ascii(),
    };
    let may_end =
        matches!(&end, b"tal" | b"als" | b"aal" | b"sum" | b"mme" | b"amt" | [_, _, b':' | b' ' | b'*'])
            || matches!(&end, b"alt" | b"aux" | b"mma" | b"uma" | b"zem" | b"kem" | b"lah" | b"lam" | b"pno")
            || matches!(&end, b"ard" | b"nis" | b"ral")
            || end == *b"ale" && text.ends_with("otale")
            || !end[2].is_ascii();
    (may_start || may_end) && has_a_total_word(text)
}

/// Keeps names such as `Grace` and `Crystal` off the slow path.
#[inline(never)]
fn has_a_total_word(text: &str) -> bool {
    let is_stem = |four: &[u8]| {
        let four = [four[0] | 0x20, four[1] | 0x20, four[2] | 0x20, four[3] | 0x20];
        matches!(
            &four,
            b"tota" | b"summ" | b"suma" | b"somm" | b"samt" | b"raze" | b"sum " | b" sum" | b"sum:"
        ) || matches!(&four, b"all " | b"rall" | b"forw" | b"lkem" | b"mlah" | b"plam" | b"upno")
    };
    text.len() == 3 || is_mean(text) || text.as_bytes().windows(4).any(is_stem) || has_a_non_latin_total(text)
}

/// Only a text's ends count: 計 is in many everyday words, such as 計算 and 設計書.
fn has_a_non_latin_total(text: &str) -> bool {
    const SUM: [char; 3] = ['計', '计', '계'];
    const CYRILLIC: [&str; 6] = ["итого", "Итого", "ИТОГО", "всего", "Всего", "ВСЕГО"];
    let text = text.trim_matches(|c: char| !c.is_alphanumeric());
    let is_second = text.chars().nth(1).is_some_and(|second| SUM.contains(&second));
    text.ends_with(SUM)
        || is_second && TOTALS.iter().chain(SURE_TOTALS).any(|word| text.starts_with(word))
        || CYRILLIC.iter().any(|word| text.starts_with(word) || text.ends_with(word))
}

fn is_one_of(labels: &[&str], text: &str) -> bool {
    let text = text.trim_end_matches([':', '.']);
    labels.iter().any(|label| label.eq_ignore_ascii_case(text))
}

pub fn is_legend(text: &str) -> bool {
    is_one_of(LEGENDS, text)
}

pub fn is_mean(text: &str) -> bool {
    is_one_of(MEANS, text)
}

/// Whether a label is that of a figure about the records: `Max`, `Average`, `Total: all accounts`.
pub fn is_statistic(text: &str) -> bool {
    is_one_of(STATISTICS, text)
        || is_mean(text)
        || text.split_once(": ").is_some_and(|(start, _)| is_one_of(TOTALS, start))
}

/// Whether a text reads as a unit: `kg`, `(days)`, `$m`, `km/h`.
pub fn is_unit(text: &str) -> bool {
    let is_short = text.chars().count() <= 12;
    without_brackets(text).len() < text.len()
        || is_short && text.contains(['%', '$', '€', '£', '¥', '°', '/', '²', '³', 'µ'])
        || is_short && UNITS.contains(&text.to_lowercase().as_str())
}

pub fn without_brackets(text: &str) -> &str {
    let inside = |open, close| text.strip_prefix(open)?.strip_suffix(close);
    inside('(', ')').or(inside('[', ']')).unwrap_or(text)
}

/// Whether a text starts as a footnote does: `Source:`, `* Provisional`, `(a) Revised`, `©`.
pub fn starts_a_note(text: &str) -> bool {
    let (first, rest) = text.split_once(' ').unwrap_or((text, ""));
    let word = first.trim_end_matches(':').to_lowercase();
    let is_reference = first.ends_with([')', ']']) && first.len() <= 4 && !rest.is_empty();
    NOTES.contains(&word.as_str()) && (first.ends_with(':') || !rest.is_empty() || word.ends_with('s'))
        || is_reference
        || END_MARKS.contains(&text)
        || text.starts_with(['*', '†', '‡', '©', '※', '¹', '²', '³', '注'])
        || text.starts_with('(') && text.ends_with(')') && !rest.is_empty()
}

/// Whether a text is a URL or an email address.
pub fn is_address(text: &str) -> bool {
    let is_email = text.split_once('@').is_some_and(|(user, host)| !user.is_empty() && host.contains('.'));
    !text.contains(' ') && (is_email || text.contains("://"))
}

/// `A-9` for `AB-1001`, if a text has no spaces, and other digits than a name such as `Q1` or `SOC2010` has.
pub fn shape_of_code(text: &str) -> Option<String> {
    let digits: String = text.matches(|c: char| c.is_ascii_digit()).collect();
    let is_year = digits.parse().is_ok_and(|year: u32| (1900..2100).contains(&year));
    if text.contains(' ') || digits.len() < 3 || is_year && text.chars().all(char::is_alphanumeric) {
        return None;
    }
    let class = |c: char| match c {
        '0'..='9' => '9',
        _ if c.is_alphabetic() => 'A',
        _ => c,
    };
    let mut shape: Vec<char> = text.chars().map(class).collect();
    shape.dedup();
    Some(shape.into_iter().collect())
}

/// Whether a text has a page's number: `Page 1 of 2`.
pub fn has_page_number(text: &str) -> bool {
    let text = text.to_lowercase();
    let words: Vec<&str> =
        text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    words.windows(2).any(|pair| PAGES.contains(&pair[0]) && pair[1].parse::<u32>().is_ok())
}

/// Whether a line marks where the text starts or ends: a Markdown fence, or the Ctrl-Z of DOS.
pub fn is_fence(text: &str) -> bool {
    text == "\u{1A}" || text.strip_prefix("```").is_some_and(|name| name.chars().all(char::is_alphabetic))
}

/// Whether a line is a fence, or starts as a comment does. `#12` and `#FF0000` are values.
pub fn is_comment(text: &str) -> bool {
    let Some(rest) = text.strip_prefix('#') else { return text.starts_with("// ") || is_fence(text) };
    rest.is_empty()
        || rest.starts_with([' ', '#', '\t', '-', '='])
        || rest.starts_with(char::is_alphabetic) && rest.contains([' ', ':', '='])
}

#[inline]
pub fn is_rule_mark(c: char) -> bool {
    matches!(
        c,
        '-' | '='
            | '_'
            | '+'
            | '|'
            | ':'
            | '─'
            | '═'
            | '┼'
            | '├'
            | '┤'
            | '┌'
            | '┐'
            | '└'
            | '┘'
            | '┬'
            | '┴'
    )
}

/// Whether a line is drawn, not written: `+----+---+`.
pub fn is_rule(line: &str) -> bool {
    line.chars().all(|c| is_rule_mark(c) || c == ' ')
        && ["---", "===", "___", "───", "═══"].iter().any(|stroke| line.contains(stroke))
}

/// What the titles of all pages have in common.
pub fn without_digits(text: &str) -> String {
    text.chars().filter(|c| !c.is_ascii_digit() && !c.is_whitespace()).collect()
}

/// Whether a sheet is called what a cover, notes or contents are.
pub fn is_cover_name(name: &str) -> bool {
    let name = name.trim().to_lowercase().replace('_', " ");
    let name = name.trim_end_matches("sheet").trim_end_matches("page").trim_start_matches("table of").trim();
    COVERS.contains(&name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quick_test_passes_every_word_for_a_total() {
        for word in TOTALS.iter().chain(SURE_TOTALS) {
            let capitals = word.to_uppercase();
            let with_names = [format!("{word} East"), format!("{word} Łódź"), format!("{capitals} MÜNCHEN")];
            for text in
                [word.to_string(), format!("{word}:"), format!("East {word}")].into_iter().chain(with_names)
            {
                assert!(may_be_total(&text) && total_label(&text).is_some(), "{text}");
            }
        }
        assert!(MEANS.iter().all(|word| may_be_total(word)));
        assert!(may_be_total("EAST TOTAL") && !may_be_total("Crystal") && !may_be_total("Grace"));
        assert!(may_be_total("東京 小計") && may_be_total("«Москва, всего»"));
        assert_eq!(["計算機", "設計書", "Нового года"].map(may_be_total), [false; 3]);
        assert_eq!(["Summer", "Totally", "Possum"].map(total_label), [None; 3]);
    }
}
