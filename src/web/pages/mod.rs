//! The HTML pages, a file for each kind.

pub(super) mod crossref;
pub(super) mod errors;
mod features;
mod formats;
mod gpus;
mod guide;
mod instruction;
mod instructions;
mod matrix;
mod meaning;
mod operands;
mod search;
mod workbench;

use utoipa_axum::router::OpenApiRouter;

use super::App;

pub(super) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .merge(guide::routes())
        .merge(matrix::routes())
        .merge(meaning::routes())
        .merge(crossref::routes())
        .merge(features::routes())
        .merge(formats::routes())
        .merge(gpus::routes())
        .merge(instruction::routes())
        .merge(instructions::routes())
        .merge(operands::routes())
        .merge(search::routes())
        .merge(workbench::routes())
}
