//! A plain model of the steps, on tables that are held whole.

use std::cmp::Ordering;

/// Numbers are in hundredths.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Empty,
    Number(i64),
    Text(String),
}

pub type Row = Vec<Value>;

/// The name of a column of numbers starts with `n`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Table {
    pub names: Vec<String>,
    pub rows: Vec<Row>,
}

impl Value {
    pub fn number(&self) -> i64 {
        if let Value::Number(number) = self { *number } else { 0 }
    }

    pub fn spelt(&self) -> String {
        match self {
            Value::Empty => String::new(),
            Value::Number(number) => (*number as f64 / 100.0).to_string(),
            Value::Text(text) => text.clone(),
        }
    }

    fn order(&self, other: &Value, is_descending: bool) -> Ordering {
        // Letters first, then accents; case makes no difference.
        let words = |text: &str| (text.to_lowercase().replace('é', "e"), text.to_lowercase());
        let order = match (self, other) {
            (Value::Empty, _) | (_, Value::Empty) => {
                return (*self == Value::Empty).cmp(&(*other == Value::Empty));
            }
            (Value::Text(one), Value::Text(another)) => words(one).cmp(&words(another)),
            _ => self.number().cmp(&other.number()),
        };
        if is_descending { order.reverse() } else { order }
    }
}

fn key(row: &Row, columns: &[usize]) -> Row {
    columns.iter().map(|&column| row[column].clone()).collect()
}

fn sum(rows: &[Row], column: usize) -> Value {
    Value::Number(rows.iter().map(|row| row[column].number()).sum())
}

impl Table {
    pub fn sort(&mut self, by: &[(usize, bool)]) {
        self.rows.sort_by(|a, b| {
            let orders = by.iter().map(|&(column, is_descending)| a[column].order(&b[column], is_descending));
            orders.fold(Ordering::Equal, Ordering::then)
        });
    }

    pub fn top(&mut self, count: usize, per: &[usize]) {
        let mut seen: Vec<Row> = Vec::new();
        self.rows.retain(|row| {
            seen.push(key(row, per));
            seen.iter().filter(|other| **other == key(row, per)).count() <= count
        });
    }

    /// Each key with its rows, in order of first appearance.
    fn groups(&self, by: &[usize]) -> Vec<(Row, Vec<Row>)> {
        let mut groups: Vec<(Row, Vec<Row>)> = Vec::new();
        for row in &self.rows {
            match groups.iter_mut().find(|(other, _)| *other == key(row, by)) {
                Some((_, rows)) => rows.push(row.clone()),
                None => groups.push((key(row, by), vec![row.clone()])),
            }
        }
        groups
    }

    fn names_of(&self, columns: &[usize]) -> Vec<String> {
        columns.iter().map(|&column| self.names[column].clone()).collect()
    }

    /// Adds a column whose value for each row follows from the rows of its key and its position among them.
    pub fn add(&mut self, name: &str, per: &[usize], value: impl Fn(&[Row], usize) -> Value) {
        let groups = self.groups(per);
        let mut seen = vec![0; groups.len()];
        for row in &mut self.rows {
            let group = groups.iter().position(|(other, _)| *other == key(row, per)).unwrap();
            row.push(value(&groups[group].1, seen[group]));
            seen[group] += 1;
        }
        self.names.push(name.to_owned());
    }

    /// The sum of a column and the number of rows, under two new `names`.
    pub fn group(&mut self, by: &[usize], summed: usize, names: [String; 2]) {
        let mut groups = self.groups(by);
        if by.is_empty() && groups.is_empty() {
            groups.push(Default::default());
        }
        let row = |(key, rows): (Row, Vec<Row>)| {
            [key, vec![sum(&rows, summed), Value::Number(100 * rows.len() as i64)]].concat()
        };
        *self = Table {
            names: [self.names_of(by), names.to_vec()].concat(),
            rows: groups.into_iter().map(row).collect(),
        };
    }

    pub fn pivot(&mut self, column: usize, by: &[usize], summed: usize) {
        let values: Vec<Value> = self.groups(&[column]).into_iter().map(|(key, _)| key[0].clone()).collect();
        let mut pivoted = Table { names: self.names_of(by), rows: Vec::new() };
        let name = |value: &Value| if *value == Value::Empty { "(empty)".to_owned() } else { value.spelt() };
        pivoted.names.extend(values.iter().map(name));
        for (mut row, rows) in self.groups(by) {
            for value in &values {
                let own: Vec<Row> = rows.iter().filter(|row| row[column] == *value).cloned().collect();
                row.push(if own.is_empty() { Value::Empty } else { sum(&own, summed) });
            }
            pivoted.rows.push(row);
        }
        *self = pivoted;
    }

    /// Joins the second column of `other`, under a new `name`, where its first is this table's `column`.
    pub fn join(&mut self, column: usize, other: &Table, kind: &str, name: &str) {
        let matches = |row: &Row, partner: &Row| row[column] != Value::Empty && row[column] == partner[0];
        let mut rows = Vec::new();
        for row in &self.rows {
            let partners: Vec<&Row> = other.rows.iter().filter(|partner| matches(row, partner)).collect();
            match kind {
                "anti" if partners.is_empty() => rows.push(row.clone()),
                "anti" => {}
                "left" | "full" if partners.is_empty() => {
                    rows.push([row.clone(), vec![Value::Empty]].concat())
                }
                _ => rows
                    .extend(partners.iter().map(|partner| [row.clone(), vec![partner[1].clone()]].concat())),
            }
        }
        for partner in &other.rows {
            if kind == "full" && !self.rows.iter().any(|row| matches(row, partner)) {
                let mut row = vec![Value::Empty; self.names.len()];
                row[column] = partner[0].clone();
                rows.push([row, vec![partner[1].clone()]].concat());
            }
        }
        self.rows = rows;
        if kind != "anti" {
            self.names.push(name.to_owned());
        }
    }

    /// Compares two tables that each have a distinct key and one value.
    pub fn compare(&mut self, old: &Table) {
        let change = |word: &str, row: &Row, before: &Value| {
            vec![Value::Text(word.to_owned()), row[0].clone(), row[1].clone(), before.clone()]
        };
        let mut rows = Vec::new();
        let mut has_changed = false;
        for row in &self.rows {
            match old.rows.iter().find(|before| before[0] == row[0]) {
                None => rows.push(change("added", row, &Value::Empty)),
                Some(before) if before[1] != row[1] => {
                    rows.push(change("changed", row, &before[1]));
                    has_changed = true;
                }
                Some(_) => {}
            }
        }
        let removed = old.rows.iter().filter(|before| !self.rows.iter().any(|row| row[0] == before[0]));
        rows.extend(removed.map(|before| change("removed", before, &before[1])));
        self.names = vec![
            "change".to_owned(),
            self.names[0].clone(),
            self.names[1].clone(),
            format!("{} (before)", self.names[1]),
        ];
        self.rows = rows;
        if !has_changed {
            self.keep(&[0, 1, 2]);
        }
    }

    pub fn keep(&mut self, columns: &[usize]) {
        *self = Table {
            names: self.names_of(columns),
            rows: self.rows.iter().map(|row| key(row, columns)).collect(),
        };
    }
}
