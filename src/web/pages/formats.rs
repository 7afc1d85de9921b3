//! Encoding formats and their opcode maps.

use std::sync::Arc;

use askama::Template;
use axum::Json;
use axum::extract::{Path, State};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::instructions::InstructionTable;
use crate::explorer::formats::{FormatDetail, FormatItem, Layout, MapEntry, OpcodeMap};
use crate::explorer::instructions::{InstructionFilters, parse_opcode};
use crate::explorer::{Explorer, List, Paging, Result, find_format};
use crate::urls;
use crate::web::components::bits::{Diagram, Field, Hues};
use crate::web::query::OnGpu;
use crate::web::{App, Page, Query, render};

/// A longer run of unused opcodes is drawn as one cell.
const LONGEST_DRAWN_HOLE: u32 = 3;

pub(in crate::web) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .route("/formats", get(list_page))
        .route("/formats/{format}", get(format_page))
        .route("/opcodes", get(async |page: Page| Redirect::temporary(&page.to("/formats"))))
        .route("/opcodes/{gpu}/{format}", get(map_page))
        .routes(routes!(list))
        .routes(routes!(format))
        .routes(routes!(map))
}

#[derive(Template)]
#[template(path = "formats.html")]
struct ListPage {
    page: Page,
    formats: Vec<FormatItem>,
}

async fn list_page(page: Page) -> Result<Response> {
    render(&ListPage { formats: page.explorer.formats(page.gpu_id).await?, page })
}

fn diagram(layout: &Layout, hues: &Hues) -> Diagram<'static> {
    let covered =
        |bit: &u32| layout.fields.iter().flat_map(|field| &field.bits).any(|&(high, low)| (low..=high).contains(bit));
    let open: Vec<u32> = (0..layout.bytes * 8).filter(|bit| !covered(bit)).collect();
    let open = open.chunk_by(|a, b| a + 1 == *b).map(|run| (run[run.len() - 1], run[0])).collect();
    let fields = layout.fields.iter().map(|field| Field {
        name: match field.marker {
            Some(marker) => format!(
                "{marker:0width$b}",
                width = field.bits.iter().map(|(high, low)| high - low + 1).sum::<u32>() as usize
            )
            .into(),
            None => field.name.into(),
        },
        bits: field.bits.clone(),
        hue: field.marker.is_none().then(|| hues.of(field.name)),
        meaning: field.marker.map(|_| "marks the format".into()).unwrap_or_default(),
    });
    let rest = Field { name: "".into(), bits: open, hue: None, meaning: "".into() };
    Diagram::new(fields.chain([rest]).collect(), &[])
}

#[derive(Template)]
#[template(path = "format.html")]
struct FormatPage {
    page: Page,
    format: FormatDetail,
    hues: Hues,
    /// What the chosen GPU calls it, if it has it.
    own_name: Option<&'static str>,
    table: InstructionTable,
}

async fn format_page(page: Page, Path(typed): Path<String>, Query(paging): Query<Paging>) -> Result<Response> {
    let (reference, name) = (&page.explorer.reference, find_format(page.urls, &typed)?);
    let filters = InstructionFilters { gpu: page.gpu.clone(), format: Some(name.to_owned()), ..Default::default() };
    let table = InstructionTable::new(&page, &filters, paging).await?;
    let own_name = page.gpu_id.and_then(|gpu| reference.format_on(name, gpu).ok());
    render(&FormatPage { format: reference.format(name), hues: Hues::default(), own_name, table, page })
}

enum Cell<'a> {
    Used(&'a MapEntry),
    /// The first and last of a run of unused opcodes.
    Hole(u32, u32),
}

