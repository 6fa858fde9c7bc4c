// AVX-512 products and attention for one llama.cpp thread, loaded with LD_PRELOAD.
// The weights are llama.cpp's own Q4_0 and Q6_K values, unchanged. Only the rounding differs.
#include <immintrin.h>
#include <sys/mman.h>
#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <unordered_map>
#include <vector>
#include "ggml.h"
#ifndef PAIRS
#define PAIRS 3
#endif
#define UNROLL _Pragma("GCC unroll 32")
typedef __m512i I; typedef __m512 F;
struct Params { int ith, nth; };
extern "C" { double spent[8]; }
static void* huge(size_t n) { n = (n + (4 << 20)) & ~size_t((2 << 20) - 1); void* p = aligned_alloc(2 << 20, n); madvise(p, n, MADV_HUGEPAGE); return p; }
template <class T> struct Buffer { T* p = 0; size_t n = 0; T* get(size_t m) { if (m > n) { free(p); n = m + m / 2; p = (T*)huge(n * sizeof(T)); } return p; } };
static inline F half(const void* p) { return _mm512_cvtph_ps(_mm256_loadu_si256((const __m256i*)p)); }
static inline I all(int x) { return _mm512_set1_epi32(x); }
static inline I dp(I c, I a, I b) { asm("vpdpbusd %2, %1, %0" : "+v"(c) : "v"(a), "v"(b)); return c; }

struct Act { int q[8]; int start; float d; };
struct Tile4 { uint8_t q[2][4][16][4]; uint16_t d[32]; };
struct Tile6 { uint8_t q[2][8][16][4]; uint16_t d[2][32]; };
static const int SEGMENT = 88;

// Winograd's inner product halves the multiplications in `pairs` of a block's four pairs of groups.
static void quantize(const float* x, Act* a, int pairs, bool six) {
    F lo = _mm512_loadu_ps(x), hi = _mm512_loadu_ps(x + 16);
    float most = _mm512_reduce_max_ps(_mm512_max_ps(_mm512_abs_ps(lo), _mm512_abs_ps(hi))), top = PAIRS && !six ? 120 : 127;
    F s = _mm512_set1_ps(most > 1e-30f ? top / most : 0);
    I l = _mm512_cvtps_epi32(lo * s), h = _mm512_cvtps_epi32(hi * s);
    a->d = most / top;
    if (six) a->start = (_mm512_reduce_add_epi32(l) & 0xffff) | (_mm512_reduce_add_epi32(h) << 16);
    else {
        __mmask16 m = (1u << 4 * pairs) - 1;
        h = _mm512_mask_add_epi32(h, m, h, all(120));
        a->start = -_mm512_reduce_add_epi32(_mm512_add_epi32(_mm512_slli_epi32(l, 3), _mm512_mask_mullo_epi32(_mm512_slli_epi32(h, 3), m, h, l)));
    }
    _mm_storeu_si128((__m128i*)a->q, _mm512_cvtepi32_epi8(l));
    _mm_storeu_si128((__m128i*)(a->q + 4), _mm512_cvtepi32_epi8(h));
}

