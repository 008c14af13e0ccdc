//! The rules for a link's `from` and `steps`.

use super::Rules;
use crate::formula::Formula;
use crate::steps::link_index;
use crate::text::quoted;
use crate::{Check, ColumnPick, Fetch, JoinKind, NewColumn, Operation, StepSpec, WorkArea};

/// The most steps of a link.
const MAX_STEPS: usize = 200;

impl Rules<'_> {
    pub(super) fn from(&mut self, index: usize) {
        let link = &self.job.links[index];
        for name in link.from.iter() {
            if let Some(other) = self.report("from", link_index(name, &self.names)) {
                self.no_circle("from", index, other);
            }
        }
        let of_a_source = [
            ("source", !link.source.is_empty()),
            ("query", link.query.is_some()),
            ("range", !link.range.is_empty()),
            ("limit", link.limit.is_some()),
            ("fetch", link.fetch != Fetch::default()),
            ("work_area", link.work_area == WorkArea::Reuse),
        ];
        for (key, is_set) in of_a_source {
            let message = format!("a link that takes its rows from other links has no {key}");
            self.refuse(is_set, key, &message, "remove it, or set it on the link that reads the source");
        }
    }

    pub(super) fn steps(&mut self, index: usize) {
        let link = &self.job.links[index];
        let message = format!("a link has at most {MAX_STEPS} steps");
        self.refuse(link.steps.len() > MAX_STEPS, "steps", &message, "go on in another link, with from");
        for (position, spec) in link.steps.iter().enumerate().take(MAX_STEPS) {
            self.within(&format!("steps.{position}"), |rules| {
                let operation = spec.operation(&rules.names);
                let key = operation.as_ref().err().and_then(|error| error.key.clone()).unwrap_or_default();
                if let Some(operation) = rules.report(&key, operation) {
                    rules.step(spec, &operation, index);
                }
            });
        }
    }

    fn step(&mut self, spec: &StepSpec, operation: &Operation, index: usize) {
        let kind = spec.kind().unwrap_or_default();
        if let Some(other) = operation.partner() {
            self.no_circle(kind, index, other);
        }
        match operation {
            Operation::Select(picks) => self.picks_of_a_step("select", picks),
            Operation::Join { columns: Some(picks), .. } => self.picks_of_a_step("columns", picks),
            _ => {}
        }
        if self.job.links[index].fetch.burst().is_some() {
            self.in_bursts(kind, spec, operation);
        }
    }

    fn picks_of_a_step(&mut self, key: &str, picks: &[ColumnPick]) {
        for (position, pick) in picks.iter().enumerate() {
            let ColumnPick::One(spec) = pick else { continue };
            self.within(&format!("{key}.{position}"), |rules| {
                rules.column(spec);
                let needs_source = spec.lookup.is_some() || spec.is_read_from_workbook();
                let hint = "list it in the link's own columns";
                rules.refuse(
                    needs_source,
                    "",
                    "a step cannot look up a value or read a workbook's cell",
                    hint,
                );
            });
        }
    }

    fn no_circle(&mut self, key: &str, index: usize, other: usize) {
        let (own, name) = (quoted(&self.names[index]), quoted(&self.names[other]));
        let message = if other == index {
            format!("{own} cannot take rows from itself")
        } else {
            format!("the links go round in a circle: {own} needs {name}, which needs {own}")
        };
        let hint = "name another link; a second link can read the same source";
        self.refuse(self.resolved.needed_by(other).contains(&index), key, &message, hint);
    }

    /// A burst is written before the next is read, so no step can wait for the last row.
    fn in_bursts(&mut self, kind: &str, spec: &StepSpec, operation: &Operation) {
        let message = format!("this {kind} needs the whole table, and the link is read in bursts");
        let needs_all_rows =
            |formula: &str| Formula::parse(formula).is_ok_and(|formula| formula.needs_all_rows());
        let per_burst = "add per_burst = true to work on each burst by itself, or remove fetch";
        match operation {
            Operation::Filter { formula } if needs_all_rows(formula) => {
                self.refuse(
                    true,
                    kind,
                    &message,
                    "add a column for the aggregate with per_burst = true, or remove fetch",
                );
            }
            Operation::Add(NewColumn { formula, .. }) | Operation::Check(Check { formula, .. })
                if needs_all_rows(formula) =>
            {
                self.require(spec.per_burst, kind, &message, per_burst);
            }
            Operation::Compare(_)
            | Operation::Pivot { .. }
            | Operation::Join { kind: JoinKind::Full, .. } => {
                self.refuse(true, kind, &message, "remove fetch from this link");
            }
            Operation::Sort(_)
            | Operation::Group { .. }
            | Operation::Top { .. }
            | Operation::Distinct { keeps_last: true, .. } => {
                self.require(spec.per_burst, kind, &message, per_burst);
            }
            _ => {}
        }
    }
}
