"""The constants that were set by experiment and that shape a default tree.

They were tuned on the tables of `benchmarks/real_tables.py` that are marked for tuning. After a
change, check it on the others with `python -m benchmarks.accuracy`.
"""

# When a tree is pruned, and with how many folds.

# A smaller table is taken for an exercise, whose answer is the textbook's unpruned tree.
FEWEST_ROWS_TO_TUNE = 100
FOLDS = 10
# From this many rows on, fewer folds give a steady enough choice, in half the time.
LARGE_TABLE_ROWS, LARGE_TABLE_FOLDS = 20_000, 5
# In a tree that will be pruned, a node is split only if it has one in this many of the rows.
# Smaller nodes are most of a full tree, and pruning would nearly always undo their splits.
SPLIT_ONE_ROW_IN = 4_000

# The size of the tree and of its leaves.

# A size's held-out loss is multiplied by its leaves to this power, so that twice the leaves must
# lower the loss by 0.7%.
SIZE_PENALTY_EXPONENT = 0.01
# Cross-validation prefers the more detailed of two trees if it leads by this many standard errors.
CLEAR_LEAD = 1.5
# The mean of fewer rows says little, and gives away one person's value.
LEAST_LEAF_ROWS = 5
# With two classes, a branch with under √(2n) of the table's n rows must gain this many times what
# noise would. Noisy tables rank best with large leaves, and clean ones need small ones.
SMALL_BRANCH_EVIDENCE = 14.0

# How gains are compared with what a column of noise would gain.

# `grouped` merges two branches if that loses less than this many times the expected noise gain,
# which is a chi-squared test at about the 1% level.
GROUPING_MAX_LOSS = 6.0
# `grouped` gives no branch of its own to a category with fewer rows, the usual limit of that test.
GROUPING_MIN_ROWS = 5
# `discount` keeps 0.1% of a gain, so that columns keep their order when all are below the noise.
MIN_DISCOUNTED_SHARE = 0.001
