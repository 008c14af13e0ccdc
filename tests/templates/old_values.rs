//! The places beside cells where replaced values could stay behind.

use rust_xlsxwriter::Note;

use crate::book::*;
use crate::{new_rows, warning_codes, with_template};

const NOTES: &str = "xl/comments1.xml";
const SHAPES: &str = "xl/drawings/vmlDrawing1.vml";

/// A workbook with more parts, each after the part that points at it and its kind.
fn with_parts(book: &[u8], parts: &[(&str, &str, &str, &str)]) -> Vec<u8> {
    parts.iter().fold(book.to_vec(), |mut book, &(source, kind, target, content)| {
        let (folder, name) = source.rsplit_once('/').unwrap();
        let list = format!("{folder}/_rels/{name}.rels");
        if crate::common::parts(&book).iter().all(|(name, _)| *name != list) {
            let namespace = "http://schemas.openxmlformats.org/package/2006/relationships";
            book = edited(
                &book,
                &[(&list, "", &format!("<Relationships xmlns='{namespace}'></Relationships>"))],
            );
        }
        let part =
            target.strip_prefix("../").map_or(format!("{folder}/{target}"), |rest| format!("xl/{rest}"));
        let added = format!(
            "<Relationship Id='{kind}' Type='{RELATIONSHIPS}/{kind}' Target='{target}'/></Relationships>"
        );
        edited(&book, &[(&list, "</Relationships>", &added), (&part, "", content)])
    })
}

fn with_notes(notes: &[(u32, u16, &str)]) -> Vec<u8> {
    template("k|v / a|1 / b|2 / Total|=SUM(B2:B3)", |sheet| {
        notes
            .iter()
            .try_fold(sheet, |sheet, &(row, column, text)| sheet.insert_note(row, column, &Note::new(text)))
    })
}

#[test]
fn notes_go_with_their_cells_and_follow_the_totals() {
    let bytes =
        with_notes(&[(0, 0, "heading"), (1, 0, "old1"), (1, 3, "beside"), (2, 1, "old2"), (3, 1, "sum")]);
    let thread = "<ThreadedComments xmlns='t'><threadedComment ref='B3'><text>old2</text></threadedComment>\
                  </ThreadedComments>";
    let bytes = with_parts(&bytes, &[(SHEET, "threadedComment", "../threads.xml", thread)]);
    let sandbox = with_template(bytes.clone(), &new_rows(5));
    let book = sandbox.filling("").output();
    assert_eq!(
        (book.values(NOTES, "comment", "ref"), book.parts_with("old")),
        (vec!["A1", "D2", "B7"], vec![])
    );
    let texts = |book: &Book, name: &str| -> Vec<String> {
        let starts =
            book.xml(SHAPES).split(&format!("<x:{name}>")).skip(1).map(str::to_owned).collect::<Vec<_>>();
        starts.iter().map(|rest| rest.split('<').next().unwrap().to_owned()).collect()
    };
    assert_eq!(texts(&book, "Row"), ["0", "1", "6"]);
    let top = |anchor: &str| anchor.split(", ").nth(2).unwrap().parse::<u32>().unwrap();
    assert_eq!(top(&texts(&book, "Anchor")[2]), top(&texts(&Book::checked(&bytes), "Anchor")[4]) + 3);

    sandbox.write("out.xlsx", bytes);
    assert_eq!(
        sandbox.appending("").output().values(NOTES, "comment", "ref"),
        ["A1", "A2", "D2", "B3", "B9"]
    );
}

#[test]
fn the_last_note_takes_its_parts_along() {
    let book = with_template(with_notes(&[(1, 0, "old1")]), &new_rows(1)).filling("").output();
    assert!(!book.has(NOTES) && !book.has(SHAPES) && book.parts_with("legacyDrawing").is_empty());
}

#[test]
fn a_change_history_and_the_filters_of_views_go() {
    let views = "<views xmlns='v'><view><nsvFilter ref='A1:B2'><columnFilter><filter val='old1'/></columnFilter>\
                 </nsvFilter></view></views>";
    let parts = [
        ("xl/workbook.xml", "revisionHeaders", "revisions/headers.xml", "<headers xmlns='h'/>"),
        ("xl/revisions/headers.xml", "revisionLog", "log.xml", "<revisions xmlns='r'>old1</revisions>"),
        ("xl/workbook.xml", "usernames", "revisions/users.xml", "<users xmlns='u'/>"),
        (SHEET, "namedSheetView", "../views.xml", views),
    ];
    let sandbox = with_template(with_parts(&plain("k|v / old1|1"), &parts), &new_rows(3));
    assert_eq!(warning_codes(&sandbox.filling("").done()), ["template-history"]);
    let book = sandbox.book("out.xlsx");
    assert_eq!([book.parts_with("old1"), book.parts_with("revisions")], [[""; 0]; 2]);
    assert_eq!(book.values("xl/views.xml", "nsvFilter", "ref"), ["A1:B4"]);
}

