//! From a formula's text to its tree, with Excel's precedence.

use std::ops::Range;

use super::functions::{self, Function};
use super::operators::Operator;
use super::problem::Mistake;
use super::tokens::{Token, tokens};
use crate::table::{Cell, Decimal, Kind, Number, Value};
use crate::text::grouped;

/// Excel's limits too.
const MOST_CHARACTERS: usize = 8192;
const MOST_NESTING: usize = 64;

/// A formula whose syntax and functions are right. Its columns and params are not yet looked up.
#[derive(Clone, Debug)]
pub struct Formula {
    text: String,
    pub(super) root: Expression,
}

#[derive(Clone, Debug)]
pub(super) struct Expression {
    pub form: Form,
    pub span: Range<usize>,
}

#[derive(Clone, Debug)]
pub(super) enum Form {
    /// A number, `TRUE`, `FALSE`, or the empty value of an argument that is left out.
    Value(Value<'static>),
    Text(String),
    Column(String),
    Param(String),
    Negative(Box<Expression>),
    Percent(Box<Expression>),
    /// Operators of one precedence, from left to right. A list keeps a long sum from being a deep tree.
    Chain(Box<Expression>, Vec<(Operator, Expression)>),
    Call(&'static Function, Vec<Expression>),
}

impl Formula {
    /// Parses a formula, with or without its leading `=`.
    pub fn parse(text: &str) -> Result<Formula, Mistake> {
        if let Some((at, _)) = text.char_indices().nth(MOST_CHARACTERS) {
            let message = format!("a formula has at most {} characters", grouped(MOST_CHARACTERS as u64));
            return Err(Mistake::new(text, at..text.len(), message).hint("calculate it in several steps"));
        }
        let mut parser = Parser { text, tokens: tokens(text), next: 0, depth: 0 };
        parser.take(&Token::Operator(Operator::Equal));
        let root = parser.expression(0)?;
        if *parser.peek() != Token::End {
            return Err(parser.unexpected("an operator"));
        }
        Ok(Formula { text: text.to_owned(), root })
    }

    /// As it was typed.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The columns that it names, as often as it names them.
    pub fn columns(&self) -> Vec<&str> {
        let names = self.forms().filter_map(|form| match form {
            Form::Column(name) => Some(name.as_str()),
            _ => None,
        });
        names.collect()
    }

    /// The params that it names.
    pub fn params(&self) -> Vec<&str> {
        let names = self.forms().filter_map(|form| match form {
            Form::Param(name) => Some(name.as_str()),
            _ => None,
        });
        names.collect()
    }

    /// Whether it calls a function, which is named in capitals.
    pub fn calls(&self, name: &str) -> bool {
        self.forms().any(|form| matches!(form, Form::Call(function, _) if function.name == name))
    }

    /// Whether it has an aggregate or `RANK`, and so has no result until all rows are known.
    pub fn needs_all_rows(&self) -> bool {
        let needs = |form: &Form| match form {
            Form::Call(function, given) => {
                function.over_rows(given.len()).is_some_and(|it| it.needs_all_rows())
            }
            _ => false,
        };
        self.forms().any(needs)
    }

    fn forms(&self) -> impl Iterator<Item = &Form> {
        self.parts().into_iter().map(|part| &part.form)
    }

    /// Every part of it, from left to right.
    pub(super) fn parts(&self) -> Vec<&Expression> {
        let mut parts = Vec::new();
        let mut waiting = vec![&self.root];
        while let Some(part) = waiting.pop() {
            parts.push(part);
            match &part.form {
                Form::Negative(inner) | Form::Percent(inner) => waiting.push(inner),
                Form::Chain(first, rest) => {
                    waiting.extend(rest.iter().rev().map(|(_, operand)| operand));
                    waiting.push(first);
                }
                Form::Call(_, arguments) => waiting.extend(arguments.iter().rev()),
                _ => {}
            }
        }
        parts
    }
}

struct Parser<'a> {
    text: &'a str,
    tokens: Vec<(Token<'a>, Range<usize>)>,
    next: usize,
    depth: usize,
}

type Parsed<T = Expression> = Result<T, Mistake>;

impl<'a> Parser<'a> {
    fn peek(&self) -> &Token<'a> {
        &self.tokens[self.next].0
    }

    fn next_span(&self) -> Range<usize> {
        self.tokens[self.next].1.clone()
    }

    /// From `start` to the end of the last token that was taken.
    fn span_from(&self, start: usize) -> Range<usize> {
        start..self.tokens[self.next - 1].1.end
    }

    fn take(&mut self, token: &Token) -> bool {
        let is_next = self.peek() == token;
        self.next += usize::from(is_next);
        is_next
    }

    fn close(&mut self, sign: char, expected: &str) -> Parsed<()> {
        if self.take(&Token::Sign(sign)) { Ok(()) } else { Err(self.unexpected(expected)) }
    }

    fn unexpected(&self, expected: &str) -> Mistake {
        let found = &self.text[self.next_span()];
        let message = match self.peek() {
            Token::End if self.text.trim().is_empty() => "the formula is empty".to_owned(),
            Token::End => format!("the formula ends where {expected} should be"),
            Token::Unclosed(closing) => format!("the closing {closing} is missing"),
            _ => format!("{found} stands where {expected} should be"),
        };
        let mistake = Mistake::new(self.text, self.next_span(), message);
        let name_before = match self.tokens[..self.next].last() {
            Some((Token::Name(name), _)) => Some(name),
            _ => None,
        };
        match self.peek() {
            _ if name_before.is_some_and(|name| name.eq_ignore_ascii_case("if")) => {
                mistake.hint("write IF(condition, then, else)")
            }
            Token::Sign(';') => mistake.hint("arguments are separated by commas, and decimals by a point"),
            Token::Sign('\'' | '“' | '”' | '„' | '‘' | '’') => {
                mistake.hint("text goes in straight double quotes")
            }
            Token::Sign('!') => mistake.hint("\"is not equal to\" is <>"),
            Token::Sign('{') => mistake.hint("a param is named without braces in a formula"),
            Token::Operator(Operator::Equal) => mistake.hint("the comparisons are = <> < <= > >="),
            Token::Operator(Operator::Join) | Token::Sign('|') => mistake.hint("write AND(a, b) or OR(a, b)"),
            Token::Name(word) if ["AND", "OR", "IN"].contains(&word.to_uppercase().as_str()) => {
                mistake.hint(format!("write {}(a, b)", word.to_uppercase()))
            }
            Token::Name(_) if name_before.is_some() => {
                mistake.hint("a column goes in brackets, and text in double quotes")
            }
            _ => mistake,
        }
    }

    fn go_deeper(&mut self) -> Parsed<()> {
        self.depth += 1;
        if self.depth <= MOST_NESTING {
            return Ok(());
        }
        let message = format!("a formula has at most {MOST_NESTING} levels of nesting");
        let span = self.tokens[self.next - 1].1.clone();
        Err(Mistake::new(self.text, span, message)
            .hint("use IFS or SWITCH, or calculate it in several steps"))
    }

    /// Operands joined by operators of at least the precedence `least`.
    fn expression(&mut self, least: u8) -> Parsed {
        let start = self.next_span().start;
        let mut left = self.operand()?;
        while let Token::Operator(first) = *self.peek()
            && first.precedence() >= least
        {
            let mut rest = Vec::new();
            while let Token::Operator(operator) = *self.peek()
                && operator.precedence() == first.precedence()
            {
                self.next += 1;
                rest.push((operator, self.expression(operator.precedence() + 1)?));
            }
            left = Expression { form: Form::Chain(Box::new(left), rest), span: self.span_from(start) };
        }
        Ok(left)
    }

    /// A value with its signs and percent signs, which bind tighter than any operator.
    fn operand(&mut self) -> Parsed {
        let start = self.next_span().start;
        let depth = self.depth;
        let mut minus_signs = 0;
        while let Token::Operator(sign @ (Operator::Add | Operator::Subtract)) = *self.peek() {
            self.next += 1;
            if sign == Operator::Subtract {
                minus_signs += 1;
                self.go_deeper()?;
            }
        }
        let mut operand = self.primary()?;
        for _ in 0..minus_signs {
            operand = Expression { form: Form::Negative(Box::new(operand)), span: self.span_from(start) };
        }
        while self.take(&Token::Sign('%')) {
            self.go_deeper()?;
            operand = Expression { form: Form::Percent(Box::new(operand)), span: self.span_from(start) };
        }
        self.depth = depth;
        Ok(operand)
    }

    fn primary(&mut self) -> Parsed {
        let span = self.next_span();
        let form = match self.peek().clone() {
            Token::Number(digits) => match number(digits) {
                Some(number) => Form::Value(Value::Number(number)),
                None => return Err(Mistake::new(self.text, span, "a number has at most 38 digits")),
            },
            Token::Text(text) => Form::Text(text),
            Token::Column(name) => Form::Column(name),
            Token::Name(name) if self.tokens[self.next + 1].0 == Token::Sign('(') => return self.call(name),
            Token::Name(name) if name.eq_ignore_ascii_case("true") => Form::Value(Value::Boolean(true)),
            Token::Name(name) if name.eq_ignore_ascii_case("false") => Form::Value(Value::Boolean(false)),
            Token::Name(name) => Form::Param(name.to_owned()),
            Token::Sign('(') => {
                self.next += 1;
                self.go_deeper()?;
                let inner = self.expression(0)?;
                self.close(')', "an operator or )")?;
                self.depth -= 1;
                return Ok(inner);
            }
            _ => return Err(self.unexpected("a value")),
        };
        self.next += 1;
        Ok(Expression { form, span })
    }

    fn call(&mut self, name: &str) -> Parsed {
        let name_span = self.next_span();
        let Some(function) = functions::find(name) else {
            let mistake = Mistake::new(self.text, name_span, format!("there is no function {name}"));
            return Err(mistake.hint(functions::advice_for_unknown(name)));
        };
        self.next += 2;
        self.go_deeper()?;
        let mut arguments = Vec::new();
        if !self.take(&Token::Sign(')')) {
            self.arguments(function, &mut arguments)?;
            self.close(')', "a comma or )")?;
        }
        self.depth -= 1;
        if !function.takes(arguments.len()) {
            let message = format!("{} has the wrong number of arguments", function.name);
            return Err(
                Mistake::new(self.text, name_span, message).hint(format!("write {}", function.signature()))
            );
        }
        Ok(Expression { form: Form::Call(function, arguments), span: self.span_from(name_span.start) })
    }

    fn arguments(&mut self, function: &Function, arguments: &mut Vec<Expression>) -> Parsed<()> {
        let mut is_in_list = false;
        loop {
            // `{a, b}` stands for its items, where a function takes any number of them.
            if !is_in_list && function.repeats_from(arguments.len()) {
                is_in_list = self.take(&Token::Sign('{'));
            }
            if matches!(self.peek(), Token::Sign(',' | ')')) {
                let at = self.next_span().start;
                arguments.push(Expression { form: Form::Value(Value::Empty), span: at..at });
            } else {
                arguments.push(self.expression(0)?);
            }
            if is_in_list && *self.peek() != Token::Sign(',') {
                self.close('}', "a comma or }")?;
                is_in_list = false;
            }
            if !self.take(&Token::Sign(',')) {
                return Ok(());
            }
        }
    }
}

/// A number as it is typed in a formula: exact, unless its exponent takes it far from 1.
fn number(digits: &str) -> Option<Number> {
    let digits = format!("0{}", digits.trim_end_matches('.'));
    if digits.contains(['e', 'E']) {
        Number::of(Cell::new(Kind::Number, &digits))
    } else {
        Decimal::parse(&digits).map(Number::Exact)
    }
}
