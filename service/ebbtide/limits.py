"""The stated limits of the API."""

KIB = 1024

TEXT_BYTES = 64 * KIB
METADATA_BYTES = 16 * KIB
# Protobuf decodes messages 100 deep, and a level of metadata takes three.
METADATA_DEPTH = 24
METADATA_KEYS = 64
METADATA_KEY_CHARACTERS = 128
DOCUMENT_BYTES = KIB * KIB
DOCUMENT_PIECES = 4000
# Every piece repeats it.
DOCUMENT_METADATA_BYTES = 2 * KIB
QUERY_BYTES = 8 * KIB
REASON_BYTES = 4 * KIB
# A source, subject, thread, key or request id.
LABEL_BYTES = KIB
NAMESPACE_CHARACTERS = 128
CONDITIONS = 64
# In all the conditions of one request. Each may be tested against every observation.
CONDITION_VALUES = 1000
CONDITION_BYTES = 128 * KIB
RESULTS = 1000
TURNS = 1000
BRIEF_TOKENS = range(50, 32_001)
MESSAGE_BYTES = 4 * KIB * KIB
# What one page may hold, with room to spare under the message limit.
PAGE_BYTES = 3 * KIB * KIB
