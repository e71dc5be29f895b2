//! The small notation with which the tables say "these attributes, taken together".

/// `block>a+b,c+d?`: for each element of `block`, the tuple of `a`, whichever of `b` and `c` is set, and maybe `d`.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Key {
    /// The nested block whose elements hold the parts, or several with commas between them.
    pub block: Option<&'static str>,
    pub parts: Vec<Part>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Part {
    /// `a,b`: every value of these dotted paths; a list gives one key for each element. With no value there is no
    /// key, unless the part has a default (`a=x`) or is optional (`a?`).
    Attributes { paths: Vec<&'static str>, default: Option<&'static str>, optional: bool },
    /// `'table/{name}'`: text built from attributes.
    Template(Vec<Piece>),
    /// `*`: the arguments that name the object of a `google_*_iam_*` resource, which differ by family.
    Family,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Piece {
    Text(&'static str),
    /// `{name}` or `{path=/}`: another attribute of the same instance, with its value when unset.
    Attribute {
        name: &'static str,
        default: Option<&'static str>,
    },
    /// `{@account}`: `partition`, `account`, `region` or `subscription` of the provider configuration.
    Provider(&'static str),
}

impl Key {
    pub(super) fn parse(cell: &'static str) -> Key {
        if cell == "-" {
            return Key::default();
        }
        let (block, parts) = cell.split_once('>').map_or((None, cell), |(block, parts)| (Some(block), parts));
        Key { block, parts: parts.split('+').map(Part::parse).collect() }
    }

    /// Every attribute path that the parts read.
    pub fn paths(&self) -> impl Iterator<Item = &'static str> {
        self.parts.iter().flat_map(Part::paths)
    }

    /// The one attribute that makes the key, if it is that simple.
    pub fn single(&self) -> Option<&'static str> {
        match (self.block, self.parts.as_slice()) {
            (None, [Part::Attributes { paths, .. }]) if paths.len() == 1 => paths.first().copied(),
            _ => None,
        }
    }
}

impl Part {
    /// The attributes of a `google_*_iam_*` resource that say nothing about which object it is on.
    pub const NOT_FAMILY: [&str; 9] =
        ["id", "etag", "role", "member", "members", "condition", "policy_data", "audit_log_config", "timeouts"];

    fn parse(text: &'static str) -> Part {
        if text == "*" {
            return Part::Family;
        }
        if text.starts_with('\'') {
            return Part::Template(Piece::parse(text.trim_matches('\'')));
        }
        let (paths, default) = split_default(text);
        let optional = paths.ends_with('?');
        Part::Attributes { paths: paths.trim_end_matches('?').split(',').collect(), default, optional }
    }

    pub fn paths(&self) -> impl Iterator<Item = &'static str> {
        let (paths, pieces): (&[_], &[_]) = match self {
            Part::Attributes { paths, .. } => (paths, &[]),
            Part::Template(pieces) => (&[], pieces),
            Part::Family => (&[], &[]),
        };
        let named = |piece: &Piece| if let Piece::Attribute { name, .. } = piece { Some(*name) } else { None };
        paths.iter().copied().chain(pieces.iter().filter_map(named))
    }
}

impl Piece {
    pub(super) fn parse(template: &'static str) -> Vec<Piece> {
        let piece = |(index, text): (usize, &'static str)| match text.strip_prefix('@') {
            _ if index % 2 == 0 => Piece::Text(text),
            Some(name) => Piece::Provider(name),
            None => {
                let (name, default) = split_default(text);
                Piece::Attribute { name, default }
            }
        };
        template.split(['{', '}']).enumerate().filter(|(_, text)| !text.is_empty()).map(piece).collect()
    }
}

fn split_default(text: &'static str) -> (&'static str, Option<&'static str>) {
    text.split_once('=').map_or((text, None), |(name, default)| (name, Some(default)))
}
