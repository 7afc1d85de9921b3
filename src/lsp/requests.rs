//! Each request, as a question to the editor and its answer in the protocol's types.

use std::collections::HashMap;
use std::ops::Range as Span;
use std::rc::Rc;

use gen_lsp_types::{self as lsp, LspRequestMethod as Method};
use lsp_server::{ErrorCode, Request};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::positions::Encoding;
use super::session::Session;
use super::{Answer, refusal};
use crate::explorer::editor::{Class, Kind, Place, Source};

/// The protocol's own token types, which every theme has colours for.
const TOKEN_TYPES: [(Class, &str); 11] = [
    (Class::Comment, "comment"),
    (Class::String, "string"),
    (Class::Number, "number"),
    (Class::Directive, "decorator"),
    (Class::Mnemonic, "keyword"),
    (Class::Register, "variable"),
    (Class::Modifier, "property"),
    (Class::Defined(Kind::Label), "function"),
    (Class::Defined(Kind::Symbol), "enumMember"),
    (Class::Defined(Kind::Macro), "macro"),
    (Class::Defined(Kind::Parameter), "parameter"),
];

pub(super) fn capabilities(encoding: Encoding) -> lsp::ServerCapabilities {
    let texts = |texts: &[&str]| Some(texts.iter().map(|&text| text.to_owned()).collect());
    let sync = lsp::TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(lsp::TextDocumentSyncKind::Incremental),
        save: Some(true.into()),
        ..Default::default()
    };
    let token_types = TOKEN_TYPES.map(|(_, name)| name.to_owned()).into();
    let tokens = lsp::SemanticTokensOptions {
        legend: lsp::SemanticTokensLegend { token_types, token_modifiers: Vec::new() },
        range: Some(true.into()),
        full: Some(true.into()),
        ..Default::default()
    };
    let completion = lsp::CompletionOptions { trigger_characters: texts(&["\\", "("]), ..Default::default() };
    let signatures = lsp::SignatureHelpOptions { trigger_characters: texts(&[" ", ","]), ..Default::default() };
    let fixes =
        lsp::CodeActionOptions { code_action_kinds: Some(vec![lsp::CodeActionKind::QuickFix]), ..Default::default() };
    lsp::ServerCapabilities {
        position_encoding: Some(encoding.kind()),
        text_document_sync: Some(sync.into()),
        hover_provider: Some(true.into()),
        completion_provider: Some(completion),
        signature_help_provider: Some(signatures),
        definition_provider: Some(true.into()),
        references_provider: Some(true.into()),
        rename_provider: Some(lsp::RenameOptions { prepare_provider: Some(true), ..Default::default() }.into()),
        document_symbol_provider: Some(true.into()),
        semantic_tokens_provider: Some(tokens.into()),
        inlay_hint_provider: Some(true.into()),
        code_action_provider: Some(fixes.into()),
        ..Default::default()
    }
}

pub(super) fn typed<P: DeserializeOwned, R: Serialize>(
    params: Value,
    answer: impl FnOnce(P) -> Answer<R>,
) -> Answer<Value> {
    let wrong = |cause: serde_json::Error| refusal(ErrorCode::InvalidParams, format!("{:.200}", cause.to_string()));
    let result = answer(serde_json::from_value(params).map_err(wrong)?)?;
    serde_json::to_value(result).map_err(|cause| refusal(ErrorCode::InternalError, cause))
}

fn failed(error: crate::explorer::Error) -> lsp_server::ResponseError {
    refusal(ErrorCode::RequestFailed, error.message)
}

fn documentation(text: String) -> Option<lsp::Documentation> {
    (!text.is_empty()).then_some(lsp::Documentation::String(text))
}

impl Session {
    pub fn answer(&self, Request { method, params, .. }: Request) -> Answer<Value> {
        match Method::from(method.as_str()) {
            Method::TextDocumentHover => typed(params, |it| self.hover(it)),
            Method::TextDocumentCompletion => typed(params, |it| self.completion(it)),
            Method::TextDocumentSignatureHelp => typed(params, |it| self.signature_help(it)),
            Method::TextDocumentDefinition => typed(params, |it| self.definition(it)),
            Method::TextDocumentReferences => typed(params, |it| self.references(it)),
            Method::TextDocumentPrepareRename => typed(params, |it| self.prepare_rename(it)),
            Method::TextDocumentRename => typed(params, |it| self.rename(it)),
            Method::TextDocumentDocumentSymbol => typed(params, |it| self.symbols(it)),
            Method::TextDocumentInlayHint => typed(params, |it| self.inlay_hints(it)),
            Method::TextDocumentCodeAction => typed(params, |it| self.quick_fixes(it)),
            Method::TextDocumentSemanticTokensFull => {
                typed(params, |it: lsp::SemanticTokensParams| self.tokens(&it.text_document, None))
            }
            Method::TextDocumentSemanticTokensRange => {
                typed(params, |it: lsp::SemanticTokensRangeParams| self.tokens(&it.text_document, Some(it.range)))
            }
            _ => Err(refusal(ErrorCode::MethodNotFound, format!("isadex has no `{method:.80}`."))),
        }
    }

