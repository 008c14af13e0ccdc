use indexmap::IndexMap;
use proptest::prelude::*;

use super::*;
use crate::table::{Cell, Column, FormulaPiece, Kind, Rows};

/// One row of each kind of value.
const ROW: [(&str, Kind, Cell); 13] = [
    ("qty", Kind::Integer, cell(Kind::Integer, "3")),
    ("unit price", Kind::Number, cell(Kind::Number, "1.10")),
    ("float", Kind::Number, cell(Kind::Number, "0.30000000000000004")),
    ("day", Kind::Date, cell(Kind::Date, "2024-01-31")),
    ("at", Kind::DateTime, cell(Kind::DateTime, "2024-01-31T23:30:00-02:00")),
    ("start", Kind::Time, cell(Kind::Time, "08:30:00")),
    ("name", Kind::Text, cell(Kind::Text, "Émile")),
    ("digits", Kind::Text, cell(Kind::Text, "12")),
    ("vague", Kind::Text, cell(Kind::Text, "1,234")),
    ("none", Kind::Number, Cell::EMPTY),
    ("missing", Kind::Number, cell(Kind::Text, "N/A")),
    ("broken", Kind::Number, cell(Kind::Error, "#REF!")),
    ("a [b]'", Kind::Boolean, cell(Kind::Boolean, "true")),
];

