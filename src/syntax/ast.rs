//! The syntax tree. Every node knows its bytes, so that a rewrite can leave all other bytes alone.

use smol_str::SmolStr;

use crate::source::Span;

/// What could be read of a file. A block or an attribute with an error in it is left out, and the rest is kept.
#[derive(Debug)]
pub struct Document {
    pub body: Body,
    pub errors: Vec<SyntaxError>,
    /// In order, each with its markers and without its line end.
    pub comments: Vec<Span>,
}

/// The message never quotes the file, which may hold secrets.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct SyntaxError {
    pub message: String,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Body {
    pub attributes: Vec<Attribute>,
    pub blocks: Vec<Block>,
    /// From the opening brace to the closing one, or the whole file.
    pub span: Span,
}

impl Body {
    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.iter().find(|attribute| attribute.name.text == name)
    }

    pub fn value(&self, name: &str) -> Option<&Expr> {
        self.attribute(name).map(|attribute| &attribute.value)
    }

    pub fn blocks_of<'a>(&'a self, kind: &str) -> impl Iterator<Item = &'a Block> {
        self.blocks.iter().filter(move |block| block.kind.text == kind)
    }
}

/// An identifier or a block label. A quoted label's span includes the quotes.
#[derive(Clone, Debug)]
pub struct Name {
    pub text: SmolStr,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Attribute {
    pub name: Name,
    pub value: Expr,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Block {
    pub kind: Name,
    pub labels: Vec<Name>,
    pub body: Body,
    pub span: Span,
}

impl Block {
    pub fn label(&self, index: usize) -> Option<&str> {
        self.labels.get(index).map(|label| label.text.as_str())
    }

    /// The kind and the labels.
    pub fn header(&self) -> Span {
        self.kind.span.to(self.labels.last().unwrap_or(&self.kind).span)
    }
}

/// No tree is deeper than [`MAX_DEPTH`](super::MAX_DEPTH), so walkers may recurse.
#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    Null,
    Bool(bool),
    /// The digits as written, without a sign: `12`, `1.5`, `1.e3`, `1e400`.
    Number(SmolStr),
    /// A quoted string or a heredoc with nothing to interpolate. Escapes and indentation are already resolved.
    String(SmolStr),
    /// A lone `Interpolation` yields its value unchanged; anything else yields a string.
    Template(Vec<TemplatePart>),
    Tuple(Vec<Expr>),
    Object(Vec<ObjectItem>),
    Variable(SmolStr),
    /// `base.a[0].b`, with at least one step.
    Traversal(Box<Expr>, Vec<Step>),
    Call(Box<Call>),
    Unary(UnaryOp, Box<Expr>),
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    Conditional(Box<Conditional>),
    For(Box<For>),
    Parens(Box<Expr>),
}

#[derive(Clone, Debug)]
pub struct ObjectItem {
    /// A bare word is a `String`. Anything else, `(word)` included, is to be evaluated.
    pub key: Expr,
    pub value: Expr,
}

/// The span runs from the dot or the opening bracket.
#[derive(Clone, Debug)]
pub struct Step {
    pub kind: StepKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum StepKind {
    Attribute(SmolStr),
    /// `[key]`, and the old `.0`.
    Index(Box<Expr>),
    /// `[*]` or `.*`, with the steps that apply to each element. Steps after it apply to the resulting list.
    Splat(Vec<Step>),
}

#[derive(Clone, Debug)]
pub struct Call {
    /// With its namespace, as in `provider::aws::arn_parse`.
    pub name: Name,
    pub arguments: Vec<Expr>,
    /// The last argument is followed by `...`.
    pub expand_last: bool,
}

#[derive(Clone, Debug)]
pub struct Conditional {
    pub condition: Expr,
    pub then: Expr,
    pub otherwise: Expr,
}

#[derive(Clone, Debug)]
pub struct For {
    pub key_name: Option<Name>,
    pub value_name: Name,
    pub collection: Expr,
    /// Present in `{ for ... }`, absent in `[for ...]`.
    pub key: Option<Expr>,
    pub value: Expr,
    /// The value is followed by `...`.
    pub grouped: bool,
    pub condition: Option<Expr>,
}

#[derive(Clone, Debug)]
pub enum TemplatePart {
    /// Strip markers (`~`) and heredoc indentation are already applied.
    Literal(SmolStr),
    Interpolation(Expr),
    If(Box<TemplateIf>),
    For(Box<TemplateFor>),
}

#[derive(Clone, Debug)]
pub struct TemplateIf {
    pub condition: Expr,
    pub then: Vec<TemplatePart>,
    pub otherwise: Vec<TemplatePart>,
}

#[derive(Clone, Debug)]
pub struct TemplateFor {
    pub key_name: Option<Name>,
    pub value_name: Name,
    pub collection: Expr,
    pub body: Vec<TemplatePart>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    Not,
    Negate,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Or,
    And,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Add,
    Subtract,
    Multiply,
    Divide,
    Modulo,
}

impl BinaryOp {
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Or => "||",
            Self::And => "&&",
            Self::Equal => "==",
            Self::NotEqual => "!=",
            Self::Less => "<",
            Self::LessOrEqual => "<=",
            Self::Greater => ">",
            Self::GreaterOrEqual => ">=",
            Self::Add => "+",
            Self::Subtract => "-",
            Self::Multiply => "*",
            Self::Divide => "/",
            Self::Modulo => "%",
        }
    }
}
