"""How the work is shared among the engines. These numbers change the speed, and never an answer.

Each heading names the benchmark that set the numbers under it, by default a table of `benchmarks/run.py`.
None depends on the time limit, so Ctrl-C gives the result that a limit at that time would have given.
"""

from exact01.runtime.tasks import WORK_PER_SECOND

SECOND = WORK_PER_SECOND
MILLISECOND = SECOND // 1000

# Which engine starts first, by the number of columns, the intercept included: `race`.
MAX_NARROW_WIDTH = 5  # without many ties and errors, boxes mostly end before pairs would have a frame
MAX_WIDTH_FOR_BOXES_FIRST = 8
MAX_WIDTH_FOR_BOXES = 24
MAX_WIDTH_FOR_PAIRS = 40
MAX_ROWS_FOR_PAIRS = 100_000
MAX_NARROW_ROWS_FOR_PAIRS_FIRST = 10_000

# The same, by the tie rate of a column, which is the chance that two rows share a value: `race`.
TIE_RATE_OF_INDICATOR = 1 / 2
TOTAL_TIE_RATE_FOR_PAIRS_FIRST = 0.8
ROWS_FOR_TIE_RATES = 500
FEW_ERRORS = 30  # up to which the other engines are quick, whatever the ties

# When the others join: `race`.
HEAD_START = 20 * MILLISECOND
HEAD_START_OF_PAIRS = 400 * MILLISECOND
EARLY_START = 60 * MILLISECOND  # of pairs, where rows tie but another engine is likelier to win
LATE_START = 300 * MILLISECOND  # of pairs, on other rows
LATE_FRAMINGS = 5  # they then also wait this many times as long as their frame takes
WIDTH_FACTOR = 4  # the late start is this much sooner on the narrowest rows, and later on the widest
FRAME_WORK_PER_CELL = 1000  # what pairs need before their first box

# How many of an engine's units of work take as long as one unit of the box kernel: `race`.
SPEEDS = {"conflicts": 2.5}

# Comparing forecasts: `race`.
REVIEW_INTERVAL = 8 * MILLISECOND  # many steps cost less than a comparison
TRIAL_WORK = SECOND // 2  # an engine with no sample and no bound is not judged before this
SHORT_TRIAL_WORK = SECOND // 10  # the same, for one that joined later
TRIAL_SHARE = 0.25  # what it gets meanwhile
EXTRAPOLATION_TOLERANCE = 10  # a forecast within this factor of the best counts as equal to it
SAMPLE_TOLERANCE = 1.2  # the same, if the best comes from a sample
MIN_SHARE = 0.005  # lets an engine correct a hopeless forecast
TRAILING_CLAIM = 0.5  # of each task of an engine that is not the best
LEAST_OPTIMISM = 2  # a forecast without a sample is taken to be too low by this factor,
SHORTFALL_POWER = 3  # and by this power of the best count over the engine's bound,
MAX_SHORTFALL = 10  # which counts up to this

# When no proof is in sight: `tables_proved`.
MIN_WORK_FOR_OUT_OF_REACH = 3 * SECOND // 2
OUT_OF_REACH_WORK = 24 * 3600 * SECOND
MIN_SHARE_OUT_OF_REACH = 0.03
NEARNESS_POWER = 4  # an engine's share is this power of its bound over the best one

# On a tall table, neither a long forecast nor a wide gap means much before this work: `rows`.
PATIENCE_PER_ROW = 10_000

# An engine's searches for a lower bound, beside a share of 1 for its main search: `tables_proved`.
BOUND_SEARCH_DELAY = 10 * MILLISECOND
MIN_BOUND_SHARE = 0.04
MAX_BOUND_SHARE = 4.0
WORK_LEFT_FOR_EQUAL_SHARES = 12  # as a multiple of the work so far
UNSAMPLED_BOUND_SHARE = 0.4  # a search with no sample to trust rises to this
WORK_TO_DOUBT_A_PROOF = 5 * SECOND  # over so much work
WORK_TO_TRUST_FORECASTS = 3 * SECOND  # until then, only the size of the problem earns the greatest share
WIDE_GAP = 0.25  # of the errors; it earns a share of 1
WORK_TO_NARROW_GAP = 3 * SECOND  # over so much work
NARROWING_PART_OF_PROOF = 2 / 3  # that share stops growing at this part of a sampled proof's work
MAX_TRUSTED_OVERRUN = 4  # a forecast is dropped once the search has taken this many times as much

# The local search for classifiers, beside a share of 1 for an engine's main search: `benchmarks/wide.py`.
LOCAL_SEARCH_DELAY = 2 * MILLISECOND
FIRST_LOCAL_SHARE = 2.5  # it fades as turns pass without a better classifier
TURNS_TO_HALVE_LOCAL_SHARE = 30
MIN_LOCAL_SHARE = 0.4
REPEATS_TO_HALVE_LOCAL_SHARE = 2  # populations that end at the best count
LEAST_DOUBT = 0.1  # what is left of the share after many of those
LOCAL_SHARE_OUT_OF_REACH = 2.5
MIN_WIDTH_FOR_EARLY_LOCAL_SEARCH = 9
LEAST_LOCAL_FACTOR = 0.08  # of the share, at first for narrower rows and later while a proof is near

# The opening of a run whose proof is far off, in which the classifier comes first: `benchmarks/wide.py`.
OPENING_WORK = 400 * MILLISECOND
OPENING_SHARE = 12.0
OPENING_HEAD_START = 0.2  # the part of it that the local search has to itself
REMOTENESS_FOR_OPENING = 0.3  # a nearer proof gets a shorter one
MIN_CELLS_TO_SEARCH_BEFORE_ELIMINATION = 10_000

# How far off a proof is, by the logarithm of the number of vertices with few errors: `tables_proved`.
LOG_VERTICES_IN_A_SECOND = 22
REACH_POWER = 1.5  # the vertices within reach grow as this power of the time
LOG_VERTICES_MARGIN = 10  # this far beyond, the bound gets its greatest share
MAX_COUNTED_ERRORS = 300  # more errors cost boxes and pairs little

# What the blocks take of the work that goes to bounds: `benchmarks/wide.py`.
BLOCKS_DELAY = 60 * MILLISECOND
BOUND_SHARE_TO_START_BLOCKS = 0.2
MIN_BLOCKS_FRACTION = 0.03
MAX_BLOCKS_FRACTION = 0.9
BLOCKS_HANDICAP = 1.15  # on the bound of the engines, which grows faster
BLOCKS_LEAD_POWER = 12  # their odds are this power of their bound over that of the engines
MAX_SHARE_OF_PROOFS = 2.5  # of the leading engine and the blocks together, beside the local search's
