//! JSON and JSON Lines.

use crate::table::Table;

fn read(name: &str, content: &str, keys: &str) -> Table {
    Table::of_file(name, content, keys).unwrap()
}

#[test]
fn every_framing_gives_the_same_table() {
    let (a, b) = (r#"{"id":1,"name":"a}\"{\\"}"#, "{ \"name\" : \"\\u00e9\",\t\"id\": 2, \"late\": true }");
    for (name, content) in [
        ("in.json", format!("[{a},{b}]")),
        ("in.json", format!("\u{FEFF}\n[\r\n  {a},\r\n  {b},\r\n]\r\n")),
        ("in.json", format!("{a}\n{b}\n")),
        ("in.jsonl", format!("{a}\r\n\r\n{b}")),
        ("in.ndjson", format!("{a}\r{b}\r")),
        ("in.jsonl", format!("[{a},\n{b}]")),
    ] {
        assert_eq!(read(name, &content, "").text(), r#"id|name|late / 1|'a}"{\'| / 2|'é'|true"#, "{content}");
    }
}

#[test]
fn values_keep_their_types_and_every_digit() {
    let record = r#"{"big":123456789012345678901234567890,"exact":1234567890123456.78,"price":1.50,"code":"007","blank":"",
        "none":null,"nested":{ "a": [1, "x y"],
        "b": 1e400 },"nan":NaN,"huge":1e400}"#;
    let table = read("in.json", record, "");
    let expected = r#"123456789012345678901234567890|1234567890123456.78|1.50|'007'|''||{"a":[1,"x y"],"b":1e400}|'NaN'|'1e400'"#;
    assert_eq!((table.lines[1].as_str(), table.remarks), (expected, 2));
}

#[test]
fn a_key_in_the_last_of_many_records_is_a_column() {
    let records = r#"{"n":1,"s":"}\\"},"#.repeat(60_000);
    let table = read("in.json", &format!(r#"[{records}{{"s":"x","z":2}}]"#), "");
    assert_eq!(
        [&table.lines[0], &table.lines[60_000], &table.lines[60_001]],
        ["n|s|z", r"1|'}\'|", "|'x'|2"]
    );
}

#[test]
fn range_picks_an_array_inside_an_object() {
    let content = r#"{"count":2,"result":{"page":{"n":1},"items":[{"a":1},{"a":2}]},"more":[{"b":3}]}"#;
    assert_eq!(read("in.json", content, "range = 'result.items'").text(), "a / 1 / 2");
    assert_eq!(read("in.json", content, "range = '.'").lines.len(), 2);
    let several = Table::of_file("in.json", content, "").unwrap_err();
    assert!(several.message.ends_with("several lists of records: result.items, more"), "{several}");
    let error = Table::of_file("in.json", content, "range = 'reslut'").unwrap_err();
    assert!(error.hint.as_ref().unwrap().contains("did you mean result?"), "{error:?}");
}

#[test]
fn a_bad_line_is_a_fault_and_harms_no_other() {
    let deep = format!(r#"{{"a":{}{}}}"#, "[".repeat(5000), "]".repeat(5000));
    let table = read(
        "in.jsonl",
        &format!("{{\"a\":1}}\n{{\"a\":\n{{\"a\":2,\"a\":3}}\n{deep}\n{{\"a\":[1 2]}}\n{{\"a\":4}}\n"),
        "",
    );
    assert_eq!((table.lines.len(), table.lines[6].as_str()), (7, "4"));
    let reasons = [
        "2: the record is not valid JSON",
        "3: the record has the key \"a\" twice",
        "limit of 100",
        "5: the record is not valid",
    ];
    assert!(
        table.faults.len() == 4
            && table.faults.iter().zip(reasons).all(|(fault, reason)| fault.contains(reason)),
        "{:?}",
        table.faults
    );
}

#[test]
fn a_damaged_array_is_an_error_that_names_its_line() {
    for (content, words) in [
        ("[{\"a\":1},\n{\"a\":2}", "line 2 is not valid JSON: expected a comma or ] but the text ends"),
        ("[{\"a\":1}\n\n{\"a\":2}]", "line 3 is not valid JSON: expected a comma or ]"),
        ("[{\"a\":1}]\n[{\"a\":2}]", "nothing after the array"),
        ("[{\"a\":01}]", "expected a value"),
        ("[{'a':1}]", "a key in double quotes"),
        ("[[1,2]]", "does not hold objects"),
    ] {
        let message = Table::of_file("in.json", content, "").unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
    assert_eq!(read("in.json", "[]", "").codes(), ["empty"]);
}

#[test]
fn pages_of_results_in_one_file_are_not_cut_to_the_first() {
    let page =
        format!("{{\"items\": [{}{{\"a\": 1}}], \"next\": {{}}}}\n", r#"{"a": "}\"{"},"#.repeat(30_000));
    assert_eq!(Table::of_file("in.json", &page, "range = 'items'").unwrap().lines.len(), 30_002);
    let error = Table::of_file("in.json", page.repeat(2), "range = 'items'").unwrap_err();
    assert!(error.to_string().starts_with("in.json: the text has several objects"), "{error}");
}

#[test]
fn records_are_found_in_each_shape_that_services_give() {
    for (name, content) in [
        ("in.json", r#"[["a","b"],[1,"x"],[2]]"#),
        ("in.jsonl", "[\"a\",\"b\"]\n[1,\"x\"]\n[2,null]\n"),
        ("in.json", r#"{"columns":["a","b"],"rows":[[1,"x"],[2,null]]}"#),
        ("in.json", r#"{"data":[[1,"x"],[2,null]],"columns":["a","b"],"index":[0,1]}"#),
        ("in.json", r#"{"result":{"columns":[{"name":"a"},{"name":"b"}],"rows":[[1,"x"],[2]]}}"#),
        ("in.json", r#"{"range":"A1:B3","values":[["a","b"],[1,"x"],[2]]}"#),
        ("in.json", r#"{"errors":[],"orders":[{"a":1,"b":"x"},{"a":2}],"total_count":2}"#),
        ("in.json", r#"{"data":[],"orders":[{"a":1,"b":"x"},{"a":2}]}"#),
        (
            "in.json",
            "\n{ \"status\": \"ok\",\n \"reply\": { \"items\": [ {\"a\":1,\"b\":\"x\"}, {\"a\":2} ] } }\n",
        ),
    ] {
        let table = read(name, content, "");
        assert_eq!((table.text().as_str(), table.codes()), ("a|b / 1|'x' / 2|", vec![]), "{content}");
    }
    assert_eq!(read("in.json", r#"{"columns":["a"],"rows":[[1]]}"#, "range = 'rows'").text(), "a / 1");
    assert_eq!(read("in.json", r#"{"columns":["a"],"rows":[]}"#, "").text(), "a");
    assert_eq!(read("in.json", r#"{"count":0,"items":[]}"#, "").codes(), ["empty"]);
    assert_eq!(read("in.json", "[[1,2]]", "header = false").text(), "Column_A|Column_B / 1|2");
    assert_eq!(
        read("in.json", r#"[["a"],[1,2]]"#, "").faults,
        ["1: the row has 2 values but the table has 1 column"]
    );
}

#[test]
fn an_object_keyed_by_id_gives_the_key_as_a_column() {
    let records = r#"{"17":{"a":1},"18":{"a":2,"b":true}}"#;
    for content in [records.to_owned(), format!(r#"{{"ok":true,"data":{records},"next":null}}"#)] {
        assert_eq!(read("in.json", &content, "").text(), "key|a|b / '17'|1| / '18'|2|true");
    }
    assert_eq!(read("in.json", r#"{"n1":{"key":5}}"#, "").text(), "_key|key / 'n1'|5");
}

#[test]
fn one_record_with_lines_of_its_own_is_not_taken_for_a_wrapper() {
    let order = r#"{"id":7,"lines":[{"sku":"a"},{"sku":"b"}]}"#;
    let table = read("in.json", order, "");
    assert_eq!((table.lines.len(), table.warnings[0].choices.clone()), (2, vec!["lines".into(), ".".into()]));
    assert_eq!(read("in.json", r#"{"to":{"town":"Leeds"},"by":{"van":1}}"#, "").lines[0], "to|by");
    assert_eq!(
        read("in.json", r#"{"count":1,"rows":[{"a":1}]}"#, "columns = ['count']").lines[0],
        "count|rows"
    );
    let table = read("in.json", r#"{"shop":"Mill","rows":[{"a":1}]}"#, "");
    assert_eq!((table.text().as_str(), table.codes()), ("a / 1", vec!["keys-left-out"]));
}

#[test]
fn long_texts_of_each_shape_are_cut_between_records() {
    let each = |record: fn(usize) -> String| (0..20_000).map(record).collect::<Vec<_>>().join(",");
    let arrays = format!(
        r#"{{"columns":["key","a"],"rows":[{}],"more":[[1]]}}"#,
        each(|n| format!(r#"["{n}",["]"]]"#))
    );
    let keyed = format!("{{{}}}", each(|n| format!(r#""{n}":{{"a":["]"]}}"#)));
    for (content, keys) in [(arrays, "range = 'rows'"), (keyed, "")] {
        let lines = read("in.json", &content, keys).lines;
        assert!(lines[1..].iter().cloned().eq((0..20_000).map(|n| format!(r#"'{n}'|["]"]"#))));
    }
}

#[test]
fn numbers_in_strings_stay_text_and_are_named() {
    let records =
        r#"[{"qty":"4","code":"007","day":"2024-01-31"},{"qty":"２.５","code":"010","day":"2024-02-01"}]"#;
    let table = read("in.json", records, "");
    assert_eq!(table.lines[1], "'4'|'007'|'2024-01-31'");
    assert_eq!(table.codes(), ["stored-as-text"]);
    assert_eq!(table.warnings[0].place.column.as_deref(), Some("qty"));
}
