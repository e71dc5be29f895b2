//! Saved plans. Only Terraform can decode one, but its zip also holds the config as plain files.

use std::ffi::OsStr;
use std::io::{self, Cursor, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::Error;
use super::input::{self, LoadedPlan, MAX_PLAN_BYTES};
use crate::plan;
use crate::source::Memory;
use crate::value::Secrets;

const MAX_MEMBERS: usize = 100_000;
const MAX_CONFIG_BYTES: u64 = 256 << 20;

const ZIP_MAGIC: &[u8] = b"PK\x03\x04";
/// Terraform 0.11's own format: this word, then the format's version.
const LEGACY_MAGIC: &[u8] = b"tfplan\x02";

pub const TOOLS: [&str; 2] = ["terraform", "tofu"];

pub fn is_saved_plan(bytes: &[u8]) -> bool {
    bytes.starts_with(ZIP_MAGIC) || bytes.starts_with(LEGACY_MAGIC)
}

#[derive(Default)]
pub struct Archive {
    pub config: Memory,
    names_opentofu: bool,
}

pub fn load(bytes: &[u8], path: Option<&Path>, secrets: &mut Secrets) -> Result<Vec<LoadedPlan>, Error> {
    let archive = bytes.starts_with(ZIP_MAGIC).then(|| unzip(bytes)).transpose()?;
    let cannot_copy = |error| Error::Message(format!("cannot copy the saved plan to a temporary file: {error}"));
    let mut copy = None;
    let file = match path.filter(|path| path.is_file()) {
        Some(path) => std::path::absolute(path).unwrap_or_else(|_| path.into()),
        None => {
            let copy = copy.insert(tempfile::NamedTempFile::new().map_err(cannot_copy)?);
            copy.as_file().write_all(bytes).map_err(cannot_copy)?;
            copy.path().into()
        }
    };
    // `show` needs the providers, so it runs where `init` did.
    let folder = path.and_then(Path::parent).filter(|folder| folder.join(".terraform").is_dir()).map(PathBuf::from);
    let mut tools = TOOLS;
    if archive.as_ref().is_some_and(|archive| archive.names_opentofu) {
        tools.reverse();
    }
    let mut failure = None;
    for tool in tools {
        let format = if archive.is_some() { "-json" } else { "-no-color" };
        match show(tool.as_ref(), format, &file, folder.as_deref()) {
            Ok(output) => {
                // It holds secrets, so it goes before anything that could end the process.
                drop(copy);
                let source = archive.map(|archive| archive.config);
                let with_config = |plan| LoadedPlan { source: source.clone(), folder: folder.clone(), ..plan };
                return Ok(input::from_output(output, secrets)?.into_iter().map(with_config).collect());
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(error) => drop(failure.get_or_insert(format!("`{tool} show` could not read this saved plan: {error}"))),
        }
    }
    let cause = failure.unwrap_or_else(|| "this is a saved plan, and neither terraform nor tofu is on the PATH".into());
    Err(Error::Message(format!("{cause}. Where the plan was made, run `terraform show -json tfplan | whyplan`")))
}

pub fn show(tool: &OsStr, format: &str, file: &Path, folder: Option<&Path>) -> io::Result<Vec<u8>> {
    let mut command = Command::new(tool);
    command.args(["show", format]).arg(file).stdin(Stdio::null());
    if let Some(folder) = folder.filter(|folder| !folder.as_os_str().is_empty()) {
        command.current_dir(folder);
    }
    let output = command.output()?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    // The rest of the message may quote the plan.
    let errors = String::from_utf8_lossy(&output.stderr);
    let summary = plan::clean(&errors).lines().find_map(|line| Some(line.split_once("Error: ")?.1.to_owned()));
    Err(io::Error::other(summary.unwrap_or_else(|| output.status.to_string())))
}

/// Checks the limits before Terraform is asked to unpack the rest.
pub fn unzip(bytes: &[u8]) -> Result<Archive, Error> {
    let refuse = |why: &str| Error::Message(format!("this zip {why}"));
    let damaged = || refuse("is damaged or cut off. Save the plan again with `terraform plan -out=tfplan`");
    let mut zip = zip::ZipArchive::new(Cursor::new(bytes)).map_err(|_| damaged())?;
    if zip.index_for_name("tfplan").is_none() {
        return Err(refuse("is not a saved plan. Make one with `terraform plan -out=tfplan`"));
    }
    if zip.len() > MAX_MEMBERS {
        return Err(refuse(&format!("has more than {MAX_MEMBERS} members, so it is refused")));
    }
    let (mut archive, mut unpacked, mut config_left) = (Archive::default(), 0_u64, MAX_CONFIG_BYTES);
    for index in 0..zip.len() {
        let member = zip.by_index(index).map_err(|_| damaged())?;
        unpacked = unpacked.saturating_add(member.size());
        if unpacked > MAX_PLAN_BYTES as u64 {
            return Err(refuse(&format!("unpacks to more than {} GB, so it is refused", MAX_PLAN_BYTES >> 30)));
        }
        let is_wanted = |name: &PathBuf| name.starts_with("tfconfig") || name.ends_with(".terraform.lock.hcl");
        let Some(name) = member.enclosed_name().filter(is_wanted) else { continue };
        let mut content = Vec::new();
        member.take(config_left + 1).read_to_end(&mut content).map_err(|_| damaged())?;
        let too_large =
            || refuse(&format!("holds more than {} MB of config, so it is refused", MAX_CONFIG_BYTES >> 20));
        config_left = config_left.checked_sub(content.len() as u64).ok_or_else(too_large)?;
        if name.starts_with("tfconfig") {
            archive.config.insert(name, content);
        } else {
            archive.names_opentofu = memchr::memmem::find(&content, b"registry.opentofu.org").is_some();
        }
    }
    Ok(archive)
}
