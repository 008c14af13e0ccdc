//! Params, which may be calculated, and the moment that a job's formulas take as now.

use indexmap::IndexMap;
use jiff::civil::DateTime;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Job, Resolved, Scalar};
use crate::diagnostic::{Error, Result};
use crate::formula::{Formula, Mistake, Scope, Scratch};
use crate::table::{Column, Kind};
use crate::text::listed;

/// A value, or a formula that gives one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Param {
    /// The same in every run.
    Fixed(Scalar),
    /// Calculated when a run starts.
    Calculated {
        /// A formula of `TODAY()`, `NOW()` and other params.
        formula: String,
    },
}

/// The local time, to the second.
fn clock() -> DateTime {
    let now = jiff::Timestamp::now().to_zoned_datetime(jiff::tz::TimeZone::system()).datetime();
    now.date().at(now.hour(), now.minute(), now.second(), 0)
}

fn key_of(param: &str) -> String {
    format!("params.{param}.formula")
}

impl Job {
    /// The key of a formula that calls this function, a param's included.
    pub fn key_that_calls(&self, function: &str) -> Option<String> {
        let mut formulas = self.formulas();
        for (name, param) in &self.params {
            if let Param::Calculated { formula } = param {
                formulas.push((key_of(name), formula));
            }
        }
        let calls = |text: &str| Formula::parse(text).is_ok_and(|formula| formula.calls(function));
        formulas.into_iter().find(|(_, text)| calls(text)).map(|(key, _)| key)
    }

    /// Whether any formula names this param.
    pub(super) fn has_formula_with(&self, param: &str) -> bool {
        let of_params = self.params.values().filter_map(|param| match param {
            Param::Calculated { formula } => Some(formula.as_str()),
            Param::Fixed(_) => None,
        });
        let mut texts = self.formulas().into_iter().map(|(_, text)| text).chain(of_params);
        texts.any(|text| Formula::parse(text).is_ok_and(|formula| formula.params().contains(&param)))
    }

    /// As much of the moment as the job's formulas read: all of it, the start of its day, or nothing.
    /// What they do not read must not tell one run from another.
    pub fn moment(&self) -> Option<DateTime> {
        let now = || self.now.unwrap_or_else(clock);
        match self.key_that_calls("NOW") {
            Some(_) => Some(now()),
            None => self.key_that_calls("TODAY").map(|_| now().start_of_day()),
        }
    }

    /// The value of each param. One whose formula fails stands for its own name, so that no second
    /// problem follows from that one.
    pub fn param_values(&self) -> IndexMap<String, Scalar> {
        self.calculate_params(self.now.unwrap_or_else(clock)).0
    }

    /// The value of each param at a moment, and why any has none, after the path of its key.
    pub(super) fn calculate_params(&self, now: DateTime) -> (IndexMap<String, Scalar>, Vec<(String, Error)>) {
        let mut values = IndexMap::new();
        let mut problems = Vec::new();
        let mut waiting = Vec::new();
        for (name, param) in &self.params {
            values.insert(name.clone(), Scalar::Text(name.clone()));
            match param {
                Param::Fixed(value) => values[name] = value.clone(),
                Param::Calculated { formula } => match Formula::parse(formula) {
                    Ok(formula) => waiting.push((name, formula)),
                    Err(mistake) => problems.push((key_of(name), mistake.into_error())),
                },
            }
        }
        while problems.is_empty() && !waiting.is_empty() {
            let is_waiting = |used: &&str| waiting.iter().any(|(name, _)| name.eq_ignore_ascii_case(used));
            let Some(ready) =
                waiting.iter().position(|(_, formula)| !formula.params().iter().any(is_waiting))
            else {
                let names = listed(waiting.iter().map(|(name, _)| name));
                let error = Error::invalid(format!("these params wait for each other in a circle: {names}"));
                problems.push((key_of(waiting[0].0), error.hint("give one of them a value")));
                break;
            };
            let (name, formula) = waiting.remove(ready);
            match calculate(&formula, &Scope { columns: &[], params: texts(&values), now }) {
                Ok(value) => values[name] = value,
                Err(error) => problems.push((key_of(name), error)),
            }
        }
        (values, problems)
    }
}

fn texts(params: &IndexMap<String, Scalar>) -> IndexMap<String, String> {
    params.iter().map(|(name, value)| (name.clone(), value.to_string())).collect()
}

fn calculate(formula: &Formula, scope: &Scope) -> Result<Scalar> {
    let bound = formula.bind(scope).map_err(Mistake::into_error)?;
    let mut scratch = Scratch::default();
    let cell = bound.cell(&[], &mut scratch).map_err(|failure| Error::invalid(failure.reason))?;
    let typed = match cell.kind {
        Kind::Integer => cell.text.parse().ok().map(Scalar::Integer),
        Kind::Number => cell.text.parse().ok().map(Scalar::Number),
        Kind::Boolean => cell.text.parse().ok().map(Scalar::Boolean),
        _ => None,
    };
    Ok(typed.unwrap_or_else(|| Scalar::Text(cell.text.to_owned())))
}

impl Resolved {
    /// What the names in a formula mean, for rows with these columns.
    pub fn scope<'a>(&self, columns: &'a [Column]) -> Scope<'a> {
        Scope { columns, params: texts(&self.params), now: self.now.unwrap_or_else(clock) }
    }
}
