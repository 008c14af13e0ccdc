//! What a run may do to the files that are there.

use super::*;

#[test]
fn an_abandoned_or_cancelled_run_leaves_no_trace() {
    let site = Site::new(IfExists::Fail);
    let run = attempt("a", 2);
    drop(site.stage(&run).unwrap());
    assert_eq!(site.listing(), "");
    let (transaction, _) = site.stage(&run).unwrap();
    run.begin.cancel.cancel();
    refused(transaction.commit(&run.outputs), "cancelled");
    drop(transaction);
    assert_eq!(site.listing(), "");
}

#[test]
fn a_file_in_the_way_stops_the_plan_the_run_and_the_commit() {
    let site = Site::new(IfExists::Fail);
    let run = attempt("a", 2);
    let (transaction, _) = site.stage(&run).unwrap();
    site.write("out/w2", "theirs");
    refused(transaction.commit(&run.outputs), "out/w2 already exists");
    drop(transaction);
    refused(site.stage(&run), "out/w2 already exists");
    assert_eq!(
        site.destination().impact(&run.outputs).unwrap().obstacle.unwrap().message,
        "out/w2 already exists"
    );
    assert_eq!(site.listing(), "out/ out/w2=theirs");
}

#[test]
fn only_the_jobs_own_unchanged_leftovers_go() {
    let site = Site::new(IfExists::Replace);
    let mut first = attempt("a", 4);
    first.outputs.files.push("out/elsewhere/w1".into());
    first.outputs.rejects = Some("log/rejects".into());
    site.run(&first).unwrap();
    site.write("out/w4", "b");
    site.write("out/notes", "n");
    let planned = site.destination().impact(&attempt("c", 1).outputs).unwrap();
    assert_eq!(planned.replaced, ["out/w1"]);
    assert_eq!(planned.removed, ["log/rejects", "out/w2", "out/w3"]);
    assert_eq!(site.run(&attempt("c", 1)).unwrap(), planned);
    assert_eq!(site.listing(), "log/ out/ out/elsewhere/ out/elsewhere/w1=a out/notes=n out/w1=c out/w4=b");
    refused(site.run(&attempt("d", 3)), "out/w4 would pass for the next file");
}

#[test]
fn a_run_is_held_to_what_was_agreed() {
    for publish in [Publish::All, Publish::Each] {
        let mut site = Site::new(IfExists::Replace);
        site.job.output.publish = publish;
        site.run(&attempt("a", 2)).unwrap();
        let agreeing = |count| {
            let mut run = attempt("b", count);
            run.begin.agreed = Some(Agreed { replaced: attempt("", 2).outputs.files, removed: Vec::new() });
            site.run(&run)
        };
        refused(agreeing(1), "would now remove out/w2");
        assert_eq!(site.listing(), "out/ out/w1=a out/w2=a");
        agreeing(2).unwrap();
        assert_eq!(site.listing(), "out/ out/w1=b out/w2=b");
    }
}

#[test]
fn another_jobs_files_are_strangers() {
    let mut site = Site::new(IfExists::Replace);
    site.run(&attempt("a", 2)).unwrap();
    site.job.file.set_file_name("other.toml");
    refused(site.run(&attempt("b", 1)), "out/w2 would pass");
    assert_eq!(site.listing(), "out/ out/w1=a out/w2=a");
}

#[test]
fn a_run_without_records_replaces_nothing_unless_allowed() {
    for publish in [Publish::All, Publish::Each] {
        let mut site = Site::new(IfExists::Replace);
        site.job.output.publish = publish;
        let mut empty = attempt("header", 1);
        empty.outputs.empty = true;
        site.run(&empty).unwrap();
        site.run(&attempt("a", 2)).unwrap();
        refused(site.run(&empty), "no records");
        assert_eq!(site.listing(), "out/ out/w1=a out/w2=a");
        site.job.output.allow_empty = true;
        site.run(&empty).unwrap();
        assert_eq!(site.listing(), "out/ out/w1=header");
    }
}

#[test]
fn a_source_is_never_overwritten_or_removed_under_any_name() {
    let site = Site::new(IfExists::Replace);
    site.run(&attempt("a", 3)).unwrap();
    fs::hard_link(site.path("out/w3"), site.path("in")).unwrap();
    let reading = |count| {
        let mut run = attempt("b", count);
        run.begin.sources =
            crate::find(&["in".into()], site.job.folder(), &Default::default(), None).unwrap().entries;
        site.run(&run)
    };
    refused(reading(3), "out/w3 is a source");
    assert_eq!(reading(1).unwrap().removed, ["out/w2"]);
}

#[test]
fn one_run_at_a_time_writes_a_series() {
    let site = Site::new(IfExists::Replace);
    let (first, _) = site.stage(&attempt("a", 1)).unwrap();
    refused(site.run(&attempt("b", 1)), "another run is writing out/w{n}");
    let mut other = attempt("c", 0);
    (other.begin.series, other.outputs.files) = ("out/x".into(), vec!["out/x".into()]);
    site.run(&other).unwrap();
    first.commit(&attempt("a", 1).outputs).unwrap();
    drop(first);
    assert_eq!(site.listing(), "out/ out/w1=a out/x=c");
}

#[test]
fn files_released_one_by_one_stay_and_are_known() {
    let mut site = Site::new(IfExists::Replace);
    site.job.output.publish = Publish::Each;
    drop(site.stage(&attempt("a", 2)).unwrap());
    assert_eq!(site.listing(), "out/ out/w1=a out/w2=a");
    let impact = site.run(&attempt("b", 1)).unwrap();
    assert_eq!((impact.replaced, impact.removed), (vec!["out/w1".to_owned()], vec!["out/w2".to_owned()]));
}

#[test]
fn an_edit_made_while_appending_is_not_lost() {
    let site = Site::new(IfExists::Append);
    site.write("out/w1", "a");
    let (transaction, _) = site.stage(&attempt("b", 1)).unwrap();
    site.write("out/w1", "edited");
    refused(transaction.commit(&attempt("b", 1).outputs), "changed while");
}

#[test]
fn a_run_needs_no_state_folder() {
    let site = Site::new(IfExists::Replace);
    fs::write(site.folder.path().join("state"), "").unwrap();
    site.run(&attempt("a", 2)).unwrap();
    site.run(&attempt("b", 2)).unwrap();
    assert_eq!(site.listing(), "out/ out/w1=b out/w2=b");
}

#[cfg(unix)]
#[test]
fn a_replaced_file_keeps_its_permissions() {
    use std::os::unix::fs::PermissionsExt;
    let site = Site::new(IfExists::Replace);
    site.write("out/w1", "a");
    fs::set_permissions(site.path("out/w1"), fs::Permissions::from_mode(0o640)).unwrap();
    site.run(&attempt("b", 1)).unwrap();
    assert_eq!(fs::metadata(site.path("out/w1")).unwrap().permissions().mode() & 0o777, 0o640);
}

#[cfg(unix)]
#[test]
fn a_folder_that_cannot_be_entered_is_not_taken_for_a_busy_one() {
    let site = Site::new(IfExists::Fail);
    std::os::unix::fs::symlink("nowhere", site.path("out")).unwrap();
    refused(site.run(&attempt("a", 1)), "cannot write to out");
}
