// A matrix tile in the style of kernels that people write: symbolic registers, nested macros, unrolled loops.
.set a_base, 8
.set b_base, a_base + 8
acc = 32
STEPS = 4

.macro load_pair dst:req, addr, offset=0
  ds_read2_b32 v[\dst:\dst+1], v[\addr] offset0:\offset offset1:\offset+1
.endm

.macro wait_lds count=0
  .if .amdgcn.gfx_generation_number >= 12
    s_wait_dscnt \count
  .else
    s_waitcnt lgkmcnt(\count)
  .endif
.endm

.macro multiply c, a, b, width
  .if \width == 0
    .exitm
  .endif
  v_fmac_f32 v[\c], v[\a], v[\b]
  multiply (\c + 1), (\a + 1), \b, \width - 1
.endm

.macro scalar op, operands:vararg
  s_\op\()_u32 \operands
.endm

.macro skip_if_zero register, body:vararg
  s_cmp_eq_u32 \register, 0
  s_cbranch_scc1 .Lskip\@
  \body
.Lskip\@:
.endm

.text
.globl tile
.p2align 8
.type tile,@function
tile:
  i = 0
  .rept 16
    v_mov_b32 v[acc + i], 0        ; clear the sums
    i = i + 1
  .endr
1:
  step = 0
  .rept STEPS
    load_pair a_base + 2 * (step % 2), 0, 2 * step
    load_pair offset = 64 + step, addr = 1, dst = b_base
    wait_lds
    .irp row, 0, 1
      multiply acc + 4 * \row, a_base, b_base + \row, 4
    .endr
    .if step == 1
      s_setprio 1
    .elseif step & 2 && !(step & 1)
      s_setprio 0
    .endif
    step = step + 1
  .endr
  scalar sub, s2, s2, 1 << 2 | 1
  skip_if_zero s3, v_add_f32 v0, 0.5, v0
  skip_if_zero s4, s_branch 2f
  s_cbranch_scc0 1b /* the loop
    ends here */
2:
  s_getpc_b64 s[4:5]
.Lhere:
  s_add_u32 s4, s4, (table - .Lhere) & 0xffffffff
  s_addc_u32 s5, s5, (table - .Lhere) >> 32
  s_mov_b32 s6, .Lhere - tile
  s_endpgm
.size tile, . - tile

.p2align 6
table:
  .irpc digit, 1248
    .long \digit * 0x01010101, 2b - tile
  .endr
  .short -2, 'A'
  .byte 1, 2, 3, 0xff
  .float 1.5, -0.1
  .double 2.5e10
  .quad 1 << 40, end - table
  .asciz "a;b//c\x41\101"
  .balign 8, 0xee
  .fill 3, 2, 0x1234
  .zero 2
  .p2alignl 5, 0xbf9f0000
end:
