"""Sort columns into the keys that the kernels read."""

import numpy as np

from dtviz.learn.kernels import MISSING_RANK, RANK_SHIFT, ROW_MASK
from dtviz.model.arrays import Array, Floats, Ints

_BLOCK = 1 << 15  # Rows at a time, so that temporary arrays stay small and in cache.


def sort_categories(codes: Ints, rows: Ints, keys: Ints) -> None:
    """Fill `keys` from `rows`, which holds each row's class and number."""
    keys[:] = codes
    keys &= MISSING_RANK  # The code of a missing value is -1.
    keys <<= RANK_SHIFT
    keys |= rows
    keys.sort()


def sort_numbers(values: Floats, rows: Ints, keys: Ints) -> None:
    """Like `sort_categories`. Plain sorting is several times as fast as `argsort`, so this sorts
    each number's leading bits with its row attached, and then mends the few near-ties."""
    values = values + 0.0  # A contiguous copy in which -0.0 has become 0.0.
    missing = np.isnan(values)
    n_present = len(values) - np.count_nonzero(missing)
    values[missing] = np.nan  # Some NaNs carry a sign, and would sort first.
    bits = values.view(np.int64)
    np.right_shift(bits, 63, out=keys)
    keys &= (1 << 63) - 1
    bits ^= keys  # These integers are ordered as the numbers were.
    row_mask = (1 << len(values).bit_length()) - 1
    np.bitwise_and(bits, ~row_mask, out=keys)
    for start in range(0, len(keys), _BLOCK):
        keys[start : start + _BLOCK] |= rows[start : start + _BLOCK] & ROW_MASK
    keys.sort()
    keys &= row_mask
    bits = bits.take(keys)
    del values
    _mend_near_ties(bits, keys, row_mask)

    rises = bits[1:] != bits[:-1]
    ranks = bits
    ranks[0] = 0
    ranks[1:] = rises
    np.cumsum(ranks, out=ranks)
    ranks[n_present:] = MISSING_RANK
    ranks <<= RANK_SHIFT
    for start in range(0, len(keys), _BLOCK):
        block = slice(start, start + _BLOCK)
        np.bitwise_or(ranks[block], rows.take(keys[block]), out=keys[block])


def _mend_near_ties(bits: Array, order: Ints, row_mask: int) -> None:
    """Finish sorting the stretches of `bits` that differ only under `row_mask`."""
    falls = np.flatnonzero(bits[1:] < bits[:-1])
    if len(falls):
        leading = np.unique(bits[falls] & ~row_mask)
        starts, ends = np.searchsorted(bits, [leading, leading + row_mask + 1])
        sizes = ends - starts
        places = np.repeat(ends - np.cumsum(sizes), sizes) + np.arange(sizes.sum())
        mended = places[np.argsort(bits[places], kind="stable")]
        bits[places], order[places] = bits[mended], order[mended]
