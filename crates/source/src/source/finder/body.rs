//! Says what each row under the header is.

use std::collections::VecDeque;
use std::sync::Arc;

use super::frame::Frame;
use super::left_out::LeftOut;
use super::notes::NOTE;
use super::row::Row;
use super::totals::{self, Candidate, Ledger, Sums, TOTAL};
use super::{Grid, Role, Watch, ambiguous, row_within, words};
use crate::diagnostic::{Result, Warning};
use crate::job::Totals;

/// How many rows are looked ahead at, for the end of some notes or for a later total.
const AHEAD: usize = 200;
/// How many rows show whether another table has started.
const RECORDS_AHEAD: usize = 8;

/// A table's rows, being read from the top.
#[derive(Clone)]
pub struct Body {
    frame: Arc<Frame>,
    watch: Watch,
    /// The roles of rows further down, which were settled together with an earlier one.
    settled: VecDeque<(u64, Role)>,
    /// What the last row that was weighed is, and whether it says `Total`.
    previous: (Role, bool),
    ledger: Ledger,
    left_out: LeftOut,
}

impl Body {
    pub fn new(frame: &Arc<Frame>) -> Body {
        let mut ledger = Ledger::default();
        ledger.through = frame.after;
        Body {
            frame: Arc::clone(frame),
            watch: Watch::new(frame),
            settled: VecDeque::new(),
            previous: (Role::Header, false),
            ledger,
            left_out: LeftOut::default(),
        }
    }

    pub fn watch(&self) -> &Watch {
        &self.watch
    }

    /// Whether the next row must be weighed, even if the watch passes it.
    #[inline]
    pub fn is_alert(&self) -> bool {
        self.previous.0 != Role::Record || !self.settled.is_empty()
    }

    /// What a row is. `after` is the number of the filled row above it. Rows are asked about in order.
    pub fn role(&mut self, after: u64, number: u64, grid: &mut dyn Grid) -> Result<Role> {
        let Some(row) = self.next(after, grid)?.filter(|row| row.number == number) else {
            // A row of spaces goes with the rows above it.
            return Ok(if self.previous.0 == Role::Note { Role::Note } else { Role::Record });
        };
        while self.settled.pop_front_if(|(number, _)| *number < row.number).is_some() {}
        let role = match self.settled.pop_front_if(|(number, _)| *number == row.number) {
            Some((_, role)) => role,
            None => self.weigh(&row, grid)?,
        };
        let says_total =
            self.previous.1 || totals::has_plain_label(&row) || role == Role::Total && self.is_closing(&row);
        self.previous = (role, says_total && role != Role::Record);
        if role != Role::Record {
            self.left_out.add(&row, role);
        }
        Ok(role)
    }

    /// Whether a total has its label among the figures, as the one that closes a form's lines has.
    fn is_closing(&self, total: &Row) -> bool {
        self.frame.profile.beside(total).next().is_some_and(|(label, column)| column.is_foreign(label))
    }

    /// The latest rows that were left out, by their numbers.
    pub fn left_out(&self) -> impl Iterator<Item = (u64, Role)> {
        self.left_out.latest()
    }

    /// What users should hear once the table has ended.
    pub fn warnings(&self) -> Vec<Warning> {
        self.left_out.warnings()
    }

    /// The next filled row, unless the table is to stop at it.
    fn next(&self, after: u64, grid: &mut dyn Grid) -> Result<Option<Row>> {
        let row = row_within(grid, after, &|column| self.frame.columns.contains(&column))?;
        Ok(row.filter(|row| !self.frame.told.stop_at.as_ref().is_some_and(|text| row.holds(text))))
    }

    /// A row and up to `count` more.
    fn with_next(&self, row: &Row, count: usize, grid: &mut dyn Grid) -> Result<Vec<Row>> {
        let mut rows = vec![row.clone()];
        while rows.len() <= count
            && let Some(next) = self.next(rows[rows.len() - 1].last, grid)?
        {
            rows.push(next);
        }
        Ok(rows)
    }

    fn weigh(&mut self, row: &Row, grid: &mut dyn Grid) -> Result<Role> {
        let frame = Arc::clone(&self.frame);
        if frame.is_header(row) {
            return Ok(Role::Header);
        }
        if frame.told.totals == Totals::Keep {
            if row.aggregates() || totals::has_label(row) && row.has_figures() {
                return Ok(Role::Record);
            }
        } else if self.is_total(row, grid)? {
            if frame.told.is_given && frame.told.totals == Totals::Detect {
                self.left_out.keep_total(row);
                return Ok(Role::Record);
            }
            return Ok(Role::Total);
        }
        if frame.told.is_given || frame.is_within_declared(row) {
            return Ok(Role::Record);
        }
        if row.is_rule() && (frame.width() > 1 || self.previous.0 == Role::Header) {
            return Ok(Role::Rule);
        }
        if frame.is_page_title(row) {
            return Ok(Role::Title);
        }
        self.weigh_run(row, grid)
    }

