//! A place among a sheet's filled rows, which can look ahead and go back.

use std::collections::{BTreeMap, VecDeque};

use super::Workbook;
use super::formats::{Cells, Line, Outline, Piece, Spans, Styles, Value};
use crate::diagnostic::Result;
use crate::ooxml::damaged;
use crate::parallel::Cancel;
use crate::range::{Area, CellRef};
use crate::table::Cell;

/// The rows behind the cursor are kept up to this weight, so that going back to the top need not
/// read it again, and a total can be compared with the records above it.
const KEPT: usize = 4 << 20;
/// Looking ahead stops at this weight.
const MOST_AHEAD: usize = 16 << 20;

/// What a cursor follows besides values.
#[derive(Clone, Default)]
pub struct Follow {
    pub formulas: bool,
    pub merges: bool,
    pub cancel: Cancel,
}

pub struct Cursor {
    workbook: Workbook,
    sheet: usize,
    follow: Follow,
    cells: Cells,
    /// The pieces at hand, and their weight.
    pieces: VecDeque<Piece>,
    weight: usize,
    /// The current piece, and the current line in it.
    at: (usize, usize),
    has_top: bool,
    /// Rows before this one have been passed or forgotten.
    behind: u32,
    last_read: Option<u32>,
    progress: f64,
    hidden_rows: Spans,
    formulas: BTreeMap<CellRef, String>,
    /// The styles of empty cells that have a look.
    blanks: BTreeMap<CellRef, u16>,
    /// The sheet's merged cells from the top, how many have been reached, and those not yet left.
    merges: Vec<Area>,
    reached: usize,
    active: Vec<(Area, Value)>,
}

impl Cursor {
    pub fn open(workbook: &Workbook, sheet: usize, follow: Follow) -> Result<Self> {
        let mut merges = if follow.merges { workbook.extras(sheet)?.merges.clone() } else { Vec::new() };
        merges.sort();
        Ok(Cursor {
            cells: workbook.book().cells(sheet, follow.formulas)?,
            workbook: workbook.clone(),
            sheet,
            follow,
            pieces: VecDeque::new(),
            weight: 0,
            at: (0, 0),
            has_top: true,
            behind: 0,
            last_read: None,
            progress: 0.0,
            hidden_rows: Spans::default(),
            formulas: BTreeMap::new(),
            blanks: BTreeMap::new(),
            merges,
            reached: 0,
            active: Vec::new(),
        })
    }

    pub fn outline(&self) -> &Outline {
        &self.cells.outline
    }

    pub fn styles(&self) -> &Styles {
        self.workbook.book().styles()
    }

    /// The hidden rows up to the current line.
    pub fn hidden_rows(&self) -> &Spans {
        &self.hidden_rows
    }

    /// The lowest filled row that has been read.
    pub fn last_read(&self) -> Option<u32> {
        self.last_read
    }

    /// How much of the sheet has been read, from 0 to 1.
    pub fn progress(&self) -> f64 {
        self.progress
    }

