// The programs of this folder as a careful person writes them in C. Each has the arguments of its compiled .sys file.
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

// A float sum is vectorised only if it may be regrouped.
#pragma clang fp reassociate(on)

#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define MIN(a, b) ((a) < (b) ? (a) : (b))

void gemver(long n, const double* restrict a, const double* restrict u1, const double* restrict v1,
            const double* restrict u2, const double* restrict v2, const double* restrict y, const double* restrict z,
            double* restrict w) {
  double* restrict b = malloc(n * n * sizeof *b);
  double* restrict x = calloc(n, sizeof *x);
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++) b[i * n + j] = a[i * n + j] + u1[i] * v1[j] + u2[i] * v2[j];
  for (long j = 0; j < n; j++)
    for (long i = 0; i < n; i++) x[i] += 1.2 * b[j * n + i] * y[j];
  for (long i = 0; i < n; i++) x[i] += z[i];
  for (long i = 0; i < n; i++) {
    w[i] = 0;
    for (long j = 0; j < n; j++) w[i] += 1.5 * b[i * n + j] * x[j];
  }
  free(b);
  free(x);
}

void jacobi(long n, long sweeps, const float* start, float* heat) {
  const long row = n + 2;
  float* planes = malloc(2 * row * row * sizeof *planes);
  for (long plane = 0; plane < 2; plane++) memcpy(planes + plane * row * row, start, row * row * sizeof *planes);
  for (long t = 1; t <= sweeps; t++) {
    const float* restrict u = planes + (t - 1) % 2 * row * row;
    float* restrict next = planes + t % 2 * row * row;
    for (long i = 1; i <= n; i++)
      for (long at = i * row + 1; at <= i * row + n; at++)
        next[at] = 0.2F * (u[at] + u[at - 1] + u[at + 1] + u[at - row] + u[at + row]);
  }
  memcpy(heat, planes + sweeps % 2 * row * row, row * row * sizeof *planes);
  free(planes);
}

void cholesky(long n, const double* restrict a, double* restrict l) {
  memset(l, 0, n * n * sizeof *l);
  for (long i = 0; i < n; i++)
    for (long j = 0; j <= i; j++) {
      double rest = a[i * n + j];
      for (long k = 0; k < j; k++) rest -= l[i * n + k] * l[j * n + k];
      l[i * n + j] = i == j ? sqrt(rest) : rest / l[j * n + j];
    }
}

// Without restrict on the two rows, clang's test for overlap fails and the loop runs as scalar code.
static void relax(long n, int32_t* restrict row, const int32_t* restrict via, int32_t first_leg) {
  for (long j = 0; j < n; j++) row[j] = MIN(row[j], first_leg + via[j]);
}

void floyd_warshall(long n, const int32_t* restrict length, int32_t* restrict d) {
  memcpy(d, length, n * n * sizeof *d);
  for (long k = 0; k < n; k++)
    for (long i = 0; i < n; i++)
      if (i != k) relax(n, d + i * n, d + k * n, d[i * n + k]);
}

void softmax(long n, long m, const float* restrict x, float* restrict p) {
  for (long i = 0; i < n; i++, x += m, p += m) {
    float top = -INFINITY, total = 0;
    for (long j = 0; j < m; j++) top = MAX(top, x[j]);
    for (long j = 0; j < m; j++) total += p[j] = expf(x[j] - top);
    for (long j = 0; j < m; j++) p[j] /= total;
  }
}

void attention(long n, long depth, const float* restrict q, const float* restrict k, const float* restrict v,
               float* restrict out) {
  float* restrict score = malloc(n * sizeof *score);
  memset(out, 0, n * depth * sizeof *out);
  for (long i = 0; i < n; i++) {
    float top = -INFINITY;
    float total = 0;
    for (long j = 0; j < n; j++) {
      float dot = 0;
      for (long d = 0; d < depth; d++) dot += q[i * depth + d] * k[j * depth + d];
      score[j] = dot / sqrtf(depth);
      top = MAX(top, score[j]);
    }
    for (long j = 0; j < n; j++) {
      const float weight = expf(score[j] - top);
      total += weight;
      for (long d = 0; d < depth; d++) out[i * depth + d] += weight * v[j * depth + d];
    }
    for (long d = 0; d < depth; d++) out[i * depth + d] /= total;
  }
  free(score);
}