#[test]
fn a_data_model_of_the_old_rows_is_refused() {
    let modelled = |grid: &str, source: &str| {
        let mut workbook = workbook(grid);
        add_sheet(&mut workbook, "Other", "a / 1");
        workbook.define_name("_xlcn.WorksheetConnection_1", source).unwrap();
        let model = ("xl/workbook.xml", "powerPivotData", "model/item.data", "packed");
        with_template(with_parts(&workbook.save_to_buffer().unwrap(), &[model]), &new_rows(1))
    };
    let filling = "sheet = 'Data'";
    modelled("k|v / old1|1", "=Data!$A:$B")
        .filling(filling)
        .refused(1, &["t.xlsx", "data model", "Refresh All"]);
    assert_eq!(warning_codes(&modelled("k|v", "=Data!$A:$B").filling(filling).done()), ["template-model"]);
    assert_eq!(warning_codes(&modelled("k|v / old1|1", "=Other!$A:$A").filling(filling).done()), [""; 0]);
}

#[test]
fn a_link_on_the_totals_follows_them() {
    let bytes = template("k|v / a|1 / b|2 / Total|=SUM(B2:B3)", |sheet| {
        sheet.write_url_with_text(2, 0, "https://example.com/old", "b")?;
        sheet.write_url_with_text(3, 0, "https://example.com/sum", "Total")
    });
    let book = with_template(bytes, &new_rows(1)).filling("").output();
    assert_eq!((book.values(SHEET, "hyperlink", "ref"), book.parts_with("/old")), (vec!["A3"], vec![]));
}

#[test]
fn a_sheet_that_only_other_copies_fill_loses_its_old_rows() {
    let mut workbook = workbook("id|v");
    for (name, grid) in [("N", "id|v / 1|oldN"), ("S", "id|v / 2|oldS"), ("List", "id|v|price / 3|kept|4")] {
        add_sheet(&mut workbook, name, grid);
    }
    let sandbox = with_template(workbook.save_to_buffer().unwrap(), "id,p,v\n1,N,a\n2,S,b\n3,N,c\n");
    let plan =
        sandbox.job("template = 't.xlsx'\nmax_records = 1", "sheet = 'Data'\nsheet_field = 'p'").done();
    assert_eq!(warning_codes(&plan), ["template-kept", "template-emptied"]);
    let book = sandbox.book("out-002.xlsx");
    assert_eq!([2, 3, 4].map(|sheet| book.grid(sheet)), ["id|v / 3|c", "id|v", "id|v|price / 3|kept|4"]);
    assert!(book.parts_with("oldS").is_empty());
}

#[test]
fn an_overflow_sheet_that_is_not_needed_loses_its_old_rows() {
    let mut workbook = workbook("k|v / old1|1");
    add_sheet(&mut workbook, "Data (2)", "k|v / old2|2");
    add_sheet(&mut workbook, "Budget", "k|v / kept|3");
    let sandbox = with_template(workbook.save_to_buffer().unwrap(), &new_rows(1));
    let book = sandbox.job("template = 't.xlsx'\noverflow = 'sheet'", "sheet = 'Data'").output();
    assert_eq!([2, 3].map(|sheet| book.grid(sheet)), ["k|v", "k|v / kept|3"]);
}

#[test]
fn pictures_in_replaced_cells_go_with_them() {
    let picture = |tail: &[u8]| {
        let header = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01\0\0\0\x01\x08\x06\0\0\0sum!\0\0\0\0IEND";
        rust_xlsxwriter::Image::new_from_buffer(&[header, tail].concat()).unwrap()
    };
    let bytes = template("k|v / a", |sheet| {
        sheet.embed_image(1, 1, &picture(b"old face").set_alt_text("old name"))?.embed_image(
            0,
            3,
            &picture(b"our logo"),
        )
    });
    let book = with_template(bytes, &new_rows(1)).filling("").output();
    assert_eq!([book.parts_with("old face"), book.parts_with("old name")], [[""; 0]; 2]);
    assert_eq!(book.parts_with("our logo").len(), 1);
}