template <int W> static void tile4(const Tile4* t, int blocks, const Act* a, int rows, F* acc) {
    for (int b = 0; b < blocks; b++, t++) {
        UNROLL for (int i = 0; i < 9; i++) _mm_prefetch((const char*)(t + 10) + 64 * i, _MM_HINT_T0);
        I w[2][8], col[2]; F d[2];
        UNROLL for (int c = 0; c < 2; c++) {
            col[c] = _mm512_setzero_si512(); d[c] = half(t->d + 16 * c);
            UNROLL for (int g = 0; g < 4; g++) {
                I p = _mm512_load_si512(t->q[c][g]);
                w[c][g] = p & all(0x0f0f0f0f);
                w[c][g + 4] = g < W ? _mm512_gf2p8affine_epi64_epi8(p, _mm512_set1_epi64(0x1020408080808080), 0xf8)
                                    : _mm512_gf2p8affine_epi64_epi8(p, _mm512_set1_epi64(0x1020408000000000), 0);
                if (g < W) col[c] = dp(col[c], _mm512_add_epi8(w[c][g], all(0x78787878)), w[c][g + 4]);
            }
        }
        auto some = [&](auto count, int r) {
            constexpr int R = count; I s[R][2];
            UNROLL for (int i = 0; i < R; i++) { I start = all(a[i].start); UNROLL for (int c = 0; c < 2; c++) s[i][c] = W ? _mm512_sub_epi32(start, col[c]) : start; }
            UNROLL for (int e = 0; e < 4; e++) { UNROLL for (int i = 0; i < R; i++) {
                int g = 3 - e; I lo = all(a[i].q[g]), hi = all(a[i].q[g + 4]);
                UNROLL for (int c = 0; c < 2; c++)
                    s[i][c] = g < W ? dp(s[i][c], _mm512_add_epi8(w[c][g], hi), _mm512_add_epi8(w[c][g + 4], lo)) : dp(dp(s[i][c], w[c][g], lo), w[c][g + 4], hi);
            } }
            UNROLL for (int i = 0; i < R; i++) { F da = _mm512_set1_ps(a[i].d);
                UNROLL for (int c = 0; c < 2; c++) acc[2 * (r + i) + c] = _mm512_fmadd_ps(_mm512_cvtepi32_ps(s[i][c]), d[c] * da, acc[2 * (r + i) + c]); }
            a += R;
        };
        int r = 0;
        for (; r + 2 <= rows; r += 2) some(std::integral_constant<int, 2>(), r);
        for (; r < rows; r++) some(std::integral_constant<int, 1>(), r);
    }
}

static void tile6(const Tile6* t, int blocks, const Act* a, int rows, F* acc) {
    for (int b = 0; b < blocks; b++, t++) {
        UNROLL for (int i = 0; i < 18; i++) _mm_prefetch((const char*)(t + 4) + 64 * i, _MM_HINT_T0);
        I w[2][8]; F d[2][2];
        UNROLL for (int c = 0; c < 2; c++) {
            UNROLL for (int h = 0; h < 2; h++) d[h][c] = half(t->d[h] + 16 * c);
            UNROLL for (int g = 0; g < 8; g++) w[c][g] = _mm512_load_si512(t->q[c][g]);
        }
        for (int r = 0; r < rows; r++, a++) {
            F sum[2]; I both = all(a->start);
            UNROLL for (int h = 0; h < 2; h++) {
                I start = _mm512_madd_epi16(both, all(h ? 0xffe00000 : 0xffe0)), s[2] = {start, start};
                UNROLL for (int g = 4 * h; g < 4 * h + 4; g++) { I x = all(a->q[g]); s[0] = dp(s[0], w[0][g], x); s[1] = dp(s[1], w[1][g], x); }
                UNROLL for (int c = 0; c < 2; c++) sum[c] = h ? _mm512_fmadd_ps(_mm512_cvtepi32_ps(s[c]), d[1][c], sum[c]) : _mm512_cvtepi32_ps(s[c]) * d[0][c];
            }
            UNROLL for (int c = 0; c < 2; c++) acc[2 * r + c] = _mm512_fmadd_ps(sum[c], _mm512_set1_ps(a->d / 1024), acc[2 * r + c]);
        }
    }
}

