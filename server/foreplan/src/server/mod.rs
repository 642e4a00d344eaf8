//! The language server.
//!
//! Handlers run concurrently on one thread, so none may block, and a notification's handler never awaits: that keeps
//! edits in order. They update the [`ServerSession`] and notify the coordinator, which provides the snapshots to work
//! on.

mod background;
mod changes;
mod coordinator;
mod diagnostics;
mod event;
mod folders;
mod lane;
mod log;
mod outbox;
mod pages;
mod passes;
mod positions;
mod preferences;
mod progress;
mod repository;
mod requests;
mod session;
mod snapshot;
mod uri;
mod view;
mod watcher;

use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, OnceLock};

use foreplan_workspace::Pool;
use tower::ServiceExt;
use tower_lsp_server::jsonrpc::{Error, Result};
use tower_lsp_server::ls_types::*;
use tower_lsp_server::{Client, LanguageServer, LspService, Server};

use session::{Needs, ServerSession};

/// Threads for the roots that read an open file.
static EDITING_POOL: LazyLock<Pool> = LazyLock::new(|| Pool::new("editing"));
/// Threads for verifying edits.
static PROOF_POOL: LazyLock<Pool> = LazyLock::new(|| Pool::new("proof"));
/// Threads for comparing the files with their base revision.
static COMPARISON_POOL: LazyLock<Pool> = LazyLock::new(|| Pool::new("comparison"));
/// Threads for the rest of the workspace.
static BACKGROUND_POOL: LazyLock<Pool> = LazyLock::new(|| Pool::new("background"));

