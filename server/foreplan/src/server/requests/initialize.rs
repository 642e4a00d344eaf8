//! `initialize`: what the client can do, and what we offer.

use tower_lsp_server::Client;
use tower_lsp_server::jsonrpc::{Error, Result};
use tower_lsp_server::ls_types::*;

use crate::server::positions::Encoding;
use crate::server::session::{ClientFeatures, ServerSession};

pub fn handle(client: Client, params: InitializeParams) -> Result<(ServerSession, InitializeResult)> {
    let mut features = features(&params.capabilities);
    // Helix offers to watch files, but reports only the files that it writes itself.
    features.watches_files &= params.client_info.is_none_or(|client| client.name != "helix");
    #[expect(deprecated, reason = "some clients send nothing else")]
    let root = params.root_uri;
    let folders = match params.workspace_folders {
        Some(folders) if !folders.is_empty() => folders.into_iter().map(|folder| folder.uri).collect(),
        _ => root.into_iter().collect(),
    };
    let session =
        ServerSession::start(client, features, folders, params.initialization_options.unwrap_or_default()).map_err(
            |error| Error { message: format!("cannot start a thread: {error}").into(), ..Error::internal_error() },
        )?;
    let server_info = ServerInfo { name: "foreplan".into(), version: Some(env!("CARGO_PKG_VERSION").into()) };
    Ok((
        session,
        InitializeResult { capabilities: offer(features), server_info: Some(server_info), ..Default::default() },
    ))
}

fn features(client: &ClientCapabilities) -> ClientFeatures {
    let (workspace, document) = (client.workspace.as_ref(), client.text_document.as_ref());
    let encodings = client.general.as_ref().and_then(|general| general.position_encodings.as_ref());
    let has_utf8 = encodings.is_some_and(|encodings| encodings.contains(&PositionEncodingKind::UTF8));
    let actions = document.and_then(|it| it.code_action.as_ref());
    let resolved = actions.filter(|it| it.data_support == Some(true)).and_then(|it| it.resolve_support.as_ref());
    ClientFeatures {
        encoding: if has_utf8 { Encoding::Utf8 } else { Encoding::Utf16 },
        watches_files: workspace.and_then(|it| it.did_change_watched_files?.dynamic_registration) == Some(true),
        takes_versioned_edits: workspace.and_then(|it| it.workspace_edit.as_ref()?.document_changes) == Some(true),
        takes_snippets: document.and_then(|it| it.completion.as_ref()?.completion_item.as_ref()?.snippet_support)
            == Some(true),
        nests_symbols: document.and_then(|it| it.document_symbol.as_ref()?.hierarchical_document_symbol_support)
            == Some(true),
        gives_settings: workspace.and_then(|it| it.configuration) == Some(true),
        shows_progress: client.window.as_ref().and_then(|it| it.work_done_progress) == Some(true),
        refreshes_tokens: workspace.and_then(|it| it.semantic_tokens.as_ref()?.refresh_support) == Some(true),
        refreshes_lenses: workspace.and_then(|it| it.code_lens.as_ref()?.refresh_support) == Some(true),
        links_rules: document.and_then(|it| it.publish_diagnostics.as_ref()?.code_description_support) == Some(true),
        shows_disabled_actions: actions.and_then(|it| it.disabled_support) == Some(true),
        resolves_edits: resolved.is_some_and(|it| it.properties.iter().any(|name| name == "edit")),
        refreshes_hints: workspace.and_then(|it| it.inlay_hint.as_ref()?.refresh_support) == Some(true),
    }
}

/// Diagnostics are only pushed. A client that could also pull them would show each twice.
///
/// A companion offers the same and answers less, so that the setting can change without a restart.
fn offer(features: ClientFeatures) -> ServerCapabilities {
    let characters = |all: &str| Some(all.chars().map(String::from).collect());
    ServerCapabilities {
        position_encoding: Some(match features.encoding {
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
            code_action_kinds: Some(vec![
                CodeActionKind::QUICKFIX,
                CodeActionKind::REFACTOR,
                super::code_action::FIX_ALL,
            ]),
            resolve_provider: Some(true),
            ..Default::default()
        })),
        execute_command_provider: Some(ExecuteCommandOptions {
            commands: vec![super::execute_command::DOWNLOAD_MODULES.into()],
            ..Default::default()
        }),
        hover_provider: Some(true.into()),
        inlay_hint_provider: Some(OneOf::Left(true)),
        completion_provider: Some(CompletionOptions {
            trigger_characters: characters(".\"/"),
            resolve_provider: Some(true),
            ..Default::default()
        }),
        signature_help_provider: Some(SignatureHelpOptions {
            trigger_characters: characters("(,"),
            ..Default::default()
        }),
        definition_provider: Some(OneOf::Left(true)),
        references_provider: Some(OneOf::Left(true)),
        document_highlight_provider: Some(OneOf::Left(true)),
        document_symbol_provider: Some(OneOf::Left(true)),
        workspace_symbol_provider: Some(OneOf::Left(true)),
        folding_range_provider: Some(true.into()),
        document_formatting_provider: Some(OneOf::Left(true)),
        document_range_formatting_provider: Some(OneOf::Left(true)),
        selection_range_provider: Some(true.into()),
        semantic_tokens_provider: Some(super::semantic_tokens::offer()),
        code_lens_provider: Some(CodeLensOptions { resolve_provider: Some(true) }),
        document_link_provider: Some(DocumentLinkOptions {
            resolve_provider: None,
            work_done_progress_options: Default::default(),
        }),
        rename_provider: Some(OneOf::Right(RenameOptions {
            prepare_provider: Some(true),
            work_done_progress_options: Default::default(),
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
