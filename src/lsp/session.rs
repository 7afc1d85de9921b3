//! What the client has said of itself and its documents, and what it has been told in return.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use gen_lsp_types::{
    self as lsp, LspNotificationMethod as Method, MessageType, TextDocumentContentChangeEvent as Change, Uri,
};
use isadex::amdgpu::Severity;
use isadex::catalog::Catalog;
use lsp_server::{ErrorCode, Message, Notification};
use serde_json::{Value, from_value};
use url::Url;

use super::positions::Encoding;
use super::{Answer, refusal, requests};
use crate::explorer::editor::{Editor, Finding, Language, Place, Settings, Source, real_path};

const NO_GPU: &str = "isadex does not know which GPU this file is for, so it is not assembled. Name one in \
    `.amdgcn_target`, in a comment such as `; isadex: gpu=gfx942`, or in the setting `isadex.gpu`.";

pub(super) struct Session {
    pub editor: Editor,
    pub encoding: Encoding,
    pub client: lsp::TextDocumentClientCapabilities,
    pub outbox: Vec<Message>,
    workspace: lsp::WorkspaceClientCapabilities,
    /// What relative folders in the settings start from.
    root: PathBuf,
    documents: BTreeMap<PathBuf, Document>,
    /// The client's diagnostics, and the version of the document that they were for.
    published: BTreeMap<PathBuf, (Uri, Option<i32>, Vec<lsp::Diagnostic>)>,
    is_stale: bool,
    /// Whether colours and hints may have changed in a document that the client did not edit.
    needs_refresh: bool,
    has_asked_for_gpu: bool,
    requests_sent: i32,
}

struct Document {
    /// As the client spells it.
    uri: Uri,
    version: i32,
}

/// A document that is no file, such as an unsaved one, goes by its URI.
fn path_of(uri: &Uri) -> PathBuf {
    let file = Url::parse(&uri.0).ok().filter(|url| url.scheme() == "file").and_then(|url| url.to_file_path().ok());
    file.map_or_else(|| uri.0.clone().into(), |path| real_path(&path))
}

fn language_of(document: &lsp::TextDocumentItem) -> Language {
    let named = |name: &str| match name {
        "ptx" => Some(Language::Ptx),
        "c" | "cpp" | "hip" | "cuda" | "cuda-cpp" | "opencl" | "cu" | "cl" => Some(Language::Kernel),
        "s" | "inc" => Some(Language::Assembly),
        _ => None,
    };
    let extension = document.uri.0.rsplit('.').next().unwrap_or_default().to_ascii_lowercase();
    named(&extension).or_else(|| named(&String::from(document.language_id.clone()))).unwrap_or(Language::Assembly)
}

impl Session {
    pub fn new(catalog: Catalog) -> Self {
        let (encoding, client, outbox, workspace, root, documents, published) = Default::default();
        let (is_stale, needs_refresh, has_asked_for_gpu, requests_sent) = Default::default();
        Self {
            editor: Editor::new(catalog),
            encoding,
            client,
            outbox,
            workspace,
            root,
            documents,
            published,
            is_stale,
            needs_refresh,
            has_asked_for_gpu,
            requests_sent,
        }
    }

    pub fn initialize(&mut self, params: lsp::InitializeParams) -> lsp::InitializeResult {
        let lsp::ClientCapabilities { general, text_document, workspace, .. } = params.capabilities;
        self.encoding = Encoding::first_of(&general.and_then(|it| it.position_encodings).unwrap_or_default());
        (self.client, self.workspace) = (text_document.unwrap_or_default(), workspace.unwrap_or_default());
        let folder = match params.workspace_folders_initialize_params.workspace_folders {
            Some(lsp::WorkspaceFolders::WorkspaceFolderList(folders)) => folders.into_iter().next().map(|it| it.uri),
            _ => None,
        };
        #[expect(deprecated, reason = "clients without workspace folders send only this")]
        let root = folder.or(params.root_uri);
        self.root = root.as_ref().map(path_of).unwrap_or_default();
        self.configure(params.initialization_options.unwrap_or_default());
        let server_info = lsp::ServerInfo { name: "isadex".into(), version: Some(env!("CARGO_PKG_VERSION").into()) };
        lsp::InitializeResult { capabilities: requests::capabilities(self.encoding), server_info: Some(server_info) }
    }

    /// Clients send the settings bare or under `isadex`, and some send nothing in their place.
    fn configure(&mut self, sent: Value) {
        let own = sent.get("isadex").unwrap_or(&sent);
        match from_value::<Settings>(own.clone()) {
            _ if own.as_object().is_none_or(|settings| settings.is_empty() && sent.get("isadex").is_none()) => {}
            Ok(mut settings) => {
                settings.include_dirs.iter_mut().for_each(|folder| *folder = self.root.join(&folder));
                self.editor.configure(settings);
            }
            Err(cause) => self.show(MessageType::Error, format!("isadex cannot use its settings: {cause}.")),
        }
    }

    fn tell<N: lsp::Notification>(&mut self, params: N::Params) {
        self.outbox.push(Notification::new(N::METHOD.into(), params).into());
    }

    fn show(&mut self, kind: MessageType, message: String) {
        self.tell::<lsp::ShowMessageNotification>(lsp::ShowMessageParams { kind, message });
    }

