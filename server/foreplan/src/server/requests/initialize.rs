//! `initialize`: what the client can do, and what we offer.

use tower_lsp_server::Client;
use tower_lsp_server::jsonrpc::{Error, Result};
use tower_lsp_server::ls_types::*;

use crate::server::positions::Encoding;
use crate::server::session::{Abilities, Session};

pub fn handle(client: Client, params: InitializeParams) -> Result<(Session, InitializeResult)> {
    let abilities = abilities(&params.capabilities);
    #[expect(deprecated, reason = "some clients send nothing else")]
    let root = params.root_uri;
    let folders = match params.workspace_folders {
        Some(folders) if !folders.is_empty() => folders.into_iter().map(|folder| folder.uri).collect(),
        _ => root.into_iter().collect(),
    };
    let session = Session::start(client, abilities, folders).map_err(|error| Error {
        message: format!("cannot start a thread: {error}").into(),
        ..Error::internal_error()
    })?;
    let server_info = ServerInfo { name: "foreplan".into(), version: Some(env!("CARGO_PKG_VERSION").into()) };
    Ok((
        session,
        InitializeResult { capabilities: offer(abilities), server_info: Some(server_info), ..Default::default() },
    ))
}

fn abilities(client: &ClientCapabilities) -> Abilities {
    let workspace = client.workspace.as_ref();
    let encodings = client.general.as_ref().and_then(|general| general.position_encodings.as_ref());
    let has_utf8 = encodings.is_some_and(|encodings| encodings.contains(&PositionEncodingKind::UTF8));
    Abilities {
        encoding: if has_utf8 { Encoding::Utf8 } else { Encoding::Utf16 },
        watches_files: workspace.and_then(|it| it.did_change_watched_files?.dynamic_registration) == Some(true),
        takes_versioned_edits: workspace.and_then(|it| it.workspace_edit.as_ref()?.document_changes) == Some(true),
    }
}

/// Diagnostics are only pushed. A client that could also pull them would show each twice.
fn offer(abilities: Abilities) -> ServerCapabilities {
    ServerCapabilities {
        position_encoding: Some(match abilities.encoding {
            Encoding::Utf8 => PositionEncodingKind::UTF8,
            Encoding::Utf16 => PositionEncodingKind::UTF16,
        }),
        text_document_sync: Some(TextDocumentSyncCapability::Options(TextDocumentSyncOptions {
            open_close: Some(true),
            change: Some(TextDocumentSyncKind::INCREMENTAL),
            save: Some(TextDocumentSyncSaveOptions::Supported(true)),
            ..Default::default()
        })),
        code_action_provider: Some(CodeActionProviderCapability::Options(CodeActionOptions {
            code_action_kinds: Some(vec![CodeActionKind::QUICKFIX]),
            ..Default::default()
        })),
        workspace: Some(WorkspaceServerCapabilities {
            workspace_folders: Some(WorkspaceFoldersServerCapabilities {
                supported: Some(true),
                change_notifications: Some(OneOf::Left(true)),
            }),
            ..Default::default()
        }),
        ..Default::default()
    }
}
