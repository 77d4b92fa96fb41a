// Written by scripts/fit_functions.py, which says what each polynomial stands for.
#pragma once

#include <cstdint>

#include "cpu/model/functions/constant.h"

// clang-format off
namespace tenfold::cpu {

inline constexpr Constant kLnTwo{0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56};
inline constexpr Constant kLog2E{0x1.71547652b82fep+0, 0x1.777d0ffda0d24p-56};
inline constexpr Constant kRootHalf{0x1.6a09e667f3bcdp-1, -0x1.bdd3413b26456p-55};
inline constexpr Constant kHalfPi{0x1.921fb54442d18p+0, 0x1.1a62633145c07p-54};
inline constexpr Constant kGeluLinear{0x1.9884533d43651p+0, -0x1.cbc0d30ebfd15p-54};
inline constexpr Constant kGeluCubic{0x1.2444f2a4d8b4bp-4, -0x1.6c843a29d1c70p-61};
inline constexpr std::array kHalfPiParts{0x1.921fb54400000p+0, 0x1.0b4611a600000p-34, 0x1.3198a2e000000p-69, 0x1.b839a252049c1p-104};
inline constexpr std::array<uint64_t, 21> kTwoOverPi{
    0x0000000000000000,
    0xa2f9836e4e441529,
    0xfc2757d1f534ddc0,
    0xdb6295993c439041,
    0xfe5163abdebbc561,
    0xb7246e3a424dd2e0,
    0x06492eea09d1921c,
    0xfe1deb1cb129a73e,
    0xe88235f52ebb4484,
    0xe99c7026b45f7e41,
    0x3991d639835339f4,
    0x9c845f8bbdf9283b,
    0x1ff897ffde05980f,
    0xef2f118b5a0a6d1f,
    0x6d367ecf27cb09b7,
    0x4f463f669e5fea2d,
    0x7527bac7ebe5f17b,
    0x3d0739f78a5292ea,
    0x6bfb5fb11f8d5d08,
    0x56033046fc7b6bab,
    0xf0cfbc209af4361d,
};
inline constexpr Polynomial kSingleExp{6, 0, {{
    {0x1.0000002e5d6e4p+0},
    {0x1.0000000b95df5p-1},
    {0x1.55547c6182c63p-3},
    {0x1.5554e8e8cf598p-5},
    {0x1.123db9c0f75d5p-7},
    {0x1.6d434d32cc595p-10},
}}};
inline constexpr double kNarrowTailEnd = 15;
inline constexpr Polynomial kNarrowExp{7, 0, {{
    {0x1.0000000000000p+0},
    {0x1.000000289004ap-1},
    {0x1.555555675a7dfp-3},
    {0x1.5554aca21bbadp-5},
    {0x1.1110c61e50f27p-7},
    {0x1.6d75737b8689bp-10},
    {0x1.a151a41f36204p-13},
}}};
inline constexpr Polynomial kNarrowLog{5, 0, {{
    {0x1.0000000004a54p+1},
    {0x1.555554da5e138p-1},
    {0x1.999a9d6fe481cp-2},
    {0x1.2432818d0a03fp-2},
    {0x1.e3b9f7b5ab79dp-3},
}}};
inline constexpr Polynomial kNarrowSin{4, 0, {{
    {0x1.ffffffe54fb28p-1},
    {-0x1.55553fbd5cf95p-3},
    {0x1.1106237f7f03dp-7},
    {-0x1.9903313ce4bcdp-13},
}}};
inline constexpr Polynomial kNarrowCos{5, 0, {{
    {0x1.ffffffff9679ep-1},
    {-0x1.ffffffbd4dab6p-2},
    {0x1.55553a57c7d9fp-5},
    {-0x1.6c0774838a5b1p-10},
    {0x1.9902fb1411d2ap-16},
}}};
inline constexpr Polynomial kNarrowErf{5, 0, {{
    {0x1.20dd74fdbf59bp+0},
    {-0x1.812732a02c36fp-2},
    {0x1.ce250ffea58dcp-4},
    {-0x1.b66610c0c49cdp-6},
    {0x1.3545114b17941p-8},
}}};
inline constexpr Polynomial kNarrowTail{11, 0, {{
    {0x1.82b4bb8e5ca17p-1},
    {-0x1.373e3b1c49267p-1},
    {0x1.8c6dbcfa740d4p-2},
    {-0x1.7dfede9d0e032p-3},
    {0x1.eec6ceabe1b9cp-5},
    {-0x1.ee7c9870d7cbap-8},
    {-0x1.c95a0f2c2d267p-9},
    {0x1.af48cc4ec0e6cp-10},
    {0x1.66ba3ecd9532dp-13},
    {-0x1.e61df7c47f140p-13},
    {-0x1.b07cf0e8ff25bp-15},
}}};
inline constexpr double kWideTailEnd = 39;
inline constexpr Polynomial kWideExp{12, 2, {{
    {0x1.0000000000000p+0, -0x1.17b15a111038bp-62},
    {0x1.0000000000000p-1, -0x1.3f948e6813e3fp-66},
    {0x1.555555555555ap-3},
    {0x1.5555555555557p-5},
    {0x1.111111110f20ep-7},
    {0x1.6c16c16c15a5fp-10},
    {0x1.a01a01b14d19ep-13},
    {0x1.a01a01a9ed901p-16},
    {0x1.71ddf55adb046p-19},
    {0x1.27e4d40eb84dfp-22},
    {0x1.af634ca3cb41fp-26},
    {0x1.1f7f3b37e9a58p-29},
}}};
inline constexpr Polynomial kWideLog{10, 3, {{
    {0x1.0000000000000p+1, -0x1.f664c885512ffp-74},
    {0x1.5555555555555p-1, 0x1.5bd4394ba0bafp-55},
    {0x1.999999999998bp-2, 0x1.aba35e60f3579p-56},
    {0x1.2492492493c94p-2},
    {0x1.c71c71c488958p-3},
    {0x1.745d188b053cdp-3},
    {0x1.3b134fd0b14bep-3},
    {0x1.11231447a29d6p-3},
    {0x1.dde0c0790a74ap-4},
    {0x1.ed6de30346759p-4},
}}};
inline constexpr Polynomial kWideSin{7, 2, {{
    {0x1.0000000000000p+0, -0x1.d6fa7bb48386dp-59},
    {-0x1.5555555555543p-3, -0x1.9feae5a9176b9p-59},
    {0x1.111111110f391p-7},
    {-0x1.a01a019ba03b3p-13},
    {0x1.71de3528c352cp-19},
    {-0x1.ae5e31a6de003p-26},
    {0x1.5d859215ca078p-33},
}}};
inline constexpr Polynomial kWideCos{8, 2, {{
    {0x1.0000000000000p+0, -0x1.2311532d20fd9p-65},
    {-0x1.0000000000000p-1, 0x1.d6ed2077f1ecbp-58},
    {0x1.5555555555536p-5},
    {-0x1.6c16c16c13984p-10},
    {0x1.a01a019b13ebbp-16},
    {-0x1.27e4f72151b96p-22},
    {0x1.1ee968c8051d5p-29},
    {-0x1.8f740c23980c3p-37},
}}};
inline constexpr Polynomial kWideErf{9, 2, {{
    {0x1.20dd750429b6dp+0, 0x1.9700109f0b411p-57},
    {-0x1.812746b0379b5p-2, 0x1.f276ad8374f10p-56},
    {0x1.ce2f21a03d814p-4},
    {-0x1.b82ce30f2b28fp-6},
    {0x1.565bcbf8e0365p-8},
    {-0x1.c02d4f6e4921ap-11},
    {0x1.f98db34e8872ep-14},
    {-0x1.f224dfc5409afp-17},
    {0x1.8b4b60851826bp-20},
}}};
inline constexpr Polynomial kWideTail{24, 5, {{
    {0x1.82b4bb8c94dcep-1, -0x1.9ad8cb65779a9p-56},
    {-0x1.373e3a893c28ap-1, -0x1.d4e24601e6a54p-56},
    {0x1.8c6dbf2cfc2afp-2, 0x1.3a78bcf0930bcp-57},
    {-0x1.7dff2bff68368p-3, 0x1.477386d40ad46p-57},
    {0x1.eec4cc3e4db85p-5, -0x1.a61fdba5ad72cp-60},
    {-0x1.ee2761048b5e7p-8},
    {-0x1.c81719d610b82p-9},
    {0x1.ab825fc3a459bp-10},
    {0x1.17a4aebfc01c7p-13},
    {-0x1.e4a4260ad8c4ep-13},
    {-0x1.001f43193794ap-19},
    {0x1.26d0a37c22e03p-15},
    {0x1.80c1dea0222a0p-21},
    {-0x1.8d4bcda0e042bp-18},
    {-0x1.5210d6172ef2fp-21},
    {0x1.1238a8ad41541p-20},
    {0x1.23d90f695d206p-22},
    {-0x1.4cc8dd42dff5fp-23},
    {-0x1.6ed38c82f7cd9p-24},
    {0x1.c85321fba99d2p-27},
    {0x1.510ff60a84cb0p-26},
    {0x1.07a55f5929c3ap-29},
    {-0x1.5aa27c5b7d63cp-29},
    {-0x1.8f4178ebec560p-31},
}}};

}  // namespace tenfold::cpu
