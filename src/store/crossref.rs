//! Writes and reads references, selection links and PTX.

use std::collections::BTreeSet;

use isadex::catalog::sources::{References, Sources};
use isadex::catalog::{Catalog, Isa};
use sqlx::{QueryBuilder, Result, Sqlite, SqliteConnection};

use super::{Store, insert, row};

pub(crate) async fn write(database: &mut SqliteConnection, catalog: &Catalog) -> Result<()> {
    if let (Some(sources), Some(references)) = (catalog.section(), catalog.section()) {
        write_references(database, sources, references).await?;
    }
    write_selection(database, catalog).await?;
    write_ptx(database, catalog).await
}

async fn write_references(database: &mut SqliteConnection, sources: &Sources, references: &References) -> Result<()> {
    let files = sources.files.iter().enumerate().map(|(id, file)| row![id, file.isa.name(), &file.path, file.lines]);
    insert(database, "source_file", files).await?;
    let declarations = sources.declarations.iter().enumerate();
    let declarations = declarations.map(|(id, it)| row![id, it.kind.keyword(), &it.name, it.file, it.line, it.within]);
    insert(database, "declaration", declarations).await?;
    let identifiers = || references.identifiers.iter().enumerate();
    insert(database, "identifier", identifiers().map(|(id, identifier)| row![id, &identifier.name])).await?;
    let lines = identifiers().flat_map(|(id, identifier)| {
        identifier
            .references
            .iter()
            .map(move |it| row![id, it.file, it.line, it.role.label(), it.role.defines(), it.scope])
    });
    insert(database, "reference", lines).await
}

async fn write_selection(database: &mut SqliteConnection, catalog: &Catalog) -> Result<()> {
    let selection = catalog.selection();
    let operators = selection.operators.iter().enumerate();
    let operators =
        operators.map(|(id, it)| row![id, &it.name, it.kind.label(), it.isa.map(Isa::name), it.signature.as_ref()]);
    insert(database, "operator", operators).await?;
    let builtins = selection.builtins.iter().enumerate();
    let builtins = builtins.map(|(id, it)| row![id, &it.name, it.isa.name(), it.intrinsic, it.is_matched_by_name]);
    insert(database, "builtin", builtins).await?;
    let links: BTreeSet<_> = selection.patterns.iter().map(|it| (it.operator, it.isa, it.record, it.shape)).collect();
    let links = links.into_iter().map(|(operator, isa, record, shape)| {
        row![operator, isa.name(), &catalog.records(isa).get(record).name, shape.label()]
    });
    insert(database, "selection", links).await
}

async fn write_ptx(database: &mut SqliteConnection, catalog: &Catalog) -> Result<()> {
    let ptx = catalog.ptx();
    insert(database, "ptx_target", ptx.targets.iter().enumerate().map(|(id, it)| row![id, &it.name])).await?;
    let requirements = || ptx.requirements.iter().enumerate();
    insert(database, "ptx_requirement", requirements().map(|(id, it)| row![id, it.least_ptx, it.unknown.is_empty()]))
        .await?;
    let targets = requirements().flat_map(|(id, it)| it.targets.iter().map(move |&target| row![id, target]));
    insert(database, "ptx_requirement_target", targets).await?;
    let names = || ptx.names.iter().enumerate();
    insert(database, "ptx_name", names().map(|(id, it)| row![id, &it.name])).await?;
    let forms = || names().flat_map(|(name, it)| it.forms.iter().enumerate().map(move |(at, form)| (name, at, form)));
    let rows = forms().map(|(name, at, form)| row![name, at, &form.opcode, &form.arguments, form.requirement]);
    insert(database, "ptx_form", rows).await?;
    let words = forms().flat_map(|(name, at, form)| ptx.words(form).into_iter().map(move |word| row![word, name, at]));
    insert(database, "ptx_form_word", words).await
}

/// Which of an identifier's lines are wanted.
#[derive(Default)]
pub(crate) struct ReferenceFilter {
    pub file: Option<u32>,
    pub role: Option<&'static str>,
    pub only_definitions: bool,
}

/// Conditions that a PTX form must all meet.
#[derive(Default)]
pub(crate) struct FormFilter {
    pub name: Option<u32>,
    pub target: Option<u32>,
    /// Whole types and modifiers.
    pub words: Vec<String>,
    /// Each must start the name, or be a word that the form can print.
    pub fragments: Vec<String>,
}

fn references_where(select: &str, identifier: u32, filter: &ReferenceFilter) -> QueryBuilder<Sqlite> {
    let mut query = QueryBuilder::new(format!("SELECT {select} FROM reference WHERE identifier = "));
    query.push_bind(identifier);
    if let Some(file) = filter.file {
        query.push(" AND file = ").push_bind(file);
    }
    if let Some(role) = filter.role {
        query.push(" AND role = ").push_bind(role);
    }
    if filter.only_definitions {
        query.push(" AND defines");
    }
    query
}

