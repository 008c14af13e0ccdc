//! Why a file was started, in plain words.

use crate::text::counted;

/// Why a file was started, which is also why the one before it ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reason {
    /// It is the first of its series.
    First,
    /// A sheet of the file before it was full.
    Full {
        /// That sheet.
        sheet: String,
        /// The link that filled it.
        link: String,
        /// That link's rows for the sheet that the wave still had.
        left: u64,
    },
    /// The wave did not fit in the file before it.
    WaveDidNotFit,
    /// Every wave starts a file.
    EveryWave,
}

impl Reason {
    /// The reason in words, given the wave that started the file and the name of the one before.
    pub fn describe(&self, wave: u64, before: &str) -> String {
        match self {
            Reason::First if wave == 0 => "there are no records, so it holds only headers".to_owned(),
            Reason::First => format!("the first rows, in wave {wave}"),
            Reason::Full { sheet, link, left } => {
                format!(
                    "{sheet} of {before} is full; wave {wave} has {} of {link}",
                    counted(*left, "more row")
                )
            }
            Reason::WaveDidNotFit => format!("wave {wave} did not fit in {before}"),
            Reason::EveryWave => format!("wave {wave} began, and every wave starts a file"),
        }
    }
}
