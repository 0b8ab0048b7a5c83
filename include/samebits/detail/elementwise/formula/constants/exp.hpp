// Made by tests/generators/constants.cpp.
// clang-format off
#pragma once

#include "samebits/detail/elementwise/formula/polynomial.hpp"
#include "samebits/detail/elementwise/formula/wide_float.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD::exp_constants {

inline constexpr double log2_e = 0x1.71547652b82fep+0;
inline constexpr double log2_e_rest = 0x1.777d0ffda0d24p-56;
inline constexpr double step_high = 0x1.62e42fefcp-8;
inline constexpr double step_low = -0x1.c610ca86c3899p-44;

/// 2^r for |r| <= 1/2, with a relative error of 2^-39.8.
using power = coefficients<
    0x3eb63d136366db24, 0x3ef00dc4a532fb8e, 0x3f24308ac85aa947, 0x3f55d8745a728441, 0x3f83b2ab7181b755,
    0x3fac6b08dd6fd234, 0x3fcebfbdff823ced, 0x3fe62e42fef84cf0, 0x3ff0000000000000>;

/// (2^r - 1) / r for |r| <= 1/2, with a relative error of 2^-43.4.
using rise = coefficients<
    0x3e7b63880a30e9ff, 0x3eb63d136366db24, 0x3eeffcb9515a8016, 0x3f24308ac85aa947, 0x3f55d87fe86fe88e,
    0x3f83b2ab7181b755, 0x3fac6b08d7047e52, 0x3fcebfbdff823ced, 0x3fe62e42fefa39ef>;

/// tanh(r ln 2 / 2) / r in z = r^2 <= 1/4, with a relative error of 2^-43.8.
using ratio_top = coefficients<
    0x403cdf86edf8bedc, 0x40a3b97b8a3287a0>;
using ratio_bottom = coefficients<
    0x40776fad80bdb677, 0x40bc74dd0c9abc59>;