void crc32(long n, const uint8_t* message, uint32_t* crc) {
  uint32_t r = 0xFFFFFFFF;
  for (long i = 0; i < n; i++) {
    r ^= message[i];
    for (int bit = 0; bit < 8; bit++) r = (r >> 1) ^ (r & 1 ? 0xEDB88320 : 0);
  }
  *crc = ~r;
}

void viterbi(long steps, long states, long symbols, const float* restrict first, const float* restrict move,
             const float* restrict emit, const uint8_t* restrict seen, float* restrict best) {
  (void)symbols;
  float* restrict v = malloc(states * sizeof *v);
  float* restrict next = malloc(states * sizeof *next);
  memcpy(v, first, states * sizeof *v);
  for (long t = 0; t < steps; t++) {
    for (long s = 0; s < states; s++) next[s] = -INFINITY;
    for (long r = 0; r < states; r++)
      for (long s = 0; s < states; s++) next[s] = MAX(next[s], v[r] + move[r * states + s]);
    for (long s = 0; s < states; s++) v[s] = next[s] + emit[seen[t] * states + s];
  }
  *best = -INFINITY;
  for (long s = 0; s < states; s++) *best = MAX(*best, v[s]);
  free(v);
  free(next);
}

void banded_alignment(long n, long w, const uint8_t* a, const uint8_t* b, int32_t* score) {
  const int32_t never = -1000000;
  int32_t* row = malloc((n + 1) * sizeof *row);
  for (long j = 0; j <= n; j++) row[j] = j < w ? -2 * j : never;
  for (long i = 1; i <= n; i++) {
    const long first = MAX(1, i - w + 1);
    int32_t diagonal = row[first - 1];
    int32_t left = row[first - 1] = i < w ? -2 * i : never;
    for (long j = first; j <= MIN(n, i + w - 1); j++) {
      const int32_t above = row[j];
      row[j] = left = MAX(left - 2, MAX(above - 2, diagonal + (a[i - 1] == b[j - 1] ? 1 : -1)));
      diagonal = above;
    }
  }
  *score = row[n];
  free(row);
}

void fir_q15(long n, long m, const int16_t* restrict taps, const int16_t* restrict x, int16_t* restrict y) {
  for (long i = 0; i < n; i++) {
    int32_t total = 0;
    for (long j = 0; j < m; j++) total += taps[j] * x[2 * i + j];
    y[i] = MAX(-32768, MIN(32767, (total + 0x4000) >> 15));
  }
}

void biquad(long n, long channels, const float* restrict x, float* restrict y) {
  float* restrict w1 = calloc(channels, sizeof *w1);
  float* restrict w2 = calloc(channels, sizeof *w2);
  for (long t = 0; t < n; t++)
    for (long c = 0; c < channels; c++) {
      const float w = x[t * channels + c] + 0.4F * w1[c] - 0.2F * w2[c];
      y[t * channels + c] = 0.2F * w + 0.4F * w1[c] + 0.2F * w2[c];
      w2[c] = w1[c];
      w1[c] = w;
    }
  free(w1);
  free(w2);
}

void padded_conv(long filters, long channels, long height, long width, const float* restrict image,
                 const float* restrict filter, float* restrict out) {
  memset(out, 0, filters * height * width * sizeof *out);
  for (long f = 0; f < filters; f++)
    for (long c = 0; c < channels; c++)
      for (long r = -1; r <= 1; r++)
        for (long s = -1; s <= 1; s++)
          for (long y = r < 0; y < height; y++)
            for (long x = s < 0; x < width; x++)
              out[(f * height + y) * width + x] += image[(c * 2 * height + 2 * y + r) * 2 * width + 2 * x + s] *
                                                   filter[((f * channels + c) * 3 + r + 1) * 3 + s + 1];
  for (long at = 0; at < filters * height * width; at++) out[at] = MAX(0, out[at]);
}

void nussinov(long n, const uint8_t* base, int32_t* pairs) {
  int32_t* table = calloc(n * n, sizeof *table);
  for (long i = n - 2; i >= 0; i--)
    for (long j = i + 1; j < n; j++) {
      int32_t most = table[(i + 1) * n + j - 1] + (base[i] + base[j] == 3);
      for (long k = i; k < j; k++) most = MAX(most, table[i * n + k] + table[(k + 1) * n + j]);
      table[i * n + j] = most;
    }
  *pairs = table[n - 1];
  free(table);
}

static inline uint8_t darkest(const uint8_t* above, const uint8_t* row, const uint8_t* below, long j) {
  const uint8_t upper = MIN(above[j], row[j]);
  return MIN(upper, below[j]);
}

