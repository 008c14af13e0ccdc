//! Every kind of warning. To add one, add a line; `docs/warnings.md` is generated from them.

use serde::{Deserialize, Serialize};

macro_rules! codes {
    ($($name:ident $spelling:literal $help:literal,)*) => {
        /// What a warning is about. Scripts and run records know it by its spelling.
        #[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub enum Code {
            $(#[doc = $help] #[serde(rename = $spelling)] $name,)*
            /// A code in the record of a run that another version made.
            #[serde(untagged)]
            Other(String),
        }

        impl Code {
            /// Each code's spelling and its help.
            pub const ALL: &[(&str, &str)] = &[$(($spelling, $help),)*];

            /// Its spelling.
            pub fn as_str(&self) -> &str {
                match self {
                    $(Code::$name => $spelling,)*
                    Code::Other(spelling) => spelling,
                }
            }
        }
    };
}

codes! {
    // Finding the table.
    Empty "empty" "A file has no records.",
    Title "title" "Lines above the header, or between pages, were taken for titles and left out.",
    Header "header" "The first row looks like a record, so it may be the header or not. Set `header` to say which.",
    TotalsRow "totals-row" "A row of totals is left out, or a record looks like one. Set `totals` to keep or drop such rows.",
    RepeatedHeader "repeated-header" "A row repeats the header, and is left out.",
    OtherTable "other-table" "Another table lies under or beside the one that is read. To read it instead, set `header_has` or `range`.",
    ShortRow "short-row" "A row has fewer fields than the table; the rest are empty.",
    RowsLeftOut "rows-left-out" "Titles, notes or drawn lines outside the table are left out. To read them, give the cells in `range`.",
    SheetsLeftOut "sheets-left-out" "Only one of a workbook's sheets is read. Name others in `range`, or `\"*\"` for all.",
    NoStop "no-stop" "No row holds the text of `stop_at`, so the table is read to its end.",
    OneObject "one-object" "A JSON file is one object, which is read as one record. If it has a list of records, name that in `range`.",
    KeysLeftOut "keys-left-out" "The records of a JSON file lie inside an object, whose other keys are left out. Set `range` to choose what is read.",
    EmptyArray "empty-array" "A record's `array_field` is empty, so the record gives no row.",

    // Several files.
    Drift "drift" "A file's columns differ from the first file's. All are kept, and are empty where a file lacks them.",
    UnitDrift "unit-drift" "A file's number format shows another currency or unit than an earlier file's.",
    NamedLikeOutput "named-like-output" "A wildcard passed over files that are named like this job's output.",

    // Values in a source.
    Ambiguous "ambiguous" "A separator, a decimal mark or a date order can be read in two ways. Set `delimiter`, `decimal` or `date_order`, as the warning says.",
    ShortYear "short-year" "A date's year has two digits, and is read as 1950 to 2049.",
    StrayText "stray-text" "A column of numbers or dates has a few words in it, so all of it is text. Correct them, or declare its `type` and reject those rows.",
    Misfit "misfit" "A value does not have its column's type, and is written as it was typed.",
    Untypable "untypable" "No type holds a value exactly, so it is written as text.",
    Currency "currency" "Amounts are written as numbers, without their currency. Declare `type = \"decimal\"` to accept that, or `\"text\"` to keep it.",
    Currencies "currencies" "A column has several currencies, so its amounts are written as text.",
    MixedUnits "mixed-units" "A column's number formats show several units, such as kg and lb, which the numbers lose. `type = \"text\"` keeps them.",
    ErrorCell "error-cell" "A cell holds an error such as `#N/A`.",
    NoResult "no-result" "A formula has no saved result, so its cell is empty. Open the workbook in Excel and save it.",
    Uncalculated "uncalculated" "A workbook says that it needs calculating, so a formula's saved result may be out of date. Open it in Excel and save it.",
    Picture "picture" "A cell holds a picture, and is read as empty.",
    StoredAsText "stored-as-text" "A column of a workbook or of JSON has numbers or dates that are stored as text. Declare its `type` to convert them.",
    NoProperty "no-property" "A workbook lacks a custom property that a column takes.",

    // Shaping and routing.
    Placeholder "placeholder" "A formula took a placeholder such as N/A, in a column of numbers or dates, for an empty cell.",
    NotFound "not-found" "A join or a lookup found no row for a key, so the cells that it adds are empty.",
    Trimmed "trimmed" "A value names a sheet or a folder without its outer spaces.",
    NoRecords "no-records" "The job has no records to write.",
    KeyCut "key-cut" "The rows of one key of `key-change` waves are in two files, or on two sheets.",
    KeyReturns "key-returns" "A key of `key-change` waves comes back after other keys.",

    // What an output cannot hold.
    FormulaText "formula-text" "Text in a CSV output looks like a formula, which Excel would run. `output.dialect = \"excel\"` prevents that.",
    TooLong "too-long" "A text is longer than an Excel cell holds.",
    Digits "digits" "A number has more digits than Excel keeps, and is written as text.",
    EarlyDate "early-date" "A date is before 1900, and is written as text.",
    Before1904 "before-1904" "A date is before 1904 in a workbook whose dates start then, and is written as text.",
    TimeZone "time-zone" "A time has a zone, which Excel cannot hold, and is written as text. `LOCALTIME` converts it.",
    Nanoseconds "nanoseconds" "A time is finer than Excel's, and is written as text.",
    Microseconds "microseconds" "A time is stored in full, but Excel shows only its milliseconds.",
    NegativeDuration "negative-duration" "A duration is negative, and is written as text.",
    ParquetZone "parquet-zone" "Times with zone offsets are stored in UTC.",
    ParquetText "parquet-text" "No Parquet type holds all of a column's values, so they are stored as text.",

    // Templates and appending.
    TemplateColumn "template-column" "The workbook has a column that the link does not fill, so it is left empty.",
    TemplateFormula "template-formula" "A column has formulas, but the link's values are written in it.",
    TemplateDropped "template-dropped" "A subtotal, a note or an odd formula among the template's old rows is removed with them.",
    TemplateReference "template-reference" "A formula reads a particular old row, and does not follow the new rows.",
    TemplateUncalculated "template-uncalculated" "Some formulas have no stored result, and show none until Excel calculates them.",
    TemplateEmptied "template-emptied" "A template's sheet that has the link's columns gets no rows, so its old rows are removed.",
    TemplateKept "template-kept" "A template's sheet that has the link's columns gets no rows, and keeps its old ones.",
    TemplatePivotFilter "template-pivot-filter" "A pivot table keeps its filter only if the new rows have a value that it picks.",
    TemplateHistory "template-history" "The copy of a shared workbook is not shared, and has no history of changes.",
    TemplateModel "template-model" "The workbook's data model gets the new rows only when it is refreshed in Excel.",

    // The state folder.
    OutputOpen "output-open" "Excel or LibreOffice seems to have a file open that the run replaces or removes.",
    EarlierFiles "earlier-files" "An earlier run wrote a file for a value that has no rows in this run. The file stays as it is.",
    AlreadyAdded "already-added" "`--resume` found that an earlier run had appended these rows, and wrote nothing.",
    NotArchived "not-archived" "A file of an inbox was loaded, but could not be moved. The next run tries again.",
    NotRecorded "not-recorded" "The run's record could not be saved in the state folder, so `monitor` and `verify` do not know of the run.",
    WorkArea "work-area" "A work area could not be saved, so the next run reads the source again.",
}

impl Code {
    /// Whether declaring the type of the warning's column is the way to settle it.
    pub fn asks_for_a_type(&self) -> bool {
        matches!(self, Code::StrayText | Code::StoredAsText | Code::Currency | Code::MixedUnits)
    }

    /// Whether it still matters once the type of its column is declared.
    pub fn holds_for_any_type(&self) -> bool {
        matches!(self, Code::Drift | Code::UnitDrift | Code::ShortYear)
            || matches!(self, Code::ErrorCell | Code::NoResult | Code::Uncalculated | Code::Untypable)
    }
}

impl Default for Code {
    fn default() -> Self {
        Code::Other(String::new())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_code_keeps_its_spelling_and_so_does_an_unknown_one() {
        for &(spelling, _) in Code::ALL.iter().chain(&[("long-gone", "")]) {
            let code: Code = serde_json::from_value(spelling.into()).unwrap();
            assert_eq!(matches!(code, Code::Other(_)), spelling == "long-gone");
            assert_eq!(code.as_str(), spelling);
            assert_eq!(serde_json::to_value(code).unwrap(), spelling);
        }
    }
}
