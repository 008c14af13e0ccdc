//! Changing a job by keys, the mouse and paste.

use super::*;

#[test]
fn the_plan_follows_typing_and_escape_puts_the_value_back() {
    let sandbox = month_end();
    let mut designer = open(&sandbox, &["job.toml"]);
    designer.find("output.max_records").press("enter").write("150").shows(&["1 workbook · 250 rows · exact"]);
    designer.press("esc").shows(&["3 workbooks · 250 rows · exact"]);
    assert_eq!(designer.job_text(), JOB);
}

#[test]
fn a_typed_value_is_one_step_for_undo_and_comments_stay() {
    let sandbox = month_end();
    let mut designer = open(&sandbox, &["job.toml"]);
    designer.find("output.max_records").press("enter").enter("1,000").press("u");
    assert_eq!(designer.job_text(), JOB);
    designer.press("ctrl-r ctrl-s");
    assert_eq!(sandbox.read("job.toml"), JOB.replace("= 65 ", "= 1000 "));
}

#[test]
fn a_bad_value_is_refused_at_its_field() {
    let sandbox = month_end();
    let mut designer = open(&sandbox, &["job.toml"]);
    designer.find("output.max_records").press("enter").enter("1,5").shows(&[
        "✗",
        "whole number",
        "enter accept",
    ]);
    assert_eq!(designer.job_text(), JOB);
}

