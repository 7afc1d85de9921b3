"""Runs clang on many calls at once, and finds out which of them it refuses."""

import hashlib
import json
import os
import re
import subprocess
from pathlib import Path

from calls import ALIASES, Call
from kernels import ENCODING, PRELUDE, kernel, own_instructions

CALLS_PER_RUN = 80
FLAGS = [
    *["-x", "hip", "-std=c++20", "--offload-device-only", "-nogpulib", "-nogpuinc", "-O2", "-S", "-o", "-", "-"],
    *["-w", "-ferror-limit=0", "-fno-crash-diagnostics", "-fno-caret-diagnostics", "-fno-verbose-asm"],
    # Pairs of instructions are the scheduler's doing.
    *["-mllvm", "-amdgpu-enable-vopd=0"],
]
FRONT_END_ONLY = ["-emit-llvm", "-Xclang", "-disable-llvm-passes"]

STOPS = ("!unselectable", "!fatal")

Finished = subprocess.CompletedProcess[str]
# A kernel's lines of assembly, or `!` and why there are none.
Code = list[str] | str


def refusal(message: str) -> str:
    if found := re.search(r"needs target feature (\S+)", message):
        return f"!needs {found[1]}"
    return "!error " + re.sub(r"^.*in function \w+ .*?\(\): |'__builtin\w+' ", "", message)


def refusals(calls: list[Call], messages: str) -> dict[Call, str]:
    errors = re.findall(r"^call(\d+):\d+:\d+: error: (.*)", messages, re.MULTILINE)
    errors += [(it[2], it[1]) for it in re.finditer(r"error: .*?(in function kernel(\d+) .*)", messages)]
    return {calls[int(number)]: refusal(message) for number, message in reversed(errors)}


def numbered(lines: list[str]) -> list[str]:
    """An error then names its call."""
    return [f'#line 1 "call{number}"\n{line}' for number, line in enumerate(lines)]


