//! `refs:NAME` and `defs:NAME`: the lines that mention an identifier, and the instructions that those lines produce.

use isadex::catalog::Isa;
use isadex::catalog::sources::Role;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::lineage::instruction_link;
use crate::explorer::{Error, Explorer, Link, Paging, Result, names, quoted};
use crate::store::crossref::ReferenceFilter;
use crate::urls::{self, Urls};

/// The value of `role` that asks for every line that introduces the name.
pub(crate) const DEFINITIONS: &str = "defs";
pub(crate) const ROLES: [Role; 5] =
    [Role::Definition, Role::TemplateParameter, Role::ParentClass, Role::FieldDeclaration, Role::Use];
const SAMPLE_INSTRUCTIONS: usize = 2;

#[derive(Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(crate) struct ReferenceQuery {
    /// Only this file's lines.
    #[param(example = "BUFInstructions.td")]
    pub file: Option<String>,
    /// `definition`, `template parameter`, `parent class`, `field` or `use`; or `defs` for every line that introduces
    /// the name.
    pub role: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub(crate) struct References {
    /// As the sources spell it.
    pub identifier: String,
    /// The number of lines that pass the filters.
    pub total: usize,
    pub items: Vec<Reference>,
    /// The files that have lines of the wanted role, whichever file is wanted.
    pub files: Vec<FileCount>,
}

#[derive(Serialize, ToSchema)]
pub(crate) struct FileCount {
    pub file: String,
    pub lines: u32,
}

#[derive(Serialize, ToSchema)]
pub(crate) struct Reference {
    /// The file's name.
    pub file: String,
    /// From the root of llvm-project.
    pub path: String,
    pub line: u32,
    pub role: String,
    /// The enclosing class or multiclass, or else the `def` or `defm`.
    pub scope: Option<Scope>,
    /// The line itself, if the source text is attached.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// The same line at the release's tag.
    pub upstream: Option<String>,
}

#[derive(Clone, PartialEq, Serialize, ToSchema)]
pub(crate) struct Scope {
    /// `class`, `multiclass`, `def` or `defm`.
    pub kind: &'static str,
    /// Empty for an anonymous one.
    pub name: String,
    pub line: u32,
    /// The page that lists all that it produces.
    pub url: Option<String>,
    /// True when it makes selection patterns for its instructions, and not their records.
    pub only_selects: bool,
    pub instruction_count: usize,
    /// The first few of the instructions that it produces.
    pub instructions: Vec<Link>,
}

/// A search for references, as it is typed. A filter that is not given is empty.
pub(crate) struct TypedQuery {
    pub identifier: String,
    pub file: String,
    pub role: &'static str,
}

impl TypedQuery {
    pub fn url(&self, urls: Urls) -> String {
        urls.references_where(&self.identifier, &self.file, self.role)
    }
}

/// Reads `refs:NAME` or `defs:NAME`, which a file's name may follow.
pub(crate) fn read_query(typed: &str) -> Option<TypedQuery> {
    let is_file = |word: &&str| word.to_lowercase().starts_with("file:") || word.to_lowercase().ends_with(".td");
    let (files, words): (Vec<&str>, Vec<&str>) = typed.split_whitespace().partition(is_file);
    let words = words.join(" ");
    let (only_definitions, name) = split_prefix(&words)?;
    Some(TypedQuery {
        identifier: bare(name.split_whitespace().next().unwrap_or_default()).to_owned(),
        file: files.first().and_then(|file| file.rsplit(':').next()).unwrap_or_default().to_owned(),
        role: if only_definitions { DEFINITIONS } else { "" },
    })
}

/// Whether the prefix is `defs:`, and what follows it.
fn split_prefix(typed: &str) -> Option<(bool, &str)> {
    let (prefix, name) = typed.split_once(':')?;
    match prefix.trim().to_lowercase().as_str() {
        "refs" | "ref" => Some((false, name)),
        "defs" | "def" => Some((true, name)),
        _ => None,
    }
}

/// A name without the `$`, braces and quotes that it is copied with.
pub(crate) fn bare(name: &str) -> &str {
    name.trim_matches(|c: char| !c.is_alphanumeric() && c != '_')
}

