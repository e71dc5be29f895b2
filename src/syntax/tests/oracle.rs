//! Holds the parser against hcl-edit on whole files. Set `WHYPLAN_CORPUS` to a folder to read other files.

use std::ops::Range;
use std::path::PathBuf;

use hcl_edit::Span as _;
use hcl_edit::expr::Expression;
use hcl_edit::visit::{self, Visit};

use crate::source::{Disk, Sources};
use crate::syntax::{Body, ExprKind, parse};

/// What both trees have in the same form: names by their first byte, and the contents of expressions.
#[derive(Default)]
struct Landmarks(Vec<(usize, String)>);

impl Landmarks {
    fn add(&mut self, span: Option<Range<usize>>, text: &str) {
        self.0.push((span.unwrap().start, text.to_owned()));
    }

    fn add_names(&mut self, body: &Body) {
        body.attributes.iter().for_each(|it| self.add(Some(it.name.span.range()), &it.name.text));
        for block in &body.blocks {
            self.add(Some(block.kind.span.range()), &block.kind.text);
            self.add_names(&block.body);
        }
    }
}

impl Visit for Landmarks {
    fn visit_attr(&mut self, node: &hcl_edit::structure::Attribute) {
        self.add(node.key.span(), &node.key);
        visit::visit_attr(self, node);
    }

    fn visit_block(&mut self, node: &hcl_edit::structure::Block) {
        self.add(node.ident.span(), &node.ident);
        visit::visit_block(self, node);
    }

    fn visit_expr(&mut self, node: &Expression) {
        match node {
            Expression::Variable(name) => self.0.push((0, name.as_str().to_owned())),
            Expression::String(text) => self.0.push((0, format!("{:?}", text.as_str()))),
            Expression::FuncCall(call) => self.0.push((0, format!("call with {}", call.args.len()))),
            Expression::Array(items) => self.0.push((0, format!("tuple of {}", items.len()))),
            Expression::Object(items) => self.0.push((0, format!("object of {}", items.len()))),
            _ => {}
        }
        visit::visit_expr(self, node);
    }
}

#[test]
fn agrees_with_hcl_edit() {
    let corpus = std::env::var_os("WHYPLAN_CORPUS").map_or_else(|| PathBuf::from("scenarios"), PathBuf::from);
    let paths = ignore::Walk::new(corpus).map(|entry| entry.unwrap().into_path());
    let (mut compared, mut problems) = (0, Vec::new());
    for path in paths.filter(|path| path.extension().is_some_and(|it| it == "tf" || it == "tfvars")) {
        let Ok(file) = Sources::default().load(&Disk, &path) else { continue };
        let document = parse(&file);
        let oracle = hcl_edit::parser::parse_body(&file.text);
        if let Some(error) = document.errors.first() {
            let verdict = if oracle.is_ok() { "accepts" } else { "rejects" };
            problems.push(format!(
                "{}:{}: {error}; hcl-edit {verdict} it",
                path.display(),
                file.line_of(error.span.start)
            ));
            continue;
        }
        let Ok(oracle) = oracle else { continue };
        let (mut ours, mut theirs) = (Landmarks::default(), Landmarks::default());
        theirs.visit_body(&oracle);
        ours.add_names(&document.body);
        document.body.walk(&mut |expr| match &expr.kind {
            ExprKind::Variable(name) => ours.0.push((0, name.to_string())),
            ExprKind::String(text) if file.slice(expr.span).starts_with('"') => ours.0.push((0, format!("{text:?}"))),
            ExprKind::Call(call) => ours.0.push((0, format!("call with {}", call.arguments.len()))),
            ExprKind::Tuple(items) => ours.0.push((0, format!("tuple of {}", items.len()))),
            ExprKind::Object(items) => ours.0.push((0, format!("object of {}", items.len()))),
            _ => {}
        });
        ours.0.sort();
        theirs.0.sort();
        if ours.0 != theirs.0 {
            problems.push(format!("{}: {:?}", path.display(), ours.0.iter().zip(&theirs.0).find(|(a, b)| a != b)));
        }
        compared += 1;
    }
    assert!(problems.is_empty() && compared > 100, "{compared} files compared\n{}", problems.join("\n"));
}
