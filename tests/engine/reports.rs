//! Workbooks that can be sent as they are.

use proptest::prelude::*;

use crate::*;

const SALES: &str = "region,store,order,amount,margin\n\
    North,Mill,1,0.10,5\nNorth,Mill,2,0.20,-1\nNorth,Dock,3,7.00,2\nR&D =1,Lab,4,1.50,\n";

fn reported(output: &str, link: &str, report: &str) -> Sandbox {
    let keys = format!("{output}\n[[link]]\nsource = 'in.csv'\n{link}\n[link.report]\n{report}");
    sandbox(&job("out/r.xlsx", &keys), &[("in.csv", SALES)])
}

#[track_caller]
fn has(xml: &str, wanted: &[&str]) {
    for text in wanted {
        assert!(xml.contains(text), "{text} is not in {xml}");
    }
}

#[test]
fn a_plain_workbook_is_ready_to_print() {
    let wide = format!("{}\n", ["a long name of a column"; 9].join(","));
    let sandbox = Sandbox::with(&[("a.csv", "n,t\n1,x\n"), ("wide.csv", &wide.repeat(2))]);
    sandbox.run(&["convert", "a.csv", "a.xlsx"]).ok();
    let sheet = sandbox.part("a.xlsx", "xl/worksheets/sheet1.xml");
    has(
        &sheet,
        &["fitToPage=\"1\"", "fitToHeight=\"0\"", "portrait", "age &amp;P of &amp;N", "<c r=\"B2\" s="],
    );
    has(&sandbox.part("a.xlsx", "xl/workbook.xml"), &["Print_Titles", "!$1:$1"]);
    has(
        &sandbox.part("a.xlsx", "xl/styles.xml"),
        &["horizontal=\"right\"", "horizontal=\"left\" indent=\"1\""],
    );
    sandbox.run(&["convert", "wide.csv", "wide.xlsx"]).ok();
    has(&sandbox.part("wide.xlsx", "xl/worksheets/sheet1.xml"), &["landscape"]);
}

#[test]
fn each_sheet_has_its_own_title_totals_and_chart() {
    let sandbox = reported(
        "partition_by = 'region'\nindex = true\naccent = '#123456'\n[params]\nm = 'May'",
        "sheet_field = 'store'",
        "title = ['{region}', '{store}, {m}']\ntable = true\ntotals = { amount = 'sum', margin = 'count' }\n\
         chart = { x = 'order', y = 'amount' }\nprint = { paper = 'a4', header = '{region}' }",
    );
    plan_and_run(&sandbox, 0);
    assert_eq!(
        sheets(&sandbox, "out/North/r.xlsx"),
        [
            "Index: Sheet,Rows / Mill,2 / Dock,1",
            "Mill: North,, / Mill, May,, / ,, / order,amount,margin / 1,0.1,5 / 2,0.2,-1 / Total,0.3,2",
            "Dock: North,, / Dock, May,, / ,, / order,amount,margin / 3,7,2 / Total,7,1",
        ]
    );
    let part = |name| sandbox.part("out/North/r.xlsx", name);
    has(&part("xl/worksheets/sheet1.xml"), &["location=\"'Dock'!A1\""]);
    has(
        &part("xl/worksheets/sheet2.xml"),
        &["<f>SUBTOTAL(109,Table1[amount])</f><v>0.30</v>", "paperSize=\"9\""],
    );
    has(
        &part("xl/tables/table1.xml"),
        &["ref=\"A4:C7\"", "<autoFilter ref=\"A4:C6\"", "totalsRowLabel=\"Total\""],
    );
    has(&part("xl/charts/chart1.xml"), &["Mill!$B$5:$B$6", "<c:v>0.1</c:v>", "<c:v>0.2</c:v>", "123456"]);
    has(&part("xl/charts/chart1.xml"), &["<c:min val=\"0\"/>"]);
    has(&part("xl/theme/theme1.xml"), &["<a:accent1><a:srgbClr val=\"123456\""]);

    let other = "out/R&D =1/r.xlsx";
    has(
        &sandbox.part(other, "xl/worksheets/sheet2.xml"),
        &["<is><t>R&amp;D =1</t>", "&amp;LR&amp;&amp;D =1"],
    );
    for (name, bytes) in common::parts(&sandbox.bytes(other)) {
        let xml = String::from_utf8(bytes).unwrap();
        assert!(!["North", "Mill", "Dock", ">0.2<"].iter().any(|value| xml.contains(value)), "{name}");
    }
}

