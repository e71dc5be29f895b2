//! The values that a root module's variables are given from outside.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::load::{parse, unreadable};
use super::module::{Item, ItemKind, Module, ParsedFile};
use super::{Error, Loader, shown};
use crate::model::{Gap, Supply};
use crate::source::Span;
use crate::syntax::{self, Attribute, Expr, ExprKind, JsonShape, Name};
use crate::value::{Text, Value};

#[derive(Clone, Debug, Default)]
pub struct Inputs {
    /// From `TF_VAR_`, without that prefix.
    pub env: Vec<(String, String)>,
    /// In the order of the command line, in which the last one wins.
    pub flags: Vec<VariableFlag>,
    pub workspace: Option<String>,
}

#[derive(Clone, Debug)]
pub enum VariableFlag {
    /// `NAME=VALUE`.
    Value(String),
    File(PathBuf),
}

pub(super) enum Written {
    Text(Value),
    Expression(Expr),
}

pub(super) struct Assignment {
    pub value: Written,
    pub supply: Supply,
    /// From the name to the end of the value, where a file has it.
    pub span: Option<Span>,
}

#[derive(Default)]
pub(super) struct Given {
    /// Every assignment to each variable. The last one wins, but one that loses may still be a secret.
    assignments: FxHashMap<Text, Vec<Assignment>>,
    pub files: Vec<ParsedFile>,
    pub gaps: Vec<Gap>,
}

impl Given {
    pub fn get(&self, name: &str) -> Option<&Assignment> {
        self.all(name).last()
    }

    pub fn all(&self, name: &str) -> &[Assignment] {
        self.assignments.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn assignments(&self) -> impl Iterator<Item = (&Text, &Assignment)> {
        self.assignments.iter().flat_map(|(name, all)| all.iter().map(move |assignment| (name, assignment)))
    }

    /// In Terraform's order of precedence.
    pub fn read(loader: &Loader, module: &Module, inputs: &Inputs) -> Result<Given, Error> {
        let mut given = Given::default();
        for (name, text) in &inputs.env {
            given.assign_text(loader, module, name, text)?;
        }
        let (standard, others): (Vec<_>, Vec<_>) =
            module.variable_files.iter().partition(|name| name.trim_end_matches(".json") == "terraform.tfvars");
        let automatic = others.into_iter().filter(|name| name.trim_end_matches(".json").ends_with(".auto.tfvars"));
        for path in standard.into_iter().chain(automatic).map(|name| module.dir.join(name)) {
            if let Err(error) = given.assign_file(loader, &path, true) {
                given.gaps.push(unreadable(&path, &error));
            }
        }
        for flag in &inputs.flags {
            match flag {
                VariableFlag::File(path) => {
                    // Terraform looks for the file in the root module, and a shell completes it from the current folder.
                    let in_root = module.dir.join(path);
                    let is_in_root = !loader.files.exists(path) && loader.files.exists(&in_root);
                    let path = if is_in_root { &in_root } else { path };
                    given.assign_file(loader, path, false).map_err(|error| Error::VariableFile(shown(path), error))?;
                }
                VariableFlag::Value(assignment) => {
                    let (name, text) = assignment.split_once('=').ok_or(Error::NotAnAssignment)?;
                    given.assign_text(loader, module, name.trim(), text)?;
                }
            }
        }
        Ok(given)
    }

    /// With `assignments` in place of the variable files. They hold no variable for which the command line wins.
    pub fn of_variant(
        loader: &Loader,
        module: &Module,
        inputs: &Inputs,
        assignments: &[Attribute],
    ) -> Result<Given, Error> {
        let mut given = Given::default();
        for (name, text) in &inputs.env {
            given.assign_text(loader, module, name, text)?;
        }
        for flag in &inputs.flags {
            if let VariableFlag::Value(assignment) = flag {
                let (name, text) = assignment.split_once('=').ok_or(Error::NotAnAssignment)?;
                given.assign_text(loader, module, name.trim(), text)?;
            }
        }
        for attribute in assignments {
            given.assign_attribute(attribute.clone());
        }
        Ok(given)
    }

    pub fn of_assignments(assignments: &[Attribute]) -> Given {
        let mut given = Given::default();
        for attribute in assignments {
            given.assign_attribute(attribute.clone());
        }
        given
    }

    /// The assignments that win and stand in a file, and the names of the variables for which the command line wins.
    pub fn winning_assignments(&self) -> (Vec<Attribute>, Vec<Text>) {
        let mut in_files = Vec::new();
        let mut on_command_line = Vec::new();
        let mut names: Vec<&Text> = self.assignments.keys().collect();
        names.sort();
        for name in names {
            match self.get(name) {
                Some(Assignment { value: Written::Expression(value), span: Some(span), .. }) => {
                    let name = Name { text: name.clone(), span: Span { end: span.start, ..*span } };
                    in_files.push(Attribute { name, value: value.clone(), span: *span });
                }
                _ => on_command_line.push(name.clone()),
            }
        }
        (in_files, on_command_line)
    }

    fn assign_attribute(&mut self, attribute: Attribute) {
        let value = Written::Expression(attribute.value);
        let assignment = Assignment { value, supply: Supply::File, span: Some(attribute.span) };
        self.assignments.entry(attribute.name.text).or_default().push(assignment);
    }

    fn assign_file(&mut self, loader: &Loader, path: &Path, may_be_link: bool) -> std::io::Result<()> {
        let source = loader.read_source(path, may_be_link)?;
        let mut document = parse(&source, &|_, _| JsonShape::Literal);
        for attribute in std::mem::take(&mut document.body.attributes) {
            self.assign_attribute(attribute);
        }
        self.files.push(ParsedFile::new(source, document));
        Ok(())
    }

    /// A name that this root module does not declare may be meant for another.
    fn assign_text(&mut self, loader: &Loader, module: &Module, name: &str, text: &str) -> Result<(), Error> {
        let Some(variable) = module.find(ItemKind::Variable, "", name) else { return Ok(()) };
        let value = if takes_plain_text(&module.items[variable]) {
            Written::Text(text.into())
        } else {
            let parsed = syntax::parse_expression(&loader.sources.add(format!("var.{name}").into(), text.to_owned()));
            Written::Expression(parsed.map_err(|error| Error::VariableValue(name.to_owned(), error.message))?)
        };
        let assignment = Assignment { value, supply: Supply::CommandLine, span: None };
        self.assignments.entry(name.into()).or_default().push(assignment);
        Ok(())
    }
}

/// On the command line, only a value of a collection type or of `any` is written as HCL.
fn takes_plain_text(variable: &Item) -> bool {
    match variable.body().value("type").map(|written| &written.kind) {
        Some(ExprKind::Variable(name) | ExprKind::String(name)) => {
            matches!(name.as_str(), "string" | "number" | "bool")
        }
        Some(_) => false,
        None => true,
    }
}