    pub fn notified(&mut self, Notification { method, params }: Notification) {
        let outcome = match Method::from(method.as_str()) {
            Method::TextDocumentDidOpen => from_value(params).map(|it| self.open(it)),
            Method::TextDocumentDidChange => from_value(params).map(|it| self.change(it)),
            Method::TextDocumentDidClose => from_value(params).map(|it| self.close(it)),
            Method::WorkspaceDidChangeConfiguration => {
                from_value(params).map(|it: lsp::DidChangeConfigurationParams| self.configure(it.settings))
            }
            // An included file may have changed on disk.
            Method::TextDocumentDidSave | Method::WorkspaceDidChangeWatchedFiles => Ok(()),
            _ => return,
        };
        self.is_stale = true;
        self.needs_refresh |= Method::from(method.as_str()) != Method::TextDocumentDidChange;
        if let Err(cause) = outcome {
            let message = format!("isadex passed over a `{method}` that it cannot read: {:.200}.", cause.to_string());
            self.tell::<lsp::LogMessageNotification>(lsp::LogMessageParams { kind: MessageType::Error, message });
        }
    }

    fn open(&mut self, lsp::DidOpenTextDocumentParams { text_document: item }: lsp::DidOpenTextDocumentParams) {
        let path = path_of(&item.uri);
        self.editor.put(Source::new(path.clone(), language_of(&item), item.text));
        self.documents.insert(path, Document { uri: item.uri, version: item.version });
    }

    fn change(&mut self, params: lsp::DidChangeTextDocumentParams) {
        let path = path_of(&params.text_document.text_document_identifier.uri);
        for change in params.content_changes {
            let Some(old) = self.editor.source(&path) else { return };
            let text = match change {
                Change::TextDocumentContentChangeWholeDocument(whole) => whole.text,
                Change::TextDocumentContentChangePartial(part) => {
                    let span = self.encoding.span(&old, part.range);
                    [&old.text[..span.start], &part.text, &old.text[span.end..]].concat()
                }
            };
            self.editor.put(Source::new(path.clone(), old.language, text));
        }
        self.documents.entry(path).and_modify(|document| document.version = params.text_document.version);
    }

    fn close(&mut self, params: lsp::DidCloseTextDocumentParams) {
        let path = path_of(&params.text_document.uri);
        self.editor.close(&path);
        self.documents.remove(&path);
    }

    pub fn source(&self, document: &lsp::TextDocumentIdentifier) -> Answer<Rc<Source>> {
        let not_open = || refusal(ErrorCode::InvalidParams, "The document is not open.");
        self.editor.source(&path_of(&document.uri)).ok_or_else(not_open)
    }

    fn uri(&self, path: &Path) -> Uri {
        let of_file = || Url::from_file_path(path).map_or_else(|()| path.to_string_lossy().into(), String::from).into();
        self.documents.get(path).map_or_else(of_file, |document| document.uri.clone())
    }

    pub fn range(&self, place: &Place) -> lsp::Range {
        self.encoding.range(&place.source, &place.span)
    }

    pub fn location(&self, place: &Place) -> lsp::Location {
        lsp::Location { uri: self.uri(&place.source.path), range: self.range(place) }
    }

    pub fn diagnostic(&self, finding: &Finding) -> lsp::Diagnostic {
        let severity = match finding.severity {
            Severity::Error => lsp::DiagnosticSeverity::Error,
            Severity::Warning => lsp::DiagnosticSeverity::Warning,
            Severity::Advice => lsp::DiagnosticSeverity::Information,
            _ => lsp::DiagnosticSeverity::Hint,
        };
        let cause = finding.cause.as_ref().map(|cause| lsp::DiagnosticRelatedInformation {
            location: self.location(cause),
            message: "The earlier instruction".into(),
        });
        lsp::Diagnostic {
            related_information: cause.map(|cause| vec![cause]),
            range: self.range(&finding.place),
            severity: Some(severity),
            code: Some(lsp::Code::String(finding.code.into())),
            source: Some("isadex".into()),
            message: lsp::Message::String(finding.message.clone()),
            ..Default::default()
        }
    }

    /// Sends the diagnostics of each document that has a new version or other findings.
    pub fn publish(&mut self) {
        if !std::mem::take(&mut self.is_stale) {
            return;
        }
        self.editor.warm_up();
        if !self.has_asked_for_gpu && self.editor.lacks_gpu() {
            self.has_asked_for_gpu = true;
            self.show(MessageType::Warning, NO_GPU.into());
        }
        let current = BTreeMap::from_iter(self.editor.findings().into_iter().map(|(path, findings)| {
            let version = self.documents.get(&path).map(|document| document.version);
            let state = (self.uri(&path), version, findings.iter().map(|it| self.diagnostic(it)).collect());
            (path, state)
        }));
        let earlier = std::mem::replace(&mut self.published, current.clone());
        let gone = earlier.iter().filter(|(path, _)| !current.contains_key(*path));
        let changed = current.iter().filter(|&(path, state)| earlier.get(path) != Some(state)).map(|it| it.1.clone());
        for (uri, version, diagnostics) in gone.map(|(_, state)| (state.0.clone(), None, Vec::new())).chain(changed) {
            self.tell::<lsp::PublishDiagnosticsNotification>(lsp::PublishDiagnosticsParams {
                uri,
                version,
                diagnostics,
            });
        }
        if std::mem::take(&mut self.needs_refresh) && !earlier.is_empty() {
            self.refresh::<lsp::InlayHintRefreshRequest>(self.workspace.inlay_hint.and_then(|it| it.refresh_support));
            self.refresh::<lsp::SemanticTokensRefreshRequest>(
                self.workspace.semantic_tokens.and_then(|it| it.refresh_support),
            );
        }
    }

    fn refresh<R: lsp::Request>(&mut self, is_supported: Option<bool>) {
        if is_supported == Some(true) {
            self.requests_sent += 1;
            self.outbox.push(lsp_server::Request::new(self.requests_sent.into(), R::METHOD.into(), ()).into());
        }
    }
}
