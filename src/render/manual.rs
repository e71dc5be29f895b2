//! The manual pages of the rules and causes, embedded from `docs/`.

macro_rules! pages {
    ($folder:literal: $($id:literal),* $(,)?) => {
        &[$(($id, include_str!(concat!("../../docs/", $folder, "/", $id, ".md")))),*]
    };
}

type Pages = &'static [(&'static str, &'static str)];

pub const RULES: Pages = pages!("rules":
    "two-owners", "exclusive-owner", "never-converges", "missing-dependency",
    "volatile-value", "unknown-keys", "fragile-index", "unknown-action", "syntax-error",
      "deferred-read",
    "missing-move", "lost-with-parent", "self-cancelling", "unordered-destroy",

);

/// `two-owners` is a cause too, and has its one page among the rules.
pub const CAUSES: Pages = pages!("causes":
    "requested", "readdressed", "imported", "equivalent", "volatile", "drift", "deferred", "cascade", "lookup",
    "edited", "unexplained",
);

/// The page as Markdown.
pub fn page(id: &str) -> Option<&'static str> {
    RULES.iter().chain(CAUSES).find(|(name, _)| *name == id).map(|(_, page)| *page)
}

/// The paragraph under the title.
pub fn summary(page: &str) -> String {
    let lines = page.lines().skip(1).skip_while(|line| line.is_empty());
    lines.take_while(|line| !line.is_empty()).collect::<Vec<_>>().join(" ")
}
