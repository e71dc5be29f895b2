//! Expressions, by precedence climbing.

use smol_str::{SmolStr, format_smolstr};

use super::cursor::{Cursor, Parsed, push_sparingly};
use super::{BinaryOp, Call, Conditional, Expr, ExprKind, For, Name, ObjectItem, Step, StepKind, UnaryOp};

impl Cursor<'_> {
    pub fn whole_expression(mut self) -> Parsed<Expr> {
        self.lines_matter = false;
        let expr = self.expression()?;
        self.skip_space();
        if self.peek().is_none() { Ok(expr) } else { Err(self.expected("the end of the expression")) }
    }

    pub fn expression(&mut self) -> Parsed<Expr> {
        self.nested(|cursor| {
            let first = cursor.binary(0)?;
            if cursor.eat("?") { cursor.conditional(first) } else { Ok(first) }
        })
    }

    fn conditional(&mut self, condition: Expr) -> Parsed<Expr> {
        self.push_down()?;
        let then = self.expression()?;
        self.require(":", "`:` and the result for a false condition")?;
        let otherwise = self.expression()?;
        let span = condition.span.to(otherwise.span);
        Ok(Expr { kind: ExprKind::Conditional(Box::new(Conditional { condition, then, otherwise })), span })
    }

    /// Takes operators that bind tighter than `floor`, and leaves the cursor after any space.
    fn binary(&mut self, floor: u8) -> Parsed<Expr> {
        let mut left = self.subtree(Self::operand)?;
        loop {
            self.skip_space();
            let Some((op, precedence)) = self.operator().filter(|&(_, precedence)| precedence > floor) else {
                return Ok(left);
            };
            self.at += op.symbol().len();
            self.push_down()?;
            let right = self.nested(|cursor| cursor.binary(precedence))?;
            left = Expr { span: left.span.to(right.span), kind: ExprKind::Binary(op, Box::new(left), Box::new(right)) };
        }
    }

    fn operator(&self) -> Option<(BinaryOp, u8)> {
        Some(match self.rest() {
            [b'|', b'|', ..] => (BinaryOp::Or, 1),
            [b'&', b'&', ..] => (BinaryOp::And, 2),
            [b'=', b'=', ..] => (BinaryOp::Equal, 3),
            [b'!', b'=', ..] => (BinaryOp::NotEqual, 3),
            [b'<', b'=', ..] => (BinaryOp::LessOrEqual, 4),
            [b'>', b'=', ..] => (BinaryOp::GreaterOrEqual, 4),
            [b'<', ..] => (BinaryOp::Less, 4),
            [b'>', ..] => (BinaryOp::Greater, 4),
            [b'+', ..] => (BinaryOp::Add, 5),
            [b'-', ..] => (BinaryOp::Subtract, 5),
            [b'*', ..] => (BinaryOp::Multiply, 6),
            [b'/', b'*', ..] => return None,
            [b'/', ..] => (BinaryOp::Divide, 6),
            [b'%', ..] => (BinaryOp::Modulo, 6),
            _ => return None,
        })
    }

    fn operand(&mut self) -> Parsed<Expr> {
        self.skip_space();
        let start = self.at;
        let kind = match self.peek() {
            Some(b'!') => return self.unary(UnaryOp::Not),
            Some(b'-') => return self.unary(UnaryOp::Negate),
            Some(b'"') => self.quoted(),
            Some(b'<') => self.heredoc(),
            Some(b'0'..=b'9') => Ok(self.number()),
            Some(b'(') => self.with_lines(false, Self::parens),
            Some(b'[') => self.with_lines(false, Self::tuple),
            Some(b'{') => self.with_lines(true, Self::object),
            _ => self.word(),
        }?;
        self.traversal(Expr { kind, span: self.span_from(start) })
    }

    fn unary(&mut self, op: UnaryOp) -> Parsed<Expr> {
        let sign = self.span(self.at, self.at + 1);
        self.at += 1;
        let inner = self.nested(Self::operand)?;
        Ok(Expr { span: sign.to(inner.span), kind: ExprKind::Unary(op, Box::new(inner)) })
    }

    pub fn number(&mut self) -> ExprKind {
        let start = self.at;
        self.skip_while(|byte| byte.is_ascii_digit());
        match self.rest() {
            [b'.', b'0'..=b'9', ..] => self.at += 1,
            [b'.', after @ ..] if exponent_marker(after) > 0 => self.at += 1,
            _ => {}
        }
        self.skip_while(|byte| byte.is_ascii_digit());
        self.at += exponent_marker(self.rest());
        self.skip_while(|byte| byte.is_ascii_digit());
        ExprKind::Number(SmolStr::new(self.since(start)))
    }

    fn parens(&mut self) -> Parsed<ExprKind> {
        self.at += 1;
        let inner = self.expression()?;
        self.require(")", "`)`")?;
        Ok(ExprKind::Parens(Box::new(inner)))
    }

    fn word(&mut self) -> Parsed<ExprKind> {
        let mut name = self.name("an expression")?;
        let end = self.at;
        self.skip_space();
        while self.eat("::") {
            let next = self.name("a function name")?;
            name = Name { text: format_smolstr!("{}::{}", name.text, next.text), span: name.span.to(next.span) };
            self.skip_space();
            if !matches!(self.peek(), Some(b'(' | b':')) || name.text.len() > 512 {
                return Err(self.expected("`(` after the function name"));
            }
        }
        if self.eat("(") {
            return self.with_lines(false, |cursor| cursor.call(name));
        }
        self.at = end;
        Ok(match name.text.as_str() {
            "true" => ExprKind::Bool(true),
            "false" => ExprKind::Bool(false),
            "null" => ExprKind::Null,
            _ => ExprKind::Variable(name.text),
        })
    }

    fn call(&mut self, name: Name) -> Parsed<ExprKind> {
        let arguments = self.comma_separated(b')')?;
        let expand_last = !arguments.is_empty() && self.eat("...");
        self.require(")", "`,` or `)`")?;
        Ok(ExprKind::Call(Box::new(Call { name, arguments, expand_last })))
    }

    fn tuple(&mut self) -> Parsed<ExprKind> {
        self.at += 1;
        if self.eat_keyword("for") {
            return self.for_expression(false);
        }
        let items = self.comma_separated(b']')?;
        self.require("]", "`,` or `]`")?;
        Ok(ExprKind::Tuple(items))
    }

    fn comma_separated(&mut self, close: u8) -> Parsed<Vec<Expr>> {
        let mut items = Vec::new();
        loop {
            self.skip_space();
            if self.peek() == Some(close) {
                return Ok(items);
            }
            push_sparingly(&mut items, self.expression()?);
            if !self.eat(",") {
                return Ok(items);
            }
        }
    }

    fn object(&mut self) -> Parsed<ExprKind> {
        self.at += 1;
        self.skip_lines();
        if self.eat_keyword("for") {
            return self.with_lines(false, |cursor| cursor.for_expression(true));
        }
        let mut items = Vec::new();
        while !self.eat("}") {
            let key = bare_word_as_string(self.expression()?);
            if !self.eat("=") && !self.eat(":") {
                return Err(self.expected("`=` after the key"));
            }
            push_sparingly(&mut items, ObjectItem { key, value: self.expression()? });
            if !self.eat(",") && !self.eat_line_end() && self.peek() != Some(b'}') {
                return Err(self.expected("`,`, a new line or `}`"));
            }
            self.skip_lines();
        }
        Ok(ExprKind::Object(items))
    }

    /// `key, value in collection`, which a template's `for` shares.
    pub fn for_intro(&mut self) -> Parsed<(Option<Name>, Name, Expr)> {
        let first = self.name("a name after `for`")?;
        self.skip_space();
        let (key, value) = if self.eat(",") { (Some(first), self.name("a second name")?) } else { (None, first) };
        if !self.eat_keyword("in") {
            return Err(self.expected("`in`"));
        }
        Ok((key, value, self.expression()?))
    }

    fn for_expression(&mut self, makes_object: bool) -> Parsed<ExprKind> {
        let (key_name, value_name, collection) = self.for_intro()?;
        self.require(":", "`:` after the collection")?;
        let mut key = None;
        if makes_object {
            key = Some(self.expression()?);
            self.require("=>", "`=>` after the key")?;
        }
        let value = self.expression()?;
        let grouped = makes_object && self.eat("...");
        let condition = if self.eat_keyword("if") { Some(self.expression()?) } else { None };
        if makes_object { self.require("}", "`if` or `}`") } else { self.require("]", "`if` or `]`") }?;
        Ok(ExprKind::For(Box::new(For { key_name, value_name, collection, key, value, grouped, condition })))
    }

    fn traversal(&mut self, base: Expr) -> Parsed<Expr> {
        let steps = self.steps(false)?;
        let Some(last) = steps.last() else { return Ok(base) };
        self.push_down()?;
        Ok(Expr { span: base.span.to(last.span), kind: ExprKind::Traversal(Box::new(base), steps) })
    }

    /// The old splat, `.*`, reaches only over steps that start with a dot.
    fn steps(&mut self, dots_only: bool) -> Parsed<Vec<Step>> {
        let mut steps = Vec::new();
        loop {
            self.skip_space();
            let start = self.at;
            let kind = match self.rest() {
                [b'.', b'.', ..] => return Ok(steps),
                [b'.', ..] => self.dot_step()?,
                [b'[', ..] if !dots_only => self.bracket_step()?,
                _ => return Ok(steps),
            };
            let mut step = Step { kind, span: self.span_from(start) };
            if let StepKind::Splat(each) = &mut step.kind {
                let is_old = self.since(start).starts_with('.');
                *each = self.nested(|cursor| cursor.steps(is_old))?;
                step.span = each.last().map_or(step.span, |last| step.span.to(last.span));
            }
            push_sparingly(&mut steps, step);
        }
    }

    fn dot_step(&mut self) -> Parsed<StepKind> {
        self.at += 1;
        self.skip_space();
        let start = self.at;
        if self.eat("*") {
            return Ok(StepKind::Splat(Vec::new()));
        }
        self.skip_while(|byte| byte.is_ascii_digit());
        if self.at == start {
            return Ok(StepKind::Attribute(self.name("an attribute name after the dot")?.text));
        }
        let kind = ExprKind::Number(SmolStr::new(self.since(start)));
        Ok(StepKind::Index(Box::new(Expr { kind, span: self.span_from(start) })))
    }

    fn bracket_step(&mut self) -> Parsed<StepKind> {
        self.at += 1;
        self.with_lines(false, |cursor| {
            cursor.skip_space();
            let kind = if cursor.eat("*") {
                StepKind::Splat(Vec::new())
            } else {
                StepKind::Index(Box::new(cursor.expression()?))
            };
            cursor.require("]", "`]` after the index")?;
            Ok(kind)
        })
    }
}

/// The length of `e`, `e+` or `e-` when a digit follows, and otherwise 0.
fn exponent_marker(bytes: &[u8]) -> usize {
    match bytes {
        [b'e' | b'E', b'0'..=b'9', ..] => 1,
        [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => 2,
        _ => 0,
    }
}

fn bare_word_as_string(key: Expr) -> Expr {
    let word = match key.kind {
        ExprKind::Variable(word) => word,
        ExprKind::Bool(true) => SmolStr::new_static("true"),
        ExprKind::Bool(false) => SmolStr::new_static("false"),
        ExprKind::Null => SmolStr::new_static("null"),
        _ => return key,
    };
    Expr { kind: ExprKind::String(word), span: key.span }
}
