"""Clang's AMDGPU builtins, and the calls of each that are compiled."""

import json
import re
import subprocess
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path

PREFIX = "__builtin_amdgcn_"
SPELLINGS = {
    "int32_t": "int",
    "uint32_t": "unsigned",
    "unsigned int": "unsigned",
    "int64_t": "long",
    "long int": "long",
    "uint64_t": "unsigned long",
    "unsigned long int": "unsigned long",
    # HIP has no parameter of this type, though it has vectors of it.
    "__fp16": "_Float16",
}
# HIP's own float4 and the like are structs, which builtins do not take, so vectors get names such as f32x4.
LANES = {
    "char": "i8",
    "short": "i16",
    "unsigned short": "u16",
    "int": "i32",
    "unsigned": "u32",
    "unsigned long": "u64",
    "_Float16": "f16",
    "__fp16": "fp16",
    "__bf16": "bf16",
    "float": "f32",
    "double": "f64",
}
SPACES = {"1": "global", "3": "lds", "7": "space7"}
HANDLES = {"__amdgpu_buffer_rsrc_t": "rsrc", "__amdgpu_texture_t": "texture"}
# Each name that `c_type` made up, with what it stands for.
ALIASES: dict[str, str] = {}


def rows(table: str) -> list[list[str]]:
    lines = Path(__file__).with_name(table).read_text().splitlines()
    return [line.split("\t") for line in lines if not line.startswith("#")]


RULES, NOTES = rows("arguments.tsv"), rows("notes.tsv")


@dataclass(frozen=True)
class Parameter:
    type: str
    name: str
    is_uniform: bool = False
    is_result: bool = False

    def __str__(self) -> str:
        return f"{self.type}{'' if self.type.endswith('*') else ' '}{self.name}"


@dataclass(frozen=True)
class Call:
    builtin: str
    # How it differs from the builtin's main call, which has nothing here.
    when: str
    result: str
    parameters: tuple[Parameter, ...]
    arguments: tuple[str, ...]
    # What follows the call in its expression.
    tail: str = ""

    def expression(self) -> str:
        return f"{self.builtin}({', '.join(self.arguments)}){self.tail}"

    def function(self, name: str) -> str:
        body = self.expression() if self.result == "void" else f"return {self.expression()}"
        return f"{Parameter(self.result, name)}({', '.join(map(str, self.parameters))}) {{ {body}; }}"


@dataclass(frozen=True)
class Builtin:
    name: str
    # In C, with `constexpr` before each parameter that must be a constant.
    declaration: str
    note: str
    # The main call comes first.
    calls: tuple[Call, ...]


def fits(name: str, patterns: str) -> bool:
    return any(fnmatchcase(name, PREFIX + pattern) for pattern in patterns.split())


def pointer(pointee: str, space: str) -> str:
    if space not in SPACES:
        return f"{pointee} *"
    name = f"{SPACES[space]}_{LANES.get(pointee, pointee).replace(' ', '_')}"
    ALIASES[name] = f"{pointee} __attribute__((address_space({space})))"
    return f"{name} *"


def c_type(text: str) -> str:
    """A type of clang's list, as HIP can write it."""
    text = text.removeprefix("_Constant ")
    if found := re.fullmatch(r"(.*?)( const| volatile)?(?: address_space<(\d)>)? \*", text):
        pointee, qualifier, space = found.groups()
        return f"{qualifier or ''} {pointer(c_type(pointee), space)}".strip()
    if found := re.fullmatch(r"_(?:Ext)?Vector<(\d+);(.*)>", text):
        lane = found[2] if found[2] in LANES else c_type(found[2])
        name = f"{LANES[lane]}x{found[1]}"
        ALIASES[name] = f"{lane} __attribute__((ext_vector_type({found[1]})))"
        return name
    return SPELLINGS.get(text, text)


def name_of(word: str) -> str:
    return word.partition("=")[0].strip("&!")


def spelt_out(rule: str, types: list[str], names: list[str]) -> list[str]:
    """A rule's words, with one for each `_` and `...`. A constant that nothing names is `=0`."""
    words = rule.split()
    if "..." in words:
        at = words.index("...")
        words[at : at + 1] = ["_"] * (len(types) - len(words) + 1)
    letters = iter("abcdefghijklmnop")
    for index, listed in enumerate(types):
        if words[index] != "_":
            continue
        own, name = c_type(listed), names[index].lower() if index < len(names) else ""
        if listed.startswith("_Constant"):
            words[index] = f"{name}={'false' if own == 'bool' else 0}"
        else:
            usual = HANDLES.get(own) or ("lds" if "lds_" in own else "ptr" if own.endswith("*") else "")
            words[index] = name or usual or next(letters)
    return words