    /// Settles a run of loose rows by what comes after them: the end, the header again, another
    /// table, or more records. Gives the role of the first.
    fn weigh_run(&mut self, first: &Row, grid: &mut dyn Grid) -> Result<Role> {
        let frame = Arc::clone(&self.frame);
        let mut is_apart = matches!(self.previous.0, Role::Note | Role::Title) || self.previous.1;
        // The loose rows, each with how much says that it is a note.
        let mut run: Vec<(u64, i32)> = Vec::new();
        let mut next = Some(first.clone());
        let follower = loop {
            let Some(row) = next else { break None };
            is_apart |= frame.is_apart(&row) || row.is_comment();
            if frame.is_header(&row) {
                break Some((row.number, Role::Header));
            }
            let is_after_title = run.last().is_some_and(|&(_, evidence)| evidence >= 0);
            let could_head = row.could_be_names() || frame.told.table_headed_by(&row).is_some();
            if could_head
                && frame.profile.contrast(&row).values == 0
                && (is_apart || frame.profile.contrast(&row).names > 0)
                && frame.is_left_at(&self.with_next(&row, RECORDS_AHEAD, grid)?, is_apart || is_after_title)
            {
                break Some((row.number, Role::Other));
            }
            // The first row has been weighed as a total. If it is none, `Total due: 40` is a caption.
            let is_caption = run.is_empty() && row.is_captions();
            let is_total = !is_caption && (row.aggregates() || totals::has_label(&row) && row.has_figures());
            let is_furniture = row.is_rule() || frame.is_page_title(&row);
            if run.len() == AHEAD || is_total || !is_furniture && !frame.is_loose(&row) {
                let role = if is_total { Role::Total } else { Role::Record };
                break Some((row.number, role));
            }
            let evidence = if is_furniture { 2 * NOTE } else { frame.evidence_of_note(&row, is_apart) };
            let is_remark =
                is_furniture || row.is_comment() && (frame.width() > 1 || words::is_fence(&row.first().text));
            run.push((
                row.number,
                if is_remark { i32::MAX } else { evidence + i32::from(self.previous.1) * 2 },
            ));
            next = self.next(row.last, grid)?;
        };

        // Notes start at a row that is plainly one, and have no row among them that is plainly not.
        let doubtful = run.iter().rposition(|&(_, evidence)| evidence < 0).map_or(0, |last| last + 1);
        let (least, role) = match follower {
            None => (NOTE, Role::Note),
            // As the tax is, between a subtotal and the total.
            Some((_, Role::Total)) if self.previous.1 => (NOTE + 2, Role::Note),
            Some((_, Role::Other)) => (NOTE - 1, Role::Note),
            Some((_, Role::Header)) => (NOTE - 1, Role::Title),
            Some(_) => (i32::MAX, Role::Record),
        };
        let start = (doubtful..run.len()).find(|&index| run[index].1 >= least).unwrap_or(run.len());
        for (index, &(number, evidence)) in run.iter().enumerate() {
            let is_out = index >= start && role != Role::Record;
            let role = match evidence {
                _ if is_out => role,
                i32::MAX => Role::Note,
                _ => Role::Record,
            };
            self.settled.push_back((number, role));
        }
        self.settled.extend(follower.filter(|(_, role)| *role == Role::Other));
        Ok(self.settled.pop_front().map_or(Role::Record, |(_, role)| role))
    }

    fn is_total(&mut self, row: &Row, grid: &mut dyn Grid) -> Result<bool> {
        let frame = Arc::clone(&self.frame);
        let is_declared = frame.declared.is_some_and(|(area, totals)| {
            let last = u64::from(area.last.row) + 1;
            (last + 1..=last + u64::from(totals)).contains(&row.number)
        });
        let is_sure = is_declared || totals::has_formula(row, &frame) || self.is_statistic(row, grid)?;
        let is_total = match Candidate::of(row, &frame) {
            _ if is_sure => true,
            _ if frame.summing_row == Some(row.number) => self.weigh_summing_row(row),
            Some(candidate) if frame.told.totals == Totals::Drop && candidate.is_labelled() => true,
            Some(candidate) => self.weigh_total(&candidate, row, grid)?,
            None => false,
        };
        self.ledger.totals += u64::from(is_total);
        Ok(is_total)
    }

