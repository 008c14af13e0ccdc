//! Puts a field together from its stored columns: a plain value, or JSON if it is nested.

use std::ops::Range;

use parquet::basic::{ConvertedType, Repetition};
use parquet::schema::types::Type;

use super::leaf::Leaf;
use crate::diagnostic::{Error, Result};
use crate::source::building::Building;
use crate::source::json::DEEPEST;
use crate::table::Kind;

/// A field, and the stored columns that hold it.
pub struct Shape {
    pub leaves: Range<usize>,
    form: Form,
}

enum Form {
    Value,
    /// Null unless its first column is defined to this level.
    Optional(i16, Box<Shape>),
    /// A list or, between braces, a map.
    Repeated {
        levels: Levels,
        brackets: [char; 2],
        item: Box<Shape>,
    },
    Struct(Vec<(String, Shape)>),
    /// A map's key and value.
    Entry(Box<[Shape; 2]>),
}

/// How many optional or repeated fields lie on the path to a field, how many repeated ones, and
/// how many in all.
#[derive(Clone, Copy, Default)]
pub struct Levels {
    definition: i16,
    repetition: i16,
    depth: usize,
}

impl Levels {
    fn within(self, field: &Type) -> Result<Levels> {
        if self.depth == DEEPEST {
            return Err(Error::failed(format!("the fields are nested deeper than the limit of {DEEPEST}")));
        }
        Ok(Levels {
            definition: self.definition + i16::from(repetition(field) != Repetition::REQUIRED),
            repetition: self.repetition + i16::from(repetition(field) == Repetition::REPEATED),
            depth: self.depth + 1,
        })
    }
}

fn repetition(field: &Type) -> Repetition {
    let info = field.get_basic_info();
    if info.has_repetition() { info.repetition() } else { Repetition::REQUIRED }
}

impl Shape {
    /// The shape of a field whose first stored column is `first`.
    pub fn of(field: &Type, outer: Levels, first: usize) -> Result<Shape> {
        let levels = outer.within(field)?;
        let inner = Shape::bare(field, levels, first)?;
        Ok(match repetition(field) {
            Repetition::REQUIRED => inner,
            Repetition::OPTIONAL => Shape {
                leaves: inner.leaves.clone(),
                form: Form::Optional(levels.definition, Box::new(inner)),
            },
            Repetition::REPEATED => inner.repeated(levels),
        })
    }

    fn repeated(self, levels: Levels) -> Shape {
        let brackets = if matches!(self.form, Form::Entry(_)) { ['{', '}'] } else { ['[', ']'] };
        Shape { leaves: self.leaves.clone(), form: Form::Repeated { levels, brackets, item: Box::new(self) } }
    }

    /// The shape of a field that is there, once.
    fn bare(field: &Type, levels: Levels, first: usize) -> Result<Shape> {
        if field.is_primitive() {
            return Ok(Shape { leaves: first..first + 1, form: Form::Value });
        }
        let annotation = field.get_basic_info().converted_type();
        if let [child] = field.get_fields()
            && repetition(child) == Repetition::REPEATED
            && matches!(annotation, ConvertedType::LIST | ConvertedType::MAP | ConvertedType::MAP_KEY_VALUE)
        {
            let levels = levels.within(child)?;
            return Ok(Shape::item(child, annotation == ConvertedType::LIST, levels, first)?.repeated(levels));
        }
        let (mut fields, mut end) = (Vec::new(), first);
        for child in field.get_fields() {
            let shape = Shape::of(child, levels, end)?;
            end = shape.leaves.end;
            fields.push((child.name().to_owned(), shape));
        }
        Ok(Shape { leaves: first..end, form: Form::Struct(fields) })
    }

    /// The shape of one item, from the repeated field inside a list or a map.
    fn item(repeated: &Type, of_list: bool, levels: Levels, first: usize) -> Result<Shape> {
        // Older writers have no wrapper around a list's element, and show it by these names.
        let is_element = repeated.name() == "array" || repeated.name().ends_with("_tuple");
        match if repeated.is_group() { repeated.get_fields() } else { &[] } {
            [element] if !is_element => Shape::of(element, levels, first),
            [key, value] if !of_list => {
                let key = Shape::of(key, levels, first)?;
                let value = Shape::of(value, levels, key.leaves.end)?;
                Ok(Shape { leaves: first..value.leaves.end, form: Form::Entry(Box::new([key, value])) })
            }
            _ => Shape::bare(repeated, levels, first),
        }
    }

    /// Adds this field's next value to a row.
    #[inline]
    pub fn push(&self, column: usize, leaves: &mut [Leaf], building: &mut Building) {
        let present = match &self.form {
            Form::Optional(level, _) if self.skip_if_absent(*level, leaves) => {
                return building.batch.rows.push_empty();
            }
            Form::Optional(_, inner) => inner,
            _ => self,
        };
        if !matches!(present.form, Form::Value) {
            return building.push(column, |out| {
                present.write_json(leaves, out);
                Some(Kind::Json)
            });
        }
        let leaf = &mut leaves[self.leaves.start];
        match leaf.take_text() {
            Some(bytes) => building.push_text(column, bytes),
            None => building.push(column, |out| leaf.take(out)),
        }
    }

    #[inline]
    fn skip_if_absent(&self, level: i16, leaves: &mut [Leaf]) -> bool {
        let leaves = &mut leaves[self.leaves.clone()];
        let absent = !leaves.first().is_some_and(|leaf| leaf.is_defined(level));
        if absent {
            leaves.iter_mut().for_each(Leaf::skip);
        }
        absent
    }

    fn write_json(&self, leaves: &mut [Leaf], out: &mut String) {
        match &self.form {
            Form::Optional(level, _) if self.skip_if_absent(*level, leaves) => out.push_str("null"),
            Form::Optional(_, inner) => inner.write_json(leaves, out),
            Form::Value => {
                let mut text = String::new();
                match leaves[self.leaves.start].take(&mut text) {
                    Some(Kind::Empty) => out.push_str("null"),
                    Some(kind) if kind.is_numeric() || matches!(kind, Kind::Boolean | Kind::Json) => {
                        out.push_str(&text)
                    }
                    _ => out.push_str(&string(text)),
                }
            }
            Form::Repeated { levels, brackets, item } => {
                out.push(brackets[0]);
                let mut more = !self.skip_if_absent(levels.definition, leaves);
                while more {
                    item.write_json(leaves, out);
                    more = leaves[self.leaves.start].repeats(levels.repetition);
                    out.extend(more.then_some(','));
                }
                out.push(brackets[1]);
            }
            Form::Struct(fields) => {
                out.push('{');
                for (index, (name, field)) in fields.iter().enumerate() {
                    out.extend([if index == 0 { "" } else { "," }, &string(name.clone()), ":"]);
                    field.write_json(leaves, out);
                }
                out.push('}');
            }
            Form::Entry(pair) => {
                let mut key = String::new();
                pair[0].write_json(leaves, &mut key);
                out.extend([&if key.starts_with('"') { key } else { string(key) }, ":"]);
                pair[1].write_json(leaves, out);
            }
        }
    }
}

fn string(text: String) -> String {
    serde_json::Value::String(text).to_string()
}
