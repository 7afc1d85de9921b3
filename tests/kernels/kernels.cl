// Kernels that make a compiler use loops, LDS, scratch, atomics, calls, constants and matrix instructions.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define LANE __builtin_amdgcn_workitem_id_x()
#define ITEM (__builtin_amdgcn_workgroup_id_x() * 256 + LANE)

kernel void saxpy(global float *y, global const float *x, float a, uint n) {
  if (ITEM < n) y[ITEM] = a * x[ITEM] + y[ITEM];
}

kernel void reduce(global int *total, global const int *values, uint n) {
  local int partial[256];
  int sum = 0;
  for (uint i = ITEM; i < n; i += 4096) sum += values[i];
  partial[LANE] = sum;
  for (uint step = 128; step > 0; step /= 2) {
    __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup");
    __builtin_amdgcn_s_barrier();
    if (LANE < step) partial[LANE] += partial[LANE + step];
  }
  if (LANE == 0) __atomic_fetch_add(total, partial[0], __ATOMIC_RELAXED);
}

kernel void histogram(global uint *out, global const uchar *data, uint n) {
  uint counts[256] = {0};
  for (uint i = 0; i < n; i++) counts[data[ITEM * n + i]]++;
  out[ITEM] = counts[n & 255] + __builtin_amdgcn_mov_dpp(counts[3], 0x111, 0xf, 0xf, true);
}

constant float weights[8] = {0.5f, 0.25f, 3.0f, -1.5f, 7.0f, 0.125f, 9.5f, -4.0f};

__attribute__((noinline)) double horner(double x, int terms) {
  double sum = 0;
  for (int i = 0; i < terms; i++) sum = sum * x + weights[i & 7];
  return sum / (x + 3.0);
}

kernel void series(global double *x, global long *q, global half2 *h, int terms) {
  x[ITEM] = horner(x[ITEM], terms);
  q[ITEM] = q[ITEM] / terms;
  h[ITEM] = h[ITEM] * h[ITEM + 1].yx + (half2)(0.5h, 3.0h);
}

#if defined(__gfx942__) || defined(__gfx950__)
kernel void tile(global float16 *d, global const half4 *a, global const half4 *b, uint n) {
  float16 sum = 0;
  for (uint i = 0; i < n; i++)
    sum = __builtin_amdgcn_mfma_f32_32x32x8f16(a[i * 64 + LANE], b[i * 64 + LANE], sum, 0, 0, 0);
  d[LANE] = sum;
}
#elif defined(__gfx1100__) && !defined(WAVE64)
kernel void tile(global float8 *d, global const half16 *a, global const half16 *b) {
  d[LANE] = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(a[LANE], b[LANE], d[LANE]);
}
#elif defined(__gfx1201__) && !defined(WAVE64)
kernel void tile(global float8 *d, global const half8 *a, global const half8 *b) {
  d[LANE] = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12(a[LANE], b[LANE], d[LANE]);
}
#endif
