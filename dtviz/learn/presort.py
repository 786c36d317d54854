"""Sort columns into the keys that the kernels read."""

import numpy as np

from dtviz.learn.kernels import MISSING_RANK, RANK_SHIFT, ROW_MASK
from dtviz.model.arrays import Array, Bools, Ints

_BLOCK = 1 << 14  # Rows at a time, so that temporary arrays stay small and in cache.


def sort_categories(codes: Ints, rows: Ints, keys: Ints) -> None:
    """Fill `keys` from `rows`, which holds each row's class and number."""
    keys[:] = codes
    keys &= MISSING_RANK  # The code of a missing value is -1.
    keys <<= RANK_SHIFT
    keys |= rows
    keys.sort()


def sort_numbers(values: Array, rows: Ints, keys: Ints, scratch: Ints) -> None:
    """Like `sort_categories`, with a value's rank for its code.

    A plain sort is several times as fast as `argsort`, so this sorts each number's leading bits
    with its row attached, and then orders the few that share those bits.
    """
    n_rows, bits = len(values), scratch
    numbers = np.add(values, 0.0, out=bits.view(np.float64))  # -0.0 becomes 0.0.
    missing = np.flatnonzero(np.isnan(numbers))
    numbers[missing] = np.nan  # Some NaNs carry a sign, and would sort first.
    n_present = n_rows - len(missing)
    row_mask = (1 << n_rows.bit_length()) - 1
    blocks = [slice(start, start + _BLOCK) for start in range(0, n_rows, _BLOCK)]
    for block in blocks:
        bits[block] ^= bits[block] >> 63 & (1 << 63) - 1  # Integers in the order of the numbers.
        np.bitwise_or(bits[block] & ~row_mask, rows[block] & ROW_MASK, out=keys[block])
    keys.sort()

    rises = _finish_sorting(keys, bits, row_mask)
    rank = 0
    for block in blocks:
        ranks = rises[block].astype(np.int64)
        ranks[0] += rank
        rank = ranks.cumsum(out=ranks)[-1]
        np.bitwise_or(ranks << RANK_SHIFT, rows.take(keys[block] & row_mask), out=keys[block])
    keys[n_present:] |= MISSING_RANK << RANK_SHIFT


def _finish_sorting(keys: Ints, bits: Ints, row_mask: int) -> Bools:
    """Order the keys that share their leading bits. Return where the value rises."""
    rises, disordered = np.zeros(len(keys), bool), []
    for start in range(1, len(keys), _BLOCK):
        ordered = bits.take(keys[start - 1 : start + _BLOCK] & row_mask)
        np.not_equal(ordered[1:], ordered[:-1], out=rises[start : start + _BLOCK])
        if len(drops := ordered[1:][ordered[1:] < ordered[:-1]]):
            disordered.append(drops & ~row_mask)
    if disordered:
        leading = np.concatenate(disordered)
        leading = leading[np.append(True, leading[1:] != leading[:-1])]
        starts, ends = np.searchsorted(keys, [leading, leading + row_mask + 1])
        sizes = ends - starts
        places = np.repeat(ends - np.cumsum(sizes), sizes) + np.arange(sizes.sum())
        exact = bits[keys[places] & row_mask]
        order = np.argsort(exact, kind="stable")
        keys[places], exact = keys[places[order]], exact[order]
        rises[places[1:]] = exact[1:] != exact[:-1]
    return rises
