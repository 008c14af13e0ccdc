//! Formulas have their results stored, where those can be trusted.

use crate::book::*;
use crate::carrying::both_ways;
use crate::{new_rows, warning_codes, with_template};

#[test]
fn results_of_every_kind_are_stored_on_every_sheet_that_changes() {
    let mut workbook = workbook("k|v|w / a|1|=B2*Rate / Total||=SUM(C2:C2)");
    add_sheet(
        &mut workbook,
        "Summary",
        "=Data!C3|=\"<\"&Data!A1|=A1>0|=1/0|=VLOOKUP(\"new2\",Data!A:B,2,FALSE)",
    );
    add_sheet(&mut workbook, "Rates", "0.5");
    workbook.define_name("Rate", "=Rates!$A$1").unwrap();
    let [filling, appending] = both_ways(&workbook.save_to_buffer().unwrap(), &new_rows(2), "sheet = 'Data'");
    let book = filling.output();
    assert_eq!([book.results(1), book.results(2)], ["C2=5 C3=10 C4=15", "A1=15 B1=<k C1=1 D1=#DIV/0! E1=20"]);
    assert_eq!(book.values("xl/worksheets/sheet2.xml", "c", "t"), ["", "str", "b", "e", ""]);
    assert!(appending.output().results(2).starts_with("A1=15.5 "));
}

#[test]
fn what_cannot_be_trusted_stays_empty_with_all_that_reads_it_and_is_counted() {
    let grid =
        "k|v|w||=IFERROR(SUM(C:C),0)|=SUM(B:B)|=IFERROR(H1,0)|=\"a\"+1|=TEXT(1,\"TT.MM\") / a|1|=B2+TODAY()";
    let sandbox = with_template(plain(grid), &new_rows(3));
    let plan = sandbox.filling("").done();
    assert_eq!(warning_codes(&plan), ["template-uncalculated"]);
    assert!(plan["warnings"][0]["message"].as_str().unwrap().contains("4 formulas with TEXT, TODAY"));
    assert_eq!(sandbox.book("out.xlsx").results(1), "F1=60");
}

#[test]
fn a_workbook_past_the_limit_is_left_to_excel() {
    let header: Vec<String> = (0..1000).map(|n| format!("c{n}")).collect();
    let sandbox = with_template(
        plain(&format!("k|v|{}|w / a|1{}|=B2", header.join("|"), "|".repeat(1000))),
        &new_rows(500),
    );
    let plan = sandbox.filling("").done();
    let warnings = plan["warnings"].as_array().unwrap();
    assert!(warnings.iter().any(|it| it["message"].as_str().unwrap().contains("more than 500,000 cells")));
    assert_eq!(sandbox.book("out.xlsx").results(1), "");
}

#[test]
fn no_value_of_one_partition_is_in_anothers_workbook() {
    let mut workbook = workbook("k|v||=A2&\"!\" / old|1 / Total|=SUM(B2:B2)");
    let mut chart = rust_xlsxwriter::Chart::new(rust_xlsxwriter::ChartType::Pie);
    chart.add_series().set_categories(("Data", 1, 0, 1, 0)).set_values(("Data", 1, 1, 1, 1));
    add_sheet(&mut workbook, "Summary", "=Data!D1|=Data!B3").insert_chart(2, 0, &chart).unwrap();
    let rows = "p,k,v\nx,secretx,440011\ny,secrety,550022\nz,secretz,660033\n";
    let sandbox = with_template(workbook.save_to_buffer().unwrap(), rows);
    sandbox.job("template = 't.xlsx'\npartition_by = ['p']", "sheet = 'Data'").done();
    let values = [("x", "440011"), ("y", "550022"), ("z", "660033")];
    for (partition, amount) in values {
        let book = sandbox.book(&format!("{partition}/out.xlsx"));
        assert_eq!(book.results(2), format!("A1=secret{partition}! B1={amount}"));
        for (other, amount) in values.iter().filter(|(other, _)| *other != partition) {
            assert_eq!([book.parts_with(&format!("secret{other}")), book.parts_with(amount)], [[""; 0]; 2]);
        }
    }
}
