//! Pieces of HTML that several pages share.

pub(super) mod bits;
pub(super) mod diagnostics;
pub(super) mod samples;
pub(super) mod text;

/// An ELF file, to be saved.
pub(in crate::web) fn download(file: Vec<u8>, is_loadable: bool) -> axum::response::Response {
    use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
    let name = if is_loadable { "attachment; filename=\"kernel.co\"" } else { "attachment; filename=\"kernel.o\"" };
    axum::response::IntoResponse::into_response((
        [(CONTENT_TYPE, "application/octet-stream"), (CONTENT_DISPOSITION, name)],
        file,
    ))
}
