//! Looks up a formula's names, gives each part its type, and calculates the constant parts.

use std::ops::Range;

use indexmap::IndexMap;

use super::accumulator::OverRows;
use super::coerce;
use super::evaluate::{Arguments, Row, Workspace};
use super::functions::{Body, Function, Prepared, Returns};
use super::operators::Operator;
use super::parse::{Expression, Form, Formula};
use super::problem::{Mistake, Outcome};
use super::types::Type;
use crate::table::{Column, Kind, Value, name_key};
use crate::text::did_you_mean;
use crate::typing::{DecimalMark, Spelling};

/// How text in a formula spells numbers.
const FORMULA_SPELLING: Spelling = Spelling { decimal: Some(DecimalMark::Point), date_order: None };

/// How deep operators and calls may lie within each other, so that any thread's stack holds them.
const MOST_DEPTH: usize = 200;

/// What a formula's names can mean.
pub struct Scope<'a> {
    /// The columns of the rows that it is calculated for.
    pub columns: &'a [Column],
    /// The job's params.
    pub params: IndexMap<String, String>,
    /// What `NOW()` and `TODAY()` give.
    pub now: jiff::civil::DateTime,
}

/// A part of a bound formula.
pub(super) struct Node {
    pub operation: Operation,
    /// Its value, if that is the same for every row.
    pub constant: Option<Constant>,
    pub result: Type,
    /// The first column that it reads, for a failure to name.
    pub column: Option<usize>,
    pub span: Range<usize>,
}

pub(super) enum Operation {
    /// Its `constant` is all there is to it.
    Literal,
    /// A cell of the row. In a column of numbers or dates, placeholders are empty.
    Cell {
        index: usize,
        has_placeholders: bool,
    },
    /// The result of a function over rows. A mean of no values is an error where `IFERROR` waits for one.
    Total {
        index: usize,
        is_guarded: bool,
    },
    Negative(Box<Node>),
    Percent(Box<Node>),
    Chain(Box<Node>, Vec<(Operator, Node)>),
    Call(Call),
}

pub(super) struct Call {
    pub function: &'static Function,
    pub arguments: Vec<Node>,
    /// Its pattern, format or zone, if that is constant.
    pub prepared: Option<Prepared>,
}

/// A value that owns its text.
pub(super) enum Constant {
    Text(Box<str>),
    Other(Value<'static>),
}

impl Constant {
    fn new(value: Value) -> Constant {
        match value {
            Value::Text(text) => Constant::Text(text.into()),
            _ => Constant::Other(coerce::detached(value).unwrap_or(Value::Empty)),
        }
    }

    #[inline]
    pub fn value(&self) -> Value<'_> {
        match self {
            Constant::Text(text) => Value::Text(text),
            Constant::Other(value) => *value,
        }
    }
}

/// One use of a function over rows.
pub(super) struct Total {
    pub function: OverRows,
    /// What it takes from each row; nothing for `COUNT()` and `ROW()`.
    pub input: Option<Node>,
    /// The separator of `LIST`, the direction of `RANK`, or the share of `PERCENTILE`.
    pub setting: Option<Constant>,
    pub result: Type,
    /// As it was typed.
    pub text: String,
}

/// Which rows a formula is about, and so what it may use.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reach<'a> {
    /// One row.
    Row,
    /// One row, as the argument of this function over rows.
    Within(&'static str),
    /// A group of rows, which share their values in these columns.
    Group(&'a [usize]),
    /// One row, among the other rows of its table.
    Table,
}

/// Binds formulas that share their totals.
pub(super) struct Binder<'a> {
    scope: &'a Scope<'a>,
    reach: Reach<'a>,
    text: &'a str,
    is_guarded: bool,
    depth: usize,
    pub totals: Vec<Total>,
    /// The columns that are read, in order and each once.
    pub reads: Vec<usize>,
    pub reads_outside_totals: Vec<usize>,
}

type Bound<T = Node> = Result<T, Mistake>;

impl<'a> Binder<'a> {
    pub fn new(scope: &'a Scope<'a>, reach: Reach<'a>) -> Self {
        Binder {
            scope,
            reach,
            text: "",
            is_guarded: false,
            depth: 0,
            totals: Vec::new(),
            reads: Vec::new(),
            reads_outside_totals: Vec::new(),
        }
    }

