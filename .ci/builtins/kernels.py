"""A kernel that makes one call and does nothing else, and which of its instructions are the call's own.

Empty inline assembly makes the arguments and takes the result, so they are in registers and cost no instruction.
"""

import re
from collections import Counter

from calls import Call, Parameter, fits

PRELUDE = """
#define DEVICE static __attribute__((device, always_inline))
#define KERNEL extern "C" __attribute__((global, amdgpu_flat_work_group_size(1, 256))) void
template <int N> using Dwords = unsigned __attribute__((ext_vector_type(N)));
template <class T, int N> using Lanes = T __attribute__((ext_vector_type(N)));
template <class T> struct Raw { using Type = Dwords<sizeof(T) / 4>; };
template <class T> requires(sizeof(T) == 4) struct Raw<T> { using Type = unsigned; };
template <class T, int N> requires(sizeof(T) == 4) struct Raw<Lanes<T, N>> { using Type = Dwords<N>; };
template <class T, bool is_uniform> DEVICE T make() {
  if constexpr (sizeof(T) < 4) {
    return __builtin_bit_cast(Lanes<T, 4 / sizeof(T)>, make<unsigned, is_uniform>())[0];
  } else {
    typename Raw<T>::Type raw;
    if constexpr (is_uniform) asm volatile("" : "=s"(raw)); else asm volatile("" : "=v"(raw));
    T value;
    __builtin_memcpy(&value, &raw, sizeof(T));
    return value;
  }
}
template <class T> DEVICE void take(T value) {
  if constexpr (sizeof(T) < 4) {
    if constexpr (sizeof(T) == 2) asm volatile("" ::"v"(__builtin_bit_cast(short, value)));
    else asm volatile("" ::"v"(short(__builtin_bit_cast(unsigned char, value))));
  } else {
    typename Raw<T>::Type raw;
    __builtin_memcpy(&raw, &value, sizeof(T));
    asm volatile("" ::"v"(raw));
  }
}
DEVICE void take(__amdgpu_buffer_rsrc_t value) { asm volatile("" ::"s"(value)); }
DEVICE void take(bool value) {
  unsigned yes = make<unsigned, false>(), no = make<unsigned, false>();
  take(value ? yes : no);
}
#define IN_FLIGHT *make<int __attribute__((address_space(1))) *, false>() = 0; \\
                  *make<int __attribute__((address_space(3))) *, false>() = 0;
"""
MOVE = re.compile(
    r"(v_mov_b(16|32|64)(_e32|_e64)?|v_accvgpr_\w+|v_pk_mov_b32|s_movk?_[bi](32|64)) (?!exec)|[sv]_bf?rev_b32\w* \w+, -?\d"
)
PADDING = re.compile(
    r"[sv]_nop|s_clause|s_set_vgpr_msb|s_delay_alu|s_wait_(alu|xcnt)|s_waitcnt_depctr|.*DEALLOC_VGPRS|s_endpgm"
    # A kernel sets its replay and rounding modes once.
    r"|s_setreg_imm32_b32 hwreg\(HW_REG_WAVE_MODE, (25, 1|2, 2)\)"
)
# What it takes to hand over a uniform bool, and to clear the bits above a narrow result.
TO_MASK = re.compile(r"s_cselect_b\d+ \S+, -1, 0")
WIDENING = re.compile(r"[sv]_and_b32\w* .*0xff(ff)?\b")
WAIT = re.compile(r"s_wait\w*cnt")
ENCODING = re.compile(r"_e32|_e64")


def orders_memory(call: Call) -> bool:
    """Waits are the very work of such a call, so its kernel gives it stores to wait for."""
    return call.result == "void" and bool(re.search(r"fence|wait", call.builtin)) and not call.parameters


def argument(parameter: Parameter) -> str:
    if parameter.is_result:
        return f"&{parameter.name}"
    if parameter.type == "bool":
        return f"make<unsigned, {int(parameter.is_uniform)}>() != 0"
    return f"make<{parameter.type}, {int(parameter.is_uniform)}>()"


def kernel(call: Call, number: int) -> str:
    results = [it for it in call.parameters if it.is_result]
    made = f"call{number}({', '.join(map(argument, call.parameters))})"
    steps = [
        *(["IN_FLIGHT"] if orders_memory(call) else []),
        *(f"{it.type.removesuffix('*')}{it.name}" for it in results),
        made if call.result == "void" else f"take({made})",
        *(f"take({it.name})" for it in results),
    ]
    return f"DEVICE {call.function(f'call{number}')} KERNEL kernel{number}(int *) {{ {'; '.join(steps)}; }}"


def own_instructions(call: Call, lines: list[str], empty: list[str], with_stores: list[str]) -> str:
    """Mnemonics in the order of their first use, each with `*` and a count if it repeats."""

    def mnemonics(lines: list[str]) -> list[str]:
        kept = (line for line in lines if not MOVE.match(line) and not PADDING.match(line))
        return [ENCODING.sub("", it.split()[0]) for it in kept if keeps_waits or not WAIT.match(it)]

    if call.builtin.endswith("_endpgm"):
        return lines[-1]
    keeps_waits = orders_memory(call) or "__ATOMIC_SEQ_CST" in call.arguments
    if "bool" in (call.result, *(it.type for it in call.parameters)):
        lines = [line for line in lines if not TO_MASK.match(line)]
    if call.result.endswith(("char", "short", "_Float16", "__bf16")):
        lines = [line for line in lines if not WIDENING.match(line)]
    found = mnemonics(lines)
    # Such an atomic branches on its pointer's address space, in a way that the code around it decides.
    if fits(call.builtin, "atomic_???64 flat_atomic_*_f64") and any(it.startswith("s_cbranch") for it in found):
        found = [it for it in found if not re.match(r"s_(?!wait)|v_", it)]
    around = Counter(mnemonics(with_stores if orders_memory(call) else empty))
    # What `make` and `take` cost for a bool, which lives in a lane mask, and for a descriptor.
    for parameter in call.parameters:
        if parameter.type == "bool":
            found.remove(next(it for it in found if re.match(r"[sv]_cmp_(ne|lg)_u32", it)))
    if call.result == "bool" or any(it.type == "bool *" for it in call.parameters):
        around.update(it for it in found[-2:] if it == "v_cndmask_b32")
    if call.result == "__amdgpu_buffer_rsrc_t":
        around.update(it for it in found if it == "v_readfirstlane_b32")
    own = Counter(found) - around
    return " ".join(mnemonic if count == 1 else f"{mnemonic}*{count}" for mnemonic, count in own.items())