/// 2^(j / 128) in two parts, for j from 0 to 127.
SAMEBITS_HOST_DEVICE inline const double* table() {
  alignas(32) static constexpr double values[] = {
      0x1p+0, 0x0p+0, 0x1.0163da9fb3335p+0, 0x1.b61299ab8cdb7p-54,
      0x1.02c9a3e778061p+0, -0x1.19083535b085dp-56, 0x1.04315e86e7f85p+0, -0x1.0a31c1977c96ep-54,
      0x1.059b0d3158574p+0, 0x1.d73e2a475b465p-55, 0x1.0706b29ddf6dep+0, -0x1.c91dfe2b13c27p-55,
      0x1.0874518759bc8p+0, 0x1.186be4bb284ffp-57, 0x1.09e3ecac6f383p+0, 0x1.1487818316136p-54,
      0x1.0b5586cf9890fp+0, 0x1.8a62e4adc610bp-54, 0x1.0cc922b7247f7p+0, 0x1.01edc16e24f71p-54,
      0x1.0e3ec32d3d1a2p+0, 0x1.03a1727c57b53p-59, 0x1.0fb66affed31bp+0, -0x1.b9bedc44ebd7bp-57,
      0x1.11301d0125b51p+0, -0x1.6c51039449b3ap-54, 0x1.12abdc06c31ccp+0, -0x1.1b514b36ca5c7p-58,
      0x1.1429aaea92dep+0, -0x1.32fbf9af1369ep-54, 0x1.15a98c8a58e51p+0, 0x1.2406ab9eeab0ap-55,
      0x1.172b83c7d517bp+0, -0x1.19041b9d78a76p-55, 0x1.18af9388c8deap+0, -0x1.11023d1970f6cp-54,
      0x1.1a35beb6fcb75p+0, 0x1.e5b4c7b4968e4p-55, 0x1.1bbe084045cd4p+0, -0x1.95386352ef607p-54,
      0x1.1d4873168b9aap+0, 0x1.e016e00a2643cp-54, 0x1.1ed5022fcd91dp+0, -0x1.1df98027bb78cp-54,
      0x1.2063b88628cd6p+0, 0x1.dc775814a8495p-55, 0x1.21f49917ddc96p+0, 0x1.2a97e9494a5eep-55,
      0x1.2387a6e756238p+0, 0x1.9b07eb6c70573p-54, 0x1.251ce4fb2a63fp+0, 0x1.ac155bef4f4a4p-55,
      0x1.26b4565e27cddp+0, 0x1.2bd339940e9d9p-55, 0x1.284dfe1f56381p+0, -0x1.a4c3a8c3f0d7ep-54,
      0x1.29e9df51fdee1p+0, 0x1.612e8afad1255p-55, 0x1.2b87fd0dad99p+0, -0x1.10adcd6381aa4p-59,
      0x1.2d285a6e4030bp+0, 0x1.0024754db41d5p-54, 0x1.2ecafa93e2f56p+0, 0x1.1ca0f45d52383p-56,
      0x1.306fe0a31b715p+0, 0x1.6f46ad23182e4p-55, 0x1.32170fc4cd831p+0, 0x1.a9ce78e18047cp-55,
      0x1.33c08b26416ffp+0, 0x1.32721843659a6p-54, 0x1.356c55f929ff1p+0, -0x1.b5cee5c4e4628p-55,
      0x1.371a7373aa9cbp+0, -0x1.63aeabf42eae2p-54, 0x1.38cae6d05d866p+0, -0x1.e958d3c9904bdp-54,
      0x1.3a7db34e59ff7p+0, -0x1.5e436d661f5e3p-56, 0x1.3c32dc313a8e5p+0, -0x1.efff8375d29c3p-54,
      0x1.3dea64c123422p+0, 0x1.ada0911f09ebcp-55, 0x1.3fa4504ac801cp+0, -0x1.7d023f956f9f3p-54,
      0x1.4160a21f72e2ap+0, -0x1.ef3691c309278p-58, 0x1.431f5d950a897p+0, -0x1.1c7dde35f7999p-55,
      0x1.44e086061892dp+0, 0x1.89b7a04ef80dp-59, 0x1.46a41ed1d0057p+0, 0x1.c944bd1648a76p-54,
      0x1.486a2b5c13cdp+0, 0x1.3c1a3b69062fp-56, 0x1.4a32af0d7d3dep+0, 0x1.9cb62f3d1be56p-54,
      0x1.4bfdad5362a27p+0, 0x1.d4397afec42e2p-56, 0x1.4dcb299fddd0dp+0, 0x1.8ecdbbc6a7833p-54,
      0x1.4f9b2769d2ca7p+0, -0x1.4b309d25957e3p-54, 0x1.516daa2cf6642p+0, -0x1.f768569bd93efp-55,
      0x1.5342b569d4f82p+0, -0x1.07abe1db13cadp-55, 0x1.551a4ca5d920fp+0, -0x1.d689cefede59bp-55,
      0x1.56f4736b527dap+0, 0x1.9bb2c011d93adp-54, 0x1.58d12d497c7fdp+0, 0x1.295e15b9a1de8p-55,
      0x1.5ab07dd485429p+0, 0x1.6324c054647adp-54, 0x1.5c9268a5946b7p+0, 0x1.c4b1b816986a2p-60,
      0x1.5e76f15ad2148p+0, 0x1.ba6f93080e65ep-54, 0x1.605e1b976dc09p+0, -0x1.3e2429b56de47p-54,
      0x1.6247eb03a5585p+0, -0x1.383c17e40b497p-54, 0x1.6434634ccc32p+0, -0x1.c483c759d8933p-55,
      0x1.6623882552225p+0, -0x1.bb60987591c34p-54, 0x1.68155d44ca973p+0, 0x1.038ae44f73e65p-57,
      0x1.6a09e667f3bcdp+0, -0x1.bdd3413b26456p-54, 0x1.6c012750bdabfp+0, -0x1.2895667ff0b0dp-56,
      0x1.6dfb23c651a2fp+0, -0x1.bbe3a683c88abp-57, 0x1.6ff7df9519484p+0, -0x1.83c0f25860ef6p-55,
      0x1.71f75e8ec5f74p+0, -0x1.16e4786887a99p-55, 0x1.73f9a48a58174p+0, -0x1.0a8d96c65d53cp-54,
      0x1.75feb564267c9p+0, -0x1.0245957316dd3p-54, 0x1.780694fde5d3fp+0, 0x1.866b80a02162dp-54,
      0x1.7a11473eb0187p+0, -0x1.41577ee04992fp-55, 0x1.7c1ed0130c132p+0, 0x1.f124cd1164dd6p-54,
      0x1.7e2f336cf4e62p+0, 0x1.05d02ba15797ep-56, 0x1.80427543e1a12p+0, -0x1.27c86626d972bp-54,
      0x1.82589994cce13p+0, -0x1.d4c1dd41532d8p-54, 0x1.8471a4623c7adp+0, -0x1.8d684a341cdfbp-55,
      0x1.868d99b4492edp+0, -0x1.fc6f89bd4f6bap-54, 0x1.88ac7d98a6699p+0, 0x1.994c2f37cb53ap-54,
      0x1.8ace5422aa0dbp+0, 0x1.6e9f156864b27p-54, 0x1.8cf3216b5448cp+0, -0x1.0d55e32e9e3aap-56,
      0x1.8f1ae99157736p+0, 0x1.5cc13a2e3976cp-55, 0x1.9145b0b91ffc6p+0, -0x1.dd6792e582524p-54,
      0x1.93737b0cdc5e5p+0, -0x1.75fc781b57ebcp-57, 0x1.95a44cbc8520fp+0, -0x1.64b7c96a5f039p-56,
      0x1.97d829fde4e5p+0, -0x1.d185b7c1b85d1p-54, 0x1.9a0f170ca07bap+0, -0x1.173bd91cee632p-54,
      0x1.9c49182a3f09p+0, 0x1.c7c46b071f2bep-56, 0x1.9e86319e32323p+0, 0x1.824ca78e64c6ep-56,
      0x1.a0c667b5de565p+0, -0x1.359495d1cd533p-54, 0x1.a309bec4a2d33p+0, 0x1.6305c7ddc36abp-54,
      0x1.a5503b23e255dp+0, -0x1.d2f6edb8d41e1p-54, 0x1.a799e1330b358p+0, 0x1.bcb7ecac563c7p-54,
      0x1.a9e6b5579fdbfp+0, 0x1.0fac90ef7fd31p-54, 0x1.ac36bbfd3f37ap+0, -0x1.f9234cae76cdp-55,
      0x1.ae89f995ad3adp+0, 0x1.7a1cd345dcc81p-54, 0x1.b0e07298db666p+0, -0x1.bdef54c80e425p-54,
      0x1.b33a2b84f15fbp+0, -0x1.2805e3084d708p-57, 0x1.b59728de5593ap+0, -0x1.c71dfbbba6de3p-54,
      0x1.b7f76f2fb5e47p+0, -0x1.5584f7e54ac3bp-56, 0x1.ba5b030a1064ap+0, -0x1.efcd30e54292ep-54,
      0x1.bcc1e904bc1d2p+0, 0x1.23dd07a2d9e84p-55, 0x1.bf2c25bd71e09p+0, -0x1.efdca3f6b9c73p-54,
      0x1.c199bdd85529cp+0, 0x1.11065895048ddp-55, 0x1.c40ab5fffd07ap+0, 0x1.b4537e083c60ap-54,
      0x1.c67f12e57d14bp+0, 0x1.2884dff483cadp-54, 0x1.c8f6d9406e7b5p+0, 0x1.1acbc48805c44p-56,
      0x1.cb720dcef9069p+0, 0x1.503cbd1e949dbp-56, 0x1.cdf0b555dc3fap+0, -0x1.dd83b53829d72p-55,
      0x1.d072d4a07897cp+0, -0x1.cbc3743797a9cp-54, 0x1.d2f87080d89f2p+0, -0x1.d487b719d8578p-54,
      0x1.d5818dcfba487p+0, 0x1.2ed02d75b3707p-55, 0x1.d80e316c98398p+0, -0x1.11ec18beddfe8p-54,
      0x1.da9e603db3285p+0, 0x1.c2300696db532p-54, 0x1.dd321f301b46p+0, 0x1.2da5778f018c3p-54,
      0x1.dfc97337b9b5fp+0, -0x1.1a5cd4f184b5cp-54, 0x1.e264614f5a129p+0, -0x1.7b627817a1496p-54,
      0x1.e502ee78b3ff6p+0, 0x1.39e8980a9cc8fp-55, 0x1.e7a51fbc74c83p+0, 0x1.2d522ca0c8de2p-54,
      0x1.ea4afa2a490dap+0, -0x1.e9c23179c2893p-54, 0x1.ecf482d8e67f1p+0, -0x1.c93f3b411ad8cp-54,
      0x1.efa1bee615a27p+0, 0x1.dc7f486a4b6bp-54, 0x1.f252b376bba97p+0, 0x1.3a1a5bf0d8e43p-54,
      0x1.f50765b6e454p+0, 0x1.9d3e12dd8a18bp-54, 0x1.f7bfdad9cbe14p+0, -0x1.dbb12d006350ap-54,
      0x1.fa7c1819e90d8p+0, 0x1.74853f3a5931ep-55, 0x1.fd3c22b8f71f1p+0, 0x1.2eb74966579e7p-57,
  };
  return values;
}

