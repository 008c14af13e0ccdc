//! What a table's first rows say of its columns: which are filled, and with what.

use indexmap::IndexMap;

use super::cursor::Cursor;
use super::formats::{Line, Styles, as_meant};
use super::walk::Walk;
use crate::diagnostic::{Code, Place, Result, Warning};
use crate::source::stored_text::stored_as_text;
use crate::table::{Column, Kind};
use crate::text::listed;
use crate::typing::{Spelling, are_several_currencies};

const ROWS: usize = 200;
/// No number or date is spelt with more bytes.
const LONGEST_VALUE: usize = 192;
/// A sheet up to this size is read through twice rather than risk missing a column.
const CHEAP_PASS: u64 = 32 << 20;

#[derive(Default)]
pub struct Sample {
    /// By distance from the left of the block; `None` for a column with neither header nor values.
    columns: Vec<Option<ColumnCounts>>,
    /// The last record's row, if the sample got that far.
    pub last_row: Option<u32>,
}

#[derive(Clone, Default)]
struct ColumnCounts {
    kinds: Vec<(Kind, usize)>,
    /// The styles of its numbers, with how many have each.
    number_styles: Vec<(u16, u64)>,
    /// Its first texts, with their rows from 1.
    texts: Vec<(u64, String)>,
}

impl ColumnCounts {
    /// The currencies or other units of its numbers, with how many are in each.
    fn units<'a>(&self, styles: &'a Styles) -> IndexMap<&'a str, u64> {
        let mut units = IndexMap::new();
        for &(style, count) in &self.number_styles {
            styles.unit(style).into_iter().for_each(|unit| *units.entry(unit).or_default() += count);
        }
        units
    }
}

impl Sample {
    /// Where a block is open to the right, a column may start far down: unless the sheet's stated
    /// dimension rules that out, the sample goes on to the end. So it does where a column's
    /// currency may change further down.
    pub fn take(
        blocks: &[Walk],
        headed: impl Iterator<Item = u32>,
        has_header: bool,
        glance: bool,
        cursor: &mut Cursor,
    ) -> Result<Self> {
        let mut sample = Sample::default();
        headed.for_each(|offset| _ = sample.tally(offset));
        for block in blocks {
            let (mut walk, mut count, mut with_styles) = (block.clone(), 0, true);
            walk.keeps_empty = false;
            cursor.seek(walk.next)?;
            sample.last_row = Some(walk.next.saturating_sub(1));
            while let Some(row) = walk.step(cursor)? {
                if let Some(line) = cursor.line().filter(|line| line.row == row) {
                    sample.add(&line, with_styles, &walk, cursor);
                }
                (count, sample.last_row) = (count + 1, Some(row));
                if count % ROWS != 0 {
                    continue;
                }
                with_styles = sample.may_mix_units(cursor.styles());
                if glance || !(with_styles || sample.may_lack_columns(&walk, has_header, cursor)) {
                    sample.last_row = None;
                    break;
                }
            }
        }
        Ok(sample)
    }

    fn may_mix_units(&self, styles: &Styles) -> bool {
        let mut units = self.columns.iter().flatten().flat_map(|tally| &tally.number_styles);
        units.any(|&(style, _)| styles.unit(style).is_some_and(|unit| styles.has_other_unit(unit)))
    }

    fn may_lack_columns(&self, walk: &Walk, has_header: bool, cursor: &Cursor) -> bool {
        let (left, outline) = (walk.area.first.column, cursor.outline());
        let filled =
            || (0..self.width()).filter(|&offset| self.is_filled(offset)).map(|offset| left + offset);
        let believed = outline.dimension.filter(|area| {
            area.last.row + 1 >= walk.next && filled().all(|column| area.columns().contains(&column))
        });
        walk.area.is_open_right()
            && believed.map_or(outline.size <= CHEAP_PASS || !has_header, |area| {
                area.columns()
                    .take(1 << 14)
                    .any(|column| walk.wants(column, cursor) && !self.is_filled(column - left))
            })
    }