    fn cursor(&self, at: &lsp::TextDocumentPositionParams) -> Answer<(Rc<Source>, usize)> {
        let source = self.source(&at.text_document)?;
        let offset = self.encoding.offset(&source, at.position);
        Ok((source, offset))
    }

    fn edit(&self, places: &[Place], text: &str) -> lsp::WorkspaceEdit {
        let mut changes = HashMap::<_, Vec<_>>::new();
        for lsp::Location { uri, range } in places.iter().map(|place| self.location(place)) {
            changes.entry(uri).or_default().push(lsp::TextEdit { range, new_text: text.to_owned() });
        }
        lsp::WorkspaceEdit { changes: Some(changes), ..Default::default() }
    }

    fn hover(&self, at: lsp::TextDocumentPositionParams) -> Answer<Option<lsp::Hover>> {
        let (source, offset) = self.cursor(&at)?;
        let formats = self.client.hover.as_ref().and_then(|hover| hover.content_format.as_ref());
        let is_plain = formats.is_some_and(|formats| !formats.contains(&lsp::MarkupKind::Markdown));
        let kind = if is_plain { lsp::MarkupKind::PlainText } else { lsp::MarkupKind::Markdown };
        Ok(self.editor.hover(&source, offset).map(|(span, value)| lsp::Hover {
            contents: lsp::MarkupContent { kind, value }.into(),
            range: Some(self.encoding.range(&source, &span)),
        }))
    }

    fn completion(&self, at: lsp::TextDocumentPositionParams) -> Answer<Vec<lsp::CompletionItem>> {
        let (source, offset) = self.cursor(&at)?;
        let (span, completions) = self.editor.completions(&source, offset);
        let range = self.encoding.range(&source, &span);
        let items = completions.into_iter().map(|it| lsp::CompletionItem {
            kind: Some(match it.class {
                Class::Mnemonic => lsp::CompletionItemKind::Keyword,
                Class::Defined(Kind::Macro) => lsp::CompletionItemKind::Function,
                Class::Defined(Kind::Label) => lsp::CompletionItemKind::Reference,
                Class::Defined(_) => lsp::CompletionItemKind::Constant,
                _ => lsp::CompletionItemKind::Property,
            }),
            text_edit: Some(lsp::TextEdit { range, new_text: it.text.clone() }.into()),
            documentation: documentation(it.about),
            label: it.text,
            ..Default::default()
        });
        Ok(items.collect())
    }

    fn signature_help(&self, at: lsp::TextDocumentPositionParams) -> Answer<Option<lsp::SignatureHelp>> {
        let (source, offset) = self.cursor(&at)?;
        let Some((signatures, best)) = self.editor.signatures(&source, offset) else { return Ok(None) };
        let information = self.client.signature_help.as_ref().and_then(|it| it.signature_information.as_ref());
        let takes_offsets = information.and_then(|it| it.parameter_information?.label_offset_support) == Some(true);
        // A position past the last marks none.
        let active = |position: Option<usize>, count| Some(lsp::ActiveParameter::Int(position.unwrap_or(count) as u32));
        let active_parameter = active(signatures[best].active, signatures[best].parameters.len());
        let signatures = signatures.into_iter().map(|signature| {
            let units = |end| Encoding::Utf16.length(&signature.syntax[..end]);
            let parameter = |(span, about): &(Span<usize>, String)| lsp::ParameterInformation {
                label: match takes_offsets {
                    true => lsp::ParameterInformationLabel::Tuple((units(span.start), units(span.end))),
                    false => lsp::ParameterInformationLabel::String(signature.syntax[span.clone()].to_owned()),
                },
                documentation: documentation(about.clone()),
            };
            lsp::SignatureInformation {
                parameters: Some(signature.parameters.iter().map(parameter).collect()),
                active_parameter: active(signature.active, signature.parameters.len()),
                documentation: documentation(signature.about),
                label: signature.syntax,
            }
        });
        Ok(Some(lsp::SignatureHelp {
            signatures: signatures.collect(),
            active_signature: Some(best as u32),
            active_parameter,
        }))
    }

    fn definition(&self, at: lsp::TextDocumentPositionParams) -> Answer<Vec<lsp::Location>> {
        let (source, offset) = self.cursor(&at)?;
        Ok(self.editor.definitions(&source, offset).iter().map(|place| self.location(place)).collect())
    }

    fn references(&self, params: lsp::ReferenceParams) -> Answer<Vec<lsp::Location>> {
        let (source, offset) = self.cursor(&params.text_document_position_params)?;
        let all = self.editor.references(&source, offset);
        let wanted = all.iter().filter(|it| params.context.include_declaration || !it.is_definition);
        Ok(wanted.map(|it| self.location(&it.place)).collect())
    }

