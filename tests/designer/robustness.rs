//! Awkward data and aimless keys.

use proptest::prelude::*;
use unicode_width::UnicodeWidthStr;

use super::*;

#[test]
fn wide_characters_line_up_and_control_sequences_become_visible() {
    let data = "名前,note\x1b[2J,n\n東京都,\"a\x1b]0;x\x07\r\nb\",1\nÉcole 👩‍🔬,\u{202e}cba,22\n";
    let sandbox = Sandbox::with(&[("a.csv", data)]);
    let mut designer = open(&sandbox, &["a.csv"]);
    designer.shows(&["note␛[2J", "a␛]0;x␇"]);
    let ends: Vec<usize> = designer
        .screen()
        .lines()
        .skip(4)
        .take(2)
        .map(|line| line.trim_end_matches([' ', '│']).width())
        .collect();
    assert_eq!(ends[0], ends[1], "{}", designer.screen());
    for keys in ["", "right enter", "esc 1", "down enter", "? ", "esc 3"] {
        let screen = designer.press(keys).screen();
        assert!(
            !screen.contains(|letter: char| letter.is_control() && letter != '\n' || letter == '\u{202e}'),
            "{screen}"
        );
        assert!(
            screen.lines().filter(|line| line.starts_with('│')).all(|line| line.width() == 80),
            "{screen}"
        );
    }
}

const KEYS: &str = "enter enter enter enter down down down down up left right tab backtab esc esc space home end pageup pagedown \
    backspace 1 1 1 2 3 4 a d u ctrl-r J K R n N p r t w s g y x o q T : ? ] [ ! 0 7 f5 ctrl-s";

proptest! {
    #![proptest_config(common::seeded(12))]

    #[test]
    fn any_keys_leave_a_job_that_undo_brings_back(
        steps in prop::collection::vec((any::<prop::sample::Index>(), 0..130u16, 0..40u16), 150),
    ) {
        let sandbox = month_end();
        let mut designer = open(&sandbox, &["job.toml"]);
        // Aimless keys must not write files, open other jobs or connect to anything.
        designer.only = Some(&["plan", "sample", "rows"]);
        let keys: Vec<&str> = KEYS.split_whitespace().collect();
        for (key, column, row) in steps {
            match column % 16 {
                0 => _ = designer.click(row * 2, column % 24),
                1 => designer.size = (column.max(55), row.max(15)),
                _ => _ = designer.press(key.get::<&str>(&keys)),
            }
            designer.screen();
        }
        designer.press("esc esc esc esc esc").press(&"u ".repeat(60));
        prop_assert_eq!(designer.job_text(), JOB);
    }
}

#[test]
fn a_symbol_that_is_typed_with_alt_gr_is_that_symbol() {
    let sandbox = month_end();
    let (mut plain, mut alt_gr) = (open(&sandbox, &["job.toml"]), open(&sandbox, &["job.toml"]));
    let before = plain.screen();
    assert_ne!(plain.press("?").screen(), before);
    assert_eq!(alt_gr.press("ctrl-alt-?").screen(), plain.screen());
}

#[test]
fn a_paste_that_arrives_as_keys_is_text() {
    let sandbox = month_end();
    let mut designer = open(&sandbox, &["job.toml"]);
    designer.burst("drop q\n");
    assert_eq!(designer.job_text(), JOB);
    assert!(!designer.has_quit());
    designer.find("output.path").press("enter").burst("report.xlsx\n").shows(&["enter accept"]);
    designer.press("enter").holds(&["path = \"report.xlsx\""]);
    // A key that is held down still repeats.
    designer.press("2").burst("jjj").shows(&["id = 4 "]);
}
