// Macros that make macros and names, with the alternate syntax that generated kernels use.
.altmacro
.macro define_register name, number
  .set v_\name\()_\number, next_register
  .set next_register, next_register + 1
.endm

.macro move_to number
  v_mov_b32 v[v_sum_\number], \number
case_\number:
.endm

.set next_register, 4
n = 0
.rept 6
  define_register sum, %n
  move_to %n
  n = n + 1
.endr
.noaltmacro

.macro make_operation name, instruction
  .macro \name d, s
    \instruction v[\d], v[\s], v[\d]
  .endm
.endm
make_operation plus, v_add_f32
make_operation times, v_mul_f32
plus v_sum_0 v_sum_1
times v_sum_2, v_sum_3 + 1
.purgem plus
make_operation plus, v_max_i32
plus 0, 1

.macro store kind, suffix, cache
  .ifc \kind, wide
    global_store_dwordx2 v[0:1], v[2:3], off \suffix
  .else
    global_store_dword v[0:1], v2, off \suffix
  .endif
  .ifnb \cache
    s_nop \cache
  .endif
.endm
store wide, offset:16
store narrow,, 3
store narrow, "offset:8 + 4"

.ifndef UNROLL
  .equ UNROLL, 3
.endif
.ifge UNROLL - 3
  .rept UNROLL
    s_cbranch_vccz case_3
    s_nop \+
  .endr
.endif

.pushsection .rodata
constants: .long 1, 2, 3
.popsection
s_add_u32 s0, s0, constants@rel32@lo+4
s_addc_u32 s1, s1, constants@rel32@hi+12
s_endpgm
