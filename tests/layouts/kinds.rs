//! Each kind of layout, which gives the same records in text and on a sheet.

use sheetwave::diagnostic::ErrorKind;

use crate::{both, grid, written};

/// Checks every case before it fails, so that one run shows them all.
#[track_caller]
fn check(keys: &str, cases: &[(&str, &str)]) {
    let mut wrong = Vec::new();
    for (rows, expected) in cases {
        for (table, form) in both(&grid(rows), keys).iter().zip(["text", "sheet"]) {
            if written(table) != *expected {
                wrong.push(format!("{rows} as {form}: {}", written(table)));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// Checks that every row is a record under the first.
#[track_caller]
fn check_kept(keys: &str, cases: &[&str]) {
    check(keys, &cases.iter().map(|&rows| (rows, rows)).collect::<Vec<_>>());
}

/// The warnings of both forms, each as its count and its text.
fn said(rows: &str) -> [String; 2] {
    both(&grid(rows), "").map(|table| {
        let warnings = table.unwrap().warnings;
        warnings.iter().map(|warning| format!("{}: {warning}\n", warning.count)).collect()
    })
}

const SUBTOTALS: &str =
    "Region,Sales/East,10/East,20/East Total,30/West,5/West,7/West Total,12/Grand Total,42";

#[test]
fn totals_are_left_out_and_counted() {
    check(
        "",
        &[
            (SUBTOTALS, "Region,Sales/East,10/East,20/West,5/West,7"),
            ("k,v/a,1/b,2/Total,3", "k,v/a,1/b,2"),
            ("k,v/a,1/Total,1", "k,v/a,1"),
            ("k,v/Total,30/a,10/b,20", "k,v/a,10/b,20"),
            ("k,v,w/a,1,5/b,2,6/,3,11", "k,v,w/a,1,5/b,2,6"),
            ("id,who,v/1,a,4/2,b,6/,Summe:,10", "id,who,v/1,a,4/2,b,6"),
            ("k,v/a,1000.4/b,2000.4/Total,3001", "k,v/a,1000.4/b,2000.4"),
            ("k,v,w/a,1,5/b,3,7/Total,4,12/Average,2,6", "k,v,w/a,1,5/b,3,7"),
            ("r,s,v/E,a,1/E,b,2/E,Total,3/W,a,4/W,Total,4", "r,s,v/E,a,1/E,b,2/W,a,4"),
            ("r,v/E,9/E Total,9/W,4/W,3/W Total,7", "r,v/E,9/W,4/W,3"),
        ],
    );
    assert!(
        said(SUBTOTALS)
            .iter()
            .all(|said| said.starts_with("3: ") && said.contains("row 4: the row is a total"))
    );
    check_kept("totals = 'keep'", &[SUBTOTALS]);
    check_kept("range = 'A1:B8'", &[SUBTOTALS]);
    check("range = 'A1:B4'\ntotals = 'drop'", &[(SUBTOTALS, "Region,Sales/East,10/East,20")]);
}

#[test]
fn a_last_row_that_sums_the_others_is_a_total_only_if_it_is_set_apart() {
    let states = "state,m,f/Alba,10,4/Bree,25,7/Cole,30,9";
    let months = "month,n/2024-01-01,10/2024-02-01,25/2024-03-01,30";
    let with_country = format!("{states}/Norland,65,20");
    check("", &[(&format!("{states}//Norland,65,20"), states), (&format!("{months}/Quarter,65"), months)]);
    check("totals = 'drop'", &[(&with_country, states)]);
    check_kept("", &[&with_country, "visits,n/1,1/2,1/3,1/4 or more,3"]);
    assert!(said(&with_country).iter().all(|said| said.contains("row 5: the record may be a total")));
    for quiet in [format!("{states}/Dale,61,2"), "k,v/a,0/b,5/c,0/d,5".to_owned()] {
        assert_eq!(said(&quiet), ["", ""]);
    }
}

#[test]
fn settings_above_two_columns_of_figures_are_passed() {
    let figures = "0.1,5.2/0.2,4.9/0.3,5.5";
    let (headless, named) = (format!("Column_A,Column_B/{figures}"), format!("time,volts/{figures}"));
    check(
        "",
        &[
            (&format!("Probe,XR/Operator,Lab/Gain,20/{figures}"), &headless),
            (&format!("Rate,50/Taken,2024-05-01/Gain,20/{figures}"), &headless),
            (&format!("Gain,20/Rate,50/{named}"), &named),
        ],
    );
    check_kept("", &[&format!("dose,n/control,4/{figures}"), &format!("dose,n/control,4/sham,5/{figures}")]);
}

#[test]
fn a_legend_beside_the_table_is_left_out() {
    let table = "who,day,n/Al,P,1/Bo,S,2/Cy,P,3/Di,P,4";
    let cases = [
        "who,day,n,,Key/Al,P,1,,P = present/Bo,S,2,,S = sick/Cy,P,3/Di,P,4",
        "who,day,n/Al,P,1,,P = present/Bo,S,2,,S = sick/Cy,P,3/Di,P,4",
        "who,day,n,,Legend/Al,P,1,,P,present/Bo,S,2,,S,sick/Cy,P,3/Di,P,4",
    ];
    for rows in cases {
        check("", &[(rows, table)]);
        assert!(said(rows).iter().all(|said| said.contains("another table beside")), "{rows}");
    }
    let [_, sheet] = both(&grid("who,n,,Key/Al,1,,AB-1/Bo,2/Cy,3,,AB-7"), "");
    assert_eq!(written(&sheet), "who,n,Key/Al,1,AB-1/Bo,2,/Cy,3,AB-7");
    let [_, sheet] = both(&grid("who,n,,Codes/Al,1,,A - shop/Bo,2,,B - mill"), "");
    assert_eq!(written(&sheet), "who,n,Codes/Al,1,A - shop/Bo,2,B - mill");
}

#[test]
fn a_tall_heading_of_wrapped_words_is_no_table() {
    let heading = "Year,Month,Money/,,Kind,Units of/,,,the old,Worth in/,,,money,the new/,,,,,Stock,Mean";
    let table = "year,month,kind,units,worth,stock,mean/2023,Jan,a,1,2,3,4/2023,Feb,b,5,6,7,8";
    check("", &[(&format!("{heading}//{table}"), table)]);
}

#[test]
fn long_groups_are_added_up_past_their_words_and_dates() {
    let group = |name: &str| {
        Vec::from_iter((1..=28).map(|n| format!("{name},item {n},2024-02-{n:02},{n},2"))).join("/")
    };
    let (header, east, west) = ("region,item,day,n,m", group("East"), group("West"));
    let rows =
        format!("{header}/{east}/All East,all,2024-02-29,406,56/{west}/All West,all,2024-02-29,406,56");
    check("", &[(&rows, &format!("{header}/{east}/{west}"))]);
}

#[test]
fn a_total_of_more_rows_than_are_kept_is_left_out() {
    let mut rows = grid("item,note,qty");
    rows.extend((0..30_000).map(|n| vec![format!("p{n}"), "x".repeat(200), (n % 7).to_string()]));
    rows.extend(grid("Total,all of them,89995"));
    assert_eq!(both(&rows, "").map(|table| table.unwrap().lines.len()), [30_001; 2]);
}

#[test]
fn a_subtotal_far_down_is_left_out_in_any_script() {
    for label in ["Razem Łódź", "Radom razem", "SUMME MÜNCHEN", "ВСЕГО Москва", "東京 小計"]
    {
        let mut rows = grid("item,note,qty");
        for _ in 0..3 {
            rows.extend((0..2_000).map(|n| vec![format!("p{n}"), "x".to_owned(), (n % 7).to_string()]));
            rows.extend(grid(&format!("{label},all of them,5995")));
        }
        assert_eq!(both(&rows, "").map(|table| table.unwrap().lines.len()), [6_001; 2], "{label}");
    }
}

#[test]
fn records_are_not_mistaken_for_anything() {
    check_kept(
        "",
        &[
            "firm,sales/Shell,10/Total,25/BP,20",
            "firm,sales/Shell,10/BP,20/Total,35",
            "firm,sales/Total,25/Shell,10/BP,20",
            "firm,town,sales/Shell,Hague,10/BP,London,20/Total,,5",
            "item,qty/Soap,1/Total care,1",
            "year,sex,n/2023,Total,9/2023,F,4/2023,M,5/2024,Total,9/2024,F,3/2024,M,6",
            "region,2023,2024/North,1950,2010/South,5,4",
            "size,10,20,30/a,7,3,9/b,1,8,2",
            "item,qty/Bolt,4",
            "name,born/Al,1987/Bo,1990",
            "item,qty/Bolt,unknown/Nut,4",
            "name,a,b/Al,absent,absent/Bo,1,2",
            "page,views/Page 1,20/Page 2,30",
            "colour,n/#FF0000,1/#00FF00,2",
        ],
    );
    check(
        "",
        &[
            ("k,v/a,1//b,2", "k,v/a,1/b,2"),
            ("k,v/a,1//b,none/c,3", "k,v/a,1/b,none/c,3"),
            ("name,town/Al,York//Bo,Leeds/Cy,Hull", "name,town/Al,York/Bo,Leeds/Cy,Hull"),
            ("k,a,b/Fruit/x,1,2//Nuts/y,3,4", "k,a,b/Fruit,,/x,1,2/Nuts,,/y,3,4"),
            ("k,a,b/x,1,2/y", "k,a,b/x,1,2/y,,"),
        ],
    );
}

#[test]
fn titles_and_forms_above_the_header_are_passed() {
    let tops = [
        "Report/",
        "Report//",
        "Report/May 2024//",
        "Branch,North/Month,5//",
        "Branch:,North/Month:,5/",
        "Branch:,North,Month:,5//",
        "Branch,North//",
        "Report,Sales/Printed,2024-05-01/",
        "Invoice,,7//",
        ",Stock report/",
        "# made by hand/# on Monday/",
    ];
    let table = "sku,name,qty/a,Bolt,1/b,Nut,2";
    for top in tops {
        check("", &[(&format!("{top}{table}"), table)]);
    }
    check(
        "",
        &[("Report//id/1/2", "id/1/2"), ("Report//id,name,qty", "id,name,qty"), ("name//a/b", "name/a/b")],
    );
}

#[test]
fn pages_are_joined() {
    let pages = "Stock list/Item,Qty/Bolt,4/Nut,6/Page 1 of 2/Stock list/Item,Qty/Pin,1/Cap,2/Page 2 of 2";
    let words = "Staff,,Page 1/Name,Town,Team/Al,York,A//Staff,,Page 2/Name,Town,Team/Bo,Hull,B";
    check("", &[(pages, "Item,Qty/Bolt,4/Nut,6/Pin,1/Cap,2"), (words, "Name,Town,Team/Al,York,A/Bo,Hull,B")]);
    assert!(said(pages).iter().all(|said| said.contains("3: ") && said.contains("repeats the header")));
}

#[test]
fn a_header_of_several_rows_gives_one_name_for_each_column() {
    check(
        "",
        &[
            (
                ",Plan,,Actual,/Shop,Jan,Feb,Jan,Feb/A,1,2,3,4",
                "Shop,Plan Jan,Plan Feb,Actual Jan,Actual Feb/A,1,2,3,4",
            ),
            ("Shop,2023,,2024,/,n,m,n,m/A,1,2,3,4", "Shop,2023 n,2023 m,2024 n,2024 m/A,1,2,3,4"),
            (",Q1,,Q2,,/k,a,b,a,b,Note/A,1,2,3,4,x", "k,Q1 a,Q1 b,Q2 a,Q2 b,Note/A,1,2,3,4,x"),
            (
                ",Home,,Work,/Name,Tel,Mail,Tel,Mail/Al,a,b,c,d",
                "Name,Home Tel,Home Mail,Work Tel,Work Mail/Al,a,b,c,d",
            ),
            ("Part,Weight/,kg/A,2.5", "Part,Weight (kg)/A,2.5"),
            ("Part,Weight,Length/Unit,[kg],mm/A,2.5,7", "Part,Weight (kg),Length (mm)/A,2.5,7"),
            (
                "Sizes/,In,,Out,/k,a,b,a,b/,kg,m,kg,m/A,1,2,3,4",
                "k,In a (kg),In b (m),Out a (kg),Out b (m)/A,1,2,3,4",
            ),
        ],
    );
    check_kept("header = 1", &["Part,Weight/,kg/A,2.5"]);
}

#[test]
fn a_first_row_that_is_a_record_is_kept() {
    check("", &[("x,1.5/y,2.5", "Column_A,Column_B/x,1.5/y,2.5")]);
    check("range = 'A2:C3'", &[("id,who,pay/7,Al,50/8,Bo,20", "Column_A,Column_B,Column_C/7,Al,50/8,Bo,20")]);
    check_kept("header = true", &["x,1.5/y,2.5"]);
    for rows in [
        "Al,al@example.com/Bo,bo@example.com/Cy,cy@example.org",
        "AB-2001,Bolt/AB-2002,Nut/C-200,Pin",
        "10.0.0.1,up/10.0.0.2,down/10.0.1.17,slow",
    ] {
        check("", &[(rows, &format!("Column_A,Column_B/{rows}"))]);
    }
    check_kept(
        "",
        &[
            "Q1,Q2/A1,B2/A2,B1/A3,B3",
            "gene,S-001/TP53,G-101/EGFR,G-105",
            "iso3166,name/GB,Britain/FR,France",
            "AREA2011,name/E0100,York/E0101,Hull",
        ],
    );
}

#[test]
fn a_table_beside_the_first_page_does_not_end_the_later_ones() {
    let rows = "Stock//Item,Qty,,Supplier,Days/Bolt,4,,Mill,12/Nut,6,,Forge,30/Page 1/Stock//Item,Qty/Pin,9";
    check("", &[(rows, "Item,Qty/Bolt,4/Nut,6/Pin,9")]);
    let one_table = "Item,Qty,,Cost,Price/Bolt,4,,1,12/Nut,6,,2,30//Item,Qty/Pin,9,,,";
    assert_eq!(
        both(&grid(one_table), "").map(|table| written(&table)),
        [
            "Item,Qty,Column_C,Cost,Price/Bolt,4,,1,12/Nut,6,,2,30/Pin,9,,,",
            "Item,Qty,Cost,Price/Bolt,4,1,12/Nut,6,2,30/Pin,9,,"
        ]
    );
}

#[test]
fn a_figure_under_its_groups_label_is_no_total() {
    check_kept("", &["Region,Sold/East,1/,2/,3/,4/West,5/,6/,8"]);
}

#[test]
fn another_table_is_left_out_and_named() {
    let first = "Item,Qty/Bolt,4/Nut,6";
    let others = [
        "Item,Qty/Bolt,4/Nut,6///Supplier,Lead days/Mill Co,12",
        "Item,Qty/Bolt,4/Nut,6//Suppliers/Supplier,Lead days,Town,Rank/Mill Co,12,York,1",
        "Item,Qty/Bolt,4/Nut,6/# next/Supplier,Lead days/Mill Co,12",
        "Item,Qty,,Supplier,Lead days/Bolt,4,,Mill Co,12/Nut,6,,,",
    ];
    for rows in others {
        check("", &[(rows, first)]);
        assert!(
            said(rows).iter().all(|said| said.contains("another table") && said.contains("Supplier")),
            "{rows}"
        );
        let second = both(&grid(rows), "header_has = 'Supplier'");
        assert!(
            second
                .iter()
                .all(|table| written(table).contains("/Mill Co,12") && !written(table).contains("Bolt"))
        );
    }
    let spaced = both(&grid("id,name,,town,qty/1,Al,,York,4/2,Bo,,Hull,6"), "");
    assert!(spaced.iter().all(|table| written(table).ends_with("Hull,6")));
}

#[test]
fn notes_under_the_table_are_left_out() {
    let table = "Item,Qty/Bolt,4/Nut,6";
    for notes in [
        "/Source: stock count",
        "//Counted twice by the night shift",
        "/Total,10/* provisional/(a) revised",
        "//Source:,ledger",
    ] {
        check("", &[(&format!("{table}{notes}"), table)]);
    }
    check("range = 'A1:B4'", &[(&format!("{table}/Source: us"), &format!("{table}/Source: us,"))]);
}

#[test]
fn what_closes_a_table_is_left_out() {
    let table = "day,item,qty,sum/2024-01-02,Bolt,4,10/2024-01-03,Nut,6,20/2024-01-04,Pin,8,60";
    for tail in [
        "/```",
        "/\u{1A}",
        "/EOF",
        "/TRAILER,3",
        "//Opening balance,,,100/Closing balance,,,190",
        "/,Total,,90//Signed,,Date/Approved by,Desk",
        "/,,Subtotal,90/,,Tax 20%,18/,,Total due,108",
        "//Total claimed:,90",
        "/,,Total net,90/,,Rate,2/,,Pay,180",
        "/,Carried forward,18,90/Page 1/day,item,qty,sum/,Brought forward,18,90",
        "//Mean,,6,30/Std dev,,2,26.5",
        "/,Jumlah,18,90",
    ] {
        check("", &[(&format!("{table}{tail}"), table)]);
    }
    let marks = "who,a,b/Al,60,70/Bo,80,50/Cy,71,90";
    for tail in ["/Average,70.3,70", "/**Total**,**211**,**210**", "/Total: shown,211,210/Total: all,500,400"]
    {
        check("", &[(&format!("{marks}{tail}"), marks)]);
    }
    let years = "year,a,b,c/2021,1,2,3/2022,4,5,6/2023,7,8,9";
    check("", &[(&format!("{years}//2024 (est),10"), &format!("{years}/2024 (est),10,,"))]);
    check("", &[("```csv/name/Al/Bo/```", "name/Al/Bo")]);
    check_kept(
        "",
        &[
            "grade,n/Poor,1/Fair,9/Good,4/Average,7",
            "stat,v/min,1/median,2/max,3/mean,2",
            "item,a,b,c/Van,1,2,3/Car,4,5,6/TRAILER,3,,",
        ],
    );
}

#[test]
fn what_programs_write_around_the_names_is_no_record() {
    let areas = "Part,Area,Heads/North,120.5,300/South,80.5,120";
    check(
        "",
        &[
            ("Part,Area,Heads/1,2,3/North,120.5,300/South,80.5,120", areas),
            ("Part,Area,Heads/(1),(2),(3)/North,120.5,300/South,80.5,120", areas),
            ("LOG,Yard,v2,1234,Hourly/Part,Area,Heads/North,120.5,300/South,80.5,120", areas),
            (
                "Model,UV/By,AB/From,400/To,402/nm,abs/400,0.5/401,0.7/402,0.1",
                "nm,abs/400,0.5/401,0.7/402,0.1",
            ),
            (
                ",sold,sold/,mean,sum/region,,/East,1.5,3/West,2.5,5",
                "region,sold mean,sold sum/East,1.5,3/West,2.5,5",
            ),
            (
                "Who,1,2,3,4,5/,Mo,Tu,We,Th,Fr/Al,D,D,N,N,D/Bo,N,N,D,D,D",
                "Who,1 (Mo),2 (Tu),3 (We),4 (Th),5 (Fr)/Al,D,D,N,N,D/Bo,N,N,D,D,D",
            ),
        ],
    );
    check_kept("", &["a,b,c/1,2,3/4,5,6/7,8,9"]);
}

#[test]
fn tables_of_one_height_side_by_side_are_told_apart() {
    let first = "Item,Qty/Bolt,4/Nut,6";
    check(
        "",
        &[
            ("Stock,,,Suppliers/Item,Qty,,Firm,Days/Bolt,4,,Mill,12/Nut,6,,Forge,30", first),
            ("Item,Qty,,Firm,Days/Bolt,4,,Mill,12/Nut,6,,Forge,30/Total,10,,Total,42", first),
            ("Item,Qty,,Tool,Qty/Bolt,4,,Saw,12/Nut,6,,File,30", first),
            ("Item,Qty,,,Firm,Days/Bolt,4,,,Mill,12/Nut,6,,,Forge,30", first),
        ],
    );
    let bare = "Item,Qty,,Firm,Days/Bolt,4,,Mill,12/Nut,6,,Forge,30";
    // A blank column alone makes no second table: `Home,Goals,,Away,Against` has the same shape.
    for table in both(&grid(bare), "") {
        assert!(written(&table).ends_with("Forge,30"));
    }
    check("range = 'A1:B'", &[(bare, first)]);
    check("header_has = 'Firm'", &[(bare, "Firm,Days/Mill,12/Forge,30")]);
}

#[test]
fn rows_with_two_readings_stop_the_run_and_name_both() {
    for (rows, key, values) in [
        ("firm,sales/Shell,10/BP,20/Total,30/Esso,5", "totals", ["drop", "keep"]),
        ("Shop,1,2/A,30,20", "header", ["true", "false"]),
        ("name,a,b/Al,absent,sick/Bo,1,2", "header", ["2", "1"]),
    ] {
        for table in both(&grid(rows), "") {
            let error = table.unwrap_err();
            let ErrorKind::Ambiguous(choices) = &error.kind else { panic!("{error}") };
            assert!(
                error.place.file.is_some() && error.place.row.is_some() && error.key.as_deref() == Some(key)
            );
            assert!(
                choices.iter().map(|choice| &choice.value).eq(values) && choices[0].rows != choices[1].rows
            );
        }
        let read = values.map(|value| {
            let value = if key == "totals" { format!("'{value}'") } else { value.to_owned() };
            both(&grid(rows), &format!("{key} = {value}")).map(|table| table.unwrap().lines.len())
        });
        assert_eq!(read[0].map(|lines| lines + 1), read[1], "{rows}");
    }
}

#[test]
fn a_gap_among_measures_is_no_total_but_one_in_a_numbering_is() {
    check_kept("", &["inside,outside/20.5,1/19.5,2/21.5,3/18.5,4/17.5,5/,15"]);
    let numbered = "item,cost/1.1,1/1.2,2/1.3,3/2.1,4/2.2,5";
    check("", &[(&format!("{numbered}/,15"), numbered)]);
}
