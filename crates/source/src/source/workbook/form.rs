//! Forms: a link that takes only single values of a workbook gives one row for each sheet.

use std::sync::Arc;

use super::Workbook;
use super::cursor::Follow;
use super::labelled::{self, CellLabel};
use super::resolve::{self, Pick};
use super::takes::{self, Context, Supplies, TakeSource, Wanted};
use crate::diagnostic::{Error, Result};
use crate::job::{ColumnPick, Merged, Reading, Take};
use crate::range::sheet_matches;
use crate::source::joined::Table;
use crate::source::{Origin, Request, Source, SourceBatch};
use crate::table::{Cell, Column, Kind};

/// Whether nothing that a link lists changes from row to row of a sheet.
pub fn is_form(link: &Reading) -> bool {
    let is_single = |pick: &ColumnPick| match pick {
        ColumnPick::Rest => false,
        ColumnPick::One(spec) if spec.is_fixed() || spec.lookup.is_some() => true,
        ColumnPick::One(spec) => {
            !matches!(spec.taken(), Ok(Take::Cell(_) | Take::RowNumber | Take::RowHidden))
        }
    };
    let is_own = |pick: &ColumnPick| matches!(pick, ColumnPick::One(spec) if spec.lookup.is_none());
    !link.propagate && link.columns.iter().all(is_single) && link.columns.iter().any(is_own)
}

/// A workbook's forms, each of which is a batch of one row.
pub struct Form {
    columns: Vec<Column>,
    batches: std::vec::IntoIter<SourceBatch>,
    count: u64,
    cell_labels: Vec<CellLabel>,
}

impl Form {
    pub fn open(workbook: &Workbook, request: &Request) -> Result<Form> {
        let link = request.link();
        let wanted = takes::wanted(link)?;
        let picks = match link.range.is_empty() {
            true => vec![Pick::found_on(likeliest_sheet(workbook, &wanted, request)?)],
            false => resolve::picks(workbook, request)?.0,
        };
        let follow = Follow {
            merges: link.merged == Merged::Fill,
            cancel: request.cancel.clone(),
            ..Follow::default()
        };
        let mut table = Table::default();
        let mut forms = Vec::new();
        for pick in &picks {
            let context = Context {
                workbook,
                sheet: pick.sheet,
                areas: &pick.areas,
                follow: &follow,
                is_glance: request.glance,
            };
            let supplies = Supplies::new(&context, &wanted, (&[], &[]))
                .map_err(|error| error.at(workbook.place(Some(pick.sheet))))?;
            let (columns, mut batch) = one_row(workbook, pick.sheet, &wanted, supplies);
            batch.warnings.extend(table.add(&workbook.0.entry.label, &columns));
            forms.push((columns, batch));
        }
        let mut batches = Vec::new();
        for (columns, mut batch) in forms {
            if let Some(places) = table.places(&columns) {
                places.arrange(&mut batch);
            }
            batches.push(batch);
        }
        Ok(Form {
            columns: table.columns(),
            count: batches.len() as u64,
            batches: batches.into_iter(),
            cell_labels: labelled::of_fixed_cells(workbook, &picks, &wanted, request)?,
        })
    }
}

/// A form's values, after its sheet's name: a source with no column of its own counts as empty.
fn one_row(
    workbook: &Workbook,
    sheet: usize,
    wanted: &[Wanted],
    supplies: Supplies,
) -> (Vec<Column>, SourceBatch) {
    let name = &workbook.sheets()[sheet].name;
    let origin = Arc::new(Origin { sheet: Some(name.clone()), ..Origin::of(&workbook.0.entry) });
    let mut columns = vec![Column::new("Sheet", Kind::Text)];
    let mut batch = SourceBatch { numbers: vec![1], consumed: 1, ..SourceBatch::default() };
    batch.rows.push_cell(Cell::new(Kind::Text, name));
    for (wanted, supply) in wanted.iter().zip(&supplies.supplies) {
        if let TakeSource::Constant(value, _) = supply {
            columns.push(wanted.as_column(supply));
            batch.rows.push_cell(value.cell());
        }
    }
    batch.rows.end_row();
    batch.warnings = supplies.warnings.into_iter().map(|warning| origin.locate(warning)).collect();
    (columns, SourceBatch { origin, ..batch })
}

/// The sheet that has most of the link's labels, or else the first that shows anything.
fn likeliest_sheet(workbook: &Workbook, wanted: &[Wanted], request: &Request) -> Result<usize> {
    let sheets = workbook.sheets();
    let is_skipped = |sheet: usize| {
        request.link().skip_sheets.iter().any(|skipped| sheet_matches(skipped, &sheets[sheet].name))
    };
    let mut candidates: Vec<usize> = workbook.worksheets().filter(|&sheet| !is_skipped(sheet)).collect();
    candidates.sort_by_key(|&sheet| sheets[sheet].hidden);
    let labels: Vec<&str> = wanted.iter().filter_map(Wanted::label).collect();
    let mut best = None;
    for &sheet in candidates.iter().filter(|_| candidates.len() > 1) {
        let mut view = workbook.view(sheet, &request.cancel)?;
        if view.window(0..0)?.last_row.is_some() {
            continue;
        }
        let places = view.find(&labels, &[], request.glance)?;
        let found = places.iter().filter(|places| !places.is_empty()).count();
        if best.is_none_or(|(_, most)| found > most) {
            best = Some((sheet, found));
        }
        if found == labels.len() {
            break;
        }
    }
    let sheet = best.map(|(sheet, _)| sheet).or(candidates.first().copied());
    sheet.ok_or_else(|| Error::failed("the workbook has no sheet with cells"))
}

impl Source for Form {
    fn columns(&self) -> &[Column] {
        &self.columns
    }

    fn size(&self) -> Option<u64> {
        Some(self.count)
    }

    fn next(&mut self) -> Result<Option<SourceBatch>> {
        Ok(self.batches.next())
    }

    fn cell_labels(&self) -> &[CellLabel] {
        &self.cell_labels
    }
}
