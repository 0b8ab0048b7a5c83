// OpenBLAS and MKL. They export the same names, so each is loaded apart, at run time.
#include <dlfcn.h>

#include <stdexcept>

#include "library.hpp"

namespace bench {
namespace {

// The values of cblas.h and mkl_cblas.h.
constexpr int row_major = 101;
constexpr int as_it_is = 111;
constexpr int transposed = 112;
constexpr int packed = 151;
constexpr int matrix_b = 162;

struct shared_library {
  void* handle;
  const char* thread_setter;

  template <class Signature>
  Signature* find(const std::string& name) const {
    void* const found = dlsym(handle, name.c_str());
    if (found == nullptr) throw std::runtime_error("a peer lacks " + name);
    return reinterpret_cast<Signature*>(found);
  }
};

const shared_library openblas = {dlopen(OPENBLAS_PATH, RTLD_NOW | RTLD_DEEPBIND), "openblas_set_num_threads"};
const shared_library mkl = {dlopen(MKL_PATH, RTLD_NOW), "MKL_Set_Num_Threads"};

template <class T>
std::string routine(const char* name) {
  return std::string(sizeof(T) == 4 ? "cblas_s" : "cblas_d") + name;
}

/// `b` may be a reordered copy.
template <class T>
task unpacked(const shared_library& blas, gemm_problem<T>& p, const std::shared_ptr<const T>& b, bool is_transposed) {
  const auto m = static_cast<int>(p.m);
  const auto n = static_cast<int>(p.n);
  const auto k = static_cast<int>(p.k);
  const int b_step = is_transposed ? k : n;
  if (m == 1) {
    const auto gemv =
        blas.find<void(int, int, int, int, T, const T*, int, const T*, int, T, T*, int)>(routine<T>("gemv"));
    return [=, &p] {
      gemv(row_major, is_transposed ? as_it_is : transposed, is_transposed ? n : k, b_step, 1, b.get(), b_step,
           p.a.data(), 1, 0, p.out.data(), 1);
    };
  }
  const auto gemm =
      blas.find<void(int, int, int, int, int, int, T, const T*, int, const T*, int, T, T*, int)>(routine<T>("gemm"));
  return [=, &p] {
    gemm(row_major, as_it_is, is_transposed ? transposed : as_it_is, m, n, k, 1, p.a.data(), k, b.get(), b_step, 0,
         p.out.data(), n);
  };
}

template <class T>
task packed_by_mkl(gemm_problem<T>& p) {
  const auto m = static_cast<int>(p.m);
  const auto n = static_cast<int>(p.n);
  const auto k = static_cast<int>(p.k);
  const auto b = std::make_shared<buffer<T>>(
      mkl.find<std::size_t(int, int, int, int)>(routine<T>("gemm_pack_get_size"))(matrix_b, m, n, k) / sizeof(T) + 1);
  mkl.find<void(int, int, int, int, int, int, T, const T*, int, T*)>(routine<T>("gemm_pack"))(
      row_major, matrix_b, transposed, m, n, k, 1, p.b.data(), k, b->data());
  const auto compute = mkl.find<void(int, int, int, int, int, int, const T*, int, const T*, int, T, T*, int)>(
      routine<T>("gemm_compute"));
  return [=, &p] { compute(row_major, as_it_is, packed, m, n, k, p.a.data(), k, b->data(), k, 0, p.out.data(), n); };
}

template <class T, const shared_library& Blas>
task product(gemm_problem<T>& p) {
  Blas.template find<void(int)>(Blas.thread_setter)(p.threads);
  std::vector<task> ways = {unpacked<T>(Blas, p, {std::shared_ptr<T>(), p.b.data()}, p.b_is_transposed())};
  if (p.form != weights::packed) return ways[0];
  const auto reordered = std::make_shared<buffer<T>>(p.reordered_b());
  ways.push_back(unpacked<T>(Blas, p, {reordered, reordered->data()}, false));
  if (&Blas == &mkl) ways.push_back(packed_by_mkl(p));
  return fastest_of(ways);
}

std::string openblas_version() {
  return std::string(openblas.find<char*()>("openblas_get_config")()) + "; kernel " +
         openblas.find<char*()>("openblas_get_corename")();
}

std::string mkl_version() {
  char text[200] = {};
  mkl.find<void(char*, int)>("MKL_Get_Version_String")(text, sizeof text - 1);
  const std::string version = text;
  return version.substr(0, version.find(" for "));
}

const bool added_openblas =
    openblas.handle != nullptr &&
    add_peer({"OpenBLAS", openblas_version(), &product<float, openblas>, &product<double, openblas>});
const bool added_mkl =
    mkl.handle != nullptr && add_peer({"MKL", mkl_version(), &product<float, mkl>, &product<double, mkl>});

}  // namespace
}  // namespace bench
