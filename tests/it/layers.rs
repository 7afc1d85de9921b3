//! A folder uses only those before it, as `docs/architecture.md` lists them.

use std::fs;
use std::path::{Path, PathBuf};

const LAYERS: [&str; 31] = [
    "limits",
    "wording",
    "nearest",
    "diagnostic",
    "catalog",
    "atlas",
    "object",
    "input",
    "amdgpu::chip",
    "amdgpu::syntax",
    "amdgpu::isa",
    "amdgpu::semantics",
    "amdgpu::asm",
    "amdgpu::disasm",
    "amdgpu::explain",
    "amdgpu::listing",
    "amdgpu",
    "analysis",
    "fingerprint",
    "progress",
    "td_lexer",
    "ptx",
    "store",
    "search",
    "generation",
    "urls",
    "explorer",
    "ingest",
    "lsp",
    "mcp",
    "web",
];

fn sources(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| sources(&entry.unwrap().path())).collect(),
        Err(_) => Vec::from_iter(path.extension().filter(|&ending| ending == "rs").map(|_| path.to_owned())),
    }
}

/// `cli`, and the roots that only gather names, come after all.
fn layer_of(module: &[&str]) -> usize {
    let holds = |layer: &&str| module.starts_with(&Vec::from_iter(layer.split("::")));
    LAYERS.iter().position(holds).unwrap_or(LAYERS.len())
}

#[test]
fn no_module_names_a_later_layer() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let (mut paths, mut upward) = (0, Vec::new());
    for file in sources(&root) {
        let name = file.strip_prefix(&root).unwrap().with_extension("");
        let own = Vec::from_iter(name.iter().filter_map(|part| part.to_str()).filter(|&part| part != "mod"));
        let text = fs::read_to_string(&file).unwrap();
        let product = if own.contains(&"tests") { "" } else { text.split("mod tests {").next().unwrap() };
        let code = product.lines().filter(|line| !line.trim_start().starts_with("//"));
        for word in code.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && !"_:".contains(c))) {
            let parts = Vec::from_iter(word.split("::"));
            let ups = parts.iter().take_while(|&&part| part == "super").count();
            let named = match parts[0] {
                "crate" if parts.len() > 1 => parts[1..].to_vec(),
                "super" if parts.len() > 1 => [&own[..own.len() - ups], &parts[ups..]].concat(),
                _ => continue,
            };
            paths += 1;
            if layer_of(&named) > layer_of(&own) {
                upward.push(format!("{}: {word}", name.display()));
            }
        }
    }
    assert!(paths > 500, "only {paths} paths were seen");
    assert_eq!(upward, Vec::<String>::new());
}
