//! Intrinsics and selection DAG nodes: what patterns match.

use std::collections::BTreeMap;

use isadex::catalog::Isa;
use isadex::catalog::selection::{Operator, OperatorKind};
use rustc_hash::FxHashMap;

use super::owned;
use crate::ingest::tablegen::dump::Def;

#[derive(Default)]
pub(super) struct Collector {
    /// By the record's name.
    pub found: BTreeMap<String, Found>,
    types: FxHashMap<String, Type>,
}

pub(super) struct Found {
    operator: Operator,
    results: Vec<String>,
    parameters: Vec<String>,
    /// The clang builtin that the record names, or nothing.
    pub builtin: String,
    /// Whether the result has the type of the first operand.
    pub keeps_type: bool,
}

impl Found {
    pub fn is_intrinsic(&self) -> bool {
        self.operator.kind == OperatorKind::Intrinsic
    }

    pub fn is_intrinsic_of(&self, isa: Isa) -> bool {
        self.is_intrinsic() && self.operator.isa == Some(isa)
    }
}

enum Type {
    Fixed(String),
    /// The caller chooses the type, within this family.
    Overloaded(&'static str),
    /// The overloaded type with this number, or one derived from it.
    Matching {
        number: i64,
        is_exact: bool,
    },
}

fn intrinsic_type(def: &Def) -> Type {
    if let Some(number) = def.number("OverloadIndex").or(def.number("Number")).filter(|_| !def.flag("isAny")) {
        return Type::Matching { number, is_exact: def.superclasses.last() == Some(&"LLVMMatchType") };
    }
    match def.def("VT").unwrap_or_default() {
        "Any" => Type::Overloaded("any"),
        // LLVM 23 gives some of its families of floats the integers' value type.
        "iAny" if def.name.contains("float") => Type::Overloaded("any float"),
        "iAny" => Type::Overloaded("any integer"),
        "fAny" => Type::Overloaded("any float"),
        "vAny" => Type::Overloaded("any vector"),
        "pAny" | "iPTRAny" => Type::Overloaded("any pointer"),
        "iPTR" => Type::Fixed("ptr".into()),
        "MetadataVT" => Type::Fixed("metadata".into()),
        "isVoid" => Type::Fixed("...".into()),
        other => Type::Fixed(other.into()),
    }
}

impl Collector {
    pub fn take(&mut self, def: &Def) {
        if def.is_a("LLVMType") {
            self.types.insert(def.name.into(), intrinsic_type(def));
            return;
        }
        let (kind, isa, name, symbol) = if def.is_a("Intrinsic") {
            let isa = match def.text("TargetPrefix").as_str() {
                "amdgcn" => Some(Isa::Amdgpu),
                "nvvm" => Some(Isa::Ptx),
                _ => None,
            };
            let from_record = || format!("llvm.{}", def.name.trim_start_matches("int_").replace('_', "."));
            let name = Some(def.text("LLVMName")).filter(|name| !name.is_empty()).unwrap_or_else(from_record);
            (OperatorKind::Intrinsic, isa, name, def.name.to_owned())
        } else if def.is_a("SDNode") {
            let opcode = def.text("Opcode");
            let (kind, isa) = match opcode.split("::").next() {
                Some("ISD") => (OperatorKind::GenericNode, None),
                Some("NVPTXISD") => (OperatorKind::TargetNode, Some(Isa::Ptx)),
                _ => (OperatorKind::TargetNode, Some(Isa::Amdgpu)),
            };
            (kind, isa, def.name.to_owned(), opcode)
        } else {
            return;
        };
        let (file, line) = def.locations().last().copied().unwrap_or_default();
        let profile = def.def("TypeProfile").unwrap_or_default();
        let found = Found {
            operator: Operator { name, kind, isa, symbol, signature: None, file: file.into(), line },
            results: owned(def.defs("RetTypes")),
            parameters: owned(def.defs("ParamTypes")),
            builtin: def.text("ClangBuiltinName"),
            keeps_type: ["UnaryOp", "BinOp", "TernaryOp", "ShiftOp", "SignOp"].iter().any(|end| profile.ends_with(end)),
        };
        self.found.insert(def.name.into(), found);
    }

    pub fn operator(&self, found: &Found) -> Operator {
        Operator { signature: found.is_intrinsic().then(|| self.signature(found)), ..found.operator.clone() }
    }

    /// `T0 (i32, T0) for T0: any float`.
    fn signature(&self, found: &Found) -> String {
        let mut overloads = Vec::new();
        let mut list = |names: &[String]| {
            let texts = names.iter().map(|name| match self.types.get(name) {
                Some(Type::Fixed(text)) => text.clone(),
                Some(Type::Overloaded(family)) => {
                    overloads.push(format!("T{}: {family}", overloads.len()));
                    format!("T{}", overloads.len() - 1)
                }
                Some(Type::Matching { number, is_exact: true }) => format!("T{number}"),
                Some(Type::Matching { number, .. }) => format!("a type from T{number}"),
                None => "?".into(),
            });
            let texts: Vec<String> = texts.collect();
            // Matrix intrinsics take dozens of registers of one type.
            let runs = texts.chunk_by(|a, b| a == b).map(|run| match run.len() {
                ..=4 => run.join(", "),
                count => format!("{count} × {}", run[0]),
            });
            runs.collect::<Vec<_>>().join(", ")
        };
        let results = match found.results.len() {
            0 => "void".into(),
            1 => list(&found.results),
            _ => format!("{{{}}}", list(&found.results)),
        };
        let parameters = list(&found.parameters);
        let overloads = if overloads.is_empty() { String::new() } else { format!(" for {}", overloads.join(", ")) };
        format!("{results} ({parameters}){overloads}")
    }
}
