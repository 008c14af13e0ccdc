//! The text of a page header or footer.

/// The left, center and right of a header as Excel stores it, without font codes. Fields such as
/// `&P` stay, and text before any section code is centered.
pub fn sections(stored: &str) -> [String; 3] {
    let mut sections: [String; 3] = Default::default();
    let mut current = 1;
    let mut characters = stored.chars().peekable();
    while let Some(character) = characters.next() {
        let code = if character == '&' { characters.next() } else { None };
        match code {
            None | Some('&') => sections[current].push(character),
            Some('L') => current = 0,
            Some('C') => current = 1,
            Some('R') => current = 2,
            Some('B' | 'I' | 'U' | 'E' | 'S' | 'X' | 'Y' | 'O' | 'H') => {}
            Some('"') => drop(characters.find(|&c| c == '"')),
            Some('K') => drop(characters.nth(5)),
            Some('0'..='9') => while characters.next_if(char::is_ascii_digit).is_some() {},
            Some(field) => sections[current].extend(['&', field]),
        }
    }
    sections
}

#[cfg(test)]
mod tests {
    #[test]
    fn font_codes_go_and_fields_stay() {
        let stored = "Top&R&\"Arial,Bold\"&12&KFF0000Page &P&L&BR&&D&&Co";
        assert_eq!(super::sections(stored), ["R&D&Co", "Top", "Page &P"]);
    }
}
