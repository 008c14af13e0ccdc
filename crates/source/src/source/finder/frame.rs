//! Puts together what the first rows say of a table.

use std::ops::RangeInclusive;

use super::names::{self, Names};
use super::profile::{Profile, without_tail};
use super::row::Row;
use super::{Grid, Role, Told, header, row_within, sides, start, totals};
use crate::diagnostic::Result;
use crate::range::Area;

/// The table is looked for in this many filled rows, and in fewer once it is plainly under way.
const MOST_ROWS: usize = 300;
const ENOUGH_RECORDS: usize = 40;
const MOST_CELLS: usize = 20_000;
/// Tables side by side are told apart by where they end, within this many rows.
const MOST_ROWS_BESIDE: usize = 2_000;

/// Where a table is, and what its records are like.
#[derive(Clone)]
pub struct Frame {
    /// The filled rows before the records that are not the header, each with what it is.
    pub above: Vec<(Row, Role)>,
    /// The header's rows; none if the table starts with a record.
    pub header: Vec<Row>,
    pub names: Names,
    /// The records come below the row with this number.
    pub after: u64,
    /// The columns that are the table's. They are all that were searched, unless a table is beside it.
    pub columns: RangeInclusive<u32>,
    /// The header of a table beside it.
    pub beside: Option<Row>,
    /// Whether it is a table at all, and not a cover or a note.
    pub is_table: bool,
    top: u64,
    pub(super) is_header_doubtful: bool,
    pub(super) profile: Profile,
    /// The first cells of its first two records.
    pub(super) first_labels: Vec<String>,
    /// The number of its last row, if that is named like a record and sums the others, as a country does its states.
    pub(super) summing_row: Option<u64>,
    /// How many blank rows most records have above them.
    pub(super) usual_gap: u64,
    /// The Excel table that it is, and how many rows of totals that has.
    pub(super) declared: Option<(Area, u32)>,
    pub(super) told: Told,
}

/// Finds the first table in a grid.
pub fn find(grid: &mut dyn Grid, told: &Told) -> Result<Frame> {
    let mut told = told.clone();
    let mut head = Head::read(grid, &told, false)?;
    let mut beside = None;
    if !told.is_given && !head.spacers(&told).is_empty() {
        head = Head::read(grid, &told, true)?;
        while let Some((columns, other)) = head.split(&told) {
            told.columns = columns;
            beside = beside.or(Some(other));
            head = Head::read(grid, &told, true)?;
        }
    }
    let mut frame = Frame {
        above: Vec::new(),
        header: Vec::new(),
        names: Names::new(),
        after: told.after,
        columns: told.columns.clone(),
        beside,
        is_table: false,
        top: told.after + 1,
        is_header_doubtful: false,
        profile: Profile::default(),
        first_labels: Vec::new(),
        summing_row: None,
        usual_gap: head.usual_gap,
        declared: None,
        told,
    };
    if !head.rows.is_empty() {
        frame.settle(head, grid)?;
    }
    Ok(frame)
}

impl Frame {
    fn settle(&mut self, head: Head, grid: &mut dyn Grid) -> Result<()> {
        let start = start::find(&head.rows, &self.told);
        let section = &head.rows[start.section.clone()];
        let anchor = start.anchor - start.section.start;
        let top = header::find(section, anchor, &self.told, grid)?;
        self.header = section[top.header.clone()].to_vec();
        self.top = section[top.header.start].number;
        self.is_header_doubtful = top.is_doubtful;
        self.declared = self.told.table_headed_by(&section[anchor]);
        self.is_table = self.declared.is_some() || start::is_table_alone(&section[anchor..]);

        let records = without_tail(&section[top.records..]);
        self.summing_row = totals::summing_row(records);
        let above = &head.rows[..start.section.start + top.records];
        let is_record = |row: &&Row| !row.is_among(above) && self.summing_row != Some(row.number);
        self.profile = Profile::of(records.iter().filter(is_record).take(MOST_ROWS));
        self.first_labels =
            section[top.records..].iter().take(2).map(|row| row.first().text.clone()).collect();
        let first_record = start.section.start + top.records;
        self.after = head.rows[..first_record].last().map_or(self.told.after, |row| row.last);

        let titles = &head.rows[..start.section.start + top.header.start];
        self.above.extend(titles.iter().map(|row| (row.clone(), Role::Title)));
        self.above.extend(section[top.header.end..top.records].iter().map(|row| (row.clone(), Role::Note)));
        let rules = head.rules.into_iter().filter(|rule| rule.number < self.after);
        self.above.extend(rules.map(|rule| (rule, Role::Rule)));

        let is_counted = self.told.header.is_some();
        let has_blanks = |line: &Row| self.header.iter().any(|other| other.count() > line.count());
        let needs_merges = self.told.fills_merges && !self.header.is_empty()
            || !is_counted && self.header.iter().rev().skip(1).any(has_blanks);
        let merges = if needs_merges { grid.merges()? } else { Vec::new() };
        self.names = names::of(&self.header, &self.profile, &merges, is_counted);
        Ok(())
    }

