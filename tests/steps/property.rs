//! Random tables and step lists give what a plain model gives, with so little memory that every step spills.

use proptest::prelude::*;

use crate::common::{Sandbox, seeded};
use crate::model::{Row, Table, Value};
use crate::plan_and_run;

const WORDS: [&str; 7] = ["a", "A", "b", "e", "é", "ea", "Z"];
/// The files that the first link's rows are spread over, so that they come in several batches.
const FILES: usize = 4;

fn word() -> impl Strategy<Value = Value> {
    prop_oneof![1 => Just(Value::Empty), 8 => prop::sample::select(&WORDS[..]).prop_map(|it| Value::Text(it.into()))]
}

fn number(most: i64) -> impl Strategy<Value = Value> {
    prop_oneof![1 => Just(Value::Empty), 12 => (-most..most).prop_map(|halves| Value::Number(50 * halves))]
}

/// Rows as a file has them. Every other row spells its numbers with a zero at the end.
fn csv(rows: &[Row], names: &str) -> String {
    let mut text = format!("line,{names}\n");
    for (index, row) in rows.iter().enumerate() {
        let spelt = |value: &Value| match value {
            Value::Number(number) if index % 2 == 0 => format!("{:.2}", *number as f64 / 100.0),
            other => other.spelt(),
        };
        text += &format!("{index},{}\n", row.iter().map(spelt).collect::<Vec<_>>().join(","));
    }
    text
}

/// Applies the step that `dice` pick to `table`, and spells it for the job. `None` if it does not fit the table.
fn step(table: &mut Table, other: &Table, dice: [usize; 5], position: usize) -> Option<String> {
    let [kind, first, second, third, option] = dice;
    let numbers: Vec<usize> = (0..table.names.len()).filter(|&at| table.names[at].starts_with('n')).collect();
    let (number, another) = (*numbers.get(first % numbers.len().max(1))?, numbers[third % numbers.len()]);
    let mut columns = vec![second % table.names.len(), third % table.names.len()];
    columns.dedup();
    let some = &columns[..columns.len().min(option % 3)];
    let names = table.names.clone();
    let list = |columns: &[usize]| format!("{:?}", Vec::from_iter(columns.iter().map(|&at| &names[at])));
    let (n, new) = (&names[number], format!("n_{position}"));
    Some(match kind % 12 {
        0 => {
            table.sort(&Vec::from_iter(columns.iter().map(|at| (*at, some.contains(at)))));
            format!("sort = {}, descending = {}", list(&columns), list(some))
        }
        1 => {
            table.top(1, &columns);
            format!("distinct = {}", list(&columns))
        }
        2 => {
            table.rows.reverse();
            table.top(1, &columns);
            table.rows.reverse();
            format!("distinct = {}, keep = 'last'", list(&columns))
        }
        3 => {
            table.top(2 + first % 9, some);
            format!("top = {}, per = {}", 2 + first % 9, list(some))
        }
        4 | 5 => {
            table.group(some, number, [new.clone(), format!("{new}c")]);
            format!("group = {}, values = {{ {new} = 'SUM([{n}])', {new}c = 'COUNT()' }}", list(some))
        }
        6 if !some.contains(&another)
            && !table.rows.is_empty()
            && !names.iter().any(|name| !name.starts_with(['n', 'w'])) =>
        {
            table.pivot(another, some, number);
            format!("pivot = '{}', by = {}, value = 'SUM([{n}])'", names[another], list(some))
        }
        7 | 8 => {
            let kind = ["left", "inner", "full", "anti"][option % 4];
            table.join(number, other, kind, &new);
            let columns = format!("[{{ name = '{new}', column = 'n2' }}]");
            format!("join = 'b', on = {{ {n} = 'n1' }}, kind = '{kind}', many = true, columns = {columns}")
        }
        9 if names.iter().filter(|name| ["n1", "n2"].contains(&name.as_str())).count() == 2 => {
            table.keep(&["n1", "n2"].map(|wanted| names.iter().position(|name| name == wanted).unwrap()));
            table.top(1, &[0]);
            let mut old = other.clone();
            old.top(1, &[0]);
            table.compare(&old);
            return Some(
                "{ select = ['n1', 'n2'] }, { distinct = 'n1' }, { compare = 'old', on = 'n1' }".to_owned(),
            );
        }
        10 => {
            table.rows.retain(|row| row[number].number() + 300 >= row[another].number());
            format!("filter = '[{n}] + 3 >= [{}]'", names[another])
        }
        11 => {
            let sum = |rows: &[Row]| rows.iter().map(|row| row[number].number()).sum::<i64>();
            table.add(&new, some, |rows, at| Value::Number(sum(rows) - 2 * sum(&rows[..=at])));
            format!("add = '{new}', formula = 'SUM([{n}]) - 2 * RUNNING([{n}])', per = {}", list(some))
        }
        _ => return None,
    })
    .map(|keys| format!("{{ {keys} }}"))
}

