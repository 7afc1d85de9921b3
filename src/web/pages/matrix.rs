//! Matrix layouts: the REST routes, and the section of an instruction's page.

use std::sync::Arc;

use askama::Template;
use axum::Json;
use axum::extract::{Path, State};
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::IntoResponse;
use isadex::amdgpu::semantics::matrix::{Place, Shape};
use isadex::catalog::{Gfx, GpuId, MnemonicId};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::explorer::matrix::{CHOSEN_FORMATS, Matrix, MatrixOperand, MatrixOptions};
use crate::explorer::{Error, Explorer, Result};
use crate::urls;
use crate::web::{App, Page, Query};

pub(in crate::web) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(layout)).routes(routes!(csv))
}

/// The lane, register and bits of each element of a matrix instruction's A, B and D, and of C where it differs from D.
#[utoipa::path(
    get,
    path = "/api/v1/matrix/{gpu}/{mnemonic}",
    params(("gpu" = String, Path, description = "Any of its names.", example = "gfx942"),
        ("mnemonic" = String, Path, description = "Or an alias that the GPU's assembler takes.", example = "v_mfma_f32_16x16x4_f32"), MatrixOptions),
    responses((status = 200, description = "The layout", body = Matrix))
)]
async fn layout(
    State(explorer): State<Arc<Explorer>>,
    Path((gpu, mnemonic)): Path<(String, String)>,
    Query(options): Query<MatrixOptions>,
) -> Result<Json<Matrix>> {
    let (id, gpu) = explorer.instruction_on(&mnemonic, &gpu)?;
    match explorer.matrix(id, gpu, &options)? {
        None => Err(Error::not_found(format!("{mnemonic} is not a matrix instruction."))),
        Some(matrix) if matrix.elements.is_empty() => {
            Err(Error::not_found(format!("The layout of {} on {} is not known.", matrix.mnemonic, matrix.gpu)))
        }
        Some(matrix) => Ok(Json(matrix)),
    }
}

/// The same elements, as CSV.
#[utoipa::path(
    get,
    path = "/api/v1/matrix/{gpu}/{mnemonic}/csv",
    params(("gpu" = String, Path, description = "Any of its names.", example = "gfx942"),
        ("mnemonic" = String, Path, description = "Or an alias that the GPU's assembler takes.", example = "v_mfma_f32_16x16x4_f32"), MatrixOptions),
    responses((status = 200, description = "A row for each element", body = String, content_type = "text/csv"))
)]
async fn csv(
    explorer: State<Arc<Explorer>>,
    path: Path<(String, String)>,
    options: Query<MatrixOptions>,
) -> Result<impl IntoResponse> {
    let Json(matrix) = layout(explorer, path, options).await?;
    let file =
        format!("attachment; filename=\"{}-{}-wave{}.csv\"", urls::escape(&matrix.mnemonic), matrix.gpu, matrix.wave);
    Ok(([(CONTENT_TYPE, "text/csv; charset=utf-8".to_owned()), (CONTENT_DISPOSITION, file)], matrix.csv()))
}

#[derive(Template)]
#[template(path = "matrix.html")]
struct Section<'a> {
    page: &'a Page,
    matrix: &'a Matrix,
    choices: Vec<Choice>,
    figures: Vec<Figure<'a>>,
}

/// A row of links that redraw the picture: each one's label, address, and whether it is the one drawn.
struct Choice {
    title: &'static str,
    options: Vec<(String, String, bool)>,
}

struct Figure<'a> {
    operand: &'a MatrixOperand,
    /// A tall B lies on its side, under A.
    transposed: bool,
    /// The rows of each block, as they are drawn. To keep the page small, a cell says where it lies in
    /// its registers only if that differs from the cell above.
    blocks: Vec<Vec<Vec<(Place, bool)>>>,
}

/// The page's section, which is empty for an instruction that is no matrix product.
pub(in crate::web) fn section(page: &Page, mnemonic: MnemonicId, gpu: GpuId) -> Result<String> {
    let isa = page.explorer.catalog.amdgpu();
    let waves = &isa.gpus[gpu].wave_sizes;
    let options = MatrixOptions {
        // The GPU switch carries the parameter to GPUs that lack this wave size.
        wave: page.parameter("wave").and_then(|wave| wave.parse().ok()).filter(|wave| waves.contains(wave)),
        a: page.parameter("a").map(str::to_owned),
        b: page.parameter("b").map(str::to_owned),
    };
    let Some(matrix) = page.explorer.matrix(mnemonic, gpu, &options)? else { return Ok(String::new()) };
    let mut choices = Vec::new();
    if waves.len() > 1 && !matrix.operands.is_empty() {
        let option = |wave: &u8| (format!("wave{wave}"), page.with("wave", wave), *wave == matrix.wave);
        choices.push(Choice { title: "Wave size", options: waves.iter().map(option).collect() });
    }
    if let Some(gfx) = Gfx::of(&matrix.gpu)
        && Shape::of(&matrix.mnemonic).is_some_and(|shape| shape.has_chosen_formats)
    {
        let [for_a, for_b] = Shape::format_modifiers(gfx);
        for (title, key, field, current) in
            [("A's format", "a", for_a, &matrix.types.a), ("B's format", "b", for_b, &matrix.types.b)]
        {
            let option =
                |(code, format)| (format!("{format} ({field}:{code})"), page.with(key, format), format == current);
            choices.push(Choice { title, options: CHOSEN_FORMATS.into_iter().enumerate().map(option).collect() });
        }
    }
    let figures = matrix.operands.iter().map(|operand| Figure::new(&matrix, operand)).collect();
    Ok(Section { page, matrix: &matrix, choices, figures }.render()?)
}