impl Store {
    /// The identifiers that are `name` in some letter case.
    pub async fn identifiers_named(&self, name: &str) -> Result<Vec<(u32, String)>> {
        sqlx::query_as("SELECT id, name FROM identifier WHERE name = ? COLLATE NOCASE")
            .bind(name)
            .fetch_all(&self.pool)
            .await
    }

    /// Identifiers that start as `name` does, from which to suggest some.
    pub async fn identifiers_like(&self, name: &str) -> Result<Vec<String>> {
        let start: String = name.chars().take(name.len().div_ceil(2).min(12)).collect();
        let query = "SELECT name FROM identifier WHERE name COLLATE NOCASE BETWEEN ?1 AND ?1 || '~' LIMIT 400";
        sqlx::query_scalar(query).bind(start).fetch_all(&self.pool).await
    }

    /// File, line, role and scope.
    pub async fn references(
        &self,
        identifier: u32,
        filter: &ReferenceFilter,
        limit: u32,
        offset: u32,
    ) -> Result<Vec<(u32, u32, String, Option<u32>)>> {
        let mut query = references_where("file, line, role, scope", identifier, filter);
        query.push(" ORDER BY file, line LIMIT ").push_bind(limit).push(" OFFSET ").push_bind(offset);
        query.build_query_as().fetch_all(&self.pool).await
    }

    /// How many lines each file has that pass the filter.
    pub async fn references_by_file(&self, identifier: u32, filter: &ReferenceFilter) -> Result<Vec<(u32, u32)>> {
        let mut query = references_where("file, count(*)", identifier, filter);
        query.push(" GROUP BY file").build_query_as().fetch_all(&self.pool).await
    }

    /// The position of each form's name, and its own under that name, in order.
    pub async fn ptx_forms(&self, filter: &FormFilter) -> Result<Vec<(usize, usize)>> {
        const HAS_WORD: &str = "(name, position) IN (SELECT name, position FROM ptx_form_word WHERE word = ";
        let mut query = QueryBuilder::new("SELECT group_concat(name || ':' || position) FROM ptx_form WHERE TRUE");
        if let Some(name) = filter.name {
            query.push(" AND name = ").push_bind(name);
        }
        if let Some(target) = filter.target {
            query.push(" AND requirement IN (SELECT requirement FROM ptx_requirement_target WHERE target = ");
            query.push_bind(target).push(")");
        }
        for word in &filter.words {
            query.push(" AND ").push(HAS_WORD).push_bind(word).push(")");
        }
        for fragment in &filter.fragments {
            query.push(" AND (name IN (SELECT id FROM ptx_name WHERE instr(name, ").push_bind(fragment);
            query.push(") = 1) OR ").push(HAS_WORD).push_bind(fragment).push("))");
        }
        let list: Option<String> = query.build_query_scalar().fetch_one(&self.pool).await?;
        let pair = |text: &str| text.split_once(':').and_then(|(name, at)| name.parse().ok().zip(at.parse().ok()));
        let mut forms: Vec<_> = list.iter().flat_map(|list| list.split(',')).filter_map(pair).collect();
        forms.sort_unstable();
        Ok(forms)
    }

    /// The builtins (`true`) and operators whose names hold all of `fragments`, by position, builtins first.
    pub async fn source_constructs(
        &self,
        isa: Option<Isa>,
        kind: Option<&str>,
        fragments: &[String],
    ) -> Result<Vec<(bool, u32)>> {
        let mut query = QueryBuilder::new(
            "SELECT group_concat(entry) FROM (SELECT -1 - id AS entry, name, 'builtin' AS kind, isa FROM builtin \
             UNION ALL SELECT id, name, kind, isa FROM operator) WHERE TRUE",
        );
        if let Some(isa) = isa {
            query.push(" AND (isa = ").push_bind(isa.name()).push(" OR isa IS NULL AND EXISTS ");
            query
                .push("(SELECT 1 FROM selection WHERE operator = entry AND selection.isa = ")
                .push_bind(isa.name())
                .push("))");
        }
        if let Some(kind) = kind {
            query.push(" AND kind = ").push_bind(kind);
        }
        for fragment in fragments {
            query.push(" AND instr(lower(name), ").push_bind(fragment).push(")");
        }
        let list: Option<String> = query.build_query_scalar().fetch_one(&self.pool).await?;
        let entries = list.iter().flat_map(|list| list.split(',')).flat_map(str::parse::<i32>);
        let mut found: Vec<_> = entries.map(|entry| (entry < 0, entry.max(-1 - entry) as u32)).collect();
        found.sort_unstable_by_key(|&(is_builtin, position)| (!is_builtin, position));
        Ok(found)
    }
}