def call_of(name: str, when: str, words: list[str], result: str, types: list[str]) -> Call:
    parameters = tuple(
        Parameter(own, name_of(word), word.endswith("!") or own in HANDLES, word.startswith("&"))
        for word, own in zip(words, map(c_type, types))
        if "=" not in word
    )
    arguments = tuple(word.partition("=")[2] or name_of(word) for word in words)
    if result == "__amdgpu_feature_predicate_t":
        return Call(name, when, "int", parameters, arguments, " ? 1 : 0")
    # Clang gives these 32 bits, and a function that returns them as the declared 16 returns nothing defined.
    return Call(name, when, "unsigned" if fits(name, "workgroup_size_?") else result, parameters, arguments)


def pointing(call: Call, when: str, space: str) -> Call:
    first, *others = call.parameters
    pointee = first.type.removeprefix("volatile ").removeprefix("const ").removesuffix(" *")
    return replace(call, when=when, parameters=(replace(first, type=pointer(pointee, space)), *others))


def with_variations(main: Call, others: list[Call]) -> list[Call]:
    """Adds the ways to make a call that may change its instructions and that no rule lists."""
    # The compiler follows a plain pointer back to where it came from, which is mostly global memory.
    if fits(main.builtin, "atomic_* av_* cooperative_atomic_* load_*to_lds"):
        plain = replace(main, when="the pointer may be to any memory")
        main, *others = (pointing(call, call.when, "1") for call in (main, *others))
        others.append(plain)
        if fits(main.builtin, "atomic_*"):
            others.append(pointing(plain, "the pointer is to LDS", "3"))
    if fits(main.builtin, "s_*barrier*") and main.parameters and main.parameters[0].type == "void *":
        main = pointing(main, "", "3")
    if fits(main.builtin, "flat_*"):
        others.append(pointing(main, "the pointer is known to be to global memory", "1"))

    def all_are(is_uniform: bool, when: str) -> Call:
        return replace(main, when=when, parameters=tuple(replace(it, is_uniform=is_uniform) for it in main.parameters))

    inputs = [it for it in main.parameters if not it.is_result]
    # Only vector units take wide vectors, and work on memory.
    is_arithmetic = not re.search(r"x(\d\d|[3-9])|\*|__amdgpu", " ".join([main.result, *(it.type for it in inputs)]))
    if is_arithmetic and not all(it.is_uniform for it in inputs):
        others.append(all_are(True, "all arguments are uniform"))
    if any(it.is_uniform for it in inputs) and not any(it.type in HANDLES for it in inputs):
        others.append(all_are(False, "all arguments differ by lane"))
    if main.result != "void" and re.search(r"_atomic_(?!load)|_ds_f", main.builtin):
        others.append(replace(main, when="the result is unused", result="void"))
    return [main, *others]


def builtin_of(record: dict) -> Builtin:
    name = record["!name"]
    prototype = re.sub(r"(<\d+), ", r"\1;", record["Prototype"])
    result, *types = filter(None, map(str.strip, re.split(r"[(),]", prototype)))
    result, fixed = c_type(result), [it for it in types if it != "..."]
    rules = [(when, rule) for patterns, when, rule in RULES if fits(name, patterns)]
    words = spelt_out(next((rule for when, rule in rules if not when), "..."), fixed, record["ArgNames"])
    assert len(words) == len(fixed) or not fixed, f"{name} takes {len(fixed)} arguments, not {words}"

    def changed(when: str, rule: str) -> Call:
        changes = {name_of(word): word for word in rule.split()}
        assert changes.keys() <= set(map(name_of, words)), f"{name} has no such argument: {rule}"
        return call_of(name, when, [changes.get(name_of(word), word) for word in words], result, fixed)

    calls = with_variations(changed("", ""), [changed(when, rule) for when, rule in rules if when])
    declared = [
        f"{'constexpr ' * listed.startswith('_Constant')}{Parameter(c_type(listed), name_of(word))}".strip()
        for listed, word in zip(fixed, words)
    ]
    # A list without types is that of a builtin whose argument is no value.
    declared += ["..."] * ("..." in types or len(words) > len(fixed))
    note = " ".join(note for patterns, note in NOTES if fits(name, patterns))
    return Builtin(name, f"{Parameter(result, name)}({', '.join(declared)})", note, tuple(calls))


def builtins(llvm: Path) -> list[Builtin]:
    include = llvm / "llvm-project/clang/include"
    command = [llvm / "tools/bin/llvm-tblgen", "--dump-json", "-I", include, include / "clang/Basic/BuiltinsAMDGPU.td"]
    records = json.loads(subprocess.check_output(command))
    return [builtin_of(records[name]) for name in sorted(records["!instanceof"]["AMDGPUBuiltin"])]