    fn prepare_rename(&self, at: lsp::TextDocumentPositionParams) -> Answer<lsp::Range> {
        let (source, offset) = self.cursor(&at)?;
        Ok(self.range(&self.editor.renameable(&source, offset).map_err(failed)?))
    }

    fn rename(&self, params: lsp::RenameParams) -> Answer<lsp::WorkspaceEdit> {
        let (source, offset) = self.cursor(&params.text_document_position_params)?;
        Ok(self.edit(&self.editor.rename(&source, offset, &params.new_name).map_err(failed)?, &params.new_name))
    }

    #[expect(deprecated, reason = "the types have no default to leave it to")]
    fn symbols(&self, params: lsp::DocumentSymbolParams) -> Answer<lsp::DocumentSymbolResponse> {
        let source = self.source(&params.text_document)?;
        let symbols = self.editor.outline(&source).into_iter().map(|heading| lsp::DocumentSymbol {
            name: source.text[heading.name.clone()].to_owned(),
            kind: match heading.kind {
                Kind::Label => lsp::SymbolKind::Function,
                Kind::Macro => lsp::SymbolKind::Method,
                _ => lsp::SymbolKind::Constant,
            },
            detail: Some(format!("{:?}", heading.kind).to_lowercase()),
            range: self.encoding.range(&source, &heading.extent),
            selection_range: self.encoding.range(&source, &heading.name),
            tags: None,
            deprecated: None,
            children: None,
        });
        if self.client.document_symbol.as_ref().and_then(|it| it.hierarchical_document_symbol_support) == Some(true) {
            return Ok(Vec::from_iter(symbols).into());
        }
        let flat = symbols.map(|lsp::DocumentSymbol { name, kind, range, .. }| lsp::SymbolInformation {
            base_symbol_information: lsp::BaseSymbolInformation { name, kind, tags: None, container_name: None },
            location: lsp::Location { uri: params.text_document.uri.clone(), range },
            deprecated: None,
        });
        Ok(Vec::from_iter(flat).into())
    }

    fn tokens(&self, document: &lsp::TextDocumentIdentifier, range: Option<lsp::Range>) -> Answer<lsp::SemanticTokens> {
        let source = self.source(document)?;
        let span = range.map_or(0..source.text.len(), |range| self.encoding.span(&source, range));
        let (mut last_line, mut last_start) = (0, 0);
        let tokens = self.editor.classes(&source, span).into_iter().map(|(span, class)| {
            let line = source.line_at(span.start);
            let from = if line == last_line { last_start } else { source.line_span(line).start };
            let token = lsp::SemanticToken {
                delta_line: (line - last_line) as u32,
                delta_start: self.encoding.length(&source.text[from..span.start]),
                length: self.encoding.length(&source.text[span.clone()]),
                token_type: TOKEN_TYPES.iter().take_while(|(other, _)| *other != class).count() as u32,
                token_modifiers_bitset: 0,
            };
            (last_line, last_start) = (line, span.start);
            token
        });
        Ok(lsp::SemanticTokens { result_id: None, data: tokens.collect() })
    }

    fn inlay_hints(&self, params: lsp::InlayHintParams) -> Answer<Vec<lsp::InlayHint>> {
        let source = self.source(&params.text_document)?;
        let hints = self.editor.live_registers(&source, self.encoding.span(&source, params.range));
        let hints = hints.into_iter().map(|(offset, label)| lsp::InlayHint {
            position: self.encoding.position(&source, offset),
            label: lsp::Label::String(label),
            padding_left: Some(true),
            padding_right: None,
            kind: None,
            text_edits: None,
            tooltip: None,
            data: None,
        });
        Ok(hints.collect())
    }

    /// For whole lines, since a cursor is seldom on the very word.
    fn quick_fixes(&self, params: lsp::CodeActionParams) -> Answer<Vec<lsp::CodeAction>> {
        let source = self.source(&params.text_document)?;
        let lines = params.range.start.line as usize..=params.range.end.line as usize;
        let is_wanted = params.context.only.is_none_or(|kinds| kinds.contains(&lsp::CodeActionKind::QuickFix));
        let findings = self.editor.findings_in(&source);
        let actions =
            findings.iter().filter(|it| is_wanted && lines.contains(&it.place.line())).filter_map(|finding| {
                let fix = finding.fix.as_ref()?;
                Some(lsp::CodeAction {
                    title: fix.title.clone(),
                    kind: Some(lsp::CodeActionKind::QuickFix),
                    diagnostics: Some(vec![self.diagnostic(finding)]),
                    is_preferred: Some(true),
                    edit: Some(self.edit(std::slice::from_ref(&fix.place), &fix.text)),
                    ..Default::default()
                })
            });
        Ok(actions.collect())
    }
}