    pub fn formula(&mut self, formula: &'a Formula) -> Bound {
        self.text = formula.text();
        self.node(&formula.root)
    }

    fn mistake(&self, span: &Range<usize>, message: impl std::fmt::Display) -> Mistake {
        Mistake::new(self.text, span.clone(), message)
    }

    fn node(&mut self, Expression { form, span }: &Expression) -> Bound {
        if self.depth == MOST_DEPTH {
            let message = format!("a formula has at most {MOST_DEPTH} operators and calls within each other");
            return Err(self.mistake(span, message).hint("calculate it in several steps"));
        }
        self.depth += 1;
        let node = self.form(form, span);
        self.depth -= 1;
        node
    }

    fn form(&mut self, form: &Form, span: &Range<usize>) -> Bound {
        match form {
            Form::Value(value) => Ok(Node::literal(*value, span)),
            Form::Text(text) => Ok(Node::literal(Value::Text(text), span)),
            Form::Column(name) => self.column(name, span),
            Form::Param(name) => self.param(name, span),
            Form::Negative(inner) => {
                let inner = self.node(inner)?;
                let result = inner.result.as_number();
                Ok(Node::new(Operation::Negative(Box::new(inner)), result, span))
            }
            Form::Percent(inner) => {
                Ok(Node::new(Operation::Percent(Box::new(self.node(inner)?)), Type::of(Kind::Number), span))
            }
            Form::Chain(first, rest) => self.chain(first, rest, span),
            Form::Call(function, arguments) => match function.over_rows(arguments.len()) {
                Some(over_rows) => self.total(function, over_rows, arguments, span),
                None => self.call(function, arguments, span),
            },
        }
    }

    fn find_column(&self, name: &str) -> Option<usize> {
        let key = name_key(name);
        self.scope.columns.iter().position(|column| name_key(&column.name) == key)
    }

    fn column(&mut self, name: &str, span: &Range<usize>) -> Bound {
        let Some(column) = self.find_column(name) else {
            let names: Vec<&str> = self.scope.columns.iter().map(|column| column.name.as_str()).collect();
            return Err(self
                .mistake(span, format!("there is no column {name}"))
                .hint(did_you_mean(name, &names)));
        };
        if let Err(at) = self.reads.binary_search(&column) {
            self.reads.insert(at, column);
        }
        if !matches!(self.reach, Reach::Within(_)) {
            self.reads_outside_totals.push(column);
        }
        let mut index = column;
        if let Reach::Group(by) = self.reach {
            index = by.iter().position(|&key| key == column).ok_or_else(|| {
                let typed = &self.text[span.clone()];
                self.mistake(span, format!("{typed} has a value for each row, not one for the group"))
                    .hint(format!("put it in an aggregate, such as SUM({typed}) or FIRST({typed})"))
            })?;
        }
        let Column { kind, format, .. } = &self.scope.columns[column];
        let result = Type { kind: *kind, format: format.clone() };
        let operation = Operation::Cell { index, has_placeholders: result.is_quantity() };
        Ok(Node { operation, constant: None, result, column: Some(column), span: span.clone() })
    }

