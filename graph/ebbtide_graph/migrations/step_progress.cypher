// A step that has finished has a node with no cursor.
MATCH (step:MigrationStep {name: $step})
RETURN step.cursor AS cursor
