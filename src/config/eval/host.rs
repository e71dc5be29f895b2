//! Files for the functions. Pull requests from strangers get checked, so nothing outside the repository is read.

use std::cell::RefCell;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::{Env, Evaluation, Evaluator, failure};
use crate::config::functions::{FunctionError, Host};
use crate::source::{Span, normalize};
use crate::syntax::{Expr, parse_template};
use crate::value::Value;

/// A template that renders itself would otherwise go on until the steps run out. Each level counts as this many.
const NESTING_OF_A_TEMPLATE: usize = 256;
const MAX_LISTED_FILES: usize = 50_000;

pub(super) struct FileHost<'h, 'a> {
    evaluator: RefCell<&'h mut Evaluator<'a>>,
    span: Span,
    scope: usize,
}

impl<'h, 'a> FileHost<'h, 'a> {
    pub fn new(evaluator: &'h mut Evaluator<'a>, span: Span, env: Env) -> Self {
        FileHost { evaluator: RefCell::new(evaluator), span, scope: env.scope }
    }

    fn refuse(&self, why: &str) -> FunctionError {
        self.evaluator.borrow_mut().give_up(self.span, why);
        FunctionError::Unsupported
    }

    /// The path from the current folder, or `None` if nothing is there.
    fn locate(&self, path: &str) -> Result<Option<PathBuf>, FunctionError> {
        let (loader, root, boundary) = {
            let mut evaluator = self.evaluator.borrow_mut();
            evaluator.steps += 200;
            let (loader, root) = (evaluator.setting.loader, &evaluator.call_of(0).module);
            (loader, root, evaluator.boundary.get_or_init(|| loader.boundary(&root.dir)).clone())
        };
        if !loader.has_data_files {
            return Err(self.refuse("a saved plan does not hold the files that its config reads"));
        }
        // Whether a file outside exists is no business of the config's either.
        let written = root.dir.join(path);
        let resolved = loader.files.resolve(&written);
        let inside = match &resolved {
            Ok(real) => loader.is_readable(real, &boundary),
            Err(_) => normalize(&root.real_dir.join(path)).starts_with(&boundary),
        };
        match resolved {
            _ if !inside || path.starts_with('~') => {
                Err(self.refuse("it reads a file outside the repository or in `.git`"))
            }
            Ok(_) => Ok(Some(written)),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(_) => Err(self.refuse("a file could not be read")),
        }
    }
}

impl Host for FileHost<'_, '_> {
    fn read(&self, path: &str) -> Result<Option<Vec<u8>>, FunctionError> {
        let Some(path) = self.locate(path)? else { return Ok(None) };
        let read = self.evaluator.borrow().setting.loader.files.read(&path);
        let bytes = read.map_err(|error| self.refuse(&format!("a file could not be read: {error}")))?;
        self.evaluator.borrow_mut().steps += bytes.len() / 64;
        Ok(Some(bytes))
    }

    fn list(&self, dir: &str) -> Result<Vec<String>, FunctionError> {
        let Some(top) = self.locate(dir)? else { return Ok(Vec::new()) };
        let files = self.evaluator.borrow().setting.loader.files;
        let (mut found, mut folders, mut seen) = (Vec::new(), vec![String::new()], 0);
        while let Some(folder) = folders.pop() {
            for entry in files.list(&top.join(&folder)).map_err(|_| self.refuse("a folder could not be read"))? {
                seen += 1;
                match entry.is_dir {
                    false => found.push(format!("{folder}{}", entry.name)),
                    true if entry.is_link || entry.name == ".git" => {}
                    true => folders.push(format!("{folder}{}/", entry.name)),
                }
            }
            if seen > MAX_LISTED_FILES {
                break;
            }
        }
        self.evaluator.borrow_mut().steps += seen * 20;
        if seen > MAX_LISTED_FILES { Err(self.refuse("it lists too many files")) } else { Ok(found) }
    }

    fn render(&self, path: &str, variables: &Value) -> Result<Value, FunctionError> {
        let path =
            self.locate(path)?.ok_or_else(|| FunctionError::Invalid("templatefile: there is no such file".into()))?;
        let template = self.evaluator.borrow_mut().template_file(&normalize(&path));
        let template = template.ok_or_else(|| self.refuse("its template could not be read"))?;
        let rendered = self.evaluator.borrow_mut().render(&template, variables, self.scope);
        rendered.map_err(|error| FunctionError::Invalid(format!("templatefile: {}", error.reason)))
    }
}

impl Evaluator<'_> {
    fn template_file(&mut self, path: &Path) -> Option<Rc<Expr>> {
        let loader = self.setting.loader;
        let parse = || parse_template(&*loader.sources.load(loader.files, path).ok()?).ok().map(Rc::new);
        self.templates.entry(path.to_owned()).or_insert_with(parse).clone()
    }

    pub(super) fn render_text(&mut self, template: &str, variables: &Value, span: Span, env: Env) -> Evaluation {
        self.steps += 200 + template.len();
        let source = self.setting.loader.sources.add("(templatestring)".into(), template.to_owned());
        let template = parse_template(&source).map_err(|_| failure(span, "its template is not valid"))?;
        self.render(&template, variables, env.scope).map_err(|error| failure(span, error.reason))
    }

    fn render(&mut self, template: &Expr, variables: &Value, scope: usize) -> Evaluation {
        self.nesting += NESTING_OF_A_TEMPLATE;
        let rendered = self.eval(template, Env { template_variables: Some(variables), ..Env::of(scope) });
        self.nesting -= NESTING_OF_A_TEMPLATE;
        rendered
    }
}
