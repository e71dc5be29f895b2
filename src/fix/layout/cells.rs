//! Splits HCL text into lines, and each line into the three cells that `terraform fmt` aligns.
//!
//! In `name = "app" # Fixed.` the lead is `name`, the value is `"app"` and the comment is `# Fixed.`.

use std::iter::Peekable;
use std::ops::Range;
use std::slice;

use crate::source::Span;

/// The parts of one line, without the spaces between them.
pub struct Cells<'a> {
    /// The line's bytes in the text, without the line end.
    pub range: Range<usize>,
    /// The code before the first `=`, or all of it if there is none. A comment on a line of its own is a lead too,
    /// since it is indented like code.
    pub lead: &'a str,
    /// The code after the first `=`.
    pub value: Option<&'a str>,
    /// A `#` or `//` comment that follows code.
    pub comment: Option<&'a str>,
    /// The brackets that the line opens, less those that it closes.
    pub net_brackets: i32,
    /// Whether it has an `=` to align with its neighbours'. That of `tags = {` is not aligned, since the value goes on.
    pub aligns_equals: bool,
}

/// Gives the cells of each line of a text.
pub struct LineSplitter<'a> {
    text: &'a str,
    /// The strings and comments that are still ahead, in order. Brackets, `=` and line ends do not count inside them.
    verbatim: Peekable<slice::Iter<'a, Span>>,
    offset: usize,
}

/// What a scan of one line found. The offsets are in the whole text.
#[derive(Default)]
struct LineScan {
    net_brackets: i32,
    equals_offset: Option<usize>,
    net_brackets_before_equals: i32,
    comment_offset: Option<usize>,
}

impl<'a> LineSplitter<'a> {
    pub fn new(text: &'a str, verbatim: &'a [Span]) -> LineSplitter<'a> {
        LineSplitter { text, verbatim: verbatim.iter().peekable(), offset: 0 }
    }

    /// Advances to the next line end that is outside strings and comments, or to the end of the text.
    fn scan_line(&mut self) -> LineScan {
        let bytes = self.text.as_bytes();
        let mut scan = LineScan::default();
        while let Some(&byte) = bytes.get(self.offset)
            && byte != b'\n'
        {
            if let Some(span) = self.verbatim.next_if(|span| span.start as usize <= self.offset) {
                if matches!(bytes.get(self.offset..), Some([b'#', ..] | [b'/', b'/', ..])) {
                    scan.comment_offset = Some(self.offset);
                }
                self.offset = self.offset.max(span.end as usize);
                continue;
            }
            // The `=` in one of these operators assigns nothing.
            if matches!(bytes.get(self.offset..self.offset + 2), Some(b"==" | b"!=" | b"<=" | b">=" | b"=>")) {
                self.offset += 2;
                continue;
            }
            match byte {
                b'{' | b'[' | b'(' => scan.net_brackets += 1,
                b'}' | b']' | b')' => scan.net_brackets -= 1,
                b'=' if scan.equals_offset.is_none() => {
                    scan.equals_offset = Some(self.offset);
                    scan.net_brackets_before_equals = scan.net_brackets;
                }
                _ => {}
            }
            self.offset += 1;
        }
        scan
    }

    fn cut_into_cells(&self, line: Range<usize>, scan: &LineScan) -> Cells<'a> {
        let code_end = scan.comment_offset.unwrap_or(line.end);
        let mut lead = self.trimmed(line.start..scan.equals_offset.unwrap_or(code_end));
        let mut comment = scan.comment_offset.and_then(|start| self.text.get(start..line.end));
        let has_code = !self.trimmed(line.start..code_end).is_empty();
        if !has_code && let Some(whole_line_comment) = comment.take() {
            lead = whole_line_comment;
        }
        Cells {
            range: line,
            lead,
            value: scan.equals_offset.map(|equals| self.trimmed(equals + 1..code_end)),
            comment,
            net_brackets: scan.net_brackets,
            aligns_equals: scan.equals_offset.is_some() && scan.net_brackets_before_equals == scan.net_brackets,
        }
    }

    fn trimmed(&self, range: Range<usize>) -> &'a str {
        self.text.get(range).unwrap_or_default().trim_matches([' ', '\t'])
    }
}

impl<'a> Iterator for LineSplitter<'a> {
    type Item = Cells<'a>;

    fn next(&mut self) -> Option<Cells<'a>> {
        let start = self.offset;
        if start >= self.text.len() {
            return None;
        }
        let scan = self.scan_line();
        let mut end = self.offset;
        if end > start && self.text.as_bytes().get(end - 1) == Some(&b'\r') {
            end -= 1;
        }
        // The next line starts after the `\n`.
        self.offset += 1;
        Some(self.cut_into_cells(start..end, &scan))
    }
}
