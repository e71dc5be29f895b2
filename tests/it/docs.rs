//! The docs stay true: the output that they show is real, and their links lead somewhere.

use std::path::PathBuf;

use regex::{Captures, Regex};

use crate::support::{project_root, whyplan};

fn pages() -> Vec<PathBuf> {
    let docs = ignore::Walk::new(project_root().join("docs")).map(|entry| entry.unwrap().into_path());
    let top = ["README.md", "ARCHITECTURE.md"].map(|name| project_root().join(name));
    docs.chain(top).filter(|path| path.extension().is_some_and(|extension| extension == "md")).collect()
}

/// Run with `UPDATE_DOCS=1` to write the current output into the pages.
#[test]
fn console_blocks_show_real_output() {
    let block =
        Regex::new(r"(?ms)^(```console\n\$ (?:cd (\S+) && )?(?:whyplan|cargo run -q --) ([^\n]*)\n).*?^```$").unwrap();
    let (mut blocks, mut outdated) = (0, Vec::new());
    for page in pages() {
        let text = std::fs::read_to_string(&page).unwrap();
        let current = block.replace_all(&text, |found: &Captures| {
            blocks += 1;
            let folder = project_root().join(found.get(2).map_or(".", |folder| folder.as_str()));
            let run = whyplan(&folder, &found[3].split_whitespace().collect::<Vec<_>>());
            format!("{}{}{}```", &found[1], run.stdout, run.stderr)
        });
        if current != text && std::env::var_os("UPDATE_DOCS").is_some() {
            std::fs::write(&page, current.as_bytes()).unwrap();
        } else if current != text {
            outdated.push(similar::TextDiff::from_lines(text.as_str(), &*current).unified_diff().to_string());
        }
    }
    assert!(blocks > 0);
    assert!(outdated.is_empty(), "run with UPDATE_DOCS=1 if this is right:\n{}", outdated.join("\n"));
}

#[test]
fn relative_links_lead_to_files() {
    let link = Regex::new(r"\]\(([^):#\s]+)(#[^)]*)?\)").unwrap();
    for page in pages() {
        for found in link.captures_iter(&std::fs::read_to_string(&page).unwrap()) {
            assert!(page.with_file_name(&found[1]).exists(), "{} links to {}", page.display(), &found[1]);
        }
    }
}
