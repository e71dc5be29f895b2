//! Quoted strings, heredocs and template files.
//!
//! A template is first read as a flat row of pieces, one for each line of text and each `${}` or `%{}`, because strip
//! markers and heredoc indentation work on neighbours in that row. The directives are nested afterwards.

use std::borrow::Cow;

use smol_str::SmolStr;

use super::cursor::{Cursor, Parsed};
use super::{Expr, ExprKind, Name, TemplateFor, TemplateIf, TemplatePart};

enum Piece<'a> {
    Text(Cow<'a, str>),
    Interpolation(Expr),
    /// With the position of its `%{`.
    Directive(Box<Directive>, usize),
}

enum Directive {
    If(Expr),
    Else,
    EndIf,
    For(Option<Name>, Name, Expr),
    EndFor,
}

/// An `else`, `endif` or `endfor`, and its position.
type Closer = (Directive, usize);

#[derive(Default)]
struct Row<'a> {
    pieces: Vec<Piece<'a>>,
    /// The last piece ended with `~}`.
    strip_next: bool,
}

impl<'a> Row<'a> {
    fn push_text(&mut self, text: Cow<'a, str>) {
        if !text.is_empty() {
            let text = if std::mem::take(&mut self.strip_next) { text.trim_start().to_owned().into() } else { text };
            self.pieces.push(Piece::Text(text));
        }
    }

    fn strip_previous(&mut self) {
        if let Some(Piece::Text(text)) = self.pieces.last_mut() {
            *text = text.trim_end().to_owned().into();
        }
    }

    /// Removes the indentation that all lines share. Blank lines neither count nor change.
    fn dedent(&mut self) {
        let mut indented = Vec::new();
        let mut shared = usize::MAX;
        let mut at_line_start = true;
        for piece in &mut self.pieces {
            let starts_line = at_line_start;
            at_line_start = matches!(piece, Piece::Text(text) if text.ends_with('\n'));
            match piece {
                _ if !starts_line => {}
                Piece::Text(text) if at_line_start && text.trim_start().is_empty() => {}
                Piece::Text(text) => {
                    shared = shared.min(text.chars().take_while(|c| c.is_whitespace()).count());
                    indented.push(text);
                }
                _ => return,
            }
        }
        for text in indented {
            let indent: usize = text.chars().take(shared).map(char::len_utf8).sum();
            match text {
                Cow::Borrowed(line) => *line = line.get(indent..).unwrap_or_default(),
                Cow::Owned(line) => drop(line.drain(..indent)),
            }
        }
    }
}

impl<'a> Cursor<'a> {
    pub fn whole_template(mut self) -> Parsed<Expr> {
        let mut row = Row::default();
        while self.peek().is_some() {
            self.template_line(&mut row)?;
        }
        Ok(Expr { kind: self.assemble(row)?, span: self.span_from(0) })
    }

    pub fn quoted(&mut self) -> Parsed<ExprKind> {
        let open = self.at;
        self.at += 1;
        let mut row = Row::default();
        loop {
            let text = self.literal_text(true)?;
            if self.eat("\"") {
                if row.pieces.is_empty() {
                    return Ok(ExprKind::String(SmolStr::new(text)));
                }
                row.push_text(text);
                return self.assemble(row);
            }
            if !matches!(self.peek(), Some(b'$' | b'%')) {
                return Err(self.error_at(open, "this string is not closed on its line"));
            }
            row.push_text(text);
            self.sequence(&mut row)?;
        }
    }

    pub fn heredoc(&mut self) -> Parsed<ExprKind> {
        let open = self.at;
        if self.peek_at(2) == Some(b'<') || !self.eat("<<") {
            return Err(self.expected("an expression"));
        }
        let is_indented = self.eat("-");
        let marker = self.peek_word();
        self.at += marker.len();
        if marker.is_empty() || !self.eat_line_end() {
            return Err(self.expected("a heredoc marker and then a new line"));
        }
        let mut row = Row::default();
        while !self.eat_closing_marker(marker) {
            if self.peek().is_none() {
                return Err(self.error_at(open, "this heredoc is never closed"));
            }
            self.template_line(&mut row)?;
        }
        if is_indented {
            row.dedent();
        }
        self.assemble(row)
    }

    fn eat_closing_marker(&mut self, marker: &str) -> bool {
        let line = self.text.get(self.at..).and_then(|rest| rest.lines().next()).unwrap_or_default();
        let closes = line.trim() == marker;
        if closes {
            self.at += line.len();
        }
        closes
    }

    fn template_line(&mut self, row: &mut Row<'a>) -> Parsed<()> {
        loop {
            let text = self.literal_text(false)?;
            let is_last = text.ends_with('\n') || self.peek().is_none();
            row.push_text(text);
            if is_last {
                return Ok(());
            }
            self.sequence(row)?;
        }
    }