    /// Whether a row that sums the records is set apart from them as a total is. If not, users hear of it.
    fn weigh_summing_row(&mut self, row: &Row) -> bool {
        let (frame, profile) = (&self.frame, &self.frame.profile);
        let is_styled = row.is_bold() && !profile.is_bold;
        let is_total = frame.told.totals == Totals::Drop
            || profile.has_foreign_key(row)
            || is_styled
            || frame.is_apart(row) && row.count() > 2;
        if !is_total {
            self.left_out.keep_total(row);
        }
        is_total
    }

    /// Whether a row is labelled as a figure about the records, and its place or its figures agree.
    fn is_statistic(&mut self, row: &Row, grid: &mut dyn Grid) -> Result<bool> {
        let (label, profile) = (&row.first().text, &self.frame.profile);
        if !words::is_statistic(label) {
            return Ok(false);
        }
        if self.previous.0 == Role::Total || profile.has_foreign_key(row) && row.has_figures() {
            return Ok(true);
        }
        let is_other_statistic = |word: &String| word != label && words::is_statistic(word);
        let opens_with_statistics = self.frame.first_labels.iter().any(is_other_statistic);
        let next = self.next(row.last, grid)?;
        let is_last = next.is_none_or(|next| !next.has_figures() || words::is_statistic(&next.first().text));
        if !words::is_mean(label) || opens_with_statistics || !is_last {
            return Ok(false);
        }
        self.add_up_to(row, grid)?;
        Ok(self.ledger.has_means(row))
    }

    fn weigh_total(&mut self, candidate: &Candidate, row: &Row, grid: &mut dyn Grid) -> Result<bool> {
        let next = self.next(row.last, grid)?;
        let is_last = next.is_none_or(|next| !next.cells.iter().any(|cell| cell.is_value()));
        if !is_last && self.ledger.is_used_to(candidate, row) {
            return Ok(false);
        }
        let is_first = self.ledger.through == self.frame.after && self.previous.0 == Role::Header;
        self.add_up_to(row, grid)?;
        let mut evidence = candidate.evidence(row, &self.ledger, is_last);
        let mut rows = Vec::new();
        if candidate.is_labelled() && (is_first || (TOTAL - 2..TOTAL).contains(&evidence)) {
            rows = self.with_next(row, AHEAD, grid)?;
            evidence += evidence_below(&rows, is_first, evidence);
        }
        if evidence == TOTAL - 1 && totals::has_label(row) && !self.frame.told.is_given {
            let shown = |from: usize| rows.iter().skip(from).take(3).map(Row::shown).collect();
            return Err(ambiguous(
                row,
                "totals",
                [("drop", "a total", shown(1)), ("keep", "a record", shown(0))],
            ));
        }
        if evidence < TOTAL {
            self.ledger.acquit(candidate, row);
            if is_last && totals::has_plain_label(row) {
                self.left_out.keep_total(row);
            }
        }
        Ok(evidence >= TOTAL)
    }

    /// Adds the records above a row to the ledger. Nothing is added up until a total may need it.
    fn add_up_to(&mut self, end: &Row, grid: &mut dyn Grid) -> Result<()> {
        self.ledger.is_incomplete |= grid.has_forgotten(self.ledger.through);
        // Sums need only the labels, and the columns that may have numbers.
        let (columns, profile) = (&self.frame.columns, &self.frame.profile);
        let unused = profile.columns_without_numbers();
        let is_wanted = |column| columns.contains(&column) && unused.binary_search(&column).is_err();
        while let Some(row) =
            row_within(grid, self.ledger.through, &is_wanted)?.filter(|row| row.number < end.number)
        {
            self.ledger.through = row.last;
            match self.left_out.role_of(row.number) {
                Role::Record => self.ledger.add(&row, self.frame.is_apart(&row)),
                _ => self.ledger.start_group(),
            }
        }
        Ok(())
    }
}

/// What the rows under a possible total add to the evidence: that it sums them, if it is the first
/// record, or else that more totals follow.
fn evidence_below(rows: &[Row], is_first: bool, so_far: i32) -> i32 {
    let is_cut_short = rows.len() > AHEAD;
    if is_first {
        let mut sums = Sums::default();
        rows[1..].iter().filter(|row| row.has_figures()).for_each(|row| sums.add(row));
        let is_sum =
            !is_cut_short && totals::has_plain_label(&rows[0]) && sums.evidence(&rows[0]) >= TOTAL - 1;
        return if is_sum { TOTAL } else { -so_far };
    }
    let is_followed = is_cut_short || rows[1..].iter().any(|row| totals::has_label(row) && row.has_figures());
    match (is_followed, totals::has_plain_label(&rows[0])) {
        (false, _) => 0,
        (true, true) => i32::from(so_far == TOTAL - 1),
        (true, false) => 2,
    }
}
