"""Deduplicate a batch of look-ups over 32 embedding tables, and fetch each row only once."""

import numpy as np

import tenfold

TABLES, BATCH, FEATURES = 32, 4096, 16


def main() -> None:
    rng = np.random.default_rng(0)
    table_rows = rng.integers(100, 20_000, TABLES)
    # The tables are stacked, so an id plus its table's offset names a row among all of them.
    offsets = np.cumsum(table_rows) - table_rows
    weights = rng.standard_normal((table_rows.sum(), FEATURES), np.float32)
    ids = rng.zipf(1.2, (BATCH, TABLES)) % table_rows
    linear_indices = (ids + offsets).ravel()

    unique, length, counts, positions = tenfold.get_unique_indices(
        linear_indices, len(weights), compute_count=True, compute_inverse_indices=True
    )
    distinct = length[0]
    rows = weights[unique[:distinct]]  # the slow step, when tables are remote or on disk
    print(f"{len(linear_indices)} look-ups in {TABLES} tables fetch {distinct} rows")

    # `positions` lists the look-ups of the first row, then those of the second, and so on.
    from_positions = np.empty((len(linear_indices), FEATURES), np.float32)
    from_positions[positions] = np.repeat(rows, counts[:distinct], axis=0)

    # An inverse gives each look-up's row directly.
    values, inverse = tenfold.unique(linear_indices, return_inverse=True)
    from_inverse = weights[values][inverse]

    for name, output in [("get_unique_indices", from_positions), ("unique", from_inverse)]:
        same = np.array_equal(output, weights[linear_indices])
        print(f"rebuilt from {name}: {'identical' if same else 'DIFFERENT'}")


if __name__ == "__main__":
    main()
