//! A module imports only from those above it in ARCHITECTURE.md's table.

use crate::support::project_root;

#[test]
fn modules_import_only_from_the_layers_above() {
    let architecture = std::fs::read_to_string(project_root().join("ARCHITECTURE.md")).unwrap();
    let row = regex::Regex::new(r"(?m)^\| `(\w+)` \|").unwrap();
    let table = architecture.split("\n## ").find(|section| section.starts_with("Layers")).unwrap();
    let layers: Vec<&str> = row.captures_iter(table).map(|row| row.get(1).unwrap().as_str()).collect();
    let import = regex::Regex::new(r"crate::(?:\{([^}]*)\}|(\w+))").unwrap();

    let (mut files, mut faults) = (0, Vec::new());
    for (rank, layer) in layers.iter().enumerate() {
        for entry in ignore::Walk::new(project_root().join("src").join(layer)) {
            let path = entry.unwrap().into_path();
            let name = path.strip_prefix(project_root()).unwrap().to_string_lossy().into_owned();
            // A test may use a lower layer to build its input.
            if !name.ends_with(".rs") || name.contains("tests") || name.contains("harness") {
                continue;
            }
            let text = std::fs::read_to_string(&path).unwrap();
            let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
            let allowed = if *layer == "render" { vec!["report", "render"] } else { layers[..=rank].to_vec() };
            for found in import.captures_iter(code) {
                let names = found.get(1).or(found.get(2)).unwrap().as_str().split(',');
                let modules =
                    names.map(|name| name.trim().split("::").next().unwrap()).filter(|name| layers.contains(name));
                faults.extend(
                    modules.filter(|module| !allowed.contains(module)).map(|module| format!("{name} uses {module}")),
                );
            }
            files += 1;
        }
    }
    assert!(files > layers.len());
    assert_eq!(faults, Vec::<String>::new());
}
