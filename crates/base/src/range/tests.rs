use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

#[test]
fn every_spelling_comes_to_one_form() {
    for (typed, printed) in [
        ("Pay!A1:G8", "Pay!A1:G8"),
        ("='Q1 ''24'!$A$1:$G$8", "'Q1 ''24'!A1:G8"),
        ("Q1 '24!g8:a1", "'Q1 ''24'!A1:G8"),
        (" a1 : g8 ", "A1:G8"),
        ("Pay!B3", "Pay!B3"),
        ("Pay!$A:$G", "Pay!A:G"),
        ("Pay!$2:$8", "Pay!2:8"),
        ("Pay!A5:G", "Pay!A5:G"),
        ("Pay!A1:G8; A20:G27", "Pay!A1:G8,Pay!A20:G27"),
        ("North, East!A:B,'Oh!'!C1", "'North, East'!A:B,'Oh!'!C1"),
        ("Sales*!A:G", "Sales*!A:G"),
        ("Pay!Rates", "Pay!Rates"),
        ("Q1 plan", "'Q1 plan'"),
    ] {
        assert_eq!(Range::parse(typed).unwrap().to_string(), printed);
    }
    assert_eq!(Range::parse("B3").unwrap(), Range::Word("B3".to_owned()));
    assert_eq!(Area::parse("B3:AA10"), Some(Area::between(CellRef::new(9, 26), CellRef::new(2, 1))));
}

#[test]
fn nonsense_is_refused() {
    for text in
        ["", "Pay!", "!A1", "'Pay!A1", "A0:B2", "A1:XFE2", "A1:B1048577", "A:2", "A1:B2,", "A1:B2:C3", "''"]
    {
        assert!(Range::parse(text).is_err(), "{text}");
    }
}

#[test]
fn wildcards_ignore_case() {
    assert!(
        sheet_matches("sales*", "Sales 2024") && sheet_matches("*", "x") && sheet_matches("q?*s", "Q1 sales")
    );
    assert!(!sheet_matches("Sales", "Sales 2024") && !sheet_matches("?", "ab"));
}

fn ranges() -> impl Strategy<Value = Range> {
    let sheet = || "[A-Ca1 '!,;:$=*?é.-]{1,6}";
    let cell = || {
        (
            prop_oneof![0..3_u32, 0..1_048_576_u32, Just(1_048_575)],
            prop_oneof![0..3_u32, 0..16_384_u32, Just(16_383)],
        )
            .prop_map(|(row, column)| CellRef::new(row, column))
    };
    let area = move || (cell(), cell()).prop_map(|(a, b)| Area::between(a, b));
    let blocks = |sheet: BoxedStrategy<Option<String>>| {
        let block = (sheet, area()).prop_map(|(sheet, area)| Block { sheet, area });
        prop::collection::vec(block, 1..4).prop_map(Range::Blocks)
    };
    prop_oneof![
        sheet().prop_map(Range::Word),
        (sheet(), "_[a-z0-9.]{0,5}").prop_map(|(sheet, name)| Range::Name { sheet, name }),
        blocks(sheet().prop_map(Some).boxed()),
        blocks(Just(None).boxed()),
    ]
}

proptest! {
    #![proptest_config(Config { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn expressions_survive_printing_and_parsing(range in ranges()) {
        prop_assert_eq!(Range::parse(&range.to_string()), Ok(range));
    }

    #[test]
    fn whatever_parses_prints_as_itself(text in "[AB12'!,:$ é=]{0,9}") {
        if let Ok(range) = Range::parse(&text) {
            prop_assert_eq!(Range::parse(&range.to_string()), Ok(range));
        }
    }
}