impl Explorer {
    pub async fn references(&self, typed: &str, query: &ReferenceQuery, paging: Paging) -> Result<References> {
        let sources = self.needed_sources()?;
        let (only_definitions, name) = split_prefix(typed).unwrap_or((false, typed));
        let (id, identifier) = self.find_identifier(bare(name)).await?;
        let mut filter = ReferenceFilter { only_definitions, ..ReferenceFilter::default() };
        match query.role.as_ref().map(|role| role.to_lowercase().replace(['_', '-'], " ")).as_deref() {
            None => {}
            Some(DEFINITIONS) => filter.only_definitions = true,
            Some(role) => {
                let labels = ROLES.map(Role::label);
                let wrong = || Error::bad_request(format!("A role is one of: {}, {DEFINITIONS}.", labels.join(", ")));
                filter.role = Some(labels.into_iter().find(|&label| label == role).ok_or_else(wrong)?);
            }
        }
        let counts = self.store.references_by_file(id, &filter).await?;
        filter.file = query.file.as_deref().map(|name| self.find_source_file(name)).transpose()?.map(|found| found.0);
        let wanted = counts.iter().filter(|count| filter.file.is_none_or(|file| file == count.0));
        let total = wanted.map(|count| count.1 as usize).sum();

        let mut items = Vec::new();
        let rows = self.store.references(id, &filter, paging.limit(), paging.offset()).await?;
        for rows in rows.chunk_by(|a, b| a.0 == b.0) {
            let file = &sources.files[rows[0].0 as usize];
            let lines: Vec<&str> = self.source_text(file).map_or_else(Vec::new, |text| text.lines().collect());
            let upstream = self.upstream(&file.path);
            items.extend(rows.iter().map(|&(_, line, ref role, scope)| Reference {
                file: file.name().to_owned(),
                path: file.path.clone(),
                line,
                role: role.clone(),
                scope: scope.map(|id| self.lineage().scopes[id as usize].get_or_init(|| self.scope(id)).clone()),
                text: lines.get(line as usize - 1).map(|&text| text.to_owned()),
                upstream: upstream.as_ref().map(|url| urls::at_line(url, line)),
            }));
        }
        let files =
            counts.iter().map(|&(file, lines)| FileCount { file: sources.files[file as usize].name().into(), lines });
        Ok(References { identifier, total, items, files: files.collect() })
    }

    /// TableGen tells `opName` from `OpName`, so letter case counts where it can.
    async fn find_identifier(&self, name: &str) -> Result<(u32, String)> {
        let mut found = self.store.identifiers_named(name).await?;
        if let Some(exact) = found.iter().position(|it| it.1 == name).or((found.len() == 1).then_some(0)) {
            return Ok(found.swap_remove(exact));
        }
        let records = self.pages_named(name);
        if !records.is_empty() {
            let message = format!("No line spells out {}: TableGen pastes this name together.", quoted(name));
            return Err(Error::not_found(message).suggesting(records));
        }
        let like = self.store.identifiers_like(name).await?;
        let near = names::nearest(name, like.iter().map(String::as_str), |name| self.urls.references(name));
        Err(Error::not_found(format!("No .td file of either target mentions {}.", quoted(name))).suggesting(near))
    }

    /// The pages of the records, classes and multiclasses that have this very name.
    pub fn pages_named(&self, name: &str) -> Vec<Link> {
        let isas = Isa::ALL.into_iter().filter(|&isa| self.has_record_page(isa, name));
        isas.map(|isa| Link::new(format!("{name} in {}", isa.title()), self.urls.record(isa, name))).collect()
    }

    fn scope(&self, id: u32) -> Scope {
        let (isa, declaration) = self.declaration(id);
        let made = self.instruction_names(isa, self.records_from(id));
        let only_selects = made.is_empty() && !self.records_selected_by(id).is_empty();
        let instructions = if only_selects { self.instruction_names(isa, self.records_selected_by(id)) } else { made };
        Scope {
            kind: declaration.kind.keyword(),
            name: declaration.name.clone(),
            line: declaration.line,
            url: self.named(isa, &declaration.name).url,
            only_selects,
            instruction_count: instructions.len(),
            instructions: instructions
                .iter()
                .take(SAMPLE_INSTRUCTIONS)
                .map(|name| instruction_link(self.urls, isa, name))
                .collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn typed_queries_lead_to_their_page() {
        for (typed, url) in [
            (" Refs: $vaddr ", "/refs/vaddr"),
            ("defs:\"opName\"", "/refs/opName?role=defs"),
            ("refs:opName in BUFInstructions.td", "/refs/opName?file=BUFInstructions.td"),
            ("file:SMInstructions refs:baseClass", "/refs/baseClass?file=SMInstructions"),
            ("refs:", "/refs"),
        ] {
            assert_eq!(read_query(typed).unwrap().url(Urls::ROOT), url, "{typed}");
        }
        assert!(read_query("offset:4").is_none());
    }
}
