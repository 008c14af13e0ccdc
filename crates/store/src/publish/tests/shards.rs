//! Several processes that publish one run between them.

use super::*;

fn shard(text: &'static str, files: u32, index: u32) -> Attempt {
    let mut attempt = attempt(text, files).marked();
    attempt.begin.shard = Some(Shard { index, count: 3, run_id: text.into() });
    attempt
}

#[test]
fn the_last_shard_removes_leftovers_and_marks_the_success() {
    let site = Site::new(IfExists::Replace);
    site.run(&attempt("old", 4).marked()).unwrap();
    let running = site.stage(&shard("a", 2, 0)).unwrap().0;
    site.run(&shard("a", 2, 2)).unwrap();
    site.run(&shard("a", 2, 1)).unwrap();
    let seen = site.visible();
    assert_eq!(
        (seen["out/w2"].as_str(), seen["out/w4"].as_str(), seen.get("out/_SUCCESS")),
        ("a", "old", None)
    );
    assert_eq!(running.commit(&shard("a", 2, 0).outputs).unwrap().removed, ["out/w3", "out/w4"]);
    drop(running);
    assert_eq!(site.listing(), "out/ out/_SUCCESS out/w1=a out/w2=a");
}

#[test]
fn a_shard_can_be_retried_after_dying_anywhere_or_finishing() {
    for dying in 0..3 {
        at_every_point(|point| {
            let site = Site::new(IfExists::Fail);
            let mut reached = false;
            for index in 0..3 {
                if index == dying {
                    reached = with_faults(point..u64::MAX, || site.run(&shard("a", 4, index))).1;
                }
                site.run(&shard("a", 4, index)).unwrap_or_else(|error| panic!("{dying} at {point}: {error}"));
            }
            let expected = "out/ out/_SUCCESS out/w1=a out/w2=a out/w3=a out/w4=a";
            assert_eq!(site.listing(), expected, "{dying} at {point}");
            reached
        });
    }
}

#[test]
fn a_run_id_can_be_used_again_once_its_files_are_gone() {
    let site = Site::new(IfExists::Fail);
    for _ in 0..2 {
        (0..3).for_each(|index| drop(site.run(&shard("a", 1, index)).unwrap()));
        assert_eq!(site.listing(), "out/ out/_SUCCESS out/w1=a");
        fs::remove_dir_all(site.path("out")).unwrap();
    }
}

#[test]
fn other_runs_and_twins_wait_for_a_live_shard() {
    let site = Site::new(IfExists::Replace);
    let _running = site.stage(&shard("a", 3, 0)).unwrap();
    for other in [shard("a", 3, 0), shard("b", 3, 1), attempt("c", 1)] {
        refused(site.run(&other), "another run is writing");
    }
}

#[test]
fn shards_must_have_the_same_sources() {
    let site = Site::new(IfExists::Replace);
    let reading = |content, index| {
        site.write("in", content);
        let mut run = shard("a", 3, index);
        run.begin.sources =
            crate::find(&["in".into()], site.job.folder(), &Default::default(), None).unwrap().entries;
        site.run(&run)
    };
    reading("x", 0).unwrap();
    reading("x", 1).unwrap();
    refused(reading("y", 2), "another job, sources or shard count");
}

#[test]
fn a_new_run_clears_up_after_one_that_never_finished() {
    let site = Site::new(IfExists::Replace);
    site.run(&shard("a", 3, 1)).unwrap();
    site.crash_before_commit(&shard("a", 3, 2));
    site.run(&attempt("b", 1)).unwrap();
    assert_eq!(site.listing(), "out/ out/w1=b");
}
