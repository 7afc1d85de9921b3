"""Makes a line that ptxas can read from an opcode and the names of its operands in data/ptx/syntax.tsv."""

import re

DECLARATIONS = """
.global .texref texture; .global .surfref surface; .func function() { ret; }
.entry kernel() {
.reg .pred %p; .reg .b8 %r8; .reg .b16 %r16; .reg .b32 %r32; .reg .b64 %r64; .reg .b128 %r128;
.param .align 16 .b8 argument[32];
label: labels: .branchtargets label;
"""
TYPE = re.compile(r"pred|(?:[bsuf]|bf|tf)(\d+)(?:x(\d+))?|(u?e\dm\d|s2f6)(?:x(\d))?")
SHAPE = re.compile(r"m(\d+)n(\d+)k(\d+)")

FIXED = {
    "%p": "p q p2 ignore accumulate",
    "%r16": "byte_mask",
    "%r32": "count position mask base offset length addend selector random packed source rank size total fraction "
    "before after index id threads parity timeout lane clamp members stride metadata scale_a scale_b columns "
    "instruction level",
    "%r64": "address size64 policy state a_descriptor b_descriptor zero_columns",
    "%r128": "response",
    "{%r32, %r32, %r32, %r32}": "four",
    "{0, 0}": "ids_a ids_b",
    "0": "ZERO N VALUE DIMENSION SELECTOR TRANSPOSE_A TRANSPOSE_B",
    "1": "TABLE SIGN_A SIGN_B",
    "16": "BYTES OFFSET",
    "128": "LINE REGISTERS",
}
TEXT_OF = {name: text for text, names in FIXED.items() for name in names.split()}
# An operand in braces is written when the opcode has a word that starts with one of these.
CALLED_FOR = {
    "policy": ("L2::cache_hint",),
    "q": ("and", "or", "xor"),
    "scale": ("scaled::",),
    "blocks": ("multicast::",),
    "byte_mask": ("cp_mask",),
    "im2col": ("im2col",),
    "level": ("level",),
    "gradients": ("grad",),
}


def bits(type_name: str) -> int:
    """Of one register's worth."""
    width, count, narrow, narrow_count = TYPE.fullmatch(type_name).groups()
    if narrow:
        return (4 if narrow == "e2m1" and narrow_count else 8) * int(narrow_count or 1)
    return int(width or 1) * int(count or 1)


def register(width: int) -> str:
    return "%p" if width == 1 else f"%r{width}"


def vector(count: int, width: int = 32) -> str:
    return "{" + ", ".join([register(width)] * count) + "}"


class Opcode:
    def __init__(self, text: str) -> None:
        self.text, self.words = text, text.split(".")
        self.name = self.words[0]
        self.types = [word for word in self.words[1:] if TYPE.fullmatch(word) and word != "b1024"]

    def number(self, pattern: str, default: int = 0) -> int:
        return next((int(found[1]) for word in self.words if (found := re.fullmatch(pattern, word))), default)

    def has(self, *starts: str) -> bool:
        return any(word.startswith(starts) for word in self.words[1:])

    def value(self, name: str) -> str:
        """`d` is of the first type, and sources of the second where there is one."""
        at = 0 if name == "d" or self.name in ("slct", "tex", "tld4") else 1
        width = bits(self.types[min(at, len(self.types) - 1)])
        if "wide" in self.words and name in "dc":
            width *= 2
        count = self.number(r"v(\d)")
        if count or self.name in ("suld", "sust"):
            return vector(count or 1, max(width, 16) if self.name.startswith("su") else width)
        return vector(2, 64) if self.text == "mov.b128" and name == "a" else register(width)

    def fragment(self, matrix: str, element: str) -> str:
        """One thread's share of a matrix."""
        m, n, k = next(map(int, found.groups()) for word in self.words if (found := SHAPE.fullmatch(word)))
        elements = {"a": m * k // (2 if self.has("sp") else 1), "b": k * n}.get(matrix, m * n)
        width = 4 if self.has("kind::mxf4") and element == "e2m1" else bits(element)
        if self.name == "wmma" and element == "f16" and matrix in "ab":
            return vector(8)
        threads = 128 if self.name == "wgmma" else 8 if (m, n, k) == (8, 8, 4) and element != "f64" else 32
        return vector(max(1, elements * width // threads // max(width, 32)), max(width, 32))

    def matrix(self, name: str) -> str:
        if name == "fragment":
            return self.fragment(self.words[2], self.types[0])
        types = self.types if len(self.types) > 2 else [self.types[0], "f16", "f16", self.types[1]]
        return self.fragment(name, types["dabc".index(name)])

    def coordinates(self) -> str:
        if self.name == "cp":
            return vector(5 if self.has("tile::") else self.number(r"(\d)d"))
        sizes = {"1d": 1, "2d": 2, "a1d": 2}
        return vector(next((sizes[word] for word in self.words if word in sizes), 4))

    def operand(self, name: str) -> str:
        if name == "address" and self.has("param::func"):
            return "argument"
        if name in TEXT_OF:
            return TEXT_OF[name]
        match name:
            case "d" | "a" | "b" | "c" | "fragment" if self.name.endswith("mma"):
                return self.matrix(name)
            case "d" | "a" | "b" | "c":
                return self.value(name)
            case "registers":
                each = {"16x128b": 2, "16x256b": 4, "m16n16": 2}
                return vector(self.number(r"x(\d+)") * max(each.get(word, 1) for word in self.words))
            case "coordinates":
                return self.coordinates()
            case "gradients":
                return ", ".join([vector(1 if self.has("1d", "a1d") else 2 if self.has("2d", "a2d") else 4)] * 2)
            case "im2col":
                return vector(2 if self.has("im2col::w") else max(1, self.number(r"(\d)d") - 2), 16)
            case "blocks":
                return register(32 if self.has("multicast::cluster::32b") else 16)
            case "scale":
                return register(8 if self.has("scaled::n1") else 16)
            case "to" | "from" | "barrier" | "map" | "texture" | "surface":
                return "%r64"
        return "%r32" if name.endswith("tmem") else name


def line(text: str, operands: str) -> str:
    opcode = Opcode(text)
    wanted = re.sub(r"\{(\W*(\w+)\W*?)\}", lambda it: it[1] if opcode.has(*CALLED_FOR.get(it[2], ())) else "", operands)
    filled = re.sub(r"\w+", lambda it: opcode.operand(it[0]), wanted)
    # Older PTX versions take a texture or a surface only by its name.
    for kind in ("texture", "surface"):
        filled = filled.replace("[%r64", f"[{kind}") if kind in operands else filled
    return f"{text} {filled};"
