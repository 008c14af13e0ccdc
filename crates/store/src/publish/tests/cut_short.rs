//! Runs that fail or die at every point at which they can.

use super::*;

/// A site with last week's files, and a run that replaces, adds and removes some, in new folders too.
fn replacing() -> (Site, Attempt) {
    let site = Site::new(IfExists::Replace);
    site.run(&attempt("old", 3).marked()).unwrap();
    let mut new = attempt("new", 2).marked();
    new.outputs.files.push("out/a/b/w1".into());
    (site, new)
}

fn outcome_of((site, attempt): (Site, Attempt)) -> Tree {
    site.run(&attempt).unwrap();
    site.tree()
}

#[test]
fn one_failure_anywhere_changes_nothing() {
    let with_rejects_elsewhere = || {
        let (site, mut new) = replacing();
        new.outputs.rejects = Some("log/rejects".into());
        (site, new)
    };
    let after = outcome_of(with_rejects_elsewhere());
    at_every_point(|point| {
        let (site, new) = with_rejects_elsewhere();
        let before = site.tree();
        let (result, reached) = with_faults(point..point + 1, || site.run(&new));
        match result {
            Ok(_) => assert_eq!(site.visible(), after, "at {point}"),
            Err(_) => assert_eq!(site.tree(), before, "at {point}"),
        }
        reached
    });
}

#[test]
fn the_next_run_completes_or_undoes_a_crash_even_if_it_crashes_too() {
    let after = outcome_of(replacing());
    let (mut undone, mut completed) = (0, 0);
    at_every_point(|first| {
        let mut reached = false;
        for second in 1.. {
            let (site, new) = replacing();
            let before = site.tree();
            reached = with_faults(first..u64::MAX, || site.run(&new)).1;
            let seen = site.visible();
            assert!(
                seen == before
                    || seen == after
                    || !seen.contains_key("out/_SUCCESS")
                    || seen["out/w1"] == "old"
            );
            let recover = || site.destination().begin(new.begin.clone()).map(drop);
            let crashed_again = with_faults(second..u64::MAX, recover).1;
            recover().unwrap();
            let tree = site.tree();
            assert!(tree == before || tree == after, "at {first} and {second}: {tree:?}");
            undone += usize::from(seen != before && tree == before);
            completed += usize::from(tree == after);
            if !crashed_again {
                break;
            }
        }
        reached
    });
    assert!(undone > 0 && completed > 0);
}

#[test]
fn files_that_a_crashed_run_published_are_still_known_as_its_own() {
    at_every_point(|point| {
        let site = Site::new(IfExists::Replace);
        let reached = with_faults(point..u64::MAX, || site.run(&attempt("a", 3))).1;
        let result = site.run(&attempt("b", 1));
        assert_eq!(site.listing(), "out/ out/w1=b", "at {point}: {result:?}");
        reached
    });
}

#[test]
fn resuming_gives_what_an_unbroken_run_does_and_never_appends_twice() {
    for if_exists in [IfExists::Fail, IfExists::Replace, IfExists::Append] {
        for (publish, count) in [(Publish::All, 1), (Publish::All, 3), (Publish::Each, 3)] {
            let prepared = || {
                let mut site = Site::new(if_exists);
                site.job.output.publish = publish;
                if if_exists != IfExists::Fail {
                    site.run(&attempt("old", 2)).unwrap();
                }
                (site, attempt("new", count))
            };
            let after = outcome_of(prepared());
            for length in [1, u64::MAX] {
                at_every_point(|point| {
                    let (site, new) = prepared();
                    let (first, reached) =
                        with_faults(point..point.saturating_add(length), || site.run(&new));
                    let result = site.run(&new.resuming());
                    // One fault in a run that succeeds may be the loss of its ledger. Only appending does without that.
                    if length > 1 || first.is_err() || if_exists == IfExists::Append {
                        assert_eq!(
                            site.tree(),
                            after,
                            "{if_exists:?} {publish:?} {count} at {point}: {result:?}"
                        );
                    }
                    reached
                });
            }
        }
    }
}

#[test]
fn resuming_writes_only_what_is_missing_or_damaged() {
    let site = Site::new(IfExists::Fail);
    site.crash_before_commit(&attempt("a", 3));
    let staged = site.tree().into_keys().find(|name| name.contains("/new-")).unwrap();
    site.write(&staged, "x");
    let resumed = attempt("a", 4).resuming();
    let (transaction, written) = site.stage(&resumed).unwrap();
    transaction.commit(&resumed.outputs).unwrap();
    drop(transaction);
    assert_eq!((written, site.listing().as_str()), (2, "out/ out/w1=a out/w2=a out/w3=a out/w4=a"));
}

#[test]
fn another_fingerprint_cannot_resume_and_a_plain_run_starts_afresh() {
    let site = Site::new(IfExists::Fail);
    site.crash_before_commit(&attempt("a", 2));
    refused(site.run(&attempt("b", 1).resuming()), "cannot resume");
    assert!(site.tree().keys().any(|name| name.contains("/new-")));
    site.run(&attempt("b", 1)).unwrap();
    assert_eq!(site.listing(), "out/ out/w1=b");
}

#[test]
fn a_second_append_of_the_same_rows_resumes_as_itself() {
    let site = Site::new(IfExists::Append);
    site.run(&attempt("a", 1)).unwrap();
    site.crash_before_commit(&attempt("a", 0));
    site.run(&attempt("a", 1).resuming()).unwrap();
    assert_eq!(site.listing(), "out/ out/w1=aa");
}

#[test]
fn undoing_spares_a_file_that_was_edited_after_the_crash() {
    let mut spared = 0;
    at_every_point(|point| {
        let (site, new) = replacing();
        let reached = with_faults(point..u64::MAX, || site.run(&new)).1;
        if site.tree()["out/w1"] == "new" {
            site.write("out/w1", "edited");
            drop(site.destination().begin(new.begin).unwrap());
            assert_eq!(site.tree()["out/w1"], "edited");
            spared += 1;
        }
        reached
    });
    assert!(spared > 0);
}

#[test]
fn a_journal_that_leads_out_of_the_folder_is_refused() {
    let site = Site::new(IfExists::Replace);
    site.write("precious", "");
    site.crash_before_commit(&attempt("a", 1));
    let notes = site.tree().into_keys().find(|name| name.ends_with("/notes")).unwrap();
    let empty = json(&crate::Written::of(&b""[..]).unwrap());
    let change = |way| format!(r#"{{"way":"{way}","content":{empty},"displaces":false}}"#);
    let journal =
        format!(r#"{{"version":1,"folders":[],"groups":[[{},{}]]}}"#, change("../precious"), change("w1"));
    site.write(&notes.replace("/notes", "/journal"), &journal);
    refused(site.run(&attempt("a", 1)), "cannot understand");
    assert!(site.path("precious").exists());
}
