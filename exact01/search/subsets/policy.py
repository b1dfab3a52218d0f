"""How the work is shared among the searches of subsets. These numbers change the speed, and never an answer.

Each heading names the benchmark in `benchmarks/subsets.py` that set the numbers under it. A share is relative
to 1 for the pass over the largest size. None depends on the time limit, so a run that Ctrl-C stops has done
what a run with that limit would have done.
"""

from exact01.engines.policy import MILLISECOND, SECOND

# The first cutoffs, and the smaller sizes: `subset_counts`.
SEEDING_SHARE = 4.0
SIZES_SEEDED_FIRST = 3  # small sizes are quick, and their optima are good stems
MAX_SUBSETS_WITHOUT_SEEDING = 1000  # below a tight cutoff, a pass over so few is quicker: `floors`
SMALLER_SIZES_SHARE = 1.0

# The second screen: `subset_counts`.
SURVIVORS_BEFORE_SECOND_SCREEN = 10  # a shorter search should not wait for its kernels to compile
MAX_SECOND_SCREEN_WORK = 50 * MILLISECOND  # a longer search repays an engine, which can be saved and shared
# Where it follows them, cones get these shares of their least budget, and of what they may save.
LEAST_CONES_SHARE = 0.1
CONES_SHARE = 0.6

# Forecasts of the work that is left, as a multiple of the work so far: `subset_counts`.
REVIEW_INTERVAL = 40 * MILLISECOND
WORK_LEFT_FOR_EQUAL_SHARES = 48  # a search for a bound or a better rule then gets a share of 1
MIN_SHARE_DONE = 1e-12
MIN_WORK_FOR_OUT_OF_REACH = 3 * SECOND
OUT_OF_REACH_WORK = 24 * 3600 * SECOND

# Passes at rising cutoffs, for a lower bound: `subset_counts`.
BOUND_PASS_DELAY = 100 * MILLISECOND
MIN_BOUND_SHARE = 0.02
FIRST_BOUND_SHARE = 0.2
USEFUL_BOUND = 0.3  # of the best errors. A bound of any origin that reaches this counts as the first.
MAX_BOUND_SHARE = 3.0
MIN_BOUND_PASS_SPEED = 2.0  # a pass that is not this much faster than the main one would end too late

# The bounds that need no pass over the subsets: `subset_counts`.
RELAXATION_DELAY = 60 * MILLISECOND
FIRST_RELAXATION_SHARE = 2.0  # for the matching, and until there is a forecast
MIN_RELAXATION_SHARE = 0.03
MAX_RELAXATION_SHARE = 4.0
MIN_ROWS_PER_RELAXED_COLUMN = 4

# Boxes of whole weights on all the columns at once: `subsets`.
MAX_JOINT_COLUMNS = 100  # setting up a search of more would hold a thread for long
JOINT_SHARE = 4.0

# Random restarts of the swaps: `subset_counts`.
RESTART_DELAY = 100 * MILLISECOND
MIN_RESTART_SHARE = 0.05
MAX_RESTART_SHARE = 1.0
