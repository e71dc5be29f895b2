//! HCL's JSON syntax, lowered to the same tree as the native one.

use smol_str::SmolStr;

use super::body::drop_repeated_attributes;
use super::cursor::{Cursor, Parsed};
use super::{Attribute, Block, Body, Document, Expr, ExprKind, Name, ObjectItem, SyntaxError, UnaryOp};
use crate::source::{SourceFile, Span};

/// What a property is. JSON alone cannot tell, so the application says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JsonShape {
    Block {
        labels: usize,
    },
    /// An attribute whose strings are templates.
    Template,
    /// An attribute whose strings are bare expressions, such as references and types.
    Expression,
    /// An attribute whose strings mean only themselves.
    Literal,
}

/// `shape` gets the kinds of the enclosing blocks and the name of a property.
/// Spans inside a string that has escapes are approximate, but stay within the string.
pub fn parse_json(file: &SourceFile, shape: &dyn Fn(&[&str], &str) -> JsonShape) -> Document {
    let mut cursor = Cursor::new(&file.text, file.id, 0);
    let span = cursor.span(0, file.text.len());
    let mut lowering = Lowering { shape, errors: Vec::new() };
    let mut body = Body { attributes: Vec::new(), blocks: Vec::new(), span };
    match cursor.whole_json() {
        Ok(root) => body = Body { span, ..lowering.body(root, &[]) },
        Err(error) => lowering.errors.push(*error),
    }
    Document { body, errors: lowering.errors, comments: Vec::new() }
}

struct Lowering<'a> {
    shape: &'a dyn Fn(&[&str], &str) -> JsonShape,
    errors: Vec<SyntaxError>,
}

impl Lowering<'_> {
    fn body(&mut self, value: Expr, parents: &[&str]) -> Body {
        let mut body = Body { attributes: Vec::new(), blocks: Vec::new(), span: value.span };
        for (name, mut value) in self.properties(value).into_iter().filter(|(name, _)| name.text != "//") {
            match (self.shape)(parents, &name.text) {
                JsonShape::Block { labels } => {
                    let path = [parents, &[name.text.as_str()]].concat();
                    self.blocks(&name, &path, &[], labels, value, &mut body.blocks);
                }
                shape => match interpret(&mut value, shape, parents.len() as u32) {
                    Ok(()) => body.attributes.push(Attribute { span: name.span.to(value.span), name, value }),
                    Err(error) => self.errors.push(*error),
                },
            }
        }
        drop_repeated_attributes(&mut body, &mut self.errors);
        body
    }

    fn blocks(&mut self, kind: &Name, path: &[&str], labels: &[Name], all: usize, value: Expr, out: &mut Vec<Block>) {
        if labels.len() < all {
            for (label, inner) in self.properties(value) {
                self.blocks(kind, path, &[labels, &[label]].concat(), all, inner, out);
            }
            return;
        }
        for value in one_or_many(value) {
            // Blocks share their kind and outer labels, so each is placed at its last label.
            let place = labels.last().unwrap_or(kind).span;
            let kind = Name { text: kind.text.clone(), span: place };
            let span = place.to(value.span);
            out.push(Block { kind, labels: labels.to_vec(), body: self.body(value, path), span });
        }
    }

    /// The properties of an object, or of each object in an array.
    fn properties(&mut self, value: Expr) -> Vec<(Name, Expr)> {
        let mut properties = Vec::new();
        for object in one_or_many(value) {
            let ExprKind::Object(items) = object.kind else {
                self.errors.push(SyntaxError { message: "expected a JSON object".to_owned(), span: object.span });
                continue;
            };
            let name = |key: &Expr| Name { text: key.as_str().unwrap_or_default().into(), span: key.span };
            properties.extend(items.into_iter().map(|item| (name(&item.key), item.value)));
        }
        properties
    }
}

fn one_or_many(value: Expr) -> Vec<Expr> {
    match value.kind {
        ExprKind::Null => Vec::new(),
        ExprKind::Tuple(items) => items,
        _ => vec![value],
    }
}