    fn add(&mut self, line: &Line, with_styles: bool, walk: &Walk, cursor: &Cursor) {
        let left = walk.area.first.column;
        if !with_styles {
            return line
                .columns()
                .filter(|&column| walk.wants(column, cursor))
                .for_each(|column| _ = self.tally(column - left));
        }
        for ((column, cell), style) in
            line.stored_cells().zip(line.styles()).filter(|((column, _), _)| walk.wants(*column, cursor))
        {
            let ColumnCounts { kinds, number_styles, texts } = self.tally(column - left);
            if cell.kind == Kind::Text && texts.len() < ROWS {
                let start = &cell.text[..cell.text.floor_char_boundary(LONGEST_VALUE)];
                texts.push((u64::from(line.row) + 1, start.to_owned()));
            }
            let cell = as_meant(cell);
            match kinds.iter_mut().find(|(kind, _)| *kind == cell.kind) {
                Some((_, count)) => *count += 1,
                None => kinds.push((cell.kind, 1)),
            }
            match number_styles.iter_mut().find(|(known, _)| *known == style) {
                _ if !cell.kind.is_numeric() => {}
                Some((_, count)) => *count += 1,
                None => number_styles.push((style, 1)),
            }
        }
    }

    fn tally(&mut self, offset: u32) -> &mut ColumnCounts {
        if offset >= self.width() {
            self.columns.resize(offset as usize + 1, None);
        }
        self.columns[offset as usize].get_or_insert_default()
    }

    /// How far the filled columns reach.
    pub fn width(&self) -> u32 {
        self.columns.len() as u32
    }

    pub fn is_filled(&self, offset: u32) -> bool {
        matches!(self.columns.get(offset as usize), Some(Some(_)))
    }

    /// The warning for a column whose numbers are in several currencies or other units.
    pub fn mixed_units(&self, offset: u32, name: &str, styles: &Styles) -> Option<Warning> {
        let units = self.columns.get(offset as usize)?.as_ref()?.units(styles);
        (units.len() > 1).then(|| {
            let outcome = if are_several_currencies(units.keys().copied()) {
                "so its amounts are text, each with its own"
            } else {
                "which are no part of the numbers; declare the column as text to keep them"
            };
            let message = format!("its formats show several units ({}), {outcome}", listed(units.keys()));
            let warning = Warning::new(Code::MixedUnits, message).at(Place::default().column(name));
            Warning { count: units.values().sum(), ..warning }
        })
    }

    /// The warning for a column whose texts all read as numbers, or all as dates or times.
    pub fn stored_as_text(&self, offset: u32, name: &str, spelling: Spelling) -> Option<Warning> {
        let texts = &self.columns.get(offset as usize)?.as_ref()?.texts;
        stored_as_text(texts, name, spelling)
    }

    /// A column's usual type, and the format that all its numbers share. It has no name yet.
    pub fn column(&self, offset: u32, styles: &Styles) -> Column {
        let Some(Some(tally @ ColumnCounts { kinds, number_styles, .. })) = self.columns.get(offset as usize)
        else {
            return Column::default();
        };
        let mut families: Vec<(Kind, usize)> = Vec::new();
        for &(kind, count) in kinds.iter().filter(|(kind, _)| !matches!(kind, Kind::Empty | Kind::Error)) {
            match families.iter_mut().find_map(|family| Some((family.0.widen(kind)?, family))) {
                Some((wider, family)) => *family = (wider, family.1 + count),
                None => families.push((kind, count)),
            }
        }
        let (kind, _) = families.into_iter().rev().max_by_key(|&(_, count)| count).unwrap_or_default();
        let mut formats = number_styles.iter().map(|&(style, _)| styles.number_format(style));
        let format = formats
            .next()
            .flatten()
            .filter(|&first| kind.is_numeric() && formats.all(|other| other == Some(first)));
        let has_currency = are_several_currencies(tally.units(styles).into_keys());
        Column { kind, format: format.map(str::to_owned), has_currency, ..Column::default() }
    }
}
