//! Seeded histories of runs, kills and lost state folders, held against a plain model.

use std::collections::BTreeMap;

use proptest::prelude::*;

use crate::Site;
use crate::common::{Outcome, seeded};

/// The second starts as the names of the first one's files do.
const MONTHS: [&str; 3] = ["05", "05-late", "06"];
const REGIONS: [&str; 2] = ["north", "south"];

#[derive(Clone, Debug)]
struct Keys {
    appends: bool,
    partitioned: bool,
    each: bool,
}

#[derive(Clone, Debug)]
enum Event {
    /// New rows arrive for a month. A run that is killed is resumed, perhaps without its state folder.
    Run {
        month: usize,
        rows: usize,
        killed_at: Option<u32>,
        loses_state: bool,
    },
    /// An earlier run is repeated with `--resume`, on a fresh copy of its source.
    Repeat(prop::sample::Index),
    LoseState,
}

fn event() -> impl Strategy<Value = Event> {
    let run = (0..MONTHS.len(), 1..8usize, prop::option::of(1..36u32), prop::bool::weighted(0.3))
        .prop_map(|(month, rows, killed_at, loses_state)| Event::Run { month, rows, killed_at, loses_state });
    prop_oneof![6 => run, 2 => any::<prop::sample::Index>().prop_map(Event::Repeat), 1 => Just(Event::LoseState)]
}

/// The ids that each month has in each partition's folder.
type Rows = BTreeMap<(usize, String), Vec<usize>>;

struct History {
    site: Site,
    keys: Keys,
    model: Rows,
    /// The month and the ids of each run so far.
    runs: Vec<(usize, Vec<usize>)>,
}

fn month_of(path: &str) -> usize {
    let name = path.rsplit('/').next().unwrap();
    let month = name.trim_start_matches("sales-").split('.').next().unwrap();
    let month = month.rsplit_once("-0").map_or(month, |(month, _)| month);
    MONTHS.iter().position(|known| *known == month).unwrap()
}

impl History {
    fn new(site: Site, keys: Keys) -> History {
        site.job(&format!(
            "[params]\nmonth = ''\n[output]\npath = '@out/sales-{{month}}.csv'\nmax_records = 2\n\
             if_exists = '{}'\npublish = '{}'\npartition_by = [{}]\n[[link]]\nsource = 'in.csv'",
            if keys.appends { "append" } else { "replace" },
            if keys.each { "each" } else { "all" },
            if keys.partitioned { "'region'" } else { "" },
        ));
        History { site, keys, model: Rows::new(), runs: Vec::new() }
    }

    fn write_source(&self, ids: &[usize]) {
        let rows: String = ids.iter().map(|id| format!("{id},{}\n", REGIONS[id % 2])).collect();
        self.site.sandbox.write("in.csv", format!("id,region\n{rows}"));
    }

    fn found(&self) -> Rows {
        let mut rows = Rows::new();
        for (path, text) in self.site.files("out") {
            let folder = path.rsplit_once('/').map_or("", |(folder, _)| folder).to_owned();
            let ids =
                text.lines().skip(1).map(|line| line.split(',').next().unwrap().parse::<usize>().unwrap());
            rows.entry((month_of(&path), folder)).or_default().extend(ids);
        }
        rows.values_mut().for_each(|ids| ids.sort());
        rows
    }

    fn enter_in_model(&mut self, month: usize, ids: &[usize]) {
        let mut new = Rows::new();
        for &id in ids {
            let folder = if self.keys.partitioned { REGIONS[id % 2] } else { "" };
            new.entry((month, folder.to_owned())).or_default().push(id);
        }
        for (place, ids) in new {
            let rows = self.model.entry(place).or_default();
            if !self.keys.appends {
                rows.clear();
            }
            rows.extend(ids);
        }
    }

    /// On disk, only the state folder knows leftovers. Without it the run stops, and its user clears up.
    fn clear_up_if_asked(&self, mut outcome: Outcome, month: usize, args: &[&str]) -> Outcome {
        while let Some((start, _)) = outcome.stderr.split_once(" would pass for the next file") {
            assert!(self.site.bucket.is_none() && !self.keys.appends, "{}", outcome.stderr);
            let stranger = start.rsplit("error: ").next().unwrap();
            assert_eq!(month_of(stranger), month);
            let folder = stranger.rsplit_once('/').unwrap().0;
            for name in self.site.names(folder).iter().filter(|name| month_of(name) == month) {
                std::fs::remove_file(self.site.sandbox.path(&format!("{folder}/{name}"))).unwrap();
            }
            outcome = self.site.run(&args[..1]);
        }
        outcome
    }

    fn play(&mut self, event: &Event) {
        let (month, ids) = match event {
            Event::LoseState => return self.site.lose_state(),
            Event::Repeat(_) if self.runs.is_empty() => return,
            Event::Repeat(index) => index.get(&self.runs).clone(),
            Event::Run { month, rows, .. } => {
                (*month, (0..*rows).map(|row| self.runs.len() * 11 + row).collect())
            }
        };
        let of_others = |site: &Site| {
            Vec::from_iter(site.files("out").into_iter().filter(|(path, _)| month_of(path) != month))
        };
        let others = of_others(&self.site);
        let param = format!("--set=params.month={}", MONTHS[month]);
        let resuming = [param.as_str(), "--resume"];
        self.write_source(&ids);
        let outcome = match *event {
            Event::Run { killed_at, loses_state, .. } => {
                self.site.run_until(killed_at.unwrap_or(u32::MAX), &[&param]).unwrap_or_else(|| {
                    assert_eq!(of_others(&self.site), others);
                    if loses_state {
                        self.site.lose_state();
                    }
                    self.site.run(&resuming)
                })
            }
            _ => self.site.run(&resuming),
        };
        self.clear_up_if_asked(outcome, month, &resuming).ok();
        if matches!(event, Event::Run { .. }) || !self.keys.appends {
            self.enter_in_model(month, &ids);
        }
        self.runs.push((month, ids));
        assert_eq!(of_others(&self.site), others);
        assert_eq!(self.found(), self.model);
    }
}

fn play_all(site: fn() -> Site, cases: u32) {
    let keys =
        any::<[bool; 3]>().prop_map(|[appends, partitioned, each]| Keys { appends, partitioned, each });
    let config = ProptestConfig { max_shrink_iters: 20, ..seeded(cases) };
    proptest!(config, |(keys in keys, events in prop::collection::vec(event(), 5..9))| {
        let mut history = History::new(site(), keys);
        events.iter().for_each(|event| history.play(event));
    });
}

/// How many histories to play. `SHEETWAVE_HISTORIES` asks for more.
fn cases(usual: u32) -> u32 {
    std::env::var("SHEETWAVE_HISTORIES").map_or(usual, |count| count.parse().unwrap())
}

#[test]
fn on_disk_no_row_is_lost_or_doubled_and_no_other_output_is_touched() {
    play_all(Site::on_disk, cases(12));
}

#[cfg(feature = "cloud")]
#[test]
fn in_a_bucket_no_row_is_lost_or_doubled_and_no_other_output_is_touched() {
    play_all(Site::in_bucket, cases(4));
}
