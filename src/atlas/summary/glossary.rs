//! The notation of `data/glossary`: tables of words, and rules that match a name and fill in a sentence.

use crate::catalog::Gfx;
use rustc_hash::FxHashMap;

/// Ordered rules and the tables they draw on. The first rule that matches a name describes it.
#[derive(Default)]
pub(super) struct Glossary {
    tables: FxHashMap<&'static str, Table>,
    rules: Vec<Rule>,
    /// Each GPU that some `before` names, in order.
    limits: Vec<Gfx>,
}

#[derive(Default)]
struct Table {
    columns: Vec<&'static str>,
    rows: Vec<Row>,
}

#[derive(Clone)]
struct Row {
    key: &'static str,
    before: Option<Gfx>,
    cells: Vec<&'static str>,
}

struct Rule {
    /// What the pattern has before its first variable, which rules out nearly every name.
    start: &'static str,
    pattern: &'static str,
    before: Option<Gfx>,
    text: &'static str,
}

/// The row that each variable of a pattern matched.
type Bindings<'a> = Vec<(&'static str, &'a Row)>;

impl Glossary {
    /// Reads glossary files. They are part of the program, so a mistake in one is a bug and panics.
    pub(super) fn parse(files: &[&'static str]) -> Self {
        let mut glossary = Self::default();
        let mut open_table = "";
        for line in files.iter().flat_map(|file| file.lines()) {
            if line.trim().is_empty() || line.starts_with('#') {
                continue;
            }
            if let Some(heading) = line.strip_prefix("table ") {
                let (name, columns) = heading.split_once(':').unwrap_or((heading, ""));
                let table = Table { columns: cells(columns), rows: Vec::new() };
                assert!(glossary.tables.insert(name, table).is_none(), "glossary: two tables are named {name}");
                open_table = name;
            } else if line.starts_with(' ') {
                let rows = glossary.rows(line.trim());
                glossary.tables.get_mut(open_table).expect("a row follows a table heading").rows.extend(rows);
            } else {
                let (patterns, before, text) = entry(line);
                glossary.rules.extend(patterns.map(|pattern| Rule {
                    start: next_variable(pattern).map_or(pattern, |parts| parts.0),
                    pattern,
                    before,
                    text,
                }));
            }
        }
        let rows = glossary.tables.values().flat_map(|table| &table.rows).map(|row| row.before);
        glossary.limits = rows.chain(glossary.rules.iter().map(|rule| rule.before)).flatten().collect();
        glossary.limits.sort();
        glossary.limits.dedup();
        glossary
    }

    /// Equal for GPUs that no rule or row tells apart.
    pub(super) fn band(&self, gfx: Gfx) -> usize {
        self.limits.partition_point(|&limit| limit <= gfx)
    }

    fn rows(&self, line: &'static str) -> Vec<Row> {
        if let Some(included) = line.strip_prefix("+ ") {
            return included.split_whitespace().flat_map(|name| self.table(name).rows.clone()).collect();
        }
        let (keys, before, text) = entry(line);
        keys.map(|key| Row { key: if key == "-" { "" } else { key }, before, cells: cells(text) }).collect()
    }

    /// The sentence for `name`, if a rule matches the whole of it.
    pub(super) fn describe(&self, name: &str, gfx: Gfx) -> Option<String> {
        let mut bindings = Bindings::new();
        let mut rules = self.rules.iter().filter(|rule| applies(rule.before, gfx) && name.starts_with(rule.start));
        let rule = rules.find(|rule| self.matches(rule.pattern, name, gfx, &mut bindings))?;
        Some(tidy(&self.fill(rule.text, &bindings, gfx)))
    }

    /// The first column of a table's row.
    pub(super) fn word(&self, table: &str, key: &str, gfx: Gfx) -> Option<&'static str> {
        self.table(table).rows.iter().find(|row| row.key == key && applies(row.before, gfx)).map(|row| row.cells[0])
    }

    /// `{float2}` is a second variable over the table `float`.
    fn table(&self, variable: &str) -> &Table {
        let table = self.tables.get(variable).or_else(|| self.tables.get(variable.strip_suffix('2')?));
        table.unwrap_or_else(|| panic!("glossary: no table for {{{variable}}}"))
    }