    /// The current line, once [`Cursor::load`] has found one.
    #[inline]
    pub fn line(&self) -> Option<Line<'_>> {
        self.pieces.get(self.at.0).map(|piece| piece.line(self.at.1))
    }

    /// Reads on until there is a current line, and gives its row.
    #[inline]
    pub fn load(&mut self) -> Result<Option<u32>> {
        while self.at.0 == self.pieces.len() && self.read_piece()? {}
        if self.reached < self.merges.len() {
            self.reach_merges();
        }
        Ok(self.line().map(|line| line.row))
    }

    /// Steps past the current line.
    #[inline]
    pub fn advance(&mut self) {
        let Some(piece) = self.pieces.get(self.at.0) else { return };
        self.behind = self.behind.max(piece.line(self.at.1).row + 1);
        self.at = if self.at.1 + 1 < piece.len() { (self.at.0, self.at.1 + 1) } else { (self.at.0 + 1, 0) };
    }

    /// Goes to the first line in `row` or below.
    pub fn seek(&mut self, row: u32) -> Result<()> {
        if row < self.behind && self.has_top && !self.follow.formulas && !self.styles().has_looks() {
            (self.at, self.behind, self.reached, self.active) = ((0, 0), 0, 0, Vec::new());
        } else if row < self.behind {
            *self = Cursor::open(&self.workbook, self.sheet, self.follow.clone())?;
        }
        while let Some(found) = self.load()?.filter(|&found| found < row) {
            self.forget_before(found);
            self.advance();
        }
        Ok(())
    }

    /// Has more than `count` lines at hand if it can, and says whether the sheet ended first.
    pub fn ahead(&mut self, count: usize) -> Result<bool> {
        let at_hand =
            |cursor: &Self| cursor.pieces.range(cursor.at.0..).map(Piece::len).sum::<usize>() - cursor.at.1;
        let mut ended = false;
        while !ended && at_hand(self) <= count && self.weight < MOST_AHEAD {
            ended = !self.read_piece()?;
        }
        Ok(ended)
    }

    /// The lines that have been read, from the current one.
    pub fn at_hand(&self) -> impl Iterator<Item = Line<'_>> {
        let lines =
            self.pieces.range(self.at.0..).flat_map(|piece| (0..piece.len()).map(|index| piece.line(index)));
        lines.skip(self.at.1)
    }

    /// Reads ahead until the first line in `row` or below is at hand, if it can.
    pub fn read_to(&mut self, row: u32) -> Result<()> {
        while self.last_read.is_none_or(|last| last < row)
            && self.weight < KEPT + MOST_AHEAD
            && self.read_piece()?
        {}
        Ok(())
    }

    /// The first line at hand in `row` or below, behind the cursor or ahead of it.
    pub fn line_from(&self, row: u32) -> Option<Line<'_>> {
        let piece =
            self.pieces.get(self.pieces.partition_point(|piece| piece.lines_above(row) == piece.len()))?;
        Some(piece.line(piece.lines_above(row)))
    }

    /// The first row that has not been let go.
    pub fn first_at_hand(&self) -> u32 {
        self.pieces.front().filter(|_| !self.has_top).map_or(0, |piece| piece.line(0).row)
    }

    /// The sheet's merged cells, whether or not they are followed.
    pub fn all_merges(&self) -> Result<Vec<Area>> {
        Ok(self.workbook.extras(self.sheet)?.merges.clone())
    }

    /// Lets go of the formulas and the merged cells above a row.
    #[inline]
    pub fn forget_before(&mut self, row: u32) {
        self.behind = self.behind.max(row);
        self.active.retain(|(area, _)| area.last.row >= row);
        while self.formulas.first_key_value().is_some_and(|(at, _)| at.row < row) {
            self.formulas.pop_first();
        }
        while self.blanks.first_key_value().is_some_and(|(at, _)| at.row < row) {
            self.blanks.pop_first();
        }
    }

    /// The merged cells that have a value and reach the rows at hand.
    #[inline]
    pub fn merged(&self) -> &[(Area, Value)] {
        &self.active
    }

    /// The value of the merged cell that covers a cell.
    #[inline]
    pub fn merged_value(&self, at: CellRef) -> Cell<'_> {
        self.active.iter().find(|(area, _)| area.contains(at)).map_or(Cell::EMPTY, |(_, value)| value.cell())
    }

    /// The value of a cell in the current line, or in the blank rows before it.
    pub fn value(&self, at: CellRef) -> Cell<'_> {
        let own = self.line().filter(|line| line.row == at.row).map(|line| line.cell(at.column));
        own.filter(|cell| *cell != Cell::EMPTY).unwrap_or_else(|| self.merged_value(at))
    }

    /// The same, where a code is its number.
    pub fn stored(&self, at: CellRef) -> Cell<'_> {
        let own = self.line().filter(|line| line.row == at.row).and_then(|line| line.stored(at.column));
        own.unwrap_or_else(|| self.merged_value(at))
    }

    /// The style of such a cell, or of an empty one that has a look.
    pub fn style(&self, at: CellRef) -> u16 {
        let own = self.line().filter(|line| line.row == at.row).map_or(0, |line| line.style(at.column));
        self.blanks.get(&at).copied().unwrap_or(own)
    }

    /// What such a cell shows.
    pub fn shown(&self, at: CellRef) -> String {
        let stored = self.workbook.book().shown(self.sheet, at).map(str::to_owned);
        stored.unwrap_or_else(|| self.styles().text(self.value(at), self.style(at)))
    }

    pub fn formula(&self, at: CellRef) -> Option<&str> {
        self.formulas.get(&at).map(String::as_str)
    }

    fn reach_merges(&mut self) {
        let Some(line) = self.pieces.get(self.at.0).map(|piece| piece.line(self.at.1)) else { return };
        while let Some(&area) = self.merges.get(self.reached).filter(|area| area.first.row <= line.row) {
            self.reached += 1;
            let value = Some(line.cell(area.first.column))
                .filter(|&cell| area.first.row == line.row && cell != Cell::EMPTY);
            self.active.extend(value.map(|cell| (area, cell.into())));
        }
    }

    fn read_piece(&mut self) -> Result<bool> {
        self.follow.cancel.check()?;
        let Some(mut piece) = self.cells.pieces.next().transpose()? else { return Ok(false) };
        self.hidden_rows.extend(&piece.hidden);
        self.formulas.extend(std::mem::take(&mut piece.formulas));
        self.blanks.extend(std::mem::take(&mut piece.blanks));
        self.progress = piece.progress;
        if piece.len() == 0 {
            return Ok(true);
        }
        let first = piece.line(0).row;
        if let Some(last) =
            self.last_read.replace(piece.line(piece.len() - 1).row).filter(|&last| last >= first)
        {
            return Err(damaged(format!("row {} is stored after row {}", first + 1, last + 1)));
        }
        while self.at.0 > 0 && self.weight > KEPT {
            self.weight -= self.pieces.pop_front().map_or(0, |piece| piece.weight());
            self.at.0 -= 1;
            self.has_top = false;
        }
        self.weight += piece.weight();
        self.pieces.push_back(piece);
        Ok(true)
    }
}
