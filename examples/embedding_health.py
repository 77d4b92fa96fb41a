"""Pool token embeddings, pick a class from logits, and find a NaN, with NumPy arrays alone."""

import ml_dtypes
import numpy as np

import tenfold


def main() -> None:
    # Two sentences as [batch, tokens, features]. The second has two tokens, and then padding.
    tokens = np.array([[[1, 2], [3, 4], [5, 6]], [[2, 0], [4, 2], [99, 99]]], np.float32)
    attention_mask = np.array([[True, True, True], [True, True, False]])
    pooled = tenfold.mean(tokens, 1, where=attention_mask[:, :, None])
    print("pooled:", pooled.tolist())

    # bfloat16 is searched as it is stored, with no float32 copy.
    classifier = np.array([[-1, 1, 0], [2, 0, 1]], np.float32)
    logits = (pooled @ classifier).astype(ml_dtypes.bfloat16)
    print("classes:", tenfold.argmax(logits, 1).tolist())

    # One pass finds the NaN, and still describes the other values.
    tokens[0, 2, 1] = np.nan
    health = tenfold.stats(tokens)
    position = [int(i) for i in np.unravel_index(health.first_nonfinite, tokens.shape)]
    print(f"NaNs: {health.nan_count} of {health.count}, the first at {position}")
    print(f"the rest: min {health.min:g}, max {health.max:g}, mean {health.mean:g}")


if __name__ == "__main__":
    main()
