//! `whyplan lsp`: `check`'s findings as diagnostics, and its fixes as code actions.

mod protocol;
mod workspace;

use std::time::Duration;

use clap::Args;
use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use serde_json::{Value, json};

use super::variables::VariableArgs;
use super::{Error, Status};
use crate::analysis::Severity;
use workspace::Workspace;

/// The check waits for this long a pause in the typing.
const PAUSE: Duration = Duration::from_millis(150);
const FULL_SYNC: u8 = 1;
const WARNING_MESSAGE: u8 = 2;

#[derive(Debug, Args)]
pub struct LspArgs {
    /// Leave out findings below this severity
    #[arg(long, value_enum, value_name = "SEVERITY", default_value = "warning")]
    min_severity: Severity,
    #[command(flatten)]
    variables: VariableArgs,
    /// Some clients pass this. Standard input and output are the only transport
    #[arg(long, hide = true)]
    stdio: bool,
}

pub fn run(args: &LspArgs) -> Result<Status, Error> {
    let (connection, threads) = Connection::stdio();
    let status = serve(&connection, args);
    drop(connection);
    // After a failure the reader may still wait for input, so it is not waited for.
    if status.is_ok() {
        threads.join().map_err(broken)?;
    }
    status
}

fn broken(cause: impl std::fmt::Display) -> Error {
    Error::Message(format!("the connection to the editor broke: {cause}"))
}

fn serve(connection: &Connection, args: &LspArgs) -> Result<Status, Error> {
    let (id, _) = connection.initialize_start().map_err(broken)?;
    let abilities = json!({
        "capabilities": {
            "textDocumentSync": {"openClose": true, "change": FULL_SYNC, "save": true},
            "codeActionProvider": {"codeActionKinds": ["quickfix"]},
        },
        "serverInfo": {"name": "whyplan", "version": env!("CARGO_PKG_VERSION")},
    });
    connection.initialize_finish(id, abilities).map_err(broken)?;

    let send = |message: Message| connection.sender.send(message).map_err(broken);
    let notify = |method: &str, params: Value| send(Notification::new(method.into(), params).into());
    let (mut workspace, mut is_stale, mut is_shut_down) = (Workspace::default(), false, false);
    let mut last_failure = None;
    loop {
        let message = if is_stale {
            connection.receiver.recv_timeout(PAUSE).ok()
        } else {
            let Ok(message) = connection.receiver.recv() else { break };
            Some(message)
        };
        // An action must be worked out on the text that it will be applied to.
        if is_stale && matches!(message, None | Some(Message::Request(_))) {
            is_stale = false;
            let failure = workspace.check(&args.variables, args.min_severity).err().map(|error| error.to_string());
            if let Some(failure) = failure.as_ref().filter(|_| failure != last_failure) {
                notify(
                    "window/showMessage",
                    json!({"type": WARNING_MESSAGE, "message": format!("whyplan: {failure}")}),
                )?;
            }
            last_failure = failure;
            for params in workspace.diagnostics() {
                notify("textDocument/publishDiagnostics", params)?;
            }
        }
        match message {
            Some(Message::Request(request)) => {
                is_shut_down |= request.method == "shutdown";
                send(answer(&workspace, request).into())?;
            }
            Some(Message::Notification(notification)) if notification.method == "exit" => break,
            Some(Message::Notification(notification)) => is_stale |= note(&mut workspace, &notification),
            Some(Message::Response(_)) | None => {}
        }
    }
    Ok(if is_shut_down { Status::Fine } else { Status::Failed })
}

fn answer(workspace: &Workspace, Request { id, method, params }: Request) -> Response {
    match method.as_str() {
        "shutdown" => Response::new_ok(id, ()),
        "textDocument/codeAction" => match serde_json::from_value(params) {
            Ok(params) => Response::new_ok(id, workspace.actions(&params)),
            Err(error) => Response::new_err(id, ErrorCode::InvalidParams as i32, error.to_string()),
        },
        _ => Response::new_err(id, ErrorCode::MethodNotFound as i32, format!("whyplan does not handle {method}")),
    }
}

/// Takes in a change of a document. Says whether the findings may have changed.
fn note(workspace: &mut Workspace, Notification { method, params }: &Notification) -> bool {
    let uri = params["textDocument"]["uri"].as_str().unwrap_or_default();
    match method.as_str() {
        "textDocument/didOpen" => workspace.set(uri, params["textDocument"]["text"].as_str()),
        "textDocument/didChange" => {
            let last = params["contentChanges"].as_array().and_then(|changes| changes.last());
            last.and_then(|change| change["text"].as_str()).is_some_and(|text| workspace.set(uri, Some(text)))
        }
        "textDocument/didClose" => workspace.set(uri, None),
        "textDocument/didSave" | "workspace/didChangeWatchedFiles" => true,
        _ => false,
    }
}
