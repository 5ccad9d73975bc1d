"""Bounds on what a request may hold; docs/operations.md states them."""

MAX_PARAMETERS = 1_000
MAX_CHOICES = 10_000
MAX_CHOICES_IN_STUDY = 50_000
MAX_DESCRIPTORS = 10_000  # columns of one parameter
MAX_DESCRIPTOR_VALUES = 2_000_000  # choices × columns, in a study
MAX_SOURCES = 32
MAX_CATALOGUE = 250_000
MAX_CATALOGUE_VALUES = 10_000_000  # points × parameters
MAX_TAGS = 100
MAX_METRICS = 100
MAX_REPORTED = 1_000  # metrics in one result, undeclared ones included
MAX_GOALS = 4
MAX_CONSTRAINTS = 200
MAX_NAME_LENGTH = 200
MAX_TEXT_LENGTH = 10_000
MAX_REASON_LENGTH = 100_000
MAX_BATCH = 1_536  # the largest common well plate
MAX_TRIALS_PER_REQUEST = 100_000
MAX_RESULTS_PER_REQUEST = 10_000
MAX_RECOMMENDATIONS = 100
MAX_OUTLOOK_TRIALS = 10_000
MAX_PAGE = 1_000
MAX_PREDICT_POINTS = 10_000
MAX_PREDICTED_VALUES = 1_000_000  # points × quantiles × metrics
MAX_METADATA_BYTES = 256 * 1024
MAX_NESTING = 32
MAX_CONTAINERS = 1_000_000  # objects and arrays in one body
MAX_JSON_VALUES = 4_000_000
MAX_HEAD_BYTES = 64 * 1024  # the request line and the headers
MAX_WAIT_SECONDS = 300
MAX_LEASE_SECONDS = 366 * 24 * 3600
MAX_ARMS = 10_000
MAX_ARM_VALUES = 200_000  # arms × parameters
# Beyond this, neither a float nor a JavaScript client holds every integer.
MAX_INTEGER = 2**53
