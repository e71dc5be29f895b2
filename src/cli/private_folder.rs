//! A place for a saved plan that nobody else can read, and that does not outlast the process.

use std::io;

/// A temporary folder that only this user can read, since a saved plan holds secrets in the clear.
pub fn private_folder() -> io::Result<tempfile::TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    let folder = builder.prefix("whyplan-").tempdir()?;
    // A release does not unwind, so a bug would leave the plan and its secrets behind.
    let path = folder.path().to_owned();
    let earlier_hook = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        std::fs::remove_dir_all(&path).ok();
        earlier_hook(panic);
    }));
    Ok(folder)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_panic_removes_the_saved_plan_without_unwinding() {
        let folder = super::private_folder().unwrap();
        std::fs::write(folder.path().join("plan"), "secret").unwrap();
        std::panic::catch_unwind(|| panic!("a bug")).unwrap_err();
        assert!(!folder.path().exists());
    }
}
