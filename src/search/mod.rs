//! All tantivy: one index of every page that has a name.

mod query;
mod words;

use std::fs;
use std::path::Path;

use serde::Serialize;
use tantivy::collector::{Count, TopDocs};
use tantivy::directory::{Directory, RamDirectory};
use tantivy::query::Query;
use tantivy::schema::{
    FAST, Field, IndexRecordOption, STORED, STRING, Schema, TextFieldIndexing, TextOptions, Value as _,
};
use tantivy::{DocId, ReloadPolicy, Score, Searcher, SegmentReader, TantivyDocument};
use utoipa::ToSchema;

pub(crate) use self::query::Request;
use isadex::limits;

/// A page that search can find.
#[derive(Clone, Debug, Default)]
pub(crate) struct Document {
    /// Shown beside the name: `instruction`, `gpu`, `format` and so on.
    pub kind: &'static str,
    pub name: String,
    pub url: String,
    pub summary: String,
    /// Aliases and other spellings. Typed whole, each leads here.
    pub other_names: Vec<String>,
    /// More words to find it by, which are not shown.
    pub keywords: String,
    /// The GPUs that have it, so that a chosen GPU's own pages rank first.
    pub gpus: Vec<String>,
    /// Scales its score: 1 for an instruction, less for what is looked up less often.
    pub weight: f32,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub(crate) struct Hit {
    pub kind: String,
    pub name: String,
    pub url: String,
    pub summary: String,
}

struct Fields {
    kind: Field,
    name: Field,
    url: Field,
    summary: Field,
    whole_name: Field,
    other_name: Field,
    part: Field,
    other_part: Field,
    text: Field,
    gpu: Field,
    weight: Field,
}

const WEIGHT: &str = "weight";

fn schema() -> (Schema, Fields) {
    let mut schema = Schema::builder();
    let stemmed = TextFieldIndexing::default().set_tokenizer("en_stem").set_index_option(IndexRecordOption::WithFreqs);
    let fields = Fields {
        kind: schema.add_text_field("kind", STORED),
        name: schema.add_text_field("name", STORED),
        url: schema.add_text_field("url", STRING | STORED),
        summary: schema.add_text_field("summary", STORED),
        whole_name: schema.add_text_field("whole_name", STRING),
        other_name: schema.add_text_field("other_name", STRING),
        part: schema.add_text_field("part", STRING),
        other_part: schema.add_text_field("other_part", STRING),
        text: schema.add_text_field("text", TextOptions::default().set_indexing_options(stemmed)),
        gpu: schema.add_text_field("gpu", STRING),
        weight: schema.add_f64_field(WEIGHT, FAST),
    };
    (schema.build(), fields)
}

/// A name as it is compared whole: letter case and the kind of separator do not count.
fn whole(name: &str) -> String {
    words::words(name).collect::<Vec<_>>().join("_")
}

pub(crate) fn write(folder: &Path, documents: &[Document]) -> anyhow::Result<()> {
    let (schema, fields) = schema();
    fs::create_dir(folder)?;
    // One thread makes one segment in the given order, so equal scores rank the same on every machine.
    let mut writer = tantivy::Index::create_in_dir(folder, schema)?.writer_with_num_threads(1, 256 << 20)?;
    for document in documents {
        let mut entry = TantivyDocument::new();
        entry.add_text(fields.kind, document.kind);
        entry.add_text(fields.name, &document.name);
        entry.add_text(fields.url, &document.url);
        entry.add_text(fields.summary, &document.summary);
        entry.add_text(fields.whole_name, whole(&document.name));
        entry.add_text(fields.text, &document.summary);
        entry.add_text(fields.text, &document.keywords);
        words::name_parts(&document.name).iter().for_each(|part| entry.add_text(fields.part, part));
        for name in &document.other_names {
            entry.add_text(fields.other_name, whole(name));
            words::words(name).for_each(|part| entry.add_text(fields.other_part, part));
        }
        document.gpus.iter().for_each(|gpu| entry.add_text(fields.gpu, gpu));
        // Of two names that match alike, the one with less besides is the one meant.
        let length = words::words(&document.name).count() as f64 * 0.02 + document.name.len() as f64 * 0.002;
        entry.add_f64(fields.weight, f64::from(document.weight) / (1.0 + length));
        writer.add_document(entry)?;
    }
    writer.commit()?;
    Ok(writer.wait_merging_threads()?)
}

pub(crate) struct Index {
    searcher: Searcher,
    fields: Fields,
}

impl Index {
    pub fn open(folder: &Path) -> anyhow::Result<Self> {
        // A reader on disk wants to write a lock file. The index is small, and the folder may be read-only.
        let memory = RamDirectory::create();
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            if entry.path().extension().is_none_or(|extension| extension != "lock") {
                memory.atomic_write(Path::new(&entry.file_name()), &fs::read(entry.path())?)?;
            }
        }
        let reader = tantivy::Index::open(memory)?.reader_builder().reload_policy(ReloadPolicy::Manual).try_into()?;
        Ok(Self { searcher: reader.searcher(), fields: schema().1 })
    }

    pub fn document_count(&self) -> usize {
        self.searcher.num_docs() as usize
    }

    /// The pages whose name, or else one of whose other names, is the whole of `name`.
    pub fn named(&self, name: &str) -> tantivy::Result<Vec<Hit>> {
        Ok(self.run(&*query::named(&self.fields, name), 0, 8)?.1)
    }

    /// The number of matches and one page of them. Each looser reading is tried only if the last found nothing.
    pub fn search(&self, request: &Request, offset: usize, limit: usize) -> tantivy::Result<(usize, Vec<Hit>)> {
        let stemmer = self.searcher.index().tokenizer_for_field(self.fields.text)?;
        for looseness in query::Looseness::IN_ORDER {
            let found = self.run(&*query::build(&self.fields, stemmer.clone(), request, looseness), offset, limit)?;
            // A page that is left out was found by its name, so the text has no typo.
            if found.0 > 0 || request.is_strict || !request.except.is_empty() {
                return Ok(found);
            }
        }
        Ok((0, Vec::new()))
    }

    fn run(&self, query: &dyn Query, offset: usize, limit: usize) -> tantivy::Result<(usize, Vec<Hit>)> {
        if limit == 0 || offset >= limits::SEARCH_DEPTH {
            return Ok((self.searcher.search(query, &Count)?, Vec::new()));
        }
        let best = TopDocs::with_limit(limit).and_offset(offset).tweak_score(|segment: &SegmentReader| {
            let weights = segment.fast_fields().f64(WEIGHT).ok();
            move |doc: DocId, score: Score| weights.as_ref().and_then(|w| w.first(doc)).unwrap_or(1.0) as f32 * score
        });
        let (total, best) = self.searcher.search(query, &(Count, best))?;
        let hits = best.into_iter().map(|(_, address)| {
            let stored: TantivyDocument = self.searcher.doc(address)?;
            let text = |field| stored.get_first(field).and_then(|value| value.as_str()).unwrap_or_default().to_owned();
            let Fields { kind, name, url, summary, .. } = self.fields;
            Ok(Hit { kind: text(kind), name: text(name), url: text(url), summary: text(summary) })
        });
        Ok((total, hits.collect::<tantivy::Result<_>>()?))
    }
}
