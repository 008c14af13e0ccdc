//! The formulas of a job, wherever they stand in it.

use super::Job;

impl Job {
    /// Every formula whose result goes into the output, after the path of its key.
    pub fn formulas(&self) -> Vec<(String, &str)> {
        let mut formulas = Vec::new();
        for (index, link) in self.links.iter().enumerate() {
            for (position, step) in link.steps.iter().enumerate() {
                for (key, formula) in step.formulas() {
                    formulas.push((format!("link.{index}.steps.{position}.{key}"), formula));
                }
            }
        }
        formulas
    }
}
