//! CSV and its relatives, columns of fixed width among them, as people save them.
//!
//! A first pass over the start of a file settles its dialect, its layout and its types. The second
//! cuts it into pieces at record boundaries and parses them on all cores. Both show the table finder
//! their rows through a `Window`.

mod boundaries;
mod damage;
mod dialect;
mod fixed;
mod layout;
mod parser;
mod records;
mod sample;
mod sniff;
mod window;

use std::collections::HashMap;
use std::sync::Arc;

use super::finder::{self, Body};
use super::input::{Input, Pass, Pieces, Pipeline, SAMPLE};
use super::{Origin, Request, Source, SourceBatch, unique_names};
use crate::diagnostic::{Code, Error, Place, Result, Warning};
use crate::job::{EmptyRows, SourceFormat};
use crate::table::{Column, Kind, name_key};
use crate::text::quoted;
use crate::typing::{Role, Typed, Verdict, Witness};
use boundaries::RecordEnds;
use layout::TextLayout;
use parser::{Omitted, Parsed, Parser, ShortRows};
use window::Window;

/// A delimited file. It holds nothing open until its first batch is asked for.
pub struct Delimited {
    input: Input,
    request: Request,
    layout: Arc<TextLayout>,
    columns: Vec<Column>,
    roles: Vec<Role>,
    verdict: Verdict,
    sampled: u64,
    pass: Option<SecondPass>,
    short_rows: ShortRows,
}

impl Delimited {
    pub fn open(input: Input, format: SourceFormat, request: &Request) -> Result<Self> {
        let area = request.lines_range()?;
        let (text, burst) = (input.text(Pass::Early, request)?, input.burst(request));
        let (layout, window) = TextLayout::find(text, request.link(), format, area, burst)?;
        let letters = layout.fields.start as u32..;
        let mut names = unique_names(letters.clone().zip(&layout.header));
        let roles = sample::roles(request.link(), &names);
        let sample = sample::take(window, &input.origin().label, &layout, &roles, burst, request)?;
        // Trailing separators make columns with neither name nor values.
        let named = layout.header.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
        names.truncate(named.max(sample.reach));
        let column = |(letter, name)| Column { letter: Some(letter), ..Column::new(name, Kind::Empty) };
        let mut source = Delimited {
            input,
            request: request.clone(),
            layout: Arc::new(layout),
            columns: letters.zip(names).map(column).collect(),
            roles,
            verdict: sample.verdict,
            sampled: sample.records,
            pass: None,
            short_rows: ShortRows::default(),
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

    fn start(&self) -> Result<SecondPass> {
        let mut text = self.input.text(Pass::Last, &self.request)?;
        let after = self.layout.frame.after;
        text.skip_to(after + 1)?;
        let body = Body::new(&self.layout.frame);
        let is_read = |column: &Column| {
            self.request.read_columns.as_ref().is_none_or(|read| read.contains(&name_key(&column.name)))
        };
        let parser = Arc::new(Parser {
            is_read: self.columns.iter().map(is_read).collect(),
            layout: Arc::clone(&self.layout),
            watch: body.watch().clone(),
            origin: Arc::new(Origin { spelling: self.verdict.spelling, ..self.input.origin() }),
            readers: self.verdict.columns[..self.columns.len()].iter().map(|typed| typed.reader).collect(),
            heeded: self.roles.iter().map(|role| role.matters()).collect(),
            keeps_blank_rows: self.request.link().empty_rows == EmptyRows::Keep,
        });
        let eager = self.input.burst(&self.request).is_some();
        let (pieces, shared) =
            (Pieces::new(text, RecordEnds::new(self.layout.dialect()), eager), Arc::clone(&parser));
        let pipeline = Pipeline::new(pieces, eager, move |piece| Ok(shared.page(piece)));
        let mut window = Window::new(pipeline, after + 1, &self.layout.lines);
        window.waits = !eager;
        Ok(SecondPass { window, parser, body, after })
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
        let of_layout =
            self.layout.warnings.iter().map(|warning| self.input.origin().locate(warning.clone()));
        of_layout.chain(of_columns).chain(empty).collect()
    }

    /// Takes in a value that shows a habit: it settles the question or is an error, unless the
    /// job has settled it, which makes the value a misfit like any other.
    fn hear(&mut self, witness: Witness) -> Result<()> {
        if self.request.link().spelling().answer(witness.habit).is_some() {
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

    fn next(&mut self) -> Result<Option<SourceBatch>> {
        let mut warnings = Vec::new();
        let pass = match self.pass {
            Some(ref mut pass) => pass,
            None => {
                warnings = self.warnings();
                self.pass.insert(self.start()?)
            }
        };
        let parsed = pass.next().map_err(|error| error.at(self.input.origin().place()))?;
        let Some(Parsed { batch, witnesses, short_rows, last }) = parsed else { return Ok(None) };
        self.short_rows.add(short_rows);
        if last {
            pass.window.stop();
            let at_the_end = pass.body.warnings().into_iter().chain(self.short_rows.warning());
            warnings.extend(at_the_end.map(|warning| batch.origin.locate(warning)));
        }
        witnesses.into_iter().try_for_each(|witness| self.hear(witness))?;
        Ok(Some(SourceBatch { warnings, ..batch }))
    }

    fn detected(&self) -> Vec<(String, String)> {
        let (frame, mut keys) = (&self.layout.frame, self.layout.dialect().keys());
        if frame.top() > 1 {
            keys.push(("skip_rows", (frame.top() - 1).to_string()));
        }
        keys.extend(frame.detected_header().map(|header| ("header", header)));
        keys.extend(self.verdict.spelling.habits().map(|habit| (habit.key(), habit.value().to_owned())));
        keys.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
    }
}

/// The pass that gives the rows.
struct SecondPass {
    window: Window,
    parser: Arc<Parser>,
    body: Body,
    /// The last line of the last row that was not blank.
    after: u64,
}

impl SecondPass {
    /// The next piece's records. It is parsed again if some of its rows turn out to be none.
    fn next(&mut self) -> Result<Option<Parsed>> {
        let Some(page) = self.window.next()? else { return Ok(None) };
        let (piece, parsed) = (Arc::clone(&page.piece), page.parsed.take());
        let (mut omitted, mut index) = (Omitted::default(), 0);
        while let Some(start) = self.window.start(index).filter(|_| omitted.end.is_none()) {
            // The parser does not see blank lines at the end of the piece before.
            let follows_blanks = index == 0 && start.line > self.after + 1;
            if start.is_suspect || follows_blanks || self.body.is_alert() {
                match self.body.role(self.after, start.line, &mut self.window)? {
                    finder::Role::Record => {}
                    finder::Role::Other => omitted.end = Some(start.line),
                    _ => omitted.lines.push(start.line),
                }
            }
            self.after = start.last_line;
            index += 1;
        }
        match parsed {
            Some(parsed) if omitted == Omitted::default() => parsed.map(Some),
            _ => self.parser.parse(&piece, &omitted, &mut Vec::new()).map(Some),
        }
    }
}