static void* laid_out(const ggml_tensor* w) {
    static std::unordered_map<const void*, void*> known;
    void*& out = known[w->data];
    if (out) return out;
    int nb = w->ne[0] / 32, n = w->ne[1]; bool six = w->type == GGML_TYPE_Q6_K;
    size_t bytes = size_t(nb) * n / 32 * (six ? sizeof(Tile6) : sizeof(Tile4));
    static char* arena = (char*)huge(size_t(3) << 30);
    out = arena; arena += bytes; size_t at = 0;
    for (int b0 = 0; b0 < nb; b0 += SEGMENT) for (int c0 = 0; c0 < n; c0 += 32) for (int b = b0; b < std::min(nb, b0 + SEGMENT); b++, at++)
        for (int c = 0; c < 32; c++) {
            const uint8_t* row = (const uint8_t*)w->data + (c0 + c) * w->nb[1];
            if (!six) {
                Tile4* t = (Tile4*)out + at; memcpy(t->d + c, row + 18 * b, 2);
                for (int g = 0; g < 4; g++) memcpy(t->q[c / 16][g][c % 16], row + 18 * b + 2 + 4 * g, 4);
                continue;
            }
            Tile6* t = (Tile6*)out + at; const uint8_t* k = row + 210 * (b / 8); int side = b % 8 / 4, part = b % 4;
            for (int l = 0; l < 32; l++) t->q[c / 16][l / 4][c % 16][l % 4] = (k[64 * side + 32 * (part & 1) + l] >> 4 * (part / 2) & 15) | (k[128 + 32 * side + l] >> 2 * part & 3) << 4;
            for (int h = 0; h < 2; h++) t->d[h][c] = _cvtss_sh(1024 * _cvtsh_ss(*(const uint16_t*)(k + 208)) * (int8_t)k[192 + 2 * (b % 8) + h], 0);
        }
    return out;
}

static void product(ggml_tensor* dst) {
    const ggml_tensor *w = dst->src[0], *x = dst->src[1];
    int nb = w->ne[0] / 32, n = w->ne[1], every = x->ne[1], parts = (every + 159) / 160; bool six = w->type == GGML_TYPE_Q6_K;
    static Buffer<Act> acts; F acc[320];
    for (int part = 0; part < parts; part++) {
        int r0 = every * part / parts, rows = every * (part + 1) / parts - r0, pairs = rows > 3 ? PAIRS : 0;
        const char* t = (const char*)laid_out(w); Act* a = acts.get(SEGMENT * 160);
        for (int b0 = 0; b0 < nb; b0 += SEGMENT) {
            int blocks = std::min(SEGMENT, nb - b0);
            for (int r = 0; r < rows; r++) for (int b = 0; b < blocks; b++) quantize((const float*)((char*)x->data + (r0 + r) * x->nb[1]) + 32 * (b0 + b), a + b * rows + r, pairs, six);
            for (int c0 = 0; c0 < n; c0 += 32) {
                memset(acc, 0, 128 * rows);
                if (six) tile6((const Tile6*)t, blocks, a, rows, acc);
                else (pairs ? tile4<PAIRS> : tile4<0>)((const Tile4*)t, blocks, a, rows, acc);
                t += blocks * (six ? sizeof(Tile6) : sizeof(Tile4));
                for (int r = 0; r < rows; r++) for (int c = 0; c < 2; c++) {
                    float* y = (float*)((char*)dst->data + (r0 + r) * dst->nb[1]) + c0 + 16 * c;
                    _mm512_storeu_ps(y, b0 ? acc[2 * r + c] + _mm512_loadu_ps(y) : acc[2 * r + c]);
                }
            }
        }
    }
}

