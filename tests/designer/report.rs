//! The Report page.

use super::*;

#[test]
fn the_picture_follows_a_report_that_is_made_by_keys_alone() {
    let job = "[output]\npath = \"out.xlsx\"\n\n[[link]]\nsource = \"a.csv\"\nsheet_field = \"store\"\n";
    let rows = "store,item,amount\nMill,Bolt,0.10\nDock,Nut,9.00\nMill,Pin,-0.35\n";
    let sandbox = Sandbox::with(&[("job.toml", job), ("a.csv", rows)]);
    let mut designer = open(&sandbox, &["job.toml"]);
    designer.find("link.report.title");
    designer.press("enter").enter("Sales of {store}");
    designer.find("link.report.totals");
    designer.press("enter").enter("amount").press("enter");
    designer.find("link.report.highlight");
    designer.press("enter enter").enter("[amount] < 0");
    designer.press("down down enter").enter("red");
    designer.press("down down enter down enter").enter("amount");
    let screen = designer.screen();
    for words in ["Sheet Mill", "Sales of Mill", "Total", "-0.25", "2 rows · about 1 page"] {
        assert!(screen.contains(words), "{words} is not in\n{screen}");
    }
    let job = sheetwave::job::parse(designer.job_text(), "job.toml".as_ref(), &[]).unwrap();
    let report = job.links[0].report.as_ref().unwrap();
    assert_eq!(report.totals["amount"], sheetwave::job::Total::Sum);
    assert_eq!(report.highlight[0].color.as_deref(), Some("red"));
    assert_eq!(report.highlight[1].bars[..], ["amount"]);
}