fn cells(map: &OpcodeMap) -> Vec<Cell<'_>> {
    let hole = |first: u32, end: u32| match end.saturating_sub(first) {
        0..=LONGEST_DRAWN_HOLE => (first..end).map(|opcode| Cell::Hole(opcode, opcode)).collect(),
        _ => vec![Cell::Hole(first, end - 1)],
    };
    let (mut cells, mut next) = (Vec::new(), 0);
    for entry in &map.items {
        if let Some(opcode) = entry.opcode.map(u32::from) {
            cells.extend(hole(next, opcode));
            next = opcode + 1;
        }
        cells.push(Cell::Used(entry));
    }
    cells.extend(hole(next, map.size));
    cells
}

#[derive(Template)]
#[template(path = "opcodes.html")]
struct MapPage<'a> {
    page: &'a Page,
    map: &'a OpcodeMap,
    cells: Vec<Cell<'a>>,
    used: usize,
    opcode: Option<u32>,
    formats: Vec<FormatItem>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(in crate::web) struct Asked {
    /// Also say what this number means on every GPU.
    #[param(example = "0x37")]
    opcode: Option<String>,
}

async fn map_page(
    mut page: Page,
    Path((gpu, format)): Path<(String, String)>,
    Query(asked): Query<Asked>,
) -> Result<Response> {
    let explorer = page.explorer.clone();
    let (reference, format) = (&explorer.reference, find_format(explorer.urls, &format)?);
    if page.follows_switch() {
        let map = page.gpu_id.and_then(|gpu| Some((reference.gpu_name(gpu), reference.format_on(format, gpu).ok()?)));
        let url = map.map_or_else(
            || page.link(page.urls.format(format)),
            |(gpu, own)| {
                urls::with_all(page.urls.opcodes(gpu, own), ["opcode", "filter"].map(|it| (it, page.value(it))))
            },
        );
        return Ok(Redirect::temporary(&url).into_response());
    }
    let gpu = reference.find_gpu(&gpu)?;
    let opcode = asked.opcode.as_deref().map(parse_opcode).transpose()?;
    let map = explorer.opcode_map(gpu, format, opcode).await?;
    page.take_gpu_from_path(gpu);
    let used = map.items.chunk_by(|a, b| a.opcode == b.opcode).count();
    render(&MapPage {
        page: &page,
        map: &map,
        cells: cells(&map),
        used,
        opcode,
        formats: explorer.formats(Some(gpu)).await?,
    })
}

/// The encoding formats.
#[utoipa::path(get, path = "/api/v1/formats", params(OnGpu, Paging),
    responses((status = 200, description = "The formats", body = List<FormatItem>)))]
async fn list(
    State(explorer): State<Arc<Explorer>>,
    Query(on): Query<OnGpu>,
    Query(paging): Query<Paging>,
) -> Result<Json<List<FormatItem>>> {
    Ok(Json(paging.of(explorer.formats(on.resolve(&explorer)?).await?)))
}

/// One format's fields on each family of GPUs.
#[utoipa::path(get, path = "/api/v1/formats/{format}",
    params(("format" = String, Path, description = "In any letter case.", example = "vop3")),
    responses((status = 200, description = "The format", body = FormatDetail)))]
async fn format(State(explorer): State<Arc<Explorer>>, Path(name): Path<String>) -> Result<Json<FormatDetail>> {
    Ok(Json(explorer.reference.format(find_format(explorer.urls, &name)?)))
}

/// The opcode map of one format on one GPU.
#[utoipa::path(get, path = "/api/v1/opcodes/{gpu}/{format}",
    params(("gpu" = String, Path, description = "Any of its names.", example = "gfx942"),
        ("format" = String, Path, description = "In any letter case.", example = "ds"), Asked),
    responses((status = 200, description = "The map", body = OpcodeMap)))]
async fn map(
    State(explorer): State<Arc<Explorer>>,
    Path((gpu, format)): Path<(String, String)>,
    Query(asked): Query<Asked>,
) -> Result<Json<OpcodeMap>> {
    let opcode = asked.opcode.as_deref().map(parse_opcode).transpose()?;
    Ok(Json(
        explorer.opcode_map(explorer.reference.find_gpu(&gpu)?, find_format(explorer.urls, &format)?, opcode).await?,
    ))
}
