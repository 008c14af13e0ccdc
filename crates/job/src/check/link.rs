//! The rules for a `[[link]]`.

use std::collections::HashSet;

use super::Rules;
use crate::formula::{Formula, functions};
use crate::range::{CellRef, Range};
use crate::table::number_format;
use crate::text::{did_you_mean, quoted};
use crate::{
    ColumnPick, ColumnRef, ColumnSpec, DatabaseKind, FetchMode, FetchUnit, IfExists, LabelSide, Link, Marker,
    OnError, OutputFormat, WaveMode, Waves, WorkArea, WorkspaceLocation,
};

/// The keys of `waves` that a mode has no use for.
pub(crate) fn idle_wave_keys(mode: &str) -> &'static [&'static str] {
    match mode {
        "count" => &["column", "value", "marker"],
        "column-value" => &["count"],
        _ => &["count", "value", "marker"],
    }
}

impl Rules<'_> {
    pub(super) fn link(&mut self, index: usize) {
        let link = &self.job.links[index];
        if link.from.is_empty() {
            self.source(index);
        } else {
            self.from(index);
        }
        if let Some(sheet) = &link.sheet {
            self.placeholders("sheet", sheet, &[]);
        }
        self.destination(index);
        self.fetch(link, self.resolved.links[index].is_written());
        self.inbox(index);
        if let Some(waves) = &link.waves {
            self.within("waves", |rules| rules.waves(waves));
        }
        if let Some(report) = &link.report {
            self.within("report", |rules| rules.link_report(link, report));
        }
        self.columns(index);
        self.steps(index);
        let idle = link.max_rejects.is_some() && link.on_error == OnError::Fail;
        self.refuse(idle, "max_rejects", "this link rejects no rows", "add on_error = \"reject\"");
        self.variable("password_env", link.password_env.as_deref());
        self.within("security", |rules| rules.security(&link.security));
    }

    fn source(&mut self, index: usize) {
        let (job, link) = (self.job, &self.job.links[index]);
        if link.source.is_empty() || link.source.iter().any(|source| source.trim().is_empty()) {
            return self.refuse(true, "source", "the link has no source", "add source = \"orders.csv\"");
        }
        link.source.iter().for_each(|source| self.path("source", source, &[]));
        for range in link.range.iter() {
            self.placeholders("range", range, &[]);
            self.report("range", Range::parse(&job.expand(range)));
        }
        let (pipe, database) = (link.is_pipe(), job.is_query(index));
        let mixed = link.source.len() > 1 && (pipe || database);
        self.refuse(
            mixed,
            "source",
            "standard input or a database cannot be in a list",
            "give it a link of its own",
        );
        let taken = pipe && job.links[..index].iter().any(Link::is_pipe);
        self.refuse(taken, "source", "two links read standard input", "only one can; give the other a file");
        self.refuse(
            database && link.query.is_none(),
            "query",
            "a database needs a query",
            "add query = \"select * from orders\"",
        );
        let hint = &format!("start source with {}", DatabaseKind::schemes());
        self.refuse(!database && link.query.is_some(), "query", "a query needs a database", hint);
        let by_files = link.fetch.of == FetchUnit::Files && (pipe || database);
        self.refuse(by_files, "fetch.of", "this source has no files to count", "count rows instead");

        let ageless = database && link.work_area == WorkArea::Reuse && link.max_age.is_none();
        let hint = "nothing shows when a query's rows change; add max_age = \"12h\"";
        self.refuse(ageless, "work_area", "a query's saved work area needs a max_age", hint);
        let idle = link.max_age.is_some() && link.work_area == WorkArea::Discard;
        self.refuse(idle, "max_age", "this link saves no work area", "add work_area = \"reuse\"");
        let on_disk = link.work_area == WorkArea::Reuse && job.workspace.location == WorkspaceLocation::File;
        let exposed = on_disk && !database && link.password_env.is_some();
        let hint = "set location = \"memory\" under [workspace], or remove work_area";
        self.refuse(exposed, "work_area", "an encrypted workbook's rows would be saved unencrypted", hint);
        self.report("max_age", link.max_age_seconds());
    }

    /// No two links have one name, or fill one place.
    pub(super) fn distinct_names(&mut self) {
        let mut names = HashSet::new();
        let mut places = HashSet::new();
        for (index, link) in self.resolved.links.clone().into_iter().enumerate() {
            self.within(&format!("link.{index}"), |rules| {
                let message = format!("two links are called {}", quoted(&link.name));
                rules.require(names.insert(link.name.clone()), "name", &message, "give one another name");
                let hint = "give it one, or leave name out";
                rules.refuse(link.name.trim().is_empty(), "name", "the link's name is empty", hint);
                // Links that fill a template's tables, or start at cells of their own, may share a sheet.
                let (key, name) = match (link.table, link.sheet) {
                    (Some(table), _) => ("table", table),
                    (None, Some(sheet)) => ("sheet", sheet),
                    (None, None) => return,
                };
                let message = format!("two links fill the {key} {}", quoted(&name));
                let hint = format!(
                    "give each its own {key}; to stack files on one sheet, list them in one link's source"
                );
                rules.require(places.insert((key, name.to_lowercase(), link.start)), key, &message, &hint);
            });
        }
    }

    fn destination(&mut self, index: usize) {
        let (job, link) = (self.job, &self.job.links[index]);
        self.merge_keys(index);
        if job.loads_database() {
            return self.loaded_link(index);
        }
        if job.output_format().is_ok_and(|format| format != OutputFormat::Xlsx) {
            let second = self.resolved.links[index].is_written()
                && self.resolved.links[..index].iter().any(|link| link.is_written());
            let hint = match link.key {
                Some(_) => "remove its sheet, so that it is only looked up",
                None if link.from.is_empty() && job.links.iter().all(|link| link.from.is_empty()) => {
                    "write a workbook, or stack the files by listing them in one link's source"
                }
                None => "write a workbook, or give all links but one write = false",
            };
            self.refuse(
                second,
                "source",
                "the output holds one table, and this is a second link to write",
                hint,
            );
            let hint = "write a workbook, or use output.partition_by for a file per value";
            self.refuse(link.sheet_field.is_some(), "sheet_field", "the output has no sheets", hint);
        }
        let filled = job.output.template.is_some() || job.output.if_exists == IfExists::Append;
        if !filled {
            let places = [
                ("start", link.start.is_some()),
                ("table", link.table.is_some()),
                ("cells", !link.cells.is_empty()),
            ];
            self.refuse_keys(&places, "is a place in a template", "add output.template, or remove it");
        }
        for (cell, text) in &link.cells {
            let key = &format!("cells.{cell}");
            let Ok(formula) = Formula::parse(&text.to_string()) else { continue };
            let mut totals =
                functions().filter(|it| it.is_aggregate() && !["FIRST", "LAST"].contains(&it.name));
            self.refuse(
                job.output.if_exists == IfExists::Append
                    && totals.any(|function| formula.calls(function.name)),
                key,
                "a run that appends sees only the rows that it adds, so this would not be their total",
                "put the formula in the workbook itself",
            );
        }
        let cell = link.start.as_deref().is_none_or(|start| CellRef::parse(start).is_some());
        self.require(cell, "start", "start must be one cell", "write it as B5, and name the sheet in sheet");
        let both = link.start.is_some() && link.table.is_some();
        self.refuse(both, "start", "a table has its own place", "keep either start or table");
        let field = link.sheet_field.as_deref();
        let partition = job.output.partition_by.iter().any(|column| Some(column.as_str()) == field);
        self.refuse(
            partition,
            "sheet_field",
            "this column already makes the folders",
            "use it for sheets or for partitions",
        );
    }

    fn fetch(&mut self, link: &Link, is_written: bool) {
        self.within("fetch", |rules| rules.positive("unit", link.fetch.unit));
        let (role, whole) = if link.repeat {
            ("a repeated sheet", true)
        } else if link.key.is_some() {
            ("a lookup table", true)
        } else {
            ("a link that is not written", false)
        };
        let burst = whole && link.fetch.mode == FetchMode::Burst;
        self.refuse(
            burst,
            "fetch",
            &format!("{role} is read once, not in bursts"),
            "remove fetch from this link",
        );
        let waved = link.waves.is_some() && (link.repeat || !is_written);
        self.refuse(waved, "waves", &format!("{role} has no waves"), "remove waves from this link");
        let spread = link.sheet_field.is_some() && (link.repeat || !is_written);
        self.refuse(
            spread,
            "sheet_field",
            &format!("{role} is not spread over sheets"),
            "remove sheet_field from this link",
        );
    }

    fn waves(&mut self, waves: &Waves) {
        let (mode, needed, example): (_, &[_], _) = match waves.mode {
            WaveMode::Count => ("count", &["count"], "count = 1000"),
            WaveMode::ColumnValue => {
                ("column-value", &["column", "value"], "column = \"type\", value = \"TOTAL\"")
            }
            WaveMode::DuplicateKey => ("duplicate-key", &["column"], "column = \"id\""),
            WaveMode::KeyChange => ("key-change", &["column"], "column = \"day\""),
        };
        if waves.mode == WaveMode::Count && waves.count.is_none() && waves.column.is_some() {
            let hint = "add mode = \"column-value\", \"duplicate-key\" or \"key-change\"";
            return self.refuse(true, "mode", "waves by a column need a mode", hint);
        }
        let given = [
            ("count", waves.count.is_some()),
            ("column", waves.column.is_some()),
            ("value", waves.value.is_some()),
            ("marker", waves.marker != Marker::default()),
        ];
        for (key, set) in given {
            let hint = format!("for example: waves = {{ mode = \"{mode}\", {example} }}");
            self.refuse(!set && needed.contains(&key), key, &format!("{mode} waves need a {key}"), &hint);
            self.refuse(
                set && idle_wave_keys(mode).contains(&key),
                key,
                &format!("{mode} waves take no {key}"),
                &hint,
            );
        }
        self.positive("count", waves.count);
    }

    fn columns(&mut self, index: usize) {
        let (mut names, mut rest) = (HashSet::new(), false);
        for (position, pick) in self.job.links[index].picks().enumerate() {
            self.within(&format!("columns.{position}"), |rules| match pick {
                ColumnPick::Rest => {
                    rules.refuse(std::mem::replace(&mut rest, true), "", "\"*\" is listed twice", "keep one");
                }
                ColumnPick::One(spec) => {
                    if let Some(name) = spec.name.as_ref().filter(|name| !names.insert((*name).clone())) {
                        rules.refuse(
                            true,
                            "name",
                            &format!("two columns are called {}", quoted(name)),
                            "rename one",
                        );
                    }
                    rules.column(&spec);
                    rules.lookup(&spec, index);
                }
            });
        }
    }

    pub(super) fn column(&mut self, spec: &ColumnSpec) {
        let of_a_cell = spec.take.as_deref().is_none_or(|take| take.starts_with("cell."));
        let unplaced = of_a_cell && spec.column.is_none() && !spec.is_fixed();
        self.refuse(
            unplaced,
            "name",
            "this entry names no column",
            "give it a name, a column, a cell or a label",
        );
        self.refuse(
            spec.column == Some(ColumnRef::Position(0)),
            "column",
            "there is no column 0",
            "positions start at 1",
        );
        self.refuse(
            spec.column.is_some() && spec.cell.is_some(),
            "cell",
            "an entry reads a column or one cell",
            "keep one of the two",
        );
        if let Some(label) = &spec.label {
            let is_placed = spec.column.is_some() || spec.cell.is_some();
            self.refuse(
                is_placed,
                "label",
                "an entry with a label has no column or cell",
                "keep one of them",
            );
            self.refuse(
                label.trim().is_empty(),
                "label",
                "the label is empty",
                "give the text beside the value",
            );
            self.require(
                of_a_cell,
                "take",
                "this take is not of a cell, so it has no label",
                "remove one of the two",
            );
        }
        let is_idle = spec.label.is_none() && spec.side != LabelSide::default();
        self.refuse(is_idle, "side", "side belongs to a label", "add label = \"TEXT\"");
        let wide = spec.width.is_some_and(|width| !(0.0..=255.0).contains(&width));
        self.refuse(wide, "width", "Excel has no such width", "give a number of characters from 0 to 255");
        if let Some(code) = &spec.format
            && self.job.output_format() == Ok(OutputFormat::Xlsx)
            && let Err(why) = number_format::for_a_file(code)
        {
            let hint =
                "write it as in Excel's Format Cells dialog in English, such as #,##0.00 or yyyy-mm-dd";
            self.refuse(true, "format", &format!("the format {} {why}", quoted(code)), hint);
        }
        self.report("take", spec.taken());
        self.report("cell", spec.fixed_cell());
    }

    fn lookup(&mut self, spec: &ColumnSpec, index: usize) {
        let Some(name) = &spec.lookup else {
            return self.refuse(spec.on.is_some(), "on", "on belongs to a lookup", "add lookup = \"LINK\"");
        };
        self.refuse(
            spec.on.is_none(),
            "on",
            "a lookup needs the column to look up by",
            "add on = \"COLUMN\"",
        );
        let mixed = spec.take.is_some() || spec.is_fixed();
        self.refuse(
            mixed,
            "lookup",
            "a lookup has no take or cell",
            "put that among the lookup table's own columns",
        );
        let Some(&table) = self.resolved.links[index].shaping.lookups.get(name) else {
            return self.refuse(
                true,
                "lookup",
                &format!("there is no link {}", quoted(name)),
                &did_you_mean(name, &self.names),
            );
        };
        let hint = format!("add key = \"COLUMN\" to the link {name}");
        self.require(
            self.job.links[table].key.is_some(),
            "lookup",
            &format!("{} is not a lookup table", quoted(name)),
            &hint,
        );
        self.refuse(
            self.resolved.needed_by(table).contains(&index),
            "lookup",
            "this link would look values up in itself",
            "name another link",
        );
    }
}
