//! Delimited text as spreadsheets and people save it.

use std::io::Write;

use crate::table::Table;

fn csv(content: impl AsRef<[u8]>, keys: &str) -> Table {
    Table::of_file("in.csv", content, keys).unwrap()
}

fn error(content: impl AsRef<[u8]>, keys: &str) -> String {
    let error = Table::of_file("in.csv", content, keys).unwrap_err();
    format!("{error}; {}", error.hint.as_deref().unwrap_or_default())
}

/// Checks every case before it fails, so that one run shows them all.
#[track_caller]
fn check(cases: &[(&str, &str, &str, &str)]) {
    let wrong = cases.iter().filter_map(|&(content, keys, expected, codes)| {
        let table = csv(content, keys);
        let found = (table.text(), table.codes().join(" "));
        (found != (expected.to_owned(), codes.to_owned()) || !table.faults.is_empty())
            .then(|| format!("{content:?}: {found:?} {:?}", table.faults))
    });
    let wrong: Vec<String> = wrong.collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn untidy_forms_give_the_clean_table() {
    let clean = "sku|price|day / 'A'|1234.50|2024-01-31 / 'B'|0.75|2024-02-01";
    let forms = [
        ("sku,price,day\nA,1234.50,2024-01-31\nB,0.75,2024-02-01\n", ""),
        ("sku,price,day\r\nA,1234.50,2024-01-31\r\nB,0.75,2024-02-01", ""),
        ("sku,price,day\rA,1234.50,2024-01-31\rB,0.75,2024-02-01\r", ""),
        (
            "\u{FEFF}\"sku\",\"price\",\"day\"\n\"A\",\"1234.50\",\"2024-01-31\"\n\"B\",\".75\",\"2024-02-01\"\n",
            "",
        ),
        ("sku;price;day\nA;1.234,50;31.01.2024\nB;0,75;01.02.2024\n", ""),
        ("sku\tprice\tday\nA\t1 234,50\t31/1/2024\nB\t0,75\t1/2/2024\n", ""),
        ("sku|price|day\nA|1'234.50|2024/01/31\nB|0.75|2024/02/01\n", ""),
        ("sku,price,day\nA,\"$1,234.50\",1/31/2024\nB,$0.75,2/1/2024\n", ""),
        ("sku,price,day\nA,\"1234,50 €\",31 Jan 2024\nB,\"0,75 €\",\"Feb 1, 2024\"\n", ""),
        ("sep=;\nsku;price;day\nA;1234.50;31-01-2024\nB;0.75;01-02-2024\n", ""),
        ("sku, price, day\n\"A\", 1234.50, \"2024-01-31\"\nB, 0.75, 2024-02-01\n", ""),
        (" sku ,price ,day\nA, 1234.50 ,2024-01-31 \nB,0.75,2024-02-01\n", ""),
        ("\n\nsku,price,day\n\nA,1234.50,2024-01-31\n,,\n  \nB,0.75,2024-02-01\n,,\n\n", ""),
        ("sku,price,day,,\nA,1234.50,2024-01-31,,\nB,0.75,2024-02-01,,\n", ""),
        ("sku,price,day\nA,1234.50,2024-01-31,\nB,0.75,2024-02-01,\n", ""),
        ("Prices\nsku,price,day\nA,1234.50,2024-01-31\nB,0.75,2024-02-01\n", "title"),
        ("Prices,,\n,,\nsku,price,day\nA,1234.50,2024-01-31\nB,0.75,2024-02-01\n", "title"),
        (
            "Prices, May\nPrinted:,2024-05-01\nsku,price,day\nA,1234.50,2024-01-31\nB,0.75,2024-02-01\n",
            "title",
        ),
        ("Prices, May, all shops\n\nsku;price;day\nA;1234,50;2024-01-31\nB;0,75;2024-02-01\n", "title"),
        ("sku,price,day\nA,1234.50,31/01/24\nB,0.75,01/02/24\n", "short-year"),
    ];
    check(&forms.map(|(content, codes)| (content, "", clean, codes)));
}

#[test]
fn headers_are_found_and_named() {
    check(&[
        ("", "", "", "empty"),
        ("\n \n", "", "", "empty"),
        ("a,b\n", "", "a|b", ""),
        ("a,A,,b\n1,2,3,4\n", "", "a|A_2|Column_C|b / 1|2|3|4", ""),
        ("a,\nx,1\nz,2\n", "", "a|Column_B / 'x'|1 / 'z'|2", ""),
        ("Towns,\nname,county\nYork,Yorks\n", "", "name|county / 'York'|'Yorks'", "title"),
        ("a,b\n1,2\n\u{FEFF}a,b\n3,4\n", "", "a|b / 1|2 / 3|4", "repeated-header"),
        ("a, b\n1,\"x, y\"\n2, z\n", "", "a|b / 1|'x, y' / 2|'z'", ""),
        ("tags|x,n\na|b,1\n", "", "tags|x|n / 'a|b'|1", ""),
        ("a;b,c\nx;y,z\n", "", "a|b,c / 'x'|'y,z'", "ambiguous"),
        ("# made on Monday, by hand\n# more\nid,n\n1,2\n", "", "id|n / 1|2", "title"),
        ("# id,name\nx,y\nz,w\n", "", "# id|name / 'x'|'y' / 'z'|'w'", ""),
        ("id,n\n1,2\n\nEnd of report\n", "", "id|n / 1|2", "rows-left-out"),
        ("a,b\n1, z\n", "", "a|b / 1|' z'", ""),
        ("id,n\n1,2\nTotal,2\n", "", "id|n / 1|2", "totals-row"),
        ("x,y\nid,n\n1,2\nTotal:,2\nnote\n", "header_has = 'ID'\nstop_at = 'total'", "id|n / 1|2", ""),
        ("region,2023,2024\nNorth,1,2\n", "", "region|2023|2024 / 'North'|1|2", ""),
        ("x,1.5\ny,2.5\n", "", "Column_A|Column_B / 'x'|1.5 / 'y'|2.5", "header"),
        ("x,1.5\ny,2.5\n", "header = false", "Column_A|Column_B / 'x'|1.5 / 'y'|2.5", ""),
        ("Q1,Q1\nplan,actual\n1,2\n", "header = 2", "Q1 plan|Q1 actual / 1|2", ""),
        ("\"open\nx,y\na,b\n1,2\n", "skip_rows = 2", "a|b / 1|2", ""),
        ("a:b\n1:2\n", "delimiter = ':'", "a|b / 1|2", ""),
        ("\"a\nb\",c\n1,2\n", "", "a\nb|c / 1|2", ""),
        ("a,b,c\n1,2\n", "", "a|b|c / 1|2|", "short-row"),
        ("a,b\n1,2\n,\n", "empty_rows = 'keep'", "a|b / 1|2 / |", ""),
    ]);
}

#[test]
fn a_file_of_one_column_is_not_split() {
    check(&[
        ("price\n1,5\n2,25\n", "", "price / 1.5 / 2.25", ""),
        ("town\nParis, TX\nAthens, GA\n", "", "town / 'Paris, TX' / 'Athens, GA'", ""),
        ("note\nx\ny;z\nw\nv\n", "", "note / 'x' / 'y;z' / 'w' / 'v'", ""),
        ("n\n1\n\"\"\n\n2\n", "", "n / 1 /  / 2", ""),
    ]);
}

#[test]
fn values_get_the_type_that_loses_nothing() {
    let column =
        |values: &str| csv(format!("v\n{}\n", values.replace(" / ", "\n")), "").lines[1..].join(" / ");
    for codes in [
        "00501 / 90210",
        "4000000000000001 / 1",
        "+44 20 / 1",
        "+44 / +1",
        "+442079460000 / 5",
        "12E3 / 1234",
        "NO / NO",
        "Yes / no",
        "T / F / N",
        "$1 / €2",
        "5% / 7",
        "1.2.10 / 1.10.2",
        "10.100.100.100",
        "555.123.456",
        "=1+1",
    ] {
        assert_eq!(column(codes), format!("'{}'", codes.replace(" / ", "' / '")));
    }
    for (values, expected) in [
        ("0.30000000000000004 / 1e5 / -2", "0.30000000000000004 / 1e5 / -2"),
        ("+5 / -3 / (2)", "5 / -3 / -2"),
        ("1.234 / 2.500", "1.234 / 2.500"),
        ("12.5% / 100%", "0.125 / 1.00"),
        ("1.5 / N/A / NaN", "1.5 / 'N/A' / 'NaN'"),
        ("TRUE / False", "true / false"),
        ("8:30 / 1:05:09 PM", "08:30:00 / 13:05:09"),
        ("36:00:00 / 8:30:00", "PT36H0M0S / PT8H30M0S"),
        ("2024-01-31 08:30 / 2024-02-01", "2024-01-31T08:30:00 / 2024-02-01"),
        ("03.04.2025", "2025-04-03"),
        ("\"5\" nails / 3\" pipe", "'\"5\" nails' / '3\" pipe'"),
    ] {
        assert_eq!(column(values), expected);
    }
    let formats =
        csv("a;b;c\n12,5 %;1.234,50 €;$5\n", "").columns.into_iter().map(|column| column.format.unwrap());
    assert!(formats.eq(["0.0%", "#,##0.00 \"€\"", "\"$\"#,##0"]));
}

#[test]
fn what_nothing_settles_stays_text_and_names_its_key() {
    check(&[
        ("d\n03/04/2025\n", "", "d / '03/04/2025'", "ambiguous"),
        ("d\n03/04/2025\n", "date_order = 'mdy'", "d / 2025-03-04", ""),
        ("d,e\n03/04/2025,31/01/2025\n", "", "d|e / 2025-04-03|2025-01-31", ""),
        ("d\n24/01/31\n", "date_order = 'ymd'", "d / 2024-01-31", "short-year"),
        ("a,n\nx,\"1,234\"\n", "", "a|n / 'x'|'1,234'", "ambiguous"),
        ("a;n\nx;1.234\n", "", "a|n / 'x'|'1.234'", "ambiguous"),
        ("a;n\nx;1.234\n", "decimal = ','", "a|n / 'x'|1234", ""),
        ("price;version\n1,5;2.5\n", "", "price|version / 1.5|'2.5'", "ambiguous"),
    ]);
    let warning = csv("d\n\n03/04/2025\n", "").warnings.remove(0);
    assert!(warning.to_string().starts_with("in.csv, row 3, column d: \"03/04/2025\""), "{warning}");
    assert_eq!(
        (warning.key.as_deref(), warning.choices),
        (Some("date_order"), vec!["dmy".into(), "mdy".into()])
    );
}

#[test]
fn an_ambiguous_column_is_read_on_until_it_is_settled() {
    let table = csv(format!("d\n{}04/13/2025\n", "03/04/2025\n".repeat(25_000)), "");
    assert_eq!((table.lines[1].as_str(), table.lines.len(), table.warnings.len()), ("2025-03-04", 25_002, 0));
}

#[test]
fn later_evidence_against_a_spelling_is_an_error_where_it_matters() {
    let dates = format!("n,d\n{}2,04/13/2025\n", "1,13/04/2025\n".repeat(12_000));
    let message = error(&dates, "");
    assert!(
        message.starts_with(
            "in.csv, row 12002, column d: \"04/13/2025\" has the month first, but \"13/04/2025\" on line 2"
        ),
        "{message}"
    );
    assert!(error("a;n\nx;1,5\ny;2.5\n", "").contains("set decimal"));
    assert!(error(format!("a;n\n{}y;1,5\nz;2.5\n", "x;1\n".repeat(10_000)), "").contains("on line 10002"));
    assert_eq!(csv(&dates, "columns = ['n']").lines.len(), 12_002);
    assert_eq!(csv(&dates, "columns = [{ name = 'd', type = 'text' }]").lines[1], "1|'13/04/2025'");
    let by_hand = csv(&dates, "date_order = 'dmy'");
    assert_eq!((by_hand.lines[12_001].as_str(), by_hand.remarks), ("2|'04/13/2025'", 1));
}

#[test]
fn ragged_rows_are_faults_on_their_own_line() {
    let table = csv("a,b\n\"x\ny\",2\n1,2,3\n4;5\n6,7,\n", "");
    assert_eq!(
        table.faults,
        [
            "4: the row has 3 fields but the table has 2 columns",
            "5: the row's delimiter is \";\" but the file's is \",\""
        ]
    );
    assert_eq!(csv("a,n\nx,1\ny,z,2\n", "").lines[1], "'x'|1");
    assert_eq!(csv("a,b\nx,y,z\nu,v,w\n", "").faults.len(), 2);
}

#[test]
fn a_row_that_alone_has_a_field_too_many_is_ragged_even_if_that_field_is_empty() {
    for (content, fields) in [
        ("id,company,town,note\n1,Mill Co,Leeds,\n2,Dock, Sons,Derby,\n", 5),
        ("id,company,town,note\n1,Mill Co,Leeds,new\n2,Dock,Sons,,\n", 5),
        ("id,company,town,note\n1,Mill Co,Leeds,,\n2,Dock, Sons,Derby,,\n", 6),
        ("id,company,town,note,\n1,Mill Co,Leeds,new,\n2,Dock, Sons,Derby,old,\n", 5),
        ("id;price;qty;rest\n1;5;2;\n2;1;200;3;\n", 5),
    ] {
        let expected = format!("3: the row has {fields} fields but the table has 4 columns");
        assert_eq!(csv(content, "").faults, [expected], "{content}");
    }
    let late = format!("id,company,note\n{}2,Dock, Sons,\n", "1,Mill Co,\n".repeat(30_000));
    assert_eq!(csv(late, "").faults, ["30002: the row has 4 fields but the table has 3 columns"]);
    check(&[
        ("id,town\n1,Leeds,\n2,Derby,\n", "", "id|town / 1|'Leeds' / 2|'Derby'", ""),
        ("town,n\nLeeds,1\nDerby,2,\n", "", "town|n / 'Leeds'|1 / 'Derby'|2", ""),
    ]);
}

#[test]
fn stray_quotes_never_join_rows_in_silence() {
    let rows = "id,item,qty\n1,\"Heritage bowl,3\n2,Cup,4\n3,Ruler 12\",5\n4,Pen,6\n";
    let words = "item,kind\n\"Heritage bowl,china\nCup,china\nRuler,12\"\nPen,steel\n";
    for content in [rows.to_owned(), rows.replace(',', "\t"), rows.replace(',', ";"), words.to_owned()] {
        let faults = csv(&content, "").faults;
        assert!(faults.len() == 1 && faults[0].contains("on line 2 and one on line 4"), "{faults:?}");
        assert_eq!(csv(&content, "quote = ''").lines.len(), 5);
        assert_eq!(csv(&content, "quote = '\"'").lines.len(), 3);
    }
    assert_eq!(csv(rows, "quote = ''").lines[1], "1|'\"Heritage bowl'|3");
    assert_eq!(csv("a\tb\tc\nx\ty\tz\n\"Bowl\t12\"\tz\n", "").faults.len(), 1);
    check(&[
        ("id,to\n1,\"High St\nLeeds,UK\"\n", "", "id|to / 1|'High St\nLeeds,UK'", ""),
        ("who,to\nAl,\"High St\nLeeds, UK\"\n", "", "who|to / 'Al'|'High St\nLeeds, UK'", ""),
    ]);
}

#[test]
fn damage_is_an_error_that_names_its_line() {
    for (content, words) in [
        (&b"a,b\n1,2\n3,\"x\n4,y\n"[..], "the quote that opens on line 3 is not closed"),
        (b"a,b\n1,\"x\n2,\"y\"\n", "the quote that opens on line 2 is not closed"),
        (b"\"a,b\n1,2\n", "the quote that opens on line 1 is not closed"),
        (b"a,b\n1,2\n3,caf\xE9\n", "line 3 is not valid UTF-8; set encoding"),
        (b"a\0,\0b\0\n\0", "set encoding"),
        (b"\x1F\x8B\x08\0\0\0\0\0\0\x03KL", "cannot read in.csv"),
    ] {
        let message = error(content, "");
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn a_record_past_the_limit_is_refused() {
    let message = error(format!("a,b\n1,2\n3,\"{}", "x".repeat(33 << 20)), "");
    assert!(message.contains("row 3: the record is longer than the limit of 32 MiB; the quote"), "{message}");
}

#[test]
fn text_is_decoded_and_unzipped() {
    let expected = "id|n / 1|'é'";
    let utf16: Vec<u8> = "\u{FEFF}\"id\",n\n1,é\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(csv(&utf16, "").text(), expected);
    assert_eq!(csv(b"id,n\n1,\xE9\n", "encoding = 'windows-1252'").text(), expected);
    assert_eq!(csv("\u{FEFF}id,n\n1,é\n", "encoding = 'windows-1252'").text(), expected);
    let mut zipped = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    zipped.write_all("id\tn\n1\té\n".as_bytes()).unwrap();
    assert_eq!(Table::of_file("in.tsv.gz", zipped.finish().unwrap(), "").unwrap().text(), expected);
}

#[test]
fn the_word_that_makes_a_column_text_is_named() {
    let table = csv(format!("n,code\nabout 5,a\n{}", "1.5,7\n2,b\n".repeat(5)), "");
    assert_eq!((table.lines[2].as_str(), table.codes()), ("'1.5'|'7'", vec!["stray-text"]));
    assert!(
        table.warnings[0].to_string().starts_with("in.csv, row 2, column n: \"about 5\" is not a number")
    );
}
