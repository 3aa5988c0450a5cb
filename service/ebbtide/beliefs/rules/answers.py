"""The actions of the events in which a caller answers the judge."""

CONFIRM = "confirm"
OVERRULE = "overrule"
CONFIRM_MERGE = "confirm_merge"
OVERRULE_MERGE = "overrule_merge"
ANSWERS = (CONFIRM, OVERRULE, CONFIRM_MERGE, OVERRULE_MERGE)