/// Parses the strings in a value as what `shape` says they are.
fn interpret(value: &mut Expr, shape: JsonShape, depth: u32) -> Parsed<()> {
    match &mut value.kind {
        ExprKind::Tuple(items) => items.iter_mut().try_for_each(|item| interpret(item, shape, depth + 1)),
        ExprKind::Object(items) => items.iter_mut().try_for_each(|ObjectItem { key, value }| {
            interpret(key, shape, depth + 1)?;
            if let ExprKind::Variable(word) = &key.kind {
                key.kind = ExprKind::String(word.clone());
            }
            interpret(value, shape, depth + 1)
        }),
        ExprKind::String(text) => {
            let Span { file, start, .. } = value.span;
            let inside = Cursor::new(text, file, start + 1).below(depth);
            value.kind = match shape {
                JsonShape::Template | JsonShape::Expression if text.contains("${") => inside.whole_template()?.kind,
                JsonShape::Template if text.contains("%{") => inside.whole_template()?.kind,
                JsonShape::Expression => inside.whole_expression()?.kind,
                _ => return Ok(()),
            };
            Ok(())
        }
        _ => Ok(()),
    }
}

impl Cursor<'_> {
    fn whole_json(&mut self) -> Parsed<Expr> {
        let root = self.json_value()?;
        if self.peek().is_none() { Ok(root) } else { Err(self.expected("the end of the JSON")) }
    }

    fn skip_json_space(&mut self) {
        self.skip_while(|byte| byte.is_ascii_whitespace());
    }

    /// A value and the space around it.
    fn json_value(&mut self) -> Parsed<Expr> {
        self.skip_json_space();
        let start = self.at;
        let kind = match self.rest() {
            [b'"', ..] => ExprKind::String(self.json_string()?),
            [b'[', ..] => ExprKind::Tuple(self.json_items("]", Self::json_value)?),
            [b'{', ..] => ExprKind::Object(self.json_items("}", Self::json_property)?),
            [b'0'..=b'9', ..] => self.number(),
            [b'-', b'0'..=b'9', ..] => {
                self.at += 1;
                let size = Expr { kind: self.number(), span: self.span_from(start + 1) };
                ExprKind::Unary(UnaryOp::Negate, Box::new(size))
            }
            _ if self.eat("true") => ExprKind::Bool(true),
            _ if self.eat("false") => ExprKind::Bool(false),
            _ if self.eat("null") => ExprKind::Null,
            _ => return Err(self.expected("a JSON value")),
        };
        let span = self.span_from(start);
        self.skip_json_space();
        Ok(Expr { kind, span })
    }

    fn json_items<T>(&mut self, close: &str, item: fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        self.at += 1;
        self.skip_json_space();
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() && !self.eat(",") {
                return Err(self.expected(&format!("`,` or `{close}`")));
            }
            items.push(self.nested(item)?);
        }
        Ok(items)
    }

    fn json_property(&mut self) -> Parsed<ObjectItem> {
        self.skip_json_space();
        if self.peek() != Some(b'"') {
            return Err(self.expected("a property name in quotes"));
        }
        let key = self.json_value()?;
        self.require(":", "`:` after the property name")?;
        Ok(ObjectItem { key, value: self.json_value()? })
    }

    fn json_string(&mut self) -> Parsed<SmolStr> {
        let open = self.at;
        let mut has_escapes = false;
        self.at += 1;
        loop {
            self.skip_while(|byte| !matches!(byte, b'"' | b'\\' | b'\n'));
            match self.peek() {
                Some(b'"') => break,
                Some(b'\\') => (self.at, has_escapes) = (self.at + 2, true),
                _ => return Err(self.error_at(open, "this string is not closed on its line")),
            }
        }
        let plain = self.since(open + 1);
        self.at += 1;
        if !has_escapes {
            return Ok(SmolStr::new(plain));
        }
        let decoded = serde_json::from_str::<String>(self.since(open));
        decoded.map(SmolStr::from).map_err(|_| self.error_at(open, "this string has an invalid escape sequence"))
    }
}
