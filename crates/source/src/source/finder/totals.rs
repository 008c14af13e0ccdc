//! Tells a total from a record: by its formula, or by its label, its figures and its place.

use std::collections::{BTreeMap, HashSet, VecDeque};

use super::frame::Frame;
use super::row::{Cell, Row};
use super::words::{self, TotalLabel};

/// How many of the places where a sum could start are kept, besides the table's top.
const STARTS: usize = 32;

/// A row with this much evidence is a total, and one with a point less could be either.
pub const TOTAL: i32 = 4;

/// The label of a row that may be a total, and its place among the row's cells.
fn label(row: &Row) -> Option<(usize, TotalLabel)> {
    let texts = row.cells.iter().enumerate().take(4).filter(|(_, cell)| cell.is_text());
    texts.filter_map(|(place, cell)| Some((place, words::total_label(&cell.text)?))).next()
}

/// Whether a row is labelled as a total.
pub fn has_label(row: &Row) -> bool {
    label(row).is_some_and(|(_, label)| label > TotalLabel::Vague)
}

/// Whether it is labelled `Total` or the like, with no other word.
pub fn has_plain_label(row: &Row) -> bool {
    label(row).is_some_and(|(place, label)| place == 0 && label >= TotalLabel::Word)
}

/// Whether a row has the formula of a total, in a column of the table whose records have none.
pub fn has_formula(row: &Row, frame: &Frame) -> bool {
    let profile = &frame.profile;
    let is_the_tables = |cell: &Cell| match profile.columns.get(&cell.column) {
        _ if profile.running_formulas.contains(&cell.column) => false,
        Some(column) if profile.is_always_filled(column) => true,
        _ => frame.names.contains_key(&cell.column) || row.count() <= frame.few_cells(),
    };
    let is_figure = |cell: &Cell| cell.is_value() || cell.text.is_empty();
    if !row.cells.iter().any(|cell| cell.aggregates && is_figure(cell) && is_the_tables(cell)) {
        return false;
    }
    // A row with all of a record's names and dates is one, wherever its figure comes from.
    let described = profile.beside(row).filter(|(cell, column)| column.numbers == 0 && !cell.aggregates);
    described.count() < 3 || label(row).is_some()
}

/// The number of the last of some records, if it has a label of its own and yet holds the sums of the others.
pub fn summing_row(records: &[Row]) -> Option<u64> {
    let (last, others) = records.split_last()?;
    let is_named = last.first().is_text() && last.first().text.starts_with(char::is_alphabetic);
    if others.len() < 3 || !is_named || label(last).is_some() {
        return None;
    }
    let mut sums = Sums::default();
    for row in others {
        sums.add(row);
    }
    let is_largest = sums.beside(last).any(|(figure, sum)| figure > sum.largest);
    (is_largest && sums.evidence(last) >= TOTAL - 1).then_some(last.number)
}

/// The sums of a run of records.
#[derive(Clone, Debug, Default)]
pub struct Sums {
    rows: usize,
    columns: BTreeMap<u32, Sum>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Sum {
    count: usize,
    total: f64,
    /// The sum of the sizes, which bounds the error of `total`.
    size: f64,
    largest: f64,
    has_negatives: bool,
}

impl Sums {
    pub fn add(&mut self, row: &Row) {
        self.rows += 1;
        for cell in &row.cells {
            let Some(number) = cell.number() else { continue };
            let sum = self.columns.entry(cell.column).or_default();
            sum.count += 1;
            sum.total += number;
            sum.size += number.abs();
            sum.largest = sum.largest.max(number);
            sum.has_negatives |= number < 0.0;
        }
    }

    /// Each of a row's figures other than 0, with the sum of its column.
    fn beside<'a>(&'a self, row: &'a Row) -> impl Iterator<Item = (f64, Sum)> {
        let pair = |cell: &Cell| Some((cell.number()?, *self.columns.get(&cell.column)?));
        row.cells.iter().filter_map(pair).filter(|(figure, _)| *figure != 0.0)
    }