    fn param(&self, name: &str, span: &Range<usize>) -> Bound {
        let params = &self.scope.params;
        let in_any_case =
            || params.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, text)| text);
        let Some(text) = params.get(name).or_else(in_any_case) else {
            let names: Vec<&String> = params.keys().collect();
            let mut hint = format!("a column goes in brackets: [{name}], and text in double quotes");
            if !names.is_empty() {
                hint += &format!("; as for params, {}", did_you_mean(name, &names));
            }
            return Err(self.mistake(span, format!("there is no param {name}")).hint(hint));
        };
        // A param is a number or a date if that gives its text back: `007` and `1.10` stay text.
        let typed = coerce::read(text, false, FORMULA_SPELLING).ok().flatten();
        let typed = typed.filter(|value| coerce::to_text(*value) == *text);
        Ok(Node::literal(typed.unwrap_or(Value::Text(text)), span))
    }

    fn chain(&mut self, first: &Expression, rest: &[(Operator, Expression)], span: &Range<usize>) -> Bound {
        let mut first = self.node(first)?;
        let mut operands = Vec::new();
        for (operator, operand) in rest {
            operands.push((*operator, self.node(operand)?));
        }
        match &mut operands[..] {
            [(operator, second)] if operator.is_comparison() => {
                self.compare_with(&mut first, second)?;
                self.compare_with(second, &mut first)?;
            }
            [(operator, _), ..] if operator.is_comparison() => {
                let mistake = self.mistake(span, "this compares the TRUE or FALSE of another comparison");
                return Err(mistake.hint("write AND(a < b, b < c), or put the first comparison in brackets"));
            }
            [(Operator::Join, _), ..] => {}
            _ => {
                for operand in operands.iter_mut().map(|(_, operand)| operand).chain([&mut first]) {
                    self.read_constant(operand, false)?;
                }
            }
        }
        let mut result = first.result.clone();
        for (operator, operand) in &operands {
            result = result.combined(*operator, &operand.result);
        }
        Ok(Node::new(Operation::Chain(Box::new(first), operands), result, span))
    }

    /// Reads `other` now if it is constant text beside a number or a date, and not for every row.
    fn compare_with(&self, subject: &mut Node, other: &mut Node) -> Bound<()> {
        if !subject.result.is_quantity() {
            return Ok(());
        }
        self.read_constant(other, subject.result.is_date())?;
        // `[amount] = "N/A"` looks for the placeholder itself.
        if let (Operation::Cell { has_placeholders, .. }, Some(Constant::Text(text))) =
            (&mut subject.operation, &other.constant)
        {
            *has_placeholders &= text.is_empty();
        }
        Ok(())
    }

    /// Turns constant text into the number or the date that it spells.
    fn read_constant(&self, node: &mut Node, wants_date: bool) -> Bound<()> {
        if let Some(Constant::Text(text)) = &node.constant {
            let read = coerce::read(text, wants_date, FORMULA_SPELLING).map_err(|_| {
                self.mistake(&node.span, format!("\"{text}\" is no one number or date"))
                    .hint("write a date as \"2024-01-31\", and a number as 1234.5")
            })?;
            if let Some(value) = read {
                *node = Node::literal(value, &node.span);
            }
        }
        Ok(())
    }

    fn call(&mut self, function: &'static Function, given: &[Expression], span: &Range<usize>) -> Bound {
        let was_guarded = self.is_guarded;
        let mut arguments = Vec::new();
        for argument in given {
            self.is_guarded =
                was_guarded || arguments.is_empty() && matches!(function.name, "IFERROR" | "ISERROR");
            arguments.push(self.node(argument)?);
        }
        self.is_guarded = was_guarded;
        match (function.name, &mut arguments[..]) {
            ("IN", [subject, others @ ..]) => {
                others.iter_mut().try_for_each(|it| self.compare_with(subject, it))?
            }
            // As in Excel's `SUM(IF(...))`, a row where the condition fails then gives the aggregate nothing.
            ("IF", [_, _]) if matches!(self.reach, Reach::Within(_)) => {
                arguments.push(Node::literal(Value::Empty, span))
            }
            _ => {}
        }
        let result = result_of(function, &arguments);
        let mut call = Call { function, arguments, prepared: None };
        if let Some((needed, prepare)) = function.prepare {
            let mut settings = needed.iter().filter_map(|&index| call.arguments.get(index));
            if settings.all(|setting| setting.constant.is_some()) {
                let prepared = without_a_row(|row| prepare(&Arguments { call: &call, row }));
                let span = &call.arguments[needed[0]].span;
                call.prepared = Some(prepared.map_err(|failure| self.mistake(span, failure.reason))?);
            }
        }
        let mut node = Node::new(Operation::Call(call), result, span);
        if let Body::Clock(read) = function.body {
            node.constant = Some(Constant::Other(read(self.scope.now)));
        }
        Ok(node)
    }

    fn total(
        &mut self,
        function: &'static Function,
        over: OverRows,
        given: &[Expression],
        span: &Range<usize>,
    ) -> Bound {
        let name = function.name;
        match self.reach {
            Reach::Row => {
                return Err(self.mistake(span, format!("{name} is about many rows, and here is only one")));
            }
            Reach::Within(outer) => {
                let mistake = self.mistake(span, format!("{name} cannot stand inside {outer}"));
                return Err(mistake.hint("add a column for it in an earlier step"));
            }
            Reach::Group(_) if over.differs_by_row() => {
                let mistake =
                    self.mistake(span, format!("{name} has a value for each row, not one for the group"));
                return Err(mistake.hint("use it in an add step"));
            }
            Reach::Group(_) | Reach::Table => {}
        }
        let (reach, is_guarded) = (self.reach, self.is_guarded);
        self.reach = Reach::Within(name);
        let arguments: Bound<Vec<Node>> = given.iter().map(|argument| self.node(argument)).collect();
        self.reach = reach;
        let mut arguments = arguments?.into_iter();
        let input = arguments.next();
        let setting = match arguments.next() {
            Some(Node { constant: None, span, .. }) => {
                return Err(
                    self.mistake(&span, format!("this argument of {name} must be the same for every row"))
                );
            }
            setting => setting.and_then(|node| node.constant),
        };
        let result = over.result(input.as_ref().map(|input| &input.result));
        let column = input.as_ref().and_then(|input| input.column);
        let text = self.text[span.clone()].to_owned();
        let index = self.totals.iter().position(|total| total.text == text).unwrap_or_else(|| {
            self.totals.push(Total { function: over, input, setting, result: result.clone(), text });
            self.totals.len() - 1
        });
        if over == OverRows::Percentile && self.totals[index].share().is_none() {
            let mistake = self.mistake(span, format!("{name} needs a share from 0 to 1"));
            return Err(mistake.hint("write the 90th percentile as 0.9 or 90%"));
        }
        Ok(Node {
            operation: Operation::Total { index, is_guarded },
            constant: None,
            result,
            column,
            span: span.clone(),
        })
    }
}