static inline F exp2v(F x) {
    x = _mm512_max_ps(x, _mm512_set1_ps(-100)); F n = _mm512_roundscale_ps(x, 0), f = x - n;
    return _mm512_scalef_ps(((((f * 1.3333558e-3f + 9.6181291e-3f) * f + 5.5504109e-2f) * f + 0.24022651f) * f + 0.69314718f) * f + 1.0f, n);
}
static inline F sums(const F* v) {  // lane i is the sum of v[i]
    F a[8], b[4], c[2];
    UNROLL for (int i = 0; i < 8; i++) a[i] = _mm512_unpacklo_ps(v[2 * i], v[2 * i + 1]) + _mm512_unpackhi_ps(v[2 * i], v[2 * i + 1]);
    UNROLL for (int i = 0; i < 4; i++) b[i] = _mm512_shuffle_ps(a[2 * i], a[2 * i + 1], 0x44) + _mm512_shuffle_ps(a[2 * i], a[2 * i + 1], 0xee);
    UNROLL for (int i = 0; i < 2; i++) c[i] = _mm512_shuffle_f32x4(b[2 * i], b[2 * i + 1], 0x88) + _mm512_shuffle_f32x4(b[2 * i], b[2 * i + 1], 0xdd);
    return _mm512_shuffle_f32x4(c[0], c[1], 0x88) + _mm512_shuffle_f32x4(c[0], c[1], 0xdd);
}
struct Token { const char* q; float* out; int* cells; int n; F* s; int at; F* scaled; };
struct Cache { const char *k, *v; size_t row, qhead; float scale; };

// Tokens of different sequences. They walk the cache together, so that a shared prompt is read once.
template <int D, int H, int G> static void apart(std::vector<Token>& ts, const Cache& c) {
    constexpr int V = D / 16, S = H / 16, WINDOW = 256 * 1024 / (H / G * D * 2), ROW = H / G * D * 2;
    static Buffer<F> room; size_t need = 0; int end = 0;
    for (auto& t : ts) need += t.n * S + H * V, end = std::max(end, t.cells[t.n - 1] + 1);
    F* p = room.get(need);
    for (auto& t : ts) {
        t.scaled = p; t.s = p + H * V; p = t.s + t.n * S; t.at = 0;
        for (int h = 0; h < H; h++) for (int j = 0; j < V; j++) t.scaled[h * V + j] = _mm512_loadu_ps(t.q + h * c.qhead + 64 * j) * c.scale;
    }
    for (int to = WINDOW; to < end + WINDOW; to += WINDOW) for (auto& t : ts) for (; t.at < t.n && t.cells[t.at] < to; t.at++) {
        const char *k = c.k + t.cells[t.at] * c.row, *next = c.k + t.cells[std::min(t.at + 4096 / ROW, t.n - 1)] * c.row;
        for (int s = 0; s < S; s++) {
            F v[16];
            UNROLL for (int h = 0; h < 16; h += G) { UNROLL for (int j = 0; j < V; j++) {
                int off = (16 * s + h) / G * D * 2 + 32 * j; F x = half(k + off);
                if (j % 2 == 0) _mm_prefetch(next + off, _MM_HINT_T0);
                UNROLL for (int g = h; g < h + G; g++) v[g] = j ? _mm512_fmadd_ps(x, t.scaled[(16 * s + g) * V + j], v[g]) : x * t.scaled[(16 * s + g) * V];
            } }
            t.s[t.at * S + s] = sums(v);
        }
    }
    for (auto& t : ts) {
        for (int s = 0; s < S; s++) {
            F m = t.s[s], sum = _mm512_setzero_ps();
            for (int i = 0; i < t.n; i++) m = _mm512_max_ps(m, t.s[i * S + s]);
            for (int i = 0; i < t.n; i++) sum += t.s[i * S + s] = exp2v(t.s[i * S + s] - m);
            sum = 1.0f / sum;
            for (int i = 0; i < t.n; i++) t.s[i * S + s] *= sum;
        }
        t.at = 0; memset(t.scaled, 0, H * D * 4);
    }
    constexpr int RUN = G > 1 ? 6 : 3;
    for (int to = WINDOW; to < end + WINDOW; to += WINDOW) for (auto& t : ts) while (t.at < t.n && t.cells[t.at] < to) {
        int n = std::min(RUN, t.n - t.at); const char *v[RUN], *next[RUN]; const float* w = (float*)(t.s + t.at * S);
        for (int i = 0; i < n; i++) v[i] = c.v + t.cells[t.at + i] * c.row, next[i] = c.v + t.cells[std::min(t.at + i + RUN, t.n - 1)] * c.row;
        for (int h = 0; h < H; h += 4) for (int j0 = 0; j0 < V; j0 += 4) {
            F o[4][4];
            UNROLL for (int g = 0; g < 4; g++) { UNROLL for (int j = 0; j < 4; j++) o[g][j] = t.scaled[(h + g) * V + j0 + j]; }
            for (int i = 0; i < n; i++) { UNROLL for (int g = 0; g < 4; g++) { UNROLL for (int j = 0; j < 4; j++) {
                int off = (h / G + g / G) * D * 2 + 32 * (j0 + j);
                if (j % 2 == 0 && g % G == 0) _mm_prefetch(next[i] + off, _MM_HINT_T0);
                o[g][j] = _mm512_fmadd_ps(half(v[i] + off), _mm512_set1_ps(w[i * H + h + g]), o[g][j]);
            } } }
            UNROLL for (int g = 0; g < 4; g++) { UNROLL for (int j = 0; j < 4; j++) t.scaled[(h + g) * V + j0 + j] = o[g][j]; }
        }
        t.at += n;
    }
    for (auto& t : ts) memcpy(t.out, t.scaled, H * D * 4);
}

