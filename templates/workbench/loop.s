acc = 4                          // the first of two sums
.macro accumulate n
  v_fmac_f32 v[acc + \n], s4, v[2 + \n]
.endm
loop:
  global_load_b64 v[2:3], v0, s[0:1]
  s_waitcnt vmcnt(0)
  .irp n, 0, 1
    accumulate \n
  .endr
  v_add_nc_u32 v0, 0x100, v0
  s_sub_u32 s2, s2, 1
  s_cbranch_scc0 loop
  s_endpgm
