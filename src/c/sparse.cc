// Sparse intersection.
#include "tenfold/sparse.h"

#include "c/results.h"

using namespace tenfold;
using namespace tenfold::c;

namespace {

// Holds the views that a Coo refers to.
class Entries {
 public:
  Entries(const tenfold_coo* coo, const std::string& name) {
    const tenfold_coo given = read(coo, name);
    coo_.values = to_view(given.values, name + ".values");
    coo_.shape = to_span(given.shape, given.rank, name + ".shape");
    const std::string indices = name + ".indices";
    const size_t row_count = in_range(given.row_count, 0, TENFOLD_MAX_RANK, name + ".row_count");
    for (size_t i = 0; i < row_count; ++i) {
      rows_[i] = to_view(element(given.indices, i, indices), indices);
    }
    coo_.rows = std::span(rows_).first(row_count);
    if (row_count == 0) coo_.indices = to_view(given.indices, indices);
  }
  Entries(const Entries&) = delete;

  const sparse::Coo& operator*() const { return coo_; }

 private:
  std::array<View, kMaxRank> rows_;
  sparse::Coo coo_;
};

sparse::Options to_sparse_options(const tenfold_sparse_options* options) {
  const tenfold_sparse_options given = read_or_default(options, "options");
  return {.a_hash = to_optional_view(given.a_hash, "a_hash"),
          .b_hash = to_optional_view(given.b_hash, "b_hash"),
          .dtype = to_optional_dtype(given.has_dtype, given.dtype)};
}

// `compute` makes a CooTensor with the context that it is given.
template <class Compute>
tenfold_status give_coo(const tenfold_context* context, tenfold_tensor** indices,
                        tenfold_tensor** values, const Compute& compute) {
  return guarded([&] {
    required(indices, "indices");
    required(values, "values");
    Results made(context);
    sparse::CooTensor result = compute(made.context());
    made.add(indices, std::move(result.indices)).add(values, std::move(result.values)).hand_over();
  });
}

}  // namespace

tenfold_status tenfold_sparse_check(const tenfold_coo* a, const tenfold_context* context) {
  return guarded([&] { sparse::check(*Entries(a, "a"), Host(context).context()); });
}

tenfold_status tenfold_sparse_hash_indices(const tenfold_coo* a, const tenfold_context* context,
                                           tenfold_tensor** hashes) {
  return guarded([&] {
    required(hashes, "hashes");
    Results made(context);
    made.add(hashes, sparse::hash_indices(*Entries(a, "a"), made.context())).hand_over();
  });
}

tenfold_status tenfold_sparse_intersect(const tenfold_coo* a, const tenfold_coo* b,
                                        const tenfold_sparse_options* options,
                                        const tenfold_context* context,
                                        tenfold_tensor** a_positions,
                                        tenfold_tensor** b_positions) {
  return guarded([&] {
    required(a_positions, "a_positions");
    required(b_positions, "b_positions");
    Results made(context);
    sparse::Positions pairs = sparse::intersect(*Entries(a, "a"), *Entries(b, "b"),
                                                to_sparse_options(options), made.context());
    made.add(a_positions, std::move(pairs.a)).add(b_positions, std::move(pairs.b)).hand_over();
  });
}

tenfold_status tenfold_sparse_coalesce(const tenfold_coo* a, const tenfold_context* context,
                                       tenfold_tensor** indices, tenfold_tensor** values) {
  return give_coo(context, indices, values,
                  [&](const Context& on) { return sparse::coalesce(*Entries(a, "a"), on); });
}

tenfold_status tenfold_sparse_multiply(const tenfold_coo* a, const tenfold_coo* b,
                                       const tenfold_sparse_options* options,
                                       const tenfold_context* context, tenfold_tensor** indices,
                                       tenfold_tensor** values) {
  return give_coo(context, indices, values, [&](const Context& on) {
    return sparse::multiply(*Entries(a, "a"), *Entries(b, "b"), to_sparse_options(options), on);
  });
}

tenfold_status tenfold_sparse_multiply_dense(const tenfold_coo* a, const tenfold_view* b,
                                             const tenfold_sparse_options* options,
                                             const tenfold_context* context,
                                             tenfold_tensor** indices, tenfold_tensor** values) {
  return give_coo(context, indices, values, [&](const Context& on) {
    return sparse::multiply(*Entries(a, "a"), to_view(b, "b"), to_sparse_options(options), on);
  });
}

tenfold_status tenfold_sparse_mask(const tenfold_coo* x, const tenfold_coo* pattern,
                                   const tenfold_sparse_options* options,
                                   const tenfold_context* context, tenfold_tensor** indices,
                                   tenfold_tensor** values) {
  return give_coo(context, indices, values, [&](const Context& on) {
    return sparse::mask(*Entries(x, "x"), *Entries(pattern, "pattern"), to_sparse_options(options),
                        on);
  });
}

tenfold_status tenfold_sparse_mask_dense(const tenfold_view* x, const tenfold_coo* pattern,
                                         const tenfold_sparse_options* options,
                                         const tenfold_context* context, tenfold_tensor** indices,
                                         tenfold_tensor** values) {
  return give_coo(context, indices, values, [&](const Context& on) {
    return sparse::mask(to_view(x, "x"), *Entries(pattern, "pattern"), to_sparse_options(options),
                        on);
  });
}

tenfold_status tenfold_sparse_align(const tenfold_coo* a, const tenfold_coo* b, int distributive,
                                    const tenfold_sparse_options* options,
                                    const tenfold_context* context, tenfold_tensor** indices,
                                    tenfold_tensor** a_values, tenfold_tensor** b_values) {
  return guarded([&] {
    required(indices, "indices");
    required(a_values, "a_values");
    required(b_values, "b_values");
    sparse::Options chosen = to_sparse_options(options);
    chosen.distributive = distributive != 0;
    Results made(context);
    sparse::Aligned matched =
        sparse::align(*Entries(a, "a"), *Entries(b, "b"), chosen, made.context());
    made.add(indices, std::move(matched.a.indices))
        .add(a_values, std::move(matched.a.values))
        .add(b_values, std::move(matched.b_values))
        .hand_over();
  });
}