#[test]
fn subtotals_follow_each_run() {
    let sandbox = reported(
        "",
        "columns = ['store', 'amount', 'margin']",
        "subtotals = 'store'\ntotals = { amount = 'sum', margin = 'average' }\nhighlight = [{ when = '[margin] < 3' }]",
    );
    plan_and_run(&sandbox, 0);
    let expected = "Sheet1: store,amount,margin / Mill,0.1,5 / Mill,0.2,-1 / Mill Total,0.3,2 / Dock,7,2 / \
                    Dock Total,7,2 / Lab,1.5, / Lab Total,1.5, / Total,8.8,2";
    assert_eq!(sheets(&sandbox, "out/r.xlsx"), [expected]);
    let sheet = sandbox.part("out/r.xlsx", "xl/worksheets/sheet1.xml");
    has(
        &sheet,
        &[
            "SUBTOTAL(9,B2:B3)",
            "SUBTOTAL(9,B2:B8)",
            "<row r=\"4\" outlineLevel=\"1\"",
            "outlineLevelRow=\"2\"",
        ],
    );
    has(&sheet, &["AND(SUBTOTAL(3,$B2)=COUNTA($B2),$C2&lt;3)"]);
}

#[test]
fn highlights_and_forms_are_excels_own() {
    let sandbox = reported(
        "",
        "",
        "freeze = 2\neditable = 'margin'\nchoices = { store = ['Mill', 'Dock'] }\n\
         highlight = [{ when = '[margin] < 0', color = 'red', columns = 'margin' }, { bars = 'amount' }, { scale = 'order' }]",
    );
    plan_and_run(&sandbox, 0);
    let sheet = sandbox.part("out/r.xlsx", "xl/worksheets/sheet1.xml");
    has(&sheet, &["sqref=\"E2:E5\"", "<formula>$E2&lt;0</formula>", "dataBar", "colorScale", "xSplit=\"2\""]);
    has(&sheet, &["<sheetProtection", "sqref=\"B2:B5\"", "\"Mill,Dock\"", "<c r=\"E5\" s="]);
    has(&sandbox.part("out/r.xlsx", "xl/styles.xml"), &["<protection locked=\"0\"/>"]);
}

#[test]
fn a_live_formula_is_under_the_title_with_its_result() {
    let steps = "steps = [{ add = 'twice', formula = '[amount] * 2', live = true }]";
    let sandbox = reported("", steps, "title = 'Sales'\ntotals = { twice = 'sum' }");
    plan_and_run(&sandbox, 0);
    has(
        &sandbox.part("out/r.xlsx", "xl/worksheets/sheet1.xml"),
        &["D4*2</f><v>0.2", "SUBTOTAL(9,F4:F7)</f><v>17.6"],
    );
}

#[test]
fn a_report_that_cannot_work_is_an_error_in_the_job() {
    let sums = "totals = { amount = 'sum' }\nsubtotals = 'store'";
    for (output, link, report, why) in [
        ("", "", &*format!("{sums}\ntable = true"), "cannot hold subtotals"),
        ("if_exists = 'append'", "", sums, "no subtotals"),
        ("if_exists = 'append'", "sheet_field = 'store'", "table = true", "would lack the report"),
        ("header = false", "", "table = true", "needs the header"),
        ("template = 't.xlsx'", "", "table = true", "its own look"),
        ("", "", "title = '{store}'", "{store}"),
        ("", "", "totals = { amout = 'sum' }", "amount"),
        ("", "", "totals = { store = 'sum' }", "numbers are needed"),
        ("", "", "totals = { amount = 'median' }", "cannot be"),
        ("", "sheet_field = 'store'", "editable = 'store'", "left out of the rows"),
        ("", "", "highlight = [{ when = '[margn] < 0' }]", "margin"),
        ("", "", "highlight = [{ bars = 'amount', color = 'puce' }]", "not a colour"),
        ("", "", "choices = { store = ['a,b'] }", "at its comma"),
    ] {
        let sandbox = reported(output, link, report);
        sandbox.run(&["plan", "job.toml"]).exits(2, &[why]);
    }
}

/// Each key of a report, with the bit that switches it on.
const KEYS: [&str; 9] = [
    "title = ['Sales', 'for May']",
    "table = true",
    "totals = { amount = 'sum', id = 'count' }",
    "subtotals = 'kind'",
    "freeze = 1",
    "highlight = [{ when = '[amount] < 2', color = 'red' }]",
    "chart = { kind = 'line', x = 'kind', y = 'amount' }",
    "editable = 'kind'\nchoices = { kind = ['a', 'b'] }",
    "print = { footer = 'Internal' }",
];