#[test]
fn choosing_a_wave_mode_asks_for_what_it_needs() {
    let sandbox = month_end();
    let mut designer = open(&sandbox, &["orders.csv"]);
    designer
        .press("1 down down down enter down down enter")
        .enter("last")
        .shows(&["in 3 of the first 100 rows"])
        .enter("Y");
    designer
        .holds(&[r#"waves = { mode = "column-value", column = "last", value = "Y" }"#])
        .shows(&["The job has 3 waves"]);
    designer
        .press("home down enter")
        .enter("10")
        .holds(&[r#"waves = { mode = "count", count = 10 }"#])
        .shows(&["10 waves"]);
    designer.press("home enter");
    assert!(!designer.job_text().contains("waves"));
}

#[test]
fn columns_are_dropped_moved_renamed_typed_and_added() {
    let sandbox = month_end();
    let mut designer = open(&sandbox, &["orders.csv"]);
    designer.press("1 down enter J").holds(&[r#"columns = ["region", "id", "*"]"#]);
    designer.press("R").enter("Order").press("down enter").enter("text").press("esc end space");
    designer.press("a").enter("file.name").enter("From").press("r enter");
    let sheets = sandbox.workbook("out/orders.xlsx");
    let text = |row: usize| sheets[0].1[row].iter().map(ToString::to_string).collect::<Vec<_>>();
    assert_eq!(text(0), ["region", "Order", "day", "amount", "From"]);
    assert_eq!(
        (&sheets[0].1[1][1], &text(1)[4]),
        (&calamine::Data::String("1".into()), &"orders.csv".to_owned())
    );
}

#[test]
fn a_column_whose_name_is_a_number_survives_renaming() {
    let sandbox = Sandbox::with(&[("years.csv", "place,1,2024\nNorth,5,6\nSouth,7,8\n")]);
    open(&sandbox, &["years.csv"])
        .press("1 down enter down R")
        .enter("First")
        .holds(&[r#"{ name = "First", column = "1" }"#]);
}

#[test]
fn a_lookup_is_added_from_a_list() {
    let sandbox = month_end();
    sandbox.write("regions.csv", "region,office\nNorth,Leeds\nSouth,Exeter\n");
    let mut designer = open(&sandbox, &["orders.csv"]);
    designer.press("1 a").enter("regions").find("regions link.key").press("enter").enter("region");
    designer
        .shows(&["1 workbook · 100 rows"])
        .find("orders Columns")
        .press("a")
        .enter("regions.office")
        .press("enter 2")
        .shows(&["office", "Leeds", "Exeter"]);
}

#[test]
fn a_column_with_very_many_values_is_asked_about() {
    let sandbox = month_end();
    let mut designer = open(&sandbox, &["returns.csv"]);
    designer
        .find("sheet_field")
        .press("enter")
        .enter("id")
        .shows(&["id has 150 different values", "makes 150 sheets"]);
    assert!(!designer.job_text().contains("sheet_field"));
    designer
        .press("enter")
        .enter("region")
        .holds(&[r#"sheet_field = "region""#])
        .press("3")
        .shows(&["← \"A/B\""]);
}

#[test]
fn only_the_keys_of_this_source_are_shown_at_first() {
    let sandbox = month_end();
    let mut designer = open(&sandbox, &["job.toml"]);
    designer.size = (120, 50);
    designer.press("down down down down down enter").shows(&["Separator", "comma (detected)"]);
    assert!(!designer.screen().contains("Merged cells"));
    designer.press("end enter").shows(&["Merged cells"]);
}

#[test]
fn links_move_with_their_comments() {
    let sandbox = month_end();
    let mut designer = open(&sandbox, &["job.toml"]);
    let text = designer.press("J").job_text().to_owned();
    assert!(text.find("# Returns come second.").unwrap() < text.find("orders.csv").unwrap(), "{text}");
}

#[test]
fn a_paste_never_submits_or_acts_as_keys() {
    let sandbox = month_end();
    let mut designer = open(&sandbox, &["job.toml"]);
    designer
        .paste("d\nq\n")
        .find("orders link.sheet")
        .press("enter")
        .paste("Sales\n")
        .shows(&["enter accept"])
        .press("esc");
    assert_eq!(designer.job_text(), JOB);
}

#[test]
fn a_password_never_gets_into_the_job() {
    let sandbox = month_end();
    let mut designer = open(&sandbox, &["job.toml"]);
    designer.only = Some(&["files"]);
    designer
        .press("a")
        .paste("postgres://app:hunter2@localhost/sales")
        .press("enter")
        .shows(&["may not hold a password"]);
    assert_eq!(designer.job_text(), JOB);
}

#[test]
fn a_password_in_a_job_file_is_never_shown() {
    for url in ["postgres://app:hunter2@localhost/sales", "postgres://app:hunter2@localhost"] {
        let sandbox = Sandbox::with(&[(
            "job.toml",
            &format!("[output]\npath = \"o.xlsx\"\n[[link]]\nsource = \"{url}\"\nquery = \"select 1\"\n"),
        )]);
        let mut designer = open(&sandbox, &["job.toml"]);
        designer.size = (120, 36);
        designer.only = Some(&[]);
        for keys in ["", "enter", "esc p", "esc :", "esc 2", "3"] {
            assert!(!designer.press(keys).screen().contains("hunter2"), "{}", designer.screen());
        }
    }
}

#[test]
fn a_sheet_that_is_named_after_its_source_follows_it() {
    let sandbox = month_end();
    open(&sandbox, &["orders.csv"])
        .press("1 enter enter down enter")
        .holds(&["source = \"returns.csv\"\nsheet = \"returns\""]);
}

#[test]
fn a_wildcard_is_offered_before_the_files_that_it_matches() {
    let sandbox = month_end();
    let mut designer = open(&sandbox, &["new.toml"]);
    designer
        .press("enter")
        .write("*s.csv")
        .shows(&["▸ all 2 matching files"])
        .press("enter")
        .shows(&["250 rows"]);
    designer.press("u enter").write("*s.csv").press("down down enter").holds(&[r#"source = "returns.csv""#]);
}

#[test]
fn a_first_param_goes_at_the_top_under_the_opening_comment() {
    let sandbox = month_end();
    sandbox.write("job.toml", format!("# About the file.\n\n{JOB}"));
    let mut designer = open(&sandbox, &["job.toml"]);
    designer.find("params").press("enter").enter("month").enter("may");
    assert_eq!(designer.job_text(), format!("# About the file.\n\n[params]\nmonth = \"may\"\n\n{JOB}"));
}

#[test]
fn the_mouse_picks_tabs_rows_and_choices() {
    fn click<'a>(designer: &'a mut Headless, words: &str) -> &'a mut Headless {
        let screen = designer.screen();
        let (row, line) = screen
            .lines()
            .enumerate()
            .find(|(_, line)| line.contains(words))
            .unwrap_or_else(|| panic!("{screen}"));
        designer.click(line[..line.find(words).unwrap()].chars().count() as u16, row as u16)
    }
    let sandbox = month_end();
    let mut designer = open(&sandbox, &["job.toml"]);
    designer.size = (120, 36);
    click(click(&mut designer, "Output"), "replace").holds(&[r#"if_exists = "replace""#]);
    click(click(&mut designer, "3 Plan"), "Workbook003").shows(&["Why Workbook003.xlsx?"]);
    click(&mut designer, "y copy");
    assert!(
        designer.clipboard.contains("out/Workbook002.xlsx\tSheet1\torders\t30\n"),
        "{}",
        designer.clipboard
    );
}

#[test]
fn keys_and_themes_come_from_the_users_files() {
    let sandbox = month_end();
    let theme = include_str!("../../themes/dark.toml").replace("#15181e", "#010203");
    std::fs::create_dir_all(sandbox.state().join("themes")).unwrap();
    std::fs::write(sandbox.state().join("themes/mine.toml"), theme).unwrap();
    std::fs::write(sandbox.state().join("designer.toml"), "# mine\n[keys]\nrun = \"f9\"\n").unwrap();
    let mut designer = open(&sandbox, &["job.toml"]);
    designer
        .shows(&["f9 run"])
        .press("r")
        .shows(&["f9 run"])
        .press("f9")
        .shows(&["Run job?"])
        .press("esc T end");
    assert!(designer.svg().contains("#010203"));
    assert!(!designer.press("esc").svg().contains("#010203"));
    designer.press("T end enter");
    assert!(open(&sandbox, &[]).svg().contains("#010203"));
    assert!(std::fs::read_to_string(sandbox.state().join("designer.toml")).unwrap().contains("# mine"));
}