/// The table in the files that a run wrote.
fn written(sandbox: &Sandbox) -> Table {
    let mut table = Table::default();
    for name in sandbox.files("out").iter().filter(|name| name.ends_with(".csv")) {
        let text = sandbox.read(&format!("out/{name}"));
        let mut lines = text.lines();
        table.names = lines.next().unwrap().split(',').map(str::to_owned).collect();
        let value = |text: &str| match text.parse::<f64>() {
            _ if text.is_empty() || text == "\"\"" => Value::Empty,
            Ok(number) => Value::Number((number * 100.0).round() as i64),
            Err(_) => Value::Text(text.to_owned()),
        };
        table.rows.extend(lines.map(|line| line.split(',').map(value).collect()));
    }
    table
}

fn bytes(sandbox: &Sandbox) -> Vec<Vec<u8>> {
    let names = sandbox.files("out").into_iter().filter(|name| name.ends_with(".csv"));
    let bytes = names.map(|name| sandbox.bytes(&format!("out/{name}"))).collect();
    std::fs::remove_dir_all(sandbox.path("out")).unwrap();
    bytes
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn steps_agree_with_the_model_on_any_number_of_threads_and_shards(
        rows in prop::collection::vec((word(), number(20), number(4)), 0..150),
        others in prop::collection::vec((number(20), number(4)), 0..60),
        dice in prop::collection::vec(prop::array::uniform5(0..1000_usize), 1..5),
    ) {
        let rows: Vec<Row> = rows.into_iter().map(|(word, one, another)| vec![word, one, another]).collect();
        let mut table = Table { names: ["w", "n1", "n2"].map(String::from).to_vec(), rows: rows.clone() };
        let other = Table { rows: others.into_iter().map(<[Value; 2]>::from).map(Vec::from).collect(), ..Table::default() };
        let mut steps = Vec::new();
        for (position, dice) in dice.into_iter().enumerate() {
            steps.extend(step(&mut table, &other, dice, position));
        }

        let sandbox = Sandbox::with(&[("b.csv", &csv(&other.rows, "n1,n2"))]);
        for file in 0..FILES {
            let part = &rows[file * rows.len() / FILES..(file + 1) * rows.len() / FILES];
            sandbox.write(&format!("a{file}.csv"), csv(part, "w,n1,n2"));
        }
        let numbers = "{ name = 'n1', type = 'decimal' }, { name = 'n2', type = 'decimal' }";
        sandbox.write("job.toml", format!(
            "[output]\npath = 'out/{{n}}.csv'\nmax_records = 60\n[workspace]\nstep_memory = '1K'\n\
             [[link]]\nsource = 'a?.csv'\nheader = true\ncolumns = ['w', {numbers}]\nsteps = [{}]\n\
             [[link]]\nsource = 'b.csv'\nwrite = false\ncolumns = [{numbers}]\n\
             [[link]]\nname = 'old'\nfrom = 'b'\nwrite = false\nsteps = [{{ distinct = 'n1' }}]",
            steps.join(", ")
        ));
        let link = plan_and_run(&sandbox, 0)["links"][0].clone();
        prop_assert_eq!(&written(&sandbox), &table, "{:?}", steps);
        let count = |key: &str| link[key].as_u64().unwrap_or(0);
        prop_assert_eq!(count("read") + count("added"), count("written") + count("left_out"));

        let expected = bytes(&sandbox);
        for (shard, threads) in [("0/2", "1"), ("1/2", "8")] {
            let arguments = ["run", "job.toml", "--shard", shard, "--run-id", "r", "--set", "workspace.step_memory=64M"];
            let run = sandbox.command(&arguments).env("RAYON_NUM_THREADS", threads).output().unwrap();
            prop_assert!(run.status.success(), "{}", String::from_utf8_lossy(&run.stderr));
        }
        prop_assert_eq!(bytes(&sandbox), expected, "{:?}", steps);
    }
}