/// 2^(j / Length) for each j below Length, and then how much too large each is, less the bound. That is the
/// most that 2^x errs by in pairs of floats, without its exponent.
template <int Length>
struct float_table;

template <>
struct float_table<8> {
  static constexpr double bound = 0x1.8p-32;
  alignas(64) static constexpr float values[] = {
      0x1p+0F, 0x1.172b84p+0F, 0x1.306fep+0F, 0x1.4bfdaep+0F,
      0x1.6a09e6p+0F, 0x1.8ace54p+0F, 0x1.ae89fap+0F, 0x1.d5818ep+0F,
      -0x1.8p-32F, 0x1.b55742p-27F, -0x1.4936e2p-25F, 0x1.563abcp-25F,
      -0x1.a5cef4p-26F, -0x1.21506ep-27F, 0x1.a34b14p-26F, 0x1.762dbcp-27F,
  };
};

template <>
struct float_table<32> {
  static constexpr double bound = 0x1p-35;
  alignas(64) static constexpr float values[] = {
      0x1p+0F, 0x1.059b0ep+0F, 0x1.0b5586p+0F, 0x1.11301ep+0F,
      0x1.172b84p+0F, 0x1.1d4874p+0F, 0x1.2387a6p+0F, 0x1.29e9ep+0F,
      0x1.306fep+0F, 0x1.371a74p+0F, 0x1.3dea64p+0F, 0x1.44e086p+0F,
      0x1.4bfdaep+0F, 0x1.5342b6p+0F, 0x1.5ab07ep+0F, 0x1.6247ecp+0F,
      0x1.6a09e6p+0F, 0x1.71f75ep+0F, 0x1.7a1148p+0F, 0x1.82589ap+0F,
      0x1.8ace54p+0F, 0x1.93737cp+0F, 0x1.9c4918p+0F, 0x1.a5503cp+0F,
      0x1.ae89fap+0F, 0x1.b7f77p+0F, 0x1.c199bep+0F, 0x1.cb720ep+0F,
      0x1.d5818ep+0F, 0x1.dfc974p+0F, 0x1.ea4afap+0F, 0x1.f50766p+0F,
      -0x1p-35F, 0x1.9d0f52p-25F, -0x1.9f7122p-25F, 0x1.fd7496p-25F,
      0x1.c05742p-27F, 0x1.d2a8cap-25F, -0x1.ceec48p-25F, 0x1.5bc424p-25F,
      -0x1.4676e2p-25F, 0x1.186ac6p-25F, -0x1.828684p-25F, -0x1.8e24b4p-30F,
      0x1.58fabcp-25F, 0x1.2c161p-25F, 0x1.5ad5ecp-27F, 0x1.f8755p-25F,
      -0x1.a04ef4p-26F, -0x1.1dcbeep-25F, 0x1.825fdp-25F, 0x1.ac4c7cp-26F,
      -0x1.16506ep-27F, 0x1.e60744p-25F, -0x1.52f848p-27F, 0x1.b7fb54p-25F,
      0x1.a8cb14p-26F, 0x1.a05438p-25F, 0x1.3c56b2p-27F, 0x1.8737ccp-27F,
      0x1.812dbcp-27F, 0x1.904c94p-25F, -0x1.53486cp-27F, 0x1.23eebp-26F,
  };
};

}  // namespace samebits::detail::inline SAMEBITS_BUILD::exp_constants
