//! Addresses of resource instances.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use smallvec::SmallVec;

use super::{Text, quoted};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Mode {
    Managed,
    Data,
    Ephemeral,
}

impl Mode {
    /// What stands before the type in an address.
    pub fn prefix(self) -> &'static str {
        match self {
            Mode::Managed => "",
            Mode::Data => "data.",
            Mode::Ephemeral => "ephemeral.",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Key {
    #[default]
    None,
    Index(u64),
    Name(Text),
    /// The one instance that stands for all of an unknown `count` or `for_each`.
    Any,
}

impl Key {
    /// Reads a key with its brackets, or the empty string.
    pub fn parse(text: &str) -> Option<Key> {
        if text.is_empty() {
            return Some(Key::None);
        }
        match text.strip_prefix('[')?.strip_suffix(']')? {
            "*" => Some(Key::Any),
            name if name.starts_with('"') => {
                // Terraform has escapes that JSON lacks. Such a key is kept as it is spelled.
                let decoded = serde_json::from_str::<String>(name).unwrap_or_else(|_| name.trim_matches('"').into());
                Some(Key::Name(decoded.replace("$${", "${").replace("%%{", "%{").into()))
            }
            index => index.parse().ok().map(Key::Index),
        }
    }
}

/// With its brackets, as it stands in an address and in HCL.
impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Key::None => Ok(()),
            Key::Index(index) => write!(f, "[{index}]"),
            Key::Name(name) => write!(f, "[{}]", quoted(name).replace("${", "$${").replace("%{", "%%{")),
            Key::Any => f.write_str("[*]"),
        }
    }
}

/// Such as `module.app["eu"].aws_iam_role.this[0]`. Cheap to clone.
#[derive(Clone)]
pub struct Address(Arc<Parts>);

struct Parts {
    text: Text,
    block: Text,
    module_length: usize,
    /// The block ends in the type, a dot and the name.
    type_length: usize,
    name_length: usize,
    mode: Mode,
    key: Key,
}

impl Address {
    /// `module` is the module instance's address, such as `module.app["eu"]`, and empty for the root.
    pub fn new(module: &str, mode: Mode, resource_type: &str, name: &str, key: Key) -> Address {
        let dot = if module.is_empty() { "" } else { "." };
        let brackets = if key == Key::None { String::new() } else { key.to_string() };
        let text = [module, dot, mode.prefix(), resource_type, ".", name, &brackets].concat();
        Address::from_parts(&text, module.len(), mode, resource_type, name, key)
    }

    pub fn parse(text: &str) -> Option<Address> {
        let segments = segments(text)?;
        let mut rest = segments.as_slice();
        let mut module_length = 0;
        while let [("module", ""), (name, key), tail @ ..] = rest
            && tail.len() >= 2
        {
            module_length += "module.".len() + name.len() + key.len() + 1;
            rest = tail;
        }
        let (mode, resource_type, (name, key)) = match *rest {
            [("data", ""), (resource_type, ""), name] => (Mode::Data, resource_type, name),
            [("ephemeral", ""), (resource_type, ""), name] => (Mode::Ephemeral, resource_type, name),
            [("module" | "data" | "var" | "local", _), _] => return None,
            [(resource_type, ""), name] => (Mode::Managed, resource_type, name),
            _ => return None,
        };
        Some(Address::from_parts(text, module_length.saturating_sub(1), mode, resource_type, name, Key::parse(key)?))
    }

    fn from_parts(text: &str, module_length: usize, mode: Mode, resource_type: &str, name: &str, key: Key) -> Address {
        let text = Text::from(text);
        let module = text.get(..module_length).unwrap_or_default();
        let block = match module.is_empty() {
            _ if key == Key::None && !module.contains('[') => text.clone(),
            true => [mode.prefix(), resource_type, ".", name].concat().into(),
            false => [&strip_keys(module), ".", mode.prefix(), resource_type, ".", name].concat().into(),
        };
        let (type_length, name_length) = (resource_type.len(), name.len());
        Address(Arc::new(Parts { text, block, module_length, type_length, name_length, mode, key }))
    }

    pub fn as_str(&self) -> &str {
        &self.0.text
    }

    /// The address without any instance key, which names the block in the config.
    pub fn block(&self) -> &str {
        &self.0.block
    }

    /// [`Address::block`], to keep.
    pub fn block_text(&self) -> Text {
        self.0.block.clone()
    }

    /// The module instance, with its keys. Empty for the root module.
    pub fn module(&self) -> &str {
        self.0.text.get(..self.0.module_length).unwrap_or_default()
    }

    pub fn mode(&self) -> Mode {
        self.0.mode
    }