    /// Text up to a `${` or `%{`, or the end of the string. Outside quotes it ends after a line end.
    fn literal_text(&mut self, in_quotes: bool) -> Parsed<Cow<'a, str>> {
        let mut unescaped = String::new();
        let mut start = self.at;
        loop {
            self.skip_while(|byte| !matches!(byte, b'"' | b'\\' | b'$' | b'%' | b'\n'));
            match self.rest() {
                [] | [b'$' | b'%', b'{', ..] => break,
                [b'"' | b'\n', ..] if in_quotes => break,
                [b'\n', ..] => {
                    self.at += 1;
                    break;
                }
                [b'$', b'$', b'{', ..] | [b'%', b'%', b'{', ..] => {
                    unescaped.push_str(self.since(start));
                    start = self.at + 1;
                    self.at += 3;
                }
                [b'\\', ..] if in_quotes => {
                    unescaped.push_str(self.since(start));
                    unescaped.push(self.escape()?);
                    start = self.at;
                }
                _ => self.at += 1,
            }
        }
        let tail = self.since(start);
        Ok(if unescaped.is_empty() { Cow::Borrowed(tail) } else { Cow::Owned(unescaped + tail) })
    }

    fn escape(&mut self) -> Parsed<char> {
        let start = self.at;
        let letter = self.peek_at(1);
        self.at += 2;
        let character = match letter {
            Some(b'n') => Some('\n'),
            Some(b'r') => Some('\r'),
            Some(b't') => Some('\t'),
            Some(b'"') => Some('"'),
            Some(b'\\') => Some('\\'),
            Some(b'u') => self.hex_digits(4).and_then(char::from_u32),
            Some(b'U') => self.hex_digits(8).and_then(char::from_u32),
            _ => None,
        };
        character.ok_or_else(|| self.error_at(start, r"this is not an escape sequence; write \\ for a backslash"))
    }

    fn hex_digits(&mut self, count: usize) -> Option<u32> {
        let digits = self.rest().get(..count)?;
        self.at += count;
        digits.iter().try_fold(0, |sum, &digit| Some(sum << 4 | char::from(digit).to_digit(16)?))
    }

    /// One `${ ... }` or `%{ ... }`.
    fn sequence(&mut self, row: &mut Row<'a>) -> Parsed<()> {
        let start = self.at;
        let is_directive = self.peek() == Some(b'%');
        self.at += 2;
        if self.eat("~") {
            row.strip_previous();
        }
        self.with_lines(false, |cursor| {
            if is_directive {
                row.pieces.push(Piece::Directive(cursor.directive()?, start));
            } else {
                row.pieces.push(Piece::Interpolation(cursor.expression()?));
            }
            cursor.skip_space();
            row.strip_next = cursor.eat("~}");
            if row.strip_next { Ok(()) } else { cursor.require("}", "`}` to end the template sequence") }
        })
    }

    fn directive(&mut self) -> Parsed<Box<Directive>> {
        const KEYWORDS: &str = "`if`, `else`, `endif`, `for` or `endfor`; write %%{ for a plain %{";
        let start = self.at;
        Ok(Box::new(match self.name(KEYWORDS)?.text.as_str() {
            "if" => Directive::If(self.expression()?),
            "else" => Directive::Else,
            "endif" => Directive::EndIf,
            "for" => self.for_intro().map(|(key, value, collection)| Directive::For(key, value, collection))?,
            "endfor" => Directive::EndFor,
            _ => return Err(self.error_at(start, &format!("expected {KEYWORDS}"))),
        }))
    }

    fn assemble(&mut self, row: Row<'a>) -> Parsed<ExprKind> {
        let had_text = row.pieces.len() > 1;
        let (mut parts, stray) = self.parts(&mut row.pieces.into_iter(), 0, &mut 0)?;
        if let Some((_, at)) = stray {
            return Err(self.error_at(at, "this directive has nothing to close"));
        }
        Ok(match parts.as_mut_slice() {
            [] => ExprKind::String(SmolStr::default()),
            [TemplatePart::Literal(text)] => ExprKind::String(std::mem::take(text)),
            // Text that was stripped to nothing still makes the result a string.
            [TemplatePart::Interpolation(_)] if had_text => {
                parts.push(TemplatePart::Literal(SmolStr::default()));
                ExprKind::Template(parts)
            }
            _ => ExprKind::Template(parts),
        })
    }

    /// Parts up to the next closer of this level.
    fn parts(
        &mut self,
        pieces: &mut std::vec::IntoIter<Piece<'a>>,
        level: u32,
        deepest: &mut u32,
    ) -> Parsed<(Vec<TemplatePart>, Option<Closer>)> {
        if level > *deepest {
            *deepest = level;
            self.push_down()?;
        }
        let mut parts = Vec::with_capacity(if level == 0 { pieces.len().min(4) } else { 0 });
        let mut text = Cow::Borrowed("");
        loop {
            let piece = pieces.next();
            if !matches!(piece, Some(Piece::Text(_))) && !text.is_empty() {
                parts.push(TemplatePart::Literal(SmolStr::new(std::mem::take(&mut text))));
            }
            match piece {
                None => return Ok((parts, None)),
                Some(Piece::Text(more)) => text += more,
                Some(Piece::Interpolation(expr)) => parts.push(TemplatePart::Interpolation(expr)),
                Some(Piece::Directive(directive, at)) => match *directive {
                    Directive::If(condition) => {
                        let (then, mut end) = self.parts(pieces, level + 1, deepest)?;
                        let mut otherwise = Vec::new();
                        if matches!(end, Some((Directive::Else, _))) {
                            (otherwise, end) = self.parts(pieces, level + 1, deepest)?;
                        }
                        if !matches!(end, Some((Directive::EndIf, _))) {
                            return Err(self.error_at(at, "this `if` has no `endif`"));
                        }
                        parts.push(TemplatePart::If(Box::new(TemplateIf { condition, then, otherwise })));
                    }
                    Directive::For(key_name, value_name, collection) => {
                        let (body, Some((Directive::EndFor, _))) = self.parts(pieces, level + 1, deepest)? else {
                            return Err(self.error_at(at, "this `for` has no `endfor`"));
                        };
                        parts.push(TemplatePart::For(Box::new(TemplateFor { key_name, value_name, collection, body })));
                    }
                    closer => return Ok((parts, Some((closer, at)))),
                },
            }
        }
    }
}
