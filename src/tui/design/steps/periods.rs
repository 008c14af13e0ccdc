//! Knows the columns that are named after months or other periods, which an unpivot most likely wants.

use super::step::Step;
use crate::table::Column;
use crate::typing::is_typed;

/// Whether a name is a month, with or without its year: `Jan`, `January`, `Jan-27`.
fn is_month(name: &str) -> bool {
    let (word, year) = name.split_once([' ', '-']).unwrap_or((name, ""));
    word.chars().all(char::is_alphabetic)
        && year.chars().all(|c| c.is_ascii_digit())
        && is_typed(&format!("1 {word} 2000"))
}

/// Whether it is a year, a date, or a numbered quarter, period or week: `2027`, `2027-01`, `Q1`, `Week 12`.
fn is_period(name: &str) -> bool {
    let (word, number) = name.split_at(name.find(|c: char| c.is_ascii_digit()).unwrap_or(name.len()));
    let words = ["", "q", "p", "w", "fy", "week", "period"];
    !number.is_empty() && words.contains(&word.trim().to_lowercase().as_str())
}

/// A new unpivot, with the columns that are named after periods, if there are several.
pub fn preset(step: Step, columns: &[Column]) -> Step {
    let names = columns.iter().map(|column| column.name.as_str());
    let periods: Vec<&str> = names.filter(|name| is_month(name) || is_period(name)).collect();
    if periods.len() < 2 {
        return step;
    }
    let name = if periods.iter().all(|name| is_month(name)) { "month" } else { "period" };
    let is_taken = columns.iter().any(|column| column.name.eq_ignore_ascii_case(name));
    let step = step.with("unpivot", periods);
    if is_taken { step } else { step.with("name", name) }
}
