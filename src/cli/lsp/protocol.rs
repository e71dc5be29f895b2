//! The protocol's URIs and positions.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::render::uri_path;
use crate::report::Region;

/// Lines count from 0, and characters in UTF-16 units.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Position {
    pub line: u32,
    pub character: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Range {
    pub start: Position,
    pub end: Position,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ActionParams {
    pub text_document: Document,
    pub range: Range,
}

#[derive(Deserialize)]
pub struct Document {
    pub uri: String,
}

impl Range {
    pub fn of(region: Region, lines: &[String]) -> Range {
        let position = |line: u32, column: u32| {
            let line = line.saturating_sub(1);
            let before =
                lines.get(line as usize).map_or("", String::as_str).chars().take(column.saturating_sub(1) as usize);
            Position { line, character: before.map(char::len_utf16).sum::<usize>() as u32 }
        };
        Range { start: position(region.line, region.column), end: position(region.end_line, region.end_column) }
    }
}

/// Nothing for a document that is not a file, such as one that was never saved.
pub fn path_of(uri: &str) -> Option<PathBuf> {
    let rest = uri.strip_prefix("file:")?;
    let mut parts = rest.strip_prefix("//localhost").or(rest.strip_prefix("//")).unwrap_or(rest).split('%');
    let mut bytes = parts.next()?.as_bytes().to_vec();
    for part in parts {
        let (digits, rest) = part.split_at_checked(2)?;
        bytes.push(u8::from_str_radix(digits, 16).ok()?);
        bytes.extend(rest.bytes());
    }
    let path = String::from_utf8(bytes).ok()?;
    Some(match path.strip_prefix('/') {
        Some(with_drive) if cfg!(windows) => with_drive.into(),
        Some(_) => path.into(),
        None => format!("//{path}").into(),
    })
}

pub fn uri_of(path: &Path) -> String {
    let path = path.to_string_lossy();
    let path = if cfg!(windows) { path.replace('\\', "/") } else { path.into_owned() };
    format!("file://{}{}", if path.starts_with('/') { "" } else { "/" }, uri_path(&path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[cfg(unix)]
    fn uris_and_paths_turn_into_each_other() {
        let (uri, path) = ("file:///a%20b/%C3%A9%25.tf", Path::new("/a b/é%.tf"));
        assert_eq!((path_of(uri).as_deref(), uri_of(path).as_str()), (Some(path), uri));
        for other in ["untitled:1", "file:///a%", "file:///a%zz", "file:///%é"] {
            assert_eq!(path_of(other), None);
        }
    }

    #[test]
    fn columns_count_utf16_units() {
        let range = Range::of(Region { line: 1, column: 3, end_line: 2, end_column: 1 }, &["😀éx".into()]);
        assert_eq!((range.start, range.end), (Position { line: 0, character: 3 }, Position { line: 1, character: 0 }));
    }
}
