//! CSV and its relatives, as people save them.
//!
//! A first pass over the start of a file settles its layout and types. The second cuts it into
//! pieces at record boundaries and parses them on all cores.

mod boundaries;
mod damage;
mod layout;
mod parser;
mod records;
mod sample;
mod sniff;

use std::collections::HashMap;
use std::sync::Arc;

use super::input::{Input, Pass, Pieces, Pipeline, SAMPLE};
use super::labels::Totals;
use super::{Batch, Origin, Request, Source, unique_names};
use crate::diagnostic::{Code, Error, Place, Result, Warning};
use crate::job::{EmptyRows, SourceFormat};
use crate::table::{Column, Kind, name_key};
use crate::text::quoted;
use crate::typing::{Role, Spelling, Typed, Verdict, Witness};
use boundaries::RecordEnds;
use layout::Layout;
use parser::{Oddities, Parsed, Parser};

/// A delimited file. It holds nothing open until its first batch is asked for.
pub struct Delimited {
    input: Input,
    request: Request,
    layout: Arc<Layout>,
    columns: Vec<Column>,
    roles: Vec<Role>,
    verdict: Verdict,
    sampled: u64,
    pipeline: Option<Pipeline<Pieces<RecordEnds>, Parsed>>,
    oddities: Oddities,
    totals: Totals,
}

impl Delimited {
    pub fn open(input: Input, format: SourceFormat, request: &Request) -> Result<Self> {
        request.check_range()?;
        let (mut text, burst) = (input.text(Pass::Early, request)?, input.burst(request));
        let layout = Layout::find(&mut text, request.link(), format, burst)?;
        let mut names = unique_names((0..).zip(&layout.header));
        let roles = sample::roles(request.link(), &names);
        let sample = sample::take(text, &layout, &roles, burst, request)?;
        // Trailing separators make columns with neither name nor values.
        let named = layout.header.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
        names.truncate(named.max(sample.reach));
        let column = |(letter, name)| Column { letter: Some(letter), ..Column::new(name, Kind::Empty) };
        let mut source = Delimited {
            input,
            request: request.clone(),
            layout: Arc::new(layout),
            columns: (0..).zip(names).map(column).collect(),
            roles,
            verdict: sample.verdict,
            sampled: sample.records,
            pipeline: None,
            oddities: Oddities::default(),
            totals: Totals::default(),
        };
        source.describe_columns();
        Ok(source)
    }

    /// Gives a column one type in all the files, from their first records taken together, as if
    /// they were one file.
    pub fn agree(files: &mut [&mut Delimited]) {
        let mut agreed: HashMap<String, (Typed, u64)> = HashMap::new();
        for file in files.iter() {
            for (column, typed) in
                file.columns.iter().zip(&file.verdict.columns).filter(|(_, typed)| !typed.unsettled)
            {
                let (agreed, records) = agreed.entry(name_key(&column.name)).or_default();
                if *records < SAMPLE || agreed.reader.kind() == Kind::Empty {
                    agreed.widen(typed);
                    *records += file.sampled;
                }
            }
        }
        for file in files {
            for (column, typed) in
                file.columns.iter().zip(&mut file.verdict.columns).filter(|(_, typed)| !typed.unsettled)
            {
                typed.conform(&agreed[&name_key(&column.name)].0);
            }
            file.describe_columns();
        }
    }

    fn describe_columns(&mut self) {
        for (column, typed) in self.columns.iter_mut().zip(&self.verdict.columns) {
            (column.kind, column.format) = (typed.reader.kind(), typed.format.clone());
            column.has_currency = typed.reader.has_currency();
        }
    }

