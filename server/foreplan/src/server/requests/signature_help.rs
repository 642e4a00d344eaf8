//! `textDocument/signatureHelp`.

use tower_lsp_server::ls_types::*;

use crate::server::view::View;

pub fn handle(view: &View, params: &SignatureHelpParams) -> Option<SignatureHelp> {
    let (document, offset) = view.unless_companion()?.cursor(&params.text_document_position_params)?;
    let help = document.signature_help(offset)?;
    let parameter = |range: &std::ops::Range<usize>| ParameterInformation {
        label: ParameterLabel::Simple(help.label[range.clone()].into()),
        documentation: None,
    };
    let signature = SignatureInformation {
        parameters: Some(help.parameters.iter().map(parameter).collect()),
        documentation: Some(Documentation::MarkupContent(super::markdown(help.summary))),
        active_parameter: None,
        label: help.label,
    };
    Some(SignatureHelp {
        signatures: vec![signature],
        active_signature: Some(0),
        active_parameter: Some(help.active as u32),
    })
}
