//! Every job key can be given a value in the designer, by keys alone.

use sheetwave::job::{self, Document, Key, Shape};

use super::*;

const PLAIN: &str =
    "[output]\npath = \"out.xlsx\"\n\n[[link]]\nsource = \"orders.csv\"\ncolumns = [\"id\"]\n";

/// Goes to a key's field: through the palette, or for a column's key down that column's form.
fn reach(designer: &mut Headless, key: &Key) {
    if !key.path.starts_with("link.columns.") {
        designer.find(&key.path);
        return;
    }
    designer.press("down enter enter end enter home");
    for _ in 0..20 {
        if designer.screen().contains(&format!(" {} ", key.path)) {
            return;
        }
        designer.press("down");
    }
}

#[test]
fn every_job_key_can_be_edited() {
    let sandbox = Sandbox::with(&[("job.toml", PLAIN), ("orders.csv", &table(&[3]))]);
    let keys: Vec<&Key> = job::all_keys().into_iter().filter(|key| key.shape.keys().is_empty()).collect();
    // A highlight's keys are reached through its own rows; `report.rs` does that.
    let keys: Vec<&Key> =
        keys.into_iter().filter(|key| !key.path.starts_with("link.report.highlight")).collect();
    assert!(keys.len() > 80);
    // Steps have forms of their own, and tests of their own.
    for key in keys.into_iter().filter(|key| !key.path.starts_with("link.steps.")) {
        let mut designer = open(&sandbox, &["job.toml"]);
        designer.only = Some(&["files"]);
        let mut path = key.path.replace("link.", "link.0.").replace("columns.", "columns.0.");
        reach(&mut designer, key);
        match &key.shape {
            Shape::Named => {
                designer.press("enter").enter("month").enter("may");
                path += ".month";
            }
            Shape::PerColumn(_) => {
                designer.press("enter").enter("id").enter("sum");
                path += ".id";
            }
            _ if key.path == "link.merge_on" => _ = designer.press("enter space enter"),
            Shape::Choice(_) if key.path == "link.waves.mode" => _ = designer.press("down down down enter"),
            Shape::Choice(_) if key.default.is_none() => _ = designer.press("enter down enter"),
            Shape::Choice(_) | Shape::Switch => _ = designer.press("space"),
            Shape::Count | Shape::Number | Shape::Header | Shape::Scalar => {
                _ = designer.press("enter").enter("7")
            }
            _ => {
                _ = designer
                    .press("enter")
                    .paste(if key.name.ends_with("_env") { "Z_9" } else { "Z9" })
                    .press("enter")
            }
        }
        let value = |text: &str| Document::parse(text, "job.toml".as_ref()).unwrap().get(&path);
        let edited = value(designer.job_text());
        assert!(
            edited.is_some() && edited != value(PLAIN),
            "{path} cannot be edited:\n{}",
            designer.screen()
        );
    }
}
