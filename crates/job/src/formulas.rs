//! The formulas of a job, wherever they stand in it.

use super::{Job, Scalar};

impl Job {
    /// Every formula whose result goes into the output, after the path of its key.
    pub fn formulas(&self) -> Vec<(String, &str)> {
        let mut formulas = Vec::new();
        for (index, link) in self.links.iter().enumerate() {
            for (cell, formula) in &link.cells {
                if let Scalar::Text(formula) = formula {
                    formulas.push((format!("link.{index}.cells.{cell}"), formula.as_str()));
                }
            }
            for (position, step) in link.steps.iter().enumerate() {
                for (key, formula) in step.formulas() {
                    formulas.push((format!("link.{index}.steps.{position}.{key}"), formula));
                }
            }
        }
        formulas
    }
}
