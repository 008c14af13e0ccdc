//! Columns whose values all read as numbers, and as something else just as well.

use std::collections::HashSet;

/// What a column's numbers have looked like.
#[derive(Clone, Debug, Default)]
pub(super) struct Lookalikes {
    /// How many are plain whole numbers, and the most digits in one that is not 0.
    integers: u64,
    most_digits: usize,
    /// How many are like `12.450`, and whether one of those ends in a zero.
    triples: u64,
    has_padded_triple: bool,
    /// How many are like `1,3`.
    pairs: u64,
    /// How many are anything else, and how many of those have a plain fraction.
    others: u64,
    fractions: u64,
    /// Those with a plain fraction, each before a space; whether one ends in a zero; their fewest and most decimals.
    spellings: String,
    has_padded_fraction: bool,
    decimals: Option<(usize, usize)>,
}

impl Lookalikes {
    /// Takes in a number. `plain` has its digits before and after the point, if it has nothing else.
    #[inline(always)]
    pub fn observe(&mut self, text: &str, plain: Option<(usize, usize)>) {
        let is_count = |digits: &str| !digits.starts_with('0') && digits.parse::<u16>().is_ok();
        match plain {
            Some((whole, 0)) => {
                self.integers += 1;
                self.most_digits = self.most_digits.max(if text == "0" { 0 } else { whole });
            }
            Some((whole, decimals)) => {
                if decimals == 3 && whole <= 3 && !text.trim_start_matches('-').starts_with('0') {
                    self.triples += 1;
                    self.has_padded_triple |= text.ends_with('0');
                } else {
                    self.others += 1;
                }
                self.fractions += 1;
                self.has_padded_fraction |= text.ends_with('0');
                let (fewest, most) = self.decimals.unwrap_or((decimals, decimals));
                self.decimals = Some((fewest.min(decimals), most.max(decimals)));
                self.spellings.push_str(text);
                self.spellings.push(' ');
            }
            None if text
                .split_once(',')
                .is_some_and(|(first, second)| is_count(first) && is_count(second)) =>
            {
                self.pairs += 1;
            }
            None => self.others += 1,
        }
    }

    /// Whether it is like `1,3` among plain integers, which may be a list of two.
    pub fn may_be_lists(&self) -> bool {
        (1..=self.integers).contains(&self.pairs) && self.triples + self.others == 0
    }

    /// Whether it is like `12.450` among `980` and `745`, where the point may group thousands.
    pub fn may_be_thousands(&self) -> bool {
        let fits = self.most_digits == 3 || self.has_padded_triple && (1..3).contains(&self.most_digits);
        self.triples > 0 && self.pairs + self.others == 0 && fits
    }

    /// Two codes such as `7.1` and `7.10`, which are one number, in a column where no spelling repeats.
    pub fn codes_that_clash(&self) -> Option<(&str, &str)> {
        let is_uneven = self.decimals.is_some_and(|(fewest, most)| fewest < most);
        if !self.has_padded_fraction || !is_uneven {
            return None;
        }
        let spellings: HashSet<&str> = self.spellings.split_terminator(' ').collect();
        if (spellings.len() as u64) < self.fractions {
            return None;
        }
        self.spellings.split_terminator(' ').find_map(|padded| {
            let short = padded.trim_end_matches('0');
            (short != padded && spellings.contains(short)).then_some((short, padded))
        })
    }
}