impl<'a> Figure<'a> {
    fn new(matrix: &Matrix, operand: &'a MatrixOperand) -> Self {
        let own = matrix.elements.iter().filter(|element| element.matrix == operand.matrix);
        let mut places: Vec<Place> = own.map(|element| element.place).step_by(operand.copies as usize).collect();
        let transposed = operand.rows > 32;
        if transposed {
            places.sort_by_key(|place| (place.block, place.column, place.row));
        }
        let width = if transposed { operand.rows } else { operand.columns } as usize;
        let blocks = places.chunk_by(|a, b| a.block == b.block);
        let rows = |block: &[Place]| {
            let bit = |index: usize| (block[index].register, block[index].low_bit);
            let cells: Vec<_> = (0..block.len())
                .map(|index| (block[index], index < width || bit(index) != bit(index - width)))
                .collect();
            cells.chunks(width).map(<[_]>::to_vec).collect()
        };
        Self { operand, transposed, blocks: blocks.map(rows).collect() }
    }
}

impl Section<'_> {
    fn title(&self, operand: &MatrixOperand) -> String {
        let has_own_c = self.matrix.operands.iter().any(|operand| operand.matrix == 'C');
        if operand.matrix == 'D' && !self.matrix.sparse && !has_own_c {
            "C and D".to_owned()
        } else {
            operand.matrix.to_string()
        }
    }

    fn route(&self, ending: &str) -> String {
        let Matrix { gpu, mnemonic, wave, types, .. } = self.matrix;
        let url = self.page.urls.api(&format!("/matrix/{gpu}/{}{ending}?wave={wave}", urls::escape(mnemonic)));
        let chosen =
            [("a", &types.a), ("b", &types.b)].into_iter().filter(|(key, _)| self.page.parameter(key).is_some());
        chosen.fold(url, |url, (key, format)| urls::with(&url, key, format))
    }

    fn code(&self, operand: &MatrixOperand) -> String {
        let element = match operand.matrix {
            'A' => "A[i][k]",
            'B' => "B[k][j]",
            'C' => "C[i][j]",
            _ => "D[i][j]",
        };
        let copies =
            if operand.copies > 1 { format!(", for each copy below {}", operand.copies) } else { String::new() };
        let first = if self.matrix.sparse && operand.matrix == 'A' { ": k to k + 3" } else { "" };
        let (place, index) = (operand.place_formulas.join("\n"), operand.index_formulas.join("\n"));
        format!("// Where {element} is{copies}\n{place}\n\n// What a lane's item is{first}\n{index}")
    }
}

#[cfg(test)]
mod tests {
    use crate::web::testing::get;

    #[test]
    fn json_and_csv_give_the_same_elements() {
        let json = get("/api/v1/matrix/RDNA4/V_WMMA_F32_16X16X16_F16?wave=64").json();
        let csv = get("/api/v1/matrix/gfx1201/v_wmma_f32_16x16x16_f16/csv?wave=64").body;
        assert_eq!(json["elements"].as_array().unwrap().len(), 3 * 256);
        assert_eq!(csv.lines().count(), 1 + 3 * 256);
        assert_eq!(json["elements"][10]["lane"], 32);
        assert_eq!(csv.lines().nth(11), Some("A,0,0,10,32,1,0,16"));
    }

    #[test]
    fn the_chosen_formats_decide_the_layout() {
        let operands = &get("/api/v1/matrix/gfx950/v_mfma_f32_16x16x128_f8f6f4?b=FP6").json()["operands"];
        assert_eq!(operands[0]["place_formulas"][0], "lane = i + 16 * (k / 16 % 4);");
        assert_eq!(operands[1]["place_formulas"][0], "lane = j + 16 * (k / 32);");
    }

    #[test]
    fn c_is_listed_only_where_it_differs_from_d() {
        for (mnemonic, expected) in [("v_wmma_bf16f32_16x16x32_bf16", "ABCD"), ("v_wmma_f32_16x16x32_bf16", "ABD")] {
            let json = get(&format!("/api/v1/matrix/gfx1250/{mnemonic}")).json();
            let names = json["operands"].as_array().unwrap().iter().map(|operand| operand["matrix"].as_str().unwrap());
            assert_eq!(names.collect::<String>(), expected);
        }
    }

    #[test]
    fn refusals_name_the_cause() {
        for (path, status, cause) in [
            ("gfx942/v_add_f32", 404, "not a matrix instruction"),
            ("gfx942/v_wmma_f32_16x16x16_f16", 404, "gfx942 has no v_wmma"),
            ("gfx1170/v_wmma_f32_16x16x16_f16", 404, "is not known"),
            ("gfx942/v_mfma_f32_16x16x4_f32?wave=32", 400, "no wave size 32"),
            ("gfx950/v_mfma_f32_16x16x128_f8f6f4?a=fp5", 400, "one of fp8"),
        ] {
            let reply = get(&format!("/api/v1/matrix/{path}"));
            assert!(reply.status == status && reply.body.contains(cause), "{path}: {reply:?}");
        }
    }
}