void erosion(long n, long m, const uint8_t* restrict image, uint8_t* restrict eroded) {
  for (long i = 0; i < n; i++) {
    const uint8_t *above = image + MAX(i - 1, 0) * m, *row = image + i * m, *below = image + MIN(i + 1, n - 1) * m;
    uint8_t* out = eroded + i * m;
    out[0] = MIN(darkest(above, row, below, 0), darkest(above, row, below, 1));
    for (long j = 1; j < m - 1; j++) {
      const uint8_t left = darkest(above, row, below, j - 1), middle = darkest(above, row, below, j);
      const uint8_t right = darkest(above, row, below, j + 1), both = MIN(left, middle);
      out[j] = MIN(both, right);
    }
    out[m - 1] = MIN(darkest(above, row, below, m - 2), darkest(above, row, below, m - 1));
  }
}

void clamped_blur(long n, long m, const float* restrict x, float* restrict y) {
  for (long i = 0; i < n; i++) {
    const float *above = x + MAX(i - 1, 0) * m, *row = x + i * m, *below = x + MIN(i + 1, n - 1) * m;
    float* out = y + i * m;
    out[0] = 0.2F * (2 * row[0] + above[0] + below[0] + row[MIN(1, m - 1)]);
    for (long j = 1; j < m - 1; j++) out[j] = 0.2F * (row[j] + above[j] + below[j] + row[j - 1] + row[j + 1]);
    out[m - 1] = 0.2F * (2 * row[m - 1] + above[m - 1] + below[m - 1] + row[MAX(m - 2, 0)]);
  }
}

void max_pool(long channels, long n, const float* restrict x, float* restrict y) {
  for (long i = 0; i < channels * n; i++) {
    const float *upper = x + 4 * i * n, *lower = upper + 2 * n;
    for (long j = 0; j < n; j++) {
      const float above = MAX(upper[2 * j], upper[2 * j + 1]), below = MAX(lower[2 * j], lower[2 * j + 1]);
      y[i * n + j] = MAX(above, below);
    }
  }
}

void cascade(long n, long channels, const float* restrict x, const float* restrict h, float* restrict y) {
  float* restrict last = calloc(4 * channels, sizeof *last);
  float* restrict before = calloc(4 * channels, sizeof *before);
  for (long t = 0; t < n; t++) {
    for (long c = 0; c < channels; c++) {
      float v = x[t * channels + c];
      for (long s = 0, at = c; s < 4; s++, at += channels) {
        v = h[3 * s] * v + h[3 * s + 1] * last[at] - h[3 * s + 2] * before[at];
        before[at] = last[at];
        last[at] = v;
      }
      y[t * channels + c] = v;
    }
  }
  free(last);
  free(before);
}

void state_space(long steps, const double* restrict a, const double* restrict b, const double* restrict c,
                 const double* restrict u, double* restrict y) {
  double x[4] = {0};
  for (long t = 0; t < steps; t++) {
    double next[4];
    for (int i = 0; i < 4; i++) {
      next[i] = b[i] * u[t];
      for (int j = 0; j < 4; j++) next[i] += a[4 * i + j] * x[j];
    }
    memcpy(x, next, sizeof x);
    y[t] = c[0] * x[0] + c[1] * x[1] + c[2] * x[2] + c[3] * x[3];
  }
}

void autocorrelation(long n, long lags, const float* restrict x, float* restrict r) {
  for (long l = 0; l < lags; l++) {
    float sum = 0;
    for (long i = 0; i + l < n; i++) sum += x[i] * x[i + l];
    r[l] = sum;
  }
}

static inline double flux(double from, double to) { return (to - from) * (to + from); }

void fluxes(long n, const double* restrict h, double* restrict next) {
  const long row = n + 2;
  for (long i = 0; i < n; i++) {
    for (long j = 0; j < n; j++) {
      const double* at = h + (i + 1) * row + j + 1;
      next[i * n + j] = *at + 0.1 * (flux(*at, at[1]) - flux(at[-1], *at) + flux(*at, at[row]) - flux(at[-row], *at));
    }
  }
}

void grayscale(long n, const uint8_t* restrict pixel, uint8_t* restrict gray) {
  for (long i = 0; i < n; i++) gray[i] = (77 * pixel[3 * i] + 150 * pixel[3 * i + 1] + 29 * pixel[3 * i + 2]) / 256;
}