    fn start(&self) -> Result<Pipeline<Pieces<RecordEnds>, Parsed>> {
        let mut text = self.input.text(Pass::Last, &self.request)?;
        text.skip_to(self.layout.first_line)?;
        let parser = Parser {
            layout: Arc::clone(&self.layout),
            origin: Arc::new(Origin { spelling: self.verdict.spelling, ..self.input.origin() }),
            readers: self.verdict.columns[..self.columns.len()].iter().map(|typed| typed.reader).collect(),
            heeded: self.roles.iter().map(|role| role.matters()).collect(),
            keeps_blank_rows: self.request.link().empty_rows == EmptyRows::Keep,
        };
        let eager = self.input.burst(&self.request).is_some();
        Ok(Pipeline::new(
            Pieces::new(text, RecordEnds::new(self.layout.dialect), eager),
            eager,
            move |piece| parser.parse(piece),
        ))
    }

    /// What the first pass has to say.
    fn warnings(&self) -> Vec<Warning> {
        let file = self.input.origin().place();
        let of_columns = self.columns.iter().zip(&self.verdict.columns).filter_map(|(column, typed)| {
            let warning = typed.warning.clone()?;
            let place = Place { row: warning.place.row, ..file.clone().column(&column.name) };
            Some(warning.at(place))
        });
        let empty =
            self.columns.is_empty().then(|| Warning::new(Code::Empty, "the file is empty").at(file.clone()));
        self.layout.warnings.iter().cloned().chain(of_columns).chain(empty).collect()
    }

    /// Takes in a value that shows a habit: it settles the question or is an error, unless the
    /// job has settled it, which makes the value a misfit like any other.
    fn hear(&mut self, witness: Witness) -> Result<()> {
        if Spelling::of(self.request.link()).answer(witness.habit).is_some() {
            return Ok(());
        }
        let earlier = self.verdict.witnesses.iter().find(|earlier| earlier.habit.rivals(witness.habit));
        let Some(earlier) = earlier else {
            self.verdict.witnesses.push(witness);
            return Ok(());
        };
        if earlier.habit == witness.habit {
            return Ok(());
        }
        let [this, that] = [&witness, earlier].map(|one| (quoted(&one.value), one.habit.description()));
        let key = witness.habit.key();
        Err(Error::failed(format!(
            "{} has {}, but {} on line {} has {}",
            this.0, this.1, that.0, earlier.line, that.1
        ))
        .at(self.input.origin().place().row(witness.line).column(&self.columns[witness.column].name))
        .key(key)
        .hint(format!(
            "correct the file, declare the column as text, or set {key} to keep the other spelling as text"
        )))
    }
}

impl Source for Delimited {
    fn columns(&self) -> &[Column] {
        &self.columns
    }

    fn size(&self) -> Option<u64> {
        self.input.size()
    }

    fn next(&mut self) -> Result<Option<Batch>> {
        let mut warnings = Vec::new();
        let pipeline = match self.pipeline {
            Some(ref mut pipeline) => pipeline,
            None => {
                warnings = self.warnings();
                self.pipeline.insert(self.start()?)
            }
        };
        let Some(Parsed { batch, witnesses, oddities, last }) = pipeline.pop()? else { return Ok(None) };
        let mut batch = Batch { warnings, ..batch };
        if last {
            pipeline.stop();
        }
        witnesses.into_iter().try_for_each(|witness| self.hear(witness))?;
        self.oddities.add(oddities);
        self.totals.see(&batch, self.columns.len());
        if last {
            batch.warnings.extend(self.oddities.warnings(batch.origin.place()));
            batch.warnings.extend(self.totals.warning().map(|warning| batch.origin.locate(warning)));
        }
        Ok(Some(batch))
    }

    fn detected(&self) -> Vec<(String, String)> {
        let delimiter = self.layout.dialect.delimiter.map(|byte| ("delimiter", char::from(byte).to_string()));
        let skipped = (self.layout.skipped > 0).then(|| ("skip_rows", self.layout.skipped.to_string()));
        let habits = self.verdict.spelling.habits().map(|habit| (habit.key(), habit.value().to_owned()));
        delimiter
            .into_iter()
            .chain(skipped)
            .chain(habits)
            .map(|(key, value)| (key.to_owned(), value))
            .collect()
    }
}
