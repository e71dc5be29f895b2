//! Hides secrets in a text plan, which marks only what it does not show.

use super::scalar::quoted_string;
use crate::catalog;
use crate::model::{Drift, Instance, Lazy, PlanInfo, Planned};
use crate::plan::masking;
use crate::value::{Secret, Secrets, Value, mask_credentials};

/// The endings of names whose values are hidden in a line that belongs to no known attribute.
const SECRET_NAMES: [&str; 9] = [
    "password",
    "passphrase",
    "secret",
    "secret_key",
    "secret_string",
    "private_key",
    "access_key",
    "connection_string",
    "token",
];

pub fn hide(instances: &mut [Instance], info: &mut PlanInfo, secrets: &mut Secrets) {
    let mut paths = masking::SensitivePaths::default();
    for Instance { address, planned, .. } in instances.iter_mut() {
        let (Some(planned), paths) = (planned, paths.of(address)) else { continue };
        for object in objects(planned) {
            conceal_mirrors(object, address.resource_type(), secrets);
            if !paths.is_empty() {
                *object = masking::by_paths(Value::clone(object), paths, secrets).into();
            }
        }
        planned.unread.iter_mut().for_each(|line| mask_line(line, paths, secrets));
    }
    for diagnostic in &mut info.diagnostics {
        let resource_type = diagnostic.context.as_deref().and_then(|context| context.split('"').nth(1));
        let paths: Vec<_> = resource_type.into_iter().flat_map(catalog::sensitive_paths).collect();
        diagnostic.body.iter_mut().for_each(|line| mask_line(line, &paths, secrets));
    }
    info.unread.iter_mut().for_each(|line| mask_line(line, &[], secrets));
    let copies = secrets.copies();
    for object in instances.iter_mut().flat_map(|instance| &mut instance.planned).flat_map(objects) {
        *object = copies.hide(Value::clone(object)).into();
    }
    for value in info.outputs.iter_mut().flat_map(|output| [&mut output.before, &mut output.after]) {
        *value = copies.hide(std::mem::take(value));
    }
}

fn objects(planned: &mut Planned) -> impl Iterator<Item = &mut Lazy> {
    let saved = planned.drift.as_mut().map(|(Drift::Changed { saved } | Drift::Deleted { saved })| saved);
    [&mut planned.before, &mut planned.after].into_iter().chain(saved)
}

/// Terraform hides a secret in `tags` or `input`, and then prints it at the same place in `tags_all` or `output`.
fn conceal_mirrors(object: &Value, resource_type: &str, secrets: &mut Secrets) {
    let has_unseen = |value: &Value| value.any(&mut |part| matches!(part, Value::Secret(_)));
    let Some(members) = object.as_map().filter(|_| has_unseen(object)) else { return };
    for (name, mirror) in members.iter() {
        let original = catalog::copied_from(resource_type, name);
        conceal_where_unseen(original.map_or(Value::null(), |name| object.get(name)), mirror, secrets);
    }
}

fn conceal_where_unseen(original: &Value, mirror: &Value, secrets: &mut Secrets) {
    match original {
        Value::Secret(Secret::Unseen | Secret::UnseenChanged) => drop(secrets.conceal(mirror)),
        Value::Map(map) => map.iter().for_each(|(key, part)| conceal_where_unseen(part, mirror.get(key), secrets)),
        _ => original.items().iter().zip(mirror.items()).for_each(|(a, b)| conceal_where_unseen(a, b, secrets)),
    }
}

/// Hides the quoted value in `password = "..."` or `password: "..."`. A reference is no secret and stays.
fn mask_line(line: &mut String, paths: &[&str], secrets: &mut Secrets) {
    let is_secret = |name: &str| {
        let name = name.rsplit(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default().to_lowercase();
        SECRET_NAMES.iter().any(|ending| name.ends_with(ending))
            || paths.iter().any(|path| path.rsplit('.').next() == Some(&name))
    };
    let value_at = line.match_indices(['=', ':']).take(16).find_map(|(at, _)| {
        let value = line.get(at + 1..)?.trim_ascii_start();
        (value.starts_with('"') && is_secret(line.get(..at)?.trim_end_matches([' ', '"'])))
            .then(|| line.len() - value.len())
    });
    if let Some(at) = value_at {
        let value = line.split_off(at);
        quoted_string(&value).into_iter().for_each(|(plain, _)| secrets.add(&plain));
        line.push_str(Secrets::PLACEHOLDER);
    }
    *line = mask_credentials(line);
}
