//! Editing a job while keeping what its author wrote.

use std::path::Path;

use sheetwave::job::{self, Document, Shape};

use crate::{parse, text};

fn document(text: &str) -> Document {
    Document::parse(text, Path::new("job.toml")).unwrap()
}

#[test]
fn a_job_built_from_nothing_reads_well() {
    let mut document = Document::default();
    document.set("output.path", "out/{month}.xlsx").unwrap();
    assert_eq!(document.add_link("orders.csv"), 0);
    document.set("link.0.waves.count", "1,000").unwrap();
    document.insert_column(0, 0, "id");
    document.insert_column(0, 9, "*");
    document.set("link.0.columns.0.type", "Text").unwrap();
    document.set("params.month", "2027-01").unwrap();
    let expected = "[params]\nmonth = \"2027-01\"\n\n[output]\npath = \"out/{month}.xlsx\"\n\n[[link]]\nsource = \"orders.csv\"\nwaves = { count = 1000 }\n\
        columns = [\n  { name = \"id\", type = \"text\" },\n  \"*\",\n]\n";
    assert_eq!(document.to_string(), expected);
    let job = parse(expected, &[]).unwrap();
    assert_eq!(parse(&Document::from_job(&job).to_string(), &[]).unwrap(), job);
    assert_eq!(Document::from_job(&job).to_string().len(), expected.len());
}

#[test]
fn comments_order_and_line_ends_are_kept() {
    let before = "# Nightly\r\n[output]\r\nmax_records = 5   # small\r\npath = 'a.xlsx'\r\n";
    let mut document = document(before);
    document.set("output.max_records", "70").unwrap();
    assert_eq!(document.to_string(), before.replace('5', "70"));
}

#[test]
fn links_move_with_their_comments_and_tables() {
    let (first, second) =
        ("\n# A\n[[link]]\nsource = \"a\"\n[link.waves]\ncount = 1\n", "\n# B\n[[link]]\nsource = \"b\"\n");
    let mut document = document(&format!("{first}{second}\n[workspace]\n"));
    document.move_entry("link", 0, 1);
    assert_eq!(document.to_string(), format!("{second}{first}\n[workspace]\n"));
    document.remove("link.1");
    document.add_link("c");
    assert_eq!(document.to_string(), format!("{second}\n[[link]]\nsource = \"c\"\n\n[workspace]\n"));
}

#[test]
fn a_new_wave_mode_drops_the_old_one_s_keys_and_an_emptied_table_goes() {
    let mut document = document(&text("", "waves = { count = 5 }"));
    document.set("link.0.waves.mode", "key_change").unwrap();
    assert_eq!(document.get("link.0.waves").unwrap(), "{ mode = \"key-change\" }");
    document.set("link.0.waves.mode", "").unwrap();
    assert_eq!(document.get("link.0.waves"), None);
}

#[test]
fn a_wrong_document_still_gives_a_job_and_its_problems_by_key() {
    let document = document("[[link]]\nsource = \"a.csv\"\nlimit = \"x\"\nsheet = \"A\"\n[[link]]\n");
    let (job, problems) = document.job(Path::new("job.toml"));
    assert_eq!((job.links.len(), job.links[0].sheet.as_deref()), (2, Some("A")));
    let found: Vec<_> =
        problems.iter().map(|error| (job::path_of(error).unwrap(), document.line(error))).collect();
    let expected = [("link.0.limit", Some(3)), ("output.path", None), ("link.1.source", Some(5))];
    assert_eq!(found, expected.map(|(path, line)| (path.to_owned(), line)));
}

#[test]
fn every_key_has_help_and_reads_back_what_was_typed() {
    for key in job::all_keys() {
        assert!(key.help.ends_with('.'), "{}", key.path);
        let typed = match &key.shape {
            Shape::Text | Shape::Scalar => "007",
            Shape::Texts => "[\"a,b\", \"c\"]",
            Shape::Count | Shape::Header | Shape::ColumnRef => "3",
            Shape::Number => "1.5",
            Shape::Switch if key.default.as_deref() == Some("true") => "false",
            Shape::Switch => "true",
            Shape::Choice(choices) => {
                &choices.iter().find(|choice| key.default.as_ref() != Some(&choice.value)).unwrap().value
            }
            Shape::Named
            | Shape::PerColumn(_)
            | Shape::Pairs
            | Shape::Table(_)
            | Shape::Links(_)
            | Shape::Columns(_) => continue,
        };
        let mut path = key.path.clone();
        for list in ["link", "columns", "steps", "select", "highlight"] {
            path = path.replace(&format!("{list}."), &format!("{list}.0."));
        }
        let mut document = Document::default();
        document.set(&path, typed).unwrap();
        assert_eq!(document.get(&path).as_deref(), Some(typed), "{path}");
        assert_ne!(Document::from_job(&document.job(Path::new("job.toml")).0).get(&path), None, "{path}");
    }
    assert_eq!(job::key("link.0.waves.mode").unwrap().default.as_deref(), Some("count"));
}