impl Formula {
    /// Fails if it names a param that the scope lacks. This needs none of its columns.
    pub fn check_params(&self, scope: &Scope) -> Result<(), Mistake> {
        let binder = Binder { text: self.text(), ..Binder::new(scope, Reach::Row) };
        for part in self.parts() {
            if let Form::Param(name) = &part.form {
                binder.param(name, &part.span)?;
            }
        }
        Ok(())
    }
}

fn result_of(function: &Function, arguments: &[Node]) -> Type {
    match function.returns {
        Returns::Always(kind) => Type::of(kind),
        Returns::From(work_out) => work_out(arguments),
        Returns::OneOf(is_result) => {
            let mut result = Type::default();
            for (index, argument) in arguments.iter().enumerate() {
                if is_result(index, arguments.len()) {
                    result = result.or(&argument.result);
                }
            }
            result
        }
    }
}

fn without_a_row<T>(calculate: impl FnOnce(&Row) -> Outcome<T>) -> Outcome<T> {
    calculate(&Row { cells: &[], totals: &[], spelling: FORMULA_SPELLING, workspace: &Workspace::default() })
}

impl Node {
    fn literal(value: Value, span: &Range<usize>) -> Node {
        // `""` is how a formula says "no value", so it leaves a result's type alone.
        let kind = if value == Value::Text("") { Kind::Empty } else { value.cell(&mut String::new()).kind };
        let constant = Some(Constant::new(value));
        Node {
            operation: Operation::Literal,
            constant,
            result: Type::of(kind),
            column: None,
            span: span.clone(),
        }
    }

    /// A node with operands. If they are constant, it is calculated now; a failure waits for a
    /// row, since the node may be in a branch that no row takes.
    fn new(operation: Operation, result: Type, span: &Range<usize>) -> Node {
        let operands: Vec<&Node> = match &operation {
            Operation::Negative(inner) | Operation::Percent(inner) => vec![inner],
            Operation::Chain(first, rest) => {
                [&**first].into_iter().chain(rest.iter().map(|(_, node)| node)).collect()
            }
            Operation::Call(call) => call.arguments.iter().collect(),
            _ => Vec::new(),
        };
        let column = operands.iter().find_map(|operand| operand.column);
        let is_constant = operands.iter().all(|operand| operand.constant.is_some());
        let mut node = Node { operation, constant: None, result, column, span: span.clone() };
        if is_constant {
            let constant = without_a_row(|row| node.value(row).map(Constant::new)).ok();
            node.constant = constant.filter(|it| !matches!(it, Constant::Text(text) if text.len() > 1 << 16));
        }
        node
    }
}
