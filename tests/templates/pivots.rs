//! Pivot tables forget the values that are replaced, and keep what was set for the others.

use crate::book::*;
use crate::{new_rows, warning_codes, with_template};

const PIVOT: &str = "xl/pivotTables/pivotTable1.xml";
const CACHE: &str = "xl/pivotCache/pivotCacheDefinition1.xml";
const RECORDS: &str = "xl/pivotCache/pivotCacheRecords1.xml";

/// Data's rows, a pivot table of them on a second sheet, a calculation chain and a thumbnail.
fn with_pivot() -> Vec<u8> {
    let mut workbook = workbook("k|v||=B2 / old1|4401 / old2|4402");
    add_sheet(&mut workbook, "Pivot", "Title /  / Row Labels|Sum of v / old1|4401 / Grand Total|4401");
    let relationship =
        |kind, target| format!("<Relationship Id='{kind}' Type='{RELATIONSHIPS}/{kind}' Target='{target}'/>");
    let only = |kind, target| {
        let namespace = "http://schemas.openxmlformats.org/package/2006/relationships";
        format!("<Relationships xmlns='{namespace}'>{}</Relationships>", relationship(kind, target))
    };
    let typed = [(CACHE, "pivotCacheDefinition"), (RECORDS, "pivotCacheRecords"), (PIVOT, "pivotTable"), ("xl/calcChain.xml", "calcChain")]
        .map(|(part, kind)| format!("<Override PartName='/{part}' ContentType='application/vnd.openxmlformats-officedocument.spreadsheetml.{kind}+xml'/>"));
    let cache = format!(
        "<pivotCacheDefinition xmlns='{MAIN}' xmlns:r='{RELATIONSHIPS}' r:id='pivotCacheRecords' recordCount='2'>\
         <cacheSource type='worksheet'><worksheetSource ref='A1:B3' sheet='Data'/></cacheSource><cacheFields count='2'>\
         <cacheField name='k'><sharedItems count='2'><s v='old1'/><s v='old2'/></sharedItems></cacheField>\
         <cacheField name='v'><sharedItems containsNumber='1' containsInteger='1' minValue='4401' maxValue='4402'/></cacheField>\
         </cacheFields></pivotCacheDefinition>"
    );
    let table = format!(
        "<pivotTableDefinition xmlns='{MAIN}' name='Totals' cacheId='1' dataCaption='Values'><location ref='A3:B5'/>\
         <pivotFields count='2'><pivotField axis='axisRow'><items count='3'><item x='0'/><item h='1' x='1'/><item t='default'/>\
         </items></pivotField><pivotField dataField='1'/></pivotFields></pivotTableDefinition>"
    );
    let from_workbook =
        relationship("pivotCacheDefinition", &CACHE[3..]) + &relationship("calcChain", "calcChain.xml");
    let edits = [
        (CACHE, "", cache),
        (
            RECORDS,
            "",
            format!("<pivotCacheRecords xmlns='{MAIN}'><r><x v='0'/><n v='4401'/></r></pivotCacheRecords>"),
        ),
        (PIVOT, "", table),
        ("xl/calcChain.xml", "", format!("<calcChain xmlns='{MAIN}'><c r='D1' i='1'/></calcChain>")),
        ("docProps/thumbnail.jpeg", "", "a picture of old1".to_owned()),
        (
            "xl/pivotCache/_rels/pivotCacheDefinition1.xml.rels",
            "",
            only("pivotCacheRecords", "pivotCacheRecords1.xml"),
        ),
        (
            "xl/pivotTables/_rels/pivotTable1.xml.rels",
            "",
            only("pivotCacheDefinition", "../pivotCache/pivotCacheDefinition1.xml"),
        ),
        ("xl/worksheets/_rels/sheet2.xml.rels", "", only("pivotTable", "../pivotTables/pivotTable1.xml")),
        ("xl/_rels/workbook.xml.rels", "</Relationships>", from_workbook + "</Relationships>"),
        (
            "_rels/.rels",
            "</Relationships>",
            relationship("thumbnail", "docProps/thumbnail.jpeg") + "</Relationships>",
        ),
        ("[Content_Types].xml", "</Types>", typed.concat() + "</Types>"),
    ];
    edited(
        &workbook.save_to_buffer().unwrap(),
        &edits.each_ref().map(|(part, old, new)| (*part, *old, new.as_str())),
    )
}

#[test]
fn a_pivot_forgets_replaced_values() {
    let sandbox = with_template(with_pivot(), &new_rows(4));
    assert_eq!(
        warning_codes(&sandbox.filling("sheet = 'Data'").done()),
        ["template-pivot-filter", "template-reference"]
    );
    let book = sandbox.book("out.xlsx");
    assert!(["old1", "old2", "4401", "4402"].iter().all(|old| book.parts_with(old).is_empty()));
    assert_eq!(book.values(CACHE, "worksheetSource", "ref"), ["A1:B5"]);
    let settings =
        ["refreshOnLoad", "saveData", "r:id"].map(|name| book.values(CACHE, "pivotCacheDefinition", name)[0]);
    assert_eq!((settings, book.values(CACHE, "s", "v").len()), (["1", "0", ""], 2));
    assert!(
        !book.has(RECORDS)
            && book.parts_with("calcChain").is_empty()
            && book.parts_with("<item h=").is_empty()
    );
    assert_eq!(book.grid(2), "Title");
}