    fn matches<'a>(&'a self, pattern: &'static str, name: &str, gfx: Gfx, bindings: &mut Bindings<'a>) -> bool {
        let Some((literal, variable, pattern)) = next_variable(pattern) else { return pattern == name };
        let Some(name) = name.strip_prefix(literal) else { return false };
        for row in self.table(variable).rows.iter().filter(|row| applies(row.before, gfx)) {
            let Some(rest) = name.strip_prefix(row.key) else { continue };
            bindings.push((variable, row));
            if self.matches(pattern, rest, gfx, bindings) {
                return true;
            }
            bindings.pop();
        }
        false
    }

    fn fill(&self, mut text: &'static str, bindings: &Bindings, gfx: Gfx) -> String {
        let mut filled = String::new();
        while let Some((literal, reference, rest)) = next_variable(text) {
            filled.push_str(literal);
            filled.push_str(&self.fill(self.cell(reference, bindings, gfx), bindings, gfx));
            text = rest;
        }
        filled + text
    }

    /// A table that the pattern did not mention is a stock phrase: its first row for this GPU is used.
    fn cell(&self, reference: &str, bindings: &Bindings, gfx: Gfx) -> &'static str {
        let (variable, column) = reference.split_once('.').unwrap_or((reference, ""));
        let table = self.table(variable);
        let bound = bindings.iter().find(|(name, _)| *name == variable).map(|(_, row)| *row);
        let row = bound.or_else(|| table.rows.iter().find(|row| row.key.is_empty() && applies(row.before, gfx)));
        let row = row.unwrap_or_else(|| panic!("glossary: {{{variable}}} is not in its rule's pattern"));
        match column {
            "" => row.cells[0],
            "key" => row.key,
            _ => {
                let index = table.columns.iter().position(|name| *name == column);
                row.cells[index.unwrap_or_else(|| panic!("glossary: no column {{{reference}}}"))]
            }
        }
    }
}

fn applies(before: Option<Gfx>, gfx: Gfx) -> bool {
    before.is_none_or(|limit| gfx < limit)
}

/// Splits `KEY KEY [before GFX] = TEXT`.
fn entry(line: &'static str) -> (impl Iterator<Item = &'static str>, Option<Gfx>, &'static str) {
    let (left, text) = line.split_once(" =").unwrap_or_else(|| panic!("glossary: no ` =` in `{line}`"));
    let (keys, before) = match left.split_once(" before ") {
        Some((keys, gpu)) => (keys, Some(Gfx::of(gpu).unwrap_or_else(|| panic!("glossary: {gpu} is not a GPU")))),
        None => (left, None),
    };
    (keys.split_whitespace(), before, text.trim())
}

fn cells(text: &'static str) -> Vec<&'static str> {
    text.split('|').map(str::trim).collect()
}

/// The text before the first `{variable}`, the variable, and the text after it.
fn next_variable(text: &'static str) -> Option<(&'static str, &'static str, &'static str)> {
    let (literal, rest) = text.split_once('{')?;
    let (variable, rest) = rest.split_once('}')?;
    Some((literal, variable, rest))
}

/// Closes the gaps that empty cells, and cells that begin with punctuation, leave in a sentence.
fn tidy(text: &str) -> String {
    let mut tidied = String::with_capacity(text.len());
    for word in text.split_whitespace() {
        if !tidied.is_empty() && word != "." && !word.starts_with([',', ';']) {
            tidied.push(' ');
        }
        tidied.push_str(word);
    }
    tidied
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAMPLE: &str = "
table type: name | bits
  u3 = tiny | 3
  u32 i32 = word | 32
table note
  - before gfx10 = It is {type.bits} bits wide.
  - =
v_old before gfx9 = Old , with .cc .
v_cvt_{type}_{type2} = From {type2} to {type} ({type.key}) . {note}
";

    fn describe(name: &str, gpu: &str) -> Option<String> {
        Glossary::parse(&[SAMPLE]).describe(name, Gfx::of(gpu).unwrap())
    }

    #[test]
    fn backs_out_of_a_key_that_is_a_prefix_of_another() {
        assert_eq!(describe("v_cvt_u32_u3", "gfx1030").unwrap(), "From tiny to word (u32).");
    }

    #[test]
    fn picks_rules_and_phrases_by_gpu() {
        assert_eq!(describe("v_cvt_u3_i32", "gfx90a").unwrap(), "From word to tiny (u3). It is 3 bits wide.");
        assert_eq!(describe("v_old", "gfx803").unwrap(), "Old, with .cc.");
        assert_eq!(describe("v_old", "gfx900"), None);
    }

    #[test]
    fn matches_only_whole_names() {
        assert_eq!(describe("v_cvt_u3_u32_more", "gfx900"), None);
    }
}
