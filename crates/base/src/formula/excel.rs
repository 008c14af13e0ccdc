//! Spells a bound formula as a workbook's file has it, so that Excel gets the result that we did.

use super::bind::{Call, Constant, Node, Operation};
use super::coerce;
use super::editing::in_quotes;
use super::evaluate::RowFormula;
use super::functions::{Origin, Returns};
use super::operators::Operator;
use super::problem::Mistake;
use crate::table::{Column, FormulaPiece, Kind, SheetFormula, Value};

/// The longest text that Excel takes within a formula.
const MOST_TEXT_UNITS: usize = 255;

impl RowFormula {
    /// The formula for Excel, with params as constants. `columns` are those that it was bound to.
    ///
    /// `IN` becomes an `OR`; any other function that Excel lacks is a mistake.
    pub fn for_excel(&self, columns: &[Column]) -> Result<SheetFormula, Mistake> {
        let mut speller = Speller { text: &self.text, columns, pieces: Vec::new() };
        speller.node(&self.root, Place::Result)?;
        Ok(SheetFormula(speller.pieces))
    }
}

/// What a value is used as, where Excel would treat it in another way than we do.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    /// The whole formula's result: Excel shows an empty cell there as 0.
    Result,
    /// Text: Excel spells a date as its serial.
    Text,
    /// A condition of `AND` or `OR`: Excel passes over an empty cell.
    Condition,
    Other,
}

struct Speller<'a> {
    text: &'a str,
    columns: &'a [Column],
    pieces: Vec<FormulaPiece>,
}

type Spelt = Result<(), Mistake>;