#[test]
fn appending_keeps_a_pivot_and_widens_its_source() {
    let sandbox = with_template(Vec::new(), &new_rows(1));
    sandbox.write("out.xlsx", with_pivot());
    let book = sandbox.appending("sheet = 'Data'").output();
    assert_eq!(book.values(CACHE, "worksheetSource", "ref"), ["A1:B4"]);
    assert_eq!(book.values(CACHE, "pivotCacheDefinition", "refreshOnLoad"), ["1"]);
    assert!(book.has(RECORDS) && book.grid(2).contains("old1|4401"));
}

#[test]
fn a_filter_holds_for_values_that_the_new_rows_have() {
    let sandbox = with_template(with_pivot(), "k,v\nold2,1\nold1,2\n");
    let book = sandbox.filling("sheet = 'Data'").output();
    assert_eq!(
        [book.values(CACHE, "s", "v"), book.values(PIVOT, "item", "h")],
        [&["old1", "old2"][..], &["", "1", ""]]
    );

    // A filter that would leave nothing to show goes.
    sandbox.write("in.csv", "k,v\nold2,1\n");
    let book = sandbox.output();
    assert_eq!(
        [book.values(CACHE, "s", "v"), book.values(PIVOT, "item", "h")],
        [&["(1)", "old2"][..], &[""; 3]]
    );
}

#[test]
fn a_page_keeps_its_pick_and_a_stand_in_is_no_other_value() {
    let listed = "maxValue='4402'><n v='4401'/><n v='1'/></sharedItems>";
    let page = "<pivotField><items><item x='0' n='cost 4401'/><item x='1'/></items></pivotField></pivotFields>\
                <pageFields><pageField fld='1' item='1'/></pageFields>";
    let edits =
        [(CACHE, "maxValue='4402'/>", listed), (PIVOT, "<pivotField dataField='1'/></pivotFields>", page)];
    let sandbox = with_template(edited(&with_pivot(), &edits), "k,v\na,1.0\n");
    let book = sandbox.filling("sheet = 'Data'").output();
    assert_eq!(
        [book.values(CACHE, "n", "v"), book.values(PIVOT, "pageField", "item")],
        [&["2", "1"][..], &["1"]]
    );
    assert_eq!((book.values(CACHE, "sharedItems", "maxValue")[1], book.parts_with("4401")), ("2", vec![]));
    sandbox.write("in.csv", "k,v\na,7\n");
    assert_eq!(sandbox.output().values(PIVOT, "pageField", "item"), [""]);
}

#[test]
fn the_bounds_of_groups_go_unless_they_were_typed() {
    let filled = |range: &str, labels: &str| {
        let labels: String = labels.split('|').map(|label| format!("<s v='{label}'/>")).collect();
        let group =
            format!("<fieldGroup base='1'><rangePr {range}/><groupItems>{labels}</groupItems></fieldGroup>");
        let template =
            edited(&with_pivot(), &[(CACHE, "maxValue='4402'/>", &format!("maxValue='4402'/>{group}"))]);
        let book = with_template(template, &new_rows(1)).filling("sheet = 'Data'").output();
        let bounds =
            ["startNum", "endNum", "startDate", "endDate"].map(|name| book.values(CACHE, "rangePr", name)[0]);
        format!("{} {}", bounds.join(" ").trim(), book.values(CACHE, "s", "v")[2..].join("|"))
    };
    let tens = "&lt;4401|4401-4410|4411-4420|&gt;4421";
    assert_eq!(filled("startNum='4401' endNum='4417' groupInterval='10'", tens), "0 15 (1)|(2)|(3)|(4)");
    assert_eq!(
        filled("autoStart='0' startNum='4401' endNum='4417' groupInterval='10'", tens),
        "4401 4416 (1)|(2)|(3)|(4)"
    );
    assert_eq!(
        filled("autoStart='0' autoEnd='0' startNum='4401' endNum='4417' groupInterval='10'", tens),
        "4401 4417 <4401|4401-4410|4411-4420|>4421"
    );
    assert_eq!(
        filled(
            "groupBy='years' startDate='2023-03-17T00:00:00' endDate='2024-08-09T00:00:00'",
            "&lt;3/17/2023|2023|2024|&gt;8/9/2024"
        ),
        "2023-01-01T00:00:00 2024-12-31T00:00:00 <2023-01-01|2023|2024|>2024-12-31"
    );
}