static inline I pair(F lo, F hi) { return _mm512_mask_blend_epi16(0xaaaaaaaa, _mm512_srli_epi32(_mm512_add_epi32((I)lo, all(0x8000)), 16), _mm512_add_epi32((I)hi, all(0x8000))); }
static inline F dpb(F c, I a, I b) { asm("vdpbf16ps %2, %1, %0" : "+v"(c) : "v"(a), "v"(b)); return c; }

// A run of one prompt's tokens, 64 queries across the lanes, in bfloat16.
template <int D, int H, int G> static void together(const Token* ts, int count, const Cache& c, int cells_in_all) {
    const Token& last = ts[count - 1]; int n = last.n, padded = (n + 63) / 64 * 64;
    static std::vector<int> first, order; first.assign(cells_in_all, count); order.clear();
    for (int i = 0; i < ts[0].n; i++) first[ts[0].cells[i]] = 0, order.push_back(ts[0].cells[i]);
    for (int t = 1; t < count; t++) { int cell = *std::mismatch(ts[t - 1].cells, ts[t - 1].cells + ts[t - 1].n, ts[t].cells).second; order.push_back(cell); }
    int base = ts[0].n;  // token t sees the first base + t cells of `order`
    static Buffer<int> keys, values; constexpr int KV = H / G;
    size_t plane = size_t(padded) * D / 2 + 16; int *K = keys.get(plane * KV), *U = values.get(plane * KV);
    for (int i = 0; i < padded; i += 2) {
        int c0 = order[std::min(i, n - 1)], c1 = order[std::min(i + 1, n - 1)];
        for (int h = 0; h < KV; h++) for (int j = 0; j < D; j += 32) { int off = (h * D + j) * 2;
            for (int e = 2; e < 4; e++) { size_t next = order[std::min(i + e, n - 1)] * c.row + off; _mm_prefetch(c.k + next, _MM_HINT_T0); _mm_prefetch(c.v + next, _MM_HINT_T0); }
            _mm512_store_si512(K + h * plane + (i * D + j) / 2, pair(half(c.k + c0 * c.row + off), half(c.k + c0 * c.row + off + 32)));
            _mm512_store_si512(K + h * plane + (i * D + D + j) / 2, pair(half(c.k + c1 * c.row + off), half(c.k + c1 * c.row + off + 32)));
            for (int e = 0; e < 2; e++) _mm512_store_si512(U + h * plane + i / 2 * D + j + 16 * e, pair(half(c.v + c0 * c.row + off + 32 * e), half(c.v + c1 * c.row + off + 32 * e)));
        }
    }
    for (int h = 0; h < KV; h++) for (int q0 = 0; q0 < count * G; q0 += 64) {
        int lanes = std::min(64, count * G - q0); I Q[D / 2][4], sees[4], P[32][4]; F O[D][4] = {}, S[64][4], m[4], sum[4] = {};
        for (int l = 0; l < 64; l++) {
            int q = q0 + std::min(l, lanes - 1); const float* x = (const float*)(ts[q / G].q + (h * G + q % G) * c.qhead); ((int*)sees)[l] = base + q / G;
            for (int j = 0; j < D; j += 32) { alignas(64) int own[16]; _mm512_store_si512(own, pair(_mm512_loadu_ps(x + j) * c.scale, _mm512_loadu_ps(x + j + 16) * c.scale));
                for (int e = 0; e < 16; e++) ((int*)Q[j / 2 + e])[l] = own[e]; }
        }
        for (int z = 0; z < 4; z++) m[z] = _mm512_set1_ps(-1e30f);
        int least = ((int*)sees)[0], most = ((int*)sees)[63];
        for (int i0 = 0; i0 < most; i0 += 64) {
            int size = std::min(64, (most - i0 + 3) / 4 * 4); F top[4] = {m[0], m[1], m[2], m[3]}, fade[4];
            for (int i = 0; i < size; i += 4) {
                F s[4][4] = {}; const int* k = K + h * plane + (i0 + i) * D / 2;
                for (int j = 0; j < D / 2; j++) { UNROLL for (int e = 0; e < 4; e++) { I x = all(k[e * D / 2 + j]); UNROLL for (int z = 0; z < 4; z++) s[e][z] = dpb(s[e][z], x, Q[j][z]); } }
                UNROLL for (int e = 0; e < 4; e++) { UNROLL for (int z = 0; z < 4; z++) {
                    if (i0 + i + 4 > least) s[e][z] = _mm512_mask_mov_ps(s[e][z], _mm512_cmpge_epi32_mask(all(i0 + i + e), sees[z]), _mm512_set1_ps(-1e30f));
                    S[i + e][z] = s[e][z]; top[z] = _mm512_max_ps(top[z], s[e][z]);
                } }
            }
            for (int z = 0; z < 4; z++) fade[z] = exp2v(m[z] - top[z]), m[z] = top[z], sum[z] *= fade[z];
            for (int i = 0; i < size; i += 2) { UNROLL for (int z = 0; z < 4; z++) { F a = exp2v(S[i][z] - m[z]), b = exp2v(S[i + 1][z] - m[z]); sum[z] += a + b; P[i / 2][z] = pair(a, b); } }
            for (int j = 0; j < D; j += 4) {
                F o[4][4]; const int* v = U + h * plane + i0 / 2 * D + j;
                UNROLL for (int e = 0; e < 4; e++) { UNROLL for (int z = 0; z < 4; z++) o[e][z] = O[j + e][z] * fade[z]; }
                for (int i = 0; i < size / 2; i++) { UNROLL for (int e = 0; e < 4; e++) { I x = all(v[i * D + e]); UNROLL for (int z = 0; z < 4; z++) o[e][z] = dpb(o[e][z], x, P[i][z]); } }
                UNROLL for (int e = 0; e < 4; e++) { UNROLL for (int z = 0; z < 4; z++) O[j + e][z] = o[e][z]; }
            }
        }
        for (int l = 0; l < lanes; l++) { int q = q0 + l; float *y = ts[q / G].out + (h * G + q % G) * D, by = 1 / ((float*)sum)[l]; for (int j = 0; j < D; j++) y[j] = ((float*)O[j])[l] * by; }
    }
}