impl Speller<'_> {
    fn put(&mut self, text: &str) {
        match self.pieces.last_mut() {
            Some(FormulaPiece::Text(last)) => last.push_str(text),
            _ => self.pieces.push(FormulaPiece::Text(text.to_owned())),
        }
    }

    /// Spells `pattern`, with `node` in place of each `_`.
    fn fill(&mut self, pattern: &str, node: &Node) -> Spelt {
        for (index, piece) in pattern.split('_').enumerate() {
            if index > 0 {
                self.node(node, Place::Other)?;
            }
            self.put(piece);
        }
        Ok(())
    }

    fn node(&mut self, node: &Node, place: Place) -> Spelt {
        match (&node.operation, place, node.result.kind) {
            (_, Place::Text, Kind::Date) => self.fill(r#"TEXT(_,"yyyy-mm-dd;;")"#, node),
            (_, Place::Text, Kind::DateTime) => self.fill(r#"TEXT(_,"yyyy-mm-dd\Thh:mm:ss;;")"#, node),
            (_, Place::Text, Kind::Time) => self.fill(r#"TEXT(_,"hh:mm:ss")"#, node),
            (Operation::Cell { .. }, Place::Result, _) => self.fill(r#"IF(_="","",_)"#, node),
            (Operation::Cell { .. }, Place::Condition, _) => self.fill("NOT(NOT(_))", node),
            (Operation::Cell { index, .. }, ..) => {
                self.pieces.push(FormulaPiece::Column(self.columns[*index].name.clone()));
                Ok(())
            }
            (Operation::Literal | Operation::Total { .. }, ..) => self.constant(node),
            (Operation::Negative(inner), ..) => {
                self.put("-");
                self.operand(inner, u8::MAX, Place::Other)
            }
            (Operation::Percent(inner), ..) => {
                self.operand(inner, u8::MAX, Place::Other)?;
                self.put("%");
                Ok(())
            }
            (Operation::Chain(first, rest), ..) => {
                let precedence = rest[0].0.precedence();
                let place = if rest[0].0 == Operator::Join { Place::Text } else { Place::Other };
                self.operand(first, precedence, place)?;
                for (operator, operand) in rest {
                    self.put(operator.symbol());
                    self.operand(operand, precedence, place)?;
                }
                Ok(())
            }
            (Operation::Call(call), ..) => self.call(node, call, place),
        }
    }

    /// A node beside an operator, in brackets unless its own operators bind tighter.
    fn operand(&mut self, node: &Node, precedence: u8, place: Place) -> Spelt {
        let needs_brackets =
            matches!(&node.operation, Operation::Chain(_, rest) if rest[0].0.precedence() <= precedence);
        self.put(if needs_brackets { "(" } else { "" });
        self.node(node, place)?;
        self.put(if needs_brackets { ")" } else { "" });
        Ok(())
    }

    fn constant(&mut self, node: &Node) -> Spelt {
        let spelt = match node.constant.as_ref().map_or(Value::Empty, Constant::value) {
            Value::Empty => String::new(),
            Value::Text(text) if text.encode_utf16().count() > MOST_TEXT_UNITS => {
                let message =
                    format!("Excel takes at most {MOST_TEXT_UNITS} characters of text in a formula");
                return Err(Mistake::new(self.text, node.span.clone(), message));
            }
            Value::Text(text) => in_quotes(text),
            value @ Value::Boolean(_) => coerce::to_text(value),
            // A workbook may count its days from 1904, so a date is not spelt as a serial.
            value @ Value::Date(_) => format!("DATE({})", coerce::to_text(value).replace('-', ",")),
            value @ Value::DateTime(moment) => {
                let date = coerce::to_text(value)[..10].replace('-', ",");
                format!("(DATE({date})+{}/86400)", moment.nanos as f64 / 1e9)
            }
            value => coerce::to_text(Value::Number(coerce::serial(value))),
        };
        self.put(&spelt);
        Ok(())
    }

    fn call(&mut self, node: &Node, Call { function, arguments, .. }: &Call, place: Place) -> Spelt {
        match function.origin {
            Origin::Ours if function.name == "IN" => return self.any_of(&arguments[0], &arguments[1..]),
            Origin::Ours => {
                return Err(Mistake::new(
                    self.text,
                    node.span.clone(),
                    format!("Excel has no {}", function.name),
                ));
            }
            Origin::NewerExcel => self.put("_xlfn."),
            Origin::Excel => {}
        }
        self.put(function.name);
        self.put("(");
        let mut names = function.argument_names().filter(|name| *name != "...");
        let mut name = "";
        for (index, argument) in arguments.iter().enumerate() {
            name = names.next().unwrap_or(name);
            self.put(if index > 0 { "," } else { "" });
            let place = match (function.returns, name) {
                (_, "[holiday]") if index + 1 < arguments.len() => {
                    self.holidays(&arguments[index..])?;
                    break;
                }
                (Returns::OneOf(is_result), _)
                    if place == Place::Result && is_result(index, arguments.len()) =>
                {
                    place
                }
                (_, "text" | "within" | "find" | "other") if function.name != "VALUE" => Place::Text,
                _ if matches!(function.name, "AND" | "OR") => Place::Condition,
                _ => Place::Other,
            };
            self.node(argument, place)?;
        }
        self.put(")");
        Ok(())
    }

    fn any_of(&mut self, value: &Node, choices: &[Node]) -> Spelt {
        for (index, choice) in choices.iter().enumerate() {
            self.put(if index == 0 { "OR(" } else { "," });
            self.operand(value, 0, Place::Other)?;
            self.put("=");
            self.operand(choice, 0, Place::Other)?;
        }
        self.put(")");
        Ok(())
    }

    /// Several holidays, as the one array that Excel takes: days from a date, since an array holds only constants.
    fn holidays(&mut self, holidays: &[Node]) -> Spelt {
        let mut days = Vec::new();
        for holiday in holidays {
            let moment =
                holiday.constant.as_ref().and_then(|it| coerce::moment(it.value(), Default::default()).ok());
            let message = "Excel takes several holidays only if each is a fixed date";
            days.push(
                moment
                    .ok_or_else(|| Mistake::new(self.text, holiday.span.clone(), message))?
                    .days
                    .to_string(),
            );
        }
        self.put(&format!("DATE(1970,1,1)+{{{}}}", days.join(",")));
        Ok(())
    }
}