proptest! {
    #![proptest_config(common::seeded(40))]

    /// `.ci/checks/reports.py` holds such mixes against LibreOffice and Excel's rules.
    #[test]
    fn any_mix_of_keys_keeps_its_records_and_totals(
        bits in 0..1usize << KEYS.len(),
        rows in prop::sample::select(&[0usize, 1, 2, 7][..]),
        routing in prop::sample::subsequence(&["max_records = 3", "overflow = 'sheet'", "partition_by = 'p'", "index = true"][..], 0..3),
        by_field in prop::bool::weighted(0.3),
        appends in prop::bool::weighted(0.3),
    ) {
        let has = |key: usize| bits & (1 << key) != 0;
        let report: Vec<&str> = (0..KEYS.len()).filter(|&key| has(key)).map(|key| KEYS[key]).collect();
        let output = format!("{}\n{}", routing.join("\n"), if appends { "if_exists = 'append'" } else { "" });
        let field = if by_field { "sheet_field = 's'" } else { "" };
        let sandbox = reported(&output, &format!("columns = ['kind', 'id', 'amount']\n{field}"), &report.join("\n"));
        let line = |id: usize| format!("p{},s{},{},{},{id}.25\n", id % 2, id % 3, if id < 3 { "a" } else { "b" }, 100 + id);
        sandbox.write("in.csv", format!("p,s,kind,id,amount\n{}", (0..rows).map(line).collect::<String>()));
        let adds_sheets = by_field || output.contains("overflow") || output.contains("index");
        if has(3) && (has(1) || !has(2) || has(6) || appends) || appends && adds_sheets {
            sandbox.run(&["run", "job.toml"]).exits(2, &["job.toml:"]);
            return Ok(());
        }
        let runs = 1 + usize::from(appends);
        for _ in 0..runs {
            plan_and_run(&sandbox, 0);
        }
        sandbox.run(&["verify", "job.toml"]).ok();
        let mut read_back = Vec::new();
        for file in sandbox.files("out").iter().filter(|file| file.ends_with(".xlsx")) {
            let path = format!("out/{file}");
            if !appends {
                strict::check(&sandbox.bytes(&path));
            }
            for (name, cells) in sandbox.workbook(&path).into_iter().filter(|(name, _)| name != "Index") {
                let csv = sandbox.run(&["convert", &path, "-", "--set", &format!("link.range='{name}'")]).ok().stdout;
                let amounts: Vec<f64> = csv.lines().skip(1).map(|line| line.rsplit(',').next().unwrap().parse().unwrap()).collect();
                prop_assert_eq!(csv.lines().next(), Some("kind,id,amount"));
                read_back.extend(csv.lines().skip(1).map(|line| line.split(',').nth(1).unwrap().parse::<usize>().unwrap()));
                if has(2) {
                    let totals: Vec<String> = cells.last().unwrap().iter().map(ToString::to_string).collect();
                    let sum = amounts.iter().fold(0.0, |sum, amount| sum + amount);
                    prop_assert_eq!(totals, ["Total".to_owned(), amounts.len().to_string(), sum.to_string()]);
                }
            }
        }
        read_back.sort_unstable();
        prop_assert_eq!(read_back, (100..100 + rows).flat_map(|id| vec![id; runs]).collect::<Vec<_>>());
    }
}

#[test]
#[ignore = "a full sheet"]
fn titles_and_totals_fit_within_the_last_row() {
    let sandbox = reported("", "", "title = 'All'\ntable = true\ntotals = { n = 'sum' }");
    sandbox.write("in.csv", format!("n\n{}", "1\n".repeat(1_048_573)));
    assert_eq!(
        table(&plan_and_run(&sandbox, 0)),
        ["out/r.xlsx Sheet1=w1:1048572", "out/r-002.xlsx Sheet1=w1:1"]
    );
    has(&sandbox.part("out/r.xlsx", "xl/tables/table1.xml"), &["ref=\"A3:A1048576\""]);
    assert!(
        sandbox
            .part("out/r.xlsx", "xl/worksheets/sheet1.xml")
            .contains("</f><v>1048572</v></c></row></sheetData>")
    );
    sandbox.run(&["verify", "job.toml"]).ok();
}
