"""The constants that were set by experiment and that shape a default tree.

The defaults were tuned as a whole on 65 public tables, and then checked on 30 others, where they
beat the best peer's accuracy by 0.93 points with 0.94 times rpart's leaves. There are no figures
for any one constant alone. After a change, repeat that check with `python -m benchmarks.accuracy`.
"""

# When a tree is pruned, and with how many folds.

# A smaller table is taken for an exercise, whose answer is the textbook's unpruned tree.
FEWEST_ROWS_TO_PRUNE = 100
FOLDS = 10
# From this many rows on, fewer folds give a steady enough choice, in half the time.
LARGE_TABLE_ROWS, LARGE_TABLE_FOLDS = 20_000, 5
# Repeats steady the choice on tables of middling size. With fewer cells than this, they would be
# all that made a fit wait for the compiler.
REPEATS, REPEAT_BELOW_ROWS, REPEAT_FROM_CELLS = 3, 5_000, 6_000
# In a tree that will be pruned, a node is split only if it has one in this many of the rows.
# Smaller nodes are most of a full tree, and pruning would nearly always undo their splits.
SPLIT_ONE_ROW_IN = 4_000

# Which size is chosen.

# Splits are pruned in the order of the loss that they save. Many save equally many errors, so this
# share of the impurity is added to break their ties.
IMPURITY_SHARE_OF_RISK = 0.02
# A size's held-out loss is multiplied by its leaves to this power, so that twice the leaves must
# lower the loss by 1.4%.
SIZE_PENALTY_EXPONENT = 0.02
# Each leaf of a classifier also costs a quarter of one misclassified row. A leaf of a regression
# tree costs one row's mean squared error.
ERRORS_PER_LEAF = 0.25
# Losses are averaged over the sizes within this ratio, so that one large size cannot win by chance.
SMOOTHING_RATIO = 1.3
# A size beyond the best of those averages wins only by this many standard errors. Without this
# exception, a rule that is free of noise would lose its last leaves.
CLEAR_LEAD_STANDARD_ERRORS = 2

# How gains are compared with what a column of noise would gain.

# Under entropy, a branch is taken to gain at least this many bits per class by chance. The
# chi-squared approximation gives 0.72 for each class after the first.
ENTROPY_NOISE_PER_CLASS = 0.6
# `grouped` merges two branches if that loses less than this many times the expected noise gain,
# which is a chi-squared test at about the 1% level.
GROUPING_MAX_LOSS = 6.0
# `grouped` gives no branch of its own to a category with fewer rows, the usual limit of that test.
GROUPING_MIN_ROWS = 5
# `discount` keeps 0.1% of a gain, so that columns keep their order when all are below the noise.
MIN_DISCOUNTED_SHARE = 0.001