    /// How much says that a row's figures are these sums.
    pub fn evidence(&self, row: &Row) -> i32 {
        let is_exact = |(figure, sum): &(f64, Sum)| (figure - sum.total).abs() <= sum.size * 1e-9;
        // Published figures are rounded, each by up to half a unit.
        let is_near = |(figure, sum): &(f64, Sum)| {
            let error = (figure - sum.total).abs();
            self.rows > 1 && error <= figure.abs() * 0.005 && error <= self.rows as f64 / 2.0
        };
        let figures = self.beside(row).count();
        let matches = self.beside(row).filter(|pair| is_exact(pair) || is_near(pair)).count();
        let is_close = |(figure, sum): (f64, Sum)| (figure - sum.total).abs() <= figure.abs() * 0.02;
        match (matches, self.rows) {
            (0, 2..) if figures > 0 && self.beside(row).all(is_close) => 2,
            (0, _) => 0,
            (_, 1) => 2 * i32::from(matches * 2 > figures),
            _ if matches * 4 < figures => 1,
            _ => 2 + matches.min(3) as i32,
        }
    }

    /// Whether a row's figures are too small to be sums of any of the latest records.
    fn rules_out(&self, row: &Row) -> bool {
        let mut figures = self.beside(row).peekable();
        figures.peek().is_some() && figures.all(|(figure, sum)| !sum.has_negatives && figure < sum.largest)
    }

    /// Whether a row has a figure that is more than all of a long run of records together.
    fn is_dwarfed_by(&self, row: &Row) -> bool {
        self.rows >= 100
            && self.beside(row).any(|(figure, sum)| figure.abs() > sum.total.abs().max(sum.largest * 20.0))
    }
}

/// The sums of the records so far, from each place where a group of them may have started.
#[derive(Clone, Debug, Default)]
pub struct Ledger {
    /// The number of the last row that has been added or passed.
    pub through: u64,
    /// From the table's top.
    all: Sums,
    /// From each of the latest totals, blank rows and headings.
    groups: VecDeque<Sums>,
    /// From where the first cell last changed, and that cell's text.
    run: (String, Sums),
    /// Whether records were let go before they could be added.
    pub is_incomplete: bool,
    /// How many totals there have been, and how many records with a total's label.
    pub totals: u64,
    namesakes: u64,
    /// The labels in later cells that have turned out to be categories, as in `2024, Total, 81`.
    categories: HashSet<String>,
}

impl Ledger {
    pub fn add(&mut self, row: &Row, is_apart: bool) {
        if is_apart || !row.has_figures() {
            self.start_group();
        }
        if !row.cells.iter().any(Cell::is_value) {
            return;
        }
        if self.run.0 != row.first().text {
            self.run = (row.first().text.clone(), Sums::default());
        }
        self.run.1.add(row);
        self.all.add(row);
        // Older groups get these rows when the next one starts.
        if let Some(group) = self.groups.back_mut() {
            group.add(row);
        }
    }

    pub fn start_group(&mut self) {
        if self.groups.back().is_some_and(|group| group.rows == 0) {
            return;
        }
        if self.groups.len() == STARTS {
            self.groups.pop_front();
        }
        self.groups.push_back(Sums::default());
    }

    /// How much says that a row's figures are the sums of the latest records.
    fn evidence_of_sums(&self, row: &Row) -> i32 {
        let mut best = self.all.evidence(row);
        if self.run.1.rows > 1 {
            best = best.max(self.run.1.evidence(row));
        }
        let mut since = Sums::default();
        for group in self.groups.iter().rev() {
            since.rows += group.rows;
            for (&column, sum) in &group.columns {
                let joined = since.columns.entry(column).or_default();
                joined.total += sum.total;
                joined.size += sum.size;
            }
            best = best.max(since.evidence(row));
        }
        let latest = self.groups.iter().rfind(|group| group.rows > 0).unwrap_or(&self.all);
        match best {
            0 if self.is_incomplete && self.all.is_dwarfed_by(row) => TOTAL,
            0 if latest.rules_out(row) => -2,
            best => best,
        }
    }

