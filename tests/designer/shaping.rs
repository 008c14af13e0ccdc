//! Shaping from the grid: one key on a column makes a step, and no column's name is typed.

use super::steps::{SALES, job_on, written};
use super::*;

fn on_data(sandbox: &Sandbox) -> Headless {
    let mut designer = open(sandbox, &["job.toml"]);
    designer.press("2");
    designer
}

#[test]
fn a_newcomer_filters_joins_adds_a_column_groups_and_sorts() {
    for size in [(80, 24), (120, 36)] {
        let sandbox = job_on(SALES, "");
        let mut designer = on_data(&sandbox);
        designer.size = size;
        designer.shows(&["f filter", "o sort", "= add column", "G group", "J join"]);
        designer.press("right right f down down space enter").shows(&["region is not north", "4 rows"]);
        designer.press("J").enter("prod").press("enter").shows(&["Join products on sku = code"]);
        designer
            .press("= enter")
            .enter("margin")
            .write("am")
            .press("tab")
            .write("-qu")
            .press("tab")
            .write("*co");
        designer.press("tab enter").shows(&["[2 Data]", "Add margin = [amount]-[quantity]*[cost]"]);
        designer
            .press("left left left left left left left left right G enter")
            .write("margin")
            .press("space enter");
        designer.press("right right o o").shows(&["Sort by Sum of margin (largest first)"]);
        assert_eq!(
            written(&sandbox, &mut designer),
            "store,Rows,Sum of margin / Old Mill,2,105.95 / Harbour,2,44.80"
        );
    }
}

#[test]
fn ticks_tell_apart_values_that_equality_would_not() {
    let rows = "id,v,n\n1,North,0\n2,north,\n3,,1.50\n4,\"a \"\"b\"\", *\",1.50\n5,North ,2\n";
    let ids = |keys: &str| {
        let sandbox = job_on(rows, "");
        let mut designer = on_data(&sandbox);
        designer.press(keys);
        let lines = written(&sandbox, &mut designer);
        lines.split(" / ").skip(1).map(|line| &line[..1]).collect::<String>()
    };
    let kept: Vec<String> =
        (0..5).map(|index| ids(&format!("right f tab {} space enter", "down ".repeat(index)))).collect();
    assert_eq!(kept, ["1", "2", "4", "5", "3"]);
    assert_eq!(ids("right f space enter"), "2345");
    let ticks = "right right f t i c k enter";
    assert_eq!(ids(&format!("{ticks} tab space enter")), "1");
    assert_eq!(ids(&format!("{ticks} tab down space enter")), "34");
    assert_eq!(ids("right right f l e s s enter 2 enter"), "134");
}

#[test]
fn the_rows_follow_each_tick_and_the_ticks_come_back() {
    let sandbox = job_on(SALES, "");
    let mut designer = on_data(&sandbox);
    let before = designer.job_text().to_owned();
    designer.press("right f space");
    assert!(!designer.screen().contains("2026-12-01  Old Mill"));
    assert_eq!(designer.press("esc").job_text(), before);
    designer.press("f").enter("stat").shows(&["store is Station"]);
    designer.press("1 down down enter down enter").shows(&["[ ] Harbour", "[x] Station"]);
    designer.press("up space enter").shows(&["store is not Old Mill"]);
}

#[test]
fn a_profile_is_of_all_rows() {
    let sandbox = job_on(&table(&[12_000]), "");
    let mut designer = on_data(&sandbox);
    designer.press("i").shows(&["integer · 12,000 rows", "over 10,000", "72,006,000"]);
    designer.press("right").shows(&["text · 12,000 rows", "North", "3,000"]);
    designer.press("right").shows(&["2027-01-28", "latest"]).press("f").shows(&["is in last month"]);
}

#[test]
fn every_ready_made_condition_column_and_cleaning_runs() {
    let rows = "t,n,d\n12,1.255,2027-01-05\n,,\n\" 7\",-3,2026-12-31\n".replace("12,", "x 12,");
    for (column, key, count) in
        [(1, "f", 6), (2, "f", 9), (0, "=", 3), (1, "=", 5), (2, "=", 5), (0, "c", 5), (1, "c", 6)]
    {
        for index in usize::from(key == "=")..count {
            let sandbox = job_on(&format!("id,{}", rows.replace('\n', "\n1,").trim_end_matches("1,")), "");
            let mut designer = on_data(&sandbox);
            designer.press(&format!("{} {key} {} enter", "right ".repeat(column + 1), "down ".repeat(index)));
            if !designer.job_text().contains("steps") {
                designer.enter(if column == 2 { "2027-01-01" } else { "1" });
            }
            designer.holds(&["steps"]).press("1").shows(&["no problems"]);
        }
    }
}

#[test]
fn look_alikes_are_merged_and_columns_cleaned_renamed_and_removed() {
    let sandbox = job_on("id,town,x\n1,Köln,a\n2,koln,b\n3,Köln,c\n4,1.5,d\n5,15,e\n", "");
    let mut designer = on_data(&sandbox);
    designer
        .press("right i")
        .shows(&["\"koln\" looks like \"Köln\""])
        .press("m")
        .shows(&["1 of 1 ticked"])
        .press("enter");
    designer.press("R").enter("city").press("right c").enter("upper").press("left left d");
    assert_eq!(written(&sandbox, &mut designer), "city,x / Köln,A / Köln,B / Köln,C / 1.5,D / 15,E");
    designer.press("u u u u");
    assert!(!designer.job_text().contains("steps"));
}

#[test]
fn a_group_keeps_the_column_that_names_the_sheets() {
    let job = "output.path = 'out.xlsx'\n[[link]]\nsource = 'in.csv'\nsheet_field = 'region'\n";
    let sandbox = Sandbox::with(&[("job.toml", job), ("in.csv", "sku,region,n\nA,North,1\nA,South,2\n")]);
    on_data(&sandbox).press("G enter enter").holds(&[r#"group = ["sku", "region"]"#]).shows(&["2 rows"]);
}