const fn cell(kind: Kind, text: &'static str) -> Cell<'static> {
    Cell { kind, text, spelt: None }
}

fn columns() -> Vec<Column> {
    let mut columns: Vec<Column> = ROW.iter().map(|(name, kind, _)| Column::new(*name, *kind)).collect();
    columns[1].format = Some("#,##0.00 \"€\"".to_owned());
    columns
}

fn with_scope<T>(work: impl FnOnce(&Scope) -> T) -> T {
    let params = [("rate", "0.2"), ("code", "007"), ("since", "2024-01-01")];
    let params: IndexMap<_, _> =
        params.into_iter().map(|(name, text)| (name.to_owned(), text.to_owned())).collect();
    work(&Scope { columns: &columns(), params, now: jiff::civil::datetime(2027, 1, 31, 9, 5, 0, 0) })
}

fn bound(text: &str) -> Result<RowFormula, Mistake> {
    with_scope(|scope| Formula::parse(text)?.bind(scope))
}

/// The result's text, or the reason why there is none.
fn result(text: &str) -> String {
    let formula = bound(text).unwrap_or_else(|mistake| panic!("{text}: {mistake}"));
    match formula.cell(&ROW.map(|(.., cell)| cell), &mut Scratch::default()) {
        Ok(cell) => cell.text.to_owned(),
        Err(failure) => failure.reason.into(),
    }
}

/// Each line is `formula => result`. A result that starts with `#` need only start the reason.
fn assert_results(cases: &str) {
    let mut wrong = Vec::new();
    for (formula, expected) in cases.lines().filter_map(|line| line.trim().split_once(" =>")) {
        let (found, expected) = (result(formula), expected.trim());
        if found != expected && !(expected.starts_with('#') && found.starts_with(expected)) {
            wrong.push(format!("{formula} gave {found}, not {expected}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn operators_have_excels_precedence() {
    assert_results(
        r#"=1 + 2 * 3 => 7
        -2 ^ 2 => 4
        2 ^ 3 ^ 2 => 64
        2 ^ -1 => 0.5
        10 - 2 - 3 => 5
        1 + 2 & 3 * 2 => 36
        "a" & "b" = "AB" => true
        200 * 10% => 20.00
        --"5" + .5 + 1e2 => 105.5
        "say ""hi""" => say "hi"
        [@qty] * [@[Unit Price]] => 3.30
        [a '[b']''] + true => 2"#,
    );
}

#[test]
fn decimals_are_exact_and_doubles_have_15_digits() {
    assert_results(
        "0.1 + 0.2 => 0.3
        12345678901234567890.12 * 1000 => 12345678901234567890120.00
        99999999999999999999999999999999999999 + 1 => #NUM!: the result has more than 38 digits
        2 / 3 => 0.666666666666667
        1 / 3 * 3 = 1 => true
        [float] => 0.30000000000000004
        [float] * 1 => 0.3
        [float] = 0.3 => true
        ROUND(1.005, 2) => 1.01
        1.05 ^ 10 => 1.62889462677744
        MOD(1, 0.1) => 0.0",
    );
}

#[test]
fn dates_and_times_keep_their_types() {
    assert_results(
        r#"[day] + 1 => 2024-02-01
        [day] + 0.25 => 2024-01-31T06:00:00
        [day] + [start] => 2024-01-31T08:30:00
        [day] - since => 30
        [at] + 1 => 2024-02-01T23:30:00-02:00
        INT([at]) => 2024-01-31
        LOCALTIME([at], "Europe/Berlin") => 2024-02-01T02:30:00
        [at] > "2024-02-01T01:00:00Z" => true
        TIME(17, 0, 0) - [start] => PT8H30M0S
        (TIME(17, 0, 0) - [start]) * 24 => 8.5
        [day] = 45322 => true
        "on " & [day] => on 2024-01-31
        TEXT(EDATE(TODAY(), -1), "yyyy-mm") => 2026-12
        NOW() => 2027-01-31T09:05:00
        [day] + 1e9 => #NUM!"#,
    );
}

#[test]
fn text_serves_where_it_has_one_reading() {
    assert_results(
        r#"[digits] + 1 => 13
        [digits] > 9 => true
        [digits] > "9" => false
        [day] >= "31.01.2024" => true
        [vague] + 1 => #VALUE!: "1,234" can be read in more than one way; set decimal
        [vague] = 1234 => #VALUE!
        [name] = 1 => false
        [name] > 100 => #VALUE!: "Émile" cannot be compared with "100"
        [name] = "éMILE" => true
        [name] < "f" => true
        code & rate => 0070.2
        [qty] * RATE => 0.6"#,
    );
}

#[test]
fn empty_cells_and_errors_follow_excel() {
    assert_results(
        r#"[none] + 1 => 1
        AND([none] = 0, [none] = "", ISBLANK([none])) => true
        [qty] / [none] => #DIV/0!
        IFERROR([qty] / [none], "-") => -
        [broken] + 1 => #REF!
        IF([qty] > 0, 1, 1 / 0) => 1
        IF([qty] > 5, 1, "") =>
        IF(TRUE, , 2) + 1 => 1
        MIN([none], [qty]) => 3"#,
    );
}

#[test]
fn placeholders_are_empty_and_are_counted_once_a_row() {
    assert_results("ISBLANK([missing]) => true\n[missing] = \"n/a\" => true");
    let (formula, mut scratch) = (bound("[missing] + [missing] = 0").unwrap(), Scratch::default());
    for _ in 0..2 {
        assert_eq!(formula.test(&ROW.map(|(.., cell)| cell), &mut scratch), Ok(true));
        assert_eq!(scratch.placeholders(), [10]);
    }
}

#[test]
fn a_failure_names_the_column_at_fault() {
    for (text, column) in [("[qty] / [none]", 9), ("[qty] + ROUND([name], 0)", 6)] {
        let failure =
            bound(text).unwrap().test(&ROW.map(|(.., cell)| cell), &mut Scratch::default()).unwrap_err();
        assert_eq!(failure.column, Some(column), "{text}");
    }
}

#[test]
fn functions_handle_their_edges() {
    assert_results(
        r##"TEXT(2.675, "0.00") => 2.68
        TEXT(1234567.891, "#,##0.00 EUR") => 1,234,567.89 EUR
        TEXT([at], "dd/mm/yyyy hh:mm") => 31/01/2024 23:30
        TEXT(-0.001, "0.00") & TEXT(99999999.995, " 0.0") => 0.00 100000000.0
        TEXT(99999999.995, "0.00E+00") => 1.00E+08
        TEXT([name], "0") => Émile
        TEXT(12345678901234567890, "0") => #VALUE!
        SEARCH("é*e", "x" & [name]) => 2
        SEARCH("~*", "a*") => 2
        TEXTAFTER("İaXb", "x", 1, 1) => b
        TEXTBEFORE("a b", "-", 1, 0, 1) => a b
        TEXTBEFORE("a b", "-") => #N/A
        REGEXEXTRACT("id=42", "id=(\d+)", 2) => 42
        REGEXREPLACE("a1b2", "(\d)", "$1_$$", -1) => a1b2_$
        REGEXTEST("ÉMILE", [name], 1) => true
        MROUND(1.3, 0.2) & MROUND(-7.5, -5) & " " & MROUND(0.1, 5) => 1.4-10 0
        MROUND(5, -2) => #NUM!
        MROUND([start] + "0:07:30", "0:15") => 08:45:00
        MROUND([start] + "0:07:29", 1 / 96) => 08:30:00
        CEILING([start], "1:00") & " " & FLOOR([start], "1:00") => 09:00:00 08:00:00
        CEILING([at], TIME(1, 0, 0)) => 2024-02-01T00:00:00
        CEILING(TIME(23, 59, 0), "0:15") => PT24H0M0S
        LOG(1000) & LOG(8, 2) & LN(EXP(2)) => 332
        LN([qty] - 3) => #NUM!
        EXP(1000 + [qty]) => #NUM!
        DATEDIF([day], "2024-02-29", "m") & DATEDIF([day], "2024-03-31", "m") => 02
        DATEDIF("2020-02-29", "2024-02-28", "Y") & " " & DATEDIF("2020-02-29", "2024-02-28", "YM") => 3 11
        DATEDIF([day], since, "D") => #NUM!
        DATEDIF(since, [day], "MD") => #NUM!
        WEEKNUM("2024-12-31") & WEEKNUM("2027-01-03") & WEEKNUM("2027-01-03", 2) => 5321
        WEEKNUM("2027-01-03", 21) => 53
        WORKDAY("2024-01-06", -1) => 2024-01-05
        NETWORKDAYS("2024-01-31", since, since) => -22
        IN([day], {"2024-01-30", "2024-01-31"}) => true
        LEN(REPT(REPT("ab", 9999), 9999)) => #VALUE!: a formula builds at most 16 MiB of text"##,
    );
}

#[test]
fn mistakes_are_marked_at_their_character() {
    let deep = format!("{}1{}", "(".repeat(65), ")".repeat(65));
    for (text, marked, words) in [
        ("\"é\" & [qyt]", "[qyt]", "did you mean qty?"),
        ("ROUNDD(1, 2)", "ROUNDD", "the nearest name is ROUND"),
        ("if [qty] > 1 then 1 else 0", "[qty]", "IF(condition, then, else)"),
        ("ROUND(1)", "ROUND", "write ROUND(number, digits)"),
        ("ROUND(1; 2)", ";", "separated by commas"),
        ("qty * 2", "qty", "brackets: [qty]"),
        ("[qty] = 'a'", "'", "double quotes"),
        ("[qty] == 1", "=", "the comparisons are"),
        ("1 < [qty] < 5", "1 < [qty] < 5", "AND(a < b, b < c)"),
        ("\"abc", "\"abc", "the closing \" is missing"),
        ("IF(1, 2", "", "ends where a comma or ) should be"),
        ("[day] > \"03/04/2024\"", "\"03/04/2024\"", "2024-01-31"),
        ("REGEXTEST([name], \"(a\")", "\"(a\"", "unclosed group"),
        ("LOCALTIME([at], \"Berlin\")", "\"Berlin\"", "no time zone"),
        ("SUM([qty])", "SUM([qty])", "many rows"),
        (&deep, "(", "at most 64 levels"),
        (&"1+".repeat(4097), "1+", "at most 8,192 characters"),
    ] {
        let mistake = bound(text).err().unwrap();
        assert_eq!(&text[mistake.span.clone()], marked, "{text}");
        assert!(format!("{mistake} {:?}", mistake.hint).contains(words), "{mistake:?}");
    }
    assert_eq!(bound("\"é\" & [qyt]").err().unwrap().character, 7);
}

#[test]
fn the_longest_and_deepest_formulas_are_calculated() {
    assert_eq!(result(&format!("{}1", "1+".repeat(4095))), "4096");
    let deep = format!("{}[qty]{}", "IF(0<1&0+1*1^".repeat(64), ",1,1)".repeat(64));
    assert!(bound(&deep).err().unwrap().message.contains("at most 200 operators and calls"));
    assert_eq!(result(&format!("{}[qty]{}", "IF(0<1*".repeat(64), ",1,1)".repeat(64))), "1");
}

#[test]
fn results_have_a_type_and_keep_a_currency() {
    for (text, kind, has_format) in [
        ("[qty] * 2", Kind::Integer, false),
        ("ROUND([qty] * [unit price], 2)", Kind::Number, true),
        ("[unit price] / [unit price]", Kind::Number, false),
        ("[day] + 7", Kind::Date, false),
        ("[day] - since", Kind::Integer, false),
        ("IF([qty] > 1, [unit price], \"\")", Kind::Number, true),
        ("IF([qty] > 1, [unit price], \"none\")", Kind::Text, false),
    ] {
        let column = bound(text).unwrap().column("x");
        assert_eq!((column.kind, column.format.is_some()), (kind, has_format), "{text}");
    }
}

/// A formula's result for one group, whose rows have these values in their first column.
fn summarised(text: &str, kind: Kind, values: &[Cell]) -> String {
    let scope =
        Scope { columns: &[Column::new("x", kind)], params: IndexMap::new(), now: Default::default() };
    let summary = Summary::bind(&[Formula::parse(text).unwrap()], &scope, &[]).unwrap();
    let (mut scratch, mut inputs) = (Scratch::default(), Rows::default());
    for value in values {
        if let Err(failure) = summary.inputs(&[*value], &mut scratch, &mut inputs) {
            return failure.reason.into();
        }
        inputs.end_row();
    }
    let mut accumulators: Vec<Accumulator> = summary.start().collect();
    for row in inputs.iter() {
        summary.add(&mut accumulators, row).unwrap();
    }
    let totals = summary.finish(&mut accumulators).unwrap();
    summary.cell(0, &[], &Vec::from_iter(totals.row(0)), &mut scratch).unwrap().text.to_owned()
}

#[test]
fn aggregates_pass_over_empty_cells() {
    let mut numbers = ["1.5", "-20", "1.50", "0.1"].map(|text| Cell::new(Kind::Number, text)).to_vec();
    numbers.extend([Cell::EMPTY, Cell::new(Kind::Text, "N/A")]);
    for (text, expected) in [
        ("SUM([x])", "-16.90"),
        ("SUM([x] * [x]) / COUNT([x])", "101.1275"),
        ("AVERAGE(IF([x] > 1, [x]))", "1.5"),
        ("MEDIAN([x])", "0.8"),
        ("MEDIAN([x] / 3)", "0.0166666666666667"),
        ("PERCENTILE([x], 0) & PERCENTILE([x], 1)", "-201.5"),
        ("PERCENTILE([x], 10%)", "-13.97"),
        ("PERCENTILE([x], 1 / 2)", "0.8"),
        ("STDEV.P(IF([x], SIGN([x] - 1) + 100000000000000000000))", "1"),
        ("STDEV.S(IF([x] < 0, [x]))", ""),
        ("MIN([x]) & MAX([x])", "-201.5"),
        ("COUNT() & COUNTA([x]) & COUNTUNIQUE([x])", "643"),
        ("FIRST([x]) + LAST([x])", "1.6"),
        ("LIST([x], \"|\")", "1.5|-20|1.5|0.1"),
        ("AVERAGE(IF([x] > 9, [x]))", ""),
        ("IFERROR(AVERAGE(IF([x] > 9, [x])), 0)", "0"),
        ("ROUND(AVERAGE(IF([x] > 9, [x])) * 100, 2)", ""),
        ("SUM([x]) - MEDIAN(IF([x] > 9, [x]))", ""),
        ("TEXT(STDEV.S(IF([x] < 0, [x])), \"0.0\")", ""),
        ("YEAR(AVERAGE(IF([x] > 9, [x])))", ""),
        ("COALESCE(ROUND(AVERAGE(IF([x] > 9, [x])), 2), \"none\")", "none"),
        ("IFERROR(IF(AVERAGE(IF([x] > 9, [x])) > 1, \"high\", \"low\"), \"none\")", "none"),
        ("\"mean:\" & ROUND(AVERAGE(IF([x] > 9, [x])), 2)", "mean:"),
    ] {
        assert_eq!(summarised(text, Kind::Number, &numbers), expected, "{text}");
    }
    assert_eq!(
        summarised("SUM([x])", Kind::Number, &[cell(Kind::Text, "ten")]),
        "#VALUE!: \"ten\" is not a number"
    );
    let times = ["PT20H0M0S", "PT5H0M1S"].map(|text| Cell::new(Kind::Duration, text));
    assert_eq!(summarised("SUM([x])", Kind::Duration, &times), "PT25H0M1S");
    let days = ["2024-01-02", "2024-01-01"].map(|text| Cell::new(Kind::Date, text));
    assert_eq!(
        summarised("MIN([x]) & \" \" & AVERAGE([x])", Kind::Date, &days),
        "2024-01-01 2024-01-01T12:00:00"
    );
}

#[test]
fn a_percentiles_share_is_from_0_to_1() {
    for text in ["PERCENTILE([qty], 90)", "PERCENTILE([qty], -0.1)", "PERCENTILE([qty], \"top\")"] {
        let bound = with_scope(|scope| Summary::bind(&[Formula::parse(text).unwrap()], scope, &[]));
        assert!(bound.err().unwrap().1.to_string().contains("a share from 0 to 1"), "{text}");
    }
}

#[test]
fn large_groups_spill_and_stay_exact() {
    let texts: Vec<String> = (0..5001).map(|n| format!("{}.01", n * 37 % 2501 - 1000)).collect();
    let cells: Vec<Cell> = texts.iter().map(|text| Cell::new(Kind::Number, text)).collect();
    let mut sorted: Vec<&String> = texts.iter().collect();
    sorted.sort_by(|a, b| a.parse::<f64>().unwrap().total_cmp(&b.parse().unwrap()));
    assert_eq!(summarised("MEDIAN([x])", Kind::Number, &cells), *sorted[2500]);
    assert_eq!(summarised("COUNTUNIQUE([x])", Kind::Number, &cells), "2501");
    assert_eq!(summarised("SUM(1 / 3) & \" \" & SUM(0.1)", Kind::Number, &cells), "1667 500.1");
}

#[test]
fn a_group_takes_only_its_keys_outside_aggregates() {
    for (text, words) in
        [("[qty]", "not one for the group"), ("ROW()", "for each row"), ("SUM(MAX([qty]))", "inside SUM")]
    {
        let bound = with_scope(|scope| Summary::bind(&[Formula::parse(text).unwrap()], scope, &[6]));
        assert!(bound.err().unwrap().1.message.contains(words), "{text}");
    }
}

#[test]
fn formulas_are_spelt_for_excel() {
    for (text, expected) in [
        ("([qty] + 1) * -(2 ^ rate) - (1 - [qty])", "(<qty>+1)*-(2^0.2)-(1-<qty>)"),
        (
            "ifs([day] > since, code, true, [name])",
            r#"_xlfn.IFS(<day>>DATE(2024,01,01),"007",TRUE,IF(<name>="","",<name>))"#,
        ),
        ("IN([qty], 1, 2) & [day]", r#"OR(<qty>=1,<qty>=2)&TEXT(<day>,"yyyy-mm-dd;;")"#),
        ("WORKDAY(TODAY(), 1, {since, \"1970-01-02\"})", "WORKDAY(TODAY(),1,DATE(1970,1,1)+{19723,1})"),
    ] {
        let pieces =
            bound(text).unwrap().for_excel(&columns()).unwrap().0.into_iter().map(|piece| match piece {
                FormulaPiece::Text(text) => text,
                FormulaPiece::Column(name) => format!("<{name}>"),
            });
        assert_eq!(pieces.collect::<String>(), expected);
    }
    assert_eq!(
        bound("COALESCE([qty], 1)").unwrap().for_excel(&columns()).unwrap_err().message,
        "Excel has no COALESCE"
    );
}

#[test]
fn the_cursor_knows_its_word_and_its_argument() {
    let text = "IF([a] > 1, ROUND((2), [unit p) + le";
    let cursor = at_cursor(text, 30);
    assert_eq!((&text[cursor.word], cursor.typed.as_str(), cursor.in_brackets), ("[unit p", "unit p", true));
    assert_eq!(cursor.call.map(|(function, argument)| (function.name, argument)), Some(("ROUND", 1)));
    assert_eq!(at_cursor("1 + lef(", 6).word, 4..7);
    assert!(at_cursor("\"a, b", 3).in_literal);
}

/// Any call, with arguments from the edges of every type.
fn calls() -> impl Strategy<Value = String> {
    let values = r##"0 -1 2 0.5 1e308 -1e308 1e-308 99999999999999999999999999999999999999 0.00000000000000000000000000000000000001
        999999999999 -999999999999 2958465 "" "é" "0.0%" "#,##0.0,;(0);;@" "[h]:mm:ss.000" "#??/??" "0.0E+00" "dddd" "(" "*?~" "$9" "UTC" "9999-12-31" TRUE"##;
    let mut values: Vec<String> = values.split_whitespace().map(str::to_owned).collect();
    values.extend(ROW.map(|(name, ..)| column_reference(name)));
    let names: Vec<&str> = functions().map(|function| function.name).collect();
    prop::sample::select(values).prop_recursive(2, 8, 4, move |inner| {
        let operator = prop::sample::select(vec!["+", "-", "*", "/", "^", "&", "<", "="]);
        prop_oneof![
            1 => (inner.clone(), operator, inner.clone()).prop_map(|(a, operator, b)| format!("({a}{operator}{b})")),
            4 => (prop::sample::select(names.clone()), prop::collection::vec(inner, 1..4))
                .prop_map(|(name, arguments)| format!("{name}({})", arguments.join(","))),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 4000,
        rng_seed: proptest::test_runner::RngSeed::Fixed(14),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_call_panics_and_results_are_canonical(text in calls()) {
        if let Ok(formula) = bound(&text)
            && let Ok(cell) = formula.cell(&ROW.map(|(.., cell)| cell), &mut Scratch::default())
        {
            let mut again = String::new();
            if cell.text != "0.30000000000000004" {
                prop_assert_eq!(crate::table::Value::of(cell).cell(&mut again).text, cell.text);
            }
        }
    }

    #[test]
    fn names_and_values_survive_their_spelling(text in "[a'\\[\\]@#\"é(]{1,6}") {
        let reference = Formula::parse(&column_reference(&text)).unwrap();
        prop_assert_eq!(reference.columns(), [&text]);
        prop_assert_eq!(result(&literal(Cell::new(Kind::Text, &text))), text.clone());
        at_cursor(&text, 3);
    }
}
