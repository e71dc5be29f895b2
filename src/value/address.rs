//! Addresses of resource instances, such as `module.app["eu"].aws_iam_role.this[0]`.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::{Text, quoted};

/// Whether the block is a `resource`, a `data` source or an `ephemeral` resource.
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

/// An instance key: an index under `count`, a name under `for_each`, and none without either.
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

/// The address of one instance. It compares by its text, and is cheap to clone.
#[derive(Clone)]
pub struct Address(Arc<Parts>);

/// The module, the type and the name are slices of the two texts, since a plan has tens of thousands of addresses.
struct Parts {
    text: Text,
    /// `text` without any instance key.
    block: Text,
    /// How much of the start of `text` is the module.
    module_length: usize,
    /// `block` ends in the type, a dot and the name.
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

    /// `None` for anything but the address of a resource instance, so also for `module.app` and `var.name`.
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
        let has_keys = key != Key::None || module.contains('[');
        let block = if has_keys {
            let dot = if module.is_empty() { "" } else { "." };
            [&strip_keys(module), dot, mode.prefix(), resource_type, ".", name].concat().into()
        } else {
            text.clone()
        };
        let type_length = resource_type.len();
        let name_length = name.len();
        Address(Arc::new(Parts { text, block, module_length, type_length, name_length, mode, key }))
    }

    pub fn as_str(&self) -> &str {
        &self.0.text
    }

    /// The address without any instance key, which names the block in the config.
    pub fn block(&self) -> &str {
        &self.0.block
    }

    /// [`Address::block`] as an owned string, without copying it.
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
        self.type_with_prefix("")
    }

    /// The type as the catalog spells it, with `data.` in front for a data source.
    pub fn catalog_type(&self) -> &str {
        self.type_with_prefix(if self.is_data() { Mode::Data.prefix() } else { "" })
    }

    /// `prefix` must be empty, or be what stands before the type in the address.
    fn type_with_prefix(&self, prefix: &str) -> &str {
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
    /// For `module.a[0].aws_vpc.b["x"]`, those are `module.a` with 0 and `module.a[0].aws_vpc.b` with `"x"`.
    pub fn keyed_blocks(&self) -> Vec<(&str, Key)> {
        let mut keyed = Vec::new();
        let mut start = 0;
        for (name, key_text) in segments(self.as_str()).unwrap_or_default() {
            if let Some(block) = self.as_str().get(..start + name.len())
                && let Some(key) = Key::parse(key_text)
                && key != Key::None
            {
                keyed.push((block, key));
            }
            start += name.len() + key_text.len() + ".".len();
        }
        keyed
    }

    pub fn with_key(&self, key: Key) -> Address {
        Address::new(self.module(), self.mode(), self.resource_type(), self.name(), key)
    }
}

/// Drops every `[key]` from an address or a reference.
pub fn strip_keys(text: &str) -> Text {
    if text.contains('[')
        && let Some(segments) = segments(text)
    {
        return segments.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(".").into();
    }
    text.into()
}

/// Splits at the dots outside keys, into names and their bracketed keys. `a["x.y"].b` gives `a` with `["x.y"]`, and `b`
/// with an empty key. `None` for text that is no address or reference.
pub fn segments(mut text: &str) -> Option<Vec<(&str, &str)>> {
    let mut segments = Vec::new();
    loop {
        let (name, rest) = text.split_at_checked(text.bytes().take_while(is_name_byte).count())?;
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

fn is_name_byte(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-') || !byte.is_ascii()
}

/// The length of the bracketed keys at the start of the text, which is 0 without any. `None` if one is not closed.
fn key_length(text: &str) -> Option<usize> {
    #[derive(Clone, Copy, PartialEq)]
    enum State {
        Outside,
        InBrackets,
        InString,
        AfterBackslash,
    }
    let mut state = State::Outside;
    for (position, byte) in text.bytes().enumerate() {
        state = match (state, byte) {
            (State::Outside, b'[') | (State::InString, b'"') => State::InBrackets,
            (State::Outside, _) => return Some(position),
            (State::InBrackets, b']') => State::Outside,
            (State::InBrackets, b'"') | (State::AfterBackslash, _) => State::InString,
            (State::InString, b'\\') => State::AfterBackslash,
            (State::InBrackets | State::InString, _) => state,
        };
    }
    if state == State::Outside { Some(text.len()) } else { None }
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
        assert_eq!(address.catalog_type(), "data.aws_vpc");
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