    /// The number of the row that the table starts on.
    pub fn top(&self) -> u64 {
        self.top
    }

    /// How many cells its first records have, as a measure of how much of a table it is.
    pub fn size(&self) -> usize {
        self.profile.records * self.profile.usual_count
    }

    /// How many of its records the first rows hold.
    pub fn records(&self) -> usize {
        self.profile.records
    }

    /// Whether those have numbers or dates in a column.
    pub fn is_typed(&self, column: u32) -> bool {
        self.profile.columns.get(&column).is_some_and(|column| column.is_typed())
    }

    /// How many columns it has, as far as its first rows show.
    pub(super) fn width(&self) -> usize {
        self.names.len().max(self.profile.columns.len())
    }

    /// The value of `header` that was detected, unless it is the usual one.
    pub fn detected_header(&self) -> Option<String> {
        match self.header.len() {
            _ if self.told.header.is_some() => None,
            0 if self.profile.records > 0 => Some("false".to_owned()),
            0 | 1 => None,
            rows => Some(rows.to_string()),
        }
    }
}

/// The first filled rows.
struct Head {
    /// Those with words or values. Their gaps leave out the usual one.
    rows: Vec<Row>,
    rules: Vec<Row>,
    usual_gap: u64,
}

impl Head {
    fn read(grid: &mut dyn Grid, told: &Told, is_long: bool) -> Result<Head> {
        let mut head = Head { rows: Vec::new(), rules: Vec::new(), usual_gap: 0 };
        let (mut after, mut cells, mut run) = (told.after, 0, 0);
        let most_rows = if is_long { MOST_ROWS_BESIDE } else { MOST_ROWS };
        while head.rows.len() + head.rules.len() < most_rows
            && (head.rows.len() < 12 || cells < MOST_CELLS && (is_long || run < ENOUGH_RECORDS))
            && let Some(row) = row_within(grid, after, &|column| told.columns.contains(&column))?
        {
            after = row.last;
            cells += row.count();
            run = if row.count() > 2 && !row.is_comment() { run + 1 } else { run };
            if row.is_rule() && !told.is_given {
                head.rules.push(row);
            } else {
                head.rows.push(row);
            }
        }
        // Some exports have a blank line after every line.
        if head.rows.len() > 3 {
            head.usual_gap = head.rows[1..].iter().map(|row| row.gap).min().unwrap_or(0);
        }
        for row in &mut head.rows {
            row.gap = row.gap.saturating_sub(head.usual_gap);
        }
        Ok(head)
    }

    /// The rows of the first table and of whatever is beside it.
    fn section(&self, told: &Told) -> &[Row] {
        if self.rows.is_empty() { &[] } else { &self.rows[start::find(&self.rows, told).section] }
    }

    fn spacers(&self, told: &Told) -> Vec<u32> {
        sides::spacers(self.section(told))
    }

    /// The columns of one of two tables that lie side by side, and the header of the other.
    fn split(&self, told: &Told) -> Option<(RangeInclusive<u32>, Row)> {
        let rows = self.section(told);
        for spacer in self.spacers(told).into_iter().take(16) {
            let Some(right) = sides::table_beside(rows, spacer, told) else { continue };
            let left = *told.columns.start()..=spacer - 1;
            let left_top = sides::within(rows, &left).swap_remove(0);
            if told.header_has.as_ref().is_some_and(|text| !left_top.holds(text)) {
                return Some((right.first().column..=*told.columns.end(), left_top));
            }
            return Some((left, right));
        }
        None
    }
}