pub fn run() -> anyhow::Result<ExitCode> {
    log::set_level(log::LogLevel::default());
    let was_shut_down = Arc::new(AtomicBool::new(false));
    let (service, socket) =
        LspService::new(|client| Backend { client, session: OnceLock::new(), was_shut_down: was_shut_down.clone() });
    let runtime =
        tokio::runtime::Builder::new_current_thread().thread_stack_size(foreplan_analysis::STACK_SIZE).build()?;
    let server = Server::new(tokio::io::stdin(), tokio::io::stdout(), socket).concurrency_level(64);
    runtime.block_on(server.serve(service.map_request(uri::escape_in)));
    // Dropping the runtime would wait for a read of standard input that may never end.
    runtime.shutdown_background();
    Ok(if was_shut_down.load(Ordering::Relaxed) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

struct Backend {
    client: Client,
    session: OnceLock<ServerSession>,
    was_shut_down: Arc<AtomicBool>,
}

impl Backend {
    fn session(&self) -> Result<&ServerSession> {
        self.session.get().ok_or_else(Error::invalid_request)
    }

    fn notify(&self, handle: impl FnOnce(&ServerSession)) {
        self.session.get().map(handle).unwrap_or_default();
    }
}

impl LanguageServer for Backend {
    async fn initialize(&self, params: InitializeParams) -> Result<InitializeResult> {
        let (session, result) = requests::initialize::handle(self.client.clone(), params)?;
        self.session.set(session).map_err(|_| Error::invalid_request())?;
        Ok(result)
    }

    async fn initialized(&self, _: InitializedParams) {
        self.notify(ServerSession::begin);
    }

    async fn shutdown(&self) -> Result<()> {
        self.was_shut_down.store(true, Ordering::Relaxed);
        Ok(())
    }

    async fn did_open(&self, params: DidOpenTextDocumentParams) {
        self.notify(|session| session.open(params.text_document));
    }

    async fn did_change(&self, params: DidChangeTextDocumentParams) {
        self.notify(|session| session.edit(&params.text_document, &params.content_changes));
    }

    async fn did_save(&self, params: DidSaveTextDocumentParams) {
        self.notify(|session| session.changed_on_disk([&params.text_document.uri]));
    }

    async fn did_close(&self, params: DidCloseTextDocumentParams) {
        self.notify(|session| session.close(&params.text_document.uri));
    }

    async fn did_change_watched_files(&self, params: DidChangeWatchedFilesParams) {
        self.notify(|session| session.changed_on_disk(params.changes.iter().map(|change| &change.uri)));
    }

    async fn did_change_workspace_folders(&self, params: DidChangeWorkspaceFoldersParams) {
        self.notify(|session| session.change_folders(params.event));
    }

    async fn did_change_configuration(&self, params: DidChangeConfigurationParams) {
        self.notify(|session| session.configure(params.settings));
    }

    async fn code_action(&self, params: CodeActionParams) -> Result<Option<CodeActionResponse>> {
        self.session()?.ask(Needs::Proof, move |view| requests::code_action::handle(view, &params)).await
    }

    async fn execute_command(&self, params: ExecuteCommandParams) -> Result<Option<LSPAny>> {
        requests::execute_command::handle(self.client.clone(), self.session()?, params).await
    }

    async fn hover(&self, params: HoverParams) -> Result<Option<Hover>> {
        self.session()?.ask(Needs::Plans, move |view| requests::hover::handle(view, &params)).await
    }

    async fn inlay_hint(&self, params: InlayHintParams) -> Result<Option<Vec<InlayHint>>> {
        self.session()?.ask(Needs::Plans, move |view| requests::inlay_hint::handle(view, &params)).await
    }

    async fn completion(&self, params: CompletionParams) -> Result<Option<CompletionResponse>> {
        self.session()?.ask(Needs::Text, move |view| requests::completion::handle(view, &params)).await
    }

    async fn completion_resolve(&self, item: CompletionItem) -> Result<CompletionItem> {
        self.session()?.ask(Needs::Text, move |view| requests::completion::resolve(view, item)).await
    }

    async fn signature_help(&self, params: SignatureHelpParams) -> Result<Option<SignatureHelp>> {
        self.session()?.ask(Needs::Text, move |view| requests::signature_help::handle(view, &params)).await
    }

    async fn goto_definition(&self, params: GotoDefinitionParams) -> Result<Option<GotoDefinitionResponse>> {
        self.session()?.ask(Needs::Text, move |view| requests::definition::handle(view, &params)).await
    }

    async fn references(&self, params: ReferenceParams) -> Result<Option<Vec<Location>>> {
        self.session()?.ask(Needs::Text, move |view| requests::references::handle(view, &params)).await
    }

    async fn document_highlight(&self, params: DocumentHighlightParams) -> Result<Option<Vec<DocumentHighlight>>> {
        self.session()?.ask(Needs::Text, move |view| requests::document_highlight::handle(view, &params)).await
    }

    async fn document_symbol(&self, params: DocumentSymbolParams) -> Result<Option<DocumentSymbolResponse>> {
        self.session()?.ask(Needs::Text, move |view| requests::document_symbol::handle(view, &params)).await
    }

    async fn symbol(&self, params: WorkspaceSymbolParams) -> Result<Option<WorkspaceSymbolResponse>> {
        self.session()?.ask(Needs::Text, move |view| requests::workspace_symbol::handle(view, &params)).await
    }

    async fn folding_range(&self, params: FoldingRangeParams) -> Result<Option<Vec<FoldingRange>>> {
        self.session()?.ask(Needs::Text, move |view| requests::folding_range::handle(view, &params)).await
    }

    async fn formatting(&self, params: DocumentFormattingParams) -> Result<Option<Vec<TextEdit>>> {
        self.session()?
            .ask(Needs::Text, move |view| requests::formatting::handle(view, &params.text_document, None))
            .await
    }

    async fn range_formatting(&self, params: DocumentRangeFormattingParams) -> Result<Option<Vec<TextEdit>>> {
        let DocumentRangeFormattingParams { text_document, range, .. } = params;
        self.session()?
            .ask(Needs::Text, move |view| requests::formatting::handle(view, &text_document, Some(range)))
            .await
    }

    async fn semantic_tokens_full(&self, params: SemanticTokensParams) -> Result<Option<SemanticTokensResult>> {
        self.session()?.ask(Needs::Plans, move |view| requests::semantic_tokens::handle(view, &params)).await
    }

    async fn selection_range(&self, params: SelectionRangeParams) -> Result<Option<Vec<SelectionRange>>> {
        self.session()?.ask(Needs::Text, move |view| requests::selection_range::handle(view, &params)).await
    }

    async fn code_action_resolve(&self, action: CodeAction) -> Result<CodeAction> {
        self.session()?.ask(Needs::Proof, move |view| requests::code_action::resolve(view, action)).await?
    }

    async fn code_lens(&self, params: CodeLensParams) -> Result<Option<Vec<CodeLens>>> {
        self.session()?.ask(Needs::Text, move |view| requests::code_lens::handle(view, &params)).await
    }

    async fn code_lens_resolve(&self, lens: CodeLens) -> Result<CodeLens> {
        self.session()?.ask(Needs::Text, move |view| requests::code_lens::resolve(view, lens)).await
    }

    async fn document_link(&self, params: DocumentLinkParams) -> Result<Option<Vec<DocumentLink>>> {
        self.session()?.ask(Needs::Text, move |view| requests::document_link::handle(view, &params)).await
    }

    async fn prepare_rename(&self, params: TextDocumentPositionParams) -> Result<Option<PrepareRenameResponse>> {
        self.session()?.ask(Needs::Text, move |view| requests::prepare_rename::handle(view, &params)).await?
    }

    async fn rename(&self, params: RenameParams) -> Result<Option<WorkspaceEdit>> {
        self.session()?.ask(Needs::Proof, move |view| requests::rename::handle(view, &params)).await?
    }
}
