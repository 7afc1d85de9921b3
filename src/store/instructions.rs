//! The queries behind the lists of instructions, opcodes, operand classes and features.

use isadex::catalog::{ClassId, FeatureId, GpuId, Id, MnemonicId};
use sqlx::{QueryBuilder, Result, Sqlite};

use super::Store;

/// Conditions that an instruction must all meet, on one and the same GPU where one is given.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Filter {
    pub gpu: Option<GpuId>,
    /// Any of these, as AMD's manuals spell them.
    pub formats: Vec<&'static str>,
    pub opcode: Option<u32>,
    /// Any of these.
    pub operand_classes: Vec<ClassId>,
    pub role: Option<&'static str>,
    pub feature: Option<FeatureId>,
    /// Each must be somewhere in the name.
    pub fragments: Vec<String>,
}

fn on_gpu(query: &mut QueryBuilder<Sqlite>, gpu: Option<GpuId>) {
    if let Some(gpu) = gpu {
        query
            .push(" AND +gpu_set IN (SELECT gpu_set FROM gpu_set_member WHERE gpu = ")
            .push_bind(number(gpu))
            .push(")");
    }
}

fn in_formats(query: &mut QueryBuilder<Sqlite>, formats: &[&'static str]) {
    if !formats.is_empty() {
        let mut list = query.push(" AND format IN (").separated(", ");
        formats.iter().for_each(|&format| _ = list.push_bind(format));
        query.push(")");
    }
}

fn in_classes(query: &mut QueryBuilder<Sqlite>, classes: &[ClassId]) {
    let mut list = query.push(" WHERE operand_class IN (").separated(", ");
    classes.iter().for_each(|&class| _ = list.push_bind(number(class)));
    query.push(")");
}

fn number<T>(id: Id<T>) -> i64 {
    id.index() as i64
}

/// Reads a `group_concat` of ids. One row is far cheaper to bring from sqlx's worker thread than thousands.
fn ids<T>(list: Option<String>) -> Vec<Id<T>> {
    let mut ids: Vec<_> = list.iter().flat_map(|list| list.split(',')).flat_map(str::parse).map(Id::new).collect();
    ids.sort();
    ids
}

impl Store {
    /// In order of name.
    pub async fn instructions(&self, filter: &Filter) -> Result<Vec<MnemonicId>> {
        let mut query = QueryBuilder::new("SELECT group_concat(id) FROM mnemonic WHERE summary IS NOT NULL");
        on_gpu(&mut query, filter.gpu);
        for fragment in &filter.fragments {
            query.push(" AND instr(name, ").push_bind(fragment).push(")");
        }
        if !filter.formats.is_empty() || filter.opcode.is_some() {
            query.push(" AND id IN (SELECT mnemonic FROM mnemonic_opcode WHERE TRUE");
            in_formats(&mut query, &filter.formats);
            if let Some(opcode) = filter.opcode {
                query.push(" AND opcode = ").push_bind(opcode);
            }
            on_gpu(&mut query, filter.gpu);
            query.push(")");
        }
        if !filter.operand_classes.is_empty() {
            in_classes(query.push(" AND id IN (SELECT mnemonic FROM mnemonic_operand"), &filter.operand_classes);
            if let Some(role) = filter.role {
                query.push(" AND role = ").push_bind(role);
            }
            on_gpu(&mut query, filter.gpu);
            query.push(")");
        }
        if let Some(feature) = filter.feature {
            query.push(" AND id IN (SELECT mnemonic FROM mnemonic_feature WHERE feature = ").push_bind(number(feature));
            on_gpu(&mut query, filter.gpu);
            query.push(")");
        }
        Ok(ids(query.build_query_scalar().fetch_one(&self.pool).await?))
    }

    /// How many instructions use each operand class that any does.
    pub async fn instructions_by_class(&self, gpu: Option<GpuId>) -> Result<Vec<(ClassId, usize)>> {
        self.count_by("operand_class", "mnemonic_operand", gpu).await
    }

    /// How many instructions each feature brings, of those that bring any.
    pub async fn instructions_by_feature(&self, gpu: Option<GpuId>) -> Result<Vec<(FeatureId, usize)>> {
        self.count_by("feature", "mnemonic_feature", gpu).await
    }

    async fn count_by<T>(
        &self,
        column: &'static str,
        table: &'static str,
        gpu: Option<GpuId>,
    ) -> Result<Vec<(Id<T>, usize)>> {
        let mut query = QueryBuilder::new(format!("SELECT {column}, count(DISTINCT mnemonic) FROM {table} WHERE TRUE"));
        on_gpu(&mut query, gpu);
        let rows: Vec<(u32, u32)> = query.push(" GROUP BY 1").build_query_as().fetch_all(&self.pool).await?;
        Ok(rows.into_iter().map(|(id, count)| (Id::new(id as usize), count as usize)).collect())
    }

    /// How many instructions each format has.
    pub async fn instructions_by_format(&self, gpu: Option<GpuId>) -> Result<Vec<(String, u32)>> {
        let mut query = QueryBuilder::new("SELECT format, count(DISTINCT mnemonic) FROM mnemonic_opcode WHERE TRUE");
        on_gpu(&mut query, gpu);
        query.push(" GROUP BY 1").build_query_as().fetch_all(&self.pool).await
    }

    pub async fn roles_of_classes(&self, classes: &[ClassId], gpu: Option<GpuId>) -> Result<Vec<String>> {
        let mut query = QueryBuilder::new("SELECT DISTINCT role FROM mnemonic_operand");
        in_classes(&mut query, classes);
        on_gpu(&mut query, gpu);
        query.build_query_scalar().fetch_all(&self.pool).await
    }
}