class Compiler:
    """Clang for one GPU, in its default wave size or in wave64."""

    def __init__(self, tools: Path, gpu: str, is_wave64: bool = False) -> None:
        self.tools, self.gpu, self.is_wave64 = tools, gpu, is_wave64
        self.around: dict[str, Code] = {}

    def run(self, lines: list[str], flags: list[str]) -> Finished:
        source = [*(f"using {name} = {meaning};" for name, meaning in ALIASES.items()), *lines]
        # Some calls send clang into an endless loop. At this limit's signal it names the function that it was in.
        command = ["prlimit", "--cpu=2:10", self.tools / "clang", *FLAGS, *flags, f"--offload-arch={self.gpu}"]
        command += ["-mwavefrontsize64"] * self.is_wave64
        quiet = os.environ | {"LLVM_DISABLE_SYMBOLIZATION": "1"}
        return subprocess.run(command, input="\n".join(source), capture_output=True, text=True, env=quiet, check=False)

    def front_end(self, calls: list[Call]) -> tuple[dict[Call, str], dict[Call, str]]:
        """The calls that the front end refuses, and the IR of the others."""
        refused: dict[Call, str] = {}
        while True:
            left = [call for call in calls if call not in refused]
            functions = [call.function(f"call{number}") for number, call in enumerate(left)]
            # Clang goes on after an error only within one top-level declaration.
            lines = ['extern "C" {', *numbered([f"__attribute__((device)) {it}" for it in functions]), "}"]
            done = self.run(lines, FRONT_END_ONLY)
            if done.returncode == 0:
                bodies = re.findall(r"^define [^\n]*@call(\d+)\((.*?)^}", done.stdout, re.MULTILINE | re.DOTALL)
                return refused, {left[int(number)]: body for number, body in bodies}
            found = refusals(left, done.stderr)
            assert found, done.stderr
            refused |= found

    def back_end(self, calls: list[Call], fatal: set[Call]) -> dict[Call, Code]:
        """Adds the calls that stop the compiler to `fatal`."""
        if not calls:
            return {}
        kernels = numbered([kernel(call, number) for number, call in enumerate(calls)])
        done = self.run([PRELUDE, "KERNEL empty() {} KERNEL with_stores() { IN_FLIGHT }", *kernels], [])
        if done.returncode == 0:
            return self.read(calls, done.stdout)
        if refused := refusals(calls, done.stderr):
            return refused | self.back_end([call for call in calls if call not in refused], fatal)
        if len(calls) == 1:
            # An error with a place in the prelude is the kernel's fault, and not the call's.
            assert "<stdin>:" not in done.stderr, done.stderr
            fatal.add(calls[0])
            return {calls[0]: "!unselectable" if "Cannot select" in done.stderr else "!fatal"}
        culprit = re.search(r"on function '@kernel(\d+)'", done.stderr)
        at = int(culprit[1]) if culprit else len(calls) // 2
        parts = (calls[:at], calls[at : at + 1], calls[at + 1 :])
        return {call: code for part in parts for call, code in self.back_end(part, fatal).items()}

    def read(self, calls: list[Call], assembly: str) -> dict[Call, Code]:
        bodies = {
            name: re.findall(r"^\t([a-z].*)", body, re.MULTILINE)
            for name, body in re.findall(r"^(\w+):.*?\n(.*?)^\t\.section", assembly, re.MULTILINE | re.DOTALL)
        }
        self.around = {name: bodies[name] for name in ("empty", "with_stores")}
        # With -S, clang can print an instruction that the GPU does not have.
        lines = sorted({line for body in bodies.values() for line in body})
        command = [self.tools / "llvm-mc", "-triple=amdgcn", f"-mcpu={self.gpu}", "-filetype=null"]
        command += ["-mattr=+wavefrontsize64"] * self.is_wave64
        errors = subprocess.run(command, input="\n".join(lines), capture_output=True, text=True, check=False).stderr
        absent = r"^<stdin>:(\d+):\d+: error: (?:instruction not supported on this GPU|invalid instruction)"
        foreign = {lines[int(number) - 1] for number in re.findall(absent, errors, re.MULTILINE)}
        found: dict[Call, Code] = {}
        for number, call in enumerate(calls):
            body = bodies[f"kernel{number}"]
            wrong = next((ENCODING.sub("", line.split()[0]) for line in body if line in foreign), None)
            found[call] = f"!foreign {wrong}" if wrong else body
        return found

    def code(self, calls: list[Call], fatal: set[Call]) -> dict[Call, Code]:
        found, accepted = self.front_end(calls)
        # What stopped the compiler for the GPU before runs alone, so that it takes no others with it.
        usual = [call for call in accepted if call not in fatal]
        batches = [[call] for call in accepted if call in fatal]
        batches += [usual[at : at + CALLS_PER_RUN] for at in range(0, len(usual), CALLS_PER_RUN)]
        fatal -= accepted.keys()
        return found | {call: code for batch in batches for call, code in self.back_end(batch, fatal).items()}

    def outcomes(self, calls: list[Call], fatal: set[Call], cache: Path) -> dict[Call, str]:
        """Each call's own instructions, or `!` and why it has none. Compiles only what `cache` does not hold."""
        digest = hashlib.sha256((PRELUDE + " ".join(FLAGS)).encode()).hexdigest()[:12]
        file = cache / f"{self.gpu}{'-wave64' * self.is_wave64}-{digest}.json"
        known = json.loads(file.read_text()) if file.exists() else {}
        if missing := [call for call in calls if kernel(call, 0) not in known]:
            known |= {kernel(call, 0): code for call, code in self.code(missing, fatal).items()} | self.around
            file.write_text(json.dumps(known))
        found = {call: known[kernel(call, 0)] for call in calls}
        fatal.update(call for call, code in found.items() if code in STOPS)
        return {
            call: code if isinstance(code, str) else own_instructions(call, code, known["empty"], known["with_stores"])
            for call, code in found.items()
        }