    pub fn is_managed(&self) -> bool {
        self.0.mode == Mode::Managed
    }

    pub fn is_data(&self) -> bool {
        self.0.mode == Mode::Data
    }

    pub fn resource_type(&self) -> &str {
        self.type_after("")
    }

    /// The type as the catalog spells it, with `data.` in front for a data source.
    pub fn kind(&self) -> &str {
        self.type_after(if self.is_data() { Mode::Data.prefix() } else { "" })
    }

    fn type_after(&self, prefix: &str) -> &str {
        let end = self.0.block.len().saturating_sub(self.0.name_length + 1);
        self.0.block.get(end.saturating_sub(self.0.type_length + prefix.len())..end).unwrap_or_default()
    }

    pub fn name(&self) -> &str {
        self.0.block.get(self.0.block.len().saturating_sub(self.0.name_length)..).unwrap_or_default()
    }

    pub fn key(&self) -> &Key {
        &self.0.key
    }

    /// Each module and resource on the way that has an instance key: its address up to that key, and the key.
    pub fn keyed_blocks(&self) -> Vec<(&str, Key)> {
        let mut end = 0;
        let keyed = |(name, key): (&str, &str)| {
            let block = self.as_str().get(..end + name.len());
            end += name.len() + key.len() + 1;
            Some((block?, Key::parse(key).filter(|key| *key != Key::None)?))
        };
        segments(self.as_str()).unwrap_or_default().into_iter().filter_map(keyed).collect()
    }

    pub fn with_key(&self, key: Key) -> Address {
        Address::new(self.module(), self.mode(), self.resource_type(), self.name(), key)
    }
}

/// Drops every `[key]` from an address or a reference.
pub fn strip_keys(text: &str) -> Text {
    match text.contains('[').then(|| segments(text)).flatten() {
        Some(segments) => segments.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(".").into(),
        None => text.into(),
    }
}

/// Splits at the dots outside keys, into names and their bracketed keys.
pub fn segments(mut text: &str) -> Option<SmallVec<[(&str, &str); 8]>> {
    let mut segments = SmallVec::new();
    loop {
        let is_name = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-') || !byte.is_ascii();
        let (name, rest) = text.split_at_checked(text.bytes().take_while(is_name).count())?;
        let (key, rest) = rest.split_at_checked(key_length(rest)?)?;
        if name.is_empty() {
            return None;
        }
        segments.push((name, key));
        if rest.is_empty() {
            return Some(segments);
        }
        text = rest.strip_prefix('.')?;
    }
}

/// The length of the bracketed keys at the start of the text, which is 0 without any.
fn key_length(text: &str) -> Option<usize> {
    let (mut open, mut in_string, mut escaped) = (false, false, false);
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            _ if escaped => escaped = false,
            b'[' if !open => open = true,
            _ if !open => return Some(at),
            b'\\' if in_string => escaped = true,
            b'"' => in_string = !in_string,
            b']' if !in_string => open = false,
            _ => {}
        }
    }
    (!open).then_some(text.len())
}

impl PartialEq for Address {
    fn eq(&self, other: &Address) -> bool {
        self.as_str() == other.as_str()
    }
}

impl Eq for Address {}

impl Hash for Address {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.as_str().hash(state);
    }
}

impl std::borrow::Borrow<str> for Address {
    fn borrow(&self) -> &str {
        self.as_str()
    }
}

impl Ord for Address {
    fn cmp(&self, other: &Address) -> std::cmp::Ordering {
        self.as_str().cmp(other.as_str())
    }
}

impl PartialOrd for Address {
    fn partial_cmp(&self, other: &Address) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_may_hold_dots_brackets_and_quotes() {
        let text = r#"module.a["x.]\""].module.b[0].data.aws_vpc.main["$${k}"]"#;
        let address = Address::parse(text).unwrap();
        assert_eq!(address.module(), r#"module.a["x.]\""].module.b[0]"#);
        assert_eq!(address.block(), "module.a.module.b.data.aws_vpc.main");
        assert_eq!((address.mode(), address.resource_type(), address.name()), (Mode::Data, "aws_vpc", "main"));
        assert_eq!(address.kind(), "data.aws_vpc");
        assert_eq!(*address.key(), Key::Name("${k}".into()));
        assert_eq!(address.with_key(address.key().clone()).as_str(), text);
    }

    #[test]
    fn other_text_is_no_address() {
        for text in ["", "aws_vpc", "module.a", "a.b.c", "a.b[", "a b.c", "var.x", "a.b[x]"] {
            assert_eq!(Address::parse(text), None, "{text}");
        }
    }
}
