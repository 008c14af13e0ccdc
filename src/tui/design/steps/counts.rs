//! The exact row counts of a link's steps. Those before a step that is being changed, or is wrong, still hold.

use std::sync::Arc;

use crate::engine::{LinkTotals, StepTotals};
use crate::job::Job;
use crate::tui::app::App;

#[derive(Default)]
pub struct Counts {
    /// The link's totals in the last exact plan, and the job that was planned.
    planned: Option<(Arc<Job>, LinkTotals)>,
    /// How many of the link's steps are still as they were then; `None` if anything else has changed.
    unchanged: Option<usize>,
}

impl Counts {
    /// What a step did, if that is known exactly.
    pub fn of_step(&self, index: usize) -> Option<&StepTotals> {
        let (_, totals) = self.planned.as_ref()?;
        totals.steps.get(index).filter(|_| Some(index) < self.unchanged)
    }

    /// How many rows there are after so many steps, if that is known exactly.
    pub fn rows_after(&self, steps: usize) -> Option<u64> {
        let (_, totals) = self.unchanged.and(self.planned.as_ref())?;
        match (steps.checked_sub(1), totals.steps.first()) {
            (Some(index), _) => self.of_step(index).map(|step| step.rows_out),
            (None, Some(first)) => Some(first.rows_in),
            (None, None) => Some(totals.read),
        }
    }
}

pub fn follow(app: &mut App, link: usize) {
    let job = app.draft.job();
    let counts = &mut app.design.steps.counts;
    if let Some(totals) = app.preview.plan().filter(|plan| plan.exact).and_then(|plan| plan.links.get(link)) {
        counts.planned = Some((Arc::clone(job), totals.clone()));
    }
    counts.unchanged = counts.planned.as_ref().and_then(|(planned, _)| unchanged_steps(planned, job, link));
}

fn unchanged_steps(before: &Job, now: &Job, link: usize) -> Option<usize> {
    let mut rest = before.clone();
    let steps = &now.links[link].steps;
    let old_steps = std::mem::replace(&mut rest.links.get_mut(link)?.steps, steps.clone());
    (rest == *now).then(|| old_steps.iter().zip(steps).take_while(|(old, new)| old == new).count())
}