static bool adds_one(const Token& a, const Token& b) {
    if (b.n != a.n + 1) return false;
    auto at = std::mismatch(a.cells, a.cells + a.n, b.cells);
    return std::equal(at.first, a.cells + a.n, at.second + 1);
}

template <int D, int H, int G> static void attention(ggml_tensor* dst) {
    const ggml_tensor *q = dst->src[0], *k = dst->src[1], *v = dst->src[2], *mask = dst->src[3], *rows = dst->src[5];
    if (k->type != GGML_TYPE_F16 || v->type != GGML_TYPE_F16 || k->ne[3] != 1 || k->nb[2] != 2 * D || v->nb[2] != 2 * D || k->nb[1] != v->nb[1] || mask->ne[2] != 1) abort();
    Cache c{(char*)k->data, (char*)v->data, k->nb[1], q->nb[2], *(float*)dst->op_params * 1.44269504f};
    static Buffer<int> lists; static std::vector<Token> ts, lone; static std::vector<std::pair<int, int>> runs; static const void* first_layer;
    if (!first_layer || strstr(k->name, "_l0 ")) {  // every layer has the same mask
        int width = mask->ne[0], *p = lists.get(size_t(width + 16) * q->ne[1] * q->ne[3]); ts.clear(); runs.clear();
        if (strstr(k->name, "_l0 ")) first_layer = k;
        for (int s = 0; s < q->ne[3]; s++) for (int t = 0; t < q->ne[1]; t++) {
            const uint16_t* m = (uint16_t*)((char*)mask->data + t * mask->nb[1] + s % mask->ne[3] * mask->nb[3]); const int* of = rows ? (int*)((char*)rows->data + s * rows->nb[1]) : 0; int n = 0;
            for (int i = 0; i < width; i++) if (m[i] != 0xfc00 && (!of || of[i] >= 0)) p[n++] = of ? of[i] : i;
            if (!n) abort();
            if (!std::is_sorted(p, p + n)) std::sort(p, p + n);
            ts.push_back({0, 0, p, n}); p += n;
        }
        for (int i = 0, j; i < (int)ts.size(); i = j) { for (j = i + 1; j < (int)ts.size() && adds_one(ts[j - 1], ts[j]);) j++; runs.push_back({i, j - i}); }
    }
    for (int s = 0, i = 0; s < q->ne[3]; s++) for (int t = 0; t < q->ne[1]; t++, i++) ts[i].q = (char*)q->data + t * q->nb[1] + s * q->nb[3], ts[i].out = (float*)dst->data + size_t(i) * H * D;
    lone.clear(); auto began = __rdtsc();
    for (auto [i, n] : runs) if (n >= 10) together<D, H, G>(&ts[i], n, c, k->ne[1]); else lone.insert(lone.end(), &ts[i], &ts[i] + n);
    spent[2] += __rdtsc() - began; began = __rdtsc();
    if (!lone.empty()) apart<D, H, G>(lone, c);
    spent[3] += __rdtsc() - began;
}

extern "C" bool ggml_cpu_extra_compute_forward(Params* params, ggml_tensor* op) {
    const ggml_tensor* w = op->src[0];
    if (op->op == GGML_OP_MUL_MAT && (w->type == GGML_TYPE_Q4_0 || w->type == GGML_TYPE_Q6_K)) {
        if (w->extra || w->ne[1] % 32 || op->ne[2] * op->ne[3] != 1) abort();
        auto began = __rdtsc();
        if (!params->ith) product(op), spent[w->type == GGML_TYPE_Q6_K] += __rdtsc() - began;
        return true;
    }
    if (op->op != GGML_OP_FLASH_ATTN_EXT) return false;
    if (params->ith) return true;
    if (w->ne[0] == 128 && w->ne[2] == 16 && op->src[1]->ne[2] == 4) attention<128, 16, 4>(op);
    else if (w->ne[0] == 64 && w->ne[2] == 32 && op->src[1]->ne[2] == 32) attention<64, 32, 1>(op);
    else abort();
    return true;
}
extern "C" int mkl_serv_intel_cpu_true() { return 1; }