    /// Whether a row's figures are the means of all the records, to the digits that it shows.
    pub fn has_means(&self, row: &Row) -> bool {
        let is_mean = |cell: &Cell| {
            let (figure, sum) = (cell.number()?, self.all.columns.get(&cell.column)?);
            let decimals = cell.text.rsplit_once(['.', ',']).map_or(0, |(_, digits)| digits.len().min(9));
            Some((figure - sum.total / sum.count as f64).abs() <= 0.51 / 10_f64.powi(decimals as i32))
        };
        let mut figures = row.cells.iter().filter_map(is_mean).peekable();
        self.all.rows > 2 && figures.peek().is_some() && figures.all(|is_mean| is_mean)
    }

    /// Takes note that a row which could have been a total is a record.
    pub fn acquit(&mut self, candidate: &Candidate, row: &Row) {
        self.namesakes += 1;
        if let Some((place @ 1.., _)) = candidate.label
            && self.totals == 0
            && self.categories.len() < 100
        {
            self.categories.insert(row.cells[place].text.clone());
        }
    }

    /// Whether a row is like so many that were records that its figures are not worth adding up.
    pub fn is_used_to(&self, candidate: &Candidate, row: &Row) -> bool {
        let is_category =
            candidate.label.is_some_and(|(place, _)| self.categories.contains(&row.cells[place].text));
        let is_ordinary = candidate.evidence == 0 || candidate.label.is_none();
        is_ordinary && (is_category || self.namesakes > 20 && self.totals == 0)
    }
}

/// A row that may be a total, by its label or by the lack of one.
pub struct Candidate {
    label: Option<(usize, TotalLabel)>,
    /// How much says so, apart from its figures and what follows it.
    evidence: i32,
}

impl Candidate {
    pub fn of(row: &Row, frame: &Frame) -> Option<Candidate> {
        let profile = &frame.profile;
        let label = label(row);
        let is_unlabelled = !row.cells.iter().any(Cell::is_text)
            && profile.label_column().is_some_and(|key| row.first().column > key);
        if !row.cells.iter().any(|cell| cell.number().is_some()) || label.is_none() && !is_unlabelled {
            return None;
        }
        let label_column = label.map(|(place, _)| row.cells[place].column);
        let is_misplaced = label.is_some_and(|(place, _)| {
            let cell = &row.cells[place];
            profile.columns.get(&cell.column).is_some_and(|column| column.is_foreign(cell))
        });
        let mut others = profile.columns.iter().filter(|(index, column)| {
            Some(**index) != label_column && column.numbers == 0 && profile.is_always_filled(column)
        });
        let is_bare = others.clone().count() > 0 && others.all(|(index, _)| row.cell(*index).is_none());
        let evidence = [
            (label.is_some_and(|(_, label)| label == TotalLabel::Sure), 2),
            (is_misplaced, 2),
            (is_bare || is_unlabelled, if is_misplaced { 1 } else { 2 }),
            (row.is_bold() && !profile.is_bold, 1),
            (frame.is_apart(row), 1),
        ];
        let evidence = evidence.iter().filter(|(holds, _)| *holds).map(|(_, weight)| weight).sum();
        Some(Candidate { label, evidence })
    }

    /// Whether its label is a total's, and not just one that a total could have.
    pub fn is_labelled(&self) -> bool {
        self.label.is_some_and(|(_, label)| label > TotalLabel::Vague)
    }

    /// All that says it is a total of the records above. `is_last` if no record follows.
    pub fn evidence(&self, row: &Row, ledger: &Ledger, is_last: bool) -> i32 {
        let sums = ledger.evidence_of_sums(row);
        let is_plain = self.label.is_some_and(|(_, label)| label >= TotalLabel::Word);
        // Only its figures can make a total of `All regions`, of `Total care` or of a row with no label.
        let least_sums = match self.label {
            _ if is_plain => i32::MIN,
            Some((_, TotalLabel::Phrase)) if self.evidence >= 2 => 0,
            Some((place, TotalLabel::Phrase))
                if ledger.totals > 0 || row.cells[place].text.contains(&ledger.run.0) =>
            {
                2
            }
            _ => 3,
        };
        if sums < least_sums {
            return 0;
        }
        let place = i32::from(is_last) + i32::from(ledger.totals > 0 && sums > 0) * 2;
        let is_sum_of_one = is_plain && is_last && ledger.all.rows == 1 && sums > 0;
        self.evidence + sums + place + i32::from(is_sum_of_one)
    }
}
